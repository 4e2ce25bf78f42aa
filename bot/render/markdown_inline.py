"""A document's lines, and links and names, as Markdown."""

import re
from itertools import groupby
from operator import attrgetter

from bot.domain.change import Change, Person
from bot.render.document import Line, Run
from bot.render.links import Links
from bot.render.markdown_escaping import code, escape, join, one_line

LONGEST_NAME = 80
_NOT_PLAIN = re.compile(r"[^\w#@/.-]|_")
_SURNAME_FIRST = re.compile(r"(\w+), (?!Jr|Sr|Inc|II)(\w[\w -]*)")


def line_markdown(line: Line) -> str:
    pieces = []
    for is_strong, runs in groupby(line, attrgetter("strong")):
        text = join(map(_run, runs))
        pieces.append(_bold(text) if is_strong else text)
    return join(pieces).strip()


def link(label: str, url: str | None) -> str:
    return f"[{escape(label)}]({url})" if url else escape(label)


def change_link(change: Change, links: Links) -> str:
    return _reference(links.label(change), links.change(change))


def person_link(person: Person, url: str | None) -> str:
    """`Surname, Given` is turned round, since in a list it would read as two people."""
    name = one_line(person.display)[:LONGEST_NAME].strip()
    if turned := _SURNAME_FIRST.fullmatch(name):
        name = f"{turned[2]} {turned[1]}"
    return link(name or "unknown", url)


def _run(run: Run) -> str:
    if run.in_citation:
        return _reference(run.text, run.url)
    text = code(run.text) if run.code else escape(run.text)
    return f"[{text}]({run.url})" if run.url else text


def _reference(label: str, url: str | None) -> str:
    """GitHub leaves the text of a link alone, so `#12` needs no defusing there."""
    return f"[{label}]({url})" if url and not _NOT_PLAIN.search(label) else link(label, url)


def _bold(markdown: str) -> str:
    """The marks must touch the words."""
    if not markdown.strip():
        return markdown
    return f"{' ' * markdown.startswith(' ')}**{markdown.strip()}**{' ' * markdown.endswith(' ')}"
