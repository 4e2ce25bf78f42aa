"""Limits and failures, in each form that GitHub gives them."""

import time
from email.utils import formatdate

import pytest

from bot.channels.boards import Discussions, Issues
from bot.github.errors import Refused, Unavailable, Wait
from bot.github.pulls import read_pulls
from bot.github.repository_facts import can_write, current_facts, get_repository

REST, GRAPHQL = "GET /repos/*", "Repositories"
FAILURES = ["fail", "html", "timeout", "disconnect", "cut_off"]


async def read(it, pattern):
    if pattern == REST:
        return await get_repository(it.client, "acme/api")
    [facts] = await current_facts(it.client, [it.repo.node_id])
    return facts


async def board_for(it, pattern):
    if pattern != "createDiscussion":
        return Issues(it.client, "acme/api", it.app.login)
    board = Discussions(it.client, await read(it, REST))
    await board.prepare("General")
    return board


@pytest.mark.parametrize(
    ("pattern", "limit", "options"),
    [
        (REST, "primary_limit", {"status": 403}),
        (REST, "primary_limit", {"status": 429}),
        (REST, "secondary_limit", {"status": 403}),
        (REST, "secondary_limit", {"status": 429}),
        (GRAPHQL, "primary_limit", {"kind": "RATE_LIMITED"}),
        (GRAPHQL, "primary_limit", {"kind": "RATE_LIMIT"}),
        (GRAPHQL, "secondary_limit", {"status": 200}),
        (GRAPHQL, "secondary_limit", {"status": 403}),
    ],
)
async def test_a_short_limit_is_slept_through_and_a_long_one_ends_the_job(connect, pattern, limit, options):
    it = await connect()
    getattr(it.github.faults, limit)(pattern, 5, **options)
    assert (await read(it, pattern)).name == "acme/api"
    assert it.slept == [pytest.approx(5, abs=2.5)]

    getattr(it.github.faults, limit)(pattern, 900, **options)
    with pytest.raises(Wait) as wait:
        await read(it, pattern)
    assert wait.value.seconds == pytest.approx(900, abs=5)
    assert len(it.github.requests.matching(pattern)) == 3


@pytest.mark.parametrize(("pattern", "status"), [(REST, 403), (REST, 429), (GRAPHQL, 200), (GRAPHQL, 403)])
async def test_a_limit_without_advice_waits_a_minute_and_longer_each_time(connect, pattern, status):
    it = await connect()
    waits = []
    for limited in (True, True, True, False, True):
        it.client = it.app.client(it.installation.id)
        if not limited:
            await read(it, pattern)
            continue
        it.github.faults.secondary_limit(pattern, None, status=status)
        with pytest.raises(Wait) as wait:
            await read(it, pattern)
        waits.append(wait.value.seconds)
    assert waits == [60, 120, 240, 60]


@pytest.mark.parametrize("pattern", ["POST */issues", "createDiscussion"])
async def test_submitted_too_quickly_is_a_limit(connect, pattern):
    it = await connect()
    it.github.faults.too_quickly(pattern)
    with pytest.raises(Wait):
        await (await board_for(it, pattern)).create("Title", "Text", labelled=False)
    assert it.repo.posts == []


async def test_a_pull_request_about_rate_limits_is_no_rate_limit(connect):
    it = await connect()
    pull = it.repo.merge("Wait when the rate limit is exceeded", labels=["errors"])
    [(_, change)] = (await read_pulls(it.client, "acme/api", [pull.node_id, "PR_deleted"], it.authors)).pulls
    assert (change.title, it.slept) == (pull.title, [])


async def test_long_work_leaves_a_reserve(connect):
    it = await connect()
    it.github.limits.enforce(hourly=10)
    for _ in range(8):
        it.client.leave_reserve(0.3)
        await read(it, REST)
    with pytest.raises(Wait) as wait:
        it.client.leave_reserve(0.3)
    assert wait.value.share
    assert wait.value.seconds == pytest.approx(3600, abs=30)


@pytest.mark.parametrize("pattern", [REST, GRAPHQL])
@pytest.mark.parametrize("failure", FAILURES)
async def test_a_read_is_repeated_with_growing_pauses_but_not_for_ever(connect, pattern, failure):
    it = await connect()
    getattr(it.github.faults, failure)(pattern, times=3)
    assert (await read(it, pattern)).name == "acme/api"
    assert it.slept == sorted(set(it.slept)) != []

    getattr(it.github.faults, failure)(pattern, times=None)
    with pytest.raises(Unavailable):
        await read(it, pattern)


async def test_a_mutation_that_is_refused_for_good_is_no_outage(connect):
    it = await connect()
    board = await board_for(it, "createDiscussion")
    it.github.faults.graphql_error("createDiscussion", "UNPROCESSABLE", "Body is too long")
    with pytest.raises(Refused, match="Body is too long"):
        await board.create("Title", "Text", labelled=False)


async def test_a_refused_permission_check_is_not_taken_for_a_no(connect):
    it = await connect()
    it.github.faults.fail("GET */permission", 403)
    with pytest.raises(Refused):
        await can_write(it.client, "acme/api", "alice")


async def test_a_refusal_is_not_repeated(connect):
    it = await connect()
    it.github.faults.fail(REST, 403, "Resource not accessible by integration")
    with pytest.raises(Refused, match="403: Resource not accessible"):
        await read(it, REST)
    assert len(it.github.requests.matching(REST)) == 1


@pytest.mark.parametrize("pattern", ["POST */issues", "createDiscussion"])
@pytest.mark.parametrize("failure", FAILURES)
async def test_a_write_that_may_have_taken_effect_is_not_repeated(connect, pattern, failure):
    it = await connect()
    getattr(it.github.faults, failure)(pattern, after=True)
    with pytest.raises(Unavailable):
        await (await board_for(it, pattern)).create("Title", "Text", labelled=False)
    assert len(it.repo.posts) == len(it.github.requests.writes) == 1


@pytest.mark.parametrize("pattern", ["POST */issues", "createDiscussion"])
async def test_a_write_that_was_clearly_turned_away_is_repeated(connect, pattern):
    it = await connect()
    it.github.faults.fail(pattern, 401)
    it.github.faults.secondary_limit(pattern, 2, skip=1)
    await (await board_for(it, pattern)).create("Title", "Text", labelled=False)
    assert (len(it.repo.posts), len(it.github.requests.writes)) == (1, 3)


@pytest.mark.parametrize("status", [301, 307])
async def test_a_redirected_write_is_not_taken_for_a_success(connect, status):
    it = await connect()
    it.github.write_redirect = status
    it.repo.rename("service")
    with pytest.raises(Refused, match=str(status)):
        await (await board_for(it, "issues")).create("Title", "Text", labelled=False)


async def test_retry_after_may_be_a_date(connect):
    it = await connect()
    it.github.faults.fail(REST, 429, headers={"Retry-After": formatdate(time.time() + 900, usegmt=True)})
    with pytest.raises(Wait) as wait:
        await read(it, REST)
    assert wait.value.seconds == pytest.approx(900, abs=60)
