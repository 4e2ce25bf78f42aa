"""Whose work a digest covers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from bot.config.digest_yml import DigestKind, Team
from bot.domain.change import Person

ScopeKind = DigestKind | Literal["team"]


@dataclass(frozen=True, slots=True)
class Scope:
    kind: ScopeKind
    name: str
    """`owner/repo`, a login (a name where there is none), the organisation, or `team payments`."""
    person: Person | None = None
    team: Team | None = None
    """The selectors that narrow it to a part of its repositories' work."""
    members: frozenset[Person] = frozenset()
    """Members of the team who were found by a name or an address, since a clone knows few logins."""

    @property
    def is_partial(self) -> bool:
        """Whether it leaves out some of the work of the repositories that it takes in."""
        return bool(self.person or (self.team and not self.team.takes_whole_repositories))

    def key(self, period: object) -> str:
        """Names its digest of that period."""
        return f"{self.kind}:{self.name.casefold()}/{period}"

    def is_only_of(self, people: Iterable[Person]) -> bool:
        """Whether it is a team with members, all of whom are among these."""
        logins = {(person.login or "").casefold() for person in people}
        members = self.team.members if self.team else ()
        return bool(members) and logins.issuperset(map(str.casefold, members))

    @classmethod
    def of_person(cls, person: Person) -> "Scope":
        return cls("contributor", person.login or person.display, person)

    @classmethod
    def of_team(cls, name: str, team: Team, members: frozenset[Person] = frozenset()) -> "Scope":
        return cls("team", f"team {name}", team=team, members=members)
