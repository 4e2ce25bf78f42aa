"""From a subject, a period and an audience to a digest and its words: one at a time, or an organisation's all."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import msgspec
from sqlalchemy import Connection

from bot.analysis.digest import Digest
from bot.app import outdated_posts
from bot.app.digests.inputs import DigestInputs, for_all_time, for_digest
from bot.app.installation_config import installations_of
from bot.app.privacy import Audience
from bot.app.target import Obstacle
from bot.config.digest_yml import Config, Style
from bot.config.settings import Settings
from bot.domain.change import Person
from bot.domain.corrections import Corrections
from bot.domain.period import Month
from bot.domain.scope import Scope
from bot.errors import InputError
from bot.store import editions, people, posts, preferences, repositories
from bot.store.migrate import existing_database
from bot.store.rows import DigestId, Repo, StoredEdition
from bot.writing.brief import Brief
from bot.writing.editor.edition import Edition, checksum
from bot.writing.editor.layout import write
from bot.writing.narrative import Narrative

PUBLIC_PART = " public"
"""Ends the key of an edition for readers who may see less than those of the post."""


@dataclass(frozen=True)
class MadeDigest:
    inputs: DigestInputs
    digest: Digest
    brief: Brief
    stored: StoredEdition
    edition: Edition | None
    model: str | None
    """The one that may edit it, if any."""
    limits: tuple[int, int | None]
    """The monthly cap and the size of the context."""

    @cached_property
    def narrative(self) -> Narrative:
        return write(self.digest, self.brief, self.edition)

    @cached_property
    def _blank(self) -> Edition:
        return Edition.blank(self.digest, self.brief, self.model or "")

    @cached_property
    def question(self) -> str:
        """A checksum of all that the editor would be asked, and within which limits."""
        return checksum(self._blank, self.limits)

    @property
    def awaited(self) -> StoredEdition | None:
        """The edition, without its text, if the editor has still to write or revise it."""
        if not self.model or self.digest.is_quiet or self.stored.failed_on == self.question:
            return None
        is_written = self.edition and self.edition.is_current(self._blank)
        return None if is_written and not self.stored.write_anew else replace(self.stored, text=None)


def make_digest(
    connection: Connection, settings: Settings, id_: DigestId, audience: Audience, config: Config
) -> MadeDigest:
    """It asks no model, and uses what the editor has written as far as that still holds. Raises Obstacle."""
    inputs = for_digest(connection, audience, id_, config, settings.github_server_url)
    if not (inputs.work.repos or inputs.unread or inputs.paused):
        raise Obstacle("nothing_visible")
    scope = scope_of(connection, audience, id_)
    brief = chosen_brief(connection, audience, id_, config)
    if not may_see_comments(connection, audience, id_):
        removed = {id_: reason for id_, reason in inputs.corrections.reasons.items() if not reason}
        without_words = replace(inputs.corrections, note=None, remarks=(), titles={}, reasons=removed)
        inputs = replace(inputs, corrections=without_words)
    stored = stored_edition(connection, audience, id_)
    edition = usable(connection, audience, id_, stored)
    model = None if why_no_model(settings, inputs.sources.values()) else settings.llm_model
    limits = settings.llm_monthly_tokens, settings.llm_context_tokens
    return MadeDigest(inputs, inputs.digest(scope, id_.period), brief, stored, edition, model, limits)


def why_no_model(settings: Settings, sources: Collection[Repo]) -> str | None:
    if not settings.llm_model:
        return "none is configured"
    if not settings.llm_allow_private and any(repo.visibility != "public" for repo in sources):
        return "this server does not send private work to it"
    return None


def chosen_brief(connection: Connection, audience: Audience, id_: DigestId, config: Config) -> Brief:
    chosen = preferences.chosen(connection, audience.installed.id, str(id_))
    rules = preferences.governing_rules(connection, audience.installed.id, str(id_))
    # What is typed under a draft is meant for its destination.
    drafts = audience.installed.drafts.id if audience.installed.drafts and None not in audience.places else None
    guiding = [rule for rule in rules if rule.kind == "guidance"]
    asked = [
        rule.value for rule in guiding if rule.place_id == drafts or audience.may_see_all(connection, [rule.place_id])
    ]
    asked += [chosen.get("guidance") or ""] if may_see_comments(connection, audience, id_) else []
    style = chosen.get("style") or next((rule.value for rule in rules if rule.kind == "style"), config.style)
    guidance = " ".join(filter(None, (config.guidance, *asked))) or None
    return replace(Brief.of(config), style=cast(Style, style), guidance=guidance)


def may_see_comments(connection: Connection, audience: Audience, id_: DigestId) -> bool:
    """Words that were typed under a private post may tell of private work."""
    if None not in audience.places:
        return True
    post = posts.get(connection, str(id_))
    place_id = (post and post.place_id) or id_.repository_id
    place = repositories.get(connection, place_id) if place_id else audience.installed.hub
    return bool(place and place.visibility == "public") or not (place_id or place)


def stored_edition(connection: Connection, audience: Audience, id_: DigestId) -> StoredEdition:
    """The post's own, unless this audience may not see all that it draws on."""
    whole = editions.get(connection, audience.installed.id, str(id_))
    if None not in audience.places:
        return whole
    sources = post.sources if (post := posts.get(connection, str(id_))) else []
    sees_all = _may_see(connection, audience, id_, whole) and audience.may_see_all(connection, sources)
    return whole if sees_all else editions.get(connection, audience.installed.id, f"{id_}{PUBLIC_PART}")


def usable(connection: Connection, audience: Audience, id_: DigestId, stored: StoredEdition) -> Edition | None:
    is_usable = stored.text and _may_see(connection, audience, id_, stored)
    return msgspec.convert(stored.text, Edition) if is_usable else None


def _may_see(connection: Connection, audience: Audience, id_: DigestId, stored: StoredEdition) -> bool:
    hides_comments = stored.has_comments and not may_see_comments(connection, audience, id_)
    return audience.may_see_all(connection, stored.sources) and not hides_comments


def scope_of(connection: Connection, audience: Audience, id_: DigestId) -> Scope:
    installed = audience.installed
    repo = repositories.get(connection, id_.repository_id) if id_.repository_id else None
    if id_.team and (team := installed.team_scope(repo, id_.team)):
        return team
    if not id_.person:
        return Scope(id_.scope, repo.name if repo else installed.login)
    person = people.by_keys(connection, installed.id, [id_.person]).get(id_.person)
    if not person or not person.login:
        raise Obstacle("erased")
    return Scope("contributor", person.login, person)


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
