"""Finds what a project wrote about its releases, through a RepositoryReader."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, lru_cache, partial
from typing import Any, Literal, Protocol, TypeVar

from bot.batches import batches
from bot.domain.change import Guide, Release
from bot.domain.repository_reader import NoText, Place, RepositoryReader, text_of
from bot.history.release_range import release_before
from bot.history.release_tags import Packages, ReleaseTag, package_of, read_tag, version_of
from bot.text.changelogs import (
    MAX_ENTRIES,
    ChangelogEntry,
    added_entries,
    entries_of_version,
    find_changelog,
    joined_entry,
    page_name,
    split_entry,
    versions_in,
)
from bot.text.fragments import fragment_lines, is_fragment, may_hold_notes
from bot.text.titles import spelling

_T = TypeVar("_T")
_PAGE_SUFFIXES = (".md", ".mdx", ".rst", ".txt", ".adoc")
_UPGRADE_GUIDE = re.compile(r"(?<![a-z])(?:upgrad(?:e|ing)|migrat(?:e|ion|ing))(?![a-z])", re.I)
_NOT_THE_PROJECTS = re.compile(r"(?:^|/)(?:vendor|vendored|third[-_]?party|node_modules|testdata|fixtures)/")
_FOLDERS_OF_PAGES: dict[str, Literal["upgrading", "features"]] = {
    "migrationguides": "upgrading",
    "releasenotes": "features",
}
_FEWEST_PAGES = 3
_MOST_CANDIDATES = 5
_MOST_UNCLAIMED = 20
_NEWEST_SECTIONS = 8
_TOP = 50_000
_TAGS_IN_MEMORY = 50
_ENOUGH_TO_RECOGNISE = 30


class Compute(Protocol):
    """Runs a function that may take long: the server does it off its event loop."""

    def __call__(self, function: Callable[..., _T], /, *arguments: Any) -> Awaitable[_T]: ...


async def at_once(function: Callable[..., _T], /, *arguments: Any) -> _T:
    return function(*arguments)


@dataclass(frozen=True)
class Described:
    release: Release
    """With its notes and guides."""
    is_side_tag: bool
    """Whether it only looks like a release: it is not of the main series, and has neither a folder nor notes."""


class NotesFinder:
    """`head` is the default branch's tip. It adds what it finds to `known`, by tag."""

    def __init__(
        self,
        reader: RepositoryReader,
        packages: Packages,
        head: str,
        compute: Compute,
        known: dict[str, Described] | None = None,
    ) -> None:
        self._reader, self._packages, self._head, self._compute = reader, packages, head, compute
        self._paths: dict[str, list[str]] = {}
        self._may_hold_notes = cache(lambda path: may_hold_notes(path) and not _NOT_THE_PROJECTS.search(path))
        self._with_folder: set[tuple[str, ...]] = set()
        self._described = {} if known is None else known

    async def described(self, releases: Sequence[Release]) -> list[Described]:
        if new := [each for each in dict.fromkeys(releases) if each.tag not in self._described]:
            notes: dict[Release, tuple[str, ...]] = dict.fromkeys(new, ())
            for source in (self._written_at_head, self._written_at_tag):
                notes |= await source([each for each in new if not notes[each] and read_tag(each.tag)])
            unwritten = [each for each in new if not notes[each]]
            fragments = await self._in_fragments([each for each in unwritten if read_tag(each.tag)])
            for release, own in (await self._in_own_text(unwritten)).items():
                notes[release] = _joined(fragments.get(release, ()), own)
            for release in new:
                guides = await self._guides(release)
                own = notes[release]
                found = replace(release, notes=(*await self._in_guides(release, guides, own), *own), guides=guides)
                self._described[release.tag] = Described(found, not found.notes and self._is_apart(release))
        return [self._described[each.tag] for each in releases]

    async def _written_at_head(self, releases: Sequence[Release]) -> dict[Release, tuple[str, ...]]:
        """A section is often written, or corrected, after its tag."""
        paths = await self._paths_at(self._head)
        pages = {each: self._pages(paths, each) for each in releases}
        if homeless := [each for each in releases if "@" in each.tag and not pages[each]]:
            titled = await self._by_title(paths)
            pages |= {each: [titled[name]] for each in homeless if (name := package_of(each.tag)) in titled}
        return await self._in_pages({each: (self._head, own) for each, own in pages.items()})

    async def _by_title(self, paths: Sequence[str]) -> dict[str | None, str]:
        """The changelogs in folders that no package is named for. Changesets heads each with its package's name."""
        unclaimed = [path for path in filter(is_changelog, paths) if not self._packages.holding(_folder(path))]
        texts = await self._reader.files((self._head, path) for path in unclaimed[:_MOST_UNCLAIMED])
        return {text_of(text).partition("\n")[0].strip("# \r"): path for (_, path), text in texts.items()}

    async def _written_at_tag(self, releases: Sequence[Release]) -> dict[Release, tuple[str, ...]]:
        """A maintenance release may be written up only on its own branch, and a changelog may forget old releases."""
        paths = await self._paths_at(self._head)
        has_a_page_for_each = any(path.endswith(_PAGE_SUFFIXES) and "." in _last_number(path) for path in paths)
        pages = {}
        for release in (each for each in releases if each.sha != self._head):
            its = (
                await self._paths_at(release.sha) if has_a_page_for_each and self._packages.is_main(release) else paths
            )
            pages[release] = release.sha, self._pages(its, release)
        found: dict[Release, tuple[str, ...]] = {}
        for batch in batches(pages, lambda _: 1, _TAGS_IN_MEMORY):
            found |= await self._in_pages({each: pages[each] for each in batch})
        return found

    async def _in_pages(self, pages: Mapping[Release, tuple[str, list[str]]]) -> dict[Release, tuple[str, ...]]:
        texts = await self._reader.files((commit, path) for commit, paths in pages.values() for path in paths)

        def first_with_entries(release: Release, commit: str, paths: Sequence[str]) -> tuple[str, ...]:
            read = text_of if commit == self._head else partial(_top_for, release)
            found = (_entries(release, path, read(texts[commit, path])) for path in paths)
            return next(filter(None, found), ())

        by_page = sorted(pages, key=pages.__getitem__)  # the parser keeps only the last few
        return await self._compute(lambda: {each: first_with_entries(each, *pages[each]) for each in by_page})

    async def _in_fragments(self, releases: Sequence[Release]) -> dict[Release, tuple[str, ...]]:
        """Those in a folder named for it, else those that it has or deleted and that the release before lacks."""
        paths = await self._paths_at(self._head)
        folders = [each for each in dict.fromkeys(map(_folder, paths)) if is_fragment(f"{each}/1.md")]
        places: dict[Release, list[Place]] = {}
        compared = {}
        for release in releases:
            own = [folder for folder in folders if self._is_own(folder, release)]
            named = {folder for folder in own if _is_named_for(folder, version_of(release).text)}
            if named:
                places[release] = [(self._head, path) for path in paths if _folder(path) in named]
            elif (before := release_before(release, self._packages)) and self._packages.stands_alone(release):
                shared = [folder for folder in own if not _last_number(folder)][:_MOST_CANDIDATES]
                compared[release] = shared, (before.sha, f"{release.sha}^", release.sha)
        listed = await self._reader.folders(
            (commit, folder) for shared, commits in compared.values() for folder in shared for commit in commits
        )
        for release, (shared, (old, *commits)) in compared.items():
            known = {name for folder in shared for name in listed[old, folder] or ()}
            held = ((commit, folder) for commit in commits for folder in shared)
            new = {name: (at[0], f"{at[1]}/{name}") for at in held for name in listed[at] or () if name not in known}
            places[release] = list(new.values())
        places = {each: [at for at in own if is_fragment(at[1])][:MAX_ENTRIES] for each, own in places.items()}
        texts = await self._reader.files(place for own in places.values() for place in own)

        def lines(own: Sequence[Place]) -> tuple[str, ...]:
            return tuple(line for place in own for line in fragment_lines(place[1], text_of(texts[place])))

        return await self._compute(lambda: {release: lines(own) for release, own in places.items()})

    async def _in_own_text(self, releases: Sequence[Release]) -> dict[Release, tuple[str, ...]]:
        texts = zip(releases, await self._reader.release_texts([each.tag for each in releases]), strict=True)
        return await self._compute(lambda: {release: _entries(release, "", text) for release, text in texts})

    async def _guides(self, release: Release) -> tuple[Guide, ...]:
        tag = read_tag(release.tag)
        if not tag or tag.is_patch or release.prerelease or not self._packages.is_main(release):
            return ()
        at_head = await self._paths_at(self._head)
        if not (_upgrade_pages(at_head) or self._numbered_pages(at_head, release) or _folders_of_pages(at_head)):
            return ()
        paths = await self._paths_at(release.sha)
        folders = _folders_of_pages(paths)
        if folders and (before := release_before(release, self._packages)):
            old = set(await self._paths_at(before.sha))
            folders = _folders_of_pages([path for path in paths if path not in old])
        pages = [path for path in _upgrade_pages(paths) if _folder(path) not in {each.path for each in folders}]
        names = {tag.text, ".".join(map(str, tag.line)), *([] if tag.line[1] else [str(tag.line[0])])}
        upgrading = [path for path in pages if _last_number(path) in names]
        if not upgrading:
            general = sorted((path for path in pages if not _last_number(path)), key=len)[:_MOST_CANDIDATES]
            texts = await self._reader.files((release.sha, path) for path in general)
            upgrading = [path for (_, path), text in texts.items() if _heading_on(text_of(text), tag)]
        return (
            *(Guide(path, "upgrading") for path in sorted(upgrading, key=len)[:1]),
            *(Guide(path, "features") for path in self._numbered_pages(paths, release)[:1]),
            *folders,
        )

    async def _in_guides(self, release: Release, guides: Sequence[Guide], notes: Sequence[str]) -> list[str]:
        """What its announcement or its part of the upgrade guide tells under headings, where its notes do not."""
        pages = [each for each in guides if each.path.endswith(_PAGE_SUFFIXES)]
        texts = await self._reader.files((release.sha, each.path) for each in pages)

        def stories(guide: Guide) -> list[ChangelogEntry]:
            text = text_of(texts[release.sha, guide.path])
            if guide.about == "features":
                return [each for each in _entries_of(release, guide.path, text) if each.is_story]
            section = _section_on(text, version_of(release))
            return [each for each in entries_of_version(f"# Upgrade notes\n{section}", "") if each.is_story]

        found = await self._compute(lambda: [each for guide in pages for each in stories(guide)])
        told = {split_entry(line)[0].partition(" ")[0] for line in notes}
        told |= {"Upgrade"} if told & {"Breaking", "Upgrading"} else set()
        return [joined_entry(each) for each in found[:MAX_ENTRIES] if each.heading.partition(" ")[0] not in told]

    async def _paths_at(self, commit: str) -> list[str]:
        """Those that may hold the notes of any release."""
        if commit not in self._paths:
            self._paths[commit] = await self._compute(self._sift, commit, await self._reader.paths(commit))
        return self._paths[commit]

    def _sift(self, commit: str, paths: Sequence[str]) -> list[str]:
        if commit == self._head and len(self._packages.series) > 1:
            folders = set(map(_folder, paths))
            self._with_folder.update(name for folder in folders for name in self._packages.holding(folder))
        return list(filter(self._may_hold_notes, paths))

    def _pages(self, paths: Sequence[str], release: Release) -> list[str]:
        """Those that may hold its notes, likeliest first."""
        name = self._packages.name_of(release.tag)
        changelogs = list(filter(is_changelog, paths))
        own = [path for path in changelogs if name in self._packages.holding(_folder(path))]
        is_main = self._packages.is_main(release) or not name
        namesakes = [path for path in changelogs if is_main and self._packages.is_project_folder(_folder(path))]
        is_shared = self._packages.main_at(release.published_at) in (name, None)
        # The one at the top may only point to the one in the documentation.
        top = [path for path in changelogs if is_shared and "/" not in path]
        in_docs = [
            path
            for path in changelogs
            if is_shared and re.search(r"(?:^|/)(?:docs?|website|site)/", path) and self._is_own(_folder(path), release)
        ]
        found = map(find_changelog, (own, top, namesakes, in_docs))
        return [*dict.fromkeys(filter(None, found)), *self._numbered_pages(paths, release)[:2]]

    def _numbered_pages(self, paths: Sequence[str], release: Release) -> list[str]:
        tag = version_of(release)
        line = ".".join(map(str, tag.line))
        numbered = (path for path in paths if line in path.replace("_", ".") and path.endswith(_PAGE_SUFFIXES))
        pages = [path for path in numbered if not _UPGRADE_GUIDE.search(path)]
        named = (path for name in (tag.text, line) for path in pages if _is_named_for(path, name))
        return [path for path in dict.fromkeys(named) if self._is_own(_folder(path), release)]

    def _is_own(self, folder: str, release: Release) -> bool:
        holding = self._packages.holding(folder)
        return self._packages.name_of(release.tag) in holding if holding else self._packages.is_main(release)

    def _is_apart(self, release: Release) -> bool:
        """An `@` or a `/` is how npm and Go name a package, wherever it lives."""
        name = self._packages.name_of(release.tag)
        is_beside_main = self._packages.main_at(release.published_at) not in (name, None)
        return bool(name) and is_beside_main and name not in self._with_folder and not re.search("[@/]", release.tag)


