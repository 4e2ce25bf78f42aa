import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import cycle

import pytest

from bot.domain.change import BranchCommit, ClosedIssue, FileChange, Release
from bot.domain.period import Quarter, Week
from bot.text.changelogs import entries_of_version, joined_entry
from bot.writing.builtin.outline import write
from tests.work import (
    MONTH,
    ONE,
    TWO,
    above_the_fold,
    body_of,
    change,
    digest_of,
    filler,
    ids,
    lead_of,
    numbered,
    sections_of,
)

WHY = "Until now, operators had to start every trial restore themselves."
THINGS = ("paging", "sorting", "search", "export", "quotas", "badges", "webhooks", "audit logs", "dark mode", "tags")


def first_line(digest):
    return write(digest).sections[0].sentences[0]


def release(tag, day=20, month=9):
    return Release("acme/api", tag, datetime(2025, month, day, tzinfo=UTC), prerelease="rc" in tag)


def features(first=1, tag="feat", **fields):
    return numbered([f"{tag}: add {thing}" for thing in THINGS], first, lines=200, **fields)


@pytest.mark.parametrize(
    ("title", "told"),
    [
        ("cache layout v2", "Cache layout v2."),
        ("Loader now takes URLs", "Loader now takes URLs."),
        ("Rework axes. Details:", "Rework axes."),
        ("[[Gpu] [fea](norm) add pad", "Norm: add pad."),
        ("Stopgap: turn off fast path", "Turn off fast path."),
        ("fix: page is blank", "Fix: page is blank."),
        ("Fix #12, page is blank", "Fix: page is blank."),
        ("fix: Crash on start", "Fix: Crash on start."),
        ("feat(experimental): add loaders", "experimental: Add loaders."),
        ("oops", "Small change in m1.py."),
    ],
)
def test_a_title_keeps_its_authors_words(title, told):
    assert first_line(digest_of([change(1, title)])).text.removeprefix("Stopgap: ").capitalize() == told.capitalize()


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("Add paging to lists (#1) `Ada Moreno`_", "s3: Add paging to lists."),
        ("Backport PR #1 on branch 5.x (add paging to lists) (#1)", "s3: Add paging to lists."),
        ("Long lists now come in pages (#1)", "s3: Long lists now come in pages."),
    ],
)
def test_a_changelog_line_keeps_the_titles_area_and_adds_no_credit(line, told):
    assert (
        first_line(digest_of([change(1, "s3: add paging to lists")], known={"changelog": {MONTH: (line,)}})).text
        == told
    )


def test_one_change_made_in_several_places_is_one_line():
    changes = numbered([f"feat({place}): support streamed spans" for place in ("redis", "celery", "httpx")], lines=200)
    line = first_line(digest_of(changes))
    assert line.text == "redis, celery, httpx: Support streamed spans."
    assert set(line.cited) == ids(1, 2, 3)


def test_a_highlight_quotes_its_reason_whole_and_a_poor_one_is_left_out():
    changes = [
        change(1, "feat: add scheduled restores", body=f"<!-- Why? -->\n## Motivation\n\n{WHY}", lines=300),
        change(2, "feat: add pooler images", body="This is needed for that.", lines=300),
        *filler(4, kind="docs"),
    ]
    narrative = write(digest_of(changes))
    assert {each.title: each.reason for each in narrative.highlights[:2]} == {
        "Add scheduled restores": WHY,
        "Add pooler images": None,
    }
    assert f"Add scheduled restores. “{WHY}”" in sections_of(digest_of(changes))["Highlights"]


@pytest.mark.parametrize("others", [1, 20])
def test_a_title_that_says_nothing_is_no_highlight(others):
    digest = digest_of([change(1, "oops", "cache.py", lines=900), *filler(others, kind="docs")])
    assert "/pull/1)" not in body_of(digest).partition("<details")[0]
    assert "Change in `cache.py`" in body_of(digest)


def test_imported_code_does_not_lead_by_its_size():
    changes = [change(1, "Bring parser in-tree", lines=40_000), change(2, "Add support for paging", lines=60)]
    assert first_line(digest_of(changes)).changes[0] == "acme/api#2"


