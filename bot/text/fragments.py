"""The notes that one change writes about itself, in a news fragment or a changelog, as `[Heading] text`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from bot.domain.change import FileChange
from bot.text.changelogs import CHANGE_DIRECTIVE, find_changelog, read_changelog, split_entry
from bot.text.descriptions import read_description
from bot.text.lexicon import read_table
from bot.text.titles import spelling

MOST_LINES_OF_ONE_CHANGE = 6
"""A change that adds more is writing the notes of a release, and they are not about it."""
MOST_FILES_OF_ONE_CHANGE = 6
_MOST_ADDED_LINES = 60
_DEEPEST_OF_MANY = 3

_NOTES_PATH = re.compile(
    r"change-?logs?|release[-_]?notes?|releases?\b|whats[-_]?new|relnotes|news|changes|history"
    r"|chloggen|unreleased|upgrad(?:e|ing)|migrat(?:e|ion|ing)(?!s)"
)
_PAGE_SUFFIXES = (".md", ".mdx", ".rst", ".txt", ".adoc")
_DATA_SUFFIXES = (".yaml", ".yml", ".json")
_FRAGMENT_FOLDER = re.compile(
    r"\.?(?:change(?:log)?s?(?:\.d|_unreleased)?|changeset|chloggen|news(?:\.d|_?fragments)?|upcoming_changes"
    r"|unreleased|release[-_]?notes|migration[-_]guides)",
    re.I,
)
_NO_FRAGMENT = re.compile(
    r"^(?:readme|template|index|config|pre\.json|header|(?:current|next|unreleased|pending)\.|[_.])|\d[.-]\d+[.-]\w",
    re.I,
)
_FRONT_MATTER = re.compile(r"---\n(.{0,2000}?)\n---\n", re.S)
_TYPED_BLOCK = re.compile(r"^```release-note: ?([\w-]{1,30}) *\n(.*?)(?:^```|\Z)", re.S | re.M)
_TYPE_OF_A_PAGE = {"migrationguides": "upgrade", "releasenotes": "highlight"}
_TYPE_KEYS = ("change_type", "kind", "type")
_TEXT_KEYS = ("note", "body", "summary", "title", "message", "description")
_SHORT_FRAGMENT = 1000
_LONGEST_FRAGMENT = 10_000
_ENOUGH_TO_RECOGNISE = 30


def may_hold_notes(path: str) -> bool:
    return bool(_NOTES_PATH.search(path.lower()))


@lru_cache(1 << 14)
def is_fragment(path: str) -> bool:
    """Whether it is a file that holds the news of one change, as towncrier, Changesets or reno keep them."""
    *folders, name = path.split("/")
    if not any(map(_FRAGMENT_FOLDER.fullmatch, folders[-3:])) or _NO_FRAGMENT.search(name) or find_changelog([name]):
        return False
    return name.endswith(_PAGE_SUFFIXES + _DATA_SUFFIXES) or name.startswith("+") or name.partition(".")[0].isdigit()


def notes_files(files: Iterable[FileChange]) -> list[str]:
    """The changelogs and new fragments in which a change may have written about itself."""
    written = [
        file.path
        for file in files
        if 0 < file.added <= _MOST_ADDED_LINES and may_hold_notes(file.path)
        if (not file.deleted if is_fragment(file.path) else find_changelog([file.path]))
    ]
    if written[MOST_FILES_OF_ONE_CHANGE:]:  # so many, deep in the tree, came with a vendored library
        written = [path for path in written if path.count("/") <= _DEEPEST_OF_MANY]
    return written[:MOST_FILES_OF_ONE_CHANGE]


def lines_added(added: Mapping[str, str], changelog: Sequence[str]) -> tuple[str, ...]:
    """The notes that one change wrote about itself.

    `added` has the lines that it added to each file, and `changelog` the entries that the changelog gained that month.
    """
    lines = [line for path, text in added.items() if is_fragment(path) for line in fragment_lines(path, text)]
    written = spelling("".join(text for path, text in added.items() if not is_fragment(path)))
    if written:
        lines += [line for line in changelog if spelling(split_entry(line)[1])[:_ENOUGH_TO_RECOGNISE] in written]
    return tuple(lines) if len(lines) <= MOST_LINES_OF_ONE_CHANGE else ()


def fragment_lines(path: str, text: str) -> tuple[str, ...]:
    """A fragment that is named for a number cites it. One that is a link to another holds only a file's name."""
    text = "\n".join(text[:_LONGEST_FRAGMENT].removeprefix("\ufeff").splitlines()) + "\n"
    name = path.rpartition("/")[2].partition(".")[0]
    cited = f" (#{name})" if name.isdigit() and len(name) < len("20250901") else ""
    typed = _data_entries(text) if path.endswith(_DATA_SUFFIXES) else _page_entries(path, text)
    return tuple(
        f"[{_heading(kind)}] {first.text}{cited}"
        for kind, said in typed
        for first in read_description(said).passages[:1]
        if " " in first.text or not first.text.isascii()
    )


