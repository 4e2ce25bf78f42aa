"""Recording commits and pull requests, and tying each to the change that it belongs to."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, false, select, update

from bot.domain.change import Change
from bot.domain.github_records import Landed, ListedPull
from bot.groups import grouped
from bot.store import repositories
from bot.store.change_queries import participants_of
from bot.store.changes import ChangeWriter, add_participants, pull_key
from bot.store.database import Among, find, upsert
from bot.store.rows import Reading, Repo
from bot.store.tables import changes, commits
from bot.text.globs import matches_name

OF_A_TAG = "refs/tags/"
"""Begins the `branch` of commits that were read only because a tag contains them."""
_SAME_TIME = timedelta(minutes=5)
_SAME_MERGE = timedelta(seconds=30)
_CHUNK = 500
_OLDEST_FIRST = select(commits).order_by(commits.c.landed_at)


def known(connection: Connection, repo_id: int, branch: str | None, shas: Collection[str]) -> set[str]:
    """Those recorded on that branch or on the default one."""
    return {row.sha for row in rows_of(connection, repo_id, shas) if row.branch in (None, branch)}


def rows_of(connection: Connection, repo_id: int, shas: Collection[str]) -> Sequence[Row[Any]]:
    return find(connection, commits, repository_id=repo_id, sha=list(shas)).all()


def numbers_of_copies(connection: Connection, repo_id: int) -> dict[str, int]:
    """By key, the pull request that each commit names which was pushed to another branch than the default one."""
    pushed = commits.c.branch.is_not(None) & commits.c.change_key.startswith("@")
    rows = find(connection, commits, pushed, repository_id=repo_id)
    return {row.change_key: row.claimed_number for row in rows if row.claimed_number is not None}


def last_before(connection: Connection, repo_id: int, moment: datetime) -> str | None:
    """The default branch's head at that time."""
    on_line = commits.c.branch.is_(None) & (commits.c.via.is_(None) | (commits.c.via == commits.c.sha))
    query = select(commits.c.sha).where(commits.c.repository_id == repo_id, commits.c.landed_at < moment, on_line)
    return connection.scalars(query.order_by(commits.c.landed_at.desc(), commits.c.sha).limit(1)).first()


def has_whole_history(connection: Connection, repo: Repo, reading: Reading) -> bool:
    since = repo.read_since
    return reading.frontier == {} and since is not None and not last_before(connection, repo.id, since)


def unconfirm(connection: Connection, repo_id: int) -> None:
    """Each change is then recorded anew when its commit is next read."""
    connection.execute(update(commits).where(commits.c.repository_id == repo_id).values(shape=None))


