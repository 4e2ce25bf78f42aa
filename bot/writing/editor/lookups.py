"""What the editor may read, within a budget. All that it is shown is kept, as the evidence for its text."""

import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct

from bot.analysis.classify.file_roles import is_notes_file, looks_generated, role
from bot.batches import batches
from bot.domain.change import Change
from bot.domain.repository_reader import NoText, ReadFailed, RepositoryReader
from bot.groups import grouped
from bot.writing.editor.dossier import Dossier, Item, quoted

MOST_REQUESTS_TO_GITHUB = 16
_MOST_DESCRIPTIONS = 25
_MOST_DIFFS = 10
_DESCRIPTION_PAGE = 2000
_DIFF_PAGE = 5000
_PAGE = 9000
_MOST_PATHS = 5
_MOST_DOCUMENTS = 12
_MOST_SEARCHED = 600
_FEWEST_LINES_OF_A_DOCUMENT = 15
_LINES_AROUND = 8
_MOST_TAGS = 12
_MOST_PROJECTS = 4
_MOST_COMMITS = 300
_FIRST_IN_A_DIFF = {"docs": 0, "code": 1}
_NOISE = re.compile(
    r"<!--.*?(?:-->|\Z)|^ *[-*] \[[ xX]\][^\n]*\n?|^[\w-]+-by: [^\n]*\n?|!\[[^\]\n]{0,200}\]\([^)\n]{0,500}\)",
    re.S | re.M,
)
_CHAT_MARKER = re.compile(r"<(?=[|\uff5c]|/?(?:s|SYS|think|\w+_of_turn)>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])")
_UPKEEP = re.compile(r"\b(?:bump\w*|dep(?:s|endenc\w+)|chore|ci|internal|misc\w*|documentation)\b", re.I)
_BREAKS = re.compile(r"\b(?:is|as) an? (?:\w+ )?(?<!non-)breaking change|\bbackwards?[- ]incompatible", re.I)
_SPENT = "The budget for look-ups is spent. Submit from what you have."


class Passage(Struct, frozen=True):
    heading: str
    text: str
    about: str | None = None
    """The id of the change or note that it is of."""
    file: str | None = None
    """As `PATH@TAG`."""


@dataclass(frozen=True)
class Sources:
    """What one audience may see."""

    changes: Callable[[Sequence[str]], Awaitable[Mapping[str, Change]]]
    """Those with these ids, with their descriptions and files."""
    repositories: Mapping[str, RepositoryReader]
    with_code: Collection[str]
    """The repositories whose diffs and files may be read."""
    most_requests: int = 200
    """To the repositories."""


