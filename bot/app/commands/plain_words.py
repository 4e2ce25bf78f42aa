"""Reads the everyday ways of asking, without a model. Only a clause that fits the table as a whole is carried out."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from string import digits

from bot.app.commands.grammar import Ref, place_named, take_refs
from bot.text.lexicon import read_table

ADDRESSED = "Digestbot, "
"""Stands for the mention that a request begins with."""
SPOKEN_OF = "Of Digestbot: "
"""Begins a comment that speaks of the bot to others."""
LONGEST = 1500
"""Of a comment, in characters."""
_LONGEST_CLAUSE = 160
_TABLE = tomllib.loads(Path(__file__).with_name("plain_words.toml").read_text("utf-8"))
_TOKEN = re.compile(
    r'"(?P<text>[^"]+)"|“(?P<curly>[^”]+)”|(?<!\S)@(?P<login>[\w-]+)'
    r"|(?<![\w/])"
    r"(?=[`<\[]?(?:https?://|(?:pr|gh)[ -]?#?\d|[\w./-]*#\d|(?=[a-f]*\d)[0-9a-f]{7,40}\b|\d{3,9}\b(?![-.]\w)))",
    re.IGNORECASE,
)
_NO_NUMBER_OF_A_CHANGE = re.compile(r"(?:rule|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|[-.]$)\w* ?$", re.I)
_SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=\w))+[.!?]*")
_CLAUSE_END = re.compile(r"[,;:()]\s|[()]|\s[-–—]+\s|—|\s(?:and|but|so|because|since|as it|as they|then)\s")
_ASIDE = r"(REFS\d+) \((?![^()]{0,60}(?i:\b<negation>\b))[^()]{1,60}\)|\((REFS\d+)\)?"
_PRONOUNS = ("it", "that", "this", "them", "those", "these", "both", "that one", "this one")
_PLACEHOLDER = re.compile(r"((?:REFS|TEXT|LOGIN)\d+)")


@dataclass(frozen=True)
class Wish:
    command: str
    """What follows `/digest`. It holds `{}` where the changes that `about` describes must be named."""
    about: str = ""
    is_sure: bool = True
    otherwise: str = ""
    """The topic of help that answers if `about` describes no change."""


@dataclass(frozen=True)
class _Clause:
    words: str
    """In lower case and without courtesies, with REFS, TEXT and LOGIN in place of the values below."""
    values: dict[str, str]
    sentence: str
    """As typed."""


def wishes_in(text: str) -> list[Wish]:
    """Chatter holds none. What is negated, hedged or only hinted at is not sure."""
    opening = next((each for each in (ADDRESSED, SPOKEN_OF) if text.startswith(each)), "")
    text = text.removeprefix(opening)
    masked, values = _masked(text[:LONGEST].replace("\u2019", "'"))
    named = next((value for token, value in values.items() if token.startswith("REFS")), "")
    stated, doubts, is_asked = _read(masked, values, named, is_addressed=opening == ADDRESSED)
    if text[LONGEST:] or _holds("hesitation", masked):
        stated = [replace(each, is_sure=each.command.startswith(("ask ", "help"))) for each in stated]
    if opening == SPOKEN_OF:
        return [each for each in stated if each.is_sure]
    if _holds("withdrawn", masked):
        return stated or (doubts[-1:] if named and (opening or "please" in text) else [])
    question = [Wish(f"ask {' '.join(text[:LONGEST].split())}")]
    is_request = bool(_pattern("<request>").search(text.lower()))
    topic = _topic(masked, is_asked=is_asked) if is_request or opening or not _holds("thanks", masked) else None
    otherwise = topic or nearest_topic(text) or ""
    if stated:
        return [*(replace(each, otherwise=otherwise) if each.about else each for each in stated), *question * is_asked]
    if topic and ("?" in text or not (doubts and named)):
        return [*question * (is_asked and bool(named)), Wish(f"help {topic}")]
    if is_asked:
        return question
    if doubts:
        about = text[:LONGEST] if "{}" in doubts[-1].command else ""
        return [replace(doubts[-1], about=about, otherwise=otherwise)]
    if ("?" in text or (opening and _holds("trouble", masked))) and not _holds("polite_request", masked):
        return question
    is_chatter = _holds("thanks", masked) or not (named or opening)
    if is_chatter and not is_request:
        return []
    return [unmet(otherwise)]


def _read(
    masked: str, values: dict[str, str], named: str, *, is_addressed: bool
) -> tuple[list[Wish], list[Wish], bool]:
    """What its clauses state, what they only hint at, and whether one is a question."""
    stated: list[Wish] = []
    doubts: list[Wish] = []
    is_asked = is_taken_back = False
    for sentence in _SENTENCE.findall(masked):
        for clause in _clauses(sentence, values):
            named = clause.values.get("REFS", named)
            if wish := _stated(clause, named):
                stated.append(wish)
            elif _is_question(clause, is_marked="?" in sentence or (is_addressed and masked.startswith(sentence))):
                is_asked = True
                break
            elif wish := _hinted(clause, named):
                doubts.append(wish)
                is_taken_back |= _holds("negation", clause.words)
            else:
                is_taken_back |= bool(stated and _pattern("<taken_back>").fullmatch(clause.words))
    is_taken_back |= {Wish("regenerate brief"), Wish("regenerate detailed")} <= set(stated)
    return _without_repeats([replace(each, is_sure=not is_taken_back) for each in stated]), doubts, is_asked


def unmet(topic: str) -> Wish:
    """What answers a request that is not understood."""
    return Wish(f"help {topic}") if topic else Wish("", is_sure=False)


def nearest_topic(text: str) -> str | None:
    """The topic of help that shares the most words with it, if any."""
    own = set(re.findall(r"[\w-]+", text.lower()))
    shared = {name: len(own & {*topic.get("words", "").split()}) for name, topic in read_table("help_topics").items()}
    return max(filter(shared.get, shared), key=shared.__getitem__, default=None)


def _holds(phrase: str, text: str) -> bool:
    return bool(_pattern(rf"\b<{phrase}>\b").search(text.lower()))


def _topic(masked: str, *, is_asked: bool) -> str | None:
    """A question that speaks of spelling or wording is as a rule about the work."""
    words = _unnumbered(_lowered(masked))
    asked = (name for name, topic in read_table("help_topics").items() if _pattern(topic["asks"]).search(words))
    return next((name for name in asked if not (is_asked and name == "wording")), None)


def _masked(text: str) -> tuple[str, dict[str, str]]:
    """References, quotations and logins give way to numbered placeholders, so that no clause ends inside one."""
    masked, position, values = "", 0, dict[str, str]()
    text = _PLACEHOLDER.sub(lambda found: found[0].lower(), text)
    while found := _TOKEN.search(text, position):
        masked += text[position : found.start()]
        kind, value, end = "TEXT", found["text"] or found["curly"], found.end()
        if found["login"]:
            kind, value = "LOGIN", found["login"]
        elif not value:
            rest = re.sub(r"(?<=\w)[?!]", " ", text[end:])
            refs, after = take_refs(rest) if not _NO_NUMBER_OF_A_CHANGE.search(masked) else (tuple[Ref, ...](), rest)
            taken = rest[: rest.rindex(after) if after else None].rstrip(" \n.,;:")
            kind, value, end = "REFS", " ".join(map(str, refs)), end + max(len(taken), 1)
        if value:
            values[token := f"{kind}{len(values)}"] = value
        masked += token if value else text[found.start() : end]
        position = end
    return masked + text[position:], values


def _lowered(masked: str) -> str:
    """Placeholders keep their capitals, which tell them from typed words."""
    return "".join(each if _PLACEHOLDER.fullmatch(each) else each.lower() for each in _PLACEHOLDER.split(masked))


def _unnumbered(masked: str) -> str:
    return _PLACEHOLDER.sub(lambda found: found[0].rstrip(digits), masked)


def _clauses(sentence: str, values: dict[str, str]) -> Iterator[_Clause]:
    typed = _PLACEHOLDER.sub(lambda found: values[found[0]], sentence).strip()
    sentence = _pattern(_ASIDE).sub(r"\1\2", sentence)
    sentence = _pattern(r"(<always>),").sub(r"\1", _lowered(sentence))
    for part in _CLAUSE_END.split(sentence):
        held = [(_unnumbered(each), values[each]) for each in _PLACEHOLDER.findall(part) if each in values]
        own = dict(held[::-1]) | {"LAST_TEXT": dict(held).get("TEXT", "")}
        words = " ".join(re.findall(r"[\w'./*;-]*[\w/*]", _unnumbered(part)))
        words = _pattern(r"^(?:<courtesy>(?: |$))*|(?: <ending>)*$").sub("", words[:_LONGEST_CLAUSE])
        if words:
            yield _Clause(words, own, typed)


def _stated(clause: _Clause, named: str) -> Wish | None:
    for request in _TABLE["request"]:
        for says in request.get("says", ()):
            found = _pattern(says).fullmatch(clause.words)
            if found and (wish := _wish(request["command"], found.groupdict(), clause, named)):
                return wish
    return None


def _wish(command: str, parts: dict[str, str], clause: _Clause, named: str) -> Wish | None:
    what, about = parts.get("what") or ("it" if "what" in parts else ""), ""
    if "kind" in parts and not (parts := parts | {"kind": place_named(parts["kind"]) or ""})["kind"]:
        return None
    is_described = re.fullmatch(r"(?:the|this|that|prs?|pull|changes?|commits?|item|entry) (?:[\w.-]+ ){0,5}REFS", what)
    if (
        what == "REFS"
        or (is_described and not _pattern(r" (?:<negation>|<beside>) ").search(what))
        or (what in _PRONOUNS and named)
    ):
        what = named
    elif what in _PRONOUNS or _pattern(r"REFS|\b(?:<negation>|<question>|me|my|rules?)\b").search(what):
        return None
    elif what:
        what, about = "{}", what.replace("TEXT", clause.values.get("TEXT", ""))
    values = {name.lower(): value for name, value in clause.values.items()}
    return Wish(command.format_map(parts | values | {"what": what, "all": clause.sentence}), about)


def _is_question(clause: _Clause, *, is_marked: bool) -> bool:
    is_asked = is_marked or re.match(r"(?:wh|tell|explain|list|show|summar|remind)", clause.words)
    return bool(is_asked and _pattern(r"<question>\b(?! an? )").match(clause.words))


def _hinted(clause: _Clause, named: str) -> Wish | None:
    """The request that the clause would be without its negation, or else the one whose word it holds."""
    affirmed = _pattern(r"^(?:do not|don't|dont|never|no need to|not) ").sub("", clause.words)
    if affirmed != clause.words and (wish := _stated(replace(clause, words=affirmed), named)):
        return replace(wish, is_sure=False)
    for request in sorted(_TABLE["request"], key=lambda each: "says" in each):
        is_hinted = "hint" in request and _pattern(rf"\b(?:{request['hint']})\b").search(clause.words)
        if is_hinted:
            blanks = {"what": named or "{}", "last_text": "TEXT", "login": "LOGIN", "kind": "KIND"}
            return Wish(request["command"].format_map(blanks), is_sure=False)
    return None


def _without_repeats(wishes: list[Wish]) -> list[Wish]:
    """A rewrite in some style is a rewrite too."""
    has_style = any(each.command.startswith("regenerate ") for each in wishes)
    return [each for each in dict.fromkeys(wishes) if not (has_style and each.command == "regenerate")]


@cache
def _pattern(text: str) -> re.Pattern[str]:
    words = _TABLE["words"] | _TABLE["phrases"]
    while (expanded := re.sub(r"(?<!\?P)<(\w+)>", lambda name: f"(?:{words[name[1]]})", text)) != text:
        text = expanded
    return re.compile(text)
