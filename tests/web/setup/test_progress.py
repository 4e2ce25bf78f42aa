import asyncio
import re

import pytest


@pytest.fixture
async def server(start, owner):
    server = await start()
    await owner.open(await owner.create_app(server.link))
    return server


async def page_with(words, visitor, server):
    async with asyncio.timeout(60):
        while words not in (page := await visitor.open(f"{server.url}/setup")).text:
            assert page.status == 200
            await asyncio.sleep(0.05)
    return page.text


async def test_an_installation_is_found_when_github_sends_nobody_back(server, owner, github, monkeypatch):
    await page_with("Install your App", owner, server)
    monkeypatch.setattr("bot.web.setup_progress._LOOK_AGAIN", 0.1)
    api = github.repository("acme/api")
    api.merge("Add paging", "alice", at="2025-09-10")
    github.install("acme")
    page = await page_with("first digests are posted", owner, server)
    assert f'href="{api.post("September").url}"' in page


async def test_a_request_to_an_owner_is_not_yet_an_installation(server, owner):
    assert "Install your App" in (await owner.open(f"{server.url}/setup/installed?setup_action=request")).text


async def test_repositories_passed_over_are_counted_with_the_reason(server, owner, github):
    for number in range(13):
        github.repository(f"acme/service-{number}").merge("Add paging", "alice", at="2025-09-10")
    await owner.open(f"{server.url}/setup/installed?installation_id={github.install('acme').id}")
    page = await page_with("10 busiest repositories", owner, server)
    assert re.search(r"Skipped <strong>acme/service-\d+</strong> and 2 more", page)


async def test_a_failing_job_shows_its_error(server, owner, github):
    github.repository("acme/api")
    github.faults.fail("GET /installation/repositories", 422, times=None)
    await owner.open(f"{server.url}/setup/installed?installation_id={github.install('acme').id}")
    assert "422" in (await page_with("job failed", owner, server)).partition("job failed")[2].partition("</li>")[0]