class Writer(ChangeWriter):
    """Also writes the repository's commits."""

    def save_line(self, line: Sequence[Landed], heirs: dict[str, Row[Any]]) -> None:
        """`line` is newest first. `heirs` are what `drop_rewritten` gave."""
        # A rebase stamps even the oldest commits with today's date.
        oldest_heir = max((index for index, each in enumerate(line) if each.change.sha in heirs), default=len(line))
        line = [
            replace(each, change=replace(each.change, landed_at=each.authored_at)) if index > oldest_heir else each
            for index, each in enumerate(line)
        ]
        for start in range(0, len(line), _CHUNK):
            self._save_commits(line[start : start + _CHUNK], heirs)

    def drop_unconfirmed(self, since: datetime) -> None:
        self._drop(commits.c.shape.is_(None), commits.c.landed_at >= since)

    def drop_rewritten(self, branch: str | None, line: Sequence[Landed]) -> dict[str, Row[Any]]:
        """Forget the branch's commits that `line` lacks. Returns the old row of each that replaces one."""
        ours = select(commits).filter_by(repository_id=self.repo.id, branch=branch)
        stored = {row.sha: row for row in self.connection.execute(ours.order_by(commits.c.landed_at.desc()))}
        arrivals = grouped((each.fingerprint, each.change.sha) for each in line if each.change.sha not in stored)
        shas, heirs = {each.change.sha for each in line}, {}
        for row in (row for sha, row in stored.items() if sha not in shas):
            self.delete(commits, commits.c.sha == row.sha)
            if arrivals[row.fingerprint]:
                heirs[arrivals[row.fingerprint].pop(0)] = row
            elif row.change_key.startswith("@"):
                self.remove([row.change_key])
        for sha, row in reversed(heirs.items()):
            self.alter(row.change_key, sha=sha)
        return heirs

    def save_pulls(self, pulls: Sequence[tuple[ListedPull, Change]], counted: Collection[str]) -> None:
        """`counted` has the globs of the branches that count beside the default one."""
        default_branch = repositories.reading(self.connection, self.repo.id, lock=True).default_branch
        keys = [pull_key(listed.number) for listed, _ in pulls]
        theirs = commits.c.change_key.in_(keys) | commits.c.sha.in_([change.sha for _, change in pulls])
        found = find(self.connection, _OLDEST_FIRST, theirs, repository_id=self.repo.id).all()
        recorded: dict[str, tuple[Change, datetime | None]] = {}
        for key, (listed, change) in zip(keys, pulls, strict=True):
            rows = [row for row in found if row.change_key == key]
            merges = [*rows, *(row for row in found if row.sha == change.sha and row.claimed_number == change.number)]
            if any(row.shape and row.shape.get("carries") for row in merges):
                continue
            base = change.branch or ""
            if rows:
                change = _as_landed(change, rows, base == default_branch or matches_name(base, counted))
            elif base == default_branch:
                change = replace(change, branch=None)
            recorded[key] = change, listed.updated_at
        self.save(recorded)
        self._tie(changes.c.key.in_(keys))
        self._share_parts([change for change, _ in recorded.values()])

    def _save_commits(self, line: Sequence[Landed], heirs: dict[str, Row[Any]]) -> None:
        before = heirs | {row.sha: row for row in self.find(commits, sha=[each.change.sha for each in line])}
        rows = []
        obsolete: list[str] = []
        moved: dict[str, ListedPull] = {}
        reshaped: set[str] = set()
        direct: dict[str, tuple[Change, datetime | None]] = {}
        for landed in line:
            old = before.get(landed.change.sha)
            row = _row(self.repo.id, landed, old)
            rows.append(row)
            key = row["change_key"]
            if old and old.change_key != key and old.change_key.startswith("@"):
                obsolete.append(old.change_key)
            if old and all(row[name] == getattr(old, name) for name in ("change_key", "landed_at", "branch", "shape")):
                continue
            if landed.carries:
                obsolete += [key, *self._made_by(landed)]
            elif landed.pull:
                moved[key] = landed.pull
                if old or row["shape"]:
                    reshaped.add(key)
            elif key.startswith("@"):
                direct[key] = replace(landed.change, landed_at=row["landed_at"], branch=row["branch"]), None
        upsert(self.connection, commits, rows)
        self.remove(obsolete)
        # Commits that counted singly on another branch, which has now been merged as one change.
        merged = [own.sha for each in line for own in each.change.branch_commits if own.sha != each.change.sha]
        self._drop(commits.c.branch.is_not(None), Among(commits.c.sha, merged))
        self.save(direct)
        self.note_pulls([each.pull for each in line if each.pull and not each.carries])
        self._queue_again(moved, reshaped, {each.change.sha for each in line if each.pull})
        if loose := [each for each, row in zip(line, rows, strict=True) if row["change_key"] in direct]:
            # Just recorded as changes of their own, some may belong to a recorded pull request.
            claimed = changes.c.key.in_([pull_key(each.claimed_number) for each in loose if each.claimed_number])
            merged_as = changes.c.sha.in_([each.change.sha for each in loose])
            self._tie(claimed | merged_as | _near(changes.c.landed_at, [each.change.landed_at for each in loose]))

    def _queue_again(self, pulls: dict[str, ListedPull], reshaped: set[str], shas: Collection[str]) -> None:
        """Those pull requests that were recorded before their commits told more."""
        recorded = self.find(changes, key=pulls)
        self.queue_pulls(pulls[row.key] for row in recorded if row.key in reshaped or row.branch or row.sha not in shas)

    def _made_by(self, merge: Landed) -> list[str]:
        """The key of the recorded pull request that this merge closed, though GitHub has not tied the two."""
        named = [pull_key(merge.claimed_number)] if merge.claimed_number else []
        return [row.key for row in self.find(changes, key=named) if row.sha == merge.change.sha]

    def _drop(self, *tests: ColumnElement[bool]) -> None:
        """Forget these commits, and the changes that were nothing more."""
        for row in self.find(commits, commits.c.change_key.startswith("@"), *tests):
            self.remove([row.change_key])
        self.delete(commits, *tests)

    def _share_parts(self, pulls: Sequence[Change]) -> None:
        """Whoever's digest holds a pull request needs those merged into it too, to leave out their lines."""
        hosts = {pull_key(pull.part_of or pull.number or 0) for pull in pulls}
        span = _near(commits.c.landed_at, [pull.landed_at for pull in pulls]) if pulls else false()
        for part in self.find(commits, span):
            if (host := pull_key((part.shape or {}).get("part_of", 0))) in hosts:
                row = {"repository_id": self.repo.id, "key": part.change_key, "landed_at": part.landed_at}
                persons = participants_of(self.connection, self.repo.id, host)
                add_participants(self.connection, [(row, each) for each in persons])

    def _tie(self, which: ColumnElement[bool]) -> None:
        """Count under these pull requests the commits that GitHub has not tied to them, yet or since a rewrite."""
        if not (pulls := self.find(changes, changes.c.number.is_not(None), which)):
            return
        its_change = (changes.c.repository_id == self.repo.id) & (changes.c.key == commits.c.change_key)
        loose = select(commits, changes.c.details).join(changes, its_change).where(changes.c.number.is_(None))
        named = commits.c.sha.in_([p.sha for p in pulls]) | commits.c.claimed_number.in_([p.number for p in pulls])
        near = _near(commits.c.landed_at, [pull.landed_at for pull in pulls])
        for row in self.connection.execute(loose.where(commits.c.repository_id == self.repo.id, named | near)).all():
            if pull := next((pull for pull in pulls if _brought(pull, row)), None):
                self.remove([row.change_key])
                self.update(commits, commits.c.sha == row.sha, change_key=pull.key)
                if pull.branch and not row.branch:
                    self.alter(pull.key, branch=None, landed_at=row.landed_at)


