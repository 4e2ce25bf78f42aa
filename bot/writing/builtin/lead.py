"""The opening paragraph, all of it fact: what was released and when, what must be done, and how much landed."""

from collections.abc import Iterator, Sequence

from bot.analysis.digest import Digest, Entry, Notice
from bot.domain.change import Release
from bot.history.release_tags import chief, package_of, read_tag
from bot.writing.builtin.change_titles import quoted
from bot.writing.builtin.initiatives import action_line
from bot.writing.builtin.notice_sections import (
    MOST_NAMED,
    MOST_SERIES,
    advisory_names,
    release_names,
    without_companions,
)
from bot.writing.narrative import Cite, Sentence, Span
from bot.writing.phrases import ENGLISH
from bot.writing.spans import Parts, counted, sentence, series, strong


def write_lead(digest: Digest) -> list[Sentence]:
    if digest.is_roll_up:
        return [*_landed(digest), *_released(digest), *([] if digest.is_quiet else [action_line(digest)])]
    return [*_released(digest), *_to_do(digest), *_landed(digest), *help_given(digest)]


def opens_a_series(release: Release) -> bool:
    """Whether it is a major or a minor release."""
    return not release.prerelease and not any(_version(release)[2:])


def _version(release: Release) -> tuple[int, ...]:
    tag = read_tag(release.tag)
    return tag.version if tag else ()


def _released(digest: Digest) -> Iterator[Sentence]:
    tagged = [each for each in digest.releases if not each.prerelease] or list(digest.releases)
    if not tagged:
        return
    made = sorted(without_companions(tagged), key=lambda release: release.published_at)
    kind = "prerelease" if tagged[0].prerelease else "release"

    def dated(release: Release, verb: str = "") -> Parts:
        day = release.published_at.astimezone(digest.zone)
        return [*strong(release_names(digest, [release])), Span(f"{verb} on {day.day} {day:%B}")]

    def told(releases: Sequence[Release]) -> Parts:
        return series([dated(releases[0], " was released"), *map(dated, releases[1:])])

    opening = "The prerelease " if tagged[0].prerelease else ""
    if len(made) <= MOST_NAMED:
        yield sentence(opening, *told(made), ".")
    else:
        own = [each for each in tagged if _line_of(each) == _line_of(chief(made))]
        own.sort(key=lambda each: (_version(each), each.published_at))
        major_first = sorted(filter(opens_a_series, reversed(own)), key=lambda each: any(_version(each)[1:]))
        named = dict.fromkeys([*major_first[:1], own[-1]])
        # Where several tags make one release, any count would differ from that of the figures.
        others = counted(len(made) - len(named), f"other {kind}") if len(made) == len(tagged) else f"other {kind}s"
        yield sentence(opening, *told(list(named)), f", beside {others}.")
    for release in made:
        for guide in (guide for guide in release.guides if guide.about == "features"):
            name = f"{guide.pages} pages of release notes" if guide.pages > 1 else "release notes"
            whose = [Span(" for "), *release_names(digest, [release])] if made[1:] else []
            yield sentence("See the ", Span(name, release=release, path=guide.path), *whose, ".")


def _line_of(release: Release) -> tuple[str, str | None]:
    return release.repository, package_of(release.tag)


def _to_do(digest: Digest) -> Iterator[Sentence]:
    """Only the users of one product can be told which release to take."""
    made = {each for each in digest.releases if not each.prerelease}
    fixes = [each for each in digest.security if each.level == "vulnerability" and made & {*(each.releases or ())}]
    if fixes:
        names = advisory_names(fixes[0]) if len(fixes) == 1 else []
        is_one = len(fixes) == 1 and bool(names or fixes[0].entries)
        what = f"the fix of {' and '.join(names)}" if names else "a security fix" if is_one else "security fixes"
        basis = [entry.id for notice in fixes for entry in notice.entries]
        if digest.scope.kind == "repository" and (targets := _with_every_fix(digest, fixes)):
            later = " or later" if _is_followed(digest, targets[-1]) else ""
            named = release_names(digest, targets, "or", MOST_SERIES)
            advice = [Span("Upgrade to "), *named, Span(f"{later} for {what}.")]
        else:
            advice = [Span("A security fix was released." if is_one else "Security fixes were released.")]
        yield sentence(*strong(advice), basis=basis)
    noted = {each for notice in digest.upgrade_notes if notice.level != "deprecation" for each in notice.releases or ()}
    if breaking := without_companions([each for each in digest.releases if each in made & noted]):
        is_only_one = len(without_companions([each for each in digest.releases if each in made])) == 1
        which = release_names(digest, breaking) if len(breaking) <= MOST_NAMED and not is_only_one else []
        yield sentence(Span("Read the upgrade notes", "strong"), " for " if which else " below", *which, ".")


