"""The rows of the tables that are read whole. Their fields are the columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Annotated, Any, Literal, cast

from sqlalchemy import JSON, Integer

from bot.config.digest_yml import Medium
from bot.domain.github_records import Comment, ConfigText, Facts, Thread
from bot.domain.period import Period, PeriodKind, parse_period
from bot.domain.scope import ScopeKind
from bot.errors import InputError

SET_ASIDE_AFTER = 8
Small = Annotated[int, Integer]
Words = Annotated[str, JSON(none_as_null=True)]
"""People's text. It is stored as JSON, since PostgreSQL's text type refuses some characters."""
# A row is deleted with the one that it refers to.
InstallationId = Annotated[int, "installations.id"]
PostKey = Annotated[str, "posts.key"]


@dataclass(frozen=True, slots=True)
class Job:
    kind: str
    target: str
    installation_id: int
    lane: str
    not_before: datetime
    version: Small
    failures: Small
    error: Words | None
    delivery: str | None

    @property
    def set_aside(self) -> bool:
        return self.failures >= SET_ASIDE_AFTER


Progress = dict[str, dict[str, str]]
"""For each schedule that is on: `since` when, and `through` which period it is planned."""


@dataclass(frozen=True, slots=True)
class Account:
    """What GitHub says of an installation."""

    id: int
    account_id: int
    login: str
    all_repositories: bool
    suspended: bool


@dataclass(frozen=True, slots=True)
class Installation(Account):
    added_at: datetime
    surveyed_at: datetime | None
    config: ConfigText | None
    valid_config: ConfigText | None
    """The organisation's file when it was last valid."""
    config_read_at: datetime | None
    config_visible: bool | None
    schedules: Progress | None
    """Of the roll-ups and the organisation's teams."""

    @property
    def account(self) -> Account:
        return Account(self.id, self.account_id, self.login, self.all_repositories, self.suspended)


@dataclass(frozen=True, slots=True)
class Repo(Facts):
    installation_id: InstallationId
    former_names: list[str]
    added_at: datetime
    config: ConfigText | None
    schedules: Progress | None
    wanted_since: datetime
    read_since: datetime | None
    """Everything that landed after this is recorded, up to the latest sync."""
    read_pushed_at: datetime | None
    recheck_since: datetime | None
    """Asks the next sync to read everything after this again."""
    checked_at: datetime | None
    searched_at: datetime | None
    """When it was last searched for posts and replies of ours."""

    @property
    def has_moved(self) -> bool:
        return self.read_since is None or self.pushed_at != self.read_pushed_at

    def is_read_since(self, moment: datetime) -> bool:
        return self.read_since is not None and self.read_since <= moment


@dataclass(frozen=True, slots=True)
class Reading:
    """Where the reading of a repository's history stands."""

    repository_id: int
    default_branch: str | None
    gitattributes: Words | None
    changelog_path: str | None
    newest_update: datetime | None
    index_wanted_since: datetime | None
    indexed_since: datetime | None
    index_cursor: str | None
    head: str | None
    frontier: dict[str, str] | None
    """The next unread commits, each with the newest time known behind it. Empty once the first commit is reached."""
    other_branches: dict[str, Any] | None
    """`since` when, and up to which `tips`, the other counted branches are read."""
    mailmap: str | None
    rules: str | None
    """A checksum of all that decides how commits become changes. When it differs, they are read again."""
    codeowners: Words | None
    releases_listed_at: datetime | None
    advisories: list[str] | None
    """The GHSA and CVE ids of those that the repository has published."""
    advisories_due_at: datetime | None
    """When to ask again, while a change names an advisory that is not among them."""


PostState = Literal["due", "posted", "skipped", "gone"]
Waiting = Literal["reading", "editing"]
_LittleWork = Literal["not_busiest", "quiet", "too_few", "no_such_range"]
_Configured = Literal["turned_off", "not_chosen", "no_hub", "goes_to_hub", "no_drafts", "awaits_publish"]
_Misconfigured = Literal["invalid_config", "invalid_member_config", "misconfigured"]
_Privacy = Literal["private", "nothing_visible", "opted_out", "team_opted_out", "erased", "withdrawn"]
_OnGitHub = Literal["edited", "frozen", "not_installed", "no_account", "archived", "unpostable", "refused"]
Reason = Literal[Waiting, _LittleWork, _Configured, _Misconfigured, _Privacy, _OnGitHub, "predates_upgrade"]
DRAFT = "/draft"
_PUBLISHED_KEY = re.compile(r"(repository|contributor|organization|team):([ro]\d+)(?::([^/]+))?/(\S+)")
_REPOSITORY_IN_KEY = re.compile(r"\w+:r(\d+)")


@dataclass(frozen=True, slots=True)
class DigestId:
    scope: ScopeKind
    period: Period
    account_id: int
    repository_id: int | None = None
    """None for a roll-up, which spans the organisation."""
    person: str | None = None
    team: str | None = None
    """As `team_key` gives it."""

    def __str__(self) -> str:
        """Stored in the markers of posts, so this form stays."""
        where = f"r{self.repository_id}" if self.repository_id else f"o{self.account_id}"
        whose = ":".join(filter(None, (self.scope, where, self.team, self.person)))
        return f"{whose}/{self.period}"

    @classmethod
    def parse(cls, key: str, account_id: int) -> "DigestId | None":
        """None unless it is the key of one of that account's digests, and no draft."""
        if key.endswith(DRAFT) or not (match := _PUBLISHED_KEY.fullmatch(key)):
            return None
        try:
            digest = cls(cast(ScopeKind, match[1]), parse_period(match[4]), account_id, repository_in(key))
        except InputError:
            return None
        digest = replace(digest, team=match[3]) if digest.scope == "team" else replace(digest, person=match[3])
        return digest if str(digest) == key else None

    def key(self, *, draft: bool) -> str:
        return f"{self}{DRAFT if draft else ''}"

    def of_period(self, period: Period) -> "DigestId":
        return replace(self, period=period)


