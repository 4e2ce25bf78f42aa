"""The lists under the lead: what to know before upgrading, the main work, the rest, and impact."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.config.model import Kind, Style
from bot.digest.impact import has_baseline, measurement
from bot.digest.model import Digest, Entry, Notice, WorkItem
from bot.digest.notices import is_breaking
from bot.digest.reverts import quoted_title as title_in_revert
from bot.digest.routine import bumped, is_release_step, is_routine
from bot.writing.lines import area, bullet, cite, labelled, phrase_of, quoted, quoted_title, words_of
from bot.writing.narrative import Cite, Section, Sentence, Span
from bot.writing.phrases import phrase
from bot.digest.headlines import Headline
from bot.digest.titles import Title
from bot.writing.spans import Parts, counted, marked, sentence, series


@dataclass(frozen=True, slots=True)
class Room:
    """How many lines or phrases each part may take."""

    notices: int
    themes: int
    per_theme: int
    per_kind: int
    beside_themes: int
    per_line: int
    results: int


ROOM: dict[Style, Room] = {
    "brief": Room(notices=3, themes=0, per_theme=0, per_kind=0, beside_themes=0, per_line=0, results=0),
    "standard": Room(notices=6, themes=6, per_theme=3, per_kind=8, beside_themes=4, per_line=2, results=3),
    "detailed": Room(notices=15, themes=8, per_theme=8, per_kind=25, beside_themes=12, per_line=5, results=8),
}
BIG_MONTH = 50
_MAIN: dict[Kind, tuple[str, str]] = {"feature": ("feature", "features"), "fix": ("fix", "fixes")}
_OTHER: dict[Kind, str] = {
    "perf": "Performance",
    "refactor": "Refactoring",
    "docs": "Documentation",
    "test": "Tests",
    "ci": "CI",
    "build": "Build",
    "chore": "Maintenance",
}


def upgrade(digest: Digest, room: Room) -> Section:
    lines = [_notice(digest, notice) for notice in digest.notices[: room.notices]]
    if rest := digest.notices[room.notices :]:
        ids = tuple(entry.id for notice in rest for entry in notice.entries)
        where = " in the changelog" if all(notice.changelog_line for notice in rest) else ""
        lines.append(sentence(f"…and {len(rest):,} more{where}", Cite(ids)))
    return Section("upgrade", "Before you upgrade", tuple(lines))


def work(digest: Digest, items: Sequence[WorkItem], room: Room) -> Iterator[Section]:
    big = len(items) > BIG_MONTH and len(digest.themes) > 1
    found = [theme for theme in digest.themes if not theme.configured][: room.themes * big]
    themes = [*(theme for theme in digest.themes if theme.configured), *found]
    untold = set(items)
    for theme in themes:
        shown = [item for item in theme.items if item in untold][: room.per_theme if big else room.per_kind]
        lines = [bullet(item, heading=theme.name, kinds_mixed=True) for item in shown]
        yield Section("work", theme.name, tuple(lines))
    themed = {item for theme in themes for item in theme.items}
    by_kind = defaultdict(list)
    for item in items:
        if item not in themed and not is_routine(item.visible[0]):
            by_kind[item.kind].append(item)
    for kind, nouns in _MAIN.items():
        heading = f"Other {nouns[1]}" if any(item.kind == kind for item in themed) else nouns[1].title()
        yield Section("work", heading, _listed(by_kind[kind], room.beside_themes if big else room.per_kind, nouns))
    other = [_kind_line(label, by_kind[kind], room.per_line) for kind, label in _OTHER.items() if by_kind[kind]]
    heading = "Also this month" if themes or by_kind["feature"] or by_kind["fix"] else "This month"
    yield Section("other", heading, (*other, *_routine(items), *reverted(digest, room.per_line + 1)))


def reverted(digest: Digest, most: int) -> Iterator[Sentence]:
    groups = defaultdict(list)
    for item in digest.items:
        if item.kind == "revert" and item.visible:
            groups[_fate(item)].append(item)
    for label, items in sorted(groups.items()):
        titles = [[*_undone(item), cite([item])] for item in items[:most]]
        yield labelled(label, _and_more(titles, items[most:]), basis=cite(items).changes)


def impact(items: Sequence[WorkItem], room: Room) -> Section:
    entries = (entry for item in items for entry in item.visible if entry.is_delivered)
    found = [(entry, quote) for entry in entries if (quote := measurement(entry.change))]
    found.sort(key=lambda each: not has_baseline(each[1]))
    return Section("impact", "Impact", tuple(_result(*each) for each in found[: room.results]))


def _notice(digest: Digest, notice: Notice) -> Sentence:
    cited = Cite(tuple(entry.id for entry in notice.entries))
    if notice.changelog_line:
        source = (
            ""
            if notice.entries
            else f" ({notice.repository} changelog)"
            if len(digest.repositories) > 1
            else " (changelog)"
        )
        words = phrase(Headline(Title(notice.changelog_line)), "chore")
        return labelled(None, [*marked(words.text), Span(source), cited])
    entry = notice.entries[0]
    label = ", ".join(filter(None, (area(entry), "breaking" if is_breaking(entry) else None)))
    return labelled(label, [*words_of(entry), cited], as_typed=entry.retitled)


def _listed(items: Sequence[WorkItem], most: int, nouns: tuple[str, str]) -> tuple[Sentence, ...]:
    most += len(items) == most + 1
    lines = [bullet(item) for item in items[:most]]
    if rest := items[most:]:
        lines.append(sentence(f"…and {len(rest):,} more {nouns[1]}", basis=cite(rest).changes))
    return tuple(lines)


def _kind_line(label: str, items: Sequence[WorkItem], most: int) -> Sentence:
    def merit(item: WorkItem) -> float:
        return item.importance - 0.8 * (phrase_of(item.visible[0]).form != "past")

    shown = sorted(items[: 4 * most], key=merit, reverse=True)[: most + (len(items) == most + 1)]
    shown.sort(key=lambda item: area(item.visible[0], label) or "")
    parts: Parts = []
    last_area = None
    for item in shown:
        main = item.visible[0]
        where = area(main, label)
        words = (
            words_of(main)
            if where in (None, last_area)
            else [Span("in "), *marked(where or ""), Span(", "), *words_of(main)]
        )
        if phrase_of(main).form == "written":
            words = quoted(main)
        else:
            last_area = where
        parts += [Span("; " if parts else ""), *words, cite([item])]
    rest = [item for item in items if item not in shown]
    return labelled(label, [*parts, Span(f"; and {len(rest):,} more" if rest else "")], basis=cite(rest).changes)


def _routine(items: Sequence[WorkItem]) -> Iterator[Sentence]:
    if bumps := [item for item in items if bumped(item.visible[0]) is not None]:
        said = [bumped(item.visible[0]) or "" for item in bumps]
        names = list(dict.fromkeys(name for each in said for name in re.split(", | and ", each) if name))
        amount = counted(len(cite(bumps).changes), "update")
        listed = series([marked(name) for name in names[:4]])
        link = ", to " if all(said) and len(names) <= 4 else ", including "
        yield labelled("Dependencies", [Span(amount), *([Span(link), *listed] if names else []), cite(bumps)])
    if steps := [item for item in items if is_release_step(item.visible[0])]:
        yield _kind_line("Housekeeping", steps[::-1], 1)


def _and_more(members: list[Parts], rest: Sequence[WorkItem]) -> Parts:
    return series([*members, [Span(f"{len(rest):,} more")]] if rest else members)


def _fate(item: WorkItem) -> str:
    if any(entry.restores and entry.reverted_by is None for entry in item.visible):
        return "Restored"
    reverts = {entry.reverted_by for entry in item.visible if entry.reverted_by}
    return "Since reverted" if reverts and reverts.isdisjoint(entry.change for entry in item.entries) else "Reverted"


def _undone(item: WorkItem) -> Parts:
    entry = next((entry for entry in item.visible if entry.retitled or entry.reverted_by or entry.restores), None)
    if entry:
        return quoted(entry)
    revert = item.visible[0]
    title = revert.undoes[0].title if revert.undoes else title_in_revert(revert.title)
    return quoted_title(title) if title else [Span("earlier work, in "), *quoted(revert)]


def _result(entry: Entry, quote: str) -> Sentence:
    if quote == entry.change.title:
        return labelled(area(entry), [*words_of(entry), Cite((entry.id,))])
    return labelled(
        area(entry), [*words_of(entry), Cite((entry.id,)), Span(": “"), *marked(quote.rstrip(".")), Span("”")]
    )
