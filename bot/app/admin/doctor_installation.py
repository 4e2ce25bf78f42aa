"""Checking one installation as GitHub has it now: what it has accepted, and its digest.yml files."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict

from sqlalchemy import Connection

from bot.app.admin.doctor_app import missing_events, missing_permissions
from bot.app.admin.doctor_findings import Finding
from bot.app.admin.terminal import some_of
from bot.app.installation_config import UNSEEN_DEFAULTS, InstallationConfig, holds_defaults, load_installation_config
from bot.app.publish.destination import is_on, other
from bot.app.publish.idle_settings import idle_settings
from bot.app.publish.problems import configuration_problems
from bot.app.runtime import Deployment, Runtime
from bot.app.send.channel_problems import channel_problems, idle_channels
from bot.app.sync.follow_installations import check_account
from bot.app.sync.follow_repositories import survey
from bot.channels.boards import Discussions, NoSuchCategory
from bot.config.settings import Settings
from bot.github.auth import App
from bot.github.client import Client, Json
from bot.github.errors import GitHubError, Wait
from bot.github.repository_facts import read_snapshot
from bot.logs import first_line
from bot.store import repositories
from bot.store.migrate import scratch_database
from bot.store.repositories import Repo
from bot.writing.spans import counted

_AT_ONCE = 8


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
        found.append(Finding("FAILED", login, text, "Fix any failure above, or run the checks again later."))
    return found


async def _check_configuration(runtime: Runtime, id_: int, former_names: Mapping[int, list[str]]) -> list[Finding]:
    await check_account(runtime, str(id_))
    await survey(runtime, str(id_))
    client = runtime.client(id_)
    listed = list((await runtime.db.read(repositories.of_installation, id_)).values())
    for start in range(0, len(listed), _AT_ONCE):
        batch = listed[start : start + _AT_ONCE]
        snapshots = await asyncio.gather(*(read_snapshot(client, repo.node_id) for repo in batch))
        for repo, snapshot in zip(batch, snapshots, strict=True):
            config = asdict(snapshot.config) if snapshot.config and not holds_defaults(repo) else None
            names = former_names.get(repo.id, [])
            await runtime.db.write(repositories.change, repo.id, config=config, former_names=names)
    if not (installed := await runtime.db.read(load_installation_config, id_)):
        return []
    repos = list((await runtime.db.read(repositories.of_installation, id_)).values())
    found = [*_of_files(installed, repos), *await _of_places(client, installed, repos)]
    found += await runtime.db.read(_of_settings, runtime, installed, repos)
    if all(finding.verdict != "FAILED" for finding in found):
        text = f"{counted(len(repos), 'repository', 'repositories')}, and no invalid digest.yml."
        found.insert(0, Finding("ok", installed.installation.login, text))
    return found


def _of_files(installed: InstallationConfig, repos: list[Repo]) -> Iterator[Finding]:
    installation = installed.installation
    if not installation.config_visible and not installation.all_repositories:
        yield Finding("warning", installation.login, UNSEEN_DEFAULTS.format(installation.login))
    for problem in configuration_problems(installed, repos):
        yield Finding("FAILED", installation.login, problem.text)


def _of_settings(
    connection: Connection, deployment: Deployment, installed: InstallationConfig, repos: list[Repo]
) -> list[Finding]:
    login = installed.installation.login
    problems = channel_problems(connection, deployment.settings, installed, repos)
    idle = [
        *idle_settings(connection, installed, repos, deployment.now()),
        *idle_channels(deployment.settings, installed, repos),
    ]
    return [
        *(Finding("FAILED", login, each.text) for each in problems),
        *(Finding("warning", login, text) for text in idle),
    ]


async def _of_places(client: Client, installed: InstallationConfig, repos: list[Repo]) -> list[Finding]:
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
