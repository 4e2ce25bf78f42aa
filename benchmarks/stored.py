"""An installation written straight into a database, as if its history had been read."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from benchmarks.invented import Work
from bot.domain.change import Change, FileChange, Person
from bot.domain.github_records import Facts
from bot.store import changes, installations, jobs, repositories

CONFIG = "hub: repo0\ndigests: [repository, contributor, organization]\n"
LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


def install(connection: Connection, id_: int, repos: range, now: datetime) -> None:
    installations.save(connection, installations.Account(id_, id_, f"org{id_}", True, False), now)
    installations.change(connection, id_, surveyed_at=now, config={"path": "digest.yml", "text": CONFIG})
    for index, repo in enumerate(repos):
        facts = Facts(repo, f"R{repo}", f"org{id_}/repo{index}", "public", False, True, False, LONG_AGO)
        repositories.add(connection, id_, facts, wanted_since=LONG_AGO, now=now)
        repositories.change(connection, repo, read_since=LONG_AGO, read_pushed_at=LONG_AGO, checked_at=now)
        repositories.change_reading(connection, repo, frontier={})


def record(
    connection: Connection, repos: Sequence[int], work: Iterable[Work], accounts: Sequence[int] = range(1, 10**6)
) -> None:
    """`repos` and `accounts` hold the ids of the repositories and people that `work` numbers from 0."""
    by_repository = defaultdict(list)
    for each in work:
        by_repository[repos[each.repository]].append(each)
    for id_, landed in by_repository.items():
        repo = repositories.require(connection, id_)
        recorded = {f"#{n}": (_change(repo.name, n, each, accounts), each.at) for n, each in enumerate(landed, 1)}
        changes.ChangeWriter(connection, repo).save(recorded)


def is_idle(connection: Connection) -> bool:
    """Whether a server has read its installations, and has nothing left to do."""
    soon = datetime.now(UTC) + timedelta(seconds=5)
    return bool(installations.every(connection)) and not jobs.busy_lanes(connection, soon)


def plan_again(connection: Connection, installation: int) -> None:
    """Makes last month due once more, for work that was recorded behind a running server's back."""
    installations.change(connection, installation, schedules=None)
    for repo in repositories.of_installation(connection, installation):
        repositories.change(connection, repo, schedules=None)
    jobs.enqueue(connection, "plan", [installation], installation, datetime.now(UTC))


def _change(repository: str, number: int, work: Work, accounts: Sequence[int]) -> Change:
    author, reviewer = (Person(f"github:{accounts[id_]}", f"person{id_}") for id_ in (work.author, work.reviewer))
    files = tuple(FileChange(*file) for file in work.files)
    sha = f"{work.repository:020x}{number:020x}"
    return Change(repository, number, sha, work.title, author, work.at, work.body, files, reviewers=(reviewer,))
