"""Recording changes. A change's key is its number, or the first id that its commit had."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Table, bindparam, delete, select, update

from bot.analysis.group.reverts import may_revert
from bot.domain.change import BranchCommit, Change, ClosedIssue, FileChange, Person, Release
from bot.domain.facts import Facts
from bot.domain.github_records import ListedPull
from bot.history.aliases import own_aliases
from bot.history.commit_messages import read_message
from bot.store import gaps, people
from bot.store.database import find, upsert, values_of
from bot.store.rows import Repo
from bot.store.tables import changes, participants, pending_pulls, repositories

ChangeId = tuple[int, str]
"""Its repository and its key."""
TEXTS = ("title", "body", "closes", "branch_commits", "milestone")
TOOK_PART_IN = (participants.c.repository_id == changes.c.repository_id) & (participants.c.change_key == changes.c.key)
_ROLES = ("author", "requester")
_SHARED_ROLES = ("coauthors", "reviewers")
_RARE = {"advisory_merge": False, "part_of": None, "imported": None, "problem": None, "milestone": None}
"""Fields that are stored only where they differ from these values."""
UPDATE_ONE = update(changes).where(changes.c.repository_id == bindparam("repo"), changes.c.key == bindparam("which"))
_UPDATED = select(changes.c.key, changes.c.updated_at)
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

    id: ChangeId
    number: int | None
    sha: str
    branch: str | None
    landed_at: datetime
    changelog_lines: list[str] | None
    released_in: list[str] | None
    analysis_version: str | None
    analysis: bytes | None


def pull_key(number: int) -> str:
    return f"#{number}"


def people_in(details: Mapping[str, Any]) -> list[str]:
    keys = [details[role] for role in _ROLES] + [key for role in _SHARED_ROLES for key in details[role]]
    return [key for key in keys if key]


def rows_of(connection: Connection, repo_id: int, keys: Collection[str]) -> dict[str, dict[str, Any]]:
    return {row.key: row._asdict() for row in find(connection, changes, repository_id=repo_id, key=list(keys))}


@dataclass
class ChangeWriter:
    """Writes one repository's changes in one transaction."""

    connection: Connection
    repo: Repo
    touched: Touched = field(default_factory=Touched)

    def rows_of(self, keys: Collection[str]) -> dict[str, dict[str, Any]]:
        return rows_of(self.connection, self.repo.id, keys)

    def save(self, recorded: Mapping[str, tuple[Change, datetime | None]]) -> None:
        """Each comes with the time that GitHub last updated it; a direct commit has none, nor yet its files."""
        keys = self._save_people([change for change, _ in recorded.values()])
        before, erased = self.rows_of(recorded), people.erased_names(self.connection)
        rows: list[dict[str, Any]] = []
        for key, (change, updated_at) in recorded.items():
            row, old = _row(self.repo.id, key, change, updated_at, keys), before.get(key)
            row["details"] |= {name: erased.unnamed(row["details"][name]) for name in TEXTS if name in row["details"]}
            if old and updated_at and old["updated_at"] > updated_at:
                continue
            if old and not updated_at:
                row = _with_recorded_text(row, old)
            # Reading a change again keeps its analysis, unless something in it has changed.
            analysed = old if old and old["details"] == row["details"] else _NO_ANALYSIS
            rows.append(row | {"release_known": None} | {name: analysed[name] for name in _NO_ANALYSIS})
            if not old or old | row != old | {"updated_at": updated_at}:
                self.touched.add(row).add(old or row)
        upsert(self.connection, changes, rows)
        add_participants(self.connection, [(row, who) for row in rows for who in set(people_in(row["details"]))])

    def alter(self, key: str, /, **values: Any) -> None:
        if row := self.rows_of([key]).get(key):
            alter(self.connection, row, self.touched, **values)

    def set_files(self, key: str, files: Sequence[FileChange]) -> None:
        if row := self.rows_of([key]).get(key):
            alter(self.connection, row, self.touched, has_files=True, details=row["details"] | {"files": _lists(files)})

    def set_releases(self, found: Mapping[str, Sequence[Release] | None]) -> None:
        values = {}
        for key, own in found.items():
            tags = None if own is None else [release.tag for release in own]
            values[key] = {"released_in": tags, "released_at": own[0].published_at if own else None}
        self._set(values, release_known=True)

    def place_anew(self) -> None:
        """Has the ledger asked again about each change."""
        self.update(changes, release_known=None)

    def doubt_unreleased(self) -> None:
        """What was unreleased when it was last placed may be in a release that has come out since."""
        stale = changes.c.release_known.is_(None), changes.c.released_at.is_(None), changes.c.released_in.is_not(None)
        keys = values_of(self.connection, changes.c.key, *stale, repository_id=self.repo.id)
        self._set({key: {"released_in": None} for key in keys})

    def set_lines(self, found: Mapping[str, Sequence[str]]) -> None:
        erased = people.erased_names(self.connection)
        self._set({key: {"changelog_lines": erased.unnamed(list(lines))} for key, lines in found.items() if lines})
        without = changes.c.key.in_([key for key, lines in found.items() if not lines])
        self.update(changes, without, changelog_lines=[])

    def remove(self, keys: Collection[str]) -> None:
        for row in self.rows_of(keys).values():
            self.touched.add(row)
        self.delete(changes, changes.c.key.in_(keys))

    def note_pulls(self, pulls: Sequence[ListedPull], last_seen: datetime | None = None) -> None:
        """Queue those that are new or were updated. Times are in seconds, so one of `last_seen` may have been too."""
        wanted = {pull_key(pull.number): pull for pull in pulls if pull.merged_at >= self.repo.wanted_since}
        known = find(self.connection, _UPDATED, repository_id=self.repo.id, key=wanted)
        current = {key for key, at in known if at >= wanted[key].updated_at and wanted[key].updated_at != last_seen}
        self.queue_pulls(pull for key, pull in wanted.items() if key not in current)

    def queue_pulls(self, pulls: Iterable[ListedPull]) -> None:
        in_order = sorted(pulls, key=lambda pull: pull.number)
        rows = [{"repository_id": self.repo.id, "node_id": p.node_id, "merged_at": p.merged_at} for p in in_order]
        upsert(self.connection, pending_pulls, rows, newer="merged_at")

    def clear_pending(self, node_ids: Collection[str]) -> None:
        self.delete(pending_pulls, pending_pulls.c.node_id.in_(node_ids))

    def find(self, table: Table, /, *tests: ColumnElement[bool], **wanted: Any) -> Sequence[Row[Any]]:
        """Like `update` and `delete`, among the repository's rows."""
        return find(self.connection, table, *tests, repository_id=self.repo.id, **wanted).all()

    def update(self, table: Table, /, *tests: ColumnElement[bool], **values: Any) -> None:
        self.connection.execute(table.update().filter_by(repository_id=self.repo.id).where(*tests).values(values))

    def delete(self, table: Table, /, *tests: ColumnElement[bool]) -> None:
        self.connection.execute(table.delete().filter_by(repository_id=self.repo.id).where(*tests))

    def _set(self, values: Mapping[str, dict[str, Any]], **flags: bool) -> None:
        for key, row in self.rows_of(values).items():
            if row | values[key] != row:
                self.touched.add(row).add(row | values[key])
        if rows := [{"repo": self.repo.id, "which": key, **own, **flags} for key, own in values.items()]:
            self.connection.execute(UPDATE_ONE, rows)

    def _save_people(self, landed: Sequence[Change]) -> dict[Person, str]:
        """Returns the key that each counts under."""
        roles = ((each.author, each.requester, *each.coauthors, *each.reviewers) for each in landed)
        everyone = [person for persons in roles for person in persons if person]
        people.save(self.connection, self.repo.installation_id, everyone)
        owners = people.namesakes(self.connection, self.repo.installation_id, everyone)
        for alias, key in own_aliases(landed).items():
            if alias not in owners and (owner := owners.get(key, key)) != alias:
                owners = {each: owner if known == alias else known for each, known in owners.items()} | {alias: owner}
        if owners:
            self._rekey(owners)
        return {person: owners.get(person.key, person.key) for person in everyone}

    def _rekey(self, owners: Mapping[str, str]) -> None:
        """Hand over what was recorded under a git identity before we met the person whom it belongs to."""
        ours = select(repositories.c.id).filter_by(installation_id=self.repo.installation_id)
        theirs = participants.c.person.in_(owners) & participants.c.repository_id.in_(ours)
        query = select(changes, participants.c.person).join(participants, TOOK_PART_IN).where(theirs)
        found = self.connection.execute(query).all()
        self.connection.execute(delete(participants).where(theirs))
        for row in found:
            details = row.details | {role: owners.get(row.details[role], row.details[role]) for role in _ROLES}
            details |= {role: [owners.get(key, key) for key in details[role]] for role in _SHARED_ROLES}
            author = details["requester"] or details["author"]
            alter(self.connection, row._asdict(), self.touched, details=details, author=author)
            add_participants(self.connection, [(row._asdict(), owners[row.person])])
            self.touched.people.add(owners[row.person])


