"""What a tag contains and an earlier one does not."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta, tzinfo
from typing import TypeVar

from packaging.version import Version

from bot.domain.change import Change, History, Release
from bot.domain.period import FORMS, TagRange
from bot.errors import InputError
from bot.history.cherry_picks import names_of, names_of_original, with_doubtful
from bot.history.commits import Parents, reachable
from bot.history.release_tags import Name, Packages, read_tag, release_order, version_of, without_aliases

_H = TypeVar("_H", bound=History)
_MADE_TOGETHER = timedelta(days=1)
"""A patch of the old line that comes out with a new line is not the release before it."""


@dataclass(frozen=True)
class Ends:
    base: Release | None
    """None before a project's first release."""
    last: Release | None
    """None for the default branch's head."""


@dataclass(frozen=True)
class Difference:
    ends: Ends
    tags: Sequence[Release]
    commits: Collection[str]
    """Those that only the last end reaches."""
    shipped: Collection[str]
    """The ids and `names_of_original` of those that only the base reaches: its cherry-picks."""

    @property
    def releases(self) -> list[Release]:
        """The last end, after the full releases of its series on the way there."""
        base, last = self.ends.base, self.ends.last
        if not (base and last):
            return [last] if last else []
        packages, version = _packages(last.repository, self.tags), read_tag(last.tag)
        passed = [
            each
            for each in packages.series.get(packages.name_of(last.tag), ())
            if each.sha in self.commits and each.sha != last.sha and not each.prerelease
            if each.published_at <= last.published_at and (not version or version_of(each).order < version.order)
        ]
        return [*passed, last]


def find_ends(asked: TagRange, repository: str, tags: Sequence[Release]) -> Ends:
    """Raises InputError."""
    last = _named(asked.tag, repository, tags) if asked.tag else None
    if asked.base:
        return Ends(_named(asked.base, repository, tags), last)
    assert last
    if not read_tag(last.tag):
        raise InputError(f"{last.tag} is no version, so the release before it is unknown; write EARLIER..{last.tag}")
    if last not in without_aliases(tags):
        raise InputError(f"{last.tag} is only another name for a release, or a moving tag; name the full version")
    return Ends(release_before(last, _packages(repository, tags)), last)


def release_before(release: Release, packages: Packages) -> Release | None:
    """The highest lower version of its series that was out by then. A full release looks past prereleases."""
    version = version_of(release)
    own = packages.series.get(packages.name_of(release.tag), ())
    lower = [each for each in own if version_of(each).order < version.order]
    lower = [each for each in lower if release.prerelease or not each.prerelease]

    def came_before(other: Release) -> bool:
        is_patch_of_old_line = version_of(other).line != version.line and version_of(other).is_patch
        return not is_patch_of_old_line or other.published_at + _MADE_TOGETHER <= release.published_at

    return max(filter(came_before, lower), key=_order, default=None) or max(lower, key=_order, default=None)


def difference(
    ends: Ends,
    tags: Sequence[Release],
    graph: Parents,
    head: str,
    originals: Callable[[Sequence[str]], Mapping[str, Sequence[str]]],
) -> Difference:
    """`originals` gives commits' `names_of_original`. Raises InputError."""
    base, last = ends.base, ends.last
    in_last, in_base = reachable(graph, [last.sha if last else head]), reachable(graph, [base.sha] if base else [])
    if base and in_last.isdisjoint(in_base):
        raise _unrelated(base, last, tags)
    if base and last and in_last < in_base:
        raise InputError(f"{base.tag} already contains all of {last.tag}; write {last.tag}..{base.tag}")
    picked = originals(sorted(in_base - in_last))
    return Difference(ends, tags, in_last - in_base, {name for sha, own in picked.items() for name in (sha, *own)})


def narrowed(asked: TagRange, history: _H, found: Difference, zone: tzinfo) -> tuple[TagRange, _H]:
    """The range with its contents, and the history cut down to them. It must have the range's `releases`."""
    ends, made = found.ends, [each.tag for each in found.releases]
    earlier = {each.tag for each in found.tags if each.sha in found.shipped}
    changes = [each for each in history.changes if each.sha in found.commits]
    changes = _not_shipped(changes, with_doubtful(found.shipped))
    changes = [each for each in changes if earlier.isdisjoint(each.released_in or ())]
    if named := ends.last or ends.base:
        packages = _packages(history.repository.name, found.tags)
        changes = _of_package(changes, packages.name_of(named.tag), packages, packages.main_at(named.published_at))
    changes = [replace(each, branch=None, released_in=_first_of(made, each)) for each in changes]
    releases = sorted((each for each in history.releases if each.tag in made), key=lambda each: made.index(each.tag))
    times = [each.landed_at for each in changes] or [each.published_at for each in (ends.last, ends.base) if each]
    end = max([*times, *(each.published_at for each in releases)]) + timedelta(seconds=1)
    span = min(times).astimezone(zone), end.astimezone(zone)
    held = TagRange(asked.base, asked.tag, (each.id for each in changes), made, span)
    return held, replace(history, changes=changes, releases=releases, changelog={})


def _packages(repository: str, tags: Iterable[Release]) -> Packages:
    return Packages(repository, without_aliases(tags))


def _unrelated(base: Release, last: Release | None, tags: Sequence[Release]) -> InputError:
    if not last:
        return InputError(f"{base.tag} has no history in common with the default branch; name one of its tags")
    before = release_before(last, _packages(last.repository, tags)) if read_tag(last.tag) else None
    nearest = f"{before.tag if before and before != base else 'EARLIER'}..{last.tag}"
    return InputError(f"{base.tag} and {last.tag} have no history in common; write {nearest}")


def _first_of(made: Sequence[str], change: Change) -> tuple[str, ...] | None:
    return tuple([tag for tag in made if tag in (change.released_in or ())][:1] or made[-1:]) or None


def _not_shipped(changes: Sequence[Change], shipped: Collection[str]) -> list[Change]:
    """A title that several changes share proves nothing."""
    names = {
        each: with_doubtful([*names_of(each), *names_of_original(f"{each.title}\n{each.body}")]) for each in changes
    }
    uses = Counter(name for own in names.values() for name in own)
    return [each for each in changes if not any(name in shipped and uses[name] == 1 for name in names[each])]


def _of_package(changes: Sequence[Change], name: Name, packages: Packages, main: Name | None) -> list[Change]:
    """A tag that names no package is of the whole repository. One whose folder is unknown has what no other has."""
    if not name:
        return list(changes)
    own = dict.fromkeys(
        each for each in changes if name in packages.touched((file.path for file in each.files), each.title)
    )
    if name != main and own:
        return list(own)
    return [each for each in changes if each in own or packages.of(each) in ([], [main])]


def _order(release: Release) -> Version:
    return version_of(release).order


def _named(typed: str, repository: str, tags: Sequence[Release]) -> Release:
    by_name = {each.tag: each for each in sorted(tags, key=release_order)}
    if typed in by_name:
        return by_name[typed]
    unknown = f"{repository} has no tag {typed!r}"
    ending = [
        name for name in by_name if re.search(rf"(?<![\d.]){re.escape(typed.lower().lstrip('v'))}$", name.lower())
    ]
    if nearest := ending[-1:] or difflib.get_close_matches(typed, by_name, n=1):
        raise InputError(f"{unknown}; the nearest is {nearest[0]}")
    newest = f", or as a tag such as {list(by_name)[-1]}" if by_name else ""
    raise InputError(f"{unknown}; write a period like {FORMS}{newest}")
