"""Fetching the text of files at given commits, and who wrote each line."""

from collections.abc import Iterable

from bot.github.client import Client
from bot.history.clean_values import clean_text

_FILES_AT_ONCE = 100


async def read_texts(client: Client, node_id: str, files: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """By commit and path. The text of a file that is not there is empty."""
    wanted = list(dict.fromkeys(files))
    found = await client.for_each("Texts", node_id, [f"{commit}:{path}" for commit, path in wanted], _FILES_AT_ONCE)
    return {file: clean_text((each["found"] or {}).get("text") or "") for file, each in zip(wanted, found, strict=True)}


async def read_blame(client: Client, node_id: str, sha: str, path: str) -> list[tuple[str, str]]:
    """Each run of a file's lines, after the commit that wrote it."""
    node = await client.node("Blame", node_id, commit=sha, path=path, file=f"{sha}:{path}", can_shrink=True)
    if not node["commit"] or not node["file"]:
        return []
    lines = [f"{clean_text(line)}\n" for line in (node["file"].get("text") or "").split("\n")]
    return [
        (run["commit"]["oid"], "".join(lines[run["startingLine"] - 1 : run["endingLine"]]))
        for run in node["commit"]["blame"]["ranges"]
    ]
