"""A clone's answers about its files, diffs and tags. It never waits, so `answer` runs it without an event loop."""

import re
from collections.abc import Collection, Coroutine, Iterable, Sequence
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar

from bot.domain.change import Change, FileChange, Release
from bot.domain.repository_reader import Diff, NoText, Place, is_place, is_revision, text_of
from bot.git.clone import Clone, counted_branches
from bot.git.numstat import DIFF_TREE, Counting, ParentsOf, counting_pool, pairs, parents_in
from bot.git.source import Source
from bot.history.commits import clean_text, moment
from bot.history.release_tags import read_tag
from bot.text.descriptions import read_description

_T = TypeVar("_T")
_TAG_FIELDS = ("refname:strip=2", "creatordate:unix", "*objecttype", "*objectname", "objectname", "contents")
_SIGNATURE = re.compile(r"^-----BEGIN [A-Z ]+-----$.*", re.M | re.S)
_FEWEST_WORDS_OF_PROSE = 6
_PATCHED_PATH = re.compile(r'^(?:\+\+\+ "?b|--- "?a)/(.*?)"?\t?$', re.M)


def answer(asking: Coroutine[Any, Any, _T]) -> _T:
    """The result of a coroutine that awaits only a CloneReader. It works inside a running event loop too."""
    try:
        asking.send(None)
    except StopIteration as finished:
        result: _T = finished.value
        return result
    raise RuntimeError("it waited for something other than a clone")


class CloneReader:
    def __init__(self, source: Source) -> None:
        self._clone, self._name = source.clone, source.name

    async def description(self) -> str:
        """The README's first paragraph that names the project."""
        [readme] = (await self.files([("HEAD", "README.md")])).values()
        name = self._name.rpartition("/")[2].casefold()
        texts = (passage.text for passage in read_description(text_of(readme)).passages)
        prose = (text for text in texts if len(text.split()) >= _FEWEST_WORDS_OF_PROSE and "][" not in text)
        return next((text for text in prose if name in text.casefold()), "")

    async def files(self, places: Iterable[Place]) -> dict[Place, str | NoText]:
        folder_of = {(revision, path): (revision, path.rpartition("/")[0]) for revision, path in places}
        found = self._contents([*folder_of, *folder_of.values()])

        def text(place: Place) -> str | NoText:
            if isinstance(content := found.get(place), str):
                return NoText.NOT_UTF8 if "\0" in content else content
            names = found.get(folder_of[place])
            is_listed = place in found and isinstance(names, list) and place[1].rpartition("/")[2] in names
            return NoText.UNAVAILABLE if is_listed else NoText.MISSING

        return {place: text(place) for place in folder_of}

    async def folders(self, places: Iterable[Place]) -> dict[Place, list[str] | None]:
        asked = {(revision, path): (revision, path.strip("/")) for revision, path in places}
        found = {place: names for place, names in self._contents(asked.values()).items() if isinstance(names, list)}
        return {place: found.get(plain) or None for place, plain in asked.items()}

    async def paths(self, revision: str) -> list[str]:
        commit = self._commit(revision)
        listing = commit and self._clone.ask("ls-tree", "-r", "-z", "--name-only", commit)
        return listing.split("\0")[:-1] if listing else []

    async def diff(self, change: Change, paths: Collection[str] = ()) -> Diff:
        is_rebased = bool(change.branch_commits) and change.branch_commits[-1].sha == change.sha
        first = change.branch_commits[0].sha if is_rebased else change.sha
        base = self._clone.ask("rev-parse", "--verify", "--quiet", f"{first}^")
        return read_diffs(self._clone, {change.sha: [base] if base else []}, paths)[change.sha]

    async def commit_diffs(self, shas: Sequence[str]) -> dict[str, Diff]:
        return read_diffs(self._clone, self._parents(shas))

    async def changed_files(self, shas: Sequence[str]) -> dict[str, Sequence[FileChange]]:
        with counting_pool() as pool:
            counting = Counting(self._clone, pool)
            counting.add(self._parents(shas))
            return dict(counting.files())

    async def commit_at(self, moment: datetime, branch: str = "HEAD") -> str | None:
        named = (each.tip for each in counted_branches(self._clone, [branch]) if each.name == branch)
        tip = self._head if branch == "HEAD" else next(named, None)
        before = f"--min-age={int(moment.timestamp()) - 1}"
        return (tip and self._clone.ask("rev-list", "--first-parent", "--max-count=1", before, tip)) or None

    async def tags(self) -> list[Release]:
        return [tag for tag in self.all_tags if read_tag(tag.tag)]

    async def release_texts(self, tags: Sequence[str]) -> list[str]:
        messages = (self.tags_with_messages[tag][1] if tag in self.tags_with_messages else "" for tag in tags)
        return [_SIGNATURE.sub("", message) for message in messages]

    async def commits_between(self, base: str, last: str, most: int = 500) -> dict[str, str] | None:
        start, end = self._commit(base), self._commit(last)
        listing = start and end and self._clone.ask("rev-list", "--reverse", end, f"^{start}")
        return None if listing is None else read_messages(self._clone, listing.split()[:most])

    @cached_property
    def all_tags(self) -> list[Release]:
        """Oldest first, also those that name no version."""
        return sorted((each for each, _ in self.tags_with_messages.values()), key=attrgetter("published_at"))

    @cached_property
    def tags_with_messages(self) -> dict[str, tuple[Release, str]]:
        layout = "".join(f"%({field})%00" for field in _TAG_FIELDS)
        rows = self._clone.rows(len(_TAG_FIELDS), "for-each-ref", f"--format={layout}", "refs/tags/")
        found = {}
        for ref, seconds, kind, target, own, message in rows:
            name = ref.strip()
            # A tag can be made of another tag.
            sha = self._clone.ask("rev-parse", f"{own}^{{}}") if kind == "tag" else target or own
            if sha and seconds.isdigit():
                version = read_tag(name)
                release = Release(self._name, name, moment(int(seconds)), bool(version and version.prerelease), sha)
                found[name] = release, message if target else ""
        return found

    @cached_property
    def _head(self) -> str | None:
        return next((branch.tip for branch in counted_branches(self._clone)), None)

    def _commit(self, revision: str) -> str | None:
        """No other branch can be named: one in a work tree may never have been pushed."""
        name = revision.removesuffix("^")
        if not is_revision(revision):
            return None
        if name == "HEAD":
            sha = self._head
        else:
            sha = self.tags_with_messages[name][0].sha if name in self.tags_with_messages else name
        return sha + revision.removeprefix(name) if sha and re.fullmatch("[0-9a-f]{7,64}", sha) else None

    def _contents(self, places: Iterable[Place]) -> dict[Place, str | list[str] | None]:
        asked = {each: (at, each[1]) for each in filter(is_place, places) if (at := self._commit(each[0]))}
        return dict(zip(asked, self._clone.contents(list(asked.values())), strict=True))

    def _parents(self, shas: Sequence[str]) -> ParentsOf:
        listing = self._clone.read("rev-list", "--no-walk=unsorted", "--parents", "--stdin", lines=shas) if shas else ""
        return parents_in(listing)


