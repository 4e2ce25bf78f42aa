"""What the editor wrote of one digest, as it is kept, and how far it still holds."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from operator import eq
from typing import NamedTuple

from bot.analysis.digest import Digest, Entry, Notice
from bot.config.digest_yml import Style
from bot.writing.brief import Brief

LEAD = "lead"
UNRELEASED = "unreleased"
WARNINGS = ("security", "upgrade")
MOST_WORDS: dict[Style, int] = {"brief": 160, "standard": 299, "detailed": 800}
"""Above the fold."""
_ROOM_FOR_PROJECTS = 1.7
_ROOM_FOR_INITIATIVES = 1.5
_MOST_NEWS_IN_A_REVISION = 1 / 3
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
    def plain(self) -> str:
        """Its text without citations and the targets of links."""
        return _without_links(self.text, self.cites)

    @property
    def name(self) -> str:
        """The bold words that it opens with."""
        found = MARKUP.match(self.plain)
        return ((found and found["bold"]) or "").replace("`", "").strip(" :.,")

    @property
    def cited(self) -> list[str]:
        return list(dict.fromkeys(id_ for ids in self.cites.values() for id_ in ids))


class State(NamedTuple):
    """Checksums of what is known of a change or a note."""

    record: str = ""
    releases: str = ""
    wording: str = ""
    """A writer's title and reason."""

    def is_like(self, other: "State") -> bool:
        """Apart from its wording."""
        return (self.record, self.releases) == (other.record, other.releases)


UNKNOWN = State()


@dataclass(frozen=True)
class Edition:
    model: str
    request: str
    """A checksum of the model's name and of what it was asked for."""
    language: str
    seen: Mapping[str, State]
    releases: tuple[str, ...]
    statements: tuple[Statement, ...] = ()

    @classmethod
    def blank(cls, digest: Digest, brief: Brief, model: str) -> "Edition":
        """What an edition written now would rest on."""
        return cls(model, checksum(model, brief), brief.language, _states(digest), _release_ids(digest))

    def is_current(self, blank: "Edition") -> bool:
        """Hiding or rewording an entry needs no model. New work does, and so does a lead that no longer holds."""
        return self._news(blank) == set() and self._has_its_lead(blank.seen)

    def still_true(self, digest: Digest) -> list[Statement]:
        """Those whose evidence is as it was. None is, once the period has other releases."""
        now, is_comparable = _states(digest), self.releases == _release_ids(digest)
        return [each for each in self.statements if is_comparable and self._holds(each, now)]

    def revision(self, blank: "Edition") -> tuple[tuple[Statement, ...], frozenset[str]]:
        """The statements that stay, and the ids that must be told anew. With much news, all is written afresh."""
        now, news = blank.seen, self._news(blank)
        if news is None or len(news) > max(1, _MOST_NEWS_IN_A_REVISION * len(now)):
            return (), frozenset()
        has_lead = self._has_its_lead(now)
        kept = tuple(each for each in self.statements if (has_lead if each.section == LEAD else self._holds(each, now)))
        lost = (id_ for each in self.statements if each not in kept for id_ in each.rests_on if id_ in now)
        return kept, frozenset((*news, *lost))

    def _news(self, blank: "Edition") -> set[str] | None:
        """The ids of what is new or has changed. None if the request or the releases are others."""
        if (self.request, self.releases) != (blank.request, blank.releases):
            return None
        return {id_ for id_, state in blank.seen.items() if not state.is_like(self.seen.get(id_, UNKNOWN))}

    def _has_its_lead(self, now: Mapping[str, State]) -> bool:
        return all(self._holds(each, now) for each in self.statements if each.section == LEAD)

    def _holds(self, statement: Statement, now: Mapping[str, State]) -> bool:
        """A hidden change is not in `now` at all. A reworded one keeps its entry, which shows the writer's words."""
        is_same = eq if statement.section == LEAD else State.is_like
        return all(is_same(now.get(id_, UNKNOWN), self.seen[id_]) for id_ in statement.rests_on)


def _release_ids(digest: Digest) -> tuple[str, ...]:
    return tuple(sorted(f"{each.repository}@{each.tag}" for each in digest.releases))


def checksum(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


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


def _states(digest: Digest) -> dict[str, State]:
    """Of each change and note, by id."""
    of_changes = {
        entry.id: State(
            checksum(entry.facts.text_checksum, entry.moved_to, entry.reverted_by is None),
            checksum([each.tag for each in digest.released_in_time(entry) or ()]),
            checksum(entry.title, entry.why) if entry.is_reworded else "",
        )
        for entry in listed(digest)
    }
    return of_changes | {id_: State(checksum(each.level, each.advisories)) for id_, each in notices(digest).items()}


def most_words(digest: Digest, style: Style) -> int:
    room = _ROOM_FOR_PROJECTS if digest.scope.person and digest.spans_months else 1
    return int(MOST_WORDS[style] * (_ROOM_FOR_INITIATIVES if digest.is_roll_up else room))


def markup_in(text: str) -> Iterator[re.Match[str]]:
    """Also the links and citations inside bold text."""
    for found in MARKUP.finditer(text):
        yield from markup_in(found["bold"]) if found["bold"] else [found]


def keys_in(markup: re.Match[str]) -> list[str]:
    return re.findall(r"[^\s,;\[\]]+", markup["keys"] or "")


def _without_links(text: str, keys: Collection[str]) -> str:
    """A link leaves its label, and a citation of one of these keys leaves nothing."""

    def shown(found: re.Match[str]) -> str:
        if found["bold"]:
            return f"**{_without_links(found['bold'], keys)}**"
        return "" if any(key in keys for key in keys_in(found)) else found["label"] or found[0]

    return MARKUP.sub(shown, text)


def without_bold(text: str) -> str:
    return MARKUP.sub(lambda found: found["bold"] or found[0], text)
