"""The commands that store a choice: a correction, a note, a style, a standing rule, a subscription or an opt-out."""

import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from bot.analysis.search import hides, warned_of
from bot.app import outdated_posts
from bot.app.commands.conversation import REFUSAL, Conversation, Declined, Said, may_use, series
from bot.app.commands.grammar import CORRECTIONS, Command, Ref
from bot.app.digests.inputs import DigestInputs, for_digest
from bot.app.digests.post import made_for
from bot.app.installation_config import is_named
from bot.app.runtime import Outdated
from bot.app.target import Obstacle, Target
from bot.config.digest_yml import Config
from bot.config.settings import Settings
from bot.domain.change import Change
from bot.github.errors import GitHubError, Wait
from bot.github.repository_facts import can_write
from bot.render.markdown_escaping import code
from bot.store import change_queries, changes, people, preferences, repositories
from bot.store.preferences import Rule
from bot.store.rows import Post, Repo, series_of
from bot.writing.editor.edition import checksum

_log = logging.getLogger(__name__)
_MOST_RULES = 30
_ONLY_HERE = (
    "That applies to this digest only. To correct every digest, you need write access to the change's repository."
)
_STAYS_HERE = (
    "Words typed in a private repository stay in this digest only. To show them in every digest, give the command "
    "under the digest of the change's own repository."
)
_AS_THEIRS = "Without write access, your words are quoted under your name at the end of the post."
_OVERRULED = "Someone with write access has corrected that, and their correction stands."


@dataclass(frozen=True)
class FoundChange:
    change: Change
    repo: Repo
    key: str
    link: str


async def carry_out(
    talk: Conversation, commands: Sequence[Command], obey: Callable[[Conversation, Command], Awaitable[None]]
) -> None:
    """As far as the commenter may."""
    assert talk.request.role
    for command in commands:
        if not may_use(talk.request.role, command, talk.request.comment.login):
            talk.say(REFUSAL)
            continue
        try:
            await obey(talk, command)
        except (Declined, Obstacle) as reason:
            talk.say(str(reason))
        except (GitHubError, Wait, Outdated, SQLAlchemyError):
            raise
        except Exception:
            # Trying again would not help, and would hold up every later comment on the post.
            _log.exception("a command on %s failed", talk.target.post.key)
            talk.say("Something went wrong with that command. The server's log has the cause.")


async def store_choice(talk: Conversation, command: Command) -> None:
    """Does nothing for a command that only asks for a reply or a post. Storing a choice again changes nothing."""
    match command.verb:
        case "regenerate":
            await _set_style_and_guidance(talk, command)
        case "note":
            await _set_note(talk, command.text or None)
        case "subscribe" | "unsubscribe":
            await _set_subscribed(talk, command.verb == "subscribe")
        case "optout" | "optin":
            await _set_opted_out(talk, command.verb == "optout")
        case "always":
            await _add_rule(talk, command)
        case "forget":
            await _remove_rule(talk, command)
        case verb if verb in CORRECTIONS:
            await _correct(talk, command)


async def _set_style_and_guidance(talk: Conversation, command: Command) -> None:
    talk.corrects = True
    if command.value:
        await talk.choose_for_digest("style", command.value)
        if command.value != (usual := config_of(talk.target).style):
            talk.say_how_to_undo(f"regenerate {usual}")
            await _offer_rule(talk, f"always {command.value}", [""])
    if command.text and talk.outsider:
        talk.say("Guidance needs write access to this repository, so I did not use it.")
    elif command.resets or (command.text and talk.session.settings.llm_model):
        await talk.choose_for_digest("guidance", None if command.resets else command.text)


async def _set_note(talk: Conversation, text: str | None) -> None:
    await talk.choose_for_digest("note", text)
    talk.corrects = True
    if not talk.outsider:
        await talk.choose_for_digest("note_may_link", True)
    elif "note" in await talk.session.db.read(preferences.chosen, talk.target.installed.id, str(talk.target.id)):
        raise Declined(_OVERRULED)
    talk.say("Saved the note." if text else "Removed the note.")
    if text:
        talk.say_how_to_undo("note")
    if text and talk.outsider:
        talk.say(_AS_THEIRS)


