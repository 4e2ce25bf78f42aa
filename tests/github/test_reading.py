"""What is read of pull requests and commits that are too much for one request."""

import pytest

from bot.github.commits import Ancestry, Walker, to_landed
from bot.github.errors import Unavailable
from bot.github.pulls import read_pulls
from bot.github.reader import files_of
from bot.history.aliases import Aliases
from tests.fake_github.times import moment

MANY_FILES = [f"src/part{number}.py" for number in range(350)]


async def walk(it, since="2025-01-01"):
    ancestry = Ancestry(it.client, it.repo.node_id, it.repo.id)
    found = await Walker(ancestry, "acme", "main").back_to([it.repo.head.sha], moment(since))
    return [each.change for each in await to_landed(ancestry, "acme/api", found.landings, it.authors, Aliases({}))]


async def test_every_page_of_files_reviews_and_commits_is_read(connect):
    it = await connect()
    steps = [*(f"Step {number}" for number in range(130)), ("A last step with a long title, " * 4 + "whole", "cy")]
    pull = it.repo.merge("Rework it all", files=MANY_FILES, reviews=["bob"] * 100 + ["eve"], commits=steps)
    [(_, change)] = (await read_pulls(it.client, "acme/api", [pull.node_id], it.authors)).pulls
    assert [file.path for file in change.files] == MANY_FILES
    assert [person.login for person in (*change.reviewers, *change.coauthors)] == ["bob", "eve", "cy"]
    assert (change.commits, change.branch_commits[-1].title) == (131, steps[-1][0])
    assert len(await files_of(it.client, "acme/api", pull.sha)) == 350


@pytest.mark.parametrize("operation", ["PullDetails", "MoreFiles"])
async def test_a_pull_request_whose_files_time_out_takes_no_other_with_it(connect, operation):
    it = await connect()
    pulls = [it.repo.merge(f"Change {number}", files=MANY_FILES if number == 3 else ["a.py"]) for number in range(6)]

    def is_heavy(call):
        return call.name == operation and pulls[3].node_id in str(call.variables) and call.variables.get("files", True)

    it.github.faults.timeout(is_heavy, times=None)
    read = await read_pulls(it.client, "acme/api", [pull.node_id for pull in pulls], it.authors)
    assert [len(change.files) for _, change in read.pulls] == [1, 1, 1, 350, 1, 1]
    assert read.errors == {}


async def test_a_pull_request_that_github_cannot_give_is_told_from_an_outage(connect):
    it = await connect()
    bad, good = (it.repo.merge(title).node_id for title in ("Import everything", "Add paging"))
    it.github.faults.fail(lambda call: call.name == "PullDetails" and bad in call.variables["ids"], 500, times=None)
    read = await read_pulls(it.client, "acme/api", [bad, good], it.authors)
    assert ([change.title for _, change in read.pulls], list(read.errors)) == (["Add paging"], [bad])
    it.github.faults.fail("*", times=None)
    with pytest.raises(Unavailable):
        await read_pulls(it.client, "acme/api", [good], it.authors)


@pytest.mark.parametrize("failure", ["timeout", "cut_off"])
async def test_a_query_shrinks_at_once_and_down_to_one(connect, failure):
    it = await connect()
    for number in range(3):
        it.repo.push(f"Step {number}")
    getattr(it.github.faults, failure)(lambda call: call.name == "Commits" and call.variables["count"] > 1, times=None)
    assert len(await walk(it)) == 3
    assert [call.variables["count"] for call in it.github.requests.matching("Commits")] == [
        100,
        50,
        25,
        12,
        6,
        3,
        1,
        1,
        1,
    ]


async def test_history_that_times_out_is_read_in_smaller_pages(connect):
    it = await connect()
    for number in range(70):
        it.repo.push(f"Step {number}")
    slow = it.github.faults.timeout(lambda call: call.name == "Commits" and call.variables["count"] > 40, times=None)
    assert [change.title for change in await walk(it)] == [f"Step {number}" for number in reversed(range(70))]
    assert slow.hits == 2  # at 100 and at 50
    it.client = it.app.client(it.installation.id)
    assert len(await walk(it)) == 70
    assert slow.hits == 2


async def test_a_branch_that_began_pages_ago_is_credited_and_titled_by_all_of_it(connect):
    it = await connect()
    it.repo.push("Start", at="2025-01-01")
    it.repo.push("Add a cache\n\nFixes #7", "bob", at="2025-02-01", branch="cache")
    it.repo.push("Test the cache", "bob", at="2025-02-02", branch="cache")
    for number in range(120):
        it.repo.push(f"Step {number}", at="2025-03-01")
    it.repo.push("Fix typo", "cy", at="2025-09-01", branch="cache")
    it.repo.merge_branch("cache", "maintainer", at="2025-09-02")
    merge = (await walk(it, "2025-09-01"))[0]
    assert (merge.title, merge.author.login, merge.commits) == ("Add a cache", "bob", 3)
    assert ([each.login for each in merge.coauthors], [issue.number for issue in merge.closes]) == (["cy"], [7])
