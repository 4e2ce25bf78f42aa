"""Who each identity is, in repositories whose every commit is at hand."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from bot.domain.change import Person
from bot.history.aliases import Aliases, Mailmap
from bot.history.changes import Draft
from bot.history.commits import Commit, Landing
from bot.history.identities import Identity, Usage, is_own_alias, merge_identities


class Credits(NamedTuple):
    coauthors: Sequence[Identity]
    reviewers: Sequence[Identity]


class Census:
    """Every identity in one repository, under the name that its `.mailmap` gives.

    All of history has a say, so that a person has the same name and first month whichever months are asked for.
    """

    def __init__(
        self,
        commits: Iterable[Commit],
        landings: Iterable[Landing],
        credited: Mapping[str, Credits],
        drafts: Sequence[Draft],
        mailmap: Mailmap,
    ) -> None:
        times: defaultdict[Identity, list[int]] = defaultdict(list)
        for commit in commits:
            times[commit.author].append(commit.time)
        self.used = {identity: Usage(len(own), min(own), max(own)) for identity, own in times.items()}
        for identity in (identity for each in credited.values() for identity in (*each.coauthors, *each.reviewers)):
            self.used.setdefault(identity, Usage()).count += 1
        for identity in (identity for draft in drafts for identity in (*draft.coauthors, *draft.reviewers)):
            self.used.setdefault(identity, Usage())
        self.mapped = {identity: mailmap.proper(identity) for identity in self.used}
        self.self_credits = [
            (self.mapped[landing.commit.author], self.mapped[coauthor])
            for landing in landings
            if not landing.merged and landing.commit.sha in credited
            for coauthor in credited[landing.commit.sha].coauthors
            if is_own_alias(landing.commit.author.name, coauthor.name)
        ]
        """Authors who name themselves as co-author, as a squash does for commits made under another address."""


def people_of(censuses: Sequence[Census], aliases: Aliases) -> list[dict[Identity, Person]]:
    """For each repository, who each identity is. One person is the same `Person` in all of them."""
    used: defaultdict[Identity, Usage] = defaultdict(Usage)
    for census in censuses:
        for identity, mapped in census.mapped.items():
            used[mapped].add(census.used[identity])
            used[mapped].aliases |= {identity} - {mapped}
    listed = {
        identity: login
        for identity, usage in used.items()
        if (login := aliases.login_of(part for each in (identity, *usage.aliases) for part in each.spellings))
    }
    first_listed = {login: identity for identity, login in listed.items()}
    same = [pair for census in censuses for pair in census.self_credits]
    people = merge_identities(used, [*same, *((each, first_listed[login]) for each, login in listed.items())])
    named = {people[identity]: replace(people[identity], login=login) for identity, login in listed.items()}
    people = {identity: named.get(person, person) for identity, person in people.items()}
    return [{identity: people[mapped] for identity, mapped in census.mapped.items()} for census in censuses]
