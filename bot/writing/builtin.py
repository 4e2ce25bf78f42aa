"""The writer that needs no model. It rewords titles and quotes descriptions, and says nothing else."""

from collections.abc import Iterator, Sequence

from bot.config.model import Style
from bot.digest.model import Digest, WorkItem
from bot.writing import lead, sections
from bot.writing.lines import cite, quoted
from bot.writing.narrative import Narrative, Section, Sentence
from bot.writing.spans import counted, sentence, series

FEW_ITEMS = 3
"""So few are told whole in the lead, with no lists under it."""


def write(digest: Digest, style: Style = "standard") -> Narrative:
    items = [item for item in digest.items if item.visible and item.kind != "revert"]
    room = sections.ROOM[style]
    few = len(items) <= FEW_ITEMS and not any(theme.configured for theme in digest.themes)
    parts = [sections.upgrade(digest, room)]
    if few or style == "brief":
        parts.append(
            Section(
                "other",
                "Also this month" if items else "This month",
                tuple(sections.reverted(digest, 3)) if few else (),
            )
        )
    else:
        noticed = {entry for notice in digest.notices[: room.notices] for entry in notice.entries}
        parts += sections.work(digest, [item for item in items if not noticed.issuperset(item.visible)], room)
    parts.append(sections.impact(items, room))
    return Narrative(tuple(_lead(digest, items, few)), tuple(part for part in parts if part.sentences))


def _lead(digest: Digest, items: Sequence[WorkItem], few: bool) -> Iterator[Sentence]:
    focus = None if few else lead.focus(digest, items)
    chosen = items if few else lead.headliners(digest, items, 2 if len(items) < 12 else 3)
    if focus:
        yield focus
    elif not chosen and (digest.totals.changes or digest.is_quiet):
        yield _bare_count(digest)
    yield from lead.told(digest, chosen, opening=not focus)
    if undone := [item for item in digest.items if item.highlighted and item.kind == "revert"]:
        titles = series([[*quoted(item.visible[0]), cite([item])] for item in undone])
        yield sentence("Among the reverts and reverted work: ", *titles, ".")
    if helped := lead.help_given(digest, also=bool(digest.totals.changes)):
        yield helped


def _bare_count(digest: Digest) -> Sentence:
    if digest.is_quiet:
        return sentence(
            f"No work by people landed in {digest.month.label}."
            if not digest.subject.person
            else f"{digest.subject.person.display} has no recorded work in {digest.month.label}."
        )
    amount = counted(digest.totals.changes, "change")
    return sentence(f"{amount} landed in {digest.month.name}.", basis=cite(digest.items).changes)
