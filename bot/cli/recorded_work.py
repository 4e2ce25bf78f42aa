"""The work that a command tells of: read from clones, from GitHub, or from the app's database."""

import atexit
import gc
import os
import re
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bot.cli.console import Console
from bot.config.digest_yml import Config, Team
from bot.domain.change import History, Person
from bot.domain.corrections import NO_CORRECTIONS, Corrections
from bot.domain.period import FORMS, Period, TagRange, parse_period
from bot.domain.repository_reader import RepositoryReader
from bot.errors import InputError
from bot.git.clone import counted_branches
from bot.git.read_history import read_histories, read_tag_range
from bot.git.reader import CloneReader
from bot.git.source import Source, open_sources

if TYPE_CHECKING:
    from bot.app.digests.make import PostedDigest
    from bot.cli.from_github import GitHubSource

_ON_GITHUB = re.compile(r"[A-Za-z0-9][\w-]*/[\w.-]*\w[\w.-]*", re.ASCII)


class Sources(NamedTuple):
    """Whose work a command is to read, and with which digest.yml."""

    names: Sequence[str]
    org: str | None
    from_app: str | None
    include_private: bool
    config: Path | None


@dataclass(frozen=True)
class RecordedWork:
    config: Config
    clones: Sequence[Source] = ()
    github: "GitHubSource | None" = None
    organization: str | None = None
    """Set when it is all the work of one."""
    stored: Sequence[History] = ()
    overrides: Mapping[str, Config] = field(default_factory=dict)
    corrections: Corrections = NO_CORRECTIONS
    opted_out: Collection[Person] = ()
    posted: Mapping[str, "PostedDigest"] = field(default_factory=dict)
    """By `Scope.key`."""
    person: str | None = None
    """Set when only their profile is wanted."""

    def save_caches(self) -> None:
        for source in self.clones:
            source.clone.cache.save()

    @property
    def own_corrections(self) -> dict[str, Corrections]:
        return {key: each.corrections for key, each in self.posted.items()}

    @property
    def teams(self) -> dict[str, Team]:
        """Those of the main file, then each repository's own, named with the repository where a name is taken."""
        teams = dict(self.config.teams)
        for repository, own in self.overrides.items():
            for name, team in own.teams.items():
                unique = f"{name} in {repository}" if name in teams else name
                teams[unique] = replace(team, repositories=(repository,))
        return teams

    def period(self, typed: str) -> Period:
        return parse_period(typed, datetime.now(self.config.zone).date())

    def histories(self, since: Period | None, until: Period | None) -> Sequence[History]:
        if self.github:
            return self.github.histories(since, until, self.config)
        if not self.clones:
            return self.stored
        with Console() as shown:
            read = partial(read_histories, config=self.config, progress=shown.progress, warn=shown.warn)
            return read(self.clones, since=since, until=until, contributor=self.person)

    @asynccontextmanager
    async def readers(self) -> AsyncIterator[Mapping[str, RepositoryReader]]:
        if self.github:
            async with self.github.readers() as readers:
                yield readers
        else:
            yield {clone.name: CloneReader(clone) for clone in self.clones}

    def read(self, period: Period, since: Period | None = None) -> tuple[Period, Sequence[History]]:
        """A range of tags comes back with its contents. `since` asks for earlier work too."""
        if not isinstance(period, TagRange):
            return period, self.histories(since or period, period)
        if len(self.github.repos if self.github else self.clones) != 1:
            problem = f"{str(period)!r} is read as tags, which need one clone or repository"
            raise InputError(f"{problem}; a period is like {FORMS}")
        if self.github:
            found, history = self.github.tag_range(period, self.config)
            return found, [history]
        with Console() as shown:
            found, history = read_tag_range(self.clones[0], period, self.config, shown.progress, shown.warn)
        if not history.changes:
            shown.warn(f"{self.clones[0].name} has no changes in {found.phrase}")
        return found, [history]

    def warn_if_unrecorded(self, period: Period) -> None:
        from bot.analysis.timeline import record_begins  # Slow to import, and a preview does that while git works.

        if begins := record_begins(self.stored, period.start(self.config.zone)):
            Console().warn(f"the app's record begins on {begins.date()}, so earlier work is missing")


