"""One row for each digest, draft or notice, whether or not it is on GitHub yet."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, fields, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, delete, select, update

from bot.domain.period import Month, Period, PeriodKind, TagRange, parse_period
from bot.store.database import Rows, find, insert_new
from bot.store.rows import DRAFT, Contents, DigestId, Post, PostState, series_of
from bot.store.tables import posts, releases

_IRREGULAR: tuple[PeriodKind, ...] = ("days", "release")
_GONE_AFTER = timedelta(days=1)
_FIELDS = [each.name for each in fields(Post)]
_ROWS = Rows(Post, posts, "key")
get, first, where, change = _ROWS.get, _ROWS.first, _ROWS.where, _ROWS.change


def of_installation(connection: Connection, installation: int, periods: Collection[Period] | None = None) -> list[Post]:
    within = {} if periods is None else {"period": list(map(str, periods))}
    return where(connection, installation_id=installation, **within)


def recent_threads(connection: Connection, installation: int, since: datetime) -> dict[str, str]:
    """By node id, the keys of the digests planned since then, and of each subject's last one."""
    query = select(posts.c.node_id, posts.c.key, posts.c.planned_at).where(
        posts.c.installation_id == installation, posts.c.state == "posted", posts.c.period.is_not(None)
    )
    rows = connection.execute(query.order_by(posts.c.planned_at, posts.c.key)).all()
    last = {series_of(row.key): row.key for row in rows if row.planned_at > since - timedelta(days=366)}
    return {row.node_id: row.key for row in rows if row.planned_at >= since or last.get(series_of(row.key)) == row.key}


def notices(connection: Connection, installation: int) -> list[Post]:
    return where(connection, installation_id=installation, scope="notice")


def held_up(connection: Connection, installation: int, state: PostState) -> list[Post]:
    """The digests in that state that something keeps from being written."""
    held = where(connection, posts.c.reason.is_not(None), installation_id=installation, state=state)
    return [post for post in held if post.period]


def posted_in_series(connection: Connection, post: Post) -> list[Post]:
    """The digests of the same scope and kind of period that are on GitHub, oldest first, without drafts."""
    names = "installation_id", "scope", "repository_id", "person", "team", "period_kind"
    same = [posts.c[name] == getattr(post, name) for name in names]
    return [each for each in where(connection, posts.c.state == "posted", *same) if not each.is_draft]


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
    published_at = find(connection, releases.c.published_at, repository_id=repo_id, tag=period.tag).scalar()
    return not published_at or bool(period.base) or Month.of(published_at, UTC) in months


def add_digests(
    connection: Connection, installation: int, digests: Iterable[tuple[DigestId, bool]], now: datetime, /, **values: Any
) -> list[str]:
    """Each comes with whether it is a draft. Returns their keys."""
    new = [Post.of(digest, draft, installation, now) for digest, draft in digests]
    insert_new(connection, posts, [{name: getattr(post, name) for name in _FIELDS} | values for post in new])
    return [post.key for post in new]


def unsaved(key: str, installation: int, account_id: int, place_id: int) -> Post | None:
    """What a marker tells of a post that may have no row. None unless it is a digest of that account, or its draft."""
    if not (digest := DigestId.parse(key.removesuffix(DRAFT), account_id)):
        return None
    post = Post.of(digest, key.endswith(DRAFT), installation, datetime.min.replace(tzinfo=UTC))
    return replace(post, place_id=place_id)


def add_notice(connection: Connection, installation: int, key: str, repo_id: int, now: datetime) -> None:
    insert_new(connection, posts, [asdict(Post(key, installation, now, "notice", repo_id))])


def remove(connection: Connection, key: str) -> None:
    connection.execute(delete(posts).where(posts.c.key == key))


def start_over(connection: Connection, key: str) -> None:
    """For one that someone deleted, and that is wanted again."""
    unknown = "place_id", "medium", "node_id", "number", "url", "fingerprint", "contents", "missing_since"
    change(connection, key, state="due", finished=False, sources=[], **dict.fromkeys(unknown))


def claim(connection: Connection, post: Post, /, **values: Any) -> bool:
    """Note that creating the post begins. Fails if another worker began since `post` was read."""
    unchanged = update(posts).filter_by(key=post.key, attempts=post.attempts, node_id=None)
    return bool(connection.execute(unchanged.values(attempts=post.attempts + 1, **values)).rowcount)


def unclaim(connection: Connection, key: str) -> None:
    """Creating it is known to have had no effect."""
    connection.execute(update(posts).filter_by(key=key, node_id=None).values(place_id=None, medium=None, sources=[]))


def record_missing(connection: Connection, key: str, is_certain: bool, now: datetime) -> None:
    """A mere "not found" counts only once it has lasted."""
    since = (post := get(connection, key)) and post.missing_since
    if is_certain or (since and now - since >= _GONE_AFTER):
        change(connection, key, state="gone", sources=[], missing_since=None)
    else:
        change(connection, key, missing_since=since or now)


def release_unposted(connection: Connection, installation: int, repo_id: int | None) -> None:
    """An edit of digest.yml, the organisation's or this repository's, may post what an upgrade alone must not."""
    held = (posts.c.installation_id == installation) & posts.c.predates_upgrade & posts.c.node_id.is_(None)
    governed = [posts.c.repository_id == repo_id] if repo_id else []
    connection.execute(update(posts).where(held, *governed).values(predates_upgrade=None))


def contents(connection: Connection, key: str) -> Contents:
    return find(connection, posts.c.contents, key=key).scalar() or Contents()
