import asyncio
import json
import logging
import sys

import pytest
from pydantic import SecretStr

from bot import logs
from bot.config.settings import load_settings

log = logging.getLogger("bot.example")
KEY_LINE = "MIIEowIBAAKCAQEAinvented0line1of2a3key"
JWT = "eyJhbGciOiJSUzI1NiJ9.eyJpc3MiOiIxMiJ9.c2lnbmF0dXJl-x_y"


@pytest.fixture
def start(capsys, monkeypatch, tmp_path):
    """Configures logging, and gives a function that returns what was logged."""
    root = logging.getLogger()
    level = root.level
    monkeypatch.setattr(root, "handlers", [])
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(logs, "_secrets", set())

    def configure(**changes):
        logs.configure(load_settings(data_dir=tmp_path, _env_file=None).model_copy(update=changes))
        return lambda: capsys.readouterr().err

    yield configure
    root.setLevel(level)
    logging.captureWarnings(False)


async def test_each_task_logs_its_own_ids(start):
    logged = start(log_format="json")

    async def handle(delivery):
        with logs.context(delivery=delivery, job=None):
            await asyncio.sleep(0)
            log.info("stored %s", delivery)

    with logs.context(installation=7):
        await asyncio.gather(handle("a"), handle("b"))
    log.warning("idle")
    entries = [json.loads(line) for line in logged().splitlines()]
    assert all(entry.pop("time").endswith("Z") and entry.pop("logger") == "bot.example" for entry in entries)
    assert entries == [
        {"level": "info", "message": "stored a", "installation": 7, "delivery": "a"},
        {"level": "info", "message": "stored b", "installation": 7, "delivery": "b"},
        {"level": "warning", "message": "idle"},
    ]


def test_text_is_logged_once_and_cannot_forge_a_line(start):
    start()
    logged = start()
    with logs.context(installation=7):
        log.debug("unheard")
        log.info("title: %s", "x\x1b[2J\nERROR forged")
    first, second = logged().splitlines()
    assert first.endswith("INFO    bot.example: title: x?[2J")
    assert second == "    ERROR forged installation=7"


@pytest.mark.parametrize("log_format", ["text", "json"])
@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ('signed with hook"sécret', "cret"),
        (f"part of the key: {KEY_LINE}", KEY_LINE),
        ("password p@ss/word was refused", "ss/word"),
        ("postgresql://other:an@ther-one@db/name", "ther-one"),
        ("host=db password=by-keyword user=x", "by-keyword"),
        (f"token ghs_12_{JWT}", "c2lnbmF0dXJl"),
        (f"jwt={JWT}", "c2lnbmF0dXJl"),
        ("-----BEGIN PRIVATE KEY-----\\nunknownkey\\n-----END PRIVATE KEY-----", "unknownkey"),
        ("-----BEGIN RSA PRIVATE KEY-----\ncutshort", "cutshort"),
        ('"GET /setup?token=one-time HTTP/1.1" 303', "one-time"),
        ("GET /setup/registered?code=c0de&state=x", "c0de"),
        ("POST https://git.test/app-manifests/c0de/conversions", "c0de"),
    ],
)
def test_secrets_reach_no_log(text, secret, log_format, start):
    logged = start(
        log_format=log_format,
        webhook_secret=SecretStr('hook"sécret'),
        private_key=SecretStr(f"-----BEGIN PRIVATE KEY-----\n{KEY_LINE}\n-----END PRIVATE KEY-----\n"),
        database_url="postgresql+psycopg://bot:p%40ss%2Fword@db/name",
    )
    root = logging.getLogger()
    root.handlers = root.handlers[-1:]  # pytest's own handlers raise on the malformed call below
    with logs.context(delivery=text):
        logging.getLogger("some.library").error("failed: %s", text, exc_info=ValueError(text))
    log.error("one argument too many", text)
    sys.excepthook(ValueError, ValueError(text), None)
    output = logged()
    assert secret not in output
    assert output.count(logs.REDACTED) >= 5
