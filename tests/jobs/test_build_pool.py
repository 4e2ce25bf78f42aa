"""Digests are built in processes of their own. Elsewhere, tests use threads in their place."""

import asyncio
import logging
import os
import signal
import time
from datetime import UTC, datetime

import psutil
import pytest

from bot.app.runtime import BuildFailed
from bot.app.target import Obstacle
from bot.config.settings import load_settings
from bot.domain.period import Month
from bot.jobs.build_pool import BuildPool
from bot.store.migrate import open_database
from tests.fake_github import FakeGitHub
from tests.harness import running
from tests.processes import ROOT, Server, until


def requester(**overrides):
    settings = load_settings(**overrides)
    open_database(settings.database_url).close()  # as the server does, or two processes race to create it
    pool = BuildPool(settings)
    return lambda function, *arguments, urgent=False: asyncio.ensure_future(
        pool.run(function, arguments, urgent=urgent)
    )


def own_pid(_):
    return os.getpid()


def wait_for(_, started, release):
    started.write_text(str(os.getpid()))
    while not release.exists():
        time.sleep(0.01)
    return "released"


def seem_to_take_long(_):
    time.process_time = lambda: 10**6
    return os.getpid()


def refuse(_):
    logging.getLogger("bot.example").warning("about to refuse %s", "this")
    raise Obstacle("unpostable", "Issues are off.")


async def pid_in(file):
    return int(await until(lambda: file.exists() and file.read_text()))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_a_process_that_dies_costs_only_its_own_request(tmp_path):
    ask, release = requester(), tmp_path / "release"
    doomed, other = (ask(wait_for, tmp_path / name, release) for name in ("doomed", "other"))
    queued = ask(own_pid)
    survivor = await pid_in(tmp_path / "other")
    os.kill(await pid_in(tmp_path / "doomed"), signal.SIGKILL)
    with pytest.raises(BuildFailed, match="died"):
        await doomed
    assert await queued not in (survivor, os.getpid())
    release.touch()
    assert await other == "released"

    os.kill(survivor, signal.SIGKILL)
    await until(lambda: not psutil.pid_exists(survivor))
    await asyncio.sleep(0.5)  # the event loop hears of it from a thread
    assert await ask(own_pid) != survivor


async def test_one_that_overruns_is_killed(tmp_path):
    ask = requester()
    pid = await ask(own_pid)
    with pytest.raises(BuildFailed, match="BUILD_TIMEOUT"):
        await requester(build_timeout=0.3)(wait_for, tmp_path / "started", tmp_path / "never")
    assert not psutil.pid_exists(pid)
    assert await ask(own_pid) != pid


async def test_a_process_is_kept_until_a_large_build_has_swollen_it():
    ask = requester()
    pid = await ask(own_pid)
    assert await ask(seem_to_take_long) == pid
    assert not psutil.pid_exists(pid)
    assert await ask(own_pid) != pid


async def test_making_room_stops_all_idle_processes_but_one(tmp_path):
    pool, release, files = BuildPool(load_settings()), tmp_path / "release", [tmp_path / "one", tmp_path / "two"]
    both = asyncio.gather(*(pool.run(wait_for, (file, release), urgent=False) for file in files))
    pids = [await pid_in(file) for file in files]
    release.touch()
    await both
    await pool.shrink()
    assert list(filter(psutil.pid_exists, pids)) == [await pool.run(own_pid, (), urgent=False)]


async def test_a_command_does_not_wait_for_scheduled_work_and_its_error_and_warnings_come_back(tmp_path, caplog):
    ask = requester(build_processes=1)
    long, behind = ask(wait_for, tmp_path / "started", tmp_path / "release"), ask(own_pid)
    with pytest.raises(Obstacle) as raised:
        await ask(refuse, urgent=True)
    assert (raised.value.reason, raised.value.detail) == ("unpostable", "Issues are off.")
    assert "in refuse" in raised.value.__notes__[0]
    assert "about to refuse this" in caplog.text
    assert not behind.done()
    (tmp_path / "release").touch()
    await asyncio.gather(long, behind)


async def test_a_model_writes_what_another_process_built(tmp_path, database_url, model):
    async with running(tmp_path, pool=BuildPool, database_url=database_url, **model.settings) as bot:
        api = bot.github.repository("acme/api")
        for title in ("Add paging to search", "Fix a crash on an empty query"):
            api.merge(title, bot.github.admin, at="2025-09-10")
        await bot.install()
        assert "Written by" in api.post().body
        reply = await bot.say(api.post(), "/digest hide #2\n/digest me\n/digest profile")
        assert "went wrong" not in reply and "Hid" in reply
        assert "crash" not in api.post().body


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
async def test_no_process_outlives_a_server_that_ends_during_a_build(tmp_path, ending):
    # Each process that builds runs this as it starts, and then hangs in its first digest.
    (tmp_path / "sitecustomize.py").write_text(
        "import pathlib, sys, time\n"
        "def hang(frame, event, _):\n"
        "    if frame.f_code.co_name == 'digest_of':\n"
        "        pathlib.Path('hanging').touch()\n"
        "        time.sleep(600)\n"
        "if 'anyio.to_process' in sys.orig_argv:\n"
        "    sys.settrace(hang)\n"
    )
    async with FakeGitHub() as github:
        github.repository("acme/api").merge("Add paging", at=(Month.of(datetime.now(UTC), UTC) - 1).at(10, 12, UTC))
        github.install("acme")
        path = {"PYTHONPATH": f"{ROOT}{os.pathsep}{tmp_path}", "HISTORY_MONTHS": "1"}
        async with Server(tmp_path, github.environment | path) as server:
            await until((tmp_path / "hanging").exists)
            assert await server.health() == 200
            children = psutil.Process(server.process.pid).children(recursive=True)
            assert children
            server.process.send_signal(ending)
            assert await asyncio.wait_for(server.process.wait(), 60) == (0 if ending == signal.SIGTERM else -ending)
            await until(lambda: all(map(has_ended, children)), timeout=30)
            assert "Traceback" not in server.log.read_text()
