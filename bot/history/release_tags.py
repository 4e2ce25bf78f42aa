"""Which tags are releases, and of which series: the main one, or that of a package that is released on its own."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, lru_cache
from itertools import pairwise, permutations

from packaging.version import InvalidVersion, Version

from bot.domain.change import Change, Release
from bot.groups import grouped
from bot.text.fragments import is_fragment
from bot.text.titles import read_title, spelling

_START_OF_VERSION = re.compile(r"(?:^[a-z]*?|[-_/@]|==)v?(?=[0-9])", re.IGNORECASE)
_NOT_A_RELEASE = re.compile(r"(?<![a-z])(?:nightly|test|tmp|temp|backup|archive|snapshot|before|base|dev)(?![a-z])")
_NOT_A_PACKAGE = ("", "r", "v", "rel", "release", "releases", "ver", "version")
_LONGEST_TAG = 200
_DATE = re.compile(r"^((?:19|20)[0-9]{2})-([01][0-9])-([0-3][0-9])")
_SHORT_DATE = re.compile(r"(?:20)?([12][0-9])(0[1-9]|1[0-2])([0-3][0-9])(?:-[0-9a-f]{7,40})?")
"""As a whole tag, perhaps with the commit's id."""
_RESPELLINGS = [
    (_DATE, r"\1.\2.\3"),
    (re.compile(r"(?<=[0-9])_(?=[0-9])"), "."),
    (re.compile(r"[-._]?(?:final|release|stable|ga|lts)$"), ""),
    (re.compile(r"(?<=[0-9])-0$"), "a0"),
    (re.compile(r"(?<=[0-9])[-._]?p(?=[0-9])"), ".post"),
    (re.compile(r"(?<=[0-9])[-._]?(?:next|canary|insiders|experimental|milestone|m|ea)(?![a-z])"), "a"),
    (re.compile(r"([a-z][-.]?[0-9]+)[-.]([0-9][\w.]*)$"), r"\1+\2"),
]
"""Other ecosystems' ways to write a version, as Python's would."""
Name = tuple[str, ...]
"""Of a series: `@acme/dev-tools` is `("acme", "devtools")`, and plain version tags have an empty one."""
_FILES_READ = 200
_DEEPEST_SHORT_NAME = 2
_DEEPEST_PACKAGE = 3
_RELEASES_IN_STEP = 3
_LONGEST_PAUSE = timedelta(days=540)
_RETIRED_AFTER = timedelta(days=730)
"""Work on a package that has had no release for so long is not waiting for one."""
_PREPARED_FOR = timedelta(days=365)
"""Work from longer before a package's first release came out with the main series."""
_FEWEST_OF_A_WORKSPACE = 2
_TAGGED_WITHIN = timedelta(days=14)
"""Two packages may also pass the same version years apart."""
_GO_MODULES_WITHIN = timedelta(days=1)
"""Those that build on each other are tagged in turn, each on the commit that raises the one before."""
_WORD = re.compile(r"[^\W_]+")
_NOT_OF_A_PACKAGE = re.compile(r"[.-]lock(?:\.json|\.ya?ml)?$|^examples/")


@dataclass(frozen=True, slots=True)
class ReleaseTag:
    package: str | None
    """None where the tag names none, as in `v1.2.0`."""
    text: str
    """The version as the tag writes it."""
    order: Version

    @property
    def version(self) -> tuple[int, ...]:
        return self.order.release

    @property
    def prerelease(self) -> bool:
        return self.order.is_prerelease

    @property
    def line(self) -> tuple[int, ...]:
        """1.2 for 1.2.3."""
        return (*self.version, 0)[:2]

    @property
    def is_patch(self) -> bool:
        return any(self.version[2:])


