"""Replays the steps of action.yml as a runner would, against the fake GitHub.

They use the installed `digestbot`. With ACTION_INSTALLS set, as .ci/check-package does, they install their own.
"""

import asyncio
import json
import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from tests.fake_model import Http

ROOT = Path(__file__).parents[3]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))


@pytest.fixture
def github(lone_github):
    return lone_github


@pytest.fixture
def api(github):
    api = github.repository("acme/api", discussions=True, collaborators={"alice": "write"})
    api.merge("Add paging to search", "alice", at="2025-09-10")
    api.merge("Add an export to CSV", "bob", at="2025-09-12")
    api.merge("Fix a crash on empty queries", "bob", at="2025-09-20")
    return api


@pytest.fixture
def workflow(github, api, tmp_path):
    if not os.environ.get("ACTION_INSTALLS"):
        (tmp_path / "digestbot").symlink_to(sys.prefix)
    output, summary, payload = (tmp_path / name for name in ("output", "summary", "event.json"))

    async def run(event="schedule", on=None, *, repo=api, env=None, **inputs):
        medium = event.partition("_")[0]
        payload.write_text(json.dumps({medium: {"node_id": on.node_id, "body": on.body}} if on else {}))
        output.write_text("")
        summary.write_text("")
        given = {"token": github.auth.workflow_token(repo), "period": "2025-09"} | inputs
        contexts = {f"inputs.{name}": given.get(name.replace("-", "_"), "") for name in ACTION["inputs"]}
        contexts["runner.temp"] = str(tmp_path)
        runner = {name: value for name, value in github.environment.items() if name.startswith("GITHUB")}
        runner |= {"GITHUB_ACTION_PATH": ROOT, "GITHUB_REPOSITORY": repo.full_name, "GITHUB_EVENT_NAME": event}
        runner |= {"GITHUB_EVENT_PATH": payload, "GITHUB_OUTPUT": output, "GITHUB_STEP_SUMMARY": summary}
        runner |= {"WRITE_INTERVAL": "0", "RETRY_DELAY": "0.002"} | (env or {})

        def filled(text):
            return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: contexts[match[1]], text)

        for step in ACTION["runs"]["steps"]:
            assert "${{" not in step["run"]  # which would put an input into the script
            process = await asyncio.create_subprocess_exec(
                *("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]),
                cwd=filled(step["working-directory"]),
                env=os.environ | runner | {name: filled(value) for name, value in step.get("env", {}).items()},
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
            )
            log = (await process.communicate())[0].decode()
            assert process.returncode == 0, log
        return SimpleNamespace(
            url=output.read_text().strip().removeprefix("url="), summary=summary.read_text(), log=log
        )

    return run


@pytest.mark.parametrize("medium", ["issue", "discussion"])
async def test_it_posts_once_and_obeys_comments_taking_earlier_ones_from_the_thread(workflow, github, api, medium):
    api.configure(f"post_as: {medium}")
    first = await workflow()
    [post] = api.posts
    assert first.url == post.url and post.url in first.summary and "Add paging to search" in first.summary
    github.requests.clear()
    assert (await workflow()).url == post.url and not github.requests.writes

    post.comment("/digest hide #2\n$(touch pwned) `touch pwned`", "alice")
    await workflow(f"{medium}_comment", post)
    assert "CSV" not in post.body and len(post.replies) == 1 and not list(Path().parent.parent.glob("*/pwned"))
    github.requests.clear()
    await workflow(f"{medium}_comment", post)
    assert not github.requests.writes

    github.clock.advance(minutes=1)
    api.merge("Add sorting", "carol", at="2025-09-25")
    post.comment("/digest retitle #1 Results now come in pages", "alice")
    post.comment("/digest regenerate", "alice")
    await workflow(f"{medium}_comment", post)
    text = post.body
    assert "CSV" not in text and "come in pages" in text and "Add sorting" in text and len(post.replies) == 3
    await workflow("workflow_dispatch")
    assert api.posts == [post] and post.body == text


async def test_a_stranger_spends_no_tokens_and_an_outage_of_the_model_is_made_good_once(workflow, github, api, model):
    editor = {"model": model.name, "api_key": "sk-secret", "env": {"LLM_BASE_URL": model.url}}
    answering, model.answer = model.answer, Http(503, headers={"Retry-After": "0"})
    assert "built-in writer stood in" in (await workflow(**editor)).log
    [post] = api.posts
    assert "**Work** on" not in post.body
    model.answer = answering
    await workflow(**editor)
    assert api.posts == [post] and "**Work** on" in post.body and model.authorizations[-1] == "Bearer sk-secret"

    model.requests.clear()
    github.requests.clear()
    await workflow(**editor)
    post.comment("/digest regenerate\n/digest 2025-08\n@digestbot please write it again", "mallory")
    await workflow("issue_comment", post, **editor)
    forged = api.open_issue("Not a digest")
    forged.edit(post.body)
    forged.comment("/digest regenerate", "alice")
    await workflow("issue_comment", forged, **editor)
    assert not model.requests and not github.requests.writes

    post.comment("/digest hide #2", "alice")
    await workflow("issue_comment", post, **editor)
    assert "**Work** on" in post.body and "CSV" not in post.body + model.prompts

    model.requests.clear()
    post.comment("@bob have a look", "alice")
    post.comment("/digest help", "alice")
    await workflow("issue_comment", post, **editor)
    assert "/digest hide" in post.replies[-1].body and len(post.replies) == 2 and not model.requests


async def test_plain_words_are_obeyed_and_stay_so(workflow, api):
    await workflow()
    [post] = api.posts
    post.comment("@digestbot please hide #2", "alice")
    await workflow("issue_comment", post)
    assert "CSV" not in post.body and len(post.replies) == 1
    await workflow("workflow_dispatch")
    assert "CSV" not in post.body and "paging" in post.body


async def test_a_command_beside_a_question_is_carried_out_once(workflow, api):
    await workflow()
    [post] = api.posts
    post.comment("/digest always brief", "alice")
    await workflow("issue_comment", post)
    post.comment("/digest forget 1\n/digest ask what about paging?", "alice")
    await workflow("issue_comment", post)
    assert "Removed rule 1" in post.replies[-1].body


async def test_a_token_that_reaches_further_posts_to_the_hub_too(workflow, github, api):
    github.repository("acme/.github").configure("hub: digests\ndigests: [repository, contributor, organization]")
    hub = github.repository("acme/digests")
    github.repository("acme/web").merge("Add a footer", "carol", at="2025-09-11")
    github.repository("acme/secret", visibility="private").merge("Add a hidden plan", "dave", at="2025-09-11")
    token = github.auth.personal_token(github.admin)
    assert "cannot post there" in (await workflow()).log and not hub.issues
    web = github.repository("acme/web")
    web.merge("Add a banner", "carol", at="2025-09-12")
    await workflow(repo=web, token=token)
    web.issues[0].comment("/digest hide #2", github.admin)
    for each in list(hub.issues):
        each.delete()
    await workflow(token=token)
    assert "banner" not in hub.issues[-1].body
    assert [each.title.rpartition(" ")[2] for each in hub.issues] == ["alice", "bob", "carol", "acme"]
    overview = hub.issues[-1]
    assert f"organization:o{github.organization('acme').id}/" in overview.body and "footer" in overview.body
    assert "hidden plan" not in overview.body
    github.requests.clear()
    await workflow(token=token)
    assert not github.requests.writes and not github.requests.matching("PullDetails")

    overview.comment("/digest hide web#1\n/digest help", github.admin)
    for _ in range(2):  # a reply made with a personal token sets off a run too
        await workflow("issue_comment", overview, repo=hub, token=token)
    assert "footer" not in overview.body and "paging" in overview.body and len(overview.comments) == 2
