"""Which changes are a team's, and which of their files."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

from bot.analysis.change_facts import footprint
from bot.analysis.digest import Entry
from bot.analysis.repository_rules import Rules
from bot.config.digest_yml import Team
from bot.domain.change import Change, Person, Repository
from bot.history.release_tags import package_of
from bot.text.codeowners import owned_by
from bot.text.globs import path_selector, selects_repository


class TeamSelection:
    """In one repository."""

    def __init__(self, team: Team, members: frozenset[Person], repository: Repository, rules: Rules) -> None:
        self._team = team
        self._rules = rules
        self._members = members
        self._logins = {login.casefold() for login in team.members}
        self._labels = {label.casefold() for label in team.labels}
        self._path_tests: list[Callable[[str], bool]] = [lambda path: not rules.files.is_ignored(path)]
        if team.paths:
            self._path_tests.append(path_selector(team.paths))
        if team.codeowner:
            self._path_tests.append(owned_by(team.codeowner, repository.codeowners))
        self._has_path = cache(lambda path: all(test(path) for test in self._path_tests))

    def has(self, change: Change, author: Person | None) -> bool:
        if self._logins and not self._is_member(author):
            return False
        if self._labels and self._labels.isdisjoint(map(str.casefold, change.labels)):
            return False
        return not self._team.has_paths or any(self._has_path(file.path) for file in change.files)

    def narrowed(self, entry: Entry) -> Entry:
        """With only the team's files and lines."""
        if not self._team.has_paths:
            return entry
        own = tuple(file for file in entry.change.files if self._has_path(file.path))
        return replace(
            entry, facts=replace(entry.facts, footprint=footprint(replace(entry.change, files=own), self._rules))
        )

    def tags_of(self, change: Change) -> list[str]:
        """The releases that carry the team's part of it, and not those of another package that it also touched."""
        paths = [file.path for file in change.files]
        others = _folders(paths) - _folders(filter(self._has_path, paths))
        return [tag for tag in change.released_in or () if _folder_of(tag) not in others]

    def _is_member(self, author: Person | None) -> bool:
        return author is not None and (author in self._members or (author.login or "").casefold() in self._logins)


def takes_in(team: Team | None, repository: str) -> bool:
    return not (team and team.repositories) or selects_repository(repository, team.repositories)


def _folders(paths: Iterable[str]) -> set[str]:
    return {folder.casefold() for path in paths for folder in path.split("/")[:-1]}


def _folder_of(tag: str) -> str:
    return (package_of(tag) or "").rpartition("/")[2].casefold()
