"""Periods as people type them."""

import re
from contextlib import suppress
from datetime import date

from bot.domain.period import YEAR_PATTERN, Days, Half, Month, Period, Quarter, Recurring, TagRange, Week, Year
from bot.errors import InputError

FORMS = "2025-W37, 2025-09, 2025-Q3, 2025-H2, 2025, 2025-09-01..2025-09-14 or last-week"
_SERIES: dict[str, type[Recurring]] = {"W": Week, "": Month, "Q": Quarter, "H": Half}
_BY_KIND = {each.kind: each for each in _SERIES.values()} | {"year": Year}
RELATIVE = re.compile(f"last[-_ ]({'|'.join(_BY_KIND)})", re.IGNORECASE | re.ASCII)
_NUMBERED = re.compile(rf"({YEAR_PATTERN})(?:[-/ ]?([WQH])|[-/])([0-9]{{1,3}})")
_NUMBER_FIRST = re.compile(rf"([WQH][0-9]{{1,2}})[-/ ]({YEAR_PATTERN})")
_DAY = re.compile(rf"({YEAR_PATTERN})-([0-9]{{1,2}})-([0-9]{{1,2}})")
_LAST_WEEK_OF_A_YEAR_HOLDS = (12, 28)


def parse_period(text: str, today: date | None = None) -> Period:
    """`today` gives `last-week` its meaning."""
    if period := calendar_period(text, today) or TagRange.parse(text):
        return period
    raise InputError(f"{text!r} is not a period; write it like {FORMS}")


def calendar_period(text: str, today: date | None = None) -> Period | None:
    """None for text that does not look like one, and so may name tags. A faulty one raises InputError."""
    typed = " ".join(text.upper().split())
    if swapped := _NUMBER_FIRST.fullmatch(typed):
        typed = f"{swapped[2]}-{swapped[1]}"
    if re.fullmatch(YEAR_PATTERN, typed):
        return Year(int(typed))
    if numbered := _NUMBERED.fullmatch(typed):
        return _numbered(_SERIES[numbered[2] or ""], int(numbered[1]), int(numbered[3]))
    if today and (relative := RELATIVE.fullmatch(typed)):
        return _BY_KIND[relative[1].lower()].containing(today) - 1
    return _range(typed)


def _numbered(series: type[Recurring], year: int, number: int) -> Recurring:
    last = series.containing(date(year, *_LAST_WEEK_OF_A_YEAR_HOLDS))
    if not 1 <= number <= last.number:
        raise InputError(f"{year} has no {series.kind} {number}; they run from {series(year, 1)} to {last}")
    return series(year, number)


def _range(typed: str) -> Days | None:
    """Either end may also be a longer period: `2025-01..2025-04` is four months."""
    ends = [end.strip() for end in re.split(r"\.{2,3}", typed, maxsplit=1)]
    spans = [_span(end, alone=len(ends) == 1) for end in ends]
    first, last = spans[0], spans[-1]
    if first and last:
        if first.first_day > last.last_day:
            raise InputError(f"{typed} ends before it begins; write {ends[-1]}..{ends[0]}")
        return Days(first.first_day, last.last_day)
    if any(_DAY.fullmatch(end) for end in ends):
        raise InputError("a range of days needs a date at both ends, like 2025-09-01..2025-09-14")
    return None


def _span(end: str, *, alone: bool) -> Period | None:
    if day := _DAY.fullmatch(end):
        with suppress(ValueError):
            found = date(*map(int, day.groups()))
            return Days(found, found)
        month = _numbered(Month, int(day[1]), int(day[2]))
        raise InputError(f"{end} is not a date; {month.label} runs from {month.first_day} to {month.last_day}")
    return None if alone or ".." in end else calendar_period(end)
