import pytest

from bot.text.changelogs import ChangelogEntry, added_entries, find_changelog, plain_entry, plain_text, read_changelog
from bot.text.fragments import fragment_lines

RESTRUCTURED = """Changes
=======

Unreleased
----------

-   Drop Python 3.9.

Version 2.1.0
-------------

Bug fixes
~~~~~~~~~

-   Keep the cart
    on restart. :pr:`12`

Python 3.12 support
^^^^^^^^^^^^^^^^^^^

* Wheels are built.

Deprecations:

- ``Pool``
"""


def test_restructured_text_is_read():
    assert read_changelog(RESTRUCTURED) == (
        ChangelogEntry("", "", "Drop Python 3.9."),
        ChangelogEntry("2.1.0", "Bug fixes", "Keep the cart on restart. :pr:`12`"),
        ChangelogEntry("2.1.0", "Python 3 12 support", "Wheels are built."),
        ChangelogEntry("2.1.0", "Deprecations", "``Pool``"),
    )


@pytest.mark.parametrize(
    ("heading", "version"),
    [
        ("## [1.29.1] - 2026-05-01", "1.29.1"),
        ("### [1.29.1](https://example.com/v1.29.0...v1.29.1) (2026-05-01)", "1.29.1"),
        ("# v2.0.0-rc.1", "2.0.0-rc.1"),
        ("## Shop 0.11.0 (July 16, 2026)", "0.11.0"),
        ("## @acme/cart@3.1.0", "3.1.0"),
        ("1.4 (2026-05-01)\n~~~~~~~~~~~~~~~~", "1.4"),
        ("## 12 May 2025: shop 12.1", "12.1"),
        ("2026.03.06, Version 1.52.1 (Stable)", "1.52.1"),
        ("**1.4.2**", "1.4.2"),
        ("## Shop 23.8.0. (2023-08-28)", "23.8.0"),
        (".. changelog:: 3.0.0", "3.0.0"),
        ("## 2.0.0 (unreleased)", ""),
    ],
)
def test_a_release_is_known_by_its_heading(heading, version):
    assert read_changelog(f"## 9.9.9\n\n{heading}\n\n- Saved carts\n") == (ChangelogEntry(version, "", "Saved carts"),)


def test_a_section_that_compares_a_tag_with_itself_is_not_that_releases():
    heading = "## [2.1.7](https://github.com/acme/api/compare/v2.1.{}...v2.1.7) (2025-09-20)"
    text = f"{heading.format(7)}\n\n- Paging\n\n{heading.format(6)}\n\n- Saved carts\n"
    assert [(each.version, each.text) for each in read_changelog(text)] == [("", "Paging"), ("2.1.7", "Saved carts")]


@pytest.mark.parametrize(
    ("opening", "warnings"),
    [
        ("## 1.2.0 [YANKED]", ["This release was yanked."]),
        ("## 1.2.0\n\nThis version has been yanked for a typo. Sorry.", ["This version has been yanked for a typo."]),
        ("## 1.2.0\n\nThe resolver now warns when a dependency was yanked.", []),
        ("## 1.2.0 (replaces the yanked 1.1.9)", []),
    ],
)
def test_a_yanked_release_says_so(opening, warnings):
    entries = read_changelog(f"## 1.2.1\n\n- Paging\n\n{opening}\n\n- Saved carts\n\n## 1.1.0\n\n- Tags\n")
    assert [(each.version, each.text) for each in entries if each.heading] == [("1.2.0", each) for each in warnings]


@pytest.mark.parametrize(
    ("entry", "title"),
    [
        ("Fix the panic. [c9002c1](https://example.com/c9002c1) fix(macos): drop it on 2025-09-26", "Fix the panic"),
        ("The *loop_policy* fixture is deprecated", "The loop_policy fixture is deprecated"),
    ],
)
def test_an_entry_loses_the_commit_under_it_and_its_emphasis(entry, title):
    assert plain_entry(entry) == title


@pytest.mark.parametrize(
    ("story", "told"),
    [
        ("### 2. Imports\n\nThey have moved.", ["Imports: They have moved."]),
        ("### Lists\n\n<Select> takes no items.", ["Lists: <Select> takes no items."]),
        ("### Config\n\nNo breaking changes but one.", ["Config: No breaking changes but one."]),
        ("*(No, really, read this)*\n\nThe fips images are gone.", ["The fips images are gone."]),
        ("### Checklist\n\n<Checklist />", []),
        ("### For other users\n\nNo breaking changes. Just update.", []),
    ],
)
def test_a_guides_step_loses_its_number_and_markup_is_no_warning(story, told):
    assert [each.text for each in read_changelog(f"# Upgrade notes\n\n{story}\n")] == told


