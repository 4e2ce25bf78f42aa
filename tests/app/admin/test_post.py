from datetime import UTC, datetime

import pytest

from bot.domain.period import Month
from tests.fake_model import FakeModel
from tests.fake_slack import LOST_ANSWER
from tests.harness import Bot


@pytest.fixture
def github(lone_github):
    return lone_github


@pytest.fixture
def api(github):
    api = github.repository("acme/api", discussions=True)
    api.merge("Add a first endpoint", "alice", at="2025-03-10")
    api.merge("Add a rate limiter", "alice", at="2025-08-10")
    api.merge("Add paging to search", "alice", at="2025-09-10", reviews=["bob"])
    api.push("Fix a crash on empty queries", "bob", at="2025-09-20")
    return api


@pytest.fixture
def post(command, github, api):
    def run(*options, repository="acme/api", month="2025-09", **settings):
        addresses = {name.lower(): value for name, value in github.environment.items() if name.startswith("GITHUB")}
        quick = {"github_token": github.auth.workflow_token(api), "write_interval": 0, "retry_delay": 0.002}
        months = ["--month", month] if month else []
        return command("post", repository, *months, *options, **addresses | quick | settings)

    return run


async def test_it_posts_once_and_then_updates(post, github, api):
    first = await post()
    [issue] = api.issues
    assert first == (0, f"{issue.url}\n", "")
    assert (issue.title, issue.label_names) == ("September 2025 digest: acme/api", ["digest"])
    assert "/digest" not in issue.body.replace("digestbot", "")

    github.requests.clear()
    assert await post() == first
    assert not github.requests.writes

    api.merge("Add an export to CSV", "carol", at="2025-09-25")
    assert await post() == first
    assert api.issues == [issue]
    assert "CSV" in issue.body


async def test_a_daily_run_leaves_a_posted_digest_alone_and_reads_no_history(post, github, api):
    first = await post("--if-missing")
    api.merge("Add an export to CSV", "carol", at="2025-09-25")
    github.requests.clear()
    assert await post("--if-missing") == first == (0, f"{api.issues[0].url}\n", "")
    assert not github.requests.writes and not github.requests.matching("PullDetails")


async def test_a_failed_look_up_of_first_timers_costs_only_their_welcome(post, github, api):
    for number in range(120):
        api.push(f"Step {number}", "alice", at="2025-03-11")
    api.merge("Add an export to CSV", "carol", at="2025-09-25")
    fault = github.faults.fail("CommitsBy", 500, times=None)
    assert (await post()).out == f"{api.issues[0].url}\n"
    assert fault.hits and "CSV" in api.issues[0].body


async def test_the_text_is_the_apps_but_for_the_offer_of_commands(post, github, api, tmp_path):
    api.push("Start a changelog", "alice", at="2025-09-21", write={"CHANGELOG.md": "# Changes\n\n- Paged search\n"})
    api.merge("Add an export to CSV", "carol", at="2025-09-25")
    api.release("v1.2.0", at="2025-09-26")
    api.push('Revert "Add an export to CSV"', "alice", at="2025-10-01T08:00")
    await post()
    [by_token] = api.issues
    bot = Bot(github, data_dir=tmp_path)
    await bot.start()
    await bot.install("acme")
    await bot.stop()
    [by_app] = set(api.issues) - {by_token}

    ours, theirs = (each.body.rpartition("<sub>")[0] for each in (by_token, by_app))
    assert "carol" in ours and "v1.2.0" in ours
    assert ours == theirs


async def test_a_dry_run_prints_what_would_be_posted(post, github, api):
    ran = await post("--dry-run")
    assert not github.requests.writes
    await post()
    title, _, text = ran.out.partition("\n\n")
    assert title == f"# {api.issues[0].title}"
    assert text.strip() == api.issues[0].body.partition("<!-- digestbot")[0].strip()


async def test_the_default_is_last_month(post, github, api):
    now = datetime.now(UTC)
    month = Month.of(now, UTC) - 1
    github.clock.set(now)
    api.merge("Add a recent thing", "alice", at=month.at(15, 12, UTC))
    await post(month=None)
    assert [issue.title for issue in api.issues] == [f"{month.label} digest: acme/api"]


