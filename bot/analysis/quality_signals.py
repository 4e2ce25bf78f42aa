"""Quality signals: counts from the record, each with its definition. They are not scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bot.analysis.classify.file_roles import role
from bot.analysis.digest import Entry
from bot.domain.change import Change, FileChange

MINIMUM = 5
"""With fewer changes to count among, a share says more about chance than about the work."""


@dataclass(frozen=True, slots=True)
class _Work:
    entry: Entry
    paths: dict[str, list[str]]
    """The authored files by role."""


@dataclass(frozen=True, slots=True)
class Definition:
    name: str
    heading: str
    among: str
    """With `outcome`, reads after "n of m"."""
    outcome: str
    otherwise: str
    """Reads after the number of the others."""
    method: str
    applies: Callable[[_Work], bool]
    holds: Callable[[_Work], bool]

    def __reduce__(self) -> tuple[object, ...]:
        return _named, (self.name,)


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


def _changes_code(work: _Work) -> bool:
    return "code" in work.paths and work.entry.kind != "revert"


def _components(work: _Work) -> set[str]:
    # Not the top folders: in most projects all source shares them, and every change would count.
    return {path.rpartition("/")[0] for path in work.paths["code"]}


DEFINITIONS = (
    Definition(
        "not_reverted",
        "Correctness",
        "changes",
        "were not reverted",
        "reverted",
        "A change counts unless a later revert names it and still stands. Reverts themselves are left out.",
        lambda work: work.entry.kind != "revert",
        lambda work: work.entry.reverted_by is None,
    ),
    Definition(
        "with_tests_or_docs",
        "Maintainability",
        "code changes",
        "came with tests or docs",
        "without",
        "A change to source code counts if it also changed a test or a documentation file.",
        _changes_code,
        lambda work: "test" in work.paths or "docs" in work.paths,
    ),
    Definition(
        "in_few_components",
        "Architecture",
        "code changes",
        "stayed within two components",
        "wider",
        "A component is a folder that holds source files. Tests, docs and build files are left out.",
        _changes_code,
        lambda work: len(_components(work)) <= 2,
    ),
    Definition(
        "with_measurement",
        "Performance",
        "performance changes",
        "stated a measurement",
        "without",
        "A performance change counts if its title or description quotes a measured result.",
        lambda work: work.entry.kind == "perf",
        lambda work: work.entry.facts.is_measured,
    ),
    Definition(
        "with_declared_ai",
        "AI usage",
        "changes",
        "declared AI assistance",
        "without",
        "A change counts if it names an AI tool as author or co-author. Undeclared use cannot be seen.",
        lambda work: True,
        lambda work: work.entry.ai_assisted,
    ),
)


def signals(entries: Sequence[Entry], authored: Callable[[Change], Sequence[FileChange]]) -> tuple[Signal, ...]:
    """One for each definition, withheld ones too."""
    work = [_Work(entry, _by_role(authored(entry.change))) for entry in entries]
    return tuple(_count(definition, work) for definition in DEFINITIONS)


def _named(name: str) -> Definition:
    return next(definition for definition in DEFINITIONS if definition.name == name)


def _by_role(files: Sequence[FileChange]) -> dict[str, list[str]]:
    paths: dict[str, list[str]] = {}
    for file in files:
        paths.setdefault(role(file.path), []).append(file.path)
    return paths


def _count(definition: Definition, work: Sequence[_Work]) -> Signal:
    outcomes = {one.entry.id: definition.holds(one) for one in work if definition.applies(one)}
    held = tuple(id_ for id_, holds in outcomes.items() if holds)
    return Signal(definition, held, tuple(id_ for id_, holds in outcomes.items() if not holds))
