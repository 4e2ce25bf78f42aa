import os

import pytest

from bot.config.settings import Settings
from tests.fake_model import FakeModel
from tests.fake_slack import FakeSlack
from tests.harness import running
from tests.mail_server import MailServer, make_certificate
from tests.postgres import Postgres, find_programs
from tests.scene import Scene


def pytest_addoption(parser):
    parser.addoption("--fault-seeds", type=int, default=1, help="how many seeds each fault test runs with")
    parser.addoption("--update-golden", action="store_true", help="record the digests in tests/golden anew")


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path_factory):
    """No test sees the developer's settings, data or model."""
    for name in Settings.model_fields:
        monkeypatch.delenv(name.upper(), raising=False)
    for name in [name for name in os.environ if name.upper().startswith("CHANNELS__")]:
        monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("DATA_DIR", str(home / "data"))
    for name in ("GH_TOKEN", "GH_ENTERPRISE_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GH_CONFIG_DIR", str(home / "gh"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    monkeypatch.chdir(home)


@pytest.fixture(scope="session")
def postgres():
    if not find_programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'digestbot.db'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
async def bot(tmp_path, database_url, caplog):
    async with running(tmp_path, database_url=database_url) as bot:
        yield bot
    crashes = [record for record in caplog.get_records("call") if record.exc_info and record.name.startswith("bot")]
    assert not crashes, crashes[0].getMessage()


@pytest.fixture
def github(bot):
    return bot.github


@pytest.fixture(params=["issue", "discussion"])
async def scene(request, tmp_path, caplog):
    """Each scenario runs twice: with issues on SQLite, and with discussions on PostgreSQL where there is one."""
    url = f"sqlite:///{tmp_path / 'digestbot.db'}"
    if request.param == "discussion" and (find_programs() or os.environ.get("CI")):
        url = request.getfixturevalue("postgres").new_database()
    async with running(tmp_path, database_url=url) as bot:
        scene = Scene(bot, request.param)
        yield scene
        scene.check_every_text()
    crashes = [record for record in caplog.get_records("call") if record.exc_info and record.name.startswith("bot")]
    assert not crashes, crashes[0].getMessage()


@pytest.fixture
def model():
    with FakeModel() as model:
        yield model


@pytest.fixture
async def slack():
    async with FakeSlack() as slack:
        yield slack


@pytest.fixture
async def mail(tmp_path, monkeypatch):
    certificate = make_certificate(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    async with MailServer(certificate) as server:
        yield server
