"""Who each identity is, in repositories whose every commit is at hand."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from bot.domain.change import Person
from bot.history.aliases import Aliases, Mailmap
from bot.history.commits import Commit, Landing
from bot.history.identities import Identity, Usage, is_own_alias, merge_identities


def people_of(
    repositories: Sequence[tuple[Iterable[Commit], Iterable[Landing], Mailmap]], aliases: Aliases
) -> list[dict[Identity, Person]]:
    """For each repository, who each identity is. One person is the same `Person` in all of them.

    All of history has a say, so that a person has the same name and first month whichever months are asked for.
    """
    used: defaultdict[Identity, Usage] = defaultdict(Usage)
    proper_names, same = [], []
    for commits, landings, mailmap in repositories:
        own = _usage(commits)
        proper_names.append(proper := {identity: mailmap.proper(identity) for identity in own})
        for identity, mapped in proper.items():
            used[mapped].add(own[identity])
            used[mapped].aliases |= {identity} - {mapped}
        # A squash names its author as co-author for commits that were made under another address.
        same += [
            (proper[landing.commit.author], proper[coauthor])
            for landing in landings
            for coauthor in landing.commit.coauthors
            if not landing.merged and is_own_alias(landing.commit.author.name, coauthor.name)
        ]
    listed = {
        identity: login
        for identity, usage in used.items()
        if (login := aliases.login_of(part for each in (identity, *usage.aliases) for part in each.spellings))
    }
    first_listed = {login: identity for identity, login in listed.items()}
    people = merge_identities(used, [*same, *((each, first_listed[login]) for each, login in listed.items())])
    named = {people[identity]: replace(people[identity], login=login) for identity, login in listed.items()}
    people = {identity: named.get(person, person) for identity, person in people.items()}
    return [{identity: people[mapped] for identity, mapped in proper.items()} for proper in proper_names]


def _usage(commits: Iterable[Commit]) -> dict[Identity, Usage]:
    times: defaultdict[Identity, list[int]] = defaultdict(list)
    credited: list[Identity] = []
    for commit in commits:
        times[commit.author].append(commit.time)
        credited += *commit.coauthors, *commit.reviewers
    used = {identity: Usage(len(own), min(own), max(own)) for identity, own in times.items()}
    for identity in credited:
        used.setdefault(identity, Usage()).count += 1
    return used