async def _set_subscribed(talk: Conversation, subscribed: bool) -> None:
    await talk.choose_for_commenter("subscribed", subscribed)
    talk.say_how_to_undo("unsubscribe" if subscribed else "subscribe")
    if not subscribed:
        talk.say("Digests will not mention you. To stop hearing of this thread, use GitHub's Unsubscribe button.")
    elif "contributor" in config_of(talk.target).digests:
        talk.say("Future digests about you will mention you.")
    else:
        talk.say("Digests about you will mention you, once `digest.yml` turns contributor digests on.")


async def _set_opted_out(talk: Conversation, opted_out: bool) -> None:
    await talk.choose_for_commenter("opted_out", opted_out)
    if opted_out:
        talk.say(
            "There will be no more digests or profiles about you. Your changes still appear in repository and "
            "organisation digests. `/digest optin` undoes this."
        )
        return
    await _recheck_recent(talk, lambda post: post.person == talk.commenter.key or bool(post.team))
    await talk.session.db.write(outdated_posts.replan, talk.target.installed.id, talk.session.now())
    talk.say("Digests and profiles about you are on.")


async def _recheck_recent(talk: Conversation, is_concerned: Callable[[Post], bool]) -> None:
    db, now = talk.session.db, talk.session.now()
    recent = await db.read(outdated_posts.recent_posts, talk.target.installed.id, now)
    await db.write(outdated_posts.look_at, filter(is_concerned, recent), now)


def config_of(target: Target) -> Config:
    """What was hidden stays so, also if its digest is paused or turned off by now."""
    return target.installed.config(target.repo) or target.installed.defaults


async def _correct(talk: Conversation, command: Command) -> None:
    """Corrects those of the changes that are found."""
    if talk.outsider and command.verb == "move" and command.value in ("security", "breaking"):
        raise Declined(REFUSAL)
    target = talk.search_in or talk.target
    config = config_of(target) if talk.search_in else target.config()
    matches = await talk.session.build(_look_up, target, config, talk.session.settings.github_server_url, command.refs)
    are_own = {each.change.author for meant in matches.values() for each in meant} == {talk.commenter}
    if (talk.request.role == "reader" or (talk.outsider and command.verb == "credit")) and not are_own:
        raise Declined(REFUSAL)
    if not (found := _find_all(talk, matches)):
        return
    if command.verb == "group" and len(found) == 1:
        raise Declined("A group takes at least two changes.")
    field, value, done, undoing = await _meaning(talk, command)
    repos = {each.repo.id: each.repo for each in found}
    limit = await _why_only_here(talk, list(repos.values()), has_words=field in ("title", "reason") and bool(value))
    digest = str(talk.target.id) if limit else preferences.EVERY_DIGEST
    if not await talk.session.db.write(_save, talk, found, digest, field, value):
        raise Declined(_OVERRULED)
    talk.corrects = True
    talk.say(done.replace("{}", series([each.link for each in found]), 1), repos)
    if limit:
        talk.say(limit)
    undone = defaultdict(list)
    for change in (each.change for each in found):
        kind, login = change.facts.kind if change.facts else "KIND", (change.author and change.author.login) or "LOGIN"
        undone[undoing.format("{}", kind=kind, login=login)].append(ref_of(change, target))
    talk.say_how_to_undo(*(line.format(" ".join(refs)) for line, refs in undone.items()))
    areas = {each.change.id: facts.areas[0] for each in found if (facts := each.change.facts) and facts.areas}
    for area in sorted(set(areas.values())) if command.verb == "hide" else ():
        await _offer_rule(talk, f"always hide {area}", [id_ for id_ in areas if areas[id_] == area])


async def _why_only_here(talk: Conversation, repos: Sequence[Repo], *, has_words: bool) -> str | None:
    """None if the correction applies to every digest."""
    target = talk.target
    if talk.outsider:
        return f"{_AS_THEIRS} They apply to this digest only." if has_words else _ONLY_HERE
    elsewhere = (repo.name for repo in repos if not (target.place and repo.id == target.place.id))
    if not all([await can_write(talk.session.client, name, talk.request.comment.login) for name in elsewhere]):
        return _ONLY_HERE
    # What is typed under a draft is meant for its destination.
    shown_in = target.destination if target.post.is_draft else target.place
    may_travel = shown_in and (shown_in.visibility == "public" or [shown_in.id] == [repo.id for repo in repos])
    return _STAYS_HERE if has_words and not may_travel else None


