"""The geometry of the charts. Across is in percent and down in pixels, so text keeps its size on a phone."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta

from msgspec import Struct

from bot.analysis.digest import Digest, Entry
from bot.analysis.profiles import Connection, closest
from bot.analysis.timeline import DigestSeries
from bot.domain.period import Month, Period
from bot.groups import grouped
from bot.writing.phrases import KIND_HEADINGS
from bot.writing.spans import counted

COLOURED_LANGUAGES = 6
_MOST_DAYS = 45
_WEEK = 7
_NODES = 16
_ROW = 44


class Share(Struct, frozen=True):
    name: str
    colour: str
    amount: float
    start: float
    size: float
    """With `start`, in percent of the whole."""


class Column(Struct, frozen=True):
    label: str
    tick: str
    shares: list[Share]
    href: str | None = None

    @property
    def total(self) -> int:
        return int(sum(share.amount for share in self.shares))

    @property
    def summary(self) -> str:
        kinds = "".join(f"\n{share.name}: {share.amount:,}" for share in self.shares)
        return f"{self.label}: {counted(self.total, 'change')}{kinds}"


class Node(Struct, frozen=True):
    connection: Connection
    x: float
    y: float


def _shares(amounts: Sequence[tuple[str, str, float]]) -> list[Share]:
    whole, start, shares = sum(amount for _, _, amount in amounts), 0.0, []
    for name, colour, amount in amounts:
        if amount:
            shares.append(Share(name, colour, amount, start, 100 * amount / whole))
            start += shares[-1].size
    return shares


def kinds(entries: Iterable[Entry]) -> list[Share]:
    counts = Counter(entry.kind for entry in entries if not entry.automated)
    return _shares([(name, kind, counts[kind]) for kind, name in KIND_HEADINGS.items()])


def languages(work: DigestSeries, beside: DigestSeries | None = None) -> list[Share]:
    """Shares of all authored lines. A language that is also in the chart of `beside` has the same colour as there."""
    main = work.all_languages[:COLOURED_LANGUAGES]
    taken = {one.name: at for at, one in enumerate(beside.all_languages[:COLOURED_LANGUAGES] if beside else ())}
    kept = {one.name: taken[one.name] for one in main if one.name in taken}
    free = sorted(set(range(COLOURED_LANGUAGES)) - set(kept.values()), key=lambda at: (at < len(taken), at))
    named = [(one.name, f"series-{kept[one.name] if one.name in kept else free.pop(0)}", one.weight) for one in main]
    return _shares([*named, ("Other", "chore", work.lines - sum(one.weight for one in main))])


def axis(work: DigestSeries, whole: DigestSeries) -> tuple[Month, Month]:
    """The work's months, widened to a year where the whole has that many."""
    first = min(work.first, max(work.last - 11, whole.first))
    return first, max(work.last, min(first + 11, whole.last))


def by_month(digests: Sequence[Digest], first: Month, last: Month, href: Callable[[Month], str]) -> list[Column]:
    """Quiet months keep their place."""
    shares = {digest.period.months[0]: kinds(digest.entries) for digest in digests}
    months = list(first.through(last))
    step = next((step for step in (1, 2, 3, 6, 12, 24, 60) if len(months) <= 7 * step), 120)
    ticked = [month for month in months if (month.year * 12 + month.number - 1) % step == 0]
    ticks = {
        month: str(month.year) if month.number == 1 else month.name[:3] + (f" ’{month.year % 100:02}" * (not at))
        for at, month in enumerate(ticked)
    }
    return [
        Column(month.label, ticks.get(month, ""), shares.get(month, []), href(month) if month in shares else None)
        for month in months
    ]


def unit(period: Period) -> str:
    return "day" if (period.last_day - period.first_day).days < _MOST_DAYS else "week"


def by_day(digest: Digest) -> list[Column]:
    """A period too long for a column a day gets one for each week."""
    first = digest.period.first_day
    length = (digest.period.last_day - first).days + 1
    step = 1 if unit(digest.period) == "day" else _WEEK
    days = [first + timedelta(days=offset) for offset in range(0, length, step)]
    dated = ((entry.change.landed_at.astimezone(digest.zone).date(), entry) for entry in digest.entries)
    landed = grouped(((day - first).days // step, entry) for day, entry in dated)
    tick_every = _WEEK if length > _WEEK and step == 1 else math.ceil(len(days) / _WEEK)
    ticks: dict[date, str] = {}
    named = set()
    for day in days[::tick_every]:
        month = Month.containing(day)
        ticks[day] = str(day.day) if month in named and step == 1 else f"{day.day} {month.name[:3]}"
        named.add(month)
    prefix = "" if step == 1 else "Week from "
    return [
        Column(f"{prefix}{day.day} {Month.containing(day).name}", ticks.get(day, ""), kinds(landed[position]))
        for position, day in enumerate(days)
    ]


def scale(columns: Sequence[Column]) -> list[int]:
    """Round values for the grid lines, from zero to at least the highest column."""
    peak = max(1, *(column.total for column in columns))
    step: int = next(base * 10**power for power in range(10) for base in (1, 2, 5) if 4 * base * 10**power >= peak)
    return list(range(0, peak + step, step))


def network(connections: Sequence[Connection]) -> tuple[list[Node], int]:
    """The closest people on two arcs around the centre, alphabetically, and the height that they need."""
    chosen = closest(connections, _NODES)
    rows = math.ceil(len(chosen) / 2)
    height, nodes = max(rows, 2) * _ROW, []
    for side, members in ((-1, chosen[:rows]), (1, chosen[rows:])):
        for at, connection in enumerate(members):
            down = (at - (len(members) - 1) / 2) * _ROW
            nodes.append(Node(connection, 50 + side * (21 - 28 * (down / height) ** 2), height / 2 + down))
    return nodes, height
