"""A digest: the work of one scope in one period, understood but not yet put into words."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, timedelta, tzinfo
from functools import cached_property
from typing import Literal

from msgspec import Struct

from bot.config.digest_yml import Kind
from bot.domain.change import Change, Person, Release, Repository
from bot.domain.corrections import Place, Remark
from bot.domain.facts import Facts, Headline
from bot.domain.period import Period
from bot.domain.scope import Scope
from bot.text.changelogs import title_and_sentences

_LONGER_THAN_A_MONTH = timedelta(days=45)
_OLD_AFTER = timedelta(days=60)

NoticeLevel = Literal["vulnerability", "dependency", "breaking", "removal", "change", "deprecation"]
"""A `dependency` is an update that brings a security fix, and a `change` is any other upgrade note."""


@dataclass(frozen=True, eq=False, slots=True)
class Entry:
    """A change as the digest counts it. Its properties give what holds after corrections."""

    change: Change
    facts: Facts
    own_title: str
    """Its change's, or for a reland its original's."""
    author: Person | None
    coauthors: tuple[Person, ...]
    reviewers: tuple[Person, ...]
    automated: bool
    with_agent: bool
    releases: tuple[Release, ...] | None = None
    """The first that have it. Empty when none has, and None where that is not known."""
    reverted_by: Change | None = None
    """The revert that still stands, in this period or a later one."""
    undoes: tuple[Change, ...] = ()
    restores: Change | None = None
    copy_of: Change | None = None
    """For a backport, its original."""
    undisclosed: bool = False
    """Whether it may be a security fix that users cannot have yet. Nothing but its plain title is then left to tell."""
    new_title: str | None = None
    """This and the following are what people with write access said about it."""
    why: str | None = None
    """Empty when they removed the quotation."""
    moved_to: Place | None = None
    hidden: bool = False
    highlighted: bool = False
    folded: bool = False
    grouped: bool = False

    @property
    def id(self) -> str:
        return self.change.id

    @property
    def title(self) -> str:
        return self.new_title or self.own_title

    @property
    def headline(self) -> Headline:
        return Headline(self.title) if self.retitled else self.facts.headline

    @property
    def kind(self) -> Kind:
        place = self.moved_to
        return self.facts.kind if place is None or place == "security" or place == "breaking" else place

    @property
    def reason(self) -> str:
        """For its kind."""
        return "correction" if self.moved_to == self.kind else self.facts.kind_reason

    @property
    def is_delivered(self) -> bool:
        return self.kind != "revert" and self.reverted_by is None

    @property
    def is_routine(self) -> bool:
        return self.facts.routine is not None and not self.retitled

    @property
    def is_embargoed(self) -> bool:
        return self.undisclosed and bool(self.facts.security and self.facts.security.embargoed)

    @property
    def ai_assisted(self) -> bool:
        return not self.automated and (self.with_agent or self.facts.declares_ai)

    @property
    def retitled(self) -> bool:
        return self.new_title is not None

    @property
    def is_reworded(self) -> bool:
        return self.retitled or self.why is not None

    @property
    def is_corrected(self) -> bool:
        return bool(self.moved_to or self.hidden or self.highlighted or self.folded or self.grouped or self.is_reworded)

    @property
    def is_old(self) -> bool:
        """Whether users have long had it, as when an old release branch is merged back."""
        return any(self.change.landed_at - each.published_at > _OLD_AFTER for each in self.releases or ())

    @property
    def additions(self) -> int:
        return self.facts.footprint.additions

    @property
    def deletions(self) -> int:
        return self.facts.footprint.deletions

    @property
    def generated_lines(self) -> int:
        return self.facts.footprint.generated_lines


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
    def further(self) -> tuple[str, ...]:
        """The sentences after its title."""
        return self._parts[1]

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
        return tuple(entry for entry in self.entries if not entry.hidden)

    @property
    def highlighted(self) -> bool:
        return any(entry.highlighted for entry in self.visible)

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(entry.id for entry in self.entries)


class WrittenAccount(Struct, frozen=True):
    """A post or a page of the docs that cites pull requests."""

    repository: str
    path: str
    title: str
    numbers: frozenset[int]

    def cites(self, entry: Entry) -> bool:
        return entry.change.repository == self.repository and entry.change.number in self.numbers


@dataclass(frozen=True)
class Theme:
    name: str
    items: tuple[WorkItem, ...]
    """Most important first. An item is in at most one theme."""
    source: Literal["configured", "planned", "account", "area"] = "area"
    """What is `planned` is a milestone or a parent issue."""
    account: WrittenAccount | None = None


class Notice(Struct, frozen=True):
    """A security or upgrade note: a line of the changelog, or else what a change says of itself."""

    level: NoticeLevel
    repository: str
    entries: tuple[Entry, ...]
    line: ChangelogLine | None = None
    quote: str | None = None
    """A sentence on what breaks, or on what to do. Never one on how to exploit a fault."""
    advisories: tuple[str, ...] = ()
    releases: tuple[Release, ...] | None = None
    """The first that carry it. Empty while it is not released, and None where that is not known."""

    @property
    def must_be_told(self) -> bool:
        return bool(self.advisories) or self.level == "breaking" or any(entry.moved_to for entry in self.entries)


class Evidence(Struct, frozen=True):
    """A language or a skill, with the changes behind it. A language's weight is its authored lines."""

    name: str
    weight: float
    changes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Totals:
    changes: int
    commits: int
    automated: int
    contributors: int
    additions: int
    deletions: int
    generated_lines: int
    features: int
    fixes: int

    @classmethod
    def of(cls, entries: Sequence[Entry], items: Sequence[WorkItem]) -> "Totals":
        work = [entry for entry in entries if not entry.automated]
        return cls(
            changes=len(work),
            commits=sum(entry.change.commits for entry in work),
            automated=len(entries) - len(work),
            contributors=len({entry.author for entry in work if entry.author}),
            additions=sum(entry.additions for entry in work),
            deletions=sum(entry.deletions for entry in work),
            generated_lines=sum(entry.generated_lines for entry in work),
            features=sum(item.kind == "feature" for item in items),
            fixes=sum(item.kind == "fix" for item in items),
        )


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
    releasing: frozenset[str] = frozenset()
    """The names of its repositories that make releases at all."""
    earlier_items: tuple[WorkItem, ...] = ()
    """The work of earlier periods that this one released, most important first. It counts in no figure."""
    newcomers: tuple[Person, ...] = ()
    coauthored: tuple[Entry, ...] = ()
    reviewed: tuple[Entry, ...] = ()
    previous_changes: int | None = None
    """The period before's `totals.changes`, where all of that is known."""
    previous: tuple[Entry, ...] | None = None
    """In a roll-up, those changes themselves."""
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
    left_out: tuple[Change, ...] = ()
    """The ignored, hidden and undisclosed changes, without their words, for keeping them out of look-ups."""

    @cached_property
    def by_id(self) -> dict[str, Entry]:
        """Every change that its text may cite."""
        noted = (entry for notice in (*self.security, *self.upgrade_notes) for entry in notice.entries)
        listed = (line.entry for line in self.changelog if line.entry)
        earlier = (entry for item in self.earlier_items for entry in item.visible)
        return {each.id: each for each in (*earlier, *listed, *noted, *self.reviewed, *self.coauthored, *self.entries)}

    @cached_property
    def grouped(self) -> dict[str, str]:
        """For each change that a writer grouped, the id of the first in its group."""
        groups = ([entry.id for entry in item.visible if entry.grouped] for item in (*self.items, *self.earlier_items))
        return {id_: ids[0] for ids in groups for id_ in ids}

    @property
    def title(self) -> str:
        return f"{self.period.label} digest: {self.scope.name}"

    @property
    def is_roll_up(self) -> bool:
        """Whether it goes by initiative. A team's release notes are read as a repository's are."""
        return self.scope.kind in ("organization", "team") and self.period.kind != "release"

    @property
    def spans_months(self) -> bool:
        return self.period.kind != "release" and self.period.last_day - self.period.first_day > _LONGER_THAN_A_MONTH

    def released_in_time(self, work: Entry | Notice) -> tuple[Release, ...] | None:
        """The releases that held it when the period ended. None where that is not known."""
        if work.releases is None or self.period.kind == "release":
            return work.releases
        return tuple(each for each in work.releases if each.published_at < self.period.end(self.zone))

    def without_naming(self, people: Collection[Person]) -> "Digest":
        """Their work still counts."""
        return replace(self, newcomers=tuple(each for each in self.newcomers if each not in people), unnamed=people)

    @property
    def is_quiet(self) -> bool:
        return not (self.totals.changes or self.coauthored or self.reviewed)
