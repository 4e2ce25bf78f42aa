"""Which posts go to which channels, and why a message is not sent."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime

from sqlalchemy import Connection

from bot.app.installation_config import InstallationConfig, load_installation_config
from bot.config.addresses import channel_name
from bot.config.digest_yml import team_key
from bot.store import backup, deliveries, installations, jobs, meta, posts, repositories
from bot.store.rows import Delivery, Doubt, Installation, MessageReason, MessageState, Post, Repo, Withholding

_RESTORED = "restored:{}"
_SEND_AGAIN = "Look in the channel; if it is missing, `digestbot retry` sends it."
_SENTENCES: dict[MessageReason, str] = {
    "no_channel": "The server has no such channel for this owner: `{setting}__URL` and `{setting}__OWNER` set one.",
    "not_wanted": "`digest.yml` no longer sends it there.",
    "private": "This repository's work is private, and `{setting}__PRIVATE` is not `true`.",
    "nothing_public": "All of its work is private, and `{setting}__PRIVATE` is not `true`.",
    "edited": "It was edited by hand in a private repository, and `{setting}__PRIVATE` is not `true`.",
    "post_unavailable": "Its post is deleted, withdrawn or paused.",
    "adopted": f"Its post was on GitHub already, so it may have been sent before. {_SEND_AGAIN}",
    "restored": f"The database may be a restored copy, which would not know that it was sent. {_SEND_AGAIN}",
    "interrupted": f"The server stopped while sending it. {_SEND_AGAIN}",
}


def channels_for(installed: InstallationConfig, repo: Repo | None, team: str | None) -> list[str]:
    """Of a repository's digests, or with None of the roll-ups. A team's digests go only to the team's channels."""
    config = installed.config(repo)
    typed = config.send if config and not team else ()
    if team:
        typed = next((each.send for name, each in installed.teams(repo).items() if team_key(name) == team), ())
    return list(dict.fromkeys(map(channel_name, typed)))


def follow_post(
    connection: Connection, installed: InstallationConfig, repo: Repo | None, key: str, now: datetime
) -> None:
    post = posts.get(connection, key)
    if not post or post.is_draft or not (channels := channels_for(installed, repo, post.team)):
        return
    draft = posts.get(connection, post.twins[1])
    if (draft or post).asked_for and post not in newest_posts(posts.of_installation(connection, installed.id)):
        return
    restored_at = _restored_at(connection, installed.id)
    # If the post was there already, whoever made it may have sent it too.
    doubt: Doubt | None = None if post.attempts else "adopted"
    doubt = "restored" if restored_at and post.planned_at < restored_at else doubt
    _add(connection, installed.id, [(key, channel) for channel in channels], doubt, now)


def _add(
    connection: Connection, installation: int, wanted: list[tuple[str, str]], doubt: Doubt | None, now: datetime
) -> None:
    deliveries.add(connection, installation, wanted, now, state="unclear" if doubt else "due", reason=doubt)
    _wake(connection, installation, [channel for _, channel in wanted if not doubt], now)


def offer_newest(connection: Connection, installation: int, now: datetime, again: MessageState) -> int:
    """Gives each channel the newest digests that it lacks, or has in the state `again`. Returns how many of those."""
    if not (installed := load_installation_config(connection, installation)):
        return 0
    repos = repositories.of_installation(connection, installation)
    wanted = {
        (post.key, channel)
        for post in newest_posts(posts.of_installation(connection, installation))
        if post.finished and (post.repository_id is None or post.repository_id in repos)
        for channel in channels_for(installed, repos.get(post.repository_id or 0), post.team)
    }
    known = {(each.post, each.channel): each for each in deliveries.of_installation(connection, installation)}
    stopped = [each for id_, each in known.items() if id_ in wanted and each.state == again]
    is_restored = _restored_at(connection, installation)
    _add(connection, installation, sorted(wanted - known.keys()), "restored" if is_restored else None, now)
    if is_restored:
        _make_unclear(connection, stopped)
    return 0 if is_restored else _make_due(connection, stopped, now)


