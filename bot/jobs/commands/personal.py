"""The commands about one person: their part of the month, their profile, and what they want to hear."""

import asyncio
from dataclasses import replace

from sqlalchemy import Connection

from bot.config.model import Config
from bot.digest.change import Person
from bot.digest.model import Subject
from bot.digest.profile import build_profile
from bot.github.people import find_account
from bot.jobs import stale
from bot.jobs.commands.conversation import Conversation, Declined
from bot.jobs.material import Material, for_all_time, for_digest
from bot.jobs.posting.clearance import clear
from bot.jobs.posting.target import Target
from bot.jobs.posting.words import model_writer
from bot.jobs.privacy import ALL_TIME
from bot.render.markdown import Extras, digest_markdown
from bot.render.profile import profile_markdown
from bot.render.text import code
from bot.store import history, repositories, wishes
from bot.writing import builtin
from bot.writing.overview import write_overview


async def show_own_part(talk: Conversation) -> None:
    """Always by the built-in writer: anyone may ask, and must not be able to spend the model's budget."""
    runtime, target, person = talk.runtime, talk.target, talk.commenter
    id_, config = replace(target.id, person=person.key), target.config()
    material = await runtime.db.read(for_digest, target.audience, id_, config, runtime.settings.github_server_url)
    digest = await asyncio.to_thread(material.digest, Subject("contributor", person.display, person), id_.month)
    if digest.is_quiet:
        raise Declined(f"I found no work of yours in {id_.month.label} that can be shown here.")
    extras = Extras(home=target.repo.name if target.repo else None, footer=False)
    digest = replace(digest, note=None)
    narrative = await asyncio.to_thread(builtin.write, digest, config.style)
    text = digest_markdown(digest, narrative, style=config.style, extras=extras, limit=talk.room)
    talk.say(f"**{id_.month.label} for {code(person.display)}**\n\n{text.strip()}", material.sources)


async def show_profile(talk: Conversation, login: str | None) -> None:
    runtime, target, config = talk.runtime, talk.target, talk.target.config()
    login = login or talk.request.comment.login
    if not (person := await find_account(talk.client, login)):
        raise Declined(f"No person on GitHub has the login {code(login)}.")
    opted_out = [Person(key) for key in await runtime.db.read(wishes.opted_out, target.estate.id)]
    if person in opted_out:
        raise Declined(f"{code(login)} has opted out of digests and profiles.")
    material = await runtime.db.read(_work_around, target, person, config, runtime.settings.github_server_url)
    known = person, material.histories, config, material.corrections
    profile = await asyncio.to_thread(build_profile, *known, overrides=material.overrides, opted_out=opted_out)
    if not profile.months:
        raise Declined(f"I found no work by {code(login)} that can be shown here.")
    sources = material.sources
    await clear(runtime, talk.client, target.audience, sources.values())
    if writer := model_writer(runtime, target.estate.id, sources.values()):
        overview = await writer.write_overview(profile)
        narratives = [await writer.write(month, config.style) for month in profile.months]
    else:
        overview = write_overview(profile)
        narratives = [await asyncio.to_thread(builtin.write, month, config.style) for month in profile.months]
    home = target.repo.name if target.repo else None
    talk.say(
        profile_markdown(profile, overview, narratives, home=home, signals=config.signals, limit=talk.room), sources
    )


async def set_subscribed(talk: Conversation, subscribed: bool) -> None:
    await talk.choose(talk.commenter.key, "subscribed", subscribed)
    if not subscribed:
        talk.say("Digests will not mention you.")
    elif "contributor" in (talk.target.estate.config(talk.target.repo) or Config()).digests:
        talk.say("Future digests about you will mention you.")
    else:
        talk.say("Digests about you will mention you, once `digest.yml` turns contributor digests on.")


async def set_opted_out(talk: Conversation, opted_out: bool) -> None:
    await talk.choose(talk.commenter.key, "opted_out", opted_out)
    if opted_out:
        talk.say(
            "There will be no more digests or profiles about you. Your changes still appear in repository and "
            "organisation digests. `/digest optin` undoes this."
        )
        return
    installation, now = talk.target.estate.id, talk.runtime.now()
    await talk.runtime.db.write(stale.after_opting_in, installation, talk.commenter.key, now)
    talk.say("Digests and profiles about you are on.")


def _work_around(connection: Connection, target: Target, person: Person, config: Config, server: str) -> Material:
    worked_in = history.repositories_of(connection, person.key, *ALL_TIME)
    repos = repositories.of_installation(connection, target.estate.id, worked_in)
    return for_all_time(connection, target.audience, repos.values(), config, server)