@dataclass(frozen=True)
class Additions:
    """The entries that a changelog gained between two commits."""

    entries: tuple[str, ...] = ()
    released_at: Mapping[str, datetime] | None = None
    """For those in the section of a release, when that came out."""

    def news_at(self, moment: datetime) -> tuple[str, ...]:
        """A section belongs to the release that it names, whichever commit wrote it."""
        return tuple(each for each in self.entries if (self.released_at or {}).get(each, moment) >= moment)


def changelog_additions(before: str | NoText, after: str | NoText, packages: Packages) -> Additions:
    """A changelog that arrives whole, new or moved, tells of years and adds nothing."""
    if not (isinstance(before, str) and isinstance(after, str) and (entries := added_entries(before, after))):
        return Additions()
    main = {version_of(each).text: each for own in packages.series.values() for each in own if packages.is_main(each)}
    sections, known = [each for each in versions_in(after) if each in main], set(versions_in(before))
    released_at = {
        joined_entry(entry): main[version].published_at
        for at, version in reversed(list(enumerate(sections)))
        # Further down, only a section that is new can add entries.
        if at < _NEWEST_SECTIONS or version not in known
        for entry in entries_of_version(after, version)
    }
    return Additions(entries, released_at)


def _joined(fragments: Sequence[str], described: Sequence[str]) -> tuple[str, ...]:
    """A release's own text often repeats its fragments, and may say more."""
    starts = {spelling(split_entry(line)[1])[:_ENOUGH_TO_RECOGNISE] for line in fragments}
    return *fragments, *(line for line in described if not any(start in spelling(line) for start in starts))


