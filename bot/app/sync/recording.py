"""What the steps of one reading of a repository share."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Concatenate, ParamSpec, Self

from sqlalchemy import Connection

from bot.app import outdated_posts
from bot.app.installation_config import load_installation_config
from bot.app.runtime import Session
from bot.config.digest_yml import Config
from bot.domain.change import Release
from bot.github.accounts import ProperAuthors, find_account
from bot.github.errors import Refused, Unavailable
from bot.github.reader import GitHubReader
from bot.github.repository_facts import read_mailmap, require_reachable
from bot.history.aliases import Aliases, Mailmap, from_git_identity
from bot.history.release_tags import Packages
from bot.store import gaps, people, releases, repositories
from bot.store.changes import Touched
from bot.store.commits import Writer
from bot.store.rows import Reading, Repo

_P = ParamSpec("_P")
_log = logging.getLogger(__name__)
_REVERTS_REACH = 3


@dataclass
class Recording:
    session: Session
    repo: Repo
    config: Config
    gaps: set[str]
    """The steps and changes that GitHub did not give in full when they were last asked for."""
    reserve: float
    """The part of the hourly API budget to leave for others."""
    _aliases: Aliases | None = None
    _authors: ProperAuthors | None = None

    @classmethod
    async def begin(cls, session: Session, repo: Repo, reserve: float = 0) -> Self:
        config = await session.db.read(config_of, repo) or Config()
        return cls(session, repo, config, await session.db.read(gaps.noted, repo.id), reserve)

    def __post_init__(self) -> None:
        self.db, self.now, self.client = self.session.db, self.session.now, self.session.client
        self.reader = GitHubReader(self.client, self.repo)

    async def releases(self) -> list[Release]:
        return await self.db.read(releases.of_repository, self.repo)

    async def packages(self) -> Packages:
        return await asyncio.to_thread(Packages, self.repo.name, await self.releases())

    async def reading(self) -> Reading:
        return await self.db.read(repositories.reading, self.repo.id)

    async def aliases(self) -> Aliases:
        """`people` of digest.yml, with their accounts. A login that GitHub does not know still joins its names."""
        if self._aliases is None:
            logins = self.config.people
            stored = await self.db.read(people.by_logins, self.repo.installation_id, logins) if logins else {}
            found = {login: stored.get(login.lower()) or await find_account(self.client, login) for login in logins}
            self._aliases = Aliases(logins, {login: found[login] or from_git_identity(login, "") for login in logins})
        return self._aliases

    async def authors(self) -> ProperAuthors:
        if self._authors is None:
            mailmap = ""
            if (await self.reading()).mailmap:
                async with self.optional("mailmap", "authors are read without `.mailmap`"):
                    mailmap = await read_mailmap(self.client, self.repo.node_id)
            optional = partial(self.optional, "accounts", "an address in `.mailmap` is tied to no account")
            self._authors = ProperAuthors(self.client, self.repo.node_id, Mailmap(mailmap), optional)
        return self._authors

    @asynccontextmanager
    async def optional(self, step: str, consequence: str) -> AsyncIterator[None]:
        """For what a digest can do without. If it fails, the status says so, and it is tried again later."""
        try:
            yield
        except (Refused, Unavailable) as error:
            await require_reachable(self.client, self.repo.name)
            await self.note_outcome(step, f"{consequence}: {error}")
        else:
            await self.note_outcome(step, None)

    async def note_outcome(self, step: str, problem: str | None) -> None:
        if problem or step in self.gaps:
            await self.db.write(self.save_gaps, [step], {step: problem} if problem else {})

    def save_gaps(self, connection: Connection, asked: list[str], errors: dict[str, str]) -> None:
        for error in errors.values():
            _log.warning("in %s, %s", self.repo.name, error)
        self.gaps = self.gaps.difference(asked).union(errors)
        gaps.record(connection, self.repo.id, asked, errors, self.now())

    async def record(self, save: Callable[Concatenate[Writer, _P], None], *args: _P.args, **kwargs: _P.kwargs) -> None:
        """Runs `save` in a transaction, and has the posts that it outdates looked at again."""

        def record(connection: Connection) -> None:
            save(writer := Writer(connection, self.repo), *args, **kwargs)
            _recheck_posts(connection, self.repo, writer.touched, self.now())

        await self.db.write(record)


def _recheck_posts(connection: Connection, repo: Repo, touched: Touched, now: datetime) -> None:
    if not touched.times:
        return
    months = {month for time in touched.times for month in outdated_posts.months_of(time)}
    is_backfill = repo.read_since is not None and max(touched.times) < repo.read_since
    # The month after shows a trend against this one.
    with_next = outdated_posts.periods_over(months | {month + 1 for month in months})
    outdated_posts.recheck_work(connection, repo, with_next, touched.people, now, more_to_come=is_backfill)
    if touched.reverts:
        reached = outdated_posts.periods_over({month - back for month in months for back in range(_REVERTS_REACH + 1)})
        outdated_posts.recheck_work(connection, repo, reached, None, now, more_to_come=is_backfill)


def config_of(connection: Connection, repo: Repo) -> Config | None:
    installed = load_installation_config(connection, repo.installation_id)
    return installed.config(repo) if installed else None
