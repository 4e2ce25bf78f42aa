"""The real app's whole story, with every REST call and webhook checked against GitHub's descriptions."""

import pytest

from tests.contract.conformance import answer_problems, payload_problems, request_problems, require_none
from tests.fake_github import Clock, FakeGitHub
from tests.harness import NOW, running

ANY_STORY = {
    "GET /app",
    "GET /app/installations",
    "GET /app/installations/{installation_id}",
    "POST /app/installations/{installation_id}/access_tokens",
    "GET /app/hook/deliveries",
    "GET /app/hook/deliveries/{delivery_id}",
    "GET /installation/repositories",
    "GET /users/{username}",
    "GET /user/{account_id}",
    "GET /collaborators/{username}/permission",
    "GET /commits/{ref}",
    "GET /pulls/{pull_number}/files",
    "GET /labels/{name}",
    "POST /labels",
}
CALLS = {
    "issue": {
        "GET /issues",
        "POST /issues",
        "GET /issues/{issue_number}",
        "PATCH /issues/{issue_number}",
        "GET /issues/{issue_number}/comments",
        "POST /issues/{issue_number}/comments",
        "PATCH /issues/comments/{comment_id}",
        "POST /issues/comments/{comment_id}/reactions",
    },
    "discussion": {
        "CreateDiscussion",
        "UpdateDiscussion",
        "CloseDiscussion",
        "AddLabel",
        "AddReaction",
        "AddDiscussionComment",
        "UpdateDiscussionComment",
        "DiscussionReplies",
    },
}


async def play(bot, github, medium):
    api, web, hub = (
        github.repository(f"acme/{name}", collaborators={"bob": "write"}) for name in ("api", "web", "hub")
    )
    github.repository("acme/.github").configure(f"post_as: {medium}\nhub: hub\ndigests: [repository, contributor]")
    api.merge("Start the service", "bob", at="2020-01-01")
    pull = api.merge("Add paging", "alice", at="2025-09-10", reviews=["bob"], closes=["Slow search"])
    api.push("Tune the cache", "bob", at="2025-09-11")
    web.merge("Import the icons", "alice", at="2025-09-12", files=[f"icons/{n}.svg" for n in range(101)])
    github.faults.timeout("MoreFiles", times=None)
    github.user("cy")
    await bot.install()

    for fault in ("POST */comments", "addDiscussionComment"):
        github.faults.disconnect(fault, after=True)
    await bot.say(api.post("September"), f"/digest credit #{pull.number} cy", "bob")
    github.webhooks.drop()
    hub.post("digest: alice").comment("/digest me", "alice")
    await bot.wait(minutes=16)
    web.set_visibility("private")
    api.merge("Add sorting", "alice")
    await bot.settle()
    await bot.go_to("2025-11-01T09:00")


@pytest.mark.parametrize("medium", CALLS)
async def test_everything_that_passes_between_the_app_and_the_fake(tmp_path, medium):
    github = FakeGitHub(clock=Clock(NOW), web_url="https://github.com", keep_answers=True)
    async with running(tmp_path, github=github) as bot:
        await play(bot, github, medium)

    made = {
        call.name if call.is_graphql else f"{call.method} {call.route.removeprefix('/repos/{owner}/{repo}')}"
        for call in github.requests
    }
    assert (ANY_STORY | CALLS[medium]) - made == set()
    rest = github.requests.matching(lambda call: not call.is_graphql)
    require_none(problem for call in rest for problem in request_problems(call))
    require_none(problem for call in rest if not call.fault for problem in answer_problems(call))
    require_none(problem for delivery in github.webhooks.deliveries for problem in payload_problems(delivery))
