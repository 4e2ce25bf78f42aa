"""Text that stays text in GitHub's Markdown.

Backslashes stop Markdown, but GitHub finds mentions, references, emoji and math in the rendered text afterwards.
It leaves code alone, so such words are set as code: they read, copy and search exactly as typed.
"""

import re
from collections.abc import Iterable

_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
_LIVE = re.compile(
    r"""
      @[!-~] | \#[0-9] | gh-[0-9]                       # mentions, e-mail addresses, references
    | (?<![0-9a-z])[0-9a-f]{7,64}(?![0-9a-z])           # commit ids
    | :// | www\. | :[0-9a-z_+-]+:                      # addresses, emoji
    | \$ | \[[!^] | (?<![!-~])/digest                   # math, alerts, footnotes, commands
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_WORD = re.compile(r"([!-~]+)")
_MARKUP = re.compile(
    r"""
      \\ | ` | \* | ~ | \[ | \] | \| | <                # `re` is fastest where each choice begins with one character
    | _(?<![^\W_]_) | _(?![^\W_]) | &(?=[#\w]+;|[#\w]*$)
    | !$ | \#(?=\ ?$)                                   # would make an image of a link, or close a heading
    """,
    re.VERBOSE,
)
_BLOCK_START = re.compile(r"^( ?)(?:(?=[#>+=-]|:-)|([0-9]+)(?=[.)](?: |$)))")


def size(text: str) -> int:
    """In UTF-16 units, the longer of the two ways to count characters."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def one_line(text: str) -> str:
    """Without line breaks, terminal escapes, or marks that reverse the text around them."""
    if text.isprintable() and "  " not in text:
        return text
    return re.sub(r"\s+", " ", _CONTROLS.sub("", text))


def escape(text: str) -> str:
    """For a paragraph, list item, heading, table cell, bold or link text."""
    escaped = _defused(one_line(text))
    return _BLOCK_START.sub(r"\1\2\\", escaped) if _BLOCK_START.match(escaped) else escaped


def code(text: str) -> str:
    text = one_line(text)
    if not text.strip():
        return text
    if "|" in text or "]:" in text:
        return _code_element(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)))) if "`" in text else "`"
    padding = " " if "`" in (text[0], text[-1]) or text[0] == text[-1] == " " else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def join(pieces: Iterable[str]) -> str:
    """Puts escaped pieces side by side. Two code spans that touched would undo each other's backticks."""
    joined = ""
    for piece in pieces:
        joined += f"<!---->{piece}" if joined.endswith("`") and piece.startswith("`") else piece
    return joined


def _code_element(text: str) -> str:
    """Even between backticks, `|` ends a table cell and `]:` can turn link text into a link definition."""
    spelled = re.sub(r"[^0-9A-Za-z \x80-\U0010ffff]", lambda mark: f"&#{ord(mark[0])};", text)
    return f"<code>{spelled.replace('&#64;', '<!---->&#64;')}</code>"


def _backslashed(text: str) -> str:
    return _MARKUP.sub(lambda mark: "&lt;" if mark[0] == "<" else f"\\{mark[0]}", text)


def _defused(text: str) -> str:
    if not _LIVE.search(text):
        return _backslashed(text)
    done, plain = "", ""
    for word in _WORD.split(text):
        if _LIVE.search(word):
            before, core, after = _without_punctuation(word)
            done += _backslashed(plain + before) + code(core)
            plain = after
        else:
            plain += word
    return done + _backslashed(plain)


def _without_punctuation(word: str) -> tuple[str, str, str]:
    """The brackets and stops around a word belong to the sentence."""
    opened = word.lstrip("(\"'")
    core = opened.rstrip(".,;!?)\"'" + (":" if opened.count(":") == 1 else ""))
    if core.count("(") > core.count(")") and opened[len(core) :].startswith(")"):
        core += ")"
    return word[: len(word) - len(opened)], core, opened[len(core) :]
