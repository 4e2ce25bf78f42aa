"""Recorded changes with their facts. They are made on first need, and again when their version no longer fits."""

import hashlib
import logging
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import Connection

from bot.analysis.change_facts import Rules, analyse
from bot.domain.change import Change
from bot.domain.facts import Facts
from bot.resources import code_version
from bot.store import change_queries
from bot.store.changes import LeanRow, files_in, to_change

Detail = Literal["facts", "files", "all"]
"""How much of each change to load. A month end of a large organisation has no room for descriptions."""

_log = logging.getLogger(__name__)
_SAVED_AT_ONCE = 50
"""On SQLite, webhooks wait while these are written."""
_LIKELY_QUOTED = 0.5
"""The importance from which a quotation is found ahead of the month end. Any other is found when a digest uses it."""
_LEFT_OUT: dict[str, Any] = {"body": "", "files": []}
_WORTH_COMPACTING = change_queries.BATCH // 2
_DECODER = msgspec.msgpack.Decoder(tuple[dict[str, Any], Facts])


class Origin(NamedTuple):
    """A repository, as far as the facts of its changes depend on it."""

    name: str
    rules: Rules


class Record(NamedTuple):
    row: LeanRow
    details: dict[str, Any]
    facts: Facts | None
    """None where the analysis failed. The digest then meets the same error, and lists the change plainly."""


def load_records(
    connection: Connection, origins: Mapping[int, Origin], rows: Sequence[LeanRow], detail: Detail
) -> list[Record]:
    made = analyse_outdated(connection, origins, rows)
    current = [made.get(row.id, row) for row in rows]
    texts = change_queries.texts_of(connection, (row.id for row in current if detail != "facts" or not row.analysis))
    records = []
    for row in current:
        details, facts = _DECODER.decode(row.analysis) if row.analysis else ({}, None)
        if row.id in texts:
            whole = texts[row.id].parsed()
            details = details | {"files": whole["files"]} if facts and detail == "files" else whole
        if facts and facts.headline.text == details["title"]:
            details["title"] = facts.headline.text  # One copy serves both.
        records.append(Record(row, details, _compact(facts) if facts and len(rows) >= _WORTH_COMPACTING else facts))
    return records


def _compact(facts: Facts) -> Facts:
    """Many changes have the same skills and the same reason for their kind, and can hold one copy of them."""
    skills, reason = _first_equal(facts.footprint.skills), sys.intern(facts.kind_reason)
    return replace(facts, kind_reason=reason, footprint=replace(facts.footprint, skills=skills))


@lru_cache(1 << 12)
def _first_equal(skills: tuple[tuple[str, str], ...]) -> tuple[tuple[str, str], ...]:
    return skills


def body_of(connection: Connection, ids: Mapping[str, tuple[int, str]], change: Change) -> str:
    texts = change_queries.texts_of(connection, [ids[change.id]]).values()
    return next((each.parsed()["body"] for each in texts), "")


def with_whole_stacks(
    connection: Connection, changes: Sequence[Change], ids: Mapping[str, tuple[int, str]]
) -> list[Change]:
    """A pull request holds those that were merged into its branch, so its facts are made anew without their lines."""
    hosts = {change.part_of for change in changes if change.part_of}
    stacked = {ids[change.id] for change in changes if change.part_of or change.number in hosts}
    whole = {id_: texts.parsed() for id_, texts in change_queries.texts_of(connection, stacked).items()}
    return [
        replace(change, body=details["body"], files=files_in(details), facts=None)
        if (details := whole.get(ids[change.id]))
        else change
        for change in changes
    ]


def analyse_outdated(
    connection: Connection, origins: Mapping[int, Origin], rows: Sequence[LeanRow]
) -> dict[tuple[int, str], LeanRow]:
    """Returns the rows that it had to analyse, as they are now stored."""
    outdated = [row for row in rows if row.analysis_version != _version(row, origins[row.id[0]])]
    texts = change_queries.texts_of(connection, (row.id for row in outdated))
    made: dict[tuple[int, str], LeanRow] = {}
    for start in range(0, len(outdated), _SAVED_AT_ONCE):
        some: list[LeanRow] = []
        for repo_id, own in groupby(outdated[start : start + _SAVED_AT_ONCE], lambda row: row.id[0]):
            some += _analysed([(row, texts[row.id].parsed()) for row in own], origins[repo_id])
        change_queries.save_analyses(connection, ((row, texts[row.id]) for row in some))
        made.update({row.id: row for row in some})
    return made


def _analysed(rows: Sequence[tuple[LeanRow, dict[str, Any]]], origin: Origin) -> Iterator[LeanRow]:
    """The rest of the details are stored beside the facts, so that a digest reads one column."""
    changes = [to_change(row, details, origin.name, {}) for row, details in rows]
    found = iter(analyse([each for each in changes if not each.problem], origin.rules, _LIKELY_QUOTED))
    for (row, details), change in zip(rows, changes, strict=True):
        facts = change.problem or next(found)
        try:
            stored = None if isinstance(facts, str) else msgspec.msgpack.encode((details | _LEFT_OUT, facts))
        except (UnicodeError, OverflowError) as error:
            stored, facts = None, type(error).__name__
        problem = facts if isinstance(facts, str) else None
        if problem != change.problem:
            _log.warning("no analysis of %s can be stored: %s", change.id, problem)
        yield row._replace(analysis=stored, analysis_version=_version(row, origin), problem=problem)


def _version(row: LeanRow, origin: Origin) -> str:
    """It need not cover the details, since whatever alters them deletes the analysis."""
    own = row.number, row.sha, row.branch, row.changelog_lines or ()
    return hashlib.sha256(ascii((code_version(), origin.name, origin.rules.checksum, own)).encode()).hexdigest()[:20]
