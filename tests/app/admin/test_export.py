"""--from-app."""

import json

import pytest


@pytest.fixture
async def api(bot, github):
    api = github.repository("acme/api")
    api.merge("Add paging", "alice", at="2025-09-10", reviews=["bob"])
    api.merge("Fix a crash", "bob", at="2025-09-11")
    for name, visibility in (("vault", "private"), ("intranet", "internal")):
        github.repository(f"acme/{name}", visibility=visibility).merge("Add moonshot", "mallory", at="2025-09-12")
    await bot.install("acme")
    return api


@pytest.fixture
def build(operator, tmp_path):
    async def run(*options):
        ran = await operator("site", "--from-app", "ACME", "--out", out := tmp_path / "site", *options)
        assert ran.code == 0, ran.err
        return {str(file.relative_to(out)): file.read_text("utf-8") for file in out.rglob("*") if file.is_file()}

    return run


async def test_only_public_work_unless_asked(api, build):
    secrets = ("vault", "intranet", "moonshot", "mallory")
    everything = repr(await build("--include-private"))
    assert all(word in everything for word in secrets)
    public = repr(await build())
    assert "paging" in public and not any(word in public for word in secrets)


async def test_opt_outs_and_corrections_are_honoured(bot, api, build):
    assert any("bob" in path for path in await build())
    await bot.say(api.post("September"), "/digest optout", "bob")
    await bot.say(api.post("September"), "/digest retitle #1 Add cursors")
    pages = await build()
    assert any("alice" in path for path in pages) and not any("bob" in path for path in pages)
    assert "cursors" in repr(pages) and "crash" in repr(pages)


async def test_an_unknown_organisation(api, operator, tmp_path):
    assert (await operator("site", "--from-app", "acne", "--out", tmp_path / "site")).refused("choose one of acme")


async def test_a_preview_has_the_corrections_and_only_public_work(bot, api, operator):
    await bot.say(api.post("September"), "/digest retitle #1 Add cursors")
    preview = "preview", "--from-app", "acme", "--period", "2025-W37"
    public = (await operator(*preview)).out
    assert "cursors" in public and "moonshot" not in public
    assert "moonshot" in (await operator(*preview, "--include-private")).out


async def test_a_packet_has_reviews_unless_its_subject_opted_out(bot, api, operator):
    profile = "profile", "--from-app", "acme", "--contributor", "bob", "--period", "2025-H2"
    packet = json.loads((await operator(*profile, "--format", "json")).out)
    assert [(each["person"]["login"], each["reviewed"]) for each in packet["helped"]] == [("alice", ["acme/api#1"])]
    assert [each["changes"] for each in packet["highlights"]] == [["acme/api#2"]]
    await bot.say(api.post("September"), "/digest optout", "bob")
    assert (await operator(*profile)).refused("opted out")
