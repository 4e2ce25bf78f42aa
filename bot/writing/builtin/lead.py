"""The opening paragraph, all of it fact: what was released and when, what must be done, and how much landed."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import groupby

from bot.analysis.digest import Digest, Entry, Notice
from bot.domain.change import Release
from bot.history.release_tags import chief, package_of, release_order, version_number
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

_MOST_RELEASES = 4
_MOST_OPENED = 2
_ONE_ROUND = timedelta(days=1)
"""The patches of several series come out in any order."""


def write_lead(digest: Digest) -> list[Sentence]:
    if digest.is_roll_up:
        return [*_landed(digest), *_released(digest), *([] if digest.is_quiet else [action_line(digest)])]
    return [*_released(digest), *_to_do(digest), *_landed(digest), *help_given(digest)]


def opens_a_series(release: Release) -> bool:
    """Whether it is a major or a minor release."""
    return not release.prerelease and not any(version_number(release)[2:])


def _is_major(release: Release) -> bool:
    """A new package of a workspace often begins at 1.0, with little to say."""
    first = (1,) if release.notes[MOST_NAMED:] else (2,)
    return version_number(release)[:1] >= first and not any(version_number(release)[1:])


def _released(digest: Digest) -> Iterator[Sentence]:
    stable = [each for each in digest.releases if not each.prerelease]
    if not (tagged := stable or list(digest.releases)):
        return
    versions = set(map(version_number, tagged))
    made = tagged if len(versions) == len(tagged) <= _MOST_RELEASES else without_companions(tagged)
    named = made if len(made) <= _MOST_RELEASES else _foremost(made, tagged)
    named = sorted(named, key=release_order)
    kind = "release" if stable else "prerelease"
    # Where several tags make one release, any count would differ from that of the figures.
    others = counted(len(made) - len(named), f"other {kind}") if made == tagged else f"other {kind}s"
    opening = "" if stable else "As prereleases, " if named[1:] else "The prerelease "
    is_of_packages = all(package_of(each.tag) for each in named)
    is_all = len(named) >= (len(tagged) if is_of_packages else max(len(made), len(versions)))
    unnamed_packages = {line_of(each) for each in tagged if each not in named}
    is_in_step = versions == set(map(version_number, named)) and unnamed_packages.isdisjoint(map(line_of, named))
    ending = "." if is_all else ", together with other packages." if is_in_step else f", as well as {others}."
    yield sentence(opening, *_dated(digest, named), ending)
    ahead = [each for each in digest.releases if each.prerelease and not _is_followed(stable, each)]
    if stable and ahead and not digest.is_roll_up:
        yield sentence("The prerelease ", *_dated(digest, [chief(ahead)]), ".")
    for release in made:
        for guide in (guide for guide in release.guides if guide.about == "features"):
            name = f"{guide.pages} pages of release notes" if guide.pages > 1 else "release notes"
            whose = [Span(" for "), *release_names(digest, [release])] if made[1:] else []
            yield sentence("See the ", Span(name, release=release, path=guide.path), *whose, ".")


def _foremost(made: Sequence[Release], tagged: Sequence[Release]) -> list[Release]:
    """The chief package's greatest new series, another's major release, and the chief's last one of each series."""
    if len(places := {each.repository for each in made}) > 1:
        of_each = ([each for each in made if each.repository == name] for name in sorted(places))
        first_ones = (_foremost(own, own)[0] for own in of_each)
        return sorted(first_ones, key=lambda each: not opens_a_series(each))[:_MOST_RELEASES]
    package = line_of(chief(made))
    own = sorted((each for each in tagged if line_of(each) == package), key=version_number)
    major_first = sorted(filter(opens_a_series, reversed(own)), key=lambda each: any(version_number(each)[1:]))
    last_ones = {version_number(each)[:2]: each for each in own}
    if major_first[_MOST_OPENED:]:  # each series was soon replaced, so its patches matter to nobody
        last_ones = {version_number(each)[:2]: each for each in (*sorted(major_first, key=version_number), own[-1])}
    majors = [each for each in made if each not in own and _is_major(each)]
    named = [*major_first[:1], *([chief(majors)] if majors else []), *reversed(last_ones.values())]
    return list(dict.fromkeys(named))[:_MOST_RELEASES]


