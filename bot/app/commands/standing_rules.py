"""The commands that set, list and remove standing rules, and the offer of a rule after the same correction twice."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from sqlalchemy import Connection

from bot.analysis.search import hides, warned_of
from bot.app import outdated_posts
from bot.app.commands.command_types import Command, Ref
from bot.app.commands.conversation import Conversation, Declined, Said, series
from bot.app.digests.inputs import DigestInputs
from bot.app.target import Target
from bot.domain.scope import Scope
from bot.render.markdown_escaping import code
from bot.store import preferences
from bot.store.preferences import Rule
from bot.store.rows import series_of
from bot.writing.editor.edition import checksum

_MOST_RULES = 30


async def add_rule(talk: Conversation, command: Command) -> None:
    assert talk.target.place
    if len(await _rules(talk)) >= _MOST_RULES:
        raise Declined(f"These digests have {_MOST_RULES} rules, which is the limit. `/digest rules` lists them.")
    field = preferences.field_of_rule(command.value, talk.target.place.id, _unique(talk, command))
    await talk.choose_for_digest(field, command.text)
    if command.value == "style":
        await talk.choose_for_digest("style", None)
    await _apply(talk)
    if rule := next((each for each in await _rules(talk) if each.value == command.text), None):
        talk.say(f"From this digest on: {code(str(rule))}. `/digest forget {rule.number}` removes this rule.")
    if command.value == "guidance" and not talk.session.settings.llm_model:
        talk.say("Guidance has no effect until this server has a language model.")


async def tell_what_is_hidden(talk: Conversation) -> None:
    talk.say(*await talk.look_up(_what_is_hidden, []))


async def remove_rule(talk: Conversation, command: Command) -> None:
    number = int(command.value)
    existed = any(rule.number == number for rule in await _rules(talk))
    await talk.choose_for_digest(preferences.field_of_removal(number, _unique(talk, command)), None)
    if not existed:
        raise Declined(f"There is no rule {number}. `/digest rules` lists them.")
    await _apply(talk)
    talk.say(f"Removed rule {number}.")


async def list_rules(talk: Conversation) -> None:
    config = talk.target.config()
    lines, sources = await talk.session.db.read(_listed, talk.target)
    talk.say("\n".join(lines) or "These digests have no standing rules. `/digest always brief` would be one.", sources)
    if config.hide or config.guidance:
        talk.say("`digest.yml` has rules too, under `hide` or `guidance`.")


async def offer_rule(talk: Conversation, occasions: Mapping[str, Sequence[str]]) -> None:
    """`occasions` has, for each rule that would have spared a writer this correction, what they corrected."""
    if talk.outsider:
        return
    target, standing = talk.target, set(map(str, await _rules(talk)))
    for rule, corrected in occasions.items():
        mark = f"corrected {checksum(rule.casefold())} "
        for each in corrected[:2]:
            await talk.choose_for_digest(mark + checksum(each), None)
        times = await talk.session.db.read(preferences.count_marked, target.installed.id, str(target.id), mark)
        if times > 1 and rule not in standing:
            talk.say(f"To have this in later digests too, comment {code(f'/digest {rule}')}.")


def _unique(talk: Conversation, command: Command) -> str:
    """It sorts the commands of one comment in their order."""
    return f"{talk.commands.index(command):03}{checksum(talk.request.key, command)}"


async def _rules(talk: Conversation) -> list[Rule]:
    return await talk.session.db.read(preferences.rules_of, talk.target.installed.id, str(talk.target.id))


async def _apply(talk: Conversation) -> None:
    def recheck(connection: Connection, subject: str, now: datetime) -> None:
        recent = outdated_posts.recent_posts(connection, talk.target.installed.id, now)
        outdated_posts.look_at(connection, [each for each in recent if series_of(each.key) == subject], now)

    talk.corrects = True
    await talk.session.db.write(recheck, series_of(talk.target.post.key), talk.session.now())


def _listed(connection: Connection, target: Target) -> tuple[list[str], list[int]]:
    """A rule's words are shown only to those who could read them where they were typed."""
    rules = preferences.rules_of(connection, target.installed.id, str(target.id))
    shown = [rule for rule in rules if target.audience.may_see_all(connection, [rule.place_id])]
    lines = [
        f"- Rule {rule.number}: {code(str(rule)) if rule in shown else 'given in a private repository'}"
        for rule in rules
    ]
    return lines, [rule.place_id for rule in shown]


def _what_is_hidden(inputs: DigestInputs, target: Target, _: Sequence[Ref]) -> Said:
    digest, link = inputs.digest(target.team or Scope("organization", ""), target.id.period), inputs.linker(target.repo)
    matching = list(filter(hides(inputs.corrections.hide), digest.entries))
    hidden = [link(entry.change) for entry in matching if entry.hidden]
    warned = warned_of(digest)
    kept = [link(entry.change) for entry in matching if not entry.hidden and entry.id in warned]
    text = f"Here the rules hide {series(hidden)}." if hidden else "Here the rules hide nothing."
    if kept:
        text += f" I kept {series(kept)}: a rule never hides a security fix or a breaking change."
    return text, list(inputs.sources)
