"""Which posts to look at again when something changes. Looking is cheap: an unchanged post costs no request."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from bot.app.installation_config import Calendar, load_installation_config, running_schedules
from bot.domain.period import Half, Month, Period, Quarter, Recurring, Week, Year
from bot.store import comment_requests, jobs, posts, repositories
from bot.store.rows import Post, Repo

WIDEST_OFFSET = timedelta(hours=14)
ROLL_UP_WAIT = timedelta(minutes=10)
_OTHER_SERIES: tuple[type[Recurring], ...] = (Week, Quarter, Half, Year)


def months_of(time: datetime) -> set[Month]:
    """The months that it falls in, in any time zone."""
    return {Month.of(time + offset, UTC) for offset in (-WIDEST_OFFSET, WIDEST_OFFSET)}


def around(period: Period) -> tuple[datetime, datetime]:
    return period.start(UTC) - WIDEST_OFFSET, period.end(UTC) + WIDEST_OFFSET


def periods_over(months: Collection[Month]) -> set[Period]:
    """The months, the other recurring periods that share a day with them, and those that show a trend against these."""
    found: set[Period] = set(months)
    for month in months:
        for series in _OTHER_SERIES:
            found.update(series.containing(month.first_day).through(series.containing(month.last_day) + 1))
    return found


def periods_at(time: datetime) -> set[Period]:
    return periods_over(months_of(time))


def replan(connection: Connection, installation: int, now: datetime) -> None:
    jobs.enqueue(connection, "plan", [installation], installation, now)


def look_at(connection: Connection, found: Iterable[Post], now: datetime) -> None:
    """They are all of one installation."""
    if living := [post for post in found if post.state != "gone"]:
        jobs.enqueue(connection, "publish", [post.key for post in living], living[0].installation_id, now)


def recheck(connection: Connection, keys: Iterable[str], now: datetime) -> None:
    """Those of these posts that have a row."""
    look_at(connection, filter(None, (posts.get(connection, key) for key in keys)), now)


def recheck_work(
    connection: Connection,
    repo: Repo,
    periods: Collection[Period],
    persons: Collection[str] | None,
    now: datetime,
    *,
    more_to_come: bool = False,
) -> None:
    """The digests of those periods that can hold the repository's work by these people, or by anyone.

    With `more_to_come`, roll-ups wait, so that one build serves all the repositories that are being read.
    """
    keys = set(posts.keys_drawing_on(connection, repo.installation_id, repo.id, periods, persons))
    if more_to_come:
        roll_ups = keys - {post.key for post in posts.where(connection, repository_id=repo.id)}
        jobs.enqueue(connection, "publish", roll_ups, repo.installation_id, now + ROLL_UP_WAIT)
        keys -= roll_ups
    jobs.enqueue(connection, "publish", keys, repo.installation_id, now)


def recheck_newest(connection: Connection, installation: int, repo: Repo | None, now: datetime) -> None:
    """Settings apply from the newest digests on; older posts stay as they were, unless an update was held up."""
    recent = recent_periods(connection, installation, now, repo)
    held = posts.held_up(connection, installation, "posted")
    governed = [post for post in held if not repo or post.repository_id in (repo.id, None)]
    look_at(connection, [*governed, *posts.notices(connection, installation)], now)
    if repo:
        recheck_work(connection, repo, recent, None, now)
    else:
        look_at(connection, posts.of_installation(connection, installation, recent), now)
    replan(connection, installation, now)


def recheck_privacy(connection: Connection, installation: int, repo: Repo | None, now: datetime) -> None:
    """Whatever shows the repository or lives in it, or with None every post, goes ahead of any queue."""
    everything = posts.of_installation(connection, installation)
    exposed = {post.key for post in everything if post.place_id}
    if repo:
        exposed = {post.key for post in everything if repo.id in (*post.sources, post.place_id)}
        exposed |= comment_requests.posts_with_replies_from(connection, installation, repo.id)
        # These may newly show it.
        look_at(connection, [post for post in everything if post.repository_id is None], now)
    jobs.enqueue(connection, "retract", exposed, installation, now)
    jobs.enqueue(connection, "retract_found", [installation], installation, now)
    replan(connection, installation, now)


def search_anew(connection: Connection, repo_id: int, installation: int, now: datetime) -> None:
    """Have all of a repository's issues and discussions searched for texts of ours that no row tells of."""
    repositories.change(connection, repo_id, searched_at=None)
    jobs.enqueue(connection, "search", [repo_id], installation, now)


def retry_skipped(connection: Connection, installation: int, now: datetime) -> int:
    """Only the newest: an older period that was skipped stays so."""
    skipped = [post for post in recent_posts(connection, installation, now) if post.state == "skipped"]
    look_at(connection, skipped, now)
    return len(skipped)


def recent_posts(connection: Connection, installation: int, now: datetime) -> list[Post]:
    return posts.of_installation(connection, installation, recent_periods(connection, installation, now))


def recent_periods(connection: Connection, installation: int, now: datetime, repo: Repo | None = None) -> set[Period]:
    """Last month and the last period of each schedule, and until that falls due, the one before."""
    periods: set[Period] = {month - 1 for month in months_of(now)}
    if installed := load_installation_config(connection, installation):
        repos = [repo] if repo else repositories.of_installation(connection, installation).values()
        periods.add(Calendar(installed.config(repo) or installed.defaults, installed.installation.added_at).latest(now))
        for place in (None, *repos):
            for calendar in (schedule.calendar for schedule in running_schedules(installed, place, now)):
                periods |= {calendar.latest(now), calendar.series.of(now, calendar.config.zone) - 1}
    return periods