def doubt_after_restore(connection: Connection, now: datetime) -> None:
    """A restored database has forgotten what was sent since its backup, so nothing that it lacks counts as due."""
    for installation in installations.every(connection) if backup.may_be_restored(connection) else ():
        meta.put(connection, _RESTORED.format(installation.id), now.isoformat())
        installations.change(connection, installation.id, config_read_at=None)
        waiting = [each for each in deliveries.of_installation(connection, installation.id) if each.state == "due"]
        _make_unclear(connection, waiting)
    backup.renew_stamp(connection)


def end_doubt(connection: Connection, installation: Installation, now: datetime) -> None:
    """Once every digest.yml has been read again, a channel that one of them gains is really new."""
    since = _restored_at(connection, installation.id)
    if since and installation.surveyed_at and installation.surveyed_at >= since:
        unread = jobs.of_installation(connection, installation.id, "sync")
        if all(job.set_aside for job in unread):
            offer_newest(connection, installation.id, now, "skipped")
            meta.remove(connection, _RESTORED.format(installation.id))


def _restored_at(connection: Connection, installation: int) -> datetime | None:
    stored = meta.get(connection, _RESTORED.format(installation))
    return datetime.fromisoformat(stored) if stored else None


def _make_unclear(connection: Connection, found: Iterable[Delivery]) -> None:
    for each in found:
        deliveries.move(connection, each, "unclear", reason="restored")


def retry_deliveries(connection: Connection, installation: int, now: datetime, *, unclear_too: bool = True) -> int:
    """`unclear_too` is for an operator who has looked, and accepts that a message may arrive twice."""
    stopped = [
        each
        for each in deliveries.of_installation(connection, installation)
        if (each.state == "unclear" and unclear_too) or (each.state == "due" and each.failures)
    ]
    return _make_due(connection, stopped, now) + offer_newest(connection, installation, now, "refused")


def newest_posts(rows: Iterable[Post]) -> list[Post]:
    """Those on GitHub that are of the last period that a schedule has reached."""
    by_schedule = defaultdict(list)
    for post in rows:
        if post.period:
            # Each repository has releases of its own.
            by_schedule[post.period_kind, post.repository_id if post.period_kind == "release" else None].append(post)
    newest = []
    for found in by_schedule.values():
        if scheduled := [post for post in found if not post.asked_for]:
            last = max(scheduled, key=_age).period
            newest += [post for post in found if post.period == last and post.state == "posted" and not post.is_draft]
    return newest


def _age(post: Post) -> tuple[str, str]:
    """The keys of one kind of calendar period sort by time. Tags do not."""
    return post.planned_at.isoformat() if post.period_kind == "release" else "", post.period or ""


def _make_due(connection: Connection, stopped: Collection[Delivery], now: datetime) -> int:
    for each in stopped:
        deliveries.move(connection, each, "due", reason=None, failures=0, not_before=now)
        _wake(connection, each.installation_id, [each.channel], now)
    return len(stopped)


def _wake(connection: Connection, installation: int, channels: Iterable[str], now: datetime) -> None:
    jobs.enqueue(connection, "send", [f"{installation}:{channel}" for channel in channels], installation, now)


class Withheld(Exception):
    def __init__(self, reason: Withholding) -> None:
        self.reason = reason


def setting_of(channel: str) -> str:
    return f"CHANNELS__{channel.upper()}"


def explain(reason: MessageReason, channel: str) -> str:
    return _SENTENCES[reason].format(setting=setting_of(channel))


def explanation(delivery: Delivery) -> str | None:
    if delivery.reason:
        return explain(delivery.reason, delivery.channel)
    if not delivery.error:
        return None
    advice = {
        "unclear": _SEND_AGAIN,
        "refused": "Correct the channel's settings and restart, or run `digestbot retry`.",
        "sent": "The other recipients have it.",
    }
    return f"{as_sentence(delivery.error)} {advice.get(delivery.state, 'It will be tried again.')}"


def as_sentence(error: str) -> str:
    return f"{error[:1].upper()}{error[1:]}."
