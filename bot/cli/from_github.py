"""GitHub as a source. The app's own jobs read it into a database in the cache folder, and later only its news."""

import asyncio
import hashlib
import logging
import os
import re
import subprocess
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count

from filelock import FileLock
from platformdirs import user_cache_path
from sqlalchemy import Connection
from yarl import URL

from bot.app.digests.inputs import for_all_time, for_digest
from bot.app.installation_config import InstallationConfig, load_installation_config
from bot.app.once import Run, run_once
from bot.app.privacy import Audience
from bot.cli.console import Console
from bot.config.digest_yml import Config
from bot.config.settings import Settings
from bot.domain.change import History
from bot.domain.period import Month, Period, TagRange
from bot.domain.repository_reader import RepositoryReader
from bot.errors import InputError
from bot.github.pulls import MOST_FOUND, search_merged
from bot.github.reader import GitHubReader
from bot.store import gaps, repositories
from bot.store.migrate import open_database
from bot.store.rows import DigestId, Repo

HOW_TO_GIVE_A_TOKEN = "set GITHUB_TOKEN, or run `gh auth login`"
_BEFORE_GITHUB = datetime(2005, 1, 1, tzinfo=UTC)
_SEARCH_LACKS = (
    "this holds the merged pull requests that GitHub's search finds. It lacks commits without a pull request, "
    "co-authored work, reviews and releases{}; name repositories or --org to have those"
)


def find_token(settings: Settings) -> str | None:
    if settings.github_token:
        return settings.github_token.get_secret_value()
    if token := os.environ.get("GH_TOKEN", "").strip():
        return token
    # Only the token for the host that it will be sent to.
    host = str(URL(settings.github_api_url).host_port_subcomponent).removeprefix("api.")
    with suppress(OSError, subprocess.SubprocessError):
        asked = ["gh", "auth", "token", "--hostname", host]
        return subprocess.run(asked, capture_output=True, text=True, check=True, timeout=20).stdout.strip() or None
    return None


