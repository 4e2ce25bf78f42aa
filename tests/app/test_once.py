from bot.app.once import run_once
from bot.config.settings import load_settings
from bot.domain.period import Month
from bot.store.migrate import scratch_database
from tests.fake_github import Clock, FakeGitHub
from tests.harness import NOW


async def test_a_run_reads_back_only_as_far_as_asked_and_on_a_kept_database_only_what_is_new():
    async with FakeGitHub(clock=Clock(NOW)) as github:
        api = github.repository("acme/api")
        for title, day in (("Old", "2025-03-10"), ("August", "2025-08-10"), ("September", "2025-09-10")):
            api.merge(title, "alice", at=day)
        settings = load_settings(**{name.lower(): value for name, value in github.environment.items()})

        async def read(database):
            github.requests.clear()
            async with run_once(settings, github.auth.workflow_token(api), database) as run:
                await run.add("acme", [await run.find("acme/api")])
                await run.read_period(api.id, Month(2025, 9))
            asked = "".join(str(call.body) for call in github.requests.matching("PullDetails"))
            return {pull.title for pull in api.pulls.values() if pull.node_id in asked}

        with scratch_database() as database:
            assert await read(database) == {"August", "September"}
            api.merge("New", "carol")
            # The last one that was updated is always looked at again.
            assert await read(database) - {"September"} == {"New"}
