"""Recording changes. A change's key is its number, or the first id that its commit had."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, select, update

from bot.analysis.group.reverts import may_revert
from bot.domain.change import BranchCommit, Change, ClosedIssue, FileChange, Person
from bot.domain.facts import Facts
from bot.domain.github_records import ListedPull
from bot.history.aliases import own_aliases
from bot.history.commit_messages import read_message
from bot.store import gaps, people
from bot.store.database import upsert
from bot.store.rows import Repo
from bot.store.tables import changes, participants, pending_pulls, repositories

TEXTS = ("title", "body", "closes", "branch_commits", "milestone")
TOOK_PART_IN = (participants.c.repository_id == changes.c.repository_id) & (participants.c.change_key == changes.c.key)
_ROLES = ("author", "requester")
_SHARED_ROLES = ("coauthors", "reviewers")
_RARE = {"advisory_merge": False, "part_of": None, "imported": None, "problem": None, "milestone": None}
"""Fields that are stored only where they differ from these values."""
_NO_ANALYSIS = {"analysis": None, "analysis_version": None}


@dataclass
class Touched:
    """What a write altered, from which the posts to look at again follow."""

    times: set[datetime] = field(default_factory=set)
    people: set[str] = field(default_factory=set)
    reverts: bool = False

    def add(self, row: Mapping[Any, Any]) -> "Touched":
        self.times.add(row["landed_at"])
        if released_at := row.get("released_at"):
            self.times.add(released_at)
        self.people.update(people_in(row["details"]))
        self.reverts |= row["may_revert"]
        return self


class LeanRow(NamedTuple):
    """A change's row, with its analysis in place of its details."""

    id: tuple[int, str]
    """Its repository and its key."""
    number: int | None
    sha: str
    branch: str | None
    landed_at: datetime
    changelog_lines: list[str] | None
    released_in: list[str] | None
    analysis_version: str | None
    analysis: bytes | None
    problem: str | None
    """The error that its analysis met."""


def pull_key(number: int) -> str:
    return f"#{number}"


def people_in(details: Mapping[str, Any]) -> list[str]:
    keys = [details[role] for role in _ROLES] + [key for role in _SHARED_ROLES for key in details[role]]
    return [key for key in keys if key]


def rows_of(connection: Connection, repo_id: int, keys: Collection[str]) -> dict[str, dict[str, Any]]:
    query = select(changes).where(changes.c.repository_id == repo_id, changes.c.key.in_(keys))
    return {row.key: row._asdict() for row in connection.execute(query)}


def save(
    connection: Connection, repo: Repo, recorded: Mapping[str, tuple[Change, datetime | None]], touched: Touched
) -> None:
    """Each change comes with the time that GitHub last updated it; a direct commit has none, nor yet its files."""
    roles = ((each.author, each.requester, *each.coauthors, *each.reviewers) for each, _ in recorded.values())
    everyone = [person for persons in roles for person in persons if person]
    people.save(connection, repo.installation_id, everyone)
    namesakes = people.namesakes(connection, repo.installation_id, everyone)
    for alias, key in own_aliases(change for change, _ in recorded.values()).items():
        if alias not in namesakes and (owner := namesakes.get(key, key)) != alias:
            namesakes = {each: owner if known == alias else known for each, known in namesakes.items()} | {alias: owner}
    _rekey(connection, repo.installation_id, namesakes, touched)
    keys = {person: namesakes.get(person.key, person.key) for person in everyone}
    before = rows_of(connection, repo.id, recorded)
    erased = people.erased_names(connection)
    rows: list[dict[str, Any]] = []
    for key, (change, updated_at) in recorded.items():
        row, old = _row(repo.id, key, change, updated_at, keys), before.get(key)
        row["details"] |= {name: erased.unnamed(row["details"][name]) for name in TEXTS if name in row["details"]}
        if old and updated_at and old["updated_at"] > updated_at:
            continue
        if old and not updated_at:
            row = _with_recorded_text(row, old)
        # Reading a change again keeps its analysis, unless something in it has changed.
        analysed = old if old and old["details"] == row["details"] else _NO_ANALYSIS
        rows.append(row | {"release_known": None} | {name: analysed[name] for name in _NO_ANALYSIS})
        if not old or old | row != old | {"updated_at": updated_at}:
            touched.add(row).add(old or row)
    upsert(connection, changes, rows)
    add_participants(connection, [(row, person) for row in rows for person in set(people_in(row["details"]))])