@lru_cache(1 << 14)
def read_tag(tag: str) -> ReleaseTag | None:
    """None for a tag that is no release, such as `latest` or `nightly-1.0.20250903`."""
    if day := _SHORT_DATE.fullmatch(tag):
        return ReleaseTag(None, tag, Version(day.expand(r"20\1.\2.\3")))
    for start in _START_OF_VERSION.finditer(tag) if len(tag) <= _LONGEST_TAG else ():
        before, text = tag[: start.end()], tag[start.end() :]
        package = re.sub(r"(?:[-_/@]|==)v?$|^v$|(?<=[a-z])v$", "", before, flags=re.IGNORECASE).removesuffix("-v")
        if not (version := _parsed(text)):
            continue
        # Whatever stands before the @ of `name@1.0.0` is a package's name, even `dev-server`.
        if _NOT_A_RELEASE.search((text if before.startswith(f"{package}@") else tag).lower()):
            return None
        is_named = package.lower() not in _NOT_A_PACKAGE
        # `build-12` and `deploy-2025-09-17` count builds and deployments.
        is_counter = len(version.release) == 1 and (is_named or not before.lower().endswith("v"))
        is_snapshot = version.is_prerelease and not any(version.release)
        if not (is_counter or is_snapshot) and not (is_named and _DATE.match(text)):
            return ReleaseTag(package if is_named else None, text, version)
    return None


def package_of(tag: str) -> str | None:
    read = read_tag(tag)
    return read.package if read else None


def version_number(release: Release) -> tuple[int, ...]:
    """Empty for a tag that names no version."""
    tag = read_tag(release.tag)
    return tag.version if tag else ()


def version_of(release: Release) -> ReleaseTag:
    """Of one whose tag is known to name a version."""
    tag = read_tag(release.tag)
    assert tag
    return tag


def without_aliases(releases: Iterable[Release]) -> list[Release]:
    """Leaves out the tags that are only another name for a release."""
    listed = list(releases)
    versions = {release: tag for release in listed if (tag := read_tag(release.tag))}
    builds = _builds(versions)
    versions = {release: tag for release, tag in versions.items() if release not in builds}
    aliases = builds | _moving(versions) | _second_numbering(versions) | _stamps(versions) | _misspelled(versions)
    return [release for release in listed if release not in aliases]


def _moving(versions: Mapping[Release, ReleaseTag]) -> set[Release]:
    """`v2` and `v2.1` often only follow the newest release under them. Elsewhere `5.2` is what precedes `5.2.1`."""
    longer = defaultdict(list)
    for release, tag in versions.items():
        for length in range(1, min(len(tag.version), 3)):
            longer[tag.package, tag.version[:length]].append((release, tag))
    return {
        release
        for release, tag in versions.items()
        for other, its in longer.get((tag.package, tag.version), ())
        if not tag.prerelease
        if len(tag.version) == 1 or other.sha == release.sha or not (its.is_patch or its.prerelease)
    }


def _second_numbering(versions: Mapping[Release, ReleaseTag]) -> set[Release]:
    """Some Go projects tag `v3.8.0` as `v0.308.0` too. A single such pair is only a version that was promoted."""
    on_commit = defaultdict(list)
    for release, tag in versions.items():
        on_commit[tag.package, release.sha or release.tag].append(tag)
    lower = [
        (tag.package, tag.line)
        for tags in on_commit.values()
        for tag in tags
        if any(tag.line[0] < other.line[0] and tag.prerelease == other.prerelease for other in tags)
    ]
    majors = Counter((package, line[0]) for package, line in lower)
    lines = {(package, line) for package, line in lower if majors[package, line[0]] > 1}
    return {release for release, tag in versions.items() if (tag.package, tag.line) in lines}


def _stamps(versions: Mapping[Release, ReleaseTag]) -> set[Release]:
    """A workspace may stamp each round of its packages' releases with the date, as `release-2025-09-17-1205`."""
    numbered = {release.sha for release, tag in versions.items() if not _DATE.match(tag.text)}
    dated = {release for release, tag in versions.items() if _DATE.match(tag.text)}
    return dated if 2 * sum(bool(each.sha) and each.sha in numbered for each in dated) > len(dated) else set()


def _misspelled(versions: Mapping[Release, ReleaseTag]) -> set[Release]:
    """`vv1.2.0` or `1.2.0`, on another commit than `v1.2.0`, where the last is how the project writes its tags."""
    fronts = {release: release.tag.removesuffix(tag.text) for release, tag in versions.items()}
    uses = Counter(fronts.values())
    alike = grouped(((tag.package, tag.text), release) for release, tag in versions.items()).values()
    pairs = (pair for own in alike for pair in permutations(own, 2))
    return {one for one, other in pairs if one.sha != other.sha and uses[fronts[one]] < uses[fronts[other]]}


