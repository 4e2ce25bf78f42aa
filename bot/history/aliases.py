"""Who is who: by a project's own word, in its `.mailmap` and digest.yml, and by all that its commits show."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from bot.domain.change import Change, Person
from bot.groups import grouped
from bot.history.bot_accounts import nature_of
from bot.history.commit_messages import Message
from bot.history.commits import Commit, Landing
from bot.history.identities import Identity, Usage, folded, is_own_alias, merge_identities

_MOST_COMMITS_OF_ONE_PIECE = 20
"""In a short branch, others' commits are as a rule their help with the first one."""

Who = Callable[[Identity], Person | None]


class Mailmap:
    """The file that gitmailmap(5) describes."""

    def __init__(self, text: str = "") -> None:
        self._proper: dict[tuple[str, str], Identity] = {}
        for line in text.removeprefix("\ufeff").splitlines():
            contacts = [part.partition("<") for part in line.split(">")[:-1][:2]]
            found = [Identity(name.strip(), email) for name, bracket, email in contacts if bracket]
            if line.startswith("#") or not found:
                continue
            proper, written = found if len(found) == 2 else (Identity(found[0].name, ""), Identity("", found[0].email))
            key = written.name.lower(), written.email.lower()
            earlier = self._proper.get(key, Identity("", ""))
            self._proper[key] = Identity(proper.name or earlier.name, proper.email or earlier.email)

    def proper(self, identity: Identity) -> Identity:
        name, email = identity.name.lower(), identity.email.lower()
        found = self._proper.get((name, email)) or self._proper.get(("", email))
        return Identity(found.name or identity.name, found.email or identity.email) if found else identity


class Aliases:
    """`accounts` has the person for each login of `people`, where GitHub can be asked."""

    def __init__(self, people: Mapping[str, Sequence[str]], accounts: Mapping[str, Person | None] = {}) -> None:
        self._logins = {folded(each): login for login, names in people.items() for each in (login, *names)}
        self._accounts = accounts

    def login_of(self, spellings: Iterable[str | None]) -> str | None:
        """Whose one of these logins, names or addresses is."""
        listed = (self._logins.get(folded(each)) for each in spellings if each) if self._logins else ()
        return next(filter(None, listed), None)

    def account_of(self, spellings: Iterable[str | None]) -> Person | None:
        return self._accounts.get(self.login_of(spellings) or "")

    def joined(self, person: Person | None) -> Person | None:
        return person and (self.account_of([person.login, *person.emails, person.name]) or person)

    def applied(self, change: Change) -> Change:
        author = self.joined(change.author)
        return replace(
            change,
            author=author,
            requester=self.joined(change.requester),
            coauthors=others(map(self.joined, change.coauthors), author),
            reviewers=others(map(self.joined, change.reviewers), author),
        )


def from_git_identity(name: str, email: str) -> Person | None:
    if not (handle := email.lower() or name):
        return None
    # Hashed, so that the key names nobody once the person's data is erased.
    key = hashlib.sha256(handle.encode()).hexdigest()[:20]
    return Person(f"git:{key}", name=name or None, emails=(handle,) if email else (), bot=name.endswith("[bot]"))


def writers(landing: Landing, message: Message, who: Who) -> list[Person]:
    """Its author first."""
    if not landing.merged:
        is_cut_off_merge = message.merged_branch and not landing.commit.parents
        return [] if is_cut_off_merge else list(others([who(landing.commit.author)], None))
    counts = Counter(filter(None, (who(commit.author) for commit in landing.work or landing.merged)))
    opener = next(iter(counts), None)
    fork_owner = folded(message.merged_owner or "")
    branch_owner = (message.merged_branch or "").partition("/")[0]
    is_one_piece = counts.total() <= _MOST_COMMITS_OF_ONE_PIECE

    def claim(person: Person) -> tuple[int, ...]:
        # A formatter's commits do not make a branch its own, and a maintainer's do not take a bot's.
        is_person = nature_of(person) == "person"
        is_its_bot = not is_person and (person == opener or person.display == f"{branch_owner}[bot]")
        return fork_owner in _handles(person), is_its_bot, is_person, person == opener and is_one_piece, counts[person]

    return sorted(counts, key=claim, reverse=True)


def own_aliases(changes: Iterable[Change]) -> dict[str, str]:
    """For each git identity that a co-author trailer shows to be someone else, the key of that person."""
    found = {}
    for change in changes:
        if not (author := change.author):
            continue
        for coauthor in change.coauthors:
            alias, person = (author, coauthor) if coauthor.login else (coauthor, author)
            names = filter(None, (person.login, person.name))
            if not alias.login and any(is_own_alias(name, alias.name or "") for name in names):
                found[alias.key] = person.key
    return {alias: key for alias, key in found.items() if key not in found}


def others(people: Iterable[Person | None], author: Person | None) -> tuple[Person, ...]:
    return tuple(dict.fromkeys(person for person in people if person and person != author))


def _handles(person: Person) -> set[str]:
    spellings = [person.login, (person.name or "").replace(" ", ""), *(e.partition("@")[0] for e in person.emails)]
    return {folded(each) for each in spellings if each}


def people_of(
    repositories: Sequence[tuple[Collection[Commit], Iterable[Landing], Mailmap]], aliases: Aliases
) -> list[dict[Identity, Person]]:
    """For each repository, who each identity is. One person is the same `Person` in all of them.

    All of history has a say, so that a person has the same name and first month whichever months are asked for.
    """
    used: defaultdict[Identity, Usage] = defaultdict(Usage)
    proper_names, same = [], []
    for commits, landings, mailmap in repositories:
        times = grouped((commit.author, commit.time) for commit in commits)
        credited = Counter(each for commit in commits for each in (*commit.coauthors, *commit.reviewers))
        proper_names.append(proper := {identity: mailmap.proper(identity) for identity in (*times, *credited)})
        for identity, mapped in proper.items():
            usage, own = used[mapped], times[identity]
            usage.count += len(own) + credited[identity]
            usage.first, usage.last = min([usage.first, *own]), max([usage.last, *own])
            usage.aliases |= {identity} - {mapped}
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
