"""A period's security and upgrade notes. Each rests on what a maintainer or an author declared, never on wording."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from bot.analysis.classify.file_roles import role
from bot.analysis.digest import ChangelogLine, Entry, Notice, NoticeLevel
from bot.analysis.rank.quotations import is_quotable, required_step
from bot.analysis.security import is_security_line
from bot.domain.change import Release
from bot.history.release_tags import package_of, version_number
from bot.text.descriptions import advisories_in, without_advisories
from bot.text.lexicon import stems
from bot.text.titles import spelling

_ORDER: tuple[NoticeLevel, ...] = ("vulnerability", "dependency", "breaking", "removal", "change", "deprecation")
_HEADINGS: dict[NoticeLevel, str] = {
    "breaking": r"(?<!non-)(?<!non )(?<!no )breaking|incompatib|^major changes$|💥|破坏性|不兼容|破壊的",
    "change": r"^(?:important |urgent )?(?:upgrad(?:e|ing)|migration)"
    r"(?:$| notes?\b| notices?\b| guide| steps| instructions| considerations)"
    r"|actions? required|remov.*deprecat|deprecat.*remov",
    "removal": r"^remov(?:ed|als?)\b|^expired",
    "deprecation": r"deprecat",
}
_BREAKING_MARK = re.compile(
    r"^\W{0,6}breaking(?: changes?)?\W{0,3}[:\]*]|^BREAKING\b|[(\[*]breaking(?: changes?)? ?[:*)\]⚠]"
    r"|^\w{2,10}(?:\([^()]{1,40}\))?!:|^💥|^BC[ -]break",
    re.I,
)
_KIND_IN_FRONT = re.compile(r"[*\[]{0,2}(removed|deprecated|deprecation)(?:\**:|\])", re.I)
_WARNING_PARAGRAPH = re.compile(
    r"\W{0,6}(?P<maybe>(?:potential|possibl)\w+ )?breaking(?: changes?)?: (?P<text>.+)", re.I
)
_UPKEEP_LINE = re.compile(r"(?:chore|ci|tests?|docs?|style)(?:\([^()]{0,60}\))?: |initial release", re.I)
_BOILERPLATE = re.compile(
    r"you can find|\W*todo\b|(?:please )?(?:see|refer to)\b|for (?:more|details)|(?:none|n/a)\W*$", re.I
)
DEPENDENCY_LINE = re.compile(
    r"^bump|\b(?:bump|upgrad|updat|built with)\w*\b.{0,120}"
    r"(?:\d\.\d|dependenc|\b(?:image|module|package) ?(?:`|to |$))",
    re.I,
)
_LOW_SEVERITY = re.compile(r"[(\[]low[)\]]|\blow[ -]severity|severity: low", re.I)
_ENDS_SUPPORT = re.compile(
    r"(?:drop(?:ped|s)?|remov(?:ed?|es)) (?:support for [\w.]+ [v<]?\d|[\w.]+ v?\d[\d.]* support)"
    r"|(?:the )?minimum (?:supported|required) (?:\w+ version|version of \w+) is now"
    r"|(?:bump|rais|increas|updat)\w* (?:the )?(?:minimum .{0,40}versions?|MSRV)(?::| to| of| from) .*\d"
    r"|remove previously deprecated",
    re.I,
)
_DEPRECATES = re.compile(r"deprecate[sd]? (?!(?:\S+ ){1,3}(?:no longer|now|are|is|was|were)\b)", re.I)
_LONGEST_WAIT_OF_A_FIX = timedelta(days=60)
_MADE_TOGETHER = timedelta(days=3)
"""Projects with several lines of releases ship one fix in all of them at about the same time."""
_USUAL_IMPORTANCE = 0.5
_LONGEST_ID = 22
_SAME_WORDS = 0.8
_SOME_WORDS = 0.3
_WORDS_OF_A_BARE_NAME = 6


def notices(
    entries: Sequence[Entry], lines: Sequence[ChangelogLine], made: Sequence[Release], start: datetime | None
) -> tuple[tuple[Notice, ...], tuple[Notice, ...]]:
    """The security notes and the upgrade notes, gravest first. `entries` from before `start` were released after it."""
    entries = [entry for entry in entries if _stands(entry) and not entry.copy_of]
    lines = [line for line in lines if (_stands(line.entry) if line.entry else not _is_overtaken(line, made))]
    stated = [_security_line(line) for line in lines if is_security_line(line)]
    security = _merged(stated, [each for entry in entries for each in _own_fix(entry, start)], made)
    stated = [each for line in lines if not is_security_line(line) for each in _upgrade_line(line)]
    return security, _merged(stated, [each for entry in entries for each in _own_break(entry)], made)


def _stands(entry: Entry) -> bool:
    return entry.is_delivered and not (entry.hidden or entry.is_old or entry.change.problem)


def _is_overtaken(line: ChangelogLine, made: Sequence[Release]) -> bool:
    """A prerelease's note need not hold for the release that followed it."""
    final = tuple(each.tag for each in made if not each.prerelease and each.repository == line.repository)
    return bool(line.releases) and all(each.prerelease and each.tag.startswith(final) for each in line.releases)


