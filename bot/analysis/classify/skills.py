"""The languages and skills that some work shows, each with the changes behind it."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise

from bot.analysis.classify.file_roles import PATH_CACHE, role
from bot.analysis.classify.kinds import TITLE_LIMIT, from_revert, is_worded_as, kind_of_tag
from bot.analysis.digest import Entry, Evidence
from bot.domain.change import FileChange
from bot.groups import grouped
from bot.text.lexicon import read_table
from bot.text.titles import read_title

DEPENDENCIES = "Dependency management"
DOCUMENTATION = "Documentation"
FAIR_SHARE = 0.25
# Most features come with tests and docs; those are the skill shown only when they are nearly all of the change.
ROLE_SHARE = {"ci": 0.4, "test": 0.85, "docs": 0.7}
# In a large body of work, one change in this many is needed, so that a stray word makes no skill.
CHANGES_PER_WITNESS = 40
MOST_WITNESSES = 4

Cue = tuple[str, str]
"""A list of the vocabulary (such as "terms") and a word in it."""

_WORD = re.compile(r"[a-z0-9]+")
_ABOUT_DOCS = re.compile(r"document |(add|fix|improve|update) (the )?(doc|docs|docstrings?|documentation)\b", re.I)
_SHAPING = frozenset(["feat", "add", "new", "introduce", "expose", "redesign", "stabilize", "deprecate"])
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SHARE_OF_NAMED_PROSE = 0.2
_HEADER = "C or C++"
_TEMPLATE_SUFFIXES = (".in", ".tpl", ".tmpl")


def skills(work: Sequence[Entry]) -> tuple[Evidence, ...]:
    """The best-backed first. A skill's weight is its number of changes."""
    cues = grouped((name, (entry.id, cue)) for entry in work for name, cue in entry.facts.footprint.skills)
    backing = {name: _backing(grouped(own), len(work)) for name, own in cues.items()}
    found = [Evidence(name, len(ids), ids) for name, ids in backing.items() if ids]
    return tuple(sorted(found, key=lambda skill: (-skill.weight, skill.name)))


def is_specific(skill: str) -> bool:
    """Testing, documentation and the like are part of most work."""
    return skill != DEPENDENCIES and "role" not in read_table("skills")[skill]


