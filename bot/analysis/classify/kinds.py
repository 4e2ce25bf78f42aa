"""The kind of a change, from labels, title tags, paths, wording and last a model; and whether it is routine."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache

from msgspec import Struct

from bot.analysis.classify.file_roles import role
from bot.analysis.classify.kind_model import Model, features, sample_of, shipped_model
from bot.config.digest_yml import Kind
from bot.domain.change import FileChange
from bot.domain.facts import Routine
from bot.text import lexicon
from bot.text.lexicon import read_table, wording
from bot.text.titles import Title, read_title

TITLE_LIMIT = 300
_WORD = re.compile(r"[^\W_]+")
_EMOJI_CODE = re.compile(r"(?<!\w):[a-z_0-9+-]+:(?!\w)")
_REVERT = re.compile(
    r"(?:partial(?:ly)? |temporarily )?(?:revert(?:s|ed|ing)?(?![\w-])|roll(?:ed|ing)? ?back (?=of\b|[\"#]))", re.I
)
_QUOTED_REVERT = re.compile(r'reverts? ["“]', re.I)
_NO_FUNCTIONAL_CHANGE = re.compile(r"[(\[]NFCI?[)\]]|[.,;-] NFCI?\.?(?: \(#\d+\))?$")
_LABEL_PREFIX = re.compile(f"^(?:{'|'.join(sorted(read_table('kinds')['label_prefixes'], key=len, reverse=True))}) ")
_BRANCH_PREFIX = re.compile(r"(feat|feature|fix|bugfix|hotfix|chore|refactor)/(?=\w)", re.I)


class Verdict(Struct, frozen=True):
    kind: Kind
    reason: str
    is_estimate: bool = False


_ONLY: dict[str, Verdict] = {
    "ci": Verdict("ci", "only CI files changed"),
    "test": Verdict("test", "only tests changed"),
    "docs": Verdict("docs", "only documentation changed"),
}


def classify(
    title: str,
    body: str = "",
    labels: Sequence[str] = (),
    files: Sequence[FileChange] = (),
    *,
    extra_labels: Mapping[Kind, Sequence[str]] = {},
    model: Model | None = None,
) -> Verdict:
    parts = read_title(title)
    labelled = (verdict for verdict in from_labels(labels, extra_labels) if not _is_incidental(verdict.kind, files))
    tagged = from_tags(parts)
    # A bug in the CI or in a test is no fix of the product.
    if labels and (area := tagged or _from_paths(files)) and area.kind in _ONLY:
        is_stated = area.kind == "ci" or area is not _ONLY[area.kind]
        ruled = {"fix", "feature"} - extra_labels.keys() if is_stated else set()
        labelled = (verdict for verdict in labelled if verdict.kind not in ruled)
    if tagged and tagged.kind == "feature" and is_worded_as("versions", parts.rest):
        tagged = None  # some projects tag a routine update as a feature
    return (
        from_revert(parts)
        or next(labelled, None)
        or tagged
        or _from_paths(files)
        or from_wording(parts.rest)
        or _from_part_of_a_label(labels)
        or _from_model(model or shipped_model(), parts.rest, body, files)
    )


def _from_part_of_a_label(labels: Sequence[str]) -> Verdict | None:
    """Such as `tweak/refactor`. It says little, but more than an estimate."""
    for label in (each for each in labels if "/" in each and not each.lower().startswith("need")):
        if any(_kinds("labels").get(_label_name(part)) == "refactor" for part in label.split("/")):
            return Verdict("refactor", f'label "{label}"')
    return None


def _is_incidental(kind: Kind, files: Sequence[FileChange]) -> bool:
    """Labelling bots mark a feature `documentation` because it also touches a README."""
    sample = sample_of(files)
    return kind in ("docs", "test", "ci", "build") and 0 < _lines(kind, sample) < _lines("code", sample) / 2


def _lines(wanted: str, files: Sequence[FileChange]) -> int:
    return sum(file.added + file.deleted for file in files if role(file.path) == wanted)


def _from_paths(files: Sequence[FileChange]) -> Verdict | None:
    only = role(files[0].path) if files else ""
    return _ONLY[only] if only in _ONLY and all(role(file.path) == only for file in files) else None


def _from_model(model: Model, text: str, body: str, files: Sequence[FileChange]) -> Verdict:
    odds = model.probabilities(features(text, body, files))
    rules = read_table("kind_wording").items()
    excluded = {kind for name, rule in rules if "never" in rule and is_worded_as(name, text) for kind in rule["never"]}
    if files and all(role(file.path) in _ONLY for file in files):
        excluded |= {"feature", "fix"}
    odds = {kind: 0.0 if kind in excluded else value for kind, value in odds.items()}
    # Projects split the same work between `build:` and `chore:` by habit, so the paths tell those two apart.
    sample = sample_of(files)
    is_build = odds["build"] > odds["chore"] or _lines("build", sample) > sum(f.added + f.deleted for f in sample) / 2
    upkeep = odds.pop("build") + odds.pop("chore")
    odds["build" if is_build else "chore"] = upkeep
    kind = _likeliest(odds)
    # Documentation or tests that came with a change to the product may have won by their lines alone.
    roles = {role(file.path) for file in sample}
    is_doubtful = kind in ("build", "chore") or (kind in roles & {"docs", "test"} and roles & {"code", "build"})
    if is_doubtful and (stated := from_wording(text, over_upkeep=True)) and stated.kind not in excluded:
        return stated
    return Verdict(kind, f"estimated from title and files, {odds[kind] / (sum(odds.values()) or 1):.0%} likely", True)


def _likeliest(odds: Mapping[Kind, float]) -> Kind:
    """Readers notice a feature or a fix most, so either must be likelier than all the other kinds together."""
    others = {kind: value for kind, value in odds.items() if kind not in ("feature", "fix")}
    finalists: dict[Kind, float] = {"feature": odds["feature"], "fix": odds["fix"]}
    finalists[max(others, key=others.__getitem__)] = sum(others.values())
    return max(finalists, key=finalists.__getitem__)


def from_labels(labels: Sequence[str], extra_labels: Mapping[Kind, Sequence[str]]) -> Iterator[Verdict]:
    """Configured labels come first, then the usual ones, each in the order of kinds in data/kinds.toml."""
    order = read_table("kinds")["labels"]
    for kind in order if extra_labels else ():
        configured = {name.strip().casefold() for name in extra_labels.get(kind, ())}
        yield from (Verdict(kind, f'label "{label}"') for label in labels if label.strip().casefold() in configured)
    for table in ("labels", "broad_labels"):
        named = {_kinds(table).get(_label_name(label)): label for label in labels}
        yield from (Verdict(kind, f'label "{named[kind]}"') for kind in order if kind in named)


def from_revert(title: Title) -> Verdict | None:
    """`fix: revert to polling` is the fix that it says it is; `fix: Revert "Use inotify"` is git's own revert."""
    kinds = set(map(kind_of_tag, title.markers))
    worded = _REVERT.match(title.rest) and (_QUOTED_REVERT.match(title.rest) or not kinds & {"fix", "feature"})
    return Verdict("revert", "title says it is a revert") if worded or "revert" in kinds else None