def _merged(stated: Sequence[Notice], own: Sequence[Notice], made: Collection[Release]) -> tuple[Notice, ...]:
    """Each advisory and each change once. What a release's notes say goes before what a change says of itself."""
    listed = [notice for notice in stated if _is_listed(notice)]
    uncited = [notice for notice in listed if not notice.entries]
    kept: list[Notice] = []
    by_advisory: dict[str, int] = {}
    told: dict[Entry, Notice] = {}
    for notice in (*listed, *(each for each in stated if not _is_listed(each)), *own):
        entry = notice.entries[0] if notice.entries else None
        same = next((by_advisory[id_] for id_ in notice.advisories if id_ in by_advisory), None)
        if same is not None and by_advisory.keys() >= {*notice.advisories[:1]} and not (entry and entry.moved_to):
            releases = (*(kept[same].releases or ()), *(notice.releases or () if _is_listed(notice) else ()))
            kept[same] = replace(kept[same], releases=first_wave(releases) or kept[same].releases)
            continue
        if entry in told and _is_retold(notice, told[entry]):
            continue
        if not notice.advisories and any(_is_same_fault(notice, each) for each in kept if each.advisories):
            continue
        if _is_listed(notice) or (entry and entry.moved_to) or not any(_may_repeat(notice, each) for each in uncited):
            by_advisory |= dict.fromkeys(notice.advisories, len(kept))
            told |= dict.fromkeys(notice.entries, notice)
            kept.append(notice)
    return tuple(sorted(kept, key=lambda notice: _gravity(notice, made)))


def _is_retold(one: Notice, other: Notice) -> bool:
    """For two on one change. The notes of each series may tell of it in words of their own."""
    is_elsewhere = one.line and other.line and {*one.line.releases}.isdisjoint(other.line.releases)
    return not one.line or _is_listed(one) != _is_listed(other) or bool(is_elsewhere and one.releases == other.releases)


def _is_same_fault(unnamed: Notice, named: Notice) -> bool:
    """A fix is made once for each series, and only one of the copies may name its advisory."""
    one, other = (each.line.title if each.line else each.entries[0].headline.text for each in (unnamed, named))
    return spelling(one) in spelling(other) and not {*(unnamed.releases or ())}.isdisjoint(named.releases or ())


def _may_repeat(own: Notice, listed: Notice) -> bool:
    """Whether a change's own note may be that one of its release's, which does not say what change it means."""
    if not (listed.line and own.entries):
        return False
    words = stems(without_advisories(own.line.title if own.line else own.entries[0].headline.text))
    share = len(words & stems(listed.line.text)) / max(len(words), 1)
    if {*(own.releases or ())}.isdisjoint(listed.releases or ()):
        return share >= _SAME_WORDS
    return share > _SOME_WORDS or (own.level == "vulnerability" and not (own.advisories and listed.advisories))


def _is_listed(notice: Notice) -> bool:
    """Whether the notes of its own release hold it."""
    return bool(notice.line and {*notice.line.releases} & {*(notice.releases or ())})


def _gravity(notice: Notice, made: Collection[Release]) -> tuple[float, ...]:
    """What readers can already meet comes first, and of that the package with the plainest name."""
    weight = notice.entries[0].facts.importance if notice.entries else _USUAL_IMPORTANCE
    is_out = any(not each.prerelease for each in notice.releases or ())
    package = min((len(package_of(each.tag) or "") for each in notice.releases or ()), default=0)
    is_due = any(each in made and not each.prerelease for each in notice.releases or ())
    return (
        not is_due or notice.level == "dependency",
        _ORDER.index(notice.level),
        not is_out,
        bool(notice.line and (_LOW_SEVERITY.search(notice.line.text) or DEPENDENCY_LINE.match(notice.line.title))),
        not notice.advisories,
        package,
        -weight,
    )


def releases_of(line: ChangelogLine) -> tuple[Release, ...] | None:
    """A change may touch several packages, and a line is about those whose notes list it."""
    own = line.entry.releases if line.entry else None
    stable = [each for each in line.releases if not each.prerelease]
    packages = {package_of(each.tag) for each in stable}
    held = [each for each in own or () if not stable or package_of(each.tag) in packages]
    return first_wave([*stable, *held]) or first_wave(line.releases) or own


