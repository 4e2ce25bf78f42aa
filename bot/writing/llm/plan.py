"""The entries that a model is asked to write. Code decides which notes there are, and how long everything is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.analysis.digest import Digest, Notice
from bot.config.digest_yml import Style
from bot.writing.builtin.outline import limits_for
from bot.writing.llm.evidence import Source, note_source

Role = Literal["lead", "overview", "security", "upgrade", "highlights", "users", "contributors"]

MOST_WORDS: dict[Style, int] = {"brief": 160, "standard": 299, "detailed": 800}
"""Above the fold."""
STORY_WORDS = {"highlights": 30, "users": 15, "contributors": 15}
WORDS_OF_A_PARAGRAPH = 80
"""For one that stands alone."""
_LEAD_WORDS = 32
_LONG_NOTE = 32
_SHORT_NOTE = 18
_FEWEST_SECURITY_NOTES = 3
_WORDS_BY_CODE = 25
"""Headings, labels and the closing line."""
_SHARE_FOR_NOTES = 0.5
_FEWEST_UPGRADE_NOTES = 3
FEWEST_HIGHLIGHTS = 2
_SPARE_LINES = 2
_MOST_DEPENDENCY_UPDATES_READ = 3


@dataclass(frozen=True, eq=False)
class Slot:
    """One paragraph or bullet, with all that its sentences may cite."""

    key: str
    role: Role
    sources: tuple[Source, ...]
    words: int
    notices: tuple[Notice, ...] = ()
    must_cite: tuple[str, ...] = ()

    @property
    def is_corrected(self) -> bool:
        """Someone gave it a title or a reason, which no model may reword."""
        return any(source.is_corrected for source in self.sources)


@dataclass(frozen=True, slots=True)
class Room:
    highlights: int
    other_lines: int


def note_slots(digest: Digest, work: Sequence[Source], style: Style) -> list[Slot]:
    """The security and upgrade notes that stand above the fold. The others go into it."""
    faults = sum(notice.level == "vulnerability" for notice in digest.security)
    most = min(max(faults, _FEWEST_SECURITY_NOTES), limits_for(style, digest.period).security_notes)
    fixes = [notice for notice in digest.security if notice.level != "dependency"][:most]
    planned: list[tuple[Role, tuple[Notice, ...], int]] = [
        ("security", (fix,), _LONG_NOTE if fix.level == "vulnerability" else _SHORT_NOTE) for fix in fixes
    ]
    if updates := tuple(notice for notice in digest.security if notice.level == "dependency"):
        planned.append(("security", updates, _SHORT_NOTE))
    left = int(MOST_WORDS[style] * _SHARE_FOR_NOTES) - sum(words for _, _, words in planned)
    upgrades = digest.upgrade_notes[: max(left // _SHORT_NOTE, _FEWEST_UPGRADE_NOTES)]
    words = _LONG_NOTE if len(upgrades) * _LONG_NOTE <= left else _SHORT_NOTE
    planned += [("upgrade", (notice,), words) for notice in upgrades]
    known = {entry.id: source for source in work for entry in source.entries}
    return [
        Slot(f"note{at}", role, tuple(dict.fromkeys(_note_sources(f"n{at}", notices, known))), words, notices)
        for at, (role, notices, words) in enumerate(planned, 1)
    ]


def room_beside(notes: Sequence[Slot], digest: Digest, style: Style) -> Room:
    """With lines to spare, since few entries use all their words. The layout drops what is too much."""
    words = MOST_WORDS[style] - _WORDS_BY_CODE - _LEAD_WORDS - sum(slot.words for slot in notes)
    wanted = limits_for(style, digest.period).highlights
    highlights = max(min(wanted, words // STORY_WORDS["highlights"]), FEWEST_HIGHLIGHTS)
    lines = (words - highlights * STORY_WORDS["highlights"]) // STORY_WORDS["users"]
    return Room(highlights, 0 if style == "brief" else max(lines, 0) + _SPARE_LINES)


def lead_slot(digest: Digest, slots: Sequence[Slot]) -> Slot:
    """It must name what someone highlighted, and the first vulnerability."""
    sources = {source.key: source for slot in slots for source in slot.sources}
    highlighted = [key for key, source in sources.items() if source.is_highlighted]
    faults = [slot.sources[0].key for slot in slots if slot.notices and slot.notices[0].level == "vulnerability"]
    required = [*highlighted, *([] if digest.scope.person else faults[:1])]
    words = _LEAD_WORDS if slots[1:] or slots[0].notices else WORDS_OF_A_PARAGRAPH
    return Slot("lead", "lead", tuple(sources.values()), words, must_cite=tuple(required))


def _note_sources(key: str, notices: Sequence[Notice], known: dict[str, Source]) -> Iterator[Source]:
    """Notes about one change share its source, so that it is sent once."""
    for letter, notice in zip("abc", notices[:_MOST_DEPENDENCY_UPDATES_READ], strict=False):
        name = key + letter if notices[1:] else key
        yield note_source(name, notice)
        unknown = tuple(entry for entry in notice.entries if entry.id not in known)
        known.update(
            dict.fromkeys(
                (entry.id for entry in unknown), Source(f"{name}x", entries=unknown, releases=notice.releases or ())
            )
        )
        yield from (known[entry.id] for entry in notice.entries)
