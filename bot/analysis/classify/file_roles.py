"""What a path is for. Folders and names are judged apart, since both repeat far more often than paths."""

import re
from functools import cache, lru_cache
from typing import Literal

from bot.text.word_lists import read_table

Role = Literal["code", "test", "docs", "ci", "build", "data"]

PATH_CACHE = 1 << 13
_PRECEDENCE: tuple[Role, ...] = ("ci", "test", "build", "docs", "data", "code")
_UNCLAIMED = _PRECEDENCE.index("code")
_PROSE = (".md", ".mdx", ".rst")
_TEST_CLASS = re.compile(r"[a-z0-9](Tests?|IT)\.(java|kt|scala|groovy|cs|swift|php|cpp|m)$")
_NOTES_PATH = re.compile(
    r"(?:^|/)(?:(?:change(?:s|log)|history|news|whats.?new|release.?notes)[^/]*\.(?:md|rst|txt)$"
    r"|\.?(?:change(?:s|sets?|logs?)(?:\.d)?|chloggen|news(?:fragments)?|release.?notes)/)",
    re.I,
)
_TOOLS = re.compile(
    r"(?:\.\w+|scripts?|hack|dev|dev[-_]?tools|xtask|bench\w*|fuzz\w*|examples?)/|.*/bench(?:es|marks)/"
)
_NOT_OURS = re.compile(r"(?:^|/)(?:vendor|node_modules|third.party|tests?|testdata|fixtures)/")


@lru_cache(PATH_CACHE)
def role(path: str) -> Role:
    folder, _, name = path.rpartition("/")
    by_folder, by_name = _folder_rank(folder), _name_rank(name)
    if name.endswith(_PROSE) and (_PRECEDENCE[by_folder] != "test" or name == "README.md"):
        return "docs"
    return _PRECEDENCE[min(by_folder, by_name)]


@lru_cache(PATH_CACHE)
def is_notes_file(path: str) -> bool:
    """A changelog, a page of release notes or a news fragment."""
    return bool(_NOTES_PATH.search(path)) and not _NOT_OURS.search(path)


@lru_cache(PATH_CACHE)
def _folder_rank(folder: str) -> int:
    rooted = f"/{folder.lower()}/"
    return min((_PRECEDENCE.index(found.lastgroup) for found in _folders().finditer(rooted)), default=_UNCLAIMED)


@lru_cache(PATH_CACHE)
def _name_rank(name: str) -> int:
    if ("Test" in name or "IT." in name) and _TEST_CLASS.search(name):
        return _PRECEDENCE.index("test")
    name = name.lower()
    found = _names().fullmatch(name)
    by_extension = _extensions().get(name.rpartition(".")[2], _UNCLAIMED) if "." in name else _UNCLAIMED
    return min(_PRECEDENCE.index(found.lastgroup), by_extension) if found else by_extension


@cache
def _folders() -> re.Pattern[str]:
    groups = {
        name: [*entry["folders"], *(f"(?<=^/){top}" for top in entry["top_folders"])]
        for name, entry in read_table("files")["roles"].items()
        if "folders" in entry
    }
    return re.compile(f"/(?:{_named_groups(groups)})(?=/)")


@cache
def _names() -> re.Pattern[str]:
    return re.compile(_named_groups({name: entry["names"] for name, entry in read_table("files")["roles"].items()}))


@cache
def _extensions() -> dict[str, int]:
    roles = read_table("files")["roles"]
    return {extension: _PRECEDENCE.index(name) for name in roles for extension in roles[name].get("extensions", ())}


def _named_groups(groups: dict[str, list[str]]) -> str:
    return "|".join(f"(?P<{name}>{'|'.join(patterns)})" for name, patterns in groups.items())


def is_backstage(path: str) -> bool:
    """Whether it lies where users never look."""
    return role(path) in ("ci", "test", "docs") or bool(_TOOLS.match(path))
