"""Changes with their importance: from maintainers' release notes, and from model-labelled grades."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC
from functools import cache
from pathlib import Path

from bot.analysis.change_facts import Rules, verdict_of
from bot.analysis.classify.kind_model import Features
from bot.analysis.digest import Entry
from bot.analysis.history_index import indexed
from bot.analysis.rank.importance import importance_features
from bot.analysis.scope_entries import Records
from bot.config.digest_yml import Config
from bot.domain.change import Change
from bot.domain.corrections import NO_CORRECTIONS
from bot.domain.period import Month
from bot.domain.scope import Scope
from bot.text.titles import headline
from training.noted_history import NotedHistory, without_notes
from training.release_notes import Note

GRADES_FILE = Path(__file__).with_name("importance_grades.tsv")
COMMIT_DIGITS = 12
OF_GRADE = {"0": 0.02, "1": 0.3, "2": 0.72, "3": 1.0}
LISTED_AS_UPKEEP = 0.25
LISTED = 0.6
LISTED_AS_NEWS = 0.85
LISTED_FIRST = 0.15
FIRST_POSITIONS = 3
# Notes leave out such work however much it does for contributors, so only grades can tell its worth.
BEYOND_THE_NOTES = ("ci", "test")


@dataclass(frozen=True)
class Example:
    repository: str
    month: Month
    features: Features
    importance: float
    for_users: bool | None
    """None where the notes leave it open."""
    graded: bool


def features_of(change: Change, rules: Rules) -> Features:
    """What the model of importance sees."""
    authored = rules.authored(change)
    title, _ = headline(change, change.title, authored or change.files, is_sensitive=False)
    return importance_features(change, title, verdict_of(change, change.title, rules), authored)


def examples_of(noted: NotedHistory, *, has_notes: bool) -> Iterator[Example]:
    name = noted.history.repository.name
    [index] = indexed([without_notes(noted.history)], Config(), {})
    records = Records([index], UTC, NO_CORRECTIONS, Scope("repository", name))
    covered = noted.covered_months() if has_notes else []
    for month in noted.months:
        for entry in records.entries(month):
            if entry.automated or not entry.is_delivered or entry.is_routine or not entry.change.files:
                continue
            features = features_of(entry.change, index.rules)
            if row := _grades().get((name, entry.change.sha[:COMMIT_DIGITS])):
                for_users = _for_users(entry, []) if row["for"] == "-" else row["for"] == "users"
                yield Example(name, month, features, OF_GRADE[row["grade"]], for_users, graded=True)
            elif month in covered and entry.change.number:
                notes = noted.notes_on(entry.change.number)
                if not notes and entry.kind in BEYOND_THE_NOTES:
                    continue
                worth = max((_worth(note, entry) for note in notes), default=0.0)
                yield Example(name, month, features, worth, _for_users(entry, notes), graded=False)


def _worth(note: Note, entry: Entry) -> float:
    if note.is_upkeep:
        return LISTED_AS_UPKEEP
    is_news = note.is_feature or note.needs_warning or entry.kind == "perf"
    worth = LISTED_AS_NEWS if is_news else LISTED
    return worth + LISTED_FIRST * (note.position < FIRST_POSITIONS)


def _for_users(entry: Entry, notes: list[Note]) -> bool | None:
    """Notes leave out documentation and small fixes that users do get."""
    if any(not note.is_upkeep for note in notes):
        return True
    return None if entry.kind in ("feature", "fix", "perf", "docs") else False


@cache
def _grades() -> dict[tuple[str, str], dict[str, str]]:
    rows = csv.DictReader(GRADES_FILE.read_text(encoding="utf-8").splitlines(), delimiter="\t")
    return {(row["repository"], row["commit"]): row for row in rows}
