"""A clone and GitHub answer alike."""

from contextlib import AsyncExitStack
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from bot.config.settings import load_settings
from bot.domain.change import Change, FileChange
from bot.domain.repository_reader import NoText
from bot.git.reader import CloneReader, answer
from bot.git.source import open_source
from bot.github.auth import App
from bot.github.client import open_session
from bot.github.reader import GitHubReader
from bot.github.repository_facts import get_repository
from tests.fake_github import FakeGitHub
from tests.repos import ADA, Repo

ABOUT = "The api serves the shop's orders and prices."


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("readers") / "api", origin="https://github.com/acme/api.git")
    files = {"README.md": f"# api\n\n{ABOUT}\n", "docs/a b.md": "\ufeffone\n", "docs/more/c.md": "c\n"}
    first = repo.commit("Start", files | {"wide.md": "two\n".encode("utf-16")}, date="2025-09-01")
    repo.tag("v1.0.0")
    second = repo.commit("Add paging (#1)", {"docs/a b.md": "two\n", "paging.py": "x\n"}, date="2025-09-03")
    repo.merge("Merge pull request #2 from acme/sort\n\nSort", [("Sort", ADA, {"sort.py": "y\n"})], date="2025-09-09")
    repo.tag("v1.1.0", date="2025-09-10")
    return SimpleNamespace(repo=repo, first=first, second=second)


@pytest.fixture(params=["clone", "github"])
async def reader(request, project):
    if request.param == "clone":
        yield CloneReader(open_source(project.repo.source))
        return
    async with AsyncExitStack() as stack:
        github = await stack.enter_async_context(FakeGitHub())
        github.repository("acme/api").load(project.repo.path).description = ABOUT
        settings = load_settings(_env_file=None, **{name.lower(): value for name, value in github.environment.items()})
        client = App(await stack.enter_async_context(open_session()), settings).client(github.install("acme").id)
        yield GitHubReader(client, await get_repository(client, "acme/api"))


async def test_the_description(reader):
    assert await reader.description() == ABOUT


async def test_files(reader, project):
    expected = {
        ("v1.0.0", "docs/a b.md"): "one\n",
        ("HEAD", "docs/a b.md"): "two\n",
        (f"{project.second}^", "docs/a b.md"): "one\n",
        ("v1.0.0", "wide.md"): NoText.NOT_UTF8,
        ("v1.0.0", "paging.py"): NoText.MISSING,
        ("v1.0.0", "docs"): NoText.MISSING,
        ("v9", "README.md"): NoText.MISSING,
        ("--help", "README.md"): NoText.MISSING,
        (":/Start", "README.md"): NoText.MISSING,
        ("HEAD", "../README.md"): NoText.MISSING,
    }
    assert await reader.files(expected) == expected


async def test_folders_and_paths(reader):
    expected = {
        ("v1.0.0", ""): ["README.md", "docs/", "wide.md"],
        ("v1.1.0", "docs/"): ["a b.md", "more/"],
        ("v1.1.0", "README.md"): None,
        ("v1.1.0", "src"): None,
    }
    assert await reader.folders(expected) == expected
    assert await reader.paths("v1.0.0") == ["README.md", "docs/a b.md", "docs/more/c.md", "wide.md"]
    assert await reader.paths("v9") == []


@pytest.mark.parametrize("number", [1, None])
async def test_diffs(reader, project, number):
    change = Change("acme/api", number, project.second, "Add paging", None, datetime(2025, 9, 3, tzinfo=UTC))
    whole = {"docs/a b.md": "@@ -1 +1 @@\n-\ufeffone\n+two", "paging.py": "@@ -0,0 +1 @@\n+x"}
    assert await reader.diff(change) == whole
    assert await reader.diff(change, ["paging.py", "other.py"]) == {"paging.py": whole["paging.py"]}
    assert await reader.commit_diffs([change.sha]) == {change.sha: whole}
    [files] = (await reader.changed_files([change.sha])).values()
    assert list(files) == [FileChange("docs/a b.md", 1, 1), FileChange("paging.py", 1, 0)]


async def test_a_file_that_a_partial_clone_lacks_costs_no_other_commit_its_diff(tmp_path):
    repo = Repo(tmp_path / "api")
    shas = [repo.commit("Large", {"large.txt": "x\n" * 2000}), repo.commit("Small", {"small.py": "a\n"})]
    reader = CloneReader(open_source(repo.clone(tmp_path / "partial", "--bare", "--filter=blob:limit=1k")))
    assert await reader.commit_diffs(shas) == {shas[0]: {}, shas[1]: {"small.py": "@@ -0,0 +1 @@\n+a"}}


async def test_a_branch_never_stood_at_a_commit_that_it_merged_later(reader, project):
    days = [await reader.commit_at(datetime(2025, 9, day, tzinfo=UTC)) for day in (1, 3, 8)]
    assert days == [None, project.first, project.second]
    assert await reader.commit_at(datetime(2025, 9, 8, tzinfo=UTC), "main") == project.second
    assert await reader.commit_at(datetime(2025, 9, 8, tzinfo=UTC), "other") is None


async def test_tags_and_the_commits_between_them(reader, project):
    [first, second] = await reader.tags()
    assert (first.tag, first.sha, second.tag) == ("v1.0.0", project.first, "v1.1.0")
    between = await reader.commits_between("v1.0.0", "v1.1.0")
    assert [message.split()[0] for message in between.values()] == ["Add", "Sort", "Merge"]
    assert await reader.commits_between("v1.0.0", "v1.1.0", most=1) == dict(list(between.items())[:1])
    assert await reader.commits_between("v1.1.0", "v1.0.0") == {}
    assert await reader.commits_between("v9", "v1.1.0") is None


def test_a_partial_clone_does_not_call_a_file_missing(project, tmp_path):
    reader = CloneReader(open_source(project.repo.clone(tmp_path / "api", "--bare", "--filter=blob:none")))
    assert list(answer(reader.files([("HEAD", "README.md")])).values()) == [NoText.UNAVAILABLE]
