"""Merges the names and addresses in git commits into people."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct, field

from bot.domain.change import Person
from bot.groups import Groups, grouped
from bot.history.bot_accounts import Nature, is_placeholder_email, is_placeholder_name, nature, noreply_account

# Longer than nearly all given names, which many people share.
_SHORTEST_PLAIN_HANDLE = 10
_SHORTEST_TELLING_PART = 4
# A person may go by a name and a nickname. An address with more unrelated names than this is a team's.
_MOST_NAMES_PER_ADDRESS = 2
_MOST_SPELLINGS = 4
_SHARE_OF_A_NICKNAME = 0.15
_SHORTEST_DISTINCT_HANDLE = 7
_YEAR = 365 * 86_400
_Mark = tuple[str, ...]


@lru_cache(maxsize=16_384)
def folded(text: str) -> str:
    """Without case, Latin accents or repeated spaces."""
    return " ".join(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold().split())


@lru_cache(maxsize=16_384)
def name_key(name: str) -> str | None:
    """The same for every spelling of a name. None for a name that strangers share, such as `Alex` or `root`."""
    words = _words(name)
    if not words or is_placeholder_name(name):
        return None
    is_full = sum(len(word) > 1 for word in words) > 1
    is_handle = " " not in name and (len(name) >= _SHORTEST_PLAIN_HANDLE or re.search(r"[0-9_]|[a-z]{2}[A-Z]", name))
    is_east_asian = len(name) > 1 and unicodedata.east_asian_width(name[0]) == "W"
    return "".join(words) if is_full or is_handle or is_east_asian else None


def is_full_name(name: str) -> bool:
    return " " in name.strip() and name_key(name) is not None


def are_strangers(one: str, other: str) -> bool:
    """Whether two full names have nothing in common. Names in different scripts cannot be compared."""
    comparable = folded(one).isascii() == folded(other).isascii()
    return comparable and name_key(one) != name_key(other) and set(_words(one)).isdisjoint(_words(other))


def is_own_alias(author: str, coauthor: str) -> bool:
    """Whether a change's author and co-author are a handle and the full name that it is made from.

    Among all people that would prove nothing, but these two made one change: `harsh-nod` and `Harsh Menon`.
    """
    if is_full_name(author) == is_full_name(coauthor):
        return False
    name, handle = (author, coauthor) if is_full_name(author) else (coauthor, author)
    words, parts = _words(name), _words(handle)
    if not parts or len(parts[0]) < _SHORTEST_TELLING_PART or is_placeholder_name(handle) or "[bot]" in handle:
        return False
    given, surname, first = words[0], words[-1], parts[0]
    cuts = range(1, len(first) - _SHORTEST_TELLING_PART + 1)
    is_contraction = any(given.startswith(first[:cut]) and surname.startswith(first[cut:]) for cut in cuts)
    return first in (given, surname) or is_contraction


def _words(name: str) -> list[str]:
    surname, comma, given = re.sub(r"\(.*\)", "", folded(name)).partition(",")
    return re.findall(r"[^\s._'’\"-]+", f"{given} {surname}" if comma else surname)


class Identity(NamedTuple):
    name: str
    email: str

    @property
    def key(self) -> str:
        """Hashed, since keys get published."""
        return "git:" + hashlib.sha256(f"{folded(self.name)} {self.email.lower()}".encode()).hexdigest()[:16]

    @property
    def spellings(self) -> tuple[str | None, ...]:
        """Its address, the login in that, and its name."""
        return self.email, noreply_account(self.email)[1], self.name


class Usage(Struct):
    """How often an identity appears, and when it committed, in seconds."""

    count: int = 0
    first: float = float("inf")
    last: float = 0
    aliases: set[Identity] = field(default_factory=set)
    """What `.mailmap` replaced with this identity."""


def merge_identities(
    used: Mapping[Identity, Usage], same: Iterable[tuple[Identity, Identity]] = ()
) -> dict[Identity, Person]:
    """Identities that share an address, a GitHub account or a full name are one person, and so are those in `same`.

    The most used come first, so that a rare mix of one person's name and another's address finds both established.
    """
    commonest = sorted(used, key=lambda each: (-used[each].count, each))
    borrowed = _borrowed_addresses(commonest) | _under_a_shared_address(commonest, used)
    logins = _logins(alias for each in used for alias in (each, *used[each].aliases))
    groups, holders = Groups[Identity](), dict[_Mark, Identity]()

    def holding(marks: set[_Mark]) -> set[Identity]:
        return {member for mark in marks if mark in holders for member in groups[holders[mark]]}

    for identity in commonest:
        names, addresses = _marks(identity, used[identity].aliases, logins)
        is_own_address = used[identity].aliases or noreply_account(identity.email)[0]
        if not is_own_address and _are_two_people(holding(names), holding(addresses)):
            borrowed.add(identity)
        marks = names if identity in borrowed else names | addresses
        groups.join([identity, *(holders.setdefault(mark, identity) for mark in marks)])
    for pair in same:
        groups.join(pair)
    people = {each: _person(groups[each], used, borrowed) for each in commonest if groups[each][0] == each}
    return {each: people[groups[each][0]] for each in commonest}


def _nature(identity: Identity) -> Nature:
    """Part of every mark: a bot that commits under someone's address does not become them."""
    found = nature(noreply_account(identity.email)[1], identity.name, (identity.email,))
    return "person" if found == "placeholder" else found