async def _meaning(talk: Conversation, command: Command) -> tuple[str, Any, str, str]:
    """The field that it sets, the value, what to say, and the command that undoes it."""
    value, text = command.value, command.text
    if command.verb == "credit":
        person = await talk.account(value)
        await talk.session.db.write(people.save, talk.target.installed.id, [person])
        return "credit", person.key, f"Credited {{}} to {code(person.display)}.", "credit {} {login}"
    retitled = "Saved your wording of {}." if talk.outsider else "Retitled {}."
    group = f"{talk.request.key}:{command.refs[0]}"
    return {
        "move": ("kind", value, f"Moved {{}} to `{value}`.", "move {} {kind}"),
        "hide": ("prominence", "hidden", "Hid {}. The totals stay the same.", "show {}"),
        "show": ("prominence", None, "Restored {}.", "hide {}"),
        "highlight": ("prominence", "highlighted", "Highlighted {}.", "show {}"),
        "fold": ("prominence", "folded", "Took {} out of the highlights. The list and any warning keep it.", "show {}"),
        "retitle": ("title", text, retitled, "retitle {} TEXT"),
        "why": ("reason", text, "Gave {} your reason." if text else "Removed the reason of {}.", "why {}"),
        "group": ("group", group, "Grouped {} as one piece of work.", "ungroup {}"),
        "ungroup": ("group", None, "Ungrouped {}.", "group {}"),
    }[command.verb]


def _find_all(talk: Conversation, matches: Mapping[Ref, list[FoundChange]]) -> list[FoundChange]:
    """Says which it could not find."""
    found, missing = {}, []
    for ref, meant in matches.items():
        if not meant:
            missing.append(code(str(ref)))
        elif meant[1:]:
            options = series([code(each.change.id) for each in meant], conjunction="or")
            talk.say(f"{code(str(ref))} is ambiguous: write {options}.", (each.repo.id for each in meant))
        else:
            found[meant[0].change.id] = meant[0]
    if missing:
        talk.say(f"{series(missing)} {'is' if len(missing) == 1 else 'are'} not in this digest.")
    return list(found.values())


def _look_up(
    connection: Connection, target: Target, config: Config, server: str, refs: Sequence[Ref]
) -> dict[Ref, list[FoundChange]]:
    """Only visible work is searched, so the answer never tells whether a private change exists."""
    inputs = for_digest(connection, target.audience, target.id, config, server)
    link, work = inputs.linker(target.repo), inputs.work
    return {
        ref: [
            FoundChange(change, repo, work.keys[change.id][1], link(change))
            for repo in work.repos.values()
            if ref.repository is None or is_named(repo, ref.repository)
            for change in told_in(inputs, target, list(filter(ref.means, work.changes[repo.id])))
        ]
        for ref in refs
    }


def ref_of(change: Change, target: Target) -> str:
    """As a command under that digest names it."""
    repository = None if target.repo else change.repository
    return str(Ref(repository, change.number, None if change.number else change.sha[:10]))


def told_in(inputs: DigestInputs, target: Target, candidates: Sequence[Change]) -> list[Change]:
    """Those of the digest's period, and those that it released, whenever they were merged."""
    zone = inputs.config.zone
    period = inputs.tag_range or target.id.period
    releases = (release for history in inputs.histories for release in history.releases)
    made = {(each.repository, each.tag) for each in period.releases(releases, zone)} if candidates else set()
    return [
        change
        for change in candidates
        if period.changes([change], zone) or any((change.repository, tag) in made for tag in change.released_in or ())
        if not target.team or inputs.selects(target.team, change)
    ]


def _save(
    connection: Connection, talk: Conversation, found: list[FoundChange], digest: str, field: str, value: Any
) -> bool:
    """Returns False if it is an outsider's, and a writer has corrected the same."""
    at, outsider, now = talk.at, talk.outsider, talk.session.now()
    named = {(each.repo.id, each.key) for each in found}
    if outsider:
        rows = preferences.corrections_for(connection, {each.repo.id for each in found}, digest)
        if any(row.field == field and (row.repository_id, row.change_key) in named for row in rows):
            return False
    if field == "group" and value:
        stored_as = preferences.OUTSIDER + field if outsider else field
        named |= _grouped_with(connection, found[0].repo.installation_id, named, digest, stored_as)
    news = [preferences.correct(connection, change, digest, field, value, at, outsider) for change in sorted(named)]
    for each in found if digest == preferences.EVERY_DIGEST and any(news) else ():
        if field == "credit":
            row = changes.rows_of(connection, each.repo.id, [each.key])[each.key]
            changes.add_participants(connection, [(row, value)])
            outdated_posts.replan(connection, each.repo.installation_id, now)
        persons = change_queries.participants_of(connection, each.repo.id, each.key)
        periods = outdated_posts.periods_at(each.change.landed_at)
        outdated_posts.recheck_work(connection, each.repo, periods, persons, now)
    return True


