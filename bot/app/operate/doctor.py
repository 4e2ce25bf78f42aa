"""Checking a deployment from its settings, and GitHub as it is now, whether or not the server has ever run."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Literal

import yaml
from yarl import URL

from bot.app.digests.edit_job import load_editor
from bot.app.due_messages import as_sentence, setting_of
from bot.app.installation_config import InstallationConfig, every_installation, holds_defaults, load_installation_config
from bot.app.problems import Problem, Problems, of_failing
from bot.app.runtime import Runtime, Session
from bot.app.sync.follow_installations import account, require_same_app, survey
from bot.app.target import is_on, other
from bot.channels.boards import Discussions, NoSuchCategory
from bot.channels.senders import SendFailure, sender_for
from bot.config.addresses import Channel
from bot.config.settings import Settings
from bot.errors import InputError
from bot.github.auth import App
from bot.github.client import Client, Json, open_session
from bot.github.errors import GitHubError, Refused, Unavailable, Wait
from bot.github.repository_facts import read_snapshot
from bot.logs import first_line
from bot.render.document import Document
from bot.resources import APP_MANIFEST
from bot.store import jobs, repositories
from bot.store.database import sqlite_file
from bot.store.migrate import existing_database, scratch_database
from bot.store.rows import Repo
from bot.writing.editor.failures import ModelError
from bot.writing.narrative import Span
from bot.writing.spans import counted, some_of

_TEST = Document("Test from Digestbot", lead=((Span("Digests can reach this channel. Its operator sent this test."),),))
_LEVELS = (None, "read", "write", "admin")
_IN_SETTINGS = "In the App's settings on GitHub"
_FIXES = {
    401: f"The secrets differ. {_IN_SETTINGS}, set the webhook secret to WEBHOOK_SECRET.",
    404: "The address must end in /webhook, and a proxy must pass that path on.",
    503: "Check that the server is running, and that its database is up and not full.",
}
_UNREACHED = "Check that the server is running, and that GitHub can reach it at that address."
_AT_ONCE = 8


@dataclass(frozen=True)
class Finding:
    verdict: Literal["ok", "warning", "FAILED"]
    topic: str
    text: str
    fix: str | None = None
    """None if all is well, or if the text names the fix."""
    may_pass: bool = False
    """Whether an outage may be its only cause."""
    channel: str | None = None

    @classmethod
    def of(cls, topic: str, problem: Problem) -> "Finding":
        return cls("warning" if problem.is_warning else "FAILED", topic, str(problem))


@dataclass
class Doctor:
    settings: Settings
    tell: Callable[[Finding], None]
    """Gets each finding as soon as it is made."""
    _former_names: dict[int, list[str]] = field(default_factory=dict)
    """With these, digest.yml may name a hub that has been renamed since, as the server allows."""

    async def check_server(self, tested: Collection[str] = ()) -> None:
        """The channels and the model. Only the channels in `tested` are sent anything."""
        settings = self.settings
        for name, channel in settings.channels.items():
            self.tell(await _of_channel(settings, name, channel, sends_test=name in tested))
        if settings.smtp_url and not any(channel.recipients for channel in settings.channels.values()):
            text = "SMTP_URL does nothing, since no CHANNELS__NAME__URL is a mailto: address."
            self.tell(Finding("warning", "Mail", text))
        self.tell(await _of_model(settings))

    async def check_github(self, now: datetime, *, with_record: bool = True) -> None:
        """The database, the problems that it has on record, the App and each installation."""
        settings = self.settings
        for finding in (await asyncio.to_thread(self._of_database, now))[: None if with_record else 1]:
            self.tell(finding)
        if not settings.configured:
            fix = "Run `digestbot serve` and open its link, or set APP_ID, PRIVATE_KEY and WEBHOOK_SECRET."
            return self.tell(Finding("FAILED", "Credentials", f"None are set, or saved in {settings.data_dir}.", fix))
        async with open_session() as session:
            app = App(session, settings)
            self.tell(credentials := await _of_credentials(app, settings))
            try:
                if credentials.verdict == "ok":
                    await self._check_app(app)
            except (GitHubError, Wait) as error:
                text = f"The checks stopped: {first_line(error)}"
                self.tell(Finding("FAILED", "GitHub", text, "Run them again later.", may_pass=True))

    def _of_database(self, now: datetime) -> list[Finding]:
        settings = self.settings
        file = sqlite_file(settings.database_url)
        if file and not os.path.exists(file):
            return [_of_place(file)]
        found = [Finding("ok", "Database", f"SQLite, in {file}" if file else "PostgreSQL answers.")]
        try:
            with existing_database(settings.database_url) as database, database.transaction(write=False) as connection:
                if settings.app_id:
                    require_same_app(connection, settings.app_id)
                failing = jobs.failing_without_installation(connection)
                found += [Finding.of("Jobs", each) for each in of_failing(failing, {})]
                for installed in every_installation(connection):
                    problems = Problems(connection, settings, installed, now)
                    found += [Finding.of(installed.login, each) for each in problems.of_work()]
                    self._former_names |= {repo.id: repo.former_names for repo in problems.repos.values()}
        except InputError as error:
            fix = "Check DATA_DIR and DATABASE_URL, and that this user may write to that database."
            return [Finding("FAILED", "Database", first_line(error), fix)]
        return found

    async def _check_app(self, app: App) -> None:
        settings, described = self.settings, await app.describe()
        listed = [each async for each in app.api.getiter("/app/installations?per_page=100")]
        hook = await app.api.find("/app/hook/config")
        # The set-up page registers this reserved name when there is no public address.
        hook = hook if hook and hook.get("url") and URL(hook["url"]).host != "example.com" else None
        for finding in _of_grants(described, needs_events=bool(hook or settings.webhook_url)):
            self.tell(finding)
        self.tell(webhook := _of_webhook(hook, settings.webhook_url))
        if webhook.verdict == "ok":
            self.tell(_of_deliveries(await app.api.getitem("/app/hook/deliveries?per_page=100")))
        if not listed:
            fix = f"Install it at {described['html_url']}/installations/new"
            self.tell(Finding("FAILED", "Installations", "The App is not installed anywhere.", fix))
        owners = {(each["account"].get("login") or "").lower() for each in listed}
        for name, channel in settings.channels.items():
            if listed and channel.owner.lower() not in owners:
                text = f"The App is not installed on {channel.owner}, so nothing is sent there."
                self.tell(Finding("warning", f"Channel {name}", text, f"Correct {setting_of(name)}__OWNER."))
        for installation in listed:
            await self._check_installation(app, installation)

    async def _check_installation(self, app: App, installation: Json) -> None:
        login, page = installation["account"].get("login") or installation["account"]["slug"], installation["html_url"]
        if installation.get("suspended_at"):
            fix = f"An owner can lift that at {page}"
            return self.tell(Finding("FAILED", login, "The installation is suspended.", fix))
        # What the App itself lacks is told once, and nobody can accept it yet.
        told = [*chain(*_lacking(await app.describe()))]
        if unaccepted := [each for each in chain(*_lacking(installation)) if each not in told]:
            text = f"The installation has not accepted {', '.join(unaccepted)}."
            self.tell(Finding("FAILED", login, text, f"An owner must review the request at {page}"))
        try:
            with scratch_database() as database:
                await self._check_configuration(Runtime(self.settings, database, app).session(installation["id"]))
        except (GitHubError, Wait) as error:
            text = f"Its configuration could not be read: {first_line(error)}"
            fix = "Fix any failure above, or run the checks again later."
            self.tell(Finding("FAILED", login, text, fix, may_pass=True))

    async def _check_configuration(self, session: Session) -> None:
        db, id_ = session.db, session.installation
        await account(session, str(id_))
        await survey(session, str(id_))
        listed = list((await db.read(repositories.of_installation, id_)).values())
        for start in range(0, len(listed), _AT_ONCE):
            batch = listed[start : start + _AT_ONCE]
            snapshots = await asyncio.gather(*(read_snapshot(session.client, repo.node_id) for repo in batch))
            for repo, snapshot in zip(batch, snapshots, strict=True):
                config, names = None if holds_defaults(repo) else snapshot.config, self._former_names.get(repo.id, [])
                await db.write(repositories.change, repo.id, config=config, former_names=names)
        if not (installed := await db.read(load_installation_config, id_)):
            return
        problems = await db.read(lambda it: [*Problems(it, self.settings, installed, session.now()).of_set_up()])
        found = [Finding.of(installed.login, each) for each in problems]
        repos = await db.read(repositories.of_installation, id_)
        found += await _of_places(session.client, installed, repos.values())
        if all(finding.verdict != "FAILED" for finding in found):
            text = f"{counted(len(listed), 'repository', 'repositories')}, and no invalid digest.yml."
            self.tell(Finding("ok", installed.login, text))
        for finding in found:
            self.tell(finding)


async def _of_credentials(app: App, settings: Settings) -> Finding:
    try:
        if not isinstance(described := await app.describe(), dict):
            raise Unavailable(f"{settings.github_api_url} does not answer as GitHub's API does")
    except Refused as error:
        fix = "Check APP_ID against the App's settings page, and GITHUB_API_URL against the host that it is on."
        if "'iat'" in str(error) or "'exp'" in str(error):
            fix = "Set this machine's clock: it disagrees with GitHub's."
        elif error.status == 401:
            fix = (
                f"The key is not one of App {settings.app_id}. Generate one in its settings, and set PRIVATE_KEY_PATH."
            )
        return Finding("FAILED", "Credentials", first_line(error), fix)
    except (GitHubError, Wait) as error:
        host = URL(settings.github_api_url).host
        fix = f"If GitHub is down, wait. Otherwise check GITHUB_API_URL, and that this machine reaches {host}."
        return Finding("FAILED", "GitHub", first_line(error), fix, may_pass=True)
    return Finding("ok", "Credentials", f"GitHub knows them as {described['name']} (App {described['id']}).")


def _lacking(grantee: Json) -> tuple[list[str], list[str]]:
    """The permissions and the events of app.yml that the App or an installation does not have."""
    manifest, granted = yaml.safe_load(APP_MANIFEST.read_bytes()), grantee["permissions"]
    wanted = manifest["default_permissions"].items()
    permissions = [f"{name}: {level}" for name, level in wanted if granted.get(name) in _LEVELS[: _LEVELS.index(level)]]
    # GitHub never lists this one among an App's events, whether it is subscribed or not.
    listed = {*grantee["events"], "installation_target"}
    return permissions, [event for event in manifest["default_events"] if event not in listed]


def _of_grants(app: Json, *, needs_events: bool) -> Iterator[Finding]:
    fix = f"{_IN_SETTINGS}, add that under Permissions & events. Each installation's owner must then accept it."
    permissions, events = _lacking(app)
    if permissions:
        yield Finding("FAILED", "Permissions", f"The App lacks {', '.join(permissions)}.", fix)
    else:
        yield Finding("ok", "Permissions", "The App has all that it needs.")
    if events:
        text = f"The App does not subscribe to {', '.join(events)}."
        yield Finding("FAILED" if needs_events else "warning", "Events", text, fix)
    else:
        yield Finding("ok", "Events", "The App subscribes to all that it needs.")


def _of_webhook(hook: Json | None, expected: str | None) -> Finding:
    fix = f"{_IN_SETTINGS}, under Webhook, tick Active and enter {expected or 'PUBLIC_URL/webhook'}"
    if not hook and not expected:
        text = "There is no public address. Comments are looked for every minute, and new work every hour."
        return Finding("warning", "Webhook", text, f"Set PUBLIC_URL to a tunnel or a host. {fix}")
    if not hook:
        return Finding("FAILED", "Webhook", "PUBLIC_URL is set, but the App has no webhook.", fix)
    if expected and URL(hook["url"]) != URL(expected):
        return Finding("FAILED", "Webhook", f"GitHub delivers to {hook['url']}, which PUBLIC_URL does not match.", fix)
    if not hook.get("secret"):
        return Finding("FAILED", "Webhook", "It has no secret, so every delivery is refused.", _FIXES[401])
    return Finding("ok", "Webhook", f"GitHub delivers to {hook['url']}")


def _of_deliveries(newest_first: list[Json]) -> Finding:
    if not newest_first:
        fix = f"{_IN_SETTINGS}, check that Webhook is Active. A push then causes one."
        return Finding("warning", "Deliveries", "GitHub lists none of late.", fix)
    failed = [each for each in newest_first if not 200 <= each["status_code"] < 300]
    latest = f"the latest {len(newest_first)}"
    if not failed:
        return Finding("ok", "Deliveries", f"None of {latest} failed.")
    last = failed[0]
    text = f"{len(failed)} of {latest} failed, the last at {last['delivered_at']}: {last['status']}."
    if last is newest_first[0]:
        fix = f"{_FIXES.get(last['status_code'], _UNREACHED)} This passes once a delivery has arrived."
        return Finding("FAILED", "Deliveries", text, fix)
    return Finding("warning", "Deliveries", f"{text} They arrive again, and the server fetches those that it missed.")


async def _of_places(client: Client, installed: InstallationConfig, repos: Iterable[Repo]) -> list[Finding]:
    """Repositories that share a problem are named together."""
    hindered = defaultdict(list)
    for repo in repos:
        is_hub = installed.hub and repo.id == installed.hub.id
        config = installed.config(None if is_hub else repo)
        if not config or not config.enabled or repo.archived or not (is_hub or "repository" in config.digests):
            continue
        medium = config.post_as
        # Forks have issues off, which is no failure unless a digest.yml chose the place.
        chosen = bool(is_hub or repo.config)
        if not is_on(repo, medium):
            defaults = f"{installed.login}/.github"
            where = f"in the digest.yml of {defaults}" if is_hub else "or `enabled: false` in digest.yml"
            fix = f"Turn {medium}s on, or set `post_as: {other(medium)}` {where}."
            hindered[chosen, f"{medium.capitalize()}s are off", fix].append(repo.name)
        elif medium == "discussion":
            try:
                await Discussions(client, repo).prepare(config.category)
            except NoSuchCategory:
                fix = "Create it, or set `category` in digest.yml."
                hindered[True, f"There is no discussion category `{config.category}`", fix].append(repo.name)
    login = installed.login
    return [
        Finding("FAILED" if fails else "warning", login, f"{what} in {some_of(names)}, so no digest goes there.", fix)
        for (fails, what, fix), names in hindered.items()
    ]


def _of_place(file: Path) -> Finding:
    folder = next(parent for parent in file.absolute().parents if os.path.exists(parent))
    if folder.is_dir() and os.access(folder, os.W_OK | os.X_OK):
        return Finding("ok", "Database", f"None yet. The server will create {file}")
    fix = "Set DATA_DIR to a folder that this user may write to."
    return Finding("FAILED", "Database", f"{file} cannot be created in {folder}", fix)


async def _of_model(settings: Settings) -> Finding:
    if not settings.llm_model:
        return Finding("ok", "Model", "None is set, so the built-in writer words digests.")
    try:
        await (await load_editor()).check_connection(settings)
    except ModelError as error:
        fix = "Check LLM_BASE_URL, LLM_MODEL and LLM_API_KEY. Until then the built-in writer words digests."
        return Finding("FAILED", "Model", first_line(error), fix)
    return Finding("ok", "Model", f"{settings.llm_model} answers in the form that is asked for.")


async def _of_channel(settings: Settings, name: str, channel: Channel, *, sends_test: bool) -> Finding:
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
