"""Which work, and which lines of the release notes, stand under Highlights, and which release's label each gets."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from datetime import timedelta
from typing import Literal, NamedTuple, get_args

from bot.analysis.digest import ChangelogLine, Digest, Entry, WorkItem
from bot.analysis.notices import DEPENDENCY_LINE, first_wave, releases_of
from bot.analysis.rank.highlights import FEATURE_HEADING, LEADING_HEADING, NEWS_HEADING, UPKEEP_HEADING, is_news
from bot.groups import grouped
from bot.history.release_tags import package_of, version_number
from bot.text.changelogs import without_scope
from bot.text.lexicon import stems, verb
from bot.writing.builtin.change_titles import (
    IS_BROKEN,
    LONGEST_ANNOUNCEMENT,
    announcement,
    is_declared_fix,
    wording,
    work_line,
)
from bot.writing.builtin.lead import line_of, opens_a_series
from bot.writing.builtin.notice_sections import (
    MOST_NAMED,
    MOST_SERIES,
    Releases,
    as_named,
    is_later,
    is_of_one_release,
    release_label,
    release_names,
    release_order,
)
from bot.writing.narrative import Section, Sentence, Span
from bot.writing.spans import sentence, word_count

FEWEST_HIGHLIGHTS = 3
_ALWAYS_ROOM_FOR = 4
_ROOM_FOR_SLIGHT_NEWS = 7
_SLIGHTEST = 0.2
_CLEAR_NEWS = 0.35
_SLIGHTEST_EARLIER = 0.5
_PREFERRED = 0.1
_MOST_TOLD_APART = 4
_KEPT_FOR_FIXES = 2
_MOST_CONSIDERED = 300
_CITES_A_PULL_REQUEST = re.compile(r"/pull/\d|[:{](?:pr|pull)[:}]`")
"""If that is none of its release's changes, generated notes may have reached back too far."""
_UNDOES = re.compile(r"(?:partial\w* )?(?:drop|remove|revert|undo|roll back)\b", re.I)
_INNER_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_FEWEST_SHARED_WORDS = 3
_MOST_WORDS = 0.6
_MOST_PACKAGES_NAMED = 2
_FEWEST_SET_APART = 2
_RAISED = re.compile(r"\bfrom v?\d[\w.]* to v?\d[\w.]*$")

Line = list[WorkItem]
"""One change, or the same change in several parts of the project."""
_Stage = Literal["released", "prereleased", "merged", "unknown"]
_LABEL_OF_SEVERAL = {"prereleased": "In prereleases:", "merged": "Merged for a later release:"}


class _Highlight(NamedTuple):
    releases: Releases
    work: Line | ChangelogLine


def news_of(digest: Digest) -> list[WorkItem]:
    """The best first. Earlier work is news where a release brings it; in a great one, only if it is weighty."""
    earlier = [
        item
        for item in digest.earlier_items
        if item.for_users and is_news(item)
        if item.importance >= _SLIGHTEST_EARLIER or not any(map(opens_a_series, _label_of(digest, item) or ()))
    ]
    own = (item for item in digest.items if is_news(item) or _takes_back_released_work(item))
    # Notes that say which changes they mean also show which ones their maintainers thought no news.
    lines = Counter((each, bool(line.entry)) for line in digest.changelog for each in line.releases)
    curated = {each for each in digest.releases if lines[each, True] > max(lines[each, False], FEWEST_HIGHLIGHTS)}
    # A workspace's package is released for what its notes list, whatever else its tag happens to follow.
    curated |= {each for each in digest.releases if "@" in each.tag and each.notes}
    # A version may be published without a tag, and its work then seems to belong to the next one.
    listed = {line.entry for line in digest.changelog if line.releases}
    items = [
        item
        for item in (*own, *earlier)
        if item.visible[0] in listed or item.visible[0].is_corrected or curated.isdisjoint(_releases_of(item) or ())
    ]

    def worth(item: WorkItem) -> float:
        return item.importance + _PREFERRED * (_is_out(digest, item) + item.for_users + (item.kind == "feature"))

    return sorted(still_standing(digest, items), key=worth, reverse=True)