def _builds(versions: Mapping[Release, ReleaseTag]) -> set[Release]:
    """`v1573` counts builds, if a release with a lower number, such as `v2.12.0`, comes with it or later."""
    dotted = sorted((release for release, tag in versions.items() if tag.version[1:]), key=release_order)
    last = {versions[release].package: release for release in dotted}
    return {
        release
        for release, tag in versions.items()
        if not tag.version[1:] and (later := last.get(tag.package))
        if later.published_at >= release.published_at and versions[later].version < tag.version
    }


def _parsed(text: str) -> Version | None:
    text = text.lower()
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    try:
        return Version(text)
    except InvalidVersion:
        return None


class Packages:
    def __init__(self, repository: str, releases: Iterable[Release]) -> None:
        self._repository, self._project = repository, spelling(repository.rpartition("/")[2])
        by_name = defaultdict(list)
        for release in sorted(releases, key=release_order):
            if read_tag(release.tag):
                by_name[_name_in(release.tag)].append(release)
        for name, own in list(by_name.items()):
            if name and () in by_name and _is_another_spelling(own, by_name[()]):
                by_name[()] = sorted([*by_name[()], *by_name.pop(name)], key=release_order)
        self.series: dict[Name, list[Release]] = {}
        """Each oldest first."""
        for name, own in by_name.items():
            former = next((each for each in self.series if self._was_renamed(self.series[each][-1], own[0])), None)
            self.series[name] = own if former is None else [*self.series.pop(former), *own]
        self._names = {release.tag: name for name, own in self.series.items() for release in own}
        self._paths = {name for name, own in self.series.items() if len(name) > 1 and "@" not in own[-1].tag}
        self._by_folder: defaultdict[str, list[Name]] = defaultdict(list)
        self._by_words: defaultdict[str, list[Name]] = defaultdict(list)
        for name in filter(None, self.series):
            if name not in self._paths:
                self._by_words[self._short_name(self.series[name][-1])].append(name)
            # `@acme/acme-react` lives in `react`, as does `@acme/react`, which succeeds it.
            without_scope = name[-1].removeprefix(name[0]) if "@" in self.series[name][-1].tag else ""
            for folder in {name[-1], "".join(name), without_scope or name[-1]}:
                self._by_folder[folder].append(name)
        self.holding = lru_cache(1 << 14)(self._holding)
        self._active = cache(self._active_at)
        self._is_apart = cache(self._is_released_apart)

    def name_of(self, tag: str) -> Name:
        return self._names.get(tag, ())

    def main_at(self, moment: datetime) -> Name | None:
        return self._active(_month_of(moment))[0]

    def is_main(self, release: Release) -> bool:
        return self.name_of(release.tag) == self.main_at(release.published_at)

    def of(self, change: Change) -> list[Name]:
        """Those whose folders between them hold most of its files, or that its title names. Otherwise the main one."""
        main, others = self._active(_month_of(change.landed_at))
        if others:
            folders = _folders(file.path for file in change.files[:_FILES_READ])
            counts = Counter(name for folder in folders for name in self.holding(folder) if name in others)
            # Where the main package has a folder too, files outside of all packages belong to none.
            in_main = sum(self._is_in_main(folder) and others.isdisjoint(self.holding(folder)) for folder in folders)
            needed = 1 if main is None else in_main + 1 if in_main else len(folders) / 2
            found = [name for name, count in counts.most_common() if count >= needed]
            found = found or (list(counts) if counts.total() >= needed else [])
            if found := found or ([] if in_main else sorted(others & self._in_title(change.title))):
                return found
            is_one_of_many = main and len(others) >= _FEWEST_OF_A_WORKSPACE
            if not in_main and (
                is_one_of_many or 2 * sum(self._resembles(each, others) for each in folders) > len(folders)
            ):
                return []
        return [] if main is None else [main]

    def predates(self, change: Change, first: Release) -> bool:
        """Whether it is from long before the project began to tag its releases."""
        is_oldest = first == self.series[self.name_of(first.tag)][0]
        return is_oldest and first.published_at - change.landed_at > _PREPARED_FOR

    def touched(self, paths: Iterable[str], title: str) -> set[Name]:
        return self._in_title(title).union(*map(self.holding, set(_folders(paths))))

    def _holding(self, folder: str) -> list[Name]:
        """The packages that a folder is, or lies in."""
        names = folder.split("/")
        # `macros` may live in `crates/acme-macros`, but not in `acme/src/macros`.
        own = next((names[: at + 1] for at, name in enumerate(names) if spelling(name) == self._project), names)
        top = own[:_DEEPEST_SHORT_NAME]
        # And `plugin-auth` in `plugins/auth`.
        joined = [f"{parent.removesuffix('s')}-{name}" for parent, name in pairwise(top)]
        modules = [name for name in self._named_by(_parts(folder)) if name in self._paths]
        return modules or self._named_by(_parts("/".join(own))) or self._with_words([*top, *joined])

    def _is_in_main(self, folder: str) -> bool:
        names = folder.split("/")
        return any(self.is_project_folder("/".join(names[:depth])) for depth in range(1, _DEEPEST_PACKAGE + 1))

    def _resembles(self, folder: str, packages: Collection[Name]) -> bool:
        """`libs/sdk-py` may well be where `sdk` comes from, and so may `libs/sdk-js`."""
        words = {word for name in folder.split("/")[:_DEEPEST_SHORT_NAME] for word in _WORD.findall(name.lower())}
        return any(name in packages for word in words for name in self._by_words.get(word, ()))

    def is_project_folder(self, folder: str) -> bool:
        """Whether it is named as the main package's is in a workspace."""
        is_core = folder == "packages/core" and not self.holding(folder)
        return is_core or spelling(folder.rpartition("/")[2]) == self._project

    def stands_alone(self, release: Release) -> bool:
        """Whether no other version of another package was tagged with it, and used up news fragments too."""
        others = (each for own in self.series.values() for each in own if each.sha == release.sha)
        return all(is_part_of(each, release) for each in others)

    def _in_title(self, title: str) -> set[Name]:
        return {
            name for tag in read_title(title).tags for name in self._named_by(_parts(tag)) or self._with_words([tag])
        }

    def _with_words(self, names: Iterable[str]) -> list[Name]:
        found = (self._by_words.get(words, []) for name in names if (words := _own_words(name, self._repository)))
        return list(dict.fromkeys(each[0] for each in found if len(each) == 1))

    def _short_name(self, release: Release) -> str:
        return _own_words((package_of(release.tag) or "").rpartition("/")[2], self._repository)

    def _named_by(self, parts: Sequence[str]) -> list[Name]:
        """Of `@billing/client` and `@search/client`, a folder `client` is the one that the folders above it name."""
        found: dict[Name, None] = {}
        for part in parts:
            names = self._by_folder.get(part, [])
            # A Go module's tag is its whole path.
            names = [name for name in names if name not in self._paths or set(name) <= set(parts)]
            if len(names) > 1:
                scoped = [name for name in names if len(name) > 1 and name[-2] in parts]
                is_of_one_scope = len({name[:-1] for name in names}) == 1 and len(names[0]) > 1
                names = names if is_of_one_scope else scoped or [name for name in names if "".join(name) == part]
            found |= dict.fromkeys(names)
        return list(found)

    def _active_at(self, moment: datetime) -> tuple[Name | None, set[Name]]:
        """The main series at that time, and the packages that were released apart from it."""
        active = {name: own for name, own in self.series.items() if own[-1].published_at >= moment - _RETIRED_AFTER}
        begun = {name: own for name, own in active.items() if own[0].published_at <= moment + _PREPARED_FOR} or active
        plain = [name for name, own in begun.items() if _is_the_project(own[-1]) or len(begun) == 1]
        main = max(plain, key=lambda name: begun[name][-1].published_at, default=None)
        return main, {name for name in begun if name != main and self._is_apart(name, main)}

    def _is_released_apart(self, name: Name, main: Name | None) -> bool:
        latest = [] if main is None else self.series[main][-_RELEASES_IN_STEP:]
        return not (_in_step(self.series[name], latest) or _left_behind(self.series[name], latest))

    def _was_renamed(self, last: Release, first: Release) -> bool:
        """A project that gains a second package often begins to name the first in its tags, or gives it a scope."""
        if last.published_at > first.published_at or version_of(last).order >= version_of(first).order:
            return False
        is_alike = "/" not in (package_of(last.tag) or "") and self._short_name(last) == self._short_name(first)
        return is_alike or (_is_the_project(last) and _is_the_project(first))


