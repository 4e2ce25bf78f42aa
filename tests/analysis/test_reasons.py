from dataclasses import replace

import pytest

from bot.analysis.rank.quotations import best_reason, candidates
from bot.domain.change import ClosedIssue
from tests.work import change

TITLE = "Hold on to a client's key while its store is down"
BEFORE = "Previously, one failed look-up erased the key, and every client was refused."
EFFECT = "This allows users to keep logging in with their password during an outage of the secret store."


def reason_of(body="", **fields):
    return best_reason(replace(change(1, TITLE, body=body), **fields), TITLE)


def test_the_sentence_that_says_why_is_quoted_whole():
    wrapped = BEFORE.replace("key, ", "key,\n")
    body = f"<!-- Say why. -->\n{wrapped} Roles live in a table.\n\nI also added some tests."
    assert reason_of(body) == BEFORE


@pytest.mark.parametrize(
    "body",
    [
        "",
        "This PR holds on to a client's key while its store is down.",
        "However, this allows users to keep logging in during an outage of the secret store.",
        "This is needed for that, as the table above shows for users.",
        "This allows users to keep logging in during an outage, as follows:",
        "This allows users to keep logging in during the outage in https://example.com/incident.",
        f"> {BEFORE}",
        f"## Test plan\n{BEFORE}",
        f"{BEFORE[:-1]}{', and then it happened again' * 8}.",
    ],
)
def test_no_reason_is_better_than_a_poor_one(body):
    assert reason_of(body) is None


def test_what_a_fault_prevents_is_not_quoted_as_what_the_change_prevents():
    body = "The loader had one type hardcoded. This prevents us from loading other programs on Windows."
    described = change(1, "Add attach types", body=body)
    assert not any(each.text.startswith("This") for each in candidates(described, described.title))


def test_a_consequence_may_be_quoted_with_its_cause():
    both = "Previously, one failed look-up erased the key. This caused every client to be refused."
    assert [each.text for each in candidates(change(1, TITLE, body=both), TITLE)][1] == both


def test_a_caveat_is_kept_or_the_sentence_is_not_quoted():
    caveat = "It has not been tested on Windows."
    assert reason_of(f"{EFFECT} The flag is read at start-up.") == EFFECT
    assert reason_of(f"{EFFECT} {caveat}") == f"{EFFECT} {caveat}"
    assert reason_of(f"{EFFECT} However, see https://example.com/limits first.") is None


def test_a_release_note_in_the_description_is_evidence():
    note = "Previously, an outage of the secret store caused users to be locked out."
    assert reason_of(f"```release-note\n{note}\n```") == note


@pytest.mark.parametrize("step", ["test: cover the outage", "docs(keys): explain it", "fix: address review comments"])
def test_what_a_squashed_branch_says_of_a_side_step_is_no_reason(step):
    assert reason_of(f"* fix: keep the key\n\n* {step}\n\n{EFFECT}") is None
    assert reason_of(f"* fix: keep the key\n\n* {step}\n\n* fix: keep it longer\n\n{EFFECT}") == EFFECT


def test_an_issues_title_is_an_outsiders_text_and_no_reason():
    assert reason_of(closes=(ClosedIssue("acme/api", 7, "Users are locked out after a Vault restart"),)) is None