def open_work(sources: Sources, person: str | None = None) -> RecordedWork:
    """With no source at all, it is the work of the `person`."""
    # Work is very many objects and little garbage, in which Python would search again and again, and at its exit.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    given = sum(map(bool, (sources.names, sources.org, sources.from_app)))
    if given > 1 or not (given or person):
        raise InputError("give either sources or --from-app ORG or --org ORG")
    config = None
    if sources.config:
        from bot.config.load_digest_yml import read_file, resolve  # slow to import, and most runs have no file

        config = resolve(read_file(sources.config), None)
    if sources.from_app:
        return _from_app(sources.from_app, sources.include_private, config)
    if not sources.names or any(map(_is_on_github, sources.names)):
        return _from_github(sources, None if given else person, config)
    if sources.include_private:
        raise InputError("--include-private needs --from-app or --org; a clone is always read in full")
    return _from_clones(sources.names, person, config)


def _is_on_github(source: str) -> bool:
    return bool(_ON_GITHUB.fullmatch(source)) and not os.path.exists(source)


def _from_github(sources: Sources, person: str | None, config: Config | None) -> RecordedWork:
    # These are slow to import, and a clone needs none of them.
    from bot.cli.from_github import HOW_TO_GIVE_A_TOKEN, GitHubSource, find_token
    from bot.config.settings import load_source_settings

    settings, names, org = load_source_settings(), sources.names, sources.org
    if (token := find_token(settings)) and all(map(_is_on_github, names)):
        github = GitHubSource(settings, token, sources.include_private, person, org)
        own, overrides = (Config(), {}) if person else github.open(names, is_configured=bool(config))
        work = partial(RecordedWork, github=github, organization=github.owner)
        return work(config) if config else work(own, overrides=overrides)
    if not names:
        raise InputError(f"{'--org' if org else 'a profile without a source'} needs a token: {HOW_TO_GIVE_A_TOKEN}")
    how = "name only OWNER/REPO sources" if token else HOW_TO_GIVE_A_TOKEN
    Console().warn(f"cloning; for descriptions, labels, reviews and private repositories too, {how}")
    server = settings.github_server_url
    return _from_clones([f"{each}={server}/{each}" if _is_on_github(each) else each for each in names], None, config)


def _from_app(name: str, include_private: bool, config: Config | None) -> RecordedWork:
    # These are slow to import, and most runs read clones.
    from bot.app.digests.make import read_organization
    from bot.config.settings import load_settings

    inputs, opted_out, posted = read_organization(load_settings(), name, include_private=include_private)
    stored = [history for history in inputs.histories if history.changes]
    work = partial(RecordedWork, organization=name, stored=stored, corrections=inputs.corrections, opted_out=opted_out)
    return work(config) if config else work(inputs.config, overrides=inputs.overrides, posted=posted)


def _from_clones(names: Sequence[str], person: str | None, config: Config | None) -> RecordedWork:
    with Console() as shown:
        clones = open_sources(names, shown.progress, shown.warn)
        config = config or (_own_config(clones[0], shown) if len(clones) == 1 else None)
    return RecordedWork(config or Config(), clones, person=person)


def _own_config(source: Source, shown: Console) -> Config | None:
    """The file on disk comes first."""
    clone, paths = source.clone, (".github/digest.yml", ".github/digest.yaml")
    on_disk = ((path, clone.file_on_disk(path)) for path in paths)
    places = [(branch.tip, path) for branch in counted_branches(clone) for path in paths]
    committed = zip(paths, clone.contents(places), strict=False)
    for path, text in chain(on_disk, committed):
        if isinstance(text, str):
            from bot.config.load_digest_yml import parse, resolve

            try:
                config = resolve(None, parse(text))
            except InputError as error:
                raise InputError(f"{path} of {source.name}: {error}") from None
            shown.warn(f"using {path} of {source.name}")
            return config
    return None
