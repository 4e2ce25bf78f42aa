"""The stretches of work that a digest can cover, and how people type them. Those of the calendar are half-open."""

import calendar
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from bot.errors import InputError

if TYPE_CHECKING:  # the command line's help would wait for it
    from bot.domain.change import Change, Release

PeriodKind = Literal["week", "month", "quarter", "half", "year", "days", "release"]
FORMS = "2025-W37, 2025-09, 2025-Q3, 2025-H2, 2025, 2025-09-01..2025-09-14 or last-week"
_DAY = timedelta(days=1)
_MONTH_NAMES = list(calendar.month_name)
_UNKNOWN = datetime.fromtimestamp(0, UTC)
_YEAR = r"((?:19|2[0-9])[0-9]{2})"
_DATE = re.compile(rf"{_YEAR}-([0-9]{{1,2}})-([0-9]{{1,2}})")
TAG = r"[\w@](?:[\w@+=/-]|\.(?!\.)){0,199}"
_TAGS = re.compile(rf"(?P<first>{TAG})?(?P<dots>\.{{2,3}})?(?P<last>(?(dots){TAG}))?", re.ASCII)


@dataclass(frozen=True, order=True)
class Period:
    kind: ClassVar[PeriodKind]
    key: str
    """What `str()` gives. It is stored in posts and their markers."""
    first_day: date = field(compare=False)
    last_day: date = field(compare=False)
    label: str = field(compare=False)
    """As a title: `September 2025`, `Week of 8 September 2025`."""
    phrase: str = field(compare=False)
    """In full, inside a sentence: `September 2025`, `the week of 8 September 2025`."""
    name: str = field(compare=False)
    """Briefly, inside a sentence: `September`, `the week of 8 September`."""

    def __str__(self) -> str:
        return self.key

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
        start, end = self.start(zone), self.end(zone)
        return [change for change in among if start <= change.landed_at < end]

    def releases(self, among: Iterable["Release"], zone: tzinfo) -> list["Release"]:
        start, end = self.start(zone), self.end(zone)
        return [release for release in among if start <= release.published_at < end]

    @property
    def months(self) -> list["Month"]:
        """Those that it touches."""
        return list(Month.containing(self.first_day).through(Month.containing(self.last_day)))

    @property
    def whole_months(self) -> list["Month"]:
        return [each for each in self.months if self.first_day <= each.first_day and each.last_day <= self.last_day]


class Recurring(Period):
    """One of a numbered series that divides the calendar, and so one that a schedule can post."""

    @classmethod
    @abstractmethod
    def containing(cls, day: date) -> Self: ...

    @abstractmethod
    def __add__(self, steps: int) -> Self: ...

    @classmethod
    def of(cls, moment: datetime, zone: tzinfo) -> Self:
        return cls.containing(moment.astimezone(zone).date())

    def __sub__(self, steps: int) -> Self:
        return self + -steps

    @property
    def previous(self) -> Self:
        return self - 1

    def through(self, last: Self) -> Iterator[Self]:
        period = self
        while period <= last:
            yield period
            period += 1


class Week(Recurring):
    """An ISO week, from Monday to Sunday."""

    kind = "week"

    def __init__(self, year: int, number: int) -> None:
        self.year, self.number = year, number
        monday = date.fromisocalendar(year, number, 1)
        name, label = f"the week of {_in_words(monday)}", f"Week of {_in_words(monday)} {monday.year}"
        super().__init__(f"{year:04}-W{number:02}", monday, monday + 6 * _DAY, label, f"{name} {monday.year}", name)

    @classmethod
    def containing(cls, day: date) -> Self:
        return cls(*day.isocalendar()[:2])

    def __add__(self, steps: int) -> Self:
        return self.containing(self.first_day + timedelta(weeks=steps))