def first_wave(releases: Iterable[Release]) -> tuple[Release, ...]:
    """The first of these, and those that came out with it. Of one series, a later patch adds nothing."""
    first: dict[tuple[str | None, str], Release] = {}
    for each in sorted(releases, key=lambda release: (release.published_at, release.tag)):
        first.setdefault((package_of(each.tag), each.tag.rpartition(".")[0]), each)
    ordered = list(first.values())
    return tuple(each for each in ordered if each.published_at - ordered[0].published_at <= _MADE_TOGETHER)


def _is_update(entry: Entry) -> bool:
    roles = {role(path) for path, _ in entry.facts.footprint.main_files}
    return entry.facts.routine == "dependency" or (roles == {"build"} and not entry.change.advisory_merge)


def _security_line(line: ChangelogLine) -> Notice:
    entry = line.entry
    # An entry that is headed by an advisory may go on to speak of others.
    named = advisories_in(line.title[:_LONGEST_ID]) or advisories_in(line.text)
    is_update = (entry and _is_update(entry)) or DEPENDENCY_LINE.search(line.title)
    level: NoticeLevel = "dependency" if is_update else "vulnerability"
    named = named or (entry.facts.security.advisories if entry and entry.facts.security else ())
    quote = required_step(line.further)
    return Notice(level, line.repository, (entry,) if entry else (), line, quote, named, releases_of(line))


def _own_fix(entry: Entry, start: datetime | None) -> Iterator[Notice]:
    security = entry.facts.security
    is_declared = security and security.declared and not (entry.automated or entry.is_embargoed)
    if not (entry.moved_to == "security" if entry.moved_to else is_declared):
        return
    advisories = security.advisories if security else ()
    # An earlier fix that no release's notes list has, as a rule, gone out in a patch of another series already.
    is_certain = advisories or entry.change.advisory_merge
    waited = start - entry.change.landed_at if start and not entry.moved_to else timedelta()
    if waited <= (_LONGEST_WAIT_OF_A_FIX if is_certain else timedelta()):
        is_update = _is_update(entry) or DEPENDENCY_LINE.search(entry.headline.text)
        level: NoticeLevel = "dependency" if is_update and not entry.moved_to else "vulnerability"
        releases = entry.releases and first_wave(entry.releases)
        yield Notice(level, entry.change.repository, (entry,), advisories=advisories, releases=releases)


def _upgrade_line(line: ChangelogLine) -> Iterator[Notice]:
    entry = line.entry
    warnings = [found for text in line.further if (found := _WARNING_PARAGRAPH.match(text))]
    declared = tag[1] if (tag := _KIND_IN_FRONT.match(line.text)) else line.heading
    level = next((level for level, heading in _HEADINGS.items() if re.search(heading, declared, re.I)), None)
    # In a workspace, a change may be major only for an inner package, which the release does not expose.
    if declared.lower() == "major changes" and not all(map(_may_break, releases_of(line) or ())):
        level = None
    if _BREAKING_MARK.search(line.text) or warnings:
        level = "change" if warnings and all(found["maybe"] for found in warnings) else "breaking"
    elif line.text.startswith(("[CHANGE]", "❗")) or (not level and _ENDS_SUPPORT.match(line.title)):
        level = "change"
    elif not level and _DEPRECATES.match(line.title) and not line.heading.lower().startswith("dep"):
        level = "deprecation"
    if entry and entry.moved_to:
        level = "breaking" if entry.moved_to == "breaking" else None
    if not level or any(map(_UPKEEP_LINE.match, (line.text, line.title))):
        return
    if not entry and _BOILERPLATE.match(line.text):
        return
    warned = (found["text"] for found in warnings if stems(found["text"]) - stems(line.title))
    # An entry's second sentence often says whom it affects. A longer account only begins to tell the background.
    is_an_account = line.text.startswith("**") and len(line.title.split()) > _WORDS_OF_A_BARE_NAME
    explaining = () if is_an_account else line.further[:1]
    quote = next(filter(is_quotable, warned), None) or required_step(line.further)
    quote = quote or next(filter(is_quotable, explaining), None)
    yield Notice(level, line.repository, (entry,) if entry else (), line, quote, releases=releases_of(line))


def _may_break(release: Release) -> bool:
    """A package's own tag, or a major release of the whole project, as 0.3.0 is."""
    return bool(package_of(release.tag)) or sum(map(bool, version_number(release))) <= 1


def _own_break(entry: Entry) -> Iterator[Notice]:
    is_declared = entry.facts.declares_breaking and not (entry.automated or entry.kind in ("test", "ci", "docs"))
    if entry.moved_to == "breaking" if entry.moved_to else is_declared:
        releases = entry.releases and first_wave(entry.releases)
        yield Notice("breaking", entry.change.repository, (entry,), quote=entry.facts.breaking_quote, releases=releases)