def add_participants(connection: Connection, pairs: Iterable[tuple[Mapping[str, Any], str]]) -> None:
    """An index from people to changes. It may hold too many, since the digest decides who is credited."""
    rows = [
        {"repository_id": row["repository_id"], "change_key": row["key"], "person": who, "landed_at": row["landed_at"]}
        for row, who in pairs
    ]
    upsert(connection, participants, rows)


def alter(connection: Connection, repo_id: int, key: str, touched: Touched, **values: Any) -> None:
    row = rows_of(connection, repo_id, [key]).get(key)
    if row and row != row | values:
        touched.add(row)
        this = (changes.c.repository_id == repo_id) & (changes.c.key == key)
        outdated = {"release_known": None} | (_NO_ANALYSIS if "details" in values else {})
        connection.execute(update(changes).where(this).values(values | outdated))


def set_files(connection: Connection, repo_id: int, key: str, files: Sequence[FileChange], touched: Touched) -> None:
    if row := rows_of(connection, repo_id, [key]).get(key):
        alter(connection, repo_id, key, touched, has_files=True, details=row["details"] | {"files": _lists(files)})


def remove(connection: Connection, repo_id: int, keys: Collection[str], touched: Touched) -> None:
    for row in rows_of(connection, repo_id, keys).values():
        touched.add(row)
    connection.execute(delete(changes).where(changes.c.repository_id == repo_id, changes.c.key.in_(keys)))


def without_files(connection: Connection, repo_id: int, since: datetime, now: datetime) -> list[tuple[str, list[str]]]:
    """Keys, newest first, each with the commits whose files are the change's. The last is its own."""
    query = select(changes).where(
        changes.c.repository_id == repo_id,
        changes.c.landed_at >= since,
        ~changes.c.has_files | changes.c.sha.in_(gaps.items(repo_id)),
        changes.c.sha.not_in(gaps.resting(repo_id, now)),
    )
    found = []
    for row in connection.execute(query.order_by(changes.c.landed_at.desc())):
        shas = [sha for sha, _ in row.details["branch_commits"]]
        found.append((row.key, shas if shas[-1:] == [row.sha] else [row.sha]))
    return found


def problems(connection: Connection, installation: int) -> list[tuple[str, str]]:
    """The ids of the changes that are listed plainly, each with its error."""
    query = select(repositories.c.name, changes.c.key, changes.c.problem).join(changes)
    query = query.where(repositories.c.installation_id == installation, changes.c.problem.is_not(None))
    return sorted((row.name + row.key, row.problem) for row in connection.execute(query))


def note_pulls(
    connection: Connection, repo: Repo, pulls: Sequence[ListedPull], last_seen: datetime | None = None
) -> None:
    """Queue those that are new or were updated. Times are in seconds, so one of `last_seen` may have been too."""
    wanted = {pull_key(pull.number): pull for pull in pulls if pull.merged_at >= repo.wanted_since}
    query = select(changes.c.key, changes.c.updated_at).filter_by(repository_id=repo.id)
    known = dict(connection.execute(query.where(changes.c.key.in_(wanted))).all())
    current = {key for key in known if known[key] >= wanted[key].updated_at and wanted[key].updated_at != last_seen}
    queue_pulls(connection, repo.id, [pull for key, pull in wanted.items() if key not in current])


def queue_pulls(connection: Connection, repo_id: int, pulls: Iterable[ListedPull]) -> None:
    in_order = sorted(pulls, key=lambda pull: pull.number)
    rows = [{"repository_id": repo_id, "node_id": pull.node_id, "merged_at": pull.merged_at} for pull in in_order]
    upsert(connection, pending_pulls, rows, newer="merged_at")


def pending(connection: Connection, repo_id: int, since: datetime, now: datetime, limit: int) -> list[str]:
    query = select(pending_pulls.c.node_id).where(
        pending_pulls.c.repository_id == repo_id,
        pending_pulls.c.merged_at >= since,
        pending_pulls.c.node_id.not_in(gaps.resting(repo_id, now)),
    )
    return list(connection.scalars(query.order_by(pending_pulls.c.merged_at.desc()).limit(limit)))


