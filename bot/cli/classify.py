"""`digestbot classify`: the kind of each change in a stream of JSON Lines."""

import json
import sys
from typing import Annotated

import msgspec

from bot.analysis.classify import kinds
from bot.domain.change import FileChange
from bot.errors import InputError

_Count = Annotated[int, msgspec.Meta(ge=0)] | None
_EXAMPLE = '{"title": "Add export", "labels": ["api"], "files": [["export.py", 40, 2]]}'


class _Label(msgspec.Struct):
    """A label as GitHub's API gives it."""

    name: str


class _Line(msgspec.Struct):
    title: str
    body: str | None = None
    labels: list[str | _Label] | None = None
    files: list[tuple[str, _Count, _Count]] | None = None


def classify() -> None:
    for number, raw in enumerate(sys.stdin.buffer, start=1):
        try:
            if not (text := raw.decode("utf-8-sig").strip()):
                continue
            line = msgspec.convert(json.loads(text), _Line, strict=False)
        except UnicodeDecodeError:
            raise InputError(f"line {number} is not UTF-8 text") from None
        except (ValueError, RecursionError) as error:
            cause = f"not JSON at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(f"line {number}: {cause}; give one JSON object a line, such as {_EXAMPLE}") from None
        labels = [label if isinstance(label, str) else label.name for label in line.labels or ()]
        files = [FileChange(path, added or 0, deleted or 0) for path, added, deleted in line.files or ()]
        verdict = kinds.classify(line.title, line.body or "", labels, files)
        print(json.dumps({"kind": verdict.kind, "reason": verdict.reason}), flush=True)
