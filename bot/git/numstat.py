"""The files that commits changed, with their lines."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from bot.domain.change import FileChange
from bot.git.clone import Clone
from bot.git.source import Report, silent
from bot.parallel import WORKERS

ParentsOf = Mapping[str, Sequence[str]]
"""Commits by id, each with its parents."""

DIFF_TREE = ("diff-tree", "--stdin", "-r", "--root", "--ignore-submodules=none", "--no-ext-diff", "--no-textconv")
_NUMSTAT = (*DIFF_TREE, "--always", "-z", "--numstat", "-M", "-l1000")
_RAW = (*DIFF_TREE, "--always", "-z", "--raw", "--no-abbrev", "--no-renames")
_SMALLEST_BATCH = 10
_LARGEST_BATCH = 200


@dataclass
class Stats:
    files: dict[str, tuple[FileChange, ...]] = field(default_factory=dict)
    incomplete: set[str] = field(default_factory=set)
    """Commits with a file whose content the clone lacks. It is listed with no lines."""


@contextmanager
def counting_pool() -> Iterator[Executor]:
    pool = ThreadPoolExecutor(WORKERS)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


class Counting:
    """Git counts in the background until `stats` is asked for."""

    def __init__(self, clone: Clone, pool: Executor) -> None:
        self._clone, self._pool = clone, pool
        self._asked: set[str] = set()
        self._batches: list[Future[Stats]] = []

    def add(self, commits: ParentsOf) -> None:
        new = [(sha, parents) for sha, parents in commits.items() if sha not in self._asked]
        self._asked.update(commits)
        _known(self._clone)  # Threads must not load it at once.
        size = min(_LARGEST_BATCH, len(new) // WORKERS + _SMALLEST_BATCH)
        for at in range(0, len(new), size):
            self._batches.append(self._pool.submit(_count_lines, self._clone, dict(new[at : at + size])))

    def stats(self, progress: Report = silent) -> Stats:
        total = Stats()
        for stats in map(Future.result, self._batches):
            total.files |= stats.files
            total.incomplete |= stats.incomplete
            progress(f"{len(total.files):,} of {len(self._asked):,} changes")
        return total


def _count_lines(clone: Clone, commits: ParentsOf) -> Stats:
    """Each commit against its first parent. One that has none is not cached, since a shallow clone may gain it."""
    known = _known(clone)
    stats = Stats({sha: known[sha] for sha, parents in commits.items() if parents and sha in known})
    stats.files |= _counted(clone, {sha: commits[sha] for sha in commits if sha not in stats.files})
    if rest := {sha: commits[sha] for sha in commits if sha not in stats.files}:
        _count_around_gaps(clone, rest, stats)
    known |= {sha: stats.files[sha] for sha in commits if commits[sha] and sha not in stats.incomplete}
    return stats


def changed_paths(clone: Clone, commits: ParentsOf) -> Mapping[str, list[str]]:
    """Git lists the paths of a commit many times faster than it counts their lines."""
    known = clone.cache.table("paths", list[str], clone.shallow_commits)
    blobs = _changed_blobs(clone, {sha: parents for sha, parents in commits.items() if sha not in known})
    known |= {sha: list(paths) for sha, paths in blobs.items()}
    return known


def _known(clone: Clone) -> dict[str, tuple[FileChange, ...]]:
    return clone.cache.table("files", tuple[FileChange, ...], clone.attributes)


def _count_around_gaps(clone: Clone, commits: ParentsOf, stats: Stats) -> None:
    """Git gives up at the first missing file, so find those first and ask about the rest."""
    blobs = _changed_blobs(clone, commits)
    present = _present(clone, (blob for paths in blobs.values() for pair in paths.values() for blob in pair))
    whole = {}
    for sha, parents in commits.items():
        paths = blobs.get(sha)
        missing = [path for path, pair in (paths or {}).items() if not present.issuperset(pair)]
        if paths is not None and not missing:
            whole[sha] = parents
            continue
        others = _counted(clone, {sha: parents}, missing) if len(missing) < min(len(paths or ()), 1000) else {}
        uncounted = missing if others else paths or ()
        stats.files[sha] = (*others.get(sha, ()), *(FileChange(path, 0, 0) for path in uncounted))
        stats.incomplete.add(sha)
    stats.files |= _counted(clone, whole)
    stats.incomplete |= whole.keys() - stats.files.keys()


def pairs(commits: ParentsOf) -> Iterator[str]:
    """As `diff-tree` reads them."""
    return (" ".join([sha, *parents[:1]]) for sha, parents in commits.items())


def _counted(clone: Clone, commits: ParentsOf, without: Sequence[str] = ()) -> dict[str, tuple[FileChange, ...]]:
    """Those that git finished."""
    if not commits:
        return {}
    finished = clone.attempt(*_NUMSTAT, "--", *(f":(exclude,literal){path}" for path in without), lines=pairs(commits))
    files: dict[str, list[FileChange]] = {}
    fields = iter(finished.stdout.decode(errors="replace").split("\0")[:-1])
    for entry in fields:
        if "\t" not in entry:
            current = files[entry] = []
            continue
        added, deleted, path = entry.split("\t", 2)
        if not path:
            _, path = next(fields, ""), next(fields, "")  # renamed: the old name, then the new
        current.append(FileChange(path, 0, 0) if added == "-" else FileChange(path, int(added), int(deleted)))
    return {sha: tuple(files.get(sha, ())) for sha in (list(files)[:-1] if finished.returncode else commits)}


def _changed_blobs(clone: Clone, commits: ParentsOf) -> dict[str, dict[str, list[str]]]:
    """For each commit, each changed path with the contents that counting its lines needs. It reads none of them."""
    finished = clone.attempt(*_RAW, lines=pairs(commits))
    if finished.returncode:
        return {}  # the clone lacks even the folders
    blobs: dict[str, dict[str, list[str]]] = {}
    fields = iter(finished.stdout.decode(errors="replace").split("\0")[:-1])
    for entry in fields:
        if not entry.startswith(":"):
            current = blobs[entry] = {}
            continue
        old_mode, new_mode, old, new, _ = entry[1:].split()
        sides = ((old_mode, old), (new_mode, new))
        current[next(fields)] = [blob for mode, blob in sides if mode not in ("000000", "160000")]
    return blobs


def _present(clone: Clone, blobs: Iterable[str]) -> set[str]:
    """Unlike `cat-file`, `rev-list` can be asked about an object without trying to fetch it."""
    listing = clone.attempt("rev-list", "--objects", "--missing=allow-any", "--ignore-missing", "--stdin", lines=blobs)
    return set(re.findall(r"[0-9a-f]{40,}", listing.stdout.decode()))
