"""The paragraph that opens a profile, or the page of a repository or an organisation."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from bot.analysis.build_profile import Profile
from bot.analysis.digest import Digest, Entry, WorkItem
from bot.analysis.digest_series import DigestSeries
from bot.analysis.group.themes import key_of
from bot.analysis.rank.highlights import is_news
from bot.writing.builtin.change_titles import cite, quoted, wording, work_line
from bot.writing.narrative import Cite, Sentence, Span
from bot.writing.spans import Parts, counted, sentence, series

_NAMED = 3
_FEWEST_ITEMS_OF_A_SUBJECT = 5
_SMALLEST_SHARE_OF_A_SUBJECT = 0.03


def write_overview(profile: Profile, drafted: Sequence[Sentence] = ()) -> tuple[Sentence, ...]:
    """`drafted` sentences, a model's, take the place of the highlights."""
    if not profile.months:
        return (sentence(f"{profile.person.display} has no recorded work in this period."),)
    return (*_story(profile, drafted), _extent(profile))


def write_summary(period: DigestSeries) -> tuple[Sentence, ...]:
    """The page gives the figures and the span, so this tells only what the work was."""
    return tuple(_story(period))


def _names(names: Iterable[str]) -> Parts:
    return series([[Span(name)] for name in names])


def _where_and_when(months: Sequence[Digest], entries: Iterable[Entry]) -> Parts:
    """A commit that several repositories share is placed in the one where the totals count it."""
    names = sorted({entry.change.repository for entry in entries}, key=str.casefold)
    where = _names(names) if len(names) <= _NAMED else [Span(f"{len(names)} repositories")]
    first, last = months[-1].period.months[0], months[0].period.months[-1]
    start = first.name if first.year == last.year else first.label
    return [Span(" in "), *where, Span(f" between {start} and {last.label}" if months[1:] else f" in {last.label}")]


def _extent(profile: Profile) -> Sentence:
    """What they authored, then the help that they gave."""
    name = profile.person.display
    coauthored = [entry for digest in profile.months for entry in digest.coauthored]
    reviewed = [entry for digest in profile.months for entry in digest.reviewed]
    roles = (("co-authored", coauthored), ("reviewed", reviewed))
    helped = series([_helped(verb, entries) for verb, entries in roles if entries])
    basis = (entry.id for entry in profile.entries + profile.coauthored + profile.reviewed)
    months = [digest for digest in profile.months if digest.totals.changes]
    if not months:
        return sentence(f"{name} ", *helped, *_where_and_when(profile.months, coauthored + reviewed), ".", basis=basis)
    authored = (entry for digest in months for entry in digest.entries if not entry.automated)
    landed = f"{name} landed {counted(profile.totals.changes, 'change')}"
    return sentence(
        landed, *_where_and_when(months, authored), ", and also " if helped else "", *helped, ".", basis=basis
    )


def _story(period: DigestSeries, drafted: Sequence[Sentence] = ()) -> Iterator[Sentence]:
    """The main work with the reason for the best of it, then the subjects that kept coming back."""
    yield from drafted or _main_work(period)
    if recurring := _recurring(period):
        names = series([[Span(name, "strong")] for name in recurring])
        opening = "A recurring subject was " if len(recurring) == 1 else "Recurring subjects were "
        yield sentence(opening, *names, ".", basis=cite(item for each in recurring.values() for item in each).changes)


def _main_work(period: DigestSeries) -> Iterator[Sentence]:
    chosen = sorted(filter(is_news, period.items), key=lambda item: -item.importance)[:_NAMED]
    if chosen:
        yield sentence("Main work: ", *work_line(chosen[:1], in_bold=True).parts)
    if chosen[1:]:
        yield sentence("Also notable: ", *series([quoted(item.visible[0], wording(item)) for item in chosen[1:]]), ".")


def _recurring(period: DigestSeries) -> dict[str, list[WorkItem]]:
    """The largest themes of several months. A repository's name says where, and not what."""
    found = defaultdict(list)
    for theme in (theme for digest in period.months for theme in digest.themes):
        found[key_of(theme.name)].append(theme)
    places = {key_of(one.name.rpartition("/")[2]) for digest in period.months[:1] for one in digest.repositories}
    subjects = {
        themes[0].name: [item for theme in themes for item in theme.items]
        for key, themes in found.items()
        if len(themes) > 1 and key not in places
    }
    fewest = max(_FEWEST_ITEMS_OF_A_SUBJECT, _SMALLEST_SHARE_OF_A_SUBJECT * len(period.items))
    largest = sorted(subjects, key=lambda name: -len(subjects[name]))[:_NAMED]
    return {name: subjects[name] for name in largest if len(subjects[name]) >= fewest}


def _helped(verb: str, entries: Sequence[Entry]) -> Parts:
    ids = tuple(entry.id for entry in entries if not entry.hidden) if len(entries) <= _NAMED else ()
    return [Span(f"{verb} {counted(len(entries), 'change')}"), Cite(ids)]