def _dated(digest: Digest, releases: Sequence[Release]) -> Parts:
    clauses: list[Parts] = []
    for day, together in groupby(releases, key=lambda each: each.published_at.astimezone(digest.zone).date()):
        names = [strong(release_names(digest, [each])) for each in sorted(together, key=version_number)]
        verb = "" if clauses else " were released" if names[1:] else " was released"
        clauses.append([*series(names), Span(f"{verb} on {day.day} {day:%B}")])
    is_tangled = len(clauses) == 2 < len(releases)
    return [*clauses[0], Span(", and "), *clauses[1]] if is_tangled else series(clauses)


def line_of(release: Release) -> tuple[str, str | None]:
    return release.repository, package_of(release.tag)


def _to_do(digest: Digest) -> Iterator[Sentence]:
    """Only the users of one product can be told which release to take."""
    made = {each for each in digest.releases if not each.prerelease}
    fixes = [each for each in digest.security if each.level == "vulnerability" and made & {*(each.releases or ())}]
    if fixes:
        names = advisory_names(fixes[0]) if len(fixes) == 1 else []
        is_one = len(fixes) == 1 and bool(names or fixes[0].entries)
        what = f"the fix of {' and '.join(names)}" if names else f"the security fix{'' if is_one else 'es'} below"
        basis = [entry.id for notice in fixes for entry in notice.entries]
        if digest.scope.kind == "repository" and (targets := _with_every_fix(digest, fixes)):
            opened = [each for each in made if opens_a_series(each) and each.published_at > targets[-1].published_at]
            later = " or later" if _is_followed(opened, targets[-1]) else ""
            named = release_names(digest, targets, "or", MOST_SERIES)
            advice = [Span("Upgrade to "), *named, Span(f"{later} for {what}.")]
        else:
            advice = [Span("A security fix was released." if is_one else "Security fixes were released.")]
        yield sentence(*strong(advice), basis=basis)
    noted = {each for notice in digest.upgrade_notes if notice.level != "deprecation" for each in notice.releases or ()}
    if breaking := without_companions([each for each in digest.releases if each in made & noted]):
        is_only_one = len(without_companions([each for each in digest.releases if each in made])) == 1
        which = release_names(digest, breaking) if len(breaking) <= MOST_NAMED and not is_only_one else []
        yield sentence(Span("Read the upgrade notes", strong=True), " for " if which else " below", *which, ".")


def _is_followed(others: Sequence[Release], release: Release) -> bool:
    return any(line_of(each) == line_of(release) and version_number(each) >= version_number(release) for each in others)


def _with_every_fix(digest: Digest, fixes: Sequence[Notice]) -> list[Release]:
    """The last release of each series that has all of them. None where they are in different packages."""

    def has(release: Release, first: Release) -> bool:
        is_timely = release.published_at >= first.published_at - _ONE_ROUND
        return is_timely and version_number(release) >= version_number(first) and line_of(release) == line_of(first)

    stable = sorted((each for each in digest.releases if not each.prerelease), key=version_number)
    whole = [each for each in stable if all(any(has(each, first) for first in fix.releases or ()) for fix in fixes)]
    last_ones = list({(line_of(release), version_number(release)[:2]): release for release in whole}.values())
    mended = {version_number(first)[:2] for fix in fixes for first in fix.releases or ()}
    carrying = [each for each in last_ones if version_number(each)[:2] in mended]
    return carrying if carrying[1:] else last_ones[:1]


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
    if not person and totals.contributors > 1:
        amount += f" by {counted(totals.contributors, 'person', 'people')}"
    places = {entry.change.repository for entry in work}
    where = f" in {len(places):,} repositories" if len(places) > 1 else ""
    if person:
        where = f" in {min(places)}" if len(places) == 1 else where
        large = [each for each in digest.themes if len(each.items) > max(1, totals.changes // 4) and not each.account]
        about = f", with work on {ENGLISH.series([each.name for each in large])}" if large else ""
        text = f"In {period.name}, {person.display} landed {amount}{where}{about}."
    elif period.kind == "release":
        text = f"{period.phrase.replace('the work', 'The work')} holds {amount}."
    else:
        by_bots = f", plus {totals.automated:,} automated" if totals.automated else ""
        text = f"In {period.name}, {amount} landed{where}{by_bots}."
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
