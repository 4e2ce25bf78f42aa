from sqlalchemy import delete

from bot.store import tables
from tests.scene import once, text


async def test_comments_are_answered_once_without_webhooks(scene):
    api = scene.api()
    await scene.install()
    post, scene.github.webhooks.enabled = api.post(), False
    first = post.comment("/digest hide #2", "alice")
    await scene.later(seconds=61)
    assert len(post.replies) == 1 and "empty query" not in text(post)

    in_thread = {"reply_to": first} if scene.medium == "discussion" else {}
    post.comment(f"On second look, @{scene.github.app.slug} what changed in search?", "bob", **in_thread)
    await scene.later(seconds=61)
    first.edit("/digest show #2")
    await scene.later(seconds=61)
    assert len(post.replies) == 3 and "empty query" in text(post)

    await scene.bot.service.db.write(lambda connection: connection.execute(delete(tables.requests)))
    await scene.bot.restart()
    await scene.later(minutes=5)
    assert len(post.replies) == 3


@once
async def test_a_quiet_minute_costs_one_request_and_an_upgrade_answers_nothing_old(scene):
    api = scene.api()
    await scene.install()
    await scene.say(api.post(), "/digest me")
    await scene.later(seconds=61)
    scene.github.requests.clear()
    await scene.later(seconds=61)
    assert len(scene.github.requests) == 1

    await scene.bot.service.db.write(
        lambda connection: connection.execute(delete(tables.meta).filter_by(key="listening_since"))
    )
    await scene.bot.stop()
    scene.github.webhooks.enabled = False
    api.post().comment("/digest help", "alice")
    scene.github.clock.advance(hours=1)
    await scene.bot.start()
    await scene.later(minutes=2)
    assert len(api.post().replies) == 1
