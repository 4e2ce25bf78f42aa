"""The job that turns what is due into rows of posts and jobs to write them."""

from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot.app.deliver import notices
from bot.app.due_messages import end_doubt, offer_newest
from bot.app.problems import Problems, named_channels
from bot.app.publish.due_digests import Plan, decide
from bot.app.runtime import Deployment, Outdated
from bot.app.sync.read_repository import ask_recheck, want_since
from bot.config.settings import Settings
from bot.store import installations, jobs, posts, repositories
from bot.store.posts import DigestId

# The organisation's digest goes last, so that it can link to the others.
_ORDER = ("repository", "contributor", "team", "organization")


async def plan(deployment: Deployment, target: str) -> datetime | None:
    now = deployment.now()
    decided = await deployment.db.read(decide, int(target), now)
    if not decided:
        return None
    await deployment.db.write(_carry_out, deployment.settings, decided, now)
    return decided.next_due


def _carry_out(connection: Connection, settings: Settings, plan: Plan, now: datetime) -> None:
    installation = plan.installed.id
    if not installations.get(connection, installation):
        return
    # A row for a repository that was transferred meanwhile would take the key that its new owner needs.
    if plan.repos.keys() - repositories.of_installation(connection, installation).keys():
        raise Outdated
    if plan.needs_survey:
        jobs.enqueue(connection, "survey", [installation], installation, now)
    for repo_id, since in plan.rechecks.items():
        ask_recheck(connection, plan.repos[repo_id], since, now)
    for repo_id, since in plan.read_back.items():
        want_since(connection, repo_id, since, now)
    add_posts(connection, plan, now)
    for id_, progress in plan.progress.items():
        if id_ is None:
            installations.change(connection, installation, schedules=progress)
        elif plan.repos[id_].schedules != progress:
            repositories.change(connection, id_, schedules=progress)
    if named_channels(plan.installed, plan.repos.values()):
        offer_newest(connection, installation, now, "skipped")
    end_doubt(connection, plan.installed.installation, now)
    problems = Problems(connection, settings, plan.installed, plan.repos, now).for_notices()
    notices.set_configuration(connection, installation, problems, now)


def add_posts(connection: Connection, plan: Plan, now: datetime) -> None:
    installation = plan.installed.id
    drafting = bool(plan.installed.defaults.drafts)
    periods = {digest.period for digest in (*plan.digests, *plan.passed_over)}
    known = {post.key: post for post in posts.of_installation(connection, installation, periods)}

    def is_new(digest: DigestId) -> bool:
        final = known.get(str(digest))
        return digest.key(draft=drafting) not in known and not (final and (final.node_id or final.asked_for))

    quiet = [(digest, False) for digest in plan.passed_over if is_new(digest)]
    posts.add_digests(connection, installation, quiet, now, state="skipped", reason="not_busiest")
    for place, scope in enumerate(_ORDER):
        new = [(digest, drafting) for digest in plan.digests if digest.scope == scope and is_new(digest)]
        keys = posts.add_digests(connection, installation, new, now)
        jobs.enqueue(connection, "publish", keys, installation, now + timedelta(microseconds=place))
