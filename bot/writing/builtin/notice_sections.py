"""The sections Security and Before you upgrade, and the labels that say which release has what stands under them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from bot.analysis.digest import Digest, Notice
from bot.domain.change import Release
from bot.domain.facts import Headline
from bot.history.release_tags import chief, is_part_of, package_of, version_number
from bot.text.changelogs import plain_entry, split_entry
from bot.text.descriptions import without_advisories
from bot.text.lexicon import stems
from bot.text.titles import read_title
from bot.writing.builtin.change_titles import as_a_line, line_words, names_only_the_fault, title_of, typed
from bot.writing.narrative import Cite, Section, Sentence, Span
from bot.writing.spans import Part, Parts, marked, quotation, sentence, series, shortened

MOST_NAMED = 3
MOST_SERIES = 8
"""Users of a series that a fix's list left out would take it for unmended."""
_LONGEST_NOTE = 320
_MOST_ADVISORIES_NAMED = 2
_RELEASES_COMPARED = 8
_MOST_NUMBERINGS = 2
_SECURITY_TAG = re.compile(r"^security: ", re.I)
_FATES = {"removal": "Removed", "deprecation": "Deprecated"}
_OF_SEVERAL_KINDS = re.compile(r"\band\b|new |fix|improve", re.I)
_WORDS_FOR_A_FATE = ("remov", "deprecat", "drop", "delet", "no longer", "discontinu", "don't")

Releases = tuple[Release, ...] | None
"""Those that first have something. Empty when none has, and None where that is not known."""


def security_section(digest: Digest, notices: Sequence[Notice]) -> Iterator[Section]:
    lines = [_security_line(digest, notice) for notice in notices if notice.level != "dependency"]
    updates = [notice for notice in notices if notice.level == "dependency"]
    if len(updates) > MOST_NAMED:
        ids = Cite(tuple(dict.fromkeys(entry.id for notice in updates for entry in notice.entries)))
        out = [each for each in digest.releases if any(each in (notice.releases or ()) for notice in updates)]
        is_all_out = all({*out} & {*(notice.releases or ())} for notice in updates) and not is_of_one_release(digest)
        where = [Span(", in "), *release_names(digest, out, most=MOST_SERIES)] if is_all_out else []
        lines.append(sentence("Dependency updates bring security fixes", ids, *where, "."))
    else:
        lines += [_security_line(digest, notice) for notice in updates]
    if lines:
        yield Section("security", "Security", tuple(lines))


def upgrade_sections(digest: Digest, notices: Sequence[Notice], *, guides: bool = False) -> Iterator[Section]:
    """One for each release, then one for what is only merged. Without releases, nobody is told to upgrade."""
    heading = "Before you upgrade"
    # Upgrade notes that maintainers wrote themselves show that there are people who upgrade, also without tags.
    has_upgraders = digest.releasing or any(each.line or each.entries[0].moved_to for each in digest.upgrade_notes)
    if digest.scope.person or not has_upgraders:
        is_all_breaking = all(notice.level in ("breaking", "removal") for notice in digest.upgrade_notes)
        heading = "Breaking changes" if is_all_breaking else "Changes that affect users"
    groups: defaultdict[tuple[str, Releases], list[Sentence]] = defaultdict(list)
    for notice in notices:
        groups[notice.repository, notice.releases and as_named(digest, notice.releases)].append(_line(notice))
    for release in digest.releases if guides else ():
        for guide in (guide for guide in release.guides if guide.about == "upgrading"):
            name = f"{guide.pages} migration guides" if guide.pages > 1 else "upgrade guide"
            link = Span(name, release=release, path=guide.path)
            groups[release.repository, (release,)].append(sentence("See the ", link, "."))
    for repository, releases in sorted(groups, key=lambda group: (group[0], release_order(group[1]))):
        label = release_label(digest, releases, is_first=len(groups) == 1)
        if len(digest.repositories) > 1 and not releases:
            said = label.text if label else "Merged:"
            label = sentence(f"{repository.rpartition('/')[2]}, {said[0].lower()}{said[1:]}")
        yield Section("upgrade", heading, tuple(groups[repository, releases]), label)


def release_label(digest: Digest, releases: Releases, *, is_first: bool) -> Sentence | None:
    """Where the release is not known, lines need a label only to set them apart from the releases above."""
    if is_of_one_release(digest) or (releases is None and is_first and not digest.releases):
        return None
    if releases is None:
        return sentence(f"Landed in {digest.period.name}:" if is_first else "Other changes:")
    if not releases:
        return sentence("Merged, not released yet:")
    names = release_names(digest, releases, most=MOST_SERIES)
    if is_later(digest, releases):
        return sentence("Merged for ", *names, ", which came out later:")
    return sentence("In the prerelease " if releases[0].prerelease else "Released in ", *names, ":")


def release_order(releases: Releases) -> tuple[bool, bool, float]:
    return not releases, releases is None, releases[0].published_at.timestamp() if releases else 0


def is_later(digest: Digest, releases: Sequence[Release]) -> bool:
    period, zone = digest.period, digest.zone
    return not period.releases(releases, zone) and releases[0].published_at >= period.end(zone)


def is_of_one_release(digest: Digest) -> bool:
    """Whether its title says where all of its work is released."""
    return digest.period.kind == "release" and len(digest.releases) <= 1


