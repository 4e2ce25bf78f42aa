"""Matches the globs of digest.yml, `.gitattributes` and CODEOWNERS. No glob can make a match backtrack."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING

from bot.batches import batches

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_CHARACTERS_AT_ONCE = 1000
"""RE2 refuses a set of patterns that outgrows its memory budget."""
_LONGEST_GLOB = 300


def matches_name(name: str, globs: Iterable[str]) -> bool:
    """As a shell does, except that `*` also matches `/`. `fnmatch` never retries a star that it has passed."""
    return any(fnmatchcase(name, glob) for glob in globs)


def selects_repository(name: str, globs: Sequence[str]) -> bool:
    """A glob may leave out the owner, and one that begins with `!` excludes."""
    wanted, unwanted = _split_by_sign([glob.casefold() for glob in globs])
    spellings = name.casefold(), name.casefold().rpartition("/")[2]
    is_wanted = any(matches_name(each, wanted) for each in spellings) or bool(unwanted and not wanted)
    return is_wanted and not any(matches_name(each, unwanted) for each in spellings)


def path_selector(globs: Sequence[str]) -> Callable[[str], bool]:
    """As `path_matcher`, except that a plain name is the one at the top, and that `!` excludes in any order."""
    wanted, unwanted = _split_by_sign(globs)
    is_wanted = path_matcher(list(map(_from_the_top, wanted or ["*"])))
    is_unwanted = path_matcher(list(map(_from_the_top, unwanted)))
    return lambda path: is_wanted(path) and not is_unwanted(path)


def is_valid_path(glob: str) -> bool:
    """For `path_selector`."""
    plain = glob.removeprefix("!")
    return bool(plain.strip()) and ".." not in plain.split("/") and _is_valid(_from_the_top(plain))


def _split_by_sign(globs: Sequence[str]) -> tuple[list[str], list[str]]:
    return [glob for glob in globs if not glob.startswith("!")], [glob[1:] for glob in globs if glob.startswith("!")]


def _from_the_top(glob: str) -> str:
    glob = glob.removeprefix("./")
    if glob in ("", ".", "/"):
        return "*"
    return glob if re.search(r"^/|[*?\[]", glob) else f"/{glob.rstrip('/')}"  # to git, a submodule is a file


def path_matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    """As in `.gitignore`."""
    last_match = last_path_match(globs)
    return lambda path: (index := last_match(path)) is not None and not globs[index].startswith("!")


def last_path_match(globs: Sequence[str]) -> Callable[[str], int | None]:
    """Finds the place of the `.gitignore` pattern that decides a path. As in git, a malformed one matches nothing."""
    valid = (place for place, glob in enumerate(globs) if _is_valid(glob))
    runs = batches(valid, lambda place: len(globs[place]), _CHARACTERS_AT_ONCE)
    specs = [(batch, _compiled([globs[place] for place in batch])) for batch in reversed(runs) if batch]

    def last_match(path: str) -> int | None:
        encodable = path.encode(errors="replace").decode()
        for batch, spec in specs:
            if (index := spec.check_file(encodable).index) is not None:
                return batch[index]
        return None

    return last_match


def _is_valid(glob: str) -> bool:
    import re2

    try:
        return len(glob) <= _LONGEST_GLOB and any(each.include is not None for each in _compiled([glob]).patterns)
    except (ValueError, re.error, re2.error):
        return False


def _compiled(globs: Sequence[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # Slow to import, and most repositories have no globs.

    return GitIgnoreSpec.from_lines(globs, backend="re2")


CODEOWNERS_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
"""The first that exists counts."""
_END = "\x03"
"""Put after a path, so that a glob which ends in it cannot match a folder."""
_WORD = re.compile(r"(?:\\.|\S)+")


def owners_in(text: str) -> set[str]:
    return {owner for _, owners in _rules(text) for owner in owners}


def is_same_owner(typed: str, owner: str) -> bool:
    return typed.removeprefix("@").casefold() == owner.removeprefix("@").casefold()


def owned_by(owner: str, text: str) -> Callable[[str], bool]:
    owners_of = _owners_by_path(text)
    return lambda path: any(is_same_owner(owner, each) for each in owners_of(path))


@lru_cache(maxsize=64)
def _owners_by_path(text: str) -> Callable[[str], list[str]]:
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
