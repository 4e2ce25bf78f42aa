"""Taking a person out of the record. Their changes stay, credited to nobody, so that totals hold."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import Column, Connection, Row, Table, delete, select, update

from bot.domain.period import Month
from bot.store import changes, preferences, releases, tables, webhook_events
from bot.store.changes import Touched
from bot.store.database import same_row
from bot.text.erased_names import ErasedPerson


def commenters(connection: Connection) -> list[tuple[int, str]]:
    """Their account ids and logins."""
    comments = connection.scalars(select(tables.requests.c.comment).where(tables.requests.c.user_id != 0))
    return [(comment.user_id, comment.login) for comment in comments]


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
        changes.alter(connection, row, Touched(), **values)
    return row


def from_indexes(connection: Connection, repo_id: int, keys: Collection[str]) -> None:
    for table in (tables.participants, tables.first_timers):
        connection.execute(delete(table).where(table.c.repository_id == repo_id, table.c.person.in_(keys)))


def from_notes(connection: Connection, repo_id: int, person: ErasedPerson) -> tuple[set[Month], set[datetime]]:
    """Changelogs, release notes and CODEOWNERS. Returns the months and times whose digests may have quoted them."""

    def reworded(column: Column[Any]) -> Iterator[Row[Any]]:
        for row in connection.execute(select(column.table).filter_by(repository_id=repo_id)).all():
            if (text := _unnamed(row._mapping[column], person)) != row._mapping[column]:
                connection.execute(update(column.table).where(same_row(column.table, row)).values({column: text}))
                yield row

    list(reworded(tables.readings.c.codeowners))
    published = [row.published_at for row in reworded(tables.releases.c.notes)]
    times = {time for each in published for time in releases.times_told(connection, repo_id, each)}
    return {Month.parse(row.month) for row in reworded(tables.changelogs.c.entries)}, times


def from_corrections(connection: Connection, repo_id: int, person: ErasedPerson) -> list[str]:
    """For each correction that is deleted or reworded, the key of its change."""
    rows = connection.execute(select(tables.corrections).filter_by(repository_id=repo_id)).all()
    return [row.change_key for row in rows if _from_choice(connection, tables.corrections, row, row.digest, person)]


def from_choices(connection: Connection, installation: int, person: ErasedPerson) -> list[str]:
    """For each choice that is deleted or reworded, its subject."""
    rows = connection.execute(select(tables.choices).filter_by(installation_id=installation)).all()
    return [row.subject for row in rows if _from_choice(connection, tables.choices, row, row.subject, person)]


def _from_choice(connection: Connection, table: Table, row: Row[Any], subject: str, person: ErasedPerson) -> bool:
    """The subject is a person's key, or the id of a digest. Returns whether the row told of the person."""
    typed, is_outsiders = preferences.value_of(row), row.field.startswith(preferences.OUTSIDER)
    is_about = any(subject == key or f":{key}/" in subject for key in person.keys)
    is_credited = row.field.endswith("credit") and typed in person.keys
    if is_about or is_credited or (is_outsiders and row.value["person"] in person.keys):
        connection.execute(delete(table).where(same_row(table, row)))
        return True
    if not (row.field.endswith(preferences.WORDS) and typed) or (text := person.unnamed(typed)) == typed:
        return False
    value = row.value | {"value": text} if is_outsiders else text
    connection.execute(update(table).where(same_row(table, row)).values(value=value))
    return True


def from_webhooks(connection: Connection, installation: int, is_theirs: Callable[[int], bool]) -> int:
    """Drops the comments that wait to be taken in, by their author's id. Returns how many."""
    waiting = (each for each in webhook_events.pending(connection).items() if each[1].installation == installation)
    theirs = [id_ for id_, hint in waiting if hint.comment and is_theirs(hint.comment.user_id)]
    webhook_events.mark_handled(connection, theirs)
    return len(theirs)


def stored_comments(connection: Connection, installation: int) -> list[Row[Any]]:
    """Each with the `post` of our reply and whether sending it was `attempted`; both None without a reply."""
    query = select(tables.requests, tables.replies.c.post, tables.replies.c.attempted).outerjoin(tables.replies)
    return list(connection.execute(query.where(tables.requests.c.installation_id == installation)))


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
