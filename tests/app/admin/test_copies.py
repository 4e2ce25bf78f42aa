"""backup and copy-database."""

import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing

import psycopg
import pytest

from bot.store import tables
from tests.postgres import find_programs

only_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
async def api(bot, github):
    api = github.repository("acme/api")
    api.merge("Add paging for Zoë 🎉", "alice", at="2025-09-10", body="A NUL \x00 inside")
    await bot.install("acme")
    await bot.say(api.post("September"), "/digest note Thank you all")
    return api


@pytest.fixture
def restore(bot, request, monkeypatch):
    """As the manual says to."""
    if not (live := bot.service.db.file):
        monkeypatch.setenv("PATH", str(find_programs()), prepend=":")

    async def run(file):
        await bot.stop()
        if live:
            shutil.copy(file, live)
            await bot.restart()
        else:
            empty = request.getfixturevalue("postgres").new_database()
            subprocess.run(["pg_restore", "--no-owner", "--single-transaction", "--dbname", empty, file], check=True)
            await bot.restart(database_url=empty)

    return run


async def carries_on(bot, api):
    assert "nothing has changed" in await bot.say(api.post("September"), "/digest regenerate")
    assert "Thank you all" in api.post("September").body
    await bot.go_to("2025-11-01T09:01")
    assert [post.title[:3] for post in api.posts] == ["Sep", "Oct"]


async def test_an_older_backup_is_restored_without_a_second_post(bot, api, operator, restore, tmp_path):
    ran = await operator("backup", file := tmp_path / "backup")
    assert (ran.code, ran.out) == (0, f"{file}\n") and "credentials" in ran.err
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    api.merge("Add an export", "bob")
    await bot.go_to("2025-11-01T09:00")
    await restore(file)
    await carries_on(bot, api)


@pytest.mark.parametrize("at_the_backup", ["not named", "put off", "refused"])
async def test_a_restore_sends_no_message_again(bot, api, operator, restore, slack, tmp_path, at_the_backup):
    await bot.restart(channels={name: slack.channel(name) for name in ("eng", "new")})
    slack.faults = {"put off": [(429, "", {"Retry-After": "600"})], "refused": [(403, "")]}.get(at_the_backup, [])
    if slack.faults:
        api.configure("send: [eng]")
        await bot.wait(seconds=5)
    await operator("backup", file := tmp_path / "backup")
    bot.github.clock.advance(seconds=5)
    api.configure("send: [eng]\n")
    await operator("retry")
    await bot.wait(minutes=20)
    assert len(slack.messages["eng"]) == 1

    await restore(file)
    await bot.wait(hours=2)
    assert len(slack.messages["eng"]) == 1
    assert "restored copy" in (await operator("status")).out

    api.configure("send: [eng, new]")
    await bot.wait(seconds=5)
    assert (len(slack.messages["eng"]), len(slack.messages["new"])) == (1, 1)


@only_sqlite
async def test_a_backup_replaces_nothing_unasked(bot, operator, tmp_path):
    (file := tmp_path / "backup").write_text("precious")
    assert (await operator("backup", file)).refused("--overwrite")
    assert file.read_text() == "precious"
    assert (await operator("backup", bot.service.db.file, "--overwrite")).refused("server's own")
    assert (await operator("backup", tmp_path)).refused("folder")
    assert (await operator("backup", tmp_path / "missing" / "backup")).refused("cannot write")
    assert (await operator("backup", file, "--overwrite")).code == 0
    assert file.read_bytes().startswith(b"SQLite")


async def test_a_failed_backup_keeps_the_earlier_one(command, postgres, tmp_path):
    (file := tmp_path / "backup").write_text("precious")
    ran = await command("backup", file, "--overwrite", database_url=f"{postgres.new_database()}_missing")
    assert ran.refused("does not exist")
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "precious")


async def test_a_backup_does_not_migrate(command, tmp_path):
    with closing(sqlite3.connect(old := tmp_path / "old.db")) as connection:
        connection.execute("CREATE TABLE earlier (id)")
    before = old.read_bytes()
    assert (await command("backup", tmp_path / "copy", database_url=f"sqlite:///{old}")).code == 0
    assert old.read_bytes() == before


@only_sqlite
async def test_the_app_moves_to_postgres_whole(bot, api, operator, postgres):
    target = postgres.new_database()
    api.merge("Add an export", "bob")
    await bot.settle()
    assert (await operator("copy-database", target)).refused("stop it first")
    rows = sum([len(await bot.rows(name)) for name in tables.metadata.tables])
    await bot.stop()

    assert f"verified {rows} rows" in (await operator("copy-database", target)).out
    assert (await operator("copy-database", target)).refused("not empty")
    await bot.restart(database_url=target)
    await carries_on(bot, api)
    assert len(api.post("September").replies) == 2


@only_sqlite
async def test_a_copy_that_reads_back_differently_is_undone(bot, api, operator, postgres):
    await bot.stop()
    await operator("status", database_url=(target := postgres.new_database()))
    with psycopg.connect(target, autocommit=True) as connection:
        connection.execute("ALTER TABLE writes ALTER at TYPE date, DROP CONSTRAINT writes_pkey")
        connection.execute("ALTER TABLE writes ALTER at TYPE timestamp(0)")
        assert (await operator("copy-database", target)).refused("writes read back differently")
        assert connection.execute("SELECT count(*) FROM changes").fetchone() == (0,)


@only_sqlite
async def test_wrong_targets_and_sources(bot, operator, postgres):
    await bot.stop()
    with psycopg.connect(target := postgres.new_database(), autocommit=True) as connection:
        connection.execute("CREATE TABLE orders (id int)")
    assert (await operator("copy-database", target)).refused("orders")
    assert (await operator("copy-database", f"{target}_missing")).refused("does not exist")
    assert (await operator("copy-database", "sqlite:///other.db")).refused("postgresql://")
    assert (await operator("copy-database", target, database_url=target)).refused("already")
