"""Commands that look after the server's database: `backup`, `copy-database` and `retry`."""

import sys
from pathlib import Path

from filelock import FileLock, Timeout

from bot.app.operate.retry import retry_waiting
from bot.app.runtime import real_time
from bot.config.addresses import database_address
from bot.config.credentials import FILE_NAME
from bot.config.settings import load_settings
from bot.errors import InputError
from bot.store.backup import transfer, write_backup
from bot.store.database import sqlite_file
from bot.store.migrate import existing_database
from bot.writing.spans import counted


def backup(file: Path, overwrite: bool) -> None:
    settings = load_settings()
    live, credentials = sqlite_file(settings.database_url), settings.data_dir / FILE_NAME
    in_use = [credentials, *(Path(f"{live}{suffix}") for suffix in ("", "-wal", "-shm", ".lock", ".stamp") if live)]
    if file.resolve() in [path.resolve() for path in in_use]:
        raise InputError(f"{file} is one of the server's own files; name another")
    if file.is_dir():
        raise InputError(f"{file} is a folder; name a file in it")
    if file.exists() and not (overwrite and file.is_file()):
        raise InputError(f"{file} exists; name another file" + (", or add --overwrite" if file.is_file() else ""))
    write_backup(settings.database_url, file)
    print(file)
    advice = f"keep a copy of {credentials}" if credentials.exists() else "keep the settings that hold them"
    print(f"digestbot: the backup leaves out the App's credentials; {advice} somewhere safe", file=sys.stderr)


def copy_database(target: str) -> None:
    settings = load_settings()
    if not (file := sqlite_file(settings.database_url)):
        raise InputError("DATABASE_URL already names PostgreSQL; run this with the SQLite server's settings")
    url = _postgres_address(target)
    try:
        with existing_database(settings.database_url) as source, FileLock(f"{file}.lock", timeout=0):
            rows = transfer(source, url)
    except Timeout:
        raise InputError("the server is running, and what it does next would not be copied; stop it first") from None
    print(f"Copied and verified {rows:,} rows. Set DATABASE_URL to the new database, and start the server.")
    print(f"Keep DATA_DIR for any credentials saved there. Delete {file} once all is well.")


def _postgres_address(typed: str) -> str:
    if not typed.lower().startswith("postgres"):
        raise InputError("the target must look like postgresql://USER:PASSWORD@HOST/NAME")
    try:
        return database_address(typed)
    except ValueError as error:
        raise InputError(f"the target {error}") from None


def retry() -> None:
    with existing_database(load_settings().database_url) as database, database.transaction() as connection:
        failed, skipped, messages = retry_waiting(connection, real_time(), unclear_too=True)
    if not (failed or skipped or messages):
        print("Nothing to retry: no job is failing, and none of last month's digests was skipped.")
        return
    print(f"Queued {counted(failed, 'failed job')} and {counted(skipped, 'skipped digest')}.")
    if messages:
        print(f"Queued {counted(messages, 'message')} for Slack or e-mail.")
    print("A running server takes them up now; `digestbot status` shows the result.")
