"""The job that puts plain words into commands, and has the editor answer questions.

It holds no post's lock, so a slow model delays no correction and no retraction."""

import logging
import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import Connection

from bot.analysis.search import hides, keywords, named_by, nearest
from bot.app.answer import questions
from bot.app.commands.conversation import Said
from bot.app.commands.corrections import ref_of
from bot.app.commands.grammar import Command
from bot.app.commands.parse import MAX_COMMANDS, UNSURE, commands_in, parse_comment, with_understood
from bot.app.commands.plain_words import SPOKEN_OF, Wish, unmet, wishes_in
from bot.app.digests.edit_job import Task, ask_for_edition, editor_for, task_of
from bot.app.runtime import Runtime
from bot.app.target import Obstacle, Target, locate
from bot.config.digest_yml import Hide
from bot.config.settings import Settings
from bot.domain.period import Month
from bot.store import comment_requests, jobs, people, preferences
from bot.store.rows import Request, Role
from bot.writing.editor.dossier import dossier_of
from bot.writing.editor.edition import Edition
from bot.writing.editor.failures import ModelError
from bot.writing.editor.layout import as_answer

_log = logging.getLogger(__name__)
_MOST_DESCRIBED = 12
_Context = tuple[Task, list[str]]
"""With what the model must know of the post to understand a comment on it."""
_NEED_THEIR_EXACT_COMMAND = "publish", "optout", "optin"


async def consult(service: Runtime, key: str) -> None:
    target = await service.db.read(locate, key)
    if not (target and target.post.node_id):
        return
    for request in await service.db.read(comment_requests.on_thread, target.post.node_id, "consulting"):
        # A session copies the settings, and an admin may turn the model off between two comments.
        runtime = service.session(target.installed.id, urgent=True)
        commands = await commands_in(runtime.identity, request.comment)
        exact = [each for each in commands if each.verb != "plain"]
        context = None
        if runtime.settings.llm_model and request.role != "reader" and not request.silent:
            with suppress(Obstacle):
                context = await runtime.build(_context, runtime.settings, target)
        plain = [each.text for each in commands if each.verb == "plain"]
        lines = [line for text in plain for line in await _understand(runtime, target, request, text, context)]
        answer = None
        match [*exact, *parse_comment("\n".join(lines), None)]:
            case [Command("ask", text=question)] if context:
                answer = await _answer(runtime, target, context[0], question)
        await runtime.db.write(_hand_on, target, request, lines, answer, runtime.now())
        runtime.wake()


async def _understand(
    runtime: Runtime, target: Target, request: Request, text: str, context: _Context | None
) -> list[str]:
    if context and not text.startswith(SPOKEN_OF):
        task, shown = context
        try:
            async with editor_for(runtime, target, task) as (editor, cap):
                said = await editor.understand(task.dossier, runtime.settings, cap, text, request.comment.login, shown)
            return [_permitted(line, text) for line in said[:MAX_COMMANDS]]
        except ModelError as error:
            _log.warning("a comment on %s is read without the editor: %s", target.post.key, error)
    wishes = [_with_year(each, runtime.now()) for each in wishes_in(text)]
    if any(each.about for each in wishes):
        with suppress(Obstacle):
            wishes = await runtime.build(_with_changes_named, runtime.settings, target, wishes, request.role)
    lines = (
        f"{'/digest' if each.is_sure and not each.about else UNSURE} {each.command.replace('{}', '#NUMBER')}"
        for each in wishes
    )
    return [_permitted(line, text) for line in lines][:MAX_COMMANDS]


def _with_year(wish: Wish, now: datetime) -> Wish:
    """A bare month is the last one of that name that is over."""
    past = (Month.of(now, UTC) - back for back in range(1, 13))
    meant = (each for each in past if wish.command in (f"month {each.name.lower()}", f"month {each.name.lower()[:3]}"))
    return next((replace(wish, command=f"month {each}") for each in meant), wish)