def _grouped_with(
    connection: Connection, installation: int, named: set[tuple[int, str]], digest: str, field: str
) -> set[tuple[int, str]]:
    """The members of the groups that these are in, which may lie in any repository."""
    rows = preferences.corrections_for(connection, repositories.of_installation(connection, installation), digest)
    labels = {(row.repository_id, row.change_key): preferences.value_of(row) for row in rows if row.field == field}
    joined = {labels.get(change) for change in named} - {None}
    return {change for change, label in labels.items() if label in joined}


async def _add_rule(talk: Conversation, command: Command) -> None:
    assert talk.target.place
    if len(await _rules(talk)) >= _MOST_RULES:
        raise Declined(f"These digests have {_MOST_RULES} rules, which is the limit. `/digest rules` lists them.")
    field = preferences.field_of_rule(command.value, talk.target.place.id, _unique(talk, command))
    await talk.choose_for_digest(field, command.text)
    if command.value == "style":
        await talk.choose_for_digest("style", None)
    await _apply_rules(talk)
    if rule := next((each for each in await _rules(talk) if each.value == command.text), None):
        talk.say(f"From this digest on: {code(str(rule))}. `/digest forget {rule.number}` removes this rule.")
    if command.value == "guidance" and not talk.session.settings.llm_model:
        talk.say("Guidance has no effect until this server has a language model.")


async def _remove_rule(talk: Conversation, command: Command) -> None:
    number = int(command.value)
    existed = any(rule.number == number for rule in await _rules(talk))
    await talk.choose_for_digest(preferences.field_of_removal(number, _unique(talk, command)), None)
    if not existed:
        raise Declined(f"There is no rule {number}. `/digest rules` lists them.")
    await _apply_rules(talk)
    talk.say(f"Removed rule {number}.")


async def list_rules(talk: Conversation) -> None:
    """A rule's words are shown only to those who could read them where they were typed."""
    config, lines = talk.target.config(), []
    for rule in await _rules(talk):
        is_shown = await talk.session.db.read(talk.target.audience.may_see_all, [rule.place_id])
        lines.append(f"- Rule {rule.number}: {code(str(rule)) if is_shown else 'given in a private repository'}")
        talk.sources.update([rule.place_id] if is_shown else ())
    talk.say("\n".join(lines) or "These digests have no standing rules. `/digest always brief` would be one.")
    if config.hide or config.guidance:
        talk.say("`digest.yml` has rules too, under `hide` or `guidance`.")


async def _offer_rule(talk: Conversation, rule: str, corrected: Sequence[str]) -> None:
    """Once a writer has twice corrected something that the rule would have spared them."""
    if talk.outsider:
        return
    target, mark = talk.target, f"corrected {checksum(rule.casefold())} "
    for each in corrected[:2]:
        await talk.choose_for_digest(mark + checksum(each), None)
    times = await talk.session.db.read(preferences.count_marked, target.installed.id, str(target.id), mark)
    if times > 1 and rule not in map(str, await _rules(talk)):
        talk.say(f"To have this in later digests too, comment {code(f'/digest {rule}')}.")


def _unique(talk: Conversation, command: Command) -> str:
    """It sorts the commands of one comment in their order."""
    return f"{talk.commands.index(command):03}{checksum(talk.request.key, command)}"


async def _rules(talk: Conversation) -> list[Rule]:
    return await talk.session.db.read(preferences.rules_of, talk.target.installed.id, str(talk.target.id))


async def _apply_rules(talk: Conversation) -> None:
    talk.corrects = True
    await _recheck_recent(talk, lambda post: series_of(post.key) == series_of(talk.target.post.key))


def what_rules_hide(connection: Connection, settings: Settings, target: Target) -> Said:
    made = made_for(connection, settings, target)
    link, warned = made.inputs.linker(target.repo), warned_of(made.digest)
    matching = list(filter(hides(made.inputs.corrections.hide), made.digest.entries))
    hidden = [link(entry.change) for entry in matching if entry.hidden]
    text = f"Here the rules hide {series(hidden) or 'nothing'}."
    if kept := [link(entry.change) for entry in matching if not entry.hidden and entry.id in warned]:
        text += f" I kept {series(kept)}: a rule never hides a security fix or a breaking change."
    return text, list(made.inputs.sources)
