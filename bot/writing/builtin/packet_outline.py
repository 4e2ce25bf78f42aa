"""The words of a review packet. They tell what was done, and never how well."""

from collections.abc import Iterator

from bot.analysis.people.network import Connection
from bot.analysis.rank.highlights import is_news, lines_of_work
from bot.analysis.review_packet import Help, ReviewPacket
from bot.writing.builtin.change_titles import as_data, line_of_work, quoted, work_line
from bot.writing.narrative import Narrative, Section, Sentence, Span
from bot.writing.spans import Parts, counted, sentence, series

_PIECES_OF_WORK = 8
_LINES_OF_WORK = 3
_MOST_REPOSITORIES = 3


def write_packet(packet: ReviewPacket) -> Narrative:
    digest = packet.digest
    news = [item for item in digest.items if is_news(item)]
    news = news or [
        item for item in digest.items if item.kind != "revert" and item.visible and not item.visible[0].undisclosed
    ]
    lines = [line_of_work(theme) for theme in lines_of_work(digest.themes)[:_LINES_OF_WORK]]
    milestones = {id_ for line in lines for id_ in line.cited}
    singles = [[item] for item in news if item.visible[0].id not in milestones][: _PIECES_OF_WORK - len(lines)]
    main_work = [*lines, *map(work_line, singles)]
    sections = (
        Section("highlights", "Main work", tuple(main_work)),
        Section("theme", "Reviews and help", (*map(_help_line, packet.helped), *_others_helped(packet))),
        Section("theme", "Worked with", tuple(map(_colleague_line, packet.network))),
    )
    return Narrative(
        (_extent(packet),),
        tuple(section for section in sections if section.sentences),
        highlights=tuple(map(as_data, singles)),
    )


def _extent(packet: ReviewPacket) -> Sentence:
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
    where = series([[Span(place)] for place in places])
    if len(places) > _MOST_REPOSITORIES:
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
