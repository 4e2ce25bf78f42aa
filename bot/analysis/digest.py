"""A digest: the work of one scope in one period, understood but not yet put into words."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from functools import cached_property
from typing import Any, ClassVar, Literal

from bot.config.digest_yml import Kind
from bot.domain.change import Change, FileChange, Person, Release, Repository
from bot.domain.corrections import Place, Remark
from bot.domain.period import Period
from bot.domain.scope import Scope
from bot.text.changelog_entries import title_and_sentences
from bot.text.headlines import Headline, headline
from bot.text.spellings import NO_STYLE, HouseStyle
from bot.text.titles import Title, read_title, spelling

_KIND_IN_BRACKETS = re.compile(r"^\[[A-Z ]+\] ")
_LONGEST_CHANGELOG_TITLE = 120
_FEWEST_CHANGELOG_WORDS = 4
_MOST_WORDS_OF_A_CREDIT = 4

NoticeLevel = Literal["vulnerability", "hardening", "dependency", "breaking", "removal", "change", "deprecation"]
"""Only what its maintainers or author declared so is `breaking`."""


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
    """The revert that still stands, in this period or a later one."""
    additions: int = 0
    deletions: int = 0
    generated_lines: int = 0
    files: tuple[FileChange, ...] = ()
    """Those that a person wrote: neither generated nor ignored."""
    retitled: bool = False
    undoes: tuple[Change, ...] = ()
    """For a revert, what it took out."""
    restores: Change | None = None
    """For a reland, what it brought back."""
    copy_of: Change | None = None
    """For a backport, its original."""
    is_old: bool = False
    """Whether users have long had it, as when an old release branch is merged back."""
    house: HouseStyle = NO_STYLE
    moved_to: Place | None = None
    why: str | None = None
    """The reason that someone gave it. Empty when they removed the quoted one."""

    analysis: ClassVar[Any] = None
    """That of its change, where nothing makes this entry differ from the one that was analysed."""

    @cached_property
    def id(self) -> str:
        return self.change.id

    @cached_property
    def headline(self) -> Headline:
        if self.retitled:
            return Headline(Title(self.title), typed=True)
        read = headline(self.change, self.title, self.files or self.change.files)
        return replace(read, title=self.house.applied(read.title))

    @property
    def is_delivered(self) -> bool:
        return self.kind != "revert" and self.reverted_by is None


@dataclass(frozen=True, eq=False)
class ChangelogLine:
    """An entry of a changelog or of release notes, with the change that it describes where one can be told."""

    repository: str
    heading: str
    text: str
    entry: Entry | None
    releases: tuple[Release, ...] = ()
    """Those that list it."""

    @property
    def title(self) -> str:
        return self._parts[0]

    @property
    def sentence(self) -> str:
        """Its title as a sentence, without a tag such as `[FEATURE]`."""
        return _KIND_IN_BRACKETS.sub("", self.title) + "."

    @property
    def further(self) -> tuple[str, ...]:
        """The sentences after its title."""
        return self._parts[1]

    def repeats(self, title: Title) -> bool:
        """Whether it is that title, with at most a name or a mark beside it."""
        is_within = bool(title.text) and spelling(title.text) in spelling(self.title)
        return is_within and len(self.title.split()) - len(title.text.split()) <= _MOST_WORDS_OF_A_CREDIT

    @cached_property
    def _parts(self) -> tuple[str, tuple[str, ...]]:
        author = self.entry.change.author if self.entry else None
        return title_and_sentences(self.text.removesuffix(f" ({author.name})") if author else self.text)


@dataclass(frozen=True, eq=False)
class WorkItem:
    title: str
    kind: Kind
    """`revert` when none of its work stands."""
    entries: tuple[Entry, ...]
    """The one that best stands for the work comes first."""
    importance: float = 0.0
    for_users: bool = True
    """False for what only contributors get, such as tests and tooling."""
    line: ChangelogLine | None = None
    """What the changelog says of its main change."""

    @cached_property
    def visible(self) -> tuple[Entry, ...]:
        shown = tuple(entry for entry in self.entries if not entry.hidden)
        return self.entries if shown == self.entries else shown

    @cached_property
    def wording(self) -> Title:
        """A changelog is written for users, so its line is the better title where it is as short as one."""
        own = self.visible[0].headline.title
        if not self.line or len(self.line.title) > _LONGEST_CHANGELOG_TITLE or self.line.repeats(own):
            return own
        title = read_title(self.line.title)
        is_generated = ":" in self.line.title.partition(" ")[0] and title.declared
        if is_generated or len(title.text.split()) < _FEWEST_CHANGELOG_WORDS:
            return own
        return title if title.tags else replace(title, tags=own.tags)

    @property
    def highlighted(self) -> bool:
        return any(entry.highlighted for entry in self.visible)

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(entry.id for entry in self.entries)


@dataclass(frozen=True)
class Theme:
    name: str
    items: tuple[WorkItem, ...]
    """Most important first. An item is in at most one theme."""
    configured: bool = False
    term: str = ""
    """Its name inside a sentence, where that differs: `error checking`."""


@dataclass(frozen=True, slots=True)
class Notice:
    """A security or upgrade note: a line of the changelog, or else what a change says of itself."""

    level: NoticeLevel
    repository: str
    entries: tuple[Entry, ...]
    line: ChangelogLine | None = None
    quote: str | None = None
    """An author's sentence on the risk, or on what to do."""
    advisories: tuple[str, ...] = ()
    releases: tuple[Release, ...] | None = None
    """The first that carry it. Empty while it is not released, and None where that is not known."""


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
    scope: Scope
    period: Period
    repositories: tuple[Repository, ...]
    entries: tuple[Entry, ...]
    """Oldest first, automated and hidden ones too. In a contributor's digest, what they authored."""
    items: tuple[WorkItem, ...]
    """Most important first."""
    totals: Totals
    themes: tuple[Theme, ...] = ()
    languages: tuple[Evidence, ...] = ()
    """Those worth naming. Shares are taken from `all_languages`."""
    skills: tuple[Evidence, ...] = ()
    all_languages: tuple[Evidence, ...] = ()
    releases: tuple[Release, ...] = ()
    newcomers: tuple[Person, ...] = ()
    coauthored: tuple[Entry, ...] = ()
    reviewed: tuple[Entry, ...] = ()
    previous_changes: int | None = None
    """The period before's `totals.changes`, where all of that is known."""
    zone: tzinfo = UTC
    """The one that its period is cut in."""
    note: str | None = None
    note_may_link: bool = False
    remarks: tuple[Remark, ...] = ()
    unnamed: Collection[Person] = ()
    """Those who opted out. Their work is told without their names."""
    security: tuple[Notice, ...] = ()
    upgrade_notes: tuple[Notice, ...] = ()
    """Both also cover work from earlier periods that this one released."""
    changelog: tuple[ChangelogLine, ...] = ()

    @cached_property
    def by_id(self) -> dict[str, Entry]:
        """Every change that its text may cite."""
        noted = (entry for notice in (*self.security, *self.upgrade_notes) for entry in notice.entries)
        listed = (line.entry for line in self.changelog if line.entry)
        return {entry.id: entry for entry in (*listed, *noted, *self.reviewed, *self.coauthored, *self.entries)}

    @property
    def title(self) -> str:
        return f"{self.period.label} digest: {self.scope.name}"

    def without_naming(self, people: Collection[Person]) -> "Digest":
        """Their work still counts."""
        return replace(self, newcomers=tuple(each for each in self.newcomers if each not in people), unnamed=people)

    @property
    def is_quiet(self) -> bool:
        return not (self.totals.changes or self.coauthored or self.reviewed)
