"""Who is obeyed, and who is answered."""

from tests.scene import once, text

REFUSAL = "That command needs write access to this repository. /digest help lists those that anyone may use."
GUARDED = (
    *("regenerate brief", "move #1 fix", "hide #1", "show #1", "highlight #1", "retitle #1 Mine", "credit #1 bob"),
    *("group #1 #2", "ungroup #1", "note Mine", "publish", "month 2025-08", "profile alice"),
)


async def test_others_change_nothing_and_cannot_flood_a_thread(scene):
    api = scene.api(collaborators={"alice": "write", "eve": "triage"})
    await scene.install(digests=["repository", "contributor"])
    post = api.post("acme/api")
    everything = "\n".join(f"/digest {command}" for command in GUARDED)
    assert await scene.say(post, everything, "eve") == REFUSAL
    assert await scene.say(api.post("alice"), everything, "bob") == REFUSAL
    assert await scene.say(api.post("bob"), "/digest profile alice\n/digest publish", "bob") == REFUSAL
    assert await scene.bot.rows("corrections") == await scene.bot.rows("choices") == []

    for _ in range(4):
        post.comment("/digest regenerate", "eve")
    assert len(await scene.writes_in(seconds=1)) == 2
    for number in range(25):
        post.comment("/digest help", f"stranger{number}")
    await scene.later()
    assert len(post.replies) == 20
    assert [len(each.versions) for each in api.posts] == [1, 1, 1]

    assert await scene.say(post, "/digest optout", "bob") is None
    assert await scene.say(post, "/digest profile bob") == "bob has opted out of digests and profiles."


@once
async def test_past_their_limit_a_contributors_wishes_take_effect_together(scene, monkeypatch):
    monkeypatch.setattr("bot.app.commands.conversation._DAILY_FOR_ONE", {"subject": 1})
    api = scene.api()
    await scene.install(digests="contributor")
    post = api.post("bob")
    assert "nothing has changed" in await scene.say(post, "/digest regenerate", "bob")
    for word in ("one", "two", "three"):
        assert await scene.say(post, f"/digest note Take {word}", "bob") is None
    assert len(post.versions) == 1
    assert len(await scene.writes_in(minutes=16)) == 1
    assert "Take three" in text(post)


async def test_only_a_persons_own_words_on_a_digest_are_commands(scene):
    api = scene.api()
    await scene.install()
    post = api.post()
    help_text = await scene.bot.say(post, "/digest help", "bob")
    scene.github.requests.clear()
    post.comment(help_text, scene.github.bot)
    post.comment("/digest note Mine", "tidy[bot]")
    post.comment("> /digest note Quoted\n\n```\n/digest note Code\n```", "alice")
    post.comment("Thanks!", "alice").edit("/digest note Forged", by=scene.github.admin)
    getattr(api, f"open_{scene.medium}")("A question").comment("/digest note Elsewhere", "alice")
    await scene.later()
    assert scene.github.requests.writes == []

    typo = post.comment("/digest nite Hello", "alice")
    await scene.later()
    scene.github.webhooks.duplicate(f"{scene.medium}_comment")
    typo.edit("/digest note Hello")
    await scene.later()
    assert (len(post.replies), "Hello" in text(post)) == (4, True)


async def test_a_reply_goes_to_the_thread_of_its_command(scene):
    api = scene.api()
    await scene.install()
    post = api.post()
    top, other = post.comment("Is this right?", "bob"), post.comment("/digest subscribe", "bob")
    await scene.later()
    await scene.say(post, "/digest note Yes", reply_to=top)
    assert [reply.parent for reply in post.replies] == ([other, top] if scene.medium == "discussion" else [None, None])

    post.comment("/digest note Gone at once", "alice").delete()
    await scene.later()
    assert len(post.replies) == 3
