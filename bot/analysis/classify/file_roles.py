"""What a path is for, and whether a person wrote it."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import Literal

from bot.text.globs import last_path_match, path_matcher
from bot.text.lexicon import read_table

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
Matcher = Callable[[str], bool]
MAX_RULES = 2000
_LONGEST_LINE = 2048  # as in git
_ATTRIBUTE_LINE = re.compile(r'(?:"(?P<quoted>[^"]+)"|(?P<bare>[^\s#!]\S*))\s(?P<attributes>.*)')
_ATTRIBUTE = re.compile(r"(?<!\S)(?P<sign>[-!]?)linguist-(?P<name>generated|vendored)(?:=(?P<value>\S*))?(?!\S)")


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


@lru_cache(PATH_CACHE)
def looks_generated(path: str) -> bool:
    rooted = f"/{path.lower()}"
    return bool(_patterns("generated").search(rooted)) and not _patterns("authored").search(rooted)


@cache
def _patterns(name: str) -> re.Pattern[str]:
    return re.compile("|".join(read_table("files")[name]))


@lru_cache(64)
def generated_matcher(gitattributes: str) -> Matcher:
    """For generated, vendored and lock files: by `.gitattributes`, and else by the built-in patterns."""
    if "linguist-" not in gitattributes:
        return looks_generated
    attributes = [_attribute_reader(gitattributes, name) for name in ("generated", "vendored")]

    @lru_cache(PATH_CACHE)
    def is_generated(path: str) -> bool:
        stated = [value for value_for in attributes if (value := value_for(path)) is not None]
        return any(stated) if stated else looks_generated(path)

    return is_generated


def _attribute_reader(gitattributes: str, name: str) -> Callable[[str], bool | None]:
    rules = list(islice(_attribute_rules(gitattributes, name), MAX_RULES))
    # Unlike in .gitignore, matching a folder does not match its files: a mark ties the glob to the path's end.
    last_match = last_path_match([glob if glob.endswith("/**") else f"{glob}\0" for glob, _ in rules])
    return lambda path: None if (index := last_match(f"{path}\0")) is None else rules[index][1]


def _attribute_rules(gitattributes: str, name: str) -> Iterator[tuple[str, bool | None]]:
    for text in gitattributes.removeprefix("\ufeff").splitlines():
        line = _ATTRIBUTE_LINE.match(text.strip()) if len(text) <= _LONGEST_LINE else None
        if not line or (glob := line["quoted"] or line["bare"]).endswith("/"):
            continue
        for found in _ATTRIBUTE.finditer(line["attributes"]):
            if found["name"] == name:
                yield glob, None if found["sign"] == "!" else not found["sign"] and found["value"] != "false"


@lru_cache(64)
def ignore_matcher(globs: tuple[str, ...]) -> Matcher:
    return lru_cache(PATH_CACHE)(path_matcher(globs)) if globs else lambda _: False
