"""All that the editor starts with. It holds no description, so it is small enough to leave the building process."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from operator import attrgetter

from msgspec import Struct

from bot.analysis.digest import Digest, Entry, Notice
from bot.domain.change import Change, Release
from bot.domain.period import Month
from bot.text import lexicon
from bot.writing.brief import Brief
from bot.writing.builtin.initiatives import declared
from bot.writing.editor.edition import LEAD, UNKNOWN, UNRELEASED, Edition, Statement, listed, most_words, notices
from bot.writing.spans import shortened

_LONGEST_TITLE = 160
_LONGEST_NOTE = 400
_MOST_NOTES = 40
_MOST_WORDS_LISTED = 90
_MOST_REQUIRED = 10
_MOST_RELEASES = 30
_MOST_FINDINGS = 80
_MOST_KEYS_OF_A_GROUP = 20


class Item(Struct, frozen=True):
    """A change or a declared note, under the key by which the editor cites it."""

    key: str
    id: str
    line: str
    changes: tuple[str, ...]
    releases: tuple[str, ...] | None = None
    """The tags that first hold it, also where they came after the period. None where that is not known."""
    is_unreleased: bool = False
    """Whether it is proven that no release held it when the period ended."""
    may_disclose: bool = False
    """Whether it may be told as a security fix."""
    is_no_warning: bool = False
    """Whether a writer has moved it to an ordinary kind."""
    is_earlier: bool = False
    reason: str | None = None
    """What a writer gave with `/digest why`."""


@dataclass(frozen=True)
class Dossier:
    subject: str
    period: str
    start: datetime
    end: datetime
    brief: Brief
    edition: Edition
    """What is to be written. In a revision, it has the earlier statements that stay."""
    sections: tuple[str, ...]
    repositories: tuple[str, ...]
    releases: tuple[Release, ...]
    changes: tuple[Item, ...]
    """The most important first."""
    notes: tuple[Item, ...]
    changelog: tuple[str, ...]
    """What the period added to it."""
    left_out: tuple[Change, ...]
    """Those that no look-up may tell of."""
    findings: tuple[Statement, ...]
    """What the editor has written of these changes in other digests."""
    last_digest: tuple[str, ...]
    most_words: int
    spans_months: bool
    groups: tuple[str, ...]
    """A line for each declared initiative, and for each page that cites some of the work."""
    told_in_months: frozenset[str]
    """The ids of the changes that the editor has already gone through in this person's monthly digests."""
    unplanned: tuple[str, ...]
    """In a roll-up, the titles of the changes that are in no declared initiative, also in the period before."""
    news: frozenset[str]
    """In a revision, the ids of what is new or has changed."""
    question: str | None = None
    """A reader's, to be answered in place of a digest."""

    @cached_property
    def by_key(self) -> dict[str, Item]:
        return {item.key: item for item in (*self.changes, *self.notes)}

    @cached_property
    def by_id(self) -> dict[str, Item]:
        return {item.id: item for item in (*self.changes, *self.notes)}

    @property
    def kept(self) -> tuple[Statement, ...]:
        return self.edition.statements

    @property
    def tags(self) -> set[str]:
        return {release.tag for release in self.releases}

    @property
    def release_lines(self) -> Iterator[str]:
        for release in sorted(self.releases, key=lambda each: not each.prerelease)[-_MOST_RELEASES:]:
            day = release.published_at.date()
            where = f" of {release.repository}" if self.repositories[1:] else ""
            guides = "".join(f"; {each.about}: {each.path}" for each in release.guides)
            yield f"{release.tag}{where}, {day.day} {day:%B %Y}{', a prerelease' if release.prerelease else ''}{guides}"

    def retold(self, statement: Statement) -> str:
        """A statement of any edition, with the keys that its changes have here."""
        keys = " ".join(self.by_id[id_].key for id_ in statement.cited if id_ in self.by_id)
        under = f", under {quoted(statement.heading)}" if statement.heading and statement in self.kept else ""
        return f"({statement.section}{under}) {quoted(statement.plain)} [{keys}]"


