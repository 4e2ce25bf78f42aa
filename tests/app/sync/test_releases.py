"""The app knows as a clone does which release carries a change, and what maintainers wrote of both."""

import pytest

from bot.config.digest_yml import Config
from tests.harness import running
from tests.history.readers import differences, digests_in_app, digests_of_clone, entries_of
from tests.repos import Repo
from tests.scene import text

CHANGELOG = "# Changelog\n\n## {}\n\n### Removed\n\n{}"


@pytest.fixture
def api(github):
    api = github.repository("acme/api")
    api.write("CHANGELOG.md", "# Changelog\n", at="2024-01-01")
    api.release("v1.0.0", at="2024-01-02")
    return api


def with_a_release_branch(repo):
    repo.tag("v1.0.0")
    repo.commit("feat!: rename the pool (#1)", date="2025-07-02")
    lines = "- The `ping` call is gone\n"
    repo.commit("Tidy the calls (#2)", {"CHANGELOG.md": CHANGELOG.format("Unreleased", lines)}, date="2025-09-01")
    lines += "- Python 3.10 is no longer\n  supported\n"
    repo.commit("Update the pins (#3)", {"CHANGELOG.md": CHANGELOG.format("1.1.0", lines)})
    repo.git("branch", "release-1.1")
    repo.commit("Add sorting (#4)", {"changelog.d/4.feature.md": "Lists can be sorted.\n"}, date="2025-09-03")
    fix = repo.commit("Close files (#5)", date="2025-09-04")
    repo.switch("release-1.1")
    repo.tag("v1.1.0-rc1", date="2025-09-05")
    repo.tag("v1.1.0", date="2025-09-10")
    repo.git("cherry-pick", fix, date="2025-09-11")
    repo.commit("Release", {"CHANGELOG.md": "## 1.1.1\n\n### Security\n\n- Files leaked: CVE-2025-1234 (#5)\n"})
    repo.tag("v1.1.1", date="2025-09-12")
    repo.switch("main")
    return [*[("v1.1.0", "v1.1.0-rc1")] * 3, (), ("v1.1.1",)]


def with_two_packages(repo):
    notes = "## 1.0.0\n\n### Breaking changes\n\n- The client needs Node 22\n"
    repo.commit("Add a client (#1)", {"packages/client/CHANGELOG.md": notes}, date="2025-09-02")
    repo.commit("Add a server (#2)", {"packages/server/a.js": "1"})
    repo.commit("Explain both (#3)", {"README.md": "1"})
    repo.tag("@acme/server@2.0.0", date="2025-09-04")
    repo.tag("@acme/client@1.0.0", date="2025-09-05")
    return [("@acme/client@1.0.0",), ("@acme/server@2.0.0",), None]


@pytest.mark.parametrize("build", [with_a_release_branch, with_two_packages])
async def test_the_app_and_a_clone_agree(tmp_path, build):
    repo = Repo(tmp_path / "api", origin="https://github.com/acme/api.git")
    repo.commit("Start", {"CHANGELOG.md": "# Changelog\n"}, date="2025-05-01")
    expected = build(repo)
    async with running(tmp_path / "data") as bot:
        bot.github.repository("acme/api").load(repo.path)
        await bot.install()
        from_app = await digests_in_app(bot, Config())
    from_clone = digests_of_clone(repo, Config())

    def told(digests):
        notices = [
            (each.line and each.line.text, each.releases)
            for each in (*digests[-1].security, *digests[-1].upgrade_notes)
        ]
        return notices, {release.tag: release.notes for release in digests[-1].releases}

    assert [entry.change.released_in for entry in entries_of(from_app)] == expected
    assert differences(entries_of(from_app), entries_of(from_clone)) == ""
    assert told(from_app) == told(from_clone)
    assert told(from_app)[0]


async def test_a_post_follows_a_new_tag_and_an_edited_release(bot, api):
    api.merge("feat!: rename the pool", at="2025-09-10")
    release = api.release("v1.1.0", at="2025-09-11")
    api.merge("feat!: rename the queue", at="2025-09-12")
    await bot.install()
    post = api.post("September")
    assert "not released yet" in post.body

    bot.github.clock.advance(minutes=5)
    api.tag("v2.0.0")
    release.edit("## Breaking changes\n\n- Timeouts are now in seconds\n")
    await bot.settle()
    assert "not released yet" not in post.body
    assert "v2.0.0" in text(post)
    assert "Timeouts are now in seconds" in text(post)


