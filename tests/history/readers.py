"""The digests of July to September 2025, from each of the two readers."""

import difflib

from bot.analysis.build_digest import build_digest
from bot.app.digests.inputs import for_all_time
from bot.app.installation_config import load_installation_config
from bot.app.privacy import Audience
from bot.domain.period import Month
from bot.domain.scope import Scope
from bot.git.read_history import read_histories
from bot.store import installations, repositories

MONTHS = Month(2025, 7), Month(2025, 8), Month(2025, 9)


def digests_of_clone(repo, config):
    return _digests(read_histories([repo.source], since=MONTHS[0], until=MONTHS[-1], config=config), config)


async def digests_in_app(bot, config):
    return _digests(await histories_in_app(bot, config), config)


async def histories_in_app(bot, config):
    def histories(connection):
        [installation] = installations.every(connection)
        audience = Audience(load_installation_config(connection, installation.id), ())
        repos = repositories.of_installation(connection, installation.id).values()
        return for_all_time(connection, audience, repos, config, "https://github.com").histories

    return await bot.read(histories)


def entries_of(digests):
    return [entry for digest in digests for entry in digest.entries]


def differences(from_app, from_clone):
    in_app, in_clone = (sorted(str(_essentials(entry)) for entry in entries) for entries in (from_app, from_clone))
    return "\n".join(difflib.unified_diff(in_app, in_clone, "app", "clone", n=0))


def _essentials(entry):
    change = entry.change
    where = change.sha, change.number, str(change.landed_at), change.branch, change.part_of, change.imported
    people = tuple(person.display for person in (entry.author, *entry.coauthors) if person)
    told = change.released_in, change.changelog_lines
    return entry.title, *where, people, entry.additions, entry.automated, bool(entry.reverted_by), *told


def _digests(histories, config):
    return [build_digest(Scope("repository", "acme/api"), month, histories, config) for month in MONTHS]
