"""Reading history on installation: in order, cheaply, and resumably."""

import asyncio
from datetime import timedelta

from tests.app.sync.record import recorded
from tests.fake_github.times import moment


def fill(repo, count, start="2025-09-02"):
    return [repo.merge(f"Fix {start} case {n}", at=moment(start) + timedelta(hours=n)) for n in range(count)]


def times_read(github, pulls):
    """Leave out the newest: GitHub's times are in seconds, so each reading looks at it again."""
    answered = [call for call in github.requests.matching("PullDetails") if not call.fault]
    return {sum(pull.node_id in call.variables["ids"] for call in answered) for pull in pulls}


async def test_a_hundred_pull_requests_cost_at_most_ten_requests(bot, github):
    api = github.repository("acme/api", issues=False, discussions=False)
    for number in range(100):
        files = [f"src/part{number}.py", "src/common.py", f"tests/test_part{number}.py"]
        at = moment("2025-09-10") + timedelta(hours=number)
        api.merge(f"Fix case {number}", at=at, files=files, reviews=["bob"], labels=["bug"], commits=3)
    await bot.install()
    assert len(await recorded(bot)) == 100
    about_the_account = ("GET /app*", "POST /app/*", "GET /installation/*", "Defaults")
    assert len(github.requests.matching(lambda call: not any(map(call.matches, about_the_account)))) <= 10


async def test_a_limit_on_page_two_is_waited_out_and_nothing_partial_is_posted(bot, github):
    api = github.repository("acme/api")
    pulls = fill(api, 130)
    github.faults.secondary_limit("MergedIndex", 600, skip=1)
    github.faults.secondary_limit("PullDetails", 600, skip=2)
    await bot.install()
    for _ in range(2):
        asked = len(github.requests.matching("POST /graphql"))
        await bot.wait(minutes=5)
        assert (github.posts, len(github.requests.matching("POST /graphql"))) == ([], asked)
        await bot.wait(minutes=6)

    assert all("**130 pull requests**" in version for version in api.post("September").versions)
    second_page = github.requests.matching(lambda call: call.name == "MergedIndex" and call.variables["after"])
    assert [bool(call.fault) for call in second_page] == [True, False]
    assert times_read(github, pulls[:-1]) == {1}


async def test_a_restart_resumes_the_reading(bot, github):
    api = github.repository("acme/api")
    pulls = fill(api, 60)
    for number in range(3):
        api.push(f"Tune part {number}", at="2025-09-20")
    interrupted = asyncio.Event()
    github.faults.run("GET */commits/*", interrupted.set, skip=1)
    github.faults.secondary_limit("GET */commits/*", 600, skip=1)
    github.install("acme")
    await interrupted.wait()
    await bot.restart()
    assert github.posts == []
    await bot.wait(minutes=11)

    assert all("**63 changes**" in version for version in api.post("September").versions)
    assert len(github.requests.matching("GET */commits/*")) == 4
    assert times_read(github, pulls[:-1]) == {1}


async def test_a_first_reading_that_fails_at_once_does_not_list_every_old_pull_request(bot, github):
    api = github.repository("acme/api")
    fill(api, 250, "2020-01-01")
    fill(api, 1)
    github.faults.secondary_limit("MergedIndex", 60)
    await bot.install()
    await bot.wait(minutes=2)
    assert "**1 pull request**" in api.post("September").body
    assert not any(call.variables["after"] for call in github.requests.matching("MergedIndex"))


async def test_a_pull_request_touched_during_the_listing_is_not_missed(bot, github):
    api = github.repository("acme/api")
    oldest = api.merge("Fix the old installer", at="2025-09-01T12:00", base="release")
    fill(api, 110)
    github.webhooks.enabled = False
    github.faults.run("MergedIndex", oldest.edit, skip=1)
    github.install("acme")
    await bot.wait(minutes=16)
    assert oldest.title in await recorded(bot)


async def test_last_month_is_posted_first_and_gains_its_trend_and_newcomers(bot, github):
    api = github.repository("acme/api")
    api.merge("Start the service", "veteran", at="2020-01-01")
    fill(api, 3, "2025-01-10")
    [august, _] = fill(api, 2, "2025-08-10")
    api.merge("Add paging", "alice", at="2025-09-10")
    api.merge("Add sorting", "newcomer", at="2025-09-11")
    api.merge("Add filters", "veteran", at="2025-09-12")
    # GitHub ties none of this person's commits to their account, so it cannot show that they are new.
    unlinked = {"method": "rebase", "commits": [("Work", "Un Linked <un@linked.test>")]}
    api.merge("Add retries", "unlinked", at="2025-09-13", **unlinked)
    await bot.go_to("2025-10-02")  # by now it is October in every time zone
    await bot.install()

    [post] = github.posts
    [creation] = github.requests.matching("POST */issues")
    [older] = github.requests.matching(lambda call: call.name == "PullDetails" and august.node_id in str(call.body))
    assert creation.at < older.at
    assert "August" not in post.versions[0]
    assert "first-time" not in post.versions[0]
    assert "from 2 in August" in post.body
    [welcome] = [line for line in post.body.splitlines() if "first-time" in line]
    assert [login for login in ("alice", "newcomer", "veteran", "unlinked") if login in welcome] == ["newcomer"]


async def test_a_months_changelog_is_read_once_and_releases_are_named(bot, github):
    api, new = github.repository("acme/api"), github.repository("acme/new")
    old = "# Changelog\n\n## 1.0\n\n- The first release had no paging at all.\n"
    entry = "The search endpoint now returns its results in pages"
    text = old.replace("## 1.0", f"## Unreleased\n\n### Breaking changes\n\n- {entry}.\n\n## 1.0")
    api.write("CHANGELOG.md", old, at="2025-05-01")
    api.release("v1.0", at="2025-05-02")
    new.push("Start", at="2025-05-01")
    for repo in api, new:
        repo.merge("Add paging", at="2025-09-10", files=["search.py"], write={"CHANGELOG.md": text})
    api.release("v1.1", at="2025-09-11")
    api.release("v1.2", at="2025-09-12", draft=True)
    await bot.install()

    entries = {row.repository_id: " ".join(row.entries) for row in await bot.rows("changelogs")}
    assert entry in entries[api.id]
    assert "first release" not in entries[api.id]
    assert entries[new.id] == ""  # a changelog that arrives whole tells of years
    post = api.post("September")
    assert [tag for tag in ("v1.0", "v1.1", "v1.2") if tag in post.body] == ["v1.1"]

    await bot.wait(minutes=1)
    github.requests.clear()
    api.release("v1.1.1", at="2025-09-30")
    await bot.settle()
    assert "v1.1.1" in post.body
    [start] = api.head.parents
    assert not github.requests.matching(lambda call: f"{start.sha}:CHANGELOG.md" in str(call.body))
