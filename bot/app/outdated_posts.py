"""Which posts to look at again when something changes. Looking is cheap: an unchanged post costs no request."""

from collections.abc import Collection, Iterable
from dataclasses import asdict
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from bot.app.digest_inputs import has_whole_history
from bot.app.installation_config import load_installation_config
from bot.app.schedules import Calendar, running_schedules
from bot.domain.period import Half, Month, Period, Quarter, Recurring, Week, Year
from bot.store import change_queries, comment_requests, installations, jobs, posts, repositories
from bot.store.changes import Touched
from bot.store.repositories import Repo

WIDEST_OFFSET = timedelta(hours=14)
_REVERTS_REACH = 3
_ROLL_UP_WAIT = timedelta(minutes=10)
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


def replan(connection: Connection, installation: int, now: datetime) -> None:
    jobs.enqueue(connection, "plan", [installation], installation, now)


def after_changes(connection: Connection, repo: Repo, touched: Touched, now: datetime) -> None:
    if not touched.times:
        return
    months = {month for time in touched.times for month in months_of(time)}
    is_backfill = repo.read_since is not None and max(touched.times) < repo.read_since
    # The month after shows a trend against this one.
    with_next = months | {month + 1 for month in months}
    in_months(connection, repo, with_next, touched.people, now, more_to_come=is_backfill)
    if not repositories.reading(connection, repo.id).upgrading:
        posts.let_continue(
            connection, posts.keys_drawing_on(connection, repo.installation_id, repo.id, months, touched.people)
        )
    if touched.reverts:
        reached = {month - back for month in months for back in range(_REVERTS_REACH + 1)}
        in_months(connection, repo, reached, None, now, more_to_come=is_backfill)


def after_older_month(connection: Connection, repo: Repo, month: Month, now: datetime) -> None:
    """It completes its own digests and the next month's trend, and may show who is new in the newest."""
    span = around(month)[0], around(month + 1)[1]
    is_last = not repositories.unread(connection, repo.installation_id, around(month)[0])
    persons = None if is_last else change_queries.accounts_in(connection, repo.installation_id, [repo.id], *span)
    in_months(connection, repo, [month, month + 1], persons, now, more_to_come=not is_last)
    if is_last or has_whole_history(connection, repo, repositories.reading(connection, repo.id)):
        recent = _recent(connection, repo.installation_id, now, repo)
        _in_periods(connection, repo, recent, (), now, more_to_come=not is_last)
    begins_a_quarter = Quarter.containing(month.first_day).first_day == month.first_day
    if begins_a_quarter or month.end(UTC) > repo.added_at - timedelta(days=32):
        replan(connection, repo.installation_id, now)


def in_months(
    connection: Connection,
    repo: Repo,
    months: Collection[Month],
    persons: Collection[str] | None,
    now: datetime,
    *,
    more_to_come: bool = False,
) -> None:
    _in_periods(connection, repo, periods_over(months), persons, now, more_to_come=more_to_come)


def _in_periods(
    connection: Connection,
    repo: Repo,
    periods: Collection[Period],
    persons: Collection[str] | None,
    now: datetime,
    *,
    more_to_come: bool = False,
) -> None:
    """With `more_to_come`, roll-ups wait, so that one build serves all the repositories that are being read."""
    keys = set(posts.keys_drawing_on(connection, repo.installation_id, repo.id, periods, persons))
    if more_to_come:
        roll_ups = keys - {post.key for post in posts.about(connection, repo.id)}
        jobs.enqueue(connection, "publish", roll_ups, repo.installation_id, now + _ROLL_UP_WAIT)
        keys -= roll_ups
    jobs.enqueue(connection, "publish", keys, repo.installation_id, now)


def after_new_post(connection: Connection, post: posts.Post, now: datetime) -> None:
    """The organisation's digest links to it, and so does its draft."""
    installation = installations.get(connection, post.installation_id)
    if not installation or not post.period or post.is_draft:
        return
    own = post.digest(installation.account_id)
    overview = posts.DigestId("organization", own.period, own.account_id)
    keys = {own.key(draft=True), overview.key(draft=True), str(overview)} - {post.key}
    _look_at(connection, installation.id, filter(None, (posts.get(connection, key) for key in keys)), now)


