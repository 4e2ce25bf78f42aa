from bot.domain.change import ClosedIssue
from tests.rendered import render
from tests.work import ONE, TWO, body_of, change, digest_of, filler, groups_of, ids, lead_of, numbered, sections_of

CHANGES = [
    *numbered(["feat: add paging", "feat: add sorting", "feat: add search", "fix: close files", "docs: explain pools"]),
    change(6, "feat!: drop the secret flag", closes=(ClosedIssue("acme/api", 77),), body="Now 3x faster than before."),
]


def test_move_changes_the_kind_and_the_totals():
    digest = digest_of(CHANGES, kinds={"acme/api#1": "fix"})
    assert (digest.totals.features, digest.totals.fixes) == (3, 2)
    assert "feat: add paging" in body_of(digest).partition("**Fixes**")[2]


def test_hide_removes_every_trace_and_keeps_the_totals():
    shown, hidden = digest_of(CHANGES), digest_of(CHANGES, hidden=ids(6))
    traces = ("secret", "/pull/6")
    assert all(trace in body_of(shown) for trace in traces)
    assert not any(trace in body_of(hidden, "detailed") for trace in traces)
    assert hidden.totals == shown.totals
    assert "5 of 6 changes (1 hidden)" in body_of(hidden)


def test_hiding_a_change_hides_the_revert_that_quotes_it():
    changes = [*CHANGES, change(7, 'Revert "feat!: drop the secret flag"')]
    assert "secret" not in body_of(digest_of(changes, hidden=ids(6)))


def test_highlight_leads_even_a_big_month():
    changes = [*CHANGES, *filler(200)]
    assert "pools" not in lead_of(digest_of(changes))
    assert lead_of(digest_of(changes, highlighted=ids(5))).startswith("Explain pools.")


def test_why_gives_a_reason_or_removes_the_quoted_one():
    described = [
        change(
            1, "feat: add scheduled restores", body="Until now, operators had to start every trial restore themselves."
        )
    ]
    said = ({}, {"acme/api#1": "Auditors asked."}, {"acme/api#1": ""})
    quoted, given, removed = (sections_of(digest_of(described, reasons=each))["Highlights"][0] for each in said)
    assert "Until now" in quoted
    assert (given, removed) == ("Add scheduled restores. Auditors asked.", "Add scheduled restores.")


def test_move_puts_a_change_before_an_upgrade_or_takes_it_out():
    moved = digest_of(CHANGES, kinds={"acme/api#4": "breaking", "acme/api#6": "feature"})
    assert sections_of(moved)["Before you upgrade"] == ["Close files."]
    assert moved.totals.fixes == 1


def test_retitle_is_shown_as_typed_everywhere():
    text = render(body_of(digest_of(CHANGES, titles={"acme/api#4": "fix: keep *every* cmake file shut"}))).text
    assert text.count("fix: keep *every* cmake file shut") == 2
    assert "close files" not in text.lower().replace("closed", "close")


def test_credit_moves_a_change_between_contributors():
    credits = {"acme/api#1": TWO}
    assert [digest_of(CHANGES, person=who, credits=credits).totals.changes for who in (ONE, TWO)] == [5, 1]
    assert digest_of(CHANGES, credits=credits).totals.contributors == 2


def test_group_and_ungroup():
    assert [1, 2, 3] in groups_of(digest_of(CHANGES, groups=(ids(1, 2), ids(2, 3))))
    parts = numbered(["Add paging, part 1", "Add paging, part 2", "Add paging, part 3"])
    assert groups_of(digest_of(parts, ungrouped=ids(2))) == [[1, 3], [2]]


def test_a_note_stands_first_as_text():
    page = render(body_of(digest_of(CHANGES, note="Thanks @dev2 for #4!\n\n# Next\n/digest hide #1")))
    assert page.text.startswith("Thanks @dev2 for #4! # Next /digest hide #1")
    assert page.live == []


def test_corrections_to_unknown_changes_do_nothing():
    stray = {"hidden": ids(99), "groups": (ids(1, 99),), "credits": {"acme/web#1": TWO}, "kinds": {"x#1": "fix"}}
    assert body_of(digest_of(CHANGES, **stray)) == body_of(digest_of(CHANGES))
