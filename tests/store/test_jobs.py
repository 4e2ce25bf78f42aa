from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from bot.store import installations, jobs
from bot.store.migrate import open_database

NOW = datetime(2025, 10, 1, tzinfo=UTC)
SECOND = timedelta(seconds=1)


@pytest.fixture
def connection(database_url):
    with closing(open_database(database_url)) as database, database.transaction() as connection:
        yield connection


def test_duplicates_collapse_into_the_soonest(connection):
    for delay in (5, 1, 3):
        jobs.enqueue(connection, "sync", [7, 7], 1, NOW + delay * SECOND)
    assert [(job.target, job.not_before) for job in jobs.of_installation(connection, 1)] == [("7", NOW + SECOND)]


@pytest.mark.parametrize("again_at", [None, NOW + 3600 * SECOND])
def test_a_job_asked_for_while_it_runs_runs_once_more(connection, again_at):
    jobs.enqueue(connection, "sync", [7], 1, NOW)
    running = jobs.get(connection, "sync", "7")
    jobs.enqueue(connection, "sync", [7], 1, NOW)
    jobs.finish(connection, running, again_at, NOW)

    [second] = jobs.due_in(connection, 1, "read", NOW, 10)
    jobs.finish(connection, second, again_at, NOW)
    assert jobs.busy_lanes(connection, NOW) == set()


@pytest.mark.parametrize(("kind", "due"), [("sync", False), ("answer", True)])
def test_only_a_waiting_person_cuts_a_back_off_short(connection, kind, due):
    jobs.enqueue(connection, kind, [7], 1, NOW)
    jobs.fail(connection, jobs.get(connection, kind, "7"), "502", NOW + 60 * SECOND)
    jobs.enqueue(connection, kind, [7], 1, NOW)
    assert bool(jobs.busy_lanes(connection, NOW)) is due


def test_a_limit_holds_one_installations_lane_until_it_ends(connection):
    for installation in (1, 2):
        jobs.enqueue(connection, "publish", [f"{installation}a", f"{installation}b"], installation, NOW)
    jobs.postpone(connection, jobs.get(connection, "publish", "1a"), NOW + SECOND, ["write"])
    assert jobs.busy_lanes(connection, NOW) == {(2, "write")}
    assert jobs.busy_lanes(connection, NOW + SECOND) == {(1, "write"), (2, "write")}


def test_writes_are_spaced_and_capped_by_the_hour(connection):
    installations.save(connection, installations.Account(1, 1, "acme", True, False), NOW)
    turns = []
    for _ in range(5):
        turns.append(installations.next_turn_to_write(connection, 1, NOW, SECOND, hourly=3))
        installations.book_write(connection, 1, turns[-1])
    assert [(turn - NOW).total_seconds() for turn in turns] == [0, 1, 2, 3600, 3601]
