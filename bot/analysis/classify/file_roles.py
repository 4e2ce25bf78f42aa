"""What a path is for, and whether a person wrote it."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from typing import Literal

from bot.text.globs import last_path_match, path_matcher
from bot.text.lexicon import read_table

Role = Literal["code", "test", "docs", "ci", "build", "data"]

PATH_CACHE = 1 << 13
PATCHES = (".patch", ".diff")
_PRECEDENCE: tuple[Role, ...] = ("ci", "test", "build", "docs", "data", "code")
_UNCLAIMED = _PRECEDENCE.index("code")
_ROLES = read_table("files")["roles"]
_IN_FOLDERS = {
    name: "|".join([*entry["folders"], *(f"(?<=^/){top}" for top in entry["top_folders"])])
    for name, entry in _ROLES.items()
    if "folders" in entry
}
_FOLDERS = re.compile("/(?:{})(?=/)".format("|".join(f"(?P<{name}>{own})" for name, own in _IN_FOLDERS.items())))
_NAMES = re.compile("|".join(f"(?P<{name}>{'|'.join(entry['names'])})" for name, entry in _ROLES.items()))
_EXTENSIONS = {each: _PRECEDENCE.index(name) for name in _ROLES for each in _ROLES[name].get("extensions", ())}
_GENERATED, _AUTHORED = (re.compile("|".join(read_table("files")[name])) for name in ("generated", "authored"))
_PROSE = (".md", ".mdx", ".rst")
_TEST_CLASS = re.compile(r"[a-z0-9](Tests?|IT)\.(java|kt|scala|groovy|cs|swift|php|cpp|m)$")
_NOTES_PATH = re.compile(
    r"(?:^|/)(?:(?:change(?:s|log)|history|news|whats.?new|release.?notes)[^/]*\.(?:md|rst|txt)$"
    r"|\.?(?:change(?:s|sets?|logs?)(?:\.d)?|chloggen|news(?:fragments)?|release.?notes)/)",
    re.I,
)
_TOOLS = re.compile(
    r"(?:\.\w+|scripts?|hack|dev|dev[-_]?tools|xtask|bench\w*|fuzz\w*|examples?|demos?)/|.*/bench(?:es|marks)/"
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
    return min((_PRECEDENCE.index(found.lastgroup) for found in _FOLDERS.finditer(rooted)), default=_UNCLAIMED)


@lru_cache(PATH_CACHE)
def _name_rank(name: str) -> int:
    if ("Test" in name or "IT." in name) and _TEST_CLASS.search(name):
        return _PRECEDENCE.index("test")
    name = name.lower()
    found = _NAMES.fullmatch(name)
    by_extension = _EXTENSIONS.get(name.rpartition(".")[2], _UNCLAIMED) if "." in name else _UNCLAIMED
    return min(_PRECEDENCE.index(found.lastgroup), by_extension) if found else by_extension


def is_backstage(path: str) -> bool:
    """Whether it lies where users never look."""
    return role(path) in ("ci", "test", "docs") or bool(_TOOLS.match(path))


@lru_cache(PATH_CACHE)
def looks_generated(path: str) -> bool:
    rooted = f"/{path.lower()}"
    return bool(_GENERATED.search(rooted)) and not _AUTHORED.search(rooted)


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
    lines = (text.strip() for text in gitattributes.removeprefix("\ufeff").splitlines() if len(text) <= _LONGEST_LINE)
    every = (
        (glob, None if found["sign"] == "!" else not found["sign"] and found["value"] != "false")
        for line in filter(None, map(_ATTRIBUTE_LINE.match, lines))
        if not (glob := line["quoted"] or line["bare"]).endswith("/")
        for found in _ATTRIBUTE.finditer(line["attributes"])
        if found["name"] == name
    )
    rules = list(islice(every, MAX_RULES))
    # Unlike in .gitignore, matching a folder does not match its files: a mark ties the glob to the path's end.
    last_match = last_path_match([glob if glob.endswith("/**") else f"{glob}\0" for glob, _ in rules])
    return lambda path: None if (index := last_match(f"{path}\0")) is None else rules[index][1]


@lru_cache(64)
def ignore_matcher(globs: tuple[str, ...]) -> Matcher:
    return lru_cache(PATH_CACHE)(path_matcher(globs)) if globs else lambda _: False