def still_standing(digest: Digest, items: Sequence[WorkItem]) -> list[WorkItem]:
    """Work is often taken back without a revert that names it."""
    undoing = [each for each in digest.entries if each.kind == "revert" or _UNDOES.match(each.headline.text)]
    by_place = grouped((each.change.repository, each) for each in undoing[-_MOST_CONSIDERED:] if not each.undoes)

    def is_doubted(main: Entry) -> bool:
        later = (each for each in by_place[main.change.repository] if each.change.landed_at > main.change.landed_at)
        return not main.is_corrected and any(_may_undo(each, main) for each in later)

    kept = (item for item in items[:_MOST_CONSIDERED] if item.kind == "revert" or not is_doubted(item.visible[0]))
    return [*kept, *items[_MOST_CONSIDERED:]]


def _may_undo(later: Entry, entry: Entry) -> bool:
    if later.kind == "revert" and later.author == entry.author:
        paths = [{path for path, _ in each.facts.footprint.main_files} for each in (later, entry)]
        if paths[0] & paths[1] and later.change.landed_at - entry.change.landed_at < timedelta(days=1):
            return True
    if 2 * later.deletions >= entry.additions:
        subject, text = stems(later.headline.text.partition(" ")[2]), entry.headline.text
        if len(subject & stems(text)) > max(1, len(subject) / 3) and not _UNDOES.match(text):
            return True
    return bool(entry.change.number) and f"#{entry.change.number}" in later.title


def may_be_told(item: WorkItem) -> bool:
    return bool(item.visible) and not (item.visible[0].undisclosed or item.visible[0].folded)


def _takes_back_released_work(item: WorkItem) -> bool:
    if item.kind != "revert" or not may_be_told(item) or item.visible[0].facts.footprint.backstage:
        return False
    revert = item.visible[0]
    first = (revert.change.released_in or ())[:1]
    return any(each.released_in and each.released_in[:1] != first for each in revert.undoes)


def _is_out(digest: Digest, item: WorkItem) -> bool:
    releases = _releases_of(item)
    return bool(releases and not releases[0].prerelease and not is_later(digest, releases))