def dossier_of(
    digest: Digest,
    brief: Brief,
    model: str,
    *,
    earlier: Edition | None = None,
    related: Iterable[Edition] = (),
    last: Edition | None = None,
) -> Dossier | None:
    """None if there is nothing to tell. `earlier` is this digest's edition, and `last` the period's before."""
    entries = listed(digest)
    if not entries:
        return None
    blank, keys, related = Edition.blank(digest, brief, model), _keys(entries), list(related)
    has_projects = bool(digest.scope.person and digest.spans_months)
    alike = (each for each in related if has_projects and each.request == blank.request)
    months = [each for each in alike if _are_unchanged(each.seen, each, blank)]
    rank = {id_: at for at, id_ in enumerate(blank.seen)}
    findings = sorted(_findings(related, blank), key=lambda each: min(rank.get(id_, 0) for id_ in each.cited))
    kept, news = earlier.revision(blank) if earlier else ((), frozenset())
    holding = {each for entry in entries for each in digest.released_in_time(entry) or ()}
    return Dossier(
        subject=f"the work of {digest.scope.person.display}" if digest.scope.person else digest.scope.name,
        period=digest.period.phrase,
        start=digest.period.start(digest.zone),
        end=digest.period.end(digest.zone),
        brief=brief,
        edition=replace(blank, statements=kept),
        sections=_sections(digest),
        repositories=tuple(dict.fromkeys(entry.change.repository for entry in entries)),
        releases=tuple(digest.releases or sorted(holding, key=attrgetter("published_at", "repository", "tag"))),
        changes=tuple(_changes(digest, entries, keys)),
        notes=tuple(_notes(digest, keys)),
        changelog=tuple(
            f"[{line.heading}] {line.text}"
            + (f" [{keys[line.entry.id]}]" if line.entry and line.entry.id in keys else "")
            for line in digest.changelog
        ),
        left_out=digest.left_out,
        findings=tuple(findings[: 2 * _MOST_FINDINGS if has_projects else _MOST_FINDINGS]),
        last_digest=tuple(each.plain for each in last.statements) if last else (),
        most_words=most_words(digest, brief.style),
        spans_months=digest.spans_months,
        groups=tuple(_groups(digest, keys)),
        told_in_months=frozenset(id_ for each in months for id_ in each.seen),
        unplanned=tuple(_unplanned(digest, entries)) if digest.is_roll_up else (),
        news=news,
    )


def quoted(text: str) -> str:
    """Strangers' text stands in a JSON string, so that it cannot pose as a line of ours."""
    return json.dumps(text, ensure_ascii=False)


def _findings(editions: Iterable[Edition], blank: Edition) -> Iterator[Statement]:
    """Only those that rest wholly on changes that this digest may show."""
    for edition in editions:
        has_entries = any(each.section not in (LEAD, "skills") for each in edition.statements)
        for each in edition.statements:
            is_story = each.cited and each.section != "skills" and not (each.section == LEAD and has_entries)
            if is_story and _are_unchanged(each.rests_on, edition, blank):
                yield each


def _are_unchanged(ids: Iterable[str], edition: Edition, blank: Edition) -> bool:
    """Whether the changes among these are here too, as the edition saw them. A longer period may see them released."""
    pairs = ((blank.seen.get(id_, UNKNOWN), edition.seen[id_]) for id_ in ids if not id_.startswith("note:"))
    return all((now.record, now.wording) == (then.record, then.wording) for now, then in pairs)


def _groups(digest: Digest, keys: Mapping[str, str]) -> Iterator[str]:
    """A page is named by its path, since its text may be read only where code may."""
    for theme in digest.themes if digest.is_roll_up or digest.scope.person else ():
        page = theme.account
        entries = (entry for item in theme.items for entry in item.visible if not page or page.cites(entry))
        own = [keys[entry.id] for entry in entries if entry.id in keys][:_MOST_KEYS_OF_A_GROUP]
        if page and own:
            yield f"The page {quoted(page.path)} of {page.repository} cites: {' '.join(own)}"
        elif theme.source != "area" and own:
            yield f"The declared initiative {quoted(theme.name)} includes: {' '.join(own)}"


def _unplanned(digest: Digest, entries: Sequence[Entry]) -> Iterator[str]:
    planned = {entry for each in declared(digest) for entry in each.entries}
    own = set(digest.entries) - planned
    shown = (each for each in digest.previous or () if not (each.hidden or each.automated))
    before = (each for each in shown if not (each.facts.security or each.facts.theme))
    return (entry.title for entry in (*(each for each in entries if each in own), *before))


def common_words(titles: Iterable[str]) -> str:
    """With the number of titles that hold each."""
    words = Counter(word for title in titles for word in sorted({*re.findall(r"[^\W\d_][^\W_]+", title.lower())}))
    telling = [pair for pair in words.most_common() if pair[0] not in lexicon.words("fillers") and pair[1] > 1]
    return ", ".join(f"{word} {count}" for word, count in telling[:_MOST_WORDS_LISTED])