def _top_for(release: Release, changelog: str | NoText) -> str:
    """At its tag a release heads the changelog, which may be megabytes long and differs at each tag."""
    text, version = text_of(changelog), version_of(release).text
    *whole, cut = versions_in(text[:_TOP])
    return text[:_TOP] if version in whole and version != cut and version not in text[_TOP:] else text


def _entries(release: Release, path: str, text: str) -> tuple[str, ...]:
    return tuple(map(joined_entry, _entries_of(release, path, text)))


def _entries_of(release: Release, path: str, text: str) -> tuple[ChangelogEntry, ...]:
    """Of its section in a page. With an empty path, of the release's own description."""
    tag = read_tag(release.tag)
    version = tag.text if tag else release.tag
    is_only_about_it = not path or _is_named_for(path, version) or _is_named_for(path, version.removesuffix(".0"))
    headings = [version, *([version.removesuffix(".0")] if tag and len(tag.version) > 2 else [])]
    sections = (entries_of_version(text, each) for each in [*headings, *([""] if is_only_about_it else [])])
    return next(filter(None, sections), ())[:MAX_ENTRIES]


@lru_cache(1 << 14)
def is_changelog(path: str) -> bool:
    return bool(find_changelog([path]))


def _upgrade_pages(paths: Iterable[str]) -> list[str]:
    pages = (path for path in paths if path.endswith(_PAGE_SUFFIXES) and _UPGRADE_GUIDE.search(path))
    return [path for path in pages if not re.search(r"(?:^|/)(?:tests?|e2e)/|/readme\.", path.lower())]


