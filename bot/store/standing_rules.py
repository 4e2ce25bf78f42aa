"""The rules that govern a subject's digests from one of them on. Each is a choice of the digest where it was given.

Numbers and removals are worked out on reading, so comments may be replayed in any order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy import Connection, Row, select

from bot.config.digest_yml import Hide
from bot.domain.period_text import parse_period
from bot.domain.tag_range import TagRange
from bot.store.posts import series_of
from bot.store.tables import choices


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


def field_of(kind: str, place_id: int, unique: str) -> str:
    return f"always {place_id} {unique} {kind}"


def field_of_removal(number: int, unique: str) -> str:
    return f"always forget {unique} {number}"


def of_subject(connection: Connection, installation: int, digest: str) -> list[Rule]:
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


def governing(connection: Connection, installation: int, digest: str) -> list[Rule]:
    return [rule for rule in of_subject(connection, installation, digest) if rule.governs(digest)] if digest else []


def subjects(connection: Connection, installation: int) -> dict[str, str]:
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
    query = select(choices).where(
        choices.c.installation_id == installation,
        choices.c.subject.startswith(subject, autoescape=True),
        choices.c.field.startswith(field),
    )
    return connection.execute(query.order_by(choices.c.at)).all()