def _permitted(line: str, typed: str) -> str:
    """Words that will stand in the post must be the commenter's own, whatever a title told the model."""
    line = " ".join(line.split()).replace(f"{UNSURE} /digest ", f"{UNSURE} ")
    command = next(iter(parse_comment(line, None)), None)
    if not command or command.verb in ("plain", "mistake"):
        return UNSURE
    if command.verb in ("note", "retitle", "why") and _letters(command.text) not in _letters(typed):
        return " ".join([UNSURE, command.verb, *map(str, command.refs), "TEXT"])
    return f"{UNSURE} {command.verb}" if command.verb in _NEED_THEIR_EXACT_COMMAND else line


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def _with_changes_named(
    connection: Connection, settings: Settings, target: Target, wishes: list[Wish], role: Role | None
) -> list[Wish]:
    """A description is sure if it fits one title, or is the tag or label of those that are to be hidden or shown."""
    _, digest = questions.searchable(connection, settings, target)

    def named(wish: Wish) -> Wish:
        verb, words = wish.command.partition(" ")[0], keywords(wish.about)
        rule = Hide(tags=(" ".join(words),), labels=(" ".join(words),))
        tagged = list(filter(hides(rule), digest.entries)) if words and verb in ("hide", "show", "always") else []
        if verb == "always":
            return Wish(wish.command.replace("{}", wish.about), is_sure=wish.is_sure and bool(tagged))
        found = tagged or named_by(digest, words)
        found = [each for each in found if each.hidden == (verb == "show") and (role != "reader" or not each.hidden)]
        is_one_thing = tagged or len({each.title for each in found}) == 1
        is_sure = wish.is_sure and bool(is_one_thing) and len(found) <= _MOST_DESCRIBED
        if not found and verb not in ("show", "hide"):
            found, is_sure = nearest(digest, words)[:1], False
        refs = " ".join(ref_of(each.change, target) for each in found[:_MOST_DESCRIBED])
        return Wish(wish.command.replace("{}", refs, 1), is_sure=is_sure) if found else unmet(wish.otherwise)

    return [named(wish) if wish.about else wish for wish in wishes]


def _context(connection: Connection, settings: Settings, target: Target) -> _Context | None:
    made, digest = questions.searchable(connection, settings, target)
    dossier = made.model and dossier_of(digest, made.brief, made.model, related=filter(None, [made.edition]))
    if not dossier:
        return None
    narrative = made.narrative
    lines = [("Lead", each) for each in narrative.lead]
    lines += [(section.heading, each) for section in narrative.sections for each in section.sentences]
    shown = [
        f"{heading}: {each.text} {[ref_of(digest.by_id[id_].change, target) for id_ in each.cited[:10]]}"
        for heading, each in lines
    ]
    shown += [f"Hidden: {ref_of(each.change, target)}" for each in digest.entries if each.hidden][:50]
    rules = preferences.rules_of(connection, target.installed.id, str(target.id))
    shown += [f"Rule {rule.number}: {rule}" for rule in rules if rule.kind != "guidance"]
    return task_of(made, dossier), shown


async def _answer(runtime: Runtime, target: Target, task: Task, question: str) -> Said | None:
    assert task.dossier
    asked = replace(task, dossier=replace(task.dossier, question=question, sections=("highlights",)))
    try:
        edition = await ask_for_edition(runtime, target, asked)
        text = await runtime.build(_in_markdown, runtime.settings, target, edition)
    except (ModelError, Obstacle) as error:
        _log.warning("a question on %s is answered without the editor: %s", target.post.key, error)
        return None
    return (text, list(task.sources)) if text else None


def _in_markdown(connection: Connection, settings: Settings, target: Target, edition: Edition) -> str:
    _, digest = questions.searchable(connection, settings, target)
    lead, entries = (questions.in_markdown(digest, target, each) for each in as_answer(digest, edition))
    text = "\n".join([" ".join(lead), "", *(f"- {each}" for each in entries)]).strip()
    return people.erased_names(connection).named_in(text).unnamed_markdown(text)


def _hand_on(
    connection: Connection, target: Target, request: Request, lines: list[str], answer: Said | None, now: datetime
) -> None:
    waiting = comment_requests.on_thread(connection, request.comment.thread, "consulting")
    if request.key not in [each.key for each in waiting]:
        return  # its author was erased meanwhile
    if answer:
        comment_requests.add_reply(connection, request.key, target.post.key, *answer)
    comment = with_understood(request.comment, lines) if lines else request.comment
    comment_requests.change(connection, request.key, comment=comment, state="answered" if answer else "accepted")
    jobs.enqueue(connection, "answer", [target.post.key], target.installed.id, now)