def _folders_of_pages(paths: Iterable[str]) -> list[Guide]:
    """A folder with a page for each change is about one release, and one with a page for each version about all."""
    pages = [path for path in paths if path.endswith(_PAGE_SUFFIXES)]
    numbered = Counter(_folder(path) for path in pages if _last_number(path))
    return [
        Guide(folder, about, count)
        for folder, count in Counter(map(_folder, pages)).items()
        if (about := _FOLDERS_OF_PAGES.get(spelling(folder.rpartition("/")[2])))
        if count >= _FEWEST_PAGES and _FEWEST_PAGES * numbered[folder] < count
    ]


def _section_on(text: str, tag: ReleaseTag) -> str:
    """Empty unless it has a heading of Markdown's."""
    heading = _heading_on(text, tag)
    if not (heading and (level := len(heading[0]) - len(heading[0].lstrip("#")))):
        return ""
    return re.split(rf"(?m)^#{{1,{level}}} ", text[heading.end() :], maxsplit=1)[0]


def _heading_on(text: str, tag: ReleaseTag) -> re.Match[str] | None:
    """One that ends with that version, as `Upgrading from 1.9 to 2.0` does."""
    major, minor = tag.line
    version = rf"(?<![\d.]){major}(?:\.{minor}(?:\.[0x])?){'' if minor else '?'}(?!\.?\d)"
    title = rf".{{0,80}}{version}[^\d\n]{{0,40}}"
    return re.search(rf"(?m)^(?:#{title}$|{title}\n[-=~^]{{3}})", text)


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def _is_named_for(path: str, version: str) -> bool:
    name = page_name(path).replace("_", ".")
    return version in name and bool(
        re.search(rf"(?<![\d.]){re.escape(version)}(?![.-]?\d|[-.]?(?:rc|alpha|beta|pre|next|[ab]\d))", name)
    )


@lru_cache(1 << 14)
def _last_number(path: str) -> str:
    """`2.0` for `docs/upgrade-from-1.9-to-2.0.md`."""
    numbers = re.findall(r"(?<![a-uw-z\d])\d+(?:[._]\d+)*", page_name(path).lower())
    return numbers[-1].replace("_", ".") if numbers else ""
