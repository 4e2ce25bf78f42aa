"""Puts a title into the past tense. Where the grammar is in doubt, the title stays as it was written."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from bot.config.model import Kind
from bot.digest import lexicon
from bot.digest.headlines import Headline
from bot.digest.lexicon import Form, conjugate, words

LONGEST = 150
_JOINS = ("and", "&", "+", "then", "but")
_CLAUSE_END = re.compile(
    r",? (?:so that|so|which|because|since|in order to|to avoid|instead of|rather than|e\.g\.) |; | \(| [-–—] "
)
_CONDITION = re.compile(r" (?:when|whenever|if|unless) ")


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str
    form: Literal["past", "present", "written"]
    """`added x`, `now rejects x`, or the title itself. Only the first can follow a subject."""


@lru_cache(1 << 14)
def phrase(headline: Headline, kind: Kind) -> Phrase:
    if headline.typed:
        return Phrase(headline.text, "written")
    text = shortened(headline.text)
    tokens = text.split()
    if headline.vague or len(tokens) < 2 or _is_sentence(tokens) or _is_foreign(text):
        return Phrase(text, "written")
    return _negative(tokens) or _action(tokens) or _named_thing(tokens, kind, headline) or Phrase(text, "written")


def shortened(text: str, longest: int = LONGEST) -> str:
    """Cut where a clause ends if one does, and never inside code or brackets."""
    if len(text) <= longest:
        return text
    for cuts, mark in ((_CLAUSE_END.finditer(text, 40, longest), ""), (re.finditer(" ", text[:longest]), "…")):
        for start in (text[: cut.start()] for cut in reversed(list(cuts))):
            if start.count("`") % 2 == 0 and start.count("(") <= start.count(")") and len(start) > longest / 4:
                return start.rstrip(",;:") + mark
    return f"{text[:longest]}…"


def _is_foreign(text: str) -> bool:
    """An English verb often starts a title that goes on in another language."""
    return bool(re.search(r"[\u0400-\u06ff\u3040-\u9fff\uac00-\ud7af]", text))


def _is_sentence(tokens: list[str]) -> bool:
    """Whether a finite verb comes before any word that could start a clause of its own."""
    found = lexicon.verb(tokens[0])
    reach = 2 if found and found[1] in ("base", "past") and found[2] == "plain" else 3 if found else 0
    second = tokens[1].lower()
    if reach == 3 and len(tokens) > 2 and tokens[2].lower() in ("is", "are", "was", "now", "should", "must", "does"):
        return second not in words("subordinators") | words("determiners")
    return (
        bool(reach)
        and second in words("finite")
        and not (
            second.endswith("s")
            and second not in ("is", "was", "has", "does", "fails")
            and found
            and found[2] != "rare"
        )
    )


def _negative(tokens: list[str]) -> Phrase | None:
    match = re.fullmatch(r"(?:don['’]?t|do not|no longer|never) (\S+)( .*)", " ".join(tokens), re.I)
    found = match and lexicon.verb(match[1])
    if (
        not (match and found)
        or found[1] != "base"
        or re.match(r" (?:or|and) ", match[2])
        or _later_verbs(match[2].split(), "base")
    ):
        return None
    return Phrase(f"no longer {conjugate(found[0], 'present')}{match[2]}", "present")


def _action(tokens: list[str]) -> Phrase | None:
    lead = tokens[0].lower()
    adverb = [lead] if lead in words("adverbs", "verbs") or lead in ("only", "always") else []
    first, *rest = tokens[len(adverb) :]
    found = lexicon.verb(first)
    if not (found and rest and _reads_as_verb(found, rest, after_adverb=bool(adverb) and lead != "better")):
        return None
    base, written, _ = found
    behaves = base in words("behaviour", "verbs") and written != "past" and rest[0].lower() != "out"
    conditional = (
        base in words("conditional", "verbs") and written != "past" and _CONDITION.search(" ".join(["", *rest]))
    )
    raises = base == "raise" and re.search(r"error|exception|warning", " ".join(rest[:4]), re.I)
    form: Form = "present" if behaves or conditional or raises or lead in ("only", "always") else "past"
    later = _later_verbs(rest, written)
    if later is None:
        return None
    rest = [conjugate(later[at], form) if at in later else token for at, token in enumerate(rest)]
    if form == "present":
        return Phrase(" ".join(["now", *adverb, conjugate(base, form), *rest]), "present")
    verb = (
        "added support for"
        if base == "support" and not adverb and rest[0].lower() not in _JOINS
        else conjugate(base, form)
    )
    return Phrase(" ".join([*adverb, verb, *rest]), "past")


def _reads_as_verb(found: tuple[str, Form, lexicon.Certainty], rest: list[str], *, after_adverb: bool) -> bool:
    base, written, certainty = found
    following = rest[0].lower()
    if following == "of" or (written != "base" and following in words("prepositions") - {"and"} and written != "past"):
        return False
    if after_adverb or following in words("determiners") - {"up", "out", "down", "off", "back"}:
        return True
    if certainty == "plain":
        return not (written == "gerund" and rest[-1].lower() in words("activities") - {"support"})
    if following in words("determiners"):
        return True
    if following in words("prepositions"):
        return (
            following == "and"
            and bool(lexicon.verb(rest[-1:][0] if len(rest) < 2 else rest[1]))
            and len(rest) > 2
            or (
                following in ("to", "from")
                and base in ("switch", "upgrade", "downgrade", "port", "change", "update")
                and written != "present"
            )
            or (base in words("behaviour", "verbs") and certainty == "usual")
        )
    if certainty == "rare":
        return written == "base" and rest[0].startswith("`") and rest[-1].lower() not in words("activities")
    if base in (
        "fix",
        "update",
        "support",
        "refactor",
        "upgrade",
        "increase",
        "rework",
        "rewrite",
        "tweak",
        "correct",
        "document",
    ):
        return written != "gerund" or base != "refactor" or rest[-1].lower() not in words("activities")
    return (
        written in ("base", "present")
        and rest[-1].lower() not in words("activities")
        or (written == "past" and base in ("change", "switch", "clean", "tune", "pin", "mark", "merge"))
    )


def _later_verbs(rest: list[str], written: Form) -> dict[int, str] | None:
    """The verbs that share the first one's subject, by position. None where one may or may not be a verb."""
    verbs, embedded = {}, False
    for at, token in enumerate(rest):
        before = rest[at - 1].lower() if at else ""
        if before in words("adverbs", "verbs") and at > 1:
            before = rest[at - 2].lower()
        found = lexicon.verb(token)
        in_code = " ".join(rest[:at]).count("`") % 2
        embedded = embedded and not before.endswith(";")
        if found and not (in_code or embedded) and (before in _JOINS or before.endswith((",", ";"))):
            verdict = _continues(found, written, rest[at + 1 :], at)
            if verdict is None:
                return None
            if verdict:
                verbs[at] = found[0]
        elif token.lower() in ("don't", "do") and (before in _JOINS or before.endswith(",")) and not embedded:
            return None
        embedded |= token.lower() in words("subordinators") - {"after", "before", "as"} or bool(
            before == "to" and found and found[1] == "base" and found[2] != "rare"
        )
    return verbs


