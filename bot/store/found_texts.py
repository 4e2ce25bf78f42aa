"""Posts, replies and commands that were found on GitHub, and that the database did not know."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from datetime import datetime

import msgspec
from sqlalchemy import Connection, Text, cast, delete, select, update

from bot.domain.change import Change
from bot.store.database import same_row, upsert
from bot.store.rows import FoundText, Request
from bot.store.tables import found_texts, replays, repositories


@dataclass(frozen=True)
class Listed:
    """The changes that a forgotten post linked to when it was found."""

    at: datetime
    repositories: list[int]
    links: frozenset[str]
    """Each as `link` gives it."""

    @staticmethod
    def link(repo_id: int, kind: str, name: str) -> str:
        return f"{repo_id}/{kind}/{name[:7] if kind == 'commit' else name}"

    def has(self, repo_id: int, change: Change) -> bool:
        links = self.link(repo_id, "pull", str(change.number)), self.link(repo_id, "commit", change.sha)
        return not self.links.isdisjoint(links)


@dataclass(frozen=True)
class Replay:
    """What a found thread says of its changes. It waits until those are recorded."""

    repository_id: int
    """Where it is."""
    thread: str
    key: str
    requests: list[Request]
    listed: Listed | None


def save(connection: Connection, texts: Iterable[FoundText]) -> None:
    upsert(connection, found_texts, [asdict(text) for text in texts])


def of_installation(connection: Connection, installation: int) -> list[FoundText]:
    query = select(found_texts).join(repositories).where(repositories.c.installation_id == installation)
    return [FoundText(**row._mapping) for row in connection.execute(query)]


def remove(connection: Connection, text: FoundText) -> None:
    connection.execute(delete(found_texts).where(same_row(found_texts, text)))


def add_replay(connection: Connection, installation: int, found: Replay) -> None:
    """It joins what waits of the same thread. The first list of changes stays: the post may be rewritten by now."""
    for earlier in replays_for(connection, installation, found.key):
        if earlier.thread == found.thread:
            requests = {each.key: each for each in (*found.requests, *earlier.requests)}
            found = replace(found, requests=list(requests.values()), listed=earlier.listed or found.listed)
    save_replay(connection, found)


def save_replay(connection: Connection, replay: Replay) -> None:
    """One with nothing left to do is deleted."""
    if replay.requests or replay.listed:
        upsert(connection, replays, [msgspec.to_builtins(replay)])
    else:
        connection.execute(delete(replays).filter_by(repository_id=replay.repository_id, thread=replay.thread))


def replays_for(connection: Connection, installation: int, key: str) -> list[Replay]:
    """That of the post with this key, and all that hold commands."""
    wanted = (replays.c.key == key) | (cast(replays.c.requests, Text) != "[]")
    query = select(replays).join(repositories).where(repositories.c.installation_id == installation, wanted)
    return msgspec.convert(connection.execute(query.order_by(replays.c.key)).all(), list[Replay], from_attributes=True)


def forget_replayed_commands(connection: Connection) -> None:
    """The next search finds them again."""
    connection.execute(update(replays).values(requests=[]))
