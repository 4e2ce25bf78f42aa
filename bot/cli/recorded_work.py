"""The work that a command tells of: read from clones, from GitHub, or from the app's database."""

import os
import re
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from bot.cli.sources import Console, load, load_tag_range, open_configured
from bot.config.digest_yml import Config, Team
from bot.domain.change import History, Person
from bot.domain.corrections import NO_CORRECTIONS, Corrections
from bot.domain.period import Period
from bot.domain.period_text import FORMS, parse_period
from bot.domain.repository_reader import RepositoryReader
from bot.domain.tag_range import TagRange
from bot.errors import InputError
from bot.git.reader import CloneReader
from bot.git.source import Source

if TYPE_CHECKING:
    from bot.app.digests.make import PostedDigest
    from bot.cli.from_github import GitHubSource

_ON_GITHUB = re.compile(r"[A-Za-z0-9][\w-]*/[\w.-]*\w[\w.-]*", re.ASCII)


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
                teams[unique] = team.model_copy(update={"repositories": (repository,)})
        return teams

    def period(self, typed: str) -> Period:
        return parse_period(typed, datetime.now(self.config.zone).date())

    def histories(self, since: Period | None, until: Period | None) -> Sequence[History]:
        if self.github:
            return self.github.histories(since, until, self.config)
        return load(self.clones, since, until, self.config, self.person) if self.clones else self.stored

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
            raise InputError(
                f"{str(period)!r} is read as tags, which need one clone or repository; a period is like {FORMS}"
            )
        if self.github:
            found, history = self.github.tag_range(period, self.config)
        else:
            found, history = load_tag_range(self.clones[0], period, self.config)
        return found, [history]

    def warn_if_unrecorded(self, period: Period) -> None:
        from bot.analysis.timeline import record_begins  # Slow to import, and a preview does that while git works.

        if begins := record_begins(self.stored, period.start(self.config.zone)):
            Console().warn(f"the app's record begins on {begins.date()}, so earlier work is missing")


def open_work(
    sources: Sequence[str] | None,
    org: str | None,
    from_app: str | None,
    *,
    include_private: bool,
    config: Path | None,
    person: str | None = None,
) -> RecordedWork:
    """With no source at all, it is the work of the `person`."""
    given = sum(map(bool, (sources, org, from_app)))
    if given > 1 or not (given or person):
        raise InputError("give either sources or --from-app ORG or --org ORG")
    if from_app:
        return _from_app(from_app, include_private, config)
    if not sources or any(map(_is_on_github, sources)):
        return _from_github(sources or (), org, None if given else person, include_private, config)
    if include_private:
        raise InputError("--include-private needs --from-app or --org; a clone is always read in full")
    clones, settings = open_configured(sources, config)
    return RecordedWork(settings, clones, person=person)


def _is_on_github(source: str) -> bool:
    return bool(_ON_GITHUB.fullmatch(source)) and not os.path.exists(source)


def _from_github(
    sources: Sequence[str], org: str | None, person: str | None, include_private: bool, config: Path | None
) -> RecordedWork:
    # These are slow to import, and a clone needs none of them.
    from bot.cli.from_github import HOW_TO_GIVE_A_TOKEN, GitHubSource, find_token
    from bot.config.load_digest_yml import load_file
    from bot.config.settings import load_source_settings

    settings = load_source_settings()
    if (token := find_token(settings)) and all(map(_is_on_github, sources)):
        given = load_file(config) if config else None
        github = GitHubSource(settings, token, include_private, person, org)
        own, overrides = (Config(), {}) if person else github.open(sources, is_configured=bool(given))
        overrides = {} if given else overrides
        return RecordedWork(given or own, github=github, organization=github.owner, overrides=overrides)
    if not sources:
        raise InputError(f"{'--org' if org else 'a profile without a source'} needs a token: {HOW_TO_GIVE_A_TOKEN}")
    how = "name only OWNER/REPO sources" if token else HOW_TO_GIVE_A_TOKEN
    Console().warn(f"cloning; for descriptions, labels, reviews and private repositories too, {how}")
    server = settings.github_server_url
    urls = [f"{each}={server}/{each}" if _is_on_github(each) else each for each in sources]
    clones, own = open_configured(urls, config)
    return RecordedWork(own, clones)


def _from_app(name: str, include_private: bool, config: Path | None) -> RecordedWork:
    # These are slow to import, and most runs read clones.
    from bot.app.digests.make import read_organization
    from bot.config.load_digest_yml import load_file
    from bot.config.settings import load_settings

    export, opted_out, posted = read_organization(load_settings(), name, include_private=include_private)
    return RecordedWork(
        load_file(config) if config else export.config,
        organization=name,
        stored=[history for history in export.histories if history.changes],
        overrides={} if config else export.overrides,
        corrections=export.corrections,
        opted_out=opted_out,
        posted={} if config else posted,
    )
