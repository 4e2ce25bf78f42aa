"""A security fix is told only once users can have it, or a writer says so."""

import pytest

from tests.fake_slack import FakeSlack
from tests.harness import running

GHSA = "GHSA-2c3f-4g5h-6jmp"


@pytest.mark.parametrize("how", ["release", "command"])
async def test_the_post_follows_when_a_fix_may_be_told_and_never_quotes_the_exploit(tmp_path, how):
    async with FakeSlack() as slack, running(tmp_path, channels={"all": slack.channel("all")}) as bot:
        api = bot.github.repository("acme/api")
        api.configure("send: [all]\n")
        api.merge("Add search", at="2025-08-10")
        api.release("v1.0.0", at="2025-08-11")
        fix = api.merge("Fix session check", at="2025-09-29", body=f"Fixes {GHSA}. Anyone can log in with no token.")
        await bot.install()
        post = api.post("September")
        assert "Fix session check" in post.body
        assert not any(secret in post.body + slack.messages["all"][0].text for secret in ("GHSA", "Security", "token"))

        if how == "release":
            bot.github.clock.advance(minutes=5)
            api.release("v1.0.1")
            await bot.settle()
        else:
            await bot.say(post, f"/digest move #{fix.number} security")
        assert GHSA in post.body
        assert "token" not in post.body
