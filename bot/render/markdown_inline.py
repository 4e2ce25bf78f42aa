"""A document's lines, links, names and charts as Markdown, and the templates that they go into."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from rich.cells import cell_len, set_cell_size

from bot.domain.change import Change, Person
from bot.render.document import by_heading
from bot.render.links import Links
from bot.render.markdown_escaping import code, escape, join, one_line
from bot.resources import templates
from bot.writing.narrative import Span
from bot.writing.phrases import ENGLISH, Phrases
from bot.writing.spans import counted, shortened

_LONGEST_NAME = 80
_NOT_PLAIN = re.compile(r"[^\w#@/.-]|_")
_BAR = 24
_NARROWEST_NAMES = 14
_WIDEST_NAMES = 32


def render(name: str, phrases: Phrases = ENGLISH, **values: Any) -> str:
    environment = templates("markdown")
    environment.filters.update(text=escape, code=code, counted=counted, number=ENGLISH.number)
    environment.globals.update(words=line_markdown, text=escape, code=code, by_heading=by_heading, bars=text_bars)
    return environment.get_template(f"{name}.md.j2").render(values, say=phrases.say).strip() + "\n"


def line_markdown(line: Iterable[Span]) -> str:
    pieces = []
    for is_strong, spans in groupby(line, attrgetter("strong")):
        text = join(map(_span, spans))
        pieces.append(_bold(text) if is_strong else text)
    return join(pieces).strip()


def link(label: str, url: str | None) -> str:
    return _span(Span(label, url=url))


def change_link(change: Change, links: Links) -> str:
    return _span(Span(links.label(change), url=links.change(change), in_citation=True))


def person_link(person: Person, links: Links, post: str | None = None) -> str:
    """To their own `post` if they have one, or else to their account."""
    name = one_line(person.display)[:_LONGEST_NAME].strip()
    return link(name or "unknown", links.post(post) if post else links.person(person))


def text_bars(named: Sequence[tuple[str, int]], phrases: Phrases = ENGLISH) -> str:
    """Unlike a drawn chart, they survive e-mail."""
    bars = [(shortened(one_line(name).replace("`", ""), _WIDEST_NAMES), count) for name, count in named]
    most = max(count for _, count in bars)
    width = max(_NARROWEST_NAMES, *(cell_len(name) + 1 for name, _ in bars))
    digits = len(phrases.number(most))
    rows = []
    for name, count in bars:
        bar = "█" * round(_BAR * (count / most)) or "▏" * (count > 0)
        rows.append(f"{set_cell_size(name, width)}{phrases.number(count):>{digits}} {bar}".rstrip())
    return "\n".join(["```text", *rows, "```"])


def _span(span: Span) -> str:
    # GitHub leaves the text of a link alone, so `#12` needs no defusing there.
    is_safe = span.in_citation and span.url and not _NOT_PLAIN.search(span.text)
    text = span.text if is_safe else code(span.text) if span.code else escape(span.text)
    return f"[{text}]({span.url})" if span.url else text


def _bold(markdown: str) -> str:
    """The marks must touch the words."""
    if not markdown.strip():
        return markdown
    return f"{' ' * markdown.startswith(' ')}**{markdown.strip()}**{' ' * markdown.endswith(' ')}"
