"""Where each message to a channel stands, for the operator."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import Connection

from bot.app.admin.subjects import subject_of
from bot.app.admin.terminal import some_of
from bot.app.installation_config import InstallationConfig
from bot.app.send.due_deliveries import explanation
from bot.store import deliveries, posts
from bot.store.deliveries import State
from bot.store.repositories import Repo


class MessageReport(BaseModel):
    channel: str
    period: str
    subject: str
    state: State
    reason: str | None
    next_try: datetime | None


def messages_of(
    connection: Connection, installed: InstallationConfig, repos: Mapping[int, Repo]
) -> list[MessageReport]:
    rows = deliveries.of_installation(connection, installed.id)
    by_key = {post.key: post for post in posts.of_installation(connection, installed.id)} if rows else {}
    return [
        MessageReport(
            channel=row.channel,
            period=str(by_key[row.post].period),
            subject=subject_of(connection, installed, repos, by_key[row.post]),
            state=row.state,
            reason=explanation(row),
            next_try=row.not_before if row.state == "due" and row.failures else None,
        )
        for row in rows
    ]


def message_lines(messages: Sequence[MessageReport], limit: int | None) -> Iterator[str]:
    """Each channel's counts, and then what did not simply arrive, told once for each reason."""
    for channel in sorted({message.channel for message in messages}):
        own = [message for message in messages if message.channel == channel]
        counts = Counter(message.state for message in own)
        yield f"  Channel {channel}: {', '.join(f'{count:,} {state}' for state, count in counts.most_common())}"
        alike = defaultdict(list)
        for message in sorted(own, key=lambda message: message.period, reverse=True):
            if message.reason:
                when = f" Next try {message.next_try:%Y-%m-%d %H:%M} UTC." if message.next_try else ""
                alike[message.state, message.reason + when].append(f"{message.subject} ({message.period})")
        for (state, reason), names in alike.items():
            yield f"    {state:<8} {some_of(names, limit)}: {reason}"
