"""Quality signals: counts from the record, each with its definition. They are not scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bot.analysis.classify.file_roles import role
from bot.analysis.digest import Entry
from bot.domain.change import Change, FileChange
from bot.text.lexicon import read_table

MINIMUM = 5
"""With fewer changes to count among, a share says more about chance than about the work."""


@dataclass(frozen=True, slots=True)
class Definition:
    name: str
    heading: str
    among: str
    outcome: str
    otherwise: str
    method: str


@dataclass(frozen=True, slots=True)
class Signal:
    definition: Definition
    changes: tuple[str, ...]
    others: tuple[str, ...]
    """The changes that it applies to and does not hold for."""

    @property
    def count(self) -> int:
        return len(self.changes)

    @property
    def of(self) -> int:
        return len(self.changes) + len(self.others)

    @property
    def withheld(self) -> bool:
        return self.of < MINIMUM


def signals(entries: Sequence[Entry], authored: Callable[[Change], Sequence[FileChange]]) -> tuple[Signal, ...]:
    """One for each definition, withheld ones too."""
    outcomes = {entry.id: _outcomes(entry, authored(entry.change)) for entry in entries}

    def having(name: str, outcome: bool) -> tuple[str, ...]:
        return tuple(id_ for id_, own in outcomes.items() if own.get(name) is outcome)

    definitions = (Definition(name, **words) for name, words in read_table("signals").items())
    return tuple(Signal(each, having(each.name, True), having(each.name, False)) for each in definitions)


def _outcomes(entry: Entry, files: Sequence[FileChange]) -> dict[str, bool]:
    """For each signal that applies to it, whether it holds."""
    found = {"with_declared_ai": entry.ai_assisted}
    if entry.kind == "perf":
        found["with_measurement"] = entry.facts.is_measured
    if entry.kind != "revert":
        found["not_reverted"] = entry.reverted_by is None
        # Not the top folders: in most projects all source shares them, and every change would count.
        if components := {file.path.rpartition("/")[0] for file in files if role(file.path) == "code"}:
            found["with_tests_or_docs"] = any(role(file.path) in ("test", "docs") for file in files)
            found["in_few_components"] = len(components) <= 2
    return found