def _backing(cues_by_change: Mapping[str, Sequence[str]], all_changes: int) -> tuple[str, ...]:
    """The changes behind one skill, or none when together they are too little."""
    firm = {change: cues for change, cues in cues_by_change.items() if cues[1:] or not cues[0].startswith("hints:")}
    every = {tuple(cue.split(":", 1)) for cues in firm.values() for cue in cues}
    sources, words = {source for source, _ in every}, {word for _, word in every}
    is_one_hinted_change = len(firm) == 1 and sources == {"hints"}
    # However often it recurs, in titles or in paths, one word may mean something else in this project.
    is_one_word = len(words) == 1 and sources.isdisjoint(("files", "role"))
    is_enough = len(firm) >= min(1 + all_changes // CHANGES_PER_WITNESS, MOST_WITNESSES)
    return tuple(firm) if is_enough and not (is_one_hinted_change or is_one_word) else ()


def skill_cues(title: str, files: tuple[FileChange, ...]) -> tuple[tuple[str, str], ...]:
    """The skills that one change shows, each with a cue such as `terms:deadlock`."""
    parts, table = read_title(title := title[:TITLE_LIMIT]), read_table("skills")
    if from_revert(parts):
        return ()
    if is_worded_as("dependency", parts.rest):
        return ((DEPENDENCIES, "role:build"),)
    if _ABOUT_DOCS.match(parts.rest) or "docs" in map(kind_of_tag, parts.markers):
        return ((DOCUMENTATION, "role:docs"),)
    roles, path_cues = _shares(files)
    cues = {*_title_cues(title), *(cue for cue, share in path_cues.items() if share >= FAIR_SHARE)}
    cues |= {("role", name) for name, share in ROLE_SHARE.items() if roles[name] >= share}
    found = [
        (name, source, word)
        for source, word in cues
        for name in _index()[source, word]
        if source == "role" or sum(roles[each] for each in table[name].get("within", ["code"])) >= FAIR_SHARE
    ]
    by_files = {name for name, source, _ in found if source == "files"}
    kept = {name for name, source, _ in found if source != "hints" or table[name].get("unless") not in by_files}
    return tuple(sorted({(name, f"{source}:{word}") for name, source, word in found if name in kept}))


def _shares(files: tuple[FileChange, ...]) -> tuple[defaultdict[str, float], defaultdict[Cue, float]]:
    """Each role's and each cue's part of the change. A file weighs the root of its lines, to temper long ones."""
    roles: defaultdict[str, float] = defaultdict(float)
    cues: defaultdict[Cue, float] = defaultdict(float)
    weights = [(1 + file.added + file.deleted) ** 0.5 for file in files]
    total = sum(weights)
    for file, weight in zip(files, weights, strict=True):
        roles[role(file.path)] += weight / total
        for cue in _path_cues(file.path):
            cues[cue] += weight / total
    return roles, cues


def _title_cues(title: str) -> set[Cue]:
    words = [_singular(word) for word in _WORD.findall(title.lower())]
    cues = {("terms", text) for text in (*words, *map(" ".join, pairwise(words)))}
    cues |= {("hints", word.rstrip("0123456789") if len(word) > 3 else word) for word in words}
    if not _SHAPING.isdisjoint(words):
        cues |= {("shaped", word) for word in words}
    return _index().keys() & cues


@lru_cache(PATH_CACHE)
def _path_cues(path: str) -> frozenset[Cue]:
    if role(path) in ("test", "docs"):
        return frozenset()
    name = path.rpartition("/")[2].lower()
    cues = {("files", name), ("files", f".{name.rpartition('.')[2]}" if "." in name else name)}
    return frozenset(_index().keys() & cues).union(*map(_segment_cues, path.split("/")))


@lru_cache(PATH_CACHE)
def _segment_cues(segment: str) -> frozenset[Cue]:
    stem = segment.rpartition(".")[0] or segment
    words = {_singular(word.lower()) for word in (*_WORD.findall(stem.lower()), *_NAME_PART.findall(stem))}
    return frozenset(_index().keys() & {(source, word) for word in words for source in ("folders", "hints")})


def _singular(word: str) -> str:
    return word.removesuffix("s") if len(word) > 3 and word != "windows" else word


@cache
def _index() -> dict[Cue, list[str]]:
    index: defaultdict[Cue, list[str]] = defaultdict(list)
    for name, skill in read_table("skills").items():
        index["role", skill.get("role", "")].append(name)
        for source in ("terms", "shaped", "files", "folders", "hints"):
            for text in skill.get(source, ()):
                index[source, text if source == "files" else " ".join(map(_singular, text.split()))].append(name)
    return dict(index)


def languages(work: Sequence[Entry]) -> tuple[Evidence, ...]:
    """Most lines first. A header that came without a source takes the language of its repository's other sources."""
    written = grouped((each.change.repository, name) for each in work for name in each.facts.footprint.languages)
    of_headers = {repository: _usual_for_headers(names) or "C" for repository, names in written.items()}
    found = grouped(
        (of_headers[entry.change.repository] if name == _HEADER else name, (entry.id, count))
        for entry in work
        for name, count in entry.facts.footprint.languages.items()
    )
    each = (Evidence(name, sum(count for _, count in own), tuple(dict(own))) for name, own in found.items())
    return tuple(sorted(each, key=lambda language: (-language.weight, language.name)))


def worth_naming(found: Sequence[Evidence]) -> tuple[Evidence, ...]:
    """Most work touches some prose or configuration, which is named only as a fair part of it."""
    incidental = read_table("languages")["groups"]["incidental"]
    fair = _SHARE_OF_NAMED_PROSE * sum(one.weight for one in found)
    return tuple(one for one in found if one.name not in incidental or one.weight >= fair)


def lines_by_language(files: Sequence[FileChange]) -> dict[str, int]:
    """A header takes the language of the source with its name, or else of the change's other sources."""
    names = {file.path: _language(file.path.rpartition("/")[2]) for file in files}
    if headers := [path for path, name in names.items() if name == _HEADER]:
        by_stem = {posixpath.splitext(path)[0]: name for path, name in names.items() if path[-2:] != ".h"}
        usual = _usual_for_headers(by_stem.values()) or _HEADER
        names |= {path: _usual_for_headers([by_stem.get(path[:-2], "")]) or usual for path in headers}
    lines: defaultdict[str, int] = defaultdict(int)
    for file in files:
        lines[names[file.path]] += file.added + file.deleted
    return {name: count for name, count in lines.items() if name and count}


def _usual_for_headers(sources: Iterable[str]) -> str | None:
    votes = Counter(filter(None, map(read_table("languages")["groups"]["headers"].get, sources)))
    return max(votes, key=lambda name: (votes[name], name), default=None)


@lru_cache(PATH_CACHE)
def _language(name: str) -> str:
    table = read_table("languages")
    if name.endswith(_TEMPLATE_SUFFIXES):
        name = name.rpartition(".")[0]
    extension = posixpath.splitext(name)[1][1:].lower()
    if extension == "h":
        return _HEADER
    known: str | None = table["file_names"].get(name.lower(), table["extensions"].get(extension))
    if known is not None:
        return known
    from identify.identify import tags_from_filename  # Slow to import, and the table has the common ones.

    tags = tags_from_filename(name)
    return next((language for tag, language in table["tags"].items() if tag in tags), "")