def _is_another_spelling(named: Sequence[Release], plain: Sequence[Release]) -> bool:
    """Candidates may be tagged `acme-2.0rc1` and the release `v2.0`, or some releases in both ways."""
    if not _is_the_project(named[-1]):
        return False
    by_version = {version_of(each).order: each for each in plain}
    twins = sum(is_part_of(each, twin) for each in named if (twin := by_version.get(version_of(each).order)))
    return 2 * sum(each.prerelease for each in named) > len(named) or twins >= _RELEASES_IN_STEP


@lru_cache(1 << 12)
def _own_words(name: str, repository: str) -> str:
    """What a package's or a folder's name adds to the project's: `http`, for `acme-http` in `acme/acme-web`."""
    projects = {word for each in _WORD.findall(repository.lower()) for word in (each, each.removesuffix("js"))}
    return "".join(word for word in _WORD.findall(name.lower()) if word not in projects)


def _is_the_project(release: Release) -> bool:
    name, project = _name_in(release.tag), release.repository.rpartition("/")[2]
    # The tags of `acme/acme-web` may leave out the owner's name.
    owner = spelling(release.repository.partition("/")[0])
    return not name or spelling(project) in (name[-1], "".join(name), owner + "".join(name))


def release_order(release: Release) -> tuple[datetime, tuple[int, ...], bool, str]:
    return release.published_at, version_number(release), not release.prerelease, release.tag


