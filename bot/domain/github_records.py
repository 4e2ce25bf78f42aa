"""Values that GitHub supplies and the store keeps."""

from dataclasses import dataclass, field
from datetime import datetime

from bot.domain.change import Change, Release


@dataclass(frozen=True, slots=True)
class Facts:
    """What GitHub says of a repository."""

    id: int
    node_id: str
    name: str
    visibility: str
    archived: bool
    has_issues: bool
    has_discussions: bool
    pushed_at: datetime | None

    @property
    def owner(self) -> str:
        return self.name.partition("/")[0]


@dataclass(frozen=True, slots=True)
class ConfigText:
    path: str
    text: str | None
    """None when GitHub would not give it as whole text."""


@dataclass(frozen=True, slots=True)
class ListedPull:
    node_id: str
    number: int
    merged_at: datetime
    updated_at: datetime


@dataclass(frozen=True, slots=True)
class ListedRelease:
    release: Release
    """Without its notes."""
    updated_at: datetime
    is_bare_tag: bool = False


@dataclass(frozen=True, slots=True)
class ReleaseList:
    releases: list[ListedRelease]
    reaches_back_to: datetime | None
    """None when it is whole."""


@dataclass(frozen=True, slots=True)
class Landed:
    """A commit on a counted branch that stands for one change, or for a merge that only carried others."""

    change: Change
    """How it counts if no pull request brought it; without its files."""
    via: str
    """The commit that put it on the branch."""
    authored_at: datetime
    fingerprint: str
    """Of the author, the author date and the title, which survive a force-push."""
    pull: ListedPull | None
    claimed_number: int | None
    """The pull request that its message names."""
    carries: bool


@dataclass(frozen=True, slots=True)
class Thread:
    """An issue or a discussion."""

    node_id: str
    number: int
    url: str
    title: str = ""
    body: str = ""
    closed: bool = False
    has_comments: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class Comment:
    """A person's comment that may hold commands."""

    thread: str
    id: int
    node_id: str
    user_id: int
    login: str
    body: str
    written_at: datetime


@dataclass(frozen=True, slots=True)
class Hint:
    """All that we keep of a webhook. It says what to read again; the API says what is true."""

    job: str
    installation: int
    repository: int | None = None
    comment: Comment | None = None
