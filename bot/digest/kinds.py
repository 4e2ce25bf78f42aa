"""The kind of a change, with the reason for it."""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from bot.config.model import Kind
from bot.digest.change import FileChange
from bot.digest.conventions import Verdict, from_labels, from_title, split_title
from bot.digest.files import role

__all__ = ["Verdict", "classify"]

_ONLY: dict[str, Kind] = {"ci": "ci", "test": "test", "docs": "docs", "build": "build"}
_WORDS: dict[Kind, str] = {
    "fix": r"(fix|correct|handle|avoid|prevent)",
    "feature": r"(add|support|implement|introduce|enable|allow|new)",
    "refactor": r"(refactor|move|rename|simplify|remove|clean)",
    "perf": r"(optimi[sz]e|speed|tune)",
}


def classify(
    title: str,
    body: str = "",
    labels: Sequence[str] = (),
    files: Sequence[FileChange] = (),
    *,
    extra_labels: Mapping[Kind, Sequence[str]] = MappingProxyType({}),
) -> Verdict:
    parts = split_title(title)
    if verdict := from_labels(labels, extra_labels) or from_title(parts):
        return verdict
    roles = {role(file.path) for file in files}
    if len(roles) == 1 and (kind := _ONLY.get(roles.pop())):
        return Verdict(kind, f"only {kind} files changed")
    for kind, pattern in _WORDS.items():
        if re.match(pattern, parts.text, re.I):
            return Verdict(kind, "first word of the title")
    return Verdict("chore", "nothing says otherwise")
