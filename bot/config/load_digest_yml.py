"""Reads a digest.yml, and lays a repository's over its organisation's."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bot.config.digest_yml import Config
from bot.config.digest_yml_values import MAX_BYTES, ConfigError, read_document, read_values
from bot.config.fixed_words import Vocabulary, quoted
from bot.errors import InputError

ORGANIZATION_ONLY = ("hub", "drafts", "include_private", "repositories")
_NESTED = ("labels", "themes", "people", "ignore", "hide")
_NEEDS_HUB = '"organization" needs a hub; add "hub: REPOSITORY" to the organisation\'s digest.yml'
_EXPECTED = {
    "day": "a day from 1 to 31",
    "hour": "a whole hour from 0 to 23",
    "min_changes": "a whole number from 1 up",
    "hub": "a repository, written as name or owner/name",
    "drafts": "a repository, written as name or owner/name",
}


@dataclass(frozen=True)
class ConfigFile:
    """The keys that one valid file sets."""

    values: Mapping[str, Any]
    lines: Mapping[str, int]
    warnings: tuple[str, ...]
    """One line for each key that is set and has no effect."""
    text: str


def parse(text: str, *, organization: bool = True) -> ConfigFile:
    root = read_document(text)
    typed, lines = read_values(root) if root else ({}, {})
    config = _validated(typed, lines)
    values = config.model_dump(exclude_unset=True)
    if not organization:
        stray = [key for key in ORGANIZATION_ONLY if values.pop(key, None)]
        warnings = (f"line {lines[key]}: {key}: counts only in the organisation's file" for key in stray)
        return ConfigFile(values, lines, tuple(warnings), text)
    _check_hub(config, lines)
    idle = (f"line {lines[key]}: {key}: {why}" for key, why in _without_effect(config) if key in lines)
    return ConfigFile(values, lines, tuple(idle), text)


def _without_effect(config: Config) -> Iterator[tuple[str, str]]:
    if config.include_private and not (config.hub or config.drafts):
        yield "include_private", "does nothing without hub or drafts"
    if config.teams and not config.hub:
        yield "teams", "in the organisation's file they need a hub to be posted in"
    schedules = {*config.schedule, *(each for team in config.teams.values() for each in config.schedule_of(team))}
    if not schedules:
        yield "schedule", "with none, no digest is ever due"
    if not (config.digests or config.teams):
        yield "digests", "with none, nothing is posted"
    if config.schedule == ("release",) and set(config.digests) - {"repository"}:
        yield "schedule", "only repositories have release digests; add monthly for the other digests"
    if "weekly" not in schedules and config.weekday != Config().weekday:
        yield "weekday", "does nothing without schedule: weekly"
    if schedules <= {"weekly", "release"} and config.day != Config().day:
        yield "day", "does nothing for weekly and release digests; weekday sets the day of the week"
    if config.post_as != "discussion" and config.category != Config().category:
        yield "category", "does nothing without post_as: discussion"


def resolve(organization: ConfigFile | None, repository: ConfigFile | None) -> Config:
    """Raises ConfigError if the repository's file asks for organization digests and there is no hub."""
    values = dict(organization.values) if organization else {}
    if repository:
        values.pop("teams", None)  # the organisation's teams are posted in the hub
    for key, value in (repository.values if repository else {}).items():
        if key not in ORGANIZATION_ONLY:
            values[key] = values.get(key, {}) | value if key in _NESTED else value
    if "themes" in values:
        values["themes"] = {heading: terms for heading, terms in values["themes"].items() if terms}
    config = Config.model_validate(values)
    _check_hub(config, repository.lines if repository else {})
    return config


def read_file(path: Path | str, *, organization: bool = True) -> ConfigFile:
    try:
        with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
            return parse(file.read(MAX_BYTES + 1), organization=organization)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None


def load_file(path: Path | str | None) -> Config:
    return resolve(read_file(path) if path else None, None)


def _validated(values: dict[str, Any], lines: dict[str, int]) -> Config:
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        key = min((str(problem["loc"][0]) for problem in error.errors()), key=lambda key: lines[key])
        nearest = Vocabulary({"true": (), "false": ()}).nearest(values[key])
        expected = _EXPECTED.get(key, f'true or false; did you mean "{nearest}"?' if nearest else "true or false")
        raise ConfigError(f"{quoted(values[key])} is not {expected}", line=lines[key], key=key) from None


def _check_hub(config: Config, lines: Mapping[str, int]) -> None:
    if "organization" in config.digests and not config.hub:
        raise ConfigError(_NEEDS_HUB, line=lines.get("digests"), key="digests")
