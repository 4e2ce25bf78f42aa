"""Which failures are safe to repeat, and what the settings accept."""

import pytest

from bot.channels.senders import NotNow, Rejected, Unclear, sender_for
from bot.config.settings import load_settings
from bot.errors import InputError
from bot.render.document import Document
from tests.fake_slack import LOST_ANSWER, FakeSlack
from tests.mail_server import HANG_UP, MailServer

HELLO = Document("Hello")
HOOK = "https://hooks.slack.test/s3cr3t"


def sender(channel, **settings):
    loaded = load_settings(_env_file=None, channels={"one": channel}, **settings)
    return sender_for(loaded.channels["one"], loaded)


@pytest.mark.parametrize(
    ("fault", "failure"),
    [
        ((400, "invalid_payload"), Rejected),
        ((403, "action_prohibited"), Rejected),
        ((410, "channel_is_archived"), Rejected),
        ((302, "", {"Location": "/elsewhere"}), Rejected),
        ((429, "rate_limited", {"Retry-After": "soon"}), NotNow),
        ((503, "service_unavailable"), NotNow),
        ((500, "rollup_error"), Unclear),
        ((504, "<html>/services/T0/s3cr3t timed out"), Unclear),
        (LOST_ANSWER, Unclear),
    ],
)
async def test_slacks_answers(slack, fault, failure):
    slack.faults = [fault]
    with pytest.raises(failure) as caught:
        await sender(slack.channel("eng")).send(HELLO)
    assert slack.requests == 1 and "s3cr3t" not in str(caught.value)


@pytest.mark.parametrize(
    ("fault", "failure"), [("451 4.3.0 later", NotNow), ("554 5.7.1 spam", Rejected), (HANG_UP, Unclear)]
)
async def test_a_mail_servers_answers(mail, fault, failure):
    mail.faults = [fault]
    with pytest.raises(failure):
        await sender(mail.channel(), **mail.settings).send(HELLO)


async def test_a_server_that_is_down_has_clearly_not_taken_the_message():
    async with FakeSlack() as slack, MailServer() as mail:
        senders = [sender(slack.channel("eng")), sender(mail.channel(), **mail.settings)]
    for each in senders:
        with pytest.raises(NotNow):
            await each.send(HELLO)


async def test_a_wrong_password_and_an_untrusted_certificate_are_named(mail, monkeypatch):
    wrong = mail.settings | {"smtp_url": mail.settings["smtp_url"].replace("word", "port")}
    with pytest.raises(Rejected, match="login in SMTP_URL"):
        await sender(mail.channel(), **wrong).send(HELLO)
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(NotNow, match="not trusted"):
        await sender(mail.channel(), **mail.settings).send(HELLO)


@pytest.mark.parametrize("reply", ["535 5.7.139 Authentication unsuccessful", "550 5.7.30 Basic authentication is off"])
async def test_microsofts_refusal_of_passwords_is_named_with_the_ways_round_it(mail, reply):
    mail.login_refusal = reply
    with pytest.raises(Rejected, match=r"Microsoft 365 no longer takes passwords.*relay"):
        await sender(mail.channel(), **mail.settings).send(HELLO)


async def test_only_on_loopback_may_mail_go_without_starttls(monkeypatch):
    async with MailServer() as mail:
        await sender(mail.channel(), **mail.settings).send(HELLO)
        monkeypatch.setattr("bot.channels.senders.is_loopback", lambda host: False)
        with pytest.raises(Rejected, match="STARTTLS"):
            await sender(mail.channel(), **mail.settings).send(HELLO)
    assert mail.subjects() == ["Hello"]


def test_channels_come_from_the_environment_and_the_env_file(tmp_path, monkeypatch):
    (file := tmp_path / ".env").write_text(f"CHANNELS__TEAM_A__URL={HOOK}\nCHANNELS__TEAM_A__PRIVATE=\n")
    monkeypatch.setenv("CHANNELS__TEAM_A__OWNER", "Acme")
    settings = load_settings(_env_file=file)
    assert settings.channel("team-a", "acme").private is False and "s3cr3t" not in repr(settings)
    assert settings.channel("team-a", "globex") is None


def test_another_programs_channels_variable_is_ignored(monkeypatch):
    monkeypatch.setenv("CHANNELS", "stable,beta")
    assert load_settings(_env_file=None).channels == {}


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("CHANNELS__A__OWNER", "", "CHANNELS__A__OWNER must be set"),
        ("CHANNELS__A__URL", "http://hooks.slack.test/s3cr3t", "CHANNELS__A__URL must begin with https"),
        ("CHANNELS__A__URL", "s3cr3t@example.org", "CHANNELS__A__URL must be a Slack"),
        ("CHANNELS__A__URL", "mailto:s3cr3t", "must list addresses"),
        ("CHANNELS__A__URL", "mailto:s3cr3t@example.org%0ABcc:b@example.org", "must list addresses"),
        ("CHANNELS__A__URL", "mailto:s3cr3t@example.org", "SMTP_URL and MAIL_FROM must be set"),
        ("CHANNELS__A__PRIVAT", "true", "CHANNELS__A__PRIVAT is not a setting"),
        ("CHANNELS__A__PRIVATE", "maybe", "CHANNELS__A__PRIVATE must be a valid boolean"),
        ("CHANNELS__B", HOOK, "CHANNELS__B is not a setting"),
        ("SMTP_URL", "smtp://user:s3cr3t/x@mail.test", "SMTP_URL must look like"),
        ("MAIL_FROM", "Digests", "MAIL_FROM must be one address"),
    ],
)
def test_a_wrong_setting_is_named_and_not_quoted(monkeypatch, name, value, cause):
    for each in ({"CHANNELS__A__URL": HOOK, "CHANNELS__A__OWNER": "acme"} | {name: value}).items():
        monkeypatch.setenv(*each)
    with pytest.raises(InputError, match=cause) as caught:
        load_settings(_env_file=None)
    assert "s3cr3t" not in str(caught.value)
