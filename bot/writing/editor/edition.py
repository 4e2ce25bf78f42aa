"""What the editor wrote of one digest, as it is kept, and how far it still holds."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from bot.analysis.digest import Digest, Entry, Notice
from bot.config.digest_yml import Style
from bot.domain.change import Release
from bot.writing.brief import Brief

LEAD = "lead"
UNRELEASED = "unreleased"
WARNINGS = ("security", "upgrade")
MOST_WORDS: dict[Style, int] = {"brief": 160, "standard": 299, "detailed": 800}
"""Above the fold."""
_ROOM_FOR_PROJECTS = 1.7
_ROOM_FOR_INITIATIVES = 1.5
MOST_LISTED = 5000
"""The editor knows of no more changes than this. They are the most important ones."""
MARKUP = re.compile(
    r"`[^`]+`"
    r"|\*\*(?P<bold>(?:[^*`]|`[^`]*`)+)\*\*"
    r"|\[(?P<label>[^\[\]]+)\]\((?P<path>[^\s()]+?)@(?P<tag>[^\s()]+)\)"
    r"| ?\(?(?P<keys>\[[^\[\]]+\](?!\()(?:[,;]? ?\[[^\[\]]+\](?!\())*)\)?"
)
"""Code, bold, `[a link](PATH@TAG)`, and citations such as `[#12, #13]`."""


@dataclass(frozen=True)
class Statement:
    """A sentence of the lead, or one entry of a list. It has passed the checks."""

    section: str
    text: str
    release: str | None = None
    """A tag, or UNRELEASED."""
    cites: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The ids of the changes behind each key that its text cites."""
    rests_on: tuple[str, ...] = ()
    """The ids of the changes and notes that it cites or quotes."""
    search: str = ""
    """For an initiative that the editor found, the words that the titles of its changes hold."""
    heading: str = ""
    """The editor's own, in a repository's digest."""

    @property
    def name(self) -> str:
        """The bold words that it opens with."""
        found = MARKUP.match(without_links(self.text, self.cites))
        return ((found and found["bold"]) or "").replace("`", "").strip(" :.,")

    @property
    def cited(self) -> list[str]:
        return list(dict.fromkeys(id_ for ids in self.cites.values() for id_ in ids))


@dataclass(frozen=True)
class Edition:
    model: str
    request: str
    """A checksum of the model's name and of what it was asked for."""
    language: str
    statements: tuple[Statement, ...]
    seen: Mapping[str, str]
    """As `states` gave it."""
    releases: tuple[str, ...]

    def standing(self, now: Mapping[str, str]) -> list[Statement]:
        """Those whose evidence is as it was. A hidden change is not in `now` at all."""
        return [each for each in self.statements if all(self._holds(each, id_, now) for id_ in each.rests_on)]

    def _holds(self, statement: Statement, id_: str, now: Mapping[str, str]) -> bool:
        """An entry keeps its place when a writer rewords its change, and then shows their words."""
        if statement.section == LEAD:
            return now.get(id_) == self.seen[id_]
        return _of_record(now.get(id_, "")) == _of_record(self.seen[id_])

    def news(self, now: Mapping[str, str]) -> set[str]:
        """The ids of what is new or has changed."""
        return {id_ for id_, state in now.items() if _of_record(self.seen.get(id_, "")) != _of_record(state)}

    def fits(self, digest: Digest) -> bool:
        return self.releases == release_ids(digest)


def checksum(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def request_of(model: str, brief: Brief) -> str:
    return checksum(model, brief)


def is_current(edition: Edition, digest: Digest, request: str) -> bool:
    """Hiding or rewording an entry needs no model. New work does, and so does a lead that no longer holds."""
    now = states(digest)
    standing = edition.standing(now)
    has_its_lead = all(each in standing for each in edition.statements if each.section == LEAD)
    return edition.request == request and edition.fits(digest) and has_its_lead and not edition.news(now)


def release_ids(digest: Digest) -> tuple[str, ...]:
    return tuple(sorted(f"{each.repository}@{each.tag}" for each in digest.releases))


def listed(digest: Digest) -> list[Entry]:
    """The changes that the editor may know of, the most important first."""
    noted = (entry for notice in notices(digest).values() for entry in notice.entries)
    own = (entry for item in digest.items for entry in item.visible)
    earlier = (entry for item in digest.earlier_items for entry in item.visible)
    entries = dict.fromkeys((*noted, *own, *earlier))
    return [entry for entry in entries if not (entry.hidden or entry.undisclosed)][:MOST_LISTED]


def notices(digest: Digest) -> dict[str, Notice]:
    """By an id that outlasts a change of wording."""
    return {
        f"note:{checksum(each.repository, each.line and each.line.text, [entry.id for entry in each.entries])}": each
        for each in (*digest.security, *digest.upgrade_notes)
    }


def states(digest: Digest) -> dict[str, str]:
    """By id, what is known of each change and note: checksums of its record and its releases, then of its wording."""
    of_changes = {}
    for entry in listed(digest):
        tags = [each.tag for each in released_in_time(digest, entry) or ()]
        record = f"{checksum(entry.facts.text_checksum, entry.moved_to, entry.reverted_by is None)}/{checksum(tags)}"
        of_changes[entry.id] = f"{record}:{checksum(entry.title, entry.why) if is_reworded(entry) else ''}"
    return of_changes | {id_: checksum(each.level, each.advisories) for id_, each in notices(digest).items()}


def _of_record(state: str) -> str:
    return state.partition(":")[0]


def in_any_period(state: str) -> str:
    """A longer period may see a change released, and what was found of it still holds."""
    return re.sub(r"/\w+", "", state)


def most_words(digest: Digest, style: Style) -> int:
    room = _ROOM_FOR_PROJECTS if digest.scope.person and digest.spans_months else 1
    return int(MOST_WORDS[style] * (_ROOM_FOR_INITIATIVES if digest.is_roll_up else room))


def is_reworded(entry: Entry) -> bool:
    return entry.retitled or entry.why is not None


def released_in_time(digest: Digest, work: Entry | Notice) -> tuple[Release, ...] | None:
    """The releases that held it when the period ended. None where that is not known."""
    releases = work.releases
    if releases is None or digest.period.kind == "release":
        return releases
    return tuple(each for each in releases if each.published_at < digest.period.end(digest.zone))


def must_be_told(notice: Notice) -> bool:
    return bool(notice.advisories) or notice.level == "breaking" or any(entry.moved_to for entry in notice.entries)


def markup_in(text: str) -> Iterator[re.Match[str]]:
    """Also the links and citations inside bold text."""
    for found in MARKUP.finditer(text):
        yield from markup_in(found["bold"]) if found["bold"] else [found]


def keys_in(markup: re.Match[str]) -> list[str]:
    return re.findall(r"[^\s,;\[\]]+", markup["keys"] or "")


def without_links(text: str, keys: Collection[str]) -> str:
    """A link leaves its label, and a citation of one of these keys leaves nothing."""

    def shown(found: re.Match[str]) -> str:
        if found["bold"]:
            return f"**{without_links(found['bold'], keys)}**"
        return "" if any(key in keys for key in keys_in(found)) else found["label"] or found[0]

    return MARKUP.sub(shown, text)


def without_bold(text: str) -> str:
    return MARKUP.sub(lambda found: found["bold"] or found[0], text)
