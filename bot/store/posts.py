"""One row for each digest, draft or notice, whether or not it is on GitHub yet."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, Literal, cast

import msgspec
from sqlalchemy import ColumnElement, Connection, bindparam, delete, select, update

from bot.config.digest_yml import Medium
from bot.domain.github_records import Thread
from bot.domain.period import Month, Period, PeriodKind
from bot.domain.period_text import parse_period
from bot.domain.scope import ScopeKind
from bot.domain.tag_range import TagRange
from bot.errors import InputError
from bot.store.database import EncodedJson, insert_new
from bot.store.tables import posts, releases

State = Literal["due", "posted", "skipped", "gone"]
Reason = Literal[
    "not_busiest",
    "quiet",
    "too_few",
    "reading",
    "editing",
    "edited",
    "frozen",
    "not_installed",
    "invalid_config",
    "invalid_member_config",
    "turned_off",
    "not_chosen",
    "opted_out",
    "team_opted_out",
    "erased",
    "withdrawn",
    "predates_upgrade",
    "no_account",
    "private",
    "nothing_visible",
    "archived",
    "no_hub",
    "goes_to_hub",
    "no_drafts",
    "awaits_publish",
    "unpostable",
    "refused",
    "misconfigured",
    "no_such_range",
]
_DRAFT = "/draft"
_PUBLISHED_KEY = re.compile(r"(repository|contributor|organization|team):([ro]\d+)(?::([^/]+))?/(\S+)")
_IRREGULAR: tuple[PeriodKind, ...] = ("days", "release")
_REPOSITORY_IN_KEY = re.compile(r"\w+:r(\d+)")


@dataclass(frozen=True, slots=True)
class DigestId:
    scope: ScopeKind
    period: Period
    account_id: int
    repository_id: int | None = None
    """None for a roll-up, which spans the organisation."""
    person: str | None = None
    team: str | None = None
    """As `team_key` gives it."""

    def __str__(self) -> str:
        """Stored in the markers of posts, so this form stays."""
        where = f"r{self.repository_id}" if self.repository_id else f"o{self.account_id}"
        whose = ":".join(filter(None, (self.scope, where, self.team, self.person)))
        return f"{whose}/{self.period}"

    @classmethod
    def parse(cls, key: str, account_id: int) -> "DigestId | None":
        """None unless it is the key of one of that account's digests, and no draft."""
        if key.endswith(_DRAFT) or not (match := _PUBLISHED_KEY.fullmatch(key)):
            return None
        try:
            digest = cls(cast(ScopeKind, match[1]), parse_period(match[4]), account_id, repository_in(key))
        except InputError:
            return None
        digest = replace(digest, team=match[3]) if digest.scope == "team" else replace(digest, person=match[3])
        return digest if str(digest) == key else None

    def key(self, *, draft: bool) -> str:
        return f"{self}{_DRAFT if draft else ''}"

    def of_period(self, period: Period) -> "DigestId":
        return replace(self, period=period)


def repository_in(key: str) -> int | None:
    """The repository that a digest or a notice is about. None for a roll-up."""
    match = _REPOSITORY_IN_KEY.match(key)
    return int(match[1]) if match else None


def series_of(key: str) -> str:
    """What the posts of one subject share, whatever their period."""
    return key.partition("/")[0]


@dataclass(frozen=True, slots=True)
class Post:
    key: str
    installation_id: int
    scope: ScopeKind | Literal["notice"]
    repository_id: int | None
    person: str | None
    team: str | None
    period: str | None
    """Its key; None for a notice."""
    period_kind: PeriodKind | None
    state: State
    reason: Reason | None
    """Why it is skipped or not updated. For a notice, None once the problem is solved."""
    detail: str | None
    """The words for a reason that has no fixed ones. For a notice, its text."""
    missing_since: datetime | None
    asked_for: bool
    planned_at: datetime
    place_id: int | None
    medium: Medium | None
    attempts: int
    """How often creating it was begun."""
    node_id: str | None
    number: int | None
    url: str | None
    finished: bool
    """Whether it has its label, and has closed the one before."""
    fingerprint: str | None
    sources: list[int]
    """The repositories that its text on GitHub may draw on."""
    predates_upgrade: bool | None
    """An upgrade posts nothing new: until a person acts, this one is not created, and gains no further comment."""

    @property
    def is_draft(self) -> bool:
        return self.key.endswith(_DRAFT)

    @property
    def twins(self) -> tuple[str, str]:
        """The keys of this digest as published and as a draft."""
        published = self.key.removesuffix(_DRAFT)
        return published, published + _DRAFT

    @property
    def is_in_doubt(self) -> bool:
        """Creating it was begun, and we never learnt how that ended."""
        return self.place_id is not None and self.node_id is None

    @property
    def thread(self) -> Thread | None:
        return Thread(self.node_id, self.number, self.url) if self.node_id and self.number and self.url else None

    def digest(self, account_id: int) -> DigestId:
        assert self.scope != "notice" and self.period
        return DigestId(self.scope, parse_period(self.period), account_id, self.repository_id, self.person, self.team)


