"""The words of one changelog entry, without the links, credits and marks that generators put around them."""

import re

from bot.text.descriptions import sentences
from bot.text.markdown_blocks import CODE_SPAN

LONGEST_ENTRY = 1500
_FEWEST_WORDS_IN_A_TITLE = 3
_LONGEST_TITLE = 300
_BOLD_TITLE = re.compile(r"\*\*(?P<title>[^*]{1,160}?)(?:[.:]\*\*|\*\*(?:[.:]| [-–—])) ")
_LINK = re.compile(r"\[((?:[^\[\]]|\[bot\])*)\](?:\([^)\s]*\)|\[[^\]]*\])")
_ESCAPE = re.compile(rf"{CODE_SPAN}|\\(?P<escaped>[\[\]()#_*<>~-])")
_NUMBER = r"(?:(?:PR |[Ii]ssue )?(?:[\w/-]{0,80}[a-z\d]|GH)?#\d+|(?:GH-|PR )\d+)"
_COMMIT = r"`?(?=[a-f]{0,39}\d)[0-9a-f]{7,40}`?"
_LOGIN = r"@[\w-]+(?:\[bot\])?"
_ONE_REFERENCE = rf"\[?(?:{_NUMBER}|{_COMMIT}|{_LOGIN})\]?"
_ONE_ROLE = r"[{:](?:[\w-]*issue|pr|tickets?|user|ghsa)[}:]`[^`]*`"
_ROLES = rf"{_ONE_ROLE}(?:(?:,? and |, | ){_ONE_ROLE}){{0,20}}"
_BRACKETED = rf"\((?:{_ONE_REFERENCE}[,; ]*)+\)"
_FURTHER_CREDIT = rf"{_ONE_REFERENCE}|{_BRACKETED}|\([\w@\[\], .-]{{1,80}}\)|\[[\w-]{{1,30}}\]"
_CREDITS = re.compile(
    rf" (?:- )?(?:(?:in )?\[?{_NUMBER}\]?|{_BRACKETED}|[Bb]y {_LOGIN})"
    rf"(?:,? (?:and |in |by |- )?(?:{_FURTHER_CREDIT})){{0,20}}+"
    r"(?=[.;]?$|[.;] |(?P<goes_on> [A-Z][a-z]))"
)
"""A number or an author, and whatever labels and names follow it to the end of the sentence."""
_REFERENCE = re.compile(
    rf" ?{_BRACKETED}| by {_LOGIN}(?: in [^\s;]+)?"
    rf"|(?: (?:-- )?by)? ?(?:\({_ROLES}\)|{_ROLES})"
    rf"|^(?:{_ONE_REFERENCE}:? )+(?:Thanks \S+ - )?|(?: {_ONE_REFERENCE},?)+$"
)
_RST_LINK = re.compile(r"`([^`<>]{1,200}) <https?://[^`<>]{1,300}>`__?")
_ROLE_TARGET = re.compile(r"(?<=[:}]`)([^`<>]{1,200}) <[\w.:/ -]{1,200}>(?=`)")
_ROLE_NAME = re.compile(r"(?:\{[\w:-]+\}|(?::[\w-]+)+:)`~?")
_STANDARD = re.compile(r":(rfc|pep):`(\d{1,5})[^`]{0,60}`")
_ASIDE = re.compile(
    r" \*Related [\w ]{1,60}:\*.*|"
    r" `[^`<>]{1,60}`_(?=\.?$)| \([^()]{1,80}, (?:PR |#)\d+\)| ?<!--[^<>]{0,200}-->| \(`?GHSA-[\w-]{14}`?\)"
    r"|(?: in)? [(<]?https?://[\w./-]{1,200}/(?:pull|issues|commit)/\w{1,40}[)>]?"
)
_PROVENANCE = re.compile(
    r"^(?:Fix|Bugfix|Enh|Enhancement|Chg|Change|Sec|Security) #\d+: "
    r"|^due to `?[0-9a-f]{7,40}`? - | \*\(.*\)\*:?| commit #?[0-9a-f]{7,40}\b"
)
_EMPHASISED_SCOPE = re.compile(r"^\*(\([^()]{1,60}\))\*")
_BOLD_MARK = re.compile(r"\*\*(BREAKING(?: CHANGES?)?)\*\*(?!:)|^(BREAKING(?: CHANGES?)?)(?= )")
_DOUBLED_STOP = re.compile(r"(?<!\.)\.\.(?= |$)")


def plain_text(text: str) -> str:
    """An entry without links, references, credits or Sphinx roles. Code keeps its backticks."""
    text = _ROLE_TARGET.sub(r"\1", _RST_LINK.sub(r"\1", text[:LONGEST_ENTRY]))
    text = _STANDARD.sub(lambda found: f"{found[1].upper()} {found[2]}", text)
    text = _ESCAPE.sub(lambda found: found["escaped"] or found[0], text)
    text = _PROVENANCE.sub("", _ASIDE.sub("", _LINK.sub(r"\1", text))).strip()
    text = _BOLD_MARK.sub(r"[\1\2]", _EMPHASISED_SCOPE.sub(r"\1", text))
    text = _REFERENCE.sub("", _CREDITS.sub(lambda found: "." if found["goes_on"] else "", text))
    text = _ROLE_NAME.sub("`", text.replace("``", "`").replace("**", ""))
    return _DOUBLED_STOP.sub(".", " ".join(text.split()))


def plain_entry(text: str) -> str:
    """The first sentence of an entry's plain text, without its closing mark."""
    first = next(sentences(plain_text(text)), "")
    return re.sub(r"(?:,? including|,? as follows)?[\s.:,]*$", "", first).lstrip(":- ")


def title_and_sentences(text: str) -> tuple[str, tuple[str, ...]]:
    """An entry's bold opening or else its first sentence, and the sentences that follow."""
    bold = _BOLD_TITLE.match(text)
    if bold and len(bold["title"].split()) >= _FEWEST_WORDS_IN_A_TITLE:
        title = plain_entry(bold["title"])
        rest = tuple(sentences(plain_text(text[bold.end() :])))
        if rest and rest[0][:1].islower() and len(title) + len(rest[0]) <= _LONGEST_TITLE:
            return f"{title}: {rest[0].rstrip('.:')}", rest[1:]
        return title, rest
    return plain_entry(text), tuple(sentences(plain_text(text)))[1:]
