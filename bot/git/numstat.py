"""The files that commits changed, with their lines."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager

from bot.domain.change import FileChange
from bot.git.clone import Clone
from bot.git.source import Report, silent
from bot.parallel import WORKERS

ParentsOf = Mapping[str, Sequence[str]]
"""Commits by id, each with its parents."""
Files = tuple[FileChange, ...]
Paths = dict[str, bool]
"""Those that a change touched, each with whether its file is there afterwards."""

DIFF_TREE = ("diff-tree", "--stdin", "-r", "--root", "--ignore-submodules=none", "--no-ext-diff", "--no-textconv")
_NUMSTAT = (*DIFF_TREE, "--always", "-z", "--numstat", "-M", "-l1000")
_RAW = (*DIFF_TREE, "--always", "-z", "--raw", "--no-abbrev", "--no-renames")
_NO_CONTENT = ""
_SMALLEST_BATCH = 25
_LARGEST_BATCH = 300


@contextmanager
def counting_pool() -> Iterator[Executor]:
    """It leaves a core to Python, whose work would otherwise end last."""
    pool = ThreadPoolExecutor(max(WORKERS - 1, 1))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


class Counting:
    """Git counts each commit against its first parent, in the background until `files` is asked for."""

    def __init__(self, clone: Clone, pool: Executor) -> None:
        self._clone, self._pool = clone, pool
        self._whole = clone.cache.table("files", Files, clone.attributes, clone.shallow_commits)
        self._partial = clone.cache.table("partial", Files, clone.attributes, clone.shallow_commits, clone.objects)
        self._asked: set[str] = set()
        self._begun: set[str] = set()
        self._batches: list[tuple[Future[None], ParentsOf]] = []
        self._guessing: Future[None] | None = None

    def guess(self, *revisions: str) -> None:
        """Begins with these commits of the first parents' line, which are most of those that will be added."""
        listing = "rev-list", "--first-parent", "--min-parents=1", "--parents", *revisions, "--"
        self._guessing = self._pool.submit(lambda: self._begin(parents_in(self._clone.ask(*listing) or "")))

    def add(self, commits: ParentsOf) -> None:
        if self._guessing and not self._guessing.cancel():
            self._guessing.result()
        self._asked.update(commits)
        self._begin(commits)

    def _begin(self, commits: ParentsOf) -> None:
        """Neighbours share a batch: git then unpacks the versions of a file once."""
        new = [sha for sha in commits if not (sha in self._begun or sha in self._whole or sha in self._partial)]
        self._begun.update(new)
        size = min(_LARGEST_BATCH, len(new) // (2 * WORKERS) + _SMALLEST_BATCH)
        for at in range(0, len(new), size):
            batch = {sha: commits[sha] for sha in new[at : at + size]}
            self._batches.append((self._pool.submit(self._count, batch), batch))

    def files(self, progress: Report = silent) -> dict[str, Files]:
        """This thread has nothing else to do now, and takes the batches that are still waiting."""
        done, total = 0, sum(len(batch) for _, batch in self._batches)
        for future, batch in reversed(self._batches):
            if future.cancel():
                self._count(batch)
            else:
                future.result()
            done += len(batch)
            progress(f"{done:,} of {total:,} changes")
        return {sha: table[sha] for table in (self._partial, self._whole) for sha in self._asked if sha in table}

    @property
    def incomplete(self) -> int:
        """How many commits have a file whose content the clone lacks. That is listed with no lines."""
        return len(self._asked.difference(self._whole))

    def _count(self, commits: ParentsOf) -> None:
        """Git gives up at the first missing file. Those are then found first, and it is asked about the rest."""
        clone = self._clone
        self._whole |= _counted(clone, commits)
        if not (rest := {sha: parents for sha, parents in commits.items() if sha not in self._whole}):
            return
        blobs = _changed_blobs(clone, rest)
        present = _present(clone, (blob for paths in blobs.values() for pair in paths.values() for blob in pair))
        for sha, parents in list(rest.items()):
            paths = blobs.get(sha, {})
            missing = [path for path, pair in paths.items() if not present.issuperset(pair)]
            if missing or sha not in blobs:
                others = _counted(clone, {sha: parents}, missing) if len(missing) < min(len(paths), 1000) else {}
                uncounted = (FileChange(path, 0, 0) for path in (missing if others else paths))
                self._partial[sha] = (*others.get(sha, ()), *uncounted)
                del rest[sha]
        self._whole |= _counted(clone, rest)


def changed_paths(clone: Clone, commits: ParentsOf) -> Mapping[str, Paths]:
    """Git lists paths many times faster than it counts lines."""
    known = clone.cache.table("paths", Paths, clone.shallow_commits)
    blobs = _changed_blobs(clone, {sha: parents for sha, parents in commits.items() if sha not in known})
    known |= {sha: {path: new != _NO_CONTENT for path, (_, new) in own.items()} for sha, own in blobs.items()}
    return known


def parents_in(listing: str) -> ParentsOf:
    """From `rev-list --parents`."""
    return {sha: parents for sha, *parents in map(str.split, listing.splitlines())}


def pairs(commits: ParentsOf) -> Iterator[str]:
    """As `diff-tree` reads them."""
    return (" ".join([sha, *parents[:1]]) for sha, parents in commits.items())


def _counted(clone: Clone, commits: ParentsOf, without: Sequence[str] = ()) -> dict[str, Files]:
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
    """For each commit, each changed path with the ids of its old and new content. It reads neither."""
    if not commits or (finished := clone.attempt(*_RAW, lines=pairs(commits))).returncode:
        return {}  # the clone may lack even the folders
    blobs: dict[str, dict[str, list[str]]] = {}
    fields = iter(finished.stdout.decode(errors="replace").split("\0")[:-1])
    for entry in fields:
        if not entry.startswith(":"):
            current = blobs[entry] = {}
            continue
        old_mode, new_mode, old, new, _ = entry[1:].split()
        sides = ((old_mode, old), (new_mode, new))
        current[next(fields)] = [_NO_CONTENT if mode in ("000000", "160000") else blob for mode, blob in sides]
    return blobs


def _present(clone: Clone, blobs: Iterable[str]) -> set[str]:
    """Unlike `cat-file`, `rev-list` can be asked about an object without trying to fetch it."""
    options = "--objects", "--missing=allow-any", "--ignore-missing", "--stdin"
    listing = clone.attempt("rev-list", *options, lines=filter(None, blobs))
    return {_NO_CONTENT, *re.findall(r"[0-9a-f]{40,}", listing.stdout.decode())}
