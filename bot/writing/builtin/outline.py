"""The writer that needs no model. It makes an index of what the record proves, in its authors' own words."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from bot.analysis.digest import ChangelogLine, Digest, WorkItem
from bot.analysis.notices import DEPENDENCY_LINE
from bot.analysis.rank.highlights import FEATURE_HEADING, LEADING_HEADING, NEWS_HEADING, is_news, lines_of_work
from bot.config.digest_yml import Style
from bot.domain.period import Period
from bot.text.lexicon import stems
from bot.writing.builtin.change_titles import (
    as_a_line,
    as_data,
    line_of_work,
    line_words,
    wording,
    work_line,
)
from bot.writing.builtin.contributor import write_contributor
from bot.writing.builtin.initiatives import shares, told_plainly
from bot.writing.builtin.lead import opens_a_series, write_lead
from bot.writing.builtin.notice_sections import (
    MOST_NAMED,
    Releases,
    is_later,
    is_of_one_release,
    release_label,
    release_order,
    security_section,
    upgrade_sections,
    without_companions,
)
from bot.writing.narrative import Cite, Narrative, Section, Sentence, Span
from bot.writing.spans import marked, sentence, strong, word_count

_FEWEST_HIGHLIGHTS = 3
_ALWAYS_ROOM_FOR = 4
_SLIGHTEST = 0.2
_CLEAR_NEWS = 0.35
_SLIGHTEST_EARLIER = 0.5
_PREFERRED = 0.1
_MOST_TOLD_APART = 2
_LONGEST_ANNOUNCEMENT = 260
_MOST_CONSIDERED = 300
_LONGEST_WEEK = timedelta(days=10)
_SHORTEST_QUARTER = timedelta(days=80)

_Line = list[WorkItem]
"""One change, or the same change in several parts of the project."""


@dataclass(frozen=True, slots=True)
class Limits:
    security_notes: int
    upgrade_notes: int
    highlights: int
    per_theme: int
    words: int
    """Above the fold. Highlights fill what the other parts leave of it."""


_LIMITS: dict[Style, Limits] = {
    "brief": Limits(security_notes=3, upgrade_notes=4, highlights=3, per_theme=0, words=0),
    "standard": Limits(security_notes=6, upgrade_notes=7, highlights=9, per_theme=5, words=280),
    "detailed": Limits(security_notes=12, upgrade_notes=25, highlights=50, per_theme=12, words=1200),
}


def limits_for(style: Style, period: Period) -> Limits:
    if style == "standard" and period.kind == "release":
        # Release notes are for looking things up, so they list more than a month's digest does.
        return _LIMITS["detailed"]
    is_short = style == "standard" and period.last_day - period.first_day <= _LONGEST_WEEK
    return replace(_LIMITS[style], highlights=6, words=160) if is_short else _LIMITS[style]


def write(digest: Digest, style: Style = "standard") -> Narrative:
    limits = limits_for(style, digest.period)
    if digest.scope.person:
        return write_contributor(digest, limits.highlights * 2 // 3 + 1)
    if digest.is_roll_up:
        return _write_roll_up(digest, limits)
    notes, folded = notice_sections(digest, limits)
    noted = {id_ for section in notes for line in section.sentences for id_ in line.cited}
    noted |= {entry.id for notice in digest.security for entry in notice.entries}
    asked = [[item] for item in digest.items if item.highlighted]
    lead = [*(work_line(line, digest, in_bold=True) for line in asked), *write_lead(digest)]
    news = [item for item in _news(digest) if not item.highlighted and item.visible[0].id not in noted]
    if not (news or notes or asked):
        news = [item for item in digest.items if item.kind != "revert" and _may_be_told(item)][:1]

    lasting = tuple(map(line_of_work, lines_of_work(digest.themes)[:MOST_NAMED])) if _is_long(digest.period) else ()
    told = {id_ for line in lasting for id_ in line.cited}
    themes = list(_configured_themes(digest, news, limits))
    told |= {id_ for section in themes for line in section.sentences for id_ in line.cited}
    announced = [each for each in _announced(digest) if not (each.entry and each.entry.id in {*noted, *told})]
    announced = announced[: limits.highlights * 2 // 3]
    told |= {line.entry.id for line in announced if line.entry}
    said = [*lead, *lasting, *map(_announcement, announced), *(line for each in notes for line in each.sentences)]
    rest = [item for item in news if item.visible[0].id not in told and not _is_announced(item, announced)]
    chosen = _choose(digest, rest, limits.highlights, limits.words - word_count(said), len(announced))
    sections = [*notes, Section("highlights", "Highlights", lasting), *_highlights(digest, announced, chosen), *themes]
    return Narrative(
        tuple(lead),
        tuple(section for section in sections if section.sentences),
        folded=folded,
        highlights=tuple(map(as_data, (*asked, *chosen))),
    )


def _write_roll_up(digest: Digest, limits: Limits) -> Narrative:
    """Its readers are far from the code, so it quotes no description, and leaves the notes to the fold."""
    asked = [[item] for item in digest.items if item.highlighted]
    sections, initiatives = told_plainly(digest)
    noted = (entry.id for notice in digest.security for entry in notice.entries)
    told = {*noted, *(id_ for section in sections for line in section.sentences for id_ in line.cited)}
    news = [item for item in digest.items if is_news(item) and not item.highlighted and item.visible[0].id not in told]
    if not (news or told or asked):
        news = [item for item in digest.items if item.kind != "revert" and _may_be_told(item)][:1]
    count = max(limits.highlights * 2 // 3 - len(initiatives), 0 if initiatives else _FEWEST_HIGHLIGHTS)
    chosen = _choose(digest, news, count, limits.words, 0)
    lines = (work_line(items, digest, with_quote=False) for items in chosen)
    sections.append(Section("highlights", "Highlights", tuple(lines)))
    return Narrative(
        (*(work_line(line, digest, in_bold=True) for line in asked), *write_lead(digest)),
        tuple(section for section in sections if section.sentences),
        folded=all_notes(digest),
        highlights=tuple(map(as_data, (*asked, *chosen))),
        shares=shares(digest, initiatives) if limits.words else (),
    )


def all_notes(digest: Digest) -> tuple[Section, ...]:
    return *security_section(digest, digest.security), *upgrade_sections(digest, digest.upgrade_notes, guides=True)


def notice_sections(digest: Digest, limits: Limits) -> tuple[tuple[Section, ...], tuple[Section, ...]]:
    """Those above the fold, and those in it."""
    updates = [notice for notice in digest.security if notice.level == "dependency"]
    fixes = [notice for notice in digest.security if notice.level != "dependency"]
    shown = (
        *security_section(digest, [*fixes[: limits.security_notes], *updates]),
        *upgrade_sections(digest, digest.upgrade_notes[: limits.upgrade_notes], guides=True),
    )
    folded = (
        *security_section(digest, fixes[limits.security_notes :]),
        *upgrade_sections(digest, digest.upgrade_notes[limits.upgrade_notes :]),
    )
    return shown, folded


def _is_long(period: Period) -> bool:
    return period.kind != "release" and period.last_day - period.first_day >= _SHORTEST_QUARTER


def _may_be_told(item: WorkItem) -> bool:
    return bool(item.visible) and not item.visible[0].undisclosed


def _news(digest: Digest) -> list[WorkItem]:
    """The best first. Earlier work is news where a major or minor release brings it, or a release's notes list it."""
    great = set(filter(opens_a_series, digest.releases))
    earlier = [
        item
        for item in digest.earlier_items
        if item.for_users and item.importance >= _SLIGHTEST_EARLIER and is_news(item)
        if great.intersection(item.visible[0].releases or ()) or (item.line and item.line.releases)
    ]
    own = (item for item in digest.items if is_news(item) or _takes_back_released_work(item))
    # Notes that say which changes they mean also show which ones their maintainers thought no news.
    lines = Counter((each, bool(line.entry)) for line in digest.changelog for each in line.releases)
    curated = {each for each, _ in lines if lines[each, True] > max(lines[each, False], _FEWEST_HIGHLIGHTS)}
    items = [
        item for item in (*own, *earlier) if _is_vouched_for(item) or curated.isdisjoint(item.visible[0].releases or ())
    ]
    return sorted(
        items,
        key=lambda item: (
            -item.importance - _PREFERRED * (_is_out(digest, item) + item.for_users + (item.kind == "feature"))
        ),
    )


