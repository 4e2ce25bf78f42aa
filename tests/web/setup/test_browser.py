# ruff: noqa: F811
import stat

import pytest
from playwright.async_api import expect

from bot.config.settings import load_settings
from tests.browser import PHONE, browser, page, scrolls_sideways, serious_findings  # noqa: F401

NO_COMMANDS = "This server has no public address"
expect.set_options(timeout=30_000)


@pytest.fixture(autouse=True)
async def _stays_on_loopback_and_within_its_policy(page):
    faults = []
    await page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    yield
    assert not faults


def with_work(github, name, **options):
    repo = github.repository(name, **options)
    repo.merge("Add paging to the search API", "alice", at="2025-09-10")
    return repo


async def register_and_install(page, owner):
    for button in ("Register on 127.0.0.1", f"Create GitHub App for {owner}", f"Install on {owner}"):
        await page.get_by_role("button", name=button).click()


async def shows(page, heading):
    await expect(page.get_by_role("heading", name=heading)).to_be_visible()


async def links_to_its_digest(page, repo, name):
    link = page.get_by_role("link", name=name, exact=True)
    await expect(link).to_be_visible()
    assert await link.get_attribute("href") == repo.post(f"September 2025 digest: {name}").url


async def test_a_personal_account_without_a_public_address(start, github, page):
    login = github.admin.login
    notes = with_work(github, f"{login}/notes")
    server = await start()
    await page.goto(server.link)
    await shows(page, NO_COMMANDS)
    assert "token" not in page.url

    await register_and_install(page, login)
    await links_to_its_digest(page, notes, f"{login}/notes")
    await shows(page, NO_COMMANDS)
    assert not github.webhooks.deliveries
    assert stat.S_IMODE(server.credentials.stat().st_mode) == 0o600


async def test_an_organisation_with_a_public_address(start, github, page):
    api = with_work(github, "acme/api")
    github.repository("acme/idle")
    server = await start(public=True)
    await page.goto(server.link)
    await page.get_by_label("Organisation").fill("https://github.com/orgs/acme/people")
    await register_and_install(page, "acme")

    await links_to_its_digest(page, api, "acme/api")
    await expect(page.locator(".figures dd")).to_have_text(["2", "2 of 2", "100%"])
    await expect(page.get_by_text(NO_COMMANDS)).to_have_count(0)
    assert [(owner, manifest["name"]) for owner, manifest in github.manifests] == [("acme", "Digestbot acme")]
    assert {delivery.status_code for delivery in github.webhooks.deliveries} == {202}


@pytest.mark.parametrize("github", [{"enterprise": True}], indirect=True)
async def test_enterprise_server_is_chosen_on_the_page_and_remembered(start, github, page):
    api = with_work(github, "acme/api")
    await page.goto((await start(github_api_url=None)).link)
    await expect(page.get_by_role("button", name="Register on github.com")).to_be_visible()
    await page.get_by_text("Using GitHub Enterprise?").click()
    for address in ("not an address", f"{github.url}/acme/api?tab=readme"):
        await page.get_by_label("The address of your GitHub").fill(address)
        await page.get_by_role("button", name="Use this address").click()
        await expect(page.get_by_role("alert")).to_have_count(0 if "/" in address else 1)
    await page.get_by_label("Organisation").fill("@acme")
    await register_and_install(page, "acme")

    await links_to_its_digest(page, api, "acme/api")
    saved = load_settings()
    assert (saved.github_api_url, saved.github_graphql_url) == (github.api_url, github.graphql_url)


async def test_what_was_typed_stays_after_going_back(start, github, page):
    github.repository("acme/api")
    await page.goto((await start()).link)
    await page.get_by_label("Organisation").fill("acme")
    await page.get_by_role("button", name="Register on").click()
    await expect(page.get_by_role("button", name="Create GitHub App for acme")).to_be_visible()
    await page.go_back()
    await expect(page.get_by_label("Organisation")).to_have_value("acme")
    await page.get_by_role("button", name="Register on").click()
    await expect(page.get_by_role("button", name="Create GitHub App for acme")).to_be_visible()


