from dataclasses import replace
from datetime import UTC, datetime

import pytest

from bot.domain.change import Guide, Release
from bot.text.changelogs import added_entries, find_changelog
from bot.writing.builtin.outline import write
from tests.work import MONTH, ONE, body_of, change, digest_of, filler, lead_of, numbered, sections_of

MAJOR = Release("acme/api", "v2.0.0", datetime(2025, 9, 20, tzinfo=UTC))
BETA = Release("acme/api", "v2.0.0-beta.1", datetime(2025, 9, 2, tzinfo=UTC), prerelease=True)
OUT = {"released_in": ("v2.0.0",)}
BEFORE = "# Changelog\n\n## Unreleased\n\n- Added paging to\n  every list.\n"
AFTER = """# Changelog

## 2.0

### Removed
- The `legacy` flag ([#1](https://example.com/pull/1)). Use `mode`.

### Added
- Added paging to every list.
- Badges for owners
```
- not an entry
```
"""


def notices_of(changes, *added, releases=()):
    known = {"makes_releases": True, "changelog": {MONTH: added}, "releases": releases}
    return sections_of(digest_of(changes, known=known)).get("Before you upgrade", [])


def test_only_new_entries_of_a_changelog_count():
    assert added_entries(BEFORE, AFTER) == (
        "[Removed] The `legacy` flag ([#1](https://example.com/pull/1)). Use `mode`.",
        "[Added] Badges for owners",
    )
    assert added_entries(BEFORE, "\ufeff" + AFTER.replace("\n", "\r\n")) == added_entries(BEFORE, AFTER)


@pytest.mark.parametrize(
    ("line", "is_warning"),
    [
        ("Deprecate the `spaceless` filter", True),
        ("[deps connect] Deprecate the `spaceless` filter", False),
        ("[Changed] Raised minimum supported Rust version to 1.81", True),
        ("[Changed] Raised minimum width of the sidebar to 120", False),
        ("[Fixed] Update minimum TLS version check to accept 1.3", False),
        ("[Fixed] Deprecated options no longer crash the parser", False),
        ("Remove previously deprecated code", True),
        ("Remove deprecated tar syntax", False),
    ],
)
def test_a_changelog_line_may_declare_a_warning_in_its_first_words(line, is_warning):
    assert bool(notices_of(filler(1), line)) == is_warning


@pytest.mark.parametrize("front", ["[Breaking] ", "[Changed] ❗ "])
def test_a_warning_keeps_the_sentence_that_says_whom_it_affects(front):
    limit = "This only affects use of the allocator without the operator."
    [line] = notices_of(filler(1), f"{front}Remove hot reloading of the configuration from the allocator. {limit}")
    assert limit in line


def test_a_line_that_ends_in_its_advisorys_link_keeps_no_stray_stop():
    line = "[Security] Prevent key confusion. https://github.com/acme/api/security/advisories/GHSA-ffqj-6fqr-9h24"
    digest = digest_of(filler(1), known={"releases": [replace(MAJOR, notes=(line,))]})
    assert sections_of(digest)["Security"] == ["GHSA-ffqj-6fqr-9h24: Prevent key confusion, in v2.0.0."]


def test_the_likeliest_changelog_is_chosen():
    assert find_changelog(["docs/changelog.md", "NEWS", "CHANGELOG.md", "changelog.py"]) == "CHANGELOG.md"
    assert find_changelog(["README.md"]) is None


@pytest.mark.parametrize(
    ("title", "fields", "line"),
    [
        ("feat(net)!: rename the pool", {}, "net: Rename the pool."),
        ("feat(api)！：改用分页接口", {}, "改用分页接口."),
        ("Rename the pool", {"labels": ("breaking change",)}, "Rename the pool."),
        ("Rename it all", {"body": "BREAKING CHANGE: `Pool` is now `Group`."}, "Rename it all. “Pool is now Group.”"),
        ("Rename it all", {"body": "⚠️ **Breaking change:** It is a group."}, "Rename it all. “It is a group.”"),
        (":boom: Rename the settings file", {}, "Rename the settings file."),
        ("Rework baskets", {"body": "* feat!: drop the basket cookie"}, "Rework baskets. “drop the basket cookie”"),
    ],
)
def test_what_a_change_declares(title, fields, line):
    assert notices_of([change(1, title, **fields)]) == [line]


