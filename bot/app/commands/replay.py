"""Carrying out again the choices that a post's comments hold, without replying. Doing so twice changes nothing."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC

from sqlalchemy import Connection

from bot.app.commands.conversation import Conversation, role_of
from bot.app.commands.corrections import carry_out, config_of, store_choice, told_in
from bot.app.commands.grammar import CHOICES, CORRECTIONS, Command
from bot.app.commands.parse import commands_in, understood_in, with_understood
from bot.app.digests.inputs import for_digest
from bot.app.runtime import Runtime, Session
from bot.app.target import Target, found_target
from bot.channels import markers
from bot.domain.github_records import Comment
from bot.domain.period import TagRange
from bot.github.accounts import account_key
from bot.github.repository_facts import can_write
from bot.store import comment_requests, found_texts, people, preferences, repositories
from bot.store.found_texts import Listed, Replay
from bot.store.rows import Request
from bot.text.erased_names import STAND_IN


async def requests_among(
    session: Session, target: Target, comments: Sequence[Comment], replies: Collection[str], known: Sequence[Request]
) -> list[Request]:
    """The comments that hold a choice, oldest first, each with its author's role.

    One of our `replies` may show that the author had write access then; otherwise GitHub is asked whether they have it
    now. A `known` request keeps its role, and counts even if its comment is gone.
    """
    assert target.place
    erased = await session.db.read(people.erased_keys)
    requests = {each.key: each for each in known}
    by_writers = {markers.key_of(body) for body in replies if markers.has_tag(body, "writer")}
    understood = {markers.key_of(body): understood_in(body) for body in replies if markers.is_untouched(body)}
    writers: dict[str, bool] = {}
    for comment in comments:
        key = comment_requests.key_of(comment)
        comment = with_understood(comment, understood[key]) if understood.get(key) else comment
        if key in requests or account_key(comment.user_id) in erased or not await _choices_in(session, comment):
            continue
        if key not in by_writers and comment.login not in writers:
            writers[comment.login] = await can_write(session.client, target.place.name, comment.login)
        is_writer = key in by_writers or writers[comment.login]
        requests[key] = Request(key, comment, role_of(comment, target.post.person, can_write=is_writer))
    return sorted(requests.values(), key=lambda each: (each.comment.written_at, each.comment.id))


async def replay(
    session: Session, target: Target, requests: Sequence[Request], search_in: Target | None
) -> list[Request]:
    """Corrections need the record of the digest in which to find their changes. With None for that they are left out.

    Returns the requests that hold corrections.
    """
    correcting = []
    for request in requests:
        choices = await _choices_in(session, request.comment)
        if any(each.verb in CORRECTIONS for each in choices):
            correcting.append(request)
        talk = Conversation(session, target, request, choices, search_in=search_in)
        await carry_out(talk, [each for each in choices if search_in or each.verb not in CORRECTIONS], store_choice)
    return correcting


async def replay_waiting(session: Session, writing: Target) -> None:
    """Before a post is written: the corrections found in any thread that may concern its changes."""
    for waiting, target, is_recorded in await session.db.read(_waiting, writing):
        if is_recorded:
            await replay(session, target, waiting.requests, target)
        elif _may_share_changes(target, writing):
            same_period = replace(target, post=replace(target.post, period=writing.post.period))
            await replay(session, target, waiting.requests, same_period)
        if listed := waiting.listed if waiting.key == writing.post.key else None:
            for change in await session.build(_unlisted, writing, listed, session.settings.github_server_url):
                await session.db.write(preferences.correct, change, str(writing.id), "prominence", "hidden", listed.at)
        if is_recorded:
            rest = replace(waiting, requests=[], listed=None if listed else waiting.listed)
            await session.db.write(found_texts.save_replay, rest)


async def _choices_in(runtime: Runtime, comment: Comment) -> list[Command]:
    """A credit to an erased person is left out: the login that stands in for theirs is a stranger's."""
    commands = await commands_in(runtime.identity, comment)
    return [each for each in commands if each.verb in CHOICES and (each.verb, each.value) != ("credit", STAND_IN)]


def _waiting(connection: Connection, writing: Target) -> list[tuple[Replay, Target, bool]]:
    """Each with its digest, and whether all the work of that digest is on record."""
    installed = writing.installed
    waiting = found_texts.replays_for(connection, installed.id, writing.post.key)
    repos = repositories.of_installation(connection, installed.id) if waiting else {}
    found = []
    for each in waiting:
        target = found_target(connection, installed, repos[each.repository_id], each.key)
        if not target or (target.post.repository_id and not target.repo):
            continue
        if isinstance(period := target.id.period, TagRange):
            is_recorded = target.id == writing.id and bool(target.repo and target.repo.read_since)
        else:
            members = [target.repo] if target.repo else filter(target.audience.may_see, repos.values())
            is_recorded = all(repo.is_read_since(period.start(config_of(target).zone)) for repo in members)
        found.append((each, target, is_recorded))
    return found


def _may_share_changes(one: Target, writing: Target) -> bool:
    periods = one.id.period, writing.id.period
    if isinstance(periods[1], TagRange):
        return one.repo == writing.repo
    if one.repo and writing.repo and one.repo != writing.repo:
        return False
    return isinstance(periods[0], TagRange) or (
        max(each.start(UTC) for each in periods) < min(each.end(UTC) for each in periods)
    )


def _unlisted(connection: Connection, target: Target, listed: Listed, server: str) -> list[tuple[int, str]]:
    """The changes that a forgotten post did not list. Whoever hid them may have left, or deleted their comment."""
    inputs = for_digest(connection, target.audience, target.id, config_of(target), server)
    return [
        inputs.work.keys[change.id]
        for repo_id in inputs.work.repos.keys() & set(listed.repositories)
        for change in told_in(inputs, target, inputs.work.changes[repo_id])
        if not (listed.has(repo_id, change) or change.id in inputs.corrections.hidden)
        if not (change.author and change.author.bot and not change.requester)
    ]
