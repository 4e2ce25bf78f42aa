"""The fake shows history as GitHub does, traps included."""

import os
import subprocess

import pytest

from tests.fake_github import Clock
from tests.fake_github.testing import connected

HISTORY = """object(expression: "HEAD") { ... on Commit { history(first: 100) {
    nodes { oid associatedPullRequests(first: 1) { nodes { number } } } } } }"""
INDEX = """pullRequests(first: 2, after: %s, orderBy: {field: UPDATED_AT, direction: DESC}) {
    pageInfo { endCursor } nodes { number } }"""


@pytest.fixture
async def api():
    async with connected(clock=Clock("2025-10-01")) as (_, client):
        yield client


async def pulls_by_commit(api):
    nodes = (await api.about_repo(HISTORY))["object"]["history"]["nodes"]
    return {node["oid"]: [pull["number"] for pull in node["associatedPullRequests"]["nodes"]] for node in nodes}


@pytest.mark.parametrize(("method", "landed"), [("squash", 1), ("merge", 3), ("rebase", 2)])
async def test_commits_belong_to_their_pull_request_until_a_force_push(api, method, landed):
    api.repo.push("Start")
    api.repo.merge("Add paging", commits=2, method=method)
    before = await pulls_by_commit(api)
    api.repo.force_push()
    after = await pulls_by_commit(api)
    assert sorted(before.values()) == [[]] + [[1]] * landed
    assert list(after.values()) == [[]] * len(before)
    assert not before.keys() & after.keys()


async def test_history_starts_at_the_tip_whatever_its_date(api):
    commits = [api.repo.push("Change", at=day) for day in ("2025-09-10", "2025-09-20", "2025-09-01")]
    assert list(await pulls_by_commit(api)) == [commit.sha for commit in reversed(commits)]


async def test_a_pull_request_touched_during_a_walk_jumps_ahead_of_the_cursor(api):
    pulls = [api.repo.merge("Change") for _ in range(4)]
    first = (await api.about_repo(INDEX % "null"))["pullRequests"]
    api.github.clock.advance(minutes=1)
    pulls[1].edit()
    second = (await api.about_repo(INDEX % f'"{first["pageInfo"]["endCursor"]}"'))["pullRequests"]
    assert [node["number"] for node in first["nodes"] + second["nodes"]] == [4, 3, 1]


async def test_cost_follows_the_example_in_githubs_documentation(api):
    """100 parents, 50 children each and 60 grandchildren take 5,101 requests: 51 points."""
    nested = (
        "pullRequests(first: 100) { nodes { commits(first: 50) { nodes { commit { authors(first: 60) { nodes { name"
    )
    await api.about_repo(nested + " }" * 7)
    assert api.github.requests.points == 51


@pytest.mark.parametrize(
    ("page", "type"), [("", "MISSING_PAGINATION_BOUNDARIES"), ("(first: 101)", "EXCESSIVE_PAGINATION")]
)
async def test_a_connection_needs_a_page_size_of_at_most_100(api, page, type):
    answer = await api.graphql(
        f'{{ repository(owner: "acme", name: "api") {{ releases{page} {{ nodes {{ id }} }} }} }}'
    )
    assert [error["type"] for error in answer["errors"]] == [type]


async def test_a_commits_files_come_in_pages(api):
    commit = api.repo.push("Import", files=[f"file{n}.py" for n in range(301)])
    first = await api.rest("GET", f"/repos/acme/api/commits/{commit.sha}")
    second = await api.rest("GET", str(first.links["next"]["url"]))
    assert (len(first.body["files"]), len(second.body["files"]), "next" in second.links) == (300, 1, False)


async def test_a_file_is_read_as_of_a_commit(api):
    old = api.repo.write("docs/news.md", "one")
    api.repo.write("docs/news.md", None)
    read = 'object(expression: "%s:docs/news.md") { ... on Blob { text } }'
    assert await api.about_repo(read % old.sha) == {"object": {"text": "one"}}
    assert await api.about_repo(read % "HEAD") == {"object": None}


async def test_a_clone_becomes_pull_requests_direct_commits_and_accounts(api, tmp_path):
    def git(*arguments, who="Ada Vale <ada@work.test>"):
        name, email = who.rstrip(">").split(" <")
        options = ("-c", f"user.name={name}", "-c", f"user.email={email}")
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        subprocess.run(["git", *options, *arguments], cwd=tmp_path, env=environment, check=True, capture_output=True)

    git("init", "--initial-branch=trunk")
    (tmp_path / "naïve.py").write_text("one\ntwo\n")
    git("add", ".")
    git("commit", "-m", "Start (#1)")
    git("switch", "-c", "topic")
    git("mv", "naïve.py", "plain.py")
    git("commit", "-m", "Rename it", who="Ada Vale <ada@home.test>")
    git("switch", "trunk")
    git("merge", "--no-ff", "topic", "-m", "Merge pull request #2 from ada/topic", who="Merger <merger@work.test>")
    git("commit", "--allow-empty", "-m", "Nothing")
    api.repo.load(tmp_path)
    first, second = api.repo.pulls[1], api.repo.pulls[2]
    assert (first.title, first.files) == ("Start", (("naïve.py", 2, 0, "added"),))
    assert (second.title, second.files) == ("Rename it", (("plain.py", 0, 0, "renamed"),))
    assert second.author is first.author
    assert sorted((await pulls_by_commit(api)).values()) == [[], [1], [2], [2]]
    text = await api.about_repo('object(expression: "trunk~2:naïve.py") { ... on Blob { text } }')
    assert text == {"object": {"text": "one\ntwo\n"}}
