"""A person's digest and a roll-up, without a model."""

from dataclasses import replace

import pytest

from bot.analysis.timeline import DigestSeries
from bot.config.digest_yml import Config
from bot.domain.change import ClosedIssue
from bot.domain.period import Quarter
from bot.writing.builtin.outline import write
from tests.rendered import render
from tests.work import ONE, TWO, body_of, change, digest_of, filler, lead_of, sections_of

PAYMENTS = Config(themes={"Payments": ("PAY-*",)})
REASON = "This lets operators export a report without waiting for the nightly job to finish."


def organisation():
    parent = (ClosedIssue("acme/web", 90, plan="Offline mode"),)
    return [
        change(1, "PAY-1: add refunds", day=-9),
        change(2, "PAY-2: add receipts"),
        change(3, "Show the tax rate", repository="acme/web", by=TWO, body="See https://tracker.example/browse/PAY-7"),
        change(4, "Add pay-as-you-go plans", "src/pay-plans.py", body="<!-- name a ticket, such as PAY-123 -->"),
        change(5, "Cache pages on the device", repository="acme/web", closes=parent, milestone="Autumn"),
        change(6, "Add single sign-on", milestone="Autumn"),
        change(7, "Add an audit log", milestone="Backlog"),
        change(8, "feat!: drop the v1 routes", milestone="v2.0"),
        *filler(6, repository="acme/web"),
    ]


def test_initiatives_are_themes_then_plans_each_with_its_size_places_and_people():
    lines = sections_of(digest_of(organisation(), config=PAYMENTS))["Initiatives"]
    assert [line.partition(":")[0] for line in lines] == ["Payments", "Autumn", "Offline mode", "api v2.0"]
    assert lines[0].startswith("Payments: 2 changes (1 in August) in api and web, by dev1 and dev2. It includes")


@pytest.mark.parametrize("options", [{}, {"month": Quarter(2025, 3)}])
@pytest.mark.parametrize("style", ["brief", "standard"])
def test_configured_initiatives_lead(style, options):
    [first, *_] = write(digest_of(organisation(), config=PAYMENTS, **options), style).sections
    assert (first.heading, first.sentences[0].text.partition(":")[0]) == ("Initiatives", "Payments")


def test_someone_who_opted_out_is_only_counted():
    digest = digest_of(organisation(), config=PAYMENTS).without_naming([TWO])
    assert "by 2 contributors." in sections_of(digest)["Initiatives"][0]


def test_one_line_says_what_needs_action_and_links_to_that_repositorys_digest():
    body = body_of(digest_of(organisation()), repository_posts={"acme/api": "https://github.com/acme/api/issues/99"})
    top, _, folds = body.partition("<details")
    assert "**May need action:** breaking changes in [api](https://redirect.github.com/acme/api/issues/99)" in top
    assert "### Breaking" not in top
    assert "**Breaking changes**" in folds


def test_no_mark_is_not_told_as_an_all_clear():
    unmarked = [each for each in organisation() if "!" not in each.title]
    assert "though a breaking change may be unmarked." in body_of(digest_of(unmarked))


def test_the_chart_adds_up_and_a_name_cannot_leave_it():
    changes = [*organisation(), change(9, "Add themes", milestone="x\n```\n@all")]
    digest = digest_of(changes, config=PAYMENTS)
    shares = dict(write(digest).shares)
    assert (shares["Payments"], shares["Other in web"], sum(shares.values())) == (2, 6, digest.totals.changes)
    assert render(body_of(digest)).live == []


def test_a_persons_month_is_pieces_of_work_declared_fixes_and_skills():
    changes = [
        *(change(n, f"feat(billing): add {what}") for n, what in enumerate(("refunds", "receipts", "taxes"), 1)),
        change(4, "fix: close a data race in the pool"),
        change(5, "Make the cache thread safe"),
        change(6, "Backport the session fix to 1.x"),
        change(7, "feat!: drop the v1 routes"),
    ]
    digest = digest_of(changes, person=ONE)
    sections = sections_of(digest)
    assert list(sections) == ["Delivered", "Fixed", "Skills"]
    assert lead_of(digest) == "In September, dev1 landed 7 changes in acme/api, with work on billing."
    assert sections["Delivered"][0].startswith("billing: at least 3 changes, including")
    assert sections["Delivered"][-1] == "Carried existing work across, in 1 backport or cherry-pick."
    assert sections["Fixed"] == ["Close a data race in the pool."]
    assert "Thread safety" in sections["Skills"]


def test_a_month_of_one_change_is_two_sentences():
    one = change(1, "feat: add exports", body=REASON)
    digest = digest_of([one], person=ONE, reasons={one.id: REASON})
    assert (lead_of(digest), sections_of(digest)) == (
        f"In September, dev1 landed one change in acme/api: “Add exports”. {REASON}",
        {},
    )


def test_a_projects_skills_hold_every_persons():
    own = [change(1, "Cover the parser", "tests/test_parser.py", by=TWO)]
    whole, theirs = (DigestSeries((digest_of([*own, *filler(200)], person=who),)) for who in (None, TWO))
    assert [skill.name for skill in theirs.skills] == ["Testing"]
    assert set(theirs.skills) <= set(whole.skills)


def test_pages_about_routers_are_no_back_end_work():
    pages = [change(n, f"Add router route {what}", f"app/{what}.tsx") for n, what in enumerate(("list", "form"), 1)]
    assert "Back-end development" not in [skill.name for skill in digest_of(pages, person=ONE).skills]
    served = [replace(each, files=(replace(each.files[0], path=f"app/{each.number}.py"),)) for each in pages]
    assert "Back-end development" in [skill.name for skill in digest_of(served, person=ONE).skills]


def test_one_change_is_evidence_only_of_a_specific_skill():
    changes = [
        change(1, "Fix a deadlock and a data race in the pool", "src/pool.py"),
        change(2, "Cover paging", "tests/test_paging.py"),
        change(3, "Update the dependencies of the loader", "src/loader.py"),
    ]
    told = " ".join(sections_of(digest_of(changes, person=ONE))["Skills"])
    assert "Concurrency" in told and "Testing" not in told and "Dependency" not in told
