"""Who gets credit for a change."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from bot.config.digest_yml import Config
from bot.domain.change import Change, History, Person
from bot.errors import InputError
from bot.history.bot_accounts import is_routine, nature_of, without_bot_suffix
from bot.history.identities import folded, name_key

_COPIED = re.compile(r"back-?port|cherry[ -]?pick", re.IGNORECASE)
_DEPENDENCY = re.compile(r"\b(bump|deps|dependenc(y|ies)|lock ?file)\b|\bupdate\b.*\b(to|requirement) \S*\d", re.I)


class Credit(Struct, frozen=True):
    author: Person | None
    """None when the work is nobody's in particular. An automated change keeps its bot here."""
    coauthors: tuple[Person, ...] = ()
    reviewers: tuple[Person, ...] = ()
    automated: bool = False
    with_agent: bool = False
    """Whether an AI agent is its author or a co-author."""


def is_person(person: Person | None) -> bool:
    return person is not None and nature_of(person) == "person"


def credit(change: Change, config: Config) -> Credit | None:
    """None when the configuration ignores the change's author or one of its labels."""
    author, automated = _author(change)
    is_labelled = not {*map(str.casefold, config.ignore.labels)}.isdisjoint(map(str.casefold, change.labels))
    if is_labelled or is_ignored(change.author, config) or is_ignored(author, config):
        return None
    if automated:
        return Credit(author, automated=True)
    agents = (person for person in (change.author, *change.coauthors) if person and nature_of(person) == "agent")
    return Credit(
        author,
        coauthors=_others(change.coauthors, author, config),
        reviewers=_others(change.reviewers, author, config),
        with_agent=any(not is_ignored(agent, config) for agent in agents),
    )


def is_ignored(person: Person | None, config: Config) -> bool:
    if person is None or not config.ignore.authors:
        return False
    return not _spellings(person).isdisjoint(map(_spelling, config.ignore.authors))


def find_person(who: str, histories: Sequence[History], aliases: Sequence[tuple[str, Person]] = ()) -> Person:
    """The one person with this login, name or e-mail address. `aliases` adds other names, and other people."""
    everyone = list(dict.fromkeys([*_everyone(histories), *(person for _, person in aliases)]))
    wanted = _spelling(who)
    named = [each for each in everyone if wanted in _spellings(each) or _same_name(who, each.name)]
    named = named or list(dict.fromkeys(person for name, person in aliases if wanted and _spelling(name) == wanted))
    # Git knows few logins, and many people's is the first part of their address.
    named = named or [each for each in everyone if any(folded(e).startswith(f"{wanted}@") for e in each.emails)]
    people = [each for each in named if is_person(each)]
    people = [each for each in people if each.login and folded(each.login) == wanted] or people
    if len(people) == 1:
        return people[0]
    if people:
        choices = ", ".join(each.login or next(iter(each.emails), each.display) for each in people)
        raise InputError(f"{who!r} could be several people; choose one of {choices}")
    if named:
        raise InputError(f"{who!r} is a bot or a shared or unnamed account, and only people have digests of their own")
    close = _close_names(wanted, filter(is_person, everyone))
    raise InputError(f"no contributor {who!r}" + (f"; did you mean {' or '.join(close)}?" if close else " was found"))


def _author(change: Change) -> tuple[Person | None, bool]:
    """Whose change it is, and whether it is automated."""
    nature = nature_of(change.author) if change.author else "placeholder"
    if nature == "person":
        return change.author, False
    if nature == "placeholder":
        return None, False
    behind = next(filter(is_person, (change.requester, *change.coauthors)), None)
    if nature == "export":
        return (change.author, True) if behind is None and is_routine(change.title) else (behind, False)
    if behind and (nature == "agent" or _is_copy(change)):
        return behind, False
    return change.author, True


def _is_copy(change: Change) -> bool:
    """A bot's backport. Its dependency bumps quote release notes, which may speak of anything."""
    is_update = change.branch is None and "update" in change.title.lower()
    if (is_update or _DEPENDENCY.search(change.title)) and not _COPIED.search(change.title):
        return "(cherry picked from commit" in change.body
    return change.branch is not None or bool(_COPIED.search(f"{change.title} {change.body[:300]}"))


def _others(people: tuple[Person, ...], author: Person | None, config: Config) -> tuple[Person, ...]:
    """The people among these, each once, without the author under any alias."""
    if not people:
        return ()
    kept = [author] if author else []
    for person in people:
        if is_person(person) and not is_ignored(person, config) and not any(_same(person, other) for other in kept):
            kept.append(person)
    others = tuple(kept[1:] if author else kept)
    return people if len(others) == len(people) else others


def _same(one: Person, other: Person) -> bool:
    if one == other:
        return True
    if one.login and other.login:
        return one.login.lower() == other.login.lower()
    return not _spellings(one).isdisjoint(_spellings(other)) or _same_name(one.name, other.name)


def _same_name(one: str | None, other: str | None) -> bool:
    return bool(one and other and name_key(one) and name_key(one) == name_key(other))


def _spellings(person: Person) -> set[str]:
    return {_spelling(each) for each in (person.login, person.name, *person.emails) if each}


def _spelling(text: str) -> str:
    return folded(without_bot_suffix(text.strip().removeprefix("@")))


def _everyone(histories: Sequence[History]) -> Iterator[Person]:
    for history in histories:
        for change in history.changes:
            yield from filter(None, (change.author, change.requester, *change.coauthors, *change.reviewers))
        yield from sorted(history.earlier_authors or (), key=lambda person: person.key)


def _close_names(wanted: str, people: Iterable[Person]) -> list[str]:
    names = {spelling.partition("@")[0]: person.display for person in people for spelling in sorted(_spellings(person))}
    wanted = wanted.partition("@")[0]
    containing = [spelling for spelling in names if len(wanted) > 2 and wanted in spelling]
    close = [*difflib.get_close_matches(wanted, names, cutoff=0.85), *containing]
    return list(dict.fromkeys(names[each] for each in close or difflib.get_close_matches(wanted, names)))[:3]
