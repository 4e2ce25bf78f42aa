"""Sets the highlights under labels that say which release has them: released work first, then what is only merged."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from bot.analysis.digest import ChangelogLine, Digest
from bot.analysis.notices import first_wave
from bot.history.release_tags import package_of, version_number
from bot.writing.builtin.change_titles import announcement, is_declared_fix, work_line
from bot.writing.builtin.highlights import FEWEST_HIGHLIGHTS, MOST_TOLD_APART, Line, label_of
from bot.writing.builtin.lead import line_of, opens_a_series
from bot.writing.builtin.notice_sections import (
    MOST_SERIES,
    Releases,
    is_later,
    is_of_one_release,
    release_label,
    release_names,
    release_order,
)
from bot.writing.narrative import Section, Sentence, Span
from bot.writing.spans import sentence

_MOST_PACKAGES_NAMED = 2
_FEWEST_SET_APART = 2


class _Stage(IntEnum):
    RELEASED = auto()
    PRERELEASED = auto()
    MERGED = auto()
    UNKNOWN = auto()


class _Highlight(NamedTuple):
    releases: Releases
    work: Line | ChangelogLine


_Group = list[_Highlight]
_LABEL_OF_SEVERAL = {_Stage.PRERELEASED: "In prereleases:", _Stage.MERGED: "Merged for a later release:"}


def highlight_sections(digest: Digest, announced: Sequence[ChangelogLine], chosen: Sequence[Line]) -> Iterator[Section]:
    highlights = [_Highlight(first_wave(line.releases), line) for line in announced]
    for line in sorted(chosen, key=lambda line: line[0].kind != "feature"):
        highlights.append(_Highlight(label_of(digest, line[0]) if _is_shipped(line) else None, line))
    by_stage: defaultdict[_Stage, _Group] = defaultdict(list)
    for each in highlights:
        by_stage[_stage(digest, each.releases)].append(each)
    yield from _released(digest, by_stage.pop(_Stage.RELEASED, []))
    for stage, group in sorted(by_stage.items()):
        label = release_label(digest, group[0].releases, is_first=len(group) == len(highlights))
        if stage in _LABEL_OF_SEVERAL and len({each.releases for each in group}) > 1:
            label = sentence(_LABEL_OF_SEVERAL[stage])
        yield _section(digest, group, label)


def _is_shipped(work: Line | ChangelogLine) -> bool:
    """A tag may follow a change to the project's tooling, but no release brings it to users."""
    return not isinstance(work, list) or work[0].for_users or work[0].kind == "revert"


def _stage(digest: Digest, releases: Releases) -> _Stage:
    if releases is None or is_of_one_release(digest):
        return _Stage.UNKNOWN
    if not releases or is_later(digest, releases):
        return _Stage.MERGED
    return _Stage.PRERELEASED if releases[0].prerelease else _Stage.RELEASED


def _released(digest: Digest, highlights: _Group) -> Iterator[Section]:
    """Where the labels would be too many or too long, only a great release keeps its own."""
    by_series: defaultdict[Hashable, _Group] = defaultdict(list)
    are_few = len({each.releases for each in highlights}) <= MOST_TOLD_APART
    for each in highlights:
        first, *others = each.releases or ()
        is_a_patch = not (are_few or others or opens_a_series(first))
        by_series[(line_of(first), version_number(first)[:2]) if is_a_patch else each.releases].append(each)
    groups = sorted(by_series.values(), key=lambda group: min(release_order(each.releases) for each in group))
    is_crowded = any(len(set(map(line_of, each.releases or ()))) > _MOST_PACKAGES_NAMED for each in highlights)
    if len(groups) <= MOST_TOLD_APART and not is_crowded:
        for group in groups:
            yield from _with_fixes_apart(digest, group)
        return
    groups.sort(key=lambda group: not any(map(opens_a_series, group[0].releases or ())))
    fullest = max(groups, key=len)
    opening = "Released"
    if any(map(opens_a_series, fullest[0].releases or ())) and len(fullest) >= FEWEST_HIGHLIGHTS and not is_crowded:
        yield from _with_fixes_apart(digest, fullest)
        groups.remove(fullest)
        opening = "Also released"
    rest = [each for group in groups for each in group]
    yield _section(digest, rest, sentence(f"{opening} in {digest.period.name}:"))


def _with_fixes_apart(digest: Digest, group: _Group) -> Iterator[Section]:
    fixes = [each for each in group if isinstance(each.work, list) and is_declared_fix(each.work[0])]
    news = [each for each in group if each not in fixes]
    if news and min(len(news), len(fixes)) < _FEWEST_SET_APART:
        news, fixes = group, []
    for verb, own in (("Released", news), ("Fixed", fixes)):
        if spanned := sorted({each.releases or () for each in own}, key=release_order):
            names = release_names(digest, spanned[0], most=MOST_SERIES)
            names += [Span(" to "), *release_names(digest, spanned[-1])] if spanned[1:] else []
            package, *others = {package_of(each.tag) or "" for each in spanned[0]}
            label = sentence(f"{verb} in ", *names, ":")
            yield _section(digest, own, label, " ".join([verb, *(() if others else _names_for(package))]))


def _names_for(package: str) -> list[str]:
    """A title may call `@acme/web-server` by its whole name, `web-server` or `server`."""
    return [package, package.rpartition("/")[2], package.rpartition("-")[2]]


def _section(digest: Digest, group: _Group, label: Sentence | None, under: str = "") -> Section:
    lines = (
        work_line(each.work, digest, under=under) if isinstance(each.work, list) else announcement(each.work)
        for each in group
    )
    return Section("highlights", "Highlights", tuple(lines), label)
