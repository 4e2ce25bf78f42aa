import json

from bot.domain.change import Person
from bot.domain.period import Month
from bot.store import jobs, people, posts
from bot.store.rows import DigestId


async def test_posted_skipped_and_failed_with_reasons_and_then_retried(bot, github, operator):
    for name in ("api", "web", "docs"):
        github.repository(f"acme/{name}", issues=name != "docs").merge("Add paging", "alice", at="2025-09-10")
    github.faults.fail("POST */web/issues", 502, times=None)
    github.faults.fail("GET */hook/deliveries*", 502, times=None)
    github.install("acme")
    await bot.wait(minutes=20, failing=True)

    text = (await operator("status")).out
    assert "September 2025: 1 posted, 1 skipped, 1 failed" in text
    assert f"posted   acme/api  {github.posts[0].url}" in text
    assert "skipped  acme/docs: Issues are off" in text
    assert "failed   acme/web: GitHub answered 502" in text
    assert "The App itself\n  Problem: Fetching missed webhooks failed: GitHub answered 502" in text
    assert "Next digest due 2025-11-01 09:00 UTC" in text
    found = json.loads((await operator("status", "--format", "json")).out)
    [acme] = found["installations"]
    assert [each["state"] for each in acme["digests"]] == ["posted", "skipped", "failed"]
    assert [" ".join(sorted(each)) for each in (found, acme, acme["digests"][0], found["failing"][0])] == [
        "failing installations jobs_due limits problems schema",
        "digests failing has_hub history_read id last_month_read login messages next_due percent_read problems"
        " repositories rules suspended",
        "draft kind label month period reason state subject url",
        "delivery error failures kind next_try set_aside target",
    ]
    assert [(job["kind"], job["set_aside"]) for job in found["failing"]] == [("recover", True)]

    github.faults.clear()
    github.find("acme/docs").has_issues = True
    await bot.stop()
    assert "2 failed jobs and 1 skipped digest" in (await operator("retry")).out
    assert "check that the server is running" in (await operator("status")).out
    await bot.restart()
    assert "September 2025: 3 posted\n" in (await operator("status")).out
    assert "Nothing to retry" in (await operator("retry")).out


async def test_status_plan_and_doctor_name_the_same_problems(bot, github, operator):
    github.repository("acme/api").merge("Add paging", "alice", at="2025-09-10")
    github.repository("acme/web").configure("style: breif")
    github.faults.fail("POST */issues", 403, times=None)
    await bot.install("acme")
    invalid, refused = (await bot.report()).problems
    assert "`acme/web` is fixed" in invalid and "1 digest in `acme/api` cannot be written" in refused
    for command in ("status", "plan", "doctor"):
        said = (await operator(command)).out
        assert invalid in said and refused in said


async def test_thousands_of_digests_fit_a_screen(bot, github, operator):
    github.repository("acme/api")
    installation = (await bot.install("acme")).id
    persons = [Person(f"github:{number}", f"user{number:04}") for number in range(2500)]

    def fill(connection):
        people.save(connection, installation, persons)
        digests = [(DigestId("contributor", Month(2025, 9), 1, None, person.key), False) for person in persons]
        posts.add_digests(connection, installation, digests[:2000], bot.now(), state="posted", url="https://x.test")
        keys = posts.add_digests(connection, installation, digests[2000:], bot.now())
        jobs.enqueue(connection, "publish", keys[:100], installation, Month(2030, 1).start(bot.now().tzinfo))
        for number, job in enumerate(jobs.of_installation(connection, installation, "publish")):
            jobs.fail(connection, job, f"error {number}\x1b[2J", job.not_before)

    await bot.service.db.write(fill)
    text = (await operator("status")).out
    assert "2,000 posted, 400 due, 100 failed" in text
    assert len(text.splitlines()) < 30 and "\x1b" not in text
    everything = (await operator("status", "--all")).out
    assert all(person.login in everything for person in persons)
    assert "No digests" in (await operator("status", "--month", "2025-08")).out


async def test_commands_make_no_database_where_there_is_none(command, tmp_path):
    target = "postgresql://127.0.0.1/unused"
    for arguments in (["status"], ["retry"], ["erase", "alice"], ["backup", "copy.db"], ["copy-database", target]):
        assert (await command(*arguments, data_dir=tmp_path / "typo")).refused("there is no database")
    assert not list(tmp_path.iterdir())


async def test_an_unclear_message_is_shown_and_retry_sends_it(bot, github, operator, slack):
    await bot.restart(channels={"eng": slack.channel("eng")})
    api = github.repository("acme/api")
    api.merge("Add paging", "alice", at="2025-09-10")
    api.configure("send: [eng]")
    slack.faults = [(504, "")]
    await bot.install("acme")
    shown = (await operator("status")).out
    assert "unclear  acme/api (2025-09): Slack answered 504." in shown and "s3cr3t" not in shown

    assert "1 message" in (await operator("retry")).out
    await bot.settle()
    assert "Channel eng: 1 sent" in (await operator("status")).out and len(slack.messages["eng"]) == 1
