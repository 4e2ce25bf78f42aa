# ruff: noqa: F811
import asyncio
import stat

import pytest
from playwright.async_api import expect

from bot.config.settings import load_model_settings, load_settings
from tests.browser import PHONE, browser, page, scrolls_sideways, serious_findings  # noqa: F401
from tests.fake_model import FakeModel, Http

KEY = "sk-a-secret-key"


class Site:
    def __init__(self, server, visitor, model):
        self.server, self.visitor, self.model = server, visitor, model
        self.file = server.credentials.with_name("model.json")

    async def read(self, path="/editor"):
        return await self.visitor.open(f"{self.server.url}/setup{path}")

    async def sees(self, words, path="/editor"):
        async with asyncio.timeout(60):
            while words not in (text := (await self.read(path)).text):
                await asyncio.sleep(0.1)
        return text

    async def submit(self, **fields):
        form = {"provider": "server", "address": self.model.url, "name": self.model.name, "key": KEY} | fields
        state = (await self.read("")).attribute('name="state" value')
        return await self.visitor.open(f"{self.server.url}/setup/editor", {"state": state} | form)


@pytest.fixture
def installed(start, owner, github, model):
    async def install(**settings):
        server = await start(**settings)
        await owner.open(await owner.create_app(server.link))
        api = github.repository("acme/api")
        for title in ("Add paging to search", "Fix a crash on <b>empty</b> queries"):
            api.merge(title, "alice", at="2025-09-10")
        github.repository("acme/web").merge("Add a footer", "bob", at="2025-09-10")
        secret = github.repository("acme/secret", visibility="private")
        for number in range(3):
            secret.merge(f"Add hidden plan {number}", "bob", at="2025-09-10")
        await owner.open(f"{server.url}/setup/installed?installation_id={github.install('acme').id}")
        site = Site(server, owner, model)
        await site.sees("Your digests are posted", "")
        return site

    return install


async def test_a_tested_key_is_kept_unseen_and_the_busiest_public_digest_is_written_both_ways(installed, github, model):
    site = await installed()
    credentials = site.server.credentials.read_bytes()
    await site.submit()
    text = await site.sees("<strong>Work</strong> on Add paging")
    built_in = text.partition("<h3>Editor</h3>")[0]
    assert "Add paging to search" in built_in and "Work</strong>" not in built_in and "<b>empty" not in text
    assert "1 private repository" in text and "LLM_SEND_DIFFS" not in text
    assert KEY not in text + (await site.read("")).text
    assert set(model.authorizations) == {f"Bearer {KEY}"} and "hidden plan" not in model.prompts
    async with asyncio.timeout(30):
        while "**Work** on" not in github.repository("acme/api").post("September").body:
            await asyncio.sleep(0.1)

    assert stat.S_IMODE(site.file.stat().st_mode) == 0o600 and site.server.credentials.read_bytes() == credentials
    for settings in (load_settings(), load_model_settings()):
        assert (settings.llm_model, settings.llm_api_key.get_secret_value()) == (model.name, KEY)
    given = load_settings(llm_base_url="http://127.0.0.1:1/v1", llm_model="other")
    assert (given.llm_model, given.llm_api_key) == ("other", None)

    assert (await site.submit(key="", private="on")).text.count("LLM_SEND_DIFFS") == 1
    assert set(model.authorizations) == {f"Bearer {KEY}"}
    assert "LLM_SEND_DIFFS" not in (await site.submit(key="", private="on", code="on")).text
    with FakeModel() as other:
        await site.submit(key="", address=other.url)
        assert other.requests and KEY not in str(other.headers)
    await site.submit()
    assert "Turn on the editor" in (await site.submit(do="off")).text
    assert KEY not in site.file.read_text() and not site.server.service.runtime.settings.llm_model


async def test_what_fails_its_test_is_not_saved(installed, model, stranger):
    site = await installed()
    model.answer = Http(401)
    for fields, cause in (
        ({}, "refused the key"),
        ({"address": "localhost"}, "must be an address"),
        ({"name": ""}, "give the model"),
        ({"key": "sk-…"}, "copy it again"),
    ):
        answer = await site.submit(**fields)
        assert answer.status == 400 and cause in answer.text and KEY not in answer.text
    assert (await stranger.open(f"{site.server.url}/setup/editor", {"do": "off"})).status == 403
    assert not site.file.exists() and not site.server.service.settings.llm_model


async def test_a_model_in_the_environment_is_shown_and_cannot_be_replaced(installed, model):
    site = await installed(**model.settings)
    assert 'name="key"' not in await site.sees("<strong>Work</strong> on Add paging")
    assert (await site.submit(name="other")).status == 403


async def test_the_step_in_a_browser(installed, model, page):
    site = await installed()
    service = site.server.service
    link = service.tokens.link(service.settings, service.now(), int(site.server.url.rpartition(":")[2]))
    await page.goto(link.replace("localhost", "127.0.0.1"))
    await page.get_by_role("link", name="Choose a model").click()
    await expect(page.get_by_label("Address")).to_be_hidden()
    await page.get_by_label("Another server").check()
    for label, text in (("Address", model.url), ("API key", KEY), ("Model", model.name)):
        await page.get_by_label(label, exact=True).fill(text)
    assert not await serious_findings(page)
    await page.get_by_role("button", name="Test and turn on").click(timeout=60_000)
    await expect(page.get_by_text("Work on Add paging")).to_be_visible(timeout=60_000)
    await page.set_viewport_size(PHONE)
    assert not await serious_findings(page) and not await scrolls_sideways(page)
