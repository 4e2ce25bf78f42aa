"""Recorded changes with their facts. They are made on first need, and again when their version no longer fits."""

import hashlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import msgspec
from sqlalchemy import Connection, Row

from bot.analysis.change_facts import Rules, analyse
from bot.app.installation_config import InstallationConfig
from bot.domain.change import Change, Person
from bot.domain.facts import Facts
from bot.groups import grouped
from bot.resources import code_version
from bot.store import change_queries, people, repositories
from bot.store.change_queries import details_of
from bot.store.changes import ChangeId, LeanRow, files_in, people_in, to_change
from bot.store.rows import Repo

Detail = Literal["facts", "files", "all"]
"""How much of each change to load. A month end of a large organisation has no room for descriptions."""

_log = logging.getLogger(__name__)
_SAVED_AT_ONCE = 50
"""On SQLite, webhooks wait while these are written."""
_LEFT_OUT: dict[str, Any] = {"body": "", "files": []}
_DECODER = msgspec.msgpack.Decoder(tuple[dict[str, Any], Facts])


class Loader:
    """Of some repositories' changes, in one transaction."""

    def __init__(self, connection: Connection, installed: InstallationConfig, repos: Mapping[int, Repo]) -> None:
        self._connection, self._installed, self._repos = connection, installed, repos
        self.readings = repositories.readings_of(connection, repos)
        self._rules = {
            id_: Rules(installed.config(repo) or installed.defaults, self.readings[id_].gitattributes or "")
            for id_, repo in repos.items()
        }
        self._persons: dict[str, Person] = {}
        self.keys: dict[str, ChangeId] = {}
        """Of those that it has loaded, by id."""

    def load(self, rows: Sequence[LeanRow], detail: Detail) -> Iterator[tuple[int, Change]]:
        """Each with its repository. One whose analysis failed has no facts, and its digest meets the same error."""
        analyses = {row.id: row.analysis for row in rows} | self.analyse_outdated(rows)
        whole = details_of(self._connection, (id_ for id_ in analyses if detail != "facts" or not analyses[id_]))
        records = [(row, *_unpacked(analyses[row.id], whole.get(row.id), detail)) for row in rows]
        if unknown := {key for _, details, _ in records for key in people_in(details)} - self._persons.keys():
            self._persons |= people.by_keys(self._connection, self._installed.id, unknown)
        for row, details, facts in records:
            change = to_change(row, details, self._repos[row.id[0]].name, self._persons, facts)
            self.keys[change.id] = row.id
            yield row.id[0], change

    def with_whole_stacks(self, changes: Sequence[Change]) -> list[Change]:
        """A pull request holds those that were merged into its branch, so its facts are made anew without them."""
        hosts = {change.part_of for change in changes if change.part_of}
        stacked = {self.keys[change.id] for change in changes if change.part_of or change.number in hosts}
        whole = details_of(self._connection, stacked)
        return [
            replace(change, body=details["body"], files=files_in(details), facts=None)
            if (details := whole.get(self.keys[change.id]))
            else change
            for change in changes
        ]

    def analyse_outdated(self, rows: Sequence[LeanRow]) -> dict[ChangeId, bytes | None]:
        """Returns the analyses that it had to make."""
        made: dict[ChangeId, bytes | None] = {}
        outdated = grouped(row.id for row in rows if row.analysis_version != self._version(row.id[0], row))
        for repo_id, keys in outdated.items():
            for start in range(0, len(keys), _SAVED_AT_ONCE):
                some = change_queries.to_analyse(self._connection, repo_id, keys[start : start + _SAVED_AT_ONCE])
                analysed = dict(self._analysed(repo_id, some))
                change_queries.save_analyses(self._connection, analysed, some)
                made |= {(repo_id, key): values["analysis"] for key, values in analysed.items()}
        return made

    def _analysed(self, repo_id: int, rows: Sequence[Row[Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
        """The rest of the details are stored beside the facts, so that a digest reads one column."""
        changes = [to_change(row, row.details, self._repos[repo_id].name, {}) for row in rows]
        found = iter(analyse([each for each in changes if not each.problem], self._rules[repo_id], quoted=True))
        for row, change in zip(rows, changes, strict=True):
            facts = change.problem or next(found)
            try:
                stored = None if isinstance(facts, str) else msgspec.msgpack.encode((row.details | _LEFT_OUT, facts))
            except (UnicodeError, OverflowError) as error:
                stored, facts = None, type(error).__name__
            problem = facts if isinstance(facts, str) else None
            if problem != change.problem:
                _log.warning("no analysis of %s can be stored: %s", change.id, problem)
            yield row.key, {"analysis": stored, "analysis_version": self._version(repo_id, row), "problem": problem}

    def _version(self, repo_id: int, row: Row[Any] | LeanRow) -> str:
        """It need not cover the details, since whatever alters them deletes the analysis."""
        own = row.number, row.sha, row.branch, row.changelog_lines or ()
        decisive = code_version(), self._repos[repo_id].name, self._rules[repo_id].checksum, own
        return hashlib.sha256(ascii(decisive).encode()).hexdigest()[:20]


def _unpacked(analysis: bytes | None, whole: Any, detail: Detail) -> tuple[dict[str, Any], Facts | None]:
    if not analysis:
        return whole, None
    details, facts = _DECODER.decode(analysis)
    if whole:
        details = details | {"files": whole["files"]} if detail == "files" else whole
    if facts.headline.text == details["title"]:
        details["title"] = facts.headline.text  # One copy serves both.
    return details, facts
