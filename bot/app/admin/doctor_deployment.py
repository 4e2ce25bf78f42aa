"""Checking a deployment from its settings, whether or not the server has ever run."""

import os
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from yarl import URL

from bot.app.admin.doctor_app import check_grants, check_webhook, registered_webhook
from bot.app.admin.doctor_findings import Finding
from bot.app.admin.doctor_installation import check_installation
from bot.app.admin.server_database import stored
from bot.app.runtime import real_time
from bot.app.send.due_deliveries import setting_of
from bot.app.sync.follow_installations import require_same_app
from bot.config.settings import Settings
from bot.errors import InputError
from bot.github.auth import App
from bot.github.client import open_session
from bot.github.errors import GitHubError, Refused, Unavailable, Wait
from bot.logs import first_line
from bot.store import installations, jobs, repositories
from bot.store.backup import sqlite_file
from bot.writing.llm.file_memory import FileMemory
from bot.writing.llm.model_errors import ModelError
from bot.writing.llm.writer import ModelWriter
from bot.writing.spans import counted

FormerNames = dict[int, list[str]]


async def examine(settings: Settings, webhook: str | None) -> AsyncIterator[Finding]:
    """`webhook` is the address that GitHub should deliver to."""
    findings, former_names = _check_database(settings)
    for finding in findings:
        yield finding
    yield await _check_model(settings)
    if not settings.configured:
        fix = "Run `digestbot serve` and open its link, or set APP_ID, PRIVATE_KEY and WEBHOOK_SECRET."
        yield Finding("FAILED", "Credentials", f"None are set, or saved in {settings.data_dir}.", fix)
        return
    async with open_session() as session:
        app = App(session, settings)
        try:
            if not isinstance(await app.describe(), dict):
                raise Unavailable(f"{settings.github_api_url} does not answer as GitHub's API does")
        except (GitHubError, Wait) as error:
            yield Finding("FAILED", "Credentials", first_line(error), _fix_for_credentials(error, settings))
            return
        try:
            async for finding in _check_app(app, settings, webhook, former_names):
                yield finding
        except (GitHubError, Wait) as error:
            yield Finding("FAILED", "GitHub", f"The checks stopped: {first_line(error)}", "Run them again later.")


async def _check_app(
    app: App, settings: Settings, webhook: str | None, former_names: FormerNames
) -> AsyncIterator[Finding]:
    described = await app.describe()
    yield Finding("ok", "Credentials", f"GitHub knows them as {described['name']} (App {described['id']}).")
    hook = await registered_webhook(app)
    for finding in check_grants(described, needs_events=bool(hook or webhook)):
        yield finding
    async for finding in check_webhook(app, hook, webhook):
        yield finding
    listed = [each async for each in app.api.getiter("/app/installations?per_page=100")]
    if not listed:
        fix = f"Install it at {described['html_url']}/installations/new"
        yield Finding("FAILED", "Installations", "The App is not installed anywhere.", fix)
    owners = {(each["account"].get("login") or "").lower() for each in listed}
    for name, channel in settings.channels.items():
        if listed and channel.owner.lower() not in owners:
            text = f"The App is not installed on {channel.owner}, so nothing is sent there."
            yield Finding("warning", f"Channel {name}", text, f"Correct {setting_of(name)}__OWNER.")
    for installation in listed:
        for finding in await check_installation(app, settings, installation, former_names):
            yield finding


def _fix_for_credentials(error: Exception, settings: Settings) -> str:
    if not isinstance(error, Refused):
        return f"Check GITHUB_API_URL, and that this machine reaches {URL(settings.github_api_url).host}."
    if "'iat'" in str(error) or "'exp'" in str(error):
        return "Set this machine's clock: it disagrees with GitHub's."
    if error.status == 401:
        return f"The key is not one of App {settings.app_id}. Generate one in its settings, and set PRIVATE_KEY_PATH."
    return "Check APP_ID against the App's settings page, and GITHUB_API_URL against the host that it is on."


def _check_database(settings: Settings) -> tuple[list[Finding], FormerNames]:
    file = sqlite_file(settings.database_url)
    if file and not os.path.exists(file):
        return [_check_place(file)], {}
    try:
        with stored(settings) as database, database.transaction(write=False) as connection:
            if settings.app_id:
                require_same_app(connection, settings.app_id)
            set_aside = jobs.count_waiting(connection, real_time())["set_aside"]
            former_names = {
                repo.id: repo.former_names
                for installation in installations.every(connection)
                for repo in repositories.of_installation(connection, installation.id).values()
            }
    except InputError as error:
        fix = "Check DATA_DIR and DATABASE_URL, and that this user may write to that database."
        return [Finding("FAILED", "Database", first_line(error), fix)], {}
    return list(_database_findings(file, set_aside)), former_names


def _database_findings(file: Path | None, set_aside: int) -> Iterator[Finding]:
    yield Finding("ok", "Database", f"SQLite, in {file}" if file else "PostgreSQL answers.")
    if set_aside:
        fix = "`digestbot status` gives the errors, and `digestbot retry` tries again."
        yield Finding("warning", "Jobs", f"Set aside after repeated failures: {counted(set_aside, 'job')}.", fix)


def _check_place(file: Path) -> Finding:
    folder = next(parent for parent in file.absolute().parents if os.path.exists(parent))
    if folder.is_dir() and os.access(folder, os.W_OK | os.X_OK):
        return Finding("ok", "Database", f"None yet. The server will create {file}")
    fix = "Set DATA_DIR to a folder that this user may write to."
    return Finding("FAILED", "Database", f"{file} cannot be created in {folder}", fix)


async def _check_model(settings: Settings) -> Finding:
    if not settings.llm_model:
        return Finding("ok", "Model", "None is set, so the built-in writer words digests.")
    try:
        with TemporaryDirectory(prefix="digestbot-") as folder:
            await ModelWriter(settings, FileMemory(Path(folder))).check()
    except ModelError as error:
        fix = "Check LLM_BASE_URL, LLM_MODEL and LLM_API_KEY. Until then the built-in writer words digests."
        return Finding("FAILED", "Model", first_line(error), fix)
    return Finding("ok", "Model", f"{settings.llm_model} answers in the form that is asked for.")
