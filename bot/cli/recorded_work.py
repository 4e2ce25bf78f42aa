"""The work that a command tells of: read from clones, or from the app's database."""

from collections.abc import Collection, Mapping, Sequence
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
from bot.domain.tag_range import TagRange
from bot.errors import InputError
from bot.git.source import Source

if TYPE_CHECKING:
    from bot.app.digests.export import PostedDigest


@dataclass(frozen=True)
class RecordedWork:
    config: Config
    clones: Sequence[Source] = ()
    organization: str | None = None
    """Set when it comes from the app."""
    stored: Sequence[History] = ()
    overrides: Mapping[str, Config] = field(default_factory=dict)
    corrections: Corrections = NO_CORRECTIONS
    opted_out: Collection[Person] = ()
    posted: Mapping[str, "PostedDigest"] = field(default_factory=dict)
    """By `Scope.key`."""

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
        if not self.organization:
            return load(self.clones, since=since, until=until, config=self.config)
        return self.stored

    def read(self, period: Period, since: Period | None = None) -> tuple[Period, Sequence[History]]:
        """A range of tags comes back with its contents. `since` asks for earlier work too."""
        if not isinstance(period, TagRange):
            return period, self.histories(since or period, period)
        if len(self.clones) != 1:
            raise InputError(
                f"{str(period)!r} is read as tags, which need one clone; otherwise write a period like {FORMS}"
            )
        found, history = load_tag_range(self.clones[0], period, self.config)
        return found, [history]

    def warn_if_unrecorded(self, period: Period) -> None:
        from bot.analysis.timeline import record_begins  # Slow to import, and a preview does that while git works.

        if begins := record_begins(self.stored, period.start(self.config.zone)):
            Console().warn(f"the app's record begins on {begins.date()}, so earlier work is missing")


def open_work(
    sources: Sequence[str] | None, from_app: str | None, *, include_private: bool, config: Path | None
) -> RecordedWork:
    if bool(sources) == bool(from_app):
        raise InputError("give either sources or --from-app ORG")
    if from_app:
        return _from_app(from_app, include_private, config)
    if include_private:
        raise InputError("--include-private needs --from-app; a clone is always read in full")
    clones, settings = open_configured(sources or (), config)
    return RecordedWork(settings, clones)


def _from_app(name: str, include_private: bool, config: Path | None) -> RecordedWork:
    # These are slow to import, and most runs read clones.
    from bot.app.digests.export import read_organization
    from bot.config.load_digest_yml import load_file
    from bot.config.settings import load_settings

    export = read_organization(load_settings(), name, include_private=include_private)
    return RecordedWork(
        load_file(config) if config else export.config,
        organization=name,
        stored=export.histories,
        overrides={} if config else export.overrides,
        corrections=export.corrections,
        opted_out=export.opted_out,
        posted={} if config else export.posted,
    )
