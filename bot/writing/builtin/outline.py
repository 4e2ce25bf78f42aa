"""The writer that needs no model. It makes an index of what the record proves, in its authors' own words."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from msgspec import Struct
from msgspec.structs import replace

from bot.analysis.digest import Digest, WorkItem
from bot.analysis.rank.highlights import is_news, lines_of_work
from bot.config.digest_yml import Style
from bot.domain.period import Period
from bot.writing.builtin.change_titles import announcement, as_data, line_of_work, work_line
from bot.writing.builtin.contributor import write_contributor
from bot.writing.builtin.highlights import (
    FEWEST_HIGHLIGHTS,
    announced_lines,
    choose,
    highlight_sections,
    is_told_by,
    may_be_told,
    news_of,
    still_standing,
)
from bot.writing.builtin.initiatives import shares, told_plainly
from bot.writing.builtin.lead import write_lead
from bot.writing.builtin.notice_sections import MOST_NAMED, security_section, upgrade_sections
from bot.writing.narrative import Narrative, Section
from bot.writing.spans import sentence, word_count

_LONGEST_WEEK = timedelta(days=10)
_SHORTEST_QUARTER = timedelta(days=80)


class Limits(Struct, frozen=True):
    security_notes: int
    upgrade_notes: int
    highlights: int
    per_theme: int
    words: int
    """Above the fold. Highlights fill what the other parts leave of it."""


_LIMITS: dict[Style, Limits] = {
    "brief": Limits(security_notes=3, upgrade_notes=4, highlights=3, per_theme=0, words=0),
    "standard": Limits(security_notes=6, upgrade_notes=7, highlights=12, per_theme=5, words=280),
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
        return write_contributor(digest, limits.highlights // 2 + 1)
    if digest.is_roll_up:
        return _write_roll_up(digest, limits)
    notes, folded = notice_sections(digest, limits)
    noted = {id_ for section in notes for line in section.sentences for id_ in line.cited}
    # As a highlight, a warning that the fold holds would seem harmless.
    grave = (*digest.security, *(notice for notice in digest.upgrade_notes if notice.level != "deprecation"))
    noted |= {entry.id for notice in grave for entry in notice.entries}
    asked = [[item] for item in digest.items if item.highlighted]
    lead = [*(work_line(line, digest, in_bold=True) for line in asked), *write_lead(digest)]
    news = [item for item in news_of(digest) if not item.highlighted and item.visible[0].id not in noted]
    if notes:
        news = [item for item in news if item.for_users or item.kind == "revert"]
    elif not (news or asked):
        news = [item for item in digest.items if item.kind != "revert" and may_be_told(item)][:1]

    is_long = digest.period.kind != "release" and digest.period.last_day - digest.period.first_day >= _SHORTEST_QUARTER
    lasting = tuple(map(line_of_work, lines_of_work(digest.themes)[:MOST_NAMED])) if is_long else ()
    told = {id_ for line in lasting for id_ in line.cited}
    themes = list(_configured_themes(digest, news, limits))
    told |= {id_ for section in themes for line in section.sentences for id_ in line.cited}
    announced = announced_lines(digest, news, {*noted, *told}, limits.highlights // 2)
    told |= {line.entry.id for line in announced if line.entry}
    said = [*lead, *lasting, *map(announcement, announced), *(line for each in notes for line in each.sentences)]
    warned = (*digest.security[: limits.security_notes], *digest.upgrade_notes[: limits.upgrade_notes])
    written = [*announced, *(each.line for each in warned if each.line)]
    rest = [item for item in news if item.visible[0].id not in told and not is_told_by(item, written)]
    room = limits.words - word_count(said)
    chosen = choose(digest, rest, limits.highlights, room, len(announced), is_full=limits == _LIMITS["detailed"])
    if digest.period.kind != "release" and any(items[0] in digest.earlier_items for items in chosen):
        lead.append(sentence("Some of the released work below was merged earlier."))
    highlights = [Section("highlights", "Highlights", lasting), *highlight_sections(digest, announced, chosen)]
    return Narrative(
        tuple(lead),
        tuple(section for section in (*notes, *highlights, *themes) if section.sentences),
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
    news = still_standing(digest, news)
    if not (news or told or asked):
        news = [item for item in digest.items if item.kind != "revert" and may_be_told(item)][:1]
    count = max(limits.highlights // 2 - len(initiatives), 0 if initiatives else FEWEST_HIGHLIGHTS)
    chosen = choose(digest, news, count, limits.words, 0, is_full=count > _LIMITS["standard"].highlights)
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


def _configured_themes(digest: Digest, news: Sequence[WorkItem], limits: Limits) -> Iterator[Section]:
    offered = set(news)
    for theme in (theme for theme in digest.themes if theme.source == "configured"):
        within = [item for item in theme.items if item in offered][: limits.per_theme]
        yield Section("theme", theme.name, tuple(work_line([item], digest, under=theme.name) for item in within))
