"""People, by key. Changes hold only keys, so that a rename shows everywhere at once."""

from collections.abc import Collection, Iterable
from dataclasses import asdict

from sqlalchemy import Connection, func, select

from bot.domain.change import Person
from bot.history.identities import is_full_name
from bot.store.database import Rows, insert, insert_new, upsert, values_of
from bot.store.tables import erased, people
from bot.text.erased_names import ErasedNames, ErasedPerson, NameHash

_KEY = "key"
_ROWS = Rows(Person, people)


def save(connection: Connection, installation: int, persons: Iterable[Person]) -> None:
    distinct = {person.key: person for person in persons}
    names = erased_names(connection)
    named = {key for key, each in distinct.items() if not each.login and names.unnamed(each.name) != each.name}
    if returning := [distinct.pop(key) for key in erased_keys(connection) & distinct.keys() | named]:
        erase(connection, installation, ErasedPerson(returning))  # they may have a new login or address by now
    rows = [asdict(distinct[key]) | {"installation_id": installation, "erased": False} for key in sorted(distinct)]
    if not rows:
        return
    statement = insert(connection, people)
    new = statement.excluded
    updates = {"login": new.login, "name": func.coalesce(new.name, people.c.name), "bot": people.c.bot | new.bot}
    keys = ["installation_id", "key"]
    connection.execute(statement.on_conflict_do_update(index_elements=keys, set_=updates, where=~people.c.erased), rows)


def erase(connection: Connection, installation: int, person: ErasedPerson) -> None:
    """Leaves their keys, and hashes by which to know their names."""
    rows = [asdict(Person(key)) | {"installation_id": installation, "erased": True} for key in sorted(person.keys)]
    upsert(connection, people, rows)
    marks = {*(NameHash(_KEY, key, 0) for key in person.keys), *person.hashes()}
    insert_new(connection, erased, [each._asdict() for each in sorted(marks)])


def erased_keys(connection: Connection) -> set[str]:
    return values_of(connection, erased.c.value, kind=_KEY)


def erased_names(connection: Connection) -> ErasedNames:
    """Every text from GitHub passes through this before it is stored."""
    return ErasedNames(NameHash(*row) for row in connection.execute(select(erased).where(erased.c.kind != _KEY)))


def namesakes(connection: Connection, installation: int, persons: Iterable[Person]) -> dict[str, str]:
    """For each git identity that shares a full name with one of these, the key that it counts under."""
    names = {person.name for person in persons if person.name and is_full_name(person.name)}
    query = select(people).where(people.c.installation_id == installation, people.c.name.in_(names))
    owners: dict[str, str] = {}
    found = {}
    for row in sorted(connection.execute(query), key=lambda row: (not row.login, row.key)):
        if (owner := owners.setdefault(row.name, row.key)) != row.key and not row.login:
            found[row.key] = owner
    return found


def every(connection: Connection) -> list[Person]:
    """Of every installation, accounts first."""
    return sorted(_ROWS.where(connection, erased=False), key=lambda person: not person.login)


def by_keys(connection: Connection, installation: int, keys: Collection[str]) -> dict[str, Person]:
    """Erased people are left out."""
    found = _ROWS.where(connection, installation_id=installation, erased=False, key=list(keys))
    return {person.key: person for person in found}


def by_logins(connection: Connection, installation: int, logins: Iterable[str]) -> dict[str, Person]:
    """Under their logins in lower case."""
    named = func.lower(people.c.login).in_([login.lower() for login in logins])
    return {str(each.login).lower(): each for each in _ROWS.where(connection, named, installation_id=installation)}
