"""What people have asked for in comments. Each choice carries its comment's time, so the last wins in any order."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from bot.domain.change import Person
from bot.domain.corrections import Corrections, Remark
from bot.store import people, standing_rules
from bot.store.database import upsert
from bot.store.standing_rules import hidden_by
from bot.store.tables import choices, corrections

EVERY_DIGEST = ""
OUTSIDER = "outsider_"
"""Starts the field of a choice by someone without write access. Its value holds the `person` and their `value`."""
WORDS = ("title", "reason", "note", "guidance")
"""The fields that hold what somebody typed."""
_CORRECTIONS = (
    select(corrections)
    .where(corrections.c.repository_id.in_(bindparam("repos")), corrections.c.digest.in_(bindparam("digests")))
    .order_by(corrections.c.at, corrections.c.digest, corrections.c.change_key)
)
_CHOICES = select(choices).where(
    choices.c.installation_id == bindparam("installation"), choices.c.subject == bindparam("subject")
)


def correct(
    connection: Connection,
    change: tuple[int, str],
    digest: str,
    field: str,
    value: Any,
    at: datetime,
    outsider: str | None = None,
) -> bool:
    """Returns whether that changed anything."""
    row = {"repository_id": change[0], "change_key": change[1], "digest": digest} | _said(
        connection, field, value, at, outsider
    )
    stored = select(corrections.c.value).where(*(column == row[column.name] for column in corrections.primary_key))
    before = connection.execute(stored).first()
    upsert(connection, corrections, [row], newer="at")
    return connection.execute(stored).first() != before


def choose(
    connection: Connection,
    installation: int,
    subject: str,
    field: str,
    value: Any,
    at: datetime,
    outsider: str | None = None,
) -> None:
    """The subject is a person's key or a digest's."""
    where = {"installation_id": installation, "subject": subject}
    upsert(connection, choices, [where | _said(connection, field, value, at, outsider)], newer="at")


def corrections_for(connection: Connection, repo_ids: Collection[int], digest: str) -> list[Row[Any]]:
    """Oldest first."""
    return list(connection.execute(_CORRECTIONS, {"repos": list(repo_ids), "digests": [EVERY_DIGEST, digest]}))


def value_of(row: Row[Any]) -> Any:
    return row.value["value"] if row.field.startswith(OUTSIDER) else row.value


def chosen(
    connection: Connection, installation: int, subject: str, *, before: datetime | None = None
) -> dict[str, Any]:
    rows = connection.execute(_CHOICES, {"installation": installation, "subject": subject})
    found = {row.field: row.value for row in rows if before is None or row.at <= before}
    return {"style": found[f"{OUTSIDER}style"]["value"]} | found if f"{OUTSIDER}style" in found else found


def digests_with_choices(connection: Connection, installation: int, repo_ids: Collection[int]) -> set[str]:
    """Also the keys of people who have chosen something."""
    chosen_for = select(choices.c.subject).where(choices.c.installation_id == installation)
    corrected = select(corrections.c.digest).where(corrections.c.repository_id.in_(repo_ids))
    return set(connection.scalars(chosen_for.union(corrected)))


def opted_out(connection: Connection, installation: int) -> set[str]:
    query = select(choices).where(choices.c.installation_id == installation, choices.c.field == "opted_out")
    return {row.subject for row in connection.execute(query) if row.value}


def people_opted_out(connection: Connection, installation: int) -> list[Person]:
    return list(people.by_keys(connection, installation, opted_out(connection, installation)).values())


def load_corrections(
    connection: Connection, installation: int, keys: Mapping[str, tuple[int, str]], digest: str
) -> Corrections:
    """`keys` has the repository and stored key of each change, by id. A writer overrules an outsider, in any order."""
    ids = {stored: id_ for id_, stored in keys.items()}
    said: dict[str, dict[str, Any]] = defaultdict(dict)
    for row in corrections_for(connection, {repo_id for repo_id, _ in ids}, digest):
        if id_ := ids.get((row.repository_id, row.change_key)):
            said[row.field][id_] = row.value
    for_digest = chosen(connection, installation, digest)
    for field in ("note", f"{OUTSIDER}note"):
        said[field] = {"": for_digest[field]} if field in for_digest else {}
    words = []
    for field in ("note", "title", "reason", "kind", "prominence", "credit", "group"):
        for id_, theirs in said[OUTSIDER + field].items():
            if id_ in said[field]:
                continue
            if field in WORDS and theirs["value"]:
                words.append((theirs["person"], theirs["value"], id_ or None))
            else:
                said[field][id_] = theirs["value"]
    groups = defaultdict(set)
    for id_, label in said["group"].items():
        groups[label].add(id_)
    named = {*said["credit"].values(), *(person for person, _, _ in words)}
    persons = people.by_keys(connection, installation, named) if named else {}
    return Corrections(
        kinds=said["kind"],
        titles=said["title"],
        reasons=said["reason"],
        credits={id_: persons[key] for id_, key in said["credit"].items() if key in persons},
        hidden=frozenset(id_ for id_, how in said["prominence"].items() if how == "hidden"),
        shown=frozenset(id_ for id_, how in said["prominence"].items() if how is None),
        hide=hidden_by(standing_rules.governing(connection, installation, digest)),
        highlighted=frozenset(id_ for id_, how in said["prominence"].items() if how == "highlighted"),
        ungrouped=frozenset(groups.pop(None, ())),
        groups=tuple(frozenset(members) for members in groups.values() if len(members) > 1),
        note=said["note"].get(""),
        note_may_link=bool(for_digest.get("note_may_link")),
        remarks=tuple(Remark(persons[key], text, id_) for key, text, id_ in words if key in persons),
    )


def _said(connection: Connection, field: str, value: Any, at: datetime, outsider: str | None) -> dict[str, Any]:
    if field in WORDS:
        value = people.erased_names(connection).unnamed(value)
    if outsider:
        return {"field": OUTSIDER + field, "value": {"person": outsider, "value": value}, "at": at}
    return {"field": field, "value": value, "at": at}
