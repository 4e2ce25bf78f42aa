"""Looking before rolling out, and never being left to guess why nothing is posted."""

import json
from datetime import timedelta

import pytest

from bot.app.runtime import time_for
from bot.store import posts, tables
from tests.scene import OCTOBER, SEPTEMBER, configure, text

README_LINES = "hub: digests\ndigests: [repository, contributor, organization]\n"


def add(github, name, *authors, **options):
    repo = github.repository(f"acme/{name}", **options)
    for number, author in enumerate(authors):
        repo.merge(f"Add {name} feature {number}", author, at=SEPTEMBER)
    return repo


async def planned(operator, *options):
    ran = await operator("plan", "--format", "json", *options)
    [found] = json.loads(ran.out)["installations"]
    return found


async def test_a_file_that_is_not_committed_shows_just_what_committing_it_does(bot, github, operator, slack, tmp_path):
    await bot.restart(channels={"eng": slack.channel("eng")})
    add(github, "api", "alice", "bob").merge("Add filters", "bob", at="2025-10-01T08:00")
    add(github, "old-web", "alice", "alice")
    add(github, "small", "bob")
    add(github, "secret", "alice", "alice", visibility="private")
    add(github, "digests")
    defaults = add(github, ".github")
    configure(defaults, "enabled: false")
    await bot.install("acme")
    wanted = README_LINES + 'repositories: ["*", "!old-*"]\nmin_changes: 2\nsend: [eng]\n'
    (file := tmp_path / "digest.yml").write_text(wanted)

    kept = [name for name in tables.metadata.tables if name != "jobs"]
    before = [await bot.rows(name) for name in kept]
    github.requests.clear()
    now, later = (await planned(operator, "--config", file))["rounds"]
    shown = await operator("plan", "--config", file)
    assert [await bot.rows(name) for name in kept] == before and not github.requests and not slack.requests

    reasons = {(each["subject"], each["channel"]): each["reason"] for each in now["left_out"]}
    assert "`repositories`" in reasons["acme/old-web", None] and "`min_changes`" in reasons["acme/small", None]
    assert "No work" in reasons["acme/digests", None] and "CHANNELS__ENG__PRIVATE" in reasons["acme/secret", "eng"]
    assert later["at"].startswith("2025-11-01T09:00") and not later["posts"]
    assert "September 2025 digest: acme/api → issue in acme/api" in shown.out and "will take" in shown.out

    github.clock.advance(seconds=1)
    configure(defaults, wanted)
    await bot.settle()

    def title(each):
        return f"{each['label']} digest: {each['subject'].partition(' in ')[0]}"

    assert len(github.posts) == 5
    assert sorted((title(each), each["place"]) for each in now["posts"]) == sorted(
        (post.title, post.repo.full_name) for post in github.posts
    )
    assert sorted(map(title, now["messages"])) == sorted(slack.titles("eng"))
    now, _ = (await planned(operator))["rounds"]
    assert now["posts"] == now["messages"] == []


async def test_it_shows_the_next_digests_and_what_a_new_channel_would_get(bot, github, operator, slack, tmp_path):
    await bot.restart(channels={"eng": slack.channel("eng")})
    api = add(github, "api", "alice")
    await bot.install("acme")
    await bot.go_to("2025-10-20T10:00")
    api.merge("Add filters", "bob", at=OCTOBER)
    await bot.wait(seconds=5)
    (file := tmp_path / "digest.yml").write_text("send: [eng]")
    now, later = (await planned(operator, "--config", file, "--repository", "api"))["rounds"]
    assert (now["posts"], [each["period"] for each in now["messages"]]) == ([], ["2025-09"])
    assert [(each["period"], each["writes"]) for each in later["posts"]] == [("2025-10", 2)]
    assert (await operator("plan", "--owner", "globex")).refused("not installed on globex")
    assert (await operator("plan", "--config", tmp_path / "none.yml")).refused("cannot read")


@pytest.mark.parametrize(("writes", "seconds"), [(0, 0), (1, 0), (400, 399), (401, 3600), (2300, 5 * 3600 + 299)])
def test_the_time_follows_the_hourly_share(writes, seconds):
    assert time_for(writes, 1.0) == timedelta(seconds=seconds)


async def test_a_hub_that_private_work_leaves_empty_says_why(bot, github, operator):
    add(github, "secret", "alice", visibility="private")
    hub, defaults = add(github, "digests", visibility="private"), add(github, ".github")
    configure(defaults, README_LINES)
    await bot.install("acme")
    [notice] = defaults.posts
    assert "include_private: true" in text(notice) and "secret" not in notice.body and not hub.posts
    for command in ("status", "doctor", "plan"):
        assert "include_private: true" in (await operator(command)).out

    github.clock.advance(seconds=1)
    configure(defaults, README_LINES + "include_private: true")
    await bot.settle()
    assert notice.closed and len(hub.posts) == 2