def read_messages(clone: Clone, shas: Sequence[str]) -> dict[str, str]:
    rows = clone.rows(2, "rev-list", "--no-walk=unsorted", "--format=%x00%B%x00", "--stdin", lines=shas) if shas else ()
    return {header.split()[1]: text for header, text in rows}


def read_diffs(clone: Clone, parents: ParentsOf, paths: Collection[str] = ()) -> dict[str, Diff]:
    """Each of these commits against its first parent, up to the first of its files that a partial clone lacks."""
    diffs: dict[str, Diff] = {sha: {} for sha in parents}
    literals = [f":(literal){path}" for path in paths if is_place(("HEAD", path))]
    if not parents or (paths and not literals):
        return diffs
    options = ("--patch", "--no-color", "--unified=3", "-M", "-l1000")
    finished = clone.attempt(*DIFF_TREE, *options, "--", *literals, lines=pairs(parents))
    if finished.returncode and (half := len(parents) // 2):  # git did not get to the later commits
        listed = list(parents.items())
        return read_diffs(clone, dict(listed[:half]), paths) | read_diffs(clone, dict(listed[half:]), paths)
    _, *commits = re.split(r"\n([0-9a-f]{40,64})(?=\n)", "\n" + finished.stdout.decode(errors="replace"))
    for sha, patches in zip(commits[::2], commits[1::2], strict=True):
        for patch in patches.split("\ndiff --git ")[1:]:
            header, mark, hunks = patch.partition("\n@@")
            if mark:
                diffs[sha][_PATCHED_PATH.findall(header)[-1]] = clean_text(f"@@{hunks}").removesuffix("\n")
    return diffs