def _is_followed(digest: Digest, release: Release) -> bool:
    own = (each for each in digest.releases if not each.prerelease and _line_of(each) == _line_of(release))
    return any(_version(each) > _version(release) for each in own)


def _with_every_fix(digest: Digest, fixes: Sequence[Notice]) -> list[Release]:
    """The first release of each series that has all of them. None where they are in different packages."""

    def has(release: Release, first: Release) -> bool:
        is_later = _version(release) >= _version(first) and release.published_at >= first.published_at
        return is_later and _line_of(release) == _line_of(first)

    whole = [
        release
        for release in sorted(digest.releases, key=_version)
        if not release.prerelease and all(any(has(release, first) for first in fix.releases or ()) for fix in fixes)
    ]
    first_ones = {(_line_of(release), _version(release)[:2]): release for release in reversed(whole)}
    carrying = [
        each
        for each in reversed(first_ones.values())
        if any(_version(each)[:2] == _version(first)[:2] for fix in fixes for first in fix.releases or ())
    ]
    return carrying if carrying[1:] else whole[:1]


def _landed(digest: Digest) -> Iterator[Sentence]:
    person, period, totals = digest.scope.person, digest.period, digest.totals
    if digest.is_quiet:
        subject = f"{person.display} has no recorded work" if person else "No work by people landed"
        if digest.scope.team and not person:
            subject = f"Nothing landed for {digest.scope.name}"
        yield sentence(f"{subject} in {period.phrase}.")
    if not totals.changes:
        return
    work = [entry for entry in digest.entries if not entry.automated]
    amount = counted(totals.changes, "change")
    # What bots landed is not counted.
    if not person and (totals.contributors > 1 or (totals.contributors and totals.automated)):
        amount += f" by {counted(totals.contributors, 'person', 'people')}"
    places = {entry.change.repository for entry in work}
    where = f" in {len(places):,} repositories" if len(places) > 1 else ""
    if person:
        where = f" in {min(places)}" if len(places) == 1 else where
        subjects = [theme.name for theme in digest.themes if theme.items[1:] and not theme.account][:MOST_NAMED]
        about = f", with work on {ENGLISH.series(subjects)}" if subjects else ""
        text = f"In {period.name}, {person.display} landed {amount}{where}{about}."
    elif period.kind == "release":
        text = f"{period.phrase.replace('the work', 'The work')} holds {amount}."
    else:
        text = f"In {period.name}, {amount} landed{where}."
    if all(item.kind == "revert" for item in digest.items):
        text += " All of it is reverts, or was reverted."
    yield sentence(text, basis=(entry.id for entry in work if not entry.hidden))


def help_given(digest: Digest) -> Iterator[Sentence]:
    """A contributor's part in other people's changes."""
    roles = (("co-authored", digest.coauthored), ("reviewed", digest.reviewed))
    is_busy = digest.totals.changes > MOST_NAMED or all(entries for _, entries in roles)
    # A co-author may have added no more than a line, so beside much work of their own no such change is named.
    most = {"co-authored": 0 if digest.totals.changes > MOST_NAMED else 2 - is_busy, "reviewed": 2 - is_busy}
    clauses = [_helped(verb, entries, most[verb]) for verb, entries in roles if entries]
    if clauses and (person := digest.scope.person):
        opening = f"{person.display} also " if digest.totals.changes else f"In {digest.period.name}, {person.display} "
        yield sentence(opening, *series(clauses), ".")


def _helped(verb: str, entries: Sequence[Entry], most: int) -> Parts:
    shown = [entry for entry in entries if not (entry.hidden or entry.undisclosed)]
    shown.sort(key=lambda entry: (not entry.highlighted, not entry.is_delivered, -entry.facts.importance))
    named = [entry for at, entry in enumerate(shown) if entry.highlighted or (at < most and entry.is_delivered)]
    titles = series(list(map(quoted, named)))
    if len(named) == len(entries):
        return [Span(f"{verb} "), *titles]
    amount = Span(f"{verb} {counted(len(entries), 'change')}")
    return [amount, Span(", including "), *titles] if named else [amount, Cite(tuple(entry.id for entry in shown))]