class Checksums(Mapping[str, str]):
    """Held as JSON until one is asked for. A roll-up has 100,000, which the server mostly just passes on."""

    def __init__(self, checksums: Mapping[str, str]) -> None:
        self.json = msgspec.json.encode(checksums)

    def __getitem__(self, id_: str) -> str:
        return self._parsed[id_]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parsed)

    def __len__(self) -> int:
        return len(self._parsed)

    @cached_property
    def _parsed(self) -> dict[str, str]:
        return msgspec.json.decode(self.json, type=dict[str, str])


@dataclass(frozen=True, slots=True)
class Contents:
    """Checksums of what we last wrote in a post. Empty when that is unknown, or was withdrawn."""

    title: str | None = None
    text: str | None = None
    changes: Mapping[str, str] = field(default_factory=dict)
    """Of how each is shown."""
    comments: list[str] = field(default_factory=list)
    """Of those in which its lists go on."""

    @staticmethod
    def id_of(repo_id: int, change_key: str) -> str:
        """Unlike a change's own id, it outlasts a rename or a force-push."""
        return f"{repo_id}:{change_key}"

    @staticmethod
    def repository_of(id_: str) -> int:
        return int(id_.partition(":")[0])

    def of_repository(self, repo_id: int) -> set[str]:
        return {id_ for id_ in self.changes if id_.startswith(self.id_of(repo_id, ""))}


_COLUMNS = select(*(posts.c[column.name] for column in fields(Post)))
_ONE = _COLUMNS.where(posts.c.key == bindparam("key"))
_CONTENTS = _ONE.with_only_columns(posts.c.contents)


def get(connection: Connection, key: str) -> Post | None:
    row = connection.execute(_ONE, {"key": key}).first()
    return Post(*row) if row else None


def at_thread(connection: Connection, node_id: str) -> Post | None:
    return next(iter(_where(connection, posts.c.node_id == node_id)), None)


def of_installation(connection: Connection, installation: int, periods: Collection[Period] | None = None) -> list[Post]:
    within = [] if periods is None else [posts.c.period.in_(list(map(str, periods)))]
    return _where(connection, posts.c.installation_id == installation, *within)


def recent_threads(connection: Connection, installation: int, since: datetime) -> dict[str, str]:
    """By node id, the keys of the digests planned since then, and of each subject's last one."""
    query = select(posts.c.node_id, posts.c.key, posts.c.planned_at).where(
        posts.c.installation_id == installation, posts.c.state == "posted", posts.c.period.is_not(None)
    )
    rows = connection.execute(query.order_by(posts.c.planned_at, posts.c.key)).all()
    last = {series_of(row.key): row.key for row in rows if row.planned_at > since - timedelta(days=366)}
    return {row.node_id: row.key for row in rows if row.planned_at >= since or last.get(series_of(row.key)) == row.key}


def notices(connection: Connection, installation: int) -> list[Post]:
    return _where(connection, posts.c.installation_id == installation, posts.c.period.is_(None))


def held_up(connection: Connection, installation: int, state: State) -> list[Post]:
    """The digests in that state that something keeps from being written."""
    ours = (posts.c.installation_id == installation) & posts.c.period.is_not(None)
    return _where(connection, ours, posts.c.state == state, posts.c.reason.is_not(None))


def posted_in_series(connection: Connection, post: Post) -> list[Post]:
    """The digests of the same scope and kind of period that are on GitHub, oldest first, without drafts."""
    names = "installation_id", "scope", "repository_id", "person", "team", "period_kind"
    same = [posts.c[name] == getattr(post, name) for name in names]
    return [each for each in _where(connection, posts.c.state == "posted", *same) if not each.is_draft]


def keys_drawing_on(
    connection: Connection,
    installation: int,
    repo_id: int,
    periods: Collection[Period],
    persons: Collection[str] | None,
) -> list[str]:
    """The digests that can hold the repository's work by these people, or by anyone.

    They are those of these periods, the ranges of days that touch one of these months, the releases
    made in one, and all longer ranges of tags.
    """
    query = select(posts.c.key, posts.c.person, posts.c.period, posts.c.period_kind, posts.c.reason).where(
        posts.c.installation_id == installation,
        posts.c.period.in_(list(map(str, periods))) | posts.c.period_kind.in_(_IRREGULAR),
        (posts.c.repository_id == repo_id) | posts.c.repository_id.is_(None),
        posts.c.state != "gone",
    )
    months = {period for period in periods if period.kind == "month"}
    return [
        row.key
        for row in connection.execute(query)
        if persons is None or not row.person or row.person in persons
        if row.period_kind not in _IRREGULAR
        or row.reason == "reading"
        or _touches(connection, repo_id, parse_period(row.period), months)
    ]


