"""The pieces that sentences are put together from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TypeGuard, TypeVar

from msgspec.structs import replace

from bot.text import lexicon
from bot.writing.narrative import MOST_LINKS, Cite, Sentence, Span

Part = Span | Cite
Parts = list[Part]
_Part = TypeVar("_Part", bound=Part)

MOST_LINKS_OF_A_PROJECT = 16
_CLAUSE_END = re.compile(
    r",? (?:so that|so|which|because|since|in order to|instead of|rather than|e\.g\.) |; | \(| [-–—] "
)
_TICKED = re.compile(r"``(.+?)``|`([^`]+)`")
_FILE = (
    r"py[ix]?|md|rst|txt|ya?ml|toml|json|cfg|ini|lock|mod|c|cc|cpp|cu|h|hpp|rs|go|java|kt|rb|sh|tsx?|jsx|mjs|css|html"
    r"|dll|so|csv|cmake|bzl"
)
_IDENTIFIER = re.compile(
    rf"""
      --[a-z][\w/-]*(?:=\S+)?                               # a flag
    | (?=.*[A-Za-z])[\w.:/*@=<>\[\]-]*(?:_|::)[\w.:/*=<>\[\]-]*(?:\(\))?
    | [\w.:]+\(\)                                           # a call
    | [\w./*-]*\.(?:{_FILE})                                # a file
    | (?!e\.g|i\.e)[A-Za-z]\w+(?:\.[A-Za-z]\w+)+(?:\.\*)?(?<!\.js)(?<!\.NET)   # a dotted name
    | [a-z]{{2,}}(?:[A-Z][a-z]+)+                           # lowerCamelCase
    | [A-Z][a-z]+(?:[A-Z][a-z]+){{2,}}                      # a type of three words; one of two may be a product
    | \.[a-z][\w./-]+ | <[\w/-]+>
    """,
    re.VERBOSE | re.ASCII,
)
_TOKEN = re.compile(
    r"""(?<![!-~]) (?![A-Za-z][a-z]*+(?![!-~])) (?=[!-~]{1,100}+(?![!-~]))   # a short word, unless it is a plain one
    ([("']*) ([!-~]*?(?:\(\))?) ((?:'s)?[)"',;:.?!]*) (?![!-~])""",
    re.VERBOSE,
)


@lru_cache(1 << 12)
def marked(text: str) -> tuple[Span, ...]:
    """The text with identifiers, and whatever stood between backticks, set as code."""
    spans, position = list[Span](), 0
    for match in _TICKED.finditer(text):
        spans += [*_unticked(text[position : match.start()]), Span(match[1] or match[2], code=True)]
        position = match.end()
    return tuple(span for span in (*spans, *_unticked(text[position:])) if span.text)


def capitalised(text: str) -> list[Span]:
    """Short or unusual words keep their case: `npm` and `zx90` are names."""
    first, *rest = marked(text)
    word = None if first.code else re.match(r"([^\W\d_]+)(-\w+)*(?=[ :,']|$)", first.text)
    if word and word[0].islower():
        is_prose = not word[2] and (len(word[1]) > 4 or lexicon.is_common(word[1]))
        if is_prose or lexicon.verb(word[0]):
            first = Span(first.text[0].upper() + first.text[1:])
    return [first, *rest]


def strong(parts: Iterable[Part]) -> Parts:
    return [replace(part, strong=True) if isinstance(part, Span) else part for part in merged(parts)]


def quotation(text: str) -> Parts:
    return [Span("“"), *marked(text), Span("”")]


def shortened(text: str, longest: int) -> str:
    """Cut where a clause ends if one does, and never inside code or brackets."""
    if len(text) <= longest:
        return text
    clause_ends = _CLAUSE_END.finditer(text, longest // 2, longest)
    for cuts in (clause_ends, re.finditer(" ", text[:longest])):
        for start in (text[: cut.start()] for cut in reversed(list(cuts))):
            if start.count("`") % 2 == 0 and start.count("(") <= start.count(")") and len(start) > longest / 4:
                return f"{start.rstrip(',;:')}…"
    return f"{text[:longest]}…"


def series(members: Sequence[Sequence[Part]], conjunction: str = "and") -> Parts:
    """`a, b and c`. Where a member has an "and" or a comma of its own, a comma comes before the last too."""
    texts = (part.text for member in members for part in member if isinstance(part, Span))
    is_tangled = len(members) > 2 and any(", " in text or " and " in text for text in texts)
    last = f", {conjunction} " if is_tangled else f" {conjunction} "
    parts: Parts = []
    for position, member in enumerate(members):
        if position:
            parts.append(Span(last if position == len(members) - 1 else ", "))
        parts += member
    return parts


def word_count(sentences: Iterable[Sentence]) -> int:
    """A link counts as a word."""
    return sum(len(each.text.split()) + min(len(each.cited), MOST_LINKS) for each in sentences)


def sentence(*parts: Part | str, basis: Iterable[str] = ()) -> Sentence:
    return Sentence(tuple(merged(Span(part) if isinstance(part, str) else part for part in parts)), tuple(basis))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def and_more(count: int, conjunction: str = "and") -> str:
    return f" {conjunction} {count:,} more" if count > 0 else ""


def some_of(names: Sequence[str], limit: int | None = 5, conjunction: str = "and") -> str:
    """`a, b and c`, or past the limit `a, b and 7 more`."""
    shown = names[:limit]
    if shown[1:] and len(shown) == len(names):
        return f"{', '.join(shown[:-1])} {conjunction} {shown[-1]}"
    return ", ".join(shown) + and_more(len(names) - len(shown), conjunction)


def merged(parts: Iterable[_Part]) -> list[_Part | Span]:
    """Without empty parts, and with neighbouring plain text in one span, since it must be escaped as a whole."""
    found: list[_Part | Span] = []
    for part in (part for part in parts if (part.changes if isinstance(part, Cite) else part.text)):
        if found and _is_plain(last := found[-1]) and _is_plain(part):
            found[-1] = Span(last.text + part.text)
        else:
            found.append(part)
    return found


def _is_plain(part: Part) -> TypeGuard[Span]:
    return isinstance(part, Span) and not (part.code or part.strong or part.release or part.repository)


def _unticked(text: str) -> Iterator[Span]:
    position = 0
    for token in _TOKEN.finditer(text):
        if _IDENTIFIER.fullmatch(token[2]):
            quote = token[1][-1:] == token[3][:1] == "'"
            yield from (Span(text[position : token.start(2) - quote]), Span(token[2], code=True))
            position = token.end(2) + quote
    yield Span(text[position:])