def _sections(digest: Digest) -> tuple[str, ...]:
    if digest.scope.person:
        return ("delivered", "skills") if digest.spans_months else ("delivered", "fixed", "skills")
    if digest.is_roll_up:
        return "initiatives", "highlights", "upgrade"
    return ("security", "upgrade", "highlights") if digest.releasing else ("security", "highlights")


def _keys(entries: Sequence[Entry]) -> dict[str, str]:
    repositories = {entry.change.repository for entry in entries}
    namesakes = Counter(name.rpartition("/")[2] for name in repositories)
    keys = {}
    for change in (entry.change for entry in entries):
        name = change.repository.rpartition("/")[2]
        prefix = "" if len(repositories) == 1 else name if namesakes[name] == 1 else change.repository
        commit = f"{prefix}@{change.sha[:8]}".removeprefix("@")
        keys[change.id] = commit if change.number is None else f"{prefix}#{change.number}"
    return keys


def _changes(digest: Digest, entries: Sequence[Entry], keys: Mapping[str, str]) -> Iterator[Item]:
    own = {entry.id for entry in digest.entries}
    known = {entry.id for notice in digest.security for entry in notice.entries}
    pages = [theme.account for theme in digest.themes if theme.account]
    known |= {entry.id for entry in entries if any(page.cites(entry) for page in pages)}
    # A patch release may hold a copy that only its notes tell of.
    listed_in = {entry: each.releases or () for each in notices(digest).values() for entry in each.entries}
    private = {repository.name for repository in digest.repositories if repository.private}
    grouped_with = {id_: keys.get(first) for id_, first in digest.grouped.items() if id_ != first}
    for entry in entries:
        if by_notes := [each for each in listed_in.get(entry, ()) if each not in (entry.releases or ())]:
            entry = replace(entry, releases=(*by_notes, *(entry.releases or ())))
        is_unreleased = digest.released_in_time(entry) == () and entry.change.repository in digest.releasing
        partner = grouped_with.get(entry.id)
        remarks = {
            "(since reverted)": entry.reverted_by,
            "(carried over from another branch)": entry.copy_of,
            "(a maintainer wants it told first)": entry.highlighted,
            f"(a maintainer wants it told in one entry with {partner})": partner,
            "(a maintainer's own wording will be shown: give it an entry of its own)": entry.is_reworded,
        }
        marks = [
            keys[entry.id],
            entry.kind,
            f"+{entry.additions}-{entry.deletions}" if entry.id in own else "(earlier)",
            *([UNRELEASED] if is_unreleased else [each.tag for each in digest.released_in_time(entry) or ()]),
            *([f"({Month.of(entry.change.landed_at, digest.zone)})"] if digest.spans_months else []),
            *filter(remarks.get, remarks),
            quoted(shortened(entry.title.removesuffix(f" (#{entry.change.number})"), _LONGEST_TITLE)),
        ]
        yield Item(
            keys[entry.id],
            entry.id,
            " ".join(marks),
            (entry.id,),
            _tags(entry),
            is_unreleased,
            may_disclose=bool(entry.releases) or entry.id in known or entry.change.repository in private,
            is_no_warning=entry.moved_to not in (None, "security", "breaking"),
            is_earlier=entry.id not in own,
            reason=entry.why,
        )


def _tags(work: Entry | Notice) -> tuple[str, ...] | None:
    return None if work.releases is None else tuple(each.tag for each in work.releases)


def _notes(digest: Digest, keys: Mapping[str, str]) -> Iterator[Item]:
    known = notices(digest)
    urgent_first = sorted(known, key=lambda id_: (not known[id_].must_be_told, not digest.released_in_time(known[id_])))
    for number, id_ in enumerate(urgent_first[:_MOST_NOTES], 1):
        notice = known[id_]
        in_time = digest.released_in_time(notice)
        ids = tuple(entry.id for entry in notice.entries if entry.id in keys)
        is_required = notice.must_be_told and number <= _MOST_REQUIRED and "security" in _sections(digest)
        words = [f"n{number}", notice.level, *(["(required)"] if is_required else []), *notice.advisories]
        dated = [f"{each.tag} ({each.published_at.date()})" for each in in_time or ()]
        words += [UNRELEASED] if in_time == () else dated
        text = notice.line.text if notice.line else " ".join(filter(None, (notice.entries[0].title, notice.quote)))
        words += [*(keys[each] for each in ids), quoted(shortened(text, _LONGEST_NOTE))]
        may_disclose = notice in digest.security or any(not each.prerelease for each in notice.releases or ())
        yield Item(f"n{number}", id_, " ".join(words), ids, _tags(notice), in_time == (), may_disclose)
