"""Merges the names and addresses in git commits into people."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from bot.digest.accounts import Nature, is_placeholder_email, is_placeholder_name, nature, noreply_account
from bot.digest.change import Person

# A person may go by a name, a handle and a nickname. An address with more strangers than this is a team's.
_MOST_NAMES_PER_ADDRESS = 2
# Longer than nearly all given names, which many people share.
_SHORTEST_PLAIN_HANDLE = 10


class Identity(NamedTuple):
    name: str
    email: str


@dataclass(slots=True)
class Usage:
    """How an identity was used. Times are in seconds; one seen only in trailers has no commits."""

    commits: int = 0
    first: float = float("inf")
    last: float = 0
    aliases: set[Identity] = field(default_factory=set)
    """What `.mailmap` replaced with this identity."""

    def add(self, other: "Usage") -> None:
        self.commits += other.commits
        self.first, self.last = min(self.first, other.first), max(self.last, other.last)
        self.aliases |= other.aliases


def merge_identities(used: Mapping[Identity, Usage]) -> dict[Identity, Person]:
    """Identities that share an address, a GitHub account or a full name are one person."""
    borrowed = _borrowed_addresses(used)
    groups = _connected({each: _marks(each, used[each], each in borrowed) for each in used})
    return {identity: person for group in groups for person in [_person(group, used, borrowed)] for identity in group}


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
    if len(words) > 1:
        return "".join(words) if sum(len(word) > 1 for word in words) > 1 or not name.isascii() else None
    is_handle = len(words[0]) >= _SHORTEST_PLAIN_HANDLE or re.search(r"[0-9]|[a-z]{2}[A-Z]", name)
    is_whole_cjk_name = len(words[0]) > 1 and unicodedata.east_asian_width(name.strip()[0]) == "W"
    return words[0] if is_handle or is_whole_cjk_name else None


def _words(name: str) -> list[str]:
    surname, comma, given = re.sub(r"\(.*\)", "", folded(name)).partition(",")
    return re.findall(r"[^\s._'’\"-]+", f"{given} {surname}" if comma else surname)


def _is_full_name(name: str) -> bool:
    return " " in name.strip() and name_key(name) is not None


def _nature(identity: Identity) -> Nature:
    found = nature(noreply_account(identity.email)[1], identity.name, (identity.email,))
    return "person" if found == "placeholder" else found


def _marks(identity: Identity, usage: Usage, borrowed: bool) -> set[tuple[str, ...]]:
    """What makes two identities one. A bot that commits under someone's address does not become them."""
    name, email = identity
    marks = {("both", folded(name), email.lower()), ("name", name_key(name) or "")}
    if not borrowed and not is_placeholder_email(email):
        marks.add(("email", email.lower()))
    for address in () if borrowed else (email, *(alias.email for alias in usage.aliases)):
        id_, login = noreply_account(address)
        marks |= {("id", id_ or ""), ("login", (login or "").lower()), ("name", name_key(login or "") or "")}
    if name.islower() and not is_placeholder_name(name):
        marks.add(("login", name))
    return {(_nature(identity), *mark) for mark in marks if any(mark[1:])}


def _borrowed_addresses(used: Mapping[Identity, Usage]) -> set[Identity]:
    """Identities whose address says nothing about them: a team's, or a colleague's left on a shared machine."""
    by_address: defaultdict[str, list[Identity]] = defaultdict(list)
    addresses: defaultdict[str | None, set[str]] = defaultdict(set)
    for identity in sorted(used, key=lambda each: (-used[each].commits, each)):
        if _is_full_name(identity.name):
            by_address[identity.email.lower()].append(identity)
            addresses[name_key(identity.name)].add(identity.email.lower())
    borrowed: set[Identity] = set()
    for address, (owner, *others) in by_address.items():
        strangers = [each for each in others if _are_strangers(owner.name, each.name)]
        if len({name_key(each.name) for each in strangers}) >= _MOST_NAMES_PER_ADDRESS and "noreply" not in address:
            borrowed.update([owner, *others])
        borrowed.update(each for each in strangers if len(addresses[name_key(each.name)]) > 1)
    return borrowed


def _are_strangers(one: str, other: str) -> bool:
    comparable = folded(one).isascii() == folded(other).isascii()
    return comparable and name_key(one) != name_key(other) and set(_words(one)).isdisjoint(_words(other))


def _connected(marks: Mapping[Identity, set[tuple[str, ...]]]) -> Iterable[list[Identity]]:
    holders = defaultdict(list)
    for identity, own in marks.items():
        for mark in own:
            holders[mark].append(identity)
    seen: set[Identity] = set()
    for start in marks:
        group, pending = [], [start]
        while pending:
            if (identity := pending.pop()) not in seen:
                seen.add(identity)
                group.append(identity)
                pending += [other for mark in marks[identity] for other in holders.pop(mark, ())]
        if group:
            yield group


def _person(group: list[Identity], used: Mapping[Identity, Usage], borrowed: set[Identity]) -> Person:
    group = sorted(group, key=lambda each: (-used[each].last, each))
    spellings = [alias for each in group for alias in (each, *sorted(used[each].aliases))]
    emails = list(dict.fromkeys(each.email for each in spellings if each.email and each not in borrowed))
    login = next(filter(None, (noreply_account(email)[1] for email in emails)), None)
    name = _best_name(group, used)
    # The oldest identity names the person, so that the key outlasts new addresses. Hashed: keys get published.
    oldest = min(group, key=lambda each: (used[each].first, each))
    return Person(
        key="git:" + hashlib.sha256(f"{folded(oldest.name)} {oldest.email.lower()}".encode()).hexdigest()[:16],
        login=login,
        name=None if not name or (login and is_placeholder_name(name)) else name,
        emails=tuple(email for email in emails if not is_placeholder_email(email) or _nature(oldest) != "person"),
        bot=_nature(oldest) != "person",
    )


def _best_name(group: list[Identity], used: Mapping[Identity, Usage]) -> str:
    commits: Counter[str] = Counter()
    for identity in group:
        commits[identity.name] += used[identity].commits
    chosen = {each.name for each in group if any(alias.name != each.name for alias in used[each].aliases)}

    def merit(name: str) -> tuple[int, ...]:
        is_real, is_tidy = not is_placeholder_name(name), "," not in name and "@" not in name
        return is_real, name in chosen, _is_full_name(name), is_tidy, not name.islower(), commits[name]

    return max(commits, key=merit)
