"""The paragraph that opens a profile."""

from collections import Counter
from collections.abc import Iterable, Sequence

from bot.digest.model import Entry
from bot.digest.profile import Profile
from bot.writing.narrative import Cite, Sentence, Span

Parts = list[Span | Cite]


def write_overview(profile: Profile) -> tuple[Sentence, ...]:
    if not profile.months:
        return (Sentence((Span(f"{profile.person.display} has no recorded work in this period."),)),)
    sentences = (_extent(profile), _focus(profile), _tools(profile), _help_given(profile))
    return tuple(Sentence((*parts, Span("."))) for parts in sentences if parts)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _series(members: Sequence[Parts]) -> Parts:
    parts: Parts = []
    for position, member in enumerate(members):
        joint = " and " if position == len(members) - 1 else ", "
        parts += [Span(joint), *member] if position else member
    return parts


def _names(names: Iterable[str]) -> Parts:
    return _series([[Span(name)] for name in names])


def _extent(profile: Profile) -> Parts:
    months = [digest.month for digest in profile.months if digest.totals.changes]
    if not months:
        return []
    places = [one.repository.name for one in profile.contributions if one.totals.changes]
    where = _names(places) if len(places) <= 3 else [Span(f"{len(places)} repositories")]
    when = f"in {months[0].label}" if len(months) == 1 else f"between {months[-1].label} and {months[0].label}"
    return [
        Span(f"{profile.person.display} landed {counted(profile.totals.changes, 'change')} in "),
        *where,
        Span(f" {when}"),
    ]


def _focus(profile: Profile) -> Parts:
    sizes: Counter[str] = Counter()
    for digest in profile.months:
        sizes.update({theme.name: len(theme.items) for theme in digest.themes})
    themes: list[Parts] = [[Span(name, "strong")] for name, size in sizes.most_common(3) if size >= 3]
    return [Span("The work centred on "), *_series(themes)] if themes else []


def _tools(profile: Profile) -> Parts:
    lines = sum(language.weight for language in profile.languages)
    languages = [language.name for language in profile.languages[:3] if language.weight >= lines / 10]
    if not languages:
        return []
    return [Span("The changes were mostly in "), *_names(languages)]


def _help_given(profile: Profile) -> Parts:
    def did(verb: str, entries: Sequence[Entry]) -> Parts:
        cite = [Cite(tuple(entry.id for entry in entries))] if len(entries) <= 3 else []
        return [Span(f"{verb} {counted(len(entries), 'change')}"), *cite]

    roles = [did(*role) for role in (("co-authored", profile.coauthored), ("reviewed", profile.reviewed)) if role[1]]
    also = "also " if profile.totals.changes else ""
    return [Span(f"{profile.person.display} {also}"), *_series(roles)] if roles else []
