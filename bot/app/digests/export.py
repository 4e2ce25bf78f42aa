"""An organisation's recorded work, for a site, a preview or a profile."""

from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Connection

from bot.app import outdated_posts
from bot.app.digests.inputs import DigestInputs, for_all_time
from bot.app.digests.make import chosen_brief, may_see_comments, scope_of, stored_edition, usable
from bot.app.installation_config import installations_of
from bot.app.privacy import Audience
from bot.app.target import Obstacle
from bot.config.settings import Settings
from bot.domain.change import Person
from bot.domain.corrections import Corrections
from bot.domain.period import Month
from bot.errors import InputError
from bot.store import editions, people, preferences, repositories
from bot.store.migrate import existing_database
from bot.store.rows import DigestId
from bot.writing.brief import Brief
from bot.writing.editor.edition import Edition


@dataclass(frozen=True)
class PostedDigest:
    """What sets one digest apart from the others."""

    corrections: Corrections
    brief: Brief
    edition: Edition | None


def read_organization(
    settings: Settings, login: str, *, include_private: bool
) -> tuple[DigestInputs, list[Person], dict[str, PostedDigest]]:
    """With those who have opted out, and `posted_digests`."""
    with existing_database(settings.database_url) as database, database.transaction(write=False) as connection:
        [installed] = installations_of(connection, login)
        if error := installed.config_error():
            raise InputError(f"{login}'s digest.yml is invalid: {error}")
        audience = Audience(installed, () if include_private else (None,))
        repos = repositories.of_installation(connection, installed.id).values()
        inputs = for_all_time(connection, audience, repos, installed.defaults, settings.github_server_url)
        if not any(history.changes for history in inputs.histories):
            hint = "" if include_private else " in public repositories; --include-private adds the others"
            raise InputError(f"no work of {login} is recorded{hint}")
        keys = preferences.opted_out(connection, installed.id)
        persons = people.by_keys(connection, installed.id, keys)
        return inputs, [persons.get(key, Person(key)) for key in keys], posted_digests(connection, audience, inputs)


def posted_digests(
    connection: Connection, audience: Audience, inputs: DigestInputs, person: str | None = None
) -> dict[str, PostedDigest]:
    """By `Scope.key`, those that the editor wrote or that people have commented on. With `person`, only theirs."""
    installed, repos = audience.installed, inputs.work.repos
    keys = editions.keys(connection, installed.id) | preferences.digests_with_choices(connection, installed.id, repos)
    if ruled := preferences.ruled_subjects(connection, installed.id):
        times = (change.landed_at for each in inputs.histories for change in each.changes)
        periods = outdated_posts.periods_over({Month.of(time, inputs.config.zone) for time in times})
        keys |= {f"{subject}/{period}" for subject in ruled for period in periods}
    posted = {}
    for id_ in filter(None, (DigestId.parse(key, installed.installation.account_id) for key in keys)):
        # Here a person's digest spans every repository.
        if (id_.repository_id and (id_.person or id_.repository_id not in repos)) or person not in (None, id_.person):
            continue
        corrections = preferences.load_corrections(connection, installed.id, inputs.work.keys, str(id_))
        config = installed.config(repos.get(id_.repository_id or 0)) or inputs.config
        with suppress(Obstacle):
            posted[scope_of(connection, audience, id_).key(id_.period)] = PostedDigest(
                corrections if may_see_comments(connection, audience, id_) else inputs.corrections,
                chosen_brief(connection, audience, id_, config),
                usable(connection, audience, id_, stored_edition(connection, audience, id_)),
            )
    return posted
