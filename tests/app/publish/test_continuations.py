"""Past GitHub's limit on a post's size, its lists go on in comments."""

import re

import pytest
from sqlalchemy import delete, update

from bot.app.digests import post as post_text
from bot.store import tables
from tests.app.sync.test_reading_again import as_just_migrated
from tests.scene import SEPTEMBER, once

COUNT = 100


@pytest.fixture(autouse=True)
def small_posts(monkeypatch):
    monkeypatch.setattr(post_text, "LIMIT", 4000)


def busy(scene, name="api"):
    work = ((f"Fix the reading of field{n} in {name}", "alice" if n else "bob") for n in range(COUNT))
    return scene.repository(name, *work)


def continuations(post):
    return [reply for reply in post.replies if re.search(r"\+\d+ \w+ -->$", reply.body)]


def listed(post):
    """How many changes it links to."""
    return len(set(re.findall(r"/pull/\d+", "".join(each.body for each in (post, *continuations(post))))))


async def test_comments_are_made_once_follow_corrections_and_go_when_not_needed(scene):
    api = busy(scene)
    lost = scene.github.faults.disconnect(scene.reply, after=True)
    await scene.install()
    post = api.post()
    first = continuations(post)
    assert (listed(post), lost.hits) == (COUNT, 1)
    assert len({each.body for each in first}) == len(first) > 1
    assert await scene.writes_in(hours=2) == []

    [number] = re.findall(r"/pull/(\d+)", first[-1].body)[-1:]
    await scene.say(post, f"/digest hide #{number}")
    assert (f"/pull/{number})" in first[-1].body, listed(post)) == (False, COUNT - 1)
    assert continuations(post) == first

    await scene.reconfigure(ignore={"authors": ["alice"]})
    assert (listed(post), continuations(post)) == (1, [])


@once
async def test_a_comment_that_someone_edited_waits_for_regenerate(scene):
    api = busy(scene)
    await scene.install()
    comment = continuations(api.post())[0]
    comment.edit(f"Ours.\n{comment.body}", by=scene.github.admin)
    api.merge("Add paging", at=SEPTEMBER)
    await scene.later()
    assert comment.body.startswith("Ours.")
    await scene.say(api.post(), "/digest regenerate")
    assert (comment.body.startswith("Ours."), listed(api.post())) == (False, COUNT + 1)


@pytest.mark.parametrize("edited", [False, True])
async def test_a_draft_is_published_with_its_comments(scene, edited):
    api, drafts = busy(scene), scene.repository("drafts", visibility="private")
    await scene.install(drafts="drafts")
    if edited:
        drafts.post().edit(f"Ours.\n\n{drafts.post().body}")
    scene.github.faults.fail(scene.reply, 502)
    drafts.post().comment("/digest publish", "alice")
    await scene.later()
    assert listed(drafts.post()) == listed(api.post()) == COUNT


@pytest.mark.parametrize("forgotten", [False, True])
@pytest.mark.parametrize("other_work", [False, True])
async def test_they_are_retracted_with_their_post(scene, forgotten, other_work):
    lab, hub = busy(scene, "lab"), scene.repository("hub")
    if other_work:
        scene.api()
    await scene.install(hub="hub", digests=["organization"])
    post = hub.post()
    assert "lab" in continuations(post)[0].body
    if forgotten:
        await scene.bot.go_to("2025-11-02T10:00")
        losses = delete(tables.posts), update(tables.repositories).values(searched_at=None)
        await scene.bot.service.db.write(lambda connection: [connection.execute(each) for each in losses])
        await scene.bot.restart()
    lab.set_visibility("private")
    await scene.later()
    assert post.replies == []
    assert ("lab" in post.body, "paging" in post.body) == (False, other_work)


@once
async def test_an_upgrade_adds_none_until_someone_gives_a_command(scene, monkeypatch):
    api = busy(scene)
    api.release("v1.0.0", at="2025-09-20")
    with monkeypatch.context() as older_version:
        older_version.setattr("bot.app.target.MOST_COMMENTS", 0)
        await scene.install()
    post = api.post()

    def upgrade(connection):
        as_just_migrated(connection)
        connection.execute(update(tables.posts).values(fingerprint="of an older writer"))
        connection.execute(update(tables.changes).values(released_in=None, released_at=None, release_known=None))

    await scene.bot.service.db.write(upgrade)
    await scene.later(hours=2)
    await scene.reconfigure(hour=8)
    assert (scene.github.posts, post.replies) == ([post], [])

    post.comment("/digest note Read on.", "alice")
    await scene.later()
    assert listed(post) >= COUNT