def is_part_of(release: Release, main: Release) -> bool:
    """Whether a workspace tagged both for one release. It tags whichever packages are due, so a commit tells little."""
    first, second = read_tag(release.tag), read_tag(main.tag)
    if not (first and second) or release.repository != main.repository or first.prerelease != second.prerelease:
        return False
    if first.package == second.package:
        return release == main or (first.version == second.version and bool(main.sha) and release.sha == main.sha)
    apart = abs(release.published_at - main.published_at)
    is_one_commit = bool(main.sha) and release.sha == main.sha
    if first.version == second.version:
        return is_one_commit or apart <= _TAGGED_WITHIN
    modules = ["/" in each.tag and "@" not in each.tag for each in (release, main)]
    return (any(modules) and is_one_commit) or (all(modules) and apart <= _GO_MODULES_WITHIN)


def chief(releases: Sequence[Release]) -> Release:
    """The newest of the package that is the project, is named for it, is its core, or has the shortest name."""

    def plainness(release: Release) -> tuple[bool, bool, bool, int]:
        package = package_of(release.tag) or ""
        is_namesake = _own_words(package, release.repository) in ("", "js")
        return not _is_the_project(release), not is_namesake, not package.endswith("core"), len(package)

    return min(reversed(releases), key=plainness)


def _name_in(tag: str) -> Name:
    return _parts(package_of(tag) or "")


@lru_cache(1 << 12)
def _parts(package: str) -> Name:
    return tuple(filter(None, map(spelling, package.split("/"))))


def _folders(paths: Iterable[str]) -> list[str]:
    """One for each file. News fragments, lock files and examples change for the work of other packages."""
    return [path.rpartition("/")[0] for path in paths if not (is_fragment(path) or _NOT_OF_A_PACKAGE.search(path))]


def _month_of(moment: datetime) -> datetime:
    return moment.replace(day=1, hour=0, minute=0, second=0, microsecond=0)


def _left_behind(own: Sequence[Release], main: Sequence[Release]) -> bool:
    """Whether its own tags ended long before the main package's, which has carried it since."""
    later = [each for each in main if each.published_at - own[-1].published_at > _LONGEST_PAUSE]
    return len(later) == _RELEASES_IN_STEP


def _in_step(own: Sequence[Release], main: Sequence[Release]) -> bool:
    """Whether it is released whenever the main package is, and so is a part of that."""
    return len(main) == _RELEASES_IN_STEP and all(any(is_part_of(each, one) for each in own) for one in main)
