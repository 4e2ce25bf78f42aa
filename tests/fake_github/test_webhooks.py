"""Deliveries are signed, logged, and as unreliable as a test asks."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server
from gidgethub.sansio import Event

from tests.fake_github.testing import connected


@pytest.fixture
async def api():
    async def receive(request):
        event = Event.from_http(request.headers, await request.read(), secret=github.app.webhook_secret)
        client.heard.append((event.delivery_id, event.data["comment"]["body"]))
        return web.Response(status=202)

    app = web.Application()
    app.router.add_post("/", receive)
    async with connected() as (github, client), Server(app) as server:
        github.webhooks.url, client.heard = str(server.make_url("/")), []
        yield client


async def test_deliveries_can_be_duplicated_and_reordered(api):
    webhooks, issue = api.github.webhooks, api.repo.open_issue("A digest")
    webhooks.hold()
    webhooks.duplicate("issue_comment.created")
    issue.comment("one 🎉")
    issue.comment("two")
    webhooks.release(reverse=True)
    await webhooks.flush()
    assert [body for _, body in api.heard] == ["two", "one 🎉", "one 🎉"]
    assert api.heard[1] == api.heard[2]


async def test_a_lost_delivery_is_logged_and_can_be_asked_for_again(api):
    api.github.webhooks.drop()
    api.repo.open_discussion("A digest").comment("lost")
    await api.github.webhooks.flush()
    [lost] = (await api.rest("GET", "/app/hook/deliveries", token=api.jwt())).body
    assert (api.heard, lost["status_code"]) == ([], 0)
    assert (await api.rest("GET", "/app/hook/deliveries?status=failure", token=api.jwt())).body == []
    await api.rest("POST", f"/app/hook/deliveries/{lost['id']}/attempts", token=api.jwt())
    await api.github.webhooks.flush()
    newest = await api.rest("GET", "/app/hook/deliveries?per_page=1", token=api.jwt())
    assert (api.heard, newest.body[0]["status_code"]) == ([(lost["guid"], "lost")], 202)
    assert (await api.rest("GET", str(newest.links["next"]["url"]), token=api.jwt())).body == [lost]