def _is_vouched_for(item: WorkItem) -> bool:
    return bool(item.line or item.visible[0].is_corrected)


def _takes_back_released_work(item: WorkItem) -> bool:
    if item.kind != "revert" or not _may_be_told(item) or item.visible[0].facts.footprint.backstage:
        return False
    revert = item.visible[0]
    return any(each.released_in and each.released_in != revert.change.released_in for each in revert.undoes)


def _is_out(digest: Digest, item: WorkItem) -> bool:
    releases = item.visible[0].releases
    return bool(releases and not releases[0].prerelease and not is_later(digest, releases))


def _choose(digest: Digest, news: Sequence[WorkItem], count: int, words: int, given: int) -> list[_Line]:
    """What users get comes first. Of `count` lines, some are `given` already."""
    weighty = [item for item in news if item.importance >= _SLIGHTEST or item.kind == "revert"]
    felt = [item for item in weighty if item.for_users or item.kind == "revert"]
    spare = [item for item in news[:_MOST_CONSIDERED] if item not in felt[:_FEWEST_HIGHLIGHTS]]
    spare = [item for item in spare if item.kind in ("feature", "fix", "perf", "refactor") or not felt]
    if (
        any(_is_out(digest, item) for item in felt)
        and count <= _LIMITS["standard"].highlights
        and not digest.is_roll_up
    ):
        waiting = [item for item in felt if item.visible[0].releases is not None and not _is_out(digest, item)]
        felt = [item for item in felt if item not in waiting[count // 3 :]]
    lines: dict[str, _Line] = {}
    by_area: Counter[tuple[str, ...]] = Counter()
    spans_repositories = len({item.visible[0].change.repository for item in felt}) > 1
    for item in [*felt[:_MOST_CONSIDERED], *spare[: max(0, _FEWEST_HIGHLIGHTS - given - len(felt))]]:
        said = wording(item)
        # No one repository, nor one part that no changelog speaks for, may fill the list.
        area = (item.visible[0].change.repository,) if spans_repositories else () if item.line else said.tags
        if alike := lines.get(said.text.casefold()):
            if said.tags and wording(alike[0]).tags and item.visible[0].releases == alike[0].visible[0].releases:
                alike.append(item)
        elif given + len(lines) < count and not (area and by_area[area] > count // 3):
            words -= word_count([work_line([item], digest)])
            is_worth_it = (
                item.importance >= _CLEAR_NEWS or item.kind == "feature" or count > _LIMITS["standard"].highlights
            )
            is_worth_it = is_worth_it or (spans_repositories and not by_area[area])
            if (words >= 0 and is_worth_it) or given + len(lines) < _ALWAYS_ROOM_FOR:
                lines[said.text.casefold()] = [item]
                by_area[area] += 1
    return list(lines.values())


def _highlights(digest: Digest, announced: Sequence[ChangelogLine], chosen: Sequence[_Line]) -> Iterator[Section]:
    """Released work, then work that is only merged, each under one label."""
    by_release: defaultdict[Releases, list[Sentence]] = defaultdict(list)
    for line in announced:
        by_release[None if is_of_one_release(digest) else line.releases[:1]].append(_announcement(line))
    for items in sorted(chosen, key=lambda items: items[0].kind != "feature"):
        releases = None if is_of_one_release(digest) else _releases_of(items[0])
        by_release[releases and tuple(without_companions(releases)[:1])].append(work_line(items, digest))
    ordered = sorted(by_release, key=release_order)
    out = [each for each in ordered if each and not each[0].prerelease and not is_later(digest, each)]
    early = [each for each in ordered if each and each not in out and not is_later(digest, each)]
    waiting = [each for each in ordered if each is not None and each not in (*out, *early)]
    groups: list[tuple[Sequence[Releases], str | None]] = [([each], None) for each in out]
    if len(out) > _MOST_TOLD_APART:
        fullest = max(out, key=lambda each: len(by_release[each]))
        apart = [fullest] if opens_a_series(fullest[0]) and len(by_release[fullest]) >= _FEWEST_HIGHLIGHTS else []
        label = f"{'Also released' if apart else 'Released'} in {digest.period.name}:"
        others = sorted((each for each in out if each not in apart), key=lambda each: not opens_a_series(each[0]))
        groups = [(apart, None), (others, label)]
    groups.append((early, "In prereleases:" if early[1:] else None))
    groups += [(waiting, "Merged for a later release:" if waiting[1:] else None), ([None], None)]
    is_first = True
    for keys, shared_label in groups:
        if lines := tuple(line for key in keys for line in by_release.get(key, ())):
            shown = sentence(shared_label) if shared_label else release_label(digest, keys[0], is_first=is_first)
            yield Section("highlights", "Highlights", lines, shown)
            is_first = False


def _releases_of(item: WorkItem) -> Releases:
    """Where the ledger is unsure, the notes that list it tell."""
    known = item.visible[0].releases
    return item.line.releases if known is None and item.line and item.line.releases else known


def _announced(digest: Digest) -> list[ChangelogLine]:
    """What the notes of the period's major and minor releases lead with, or else their news that no work item tells."""
    great = set(filter(opens_a_series, digest.releases))
    noted = [each.line for each in (*digest.security, *digest.upgrade_notes)]
    listed = [line for line in digest.changelog if great.intersection(line.releases[:1]) and line not in noted]
    short = [line for line in listed if len(line.title) <= _LONGEST_ANNOUNCEMENT]
    short = [line for line in short if not (line.entry and line.entry.is_corrected)]
    if leading := [line for line in short if LEADING_HEADING.search(line.heading)]:
        return leading
    untold = [line for line in short if not line.entry or line.entry.automated]
    news = [line for line in untold if NEWS_HEADING.search(line.heading) and not DEPENDENCY_LINE.match(line.title)]
    if 2 * len(untold) <= len(listed):
        return [line for line in news if FEATURE_HEADING.search(line.heading)][:MOST_NAMED]
    # Where most lines cite no change, the notes are the only account of the release in its maintainers' words.
    return news or [line for line in short[:1] if not line.heading]


def _announcement(line: ChangelogLine) -> Sentence:
    words = line_words(line)
    title = as_a_line(": ".join([*words.tags[-1:], words.text]))
    cited = Cite((line.entry.id,) if line.entry else ())
    if line.text.startswith("**") and line.further and len(line.further[0]) <= _LONGEST_ANNOUNCEMENT:
        return sentence(*strong([*title, Span(":")]), " ", *marked(line.further[0].rstrip(".:")), cited, ".")
    return sentence(*title, cited, ".")


def _is_announced(item: WorkItem, lines: Sequence[ChangelogLine]) -> bool:
    """Whether one of these probably tells of it already."""
    own = stems(item.visible[0].headline.text)
    return any(2 * len(own & stems(" ".join((line.title, *line.further[:1])))) > len(own) for line in lines)


def _configured_themes(digest: Digest, news: Sequence[WorkItem], limits: Limits) -> Iterator[Section]:
    offered = set(news)
    for theme in (theme for theme in digest.themes if theme.source == "configured"):
        within = [item for item in theme.items if item in offered][: limits.per_theme]
        yield Section("theme", theme.name, tuple(work_line([item], digest, under=theme.name) for item in within))
