"""Recording commits and pull requests, and tying each to the change that it belongs to."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, false, select, update

from bot.domain.change import Change
from bot.domain.github_records import Landed, ListedPull
from bot.store import changes, repositories
from bot.store.change_queries import participants_of
from bot.store.changes import Touched, pull_key
from bot.store.database import upsert
from bot.store.rows import Reading, Repo
from bot.store.tables import changes as changes_table
from bot.store.tables import commits
from bot.text.globs import matches_name

OF_A_TAG = "refs/tags/"
"""Begins the `branch` of commits that were read only because a tag contains them."""
_SAME_TIME = timedelta(minutes=5)
_SAME_MERGE = timedelta(seconds=30)
_CHUNK = 500


def known(connection: Connection, repo_id: int, branch: str | None, shas: Collection[str]) -> set[str]:
    """Those recorded on that branch or on the default one."""
    return {row.sha for row in rows_of(connection, repo_id, shas) if row.branch in (None, branch)}


def numbers_of_copies(connection: Connection, repo_id: int) -> dict[str, int]:
    """By key, the pull request that each commit names which was pushed to another branch than the default one."""
    pushed = commits.c.branch.is_not(None) & commits.c.change_key.startswith("@")
    rows = connection.execute(select(commits).where(commits.c.repository_id == repo_id, pushed))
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


def drop_unconfirmed(connection: Connection, repo_id: int, since: datetime, touched: Touched) -> None:
    _drop(connection, repo_id, commits.c.shape.is_(None) & (commits.c.landed_at >= since), touched)


def save(
    connection: Connection, repo: Repo, line: Sequence[Landed], heirs: dict[str, Row[Any]], touched: Touched
) -> None:
    """`line` is newest first. `heirs` are what `drop_rewritten` gave."""
    # A rebase stamps even the oldest commits with today's date.
    oldest_heir = max((index for index, each in enumerate(line) if each.change.sha in heirs), default=len(line))
    line = [
        replace(each, change=replace(each.change, landed_at=each.authored_at)) if index > oldest_heir else each
        for index, each in enumerate(line)
    ]
    for start in range(0, len(line), _CHUNK):
        _save(connection, repo, line[start : start + _CHUNK], heirs, touched)


def _save(
    connection: Connection, repo: Repo, line: Sequence[Landed], heirs: dict[str, Row[Any]], touched: Touched
) -> None:
    shas = [each.change.sha for each in line]
    before = heirs | {row.sha: row for row in rows_of(connection, repo.id, shas)}
    rows = []
    obsolete: list[str] = []
    moved: dict[str, ListedPull] = {}
    reshaped: set[str] = set()
    direct: dict[str, tuple[Change, datetime | None]] = {}
    for landed in line:
        old = before.get(landed.change.sha)
        row = _row(repo.id, landed, old)
        rows.append(row)
        key = row["change_key"]
        if old and old.change_key != key and old.change_key.startswith("@"):
            obsolete.append(old.change_key)
        if old and all(row[name] == getattr(old, name) for name in ("change_key", "landed_at", "branch", "shape")):
            continue
        if landed.carries:
            obsolete += [key, *_made_by(connection, repo.id, landed)]
        elif landed.pull:
            moved[key] = landed.pull
            if old or row["shape"]:
                reshaped.add(key)
        elif key.startswith("@"):
            direct[key] = replace(landed.change, landed_at=row["landed_at"], branch=row["branch"]), None
    upsert(connection, commits, rows)
    changes.remove(connection, repo.id, obsolete, touched)
    _drop_merged_since(connection, repo.id, line, touched)
    changes.save(connection, repo, direct, touched)
    changes.note_pulls(connection, repo, [each.pull for each in line if each.pull and not each.carries])
    _queue_again(connection, repo.id, moved, reshaped, {each.change.sha for each in line if each.pull})
    if loose := [each for each, row in zip(line, rows, strict=True) if row["change_key"] in direct]:
        # Just recorded as changes of their own, some may belong to a recorded pull request.
        claimed = changes_table.c.key.in_([pull_key(each.claimed_number) for each in loose if each.claimed_number])
        merged_as = changes_table.c.sha.in_([each.change.sha for each in loose])
        near = _near(changes_table.c.landed_at, [each.change.landed_at for each in loose])
        _tie(connection, repo.id, claimed | merged_as | near, touched)


def _queue_again(
    connection: Connection, repo_id: int, pulls: dict[str, ListedPull], reshaped: set[str], shas: Collection[str]
) -> None:
    """Those pull requests that were recorded before their commits told more."""
    recorded = changes.rows_of(connection, repo_id, pulls)
    outdated = [key for key, row in recorded.items() if key in reshaped or row["branch"] or row["sha"] not in shas]
    changes.queue_pulls(connection, repo_id, [pulls[key] for key in outdated])


def _drop_merged_since(connection: Connection, repo_id: int, line: Sequence[Landed], touched: Touched) -> None:
    """Commits that counted singly on another branch, which has now been merged as one change."""
    merged = [commit.sha for each in line for commit in each.change.branch_commits if commit.sha != each.change.sha]
    for start in range(0, len(merged), _CHUNK):
        these = commits.c.sha.in_(merged[start : start + _CHUNK])
        _drop(connection, repo_id, these & commits.c.branch.is_not(None), touched)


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


def _made_by(connection: Connection, repo_id: int, merge: Landed) -> list[str]:
    """The key of the recorded pull request that this merge closed, though GitHub has not tied the two."""
    named = changes.rows_of(connection, repo_id, [pull_key(merge.claimed_number)] if merge.claimed_number else [])
    return [key for key, row in named.items() if row["sha"] == merge.change.sha]


def _drop(connection: Connection, repo_id: int, which: ColumnElement[bool], touched: Touched) -> None:
    """Forget these commits, and the changes that were nothing more."""
    these = (commits.c.repository_id == repo_id) & which
    pushed = select(commits.c.change_key).where(these, commits.c.change_key.startswith("@"))
    for key in connection.scalars(pushed).all():
        changes.remove(connection, repo_id, [key], touched)
    connection.execute(delete(commits).where(these))


def drop_rewritten(
    connection: Connection, repo_id: int, branch: str | None, line: Sequence[Landed], touched: Touched
) -> dict[str, Row[Any]]:
    """Forget the branch's commits that `line` lacks. Returns, for each new commit that replaces one, the old row."""
    ours = (commits.c.repository_id == repo_id) & (commits.c.branch == branch)
    stored = connection.execute(select(commits).where(ours).order_by(commits.c.landed_at.desc())).all()
    stored_shas, shas = {row.sha for row in stored}, {each.change.sha for each in line}
    arrivals = defaultdict(list)
    for landed in line:
        if landed.change.sha not in stored_shas:
            arrivals[landed.fingerprint].append(landed.change.sha)
    heirs = {}
    for row in stored:
        if row.sha in shas:
            continue
        connection.execute(delete(commits).where(ours, commits.c.sha == row.sha))
        if arrivals[row.fingerprint]:
            heirs[arrivals[row.fingerprint].pop(0)] = row
        elif row.change_key.startswith("@"):
            changes.remove(connection, repo_id, [row.change_key], touched)
    for sha, row in reversed(heirs.items()):
        changes.alter(connection, repo_id, row.change_key, touched, sha=sha)
    return heirs


