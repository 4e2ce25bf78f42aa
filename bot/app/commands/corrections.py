"""The commands that store a choice: a correction, a note, a style, a subscription or an opt-out."""

import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from bot.app import outdated_posts
from bot.app.commands import standing_rules
from bot.app.commands.command_types import CORRECTIONS, REFUSAL, Command, Ref, may_use
from bot.app.commands.conversation import Conversation, Declined, series
from bot.app.digests.inputs import DigestInputs
from bot.app.installation_config import is_named
from bot.app.runtime import Outdated
from bot.app.target import Obstacle, Target
from bot.config.digest_yml import Config
from bot.domain.change import Change, Person
from bot.github.accounts import find_account
from bot.github.errors import GitHubError, Wait
from bot.render.markdown_escaping import code
from bot.store import change_queries, changes, people, preferences, repositories
from bot.store.rows import Repo

_log = logging.getLogger(__name__)
_ONLY_HERE = (
    "That applies to this digest only. To correct every digest, you need write access to the change's repository."
)
_STAYS_HERE = (
    "Words typed in a private repository stay in this digest only. To show them in every digest, give the command "
    "under the digest of the change's own repository."
)
_AS_THEIRS = "Without write access, your words are quoted under your name at the end of the post."
_OVERRULED = "Someone with write access has corrected that, and their correction stands."
_UNDOING = {
    "show": "hide {}",
    "group": "ungroup {}",
    "ungroup": "group {}",
    "why": "why {}",
    "retitle": "retitle {} TEXT",
}

Obey = Callable[[Conversation, Command], Awaitable[None]]


@dataclass(frozen=True)
class FoundChange:
    id: str
    link: str
    author: Person | None
    landed_at: datetime
    repo: Repo
    key: str
    ref: str
    kind: str
    area: str | None


async def carry_out(talk: Conversation, commands: Sequence[Command], obey: Obey) -> None:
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
            await standing_rules.add_rule(talk, command)
        case "forget":
            await standing_rules.remove_rule(talk, command)
        case verb if verb in CORRECTIONS:
            await _correct(talk, command)


async def _set_style_and_guidance(talk: Conversation, command: Command) -> None:
    talk.corrects = True
    if command.value:
        await talk.choose_for_digest("style", command.value)
        usual = (talk.target.installed.config(talk.target.repo) or Config()).style
        if command.value != usual:
            talk.say_how_to_undo(f"regenerate {usual}")
            await standing_rules.offer_rule(talk, {f"always {command.value}": [""]})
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
    elif "contributor" in (talk.target.installed.config(talk.target.repo) or Config()).digests:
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
    await talk.session.db.write(_resume_digests, talk.target.installed.id, talk.commenter.key, talk.session.now())
    talk.say("Digests and profiles about you are on.")


def _resume_digests(connection: Connection, installation: int, person: str, now: datetime) -> None:
    recent = outdated_posts.recent_posts(connection, installation, now)
    outdated_posts.look_at(connection, [post for post in recent if post.person == person or post.team], now)
    outdated_posts.replan(connection, installation, now)


async def _correct(talk: Conversation, command: Command) -> None:
    """Corrects those of the changes that are found."""
    if talk.outsider and command.verb == "move" and command.value in ("security", "breaking"):
        raise Declined(REFUSAL)
    matches = await talk.look_up(_look_up, command.refs)
    are_own = {each.author for meant in matches.values() for each in meant} == {talk.commenter}
    if (talk.request.role == "reader" or (talk.outsider and command.verb == "credit")) and not are_own:
        raise Declined(REFUSAL)
    if not (found := _find_all(talk, matches)):
        return
    if command.verb == "group" and len(found) == 1:
        raise Declined("A group takes at least two changes.")
    field, value, done = await _meaning(talk, command)
    repos = {each.repo.id: each.repo for each in found}
    limit = await _why_only_here(talk, list(repos.values()), has_words=field in ("title", "reason") and bool(value))
    digest = str(talk.target.id) if limit else preferences.EVERY_DIGEST
    if not await talk.session.db.write(_save, talk, found, digest, field, value):
        raise Declined(_OVERRULED)
    talk.corrects = True
    talk.say(done.replace("{}", series([each.link for each in found]), 1), repos)
    if limit:
        talk.say(limit)
    talk.say_how_to_undo(*_undoing(command.verb, found))
    if command.verb == "hide":
        areas = {each.area for each in found if each.area}
        occasions = {f"always hide {area}": [each.id for each in found if each.area == area] for area in sorted(areas)}
        await standing_rules.offer_rule(talk, occasions)


def _undoing(verb: str, found: Sequence[FoundChange]) -> list[str]:
    if verb == "move":
        return [f"move {each.ref} {each.kind}" for each in found]
    if verb == "credit":
        return [f"credit {each.ref} {(each.author and each.author.login) or 'LOGIN'}" for each in found]
    return [_UNDOING.get(verb, "show {}").format(" ".join(each.ref for each in found))]