class _RunOfMonths(Recurring):
    length: ClassVar[int]
    formats: ClassVar[tuple[str, str, str]]
    """Of its key, label and name."""

    def __init__(self, year: int, number: int) -> None:
        self.year, self.number = year, number
        last = number * self.length
        days = date(year, last - self.length + 1, 1), date(year, last, calendar.monthrange(year, last)[1])
        key, label, name = (each.format(year=year, number=number, month=_MONTH_NAMES[last]) for each in self.formats)
        super().__init__(key, *days, label, label, name)

    @classmethod
    @lru_cache(1 << 13)
    def containing(cls, day: date) -> Self:
        return cls(day.year, (day.month - 1) // cls.length + 1)

    def __add__(self, steps: int) -> Self:
        year, months = divmod(self.year * 12 + (self.number - 1 + steps) * self.length, 12)
        return self.containing(date(year, months + 1, 1))


class Month(_RunOfMonths):
    kind, length = "month", 1
    formats = "{year:04}-{number:02}", "{month} {year}", "{month}"

    @classmethod
    def parse(cls, text: str) -> "Month":
        with suppress(InputError):
            if isinstance(month := calendar_period(text), Month):
                return month
        raise InputError(f"{text!r} is not a month; write it like 2025-09")

    def at(self, day: int, hour: int, zone: tzinfo) -> datetime:
        """That local time in UTC. A day that the month lacks means its last."""
        return local_time(self.first_day.replace(day=min(day, self.last_day.day)), hour, zone)


class Quarter(_RunOfMonths):
    kind, length = "quarter", 3
    formats = "{year:04}-Q{number}", "Q{number} {year}", "Q{number}"


class Half(_RunOfMonths):
    kind, length = "half", 6
    formats = "{year:04}-H{number}", "H{number} {year}", "H{number}"


class Year(_RunOfMonths):
    kind, length = "year", 12
    formats = "{year:04}", "{year}", "{year}"


class Days(Period):
    """Both ends are included."""

    kind = "days"

    def __init__(self, first: date, last: date) -> None:
        label = f"{_in_words(last)} {last.year}"
        if first.year != last.year:
            label = f"{_in_words(first)} {first.year} – {label}"
        elif first != last:
            label = f"{first.day}–{label}" if first.month == last.month else f"{_in_words(first)} – {label}"
        super().__init__(f"{first}..{last}", first, last, label, label, label)

    @property
    def previous(self) -> "Days":
        return Days(self.first_day - (self.last_day - self.first_day) - _DAY, self.first_day - _DAY)


class TagRange(Period):
    """Such as `v1.2.0..v1.3.0`. Ancestry decides what is in it, and dates do not.

    Without a `base` it begins at the release before `tag`, and without a `tag` it ends at the default branch's head.
    As it is typed, it holds nothing: `history.release_range` finds the ids of its changes, its tags and its span.
    """

    kind = "release"

    def __init__(
        self,
        base: str | None,
        tag: str | None,
        ids: Iterable[str] = (),
        tags: Iterable[str] = (),
        span: tuple[datetime, datetime] = (_UNKNOWN, _UNKNOWN),
    ) -> None:
        self.base, self.tag = base, tag
        self._ids, self._tags, self._span = frozenset(ids), frozenset(tags), span
        key = f"{base}..{tag or ''}" if base else tag or ""
        label, phrase = (key, key) if tag else (f"Since {base}", f"the work since {base}")
        super().__init__(key, span[0].date(), span[1].date(), label, phrase, phrase)

    @classmethod
    def parse(cls, text: str) -> "TagRange | None":
        """None for text that cannot name tags."""
        match = _TAGS.fullmatch(text.strip())
        if not match or not (match["first"] or match["last"]) or text.endswith("/draft"):
            return None
        if not match["first"]:
            raise InputError(f"{match[0]} does not say where it begins; write {match['last']} for that release")
        return cls(match["first"], match["last"] or None) if match["dots"] else cls(None, match["first"])

    def start(self, zone: tzinfo) -> datetime:
        return self._span[0]

    def end(self, zone: tzinfo) -> datetime:
        return self._span[1]

    def changes(self, among: Iterable["Change"], zone: tzinfo) -> list["Change"]:
        return [change for change in among if change.id in self._ids]

    def releases(self, among: Iterable["Release"], zone: tzinfo) -> list["Release"]:
        return [release for release in among if release.tag in self._tags]


_SERIES: dict[str, type[Week | _RunOfMonths]] = {"W": Week, "": Month, "Q": Quarter, "H": Half, "Y": Year}
_BY_KIND = {each.kind.upper(): each for each in _SERIES.values()}
_MONTH_NUMBERS = {form.upper(): at for at, name in enumerate(_MONTH_NAMES) for form in (name, name[:3])}


@lru_cache(1 << 10)
def local_time(day: date, hour: int, zone: tzinfo) -> datetime:
    """In UTC. A contributor's digest asks the same for each of many repositories."""
    return datetime.combine(day, time(hour), zone).astimezone(UTC)


def parse_period(text: str, today: date | None = None) -> Period:
    """`today` gives `last-week` its meaning."""
    if period := calendar_period(text, today) or TagRange.parse(text):
        return period
    raise InputError(f"{text!r} is not a period; write it like {FORMS}")


def calendar_period(text: str, today: date | None = None) -> Period | None:
    """None for text that does not look like one, and so may name tags. A faulty one raises InputError."""
    typed = re.sub(rf"^([WQH][0-9]{{1,2}})[-/ ]{_YEAR}$", r"\2-\1", " ".join(text.upper().split()))
    if re.fullmatch(_YEAR, typed):
        return Year(int(typed), 1)
    if numbered := re.fullmatch(rf"{_YEAR}(?:[-/ ]?([WQH])|[-/])([0-9]{{1,3}})", typed):
        return _numbered(_SERIES[numbered[2] or ""], int(numbered[1]), int(numbered[3]))
    if (named := re.fullmatch(rf"([A-Z]+)[,.]? {_YEAR}", typed)) and named[1] in _MONTH_NUMBERS:
        return Month(int(named[2]), _MONTH_NUMBERS[named[1]])
    if today and (relative := re.fullmatch(f"LAST[-_ ]({'|'.join(_BY_KIND)})", typed)):
        return _BY_KIND[relative[1]].containing(today) - 1
    return _range(typed)


def _numbered(series: type[Week | _RunOfMonths], year: int, number: int) -> Recurring:
    last = series.containing(date(year, 12, 28))  # a year's last week always holds that day
    if not 1 <= number <= last.number:
        raise InputError(f"{year} has no {series.kind} {number}; they run from {series(year, 1)} to {last}")
    return series(year, number)


def _range(typed: str) -> Days | None:
    """Either end may also be a longer period: `2025-01..2025-04` is four months."""
    ends = [end.strip() for end in re.split(r"\.{2,3}", typed, maxsplit=1)]
    spans = [_day(end) or (calendar_period(end) if ends[1:] and ".." not in end else None) for end in ends]
    first, last = spans[0], spans[-1]
    if first and last:
        if first.first_day > last.last_day:
            raise InputError(f"{typed} ends before it begins; write {ends[-1]}..{ends[0]}")
        return Days(first.first_day, last.last_day)
    if any(map(_DATE.fullmatch, ends)):
        raise InputError("a range of days needs a date at both ends, like 2025-09-01..2025-09-14")
    return None


def _day(typed: str) -> Days | None:
    if not (found := _DATE.fullmatch(typed)):
        return None
    month = _numbered(Month, int(found[1]), int(found[2]))
    if not 1 <= int(found[3]) <= month.last_day.day:
        raise InputError(f"{typed} is not a date; {month.label} runs from {month.first_day} to {month.last_day}")
    day = month.first_day.replace(day=int(found[3]))
    return Days(day, day)


def _in_words(day: date) -> str:
    return f"{day.day} {_MONTH_NAMES[day.month]}"