class LookUps:
    """Its public methods are the editor's tools, and their docstrings are what the model reads of them."""

    def __init__(self, dossier: Dossier, sources: Sources, characters: int, progress: Callable[[str], None]) -> None:
        self.passages: list[Passage] = []
        self.characters_left = characters
        self._dossier = dossier
        self._sources = sources
        self._progress = progress
        self._requests_left = sources.most_requests
        self._diffs: dict[str, Mapping[str, str]] = {}
        self._ranges: dict[tuple[str, str, str], dict[str, str]] = {}
        self._tags: dict[str, list[str]] = {}
        self._own: Mapping[str, Change] | None = None

    def tools(self) -> list[Callable[..., Awaitable[str]]]:
        tools: list[Callable[..., Awaitable[str]]] = [self.describe, self.notes, self.find]
        if self._sources.with_code:
            tools += (self.diffs, self.file, self.folder)
        if self._sources.repositories and self._dossier.releases:
            tools.append(self.commits)
        return tools

    async def describe(self, keys: list[str]) -> str:
        """The descriptions, changelog lines, main files and linked issues of up to 25 changes. Fewer get more room."""
        self._progress(f"Reading the descriptions of {' '.join(keys)}")
        found = await self._changes(keys[:_MOST_DESCRIPTIONS])
        longest = max(_DESCRIPTION_PAGE, _PAGE // max(len(found), 1))
        shown = []
        for item, change in found:
            shown.append(self._show(Passage(item.line, self._description(item, change, longest), item.id)))
            # Anyone can open an issue, so its title is shown and is no evidence.
            titles = [each.title for each in change.closes if each.title and each.repository == change.repository]
            shown += [f"Closes an issue whose unverified title is {quoted(each)}" for each in titles[:_MOST_PATHS]]
        return "\n".join(shown) or "None of these is in the index."

    async def diffs(self, keys: list[str], path: str = "", page: int = 1) -> str:
        """The diffs of up to 10 changes, docs first, without tests. `path` keeps the files whose path holds it."""
        self._progress(f"Reading the diffs of {' '.join(keys)}")
        found = await self._changes(keys[:_MOST_DIFFS])
        shown = []
        for item, change in found:
            try:
                if item.id not in self._diffs:
                    self._diffs[item.id] = await self._reader(change.repository, code=True).diff(change)
                text = _paged(_diff_lines(self._diffs[item.id], path), page, _DIFF_PAGE)
                shown.append(self._show(Passage(f"The diff of {item.key}", text or "No such file.", item.id)))
            except ReadFailed as error:
                shown.append(f"{item.key}: {error}")
        return "\n".join(shown) or "None of these is in the index."

    async def notes(self, search: str = "", page: int = 1) -> str:
        """The maintainers' own account: the notes of the period's releases, new changelog lines, and new docs."""
        self._progress("Reading the release notes")
        dossier = self._dossier
        releases = sorted(dossier.releases, key=lambda each: (not each.prerelease, each.published_at), reverse=True)
        tags = grouped((note, release.tag) for release in releases for note in release.notes)
        lines = [f"{' '.join(own)} {note}" for note, own in tags.items()]
        lines += [line for line in dossier.changelog if line not in tags and line.rpartition(" [")[0] not in tags]
        lines = [*await self._documents(), *sorted(lines, key=lambda line: bool(_UPKEEP.search(line[:120])))]
        text = _paged(_matching(self._allowed(lines), search), page, _PAGE)
        return self._show(Passage("Notes", text or "There are none."))

    async def find(self, search: str, page: int = 1) -> str:
        """The index lines that hold any of these comma-separated words or keys, with all releases of each change."""
        self._progress(f"Searching for {search}")
        lines = (f"{item.line} {_releases_of(item)}" for item in self._dossier.changes)
        return self._show(Passage("Found", _paged(_matching(lines, search), page, _PAGE) or "No match."))

    async def file(self, path: str, at: str = "end", search: str = "", page: int = 1, repository: str = "") -> str:
        """A file `at` a tag, "start" or "end". `search` keeps the lines around any of its comma-separated words."""
        self._progress(f"Reading {path} at {at}")
        try:
            revision = await self._revision(repository, at)
            [text] = (await self._reader(repository, code=True).files([(revision, path)])).values()
        except ReadFailed as error:
            return str(error)
        if isinstance(text, NoText):
            return f"There is no such file at {at}." if text == NoText.MISSING else "The file cannot be read as text."
        lines = _matching(self._allowed(text.splitlines()), search, _LINES_AROUND)
        shown = _paged(lines, page, _PAGE) or f"The file exists, and has no match for {quoted(search)}."
        return self._show(Passage(f"{path} at {at}", shown, file=f"{path}@{at}"))

    async def folder(self, path: str = "", at: str = "end", page: int = 1, repository: str = "") -> str:
        """The names in a folder `at` a tag, or at the period's "start" or "end"."""
        self._progress(f"Listing {path or 'the top folder'} at {at}")
        try:
            revision = await self._revision(repository, at)
            [names] = (await self._reader(repository, code=True).folders([(revision, path.strip("/"))])).values()
        except ReadFailed as error:
            return str(error)
        if not names:
            return f"There is no such folder at {at}."
        text = f"{len(names)} entries:\n{_paged(self._allowed(names), page, _PAGE)}"
        return self._show(Passage(f"The folder {path} at {at}", text, file=f"{path}@{at}"))

    async def commits(self, after: str, through: str, search: str = "", page: int = 1, repository: str = "") -> str:
        """The subjects of the first 300 commits that the tag `through` has and the tag `after` lacks."""
        self._progress(f"Comparing {after} with {through}")
        try:
            old, new = [await self._revision(repository, tag) for tag in (after, through)]
            if (asked := (old, new, repository)) not in self._ranges:
                self._ranges[asked] = await self._reader(repository).commits_between(old, new, _MOST_COMMITS) or {}
        except ReadFailed as error:
            return str(error)
        lines = self._allowed(f"{sha[:8]} {text}".partition("\n")[0] for sha, text in self._ranges[asked].items())
        text = _paged(_matching(lines, search), page, _PAGE) or "No match."
        return self._show(Passage(f"Commits in {through} and not in {after}", text))

    async def project(self) -> str:
        """What a few projects say that they are, and a single one's newest tags. A digest can do without."""
        names, said = self._dossier.repositories, []
        with suppress(ReadFailed):
            for name in names[:_MOST_PROJECTS]:
                said.append(f"The project {name}: {quoted(await self._reader(name).description())}")
            if not names[1:] and "upgrade" in self._dossier.sections:
                said.append(f"Its newest tags: {' '.join((await self._tags_of(''))[:_MOST_TAGS])}")
        return "\n".join(said)

    async def said_to_break(self) -> list[str]:
        """The keys of the changes whose descriptions say so in passing, which is no declaration."""
        texts = {id_: _NOISE.sub("", change.body[:_PAGE]) for id_, change in (await self._own_changes()).items()}
        return [self._dossier.by_id[id_].key for id_, text in texts.items() if _BREAKS.search(text)][:_MOST_DIFFS]

    def _show(self, passage: Passage) -> str:
        if self.characters_left <= 0:
            return _SPENT
        text = _cut(f"## {passage.heading}\n{passage.text}", self.characters_left)
        self.characters_left -= len(text)
        self.passages.append(Passage(passage.heading, text, passage.about, passage.file))
        return without_chat_markers(text)

    async def _changes(self, keys: Iterable[str]) -> list[tuple[Item, Change]]:
        by_key = self._dossier.by_key
        items = [item for key in keys if (item := by_key.get(key.strip("[]")) or by_key.get(f"#{key}"))]
        ids = list(dict.fromkeys(id_ for item in items for id_ in item.changes))
        changes = await self._sources.changes(ids)
        return [(self._dossier.by_id[id_], changes[id_]) for id_ in ids if id_ in changes]

    def _description(self, item: Item, change: Change, longest: int) -> str:
        """What a maintainer has corrected stands in place of what the author wrote."""
        if item.reason is not None:
            return item.reason
        files = sorted(change.files, key=lambda file: -file.added - file.deleted)[:_MOST_PATHS]
        body = re.sub(r"\n\s*\n", "\n", _NOISE.sub("", change.body[: 4 * _PAGE].replace("\r\n", "\n"))).strip()
        fields = {
            "Changelog": " ".join(change.changelog_lines),
            "Labels": ", ".join(change.labels),
            f"Main files of {len(change.files)}": " ".join(file.path for file in files),
        }
        said = [f"{name}: {_cut(text, _DESCRIPTION_PAGE)}" for name, text in fields.items() if text]
        return "\n".join([quoted(_cut(body, longest)) if body else "No description.", *said]).replace("\\n", " | ")

    async def _own_changes(self) -> Mapping[str, Change]:
        if self._own is None:
            own = [item.id for item in self._dossier.changes if not item.is_earlier and item.reason is None]
            self._own = await self._sources.changes(own[:_MOST_SEARCHED])
        return self._own

    async def _documents(self) -> list[str]:
        written = [
            (file.added, f"{self._dossier.by_id[id_].key} wrote {file.added} lines of {file.path}")
            for id_, change in (await self._own_changes()).items()
            for file in change.files
            if file.added >= _FEWEST_LINES_OF_A_DOCUMENT and (is_notes_file(file.path) or role(file.path) == "docs")
            if not looks_generated(file.path)
        ]
        return [line for _, line in sorted(written, reverse=True)[:_MOST_DOCUMENTS]]

    def _reader(self, repository: str, *, code: bool = False) -> RepositoryReader:
        """Each use counts as one request. Raises ReadFailed."""
        name = self._name(repository)
        if name not in self._sources.repositories or (code and name not in self._sources.with_code):
            raise ReadFailed("This repository's code may not be read.")
        if self._requests_left <= 0 or self.characters_left <= 0:
            raise ReadFailed("The budget for reading the repository is spent.")
        self._requests_left -= 1
        return self._sources.repositories[name]

    def _name(self, typed: str) -> str:
        names = self._dossier.repositories
        found = [name for name in names if len(names) == 1 or typed in (name, name.rpartition("/")[2])]
        if not found:
            raise ReadFailed(f"`repository` must be one of: {', '.join(names)}")
        return found[0]

    async def _tags_of(self, repository: str) -> list[str]:
        """Newest first, and none that came after the period."""
        if (name := self._name(repository)) not in self._tags:
            tags = sorted(await self._reader(name).tags(), key=lambda tag: tag.published_at, reverse=True)
            self._tags[name] = [tag.tag for tag in tags if tag.published_at < self._dossier.end]
        return self._tags[name]

    async def _revision(self, repository: str, at: str) -> str:
        if edge := {"start": self._dossier.start, "end": self._dossier.end}.get(at):
            if not (commit := await self._reader(repository).commit_at(edge)):
                raise ReadFailed(f"The repository has no commit before the period's {at}.")
            return commit
        if at not in self._dossier.tags and at not in await self._tags_of(repository):
            raise ReadFailed(f"No tag {quoted(at)} existed when the period ended.")
        return at

    def _allowed(self, lines: Iterable[str]) -> list[str]:
        """Without those that name or quote a change which the digest leaves out."""
        return [line for line in lines if not (self._left_out and self._left_out.search(line))]

    @cached_property
    def _left_out(self) -> re.Pattern[str] | None:
        marks = []
        for change in self._dossier.left_out:
            marks += [rf"(?:#|-|/|\b(?={change.number}\.)){change.number}\b"] if change.number else []
            said = (change.sha[:7], change.title, *(line.partition("] ")[2][:60] for line in change.changelog_lines))
            marks += [re.escape(text) for text in said if len(text) >= 7]
        return re.compile("|".join(marks)) if marks else None


def without_chat_markers(text: str) -> str:
    """Breaks up the marks by which common chat templates begin a turn."""
    return _CHAT_MARKER.sub(r"\g<0> ", text)


def _releases_of(item: Item) -> str:
    if item.releases is None:
        return "(its releases are not known)"
    return f"(held by {', '.join(item.releases)})" if item.releases else "(in no release)"


def _diff_lines(patches: Mapping[str, str], wanted: str) -> Iterator[str]:
    paths = [path for path in patches if wanted in path and not looks_generated(path)]
    paths = [path for path in paths if role(path) != "test"] or paths
    for path in sorted(paths, key=lambda path: _FIRST_IN_A_DIFF.get(role(path), len(_FIRST_IN_A_DIFF))):
        yield f"--- {path}"
        yield from (re.sub(r"^([+\- ])\s+", r"\1 ", line) for line in patches[path].splitlines() if line[1:].strip())


def _matching(lines: Iterable[str], search: str, around: int = 0) -> list[str]:
    words = [word.strip().casefold() for word in re.split(r"[,|]", search) if word.strip()]
    every = list(lines)
    hits = [at for at, line in enumerate(every) if not words or any(word in line.casefold() for word in words)]
    kept = {near for at in hits for near in range(max(at - around, 0), min(at + around + 1, len(every)))}
    return [f"{'[…] ' * bool(around and at and at - 1 not in kept)}{every[at]}" for at in sorted(kept)]


def _paged(lines: Iterable[str], page: int, size: int) -> str:
    pages = batches((_cut(line, size // 4) for line in lines), lambda line: len(line) + 1, size + 1)
    page = min(max(page, 1), len(pages))
    return "\n".join([*pages[page - 1], *([f"[page {page} of {len(pages)}]"] if pages[1:] else [])])


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]} [the rest is cut]"
