"""Numbers, versions, identifiers, paths and names must stand in the record as whole tokens."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from bot.digest import lexicon
from bot.writing.model.check.source import Record
from bot.writing.model.check.words import TOKEN, clauses, is_content, stem, stems, terms, with_synonyms, word_set, words

CODE = re.compile(r"`([^`]+)`")
_FLAG = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_UNITS = {
    "%": r"%|percent\b",
    "x": r"[x×](?![a-z0-9])|times\b|fold\b",
    "ns": r"(?:ns|nanoseconds?)\b",
    "us": r"(?:[uµμ]s|microseconds?)\b",
    "ms": r"(?:ms|milliseconds?)\b",
    "s": r"(?:s|secs?|seconds?)\b",
    "min": r"(?:mins?|minutes?)\b",
    "h": r"(?:h|hrs?|hours?)\b",
    "days": r"days?\b",
    **{f"{size}b": rf"{size}i?b\b" for size in "kmgt"},
}
_QUANTITY = re.compile(rf"(?<![\w.])v?(\d+(?:\.\d+)*)(?!\.\d)(?:[ -]?({'|'.join(_UNITS.values())})|(?!\w))", re.I)
_COUNTS = dict(enumerate("two three four five six seven eight nine ten eleven twelve".split(), 2)) | {  # noqa: SIM905
    15: "fifteen",
    20: "twenty",
    30: "thirty",
    40: "forty",
    50: "fifty",
    100: "hundred",
}


def _is_identifier(token: str) -> bool:
    dotted = re.search(r"[^\W\d]\w\.[^\W\d]", token)
    return bool("_" in token or "::" in token or dotted or (token.count("/") > 1 and token.islower()))


def inexact(sentence: str, record: Record) -> Iterator[str]:
    yield from (f"the number {number} is not in the cited work" for number in _unknown_numbers(sentence, record))
    for token in _unknown_tokens(sentence, record):
        yield f"{token} is not in the cited work"
    yield from _outdated_numbers(sentence, record)
    for clause in clauses(sentence):
        yield from _misplaced_numbers(clause, record)
        if _is_conflated(clause, record):
            yield f'no one cited item has all the names in "{clause.strip()}"'


def _is_conflated(clause: str, record: Record) -> bool:
    """Whether it pins one item's identifier on another's subject."""
    lacking = [set(_unknown_tokens(f"it {clause}", Record([source], record.names))) for source in record.sources]
    named = [{token for token in tokens if not token.istitle()} for tokens in lacking]
    return all(named) and not set.intersection(*named)


def _misplaced_numbers(clause: str, record: Record) -> Iterator[str]:
    """A number must also be said of the same thing: a word next to it shares a line of the record with it."""
    said = words(clause)
    for index, word in enumerate(said):
        if not (number := _QUANTITY.fullmatch(word)):
            continue
        lines = [line for line in record.text.split("\n") if number[1] in dict(_quantities(line))]
        beside = (said[:index][::-1], said[index + 1 :])
        near = {term for side in beside for term in islice(filter(is_content, map(stem, side)), 2)}
        if lines and near and not any(near & with_synonyms(terms(line)) for line in lines):
            yield f"the cited work says {word} of something else"


def _outdated_numbers(sentence: str, record: Record) -> Iterator[str]:
    """Where a title gives a thing its number, another from the description cannot stand in for it."""
    titled = {pair for title in record.titles for pair in _numbered(title)}
    said = set(_numbered(sentence))
    for thing, number in sorted(said - titled):
        if (own := {n for other, n in titled if other == thing}) and own.isdisjoint(n for _, n in said):
            yield f"the cited work gives {min(own)} there, not {number}"


def _numbered(text: str) -> Iterator[tuple[str, str]]:
    """Each number, with the word that it follows."""
    said = [word for word in stems(text) if is_content(word)]
    return ((thing, number[1]) for thing, word in pairwise(said) if (number := _QUANTITY.fullmatch(word)))


def _quantities(text: str) -> set[tuple[str, str]]:
    plain = _THOUSANDS.sub("", text)
    for count, word in _COUNTS.items():
        plain = re.sub(rf"(?i)\b{word}\b", str(count), plain)
    return {(number, _unit(unit)) for number, unit in _QUANTITY.findall(plain)}


def _unit(written: str) -> str:
    return next((name for name, pattern in _UNITS.items() if re.fullmatch(pattern, written, re.I)), "")


def _unknown_numbers(sentence: str, record: Record) -> list[str]:
    known = _quantities(record.text)
    known |= {(number, "") for number, _ in known}
    # "Three fixes" may count the citations, but a figure in digits is a quotation.
    for count in (len(record.sources), sum(len(source.titles) for source in record.sources)):
        if count in _COUNTS and _COUNTS[count] in sentence.casefold():
            known.add((str(count), ""))
    return sorted(number + unit for number, unit in _quantities(sentence) - known)


def _unknown_tokens(sentence: str, record: Record) -> Iterator[str]:
    for flag in _FLAG.findall(sentence):
        if not _stands_in(flag.lstrip("-"), record.text, edge=r"\w", after=r"|-\w"):
            yield flag
    for token in TOKEN.findall(" ".join(CODE.findall(sentence))):
        if not _QUANTITY.fullmatch(token) and not _stands_in(token, record.text, edge=r"\w"):
            yield token
    for match in TOKEN.finditer(prose := CODE.sub("it", sentence)):
        opens = not prose[: match.start()].strip() or prose[: match.start()].rstrip()[-1] in ".:"
        if not _is_known(match[0], record, opens):
            yield match[0]


def _is_known(token: str, record: Record, opens: bool) -> bool:
    if _QUANTITY.fullmatch(token) or _stands_in(token, record.text, edge=r"\w"):
        return True
    if _is_identifier(token):
        return False
    if len(parts := re.split(r"[/-]", token)) > 1:
        return all(_is_known(part, record, opens and not index) for index, part in enumerate(parts))
    if not token.isalpha():
        return _stands_in(token, record.text, edge=r"[^\W_]")
    return not _is_name(token, opens) or stem(token) in record.meanings or stem(token.removesuffix("s")) in record.terms


def _is_name(word: str, opens: bool) -> bool:
    if word.islower() or word in ("API", "APIs"):
        return False
    if not opens or not word.istitle():
        return True
    # Any word is capitalised at the start, so there a name is one that does not look like ordinary English.
    stemmed = stem(word)
    listed = not is_content(stemmed) or len(with_synonyms([stemmed])) > 1 or stemmed in word_set("effects")
    return not (listed or lexicon.is_common(word.lower()) or word.endswith(("ed", "ing", "ly", "ion", "ions")))


def _stands_in(token: str, text: str, *, edge: str, after: str = "") -> bool:
    return bool(re.search(rf"(?<!{edge}){re.escape(token)}(?!{edge}|(?<=\d)\.\d{after})", text, re.I))