async def test_what_was_typed_stays_after_an_error_which_is_in_view(start, page):
    await page.set_viewport_size(PHONE)
    await page.goto((await start(github_api_url=None)).link)
    await page.get_by_label("Organisation").fill("acme")
    await page.get_by_text("Using GitHub Enterprise?").click()
    await page.get_by_label("The address of your GitHub").fill("not an address")
    await page.get_by_role("button", name="Use this address").click()
    await expect(page.get_by_role("alert")).to_be_in_viewport()
    await expect(page.get_by_label("Organisation")).to_have_value("acme")
    await expect(page.get_by_label("The address of your GitHub")).to_have_value("not an address")


async def test_a_stale_tab_moves_on_once_another_has_registered(start, github, page, owner):
    server = await start()
    await page.goto(server.link)
    await shows(page, "Register your App")
    await owner.open(await owner.create_app(server.link))
    await shows(page, "Install your App")


async def test_the_digest_yml_on_the_page_turns_on_contributor_digests(start, github, page):
    api = with_work(github, "acme/api")
    await page.goto((await start()).link)
    await page.get_by_label("Organisation").fill("acme")
    await register_and_install(page, "acme")
    await links_to_its_digest(page, api, "acme/api")

    hub = github.repository("acme/digests")
    github.repository("acme/.github").write("digest.yml", await page.locator("pre").inner_text())
    await page.get_by_role("button", name="Check and try again").click()
    await expect(page.locator(".posts a.subject")).to_have_text(["acme", "acme/api", "alice in acme"])
    await expect(page.locator("pre")).to_have_count(0)
    assert {post.title for post in hub.posts} == {"September 2025 digest: acme", "September 2025 digest: alice"}


async def test_problems_are_shown_as_text(start, github, page):
    with_work(github, "acme/api").configure("style: <b>a|b</b>")
    with_work(github, "acme/mute", issues=False)
    await page.goto((await start()).link)
    await page.get_by_label("Organisation").fill("acme")
    await register_and_install(page, "acme")

    await expect(page.locator(".installation code", has_text='unknown value "<b>a|b</b>"')).to_have_count(1)
    await expect(page.get_by_text("Issues are off in acme/mute")).to_have_count(1)
    await shows(page, "Nothing is posted yet")


async def test_only_the_browser_that_opened_the_link_gets_in(start, github, page, browser):
    github.repository("acme/api")
    server, other = await start(), await browser.new_page()
    await other.goto(f"{server.url}/setup")
    await shows(other, "This page needs its link")

    await page.goto(server.link)
    await page.get_by_label("Organisation").fill("acme")
    await register_and_install(page, "acme")
    await shows(page, "Nothing is posted yet")
    await other.goto(server.link)
    await shows(other, "This page needs its link")

    await server.stop()
    await expect(page.get_by_role("alert")).to_contain_text("lost touch with the server")


@pytest.mark.parametrize("scheme", ["light", "dark"])
async def test_every_step_is_accessible_and_fits_a_phone(scheme, start, github, page):
    async def check(heading):
        await shows(page, heading)
        assert await serious_findings(page) == []
        assert not await scrolls_sideways(page)

    with_work(github, f"acme/{'unbroken' * 12}")
    with_work(github, "acme/typo").configure("style: breif")
    server = await start()
    await page.set_viewport_size(PHONE)
    await page.emulate_media(color_scheme=scheme)
    await page.goto(f"{server.url}/setup")
    await check("This page needs its link")
    await page.goto(server.link)
    await check("Register your App")
    await page.get_by_label("Organisation").fill("acme")
    for button in ("Register on", "Create GitHub App"):
        await page.get_by_role("button", name=button).click()
    await shows(page, "Install Digestbot acme")
    await page.goto(f"{server.url}/setup")
    await check("Install your App")
    await page.get_by_role("link", name="Install on").click()
    await page.get_by_role("button", name="Install on acme").click()
    await check("1 problem to look at")
