"""What GitHub does not give in full holds up no digest, is named in the status, and is asked for again."""

import pytest

from bot.store import gaps
from tests.app.sync.record import recorded
from tests.fake_github.api.gql.endpoint import schema
from tests.fake_github.refusal import inaccessible


async def test_files_that_fail_for_a_while_are_counted_later(bot):
    api = bot.github.repository("acme/api")
    commit = api.push("Add paging", "alice", at="2025-09-10", files=[("a.py", 500, 20)])
    fault = bot.github.faults.fail("GET */commits/*", 502, times=None)
    await bot.install()
    [problem] = (await bot.report()).problems
    assert f"commit {commit.sha[:7]} counts without its files: GitHub answered 502" in problem
    assert "paging" in api.posts[0].body and "+500" not in api.posts[0].body

    fault.stop()
    await bot.wait(hours=2)
    assert "+500" in api.posts[0].body
    assert (await bot.report()).problems == []


async def test_a_page_of_commits_that_never_comes_stops_no_digest(bot):
    api = bot.github.repository("acme/api")
    pull = api.merge("Rework the cache", "bob", at="2025-09-11", commits=30)
    bot.github.faults.fail("MoreCommits", 502, times=None)
    await bot.install()
    assert "the cache" in api.posts[0].body
    [problem] = (await bot.report()).problems
    assert f"#{pull.number} is read only in part: its commits" in problem


async def test_a_forbidden_pull_request_stays_pending_and_is_named(bot, monkeypatch):
    api = bot.github.repository("acme/api")
    api.merge("Add paging", "alice", at="2025-09-10")

    def forbid(*_):
        raise inaccessible()

    with monkeypatch.context() as patch:
        patch.setattr(schema().type_map["PullRequest"].fields["title"], "resolve", forbid)
        await bot.install()
    [problem] = (await bot.report()).problems
    assert "Resource not accessible by integration (FORBIDDEN at nodes.0.title)" in problem

    await bot.wait(hours=2)
    assert "paging" in api.posts[0].body
    assert (await bot.report()).problems == []


@pytest.mark.parametrize(
    ("operations", "said"),
    [
        (["Snapshot"], "its changelog is not looked for"),
        (["Snapshot", "Tags"], "its releases are not listed"),
        (["AuthorOf"], "tied to no account"),
        (["Mailmap"], "without `.mailmap`"),
        (["Texts"], "the changelog is not read"),
        (["Blame"], "changelog lines are not tied"),
        (["Ancestors"], "which releases hold"),
        (["GET */git/trees/*"], "release notes are not read"),
        (["GET */security-advisories*"], "published advisories"),
    ],
)
async def test_what_is_optional_holds_no_digest_back(bot, operations, said):
    api = bot.github.repository("acme/api")
    files = {"CHANGELOG.md": "# Changelog\n", ".mailmap": "Cy <cy@new.test> <cy@old.test>\n"}
    api.push("Start", at="2025-08-01", write=files)
    api.merge("Add paging", at="2025-09-10", write={"CHANGELOG.md": "# Changelog\n\n## 1.1.0\n\n- Paging\n"})
    api.push("Pin the driver", at="2025-09-11", branch="release-1.1")
    api.release("v1.1.0", at="2025-09-11", branch="release-1.1")
    api.push("Escape names for CVE-2025-12345", "Cy <cy@old.test>", at="2025-09-12")
    faults = [bot.github.faults.fail(operation, 502, times=None) for operation in operations]
    await bot.install()
    assert "/pull/1)" in api.post("September").body
    assert any(said in gap for gap in await bot.read(gaps.described, api.installation.id))

    for fault in faults:
        fault.stop()
    await bot.wait(hours=5)
    assert await bot.rows("gaps") == []


async def test_a_query_that_github_calls_too_heavy_is_sent_smaller(bot):
    api = bot.github.repository("acme/api")
    api.merge("Add paging", at="2025-09-10")
    message = (
        "Something went wrong while executing your query on 2025-10-01T10:00:00Z. Please include `A1` in a report."
    )

    def is_heavy(call):
        return call.matches("MergedIndex") and call.variables["count"] > 25

    bot.github.faults.graphql_error(is_heavy, kind=None, message=message, times=None)
    await bot.install()
    assert "paging" in api.post("September").body


async def test_nothing_stays_unreleased_behind_a_release_that_cannot_be_read(bot):
    api = bot.github.repository("acme/api")
    api.push("Start", at="2025-08-01")
    api.release("v1.0.0", at="2025-08-02")
    api.merge("Add paging", at="2025-09-10")
    await bot.install()
    assert (await recorded(bot))["Add paging"].released_in == ()

    bot.github.faults.fail("Ancestors", 502, times=None)
    api.push("Pin the driver", branch="release-1.1")
    api.release("v1.1.0", branch="release-1.1")
    await bot.settle()
    assert (await recorded(bot))["Add paging"].released_in is None
