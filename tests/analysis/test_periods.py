"""Periods: how they are typed and named, and which changes they hold."""

import random
from datetime import UTC, date, datetime, timedelta

import pytest

from bot.analysis.build_digest import build_digest
from bot.config.digest_yml import Config
from bot.domain.period import Half, Month, Quarter, Week, Year, calendar_period
from bot.domain.scope import Scope
from bot.errors import InputError
from tests.work import body_of, change, digest_of, history

TODAY = date(2026, 1, 2)


def period(text):
    return calendar_period(text, TODAY)


@pytest.mark.parametrize(
    ("typed", "key", "label"),
    [
        ("2025-w37", "2025-W37", "Week of 8 September 2025"),
        ("2025W1", "2025-W01", "Week of 30 December 2024"),
        ("2026-W53", "2026-W53", "Week of 28 December 2026"),
        (" 2025/9 ", "2025-09", "September 2025"),
        ("Sep 2025", "2025-09", "September 2025"),
        ("2025-q3", "2025-Q3", "Q3 2025"),
        ("Q3 2025", "2025-Q3", "Q3 2025"),
        ("2025-h2", "2025-H2", "H2 2025"),
        ("2025", "2025", "2025"),
        ("2025-09-01..2025-09-14", "2025-09-01..2025-09-14", "1–14 September 2025"),
        ("2025-08-25..2025-09-07", "2025-08-25..2025-09-07", "25 August – 7 September 2025"),
        ("2024-12..2025-01", "2024-12-01..2025-01-31", "1 December 2024 – 31 January 2025"),
        ("2025-09-03", "2025-09-03..2025-09-03", "3 September 2025"),
        ("last-week", "2025-W52", "Week of 22 December 2025"),
        ("Last-Month", "2025-12", "December 2025"),
        ("last quarter", "2025-Q4", "Q4 2025"),
        ("last-year", "2025", "2025"),
    ],
)
def test_a_period_has_one_key_however_it_is_typed(typed, key, label):
    assert (str(period(typed)), period(typed).label) == (key, label)
    assert period(key) == period(typed)


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("2025-W54", "2025 has no week 54; they run from 2025-W01 to 2025-W52"),
        ("2025-W53", "to 2025-W52"),
        ("2025-W00", "no week 0"),
        ("2025-13", "2025-01 to 2025-12"),
        ("2025-Q5", "2025-Q1 to 2025-Q4"),
        ("2025-H3", "2025-H1 to 2025-H2"),
        ("2025-09-14..2025-09-01", "write 2025-09-01..2025-09-14"),
        ("2025-02-01..2025-02-30", "2025-02-01 to 2025-02-28"),
        ("2025-09-01..", "a date at both ends"),
    ],
)
def test_a_faulty_period_is_refused_with_the_right_form(typed, advice):
    with pytest.raises(InputError, match=advice):
        period(typed)


@pytest.mark.parametrize("tags", ["v1.2.0..v1.3.0", "v1.3.0..", "2025.9.1", "pkg@1.0.0"])
def test_tags_are_no_dates(tags):
    assert period(tags) is None


# Havana and Santiago change their clocks at midnight, Lord Howe by half an hour, and Apia skipped 30 December 2011.
@pytest.mark.parametrize(
    ("zone", "year"),
    [
        ("UTC", 2020),
        ("America/Havana", 2020),
        ("America/Santiago", 2026),
        ("Australia/Lord_Howe", 2026),
        ("Pacific/Kiritimati", 2025),
        ("Pacific/Apia", 2011),
        ("Asia/Tehran", 2021),
    ],
)
@pytest.mark.parametrize("series", [Week, Month, Quarter, Half, Year])
def test_the_periods_of_a_year_partition_its_changes(series, zone, year):
    config = Config(timezone=zone)
    dice = random.Random(f"{zone} {year}")
    periods = list(series(year, 1).through(series(year + 1, 1) - 1))
    edges = [each.start(config.zone) + timedelta(seconds=step) for each in periods for step in (-1, 0)]
    inside = [datetime(year, 1, 1, tzinfo=UTC) + timedelta(days=dice.uniform(-8, 374)) for _ in range(40)]
    changes = [change(n, "Tidy", landed_at=at) for n, at in enumerate(sorted([*edges, *inside]), 1)]
    histories = [history(changes)]

    found = [
        (entry.change.number, each)
        for each in periods
        for entry in build_digest(Scope("repository", "acme/api"), each, histories, config).entries
    ]
    by_the_clock = [(each.number, series.of(each.landed_at, config.zone)) for each in changes]
    assert found == [(number, each) for number, each in by_the_clock if each.year == year]


@pytest.mark.parametrize(
    ("typed", "trend"),
    [
        ("2025-W37", "up from 1 in the week of 1 September"),
        ("2025-Q3", "up from 1 in Q2"),
        ("2025-09-08..2025-09-14", "up from 1 in 1–7 September 2025"),
    ],
)
def test_the_trend_is_against_the_period_before(typed, trend):
    changes = [change(number, f"Add part{number}", day=day) for number, day in enumerate((-100, 2, 8, 9), 1)]
    assert trend in body_of(digest_of(changes, month=period(typed)))