def after_settings(connection: Connection, installation: int, repo: Repo | None, now: datetime) -> None:
    """Settings apply from the newest digests on; older posts stay as they were, unless an update was held up."""
    recent = _recent(connection, installation, now, repo)
    held = posts.held_up(connection, installation, "posted")
    governed = [post for post in held if not repo or post.repository_id in (repo.id, None)]
    _look_at(connection, installation, governed, now)
    if repo:
        _in_periods(connection, repo, recent, None, now)
    else:
        _look_at(connection, installation, posts.of_installation(connection, installation, recent), now)
    _look_at(connection, installation, posts.notices(connection, installation), now)
    replan(connection, installation, now)


def after_visibility(connection: Connection, repo: Repo, now: datetime) -> None:
    """Whatever shows the repository or lives in it goes first, ahead of any queue; then what might newly show it."""
    installation = repo.installation_id
    everything = posts.of_installation(connection, repo.installation_id)
    exposed = {post.key for post in everything if repo.id in (*post.sources, post.place_id)}
    exposed |= comment_requests.posts_with_replies_from(connection, installation, repo.id)
    jobs.enqueue(connection, "retract", exposed, installation, now)
    jobs.enqueue(connection, "retract_found", [installation], installation, now)
    _look_at(connection, installation, [post for post in everything if post.repository_id is None], now)
    replan(connection, installation, now)


def search_anew(connection: Connection, repo_id: int, installation: int, now: datetime) -> None:
    """Have all of a repository's issues and discussions searched for texts of ours that no row tells of."""
    repositories.change(connection, repo_id, searched_at=None)
    jobs.enqueue(connection, "search", [repo_id], installation, now)


def after_transfer(connection: Connection, repo_id: int, installation: int, now: datetime) -> None:
    """The former owner's drafts and notices give up their keys. The search finds them again, to withdraw them."""
    for post in posts.about(connection, repo_id):
        if post.installation_id != installation:
            posts.remove(connection, post.key)
            if post.place_id:
                search_anew(connection, post.place_id, post.installation_id, now)


def after_defaults(connection: Connection, installation: int, now: datetime) -> None:
    """The hub or `include_private` may have changed, so every post that draws on another repository is checked."""
    if (installed := load_installation_config(connection, installation)) and installed.config():
        file = installed.installation.config
        installations.change(connection, installation, valid_config=file and asdict(file))
    installations.change(connection, installation, config_predates_upgrade=None)
    everything = posts.of_installation(connection, installation)
    jobs.enqueue(connection, "retract", [post.key for post in everything if post.place_id], installation, now)
    jobs.enqueue(connection, "retract_found", [installation], installation, now)
    after_settings(connection, installation, None, now)


def after_correction(connection: Connection, post: posts.Post, at: datetime) -> None:
    """A draft and its published digest share their corrections."""
    _look_at(connection, post.installation_id, filter(None, (posts.get(connection, key) for key in post.twins)), at)


def after_opting_in(connection: Connection, installation: int, person: str, now: datetime) -> None:
    recent = posts.of_installation(connection, installation, _recent(connection, installation, now))
    _look_at(connection, installation, [post for post in recent if post.person == person or post.team], now)
    replan(connection, installation, now)


def _look_at(connection: Connection, installation: int, found: Iterable[posts.Post], now: datetime) -> None:
    jobs.enqueue(connection, "publish", [post.key for post in found if post.state != "gone"], installation, now)


def retry_skipped(connection: Connection, installation: int, now: datetime) -> int:
    """Only the newest: an older period that was skipped stays so."""
    recent = posts.of_installation(connection, installation, _recent(connection, installation, now))
    skipped = [post for post in recent if post.state == "skipped"]
    _look_at(connection, installation, skipped, now)
    return len(skipped)


def newest(now: datetime) -> set[Month]:
    return {month - 1 for month in months_of(now)}


def _recent(connection: Connection, installation: int, now: datetime, repo: Repo | None = None) -> set[Period]:
    """Last month and the last period of each schedule, and until that falls due, the one before."""
    periods: set[Period] = {*newest(now)}
    if installed := load_installation_config(connection, installation):
        repos = [repo] if repo else repositories.of_installation(connection, installation).values()
        periods.add(Calendar(installed.config(repo) or installed.defaults, installed.installation.added_at).latest(now))
        for place in (None, *repos):
            for calendar in (schedule.calendar for schedule in running_schedules(installed, place, now)):
                periods |= {calendar.latest(now), calendar.series.of(now, calendar.config.zone) - 1}
    return periods
