"""The commands about one person, and about another month."""

from tests.rendered import render
from tests.scene import AUGUST, EVERYTHING, OCTOBER, once, text, titles


async def test_me_is_the_commenters_part_of_this_digest(scene):
    api = scene.api()
    scene.repository("web", ("Add dark mode", "bob"))
    await scene.install()
    await scene.say(api.post(), "/digest note For the whole team\n/digest retitle #2 Empty queries work")
    reply = await scene.say(api.post(), "/digest me", "bob")
    assert reply.startswith("September 2025 for bob")
    assert [words in reply for words in ("Empty queries", "paging", "dark", "whole team")] == [True] + [False] * 3
    reply = await scene.say(api.post(), "/digest me", "eve")
    assert reply == "I found no work of yours in September 2025 that can be shown here."


async def test_subscribing_and_opting_out_apply_to_future_digests(scene):
    api, hub = scene.api(), scene.repository("hub")
    scene.may_mention = {"alice"}
    await scene.install(**EVERYTHING)
    await scene.later(minutes=10)
    assert await scene.say(api.post(), "/digest subscribe") == "Future digests about you will mention you."
    await scene.say(api.post(), "/digest subscribe", "carol")
    assert "Digests will not mention you." in await scene.say(api.post(), "/digest unsubscribe", "carol")
    assert "no more digests" in await scene.say(api.post(), "/digest optout", "bob")
    await scene.say(hub.post("alice"), "/digest note Rewritten")
    assert "opted out" in await scene.say(hub.post("bob"), "/digest month 2025-08")

    await scene.bot.go_to(OCTOBER)
    for title, author in (("Add filters", "alice"), ("Add export", "bob"), ("Add themes", "carol")):
        api.merge(title, author)
    await scene.bot.go_to("2025-11-01T09:00")
    assert [post.title for post in scene.github.posts if render(post.body).mentions] == ["October 2025 digest: alice"]
    assert "October 2025 digest: bob" not in titles(hub)
    assert "export" in text(api.post("October"))

    await scene.say(api.post("October"), "/digest optin", "bob")
    assert "export" in text(hub.post("October 2025 digest: bob"))


async def test_a_profile_spans_what_the_thread_may_see(scene):
    api, hub = scene.api(), scene.repository("hub")
    scene.repository("secret", ("Add teleporter", "alice"), visibility="private")
    scene.repository("web").merge("Add dark mode", "alice", at=AUGUST, reviews=["carol", "dave"])
    for number in range(10):
        api.merge(f"Add report on topic{number}", "alice", at=AUGUST, files=["a.py", "tests/test_a.py"])
    await scene.install(hub="hub", digests=["repository", "contributor"])
    await scene.say(api.post(), "/digest optout", "dave")

    reply = await scene.say(api.post(), "/digest profile")
    assert all(words in reply for words in ("12 changes", "acme/web", "August 2025", "September 2025", "carol"))
    assert not any(words in reply for words in ("teleporter", "secret", "dave", "Maintainability"))
    assert "crash" in await scene.say(hub.post("bob"), "/digest profile", "bob")
    assert "no work by octoadmin" in await scene.say(api.post(), "/digest profile @octoadmin")

    await scene.reconfigure(hub="hub", digests=["repository", "contributor"], signals=True)
    assert "Maintainability" in await scene.say(api.post(), "/digest profile alice")


@once
async def test_a_command_that_crashes_holds_up_no_other(scene, monkeypatch, caplog):
    monkeypatch.setattr("bot.app.answer.questions.Profile", None)
    api = scene.api()
    await scene.install()
    reply = await scene.say(api.post(), "/digest profile\n/digest optout")
    assert reply.startswith("Something went wrong with that command.")
    assert "no more digests" in reply
    assert "TypeError" in caplog.text
    caplog.clear()


async def test_another_month_is_posted_once_and_read_back_if_need_be(scene):
    api = scene.repository("api")
    api.merge("Add login", "bob", at="2024-03-10")
    api.merge("Add sorting", "bob", at=AUGUST)
    api.merge("Add paging", "bob", at="2025-09-10")
    await scene.install(digests="contributor")
    post = api.post()
    for _ in range(2):
        assert await scene.say(post, "/digest month August 2025", "bob") == "Here is the August 2025 digest."
    assert "sorting" in text(api.post("August"))
    assert not post.closed
    assert "There is no digest for July 2025" in await scene.say(post, "/digest month 2025-07")

    assert "Someone with write access" in await scene.say(post, "/digest month 2024-03", "bob")
    assert "reading the history of March 2024" in await scene.say(post, "/digest month 2024-03")
    assert "login" in text(api.post("March 2024"))
    assert len(api.posts) == 3
