"""Everything that a site tells, worked out before its pages are drawn."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, cached_property
from string import ascii_uppercase

from bot.analysis.digest import Digest, WrittenAccount
from bot.analysis.profiles import Contribution, Profile
from bot.analysis.timeline import DigestSeries, Timeline, alphabetical
from bot.domain.change import Person
from bot.domain.period import Period
from bot.domain.scope import Scope
from bot.history.identities import folded
from bot.writing.narrative import Narrative


class Site:
    """`scope` is the organisation, or the only repository. Words are made by the process that draws the page."""

    def __init__(
        self,
        timeline: Timeline,
        scope: Scope,
        narrative: Callable[[Digest], Narrative],
        overview: Callable[[Profile, Sequence[Narrative]], Narrative],
        opted_out: Collection[Person] = (),
        teams: Mapping[str, Scope] = {},
        accounts: Sequence[WrittenAccount] = (),
    ) -> None:
        def months_of(whose: Scope, repository: str | None = None) -> tuple[Digest, ...]:
            return tuple(digest.without_naming(opted_out) for digest in timeline.digests(whose, repository))

        self.name, self.narrative, self.overview, self.opted_out = scope.name, cache(narrative), overview, opted_out
        self.repositories = {
            each.name: Contribution(months, each)
            for each in timeline.repositories
            if (months := months_of(Scope("repository", each.name), each.name))
        }
        """Those with work, alphabetically, as are the teams and the profiles."""
        self.teams = {
            name: DigestSeries(months)
            for name in sorted(teams, key=str.casefold)
            if not teams[name].is_only_of(opted_out) and (months := months_of(teams[name]))
        }
        people = sorted(timeline.people().difference(opted_out), key=alphabetical)
        self.profiles = [one for each in people if (one := Profile(timeline, each, opted_out, accounts)).months]
        is_alone = scope.kind == "repository" and self.repositories
        self.overall = self.repositories[scope.name] if is_alone else DigestSeries(months_of(scope))
        self.months = frozenset(digest.period for digest in self.overall.months)

    @property
    def digests(self) -> list[Digest]:
        works = (self.overall, *self.repositories.values(), *self.teams.values(), *self.profiles)
        return list({digest: None for work in works for digest in work.months})

    @cached_property
    def namesakes(self) -> dict[Person, str]:
        """What tells each from the others of that name: a login, or else their first change."""
        bearers = Counter(folded(profile.person.display) for profile in self.profiles)
        shared = (profile for profile in self.profiles if bearers[folded(profile.person.display)] > 1)
        return {profile.person: profile.person.login or _beginning(profile) for profile in shared}

    @property
    def by_letter(self) -> dict[str, list[Profile]]:
        """A to Z, then those whose names begin otherwise."""
        groups: dict[str, list[Profile]] = {letter: [] for letter in (*ascii_uppercase, "Other")}
        for profile in self.profiles:
            groups.get(alphabetical(profile.person)[0][:1].upper(), groups["Other"]).append(profile)
        return {letter: profiles for letter, profiles in groups.items() if profiles}

    def people_in(self, month: Period) -> list[Person]:
        return [one.person for one in self.profiles if any(digest.period == month for digest in one.months)]

    def authors_of(self, work: DigestSeries) -> list[Person]:
        authors = {entry.author for entry in work.entries}
        return [one.person for one in self.profiles if one.person in authors]

    def people_of(self, repository: str) -> list[Person]:
        return [one.person for one in self.profiles if self.repositories[repository].repository in one.repositories]


def _beginning(profile: Profile) -> str:
    since = f"since {profile.first.label}"
    work = profile.entries or profile.coauthored or profile.reviewed
    return f"{since}, {work[-1].id if work[-1].change.number else work[-1].change.repository}" if work else since