def from_tags(title: Title) -> Verdict | None:
    branch = _BRANCH_PREFIX.match(title.rest)
    for tag in (*title.markers, *(branch.groups() if branch else ())):
        if kind := kind_of_tag(tag):
            return Verdict(kind, f'title tag "{tag}"')
    return Verdict("refactor", 'title tag "NFC"') if _NO_FUNCTIONAL_CHANGE.search(title.rest) else None


@lru_cache(4096)
def kind_of_tag(tag: str) -> Kind | None:
    # `BUG/TST:` is two tags; in lower case, `test/foo:` is a path.
    parts = re.split(r"[/,+&]", tag) if tag.isupper() or "," in tag else []
    names, tables = [tag, *map(_words, (tag, *parts))], [_kinds("tags"), _kinds("emoji")]
    return next((table[name] for name in names for table in tables if name in table), None)


@lru_cache(4096)
def _label_name(label: str) -> str:
    words = _words(_EMOJI_CODE.sub(" ", label[:TITLE_LIMIT])).lstrip("0123456789 ")
    return _LABEL_PREFIX.sub("", words) if words not in _kinds("labels") else words


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text.lower()))


@cache
def _kinds(table: str) -> dict[str, Kind]:
    return {word: kind for kind, words in read_table("kinds")[table].items() for word in words}


def from_wording(text: str, *, over_upkeep: bool = False) -> Verdict | None:
    """With `over_upkeep`, the feature or fix that a title states, for a change that looks like upkeep."""
    for name, rule in read_table("kind_wording").items():
        if "kind" in rule and rule.get("over_upkeep", False) == over_upkeep and is_worded_as(name, text):
            return None if over_upkeep and is_worded_as("tooling", text) else Verdict(rule["kind"], rule["reason"])
    return None


def is_worded_as(rule: str, text: str) -> bool:
    return bool(_pattern(rule).match(text))


@cache
def _pattern(rule: str) -> re.Pattern[str]:
    return re.compile(read_table("kind_wording")[rule]["pattern"], re.IGNORECASE | re.VERBOSE)


