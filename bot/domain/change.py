"""What both history readers produce: the record, before any judgement."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from bot.domain.facts import Facts
from bot.domain.period import Month

_MAIL_HOST = re.compile(r"(?<=\w)@[\w-]{1,60}(?:\.[\w-]{1,60}){1,5}$")
_SURNAME_FIRST = re.compile(r"^([\w'-]+), (?![JS]r|Inc\b|Ltd)([^\W\da-z][^\W\dA-Z][\w' -]*)$")


@dataclass(frozen=True, slots=True)
class Person:
    """An account or a git identity. Readers merge aliases, so one key is one person."""

    key: str
    login: str | None = field(default=None, compare=False)
    name: str | None = field(default=None, compare=False)
    emails: tuple[str, ...] = field(default=(), compare=False)
    bot: bool = field(default=False, compare=False)
    """Whether the source says so. `people` also recognises bots that it does not."""

    def __hash__(self) -> int:
        return hash(self.key)

    @property
    def display(self) -> str:
        """`Moreno, Ada` would read as two people in a list, and some give their address as their name."""
        name = _MAIL_HOST.sub("", self.name or self.login or "unknown")
        return _SURNAME_FIRST.sub(r"\2 \1", name) if "," in name else name


@dataclass(frozen=True, slots=True)
class FileChange:
    path: str
    added: int
    deleted: int


@dataclass(frozen=True, slots=True)
class ClosedIssue:
    repository: str
    number: int
    title: str | None = None
    repository_id: int | None = None
    plan: str | None = None
    """The title of its parent issue, or else of its milestone."""
    plan_repository_id: int | None = None


@dataclass(frozen=True, slots=True)
class BranchCommit:
    sha: str
    title: str


@dataclass(frozen=True, eq=False, slots=True)
class Change:
    """One thing that landed on a counted branch: a merged pull request, or a commit pushed without one."""

    repository: str
    number: int | None
    sha: str
    title: str
    author: Person | None
    landed_at: datetime
    body: str = ""
    files: tuple[FileChange, ...] = ()
    labels: tuple[str, ...] = ()
    coauthors: tuple[Person, ...] = ()
    reviewers: tuple[Person, ...] = ()
    requester: Person | None = None
    """Who asked for an agent's pull request, where known."""
    closes: tuple[ClosedIssue, ...] = ()
    milestone: str | None = None
    commits: int = 1
    branch_commits: tuple[BranchCommit, ...] = ()
    """The commits that a merge brought in, where known."""
    branch: str | None = None
    """Where it landed; None once it has reached the default branch."""
    advisory_merge: bool = False
    """Whether GitHub merged it from a security advisory's private fork."""
    part_of: int | None = None
    """The pull request into whose branch it was merged."""
    imported: str | None = None
    """The folder that it filled with another project's work; empty for all of its files."""
    problem: str | None = None
    """The error that reading or analysing it met. It is then counted, and listed plainly."""
    changelog_lines: tuple[str, ...] = ()
    """What it wrote about itself in the changelog or in a news fragment, each as `[Heading] text`."""
    released_in: tuple[str, ...] | None = None
    """The tags that first contain it, one for each line of releases, oldest first. None where that is not known.

    After full releases comes the prerelease that had it before them, if one did.
    """
    facts: Facts | None = None
    """None until it is analysed. With them it may have been loaded without its description and files."""
    id: str = field(init=False)

    def __post_init__(self) -> None:
        name = f"{self.repository}@{self.sha}" if self.number is None else f"{self.repository}#{self.number}"
        object.__setattr__(self, "id", name)


@dataclass(frozen=True, slots=True)
class Guide:
    """A page, or a folder of pages, that a project wrote about a release."""

    path: str
    about: Literal["upgrading", "features"]
    pages: int = 1


@dataclass(frozen=True, slots=True)
class Release:
    repository: str
    tag: str
    published_at: datetime
    prerelease: bool = False
    sha: str = ""
    notes: tuple[str, ...] = field(default=(), compare=False)
    """Its entries in the changelog, or else in its own description, each as `[Heading] text`."""
    guides: tuple[Guide, ...] = field(default=(), compare=False)


@dataclass(frozen=True, slots=True)
class Repository:
    name: str
    url: str | None = None
    """Its web address. Without one, references are plain text."""
    private: bool = False
    gitattributes: str = ""
    codeowners: str = ""


Analyse = Callable[[Sequence[Change]], Sequence[Facts | str]]
"""Gives the facts of each, or else the name of the error."""


@dataclass(frozen=True)
class History:
    """What is known of one repository's work, for the months that a caller asked about."""

    repository: Repository
    changes: Sequence[Change]
    """Oldest first. Of later months it needs only reverts, and of earlier ones what the asked months released."""
    complete_since: datetime | None = None
    """No change after this is missing. None: since the repository began. A trend needs all of the month before."""
    earlier_authors: frozenset[Person] | None = None
    """Who landed work before `changes` begin. None when the history cannot prove it: then nobody is called new."""
    releases: Sequence[Release] = ()
    """Those of the asked months, and those that `Change.released_in` names."""
    changelog: Mapping[Month, tuple[str, ...]] = field(default_factory=dict)
    """What each month added to the changelog, as `changelog.added_entries` gives it."""
    published_advisories: frozenset[str] = frozenset()
    """The GHSA and CVE ids of the repository's advisories that anyone can read."""
    makes_releases: bool = False
    """Whether it has any, also outside the asked months."""

    def analysed(self, changes: Sequence[Change], analyse: Analyse, settings: str) -> Iterable[Facts | str]:
        """A history may know a quicker way, for as long as that checksum of `settings` holds."""
        return analyse(changes)
