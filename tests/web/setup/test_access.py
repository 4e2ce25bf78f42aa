import asyncio
from http.cookies import SimpleCookie

import pytest
from aiohttp.test_utils import unused_port
from yarl import URL

from bot.app.runtime import real_time
from bot.cli.serve import admin_link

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


async def test_links_and_visits_expire(start, owner, stranger, github):
    first = await start()
    await owner.open(await owner.create_app(first.link))
    await first.stop()
    server = await start()
    github.clock.advance(minutes=61)
    assert is_locked(await stranger.open(server.link))
    assert (await owner.open(f"{server.url}/setup")).status == 200
    github.clock.advance(days=1)
    assert is_locked(await owner.open(f"{server.url}/setup"))


async def test_neither_a_cookie_nor_a_forms_state_serves_as_a_link(start, owner, stranger):
    server = await start()
    page = await owner.open(server.link)
    cookie = SimpleCookie(page.headers["Set-Cookie"])["digestbot_setup"].value
    for token in (cookie, page.action.query["state"]):
        assert is_locked(await stranger.open(URL(server.link).with_query(token=token)))


async def test_a_restart_while_githubs_page_is_open_does_not_lose_the_app(start, owner):
    first = await start()
    answer = await owner.create_app(first.link)
    await first.stop()
    server = await start(port=URL(first.url).port)
    await owner.open(answer)
    assert server.service.settings.configured and server.credentials.exists()


async def test_a_second_app_is_named_and_cannot_replace_the_first(start, owner, github):
    server = await start()
    first, second = await owner.create_app(server.link), await owner.create_app(server.link)
    await asyncio.gather(owner.open(first), owner.open(first))
    saved = server.credentials.read_bytes()
    page = await owner.open(second)
    assert page.status == 409 and "already has its App" in page.text and github.app.slug in page.text
    assert server.credentials.read_bytes() == saved


async def test_nor_can_it_through_a_second_server_on_the_same_folder(start, owner, stranger, github):
    first, second = await start(), await start()
    await owner.open(await owner.create_app(first.link))
    saved = first.credentials.read_bytes()
    page = await stranger.open(await stranger.create_app(second.link))
    assert page.status == 409 and "already saved" in page.text
    assert first.credentials.read_bytes() == saved


async def test_after_a_restart_the_page_leads_on_to_installing(start, owner, stranger):
    first = await start()
    await owner.open(await owner.create_app(first.link))
    await first.stop()
    server = await start()
    assert is_locked(await stranger.open(URL(first.link).with_port(URL(server.url).port)))
    for page in (await owner.open(f"{server.url}/setup"), await stranger.open(server.link)):
        assert "Install your App" in page.text and "/installations/new" in page.text


async def test_the_front_page_and_the_locked_one_name_the_command_that_opens_it(start, stranger, monkeypatch, capsys):
    server = await start(port=(port := unused_port()))
    for path in ("/", "/setup", "/setup/preview?of=acme"):
        assert "digestbot admin-link" in (await stranger.open(server.url + path)).text
    monkeypatch.setenv("HOST", "127.0.0.1")
    monkeypatch.setenv("PORT", str(port))
    await asyncio.to_thread(admin_link)
    link = capsys.readouterr().out.strip()
    server.service.now = real_time
    assert "Register your App" in (await stranger.open(link)).text
