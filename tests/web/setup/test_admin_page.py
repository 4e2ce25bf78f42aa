import asyncio
import html
import re
from datetime import timedelta

import pytest
from yarl import URL

from bot.app.operate.report import Status
from bot.cli.operate import status_text
from bot.store import installations, jobs, repositories


class Admin:
    def __init__(self, server, visitor, github):
        self.server, self.visitor, self.github = server, visitor, github

    async def install(self, repositories=None):
        await self.visitor.open(
            f"{self.server.url}/setup/installed?installation_id={self.github.install('acme', repositories).id}"
        )

    async def read(self, path="", **query):
        page = await self.visitor.open(URL(f"{self.server.url}/setup{path}").with_query(query))
        main = re.sub(r"<(style|script).*?</\1>", "", page.text, flags=re.DOTALL)
        return " ".join(html.unescape(re.sub(r"</?code>", "", main)).split())

    async def sees(self, words):
        page = ""
        try:
            async with asyncio.timeout(30):
                while words not in (page := await self.read()):
                    await asyncio.sleep(0.05)
        except TimeoutError:
            pytest.fail(f"{words!r} is not in: {re.sub('<[^>]+>', '', page)}")
        return page

    async def press_check(self):
        page = await self.visitor.open(f"{self.server.url}/setup")
        await self.visitor.open(page.action, {"state": page.attribute('name="state" value')})

    async def status(self):
        service = self.server.service
        return status_text(await service.db.read(Status, service.settings, service.now()), None)


@pytest.fixture
async def admin(start, owner, github):
    server = await start(retry_delay=6)
    await owner.open(await owner.create_app(server.link))
    return Admin(server, owner, github)


def with_work(github, name, author="alice", **options):
    repo = github.repository(name, **options)
    repo.merge(f"Add paging to {name.partition('/')[2]}", author, at="2025-09-10")
    return repo


def rows(page):
    return re.findall(r'class="subject"[^>]*>([^<]+)', page)


async def test_an_installation_is_found_within_a_minute_when_github_sends_nobody_back(admin, github):
    await admin.sees("/installations/new")
    await asyncio.sleep(0.5)
    api = with_work(github, "acme/api")
    github.install("acme")
    github.clock.advance(seconds=45)
    admin.server.service.wake()
    page = await admin.sees("Your digests are posted")
    assert f'href="{api.post("September").url}"' in page


async def test_a_request_to_an_owner_is_not_yet_an_installation(admin):
    assert "Install your App" in await admin.read("/installed", setup_action="request")


async def test_an_outage_just_after_installing_is_told_with_the_next_try(admin, github):
    with_work(github, "acme/api")
    github.faults.fail("GET /installation/repositories", 503, times=None)
    await admin.install()
    page = await admin.sees("held up")
    assert "503" in page and "Next try: <time" in page and "Reading last month" not in page
    assert re.search(r"503.*Next try 2025-10-01 10:0", await admin.status())


async def test_a_rate_limit_is_told_with_its_end(admin, github):
    with_work(github, "acme/api")
    github.faults.primary_limit("GET /installation/repositories", seconds=50 * 60)
    await admin.install()
    page = await admin.sees("rate limit is reached")
    assert re.search(r"Next try: <time[^>]*>1 October at 10:5\d", page) and "Reading last month" not in page
    assert re.search(r"rate limit is reached. Next try 2025-10-01 10:5\d", await admin.status())


async def test_a_post_that_fails_shows_why(admin, github):
    with_work(github, "acme/api")
    github.faults.fail("POST */issues", 502, times=None)
    await admin.install()
    page = await admin.sees("Posting failed")
    assert "502" in page and "Reading last month" not in page
    assert rows(await admin.read(show="failed")) == ["acme/api"]


async def test_an_installation_without_repositories_says_so(admin, github):
    github.organization("acme")
    await admin.install([])
    await admin.sees("The App has no repositories")


async def test_digests_that_are_turned_off_are_said_to_be(admin, github):
    with_work(github, "acme/api").configure("enabled: false")
    await admin.install()
    await admin.sees("Digests are turned off")


async def test_check_retries_what_waits_and_says_what_it_found(admin, github):
    api = with_work(github, "acme/api", discussions=True)
    api.configure("post_as: discussion\ncategory: Digests")
    await admin.install()
    assert "has no discussion category" in await admin.sees("Nothing is posted yet")
    api.add_category("Digests")
    await admin.press_check()
    page = await admin.sees("1 digest posted")
    assert "1 skipped digest" in page and api.post("September").category.name == "Digests"


