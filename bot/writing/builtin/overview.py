"""The words of a profile, of a review packet, and of a repository's or an organisation's page."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from bot.analysis.digest import Digest
from bot.analysis.profiles import Connection, Help, Profile, ReviewPacket
from bot.analysis.rank.highlights import is_news
from bot.analysis.timeline import DigestSeries
from bot.writing.builtin.change_titles import quoted, wording
from bot.writing.builtin.contributor import months_of, write_contributor
from bot.writing.builtin.lead import write_lead
from bot.writing.narrative import Narrative, Section, Sentence, Span
from bot.writing.spans import Parts, counted, sentence, series

_NAMED = 3
_IN_AN_OVERVIEW = 5
_IN_A_PACKET = 8
_FEWEST_TIES = 3
"""A name on one or two changes may stand for no more than an accepted suggestion."""


def write_overview(profile: Profile, months: Sequence[Narrative] = (), edited: Narrative | None = None) -> Narrative:
    """`edited` is what the editor wrote of the whole span, and `months` are the words of the monthly digests."""
    if not profile.whole:
        return Narrative((sentence(f"{profile.person.display} has no recorded work in this period."),))
    told = _main_work(profile.whole, _IN_AN_OVERVIEW, edited, months)
    lines = [line for section in told.sections if section.role != "skills" for line in section.sentences]
    heading = told.sections[0].heading if lines and told.language != "en" else "Main work"
    return replace(told, sections=(Section("delivered", heading, tuple(lines[: _IN_AN_OVERVIEW + 1])),))


def write_packet(packet: ReviewPacket, months: Sequence[Narrative] = (), edited: Narrative | None = None) -> Narrative:
    told = _main_work(packet.digest, _IN_A_PACKET, edited, months)
    helped = [each for each in packet.helped if len(each.reviewed) + len(each.coauthored) >= _FEWEST_TIES]
    close = [each for each in packet.network if len(each.coauthored) + len(each.reviews_received) >= _FEWEST_TIES]
    others = [each for each in close if each.reviews_received or each.person not in {one.author for one in helped}]
    sections = (
        *(replace(each, heading="Main work") if each.heading == "Delivered" else each for each in told.sections),
        Section("theme", "Reviews and help", tuple(map(_help_line, helped))),
        Section("theme", "Worked with", tuple(map(_colleague_line, others))),
    )
    return replace(told, sections=tuple(section for section in sections if section.sentences))


def write_summary(period: DigestSeries) -> Iterator[Sentence]:
    """The page gives the figures and the span, so this tells only what the work was."""
    themes = [theme for digest in period.months for theme in digest.themes]
    months = Counter(theme.name for theme in themes)
    declared = [theme for theme in themes if theme.source != "area"]
    lasting = declared or [theme for theme in themes if months[theme.name] > 1]
    if sizes := Counter(theme.name for theme in lasting for _ in theme.items).most_common(_NAMED):
        names = series([[Span(name, strong=True)] for name, _ in sizes])
        yield sentence("Work went into ", *names, ", among other things.")
    if chosen := sorted(filter(is_news, period.items), key=lambda item: -item.importance)[:_NAMED]:
        yield sentence("Notable: ", *series([quoted(item.visible[0], wording(item)) for item in chosen]), ".")


def _main_work(digest: Digest, most: int, edited: Narrative | None, months: Sequence[Narrative]) -> Narrative:
    """Without an edition of the whole span, the declared projects are told in the words of the months' editions."""
    if edited and edited.model:
        plain = write_lead(digest)  # it stands in for a lead that failed the checks, and repeats the extent
        own = tuple(each for each in edited.lead if each not in plain)
        return replace(edited, lead=(*own, _extent(digest, is_named=bool(own))), closing=())
    written = [each for each in months if each.model and each.language == "en"]
    findings = [line for each in written for part in each.sections if part.role != "skills" for line in part.sentences]
    told = write_contributor(digest, most, [line for line in findings if line.cited])
    if digest.totals.changes != 1:
        asked = sum(item.highlighted for item in digest.items)
        told = replace(told, lead=(*told.lead[:asked], _extent(digest)))
    return replace(told, model=written[0].model if findings else None)


def _extent(digest: Digest, *, is_named: bool = False) -> Sentence:
    name = digest.scope.person.display if digest.scope.person else digest.scope.name
    if digest.is_quiet:
        return sentence(f"{name} has no recorded work in {digest.period.phrase}.")
    landed = [entry for entry in digest.entries if not entry.automated]
    roles = (("landed", landed), ("co-authored", digest.coauthored), ("reviewed", digest.reviewed))
    done = series([[Span(f"{verb} {counted(len(entries), 'change')}")] for verb, entries in roles if entries])
    every = [entry for _, entries in roles for entry in entries]
    places = sorted({entry.change.repository for entry in every}, key=str.casefold)
    where = [Span(f"{len(places)} repositories")] if places[_NAMED:] else series([[Span(each)] for each in places])
    when = months_of(digest, every)
    when = f"between {when.replace(' – ', ' and ')}" if " – " in when else f"in {when}"
    basis = (entry.id for entry in every if not entry.hidden)
    return sentence("In all, " if is_named else f"{name} ", *done, " in ", *where, f" {when}.", basis=basis)


def _help_line(given: Help) -> Sentence:
    roles = (("reviewed", given.reviewed), ("co-authored", given.coauthored))
    done = [[Span(f"{verb} {counted(len(entries), 'change')}")] for verb, entries in roles if entries]
    example, *others = (*given.reviewed, *given.coauthored)
    named: Parts = [Span(", such as " if others else ", "), *quoted(example)]
    name = Span(given.author.display, strong=True)
    return sentence("For ", name, ": ", *series(done), *named, ".", basis=(entry.id for entry in others))


def _colleague_line(colleague: Connection) -> Sentence:
    ties = (colleague.coauthored, "wrote {} together"), (colleague.reviews_received, "reviewed {}")
    told = [[Span(words.format(counted(len(found), "change")))] for found, words in ties if found]
    basis = (*colleague.coauthored, *colleague.reviews_received)
    return sentence(Span(colleague.person.display, strong=True), ": ", *series(told), ".", basis=basis)
