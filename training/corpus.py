"""Builds a corpus from clones of projects whose maintainers tag their titles (`feat:`, `BUG:`).

python -m training.corpus OUT.jsonl.gz OWNER/NAME=CLONE...
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bot.analysis.classify.kinds import kind_of_tag
from bot.config.digest_yml import Kind
from bot.text.titles import read_title
from training.rows import Row, write_rows

BODY_LIMIT = 600
FILE_LIMIT = 30
BATCH = 50

_BOT = re.compile(r"\[bot\]|bot\b|renovate|github-actions|release-please|automation", re.I)
_ROUTINE = re.compile(r"^(revert|reland|(prepare )?release\b.*\d|v?\d+\.\d+|(bump|update) version)", re.I)
_NUMBER = re.compile(r"(\s*\(#\d+\))+$")
_TRAILER = re.compile(r"[\w-]+-(by|id|revid):|-{3,}$", re.I)


def build(name: str, clone: Path, limit: int) -> list[Row]:
    """The newest changes that a person tagged with exactly one kind, with the tags taken off."""
    rows = {row["sha"]: row for row in islice(_tagged(name, clone), limit)}
    shas = list(rows)
    batches = (shas[start : start + BATCH] for start in range(0, len(shas), BATCH))
    for batch in batches:
        for sha, *lines in (record.strip().split("\n") for record in _numstat(clone, batch).split("\0")[1:]):
            rows[sha]["files"] = [_file(line) for line in lines if line][:FILE_LIMIT]
    return [row for row in rows.values() if row["files"]]


def _numstat(clone: Path, shas: list[str]) -> str:
    """Leaves out the commits whose large files a filtered clone lacks."""
    try:
        return _log(clone, "--no-walk", "--numstat", "--format=%x00%H", *shas)
    except OSError:
        half = len(shas) // 2
        return _numstat(clone, shas[:half]) + _numstat(clone, shas[half:]) if half else ""


def _tagged(name: str, clone: Path) -> Iterator[Row]:
    seen = set()
    for record in _log(clone, "--no-merges", "--format=%x00%H%n%cs%n%an%n%s%n%b").split("\0")[1:]:
        sha, date, author, subject, body = record.split("\n", 4)
        title = _NUMBER.sub("", read_title(subject).rest)
        label = _label(subject)
        if label and title and title.lower() not in seen and not _BOT.search(author) and not _ROUTINE.match(title):
            seen.add(title.lower())
            yield Row(repo=name, sha=sha, date=date, title=title, body=_untagged(body), files=[], label=label)


def _label(subject: str) -> Kind | None:
    kinds = {kind for tag in read_title(subject).markers if (kind := kind_of_tag(tag))}
    return kinds.pop() if len(kinds) == 1 and "revert" not in kinds else None


def _untagged(body: str) -> str:
    """A squashed body lists the branch's titles, whose tags would give the label away."""
    lines = (line.strip().removeprefix("* ") for line in body.splitlines())
    return "\n".join(read_title(line).rest for line in lines if line and not _TRAILER.match(line))[:BODY_LIMIT]


def _file(line: str) -> tuple[str, int, int]:
    added, deleted, path = line.split("\t", 2)
    renamed = re.sub(r"\{[^{}]* => ([^{}]*)\}", r"\1", path).rpartition(" => ")[2].replace("//", "/")
    return renamed, int(added.replace("-", "0")), int(deleted.replace("-", "0"))


def _log(clone: Path, *arguments: str) -> str:
    command = ["git", "-C", str(clone), "-c", "core.quotePath=false", "log", *arguments]
    result = subprocess.run(command, capture_output=True)
    if result.returncode:
        raise OSError(f"{clone}: {result.stderr.decode(errors='replace').strip().splitlines()[-1]}")
    return result.stdout.decode(errors="replace")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("clones", nargs="+", metavar="OWNER/NAME=CLONE")
    parser.add_argument("--limit", type=int, default=1500, help="rows from each repository (default: 1500)")
    arguments = parser.parse_args()
    rows: list[Row] = []
    for source in arguments.clones:
        name, _, clone = source.partition("=")
        try:
            found = build(name, Path(clone or name), arguments.limit)
        except OSError as error:
            parser.error(str(error))
        print(f"{name}: {len(found)} rows", file=sys.stderr)
        rows += found
    write_rows(arguments.out, rows)


if __name__ == "__main__":
    main()
