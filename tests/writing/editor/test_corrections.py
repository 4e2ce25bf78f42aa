"""What writers' corrections do to a text that the editor has written."""

from dataclasses import replace

import pytest

from bot.render.digest_markdown import Extras, digest_pages
from bot.writing.brief import Brief
from bot.writing.editor.dossier import dossier_of
from bot.writing.editor.edition import Edition, Statement
from bot.writing.editor.layout import write
from tests.rendered import render
from tests.work import digest_of, ids, numbered

CHANGES = numbered(["feat: add paging", "fix: handle an empty query", "feat: add export"])
FIRST, SECOND = "acme/api#1", "acme/api#2"
TITLE, WHY = {"titles": {FIRST: "Pages [#2] **now**"}}, {"reasons": {FIRST: "Finance asked."}}


def entries(*texts, **corrections):
    cited = [{f"#{n}": (f"acme/api#{n}",) for n in (1, 2, 3) if f"#{n}" in text} for text in texts]
    statements = [
        Statement("highlights", text, None, cites, tuple(id_ for [id_] in cites.values()))
        for text, cites in zip(texts, cited, strict=True)
    ]
    edition = replace(Edition.blank(digest_of(CHANGES), Brief(), "model"), statements=tuple(statements))
    digest = digest_of(CHANGES, **corrections)
    [body] = digest_pages(digest, write(digest, Brief(), edition), extras=Extras(home="acme/api"))
    return [render(line).text for line in body.partition("<details")[0].splitlines() if line.startswith("- ")]


@pytest.mark.parametrize(
    ("written", "retitled"),
    [
        ("**Paging.** Long lists timed out [#1].", "Pages [#2] **now**. Long lists timed out (#1)."),
        ("**Paging**: long lists timed out [#1].", "Pages [#2] **now**: long lists timed out (#1)."),
        ("**Paging** [#1]. Long lists timed out.", "Pages [#2] **now** (#1). Long lists timed out."),
        ("**Paging** ends time-outs [#1].", "Pages [#2] **now**: Paging ends time-outs (#1)."),
    ],
)
def test_a_title_or_a_reason_replaces_only_its_own_part(written, retitled):
    assert entries(written, **TITLE) == [retitled]
    assert entries(written, **WHY) == ["Paging (#1). Finance asked."]
    assert entries(written, **TITLE, **WHY) == ["Pages [#2] **now** (#1). Finance asked."]
    assert entries(written, reasons={FIRST: ""}) == ["Paging (#1)."]


def test_rewording_a_lesser_change_of_an_entry_leaves_the_entry():
    written = "**Paging.** Long lists timed out [#1, #2]."
    assert entries(written, titles={SECOND: "Empty queries work"}) == [
        "Paging. Long lists timed out (#1, #2).",
        "Empty queries work (#2).",
    ]


def test_grouped_changes_are_one_entry_and_the_editor_is_told():
    written = "**Paging** is new [#1].", "**Export** is new [#3].", "**Empty queries** work [#2]."
    assert entries(*written, groups=(ids(1, 2),)) == [
        "Paging is new (#1). Empty queries work (#2).",
        "Export is new (#3).",
    ]
    dossier = dossier_of(digest_of(CHANGES, groups=(ids(1, 2),), **TITLE), Brief(), "model")
    assert "in one entry with #1" in dossier.by_key["#2"].line
    assert dossier.by_key["#1"].reason is None  # so a new title does not hide the description from it