async def test_check_does_not_wait_for_github(admin, github):
    with_work(github, "acme/api")
    await admin.install()
    await admin.sees("Your digests are posted")
    github.faults.delay("*", 3600, times=None)
    await admin.press_check()
    assert "Checking on" in await admin.read()


async def test_each_kind_is_listed_and_the_list_is_searched_and_filtered(admin, github):
    for number in range(13):
        with_work(github, f"acme/service-{number}", "alice" if number else "bob")
    github.repository("acme/digests")
    github.repository("acme/.github").write(
        "digest.yml", "hub: digests\ndigests: [repository, contributor, organization]"
    )
    await admin.install()
    page = await admin.sees('class="subject" href="' + github.url + "/acme/digests/issues/3")
    assert {"acme", "alice in acme", "bob in acme", "acme/service-0"} < set(rows(page))
    assert len(rows(await admin.read(kind="repository", show="posted"))) == 13
    assert rows(await admin.read(q="SERVICE-12 september")) == ["acme/service-12"]
    assert rows(await admin.read(q="service 9")) == ["acme/service-9"]
    assert "No digest matches" in await admin.read(q="<b>nothing", **{"from": "x"})


async def test_a_repository_that_is_passed_over_has_its_reason(admin, github):
    for number in range(13):
        with_work(github, f"acme/service-{number}")
    await admin.install()
    await admin.sees("10 busiest repositories")
    assert len(rows(await admin.read(show="skipped"))) == 3


async def test_advice_on_a_hub_without_issues_names_the_file_that_decides(admin, github):
    with_work(github, "acme/api")
    github.repository("acme/digests", issues=False)
    github.repository("acme/.github").write("digest.yml", "hub: digests\ndigests: [organization]")
    await admin.install()
    assert "set post_as: discussion in the digest.yml of acme/.github" in await admin.sees("Issues are off")


async def test_messages_and_the_next_round_are_shown(start, owner, github, slack):
    server = await start(channels={"eng": slack.channel("eng"), "old": slack.channel("old")})
    slack.revoked.add("old")
    await owner.open(await owner.create_app(server.link))
    admin = Admin(server, owner, github)
    api = with_work(github, "acme/api")
    api.configure("send: [eng, old]")
    api.merge("Add sorting", "bob", at="2025-10-01T08:00")
    await admin.install()
    await admin.sees("Channel eng <small>1 sent")
    page = await admin.sees("Channel old <small>1 refused")
    assert "no_service" in page and "s3cr3t" not in page
    plan = await admin.read("/plan")
    assert "1 November at 09:00" in plan and "October 2025: issue in acme/api" in plan and "message to eng" in plan


async def test_any_digest_is_previewed_as_its_readers_would_see_it(admin, github):
    api = with_work(github, "acme/api")
    api.merge("Add <script>sorting</script>", "bob", at="2025-10-01T08:00")
    with_work(github, "acme/vault", visibility="private")
    github.repository("acme/digests")
    github.repository("acme/.github").write(
        "digest.yml", "hub: digests\ndigests: [repository, contributor, organization]"
    )
    await admin.install()
    await admin.sees("alice in acme")
    await admin.sees("<dd>100%")
    assert "<script>" not in (await admin.visitor.open(f"{admin.server.url}/setup/preview?of=api&period=2025-10")).text
    assert "sorting" in await admin.read("/preview", of="api", period="2025-10")
    assert "paging to vault" in await admin.read("/preview", of="acme/vault")
    for subject in ("acme", "alice", "alice in acme"):
        page = await admin.read("/preview", of=subject)
        assert "paging to api" in page and "vault" not in page
    assert "is called 'nobody'" in await admin.read("/preview", of="nobody")
    assert "no such preview" in await admin.read("/preview", of="acme", period="2025-13")
    assert not any("October" in post.title for post in api.posts)


async def test_a_refused_post_is_a_problem_with_its_cause_and_fix(admin, github):
    with_work(github, "acme/api"), with_work(github, "acme/web")
    fault = github.faults.fail("POST */web/issues", 403, times=None)
    await admin.install()
    page = await admin.sees("1 problem to look at")
    assert "403" in page and "needs write access" in page
    assert rows(await admin.read(show="failed")) == ["acme/web"]
    fault.stop()
    await admin.press_check()
    await admin.sees("Your digests are posted")


