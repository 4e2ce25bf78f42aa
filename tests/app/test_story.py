"""The main job from end to end."""


async def test_install_post_merge_regenerate(bot, github):
    api = github.repository("acme/api", collaborators={"alice": "write"})
    api.merge("Add paging to the search endpoint", "alice", at="2025-09-10", reviews=["bob"], closes=["Slow search"])
    fix = api.merge("Fix crash on empty query", "bob", at="2025-09-12", labels=["bug"])
    api.push("Update the install guide", "bob", at="2025-09-20")
    api.merge("Add an old thing", "alice", at="2025-08-10")
    await bot.install("acme")

    [post] = github.posts
    assert post.title == "September 2025 digest: acme/api"
    assert post.label_names == ["digest"]
    assert "3 changes" in post.body
    assert "old thing" not in post.body

    github.webhooks.enabled = False
    fix.edit(title="Fix crash on a blank query", by="alice")
    github.webhooks.enabled = True
    reply = await bot.say(post, "/digest regenerate", "alice")

    assert post.comments[0].reactions == ["eyes"]
    assert "blank query" in post.body
    assert f"Updated [`#{fix.number}`]" in reply
    assert "nothing has changed" in await bot.say(post, "/digest regenerate", "alice")
    assert github.posts == [post]
