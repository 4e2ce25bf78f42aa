"""The keys of digest.yml."""

from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict

Kind = Literal["feature", "fix", "perf", "refactor", "docs", "test", "ci", "build", "chore", "revert"]
Scope = Literal["repository", "contributor", "organization"]
Style = Literal["brief", "standard", "detailed"]
Medium = Literal["issue", "discussion"]


class Ignore(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    authors: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    enabled: bool = True
    digests: tuple[Scope, ...] = ("repository",)
    post_as: Medium = "issue"
    category: str = "Announcements"
    hub: str | None = None
    drafts: str | None = None
    include_private: bool = False
    timezone: str = "UTC"
    day: int = 1
    hour: int = 9
    style: Style = "standard"
    branches: tuple[str, ...] = ()
    labels: dict[Kind, tuple[str, ...]] = {}
    themes: dict[str, tuple[str, ...]] = {}
    ignore: Ignore = Ignore()
    signals: bool = False

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)