async def test_an_edit_by_hand_stays_until_overwritten(post, api):
    await post()
    [issue] = api.issues
    issue.edit(edited := f"A word from us.\n\n{issue.body}")
    ran = await post()
    assert (ran.code, issue.body) == (0, edited)
    assert "edited by hand" in ran.err

    await post("--overwrite")
    assert api.issues == [issue]
    assert "A word from us" not in issue.body


@pytest.mark.parametrize("medium", ["issue", "discussion"])
async def test_it_closes_last_months(post, github, api, medium):
    api.configure(f"post_as: {medium}")
    await post()
    github.clock.set("2025-11-01T09:00")
    api.merge("Add an export to CSV", "carol", at="2025-10-05")
    await post(month="2025-10")
    await post(month="2025-10")
    assert [(each.title[:3], each.closed) for each in getattr(api, f"{medium}s")] == [("Sep", True), ("Oct", False)]


async def test_it_honours_both_digest_ymls(post, github, api):
    github.repository("acme/.github").configure("timezone: Asia/Tokyo\ndigests: [repository, contributor]")
    api.merge("Add an export to CSV", "carol", at="2025-09-30T20:00")
    api.configure("ignore: {authors: [bob]}")
    ran = await post()
    assert [each.title for each in api.issues] == [f"September 2025 digest: {name}" for name in ("acme/api", "alice")]
    assert ran.out.split() == [each.url for each in api.issues]
    assert "CSV" not in api.issues[0].body and "crash" not in api.issues[0].body


async def test_a_lost_answer_makes_no_second_post(post, github, api):
    github.faults.fail("POST */issues", 502, after=True)
    assert (await post()).out == f"{api.issues[0].url}\n"
    assert len(api.issues) == 1


@pytest.mark.parametrize("options", [(), ("--dry-run",)])
async def test_a_model_words_it(post, options):
    with FakeModel() as model:
        assert (await post(*options, **model.settings)).code == 0
    assert "paging" in model.prompts


@pytest.mark.parametrize(
    ("config", "month", "cause"),
    [("enabled: false", "2025-09", "asks for no digests"), ("style: brief", "2025-05", "no work by people")],
)
async def test_nothing_to_post_is_no_failure(post, github, api, config, month, cause):
    api.configure(config)
    ran = await post(month=month)
    assert (ran.code, ran.out, github.requests.writes) == (0, "", [])
    assert cause in ran.err


async def test_drafts_are_never_bypassed(post, github, api):
    github.repository("acme/.github").configure("drafts: review")
    assert (await post()).refused("drafts")
    assert not api.issues
    assert "paging" in (await post("--dry-run")).out


async def test_errors_take_one_line(post, github, api):
    assert (await post(repository="api")).refused("OWNER/REPO")
    assert (await post(repository="acme/nothing")).refused("does not exist")
    assert (await post(month="2999-01")).refused("not over yet")
    assert (await post(github_token="")).refused("GITHUB_TOKEN must be set")
    assert (await post(github_token="ghs_notatokenatall")).refused("wrong or has expired")
    assert (await post(github_token=github.auth.workflow_token(api, issues="read"))).refused("issues: write")
    github.faults.fail("POST /graphql", 502, times=None)
    assert (await post()).refused("502")
    github.faults.clear()
    api.has_issues = False
    assert (await post()).refused("Issues are off")
    api.configure("style: breif")
    assert (await post()).refused("digest.yml in acme/api is invalid: line 1")
    api.configure("style: brief")
    github.limits.enforce(hourly=1)
    assert (await post()).refused("rate limit")
    assert not api.issues


async def test_long_lists_go_on_in_comments_once(post, github, api, monkeypatch):
    monkeypatch.setattr("bot.app.digests.post.LIMIT", 4000)
    pulls = [api.merge(f"Fix the reading of field{number}", at="2025-09-21") for number in range(50)]
    github.faults.disconnect("POST */comments", after=True)
    assert await post() == await post()
    [issue] = api.issues
    pages = [each.body for each in (issue, *issue.replies)]
    assert len(set(pages)) == len(pages) > 1
    assert all(f"/pull/{pull.number})" in "".join(pages) for pull in pulls)


