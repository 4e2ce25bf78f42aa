"""Webhooks are a hint: the record comes right whether they arrive once, twice or never."""

import pytest
from aiohttp import web

from bot.app.sync.follow_installations import confirm
from bot.store import jobs, repositories
from tests.app.sync.record import recorded


async def installed(bot, github):
    api = github.repository("acme/api")
    api.merge("Add paging", at="2025-09-10")
    await bot.install()
    return api, api.post("September")


async def test_late_work_and_late_edits_update_the_post_in_place(bot, github):
    api, post = await installed(bot, github)
    pull = api.merge("Add sorting", at="2025-09-30")
    api.push("Tune the cache", at="2025-09-30T12:00")
    await bot.settle()
    assert "**3 changes**" in post.body

    pull.edit(title="Add sorting by date", by=github.admin)
    await bot.settle()
    assert "sorting by date" in post.body

    github.requests.clear()
    api.merge("Add filters")
    await bot.settle()
    assert (github.posts, github.requests.writes) == ([post], [])


async def test_one_delivery_arrives_twice_and_another_never(bot, github):
    api, _ = await installed(bot, github)
    github.webhooks.duplicate(times=2)
    api.merge("Add sorting")
    await bot.settle()
    github.webhooks.drop(times=2)
    api.merge("Add filters")
    await bot.settle()
    assert set(await recorded(bot)) == {"Add paging", "Add sorting"}

    await bot.wait(minutes=16)
    assert set(await recorded(bot)) == {"Add paging", "Add sorting", "Add filters"}
    assert not github.requests.matching("GET /app/hook/deliveries/*")


async def test_what_was_sent_while_the_app_was_down_is_recovered_and_a_command_runs_once(bot, github):
    api, post = await installed(bot, github)
    await bot.stop()
    github.webhooks.drop(times=1000)
    post.comment("/digest help", github.admin)
    post.comment("Thanks!", github.admin)
    command = post.comment("/digest note Written during the outage", github.admin)
    missed = github.webhooks.deliveries[-1]
    for number in range(110):
        api.push(f"Try {number}", branch="experiment")
    api.merge("Add sorting", at="2025-09-30")
    github.webhooks.calm()
    github.faults.fail("GET /app/hook/deliveries/*", 404)  # the first has expired
    github.clock.advance(hours=5)
    await bot.start()
    await bot.settle()
    assert "during the outage" in post.body
    assert "sorting" in post.body
    assert (command.reactions, len(post.replies)) == (["eyes"], 2)  # the expired one is found by looking

    github.webhooks.redeliver(missed)
    github.requests.clear()
    await bot.wait(minutes=40)
    assert len(post.replies) == 2
    assert not github.requests.matching("GET /app/hook/deliveries/*")


async def test_with_no_webhooks_at_all_digests_are_still_whole(bot, github):
    github.webhooks.url = None
    api = github.repository("acme/api")
    api.merge("Add paging", at="2025-09-10")
    github.install("acme")
    await bot.wait(minutes=16)
    assert "paging" in api.post("September").body

    await bot.go_to("2025-10-10")
    web = github.repository("acme/web")
    await bot.wait(hours=2)
    web.push("Add a front page")
    pull = api.merge("Add sorting")
    await bot.wait(hours=2)
    assert "Add sorting" in await recorded(bot)
    pull.edit(title="Add sorting by date", by=github.admin)
    await bot.go_to("2025-10-31T23:50")
    api.merge("Add filters")
    await bot.go_to("2025-11-01T09:00")

    [version] = api.post("October").versions
    assert all(part in version for part in ("**2 pull requests**", "sorting by date", "filters"))
    assert "front page" in web.post("October").body


async def test_idle_repositories_cost_nothing_of_their_own(bot, github):
    for number in range(3):
        github.repository(f"acme/part{number}").merge("Start", at="2024-01-01")
    await bot.install()
    github.requests.clear()
    for _ in range(24):
        await bot.wait(hours=1, seconds=1)
    own = github.requests.matching(lambda call: not call.path.startswith("/app"))
    assert {call.name for call in own} == {"GET /installation/repositories", "Defaults"}
    assert len(own) <= 27


async def test_mailmap_applies_to_coauthors(bot, github):
    api = github.repository("acme/api")
    cy = github.user("cy", "Cy Okafor")
    api.push("Name everyone", cy, at="2024-01-01", write={".mailmap": f"Cy Okafor <{cy.email}> <c@old.test>\n"})
    api.merge("Add paging", at="2025-09-10", coauthors=["C <c@old.test>"])
    api.push("Add sorting", at="2025-09-11", coauthors=["C <c@old.test>"])
    await bot.install()
    found = await recorded(bot)
    assert [[each.login for each in found[title].coauthors] for title in ("Add paging", "Add sorting")] == [["cy"]] * 2


async def test_a_former_owners_job_leaves_a_transferred_repository_alone(bot, github):
    api = github.repository("acme/api", visibility="private")
    former = await bot.install()
    stale = await bot.read(repositories.require, api.id)
    await bot.install("globex")
    api.transfer("globex")
    await bot.settle()
    session = bot.service.runtime.session(former.id)
    assert not await confirm(session, [stale])
    assert (await bot.read(repositories.require, api.id)).visibility == "private"


@pytest.mark.parametrize("answer", [web.HTTPNoContent, web.HTTPForbidden, web.HTTPBadGateway])
async def test_an_installation_is_removed_only_when_github_does_not_find_it(bot, github, answer):
    await installed(bot, github)
    [installation] = await bot.rows("installations")

    async def look_again_and_get(response):
        github.faults.clear()
        github.faults.run(f"GET /app/installations/{installation.id}", response, times=None)
        await bot.service.db.write(jobs.enqueue, "account", [installation.id], installation.id, bot.now())
        await bot.service.db.write(jobs.retry_failed, bot.now())
        await bot.settle(failing=True)

    await look_again_and_get(answer)
    assert [job.kind for job in await bot.rows("jobs") if job.failures] == ["account"]
    assert set(await recorded(bot)) == {"Add paging"}

    await look_again_and_get(web.HTTPNotFound)
    assert await bot.rows("installations") == await bot.rows("changes") == []