def test_routine_work_stays_in_the_fold():
    routine = ["Bump zlib to 1.3.1", "release version 3.1.2", "Translated using Weblate (Finnish)"]
    digest = digest_of([*numbered(routine, 100), change(99, "feat(deps): qs@^6.14.0", lines=900), *features()])
    assert not any(word in above_the_fold(digest) for word in ("zlib", "6.14", "3.1.2", "Weblate"))
    assert all(title in body_of(digest) for title in routine)


def test_a_build_engineers_work_is_the_headline():
    changes = [
        change(1, "Publish nightly Windows wheels", ".github/workflows/wheels.yml", lines=200),
        *[change(n, f"Fix a lint warning in step{n}", ".github/workflows/lint.yml", lines=1) for n in range(2, 8)],
    ]
    assert "Publish nightly Windows wheels" in first_line(digest_of(changes, person=ONE)).text


def test_a_contributors_lead_credits_their_help():
    changes = [change(1, "Add paging"), *numbered(["Add sorting", "Add search", "oops"], 2, by=TWO, reviewers=(ONE,))]
    assert lead_of(digest_of(changes, person=ONE)) == (
        "In September, dev1 landed one change in acme/api: “Add paging”. "
        "dev1 also reviewed 3 changes, including “Add search” and “Add sorting”."
    )