async def test_it_reads_what_the_months_release_contains(post, api):
    api.release("v1.0.0", at="2025-09-21").published_at = datetime(2025, 3, 1, tzinfo=UTC)
    api.merge("feat!: rename the pool", at="2025-05-10")
    api.merge("Update the pins", at="2025-09-22", write={"changelog.d/1.removal.md": "Python 3.10 is dropped.\n"})
    api.release("v2.0.0", at="2025-09-23", body="## Security\n\n- Tokens no longer leak (CVE-2025-1234)\n")
    ran = await post("--dry-run")
    assert all(part in ran.out for part in ("Rename the pool", "Python 3.10 is dropped", "CVE-2025-1234"))


async def test_it_posts_a_release_once(post, api):
    api.release("v1.0.0", at="2025-09-21")
    api.merge("Add sorting", at="2025-09-22")
    api.push("Close the files", at="2025-09-23", branch="release-1.1")
    api.release("v1.1.0", at="2025-09-24", branch="release-1.1")
    api.merge("Add filters", at="2025-09-25")
    assert await post("--period", "v1.1.0", month=None) == await post("--period", "v1.1.0", "--if-missing", month=None)
    [issue] = api.issues
    assert issue.title == "v1.1.0 digest: acme/api"
    assert [part in issue.body for part in ("sorting", "the files", "filters", "paging")] == [True, True, False, False]
    assert (await post("--period", "v1.1", month=None)).refused("the nearest is v1.1.0")


async def test_any_period_is_posted_with_the_teams_that_have_it_scheduled(post, api):
    api.configure("teams:\n  all: {paths: ['*'], schedule: quarterly}\n  weekly: {paths: ['*'], schedule: weekly}\n")
    assert await post("--period", "2025-Q3", month=None) == await post("--period", "2025-q3", month=None)
    assert [issue.title for issue in api.issues] == ["Q3 2025 digest: acme/api", "Q3 2025 digest: team all"]


async def test_it_sends_to_each_channel_once_however_often_it_runs(post, github, api, slack, mail):
    api.configure("send: [eng, staff]")
    settings = {"channels": {"eng": slack.channel("eng"), "staff": mail.channel()}, **mail.settings}
    assert (await post("--dry-run", **settings)).code == slack.requests == 0
    slack.revoked.add("eng")
    first = await post(**settings)
    assert first.code == 1 and "404 no_service" in first.err and "s3cr3t" not in first.err

    slack.revoked.clear()
    assert (await post("--if-missing", **settings)).code == 0
    api.merge("Add an export to CSV", "carol", at="2025-09-25")
    for options in ((), ("--overwrite",), ("--if-missing",)):
        github.requests.clear()
        assert await post(*options, **settings) == (0, first.out, "")
    assert not github.requests.writes and "CSV" in api.issues[0].body
    assert slack.titles("eng") == mail.subjects() == ["September 2025 digest: acme/api"]


async def test_after_an_unclear_failure_it_sends_again_only_when_told_to(post, api, slack):
    api.configure("send: [eng]")
    channels = {"eng": slack.channel("eng")}
    slack.faults = [LOST_ANSWER]
    assert "--resend eng" in (await post(channels=channels)).err
    await post(channels=channels)
    assert slack.requests == 1
    await post("--resend", "eng", channels=channels)
    assert slack.requests == 2


async def test_a_message_that_is_made_up_for_does_not_pay_for_the_editor_again(post, api, slack, model):
    api.configure("send: [eng]")
    settings = {"channels": {"eng": slack.channel("eng")}, **model.settings}
    slack.revoked.add("eng")
    assert (await post("--if-missing", **settings)).code == 1
    slack.revoked.clear()
    model.requests.clear()
    assert (await post("--if-missing", **settings)).code == 0
    assert len(slack.titles("eng")) == 1 and not model.requests and "**Work** on" in api.issues[0].body
