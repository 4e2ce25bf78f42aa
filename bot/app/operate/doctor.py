"""Checking a deployment from its settings, whether or not the server has ever run."""

import asyncio
import os
from collections.abc import AsyncIterator, Collection
from datetime import datetime
from importlib import import_module
from pathlib import Path

from sqlalchemy import Connection
from yarl import URL

from bot.app.due_messages import as_sentence, setting_of
from bot.app.installation_config import load_installation_config
from bot.app.operate.doctor_github import Finding, check_app, check_installation
from bot.app.problems import Problems, of_failing
from bot.app.sync.follow_installations import require_same_app
from bot.channels.senders import SendFailure, sender_for
from bot.config.addresses import Channel
from bot.config.settings import Settings
from bot.errors import InputError
from bot.github.auth import App
from bot.github.client import open_session
from bot.github.errors import GitHubError, Refused, Unavailable, Wait
from bot.logs import first_line
from bot.render.document import Document, Run
from bot.store import installations, jobs, repositories
from bot.store.database import sqlite_file
from bot.store.migrate import existing_database
from bot.writing.editor.failures import ModelError
from bot.writing.spans import counted

__all__ = ["Finding", "check_github", "check_server"]

_TEST = Document("Test from Digestbot", lead=((Run("Digests can reach this channel. Its operator sent this test."),),))


async def check_server(settings: Settings, tested: Collection[str] = ()) -> AsyncIterator[Finding]:
    """The channels and the model. Only the channels in `tested` are sent anything."""
    for name, channel in settings.channels.items():
        yield await _check_channel(settings, name, channel, sends_test=name in tested)
    if settings.smtp_url and not any(channel.recipients for channel in settings.channels.values()):
        yield Finding("warning", "Mail", "SMTP_URL does nothing, since no CHANNELS__NAME__URL is a mailto: address.")
    yield await _check_model(settings)


async def check_github(settings: Settings, now: datetime, *, with_record: bool = True) -> AsyncIterator[Finding]:
    """The database, the problems that it has on record, the App and each installation."""
    (database, *on_record), former_names = await asyncio.to_thread(_check_database, settings, now)
    for finding in (database, *on_record) if with_record else (database,):
        yield finding
    if not settings.configured:
        fix = "Run `digestbot serve` and open its link, or set APP_ID, PRIVATE_KEY and WEBHOOK_SECRET."
        yield Finding("FAILED", "Credentials", f"None are set, or saved in {settings.data_dir}.", fix)
        return
    async with open_session() as session:
        app = App(session, settings)
        try:
            if not isinstance(described := await app.describe(), dict):
                raise Unavailable(f"{settings.github_api_url} does not answer as GitHub's API does")
        except Refused as error:
            yield Finding("FAILED", "Credentials", first_line(error), _fix_for_credentials(error, settings))
            return
        except (GitHubError, Wait) as error:
            host = URL(settings.github_api_url).host
            fix = f"If GitHub is down, wait. Otherwise check GITHUB_API_URL, and that this machine reaches {host}."
            yield Finding("FAILED", "GitHub", first_line(error), fix, may_pass=True)
            return
        yield Finding("ok", "Credentials", f"GitHub knows them as {described['name']} (App {described['id']}).")
        try:
            listed = [each async for each in app.api.getiter("/app/installations?per_page=100")]
            async for finding in check_app(app, settings, listed):
                yield finding
            for installation in listed:
                for finding in await check_installation(app, settings, installation, former_names):
                    yield finding
        except (GitHubError, Wait) as error:
            text = f"The checks stopped: {first_line(error)}"
            yield Finding("FAILED", "GitHub", text, "Run them again later.", may_pass=True)


def _fix_for_credentials(error: Refused, settings: Settings) -> str:
    if "'iat'" in str(error) or "'exp'" in str(error):
        return "Set this machine's clock: it disagrees with GitHub's."
    if error.status == 401:
        return f"The key is not one of App {settings.app_id}. Generate one in its settings, and set PRIVATE_KEY_PATH."
    return "Check APP_ID against the App's settings page, and GITHUB_API_URL against the host that it is on."


def _check_database(settings: Settings, now: datetime) -> tuple[list[Finding], dict[int, list[str]]]:
    """Also returns each repository's former names."""
    file = sqlite_file(settings.database_url)
    if file and not os.path.exists(file):
        return [_check_place(file)], {}
    try:
        with existing_database(settings.database_url) as database, database.transaction(write=False) as connection:
            if settings.app_id:
                require_same_app(connection, settings.app_id)
            findings, former_names = _on_record(connection, settings, now)
    except InputError as error:
        fix = "Check DATA_DIR and DATABASE_URL, and that this user may write to that database."
        return [Finding("FAILED", "Database", first_line(error), fix)], {}
    return [Finding("ok", "Database", f"SQLite, in {file}" if file else "PostgreSQL answers."), *findings], former_names


def _on_record(connection: Connection, settings: Settings, now: datetime) -> tuple[list[Finding], dict[int, list[str]]]:
    findings = [Finding.of("Jobs", each) for each in of_failing(jobs.failing_without_installation(connection), {})]
    former_names: dict[int, list[str]] = {}
    for installation in installations.every(connection):
        installed = load_installation_config(connection, installation.id)
        assert installed
        repos = repositories.of_installation(connection, installation.id)
        problems = Problems(connection, settings, installed, repos, now).of_work()
        findings += [Finding.of(installation.login, each) for each in problems]
        former_names |= {repo.id: repo.former_names for repo in repos.values()}
    return findings, former_names


def _check_place(file: Path) -> Finding:
    folder = next(parent for parent in file.absolute().parents if os.path.exists(parent))
    if folder.is_dir() and os.access(folder, os.W_OK | os.X_OK):
        return Finding("ok", "Database", f"None yet. The server will create {file}")
    fix = "Set DATA_DIR to a folder that this user may write to."
    return Finding("FAILED", "Database", f"{file} cannot be created in {folder}", fix)


async def _check_model(settings: Settings) -> Finding:
    if not settings.llm_model:
        return Finding("ok", "Model", "None is set, so the built-in writer words digests.")
    editor = await asyncio.to_thread(import_module, "bot.writing.editor.editor")  # it takes seconds
    try:
        await editor.check_connection(settings)
    except ModelError as error:
        fix = "Check LLM_BASE_URL, LLM_MODEL and LLM_API_KEY. Until then the built-in writer words digests."
        return Finding("FAILED", "Model", first_line(error), fix)
    return Finding("ok", "Model", f"{settings.llm_model} answers in the form that is asked for.")


async def _check_channel(settings: Settings, name: str, channel: Channel, *, sends_test: bool) -> Finding:
    topic = f"Channel {name}"
    sender = sender_for(channel, settings)
    fix = f"Check {setting_of(name)}__URL{', SMTP_URL and MAIL_FROM' if channel.recipients else ''}."
    try:
        refused = await (sender.send(_TEST) if sends_test else sender.check())
    except SendFailure as failure:
        refused = str(failure)
    if refused:
        return Finding("FAILED", topic, as_sentence(refused), fix, channel=name)
    what = f"E-mail to {counted(len(channel.recipients), 'recipient')}" if channel.recipients else "Slack"
    work = "all work" if channel.private else "public work"
    outcome = "A test was sent." if sends_test else "It answers; nothing was sent."
    return Finding("ok", topic, f"{what}, for {work} of {channel.owner}. {outcome}")
