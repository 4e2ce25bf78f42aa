"""The stretches of work that a digest can cover. Those of the calendar are half-open, in a given time zone."""

import calendar
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from bot.errors import InputError

if TYPE_CHECKING:  # the command line's help would wait for it
    from bot.domain.change import Change, Release

PeriodKind = Literal["week", "month", "quarter", "half", "year", "days", "release"]
YEAR_PATTERN = r"(?:19|2[0-9])[0-9]{2}"
_DAY = timedelta(days=1)
_MONTHS_IN_A_YEAR = 12
_MONTH_NAMES = list(calendar.month_name)
_UNKNOWN = datetime.fromtimestamp(0, UTC)
_TAG = r"[\w@](?:[\w@+/-]|\.(?!\.)){0,199}"
_RANGE = re.compile(rf"(?P<first>{_TAG})?(?P<dots>\.{{2,3}})?(?P<last>(?(dots){_TAG}))?", re.ASCII)


class Period(ABC):
    """`str()` gives its key, which is stored in posts and their markers."""

    kind: ClassVar[PeriodKind]

    @property
    @abstractmethod
    def first_day(self) -> date: ...

    @property
    @abstractmethod
    def last_day(self) -> date: ...

    @property
    @abstractmethod
    def label(self) -> str:
        """As a title: `September 2025`, `Week of 8 September 2025`."""

    @property
    def phrase(self) -> str:
        """In full, inside a sentence: `September 2025`, `the week of 8 September 2025`."""
        return self.label

    @property
    def name(self) -> str:
        """Briefly, inside a sentence: `September`, `the week of 8 September`."""
        return self.phrase

    @property
    def previous(self) -> "Period | None":
        """What a trend compares it with."""
        return None

    def start(self, zone: tzinfo) -> datetime:
        return local_time(self.first_day, 0, zone)

    def end(self, zone: tzinfo) -> datetime:
        """The first moment that is no longer in it."""
        return local_time(self.last_day + _DAY, 0, zone)

    def changes(self, among: Iterable["Change"], zone: tzinfo) -> list["Change"]:
        start, end = _bounds(self, zone)
        return [change for change in among if start <= change.landed_at < end]

    def releases(self, among: Iterable["Release"], zone: tzinfo) -> list["Release"]:
        start, end = _bounds(self, zone)
        return [release for release in among if start <= release.published_at < end]

    @property
    def months(self) -> list["Month"]:
        """Those that it touches."""
        return list(Month.containing(self.first_day).through(Month.containing(self.last_day)))

    @property
    def whole_months(self) -> list["Month"]:
        return [each for each in self.months if self.first_day <= each.first_day and each.last_day <= self.last_day]


@dataclass(frozen=True, order=True)
class Recurring(Period):
    """One of a numbered series that divides the calendar, and so one that a schedule can post."""

    year: int
    number: int = 1

    @classmethod
    @abstractmethod
    def containing(cls, day: date) -> Self: ...

    @classmethod
    def of(cls, moment: datetime, zone: tzinfo) -> Self:
        return cls.containing(moment.astimezone(zone).date())

    @abstractmethod
    def __add__(self, steps: int) -> Self: ...

    def __sub__(self, steps: int) -> Self:
        return self + -steps

    @property
    def previous(self) -> Self:
        return self - 1

    @property
    def last_day(self) -> date:
        return (self + 1).first_day - _DAY

    def through(self, last: Self) -> Iterator[Self]:
        period = self
        while period <= last:
            yield period
            period += 1


class Week(Recurring):
    """An ISO week, from Monday to Sunday."""

    kind = "week"

    @classmethod
    def containing(cls, day: date) -> Self:
        year, number, _ = day.isocalendar()
        return cls(year, number)

    def __str__(self) -> str:
        return f"{self.year:04}-W{self.number:02}"

    def __add__(self, steps: int) -> Self:
        return self.containing(self.first_day + timedelta(weeks=steps))

    @property
    def first_day(self) -> date:
        return date.fromisocalendar(self.year, self.number, 1)

    @property
    def label(self) -> str:
        return f"Week of {_in_words(self.first_day)} {self.first_day.year}"

    @property
    def phrase(self) -> str:
        return f"{self.name} {self.first_day.year}"

    @property
    def name(self) -> str:
        return f"the week of {_in_words(self.first_day)}"


