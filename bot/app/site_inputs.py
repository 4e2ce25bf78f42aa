"""An organisation's recorded work, for a site, a preview or a profile."""

from dataclasses import dataclass

from sqlalchemy import Connection

from bot.app.digest_inputs import for_all_time
from bot.app.installation_config import load_installation_config
from bot.app.privacy import Audience
from bot.config.digest_yml import Config
from bot.config.settings import Settings
from bot.domain.change import History, Person
from bot.domain.corrections import Corrections
from bot.errors import InputError
from bot.store import installations, people, preferences, repositories
from bot.store.migrate import existing_database


@dataclass(frozen=True)
class Export:
    histories: list[History]
    config: Config
    overrides: dict[str, Config]
    corrections: Corrections
    opted_out: list[Person]


def read_organization(settings: Settings, login: str, *, include_private: bool) -> Export:
    with existing_database(settings.database_url) as database, database.transaction(write=False) as connection:
        return _read(connection, login, include_private, settings.github_server_url)


def _read(connection: Connection, login: str, include_private: bool, server: str) -> Export:
    known = {each.login.lower(): each for each in installations.every(connection)}
    installed = load_installation_config(connection, known[login.lower()].id) if login.lower() in known else None
    if not installed:
        raise InputError(f"the app is not installed on {login}; it is on: {', '.join(known) or 'nothing'}")
    if error := installed.config_error():
        raise InputError(f"{login}'s digest.yml is invalid: {error}")
    audience = Audience(installed, () if include_private else (None,))
    repos = repositories.of_installation(connection, installed.id).values()
    material = for_all_time(connection, audience, repos, installed.defaults, server)
    histories = [history for history in material.histories if history.changes]
    if not histories:
        hint = "" if include_private else " in public repositories; --include-private adds the others"
        raise InputError(f"no work of {login} is recorded{hint}")
    keys = preferences.opted_out(connection, installed.id)
    persons = people.by_keys(connection, installed.id, keys)
    opted_out = [persons.get(key, Person(key)) for key in keys]
    return Export(histories, material.config, material.overrides, material.corrections, opted_out)
