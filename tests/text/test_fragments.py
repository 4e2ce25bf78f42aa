import pytest

from bot.domain.change import FileChange
from bot.text.changelogs import added_entries
from bot.text.fragments import lines_added, notes_files
from bot.text.titles import read_title

TWO_BLOCKS = "```release-note:bug\nKeep rows\n```\n```release-note:breaking-change\nNo pool\n```\n"


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        (".changeset/calm-owls.md", '---\r\n"shop": major\r\n---\r\n\r\nNo pool\r\n', ["[Major changes] No pool"]),
        (".changeset/major-owls.md", '---\n"shop": patch\n---\n\nKeep rows\n', ["[Changes] Keep rows"]),
        ("newsfragments/+currency.removal", "No pool\n", ["[Removed] No pool"]),
        ("newsfragments/+removed-items.bugfix.md", "Keep rows\n", ["[Fixed] Keep rows"]),
        ("changelog.d/pool.md", "### Removed\n\n- The pool\n", ["[Removed] The pool"]),
        (".changelog/12.txt", TWO_BLOCKS, ["[Fixed] Keep rows (#12)", "[Breaking] No pool (#12)"]),
        (".chloggen/pool.yaml", "change_type: breaking\nnote: No pool\n", ["[Breaking] No pool"]),
        (".chloggen/pool.yaml", "change_type: breaking\ncomponent: db\nnote: No pool\n", ["[Breaking] `db`: No pool"]),
        (".changes/unreleased/pool.yaml", "kind: Security\nbody: Escape names\n", ["[Security] Escape names"]),
        ("releasenotes/notes/pool.yaml", "upgrade:\n  - |\n    No\n    pool\n", ["[Upgrade notes] No pool"]),
        (
            "notes/migration-guides/pool.md",
            "---\ntitle: No pool\npull_requests: []\n---\n",
            ["[Upgrade notes] No pool"],
        ),
        (
            "next/release-notes/tags.md",
            "---\ntitle: Tags\npull_requests: [3, 4]\n---\n",
            ["[Highlights] Tags (#3, #4)"],
        ),
        ("docs/release-notes/spring.md", "---\ntitle: Spring\n---\n\nMuch is new.\n", []),
        ("changes/13.breaking.rst", "12.breaking.rst", []),
        (".chloggen/pool.yaml", "note: [unclosed\n", []),
        (".chloggen/pool.yaml", "[" * 5000, []),
    ],
)
def test_a_fragment_declares_its_type(path, text, lines):
    assert notes_files([FileChange(path, 5, 0)]) == [path]
    assert list(lines_added({path: text}, ())) == lines


@pytest.mark.parametrize(("folder", "read"), [("examples/mint/lib/math/.changeset", 0), (".changeset", 6)])
def test_the_fragments_of_a_vendored_library_are_not_the_changes_own(folder, read):
    assert len(notes_files([FileChange(f"{folder}/news-{name}.md", 5, 0) for name in "abcdefg"])) == read


def test_editing_an_older_fragment_writes_no_note():
    assert notes_files([FileChange("newsfragments/12.removal.md", 1, 1)]) == []


def test_a_no_break_space_may_follow_a_bullet():
    assert added_entries("", "## Unreleased\n\n### Removed\n\n-\xa0The pool\n") == ("[Removed] The pool",)


def test_full_width_marks_read_as_their_twins():
    title = read_title("feat(api)！：改用分页接口")
    assert (title.declared, title.tags, title.breaking, title.text) == (("feat",), ("api",), True, "改用分页接口")
