"""Each change's stored analysis, and the text that a digest reads only where it needs to."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import Connection, Text, bindparam, cast, func, select, update

from bot.store.changes import LeanRow
from bot.store.database import writable
from bot.store.tables import changes

_DETAILS = cast(changes.c.details, Text)
_LINES = func.coalesce(cast(changes.c.changelog_lines, Text), "")
_OF_REPOSITORY = changes.c.repository_id == bindparam("repo")
_THIS = _OF_REPOSITORY & (changes.c.key == bindparam("which"))
_SOME = select(changes.c.key, _DETAILS, _LINES).where(_OF_REPOSITORY, changes.c.key.in_(bindparam("keys")))
_SAVE = update(changes).where(_THIS, bindparam("read_details") == _DETAILS, bindparam("read_lines") == _LINES)


class Texts(NamedTuple):
    """The columns of a change that hold people's words, as the JSON that is stored."""

    details: str
    changelog_lines: str

    def parsed(self) -> dict[str, Any]:
        details: dict[str, Any] = json.loads(self.details)
        return details


def texts_of(connection: Connection, ids: Iterable[tuple[int, str]]) -> dict[tuple[int, str], Texts]:
    keys = defaultdict(list)
    for repo_id, key in ids:
        keys[repo_id].append(key)
    return {
        (repo_id, key): Texts(*texts)
        for repo_id, own in keys.items()
        for key, *texts in connection.execute(_SOME, {"repo": repo_id, "keys": own})
    }


def save(connection: Connection, analysed: Iterable[tuple[LeanRow, Texts]]) -> None:
    """Passes over a change whose texts were edited, or had a name erased, while they were analysed."""
    values = [
        {
            "repo": row.id[0],
            "which": row.id[1],
            "read_details": texts.details,
            "read_lines": texts.changelog_lines,
            "analysis": row.analysis,
            "analysis_version": row.analysis_version,
        }
        for row, texts in analysed
    ]
    with writable(connection) as writing:
        writing.execute(_SAVE, values)