def release_names(
    digest: Digest, releases: Sequence[Release], conjunction: str = "and", most: int = MOST_NAMED
) -> Parts:
    def name(release: Release) -> str:
        place = release.repository.rpartition("/")[2]
        return f"{place} {release.tag}" if digest.repositories[1:] and place not in release.tag else release.tag

    every = without_companions(releases)
    if len({(each.repository, package_of(each.tag)) for each in every}) == 1:
        named, others = sorted(every[-most:], key=version_number), []
    elif every[MOST_NAMED:] and _are_independent(every):
        named, others = [chief(every)], [[Span(f"{len(every) - 1} other releases")]]
    else:
        named, others = every[-most:], []
    return series([*([Span(name(each), release=each)] for each in named), *others], conjunction)


def without_companions(releases: Sequence[Release]) -> list[Release]:
    """Of the tags that a workspace made for one version, the chief one stands for all."""
    if _are_independent(releases):
        return list(releases)
    groups: list[list[Release]] = []
    for release in releases:
        near = groups[-_RELEASES_COMPARED:]
        if group := next((each for each in near if _belongs_to(each, release)), None):
            group.append(release)
        else:
            groups.append([release])
    return [chief(group) for group in groups]


def as_named(digest: Digest, releases: Sequence[Release]) -> tuple[Release, ...]:
    """A package that was released with the whole project goes by the project's tag."""
    plain = {each.tag.removeprefix("v"): each for each in digest.releases if not package_of(each.tag)}
    pairs = ((each, plain.get(each.tag.rpartition("@")[2], each)) for each in releases)
    wholes = (whole if is_part_of(each, whole) else each for each, whole in pairs)
    return tuple(without_companions(list(dict.fromkeys(wholes))))


def _are_independent(releases: Sequence[Release]) -> bool:
    """Where packages are numbered each on its own, two of them have the same version only by chance."""
    versions = {(each.sha, version_number(each)) for each in releases if each.sha and "@" in each.tag}
    return max(Counter(sha for sha, _ in versions).values(), default=0) > _MOST_NUMBERINGS


def _belongs_to(group: Sequence[Release], release: Release) -> bool:
    """The patches of two series may be tagged within one hour, each for every package."""
    namesakes = [each for each in group if package_of(each.tag) == package_of(release.tag)]
    return any(is_part_of(release, one) for one in namesakes or group[-2:])


def advisory_names(notice: Notice) -> list[str]:
    """A fault often has an id from each of two registries. More than a few are left to its link."""
    names = [id_ for id_ in notice.advisories if id_[:3] == notice.advisories[0][:3]]
    # Of two that stand in different sentences, one may be another project's.
    texts = notice.line.text.split(". ") if notice.line and names[1:] else []
    stand_apart = texts and not any(all(name in text for name in names) for text in texts)
    return names if len(names) <= _MOST_ADVISORIES_NAMED and not stand_apart else []


def in_front(advisories: Sequence[str]) -> Parts:
    return [Span(f"{', '.join(advisories)}:", strong=True), Span(" ")] if advisories else []


def _security_line(digest: Digest, notice: Notice) -> Sentence:
    where: Parts = [Span(", not released yet")] if notice.releases == () else []
    if notice.releases and not is_of_one_release(digest):
        when = ", released later in " if is_later(digest, notice.releases) else ", in "
        where = [Span(when), *release_names(digest, notice.releases, most=MOST_SERIES)]
    return sentence(*in_front(advisory_names(notice)), *_line(notice, *where).parts)


def _line(notice: Notice, *where: Part) -> Sentence:
    title, given = sentence(*_title(notice)), notice.entries[0].why if notice.entries else None
    said: Parts = [Span(" "), *typed(given)] if given else []
    if given is None and notice.quote and stems(notice.quote) - stems(title.text):
        said = [Span(" "), *quotation(notice.quote)]
    return sentence(*title.parts, Cite(tuple(entry.id for entry in notice.entries)), *where, ".", *said)


def _title(notice: Notice) -> list[Span]:
    entry = notice.entries[0] if notice.entries else None
    words = line_words(notice.line) if notice.line else notice.entries[0].headline
    text = _SECURITY_TAG.sub("", without_advisories(words.text) if advisory_names(notice) else words.text)
    says_nothing = read_title(text).says_nothing or len(text.partition(" (")[0].split()) < 2
    if entry and (entry.retitled or not notice.line or (says_nothing and notice.advisories)):
        own, written = entry.headline, entry.change.changelog_lines
        if own.vague and written:
            own = Headline(read_title(plain_entry(split_entry(written[0])[1])).text)
        text = without_advisories(own.text) if advisory_names(notice) else own.text
        is_one_word = len(text.partition(" (")[0].split()) == 1
        text = "Fixed" if notice.advisories and is_one_word and notice.level != "dependency" else text
        tags = tuple(tag for tag in own.tags if tag.lower() != "security" and without_advisories(tag))
        is_unnamed_fix = notice.level == "vulnerability" and not (notice.advisories or own.vague)
        text = f"Fixed: {text}" if is_unnamed_fix and names_only_the_fault(text) else text
        return title_of(entry, Headline(text or own.text, tags, own.vague))
    if says_nothing and notice.advisories:
        return [Span("Fixed")]
    shown = ": ".join([*filter(without_advisories, words.tags[-1:]), text])
    if len(shown) > _LONGEST_NOTE and (colon := shown.rfind(": ", _LONGEST_NOTE // 4, _LONGEST_NOTE)) > 0:
        shown = shown[:colon]
    shown = shortened(shown, _LONGEST_NOTE)
    # Under `Removed`, a line may only name what went.
    fate = _FATES.get(notice.level)
    is_mixed = notice.line and _OF_SEVERAL_KINDS.search(notice.line.heading)
    is_bare = fate and not is_mixed and not any(word in text.lower() for word in _WORDS_FOR_A_FATE)
    return [Span(f"{fate}: "), *marked(shown)] if is_bare else as_a_line(shown)