def _logins(identities: Iterable[Identity]) -> set[str]:
    return {login.lower() for each in identities if (login := noreply_account(each.email)[1])}


def _marks(identity: Identity, aliases: set[Identity], logins: set[str]) -> list[set[_Mark]]:
    """Those of its name, and those of its addresses."""
    (name, email), nature = identity, _nature(identity)
    # A short name such as `alex` joins identities only where an address shows it to be a login.
    is_handle = name.islower() or name.lower() == email.lower().partition("@")[0]
    is_distinct = name.lower() in logins or (name.islower() and len(name) >= _SHORTEST_DISTINCT_HANDLE)
    handle = name.lower() if is_handle and is_distinct and not is_placeholder_name(name) else None
    names = [("both", f"{folded(name)} {email.lower()}"), ("name", name_key(name)), ("login", handle)]
    addresses = [("email", None if is_placeholder_email(email) else email.lower())]
    for id_, login in (noreply_account(each.email) for each in (identity, *aliases)):
        addresses += [("id", id_), ("login", login.lower()), ("name", name_key(login))] if login else []
    return [{(nature, kind, text) for kind, text in marks if text} for marks in (names, addresses)]


def _are_two_people(one: set[Identity], other: set[Identity]) -> bool:
    if not one or not other or not one.isdisjoint(other):
        return False
    logins = [_logins(one), _logins(other)]
    names = [{each.name for each in group if is_full_name(each.name)} for group in (one, other)]
    if all(names):
        return all(are_strangers(first, second) for first in names[0] for second in names[1])
    return all(logins) and logins[0].isdisjoint(logins[1])


def _borrowed_addresses(commonest: list[Identity]) -> set[Identity]:
    """Identities whose address says nothing about them: a team's, or a colleague's left on a shared machine."""
    users = grouped((each.email.lower(), each) for each in commonest if is_full_name(each.name))
    addresses = grouped((name_key(each.name), address) for address, own in users.items() for each in own)
    borrowed: set[Identity] = set()
    for address, (owner, *others) in users.items():
        strangers = [each for each in others if are_strangers(owner.name, each.name)]
        if len({name_key(each.name) for each in strangers}) >= _MOST_NAMES_PER_ADDRESS and "noreply" not in address:
            borrowed.update([owner, *others])
        borrowed.update(each for each in strangers if len({*addresses[name_key(each.name)]}) > 1)
    return borrowed


def _under_a_shared_address(commonest: list[Identity], used: Mapping[Identity, Usage]) -> set[Identity]:
    """A workflow may commit under each author's name and one maintainer's address. That stays its main users'."""
    users = grouped((each.email.lower(), each) for each in commonest)
    borrowed = set[Identity]()
    for owner, second, *others in (each for each in users.values() if len(each) > _MOST_SPELLINGS):
        borrowed.update(others, [second] if used[second].count < _SHARE_OF_A_NICKNAME * used[owner].count else [])
    # A name that has no other address is its owner's nickname.
    addresses = Counter(name for name, _ in {(each.name, each.email.lower()) for each in commonest})
    return {each for each in borrowed if addresses[each.name] > 1}


def _person(group: list[Identity], used: Mapping[Identity, Usage], borrowed: set[Identity]) -> Person:
    group = sorted(group, key=lambda each: (-used[each].last, each))
    # The oldest identity gives the key, so that it outlasts new addresses.
    oldest = min(group, key=lambda each: (used[each].first, each))
    is_bot = _nature(oldest) != "person"
    spellings = [alias for each in group if each not in borrowed for alias in (each, *sorted(used[each].aliases))]
    emails = tuple(dict.fromkeys(each.email for each in spellings if is_bot or not is_placeholder_email(each.email)))
    login = next(filter(None, (noreply_account(email)[1] for email in emails)), None)
    name = min((each.name for each in group), key=len) if is_bot else _best_name(group, used)
    return Person(
        key=oldest.key,
        login=login,
        name=None if not name or (login and is_placeholder_name(name)) else name,
        emails=emails,
        bot=is_bot,
    )


def _best_name(group: list[Identity], used: Mapping[Identity, Usage]) -> str:
    counts: Counter[str] = Counter()
    for identity in group:
        counts[identity.name] += used[identity].count
    chosen = {each.name for each in group if any(alias.name != each.name for alias in used[each].aliases)}
    current = {each.name for each in group if used[each].last > used[group[0]].last - _YEAR}

    def merit(name: str) -> tuple[int, ...]:
        is_tidy = len(name) > 2 and not any(mark in name for mark in ",@(0123456789")
        looks = is_full_name(name), is_tidy, not name.islower()
        return not is_placeholder_name(name), name in chosen, *looks, name in current, counts[name]

    return max(counts, key=merit)
