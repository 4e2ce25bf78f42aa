"""Which words of a title are verbs, judged by their neighbours."""

from bot.digest import lexicon
from bot.digest.lexicon import Certainty, Form, words

Verb = tuple[str, Form, Certainty]

_JOINS = ("and", "&", "+", "then", "but")
_MOVES = ("switch", "upgrade", "downgrade", "port", "change", "update", "default", "fall")


def starts_with_verb(found: Verb, rest: list[str], *, after_adverb: bool) -> bool:
    base, form, certainty = found
    following = rest[0].lower()
    is_heading = rest[-1].lower() in words("activities") and len(rest) < 4
    if following in words("prepositions"):
        return _takes_preposition(found, rest)
    if base == "support" and (second := lexicon.verb(following)) and second[1:] == ("base", "plain"):
        return False
    if after_adverb or following in words("determiners"):
        return True
    if certainty == "plain" or base in words("trusted", "verbs"):
        return form != "gerund" or not (is_heading or base in ("tune", "change", "switch", "pin", "set", "merge"))
    if certainty == "rare":
        return form == "base" and following.startswith("`") and not is_heading
    return form in ("base", "present") and not is_heading


def later_verbs(rest: list[str], first: Form) -> dict[int, str] | None:
    """The verbs that share the first one's subject, by position. None where a word may or may not be one."""
    verbs, embedded, in_code = {}, False, False
    for at, token in enumerate(rest):
        previous = rest[at - 1].lower() if at else ""
        adverb = at > 1 and (previous in words("adverbs", "verbs") or previous in ("only", "always"))
        joint = rest[at - 2].lower() if adverb else previous
        embedded &= not joint.endswith(";")
        found = lexicon.verb(token)
        if not (in_code or embedded) and (joint in _JOINS or joint.endswith((",", ";"))):
            verdict = found and _continues(found, first, rest[at + 1 :], certain=adverb or at == 1)
            if (found and verdict is None) or token.lower() in ("don't", "never"):
                return None
            if found and verdict:
                verbs[at] = found[0]
        embedded |= _opens_clause(previous, token, found)
        in_code ^= token.count("`") % 2 == 1
    return verbs


def _takes_preposition(found: Verb, rest: list[str]) -> bool:
    base, form, certainty = found
    following = rest[0].lower()
    if following == "of" or form in ("present", "gerund"):
        return False
    if following in ("and", "or"):
        return len(rest) > 2 and certainty != "rare" and lexicon.verb(rest[1]) is not None and following == "and"
    behaves = certainty == "usual" and base in words("behaviour", "verbs")
    return certainty == "plain" or behaves or (following in ("to", "from") and base in _MOVES)


def _opens_clause(previous: str, token: str, found: Verb | None) -> bool:
    """After `when`, `to build` or `for building`, a later verb may belong to that clause."""
    if token.lower() in words("subordinators") - {"after", "before", "as"}:
        return True
    if not found:
        return False
    infinitive = previous == "to" and found[1] == "base"
    return infinitive or (found[1] == "gerund" and previous in words("prepositions") - {"and", "or"})


def _continues(found: Verb, first: Form, following: list[str], *, certain: bool) -> bool | None:
    base, form, certainty = found
    if form not in (first, "base"):
        return False
    if not following:
        return None if certainty == "plain" or base in ("refactor", "clean") else False
    after = following[0].lower()
    if certain or after in words("determiners") or (certainty == "plain" and after != "of"):
        return True
    if after in words("prepositions"):
        return None if base in _MOVES and after in ("to", "from") else False
    if certainty == "rare":
        return None if after.startswith("`") else False
    return True if base in words("trusted", "verbs") and base != "support" else None
