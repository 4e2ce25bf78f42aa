"""Work that recurs and takes one line: dependency updates, translations and the steps of a release."""

import re
from collections.abc import Sequence

from bot.analysis.classify.file_roles import role
from bot.domain.change import FileChange
from bot.domain.facts import Routine
from bot.text import lexicon
from bot.text.lexicon import wording
from bot.text.titles import Title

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
    r"|(?:expand|finali[sz]e|polish) (?:the )?(?:changelog|release notes)\b.*"
    r"|merge (?:remote-tracking )?(?:branch|tag) .*|merge \S+ (?:in)?to \S+",
    re.I,
)
_BUMP = re.compile(
    rf"{_RAISE} (?:the )?(?P<name>\S+(?: \S+){{0,2}}?)"
    rf"(?: (?:submodules?|dependency|dependencies|deps?|crate|action|digest|version|requirement|pin|commit|hash))*"
    rf"(?P<version> (?:from \S+ )?(?:to |-> )?(?:version )?(?:`?[v^]?\d+[\w.+-]*`?|`?[0-9a-f]{{7,40}}`?|latest))?"
    r"(?: in /\S*| \(.*\))?",
    re.I,
)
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
        rf"(?:{_RAISE}|use|add|drop|support|test) (?!to|version)\S+ v?\d", text, re.I
    )


def _bumped(title: Title) -> str | None:
    """Empty for an update that does not say of what."""
    match = _BUMP.fullmatch(title.text)
    if title.breaking or {"feat", "feature"} & {*title.declared}:
        return None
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