def _touches(connection: Connection, repo_id: int, period: Period, months: Collection[Period]) -> bool:
    if not isinstance(period, TagRange):
        return any(month in months for month in period.months)
    its = (releases.c.repository_id == repo_id) & (releases.c.tag == period.tag)
    published_at = connection.scalar(select(releases.c.published_at).where(its))
    return not published_at or bool(period.base) or Month.of(published_at, UTC) in months


def add_digests(
    connection: Connection, installation: int, digests: Iterable[tuple[DigestId, bool]], now: datetime, /, **values: Any
) -> list[str]:
    """Each comes with whether it is a draft. Returns their keys."""
    rows = [_digest_row(digest, draft, installation, now) | values for digest, draft in digests]
    insert_new(connection, posts, rows)
    return [str(row["key"]) for row in rows]


def unsaved(key: str, installation: int, account_id: int, place_id: int) -> Post | None:
    """What a marker tells of a post that may have no row. None unless it is a digest of that account, or its draft."""
    if not (digest := DigestId.parse(key.removesuffix(_DRAFT), account_id)):
        return None
    row = _digest_row(digest, key.endswith(_DRAFT), installation, datetime.min.replace(tzinfo=UTC))
    values: dict[str, Any] = {column.name: row.get(column.name) for column in fields(Post)}
    return replace(Post(**values), place_id=place_id)


def add_notice(connection: Connection, installation: int, key: str, repo_id: int, now: datetime) -> None:
    insert_new(connection, posts, [_new(key, installation, now) | {"scope": "notice", "repository_id": repo_id}])


def change(connection: Connection, key: str, /, **values: Any) -> None:
    connection.execute(update(posts).where(posts.c.key == key).values(values))


def set_reason(connection: Connection, key: str, reason: Reason | None, detail: str | None = None) -> None:
    change(connection, key, reason=reason, detail=detail)


def remove(connection: Connection, key: str) -> None:
    connection.execute(delete(posts).where(posts.c.key == key))


def about(connection: Connection, repo_id: int) -> list[Post]:
    """In any installation."""
    return _where(connection, posts.c.repository_id == repo_id)


def start_over(connection: Connection, key: str) -> None:
    """For one that someone deleted, and that is wanted again."""
    unposted = dict.fromkeys(
        ("place_id", "medium", "node_id", "number", "url", "fingerprint", "contents", "missing_since")
    )
    change(connection, key, state="due", finished=False, sources=[], **unposted)


def claim(connection: Connection, post: Post, /, **values: Any) -> bool:
    """Note that creating the post begins. Fails if another worker began since `post` was read."""
    unchanged = (posts.c.key == post.key) & (posts.c.attempts == post.attempts) & posts.c.node_id.is_(None)
    return bool(
        connection.execute(update(posts).where(unchanged).values(attempts=post.attempts + 1, **values)).rowcount
    )


def unclaim(connection: Connection, key: str) -> None:
    """Creating it is known to have had no effect."""
    uncreated = (posts.c.key == key) & posts.c.node_id.is_(None)
    connection.execute(update(posts).where(uncreated).values(place_id=None, medium=None, sources=[]))


def mark_gone(connection: Connection, key: str) -> None:
    change(connection, key, state="gone", sources=[], missing_since=None)


def set_written(connection: Connection, key: str, fingerprint: str, sources: Collection[int], shown: Contents) -> None:
    set_reason(connection, key, None)
    contents = EncodedJson(msgspec.json.encode(shown, enc_hook=lambda changes: msgspec.Raw(changes.json)).decode())
    change(connection, key, fingerprint=fingerprint, sources=sorted(sources), contents=contents)


def release_unposted(connection: Connection, installation: int, repo_id: int | None) -> None:
    """An edit of digest.yml, the organisation's or this repository's, may post what an upgrade alone must not."""
    held = (posts.c.installation_id == installation) & posts.c.predates_upgrade & posts.c.node_id.is_(None)
    governed = [posts.c.repository_id == repo_id] if repo_id else []
    connection.execute(update(posts).where(held, *governed).values(predates_upgrade=None))


def contents(connection: Connection, key: str) -> Contents:
    return Contents(**connection.scalar(_CONTENTS, {"key": key}) or {})


def _new(key: str, installation: int, now: datetime) -> dict[str, Any]:
    blank = {"state": "due", "asked_for": False, "attempts": 0, "finished": False, "sources": []}
    return blank | {"key": key, "installation_id": installation, "planned_at": now}


def _digest_row(digest: DigestId, draft: bool, installation: int, now: datetime) -> dict[str, Any]:
    return _new(digest.key(draft=draft), installation, now) | {
        "scope": digest.scope,
        "repository_id": digest.repository_id,
        "person": digest.person,
        "team": digest.team,
        "period": str(digest.period),
        "period_kind": digest.period.kind,
    }


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Post]:
    return [Post(*row) for row in connection.execute(_COLUMNS.where(*conditions).order_by(posts.c.key))]
