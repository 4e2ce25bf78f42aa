"""Who owns which paths, as GitHub reads a CODEOWNERS file."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from bot.text.globs import last_path_match

PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
"""The first that exists counts."""
_END = "\x03"
"""Put after a path, so that a glob which ends in it cannot match a folder."""
_WORD = re.compile(r"(?:\\.|\S)+")


def owners_in(text: str) -> set[str]:
    return {owner for _, owners in _rules(text) for owner in owners}


def is_same_owner(typed: str, owner: str) -> bool:
    return typed.removeprefix("@").casefold() == owner.removeprefix("@").casefold()


def owned_by(owner: str, text: str) -> Callable[[str], bool]:
    owners_of = _compiled(text)
    return lambda path: any(is_same_owner(owner, each) for each in owners_of(path))


@lru_cache(maxsize=64)
def _compiled(text: str) -> Callable[[str], list[str]]:
    """Gives a path's owners. The last rule that matches decides, even one that names nobody."""
    globs = [(glob, owners) for pattern, owners in _rules(text) for glob in _globs_of_files(pattern)]
    last_match = last_path_match([glob for glob, _ in globs])
    return lambda path: [] if (place := last_match(path + _END)) is None else globs[place][1]


def _globs_of_files(pattern: str) -> Iterator[str]:
    """In .gitignore a file's match outranks a folder's, and `docs/*` takes in deeper folders. Here neither holds."""
    name = pattern.rstrip("/")
    anchored = name if "/" in name or not name else f"**/{name}"
    if not pattern.endswith("/"):
        yield anchored + _END
    if not pattern.endswith("/*"):
        yield f"{anchored}/**"


def _rules(text: str) -> list[tuple[str, list[str]]]:
    rules = []
    for line in text.removeprefix("\ufeff").splitlines():
        words = _WORD.findall(re.split(r"(?:^|\s)#", line, maxsplit=1)[0])
        # Unlike .gitignore, the file has no negation and no ranges: brackets stand for themselves.
        if words and not words[0].startswith("!"):
            rules.append((re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", words[0]), words[1:]))
    return rules
