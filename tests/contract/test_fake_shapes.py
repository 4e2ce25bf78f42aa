"""The fake's answers and webhooks have GitHub's shapes, with no field that GitHub lacks."""

from tests.contract.conformance import answer_problems, payload_problems, request_problems, require_none
from tests.fake_github import FakeGitHub
from tests.fake_github.api.rest import ROUTES
from tests.fake_github.testing import connected


def act_out_everything(github):
    repo = github.repository("acme/api")
    installation = github.install("acme")
    other = github.repository("acme/web", visibility="private")
    pull = repo.merge("Add paging", labels=["feature"], assignees=["bob"], closes=["Slow lists"], method="merge")
    pull.edit(title="Page the lists", labels=["api"])
    repo.merge("Fix paging", None)
    repo.reject("Rewrite it all")
    repo.push("Tidy", "No Account <no@account.test>")
    repo.force_push()
    repo.release("v1.0")
    for post in repo.open_issue("A digest", "Text"), repo.open_discussion("A digest", "Text"):
        comment = post.comment("In a thread", reply_to=post.comment("Hello", github.bot))
        comment.edit("Edited")
        comment.delete()
    repo.rename("service")
    repo.set_visibility("internal")
    repo.set_visibility("public")
    repo.set_default_branch("trunk")
    repo.archive()
    repo.unarchive()
    repo.owner.rename("acme-labs")
    installation.remove(other)
    github.install("globex")
    repo.transfer("globex")
    installation.suspend()
    installation.unsuspend()
    installation.accept_permissions()
    installation.uninstall()


async def test_webhook_payloads():
    async with FakeGitHub() as github:
        github.webhooks.url = f"{github.url}/nowhere"
        github.webhooks.hold()
        act_out_everything(github)
    held = github.webhooks.held
    assert {each.event for each in held} == {*github.app.events, "installation", "installation_repositories"}
    require_none(problem for each in held for problem in payload_problems(each))


async def test_rest_answers():
    async with connected(keep_answers=True) as (github, api):
        repo = api.repo
        github.webhooks.url = f"{github.url}/nowhere"
        github.manifest_codes["code"] = {"name": "Digestbot"}
        github.webhooks.drop(times=9)
        pull = repo.merge("Add paging")
        issue = repo.open_issue("A digest", labels=["digest"])
        names = {"owner": "acme", "repo": "api", "username": "alice", "name": "digest", "code": "code"}
        names |= {"ref": repo.head.sha, "issue_number": issue.number, "comment_id": issue.comment("Hello").id}
        names |= {"installation_id": repo.installation.id, "delivery_id": github.webhooks.deliveries[0].id}
        names |= {"pull_number": pull.number, "account_id": pull.author.id, "tree_sha": repo.head.sha}
        names |= {"basehead": "HEAD...HEAD"}
        bodies = {
            "POST issues": {"title": "New"},
            "PATCH {issue_number}": {"state": "closed"},
            "POST comments": {"body": "Hello"},
            "PATCH {comment_id}": {"body": "Again"},
            "POST reactions": {"content": "eyes"},
            "PATCH config": {"secret": "new"},
        }
        for method, route, _ in ROUTES:
            body = bodies.get(f"{method} {route.rpartition('/')[2]}")
            if method == "POST" and route.endswith("/labels"):
                body = {"labels": ["bug"]} if "issues" in route else {"name": "new"}
            query = "?state=all" if (method, route[-7:]) == ("GET", "/issues") else ""
            as_app = route.startswith("/app") or route.endswith("/installation")
            answer = await api.rest(method, route.format(**names) + query, body, token=api.jwt() if as_app else None)
            assert answer.status < 300, (method, route, answer)
    calls = github.requests.matching(lambda call: call.route != "unknown")
    require_none(each for call in calls for each in (*request_problems(call), *answer_problems(call)))


async def test_a_departure_from_the_description_would_be_noticed():
    async with connected(keep_answers=True) as (github, api):
        await api.rest("POST", "/repos/acme/api/issues?draft=1", {"title": "New", "colour": "red"})
    [call] = github.requests
    call.answer["number"] = "one"
    problems = "\n".join([*request_problems(call), *answer_problems(call)])
    assert all(cause in problems for cause in ("parameter draft", "$.colour", "$.number"))
