"""What an organisation's or a team's digest has of its own: initiatives, a line on action, and where the work went."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from bot.analysis.digest import Digest, Entry, Notice, NoticeLevel, Theme
from bot.analysis.group.themes import is_in, plan_of
from bot.analysis.timeline import alphabetical
from bot.groups import grouped
from bot.writing.builtin.change_titles import examples
from bot.writing.narrative import Cite, Section, Sentence, Span
from bot.writing.phrases import ENGLISH, Phrases
from bot.writing.spans import Parts, sentence, series

_MOST_PEOPLE = 3
_MOST_PLACES = 4
_MOST_BARS = 9
_MOST_ACTIONS = 2
_SMALLEST_CHART = 10
_FEWEST_LINES = 3
_FEWEST_CHANGES_OF_AN_AREA = 5
_SMALLEST_SHARE_OF_AN_AREA = 0.05


class Initiative(Struct, frozen=True):
    name: str
    entries: tuple[Entry, ...]
    before: int | None
    """Its size in the period before, where that is known."""
    size_is: Literal["exact", "estimate", "minimum"] = "exact"
    theme: Theme | None = None


def declared(digest: Digest) -> list[Initiative]:
    """The configured themes, then milestones and parent issues."""
    return [_of_theme(digest, theme) for theme in digest.themes if theme.source != "area"]


def title_search(search: str) -> re.Pattern[str]:
    """Finds any of the editor's comma-separated words where a word begins."""
    words = [re.escape(word.strip()) for word in search.split(",") if word.strip()]
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(words)})" if words else "(?!)", re.I)


def found_by_editor(digest: Digest, stated: Sequence[tuple[str, Sequence[str], str]]) -> Iterator[Initiative]:
    """For each name, its cited changes and its search. A change counts in one: that which cites or first finds it."""
    searches = [title_search(search) for _, _, search in stated]
    citing = {id_: at for at, (_, cited, _) in reversed(list(enumerate(stated))) for id_ in cited}
    planned = [theme for theme in digest.themes if theme.source != "area"]

    def place(entry: Entry) -> int | None:
        if entry.id in citing or any(is_in(theme, entry) for theme in planned):
            return citing.get(entry.id)
        return next((at for at, search in enumerate(searches) if search.search(entry.title)), None)

    places = {entry: place(entry) for entry in _shown(digest.entries)}
    before = Counter(map(place, _shown(digest.previous or ())))
    for at, (name, cited, _) in enumerate(stated):
        own = tuple(entry for entry in places if places[entry] == at)
        if len(own) <= len(cited):
            yield Initiative(name, own, None, "minimum")
        else:
            yield Initiative(name, own, None if digest.previous is None else before[at], "estimate")


def told_plainly(digest: Digest) -> tuple[list[Section], list[Initiative]]:
    """Where few initiatives are declared, the largest areas follow under a heading of their own."""
    initiatives = declared(digest)
    felt = (theme for theme in digest.themes if any(item.for_users for item in theme.items))
    areas = [_of_theme(digest, theme) for theme in felt if theme.source == "area"]
    fewest = max(_FEWEST_CHANGES_OF_AN_AREA, _SMALLEST_SHARE_OF_AN_AREA * digest.totals.changes)
    areas = [each for each in areas if len(each.entries) >= fewest]
    areas = areas[: max(_FEWEST_LINES - len(initiatives), 0)]
    lists = {"Initiatives": initiatives, "Areas": areas}
    sections = [Section("theme", name, tuple(plain_line(digest, each) for each in own)) for name, own in lists.items()]
    return sections, initiatives


def plain_line(digest: Digest, initiative: Initiative, phrases: Phrases = ENGLISH) -> Sentence:
    named = examples(initiative.theme) if initiative.theme else []
    opening = Span(f"{initiative.name}:", strong=True)
    said = [Span(" "), *phrases.around("It includes {work}.", named)] if named else []
    said = [Span(" "), *named, Span(".")] if named and not initiative.entries[1:] else said
    basis = (entry.id for entry in initiative.entries)
    return sentence(opening, " ", extent(digest, initiative, phrases), *said, basis=basis)


