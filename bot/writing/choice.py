"""Which work items get the little room there is: the important ones, if they read well and differ."""

from collections.abc import Sequence

from bot.digest.model import Digest, WorkItem
from bot.digest.routine import is_routine
from bot.digest.terms import subjects
from bot.writing.lines import located, phrase_of

LONG_CLAUSE = 90
_CANDIDATES = 25


def headliners(digest: Digest, items: Sequence[WorkItem], count: int) -> list[WorkItem]:
    """Every highlighted item, then the most important that read well, one from each theme."""
    theme_of = {item: rank for rank, theme in enumerate(digest.themes) for item in theme.items}
    varied = len(digest.themes) > 1
    noticed = {entry for notice in digest.notices for entry in notice.entries}

    def merit(item: WorkItem) -> float:
        main = item.visible[0]
        words = phrase_of(main)
        awkward = 1.5 * (words.form != "past") + max(0, len(words.text) - LONG_CLAUSE) / 20
        awkward += 0.7 * (located(main) is None)
        repeats = sum(
            (varied and theme_of.get(other, -1) == theme_of.get(item)) or _alike(item, other) for other in chosen
        )
        return item.importance + 0.8 * (theme_of.get(item, 9) < 3) - awkward - repeats - 3.0 * (main in noticed)

    chosen = [item for item in items if item.highlighted]
    pool = [item for item in items[:_CANDIDATES] if not item.highlighted and not item.visible[0].headline.vague]
    pool = [item for item in pool if not is_routine(item.visible[0])] or pool
    while pool and len(chosen) < count:
        best = max(pool, key=merit)
        if len(chosen) > 1 and best.importance < 0.6 * min(item.importance for item in chosen):
            break
        chosen.append(best)
        pool.remove(best)
    return chosen


def best(items: Sequence[WorkItem], most: int) -> list[WorkItem]:
    """The most important that read well, and not two on one subject while others wait."""
    pool, chosen, said = list(items[: 4 * most]), list[WorkItem](), set[str]()

    def merit(item: WorkItem) -> float:
        main = item.visible[0]
        words = phrase_of(main)
        awkward = 0.6 * (words.form == "written") + 0.6 * (len(words.text) > 120)
        return item.importance - awkward - 0.8 * (not said.isdisjoint(subjects(main)))

    while pool and len(chosen) < most:
        chosen.append(max(pool, key=merit))
        pool.remove(chosen[-1])
        said |= subjects(chosen[-1].visible[0])
    return chosen


def _alike(one: WorkItem, other: WorkItem) -> bool:
    return not subjects(one.visible[0]).isdisjoint(subjects(other.visible[0]))
