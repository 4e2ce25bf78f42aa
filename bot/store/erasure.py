"""Taking a person out of the record. Their changes stay, credited to nobody, so that totals hold."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, delete, select, update

from bot.domain.change import Person
from bot.domain.period import Month
from bot.store import changes, preferences, releases, tables
from bot.store.changes import Touched
from bot.text.erased_names import ErasedPerson


def recorded_people(connection: Connection) -> list[Person]:
    """Of every installation, accounts first."""
    people = tables.people
    rows = connection.execute(select(people).where(~people.c.erased).order_by(people.c.login.is_(None)))
    return [Person(row.key, row.login, row.name, tuple(row.emails)) for row in rows]


def commenters(connection: Connection) -> list[tuple[int, str]]:
    """Their account ids and logins."""
    comments = connection.scalars(select(tables.requests.c.comment).where(tables.requests.c.user_id != 0))
    return [(comment["user_id"], comment["login"]) for comment in comments]


def changes_naming(connection: Connection, person: ErasedPerson) -> dict[int, list[str]]:
    """Their keys, by repository."""
    table = tables.changes
    found = defaultdict(list)
    query = select(table.c.repository_id, table.c.key, table.c.details, table.c.changelog_lines)
    for row in connection.execute(query.execution_options(yield_per=500)):
        if _without(row.details, person) != row.details or _unnamed(row.changelog_lines, person) != row.changelog_lines:
            found[row.repository_id].append(row.key)
    return found


def from_change(connection: Connection, repo_id: int, key: str, person: ErasedPerson) -> dict[str, Any] | None:
    """Returns the row as it was."""
    if row := changes.rows_of(connection, repo_id, [key]).get(key):
        details = _without(row["details"], person)
        author = details["requester"] or details["author"]
        values = {"details": details, "author": author, "changelog_lines": _unnamed(row["changelog_lines"], person)}
        changes.alter(connection, repo_id, key, Touched(), **values)
    return row


def from_indexes(connection: Connection, repo_id: int, keys: Collection[str]) -> None:
    for table in (tables.participants, tables.first_timers):
        connection.execute(delete(table).where(table.c.repository_id == repo_id, table.c.person.in_(keys)))


def from_changelogs(connection: Connection, repo_id: int, person: ErasedPerson) -> set[Month]:
    table = tables.changelogs
    months = set()
    for row in connection.execute(select(table).where(table.c.repository_id == repo_id)).all():
        if (entries := [person.unnamed(entry) for entry in row.entries]) != row.entries:
            connection.execute(update(table).where(*_only(table, row)).values(entries=entries))
            months.add(Month.parse(row.month))
    return months


def from_release_notes(connection: Connection, repo_id: int, person: ErasedPerson) -> set[datetime]:
    """Returns the times whose digests may have quoted what is gone."""
    table = tables.releases
    times = set()
    for row in connection.execute(select(table).where(table.c.repository_id == repo_id)).all():
        if (notes := _unnamed(row.notes, person)) != row.notes:
            connection.execute(update(table).where(*_only(table, row)).values(notes=notes))
            times |= releases.times_told(connection, repo_id, row.published_at)
    return times


def from_codeowners(connection: Connection, repo_id: int, person: ErasedPerson) -> None:
    ours = tables.readings.c.repository_id == repo_id
    text = connection.scalar(select(tables.readings.c.codeowners).where(ours))
    connection.execute(update(tables.readings).where(ours).values(codeowners=_unnamed(text, person)))


def from_corrections(connection: Connection, repo_id: int, person: ErasedPerson) -> list[str]:
    """For each correction that is deleted or reworded, the key of its change."""
    table = tables.corrections
    altered = []
    for row in connection.execute(select(table).where(table.c.repository_id == repo_id)).all():
        is_credited = row.field.endswith("credit") and preferences.value_of(row) in person.keys
        if _is_about(row.digest, person) or _is_by(row, person) or is_credited:
            connection.execute(delete(table).where(*_only(table, row)))
            altered.append(row.change_key)
        elif _reword(connection, table, row, person):
            altered.append(row.change_key)
    return altered


def from_choices(connection: Connection, installation: int, person: ErasedPerson) -> list[str]:
    """For each choice that is deleted or reworded, its subject."""
    table = tables.choices
    altered = []
    for row in connection.execute(select(table).where(table.c.installation_id == installation)).all():
        if _is_about(row.subject, person) or _is_by(row, person):
            connection.execute(delete(table).where(*_only(table, row)))
            altered.append(row.subject)
        elif _reword(connection, table, row, person):
            altered.append(row.subject)
    return altered


def stored_comments(connection: Connection, installation: int) -> list[Row[Any]]:
    """Each with the `post` of our reply and whether sending it was `attempted`; both None without a reply."""
    query = select(tables.requests, tables.replies.c.post, tables.replies.c.attempted).outerjoin(tables.replies)
    return list(connection.execute(query.where(tables.requests.c.installation_id == installation)))


def _reword(connection: Connection, table: Table, row: Row[Any], person: ErasedPerson) -> bool:
    typed = preferences.value_of(row)
    if not (row.field.endswith(preferences.WORDS) and typed) or (text := person.unnamed(typed)) == typed:
        return False
    value = row.value | {"value": text} if row.field.startswith(preferences.OUTSIDER) else text
    connection.execute(update(table).where(*_only(table, row)).values(value=value))
    return True


def _is_by(row: Row[Any], person: ErasedPerson) -> bool:
    return bool(row.field.startswith(preferences.OUTSIDER) and row.value["person"] in person.keys)


def _only(table: Table, row: Row[Any]) -> list[ColumnElement[bool]]:
    return [column == getattr(row, column.name) for column in table.primary_key]


def _is_about(subject: str, person: ErasedPerson) -> bool:
    """The subject is a person's key, or the id of a digest."""
    return any(subject == key or f":{key}/" in subject for key in person.keys)


def _unnamed(value: Any, person: ErasedPerson) -> Any:
    if isinstance(value, list):
        return [_unnamed(each, person) for each in value]
    return person.unnamed(value) if isinstance(value, str) else value


def _without(details: dict[str, Any], person: ErasedPerson) -> dict[str, Any]:
    return (
        details
        | {role: None for role in ("author", "requester") if details[role] in person.keys}
        | {role: [key for key in details[role] if key not in person.keys] for role in ("coauthors", "reviewers")}
        | {text: _unnamed(details[text], person) for text in changes.TEXTS if text in details}
    )
