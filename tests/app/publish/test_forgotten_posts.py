"""Private work is taken out of posts and replies that the database no longer knows, or that GitHub once denied."""

import pytest
from sqlalchemy import delete, update

from bot.channels import markers
from bot.store import tables
from tests.scene import AUGUST, EVERYTHING, OCTOBER, once, text


async def two_months(scene):
    api, hub = scene.api(), scene.repository("hub")
    lab = scene.repository("lab", ("Add teleporter", "carol"))
    await scene.install(**EVERYTHING)
    await scene.say(hub.post("digest: acme"), "/digest profile carol")
    await scene.say(hub.post("digest: acme"), "/digest unsubscribe")
    await scene.bot.go_to(OCTOBER)
    api.merge("Add filters", "alice")
    await scene.bot.go_to("2025-11-02T10:00")
    return api, hub, lab


def leaks(hub):
    return [writing.body for post in hub.posts for writing in (post, *post.replies) if "teleporter" in writing.body]


async def lose(scene, *statements):
    await scene.bot.service.db.write(lambda connection: [connection.execute(each) for each in statements])


@pytest.mark.parametrize("loss", ["restore", "reinstall", "hub removed and added"])
async def test_forgotten_texts_stay_until_a_source_turns_private(scene, loss):
    api, hub, lab = await two_months(scene)
    september = hub.post("September 2025 digest: acme")
    if loss == "restore":
        await lose(scene, delete(tables.posts), update(tables.repositories).values(searched_at=None))
        await scene.bot.restart()
    elif loss == "reinstall":
        scene.installation.uninstall()
        await scene.later()
        await scene.bot.install("acme")
    else:
        for change in (scene.installation.remove, scene.installation.add):
            change(hub)
            await scene.later()
    assert len(leaks(hub)) == 3
    count = len(scene.github.posts)

    lab.set_visibility("private")
    await scene.later()
    assert leaks(hub) == []
    assert "paging" in text(september) and "paging" in text(api.post("September"))
    assert ["withdrawn" in reply.body for reply in september.replies] == [True, False]
    assert len(scene.github.posts) == count


@once
async def test_a_source_that_went_while_nothing_was_installed_is_withdrawn_and_a_renamed_one_is_not(scene):
    api, hub, lab = await two_months(scene)
    scene.installation.uninstall()
    await scene.later()
    lab.delete()
    api.rename("core")
    await scene.bot.install("acme")
    assert leaks(hub) == []
    assert all("withdrawn" not in body for post in api.posts for body in post.versions)


async def test_a_post_that_is_not_found_once_is_still_retracted(scene):
    scene.api()
    hub, lab = scene.repository("hub"), scene.repository("lab", ("Add teleporter", "carol"))
    await scene.install(hub="hub", digests=["organization"])
    if scene.medium == "issue":
        fault = scene.github.faults.fail("GET */issues/*", 404, times=None)
    else:
        fault = scene.github.faults.run("Discussion", hub.post().delete)
    lab.set_visibility("private")
    await scene.later()
    assert fault.hits and [post.state for post in await scene.bot.rows("posts")] == ["posted"]

    fault.stop()
    await scene.later(days=2)
    assert leaks(hub) == []
    assert [post.state for post in await scene.bot.rows("posts")] == ["posted" if scene.medium == "issue" else "gone"]


@once
async def test_a_transferred_repository_gets_a_draft_from_its_new_owner(scene):
    api, old = scene.api(), scene.repository("drafts", visibility="private")
    new = scene.github.repository("apex/drafts", visibility="private")
    scene.github.repository("apex/.github").configure("drafts: drafts")
    scene.github.install("apex")
    await scene.install(drafts="drafts")
    api.transfer("apex")
    await scene.later()
    await scene.later(hours=2)
    assert (old.post().title, new.post("apex/api").title) == ("Withdrawn", "Draft: September 2025 digest: apex/api")


@once
@pytest.mark.parametrize("marker", ["with sources", "of an earlier release"])
async def test_a_forgotten_post_that_only_counts_private_work_loses_it(scene, marker):
    scene.api()
    hub, lab = scene.repository("hub"), scene.repository("lab")
    for title in ("Add teleporter", "Add warp drive", "Add tractor beam"):
        lab.merge(title, "carol", at=AUGUST)
    await scene.install(hub="hub", digests=["organization"])
    post = hub.post()
    counting = post.body
    assert "lab" not in text(post) and "August" in text(post)
    scene.installation.uninstall()
    await scene.bot.go_to("2026-06-01T10:00")
    if marker == "of an earlier release":
        post.body = markers.mark(markers.unmarked(post.body), markers.key_of(post.body))
    lab.set_visibility("private")
    await scene.bot.install("acme")
    assert post.title == "Withdrawn" and post.body != counting


@once
async def test_a_forgotten_post_that_never_counted_a_private_repository_stays(scene):
    scene.api()
    hub = scene.repository("hub")
    scene.repository("lab", ("Add teleporter", "carol"), visibility="private")
    await scene.install(hub="hub", digests=["organization"])
    versions = list(hub.post().versions)
    scene.installation.uninstall()
    await scene.bot.go_to("2026-06-01T10:00")
    await scene.bot.install("acme")
    assert hub.post().versions == versions
