"""The words of a profile, of a repository's or an organisation's page, and of a review packet."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from bot.analysis.digest import Digest, Entry, WorkItem
from bot.analysis.group.themes import key_of
from bot.analysis.profiles import Connection, Help, Profile, ReviewPacket
from bot.analysis.rank.highlights import is_news, lines_of_work
from bot.analysis.timeline import DigestSeries
from bot.writing.builtin.change_titles import as_data, cite, line_of_work, quoted, wording, work_line
from bot.writing.narrative import Cite, Narrative, Section, Sentence, Span
from bot.writing.spans import Parts, counted, sentence, series

_NAMED = 3
_PIECES_OF_WORK = 8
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


def write_packet(packet: ReviewPacket) -> Narrative:
    digest = packet.digest
    news = [item for item in digest.items if is_news(item)]
    news = news or [
        item for item in digest.items if item.kind != "revert" and item.visible and not item.visible[0].undisclosed
    ]
    lines = [line_of_work(theme) for theme in lines_of_work(digest.themes)[:_NAMED]]
    milestones = {id_ for line in lines for id_ in line.cited}
    singles = [[item] for item in news if item.visible[0].id not in milestones][: _PIECES_OF_WORK - len(lines)]
    main_work = [*lines, *map(work_line, singles)]
    sections = (
        Section("highlights", "Main work", tuple(main_work)),
        Section("theme", "Reviews and help", (*map(_help_line, packet.helped), *_others_helped(packet))),
        Section("theme", "Worked with", tuple(map(_colleague_line, packet.network))),
    )
    return Narrative(
        (_packet_lead(packet),),
        tuple(section for section in sections if section.sentences),
        highlights=tuple(map(as_data, singles)),
    )


def _packet_lead(packet: ReviewPacket) -> Sentence:
    digest = packet.digest
    name = packet.person.display
    if digest.is_quiet:
        return sentence(f"{name} has no recorded work in {digest.period.phrase}.")
    counts = (
        ("landed", digest.totals.changes),
        ("co-authored", len(digest.coauthored)),
        ("reviewed", len(digest.reviewed)),
    )
    done = [[Span(f"{verb} {counted(count, 'change')}")] for verb, count in counts if count]
    places = sorted({entry.change.repository for entry in digest.by_id.values()}, key=str.casefold)
    where = _names(places)
    if len(places) > _NAMED:
        where = [Span(f"{len(places)} repositories")]
    return sentence(f"In {digest.period.phrase}, {name} ", *series(done), " in ", *where, ".")


def _help_line(given: Help) -> Sentence:
    roles = (("reviewed", given.reviewed), ("co-authored", given.coauthored))
    done = [[Span(f"{verb} {counted(len(entries), 'change')}")] for verb, entries in roles if entries]
    example, *others = (*given.reviewed, *given.coauthored)
    named: Parts = [Span(", such as " if others else ", "), *quoted(example)]
    name = Span(given.author.display, "strong")
    return sentence("For ", name, ": ", *series(done), *named, ".", basis=(entry.id for entry in others))


def _others_helped(packet: ReviewPacket) -> Iterator[Sentence]:
    if more := packet.people_helped - len(packet.helped):
        yield sentence(f"For {counted(more, 'other person', 'other people')}: see the complete list.")


def _colleague_line(colleague: Connection) -> Sentence:
    ties = (
        (colleague.coauthored, "wrote {} together", "change"),
        (colleague.reviews_received, "reviewed {}", "change"),
        (colleague.shared_files, "worked on {} in common", "file"),
    )
    told = [[Span(words.format(counted(len(found), noun)))] for found, words, noun in ties if found]
    basis = (*colleague.coauthored, *colleague.reviews_received)
    return sentence(Span(colleague.person.display, "strong"), ": ", *series(told), ".", basis=basis)