def rows_of(connection: Connection, repo_id: int, shas: Collection[str]) -> Sequence[Row[Any]]:
    return connection.execute(select(commits).where(commits.c.repository_id == repo_id, commits.c.sha.in_(shas))).all()


def save_pulls(
    connection: Connection,
    repo: Repo,
    pulls: Sequence[tuple[ListedPull, Change]],
    counted: Collection[str],
    touched: Touched,
) -> None:
    """`counted` has the globs of the branches that count beside the default one."""
    default_branch = repositories.reading(connection, repo.id, lock=True).default_branch
    keys = [pull_key(listed.number) for listed, _ in pulls]
    theirs = commits.c.change_key.in_(keys) | commits.c.sha.in_([change.sha for _, change in pulls])
    query = select(commits).where(commits.c.repository_id == repo.id, theirs).order_by(commits.c.landed_at)
    found = connection.execute(query).all()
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
    changes.save(connection, repo, recorded, touched)
    _tie(connection, repo.id, changes_table.c.key.in_(keys), touched)
    _share_parts(connection, repo.id, [change for change, _ in recorded.values()])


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


def _share_parts(connection: Connection, repo_id: int, pulls: Sequence[Change]) -> None:
    """Whoever's digest holds a pull request needs those merged into it too, to leave out their lines."""
    hosts = {pull_key(pull.part_of or pull.number or 0) for pull in pulls}
    span = _near(commits.c.landed_at, [pull.landed_at for pull in pulls]) if pulls else false()
    for part in connection.execute(select(commits).where(commits.c.repository_id == repo_id, span)).all():
        if (host := pull_key((part.shape or {}).get("part_of", 0))) in hosts:
            row = {"repository_id": repo_id, "key": part.change_key, "landed_at": part.landed_at}
            changes.add_participants(connection, [(row, each) for each in participants_of(connection, repo_id, host)])


def _tie(connection: Connection, repo_id: int, which: ColumnElement[bool], touched: Touched) -> None:
    """Count under these pull requests the commits that GitHub has not tied to them: not yet, or not since a rewrite."""
    table, ours = changes_table, commits.c.repository_id == repo_id
    merged = select(table).where(table.c.repository_id == repo_id, table.c.number.is_not(None))
    if not (pulls := connection.execute(merged.where(which)).all()):
        return
    its_change = (table.c.repository_id == repo_id) & (table.c.key == commits.c.change_key)
    loose = select(commits, table.c.details).join(table, its_change)
    named = commits.c.sha.in_([p.sha for p in pulls]) | commits.c.claimed_number.in_([p.number for p in pulls])
    near = _near(commits.c.landed_at, [pull.landed_at for pull in pulls])
    for row in connection.execute(loose.where(ours, table.c.number.is_(None), named | near)).all():
        if pull := next((pull for pull in pulls if _brought(pull, row)), None):
            changes.remove(connection, repo_id, [row.change_key], touched)
            connection.execute(update(commits).where(ours, commits.c.sha == row.sha).values(change_key=pull.key))
            if pull.branch and not row.branch:
                changes.alter(connection, repo_id, pull.key, touched, branch=None, landed_at=row.landed_at)


def _near(column: ColumnElement[datetime], times: Sequence[datetime]) -> ColumnElement[bool]:
    return column.between(min(times) - _SAME_TIME, max(times) + _SAME_TIME)


def _brought(pull: Row[Any], commit: Row[Any]) -> bool:
    title, gap = commit.details["title"], abs(pull.landed_at - commit.landed_at)
    # A number alone proves nothing: it may be another repository's.
    squashed = commit.claimed_number == pull.number and (gap < _SAME_TIME or pull.details["title"].strip() == title)
    rebased = gap < _SAME_MERGE and any(title == own for _, own in pull.details["branch_commits"][:-1])
    return bool(pull.sha == commit.sha or (pull.branch == commit.branch and (squashed or rebased)))