def extent(digest: Digest, initiative: Initiative, phrases: Phrases) -> str:
    """Its size beside the period before, its repositories and its people."""
    entries, previous = initiative.entries, digest.period.previous
    text = phrases.count("{count} change", "{count} changes", len(entries))
    if initiative.size_is == "estimate":
        text = phrases.say("About {changes}", changes=text)
    elif initiative.size_is == "minimum":
        text = phrases.say("At least {changes}", changes=text)
    if previous and initiative.before is not None:
        text += phrases.say(" ({count} in {then})", count=initiative.before, then=phrases.name_of(previous))
    places = sorted({_short(entry.change.repository) for entry in entries}, key=str.casefold)
    if len(places) > _MOST_PLACES:
        text += phrases.say(" in {count} repositories", count=len(places))
    elif places and digest.repositories[1:]:
        text += phrases.say(" in {places}", places=phrases.series(places))
    people = sorted({entry.author for entry in entries if entry.author}, key=alphabetical)
    if len(people) > _MOST_PEOPLE or any(person in digest.unnamed for person in people):
        who = phrases.count("{count} contributor", "{count} contributors", len(people))
    else:
        who = phrases.series([person.display for person in people]) if people else ""
    return phrases.say("{work}, by {people}.", work=text, people=who) if who else f"{text}."


def action_line(
    digest: Digest, phrases: Phrases = ENGLISH, named: Sequence[tuple[str, Cite]] = (), found: Iterable[Notice] = ()
) -> Sentence:
    """Each clause links to its repository's digest. `named` are the editor's words for what it `found` must be done."""
    steps = [(words, cited, digest.by_id[cited.changes[0]].change.repository) for words, cited in named[:_MOST_ACTIONS]]
    clauses: list[Parts] = [[Span(words, repository=place), cited] for words, cited, place in steps]
    # A repository's own digest has its further notes.
    told = {place for _, _, place in steps}
    notices = [*digest.security, *(each for each in (*digest.upgrade_notes, *found) if each.repository not in told)]
    if places := _places(notices, phrases, "vulnerability"):
        clauses.append(phrases.around("security fixes in {places}", places))
    if places := _places(notices, phrases, "breaking", "removal"):
        clauses.append(phrases.around("breaking changes in {places}", places))
    if places := _places(notices, phrases, "change"):
        clauses.append(phrases.around("upgrade notes in {places}", places))
    if not clauses:
        return sentence(phrases.say("Nothing was found that needs action, though a breaking change may be unmarked."))
    parts = [part for clause in clauses for part in (Span("; "), *clause)][1:]
    return sentence(Span(phrases.say("May need action:"), strong=True), " ", *parts, ".")


def shares(
    digest: Digest, initiatives: Sequence[Initiative], phrases: Phrases = ENGLISH
) -> tuple[tuple[str, int], ...]:
    """Changes by initiative, as its line counts them, and the rest by repository."""
    drawn = initiatives[: _MOST_BARS - 2]
    told = {entry.id for each in drawn for entry in each.entries}
    left = {entry.id: entry for entry in digest.entries if not (entry.automated or entry.id in told)}
    bars = [(each.name, len(each.entries)) for each in drawn]
    places = Counter(_short(entry.change.repository) for entry in left.values()).most_common()
    room = _MOST_BARS - len(bars)
    named = [] if bars and not places[1:] else places if len(places) <= room else places[: room - 1]
    bars += [(phrases.say("Other in {place}", place=name) if initiatives else name, count) for name, count in named]
    bars.append((phrases.say("Other"), len(left) - sum(count for _, count in named)))
    bars = [bar for bar in bars if bar[1]]
    return tuple(bars) if bars[1:] and digest.totals.changes >= _SMALLEST_CHART else ()


def _of_theme(digest: Digest, theme: Theme) -> Initiative:
    before = list(_shown(digest.previous or ()))
    # Earlier changes may have been read without their files, or recorded without their milestones.
    is_planned = theme.source == "planned"
    has_evidence = any(plan_of(each.change) if is_planned else each.facts.footprint.main_files for each in before)
    is_known = digest.previous is not None and (not before or has_evidence)
    count = sum(is_in(theme, entry) for entry in before) if is_known else None
    entries = tuple(entry for entry in _shown(digest.entries) if is_in(theme, entry))
    return Initiative(theme.name, entries, count, theme=theme)


def _places(notices: Sequence[Notice], phrases: Phrases, *levels: NoticeLevel) -> Parts:
    by_repository = grouped((each.repository, each) for each in notices if each.level in levels)
    members: list[Parts] = []
    for name in sorted(by_repository, key=str.casefold):
        ids = dict.fromkeys(entry.id for each in by_repository[name] for entry in each.entries)
        members.append([Span(_short(name), repository=name), Cite(tuple(ids), most=2)])
    return series(members, phrases.say("{others} and {last}", others="", last="").strip())


def _shown(entries: Iterable[Entry]) -> Iterator[Entry]:
    return (entry for entry in entries if entry.is_delivered and not (entry.automated or entry.hidden))


def _short(repository: str) -> str:
    return repository.rpartition("/")[2]
