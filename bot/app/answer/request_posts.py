"""The commands that ask for a post: this one anew, a draft in its destination, or that of another period."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from bot.app import outdated_posts
from bot.app.answer.questions import suggestions
from bot.app.commands.conversation import Conversation, Declined, Said, series
from bot.app.commands.corrections import config_of
from bot.app.deliver.publish_job import Written, refresh
from bot.app.digests.make import why_no_model
from bot.app.runtime import Session
from bot.app.sync.follow_installations import refresh_defaults, survey
from bot.app.sync.read_repository import ask_recheck, read_repository
from bot.app.sync.record_changes import Recorder
from bot.app.sync.record_releases import start_of, trace
from bot.app.target import Target, explanation, locate
from bot.domain.period import FORMS, Month, Period, Recurring, TagRange
from bot.errors import InputError
from bot.history.release_range import find_ends
from bot.render.links import Links
from bot.render.markdown_escaping import escape
from bot.store import change_queries, jobs, posts, releases, repositories
from bot.store.rows import Contents, DigestId, Repo
from bot.writing.spans import counted

_READ_AT_ONCE = 10
MONTHS_BACK = 36


async def read_again(session: Session, target: Target) -> bool:
    """Returns whether all of it was read. A large roll-up's other repositories are left to the queue."""
    if not session.is_app:  # a run with a token has just read it
        return True
    zone = config_of(target).zone
    period = target.id.period
    if target.repo:
        await refresh_defaults(session, target.repo.owner)
        since = await session.db.read(start_of, target.repo, period, zone)
        await read_repository(session, target.repo, since)
        return True
    await survey(session, str(target.installed.id))
    repos = await session.db.write(_most_active, target, period.start(zone), period.end(zone), session.now())
    for repo in repos[:_READ_AT_ONCE]:
        await read_repository(session, repo, period.start(zone))
    return len(repos) <= _READ_AT_ONCE


async def report(burst: Sequence[Conversation], written: Written, all_read: bool) -> None:
    """The last of a burst of regenerations gets the answer to all of them."""
    talk = burst[-1]
    composition, before = written.composition, burst[0].request.contents_before or Contents()
    talk.say(_differences(talk, before, written), first=True)
    if not all_read:
        talk.say("Some of the work is still being read. If there is news, the digest will update by itself.")
    guided = [each for talk in burst if not talk.outsider for each in talk.asks("regenerate") if each.text]
    lack = why_no_model(talk.session.settings, composition.sources.values())
    if guided and guided[-1].resets:
        talk.say("This digest now has no guidance.")
    elif guided and lack:
        talk.say(f"Guidance needs a language model, and {lack}, so the built-in writer wrote this.")
    elif composition.has_guidance and not lack:
        talk.say("Guidance is remembered for this digest. `/digest regenerate reset` forgets it.")
    if before.text == composition.contents.text and not composition.awaited:
        complaint = guided[-1].text if guided else ""
        talk.say(*await talk.session.build(suggestions, talk.session.settings, talk.target, complaint))


def _differences(talk: Conversation, before: Contents, written: Written) -> str:
    composition = written.composition
    contents, links = composition.contents, composition.links
    after = contents.changes
    if composition.awaited:
        return "I read GitHub again. The editor is writing the digest anew, and the post will follow in a few minutes."
    if before.text == contents.text and not written.replaced:
        return "I read GitHub again, and nothing has changed."
    sentences = ["I read GitHub again and rewrote the digest."]
    if not before.text:
        return sentences[0]
    added = [id_ for id_ in links if id_ not in before.changes]
    altered = [id_ for id_ in links if before.changes.get(id_, after[id_]) != after[id_]]
    gone = Counter(map(Contents.repository_of, before.changes.keys() - after.keys()))
    removed = {id_: gone[id_] for id_ in composition.visible if id_ in gone}
    for verb, listed in (("Added", added), ("Updated", altered)):
        if listed:
            sentences.append(f"{verb} {series([links[id_] for id_ in listed])}.")
    if removed:
        sentences.append(f"Removed {counted(sum(removed.values()), 'change')}.")
    talk.sources.update(removed, map(Contents.repository_of, (*added, *altered)))
    return " ".join([*sentences, "It covers the same changes as before."] if after == before.changes else sentences)


def _most_active(connection: Connection, target: Target, start: datetime, end: datetime, now: datetime) -> list[Repo]:
    installed, person = target.installed, target.post.person
    counts = change_queries.counts(connection, installed.id, start, end)
    active = change_queries.repositories_of(connection, person, start, end) if person else counts
    stuck = jobs.set_aside_targets(connection, installed.id, "sync")
    repos = [
        repo
        for repo in repositories.of_installation(connection, installed.id).values()
        if (repo.id in active or repo.has_moved) and target.audience.may_see(repo) and str(repo.id) not in stuck
    ]
    repos.sort(key=lambda repo: (not repo.has_moved, -counts.get(repo.id, 0)))
    for repo in repos[_READ_AT_ONCE:]:
        ask_recheck(connection, repo, start, now)
    return repos


