"""The word lists under data/, and the little English that reading a title needs."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

import msgspec

DATA = Path(__file__).parents[1] / "data"
Form = Literal["base", "past", "present", "gerund"]
Certainty = Literal["plain", "usual", "rare"]
_SHORT_CLOSED_SYLLABLE = re.compile(r"(?:[^aeiou]|qu)*[aeiou][^aeiouwxy]")
_WORD = re.compile(r"[^\W_]{2,}")
_STEM_LETTERS = 5
_TAKEN_FOR_I_OR_S = "İıſ"


@cache
def read_table(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def read_model(path: Path) -> Any:
    return msgspec.json.decode(path.read_bytes())


@cache
def words(name: str, table: str = "words") -> frozenset[str]:
    return frozenset(read_table(table)[name].split())


def wording(name: str) -> re.Pattern[str]:
    return re.compile("|".join(read_table("wording")[name]), re.IGNORECASE)


def is_common(word: str) -> bool:
    """Whether it is an everyday word in lower case, rather than a name."""
    is_listed = any(word in own or singular(word) in own for own in (words("words", "common"), words("ordinary")))
    return (is_listed or word in _forms()) and word not in words("names")


@lru_cache(1 << 13)
def verb(word: str) -> tuple[str, Form, Certainty] | None:
    """The base, form and certainty of a word that may be a verb: `Re-enables` is `re-enable`, present, plain."""
    lower = word.lower()
    if word[1:] != lower[1:] and not (word.isupper() and lower in ("add", "fix", "remove", "update")):
        return None
    if lower in _forms():
        return _forms()[lower]
    prefix = re.match(r"(?:re|un|de|auto|pre)-|un(?=\w{4})", lower)
    known = _forms().get(lower[prefix.end() :]) if prefix else None
    if not (prefix and known) or (prefix[0] == "un" and known[1] != "base"):
        return None
    return prefix[0] + known[0], known[1], known[2]


def conjugate(base: str, form: Form) -> str:
    prefix, dash, stem = base.rpartition("-")
    if form == "base":
        return base
    if form == "present":
        return re.sub(r"(?<=[^aeiou])y$", "ie", base) + ("es" if base.endswith(("s", "x", "ch", "sh", "o")) else "s")
    if form == "past" and stem in read_table("verbs")["irregular"]:
        return f"{prefix}{dash}{read_table('verbs')['irregular'][stem]}"
    if stem in words("doubled", "verbs") or _SHORT_CLOSED_SYLLABLE.fullmatch(stem):
        base += base[-1]
    if form == "gerund":
        return re.sub(r"(?<=[^eyo])e$", "", re.sub(r"ic$", "ick", base)) + "ing"
    return re.sub(r"(?<=[^aeiou])y$", "i", base).removesuffix("e") + "ed"


def singular(word: str) -> str:
    if len(word) <= 3 or not word.endswith("s") or word.endswith(("ss", "us", "is", "macos", "windows")):
        return word
    return f"{word[:-3]}y" if word.endswith("ies") else re.sub(r"(?:(?<=x)|(?<=[cs]h)|(?<=ss))es$|s$", "", word)


@cache
def _forms() -> dict[str, tuple[str, Form, Certainty]]:
    forms: tuple[Form, ...] = ("gerund", "present", "past", "base")
    classes: tuple[Certainty, ...] = ("rare", "usual", "plain")
    return {
        conjugate(base, form): (base, form, certainty)
        for form in forms
        for certainty in classes
        for base in sorted(words(certainty, "verbs"))
    }


@lru_cache(1 << 11)
def stems(text: str) -> frozenset[str]:
    """The words that carry meaning, cut so that their forms are alike."""
    fillers = words("fillers")
    return frozenset([word.rstrip("s")[:_STEM_LETTERS] for word in _WORD.findall(text.lower()) if word not in fillers])


def may_mention(text: str, *keywords: str) -> bool:
    """False only if no pattern that ignores case could find one of these lower-case words in it."""
    if not text.isascii() and any(letter in text for letter in _TAKEN_FOR_I_OR_S):
        return True
    lower = text.lower()
    for keyword in keywords:  # noqa: SIM110 - `any` would take three times as long
        if keyword in lower:
            return True
    return False
