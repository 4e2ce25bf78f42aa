"""Which tags are releases, and of which package."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from packaging.version import InvalidVersion, Version

from bot.domain.change import Release

_START_OF_VERSION = re.compile(r"(?:^[a-z]*?|[-_/@])v?(?=[0-9])", re.IGNORECASE)
_NOT_A_RELEASE = re.compile(r"(?<![a-z])(?:nightly|test|tmp|temp|backup|archive|snapshot|before|base|dev)(?![a-z])")
_NOT_A_PACKAGE = ("", "r", "v", "rel", "release", "releases", "ver", "version")
_LONGEST_TAG = 200
_DATE = re.compile(r"^((?:19|20)[0-9]{2})-([01][0-9])-([0-3][0-9])")
_RESPELLINGS = [
    (_DATE, r"\1.\2.\3"),
    (re.compile(r"(?<=[0-9])_(?=[0-9])"), "."),
    (re.compile(r"[-._]?(?:final|release|stable|ga|lts)$"), ""),
    (re.compile(r"(?<=[0-9])[-._]?p(?=[0-9])"), ".post"),
    (re.compile(r"(?<=[0-9])[-._]?(?:next|canary|insiders|experimental|milestone|m|ea)(?![a-z])"), "a"),
    (re.compile(r"([a-z][-.]?[0-9]+)[-.]([0-9][\w.]*)$"), r"\1+\2"),
]
"""Other ecosystems' ways to write a version, as Python's would."""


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
    for start in _START_OF_VERSION.finditer(tag) if len(tag) <= _LONGEST_TAG else ():
        before, text = tag[: start.end()], tag[start.end() :]
        package = re.sub(r"[-_/@]v?$|^v$|(?<=[a-z])v$", "", before, flags=re.IGNORECASE).removesuffix("-v")
        if not (version := _parsed(text)):
            continue
        # Whatever stands before the @ of `name@1.0.0` is a package's name, even `dev-server`.
        if _NOT_A_RELEASE.search((text if before.startswith(f"{package}@") else tag).lower()):
            return None
        is_named = package.lower() not in _NOT_A_PACKAGE
        # `build-12` and `deploy-2025-09-17` count builds and deployments.
        is_counter = len(version.release) == 1 and (is_named or not before.lower().endswith("v"))
        if not is_counter and not (is_named and _DATE.match(text)):
            return ReleaseTag(package if is_named else None, text, version)
    return None


def package_of(tag: str) -> str | None:
    read = read_tag(tag)
    return read.package if read else None


def version_of(release: Release) -> ReleaseTag:
    """Of one whose tag is known to name a version."""
    tag = read_tag(release.tag)
    assert tag
    return tag


def without_aliases(releases: Iterable[Release]) -> list[Release]:
    """Leaves out the tags that are only another name for a release."""
    listed = list(releases)
    versions = {release: tag for release in listed if (tag := read_tag(release.tag))}
    aliases = _moving(versions) | _second_numbering(versions)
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


def _parsed(text: str) -> Version | None:
    text = text.lower()
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    try:
        return Version(text)
    except InvalidVersion:
        return None