_RAISE = r"(?:auto-?)?(?:bump|updat|upgrad|downgrad|rais|roll|pin)(?:e|es|s|ed|ned|ing)?"
_RAISES = re.compile(rf"{_RAISE} ", re.I)
_LOCK_FILE = re.compile(r"(?:[-.]lock(?:\.json|\.yaml)?|go\.sum)$")
_VERSION = r"`?v?\d+(?:\.[\dx]+)+[\w.+-]*`?"
_RELEASE = re.compile(
    rf"(?:{_RAISE}|set|increment|change) (?:the )?(?:(?:package|crate|dev|project|patch|minor|next|release) )*"
    rf"versions?(?: number)?"
    rf"(?: (?:to|for|from|after) .*| {_VERSION})?|version packages.*|{_RAISE} to {_VERSION}(?: for .*release)?|"
    r"version bump.*|(?:new |cut (?:a )?)?(?:release|publish)(?: packages| crates| new versions?)?"
    rf"|(?:(?:prepare|prep|preparing|start|cut|tag|publish|post|releases?|releasing|version|for|to|the|new|next)[ -])*"
    rf"(?:[\w@/-]+[ @])??{_VERSION}(?: release)?(?: \S*\d\S*)?|(?:prepare|publish|post)[ -](?:for )?(?:next )?release.*"
    r"|(?:update|add|prepare|start)s? (?:the )?(?:changelog|changes(?=\.)|release notes)(?:\.\w+)?(?: for .*)?"
    r"|(?:expand|finali[sz]e|polish) (?:the )?(?:changelog|release notes)\b.*|releasing \d+ package.*"
    r"|merge (?:remote-tracking )?(?:branch|tag) .*|merge \S+ (?:in)?to \S+",
    re.I,
)
_BUMP = re.compile(
    rf"{_RAISE} (?:the )?(?P<name>\S+(?: \S+){{0,2}}?)"
    rf"(?: (?:submodules?|dependency|dependencies|deps?|crate|action|digest|version|requirement|pin|commit|hash))*"
    rf"(?P<version> (?:from \S+ )?(?:to |-> )?(?:version )?(?:`?[v^]?\d+[\w.+-]*`?|`?[0-9a-f]{{7,40}}`?|latest))?"
    r"(?: in \S*[/.]\S*(?: and \S+)?| \(.*\))?",
    re.I,
)
_PINNED = re.compile(r"(?P<name>\S+)@[~^]?\d\S*")
_TRANSLATION = wording("translation")
_DEPENDENCY = re.compile(r"\b(?:submodules?|dependenc(?:y|ies)|deps|lock ?file|pre-commit hooks)\b", re.I)
_NO_DEPENDENCY = wording("no_dependency")


def routine_of(title: Title, files: Sequence[FileChange]) -> tuple[Routine | None, str | None]:
    """Which routine it is, if any, and the dependency that it updates."""
    if _is_release(title.text) and not {"fix", "feat"} & {*title.declared}:
        return "release", None
    if _TRANSLATION.match(title.text):
        return "translation", None
    named = _bumped(title)
    return ("dependency", named or None) if named is not None or _only_relocks(title, files) else (None, None)


def _only_relocks(title: Title, files: Sequence[FileChange]) -> bool:
    """`Upgrade compatible` names no package, and its files show what it is: a lock file, and no code."""
    if title.breaking or not _RAISES.match(title.text) or _NO_DEPENDENCY.search(title.text):
        return False
    others = [file.path for file in files if not _LOCK_FILE.search(file.path)]
    return len(others) < len(files) and all(role(path) != "code" for path in others)


def _is_release(text: str) -> bool:
    return bool(_RELEASE.fullmatch(text)) and not re.match(
        rf"(?:{_RAISE}|use|add|drop|support|test) (?!to|version)\S+ v?\d|(?:drop|support|test) \d", text, re.I
    )


def _bumped(title: Title) -> str | None:
    """Empty for an update that does not say of what."""
    if title.breaking:
        return None
    if "deps" in title.declared and (pinned := _PINNED.fullmatch(title.text)):
        return pinned["name"]
    if {"feat", "feature"} & {*title.declared}:
        return None
    match = _BUMP.fullmatch(title.text)
    if match and not _NO_DEPENDENCY.search(match["name"]):
        versioned = re.search(r"\d\.\d|v\d|\w{7}|latest", match["version"] or "")
        named = title.text.lower().startswith(("bump", "upgrade")) and _is_package(match["name"], versioned=False)
        if versioned or named or _DEPENDENCY.search(title.text):
            return match["name"] if _is_package(match["name"], versioned=bool(versioned)) else ""
    raises = _RAISES.match(title.text)
    return "" if raises and ({"deps", "depsdev"} & {*title.declared} or "submodule" in title.text) else None


def _is_package(name: str, *, versioned: bool) -> bool:
    everyday = [lexicon.is_common(word) for word in name.split() if word != "and"]
    return not _DEPENDENCY.search(name) and (not any(everyday) or (versioned and len(everyday) == 1))