async def _why_only_here(talk: Conversation, repos: Sequence[Repo], *, has_words: bool) -> str | None:
    """None if the correction applies to every digest."""
    target = talk.target
    if talk.outsider:
        return f"{_AS_THEIRS} They apply to this digest only." if has_words else _ONLY_HERE
    if not all([await talk.can_write(repo) for repo in repos]):
        return _ONLY_HERE
    # What is typed under a draft is meant for its destination.
    shown_in = target.destination if target.post.is_draft else target.place
    may_travel = shown_in and (shown_in.visibility == "public" or [shown_in.id] == [repo.id for repo in repos])
    return _STAYS_HERE if has_words and not may_travel else None


async def _meaning(talk: Conversation, command: Command) -> tuple[str, Any, str]:
    """The field that it sets, the value, and what to say."""
    value, text = command.value, command.text
    if command.verb == "credit":
        if not (person := await find_account(talk.session.client, value)):
            raise Declined(f"No person on GitHub has the login {code(value)}.")
        await talk.session.db.write(people.save, talk.target.installed.id, [person])
        return "credit", person.key, f"Credited {{}} to {code(person.display)}."
    return {
        "move": ("kind", value, f"Moved {{}} to `{value}`."),
        "hide": ("prominence", "hidden", "Hid {}. The totals stay the same."),
        "show": ("prominence", None, "Restored {}."),
        "highlight": ("prominence", "highlighted", "Highlighted {}."),
        "fold": ("prominence", "folded", "Took {} out of the highlights. The list and any warning keep it."),
        "retitle": ("title", text, "Saved your wording of {}." if talk.outsider else "Retitled {}."),
        "why": ("reason", text, "Gave {} your reason." if text else "Removed the reason of {}."),
        "group": ("group", f"{talk.request.key}:{command.refs[0]}", "Grouped {} as one piece of work."),
        "ungroup": ("group", None, "Ungrouped {}."),
    }[command.verb]


def _find_all(talk: Conversation, matches: Mapping[Ref, list[FoundChange]]) -> list[FoundChange]:
    """Says which it could not find."""
    found, missing = {}, []
    for ref, meant in matches.items():
        if not meant:
            missing.append(code(str(ref)))
        elif meant[1:]:
            options = series([code(each.id) for each in meant], conjunction="or")
            talk.say(f"{code(str(ref))} is ambiguous: write {options}.", (each.repo.id for each in meant))
        else:
            found[meant[0].id] = meant[0]
    if missing:
        talk.say(f"{series(missing)} {'is' if len(missing) == 1 else 'are'} not in this digest.")
    return list(found.values())


def _look_up(inputs: DigestInputs, target: Target, refs: Sequence[Ref]) -> dict[Ref, list[FoundChange]]:
    """Only visible work is searched, so the answer never tells whether a private change exists."""
    link = inputs.linker(target.repo)
    return {
        ref: [
            FoundChange(
                change.id,
                link(change),
                change.author,
                change.landed_at,
                repo,
                inputs.work.keys[change.id][1],
                str(Ref.to(change, in_its_repository=bool(target.repo))),
                change.facts.kind if change.facts else "KIND",
                next(iter(change.facts.areas if change.facts else ()), None),
            )
            for repo in inputs.work.repos.values()
            if ref.repository is None or is_named(repo, ref.repository)
            for change in told_in(inputs, target, [each for each in inputs.work.changes[repo.id] if ref.means(each)])
        ]
        for ref in refs
    }


def told_in(inputs: DigestInputs, target: Target, candidates: Sequence[Change]) -> list[Change]:
    """Those of the digest's period, and those that it released, whenever they were merged."""
    zone = inputs.config.zone
    period = inputs.tag_range or target.id.period
    releases = (release for history in inputs.histories for release in history.releases)
    made = {(each.repository, each.tag) for each in period.releases(releases, zone)} if candidates else set()
    return [
        change
        for change in candidates
        if period.changes([change], zone) or (change.released_in and (change.repository, change.released_in[0]) in made)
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
        outdated_posts.recheck_work(connection, each.repo, outdated_posts.periods_at(each.landed_at), persons, now)
    return True


def _grouped_with(
    connection: Connection, installation: int, named: set[tuple[int, str]], digest: str, field: str
) -> set[tuple[int, str]]:
    """The members of the groups that these are in, which may lie in any repository."""
    rows = preferences.corrections_for(connection, repositories.of_installation(connection, installation), digest)
    labels = {(row.repository_id, row.change_key): preferences.value_of(row) for row in rows if row.field == field}
    joined = {labels.get(change) for change in named} - {None}
    return {change for change, label in labels.items() if label in joined}