def _row(repo_id: int, landed: Landed, old: Row[Any] | None) -> dict[str, Any]:
    change = landed.change
    # A commit stays where it was first counted, until it reaches the default branch.
    stays = old and old.shape is not None and change.branch is not None and not (old.branch or "").startswith(OF_A_TAG)
    shape = {"carries": landed.carries or None, "part_of": change.part_of, "imported": change.imported}
    return {
        "repository_id": repo_id,
        "sha": change.sha,
        "change_key": _key(landed, old),
        "fingerprint": landed.fingerprint,
        "claimed_number": landed.claimed_number,
        "landed_at": min(old.landed_at, change.landed_at) if old else change.landed_at,
        "branch": old.branch if old and stays else change.branch,
        "via": old.via if old and stays else landed.via,
        "shape": {name: value for name, value in shape.items() if value is not None},
    }


def _key(landed: Landed, old: Row[Any] | None) -> str:
    if landed.pull:
        return pull_key(landed.pull.number)
    # An octopus merge was once recorded under one of its pull requests, which must not go with it.
    is_batch = landed.carries and landed.claimed_number is None
    return old.change_key if old and not (is_batch and old.change_key.startswith("#")) else f"@{landed.change.sha}"


def _as_landed(pull: Change, rows: Sequence[Row[Any]], is_base_counted: bool) -> Change:
    """What the commits tell of a pull request and GitHub's record of it does not."""
    last = rows[-1]
    shape = last.shape or {}
    return replace(
        pull,
        # After a force-push, GitHub still names the commit that is gone.
        sha=pull.sha if any(row.sha == pull.sha for row in rows) else last.sha,
        # Merged into a branch that does not count, it landed when that branch did.
        landed_at=pull.landed_at if is_base_counted else max(pull.landed_at, last.landed_at),
        branch=last.branch,
        part_of=shape.get("part_of"),
        imported=shape.get("imported"),
        coauthors=() if "imported" in shape else pull.coauthors,
    )


def _near(column: ColumnElement[datetime], times: Sequence[datetime]) -> ColumnElement[bool]:
    return column.between(min(times) - _SAME_TIME, max(times) + _SAME_TIME)


def _brought(pull: Row[Any], commit: Row[Any]) -> bool:
    title, gap = commit.details["title"], abs(pull.landed_at - commit.landed_at)
    # A number alone proves nothing: it may be another repository's.
    squashed = commit.claimed_number == pull.number and (gap < _SAME_TIME or pull.details["title"].strip() == title)
    rebased = gap < _SAME_MERGE and any(title == own for _, own in pull.details["branch_commits"][:-1])
    return bool(pull.sha == commit.sha or (pull.branch == commit.branch and (squashed or rebased)))
