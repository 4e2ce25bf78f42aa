"""What analysis found in one change alone. With these, a digest needs neither its description nor its files."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from bot.config.digest_yml import Kind

Routine = Literal["release", "translation", "dependency"]
Reference = tuple[str, int]
"""A repository's name in lower case, and a number in it."""


class _Stored(Struct, frozen=True, array_like=True, gc=False):
    """A month end decodes these by the hundred thousand. None refers back to its change."""


class Headline(_Stored, frozen=True):
    """The words that stand for a change: its title without tags, or something better where the title says nothing."""

    text: str
    tags: tuple[str, ...] = ()
    """The parts of the project that the title names in front, outermost first."""
    vague: bool = False
    """Nothing says what was done, so the text only says where."""
    described: bool = False
    """The text comes from the description."""


class Footprint(_Stored, frozen=True):
    """What its files show."""

    additions: int = 0
    deletions: int = 0
    generated_lines: int = 0
    main_files: tuple[tuple[str, int], ...] = ()
    """The largest few that a person wrote, with their added lines."""
    languages: Mapping[str, int] = {}
    """Lines by language."""
    skills: tuple[tuple[str, str], ...] = ()
    """Each skill, once for each cue that shows it."""
    backstage: bool = False
    """Whether all of them are tests, CI, documentation, benchmarks or the project's own scripts."""


class Security(_Stored, frozen=True):
    """For a change that may concern a security fault."""

    declared: bool
    """Whether it says that it fixes one. Otherwise it only mentions one, which is reason enough not to quote it."""
    advisories: tuple[str, ...] = ()
    """Those that it says it fixes."""
    embargoed: bool = False


class RevertClaim(_Stored, frozen=True):
    """For a change that may undo or restore another."""

    stated: tuple[str, ...]
    """What follows each `Reverts` in its description."""
    is_partial: bool
    deleted: tuple[tuple[str, int], ...]
    """The lines that it deleted from each file."""


class Facts(_Stored, frozen=True):
    kind: Kind
    kind_reason: str
    headline: Headline
    footprint: Footprint
    is_ignored: bool = False
    """Whether it touches only ignored paths."""
    importance: float = 0.0
    """From 0 to 1. At about 0.5 a maintainer would list the change, and near 1 would lead with it."""
    for_users: bool = False
    routine: Routine | None = None
    dependency: str | None = None
    """What a dependency update updated."""
    quote: str | None = None
    """What `quote_of` found, if that was asked in advance."""
    is_measured: bool = False
    """Whether it reports a measured gain."""
    declares_fix: bool = False
    declares_ai: bool = False
    declares_breaking: bool = False
    breaking_quote: str | None = None
    security: Security | None = None
    theme: str | None = None
    """The configured one that it matches."""
    areas: tuple[str, ...] = ()
    """The parts of the project that its tags, labels or package folder name."""
    tickets: tuple[str, ...] = ()
    continues: tuple[Reference, ...] = ()
    """The issue that it is progress on, and the pull request that it follows up."""
    copied_from: tuple[str, ...] = ()
    """The numbers and commits that it says it is a backport of."""
    revert: RevertClaim | None = None
    text_checksum: str = ""
    """Of its title, description and changelog lines."""