def _page_entries(path: str, text: str) -> list[tuple[str, str]]:
    """Each entry's type and text."""
    if blocks := _TYPED_BLOCK.findall(text):
        return blocks
    if directive := CHANGE_DIRECTIVE.search(text):
        return [(directive["fields"], text[directive.end() :])]
    folder = PurePosixPath(path).parent.name
    front = _FRONT_MATTER.match(text)
    stated = _mapping(front[1]) if front else {}
    if kind := _TYPE_OF_A_PAGE.get(spelling(folder)):
        return _titled_page(kind, stated)
    if front:
        return [(" ".join(each for each in stated.values() if each in ("major", "breaking")), text[front.end() :])]
    if headed := [
        (entry.heading, entry.text) for entry in read_changelog(text) if _heading(entry.heading) != "Changes"
    ]:
        return headed
    # Before the first dot is a free name, such as `+removed-items`.
    kind = f"{folder} {path.rpartition('/')[2].partition('.')[2]}"
    return [("breaking" if read_description(text).is_breaking else kind, text)]


def _titled_page(kind: str, stated: Mapping[str, object]) -> list[tuple[str, str]]:
    """A whole page on one piece of work. It lists its pull requests, unlike a page on a whole release."""
    title, numbers = stated.get("title"), stated.get("pull_requests")
    if not (isinstance(title, str) and isinstance(numbers, list)):
        return []
    cited = ", ".join(f"#{number}" for number in numbers if isinstance(number, str) and number.isdigit())
    return [(kind, f"{title} ({cited})" if cited else title)]


def _data_entries(text: str) -> list[tuple[str, str]]:
    """One typed entry, or as in reno a list of entries under each type."""
    fields = _mapping(text)
    kind, said = (next((fields[key] for key in keys if key in fields), "") for keys in (_TYPE_KEYS, _TEXT_KEYS))
    # As chloggen will write it in the changelog, so that the two are known for one entry.
    scope = f"`{fields['component']}`: " if "change_type" in fields and fields.get("component") else ""
    if said:
        return [(kind, scope + said)] if isinstance(kind, str) and isinstance(said, str) else []
    lists = ((kind, each) for kind, each in fields.items() if isinstance(each, list))
    return [(kind, said) for kind, each in lists for said in each[:MOST_LINES_OF_ONE_CHANGE] if isinstance(said, str)]


def _mapping(text: str) -> dict[str, object]:
    import yaml  # Slow to import, and few projects have such fragments.

    # The compiled loader is ten times as quick, but deep nesting would overflow its stack.
    loader = yaml.CBaseLoader if yaml.__with_libyaml__ and len(text) <= _SHORT_FRAGMENT else yaml.BaseLoader
    try:
        found = yaml.load(text, loader)
    except (yaml.YAMLError, RecursionError, UnicodeError):
        return {}
    return found if isinstance(found, dict) else {}


def _heading(kind: str) -> str:
    words = set(re.findall(r"[a-z]+", kind.lower()))
    headings: dict[str, str] = read_table("words")["headings_of_fragments"]
    return next((name for name, types in headings.items() if words.intersection(types.split())), "Changes")