@pytest.mark.parametrize("fault", [(403, "action_prohibited"), (429, "rate_limited", {"Retry-After": "3600"})])
async def test_check_sends_what_waits_and_finds_a_revoked_webhook(start, owner, github, slack, fault):
    server = await start(channels={"eng": slack.channel("eng")})
    await owner.open(await owner.create_app(server.link))
    admin = Admin(server, owner, github)
    with_work(github, "acme/api").configure("send: [eng]")
    slack.faults = [fault]
    await admin.install()
    await admin.sees(fault[1])
    await admin.press_check()
    await admin.sees("Channel eng <small>1 sent")
    await admin.sees("Your digests are posted")
    slack.revoked.add("eng")
    await admin.press_check()
    assert "404 no_service" in await admin.sees("1 problem to look at")
    assert len(slack.messages["eng"]) == 1


async def test_a_preview_is_asked_for_in_the_pages_own_words(admin, github):
    with_work(github, "acme/api").configure("teams: {Web Apps: {paths: ['*']}}")
    await admin.install()
    await admin.sees("Your digests are posted")
    for subject in ("Web Apps", "team web apps", "team web-apps in acme/api"):
        for period in ("September 2025", "Week of 8 September 2025"):
            assert "paging to api" in await admin.read("/preview", of=subject, period=period)


async def test_check_notices_a_deleted_post(admin, github):
    api = with_work(github, "acme/api")
    await admin.install()
    await admin.sees("Your digests are posted")
    api.post("September").delete()
    await admin.press_check()
    await admin.sees('class="tag gone"')


async def test_the_failure_of_a_check_clears_when_the_outage_ends(admin, github):
    with_work(github, "acme/api")
    await admin.install()
    await admin.sees("Your digests are posted")
    github.faults.fail("GET /app*", 503, times=None)
    await admin.press_check()
    await admin.sees("If GitHub is down")
    github.faults.clear()
    github.clock.advance(minutes=1)
    assert "GITHUB_API_URL" not in await admin.sees("Your digests are posted")


async def test_progress_and_the_plan_show_while_history_is_read_and_pacing_is_no_problem(admin, github):
    api = with_work(github, "acme/api")
    await admin.install()
    await admin.sees("<dd>100%")
    await admin.sees("Your digests are posted")
    service = admin.server.service
    service.sweep.close()

    def halfway(connection):
        now, [installation] = service.now(), installations.every(connection)
        span = {"wanted_since": now - timedelta(days=300), "read_since": now - timedelta(days=151)}
        repositories.change(connection, api.id, **span)
        jobs.postpone(
            connection, jobs.get(connection, "plan", str(installation.id)), now + timedelta(hours=1), ["write"]
        )

    await service.db.write(halfway)
    page = await admin.read()
    assert all(words in page for words in ("50%", "/setup/plan", "Posting waits", "Your digests are posted"))


async def test_following_the_recipe_needs_no_check(admin, github):
    with_work(github, "acme/api")
    await admin.install()
    await admin.sees("Your digests are posted")
    github.clock.advance(minutes=2)
    github.repository("acme/digests")
    github.repository("acme/.github").write("digest.yml", "hub: digests\ndigests: [repository, contributor]")
    await admin.sees("alice in acme")


async def test_the_preview_has_the_style_and_the_corrections_that_comments_asked_for(bot, owner):
    api = with_work(bot.github, "acme/api", collaborators={"alice": "write"})
    for subject in ("sorting", "exports", "filters", "webhooks", "badges", "themes", "backups"):
        api.merge(
            f"feat: add {subject}",
            "alice",
            at="2025-09-11",
            body=f"Users asked for {subject}, so that work is quicker.",
        )
    await bot.install()
    await owner.open(bot.service.tokens.link(bot.service.settings, bot.now(), URL(bot.url).port))

    async def preview():
        return (await owner.open(f"{bot.url}/setup/preview?of=api")).text

    standard = await preview()
    await bot.say(api.post(), "/digest regenerate brief", "alice")
    assert len(await preview()) < len(standard)
    await bot.say(api.post(), "/digest note Back in spring", "alice")
    assert "Back in spring" in await preview()
