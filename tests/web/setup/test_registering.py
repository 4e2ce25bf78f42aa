import json

import pytest
import yaml

from bot.config.settings import load_settings
from bot.resources import APP_MANIFEST
from bot.store import installations
from tests.harness import running

CONVERSIONS = "POST /app-manifests/*"


async def manifest_of(visitor, link, **options):
    return json.loads((await visitor.open(link, **options)).attribute('name="manifest" value'))


async def test_the_manifest_asks_for_what_app_yml_does(start, owner):
    manifest, published = await manifest_of(owner, (await start()).link), yaml.safe_load(APP_MANIFEST.read_text())
    for key in ("default_permissions", "default_events", "public"):
        assert manifest[key] == published[key]


@pytest.mark.parametrize(
    ("public_url", "active"), [(None, False), ("http://localhost:3000", False), ("https://bot.test/", True)]
)
async def test_the_webhook_is_on_only_where_github_can_reach_it(public_url, active, start, owner):
    server = await start(github_api_url=None, public_url=public_url)
    link = f"{server.url}/setup?{server.link.partition('?')[2]}"
    hook = (await manifest_of(owner, link))["hook_attributes"]
    assert hook["active"] == active == (hook["url"] == "https://bot.test/webhook")
    assert ("This server has no public address" in (await owner.open(link)).text) != active


async def test_behind_a_proxy_github_returns_to_the_public_address(start, owner):
    server = await start(public_url="https://bot.test/digests")
    assert server.link.startswith("https://bot.test/digests/setup?token=")
    link = server.link.replace("https://bot.test/digests", server.url)
    manifest = await manifest_of(owner, link, headers={"X-Forwarded-Host": "bot.test"})
    assert manifest["redirect_url"] == "https://bot.test/digests/setup/registered"


@pytest.mark.parametrize("ours", [None, "set by the operator"], ids=["GitHub makes none", "WEBHOOK_SECRET is set"])
async def test_github_and_the_server_end_up_with_one_secret(ours, start, owner, github):
    github.generates_secret = ours is not None
    server = await start(public=True, webhook_secret=ours)
    await owner.open(await owner.create_app(server.link))
    assert (
        load_settings().webhook_secret.get_secret_value()
        == github.app.webhook_secret
        == (ours or github.app.webhook_secret)
    )
    github.install("acme")
    await github.webhooks.flush()
    assert {delivery.status_code for delivery in github.webhooks.deliveries} == {202}


async def test_a_secret_that_github_refuses_is_reported(start, owner, github):
    github.faults.fail("PATCH /app/hook/config", 422)
    server = await start(public=True, webhook_secret="set by the operator")
    await owner.open(await owner.create_app(server.link))
    assert "does not have the webhook secret" in (await owner.open(f"{server.url}/setup")).text


@pytest.mark.parametrize("code", ["", "expired", "../app"])
async def test_a_code_that_github_does_not_know_starts_again(code, start, owner):
    server = await start()
    page = await owner.open((await owner.create_app(server.link)).update_query(code=code))
    assert "Start again" in page.text and not server.credentials.exists()
    assert (await owner.open(await owner.create_app(server.link))).status == 200
    assert server.service.settings.configured


async def test_an_outage_at_github_can_be_tried_again(start, owner, github):
    server = await start()
    answer = await owner.create_app(server.link)
    github.faults.fail(CONVERSIONS, 503)
    assert "Try again" in (await owner.open(answer)).text
    await owner.open(answer)
    assert load_settings().configured


async def test_the_key_is_not_lost_when_it_cannot_be_saved(start, owner, github, tmp_path):
    folder = tmp_path / "volume"
    folder.symlink_to(tmp_path / "unmounted")
    server = await start(data_dir=folder, database_url=f"sqlite:///{tmp_path / 'digestbot.db'}")
    answer = await owner.create_app(server.link)
    assert f"cannot be saved in {folder}" in (await owner.open(answer)).text
    (tmp_path / "unmounted").mkdir()
    await owner.open(answer)
    assert load_settings(data_dir=folder).configured and len(github.requests.matching(CONVERSIONS)) == 1


async def test_another_apps_database_is_named_and_left_alone(start, owner, github):
    async with running(load_settings().data_dir) as earlier:
        await earlier.install("acme")
    github.app.id += 1
    server = await start()
    page = await owner.open(await owner.create_app(server.link))
    assert page.status == 409 and "this database belongs to App" in page.text
    assert load_settings().app_id == str(github.app.id)
    assert [found.login for found in await server.service.db.read(installations.every)] == ["acme"]


async def test_an_address_in_the_environment_cannot_be_changed_on_the_page(start, owner, github):
    server = await start()
    page = await owner.open(server.link)
    assert "Enterprise" not in page.text
    form = {"state": page.action.query["state"], "address": "git.test"}
    assert (await owner.open(f"{server.url}/setup/github", form)).status == 403
