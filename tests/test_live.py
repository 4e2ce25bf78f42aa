"""`make live`, against the fake."""

import re
from pathlib import Path

import pytest

from bot.config.settings import load_settings, save_credentials
from bot.errors import InputError
from tests import live
from tests.fake_github import FakeGitHub


@pytest.fixture
async def scratch(monkeypatch):
    async with FakeGitHub(web_url="https://github.com") as github:
        repo = github.repository("acme/scratch", discussions=True, collaborators={"alice": "admin"})
        repo.write("README.md", "Scratch\n", "alice", at="2025-01-01")
        github.install("acme")
        quick = {"GITHUB_TOKEN": github.auth.personal_token("alice"), "WRITE_INTERVAL": "0", "RETRY_DELAY": "0.002"}
        for name, value in (github.environment | quick).items():
            monkeypatch.setenv(name, value)
        save_credentials(load_settings(), github.app.id, github.app.private_key, None)
        yield repo


def verdicts(capsys):
    lines = re.findall(r"^(held|BROKEN|not checked) +(.*)", capsys.readouterr().out, re.MULTILINE)
    return {claim: verdict for verdict, claim in lines}


def test_it_checks_each_assumption_of_the_manual():
    page = (Path(__file__).parents[1] / "docs" / "testing.md").read_text("utf-8")
    listed = page.partition("these assumptions")[2].partition("\n## ")[0]
    assert tuple(re.findall(r"^- (.*)", listed, re.MULTILINE)) == live.ASSUMPTIONS


async def test_all_holds_with_the_app_and_again_with_a_token_alone_and_it_cleans_up(scratch, capsys, monkeypatch):
    assert await live.main("acme/scratch") == 0
    assert set(verdicts(capsys).values()) == {"held"}
    assert (list(scratch.branches), scratch.tags, list(scratch.head.paths())) == (["main"], {}, ["README.md"])
    assert [post.closed for post in scratch.posts] == [True, True]

    assert await live.main("acme/scratch") == 0
    capsys.readouterr()

    other = scratch.github.repository("acme/other", discussions=True, collaborators={"alice": "admin"})
    other.write("README.md", "Scratch\n", "alice", at="2025-01-01")
    for name in ("APP_ID", "PRIVATE_KEY"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("DATA_DIR", "nothing")
    assert await live.main("acme/other") == 0
    assert {claim for claim, said in verdicts(capsys).items() if said != "held"} == {live.PERMISSIONS, live.MANIFEST}


async def test_a_github_that_keeps_only_differences_breaks_that_assumption(scratch, capsys):
    def keep_differences():
        for pull in scratch.pulls.values():
            for revision in pull.revisions:
                revision.diff = revision.diff.rpartition("\n")[2]

    scratch.github.faults.run("Edits", keep_differences)
    assert await live.main("acme/scratch") == 1
    assert [claim for claim, said in verdicts(capsys).items() if said != "held"] == [live.EDITS]


async def test_a_missing_permission_breaks_that_assumption_and_it_still_cleans_up(scratch, capsys):
    scratch.github.faults.graphql_error("AddLabel", "FORBIDDEN", "Resource not accessible by integration")
    assert await live.main("acme/scratch") == 1
    assert verdicts(capsys)[live.PERMISSIONS] == "BROKEN"
    assert list(scratch.branches) == ["main"] and all(post.closed for post in scratch.posts)


@pytest.mark.parametrize(
    "work",
    [
        lambda repo: repo.write("README.md", "Mine\n", "bob"),
        lambda repo: repo.open_issue("A question"),
        lambda repo: repo.open_discussion("A question"),
        lambda repo: repo.write("main.py", "print()\n", "alice"),
    ],
)
async def test_it_refuses_a_repository_with_real_work(scratch, work):
    work(scratch)
    with pytest.raises(InputError, match="name a scratch repository"):
        await live.main("acme/scratch")
    assert not scratch.github.requests.writes
