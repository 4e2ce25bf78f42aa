"""What runs when: failures, fairness and tidying."""

import asyncio
from datetime import timedelta

import pytest

from bot.errors import InputError
from bot.jobs import sweep
from bot.store import jobs, webhook_events
from tests.processes import until


def active_repository(github, name):
    repo = github.repository(name)
    repo.merge(f"Add paging to {repo.name}", "alice", at="2025-09-10")
    return repo


async def test_a_job_that_keeps_failing_is_set_aside_and_can_be_retried(bot, github):
    broken, _ = active_repository(github, "acme/broken"), active_repository(github, "acme/api")
    fault = github.faults.fail("POST /repos/acme/broken/issues", 500, times=None)
    github.install("acme")
    await bot.settle(failing=True)

    assert [post.title for post in github.posts] == ["September 2025 digest: acme/api"]
    [job] = (await bot.report()).failing
    assert job.set_aside and "500" in job.error
    await bot.wait(minutes=30, failing=True)
    assert fault.hits == jobs.SET_ASIDE_AFTER

    github.faults.clear()
    assert await bot.service.db.write(jobs.retry_failed, bot.now()) == 1
    await bot.settle()
    assert len(broken.posts) == 1


async def test_a_large_installation_does_not_starve_a_small_one(bot, github):
    for number in range(30):
        active_repository(github, f"large/repo{number}")
    active_repository(github, "small/api")
    stuck = github.faults.run(lambda call: call.matches("Snapshot") and not small, asyncio.Event().wait, times=None)
    small = None
    github.install("large")
    await until(lambda: stuck.hits == 2)

    small = github.install("small")
    [post] = await until(lambda: github.posts)
    assert post.title == "September 2025 digest: small/api"
    assert stuck.hits == 2


async def test_three_digests_of_a_scope_are_written_at_once_and_the_next_scope_waits(bot):
    def started(connection, targets):
        for place, target in enumerate(targets):
            jobs.enqueue(connection, "publish", [target], 7, bot.now() + timedelta(days=1, seconds=place))
        tickets = sweep.next_tickets(connection, bot.now() + timedelta(days=2), ())
        connection.rollback()
        return [ticket.target for ticket in tickets if ticket.installation == 7]

    api, web, docs, site = (f"repository:r{id_}/2025-09" for id_ in (1, 2, 3, 4))
    for due, together in (
        ([api, web, docs, site], [api, web, docs]),
        ([api, "repository:r1/2025-08", web], [api, web]),
        ([api, "organization:o1/2025-09", web], [api]),
        (["notice:r1:config", "notice:r2:config"], ["notice:r1:config"]),
    ):
        assert await bot.service.db.write(started, due) == together


async def test_a_sweep_with_nothing_due_only_looks_for_comments(bot, github):
    active_repository(github, "acme/api")
    await bot.install("acme")
    github.requests.clear()
    await bot.wait(minutes=10)
    assert {call.name for call in github.requests} == {"Activity"}


async def test_a_redelivered_command_runs_once_and_its_id_is_kept_for_eight_days(bot, github):
    active_repository(github, "acme/api")
    await bot.install("acme")
    [post] = github.posts
    await bot.say(post, "/digest help")
    delivery = next(each for each in github.webhooks.deliveries if each.event == "issue_comment")

    await bot.wait(days=7, hours=12)
    github.webhooks.redeliver(delivery)
    await bot.settle()
    assert len(post.replies) == 1
    assert {(row.delivery, row.hint) for row in await bot.rows("events")} >= {(delivery.guid, None)}

    await bot.wait(days=1)
    assert await bot.rows("events") == []
    soon = bot.now() + timedelta(minutes=1)
    assert {job.kind for job in await bot.rows("jobs") if job.not_before <= soon} <= {"listen"}


async def test_another_apps_database_is_refused(bot, github):
    active_repository(github, "acme/api")
    await bot.install("acme")
    with pytest.raises(InputError, match=f"belongs to App {github.app.id}"):
        await bot.restart(app_id="999")


async def test_a_stream_of_single_deliveries_is_stored_without_a_sweep_for_each(bot, github, monkeypatch):
    api = active_repository(github, "acme/api")
    await bot.install("acme")
    with monkeypatch.context() as patch:
        patch.setattr(sweep, "_INTAKE_PAUSE", 3600)
        for number in range(12):
            api.merge(f"Add filter {number}", "alice", at="2025-09-11")
            await github.webhooks.flush()
            await asyncio.sleep(0.05)
        assert len(await bot.read(webhook_events.pending)) >= 6
    await bot.restart()
    assert "Add filter 11" in api.post().body
