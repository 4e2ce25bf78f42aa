import asyncio

import pytest
from yarl import URL

CONVERSIONS = "POST /app-manifests/*"


def is_locked(page):
    return page.status == 403 and "needs its link" in page.text and "Set-Cookie" not in page.headers


@pytest.mark.parametrize("query", ["", "?token=", "?token=wrong", "?token=%C3%A9"])
async def test_without_the_token_the_page_reveals_nothing(query, start, stranger, github):
    server = await start()
    page = await stranger.open(f"{server.url}/setup{query}")
    assert is_locked(page)
    assert github.url not in page.text and "manifest" not in page.text


async def test_without_the_token_no_step_is_accepted(start, owner, stranger, github):
    server = await start()
    answer = await owner.create_app(server.link)
    form = {"state": answer.query["state"], "address": github.url}
    assert is_locked(await stranger.open(answer))
    assert is_locked(await stranger.open(f"{server.url}/setup/installed?installation_id=1"))
    assert is_locked(await stranger.open(f"{server.url}/setup/github", form))
    assert is_locked(await stranger.open(f"{server.url}/setup/check", form))
    assert not github.requests and not server.credentials.exists()


async def test_the_token_never_leaves_for_github(start, owner):
    server = await start()
    page = await owner.open(server.link)
    assert URL(server.link).query["token"] not in page.text + page.headers["Set-Cookie"]
    assert page.headers["Referrer-Policy"] == "strict-origin" and page.headers["Cache-Control"] == "no-store"
    assert "HttpOnly" in page.headers["Set-Cookie"]


@pytest.mark.parametrize("state", [{}, {"state": "another"}], ids=["missing", "wrong"])
async def test_an_answer_to_another_form_is_refused(state, start, owner, github):
    server = await start()
    answer = await owner.create_app(server.link)
    page = await owner.open(answer.with_query({"code": answer.query["code"]} | state))
    assert page.status == 403 and "another attempt" in page.text
    assert not github.requests and not server.credentials.exists()


@pytest.mark.parametrize("step", ["github", "check"])
async def test_a_form_from_another_page_is_refused(step, start, owner, github):
    server = await start(github_api_url=None if step == "github" else github.api_url)
    await owner.open(server.link if step == "github" else await owner.create_app(server.link))
    assert (await owner.open(f"{server.url}/setup/{step}", {"address": github.url})).status == 403


async def test_registering_spends_the_token_and_keeps_the_browser(start, owner, stranger, github):
    server = await start()
    await owner.open(await owner.create_app(server.link))
    assert is_locked(await stranger.open(server.link))
    page = await owner.open(f"{server.url}/setup")
    assert "Install your App" in page.text
    assert github.app.webhook_secret not in page.text and "PRIVATE KEY" not in page.text


async def test_a_restart_ends_the_old_link(start, owner):
    first = await start()
    await owner.open(first.link)
    await first.stop()
    second = await start()
    assert is_locked(await owner.open(URL(second.link).with_query(URL(first.link).query)))
    assert (await owner.open(second.link)).status == 200


async def test_a_second_app_cannot_replace_the_first(start, owner, github):
    server = await start()
    first, second = await owner.create_app(server.link), await owner.create_app(server.link)
    await asyncio.gather(owner.open(first), owner.open(first))
    saved = server.credentials.read_bytes()
    assert "Install your App" in (await owner.open(second)).text
    assert server.credentials.read_bytes() == saved and len(github.requests.matching(CONVERSIONS)) == 1


async def test_nor_can_it_through_a_second_server_on_the_same_folder(start, owner, stranger, github):
    first, second = await start(), await start()
    await owner.open(await owner.create_app(first.link))
    saved = first.credentials.read_bytes()
    page = await stranger.open(await stranger.create_app(second.link))
    assert page.status == 409 and "already saved" in page.text
    assert first.credentials.read_bytes() == saved


async def test_a_server_that_starts_with_an_app_has_no_link_and_no_page(start, owner):
    first = await start()
    answer = await owner.create_app(first.link)
    await owner.open(answer)
    await first.stop()
    server = await start()
    assert server.link is None and server.service.settings.configured
    for address in (URL(first.link), answer, answer.with_query(token="None")):
        assert is_locked(await owner.open(address.with_port(URL(server.url).port)))
