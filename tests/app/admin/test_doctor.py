import pytest
from aiohttp import web
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.web.app import listening
from tests.fake_model import FakeModel, Http
from tests.postgres import free_port


@pytest.fixture
def doctor(command, lone_github, tmp_path):
    """Before the server has ever run."""
    usual = {name.lower(): value for name, value in lone_github.environment.items()}
    usual |= {"data_dir": tmp_path / "data", "retry_delay": 0.002}
    return lambda *options, **settings: command("doctor", *options, **usual | settings)


def failures(ran):
    """Each with its fix."""
    found = [each.partition("\nok")[0].partition("\nwarning")[0] for each in f"\n{ran.out}".split("\nFAILED")[1:]]
    assert ran.code == (1 if found else 0), ran
    return found


async def test_a_sound_deployment_passes_and_is_left_as_it_was(bot, github, operator):
    github.repository("acme/api").merge("Add paging", "alice", at="2025-09-10")
    await bot.install("acme")
    github.requests.clear()
    with FakeModel() as model:
        ran = await operator("doctor", public_url=bot.url, **model.settings)
    assert ran.out.endswith("0 failures, 0 warnings\n") and not failures(ran)
    assert all(f"{topic}:" in ran.out for topic in ("Database", "Model", "Permissions", "Events", "Deliveries", "acme"))
    assert all(call.name.endswith("/access_tokens") for call in github.requests.writes)


async def test_before_the_first_start_it_reads_every_digest_yml(doctor, lone_github, tmp_path):
    api = lone_github.repository("acme/api")
    api.configure("style: breif")
    lone_github.repository("acme/.github", visibility="private").configure("hub: news")
    installation = lone_github.install("acme", [api])
    ran = await doctor()
    [invalid] = failures(ran)
    assert "`acme/api`" in invalid and "line 1" in invalid
    assert "cannot read `acme/.github`" in ran.out and "Comments are looked for" in ran.out
    assert not (tmp_path / "data").exists()

    api.configure("style: brief")
    installation.add(lone_github.find("acme/.github"))
    [no_hub] = failures(await doctor())
    assert "hub: news" in no_hub


async def test_a_place_that_cannot_hold_digests(doctor, lone_github):
    lone_github.repository("acme/fork", issues=False)
    lone_github.repository("acme/api", discussions=True).configure("post_as: discussion\ncategory: Reports")
    lone_github.install("acme")
    ran = await doctor()
    [category] = failures(ran)
    assert "no discussion category `Reports` in acme/api" in category
    assert "warning  acme: Issues are off in acme/fork" in ran.out


async def test_permissions_of_the_app_and_of_an_installation(doctor, lone_github):
    app = lone_github.app
    lone_github.repository("acme/api")
    app.permissions["issues"] = "read"
    app.events.remove("push")
    installation = lone_github.install("acme")
    permissions, events, _ = failures(await doctor(public_url="https://digestbot.test"))
    assert "lacks issues: write" in permissions and "subscribe to push" in events

    app.permissions["issues"] = "write"
    [unaccepted] = failures(await doctor())
    assert "not accepted issues: write" in unaccepted and f"/installations/{installation.id}" in unaccepted
    installation.accept_permissions()
    assert not failures(await doctor())
    installation.suspend()
    assert "suspended" in failures(await doctor())[0]
    installation.uninstall()
    assert "/installations/new" in failures(await doctor())[0]


async def sign_in_page(_):
    return web.Response(text="<h1>Sign in</h1>", content_type="text/html")


async def test_credentials(doctor, lone_github):
    pem = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    another_key = rsa.generate_private_key(65537, 2048).private_bytes(*pem).decode()
    assert "The key is not one of App" in failures(await doctor(private_key=another_key))[0]
    assert "Check APP_ID" in failures(await doctor(app_id=7))[0]
    assert "digestbot serve" in failures(await doctor(app_id="", private_key=""))[0]
    assert "Settings: PRIVATE_KEY" in failures(await doctor(private_key="nonsense"))[0]
    (portal := web.Application()).router.add_get("/app", sign_in_page)
    async with listening(portal, "127.0.0.1", 0) as port:
        [elsewhere] = failures(await doctor(github_api_url=f"http://127.0.0.1:{port}"))
    assert "does not answer as GitHub's API" in elsewhere
    lone_github.auth.skew = 900
    assert "clock" in failures(await doctor())[0]
    lone_github.faults.disconnect("GET */app", times=None)
    assert "GITHUB_API_URL" in failures(await doctor())[0]


async def test_the_webhook_and_its_deliveries(bot, github, operator):
    api = github.repository("acme/api")
    await bot.install("acme")
    [moved] = failures(await operator("doctor", public_url="https://digestbot.test"))
    assert "enter https://digestbot.test/webhook" in moved

    secret, github.app.webhook_secret = github.app.webhook_secret, "another secret"
    api.push("Add a guide", "alice")
    await bot.settle()
    [refused] = failures(await operator("doctor"))
    assert "401" in refused and "WEBHOOK_SECRET" in refused

    github.app.webhook_secret = secret
    api.push("Add another guide", "alice")
    await bot.settle()
    ran = await operator("doctor")
    assert not failures(ran) and "warning  Deliveries: 1 of the latest" in ran.out


async def test_the_database_and_the_model(doctor, lone_github, tmp_path):
    lone_github.repository("acme/api")
    lone_github.install("acme")
    (file := tmp_path / "notes.txt").write_text("These are not the pages of a database.")
    assert "not a database" in failures(await doctor(database_url=f"sqlite:///{file}"))[0]
    assert "cannot be created" in failures(await doctor(database_url=f"sqlite:///{file}/digestbot.db"))[0]
    ran = await doctor(database_url=f"postgresql://me:hunter22@127.0.0.1:{free_port()}/digestbot")
    assert "DATABASE_URL" in failures(ran)[0] and "hunter22" not in ran.out
    with FakeModel() as model:
        model.answer = Http(401)
        [refused] = failures(await doctor(**model.settings))
    assert "LLM_API_KEY" in refused


async def test_it_checks_each_channel_and_sends_a_test_only_when_asked(doctor, lone_github, slack, mail):
    lone_github.repository("acme/api").configure("send: [eng, old, staff, typo]")
    lone_github.install("acme")
    slack.revoked.add("old")
    mail.refusals["ben@example.org"] = "550 5.1.1"
    channels = {name: slack.channel(name) for name in ("eng", "old", "spare")} | {"staff": mail.channel()}
    ran = await doctor(channels=channels, **mail.settings)
    found = " ".join(failures(ran))
    assert all(each in found for each in ("no_service", "ecipient 2 of 2", "CHANNELS__TYPO__URL"))
    assert "ok       Channel eng" in ran.out and "send: [spare]" in ran.out
    assert not any(secret in ran.out for secret in ("s3cr3t", "example.org", "p@ss"))
    assert not (any(slack.messages.values()) or mail.messages)

    await doctor("--send-test", "eng", channels=channels, **mail.settings)
    assert (slack.titles("eng"), slack.titles("spare"), mail.messages) == (["Test from Digestbot"], [], [])
    assert (await doctor("--send-test", "typo")).refused("no channel typo")
