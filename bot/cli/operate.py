"""The commands of a server's operator: they report on it, and look after its database."""

import asyncio
import logging
import sys
from collections import Counter
from collections.abc import Iterable
from operator import attrgetter
from pathlib import Path
from typing import Literal, get_args

from filelock import FileLock, Timeout
from markupsafe import Markup

from bot import logs
from bot.app.operate.doctor import Doctor, Finding
from bot.app.operate.erasure import erase_person
from bot.app.operate.forecast import Trial, forecast
from bot.app.operate.report import State, Status, as_json
from bot.app.operate.retry import retry_waiting
from bot.app.problems import in_utc
from bot.app.runtime import real_time
from bot.config.addresses import channel_name, database_address
from bot.config.credentials import Credentials
from bot.config.load_digest_yml import read_file
from bot.config.settings import load_settings
from bot.domain.period import Month
from bot.errors import InputError
from bot.groups import grouped
from bot.resources import templates
from bot.store.backup import copy_to, write_backup
from bot.store.database import sqlite_file
from bot.store.migrate import existing_database
from bot.writing.spans import and_more, counted, some_of

_LISTED = 5


def status(month: Month | None, everything: bool, form: Literal["text", "json"]) -> None:
    settings = load_settings()
    with existing_database(settings.database_url) as database, database.transaction(write=False) as connection:
        found = Status(connection, settings, real_time(), month)
    print(as_json(found) if form == "json" else status_text(found, None if everything else _LISTED), end="")


def status_text(found: Status, limit: int | None) -> str:
    return _text("status", status=found, limit=limit, states=get_args(State))


def plan(config: Path | None, repository: str | None, owner: str | None, form: Literal["text", "json"]) -> None:
    if repository and not config:
        raise InputError("--repository says whose file --config is; give both")
    trial = Trial(read_file(config, organization=not repository).text, repository) if config else None
    settings = load_settings()
    with existing_database(settings.database_url) as database, database.transaction(write=False) as connection:
        found = forecast(connection, settings, real_time(), owner, trial)
    print(as_json({"schema": 1, "installations": found}) if form == "json" else _text("plan", forecasts=found), end="")


def doctor(send_test: Iterable[str]) -> None:
    def show(finding: Finding) -> None:
        verdicts[finding.verdict] += 1
        print(_printable(f"{finding.verdict:<8} {finding.topic}: {finding.text}"), flush=True)
        if finding.fix:
            print(_printable(f"{'':<8} Fix: {finding.fix}"), flush=True)

    # What the jobs would log is among the findings.
    logging.getLogger("bot").addHandler(logging.NullHandler())
    verdicts, tested = Counter[str](), set(map(channel_name, send_test))
    try:
        settings = load_settings()
    except InputError as error:
        show(Finding("FAILED", "Settings", str(error), "Correct that in the environment or in .env."))
    else:
        logs.hide_secrets(settings)
        if unknown := tested - settings.channels.keys():
            named = some_of([*settings.channels]) or "none"
            raise InputError(f"there is no channel {min(unknown)}; the settings name {named}")
        asyncio.run(Doctor(settings, show).check_server(tested))
        asyncio.run(Doctor(settings, show).check_github(real_time()))
    print(f"\n{counted(verdicts['FAILED'], 'failure')}, {counted(verdicts['warning'], 'warning')}")
    sys.exit(1 if verdicts["FAILED"] else 0)


def erase(who: str, dry_run: bool) -> None:
    with existing_database(load_settings().database_url) as database:
        erasure = erase_person(database, who, real_time(), dry_run=dry_run)
    print(_text("erase", erasure=erasure, dry_run=dry_run), end="")


def backup(file: Path, overwrite: bool) -> None:
    settings = load_settings()
    live, credentials = sqlite_file(settings.database_url), settings.data_dir / Credentials.FILE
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
    if not target.lower().startswith("postgres"):
        raise InputError("the target must look like postgresql://USER:PASSWORD@HOST/NAME")
    try:
        url = database_address(target)
    except ValueError as error:
        raise InputError(f"the target {error}") from None
    try:
        with existing_database(settings.database_url) as source, FileLock(f"{file}.lock", timeout=0):
            rows = copy_to(source, url)
    except Timeout:
        raise InputError("the server is running, and what it does next would not be copied; stop it first") from None
    print(f"Copied and verified {rows:,} rows. Set DATABASE_URL to the new database, and start the server.")
    print(f"Keep DATA_DIR for any credentials saved there. Delete {file} once all is well.")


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


def _text(template: str, **values: object) -> str:
    def shown(value: object) -> Markup:
        """What a macro gives is Markup already, and keeps its line breaks."""
        return value if isinstance(value, Markup) else Markup(_printable(value))

    terminal = templates("").overlay(autoescape=True, finalize=shown, cache_size=0)
    terminal.filters = terminal.filters | {each.__name__: each for each in (counted, some_of, and_more, in_utc)}
    terminal.filters |= {"grouped": _grouped, "number": "{:,}".format}
    return terminal.get_template(f"terminal/{template}.txt").render(values)


def _printable(value: object) -> str:
    """Names, files and GitHub's messages must not be able to steer a terminal."""
    return "".join(each if each.isprintable() else " " for each in str(value))


def _grouped(things: Iterable[object], *attributes: str) -> list[tuple[object, list[object]]]:
    """Unlike Jinja's `groupby`, it keeps their order."""
    return list(grouped((attrgetter(*attributes)(thing), thing) for thing in things).items())
