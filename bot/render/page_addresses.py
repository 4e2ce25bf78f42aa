"""Where each page of the site lives. An address depends on its own subject alone, so it outlasts rebuilds."""

import hashlib
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache

from bot.domain.change import Person
from bot.domain.period import Period


@lru_cache(1 << 14)
def fingerprint(identity: str) -> str:
    return hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:10]


@lru_cache(1 << 14)
def file_name(readable: str, identity: str) -> str:
    """Lower-case ASCII, and distinct for names that look alike once they are reduced to it."""
    plain = unicodedata.normalize("NFKD", readable).encode("ascii", "ignore").decode().lower()
    return "-".join([*re.findall(r"[a-z0-9]+", plain[:40]), fingerprint(identity)])


@dataclass(frozen=True)
class Addresses:
    people: Collection[Person]
    """Those who have a page."""
    several_repositories: bool
    root: str = ""
    of_team: str | None = None
    """On a team's pages, a month is that team's."""

    def seen_from(self, path: str) -> "Addresses":
        return replace(self, root="../" * path.count("/"))

    def person(self, person: Person, month: Period | None = None) -> str | None:
        """Their profile, or their own digest of one month."""
        if person not in self.people:
            return None
        profile = f"{self.root}people/{file_name(person.login or person.display, person.key)}"
        return f"{profile}/{month}.html" if month else f"{profile}.html"

    def evidence(self, overview: str, kind: str, name: str) -> str:
        """All the changes behind a language or a skill of the page at `overview`."""
        folder = "" if overview == "index.html" else f"{overview.removesuffix('.html')}/"
        return f"{self.root}{folder}{kind}s/{file_name(name, name)}.html"

    def repository(self, name: str) -> str:
        return f"{self.root}repositories/{file_name(name, name)}.html"

    def team(self, name: str) -> str:
        return f"{self.root}teams/{file_name(name, name)}.html"

    def within(self, team: str | None) -> "Addresses":
        return replace(self, of_team=team)

    def month(self, month: Period, repository: str | None = None) -> str:
        if self.of_team:
            return f"{self.team(self.of_team).removesuffix('.html')}/{month}.html"
        if repository and self.several_repositories:
            return f"{self.root}repositories/{file_name(repository, repository)}/{month}.html"
        return f"{self.root}months/{month}.html"
