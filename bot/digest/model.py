"""A digest: the work of one scope in one month, understood but not yet put into words."""

from dataclasses import dataclass

from bot.config.model import Kind, Scope
from bot.digest.change import Change, Person, Release, Repository
from bot.digest.month import Month


@dataclass(frozen=True, slots=True)
class Subject:
    scope: Scope
    name: str
    """`owner/repo`, a login (a name where there is none), or the organisation."""
    person: Person | None = None


@dataclass(frozen=True, eq=False)
class Entry:
    """A change as the digest counts it, with corrections applied."""

    change: Change
    title: str
    kind: Kind
    reason: str
    author: Person | None
    coauthors: tuple[Person, ...] = ()
    reviewers: tuple[Person, ...] = ()
    automated: bool = False
    ai_assisted: bool = False
    hidden: bool = False
    highlighted: bool = False
    reverted_by: Change | None = None
    """The revert that still stands, in this month or a later one."""
    additions: int = 0
    deletions: int = 0
    generated_lines: int = 0

    @property
    def id(self) -> str:
        return self.change.id


@dataclass(frozen=True, eq=False)
class WorkItem:
    title: str
    kind: Kind
    entries: tuple[Entry, ...]
    importance: float = 0.0

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(entry.id for entry in self.entries)


@dataclass(frozen=True)
class Theme:
    name: str
    items: tuple[WorkItem, ...]


@dataclass(frozen=True, slots=True)
class Evidence:
    """A language or a skill, with the changes behind it. A language's weight is its authored lines."""

    name: str
    weight: float
    changes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Totals:
    changes: int = 0
    commits: int = 0
    automated: int = 0
    contributors: int = 0
    additions: int = 0
    deletions: int = 0
    generated_lines: int = 0
    features: int = 0
    fixes: int = 0


@dataclass(frozen=True, eq=False)
class Digest:
    subject: Subject
    month: Month
    repositories: tuple[Repository, ...]
    entries: tuple[Entry, ...]
    """Oldest first, automated and hidden ones too. In a contributor's digest, what they authored."""
    items: tuple[WorkItem, ...]
    """Most important first."""
    totals: Totals
    themes: tuple[Theme, ...] = ()
    languages: tuple[Evidence, ...] = ()
    skills: tuple[Evidence, ...] = ()
    releases: tuple[Release, ...] = ()
    newcomers: tuple[Person, ...] = ()
    coauthored: tuple[Entry, ...] = ()
    reviewed: tuple[Entry, ...] = ()
    previous_changes: int | None = None
    """The month before's `totals.changes`, where all of that month is known."""
    note: str | None = None

    @property
    def title(self) -> str:
        return f"{self.month.label} digest: {self.subject.name}"

    @property
    def is_quiet(self) -> bool:
        return not (self.totals.changes or self.coauthored or self.reviewed)
