"""What happens to posts, repositories, people and installations afterwards."""

import asyncio
from threading import Event

import pytest
from sqlalchemy import event

from bot.app import plan
from bot.app.outdated_posts import replan
from bot.store.tables import metadata
from tests.scene import EVERYTHING, OCTOBER, text, titles

LATE = {"title": "Add filters", "author": "bob", "at": "2025-09-30"}


async def test_edits_by_hand_last_until_someone_regenerates(scene):
    api, web = scene.api(), scene.repository("web", ("Add dark mode", "alice"))
    await scene.install()
    api.post().edit(api.post().body.replace("paging", "pagination"))
    web.post().edit(title="Autumn news")
    api.merge(**LATE)
    web.merge(**LATE)
    assert await scene.writes_in(seconds=1) == []

    assert "edited it by hand" in await scene.say(api.post(), "/digest hide #2")
    assert "pagination" in text(api.post())
    assert "Added #4" in await scene.say(api.post(), "/digest regenerate")
    assert [word in text(api.post()) for word in ("pagination", "crash", "filters")] == [False, False, True]


async def test_deleted_transferred_locked_and_closed_posts_cause_no_second_post_or_retry(scene):
    names = ("deleted", "transferred", "locked", "closed")
    repos, elsewhere = [scene.repository(name, ("Add paging", "alice")) for name in names], scene.repository("else")
    await scene.install()
    deleted, transferred, locked, closed = (repo.post() for repo in repos)
    deleted.delete()
    moved = transferred.transfer(elsewhere)
    locked.lock()
    closed.close()
    for repo in repos:
        repo.merge(**LATE)
    assert await scene.say(locked, "/digest note Hello") is None
    assert await scene.say(moved, "/digest regenerate") is None

    await scene.bot.restart()
    assert await scene.writes_in(days=2) == []
    assert set(scene.github.posts) == {moved, locked, closed}
    assert ("Hello" in text(locked), "filters" in text(closed), closed.closed) == (True, True, True)

    repos[0].merge("Add export", "alice")
    await scene.bot.go_to("2025-11-01T09:00")
    assert titles(repos[0]) == ["October 2025 digest: acme/deleted"]
    await scene.say(repos[0].post(), "/digest month 2025-09")
    assert "filters" in text(repos[0].post("September"))


async def test_renames_keep_one_history_and_one_post(scene):
    api, hub = scene.api(visibility="private"), scene.repository("hub", visibility="private")
    await scene.install(**EVERYTHING, include_private=True)
    await scene.bot.go_to(OCTOBER)
    api.merge("Add filters", "alice")
    api.rename("core")
    hub.rename("news")
    await scene.later()
    scene.github.user("alice").rename("alicia")
    scene.github.organization("acme").rename("apex")
    scene.github.user("alice")
    await scene.later()
    api.merge("Add export", "alicia")
    api.merge("Fix sorting", "bob")
    await scene.later()
    scene.github.user("bob").delete()
    await scene.bot.go_to("2025-11-01T09:00")

    assert titles(api) == [f"{month} 2025 digest: apex/core" for month in ("October", "September")]
    assert "3 pull requests" in text(api.post("October"))
    assert [title for title in titles(hub) if "October" in title] == [
        "October 2025 digest: alicia",
        "October 2025 digest: apex",
    ]
    assert all("withdrawn" not in body for post in hub.posts for body in post.versions)
    assert "Retitled #1" in await scene.say(api.post("September"), "/digest retitle api#1 Pages", "alicia")


async def test_a_transferred_repository_keeps_its_post_and_an_archived_one_rests(scene):
    api, web = scene.api(), scene.repository("web", ("Add dark mode", "alice"))
    scene.github.repository("apex/.github").configure(f"post_as: {scene.medium}")
    scene.github.install("apex")
    await scene.install()
    web.merge(**LATE)
    web.archive()
    api.transfer("apex")
    await scene.later()
    await scene.later(hours=2)
    assert titles(api) == ["September 2025 digest: apex/api"]
    assert await scene.writes_in(hours=2) == []

    web.unarchive()
    await scene.later()
    assert "filters" in text(web.post())


async def test_a_suspended_installation_is_left_alone_and_catches_up(scene):
    api = scene.api()
    await scene.install()
    scene.installation.suspend()
    await scene.later()
    await scene.bot.go_to(OCTOBER)
    api.merge("Add filters", "alice")
    assert await scene.writes_in(days=25) == []

    scene.installation.unsuspend()
    await scene.later()
    assert "filters" in text(api.post("October"))


async def test_uninstalling_deletes_the_data_and_leaves_the_posts(scene, model):
    await scene.bot.restart(**model.settings)
    api = scene.api()
    await scene.install()
    await scene.say(api.post(), "/digest hide #2\n/digest subscribe\n/digest note Hello")
    scene.installation.uninstall()
    await scene.later()

    assert {name for name in metadata.tables if await scene.bot.rows(name)} == {"meta", "events", "jobs"}
    assert not any(event.hint for event in await scene.bot.rows("events"))
    assert not any(job.installation_id for job in await scene.bot.rows("jobs"))
    assert "Hello" in text(api.post())


@pytest.mark.parametrize("scene", ["discussion"], indirect=True)
async def test_a_plan_that_a_transfer_overtakes_does_not_keep_the_post_from_its_new_owner(scene, monkeypatch):
    if scene.bot.service.db.file:
        pytest.skip("only on PostgreSQL can one transaction overtake another")
    api = scene.api()
    scene.github.repository("apex/.github").configure(f"post_as: {scene.medium}")
    apex = scene.github.install("apex")
    await scene.install()
    checked, transferred, stored = Event(), Event(), Event()
    add_posts = plan.add_posts

    def in_order(connection, plan, now):
        """The former owner has checked that the repository is its own, and adds its posts after the transfer."""
        if api.id in plan.repos and plan.installed.id != apex.id:
            checked.set()
            assert transferred.wait(60)
            event.listen(connection, "commit", lambda _: stored.set())
        elif api.id in plan.repos:
            transferred.set()
            assert stored.wait(60)
        add_posts(connection, plan, now)

    monkeypatch.setattr(plan, "add_posts", in_order)
    await scene.bot.service.db.write(replan, scene.installation.id, scene.bot.now())
    assert await asyncio.to_thread(checked.wait, 60)
    api.transfer("apex")
    await scene.later()
    await scene.later(hours=2)
    assert titles(api) == ["September 2025 digest: apex/api"]
