"""The opening paragraph."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bot.digest.model import Digest, Entry, WorkItem
from bot.digest.routine import is_routine
from bot.digest.terms import key_of, known_topics
from bot.writing.lines import area, cite, phrase_of, quoted, words_of
from bot.writing.narrative import Cite, Sentence, Span
from bot.writing.spans import Parts, counted, sentence, series

_KIND_TOPICS = {"ci": "CI", "docs": "documentation", "test": "tests", "build": "the build", "perf": "performance"}
_LONGEST_CLAUSE = 110
_CANDIDATES = 25


def focus(digest: Digest, items: Sequence[WorkItem]) -> Sentence | None:
    """Names the main themes, and a kind of routine work where it was much of the month."""
    topics = [(theme.name, theme.items) for theme in digest.themes[: 3 if len(items) < 100 else 4]]
    topics = [(name, within) for name, within in topics if len(within) >= min(4, len(items) / 8)]
    for kind, count in Counter(item.kind for item in items if not is_routine(item.visible[0])).most_common():
        if kind in _KIND_TOPICS and len(topics) < 3 and count >= max(3, len(items) / 5):
            topics.append((_KIND_TOPICS[kind], tuple(item for item in items if item.kind == kind)))
    covered = dict.fromkeys(item for _, within in topics for item in within)
    if len(covered) < len(items) / 8 or not topics:
        return None
    verb = "centred on" if len(covered) >= len(items) / 3 else "ranged widely, with recurring work on"
    names = series([[Span(name, "strong")] for name, _ in topics])
    return sentence(f"{digest.month.name}'s work {verb} ", *names, ".", basis=cite(covered).changes)


def headliners(digest: Digest, items: Sequence[WorkItem], count: int) -> list[WorkItem]:
    """Every highlighted item, then the most important that read well, one from each theme."""
    theme_of = {item: rank for rank, theme in enumerate(digest.themes) for item in theme.items}

    noticed = {entry for notice in digest.notices for entry in notice.entries}

    def merit(item: WorkItem) -> float:
        words = phrase_of(item.visible[0])
        awkward = 1.5 * (words.form != "past") + 1.0 * (len(words.text) > _LONGEST_CLAUSE)
        repeats = 1.0 * sum(item in theme_of and theme_of.get(other) == theme_of[item] for other in chosen)
        return (
            item.importance + 0.8 * (theme_of.get(item, 9) < 4) - awkward - repeats - 3.0 * (item.visible[0] in noticed)
        )

    chosen = [item for item in items if item.highlighted]
    pool = [item for item in items[:_CANDIDATES] if not item.highlighted and not item.visible[0].headline.vague]
    pool = [item for item in pool if not is_routine(item.visible[0])] or pool
    while pool and len(chosen) < count:
        best = max(pool, key=merit)
        if len(chosen) > 1 and best.importance < 0.6 * chosen[-1].importance:
            break
        chosen.append(best)
        pool.remove(best)
    return chosen


def told(digest: Digest, items: Sequence[WorkItem], *, opening: bool) -> Iterator[Sentence]:
    """Items with a verb of their own, by area, then the rest in quotation marks."""
    by_area: dict[str | None, list[WorkItem]] = {None: []}
    unworded: list[WorkItem] = []
    for item in items:
        worded = phrase_of(item.visible[0]).form == "past"
        (by_area.setdefault(_place(digest, item), []) if worded else unworded).append(item)
    runs = [
        (where, within[at : at + 3], at > 0) for where, within in by_area.items() for at in range(0, len(within), 3)
    ]
    name = digest.subject.person.display if digest.subject.person and opening else None
    for position, (where, run, again) in enumerate(runs):
        subject = name or (f"{digest.month.name}'s work" if opening and not position else "it")
        front: Parts = [Span(subject if subject != "it" else "It")]
        if where:
            front = [Span(f"{_preposition(where)} "), Span(where, "strong"), Span(f", {subject}")]
        elif name and not position:
            front = [Span(f"In {digest.month.name}, {name}")]
        clauses = series([[*words_of(item.visible[0]), cite([item])] for item in run])
        yield sentence(*front, " also " if again else " ", *clauses, ".")
    if unworded:
        titles = series([[*quoted(item.visible[0]), cite([item])] for item in unworded])
        yield sentence(_frame(digest, name, opening=opening, also=bool(runs)), *titles, ".")


def _frame(digest: Digest, name: str | None, *, opening: bool, also: bool) -> str:
    if name:
        return f"{name} also landed " if also else f"In {digest.month.name}, {name} landed "
    return "It also included " if also else f"{digest.month.name} brought " if opening else "It included "


def _place(digest: Digest, item: WorkItem) -> str | None:
    """Its tag, in the spelling of the theme that the tag names."""
    main = item.visible[0]
    tag = area(main)
    theme = next((theme.name for theme in digest.themes if tag and area(main, theme.name) != tag), None)
    return theme or tag


def _preposition(place: str) -> str:
    return "For" if key_of(place) in known_topics() or any(map(str.isdigit, place)) else "In"


def help_given(digest: Digest, *, also: bool) -> Sentence | None:
    """A contributor's part in other people's changes."""
    roles = (("co-authored", digest.coauthored), ("reviewed", digest.reviewed))
    clauses = [_helped(verb, entries) for verb, entries in roles if entries]
    if not (clauses and digest.subject.person):
        return None
    name = digest.subject.person.display
    return sentence(f"{name} also " if also else f"In {digest.month.name}, {name} ", *series(clauses), ".")


def _helped(verb: str, entries: Sequence[Entry]) -> Parts:
    shown = [entry for entry in entries if not entry.hidden]
    shown.sort(
        key=lambda entry: (not entry.highlighted, not entry.is_delivered, entry.headline.vague, entry.kind != "feature")
    )
    named = [entry for at, entry in enumerate(shown) if entry.highlighted or (at < 2 and entry.is_delivered)]
    titles = series([[*quoted(entry), Cite((entry.id,))] for entry in named])
    if len(named) == len(entries):
        return [Span(f"{verb} "), *titles]
    amount = Span(f"{verb} {counted(len(entries), 'change')}")
    return [amount, Span(", including "), *titles] if named else [amount, Cite(tuple(entry.id for entry in shown))]
