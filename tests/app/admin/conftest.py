import asyncio
import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import pytest

from bot.cli.main import main
from tests.fake_github import Clock, FakeGitHub
from tests.harness import NOW


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    def refused(self, cause):
        return self.code == 2 and cause in self.err and self.err.count("\n") == 1


@pytest.fixture
def command(monkeypatch):
    """Runs `digestbot ARGUMENTS` with these settings, on a thread so that the fake and the app keep answering."""

    def call():
        out = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
        with redirect_stdout(out), redirect_stderr(io.StringIO()) as err:
            try:
                code = main()
            except SystemExit as exit_:
                code = exit_.code
        return Ran(code or 0, out.buffer.getvalue().decode(), err.getvalue())

    async def run(*arguments, **settings):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "argv", ["digestbot", *map(str, arguments)])
            for channel, values in settings.pop("channels", {}).items():
                settings |= {f"channels__{channel}__{name}": value for name, value in values.items()}
            for name, value in settings.items():
                patch.setenv(name.upper(), str(value))
            return await asyncio.to_thread(call)

    return run


@pytest.fixture
def operator(bot, command, monkeypatch):
    """Runs a command beside the app, with its settings and on its clock."""
    monkeypatch.setattr("bot.cli.operate.real_time", bot.now)
    return lambda *arguments, **settings: command(*arguments, **bot.settings | settings)


@pytest.fixture
async def lone_github():
    """With no app running beside it."""
    async with FakeGitHub(clock=Clock(NOW), web_url="https://github.com") as github:
        yield github
