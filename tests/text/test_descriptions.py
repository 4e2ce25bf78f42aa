import pytest

from bot.text.descriptions import Passage, read_description, sentences

TEMPLATE = """<!-- Thanks! Say why.

BREAKING CHANGE: describe it here -->
## Motivation
Carts were lost
on [restart](https://example.com/a_(b)). They are **now** saved.

Please include a summary of the change.

> Someone else said this.

```python
code = "not prose"
```
| a | b |
|---|---|
| 1 | 2 |

<details><summary>Upstream notes</summary>

- feat!: upstream broke something

</details>

Changes:
- Save `Cart<T>` in `__init__`
- [x] Tests pass

## Checklist
I read the guide.

## Summary by CodeRabbit
- A bot's guess.

Signed-off-by: Ada <ada@example.com>
"""


@pytest.mark.parametrize("saved", [TEMPLATE, "\ufeff" + TEMPLATE.replace("\n", "\r\n")])
def test_only_the_authors_prose_is_read(saved):
    read = read_description(saved)
    assert read.passages == (
        Passage("Motivation", "Carts were lost on restart. They are now saved.", False),
        Passage("Changes", "Save `Cart<T>` in `__init__`", True),
    )
    assert not read.is_breaking


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Wrap it in `<details>`.\n\nIt is long.", ("Wrap it in `<details>`.", "It is long.")),
        ("Skip `<!--` in code.\n\nIt is text.", ("Skip `<!--` in code.", "It is text.")),
        ("Style each <table> alike.\n\nThey differed.", ("Style each <table> alike.", "They differed.")),
        ("<!-- hint --> It failed.", ("It failed.",)),
        ("It failed.\n---\nTwice.", ("It failed.", "Twice.")),
        ("Fixes #12\nIt failed.\nCo-authored-by: A <a@b.c>", ("Fixes #12", "It failed.")),
        ("Mine.\n\n<!-- CURSOR_SUMMARY -->\nA bot's.\n<!-- /CURSOR_SUMMARY -->", ("Mine.",)),
    ],
)
def test_markup_costs_no_prose(body, expected):
    assert read_description(body).sentences == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Tidier.\n\nBREAKING CHANGE: `Pool` is\nnow `Group`.\n\nThanks to Ada.", ("`Pool` is now `Group`.",)),
        ("BREAKING CHANGE: No longer reads `.env`.", ("No longer reads `.env`.",)),
        ("## Breaking changes\n\n- `a` is gone\n- `b` too\n\n## Notes\nMore.", ("`a` is gone", "`b` too")),
        ("* fix: typo\n\n* feat!: drop the basket cookie", ("drop the basket cookie",)),
        ("BREAKING CHANGE: None", ()),
        ("BREAKING CHANGE: N/A", ()),
        ("## Breaking changes\nNo.\n\nThe old name still works.", ()),
        ("## Breaking changes\nThere are no breaking changes.", ()),
        ("## Breaking changes\n<!-- List them -->\n## Notes\nMore.", ()),
        ("```\nBREAKING CHANGE: an example\n```", ()),
    ],
)
def test_breaking_changes_are_those_that_the_author_declared(body, expected):
    assert read_description(body).breaking == expected


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        ("[x] Breaking change (fix or feature that changes behaviour)", True),
        ("[ ] Breaking change", False),
        ("[x] Bug fix (non-breaking change)", False),
        ("[x] Breaking changes are documented", False),
    ],
)
def test_a_ticked_box_declares_a_breaking_change(box, expected):
    assert read_description(f"## Type of change\n- {box}").is_breaking is expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("```release-note\nCarts are saved.\n```", ("Carts are saved.",)),
        ("Why.\n\nRelease Notes:\n\n- Fixed a crash", ("Fixed a crash",)),
        ("Release note (bug fix): Fixed a crash.", ("Fixed a crash.",)),
        ("```release-note\nNONE\n```", ()),
        ("## Changelog\nN/A", ()),
    ],
)
def test_release_notes(body, expected):
    assert read_description(body).release_notes == expected


def test_a_sentence_does_not_end_in_code_or_at_an_abbreviation():
    text = 'Run `a. B` first, e.g. Monday. It said "no." Then it stopped.'
    assert list(sentences(text)) == ["Run `a. B` first, e.g. Monday.", 'It said "no."', "Then it stopped."]


@pytest.mark.parametrize("before", [">" * 40, "- " * 40 + "deep", "```\nx\n```\t", "~~~\nx\n~~~ \t "])
def test_odd_markup_does_not_hide_what_follows(before):
    assert read_description(f"Intro.\n\n{before}\n\nBREAKING CHANGE: The all flag is gone.").is_breaking


@pytest.mark.parametrize("head", ["name", "`name`", "**name**", "Étape"])
def test_a_table_straight_after_a_line_is_no_prose(head):
    [passage] = read_description(f"Timings for the parser:\n{head} | ms\n--- | ---\nparse | 12\n").passages
    assert passage.text == "Timings for the parser:"