def test_the_top_stays_short_however_large_the_month():
    def digest(count):
        kinds = ("feat", "fix", "docs", "ci", "test")
        return digest_of([each for at, kind in enumerate(kinds) for each in filler(count // 5, 1000 * at + 1, kind)])

    brief, standard, detailed = (above_the_fold(digest(500), style) for style in ("brief", "standard", "detailed"))
    assert len(brief) < len(standard) < len(detailed)
    assert len(standard.split()) <= 400
    assert len(lead_of(digest(500)).split()) <= 50


def test_a_quiet_month_says_so():
    assert lead_of(digest_of([])) == "No work by people landed in September 2025."


def test_a_week_is_a_few_lines():
    digest = digest_of([*features(), *filler(20)], month=Week(2025, 36))
    assert digest.totals.changes == 30
    assert sum(map(len, sections_of(digest).values())) <= 6


@pytest.mark.parametrize(
    ("title", "paths"),
    [
        ("chore: Release", ("Cargo.toml", "src/version.rs")),
        ("[ci] format", ("src/a.rs",)),
        ("Address review feedback on the paging PR", ("src/a.rs",)),
        ("chore: Upgrade compatible", ("Cargo.lock", "Cargo.toml", "tests/ui.rs")),
    ],
)
def test_housekeeping_is_no_news_even_in_a_quiet_month(title, paths):
    digest = digest_of([change(1, title, *paths, lines=400), change(2, "chore: sort the loader's imports", lines=1)])
    assert "/pull/1)" not in body_of(digest).partition("<details")[0]


def test_a_title_that_github_cut_is_completed_from_its_commit():
    whole = "Refuse the root folder as a mount point, for compatibility with other runtimes"
    cut = change(1, f"{whole[:69]}…", branch_commits=(BranchCommit("a" * 40, whole),))
    assert first_line(digest_of([cut])).text == f"{whole}."


@pytest.mark.parametrize(
    ("tags", "told"),
    [
        ([], ""),
        (["v2.3.1"], "v2.3.1 was released on 10 September. "),
        (["v2.4.0-rc.1"], "The prerelease v2.4.0-rc.1 was released on 10 September. "),
        (["v3.0.0", "v2.9.1"], "v3.0.0 was released on 10 September and v2.9.1 on 11 September. "),
        (
            ["v2.3.9", "v2.4.0", "v2.4.1", "v2.3.10", "v2.4.2"],
            "v2.4.0 was released on 11 September, v2.3.10 on 13 September and v2.4.2 on 14 September, "
            "as well as 2 other releases. ",
        ),
        (
            ["v2.9.1", "v3.0.0-rc.1"],
            "v2.9.1 was released on 10 September. The prerelease v3.0.0-rc.1 was released on 11 September. ",
        ),
        (["tools/v2.4.0", "v2.4.0", "client/v2.4.0"], "v2.4.0 was released on 11 September. "),
    ],
)
def test_the_lead_says_what_was_released_and_how_much_landed(tags, told):
    made = [release(tag, day) for day, tag in enumerate(tags, 10)]
    digest = digest_of([*features(), *filler(1, by=TWO)], known={"releases": made})
    assert lead_of(digest) == f"{told}In September, 11 changes by 2 people landed."


@pytest.mark.parametrize(
    ("others", "label"),
    [
        ([()], "Merged, not released yet:"),
        ([("v2.1.0",)], "Merged for v2.1.0, which came out later:"),
        ([(), ("v2.1.0",)], "Merged for a later release:"),
        ([None], "Other changes:"),
    ],
)
def test_released_and_merely_merged_work_stand_apart_and_it_is_said_once(others, label):
    places = cycle([("v2.0.0",), *others])
    changes = [replace(each, released_in=next(places)) for each in features()]
    sections = write(digest_of(changes, known={"releases": [release("v2.0.0"), release("v2.1.0", 9, 10)]})).sections
    assert [section.label.text for section in sections] == ["Released in v2.0.0:", label]
    assert {id_ for line in sections[0].sentences for id_ in line.cited} == {
        each.id for each in changes if each.released_in == ("v2.0.0",)
    }
    assert not any("release" in line.text or "v2" in line.text for each in sections for line in each.sentences)


@pytest.mark.parametrize("tag", ["v2.0.0", "v2.0.1"])
def test_a_release_tells_what_it_brings_from_earlier_months(tag):
    earlier = change(1, "feat: add support for scheduled restores", day=-40, lines=400, released_in=(tag,))
    digest = digest_of([earlier, *filler(3)], known={"releases": [release(tag)]})
    assert ("scheduled restores" in above_the_fold(digest), digest.totals.changes) == (True, 3)


def test_a_line_cites_only_the_changes_that_its_title_is_true_of():
    closes = (ClosedIssue("acme/api", 90),)
    titles = ["feat: add paging, part one", "feat: add paging, part two", "Rename the cursor"]
    line = first_line(digest_of(numbered(titles, closes=closes)))
    assert (line.text, set(line.cited)) == ("Add paging.", ids(1, 2))


def test_a_changelog_line_takes_the_titles_place_and_never_explains_it():
    lines = ("[Fixed] Clients no longer pass their own token", "[Added] Tokens can be set for each cluster")
    fix = change(1, "Fix the token of clients", changelog_lines=lines)
    assert first_line(digest_of([fix])).text == "Clients no longer pass their own token."


def test_tests_and_refactoring_give_way_to_what_users_get():
    others = [change(50, "tests: add support for fuzzing", lines=900), change(51, "refactor: new planner", lines=900)]
    assert not re.search("fuzzing|planner|for users", above_the_fold(digest_of([*features(), *others])))


def test_a_quarter_tells_the_lines_of_work_that_ran_through_it():
    lasting = [change(n, f"feat(Pallet): add {thing}", day=-6 * n, lines=200) for n, thing in enumerate(THINGS, 1)]
    digest = digest_of([*lasting, *features(100, "feat(Quill)"), *filler(30)], month=Quarter(2025, 3))
    first, second = sections_of(digest)["Highlights"][:2]
    assert first.startswith("Pallet: 10 changes over 8 weeks, including ") and "weeks" not in second


def test_what_a_releases_notes_lead_with_is_told_once():
    page = "## 2.0.0\n\n### Grants\n\nRules can now name applications. They are optional.\n\n### Thanks\n\nTo all.\n"
    notes = tuple(map(joined_entry, entries_of_version(page, "2.0.0")))
    changes = numbered(["feat: name applications in rules", "feat: add paging"], released_in=("v2.0.0",))
    digest = digest_of(changes, known={"releases": [replace(release("v2.0.0"), notes=notes)]})
    assert sections_of(digest)["Highlights"] == ["Grants: Rules can now name applications.", "Add paging."]


def test_one_repository_does_not_fill_an_organisations_highlights():
    busy = filler(20, kind="feat", lines=400)
    digest = digest_of([*busy, change(1, "Fix a crash on empty files", repository="acme/web")])
    assert "Fix a crash on empty files." in sections_of(digest)["Highlights"]


def test_work_that_a_releases_notes_pass_over_is_no_highlight():
    changes = numbered([f"feat: add {thing}" for thing in THINGS[:6]], lines=200, released_in=("v2.0.1",))
    notes = tuple(f"[Added] Add {thing} (#{number})" for number, thing in enumerate(THINGS[:5], 1))
    digest = digest_of(changes, known={"releases": [replace(release("v2.0.1"), notes=notes)]})
    assert sorted(sections_of(digest)["Highlights"]) == sorted(f"Add {thing}." for thing in THINGS[:5])


def test_a_line_under_fixed_that_only_names_the_fault_says_that_it_is_fixed():
    notes = ("[Fixed] Stale rows in the cache after a restart (#1)",)
    changes = numbered(["Rebuild the cache"], lines=200, released_in=("v2.0.1",))
    digest = digest_of(changes, known={"releases": [replace(release("v2.0.1"), notes=notes)]})
    assert labelled(digest) == {"Fixed in v2.0.1:": ["Stale rows in the cache after a restart."]}


def test_a_change_that_an_advisorys_note_mentions_in_passing_is_not_its_fix():
    note = f"[Security] CVE-2025-00001 let images write files. {'It is slight. ' * 6}It needed a backport of #1 too."
    changes = numbered(["Open the root first"], lines=200, released_in=("v2.0.1",))
    digest = digest_of(changes, known={"releases": [replace(release("v2.0.1"), notes=(note,))]})
    assert [notice.entries for notice in digest.security] == [()]


@pytest.mark.parametrize(
    "title", ["feat: bump the client to v0.3-alpha and adapt to it", "fix: backport the guard to 1.3.x"]
)
def test_a_title_that_names_a_version_which_may_not_hold_is_no_highlight(title):
    digest = digest_of([change(20, title, lines=900), *features()[:2]])
    assert len(sections_of(digest)["Highlights"]) == 2


def test_a_workspace_is_named_for_its_core_and_notes_place_what_the_ledger_cannot():
    core = replace(release("@acme/api-core@2.0.1"), notes=("Add paging (#1)",))
    digest = digest_of(features()[:1], known={"releases": [release("@acme/vue@2.0.1"), core]})
    assert lead_of(digest).startswith("@acme/api-core@2.0.1 was released")
    assert write(digest).sections[0].label.text == "Released in @acme/api-core@2.0.1:"


def test_of_two_advisories_that_stand_apart_in_a_note_neither_is_called_its_own():
    said = "Check a result, which was a cause of CVE-2025-00001 in a client"
    note = f"[Security] {said}. For all of the details, please see CVE-2025-00002."
    digest = digest_of(filler(1), known={"releases": [replace(release("v2.0.1"), notes=(note,))]})
    assert "for the security fixes below" in lead_of(digest)
    assert sections_of(digest)["Security"] == [f"{said}, in v2.0.1."]


def labelled(digest):
    return {each.label.text: [line.text for line in each.sentences] for each in write(digest).sections if each.label}


def test_a_patch_has_a_line_beside_a_great_release_and_declared_fixes_stand_apart():
    fixes = numbered(["fix: keep rows on restart", "fix: close the socket"], 20, lines=200, released_in=("v2.0.0",))
    changes = [*features(released_in=("v2.0.0",)), *fixes]
    patch = replace(release("v2.0.1", 22), notes=("[Fixed] Fix the installer on Windows",))
    told = labelled(digest_of(changes, known={"releases": [release("v2.0.0"), patch]}))
    assert list(told) == ["Released in v2.0.0:", "Fixed in v2.0.0:", "Released in v2.0.1:"]
    assert len(told["Fixed in v2.0.0:"]) == 2
    assert told["Released in v2.0.1:"] == ["Fix the installer on Windows."]


def test_a_fix_that_several_series_released_at_once_stands_under_them_all():
    fix = change(1, "fix: keep rows on restart", lines=200, released_in=("v1.9.4", "v2.0.1"))
    digest = digest_of([fix], known={"releases": [release("v1.9.4"), release("v2.0.1")]})
    assert list(labelled(digest)) == ["Fixed in v1.9.4 and v2.0.1:"]


@pytest.mark.parametrize(
    ("note", "is_warned_of"),
    [
        ("Dropped support for Python 3.9", True),
        ("The minimum supported Go version is now 1.24", True),
        ("Drop support for unused test helpers", False),
    ],
)
def test_notes_that_end_support_for_a_version_are_a_warning(note, is_warned_of):
    digest = digest_of(filler(1), known={"releases": [replace(release("v2.1.0"), notes=(f"[Changes] {note}",))]})
    assert bool(digest.upgrade_notes) == is_warned_of


def test_a_note_is_not_lent_to_a_change_that_only_its_later_items_cite():
    note = "[Changed] These are gone: `clean` (#90); all of the other old types too (#1)"
    tidying = change(1, "Tidy the types", changelog_lines=(note,), released_in=("v2.1.0",))
    digest = digest_of([tidying], known={"releases": [replace(release("v2.1.0"), notes=(note,))]})
    assert [line.entry for line in digest.changelog] == [None]


def test_a_packages_warning_is_not_lent_to_another_that_was_tagged_with_it():
    store = replace(release("@acme/store@4.0.0"), sha="a" * 40, notes=("[Major Changes] Remove the old hooks (#1)",))
    core = replace(release("api@5.3.0"), sha="a" * 40)
    removal = change(1, "Modernise the store", released_in=(core.tag, store.tag))
    digest = digest_of([removal], known={"releases": [core, store]})
    assert list(labelled(digest)) == ["Released in @acme/store@4.0.0:"]
    assert "Read the upgrade notes for @acme/store@4.0.0." in lead_of(digest)


@pytest.mark.parametrize(("tag", "is_warned_of"), [("v3.0.0", True), ("v0.3.0", True), ("v2.1.0", False)])
def test_a_change_that_is_major_only_for_an_inner_package_is_no_warning(tag, is_warned_of):
    published = replace(release(tag), notes=("[Major Changes] Rework the resolver",))
    assert bool(digest_of(filler(1), known={"releases": [published]}).upgrade_notes) == is_warned_of


@pytest.mark.parametrize(("heading", "verb"), [("Bug fixes", "Fixed"), ("Bug fixes Minor Improvements", "Released")])
def test_a_heading_of_several_kinds_declares_no_fix(heading, verb):
    published = replace(release("v2.1.1"), notes=(f"[{heading}] Add an option to skip the health check (#1)",))
    option = change(1, "Add an option to skip the health check", released_in=(published.tag,))
    assert list(labelled(digest_of([option], known={"releases": [published]}))) == [f"{verb} in v2.1.1:"]


def test_readers_are_sent_to_the_last_patch_that_has_a_security_fix():
    mended = replace(release("v2.0.1"), notes=("[Security] Check the owner of a file",))
    digest = digest_of(filler(1), known={"releases": [mended, release("v2.0.2", 22)]})
    assert "Upgrade to v2.0.2 for the security fixes below." in lead_of(digest)


def test_notes_are_not_believed_of_a_pull_request_that_their_release_lacks():
    notes = ("[Added] Add old paging ([#90](https://github.com/acme/api/pull/90))", "[Added] Add a dark mode for all")
    digest = digest_of(filler(1), known={"releases": [replace(release("v2.1.0"), notes=notes)]})
    assert "dark mode" in above_the_fold(digest) and "old paging" not in above_the_fold(digest)


def test_the_lead_says_when_a_release_brings_work_that_its_count_leaves_out():
    own, earlier = features(released_in=("v2.0.1",))[:2]
    earlier = replace(earlier, landed_at=datetime(2025, 8, 20, tzinfo=UTC))
    known = {"releases": [release("v2.0.0", month=7), release("v2.0.1")]}
    assert "merged earlier" in lead_of(digest_of([earlier, own], known=known))
    assert "merged earlier" not in lead_of(digest_of([own], known=known))


@pytest.mark.parametrize(
    ("previewed", "released", "label"),
    [
        (9, 10, "In the prerelease v2.0.0-rc1:"),
        (9, 9, "Released in v2.0.0:"),
        (10, 11, "Merged for v2.0.0, which came out later:"),
    ],
)
def test_a_prerelease_is_named_only_if_it_alone_had_the_work_at_the_periods_end(previewed, released, label):
    known = {"releases": [release("v2.0.0-rc1", month=previewed), release("v2.0.0", month=released)]}
    digest = digest_of(features(released_in=("v2.0.0", "v2.0.0-rc1"))[:1], known=known)
    assert labelled(digest) == {label: ["Add paging."]}


def test_packages_with_versions_of_their_own_do_not_stand_for_each_other():
    tags = ("@acme/core@5.0.0", "@acme/time@5.0.0", "@acme/cli@6.0.0", "@acme/testing@4.0.0")
    made = [replace(release(tag), sha="a" * 40, notes=("[Major Changes] Drop Node 18",)) for tag in tags]
    told = above_the_fold(digest_of(filler(1), known={"releases": made}))
    assert "and 3 other releases:" in told and "Read the upgrade notes below" in told


def test_a_warning_that_only_the_fold_has_room_for_is_no_highlight():
    broken = features(tag="feat!", released_in=("v2.0.0",))
    told = labelled(digest_of(broken, known={"releases": [release("v2.0.0")]}))
    assert [len(lines) for lines in told.values()] == [7]


def test_a_warning_of_no_known_release_does_not_pass_for_the_months_release():
    digest = digest_of([change(1, "feat!: drop the pool")], known={"releases": [release("v2.0.1")]})
    assert labelled(digest) == {"Landed in September:": ["Drop the pool."]}


def test_the_parts_of_one_feature_take_one_line():
    parts = ("add snapshotMaxCount to the schema", "support a snapshot max count", "add badges")
    told = above_the_fold(digest_of(numbered([f"feat: {each}" for each in parts], 1, lines=200, by=ONE)))
    assert told.count("snapshot") == 1 and "badges" in told


def test_work_on_a_projects_own_checkers_is_not_for_users():
    told = above_the_fold(digest_of([*features()[:3], change(20, "feat: enable mypy everywhere", lines=900)]))
    assert "mypy" not in told


def test_where_series_follow_each_other_quickly_the_lead_names_their_openings():
    tags = ("v0.1.0", "v0.1.1", "v0.2.0", "v0.2.1", "v0.3.0")
    lead = lead_of(digest_of(filler(1), known={"releases": [release(tag, day) for day, tag in enumerate(tags, 2)]}))
    assert re.findall(r"v[\d.]+\d", lead) == ["v0.1.0", "v0.2.0", "v0.3.0"]


def test_a_package_that_was_released_with_the_project_goes_by_the_projects_tag():
    made = [release("v2.0.0"), release("@acme/core@2.0.0")]
    digest = digest_of(features(released_in=(made[1].tag,))[:1], known={"releases": made})
    assert labelled(digest) == {"Released in v2.0.0:": ["Add paging."]}


def test_the_package_that_is_named_for_the_owner_leads():
    tags = ("tcp-v8.0.5", "acme-v0.46.7", "tls-v2.2.6", "kad-v3.1.1", "perf-v4.1.2")
    assert lead_of(digest_of(filler(1), known={"releases": list(map(release, tags))})).startswith("acme-v0.46.7 was")


def test_a_titles_tag_is_not_lent_to_one_of_several_lines():
    lines = ("[Changes] Export the button from the React package", "[Changes] Export it from the Next package too")
    assert first_line(digest_of([change(1, "feat(next): add a button", changelog_lines=lines)])).text.startswith(
        "Export"
    )


@pytest.mark.parametrize(
    ("tags", "ending"),
    [
        (("@acme/core@2.0.0", "@acme/types@2.0.0"), "together with other packages."),
        ([f"v2.0.0-rc{number}" for number in range(1, 6)], "as well as 4 other prereleases."),
    ],
)
def test_what_the_lead_calls_the_tags_that_it_does_not_name(tags, ending):
    assert ending in lead_of(digest_of(filler(1), known={"releases": list(map(release, tags))}))


def test_a_workspaces_package_brings_only_what_its_notes_list():
    package = replace(release("@acme/api@2.0.1"), notes=("Add paging to all lists (#1)",))
    digest = digest_of(features(released_in=(package.tag,))[:2], known={"releases": [package]})
    assert labelled(digest) == {"Released in @acme/api@2.0.1:": ["Add paging."]}


@pytest.mark.parametrize(("title", "is_a_fix"), [("enforce ownership of files", True), ("grant a role to pods", False)])
def test_security_in_front_of_a_title_may_only_name_an_area(title, is_a_fix):
    tagged = change(1, f"security: {title}", released_in=("v2.0.1",))
    assert bool(digest_of([tagged], known={"releases": [release("v2.0.1")]}).security) == is_a_fix


def test_work_that_a_later_change_seems_to_take_back_is_no_highlight():
    added = change(1, "feat: inject a paint polyfill into pages", lines=300, day=1)
    tidied = change(2, "fix: drop the flag of the paint polyfill", day=5)
    dropped = replace(tidied, files=(FileChange("src/paint.py", 0, 300),))
    assert "Inject" in above_the_fold(digest_of([added, tidied]))
    assert "Inject" not in above_the_fold(digest_of([added, dropped]))


def test_a_list_of_dependencies_is_neither_news_nor_a_warning():
    text = "## v2.1.0\n## Dependencies\n### Added\n- example.org/new: v1.0.1\n### Removed\n- example.org/old: v0.2.6\n"
    notes = tuple(map(joined_entry, entries_of_version(text, "2.1.0")))
    digest = digest_of(filler(1), known={"releases": [replace(release("v2.1.0"), notes=notes)]})
    assert len(notes) == 2 and "example.org" not in above_the_fold(digest)


def test_work_of_a_version_without_a_tag_is_not_told_as_the_next_ones():
    package = replace(release("@acme/api@2.0.2"), notes=("Add sorting to all lists (#2)",))
    paging, sorting = features(released_in=(package.tag,))[:2]
    paging = replace(paging, changelog_lines=("[Changes] Add paging to all of the lists",))
    assert "paging" not in above_the_fold(digest_of([paging, sorting], known={"releases": [package]}))


def test_work_is_no_highlight_if_its_author_reverts_something_in_its_files_that_day():
    added = change(1, "feat: add wheels for Python 3.10", "src/wheels.py", lines=300, day=1)
    reverted = change(2, "Revert: changes pending review", "src/wheels.py", day=1)
    reverted = replace(reverted, landed_at=added.landed_at + timedelta(hours=1), author=added.author)
    assert "wheels" not in above_the_fold(digest_of([added, reverted, *features(10)[:3]]))


@pytest.mark.parametrize(("had_it", "is_told"), [(("v2.0.0", "v2.0.0-rc1"), False), (("v1.9.0",), True)])
def test_a_revert_is_news_only_if_an_earlier_full_release_had_the_work(had_it, is_told):
    added = replace(features(released_in=had_it)[0], landed_at=datetime(2025, 8, 1, tzinfo=UTC))
    revert = change(20, f'Revert "{added.title}"', body="Reverts acme/api#1", lines=200, released_in=("v2.0.0",))
    known = {"releases": [release("v1.9.0", month=8), release("v2.0.0-rc1", month=8), release("v2.0.0")]}
    digest = digest_of([added, revert, *features(30)[1:4]], known=known)
    assert ("Revert" in above_the_fold(digest)) == is_told


@pytest.mark.parametrize(("previewed", "is_told"), [((), True), (("v1.0.0-rc1",), False)])
def test_old_work_that_prereleases_had_is_no_news_of_a_release_without_notes(previewed, is_told):
    old = replace(features(released_in=("v0.16.1", *previewed))[0], landed_at=datetime(2025, 1, 1, tzinfo=UTC))
    known = {"releases": [release("v1.0.0-rc1", month=1), release("v0.16.1")]}
    assert ("Add paging" in above_the_fold(digest_of([old, *filler(5)], known=known))) == is_told


def test_a_fault_in_a_group_under_fixed_is_told_as_fixed():
    text = "## v2.1.0\n### Fixed\n- DNS:\n  - CAA management deletes the entries of others (#1)\n"
    notes = tuple(map(joined_entry, entries_of_version(text, "2.1.0")))
    fix = change(1, "fix: keep foreign entries", lines=200, released_in=("v2.1.0",))
    digest = digest_of([fix], known={"releases": [replace(release("v2.1.0"), notes=notes)]})
    assert labelled(digest) == {"Fixed in v2.1.0:": ["CAA management deletes the entries of others."]}


@pytest.mark.parametrize(
    ("count", "labels"),
    [
        (2, ["Fixed in @acme/store@2.0.1:", "Fixed in @acme/store@2.0.2:"]),
        (5, ["Fixed in @acme/store@2.0.1 to @acme/store@2.0.5:"]),
    ],
)
def test_only_many_patches_share_a_label_and_their_lines_do_not_repeat_the_package(count, labels):
    made = [release(f"@acme/store@2.0.{n}", n) for n in range(1, count + 1)]
    changes = [
        change(n, f"fix(store): keep {THINGS[n]}", lines=200, released_in=(each.tag,)) for n, each in enumerate(made, 1)
    ]
    told = labelled(digest_of(changes, known={"releases": made}))
    assert list(told) == labels
    assert {line for own in told.values() for line in own} == {f"Keep {each}." for each in THINGS[1 : count + 1]}


def test_a_later_major_release_does_not_keep_a_backport_from_its_patchs_month():
    fix = change(1, "fix: keep paging", lines=4, released_in=("v2.0.1", "v3.0.0"))
    fix = replace(fix, landed_at=datetime(2025, 8, 20, tzinfo=UTC))
    known = {"releases": [release("v2.0.1"), release("v3.0.0", month=12)]}
    digest = digest_of([fix, *filler(2)], known=known)
    [item] = digest.earlier_items
    assert labelled(replace(digest, earlier_items=(replace(item, importance=0.4),)))["Fixed in v2.0.1:"]


@pytest.mark.parametrize(("released_in", "is_told"), [(None, False), ((), True)])
def test_the_admin_screens_of_a_hosted_service_are_not_for_users(released_in, is_told):
    screen = replace(features(released_in=released_in)[0], files=(FileChange("shop/admin/views.py", 200, 0),))
    assert digest_of([screen]).items[0].for_users == is_told


@pytest.mark.parametrize(("line", "is_told"), [("`quotes` is now `smart-punctuation`", True), ("Rename quotes", False)])
def test_refactoring_is_for_users_if_someone_wrote_it_up(line, is_told):
    renamed = change(1, "refactor: rename quotes", lines=200, changelog_lines=(f"[Changed] {line}",))
    assert digest_of([renamed]).items[0].for_users == is_told


@pytest.mark.parametrize(("later", "advice"), [("v2.0.0", "v1.4.4 or later for"), ("v1.5.1", "v1.4.4 for")])
def test_a_later_series_has_a_fix_only_if_it_began_after_it(later, advice):
    fixed = replace(release("v1.4.4", 5), notes=("[Security] CVE-2025-00001 let images write files.",))
    assert f"Upgrade to {advice} the fix" in lead_of(digest_of(filler(1), known={"releases": [fixed, release(later)]}))


def test_modules_that_two_series_tag_together_do_not_hide_a_release():
    tags = ("api/v3.5.2", "v3.5.2", "api/v3.6.7", "v3.6.7")
    lead = lead_of(digest_of(filler(1), known={"releases": list(map(release, tags))}))
    assert lead.startswith("v3.5.2 and v3.6.7 were released on 20 September.")


def test_a_tagged_line_that_only_names_the_fault_is_told_as_fixed():
    notes = ("Fix: The `split` option does not work correctly at the end of a text (#1)",)
    changes = numbered(["Mend splitting"], lines=200, released_in=("v2.0.1",))
    digest = digest_of(changes, known={"releases": [replace(release("v2.0.1"), notes=notes)]})
    assert "Fixed" in above_the_fold(digest)


def test_a_new_image_is_no_fix_that_users_must_take():
    patched = replace(release("v1.4.4"), notes=("[Security] Bumped the proxy image to `f2fb157`.",))
    digest = digest_of(filler(1), known={"releases": [patched]})
    assert [notice.level for notice in digest.security] == ["dependency"]
    assert "Upgrade" not in lead_of(digest)


def test_a_fix_that_two_series_word_differently_is_told_once():
    notes = {"v1.4.4": "[Security] Escape the names of files (#1)", "v1.5.1": "[Security] File names are escaped (#1)"}
    releases = [replace(release(tag), notes=(note,)) for tag, note in notes.items()]
    digest = digest_of([change(1, "Escape names", released_in=tuple(notes))], known={"releases": releases})
    assert [len(notice.releases) for notice in digest.security] == [2]


def test_an_address_that_serves_as_a_name_loses_its_host():
    assert replace(ONE, name="ada@example.org").display == "ada"
