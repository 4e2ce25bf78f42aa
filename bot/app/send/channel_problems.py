"""What keeps an installation's messages from arriving, in words that name the fix and no address."""

from collections.abc import Collection, Iterator

from sqlalchemy import Connection

from bot.app.installation_config import InstallationConfig, holds_defaults
from bot.app.publish.problems import Problem, home_of_notices
from bot.app.send.due_deliveries import as_sentence, setting_of
from bot.config.addresses import channel_name
from bot.config.settings import Settings
from bot.render.markdown_escaping import code
from bot.store import deliveries
from bot.store.repositories import Repo


def named_channels(installed: InstallationConfig, repos: Collection[Repo]) -> dict[str, Repo | None]:
    """Each channel in a `send`, with the first repository whose own file names it, unless the organisation's does."""
    named: dict[str, Repo | None] = {}
    for repo in (None, *(repo for repo in repos if repo.config)):
        if config := installed.config(repo):
            of_teams = [name for team in installed.teams(repo).values() for name in team.send]
            for name in (*config.send, *of_teams):
                named.setdefault(channel_name(name), repo)
    return named


def channel_problems(
    connection: Connection, settings: Settings, installed: InstallationConfig, repos: Collection[Repo]
) -> Iterator[Problem]:
    for name, repo in named_channels(installed, repos).items():
        place = repo or home_of_notices(repos)
        if place and (text := _problem(connection, settings, installed, name)):
            yield Problem(f"channel-{name}-messages", place, text)


def idle_channels(settings: Settings, installed: InstallationConfig, repos: Collection[Repo]) -> Iterator[str]:
    """For the operator: those that are set up well, and will get nothing."""
    named = named_channels(installed, repos)
    for name in settings.channels:
        if not (channel := settings.channel(name, installed.installation.login)):
            continue
        sources = [named.get(name)] if named.get(name) else [repo for repo in repos if not holds_defaults(repo)]
        if name not in named:
            yield f"The channel {code(name)} gets nothing until a `digest.yml` has {code(f'send: [{name}]')}."
        elif sources and not channel.private and all(repo and repo.visibility != "public" for repo in sources):
            yield f"Private work is not sent to {code(name)} until {code(f'{setting_of(name)}__PRIVATE')} is `true`."


def _problem(connection: Connection, settings: Settings, installed: InstallationConfig, name: str) -> str | None:
    owner = installed.installation.login
    setting = setting_of(name)
    # Another owner's channel gets the same words as none, so that its name is not given away.
    if not settings.channel(name, owner):
        return (
            f"`digest.yml` sends digests to {code(name)}, but the server has no such channel for {code(owner)}. "
            f"Correct the name, or have its operator set {code(f'{setting}__URL')} and {code(f'{setting}__OWNER')}."
        )
    latest = deliveries.latest_answer(connection, installed.id, name)
    if not latest or not latest.error:
        return None
    return (
        f"Digests do not reach everyone in the channel {code(name)}. {as_sentence(latest.error)} The server's operator "
        f"can check {code(f'{setting}__URL')} with `digestbot doctor`."
    )