async def test_an_upgrade_opens_no_such_notice(bot, github, operator):
    secret = add(github, "secret", "alice")
    add(github, "digests", visibility="private")
    configure(defaults := add(github, ".github"), README_LINES)
    installation = await bot.install("acme")
    key = f"notice:r{defaults.id}:private-hub"
    await bot.service.db.write(posts.add_notice, installation.id, key, defaults.id, bot.now())
    await bot.service.db.write(posts.change, key, predates_upgrade=True)
    secret.set_visibility("private")
    await bot.wait(seconds=1)
    assert not defaults.posts and "include_private: true" in (await operator("status")).out


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_status_names_settings_that_are_valid_and_do_nothing(bot, github, operator):
    configure(add(github, "api", "alice"), "include_private: true")
    add(github, "digests")
    keys = "hub: digests\ninclude_private: true\nrepositories: [api, wbe]\nweekday: friday\ncategory: News"
    configure(add(github, ".github"), keys)
    await bot.install("acme")
    said = (await operator("status", "--all")).out
    for words in (
        "only in the organisation's",
        "posted in the `hub`",
        "hub is not private",
        "`wbe`",
        "weekday",
        "category",
    ):
        assert words in said


async def test_it_estimates_the_editors_tokens_and_price_and_says_when_the_cap_will_not_last(bot, github, operator):
    api = add(github, "api", "alice")
    add(github, "secret", visibility="private").merge("Add a plan", "bob", at="2025-10-01T08:00")
    for number in range(4):
        api.merge(f"Add filter {number}", "bob", at="2025-10-01T08:00")
    await bot.install("acme")
    assert "tokens" not in (await operator("plan")).out

    priced = {"llm_model": "anthropic:claude-sonnet-4-5"}
    [found] = json.loads((await operator("plan", "--format", "json", **priced)).out)["installations"]
    costs = {post["subject"]: (post["tokens"], post["dollars"]) for post in found["rounds"][-1]["posts"]}
    tokens, dollars = costs.pop("acme/api")
    assert costs == {"acme/secret": (0, 0)}
    assert tokens > 5_000 and 3 < dollars / tokens * 1e6 < 15  # its prices for input and for output
    shown = (await operator("plan", **priced)).out
    assert f"for 1 digest, or ${dollars:.2f} at list prices." in shown and "will not last" not in shown

    own = {"llm_model": "ours", "llm_base_url": "http://127.0.0.1:1/v1", "llm_monthly_tokens": 5000}
    assert "price is not known. The cap will not last: 5,000 of" in (await operator("plan", **own)).out


async def test_its_counts_agree_with_the_digests_that_are_then_built(bot, github, operator, tmp_path):
    api = add(github, "api", "alice")
    api.merge("Add paging", "alice", at=SEPTEMBER, files=[("web/pages.py", 9, 0)], reviews=["carol"])
    api.merge("Add sorting", "bob", at=SEPTEMBER, files=[("web/sort.py", 9, 0)])
    add(github, "web", "bob", "dave")
    add(github, "bots", "dependabot[bot]", "dependabot[bot]")
    add(github, "vendored").merge("Update the copy", "erin", at=SEPTEMBER, files=[("vendor/lib.py", 9, 0)])
    add(github, "digests")
    configure(defaults := add(github, ".github"), "enabled: false")
    await bot.install("acme")
    teams = "teams: {Web: {paths: ['web/**']}, Data: {paths: ['data/**']}, Dave: {members: [dave, erin]}}\n"
    wanted = README_LINES + teams + "min_changes: 2\nignore: {paths: ['vendor/**']}\n"
    (file := tmp_path / "digest.yml").write_text(wanted)
    now, _ = (await planned(operator, "--config", file))["rounds"]

    github.clock.advance(seconds=1)
    configure(defaults, wanted)
    await bot.settle()
    [status] = json.loads((await operator("status", "--format", "json")).out)["installations"]
    happened = {each["subject"]: each["reason"] for each in status["digests"]}
    told = {each["subject"]: each.get("reason") for each in (*now["posts"], *now["left_out"])}
    assert happened.items() <= told.items() and len(now["posts"]) == len(github.posts) == 6
    assert "`min_changes`" in told["carol in acme"] and "No work" in told["erin in acme"]