async def publish_draft(talk: Conversation) -> None:
    if not talk.target.post.is_draft:
        raise Declined("This digest is published already.")
    talk.target.config()  # a paused or withdrawn draft must not go out later, unseen
    await _post(talk, talk.target.id, draft=False, done="Published the [{}]({}).")


async def post_period(talk: Conversation, typed: str) -> None:
    target = talk.target
    period = talk.period(typed)
    if isinstance(period, TagRange):
        await _check_tags(talk, period)
    else:
        await talk.session.db.write(_reach_back, target, period, not talk.outsider, talk.session.now())
    id_ = target.id.of_period(period)
    final = await talk.session.db.read(posts.get, str(id_))
    draft = bool(target.installed.defaults.drafts) and not (final and final.state == "posted")
    await _post(talk, id_, draft=draft, done="Here is the [{}]({}).")


async def _check_tags(talk: Conversation, period: TagRange) -> None:
    repo = talk.target.repo
    talk.target.config()
    if not repo:
        raise Declined(f"Tags belong to one repository, so ask on its digest. Here, give a period such as {FORMS}.")
    recorder = await Recorder.begin(talk.session, repo)
    try:
        find_ends(period, repo.name, await talk.session.db.read(releases.of_repository, repo))
        if talk.request.role != "writer":
            raise Declined("Someone with write access can ask for a release.")
        await trace(recorder, period)
    except InputError as error:
        talk.sources.add(repo.id)
        raise Declined(f"I could not follow that period: {escape(str(error))}.") from None


def _reach_back(connection: Connection, target: Target, period: Period, is_writer: bool, now: datetime) -> None:
    zone = target.config().zone
    if period.end(zone) > now:
        raise Declined(f"{period.label} is not over yet.")
    if not (is_writer or isinstance(period, Recurring)):
        raise Declined("Someone with write access can ask for a range.")
    repos = [target.repo] if target.repo else repositories.of_installation(connection, target.installed.id).values()
    for repo in (each for each in repos if each.wanted_since > period.start(zone) and target.audience.may_see(each)):
        if period.months[0] < Month.of(now, zone) - MONTHS_BACK:
            raise Declined(f"{period.label} is not recorded, and a command reads back {MONTHS_BACK} months at most.")
        if not is_writer:
            raise Declined(f"{period.label} is not recorded. Someone with write access can ask for it.")
        repositories.change(connection, repo.id, wanted_since=outdated_posts.around(period.months[0])[0])
        jobs.enqueue(connection, "backfill", [repo.id], repo.installation_id, now)


async def _post(talk: Conversation, id_: DigestId, *, draft: bool, done: str) -> None:
    session, key = talk.session, id_.key(draft=draft)
    known = await session.db.read(locate, key)
    # One answer is enough here: posting it anew begins with a listing, which finds it if it lives.
    if known and known.post.state == "posted" and await known.is_missing(session):
        await session.db.write(posts.record_missing, key, True, session.now())
    if await session.db.write(_ask_for, talk.target.installed.id, id_, draft, session.now()):
        await refresh(session, key)
    if wanted := await session.db.read(locate, key):
        talk.say(*_outcome(talk.target, wanted, done))


def _outcome(asked_on: Target, wanted: Target, done: str) -> Said:
    """A link or a reason may name the other post's repository."""
    post = wanted.post
    label, phrase = escape(wanted.id.period.label), escape(wanted.id.period.phrase)
    named = [wanted.place.id] if wanted.place and asked_on.audience.may_see(wanted.place) else []
    may_name = bool(named) or asked_on.post.is_draft
    if post.url and may_name:
        return done.format(f"{label} {'draft' if post.is_draft else 'digest'}", Links([]).post(post.url)), named
    if post.url:
        where = "waiting for review" if post.is_draft else "posted in a private repository"
        return f"The {label} digest is {where}.", []
    if post.reason == "reading":
        return f"I am reading the history of {phrase}. If it holds any work, its digest will follow.", []
    if post.reason == "editing":
        return f"The editor is writing the {label} digest, which will follow in a few minutes.", []
    if post.reason == "quiet":
        return f"There is no digest for {phrase}. {explanation(post)}", []
    return f"The {label} digest was not posted. {(may_name and explanation(post)) or ''}".strip(), named


def _ask_for(connection: Connection, installation: int, id_: DigestId, draft: bool, now: datetime) -> bool:
    """Returns whether it is still to be posted."""
    [key] = posts.add_digests(connection, installation, [(id_, draft)], now)
    post = posts.get(connection, key)
    assert post
    if post.state == "posted":
        return False
    if post.state == "gone":
        posts.start_over(connection, key)
    posts.change(connection, key, asked_for=True, predates_upgrade=None, reason=None, detail=None)
    jobs.enqueue(connection, "publish", [key], installation, now)
    return True
