"""Starting `digestbot serve` as a process of its own: bad settings, and what its log gives away."""

import asyncio
import os
import re
import socket
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from yarl import URL

from tests.fake_github import FakeGitHub
from tests.fake_github.world.app import App
from tests.visitor import visiting

SERVE = (sys.executable, "-m", "bot", "serve")
APP = {"APP_ID": "12", "PRIVATE_KEY": App().private_key, "WEBHOOK_SECRET": "hunter2"}


def refusal(**variables):
    ended = subprocess.run(
        SERVE, env=os.environ | {"PORT": "0"} | variables, capture_output=True, text=True, timeout=60
    )
    assert (ended.returncode, ended.stdout, len(ended.stderr.splitlines())) == (2, "", 1), ended.stderr
    assert "hunter2" not in ended.stderr
    return ended.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("WEBHOOK_SECRET", ""),
        ("PRIVATE_KEY", "hunter2"),
        ("PORT", "eighty"),
        ("DATABASE_URL", "mysql://a:hunter2@db/c"),
    ],
)
def test_a_wrong_or_missing_setting_stops_the_start(name, value):
    assert refusal(**APP | {"GITHUB_API_URL": "http://127.0.0.1:9", name: value}).startswith(f"digestbot: {name} ")


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "PORT" in refusal(PORT=str(taken.getsockname()[1]))


def test_a_data_folder_that_cannot_be_made_is_named():
    Path("file").touch()
    assert "DATA_DIR" in refusal(DATA_DIR="file/data")


def test_a_database_that_does_not_answer_is_named():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        assert "DATABASE_URL" in refusal(DATABASE_URL=f"postgres://a:hunter2@127.0.0.1:{unheard.getsockname()[1]}/c")


@pytest.mark.parametrize("log_format", ["text", "json"])
async def test_no_secret_reaches_the_log_from_registration_to_a_first_digest(log_format):
    async with FakeGitHub() as github, visiting() as visitor, asyncio.timeout(120):
        api = github.repository("acme/api")
        api.merge("Add paging", "alice", at=datetime.now(UTC).replace(day=1) - timedelta(days=15))
        github.faults.fail("POST /app-manifests/*", 502)
        github.faults.disconnect("POST */access_tokens")
        github.faults.fail("POST */issues", 500)
        variables = {"LOG_LEVEL": "DEBUG", "LOG_FORMAT": log_format, "PORT": "0", "GITHUB_API_URL": github.api_url}
        with open("log", "w") as log:
            environment = os.environ | variables | {"RETRY_DELAY": "0.01", "WRITE_INTERVAL": "0"}
            server = await asyncio.create_subprocess_exec(*SERVE, env=environment, stdout=subprocess.PIPE, stderr=log)
        try:
            await server.stdout.readuntil(b"open\n\n")
            link = URL((await server.stdout.readline()).decode().strip())
            answer = await visitor.create_app(link)
            assert (await visitor.open(answer)).status == 502
            installing = await visitor.open(answer)
            github.webhooks.url = str(link.with_path("/webhook"))
            progress = await visitor.open(installing.action, {"account": "acme"})
            while "Your digests are posted" not in progress.text:
                await asyncio.sleep(0.1)
                progress = await visitor.open(progress.url)
        finally:
            server.terminate()
            printed, _ = await server.communicate()

    logged = Path("log").read_text() + printed.decode()
    sent = {call.headers["Authorization"].split()[1] for call in github.requests if "Authorization" in call.headers}
    assert len(sent) >= 2, "a JWT and an installation token"
    key_lines = github.app.private_key.splitlines()[1:-1]
    secrets = [link.query["token"], *answer.query.values(), github.app.webhook_secret, *key_lines, *sent]
    assert [secret for secret in secrets if secret in logged] == []
    assert re.search(r"GET /setup/registered\?code=\[redacted]", logged) and "POST /webhook" in logged
    assert server.returncode == 0


async def test_the_locked_pages_command_gives_a_link_that_works_whatever_the_port():
    program = Path(".venv/bin/digestbot")
    program.parent.mkdir(parents=True)
    program.symlink_to(Path(sys.executable).with_name("digestbot"))
    server = await asyncio.create_subprocess_exec(program, "serve", "--port", "0", stdout=subprocess.PIPE)
    try:
        async with visiting() as visitor, asyncio.timeout(120):
            await server.stdout.readuntil(b"open\n\n")
            locked = await visitor.open(URL((await server.stdout.readline()).decode().strip()).with_query(None))
            command = re.search(r"<pre><code>(.*)</code>", locked.text)[1].split()
            assert command == [str(program), "admin-link"]
            assert (await visitor.open(subprocess.check_output(command, text=True).strip())).status == 200
    finally:
        server.terminate()
        await server.wait()