def clear_pending(connection: Connection, repo_id: int, node_ids: Collection[str]) -> None:
    ours = delete(pending_pulls).filter_by(repository_id=repo_id)
    connection.execute(ours.where(pending_pulls.c.node_id.in_(node_ids)))


def to_change(
    row: Row[Any] | LeanRow,
    details: Mapping[str, Any],
    repository: str,
    persons: Mapping[str, Person],
    facts: Facts | None = None,
    read_body: Callable[[Change], str] | None = None,
) -> Change:
    return Change(
        repository=repository,
        number=row.number,
        sha=row.sha,
        title=details["title"],
        body=details["body"],
        author=persons.get(details["author"]),
        landed_at=row.landed_at,
        files=files_in(details),
        labels=tuple(details["labels"]),
        coauthors=tuple(persons[key] for key in details["coauthors"] if key in persons),
        reviewers=tuple(persons[key] for key in details["reviewers"] if key in persons),
        requester=persons.get(details["requester"]),
        closes=tuple(ClosedIssue(*each) for each in details["closes"]),
        commits=details["commits"],
        branch_commits=tuple(BranchCommit(*each) for each in details["branch_commits"]),
        branch=row.branch,
        changelog_lines=tuple(row.changelog_lines or ()),
        released_in=None if row.released_in is None else tuple(row.released_in),
        facts=facts,
        read_body=read_body,
        **{name: details[name] for name in _RARE if name in details},
    )


def files_in(details: Mapping[str, Any]) -> tuple[FileChange, ...]:
    return tuple(FileChange(*each) for each in details["files"])


def _rekey(connection: Connection, installation: int, namesakes: Mapping[str, str], touched: Touched) -> None:
    """Hand over what was recorded under a git identity before we met the person whom it belongs to."""
    if not namesakes:
        return
    ours = select(repositories.c.id).where(repositories.c.installation_id == installation)
    theirs = participants.c.person.in_(namesakes) & participants.c.repository_id.in_(ours)
    found = connection.execute(
        select(changes, participants.c.person).join(participants, TOOK_PART_IN).where(theirs)
    ).all()
    connection.execute(delete(participants).where(theirs))
    for row in found:
        details = row.details | {role: namesakes.get(row.details[role], row.details[role]) for role in _ROLES}
        details |= {role: [namesakes.get(key, key) for key in details[role]] for role in _SHARED_ROLES}
        author = details["requester"] or details["author"]
        alter(connection, row.repository_id, row.key, touched, details=details, author=author)
        add_participants(connection, [(row._asdict(), namesakes[row.person])])
        touched.people.add(namesakes[row.person])


def _with_recorded_text(row: dict[str, Any], old: Mapping[str, Any]) -> dict[str, Any]:
    """A commit's words and files never change, but a name may have been erased from ours."""
    was_titled = read_message(old["details"]["title"]).titled and "imported" not in row["details"]
    kept = ["body", "closes", "branch_commits", "files", *(["title"] if was_titled else [])]
    details = row["details"] | {name: old["details"][name] for name in kept}
    return row | {"has_files": old["has_files"], "details": details}


def _lists(values: Iterable[Any]) -> list[list[Any]]:
    return [list(astuple(value)) for value in values]


def _row(
    repo_id: int, key: str, change: Change, updated_at: datetime | None, keys: Mapping[Person, str]
) -> dict[str, Any]:
    author, requester = (person and keys[person] for person in (change.author, change.requester))
    return {
        "repository_id": repo_id,
        "key": key,
        "number": change.number,
        "sha": change.sha,
        "branch": change.branch,
        "author": requester or author,
        "landed_at": change.landed_at,
        "updated_at": updated_at,
        "may_revert": may_revert(change.title, change.body),
        "has_files": change.number is not None,
        "details": {
            "title": change.title,
            "body": change.body,
            "author": author,
            "requester": requester,
            "coauthors": list(dict.fromkeys(keys[person] for person in change.coauthors if keys[person] != author)),
            "reviewers": list(dict.fromkeys(keys[person] for person in change.reviewers)),
            "files": _lists(change.files),
            "labels": list(change.labels),
            "closes": _lists(change.closes),
            "commits": change.commits,
            "branch_commits": _lists(change.branch_commits),
            **{name: getattr(change, name) for name, usual in _RARE.items() if getattr(change, name) != usual},
        },
    }
