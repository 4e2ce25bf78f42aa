"""The commands about one person: their part of the digest, and their profile."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import Connection

from bot.analysis.digest import Digest, WrittenAccount
from bot.analysis.group.themes import read_accounts, worth_reading
from bot.analysis.profiles import build_packet, profile_in
from bot.analysis.timeline import Timeline, record_begins
from bot.app.commands.conversation import Conversation, Declined, Said, inputs_for
from bot.app.digests.export import posted_digests
from bot.app.digests.inputs import for_all_time
from bot.app.privacy import ALL_TIME
from bot.app.target import Target, clear
from bot.config.settings import Settings
from bot.domain.change import Person
from bot.domain.period import Period
from bot.domain.scope import Scope
from bot.github.accounts import find_account
from bot.github.reader import GitHubReader
from bot.render.digest_markdown import Extras, digest_markdown
from bot.render.markdown_escaping import code, escape
from bot.render.packet_formats import packet_markdown
from bot.render.profile_markdown import profile_markdown
from bot.store import change_queries, preferences, repositories
from bot.store.rows import Repo
from bot.writing.brief import Brief
from bot.writing.builtin import outline
from bot.writing.builtin.overview import write_overview, write_packet
from bot.writing.editor.edition import write
from bot.writing.narrative import Narrative

_MOST_REPOSITORIES_READ = 5


@dataclass(frozen=True)
class _Profiled:
    sources: dict[int, Repo]
    record_begins: datetime | None
    text: str | None
    """None if the person has no work, or while there are pages to read."""
    pages: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By repository, the posts and docs that may cite their work."""


async def show_own_part(talk: Conversation) -> None:
    """Always by the built-in writer: anyone may ask, and must not be able to spend the model's budget."""
    person = talk.commenter
    text, sources = await talk.session.build(_own_part, talk.session.settings, talk.target, person, talk.room)
    talk.say(f"**{escape(talk.target.id.period.label)} for {code(person.display)}**\n\n{text.strip()}", sources)


async def show_profile(talk: Conversation, login: str | None, typed_period: str | None) -> None:
    session, target = talk.session, talk.target
    target.config()
    period = talk.period(typed_period) if typed_period else None
    login = login or talk.request.comment.login
    if not (person := await find_account(session.client, login)):
        raise Declined(f"No person on GitHub has the login {code(login)}.")
    opted_out = [Person(key) for key in await session.db.read(preferences.opted_out, target.installed.id)]
    if person in opted_out:
        raise Declined(f"{code(login)} has opted out of digests and profiles.")
    asked = session.settings, target, person, period, opted_out, talk.room
    profiled = await session.build(_profile, *asked, None)
    if profiled.pages:
        readers = {repo.name: GitHubReader(session.client, repo) for repo in profiled.sources.values()}
        profiled = await session.build(_profile, *asked, await read_accounts(readers, profiled.pages))
    if begins := profiled.record_begins:
        talk.say(f"My record begins on {begins.date()}, so earlier work is missing.", profiled.sources)
    if profiled.text is None:
        when = f" in {period.phrase}" if period else ""
        raise Declined(f"I found no work by {code(login)}{when} that can be shown here.")
    await clear(talk.session, target.audience, profiled.sources.values())
    talk.say(profiled.text, profiled.sources)


def _own_part(connection: Connection, settings: Settings, target: Target, person: Person, room: int) -> Said:
    id_ = replace(target.id, person=person.key)
    inputs = inputs_for(connection, target, id_, target.config(), settings.github_server_url)
    scope = Scope("contributor", person.display, person, target.team.team if target.team else None)
    digest = replace(inputs.digest(scope, id_.period), note=None, remarks=())
    if digest.is_quiet:
        raise Declined(f"I found no work of yours in {escape(id_.period.phrase)} that can be shown here.")
    style = inputs.config.style
    extras = Extras(home=_home(target), footer=False)
    text = digest_markdown(digest, outline.write(digest, style), style=style, extras=extras, limit=room)
    return text, list(inputs.sources)


def _profile(
    connection: Connection,
    settings: Settings,
    target: Target,
    person: Person,
    period: Period | None,
    opted_out: list[Person],
    room: int,
    accounts: Sequence[WrittenAccount] | None,
) -> _Profiled:
    config = target.config()
    worked_in = change_queries.repositories_of(connection, person.key, *ALL_TIME)
    repos = repositories.of_installation(connection, target.installed.id, worked_in)
    inputs = for_all_time(connection, target.audience, repos.values(), config, settings.github_server_url)
    histories = inputs.histories
    timeline = Timeline(histories, config, inputs.corrections, since=period, until=period, overrides=inputs.overrides)
    sources = inputs.sources
    busiest = Counter(name for names in timeline.active(person).values() for name in names)
    if accounts is None and (pages := worth_reading(histories, dict(busiest.most_common(_MOST_REPOSITORIES_READ)))):
        return _Profiled(sources, None, None, pages)
    profile = profile_in(timeline, person, opted_out, accounts or ())
    begins = record_begins(histories, period.start(config.zone)) if period else None
    if not profile.months:
        return _Profiled(sources, begins, None)
    posted = posted_digests(connection, target.audience, inputs, person.key)

    def as_posted(digest: Digest) -> Narrative:
        own = posted.get(digest.scope.key(digest.period))
        return write(digest, own.brief if own else Brief.of(config), own.edition if own else None)

    narratives = list(map(as_posted, profile.months))
    if period:
        packet = build_packet(timeline, person, period, opted_out, accounts or ())
        narrative = write_packet(packet, narratives, as_posted(packet.digest))
        return _Profiled(sources, begins, packet_markdown(packet, narrative, home=_home(target), limit=room).strip())
    overview = write_overview(profile, narratives)
    text = profile_markdown(profile, overview, narratives, home=_home(target), signals=config.signals, limit=room)
    return _Profiled(sources, begins, text)


def _home(target: Target) -> str | None:
    return target.repo.name if target.repo else None
