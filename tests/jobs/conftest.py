import os

import pytest

from tests.fake_model import FakeModel
from tests.harness import running
from tests.jobs.scene import Scene
from tests.postgres import find_programs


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