@dataclass
class GitHubSource:
    settings: Settings
    token: str = field(repr=False)
    include_private: bool
    person: str | None = None
    """If set, only this login's pull requests are read, wherever they are."""
    owner: str | None = None
    repos: list[Repo] = field(default_factory=list)
    _step: str = ""

    def open(self, names: Sequence[str], *, is_configured: bool) -> tuple[Config, dict[str, Config]]:
        """Finds the repositories. Returns the digest.yml that governs, and theirs where they have their own."""
        installed = asyncio.run(self._find(names))
        for repo in () if is_configured else self.repos:
            if error := installed[repo.installation_id].config_error(repo):
                raise InputError(f"the digest.yml that governs {repo.name} is invalid: {error}; --config gives another")
        own = {repo.name: config for repo in self.repos if (config := installed[repo.installation_id].config(repo))}
        if len(names) == 1:
            return next(iter(own.values()), Config()), {}
        [first, *others] = installed.values()
        overrides = {repo.name: own[repo.name] for repo in self.repos if repo.name in own and (repo.config or others)}
        return Config() if others else first.defaults, overrides

    def histories(self, since: Period | None, until: Period | None, config: Config) -> list[History]:
        reading = self._read_person if self.person else self._read
        return asyncio.run(reading(since, until, config))

    def tag_range(self, asked: TagRange, config: Config) -> tuple[TagRange, History]:
        return asyncio.run(self._read_tag_range(asked, config))

    @asynccontextmanager
    async def readers(self) -> AsyncIterator[Mapping[str, RepositoryReader]]:
        async with self._running() as (run, _):
            yield {repo.name: GitHubReader(run.session(repo.installation_id).client, repo) for repo in self.repos}

    async def _find(self, names: Sequence[str]) -> dict[int, InstallationConfig]:
        async with self._running() as (run, _):
            if self.owner:
                every = await run.find_all(self.owner)
                self.repos = [repo for repo in every if self.include_private or repo.visibility == "public"]
                if not self.repos:
                    raise InputError(f"{self.owner} has only private repositories; --include-private reads them")
                self.owner = self.repos[0].owner
            else:
                self.repos = [await run.find(name) for name in {name.lower(): name for name in names}.values()]
            return {repo.installation_id: await run.installed(repo) for repo in self.repos}

    async def _read(self, since: Period | None, until: Period | None, config: Config) -> list[History]:
        async with self._running() as (run, shown):
            if not since:
                pushed = max((repo.pushed_at for repo in self.repos if repo.pushed_at), default=run.now())
                last = min([Month.of(pushed, config.zone), *(until.months if until else ())])
                since = last - (self.settings.history_months - 1)
                shown.warn(f"reading from {since.previous} on; --since goes further back")
            starts = []
            for number, repo in enumerate(self.repos, 1):
                self._step = f"Reading {repo.name}" + (f" ({number} of {len(self.repos)})" if self.repos[1:] else "")
                starts.append(await run.read_period(repo, since, config.zone, until, among_many=bool(self.owner)))
            await self._warn_of_gaps(run, shown)
            return await run.db.read(self._load, min(starts), config)

    async def _read_person(self, since: Period | None, until: Period | None, config: Config) -> list[History]:
        assert self.person
        if not re.fullmatch(r"\w[\w-]*", self.person, re.ASCII):
            raise InputError("without a source, --contributor must be a GitHub login")
        start = (since.previous or since).start(config.zone) if since else _BEFORE_GITHUB
        end = until.end(config.zone) if until else datetime.now(UTC) + timedelta(days=1)
        async with self._running() as (run, shown):
            self._step = f"Searching for the work of {self.person}"
            found = await search_merged(run.session(0).client, self.person, start, end, private=self.include_private)
            if not found:
                where = "" if self.include_private else " in a public repository; --include-private adds the others"
                raise InputError(f"GitHub's search finds no pull request of {self.person} that was merged then{where}")
            self.repos = []
            for number, (repository, pulls) in enumerate(found.items(), 1):
                self._step = f"Reading {repository.facts.name} ({number} of {len(found)})"
                self.repos.append(await run.read_pulls(repository, pulls, _BEFORE_GITHUB))
            shown.warn(_SEARCH_LACKS.format("" if self.include_private else ", and private work"))
            if sum(map(len, found.values())) >= MOST_FOUND:
                shown.warn(f"the search ends at the newest {MOST_FOUND:,}; --until shows earlier work")
            await self._warn_of_gaps(run, shown)
            return await run.db.read(self._load, start, config)

    async def _read_tag_range(self, asked: TagRange, config: Config) -> tuple[TagRange, History]:
        [repo] = self.repos
        async with self._running() as (run, shown):
            self._step = f"Reading {repo.name}"
            await run.read_period(repo, asked, config.zone)
            await self._warn_of_gaps(run, shown)
            id_ = DigestId("repository", asked, repo.installation_id, repo.id)
            audience = Audience(await run.installed(repo), (repo,))
            inputs = await run.db.read(for_digest, audience, id_, config, self.settings.github_server_url)
        assert inputs.tag_range
        return inputs.tag_range, inputs.histories[0]

    def _load(self, connection: Connection, start: datetime, config: Config) -> list[History]:
        """The cache may hold private repositories that are not asked for, whose issues must not be named."""
        histories = []
        for repo in self.repos:
            installed = load_installation_config(connection, repo.installation_id)
            assert installed
            audience = Audience(installed, () if self.include_private else (repo,))
            current = [repositories.require(connection, repo.id)]
            server, alone = self.settings.github_server_url, not (self.repos[1:] or self.person)
            histories += for_all_time(connection, audience, current, config, server, start, alone=alone).histories
        return [history for history in histories if history.changes] or histories

    async def _warn_of_gaps(self, run: Run, shown: Console) -> None:
        for repo in self.repos:
            for gap in await run.db.read(gaps.described, repo.installation_id, repo.id):
                shown.warn(gap)

    @asynccontextmanager
    async def _running(self) -> AsyncIterator[tuple[Run, Console]]:
        """A person's record holds only a part of each repository, so it is kept apart."""

        def count_request() -> None:
            if self._step:
                shown.progress(f"{self._step}: request {next(requests):,}")

        self._step, requests = "", count(1)
        logging.getLogger("bot.app").addHandler(logging.NullHandler())  # what fails is told in our own words
        name = hashlib.sha256(f"{self.settings.github_api_url} {self.person or ''}".lower().encode()).hexdigest()[:20]
        folder = user_cache_path("digestbot") / "github"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot keep what is read in {folder}: {error.strerror}") from None
        with FileLock(folder / f"{name}.lock"), Console() as shown:
            try:
                database = open_database(f"sqlite:///{folder / name}.db")
            except InputError:
                raise InputError(f"the cache in {folder} cannot be used; delete that folder") from None
            with closing(database):
                async with run_once(self.settings, self.token, database, count_request) as run:
                    yield run, shown