def test_a_short_entry_names_the_group_under_it():
    text = "## 1.0\n* Breaking changes\n  * `a` is gone\n* Carts are saved on every change\n<!--\n- hidden\n-->"
    assert [(entry.heading, entry.text) for entry in read_changelog(text)] == [
        ("Breaking changes", "`a` is gone"),
        ("", "Carts are saved on every change"),
    ]


def test_an_entry_at_the_end_of_a_very_long_changelog_is_found():
    before = "".join(f"## 1.{minor}.0\n" + "- An old entry\n" * 30 for minor in range(1000))
    assert added_entries(before, f"{before}## 2.0.0\n- A new entry\n") == ("A new entry",)


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("Fixed uploads -- by :user:`ada` and :user:`bob`. *Related issues on GitHub:* :issue:`1`.", "Fixed uploads."),
        ("Fix the wait (:ticket:`#1141`).", "Fix the wait."),
        ("Fixed :py:meth:`close() <pkg.Session.close>` per :rfc:`9110#section-1`.", "Fixed `close()` per RFC 9110."),
        ("Read `wheels <https://example.com/wheels>`__ lazily.", "Read wheels lazily."),
        ("#12, #34: :func:`!pkg.close` takes a `!name`.", "`pkg.close` takes a `!name`."),
    ],
)
def test_sphinx_markup_and_credits_leave_nothing_behind(written, plain):
    assert plain_text(written) == plain


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (
            r"Read row\_ids lazily [\#12](https://x.test/12) [[core](https://x.test)] ([ada](https://x.test))",
            "Read row_ids lazily",
        ),
        ("*(net)* Retry once ([#12](https://x.test/12)) - ([0a1b2c3](https://x.test))", "(net) Retry once"),
        ("Retry once [#12](https://x.test/12) [#14](https://x.test/14) (@ada, @bob)", "Retry once"),
        ("Retry once #12 (tidy[bot])", "Retry once"),
        ("Retry once (#12) by @tidy[bot]", "Retry once"),
        ("Retry once in #12 and #14", "Retry once"),
        ("6428: Retry once", "Retry once"),
        ("Retry once ([@ada](https://x.test) in [#12](https://x.test/12))", "Retry once"),
        ("[`0a1b2c3`](https://x.test) ([#12](https://x.test/12) by [@ada](https://x.test)) Retry once", "Retry once"),
        (r"pool \- retry once \(https\://x\.test/a/b/pull/12\)\.", "pool - retry once."),
        ("Retry once thanks to @ada", "Retry once"),
        ("Retry once [#12](https://x.test/12) (@ada) Slow links gain most.", "Retry once. Slow links gain most."),
        ("Retries are gone. (#12). Use a proxy.", "Retries are gone. Use a proxy."),
        ("**BREAKING CHANGE** Retry once", "[BREAKING CHANGE] Retry once"),
        (r"\[`lint`\] Accept `a\_b`", r"[`lint`] Accept `a\_b`"),
        ("Undo what #12 did to (some) retries", "Undo what #12 did to (some) retries"),
    ],
)
def test_what_generators_add_leaves_nothing_behind(written, plain):
    assert plain_text(written) == plain


def test_a_correction_to_an_old_release_is_no_new_entry():
    before = "".join(f"## 1.{minor}.0\n- Use UTF-8 in part {minor}\n" for minor in range(9, 0, -1))
    assert added_entries(before, before.replace("part 1\n", "part one\n")) == ()
    assert added_entries(before, before.replace("part 9\n", "part 9\n- Add paging\n")) == ("Add paging",)


def test_a_nested_entry_that_cites_nothing_says_more_of_its_parent():
    text = "## 1.0\n- Keys are now found by their id\n  - Pass `--id` instead\n  - Listing is faster (#7)\n"
    assert [entry.text for entry in read_changelog(text)] == [
        "Keys are now found by their id. Pass `--id` instead",
        "Listing is faster (#7)",
    ]


