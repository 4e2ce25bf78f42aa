"""The paragraph that opens a profile."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from bot.digest.model import Entry, WorkItem
from bot.digest.profile import Profile
from bot.digest.routine import is_routine
from bot.digest.terms import key_of
from bot.writing.lines import area, cite, phrase_of, quoted, words_of
from bot.writing.narrative import Cite, Sentence, Span
from bot.writing.spans import Parts, counted, sentence, series

_NAMED = 3
_CANDIDATES = 30
_LONGEST_CLAUSE = 90


def write_overview(profile: Profile) -> tuple[Sentence, ...]:
    if not profile.months:
        return (sentence(f"{profile.person.display} has no recorded work in this period."),)
    return tuple(told for part in (_extent, _focus, _highlights, _tools, _help_given) for told in part(profile))


def _names(names: Iterable[str]) -> Parts:
    return series([[Span(name)] for name in names])


def _places(names: Sequence[str]) -> Parts:
    return _names(names) if len(names) <= _NAMED else [Span(f"{len(names)} repositories")]


def _extent(profile: Profile) -> Iterator[Sentence]:
    if months := [digest.month for digest in profile.months if digest.totals.changes]:
        where = _places([one.repository.name for one in profile.contributions if one.totals.changes])
        first = months[-1].name if months[-1].year == months[0].year else months[-1].label
        when = f"between {first} and {months[0].label}" if months[1:] else f"in {months[0].label}"
        what = f"{profile.person.display} landed {counted(profile.totals.changes, 'change')} in "
        yield sentence(what, *where, f" {when}.", basis=(entry.id for entry in profile.entries))


def _focus(profile: Profile) -> Iterator[Sentence]:
    """The themes that held the most work over all months."""
    names: dict[str, str] = {}
    items: dict[str, list[WorkItem]] = defaultdict(list)
    for theme in (theme for digest in profile.months for theme in digest.themes):
        items[names.setdefault(key_of(theme.name), theme.name)] += theme.items
    everything = sum(len(digest.items) for digest in profile.months)
    main = sorted(items, key=lambda name: -len(items[name]))[:_NAMED]
    if main := [name for name in main if len(items[name]) >= max(3, everything / 40)]:
        covered = [item for name in main for item in items[name]]
        opening = "The work centred on " if len(covered) >= everything / 3 else "The work often returned to "
        yield sentence(opening, *series([[Span(name, "strong")] for name in main]), ".", basis=cite(covered).changes)


def _highlights(profile: Profile) -> Iterator[Sentence]:
    chosen = _main_items(profile)
    if worded := [item for item in chosen if _reads_as_clause(item.visible[0])]:
        clauses = series([[*words_of(item.visible[0]), *_place(item.visible[0]), _main(item)] for item in worded])
        opening = "Among other things, the work " if profile.totals.changes > len(cite(chosen).changes) else "The work "
        yield sentence(opening, *clauses, ".", basis=cite(worded).changes)
    if others := [item for item in chosen if item not in worded]:
        titles = series([[*quoted(item.visible[0]), _main(item)] for item in others])
        yield sentence(
            "It also included " if worded else "The work included ", *titles, ".", basis=cite(others).changes
        )


def _main(item: WorkItem) -> Cite:
    return Cite((item.visible[0].id,))


def _main_items(profile: Profile) -> list[WorkItem]:
    """The most important that still stand and read well, from different months and with different verbs if it can."""
    months = {item: digest.month for digest in profile.months for item in digest.items if item.visible}
    pool = [item for item in months if item.kind != "revert" and not item.visible[0].headline.vague]
    pool = [item for item in pool if item.highlighted or not is_routine(item.visible[0])] or pool
    pool = sorted(pool, key=lambda item: (not item.highlighted, -item.importance))[:_CANDIDATES]
    chosen: list[WorkItem] = []

    def merit(item: WorkItem) -> tuple[bool, float]:
        repeats = sum((months[item] == months[other]) + (_verb(item) == _verb(other)) for other in chosen)
        return item.highlighted, item.importance + 1.5 * _reads_as_clause(item.visible[0]) - repeats

    while pool and len(chosen) < _NAMED:
        chosen.append(max(pool, key=merit))
        pool.remove(chosen[-1])
    return chosen


def _verb(item: WorkItem) -> str:
    return phrase_of(item.visible[0]).text.partition(" ")[0]


def _reads_as_clause(entry: Entry) -> bool:
    words = phrase_of(entry)
    return words.form == "past" and len(words.text) <= _LONGEST_CLAUSE and not entry.retitled


def _place(entry: Entry) -> Parts:
    where = area(entry)
    return [Span(f" in {where}" if " for " in phrase_of(entry).text else f" for {where}")] if where else []


def _tools(profile: Profile) -> Iterator[Sentence]:
    lines = sum(language.weight for language in profile.languages)
    languages = [language for language in profile.languages[:_NAMED] if language.weight >= lines / 10]
    if not languages:
        return
    share = sum(language.weight for language in languages) / (lines or 1)
    amount = "The lines were" if share == 1 else "Most lines were" if share > 0.5 else "Many lines were"
    parts = [Span(f"{amount} in "), *_names(language.name for language in languages)]
    if skills := profile.skills[:_NAMED]:
        parts += [Span(", and the main skills were " if skills[1:] else ", and the main skill was ")]
        parts += _names(skill.name for skill in skills)
    yield sentence(*parts, ".", basis=dict.fromkeys(id_ for one in (*languages, *skills) for id_ in one.changes))


def _help_given(profile: Profile) -> Iterator[Sentence]:
    authored = profile.totals.changes
    roles = (
        ("co-authored", sum(len(digest.coauthored) for digest in profile.months), profile.coauthored),
        ("reviewed", sum(len(digest.reviewed) for digest in profile.months), profile.reviewed),
    )
    if clauses := [_helped(*role) for role in roles if role[1]]:
        basis = (entry.id for entry in profile.coauthored + profile.reviewed)
        where = [] if authored else [Span(" in "), *_places([one.name for one in profile.repositories])]
        yield sentence(
            f"{profile.person.display} {'also ' * bool(authored)}", *series(clauses), *where, ".", basis=basis
        )


def _helped(verb: str, count: int, shown: Sequence[Entry]) -> Parts:
    ids = tuple(entry.id for entry in shown) if count <= _NAMED else ()
    return [Span(f"{verb} {counted(count, 'change')}"), Cite(ids)]