def repository_in(key: str) -> int | None:
    """The repository that a digest or a notice is about. None for a roll-up."""
    match = _REPOSITORY_IN_KEY.match(key)
    return int(match[1]) if match else None


def series_of(key: str) -> str:
    """What the posts of one subject share, whatever their period."""
    return key.partition("/")[0]


@dataclass(frozen=True, slots=True)
class Post:
    key: str
    installation_id: InstallationId
    planned_at: datetime
    scope: ScopeKind | Literal["notice"]
    repository_id: int | None
    person: str | None = None
    team: str | None = None
    period: str | None = None
    """Its key; None for a notice."""
    period_kind: PeriodKind | None = None
    state: PostState = "due"
    reason: Reason | None = None
    """Why it is skipped or not updated. For a notice, None once the problem is solved."""
    detail: Words | None = None
    """The words for a reason that has no fixed ones. For a notice, its text."""
    missing_since: datetime | None = None
    asked_for: bool = False
    place_id: int | None = None
    medium: Medium | None = None
    attempts: Small = 0
    """How often creating it was begun."""
    node_id: str | None = None
    number: Small | None = None
    url: str | None = None
    finished: bool = False
    """Whether it has its label, and has closed the one before."""
    fingerprint: str | None = None
    sources: list[int] = field(default_factory=list)
    """The repositories that its text on GitHub may draw on."""
    predates_upgrade: bool | None = None
    """An upgrade posts nothing new: until a person acts, this one is not created, and gains no further comment."""

    @classmethod
    def of(cls, digest: DigestId, draft: bool, installation: int, now: datetime) -> "Post":
        subject = digest.scope, digest.repository_id, digest.person, digest.team
        return cls(digest.key(draft=draft), installation, now, *subject, str(digest.period), digest.period.kind)

    @property
    def is_draft(self) -> bool:
        return self.key.endswith(DRAFT)

    @property
    def twins(self) -> tuple[str, str]:
        """The keys of this digest as published and as a draft."""
        published = self.key.removesuffix(DRAFT)
        return published, published + DRAFT

    @property
    def is_in_doubt(self) -> bool:
        """Creating it was begun, and we never learnt how that ended."""
        return self.place_id is not None and self.node_id is None

    @property
    def thread(self) -> Thread | None:
        return Thread(self.node_id, self.number, self.url) if self.node_id and self.number and self.url else None

    def digest(self, account_id: int) -> DigestId:
        assert self.scope != "notice" and self.period
        return DigestId(self.scope, parse_period(self.period), account_id, self.repository_id, self.person, self.team)


@dataclass(frozen=True, slots=True)
class Contents:
    """Checksums of what we last wrote in a post. Empty when that is unknown, or was withdrawn."""

    title: str | None = None
    text: str | None = None
    changes: Mapping[str, str] = field(default_factory=dict)
    """Of how each is shown."""
    comments: list[str] = field(default_factory=list)
    """Of those in which its lists go on."""

    @staticmethod
    def id_of(repo_id: int, change_key: str) -> str:
        """Unlike a change's own id, it outlasts a rename or a force-push."""
        return f"{repo_id}:{change_key}"

    @staticmethod
    def repository_of(id_: str) -> int:
        return int(id_.partition(":")[0])


MessageState = Literal["due", "sending", "sent", "unclear", "refused", "skipped"]
Withholding = Literal["no_channel", "not_wanted", "private", "nothing_public", "edited", "post_unavailable"]
Doubt = Literal["adopted", "interrupted", "restored"]
MessageReason = Literal[Withholding, Doubt]


@dataclass(frozen=True, slots=True)
class Delivery:
    post: PostKey
    channel: str
    installation_id: InstallationId
    state: MessageState
    reason: MessageReason | None
    error: Words | None
    """What the channel answered to the latest attempt. A sent one has it if some recipients were refused."""
    failures: Small
    not_before: datetime
    answered_at: datetime | None
    """When the channel took or refused it."""


@dataclass(frozen=True)
class StoredEdition:
    installation_id: int
    key: str
    text: dict[str, Any] | None = None
    sources: list[int] = field(default_factory=list)
    """The repositories that its text may draw on."""
    has_comments: bool = False
    """Whether the editor was shown words that were typed under the post."""
    write_anew: bool = False
    failure: str | None = None
    """Why the last attempt gave no text."""
    failed_on: str | None = None
    """A checksum of what it was asked, if asking that again is of no use."""
    failing_since: datetime | None = None


@dataclass(frozen=True, slots=True)
class FoundText:
    repository_id: int
    """Where it is."""
    thread: str
    reply_id: str
    """Empty for the post itself."""
    number: Small
    medium: Medium
    key: str
    sources: list[int]
    """The repositories that it may draw on."""


Role = Literal["writer", "subject", "reader"]


@dataclass(frozen=True, slots=True)
class Request:
    key: str
    comment: Comment
    role: Role | None
    silent: bool = False
    contents_before: Contents | None = None
    """The post as the commenter saw it."""


@dataclass(frozen=True, slots=True)
class Reply:
    key: str
    to: Comment
    role: Role | None
    text: str | None
    """None once it is sent, or cannot be."""
    sources: list[int]
    attempted: bool
    remote_id: str | None