class _RunOfMonths(Recurring):
    length: ClassVar[int]

    @classmethod
    def containing(cls, day: date) -> Self:
        return cls(day.year, (day.month - 1) // cls.length + 1)

    def __add__(self, steps: int) -> Self:
        per_year = _MONTHS_IN_A_YEAR // self.length
        year, index = divmod(self.year * per_year + self.number - 1 + steps, per_year)
        return type(self)(year, index + 1)

    @property
    def first_day(self) -> date:
        return date(self.year, (self.number - 1) * self.length + 1, 1)

    def __str__(self) -> str:
        return f"{self.year:04}-{self.name}"

    @property
    def name(self) -> str:
        return f"{self.kind[0].upper()}{self.number}"

    @property
    def label(self) -> str:
        return f"{self.name} {self.year}"


class Month(_RunOfMonths):
    kind = "month"
    length = 1

    @classmethod
    def parse(cls, text: str) -> "Month":
        match = re.fullmatch(rf"({YEAR_PATTERN})[-/](0?[1-9]|1[0-2])", text.strip())
        if not match:
            raise InputError(f"{text!r} is not a month; write it like 2025-09")
        return cls(int(match[1]), int(match[2]))

    def __str__(self) -> str:
        return f"{self.year:04}-{self.number:02}"

    @property
    def name(self) -> str:
        return _MONTH_NAMES[self.number]

    def at(self, day: int, hour: int, zone: tzinfo) -> datetime:
        """That local time in UTC. A day that the month lacks means its last."""
        return local_time(self.first_day.replace(day=min(day, self.last_day.day)), hour, zone)


class Quarter(_RunOfMonths):
    kind = "quarter"
    length = 3


class Half(_RunOfMonths):
    kind = "half"
    length = 6


class Year(_RunOfMonths):
    kind = "year"
    length = 12

    def __str__(self) -> str:
        return f"{self.year:04}"

    @property
    def name(self) -> str:
        return str(self)

    @property
    def label(self) -> str:
        return str(self)


@dataclass(frozen=True)
class Days(Period):
    """Both ends are included."""

    kind = "days"
    first: date
    last: date

    def __str__(self) -> str:
        return f"{self.first}..{self.last}"

    @property
    def first_day(self) -> date:
        return self.first

    @property
    def last_day(self) -> date:
        return self.last

    @property
    def label(self) -> str:
        first, last = self.first, self.last
        ending = f"{_in_words(last)} {last.year}"
        if first == last:
            return ending
        if first.year != last.year:
            return f"{_in_words(first)} {first.year} – {ending}"
        return f"{first.day}–{ending}" if first.month == last.month else f"{_in_words(first)} – {ending}"

    @property
    def previous(self) -> "Days":
        return Days(self.first - (self.last - self.first) - _DAY, self.first - _DAY)


@dataclass(frozen=True)
class Contents:
    """What a repository's history showed a range to hold."""

    changes: frozenset[str] = frozenset()
    """Their ids."""
    tags: frozenset[str] = frozenset()
    start: datetime = _UNKNOWN
    end: datetime = _UNKNOWN


@dataclass(frozen=True)
class TagRange(Period):
    """Such as `v1.2.0..v1.3.0`. Ancestry decides what is in it, and dates do not.

    As it is typed, it has no `contents`: `history.release_range` finds them.
    """

    kind = "release"
    base: str | None
    """None for the release before `tag`."""
    tag: str | None
    """None for the default branch's head."""
    contents: Contents = field(default=Contents(), compare=False)

    @classmethod
    def parse(cls, text: str) -> "TagRange | None":
        """None for text that cannot name tags."""
        match = _RANGE.fullmatch(text.strip())
        if not match or not (match["first"] or match["last"]) or text.endswith("/draft"):
            return None
        if not match["first"]:
            raise InputError(f"{match[0]} does not say where it begins; write {match['last']} for that release")
        return cls(match["first"], match["last"] or None) if match["dots"] else cls(None, match["first"])

    def __str__(self) -> str:
        return f"{self.base}..{self.tag or ''}" if self.base else self.tag or ""

    @property
    def first_day(self) -> date:
        return self.contents.start.date()

    @property
    def last_day(self) -> date:
        return self.contents.end.date()

    @property
    def label(self) -> str:
        return str(self) if self.tag else f"Since {self.base}"

    @property
    def phrase(self) -> str:
        return str(self) if self.tag else f"the work since {self.base}"

    def start(self, zone: tzinfo) -> datetime:
        return self.contents.start

    def end(self, zone: tzinfo) -> datetime:
        return self.contents.end

    def changes(self, among: Iterable["Change"], zone: tzinfo) -> list["Change"]:
        return [change for change in among if change.id in self.contents.changes]

    def releases(self, among: Iterable["Release"], zone: tzinfo) -> list["Release"]:
        return [release for release in among if release.tag in self.contents.tags]


@lru_cache(1024)
def _bounds(period: Period, zone: tzinfo) -> tuple[datetime, datetime]:
    """A contributor's digest asks this for each of many repositories."""
    return period.start(zone), period.end(zone)


def local_time(day: date, hour: int, zone: tzinfo) -> datetime:
    """In UTC."""
    return datetime.combine(day, time(hour), zone).astimezone(UTC)


def _in_words(day: date) -> str:
    return f"{day.day} {_MONTH_NAMES[day.month]}"
