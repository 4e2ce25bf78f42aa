"""What people have asked for in comments. Each choice carries its comment's time, so the last wins in any order.

A standing rule is a choice of the digest where it was given, and governs its subject's digests from that one on.
Its number and removal are worked out on reading, so comments may be replayed in any order.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy import Connection, Row, bindparam, func, select

from bot.config.digest_yml import Hide
from bot.domain.change import Person
from bot.domain.corrections import Corrections, Remark
from bot.domain.period import TagRange, parse_period
from bot.groups import grouped
from bot.store import people
from bot.store.database import find, upsert, values_of
from bot.store.rows import series_of
from bot.store.tables import choices, corrections

EVERY_DIGEST = ""
OUTSIDER = "outsider_"
"""Starts the field of a choice by someone without write access. Its value holds the `person` and their `value`."""
WORDS = ("title", "reason", "note", "guidance")
"""The fields that hold what somebody typed."""
_OLDEST_FIRST = select(corrections).order_by("at", "digest", "change_key")
_BEGINNING = select(choices).where(
    choices.c.installation_id == bindparam("installation"),
    *(func.substr(c, 1, func.length(bindparam(c.name))) == bindparam(c.name) for c in choices.c["subject", "field"]),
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
    row = {"repository_id": change[0], "change_key": change[1], "digest": digest}
    row |= _said(connection, field, value, at, outsider)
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
    return list(find(connection, _OLDEST_FIRST, repository_id=list(repo_ids), digest=[EVERY_DIGEST, digest]))


def value_of(row: Row[Any]) -> Any:
    return row.value["value"] if row.field.startswith(OUTSIDER) else row.value


def chosen(
    connection: Connection, installation: int, subject: str, *, before: datetime | None = None
) -> dict[str, Any]:
    rows = find(connection, choices, installation_id=installation, subject=subject)
    found = {row.field: row.value for row in rows if before is None or row.at <= before}
    return {"style": found[f"{OUTSIDER}style"]["value"]} | found if f"{OUTSIDER}style" in found else found


def digests_with_choices(connection: Connection, installation: int, repo_ids: Collection[int]) -> set[str]:
    """Also the keys of people who have chosen something."""
    corrected = values_of(connection, corrections.c.digest, repository_id=list(repo_ids))
    return corrected | values_of(connection, choices.c.subject, installation_id=installation)


def opted_out(connection: Connection, installation: int) -> set[str]:
    rows = find(connection, choices, installation_id=installation, field="opted_out")
    return {row.subject for row in rows if row.value}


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
    groups = grouped((label, id_) for id_, label in said["group"].items())
    named = {*said["credit"].values(), *(person for person, _, _ in words)}
    persons = people.by_keys(connection, installation, named) if named else {}
    return Corrections(
        kinds=said["kind"],
        titles=said["title"],
        reasons=said["reason"],
        credits={id_: persons[key] for id_, key in said["credit"].items() if key in persons},
        hidden=frozenset(id_ for id_, how in said["prominence"].items() if how == "hidden"),
        shown=frozenset(id_ for id_, how in said["prominence"].items() if how is None),
        hide=hidden_by(governing_rules(connection, installation, digest)),
        highlighted=frozenset(id_ for id_, how in said["prominence"].items() if how == "highlighted"),
        folded=frozenset(id_ for id_, how in said["prominence"].items() if how == "folded"),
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


@dataclass(frozen=True)
class Rule:
    number: int
    kind: Literal["hide", "style", "guidance"]
    value: str
    digest: str
    place_id: int
    """The repository in which it was typed."""
    at: datetime

    def __str__(self) -> str:
        return f"always hide {self.value}" if self.kind == "hide" else f"always {self.value}"

    def governs(self, digest: str) -> bool:
        own, other = (parse_period(key.partition("/")[2]) for key in (self.digest, digest))
        if isinstance(other, TagRange):
            return True
        return other.end(UTC) > (self.at if isinstance(own, TagRange) else own.start(UTC))


def field_of_rule(kind: str, place_id: int, unique: str) -> str:
    return f"always {place_id} {unique} {kind}"


def field_of_removal(number: int, unique: str) -> str:
    return f"always forget {unique} {number}"


def rules_of(connection: Connection, installation: int, digest: str) -> list[Rule]:
    """Oldest first. A rule replaces an earlier one that says the same, and a style any earlier style."""
    rules: list[Rule] = []
    number = 0
    rows = _rows(connection, installation, f"{series_of(digest)}/", "always ")
    for row in sorted(rows, key=lambda row: (row.at, row.field.split()[2])):
        _, place, _, last = row.field.split()
        if place == "forget":
            rules = [each for each in rules if each.number != int(last)]
            continue
        number += 1
        rules = [each for each in rules if each.kind != last or (last != "style" and each.value != row.value)]
        rules.append(Rule(number, last, row.value, row.subject, int(place), row.at))
    return rules


def governing_rules(connection: Connection, installation: int, digest: str) -> list[Rule]:
    return [rule for rule in rules_of(connection, installation, digest) if rule.governs(digest)] if digest else []


def ruled_subjects(connection: Connection, installation: int) -> dict[str, str]:
    """One digest of each subject that was ever given a rule, by `series_of`."""
    return {series_of(row.subject): row.subject for row in _rows(connection, installation, "", "always ")}


def count_marked(connection: Connection, installation: int, digest: str, mark: str) -> int:
    """Of the choices under the subject's digests whose field begins so."""
    return len(_rows(connection, installation, f"{series_of(digest)}/", mark))


def hidden_by(rules: Sequence[Rule]) -> Hide:
    """A word is taken for a tag and for a label."""
    named = tuple(rule.value for rule in rules if rule.kind == "hide")
    return Hide(tags=named, labels=named, paths=tuple(each for each in named if re.search(r"[/*]", each)))


def _rows(connection: Connection, installation: int, subject: str, field: str) -> Sequence[Row[Any]]:
    """The choices whose subject and field begin so."""
    return connection.execute(_BEGINNING, {"installation": installation, "subject": subject, "field": field}).all()