def choose(
    digest: Digest, news: Sequence[WorkItem], count: int, words: int, given: int, *, is_full: bool
) -> list[Line]:
    """What users get comes first. Of `count` lines, some are `given` already. A full list has slight news too."""
    felt = [item for item in news if (item.for_users and item.importance >= _SLIGHTEST) or item.kind == "revert"]
    due = [] if is_full or digest.is_roll_up or count <= _ALWAYS_ROOM_FOR else _due(digest, felt)
    if due and any(_is_out(digest, item) for item in felt):
        waiting = [item for item in felt if _releases_of(item) is not None and not _is_out(digest, item)]
        left_out = set(waiting[count // 3 :])
        felt = [item for item in felt if item not in left_out]
    spare = [item for item in news[:_MOST_CONSIDERED] if item not in felt[:FEWEST_HIGHLIGHTS]]
    spare = [item for item in spare if item.for_users or not (felt or given)]
    offered = [*felt[:_MOST_CONSIDERED], *spare[: max(0, FEWEST_HIGHLIGHTS - given - len(felt))]]
    lines: dict[str, Line] = {}
    by_area: Counter[tuple[str, ...]] = Counter()
    spans_repositories = len({item.visible[0].change.repository for item in felt}) > 1
    for item in dict.fromkeys([*due, *offered]):
        said = wording(item)
        # No one repository, nor one part that no changelog speaks for, may fill the list.
        area = (item.visible[0].change.repository,) if spans_repositories else () if item.line else said.tags
        if alike := lines.get(said.text.casefold()):
            if said.tags and wording(alike[0]).tags and item.visible[0].releases == alike[0].visible[0].releases:
                alike.append(item)
        elif given + len(lines) < count and not (area and by_area[area] > count // 3):
            if not is_full and any(_is_part_of_the_same(item, line[0]) for line in lines.values()):
                count -= 1  # or slighter work would take its place
                continue
            words -= word_count([work_line([item], digest)])
            is_worth_it = is_full or item.importance >= _CLEAR_NEWS or item.kind == "feature" or item in due
            is_worth_it |= given + len(lines) < _ROOM_FOR_SLIGHT_NEWS or (spans_repositories and not by_area[area])
            if (words >= 0 and is_worth_it) or given + len(lines) < _ALWAYS_ROOM_FOR:
                lines[said.text.casefold()] = [item]
                by_area[area] += 1
    return sorted(lines.values(), key=lambda line: offered.index(line[0]) if line[0] in offered else len(offered))


def _is_part_of_the_same(item: WorkItem, told: WorkItem) -> bool:
    """One feature often lands in several changes, whose titles share most of their words."""
    if item.visible[0].author != told.visible[0].author or item.visible[0].is_corrected:
        return False
    own, other = (stems(_INNER_CAPITAL.sub(" ", wording(each).text.partition(" ")[2])) for each in (item, told))
    return len(own & other) >= max(_FEWEST_SHARED_WORDS, min(len(own), len(other)) * _MOST_WORDS)


def _due(digest: Digest, felt: Sequence[WorkItem]) -> list[WorkItem]:
    """Before the best fill the list: the very best, one for each release, a few fixes, and what is only merged."""
    out = [item for item in felt if _is_out(digest, item)]
    best_of = {_label_of(digest, item): item for item in reversed(out)}
    fixes = list(filter(is_declared_fix, out))[:_KEPT_FOR_FIXES]
    waiting = [item for item in felt if item.importance >= _CLEAR_NEWS and not _is_out(digest, item)][:_KEPT_FOR_FIXES]
    one_each = best_of.values() if len(best_of) <= _MOST_TOLD_APART else ()
    return [*felt[:FEWEST_HIGHLIGHTS], *one_each, *fixes, *waiting]


def _releases_of(item: WorkItem) -> Releases:
    return releases_of(item.line) if item.line else item.visible[0].releases


def _label_of(digest: Digest, item: WorkItem) -> Releases:
    """Users of a series that a label left out would take it for unmended."""
    releases = _releases_of(item)
    wave = as_named(digest, first_wave(releases or ()))
    return releases and (tuple(each for each in wave if each in digest.releases) or wave)


def announced_lines(digest: Digest, news: Sequence[WorkItem], told: Collection[str], most: int) -> list[ChangelogLine]:
    """What the period's release notes say, where no work item or warning that is `told` already says it."""
    noted = [each.line for each in (*digest.security, *digest.upgrade_notes)]
    listed = [line for line in digest.changelog if line.releases[:1] and line.releases[0] in digest.releases]
    listed = [line for line in listed if line not in noted and not line.releases[0].prerelease]
    free = [
        line
        for line in listed
        if len(line.title) <= LONGEST_ANNOUNCEMENT and not any(map(IS_BROKEN.search, (line.title, *line.further[:1])))
        if not (line.entry and (line.entry.is_corrected or line.entry.id in told))
        if line.entry or not _CITES_A_PULL_REQUEST.search(line.text)
    ]
    great = [line for line in listed if opens_a_series(line.releases[0])]
    lines = _of_great_releases(great, [line for line in free if opens_a_series(line.releases[0])])[:most]
    spoken_for = {each for item in news if item.for_users for each in _releases_of(item) or ()}
    spoken_for |= {each for line in (*lines, *filter(None, noted)) for each in line.releases}
    plain = (line for line in reversed(free) if not line.entry and _tells_of_work(line))
    first_ones = {line.releases[0]: line for line in plain if spoken_for.isdisjoint(line.releases)}
    return [*lines, *(first_ones.values() if len(digest.releases) <= _MOST_TOLD_APART < most else ())]


def _of_great_releases(listed: Sequence[ChangelogLine], free: Sequence[ChangelogLine]) -> list[ChangelogLine]:
    """What their notes lead with, or else their news that no work item tells."""
    if leading := [line for line in free if LEADING_HEADING.search(line.heading)]:
        return leading
    untold = [line for line in free if not line.entry or line.entry.automated]
    news = [line for line in untold if NEWS_HEADING.search(line.heading) and not _is_upkeep(line)]
    if 2 * len(untold) <= len(listed):
        return [line for line in news if FEATURE_HEADING.search(line.heading)][:MOST_NAMED]
    # Where most lines cite no change, the notes are the only account of the release in its maintainers' words.
    return news or [line for line in free[:1] if not line.heading and _tells_of_work(line)]


def _tells_of_work(line: ChangelogLine) -> bool:
    """Notes also hold links, tables of versions and words on the release itself."""
    first, *rest = line.title.lower().split() or [""]
    is_work = verb(first) or NEWS_HEADING.search(line.heading) or "fix" in line.heading.lower()
    return bool(is_work) and "release" not in rest and not _is_upkeep(line)


def _is_upkeep(line: ChangelogLine) -> bool:
    title = without_scope(line.title)
    return bool(UPKEEP_HEADING.search(line.heading) or DEPENDENCY_LINE.match(title) or _RAISED.search(title))


def is_told_by(item: WorkItem, lines: Sequence[ChangelogLine]) -> bool:
    """Whether one of these probably tells of it already."""
    own = stems(item.visible[0].headline.text)
    return any(2 * len(own & stems(" ".join((line.title, *line.further[:1])))) > len(own) for line in lines)


def highlight_sections(digest: Digest, announced: Sequence[ChangelogLine], chosen: Sequence[Line]) -> Iterator[Section]:
    """Released work comes first, then what is only merged."""
    highlights = [_Highlight(first_wave(line.releases), line) for line in announced]
    for line in sorted(chosen, key=lambda line: line[0].kind != "feature"):
        # A tag may follow a change to the project's tooling, but no release brings it to users.
        is_shipped = line[0].for_users or line[0].kind == "revert"
        highlights.append(_Highlight(_label_of(digest, line[0]) if is_shipped else None, line))
    by_stage = grouped((_stage(digest, each.releases), each) for each in highlights)
    yield from _released(digest, by_stage.pop("released", []))
    for stage in filter(by_stage.get, get_args(_Stage)):
        group = by_stage[stage]
        label = release_label(digest, group[0].releases, is_first=len(group) == len(highlights))
        if stage in _LABEL_OF_SEVERAL and len({each.releases for each in group}) > 1:
            label = sentence(_LABEL_OF_SEVERAL[stage])
        yield _section(digest, group, label)


def _stage(digest: Digest, releases: Releases) -> _Stage:
    if releases is None or is_of_one_release(digest):
        return "unknown"
    if not releases or is_later(digest, releases):
        return "merged"
    return "prereleased" if releases[0].prerelease else "released"


def _released(digest: Digest, highlights: list[_Highlight]) -> Iterator[Section]:
    """Where the labels would be too many or too long, only a great release keeps its own."""
    by_series: defaultdict[Hashable, list[_Highlight]] = defaultdict(list)
    are_few = len({each.releases for each in highlights}) <= _MOST_TOLD_APART
    for each in highlights:
        first, *others = each.releases or ()
        is_a_patch = not (are_few or others or opens_a_series(first))
        by_series[(line_of(first), version_number(first)[:2]) if is_a_patch else each.releases].append(each)
    groups = sorted(by_series.values(), key=lambda group: min(release_order(each.releases) for each in group))
    is_crowded = any(len(set(map(line_of, each.releases or ()))) > _MOST_PACKAGES_NAMED for each in highlights)
    if len(groups) <= _MOST_TOLD_APART and not is_crowded:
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


def _with_fixes_apart(digest: Digest, group: list[_Highlight]) -> Iterator[Section]:
    fixes = [each for each in group if isinstance(each.work, list) and is_declared_fix(each.work[0])]
    news = [each for each in group if each not in fixes]
    if news and min(len(news), len(fixes)) < _FEWEST_SET_APART:
        news, fixes = group, []
    for opening, own in (("Released", news), ("Fixed", fixes)):
        if spanned := sorted({each.releases or () for each in own}, key=release_order):
            names = release_names(digest, spanned[0], most=MOST_SERIES)
            names += [Span(" to "), *release_names(digest, spanned[-1])] if spanned[1:] else []
            package, *others = {package_of(each.tag) or "" for each in spanned[0]}
            # A title may call `@acme/web-server` by its whole name, `web-server` or `server`.
            called = () if others else (package, package.rpartition("/")[2], package.rpartition("-")[2])
            yield _section(digest, own, sentence(f"{opening} in ", *names, ":"), " ".join([opening, *called]))


def _section(digest: Digest, group: list[_Highlight], label: Sentence | None, under: str = "") -> Section:
    lines = (
        work_line(each.work, digest, under=under) if isinstance(each.work, list) else announcement(each.work)
        for each in group
    )
    return Section("highlights", "Highlights", tuple(lines), label)
