"""GitHub's example payloads, signed and sent to the real /webhook."""

import pytest

from bot.github.webhook_payloads import JOBS
from tests.contract import published
from tests.harness import running

INSTALLATION = {"id": 1, "node_id": "I_1"}


@pytest.fixture
async def bot(tmp_path):
    async with running(tmp_path) as bot:
        yield bot


async def stored(bot, payloads):
    """Which of these (event, payload) pairs the app kept. Each must be answered 2xx."""
    deliveries = [bot.github.webhooks.send(event, payload) for event, payload in payloads]
    await bot.settle()
    assert {each.status_code for each in deliveries} == {202}
    kept = {row.delivery for row in await bot.rows("events")}
    return [each for each in deliveries if each.guid in kept]


def examples(*events):
    """As an App gets them: many were captured from a repository's own webhook, and name no installation."""
    return [
        (event, {"installation": INSTALLATION} | example)
        for event in events
        for example in published.webhook_examples()[event]
    ]


async def test_every_example_is_accepted_and_only_news_is_kept(bot):
    kept = await stored(bot, examples(*published.webhook_examples()))
    assert {each.event for each in kept} == {
        "installation",
        "installation_repositories",
        "push",
        "release",
        "repository",
    }
    assert {each.payload["ref"] for each in kept if each.event == "push"} == {"refs/heads/master"}


async def test_the_examples_as_published_are_accepted(bot):
    used = [(event, each) for event, listed in published.webhook_examples().items() if event in JOBS for each in listed]
    assert await stored(bot, used)


async def test_a_pull_request_is_news_once_it_is_merged(bot):
    """No published example is of a merged one."""
    merged = [
        (event, payload | {"pull_request": payload["pull_request"] | {"merged": True}})
        for event, payload in examples("pull_request")
    ]
    assert {each.payload["action"] for each in await stored(bot, merged)} == {"closed", "labeled", "unlabeled"}


async def test_a_comment_is_kept_when_it_holds_a_command(bot):
    def under_a_post(event, payload):
        thread = event.removesuffix("_comment")
        post = payload[thread] | {"user": payload[thread]["user"] | {"type": "Bot"}}
        return event, payload | {thread: post, "comment": payload["comment"] | {"body": "/digest help"}}

    commands = [under_a_post(*example) for example in examples("issue_comment", "discussion_comment")]
    assert {each.name for each in await stored(bot, commands)} == {
        f"{event}_comment.{action}" for event in ("issue", "discussion") for action in ("created", "edited")
    }