def alter(connection: Connection, row: dict[str, Any], touched: Touched, **values: Any) -> None:
    if row != row | values:
        touched.add(row)
        outdated = {"release_known": None} | (_NO_ANALYSIS if "details" in values else {})
        connection.execute(UPDATE_ONE, {"repo": row["repository_id"], "which": row["key"]} | values | outdated)


def add_participants(connection: Connection, pairs: Iterable[tuple[Mapping[str, Any], str]]) -> None:
    """An index from people to changes. It may hold too many, since the digest decides who is credited."""
    rows = [
        {"repository_id": row["repository_id"], "change_key": row["key"], "person": who, "landed_at": row["landed_at"]}
        for row, who in pairs
    ]
    upsert(connection, participants, rows)


def without_files(connection: Connection, repo_id: int, since: datetime, now: datetime) -> list[tuple[str, list[str]]]:
    """Keys, newest first, each with the commits whose files are the change's. The last is its own."""
    lacking = ~changes.c.has_files | changes.c.sha.in_(gaps.items(repo_id))
    due = changes.c.landed_at >= since, lacking, changes.c.sha.not_in(gaps.resting(repo_id, now))
    query, found = select(changes).filter_by(repository_id=repo_id).where(*due), []
    for row in connection.execute(query.order_by(changes.c.landed_at.desc())):
        shas = [sha for sha, _ in row.details["branch_commits"]]
        found.append((row.key, shas if shas[-1:] == [row.sha] else [row.sha]))
    return found


def problems(connection: Connection, installation: int) -> list[tuple[str, str]]:
    """The ids of the changes that are listed plainly, each with its error."""
    query = select(repositories.c.name, changes.c.key, changes.c.problem).join(changes)
    query = query.where(repositories.c.installation_id == installation, changes.c.problem.is_not(None))
    return sorted((row.name + row.key, row.problem) for row in connection.execute(query))


def pending(connection: Connection, repo_id: int, since: datetime, now: datetime, limit: int) -> list[str]:
    due = pending_pulls.c.merged_at >= since, pending_pulls.c.node_id.not_in(gaps.resting(repo_id, now))
    query = select(pending_pulls.c.node_id).filter_by(repository_id=repo_id).where(*due)
    return list(connection.scalars(query.order_by(pending_pulls.c.merged_at.desc()).limit(limit)))


def to_change(
    row: Row[Any] | LeanRow,
    details: Mapping[str, Any],
    repository: str,
    persons: Mapping[str, Person],
    facts: Facts | None = None,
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
        **{name: details[name] for name in _RARE if name in details},
    )


def files_in(details: Mapping[str, Any]) -> tuple[FileChange, ...]:
    return tuple(FileChange(*each) for each in details["files"])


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
