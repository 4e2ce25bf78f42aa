"""`/digest regenerate`: reading GitHub again, and saying what came of it."""

from datetime import datetime

from sqlalchemy import Connection

from bot.github.client import Client
from bot.jobs.commands.conversation import Conversation
from bot.jobs.commands.corrections import linked
from bot.jobs.commands.model import Regenerate
from bot.jobs.posting.publish import Written
from bot.jobs.posting.target import Target
from bot.jobs.posting.words import why_no_model
from bot.jobs.reading.survey import refresh_defaults, survey
from bot.jobs.reading.sync import ask_recheck, read_repository
from bot.jobs.runtime import Runtime
from bot.store import history, jobs, repositories
from bot.store.repositories import Repo
from bot.writing.spans import counted

_READ_AT_ONCE = 10
_NO_GUIDANCE = ("reset", "clear", "none")


async def remember(talk: Conversation, command: Regenerate) -> None:
    talk.corrects = True
    if command.style:
        await talk.choose(str(talk.target.id), "style", command.style)
    if command.guidance and talk.runtime.settings.llm_model:
        cleared = command.guidance.strip(".").lower() in _NO_GUIDANCE
        await talk.choose(str(talk.target.id), "guidance", None if cleared else command.guidance)


async def read_again(runtime: Runtime, client: Client, target: Target) -> bool:
    """Returns whether all of it was read. A large roll-up's other repositories are left to the queue."""
    zone, month = (target.estate.config(target.repo) or target.estate.defaults).zone, target.id.month
    if target.repo:
        await refresh_defaults(runtime, client, target.estate.id, target.repo.name.partition("/")[0])
        await read_repository(runtime, client, target.repo, month.start(zone))
        return True
    await survey(runtime, str(target.estate.id))
    repos = await runtime.db.write(_most_active, target, month.start(zone), month.end(zone), runtime.now())
    for repo in repos[:_READ_AT_ONCE]:
        await read_repository(runtime, client, repo, month.start(zone))
    return len(repos) <= _READ_AT_ONCE


def report(talk: Conversation, written: Written, all_read: bool) -> None:
    composition = written.composition
    talk.say(" ".join(_differences(talk, written)))
    if not all_read:
        talk.say("More repositories are still being read. If they have news, the digest will update by itself.")
    lack = why_no_model(talk.runtime, composition.material.sources.values())
    if lack and any(isinstance(command, Regenerate) and command.guidance for command in talk.commands):
        talk.say(f"Guidance needs a language model, and {lack}, so the built-in writer wrote this.")
    elif composition.guidance and not lack:
        talk.say("Guidance is remembered for this digest. `/digest regenerate reset` forgets it.")


def _differences(talk: Conversation, written: Written) -> list[str]:
    composition, material = written.composition, written.composition.material
    before, after = talk.request.contents_before or {}, written.contents
    if before.get("") == after[""] and not written.replaced:
        return ["I read GitHub again, and nothing has changed."]
    shown = {composition.stored_id(id_): entry for id_, entry in composition.digest.by_id.items() if not entry.hidden}
    added = [entry.change for id_, entry in shown.items() if before and id_ not in before]
    altered = [entry.change for id_, entry in shown.items() if before.get(id_, after[id_]) != after[id_]]
    visible = {f"{id_}:" for id_ in material.work.repos}
    removed = [id_ for id_ in before if id_ not in after and id_.startswith(tuple(visible))]
    sentences = ["I read GitHub again and rewrote the digest."]
    for verb, listed in (("Added", added), ("Updated", altered)):
        if listed:
            sentences.append(f"{verb} {linked(listed, material, composition.target.repo)}.")
    if removed:
        sentences.append(f"Removed {counted(len(removed), 'change')}.")
    talk.sources.update(material.work.keys[change.id][0] for change in (*added, *altered))
    talk.sources.update(int(id_.partition(":")[0]) for id_ in removed)
    return sentences if len(sentences) > 1 else [*sentences, "It covers the same changes as before."]


def _most_active(connection: Connection, target: Target, start: datetime, end: datetime, now: datetime) -> list[Repo]:
    estate, counts = target.estate, history.counts(connection, target.estate.id, start, end)
    active = history.repositories_of(connection, target.post.person, start, end) if target.post.person else counts
    stuck = jobs.set_aside_targets(connection, estate.id, "sync")
    repos = [
        repo
        for repo in repositories.of_installation(connection, estate.id).values()
        if (repo.id in active or repo.has_moved) and target.audience.may_see(repo) and str(repo.id) not in stuck
    ]
    repos.sort(key=lambda repo: (not repo.has_moved, -counts.get(repo.id, 0)))
    for repo in repos[_READ_AT_ONCE:]:
        ask_recheck(connection, repo, start, now)
    return repos
