import re
from datetime import UTC, datetime

import pytest

from bot.domain.change import Person, Release
from bot.render.digest_markdown import Extras, digest_pages
from bot.writing.builtin.outline import write
from tests.rendered import render
from tests.work import ONE, THREE, TWO, body_of, change, digest_of, filler, ids, numbered

ORGANISATION = [
    change(1, "feat: add paging", reviewers=(THREE,)),
    change(2, "fix: close files"),
    change(1, "feat: add a dark theme", by=TWO, repository="acme/web"),
]


def test_400_long_titles_are_cut_between_entries_and_counted_whole():
    titles = [f"Handle case {number} of ".ljust(200, "w") for number in range(400)]
    body = body_of(digest_of(numbered(titles)))
    listed = re.findall(r"^- Handle case \d+ of w+ \(\[#\d+\]\(\S+\)\)$", body.partition("All 400 changes")[2], re.M)
    assert 60_000 < len(body) <= 65_536
    assert "**400 pull requests**" in body
    assert f"*{400 - len(listed)} more left out" in body
    assert render(body).tags.count("details") == body.count("</details>")


def test_lists_too_long_for_one_post_go_on_in_comments():
    digest = digest_of(numbered([f"Handle case {number} of ".ljust(200, "w") for number in range(700)]))
    pages = digest_pages(digest, write(digest), extras=Extras(home="acme/api"))
    lists = [pages[0].partition("All 700 changes")[2], *pages[1:]]
    listed = [re.findall(r"^- Handle case \d+ of w+ \(\[#(\d+)\]", text, re.M) for text in lists]
    assert sorted(int(number) for page in listed for number in page) == list(range(1, 701))
    assert f"*{700 - len(listed[0])} more follow in a comment" in pages[0]
    assert "follow in a comment" not in pages[-1]
    assert all(len(page) <= 65_536 and render(page).live == [] for page in pages)
    assert all(re.search(r"</summary>\s+\*\*\w+\*\*", page) for page in pages[1:])


def test_an_address_in_a_note_is_a_link_that_shows_where_it_leads():
    note = "Read https://acme.test/plan?a=1&b=2.\nAsk @ada about [this](https://github.com/acme/api/pull/9)"
    page = render(body_of(digest_of(filler(1), note=note, note_may_link=True)))
    assert note.replace("\n", " ") in page.text
    assert page.links[:2] == ["https://acme.test/plan?a=1&b=2", "https://redirect.github.com/acme/api/pull/9"]
    assert page.live == []
    assert not any("acme.test" in link for link in render(body_of(digest_of(filler(1), note=note))).links)


def test_550_changes_are_all_listed_under_shortened_titles():
    titles = [f"Handle case {number} of the files that the loader reads from a remote cache" for number in range(550)]
    body = body_of(digest_of(numbered(titles)))
    listed = re.findall(r"^- Handle case \d+ of the files that the [a-z ]+… \(\[#(\d+)\]", body, re.M)
    assert len(body) <= 65_536
    assert sorted(map(int, listed)) == list(range(1, 551))


def test_releases_are_in_version_order():
    tags = ("v1.10.0", "v1.9.1", "v1.10.0.post1", "v1.9.2")
    releases = [Release("acme/api", tag, datetime(2025, 9, day, tzinfo=UTC)) for day, tag in enumerate(tags, 2)]
    text = render(body_of(digest_of(filler(1), known={"releases": releases}))).text
    assert "Releases: v1.9.1, v1.9.2, v1.10.0 and v1.10.0.post1" in text


@pytest.mark.parametrize("others", [0, 30])
@pytest.mark.parametrize(
    "title", ["Drop <dialog> from __boot__", "Accept int | str", "Speed up @memo and @lazy", "Follow-up to #3"]
)
def test_a_title_is_shown_as_typed_and_does_nothing(title, others):
    page = render(body_of(digest_of([change(7, title), *filler(others)]), home="acme/hub"))
    assert title.partition(" ")[2] in page.text
    assert page.live == []
    assert page.text.endswith("authors' own words.")
    assert not any(link.endswith("/3") for link in page.links)


def test_another_repositorys_number_is_not_linked():
    page = render(body_of(digest_of([change(1, "PR #812: Trim dumps"), *filler(5)])))
    assert page.live == []
    assert not any("812" in link for link in page.links)


def test_every_change_is_linked_in_every_style():
    changes = [*filler(20), *filler(20, 2000, "docs")]
    wanted = {f"https://redirect.github.com/acme/api/pull/{each.number}" for each in changes}
    for style in ("brief", "standard", "detailed"):
        assert wanted <= set(render(body_of(digest_of(changes), style)).links)


def test_an_organisation_tells_the_work_and_links_to_the_other_posts():
    body = body_of(
        digest_of(ORGANISATION),
        home="acme/hub",
        repository_posts={"acme/web": "https://github.com/acme/web/issues/5"},
        contributor_posts={TWO.key: "https://github.com/acme/hub/issues/6"},
    )
    page = render(body)
    assert re.match(
        r"In September, .* landed in 2 repositories. Nothing was found .* Highlights Add (paging|a dark theme)",
        page.text,
    )
    assert "<details open><summary>2 repositories" in body
    assert "[acme/web](https://redirect.github.com/acme/web/issues/5): 1 change" in body
    assert "[dev2](https://redirect.github.com/acme/hub/issues/6): “Add a dark theme”" in body
    assert page.live == []


def test_a_contributor_spans_repositories():
    changes = [*ORGANISATION, change(2, "Add a logo", repository="acme/web")]
    assert "3 pull requests in acme/api and acme/web" in render(body_of(digest_of(changes, person=ONE))).text


def test_contributors_are_alphabetical_and_not_counted():
    people = [Person("z", name="Zed, Given"), Person("a", name="adam")]
    text = render(body_of(digest_of([*filler(9, by=people[0]), change(1, "Add paging", by=people[1])]))).text
    assert re.search(r"Contributors adam: “Add paging” Given Zed: “Handle \w+”, among others All", text)


def test_only_a_subscriber_is_mentioned():
    assert render(body_of(digest_of(ORGANISATION, person=ONE), mention="dev1", app_slug="digests")).live == ["dev1"]


def test_the_chart_sums_to_the_total():
    kinds = ("feat", "fix", "docs", "ci", "test", "perf", "refactor", "chore")
    changes = [each for at, kind in enumerate(kinds) for each in filler(at + 2, 100 * at + 1, kind)]
    bars = re.findall(r"^(\w+) +(\d+) [█▏]+$", body_of(digest_of(changes)), re.M)
    assert (len(bars), bars[-1][0]) == (6, "Other")
    assert sum(int(count) for _, count in bars) == len(changes)


def test_grouped_changes_stand_together_in_the_folded_list():
    changes = numbered(["feat: add paging", "feat: add export", "fix: handle an empty query"])
    listed = body_of(digest_of(changes, groups=(ids(1, 3),))).partition("All 3 changes")[2]
    assert re.search(r"^- feat: add paging .*\n  - fix: handle an empty query ", listed, re.M)
    assert "Fixes" not in listed
