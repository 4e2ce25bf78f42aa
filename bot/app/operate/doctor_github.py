"""The doctor's checks of GitHub as it is now: the App's permissions and webhook, and each installation."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

import yaml
from sqlalchemy import Connection
from yarl import URL

from bot.app.due_messages import setting_of
from bot.app.installation_config import InstallationConfig, holds_defaults, load_installation_config
from bot.app.problems import Problem, Problems, some_of
from bot.app.runtime import Runtime
from bot.app.sync.follow_installations import check_account
from bot.app.sync.follow_repositories import survey
from bot.app.target import is_on, other
from bot.channels.boards import Discussions, NoSuchCategory
from bot.config.settings import Settings
from bot.github.auth import App
from bot.github.client import Client, Json
from bot.github.errors import GitHubError, Refused, Wait
from bot.github.repository_facts import read_snapshot
from bot.logs import first_line
from bot.resources import APP_MANIFEST
from bot.store import repositories
from bot.store.migrate import scratch_database
from bot.store.rows import Repo
from bot.writing.spans import counted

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


async def check_app(app: App, settings: Settings, installations: list[Json]) -> AsyncIterator[Finding]:
    described = await app.describe()
    hook = await _registered_webhook(app)
    for finding in _check_grants(described, needs_events=bool(hook or settings.webhook_url)):
        yield finding
    async for finding in _check_webhook(app, hook, settings.webhook_url):
        yield finding
    if not installations:
        fix = f"Install it at {described['html_url']}/installations/new"
        yield Finding("FAILED", "Installations", "The App is not installed anywhere.", fix)
    owners = {(each["account"].get("login") or "").lower() for each in installations}
    for name, channel in settings.channels.items():
        if installations and channel.owner.lower() not in owners:
            text = f"The App is not installed on {channel.owner}, so nothing is sent there."
            yield Finding("warning", f"Channel {name}", text, f"Correct {setting_of(name)}__OWNER.")


def missing_permissions(grantee: Json) -> list[str]:
    """Of the App or of an installation, against app.yml."""
    return [
        f"{name}: {level}"
        for name, level in _manifest()["default_permissions"].items()
        if _LEVELS.index(grantee["permissions"].get(name)) < _LEVELS.index(level)
    ]


def missing_events(grantee: Json) -> list[str]:
    # GitHub never lists this one among an App's events, whether it is subscribed or not.
    listed = {*grantee["events"], "installation_target"}
    return [event for event in _manifest()["default_events"] if event not in listed]


def _check_grants(app: Json, *, needs_events: bool) -> Iterator[Finding]:
    fix = f"{_IN_SETTINGS}, add that under Permissions & events. Each installation's owner must then accept it."
    if missing := missing_permissions(app):
        yield Finding("FAILED", "Permissions", f"The App lacks {', '.join(missing)}.", fix)
    else:
        yield Finding("ok", "Permissions", "The App has all that it needs.")
    if not (missing := missing_events(app)):
        yield Finding("ok", "Events", "The App subscribes to all that it needs.")
    else:
        text = f"The App does not subscribe to {', '.join(missing)}."
        yield Finding("FAILED" if needs_events else "warning", "Events", text, fix)


async def _registered_webhook(app: App) -> Json | None:
    try:
        hook: Json = await app.api.getitem("/app/hook/config")
    except Refused as error:
        if error.status != 404:
            raise
        return None
    # The set-up page registers this reserved name when there is no public address.
    return hook if hook.get("url") and URL(hook["url"]).host != "example.com" else None


async def _check_webhook(app: App, hook: Json | None, expected: str | None) -> AsyncIterator[Finding]:
    turn_on = f"{_IN_SETTINGS}, under Webhook, tick Active and enter {expected or 'PUBLIC_URL/webhook'}"
    if not hook and not expected:
        text = "There is no public address. Comments are looked for every minute, and new work every hour."
        yield Finding("warning", "Webhook", text, f"Set PUBLIC_URL to a tunnel or a host. {turn_on}")
    elif not hook:
        yield Finding("FAILED", "Webhook", "PUBLIC_URL is set, but the App has no webhook.", turn_on)
    elif expected and URL(hook["url"]) != URL(expected):
        yield Finding(
            "FAILED", "Webhook", f"GitHub delivers to {hook['url']}, which PUBLIC_URL does not match.", turn_on
        )
    elif not hook.get("secret"):
        yield Finding("FAILED", "Webhook", "It has no secret, so every delivery is refused.", _FIXES[401])
    else:
        yield Finding("ok", "Webhook", f"GitHub delivers to {hook['url']}")
        yield _of_deliveries(await app.api.getitem("/app/hook/deliveries?per_page=100"))


def _of_deliveries(newest_first: list[Json]) -> Finding:
    if not newest_first:
        fix = f"{_IN_SETTINGS}, check that Webhook is Active. A push then causes one."
        return Finding("warning", "Deliveries", "GitHub lists none of late.", fix)
    failed = [each for each in newest_first if not 200 <= each["status_code"] < 300]
    if not failed:
        return Finding("ok", "Deliveries", f"None of the latest {len(newest_first)} failed.")
    last = failed[0]
    text = (
        f"{len(failed)} of the latest {len(newest_first)} failed, the last at {last['delivered_at']}: {last['status']}."
    )
    if last is newest_first[0]:
        fix = f"{_FIXES.get(last['status_code'], _UNREACHED)} This passes once a delivery has arrived."
        return Finding("FAILED", "Deliveries", text, fix)
    return Finding("warning", "Deliveries", f"{text} They arrive again, and the server fetches those that it missed.")


@cache
def _manifest() -> Json:
    manifest: Json = yaml.safe_load(APP_MANIFEST.read_bytes())
    return manifest


async def check_installation(
    app: App, settings: Settings, installation: Json, former_names: Mapping[int, list[str]]
) -> list[Finding]:
    """With `former_names`, digest.yml may name a hub that has been renamed since, as the server allows."""
    login = installation["account"].get("login") or installation["account"]["slug"]
    page = installation["html_url"]
    if installation.get("suspended_at"):
        return [Finding("FAILED", login, "The installation is suspended.", f"An owner can lift that at {page}")]
    described = await app.describe()
    found = []
    # What the App itself lacks is told once, and nobody can accept it yet.
    unaccepted = [
        each
        for missing in (missing_permissions, missing_events)
        for each in missing(installation)
        if each not in missing(described)
    ]
    if unaccepted:
        text = f"The installation has not accepted {', '.join(unaccepted)}."
        found.append(Finding("FAILED", login, text, f"An owner must review the request at {page}"))
    try:
        with scratch_database() as database:
            found += await _check_configuration(Runtime(settings, database, app), installation["id"], former_names)
    except (GitHubError, Wait) as error:
        text = f"Its configuration could not be read: {first_line(error)}"
        found.append(
            Finding("FAILED", login, text, "Fix any failure above, or run the checks again later.", may_pass=True)
        )
    return found


async def _check_configuration(runtime: Runtime, id_: int, former_names: Mapping[int, list[str]]) -> list[Finding]:
    await check_account(runtime, str(id_))
    await survey(runtime, str(id_))
    client = runtime.session(id_).client
    listed = list((await runtime.db.read(repositories.of_installation, id_)).values())
    for start in range(0, len(listed), _AT_ONCE):
        batch = listed[start : start + _AT_ONCE]
        snapshots = await asyncio.gather(*(read_snapshot(client, repo.node_id) for repo in batch))
        for repo, snapshot in zip(batch, snapshots, strict=True):
            config = None if holds_defaults(repo) else snapshot.config
            names = former_names.get(repo.id, [])
            await runtime.db.write(repositories.change, repo.id, config=config, former_names=names)
    if not (installed := await runtime.db.read(load_installation_config, id_)):
        return []
    repos = await runtime.db.read(repositories.of_installation, id_)
    found = await runtime.db.read(_of_set_up, runtime, installed, repos)
    found += await _of_places(client, installed, repos.values())
    if all(finding.verdict != "FAILED" for finding in found):
        text = f"{counted(len(repos), 'repository', 'repositories')}, and no invalid digest.yml."
        found.insert(0, Finding("ok", installed.installation.login, text))
    return found


def _of_set_up(
    connection: Connection, runtime: Runtime, installed: InstallationConfig, repos: Mapping[int, Repo]
) -> list[Finding]:
    problems = Problems(connection, runtime.settings, installed, repos, runtime.now()).of_set_up()
    return [Finding.of(installed.installation.login, each) for each in problems]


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
            defaults = f"{installed.installation.login}/.github"
            where = f"in the digest.yml of {defaults}" if is_hub else "or `enabled: false` in digest.yml"
            fix = f"Turn {medium}s on, or set `post_as: {other(medium)}` {where}."
            hindered[chosen, f"{medium.capitalize()}s are off", fix].append(repo.name)
        elif medium == "discussion":
            try:
                await Discussions(client, repo).prepare(config.category)
            except NoSuchCategory:
                fix = "Create it, or set `category` in digest.yml."
                hindered[True, f"There is no discussion category `{config.category}`", fix].append(repo.name)
    login = installed.installation.login
    return [
        Finding("FAILED" if fails else "warning", login, f"{what} in {some_of(names)}, so no digest goes there.", fix)
        for (fails, what, fix), names in hindered.items()
    ]
