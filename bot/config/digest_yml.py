"""The keys of digest.yml. Their descriptions reach editors through the JSON Schema."""
# ruff: noqa: RUF009  (`_key` returns a field)

from dataclasses import dataclass, field
from typing import Any, Literal
from zoneinfo import ZoneInfo

Kind = Literal["feature", "fix", "perf", "refactor", "docs", "test", "ci", "build", "chore", "revert"]
DigestKind = Literal["repository", "contributor", "organization"]
Style = Literal["brief", "standard", "detailed"]
Readers = Literal["users", "engineers", "executives"]
Schedule = Literal["weekly", "monthly", "quarterly", "yearly", "release"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
Medium = Literal["issue", "discussion"]
_REPOSITORY = r"^([A-Za-z0-9_-]+/)?[A-Za-z0-9._-]*[A-Za-z0-9_-][A-Za-z0-9._-]*$"


def _key(default: Any, description: str, **limits: object) -> Any:
    """Pydantic reads the metadata when it checks a file. It is slow to import, and most previews have none."""
    about = {"description": description, **limits}
    return field(default_factory=dict, metadata=about) if default == {} else field(default=default, metadata=about)


@dataclass(frozen=True)
class Ignore:
    authors: tuple[str, ...] = _key((), "Logins, names or e-mail addresses to leave out.")
    labels: tuple[str, ...] = _key((), "Changes with one of these labels are left out.")
    paths: tuple[str, ...] = _key((), "Files to leave out, written as in .gitignore.")


@dataclass(frozen=True)
class Hide:
    tags: tuple[str, ...] = _key((), "Tags and scopes in titles, such as admin.")
    labels: tuple[str, ...] = _key((), "Labels, of which a change needs one.")
    paths: tuple[str, ...] = _key((), "Files, as in .gitignore, that hold all of a change's code.")

    def __bool__(self) -> bool:
        return bool(self.tags or self.labels or self.paths)


@dataclass(frozen=True)
class Team:
    """A change belongs to the team if it matches every selector that is given."""

    members: tuple[str, ...] = _key((), "Logins of the authors.")
    paths: tuple[str, ...] = _key((), "Folders, files or globs; ! excludes.")
    repositories: tuple[str, ...] = _key((), "Names or globs of repositories; ! excludes.")
    labels: tuple[str, ...] = _key((), "Labels, of which a change needs one.")
    codeowner: str | None = _key(None, "An owner in CODEOWNERS, whose paths count.")
    schedule: tuple[Schedule, ...] | None = _key(None, "Default: the file's own schedule.")
    send: tuple[str, ...] = _key((), "Names of channels that also receive its digests.")

    @property
    def has_paths(self) -> bool:
        return bool(self.paths or self.codeowner)

    @property
    def takes_whole_repositories(self) -> bool:
        return not (self.members or self.labels or self.has_paths)


@dataclass(frozen=True)
class Config:
    enabled: bool = _key(True, "Whether digests are posted.")
    digests: tuple[DigestKind, ...] = _key(("repository",), "Which digests are posted.")
    repositories: tuple[str, ...] = _key(
        ("*",), "Globs of the repositories that get a digest of their own; ! excludes."
    )
    teams: dict[str, Team] = _key({}, "Parts of the work that get a digest of their own.")
    schedule: tuple[Schedule, ...] = _key(("monthly",), "The periods that get a digest.")
    min_changes: int = _key(1, "A digest with fewer changes is not posted.", ge=1)
    send: tuple[str, ...] = _key((), "The channels to send each digest to.")
    post_as: Medium = _key("issue", "Whether a digest is an issue or a discussion.")
    category: str = _key("Announcements", "The category that discussions are posted in.")
    hub: str | None = _key(
        None, "The repository that receives contributor and organization digests.", pattern=_REPOSITORY
    )
    drafts: str | None = _key(None, "A private repository where digests wait for /digest publish.", pattern=_REPOSITORY)
    include_private: bool = _key(
        False, "Whether a private hub or drafts repository may show private repositories' work."
    )
    timezone: str = _key("UTC", "The IANA time zone of periods and of the posting time.")
    day: int = _key(1, "The day of the month on which digests are due.", ge=1, le=31)
    weekday: Weekday = _key("monday", "The day on which last week's digest is due.")
    hour: int = _key(9, "The hour at which they are due.", ge=0, le=23)
    style: Style = _key("standard", "How much a digest says.")
    language: str = _key("en", "The digest's language, such as de. Any but English needs a model.")
    audience: Readers | None = _key(None, "Whom a model writes for.")
    guidance: str = _key("", "Standing guidance for a model, such as what readers care about.")
    branches: tuple[str, ...] = _key((), "Globs of branches counted beside the default branch.")
    labels: dict[Kind, tuple[str, ...]] = _key({}, "Labels that mark a kind, beside the usual.")
    themes: dict[str, tuple[str, ...]] = _key(
        {}, "Headings, each with the tags, terms or path globs that belong under it."
    )
    ignore: Ignore = _key(Ignore(), "Work that digests leave out.")
    hide: Hide = _key(Hide(), "Work that is left out of the text, and kept in the totals.")
    people: dict[str, tuple[str, ...]] = _key(
        {}, "Logins, each with the other names and e-mail addresses of that person."
    )
    signals: bool = _key(False, "Whether posted profiles include working-style signals.")

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def schedule_of(self, team: Team) -> tuple[Schedule, ...]:
        return self.schedule if team.schedule is None else team.schedule


def team_key(name: str) -> str:
    """What identifies a team in the keys of its posts."""
    return "-".join(name.casefold().split())