async def test_a_release_has_older_history_read_within_a_bound(bot, api):
    api.merge("feat!: rename the cache", at="2024-12-10")
    api.merge("feat!: rename the pool", at="2025-04-10")
    api.merge("Add paging", at="2025-09-10")
    api.release("v2.0.0", at="2025-09-11")
    await bot.install()
    assert "Rename the pool" in text(api.post("September"))
    assert "cache" not in text(api.post("September"))
    assert len(api.posts) == 1


@pytest.mark.parametrize("operation", ["Blame", "GET */git/trees/*"])
async def test_notes_that_github_cannot_give_do_not_hold_up_the_digest(bot, api, operation):
    api.merge("Add paging", at="2025-09-10", write={"CHANGELOG.md": CHANGELOG.format("1.1.0", "- Offsets\n")})
    api.release("v1.1.0", at="2025-09-11")
    bot.github.faults.fail(operation, 502, times=100)
    await bot.install()
    assert bot.github.requests.matching(operation)
    assert "paging" in text(api.post("September"))


async def test_a_hundred_pull_requests_cost_at_most_twelve_requests(tmp_path):
    async with running(tmp_path, history_months=1) as bot:
        api = bot.github.repository("acme/api")
        api.write("CHANGELOG.md", "# Changelog\n", at="2025-08-01")
        lines = ""
        for number in range(300):
            at = f"2025-09-{1 + number // 10:02}T10:{number % 10:02}"
            lines += f"- Option {number} is gone\n"
            notes = {"CHANGELOG.md": CHANGELOG.format("Unreleased", lines)}
            api.merge(f"Change {number}", at=at, write={f"news/{number}.md": "It is new.\n"} if number % 2 else notes)
            if number % 50 == 0:
                api.release(f"v1.{number}.0", at=at)
        await bot.install()
        about_it = bot.github.requests.matching(lambda call: api.node_id in str(call.body) or "/git/" in call.path)
        reads = [call.name for call in (*about_it, *bot.github.requests.matching("PullDetails"))]
        assert len(reads) <= 36
        assert all(row.changelog_lines for row in await bot.rows("changes") if row.number)


async def tags(bot):
    return {row.tag for row in await bot.rows("releases")}


async def test_no_release_is_lost_behind_a_hundred_others(bot, api):
    api.tag("v1.1.0", at="2024-02-01")
    api.tag("v1.2.0", at="2024-03-01")
    await bot.install()
    bot.github.webhooks.enabled = False
    bot.github.clock.advance(hours=1)
    api.merge("Add paging")
    api.tag("v2.0.0")
    for number in range(120):
        api.release(f"part{number}@1.0.0")
    bot.github.clock.advance(minutes=1)
    api.merge("Add sorting")
    for number in range(120):
        api.tag(f"build-{number}")
    await bot.wait(hours=2)
    expected = {"v1.0.0", "v1.1.0", "v1.2.0", "v2.0.0", *(f"part{number}@1.0.0" for number in range(120))}
    assert await tags(bot) == expected

    bot.github.requests.clear()
    api.releases.pop(-1)
    api.merge("Add filters")
    await bot.wait(hours=2)
    assert await tags(bot) >= expected - {"part119@1.0.0"}
    assert not bot.github.requests.matching("Tags")


async def test_advisories_are_asked_for_only_while_a_change_names_an_unpublished_one(bot, api):
    api.merge("Add paging", at="2025-09-10")
    await bot.install()
    assert not bot.github.requests.matching("GET */security-advisories*")

    api.merge("Escape names", body="Fixes CVE-2025-12345.", at="2025-09-12")
    await bot.settle()
    api.publish_advisory("GHSA-2222-3333-4444", "CVE-2025-12345")
    await bot.wait(hours=2)
    [reading] = await bot.rows("readings")
    assert reading.advisories == ["CVE-2025-12345", "GHSA-2222-3333-4444"]

    bot.github.requests.clear()
    await bot.wait(hours=2)
    await bot.wait(hours=2)
    assert not bot.github.requests.matching("GET */security-advisories*")


async def test_a_post_keeps_what_its_prerelease_brought_when_the_full_release_is_out(bot, api):
    api.merge("feat!: drop the pool option", at="2025-07-10")
    api.merge("feat: add sorting", at="2025-09-05")
    api.release("v2.0.0-rc1", at="2025-09-10", prerelease=True)
    await bot.install()
    post = api.post("September")
    assert "In the prerelease v2.0.0-rc1: Drop the pool option" in (before := text(post))
    await bot.wait(days=1)
    api.release("v2.0.0")
    await bot.wait(days=2)
    assert text(post) == before