@pytest.mark.parametrize(
    "undeclared",
    [
        change(1, "Rename the pool", labels=("non-breaking",)),
        change(1, "Rename the pool", body="BREAKING CHANGE: none"),
        change(1, "Rename the pool", body="Breaking changes:\n- _shouldn't_ be any, as it was internal"),
        change(1, "Rename the pool", body="<!-- BREAKING CHANGE: say what breaks -->"),
        change(1, "Enable retries by default"),
        change(1, "Deprecate the old parser"),
        change(1, "Remove `--legacy`", "src/cli.py", "docs/cli.md"),
        change(1, "ci!: drop the old runners", ".github/workflows/ci.yml"),
    ],
)
def test_no_warning_is_guessed(undeclared):
    assert notices_of([undeclared]) == []


@pytest.mark.parametrize(
    ("section", "lines"),
    [
        ("### Removed\n- The `legacy` flag (#1)", ["Removed: The legacy flag."]),
        ("### Breaking\n- [`1a2b3c4`](https://example.com) feat!: drop jiti 1 (#7)", ["Drop jiti 1."]),
        ("### Breaking\n- There are no breaking changes in this release.", []),
        ("### Deprecated\n- Nothing.", []),
        ("### Breaking\n- [&#91;GH-12&#93; drop the pool](https://example.com)", ["Drop the pool."]),
        ("### Breaking\n- #7, #8 and #9 make paths absolute", ["Make paths absolute."]),
        ("### Breaking\n- Paths are absolute #7 #3 [alice](https://github.com/alice)", ["Paths are absolute."]),
        ("**Breaking changes:**\n\nThe pool is now a group.\n", ["The pool is now a group."]),
        (
            "### Breaking\n\n#### The short URLs are gone\n\nThey were magic.\n\nThey all:\n\n- Had no host\n",
            ["The short URLs are gone."],
        ),
        (
            "### Breaking\n- Use zlib. It needs two peers now. You must add them yourself.",
            ["Use zlib. “It needs two peers now.”"],
        ),
        ("### Breaking\n- `1a2b3c4` #7 Thanks @alice! - The pool is a group, solves #3", ["The pool is a group."]),
        ("### Breaking\n- Bump zlib to v2\n- Paths are absolute", ["Paths are absolute.", "Bump zlib to v2."]),
        ("- Store: *breaking :warning:* no pool", ["Store: no pool."]),
        ("- **deprecated:** The pool of idle connections", ["deprecated: The pool of idle connections."]),
        (
            "### Breaking\n- Storage\n  - Disks\n    - Paths are absolute\n    - Sizes are bytes",
            ["Paths are absolute.", "Sizes are bytes."],
        ),
        ("### 💥 破坏性变更\n- 改用分页接口", ["改用分页接口."]),
        ("- *(net, dns)* [**breaking**] Retry once - ([0a1b2c3](https://example.com))", ["dns: Retry once."]),
        ("### Changed\n- Retries are now enabled by default", []),
        ("### Removed\n- chore: exclude Java 17 from CI", []),
        (
            "### Deprecations\n- With PKCS#11 Unseal, the HSM build ends",
            ["Deprecated: With PKCS#11 Unseal, the HSM build ends."],
        ),
        ("### Breaking changes\n\nThe pool is now a group.\n", ["The pool is now a group."]),
        (
            "### Upgrade notes\n\n#### The pool is a group\n\nIt was renamed.\n",
            ["The pool is a group."],
        ),
        (
            "### Removed\n- The pool of idle connections (#7)\n  - Its flags too (#7)",
            ["Removed: The pool of idle connections."],
        ),
    ],
)
def test_what_a_changelog_declares(section, lines):
    assert notices_of([change(1, "Add paging")], *added_entries("", f"## Unreleased\n\n{section}\n")) == lines


def test_a_reverted_breaking_change_is_no_notice():
    assert notices_of(numbered(["feat!: rename the pool", 'Revert "feat!: rename the pool"'])) == []


def test_a_note_that_is_worded_twice_is_told_once():
    release = replace(MAJOR, notes=("[Removed] Drop support for ``PyPy 3.9`` (#1)",))
    own = change(1, "feat!: tidy the interpreters", changelog_lines=("[Removed] PyPy 3.9 is gone",), **OUT)
    assert notices_of([own], releases=[release]) == ["Drop support for PyPy 3.9."]