def _continues(found: tuple[str, Form, lexicon.Certainty], written: Form, following: list[str], at: int) -> bool | None:
    base, form, certainty = found
    if form not in (written, "base"):
        return False
    if not following:
        return None if certainty == "plain" or base in ("refactor", "clean") else False
    after = following[0].lower()
    if at == 1 or after in words("determiners") or (certainty == "plain" and after != "of"):
        return True
    if after in words("prepositions") or certainty == "rare":
        return False
    return (
        True
        if base
        in (
            "fix",
            "update",
            "refactor",
            "upgrade",
            "increase",
            "rework",
            "rewrite",
            "document",
            "tune",
            "set",
            "change",
            "pin",
            "tweak",
            "correct",
            "reuse",
        )
        else None
    )


def _named_thing(tokens: list[str], kind: Kind, headline: Headline) -> Phrase | None:
    """A noun phrase gets the verb that its author's own tag implies: `fix: crash on exit`, `feat: support for x`."""
    lower = [token.lower() for token in tokens]
    text = " ".join([lower[0] if lexicon.is_common(lower[0]) and tokens[0].istitle() else tokens[0], *tokens[1:]])
    if not words("finite").isdisjoint(lower) or _later_verbs(tokens, "base") != {}:
        return None
    if lower[:2] == ["support", "for"] and kind == "feature":
        return Phrase(f"added {text}", "past")
    if lower[:2] == ["fix", "for"] and len(tokens) > 2:
        return Phrase(" ".join(["fixed", *tokens[2:]]), "past")
    if kind == "fix" and lower[0] in words("problems") and "fix" in headline.title.declared and "fix" not in lower:
        return Phrase(f"fixed {text}", "past")
    return None