def test_a_warning_heading_holds_for_the_areas_under_it():
    text = "## 1.0\n### Breaking\n#### Storage\n- One\n#### Fixes\n- Two\n### Network\n- Three\n"
    assert [entry.heading for entry in read_changelog(text)] == ["Breaking Storage", "Fixes", "Network"]


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("Show `{module}` and `{vc}` in names", "Show `{module}` and `{vc}` in names"),
        (
            "Add an *experimental* httpx_ handler for `a_b_` _(on Linux)_",
            "Add an experimental httpx handler for `a_b_` _(on Linux)_",
        ),
        ("Add paging (#7, #3 by @bo).", "Add paging."),
        ("The :ref:`download handlers <topics>` raise", "The download handlers raise"),
        ("⚠️ Fixed a leak ([#7](https://x.example/7); thanks @bo for the report).", "Fixed a leak."),
        (
            "Add paging [#7](/7) [@[agent[bot]](https://x.example)](https://x.example/[a])",
            "Add paging",
        ),
    ],
)
def test_markup_goes_and_code_stays(written, plain):
    assert plain_text(written) == plain


def test_thanks_and_bare_addresses_are_no_entries():
    text = "## 1.0.0\n### Security thanks\n- Bo\n### Upgrading\nhttps://x.example/up\n### Fixed\n- A leak\n"
    assert [entry.text for entry in read_changelog(text)] == ["A leak"]


def test_names_go_only_where_nearly_every_entry_ends_in_them():
    signed = "".join(f"- Add part {number} (Ada Moreno)\n" for number in range(5))
    assert read_changelog(signed)[0].text == "Add part 0"
    assert read_changelog("- Add GPUs (NVIDIA MIG)\n" + "- Add more\n" * 5)[0].text == "Add GPUs (NVIDIA MIG)"


@pytest.mark.parametrize(
    ("outline", "heading"),
    [
        ("### New Features\n#### Search enhancements ([#12](https://x.example/12))", "Highlights"),
        ("### Upgrade considerations - all projects\n#### Search changes its order", "Upgrade considerations"),
        ("### Actions Required Before Upgrading\n#### Read this first", "Actions Required"),
    ],
)
def test_a_heading_with_a_paragraph_is_an_entry_of_the_section_that_it_stands_in(outline, heading):
    [entry] = read_changelog(f"## 1.0.0\n{outline}\nResults are ranked.\n")
    assert entry.heading.startswith(heading) and entry.text.endswith("Results are ranked.")


def test_restructured_headings_have_levels():
    text = "1.2.0\n-----\n\nSecurity\n========\n\n:cve:`2025-00001`: Limit it\n^^^^^\n\nIt was unbounded.\n"
    [entry] = read_changelog(text)
    assert entry.heading.startswith("Security") and "CVE-2025-00001" in entry.text


def test_a_changelog_may_be_the_index_of_its_folder():
    assert find_changelog(["site/about/index.md", "site/release-notes/_index.md"]) == "site/release-notes/_index.md"


def test_sphinxs_change_directives_are_entries():
    change = "    .. change::\n        :tags: bug\n        :tickets: 7\n\n        Fixed the\n        logger.\n\n"
    text = f".. changelog::\n    :version: 1.2.0\n    :released: May 4, 2025\n\n{change}"
    assert read_changelog(text) == (ChangelogEntry("1.2.0", "", "Fixed the logger."),)
    assert fragment_lines("docs/unreleased/7.rst", change) == ("[Fixed] Fixed the logger. (#7)",)


def test_an_advisory_in_brackets_is_no_signature():
    text = "- Mend the parser (CVE-2025-00001)\n" + "- Add a part (Ada Moreno)\n" * 9
    assert [entry.text for entry in read_changelog(text)][:2] == ["Mend the parser (CVE-2025-00001)", "Add a part"]


def test_a_table_of_contents_has_no_entries():
    contents = '- <a href="#breaking">Breaking changes</a>\n- [Security fixes](#security-fixes)\n'
    assert [each.text for each in read_changelog(f"{contents}\n## 1.0.0\n- Retry once\n")] == ["Retry once"]


def test_a_name_after_each_entry_is_left_out():
    entries = read_changelog("## 1.0.0\n" + "".join(f"- Retry once (#{n}) -- Ada Lovelace\n" for n in range(5)))
    assert {plain_text(each.text) for each in entries} == {"Retry once"}
