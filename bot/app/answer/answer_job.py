"""The jobs that hear the comments on a post, with or without a webhook, carry out their commands, and reply once."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot import metrics
from bot.app import outdated_posts
from bot.app.answer import questions, request_posts
from bot.app.commands.conversation import MEMORY, Conversation, is_flooding, role_of
from bot.app.commands.corrections import carry_out, list_rules, store_choice, what_rules_hide
from bot.app.commands.grammar import CHOICES, CORRECTIONS, Command
from bot.app.commands.parse import SEE_HELP, UNSURE, as_understood, commands_in, understood_in
from bot.app.deliver.post_once import is_edited, let_settle
from bot.app.deliver.publish_job import refresh
from bot.app.deliver.withdrawal import WITHDRAWN
from bot.app.runtime import Outdated, Runtime, Session
from bot.app.target import Obstacle, Target, clear, explanation, locate
from bot.channels import markers
from bot.channels.boards import Gone, replies_by_key
from bot.domain.github_records import Comment
from bot.github.errors import GitHubError, Refused, Wait
from bot.github.repository_facts import can_write
from bot.render.markdown_escaping import code
from bot.resources import TEMPLATES
from bot.store import comment_requests, installations, jobs, meta, posts, repositories
from bot.store.rows import Post, Reply, Request
from bot.store.webhook_events import KEPT_FOR
from bot.text.lexicon import read_table

_log = logging.getLogger(__name__)
# Past their limit, a contributor's corrections are kept, and take effect together.
_PAST_LIMIT = timedelta(minutes=15)
_WHAT_I_CAN = (
    "I answer questions on the merged work. For someone with write access, I shorten or lengthen this, and hide, "
    "lead with or reword a numbered change; anything else they can edit by hand."
)
_EVERY = timedelta(minutes=1)
_RECENT = timedelta(days=62)
_CLOCK_SKEW = timedelta(minutes=10)
_HEARD_SINCE = "listening_since"


async def listen(runtime: Runtime, target: str) -> datetime | None:
    """One request tells which of a hundred posts have new comments."""
    started, session = runtime.now(), runtime.session(int(target))
    if not (installation := await runtime.db.read(installations.get, int(target))):
        return None
    # What was written before an upgrade or a reinstall gets no reply, and nor does what we may have forgotten.
    first = await runtime.db.write(meta.put_first, _HEARD_SINCE, started.isoformat())
    since = max(datetime.fromisoformat(first), installation.added_at, started - KEPT_FOR / 2) - _CLOCK_SKEW
    keys = await runtime.db.read(posts.recent_threads, installation.id, started - _RECENT)
    async for node in session.client.nodes("Activity", list(keys)):
        if node["comments"]["totalCount"] and runtime.activity.get(node["id"]) != node:
            with suppress(Refused):  # it was deleted just now
                await read_comments(session, keys[node["id"]], since)
                runtime.activity[node["id"]] = node
    return started + _EVERY


async def read_comments(session: Session, key: str, since: datetime | None = None) -> None:
    """Records those that have no reply."""
    target = await session.db.read(locate, key)
    if not (target and target.place and (thread := target.post.thread)):
        return
    board = target.board(session)
    known = await session.db.read(comment_requests.keys_on_thread, thread.node_id)
    new = [each async for each in board.comments(thread, since) if comment_requests.key_of(each) not in known]
    answered = await replies_by_key(board, thread) if new else {}
    if unanswered := [each for each in new if comment_requests.key_of(each) not in answered]:
        await session.db.write(_take_in, target.installed.id, key, unanswered, session.now())
        session.wake()


def _take_in(connection: Connection, installation: int, key: str, comments: Sequence[Comment], now: datetime) -> None:
    for comment in comments:
        comment_requests.add(connection, installation, comment)
    jobs.enqueue(connection, "acknowledge", [key], installation, now)


async def acknowledge(runtime: Runtime, key: str) -> None:
    target = await runtime.db.read(locate, key)
    if not (target and target.place and target.post.node_id and target.post.medium):
        return
    post = target.post
    session = runtime.session(target.installed.id, urgent=True)
    new = await runtime.db.read(comment_requests.on_thread, target.post.node_id, "new")
    is_digest = post.scope != "notice"
    asked = [(each, await commands_in(runtime.identity, each.comment) if is_digest else []) for each in new]
    logins = {request.comment.login for request, commands in asked if commands}
    if logins:
        await clear(session, target.audience, [])
    writers = {login for login in logins if await can_write(session.client, target.place.name, login)}
    if not runtime.is_app:  # a run with a token counts no replies, so anyone else could spend its tokens
        asked = [(request, commands if request.comment.login in writers else []) for request, commands in asked]
    heard = await runtime.db.write(_accept, post, asked, writers, runtime.now())
    runtime.wake()
    if heard and runtime.is_app and all(each.verb in CORRECTIONS for _, commands in asked for each in commands):
        # Writes are paced, and these are done at once, so the rewritten post and the reply take their turns first.
        await asyncio.sleep(2 * runtime.settings.write_interval)
    for comment in heard:
        try:
            await target.board(session).react(comment)
        except (GitHubError, Wait) as error:
            _log.info("no reaction on comment %s: %s", comment.id, error)


def _accept(
    connection: Connection, post: Post, asked: list[tuple[Request, list[Command]]], writers: set[str], now: datetime
) -> list[Comment]:
    """Returns those that will get a reply."""
    heard = []
    before = posts.contents(connection, post.key)
    for request, commands in asked:
        comment = request.comment
        if not commands:
            comment_requests.change(connection, request.key, state="ignored")
            continue
        role = role_of(comment, post.person, can_write=comment.login in writers)
        answered = comment_requests.answered_aloud(connection, post.installation_id, role, comment.written_at - MEMORY)
        silent = is_flooding(role, comment, commands, answered)
        must_consult = any(each.verb in ("plain", "ask") for each in commands)
        state, job = ("consulting", "consult") if must_consult else ("accepted", "answer")
        comment_requests.change(connection, request.key, state=state, role=role, silent=silent, contents_before=before)
        jobs.enqueue(connection, job, [post.key], post.installation_id, now)
        heard += [] if silent else [comment]
    return heard


async def answer(runtime: Runtime, key: str) -> None:
    target = await runtime.db.read(locate, key)
    if not target or not target.post.node_id:
        return
    session = runtime.session(target.installed.id, urgent=True)
    talks = [
        Conversation(session, target, request, await commands_in(runtime.identity, request.comment))
        for request in await runtime.db.read(comment_requests.on_thread, target.post.node_id, "accepted")
    ]
    if await runtime.db.read(comment_requests.on_thread, target.post.node_id, "consulting"):
        talks = [talk for talk in talks if not talk.asks("publish")]  # a correction in plain words comes first
    if talks:
        await _answer_all(session, target, talks)
    await _send_replies(session, key)


async def _answer_all(session: Session, target: Target, talks: list[Conversation]) -> None:
    async def reply_now() -> None:
        await session.db.write(_finish, target.post, talks, session.now())
        await _send_replies(session, key)

    key = target.post.key
    aloud = [talk for talk in talks if not talk.request.silent]
    burst = [talk for talk in aloud if talk.asks("regenerate") and talk.request.role != "reader"]
    if burst and all(talk.outsider for talk in burst) and await _is_edited_by_hand(session, target):
        burst[-1].say("Someone has edited this post by hand, and it takes write access to overwrite that.")
        burst = []
    try:
        all_read = not burst or await request_posts.read_again(session, target)
    except Refused:
        all_read = False
    located = await session.db.read(locate, key)
    for talk in talks:
        talk.target = located or target
        await carry_out(talk, [command for command in talk.commands if command.verb != "publish"], _obey)
    if waiting := [talk for talk in aloud if talk.corrects]:
        await session.db.write(posts.change, key, predates_upgrade=None)
        early = None if any(talk.asks("regenerate", "always", "publish") for talk in talks) else reply_now
        if written := await refresh(session, key, afresh=bool(burst), after_body=early):
            if burst:
                await request_posts.report(burst, written, all_read)
        elif (post := await session.db.read(posts.get, key)) and post.reason:
            for talk in waiting:
                if talk.paragraphs or talk in burst[-1:]:
                    talk.say(f"The post was not rewritten. {explanation(post)}")
    for talk in waiting:
        if any(each.value == "hide" for each in talk.asks("always")) and not talk.outsider:
            with suppress(Obstacle):
                talk.say(*await session.build(what_rules_hide, session.settings, talk.target))
    # Last, because nothing takes back the e-mails that publishing sends.
    for talk in talks:
        await carry_out(talk, talk.asks("publish")[:1], _obey)
    await session.db.write(_finish, target.post, talks, session.now())


async def _is_edited_by_hand(session: Session, target: Target) -> bool:
    with suppress(Gone):
        return is_edited(await target.fetch(session), await session.db.read(posts.contents, target.post.key), "")
    return False


def _finish(connection: Connection, post: Post, talks: list[Conversation], now: datetime) -> None:
    for talk in talks:
        if talk.corrects:
            # A draft and its published digest share their corrections.
            at = now + _PAST_LIMIT if talk.request.silent else now
            outdated_posts.recheck(connection, post.twins, at)
        understood = [each for each in understood_in(talk.request.comment.body) if not each.startswith(UNSURE)]
        if understood and (talk.paragraphs or talk.corrects) and talk.asks(*CHOICES):
            talk.say(as_understood(understood), post.sources, first=True)
        if talk.paragraphs and not talk.request.silent:
            comment_requests.add_reply(connection, talk.request.key, post.key, talk.reply, sorted(talk.sources))
        comment_requests.change(connection, talk.request.key, state="answered", contents_before=None)


async def _obey(talk: Conversation, command: Command) -> None:
    session = talk.session
    match command.verb:
        case "me" | "profile" | "period" | "ask" if talk.request.silent:
            pass
        case "publish":
            await request_posts.publish_draft(talk)
        case "period":
            await request_posts.post_period(talk, command.text)
        case "me":
            talk.say(*await session.build(questions.own_part, session.settings, talk.target, talk.commenter, talk.room))
        case "profile":
            await questions.show_profile(talk, command.value, command.text)
        case "ask":
            talk.say(*await session.build(questions.answer, session.settings, talk.target, command.text))
        case "rules":
            await list_rules(talk)
        case "unsure" if command.text:
            question = f"Would you like {code(f'/digest {command.text}')}? Then comment just that."
            talk.say(f"I have changed nothing. {question}", talk.target.post.sources)
        case "unsure":
            talk.say(f"I have changed nothing: I cannot do that, or did not understand it. {_WHAT_I_CAN} {SEE_HELP}")
        case "help" if command.value:
            talk.say(read_table("help_topics")[command.value]["answer"])
        case "help":
            talk.say((TEMPLATES / "markdown" / "help.md").read_text("utf-8").strip())
        case "mistake":
            talk.say(command.text)
        case _:
            await store_choice(talk, command)


async def _send_replies(session: Session, key: str) -> None:
    for reply in await session.db.read(comment_requests.replies_to, key):
        if not reply.text or not (target := await session.db.read(locate, key)) or not target.post.thread:
            continue
        try:
            remote_id = await _send(session, target, reply, reply.text)
        except Refused as error:
            if error.status == 401 or (error.status == 404 and not await target.is_missing(session)):
                raise
            _log.info("cannot reply on %s, which may be locked or gone: %s", key, error)
            remote_id = None
        await session.db.write(comment_requests.change_reply, reply.key, text=None, remote_id=remote_id)


async def _send(session: Session, target: Target, reply: Reply, text: str) -> str:
    board, thread = target.board(session), target.thread
    if reply.attempted:
        await let_settle(session.settings)
    if await session.db.read(target.audience.may_see_all, reply.sources):
        sources = await session.db.read(repositories.of_installation, target.installed.id, reply.sources)
    else:
        text, sources = WITHDRAWN, {}
    await clear(session, target.audience, sources.values())
    if reply.attempted and (remote_id := (await replies_by_key(board, thread)).get(reply.key)):
        return remote_id
    if not reply.attempted and not await session.db.write(comment_requests.claim_reply, reply.key):
        raise Outdated
    assert target.place
    body = markers.mark(text, reply.key, {target.place.id, *sources}, "writer" if reply.role == "writer" else None)
    try:
        remote_id = await board.reply(thread, reply.to, body)
    except Wait:
        await session.db.write(comment_requests.change_reply, reply.key, attempted=False)
        raise
    metrics.POSTS.labels("replied").inc()
    return remote_id
