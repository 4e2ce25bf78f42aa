"""What people chose in comments outlasts the database's memory of it."""

import pytest
from sqlalchemy import delete, update

from bot.store import tables
from tests.scene import EVERYTHING, OCTOBER, SEPTEMBER, once, text


async def reinstall(scene):
    scene.installation.uninstall()
    await scene.later()
    assert not any([await scene.bot.rows(name) for name in ("choices", "corrections", "requests", "replays")])
    scene.installation = await scene.bot.install("acme")


async def remove_and_add(scene, repo):
    for change in (scene.installation.remove, scene.installation.add):
        change(repo)
        await scene.later(hours=1)


async def restore(scene):
    lost = [delete(table) for table in (tables.corrections, tables.choices, tables.requests)]
    older = update(tables.posts).values(fingerprint="older", contents=None)
    await scene.bot.service.db.write(lambda connection: [connection.execute(each) for each in (*lost, older)])
    await scene.bot.restart()


def written_since(posts, before):
    return [body for post in posts for body in post.versions[before.get(post, 0) :]]


@pytest.mark.parametrize("loss", ["reinstall", "removed and added", "restore"])
async def test_choices_are_read_again_before_anything_is_written_and_get_no_second_reply(scene, loss):
    api, hub = scene.api(), scene.repository("hub")
    for title in ("Add yak shaver", "Add zebra engine", "Add owl feeder"):
        api.merge(title, "bob", at=SEPTEMBER)
    await scene.install([api, hub], **EVERYTHING)
    post = api.post()
    await scene.say(post, "/digest hide #3 #5\n/digest note We were at the summit\n/digest retitle #1 Pages")
    await scene.say(post, "/digest show #5")
    await scene.say(hub.post("digest: acme"), "/digest hide api#4")
    await scene.say(post, "/digest optout\n/digest hide #2\n/digest note Mine\n/digest why #2 Users asked.", "bob")
    post.comment("Thanks!", "alice").edit("/digest note Forged", by=scene.github.admin)
    post.comment("/digest nite", "alice").edit("/digest move #5 docs")
    await scene.later(hours=1)
    shown, replies = text(post), len(post.replies)
    before = {each: len(each.versions) for each in scene.github.posts}
    assert "summit" in shown and "owl" in shown and "Users asked" in shown

    await {"reinstall": reinstall, "restore": restore}.get(loss, lambda scene: remove_and_add(scene, api))(scene)
    assert "nothing has changed" in await scene.say(post, "/digest regenerate")
    assert (text(post), len(post.replies)) == (shown, replies + 1)
    assert not [body for body in written_since(scene.github.posts, before) if "yak" in body or "zebra" in body]
    await scene.bot.go_to(OCTOBER)
    api.merge("Add filters", "bob")
    await scene.bot.go_to("2025-11-01T10:00")
    assert [each.title for each in hub.posts if "October" in each.title] == ["October 2025 digest: acme"]


@once
async def test_an_adopted_post_shows_no_more_than_it_did_though_the_command_is_gone(scene):
    api = scene.api()
    await scene.install()
    post = api.post()
    await scene.say(post, "/digest hide #2")
    post.comments[0].delete()
    await reinstall(scene)
    await scene.say(post, "/digest regenerate")
    assert not any("crash" in body for body in post.versions[1:])
    await scene.later(hours=1)
    await scene.say(post, "/digest show #2")
    assert "crash" in text(post)


@once
async def test_the_corrections_of_a_writer_who_has_left_still_count(scene):
    api = scene.api()
    await scene.install()
    post = api.post()
    await scene.say(post, "/digest retitle #2 Mend searching\n/digest note A calm month.")
    api.grant("alice", "read")
    assert "needs write access" in await scene.say(post, "/digest note I have left.")
    await reinstall(scene)
    assert "calm" in text(post) and "Mend searching" in text(post) and "crash" not in text(post)


@once
async def test_a_hide_under_a_quarter_holds_for_its_month_though_the_quarter_is_not_on_record(scene):
    api = scene.api()
    await scene.install(schedule=["quarterly"])
    await scene.say(api.post(), "/digest hide #2")
    scene.installation.uninstall()
    await scene.bot.restart(history_months=1)
    await scene.install(schedule=["monthly"])
    assert "paging" in text(api.post("September")) and "crash" not in "".join(api.post("September").versions)


@once
async def test_a_withdrawn_digest_stays_so_until_it_is_asked_for(scene):
    hub, lab = scene.repository("hub"), scene.repository("lab", ("Add teleporter", "carol"))
    await scene.install(hub="hub", digests=["contributor"])
    post = hub.post()
    await scene.bot.go_to(OCTOBER)
    lab.set_visibility("private")
    await scene.later()
    scene.installation.uninstall()
    lab.set_visibility("public")
    await scene.bot.install("acme")
    assert [each.title for each in hub.posts] == ["Withdrawn"]
    lab.merge("Add warp drive", "carol")
    await scene.bot.go_to("2025-11-01T10:00")
    await scene.say(hub.post("October"), "/digest month 2025-09")
    assert "teleporter" in text(post) and len(hub.posts) == 2


@once
async def test_nothing_is_posted_while_an_opt_out_may_still_be_found(scene):
    api, web = scene.api(), scene.repository("web")
    await scene.install(digests=["repository", "contributor"])
    await scene.say(api.post("acme/api"), "/digest optout", "bob")
    scene.installation.uninstall()
    web.merge("Add dark mode", "bob", at=SEPTEMBER)
    fault = scene.github.faults.fail("GET */api/issues", 502, times=None)
    scene.github.install("acme")
    await scene.bot.settle(failing=True)
    fault.stop()
    await scene.later(days=1)
    assert fault.hits and [post.title for post in web.posts] == ["September 2025 digest: acme/web"]
