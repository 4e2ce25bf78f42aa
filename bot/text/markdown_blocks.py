"""The headings, paragraphs and fenced blocks of a Markdown text, apart from what it quotes, folds or hides."""

import re
from collections.abc import Iterator
from textwrap import dedent
from typing import Any, Literal

from msgspec import Struct
from pyromark import Markdown, Options

_PARSER = Markdown(options=Options.ENABLE_TABLES)
_LONGEST_BLOCK = 12_000
_WITHIN_TEXT = {None, "SoftBreak", "HardBreak", "Emphasis", "Strong", "Link"}
_WITHOUT_LINKS = bytes.maketrans(b"[&\\", b"???")
_NO_CELL_BORDER = re.compile(r"\|(?:(?<=\\\|)|(?<=\n\|)(?= *\n))")
"""An escaped bar, and one that wrapping left alone on its line, which would end the table."""
_OPEN_TABLE_HEAD = re.compile(r"(\n *+)(?:[^\W\d]|`(?!``)|\*(?=\*\w)|\[)(?=.*+\n *+:?-++:? *+\|)")
"""Unlike GitHub, the parser lets a table follow a line of text only if its head begins with a bar."""
_FURTHER_COLUMNS = re.compile(r"^((?:[^|\n]*+\|){16}+[^|\n]*+)(\| *+\S.*)", re.M)
"""The parser fills short rows with cells, so a wide head would make a table's cost quadratic."""
_TOO_DEEP = re.compile(r"^(?![-* \t]*+$)((?:[ \t]*+(?:>|(?:[-*+]|\d{1,9}[.)])[ \t])){10}+[ \t]*+)\S", re.M)
"""Each list or quotation that is open adds to the cost of every later line."""
_TAB_AFTER_FENCE = re.compile(r"\t(?<=[`~ \t]\t)(?=[ \t]{0,9}$)", re.M)
"""Unlike GitHub, the parser would not close the fence."""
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
_BADGE = re.compile(r"\[!\[[^\[\]]{0,200}\]\([^()]{0,1000}\)\]\([^()]{0,1000}\)")


class Block(Struct, frozen=True):
    kind: Literal["heading", "paragraph", "fence"]
    text: str
    """As written, with its line breaks, but without HTML."""
    list_depth: int = 0
    opens_entry: bool = False
    """Whether it is the first block of a list's entry."""
    language: str = ""
    level: int = 0
    """A heading's, from 1."""


def read_blocks(text: str, *, indentations: int = 0, list_depth: int = 0) -> Iterator[Block]:
    """What is indented is code, except for that many `indentations` within each other. Callers bound the text."""
    html, quoted_depth, is_new_entry = _HtmlFilter(), 0, False
    for tag, detail, source, content in _edges(text.replace("\0", "\ufffd")):
        step = 1 if source else -1
        list_depth += step * (tag == "Item")
        quoted_depth += step * (tag in ("BlockQuote", "Table"))
        opened = tag if source else ""
        opens_entry = opened == "Item" or (is_new_entry and opened == "Paragraph")
        is_new_entry = opened == "Item" and not content
        if opened == "CodeBlock":
            if quoted_depth or html.hiding:
                continue
            if detail != "Indented":
                yield Block("fence", content, list_depth, language=detail["Fenced"].lower())
            elif indentations:
                yield from read_blocks(dedent(content), indentations=indentations - 1, list_depth=list_depth)
        elif content:
            shown = html.visible(content[:_LONGEST_BLOCK], is_html=opened == "HtmlBlock").strip()
            if not shown or quoted_depth or _LINK_DEFINITION.match(shown):
                continue
            # People draw a line under a paragraph without meaning a heading.
            is_prose = shown.endswith(".") or "\n" in shown
            if opened == "Heading" and not (is_prose and source.rstrip().endswith("-")):
                yield Block("heading", shown, list_depth, level=int(detail["level"][1]))
            else:
                yield Block("paragraph", shown, list_depth, opens_entry)


def _edges(text: str) -> Iterator[tuple[str, Any, str, str]]:
    """Each start and end of a block: its tag, its details, for a start its source, and the text up to the next."""
    edge: tuple[Any, Any, str] = "", None, ""
    pieces, read = list[str](), 0
    event: Any
    for event, span in _PARSER.events_with_range(_outline(text)):
        tag = event.get("Start") or event.get("End") if isinstance(event, dict) else event
        tag, detail = tag.popitem() if isinstance(tag, dict) else (tag, None)
        if tag not in _WITHIN_TEXT:
            yield *edge, "".join(pieces)
            edge, pieces = (tag, detail, text[span["start"] : span["end"]] if "Start" in event else ""), []
        elif span["start"] >= read:
            read = span["end"]
            pieces.append(text[span["start"] : read])


def _outline(text: str) -> str:
    """The same blocks with one byte for each character, as the parser counts bytes, and no definition to consume."""
    text = _TAB_AFTER_FENCE.sub(" ", _TOO_DEEP.sub(r"\1?", text))
    if "|" in text:
        text = _OPEN_TABLE_HEAD.sub(r"\1|", _NO_CELL_BORDER.sub("?", text))
        text = _FURTHER_COLUMNS.sub(lambda row: row[1] + "|".ljust(len(row[2]), "-"), text)
    return text.encode("ascii", "replace").translate(_WITHOUT_LINKS).decode()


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