def test_a_backport_that_is_merged_back_is_not_told_again():
    copy = change(2, "feat!: drop Python 3.8 at last", body="**This is a backport of PR #1 as merged.**")
    assert len(notices_of([change(1, "feat!: drop Python 3.8"), copy])) == 1


def test_work_that_was_released_long_before_it_was_merged_back_is_no_news():
    old = Release("acme/api", "v1.0.0", datetime(2023, 7, 1, tzinfo=UTC))
    assert notices_of([change(1, "feat!: drop Python 3.6", released_in=("v1.0.0",))], releases=[old]) == []


def test_a_release_warns_of_earlier_work_that_was_declared_breaking_and_stands():
    titles = ["feat!: rename the pool", "feat!: drop baskets", 'Revert "feat!: drop baskets"', "Drop Python 3.9"]
    assert notices_of([*numbered(titles, day=-90, **OUT), *filler(1)], releases=[MAJOR]) == ["Rename the pool."]


def test_a_betas_notes_do_not_pass_for_the_stable_releases():
    beta = replace(BETA, notes=("[Deprecated] The old parser",))
    assert notices_of(filler(1), releases=[beta, MAJOR]) == []
    [section] = write(digest_of(filler(1, kind="docs"), known={"releases": [beta]})).sections[:1]
    assert section.label.text == "In the prerelease v2.0.0-beta.1:"


def test_a_releases_guides_are_linked():
    release = replace(
        MAJOR, guides=(Guide("next/migration-guides", "upgrading", 105), Guide("next/notes", "features", 29))
    )
    digest = digest_of(filler(1), known={"releases": [release]})
    assert sections_of(digest)["Before you upgrade"] == ["See the 105 migration guides."]
    assert "29 pages of release notes" in lead_of(digest)


def test_nobody_is_told_to_upgrade_without_releases_or_in_their_own_digest():
    breaking = change(1, "feat!: rename the pool")
    own = digest_of([replace(breaking, **OUT)], person=ONE, known={"releases": [MAJOR]})
    assert sections_of(digest_of([breaking])) == {"Breaking changes": ["Rename the pool."]}
    for digest in (digest_of([breaking]), own):
        assert "Rename the pool" in body_of(digest)
        assert "pgrade" not in body_of(digest)


@pytest.mark.parametrize(
    ("paragraph", "level", "quote"),
    [
        ("⚠️ **BREAKING CHANGE:** Plugins need version 4 of it.", "breaking", "Plugins need version 4 of it."),
        ("**⚠️ Potentially breaking change:** Two helper files have moved.", "change", "Two helper files have moved."),
        (
            "**BREAKING CHANGE:** Beware.\n\n  Please update both packages together:\n\n"
            "  ```\n  up\n  ```\n\n  _Plugins lag._",
            "breaking",
            "Please update both packages together.",
        ),
    ],
)
def test_a_warning_in_a_later_paragraph_of_an_entry_is_found_and_quoted(paragraph, level, quote):
    entry = f"# Changelog\n\n## Unreleased\n\n- Adds badges for owners (#1)\n\n  {paragraph}\n"
    digest = digest_of([change(1, "Add badges for owners")], known={"changelog": {MONTH: added_entries("", entry)}})
    assert [(notice.level, notice.quote) for notice in digest.upgrade_notes] == [(level, quote)]


def test_old_work_that_a_releases_notes_leave_out_is_not_warned_of():
    old = [change(1, "feat!: rename the pool", day=-400, **OUT), change(2, "feat!: drop baskets", day=-400, **OUT)]
    release = replace(MAJOR, notes=("[Changed] Baskets are gone (#2)",))
    assert notices_of([*old, *filler(1, 9)], releases=[release]) == ["Drop baskets."]


def test_a_line_that_a_change_only_rewrapped_does_not_cite_it():
    notes = ("[Removed] The connection pool (#1)", "[Removed] Support for Python 3.9")
    digest = digest_of(
        [change(1, "Remove the pool", changelog_lines=notes, **OUT)], known={"releases": [replace(MAJOR, notes=notes)]}
    )
    assert {notice.line.title: len(notice.entries) for notice in digest.upgrade_notes} == {
        "The connection pool": 1,
        "Support for Python 3.9": 0,
    }
