"""The headings, paragraphs and fenced blocks of a Markdown text, apart from what it quotes, folds or hides."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from markdown_it import MarkdownIt

_DEEPEST = 10
"""Each level of lists and quotations reads its lines again. A list takes two levels."""
_LONGEST_BLOCK = 12_000


@cache
def block_parser(*disabled: str) -> MarkdownIt:
    """The inline rules take quadratic time on hostile text, and would read `__init__` as bold."""
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable("table")
    parser.disable(["inline", "text_join", "reference", *disabled])
    parser.parse("first use")  # sets it up, which two threads must not do at once
    return parser


CODE_SPAN = r"(?<!`)(?P<ticks>`{1,3})(?!`)(?s:.{1,300}?)(?<!`)(?P=ticks)(?!`)"
_MARKUP = re.compile(
    rf"(?P<code>{CODE_SPAN})|<!--(?P<comment>(?s:.*?))(?:-->|\Z)"
    r"|<(?P<closing>/?)(?:(?P<container>details|blockquote|table|pre|h[1-6])"
    r"|img|br|hr|p|a|b|i|em|strong|sub|sup|div|span|video|picture|source|summary|ul|ol|li|kbd"
    r"|code)(?=[\s/>])[^<>]{0,2000}>",
    re.IGNORECASE,
)
_BOT_MARKER = re.compile(
    r"auto-generated (?:comment|description)|cursor_summary|ellipsis_hidden|greptile_comment", re.I
)
_LINK_DEFINITION = re.compile(r"\[[^\[\]]{1,200}\]: ")
_LINK = re.compile(
    rf"(?P<code>{CODE_SPAN})|(?P<image>!?)\[(?P<label>[^\[\]]{{0,200}})\]\((?:[^()]|\([^()]{{0,100}}\)){{0,1000}}+\)"
    r"|<(?P<address>https?://[^<>\s]{1,500})>|(?<![\w*])\*\*(?P<bold>[^*\s][^*]{0,300})\*\*(?![\w*])"
    r"|\\(?P<escaped>[-_*#<>~\[\]])"
)
_BLOCK_MARKUP = re.compile(r"\n(?:[^\S\n]|[-#>*+_=~]|```|[0-9]{1,10}[.)]|\[[^\[\]]{1,200}\]: )")
"""How a line may begin anything but a plain paragraph. Most commit messages have none, and need no parser."""
_BADGE = re.compile(r"\[!\[[^\[\]]{0,200}\]\([^()]{0,1000}\)\]\([^()]{0,1000}\)")


@dataclass(frozen=True, slots=True)
class Block:
    kind: Literal["heading", "paragraph", "fence"]
    text: str
    """As written, with its line breaks, but without HTML."""
    list_depth: int = 0
    opens_entry: bool = False
    """Whether it is the first block of a list's entry."""
    language: str = ""
    level: int = 0
    """A heading's, from 1."""


def read_blocks(text: str, *, indented_code: bool = True) -> Iterator[Block]:
    """Callers bound the text: the parser reads about a megabyte of ordinary text in a second."""
    if not _BLOCK_MARKUP.search(f"\n{text}") and not any(mark in text for mark in "|<\r\0"):
        return (Block("paragraph", shown) for paragraph in text.split("\n\n") if (shown := _shown(paragraph)))
    return _parsed_blocks(text, indented_code)


def _shown(paragraph: str) -> str:
    return paragraph.strip()[:_LONGEST_BLOCK].strip()


def _parsed_blocks(text: str, indented_code: bool) -> Iterator[Block]:
    tokens = block_parser(*(() if indented_code else ("code",))).parse(text)
    html = _HtmlFilter()
    list_depth = 0
    quoted_depth = 0
    for index, token in enumerate(tokens):
        if token.tag == "li":
            list_depth += token.nesting
        elif token.tag in ("blockquote", "table"):
            quoted_depth += token.nesting
        elif token.type == "fence" and not (quoted_depth or html.hiding):
            yield Block("fence", token.content, list_depth, language=token.info.strip().lower())
        elif token.type in ("inline", "html_block"):
            shown = html.visible(token.content[:_LONGEST_BLOCK], is_html=token.type == "html_block").strip()
            if not shown or quoted_depth or _LINK_DEFINITION.match(shown):
                continue
            opener = tokens[index - 1]
            # People draw a line under a paragraph without meaning a heading.
            underlined_prose = opener.markup == "-" and (shown.endswith(".") or "\n" in shown)
            if opener.type == "heading_open" and not underlined_prose:
                yield Block("heading", shown, list_depth, level=int(tokens[index - 1].tag[1:]))
            else:
                yield Block("paragraph", shown, list_depth, index > 1 and tokens[index - 2].type == "list_item_open")


def plain_line(text: str) -> str:
    """On one line, with links reduced to their text and without images or bold. Code keeps its backticks."""
    line = " ".join(text.split())
    if not any(mark in line for mark in ("](", "<http", "**", "\\")):
        return line
    return " ".join(_LINK.sub(_link_text, _BADGE.sub("", line)).split())


def _link_text(found: re.Match[str]) -> str:
    if found["bold"]:
        return _LINK.sub(_link_text, found["bold"])
    return "" if found["image"] else found["code"] or found["label"] or found["address"] or found["escaped"] or ""


class _HtmlFilter:
    """Follows the HTML that Markdown leaves unparsed, where one element may span many blocks."""

    def __init__(self) -> None:
        self._open_containers = 0
        self._in_bot_summary = False

    @property
    def hiding(self) -> bool:
        return self._open_containers > 0 or self._in_bot_summary

    def visible(self, text: str, *, is_html: bool) -> str:
        kept = []
        position = 0
        for found in _MARKUP.finditer(text) if "<" in text else ():
            if not self.hiding:
                kept += [text[position : found.start()], found["code"] or ""]
            position = found.end()
            if found["comment"] and _BOT_MARKER.search(found["comment"]):
                self._in_bot_summary = not self._in_bot_summary
            elif found["container"] and found["closing"]:
                self._open_containers = max(0, self._open_containers - 1)
            elif found["container"] and (is_html or f"</{found['container']}" in text or not text[position:].strip()):
                self._open_containers += 1
            elif found["container"] and not self.hiding:
                kept.append(found[0])  # A sentence about `<table>`, by someone who left out the backticks.
        return "".join(kept) + ("" if self.hiding else text[position:])
