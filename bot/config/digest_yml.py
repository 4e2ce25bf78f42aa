"""The keys of digest.yml. Their descriptions reach editors through the JSON Schema."""

from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field

Kind = Literal["feature", "fix", "perf", "refactor", "docs", "test", "ci", "build", "chore", "revert"]
DigestKind = Literal["repository", "contributor", "organization"]
Style = Literal["brief", "standard", "detailed"]
Readers = Literal["users", "engineers", "executives"]
Schedule = Literal["weekly", "monthly", "quarterly", "yearly", "release"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
Medium = Literal["issue", "discussion"]
RepositoryName = Annotated[str, Field(pattern=r"^([A-Za-z0-9_-]+/)?[A-Za-z0-9._-]*[A-Za-z0-9_-][A-Za-z0-9._-]*$")]


class Ignore(BaseModel, frozen=True, extra="forbid"):
    authors: tuple[str, ...] = Field(default=(), description="Logins, names or e-mail addresses to leave out.")
    labels: tuple[str, ...] = Field(default=(), description="Changes with one of these labels are left out.")
    paths: tuple[str, ...] = Field(default=(), description="Files to leave out, written as in .gitignore.")


class Hide(BaseModel, frozen=True, extra="forbid"):
    tags: tuple[str, ...] = Field(default=(), description="Tags and scopes in titles, such as admin.")
    labels: tuple[str, ...] = Field(default=(), description="Labels, of which a change needs one.")
    paths: tuple[str, ...] = Field(default=(), description="Files, as in .gitignore, that hold all of a change's code.")

    def __bool__(self) -> bool:
        return bool(self.tags or self.labels or self.paths)


class Team(BaseModel, frozen=True, extra="forbid"):
    """A change belongs to the team if it matches every selector that is given."""

    members: tuple[str, ...] = Field(default=(), description="Logins of the authors.")
    paths: tuple[str, ...] = Field(default=(), description="Folders, files or globs; ! excludes.")
    repositories: tuple[str, ...] = Field(default=(), description="Names or globs of repositories; ! excludes.")
    labels: tuple[str, ...] = Field(default=(), description="Labels, of which a change needs one.")
    codeowner: str | None = Field(default=None, description="An owner in CODEOWNERS, whose paths count.")
    schedule: tuple[Schedule, ...] | None = Field(default=None, description="Default: the file's own schedule.")
    send: tuple[str, ...] = Field(default=(), description="Names of channels that also receive its digests.")

    @property
    def has_paths(self) -> bool:
        return bool(self.paths or self.codeowner)

    @property
    def takes_whole_repositories(self) -> bool:
        return not (self.members or self.labels or self.has_paths)


class Config(BaseModel, frozen=True, extra="forbid"):
    enabled: bool = Field(default=True, description="Whether digests are posted.")
    digests: tuple[DigestKind, ...] = Field(default=("repository",), description="Which digests are posted.")
    repositories: tuple[str, ...] = Field(
        default=("*",), description="Globs of the repositories that get a digest of their own; ! excludes."
    )
    teams: dict[str, Team] = Field(default={}, description="Parts of the work that get a digest of their own.")
    schedule: tuple[Schedule, ...] = Field(default=("monthly",), description="The periods that get a digest.")
    min_changes: int = Field(default=1, ge=1, description="A digest with fewer changes is not posted.")
    send: tuple[str, ...] = Field(default=(), description="The channels to send each digest to.")
    post_as: Medium = Field(default="issue", description="Whether a digest is an issue or a discussion.")
    category: str = Field(default="Announcements", description="The category that discussions are posted in.")
    hub: RepositoryName | None = Field(
        default=None, description="The repository that receives contributor and organization digests."
    )
    drafts: RepositoryName | None = Field(
        default=None, description="A private repository where digests wait for /digest publish."
    )
    include_private: bool = Field(
        default=False, description="Whether a private hub or drafts repository may show private repositories' work."
    )
    timezone: str = Field(default="UTC", description="The IANA time zone of periods and of the posting time.")
    day: int = Field(default=1, ge=1, le=31, description="The day of the month on which digests are due.")
    weekday: Weekday = Field(default="monday", description="The day on which last week's digest is due.")
    hour: int = Field(default=9, ge=0, le=23, description="The hour at which they are due.")
    style: Style = Field(default="standard", description="How much a digest says.")
    language: str = Field(default="en", description="The digest's language, such as de. Any but English needs a model.")
    audience: Readers | None = Field(default=None, description="Whom a model writes for.")
    guidance: str = Field(default="", description="Standing guidance for a model, such as what readers care about.")
    branches: tuple[str, ...] = Field(default=(), description="Globs of branches counted beside the default branch.")
    labels: dict[Kind, tuple[str, ...]] = Field(default={}, description="Labels that mark a kind, beside the usual.")
    themes: dict[str, tuple[str, ...]] = Field(
        default={}, description="Headings, each with the tags, terms or path globs that belong under it."
    )
    ignore: Ignore = Field(default=Ignore(), description="Work that digests leave out.")
    hide: Hide = Field(default=Hide(), description="Work that is left out of the text, and kept in the totals.")
    people: dict[str, tuple[str, ...]] = Field(
        default={}, description="Logins, each with the other names and e-mail addresses of that person."
    )
    signals: bool = Field(default=False, description="Whether posted profiles include working-style signals.")

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def schedule_of(self, team: Team) -> tuple[Schedule, ...]:
        return self.schedule if team.schedule is None else team.schedule


def team_key(name: str) -> str:
    """What identifies a team in the keys of its posts."""
    return "-".join(name.casefold().split())
