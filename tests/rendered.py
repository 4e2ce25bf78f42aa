"""What GitHub would make of a body.

    page = render(body)
    assert page.live == []                  # no mention, reference, emoji, math, image, alert, footnote or command
    assert "Drop <dialog>" in page.text     # what a reader sees, with runs of white space as one space
    page.links, page.tags, page.rows

Markdown goes through cmark-gfm, GitHub's own parser. GitHub then searches the text outside code and links; the
patterns for that follow its documentation and err towards finding too much.
"""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options

_MENTION = re.compile(r"(?<![A-Za-z0-9])@([A-Za-z0-9][\w-]*(?:/[\w-]+)?)", re.ASCII)
_REFERENCE = re.compile(
    r"(?:[\w.-]+/[\w.-]+)?#[0-9]+|\bGH-[0-9]+|\b[0-9a-f]{7,40}\b|https?://\S+|\bwww\.\S+", re.IGNORECASE | re.ASCII
)
_BACKLINK = re.compile(r"https?://(?!redirect\.github\.com/)[^/]+/[^/]+/[^/]+/(?:pull|issues|discussions)/[0-9]+")
_EMOJI = re.compile(r":[a-z0-9_+-]+:")
_MATH = re.compile(r"\$[^$\n]+\$")
_ALERT = re.compile(r"^\s*\[!(?:NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]", re.IGNORECASE | re.MULTILINE)
_COMMAND = re.compile(r"^\s*/digest\b.*", re.IGNORECASE | re.MULTILINE)
_INLINE = {"a", "b", "code", "del", "em", "i", "img", "kbd", "span", "strong", "sub", "sup"}
_UNSEARCHED = {"a", "code", "pre"}


@dataclass
class Rendered:
    html: str
    text: str = ""
    tags: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    mentions: list[str] = field(default_factory=list)
    """Logins and teams, without the @."""
    references: list[str] = field(default_factory=list)
    """Text that GitHub would link, and links that would leave a note on their target."""
    others: list[str] = field(default_factory=list)
    """Emoji, math, alerts, footnotes and commands."""

    @property
    def live(self):
        return [*self.mentions, *self.references, *self.images, *self.others]


def render(body):
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    page = Rendered(cmarkgfm.github_flavored_markdown_to_html(body, options=options))
    reader = _Reader(page)
    reader.feed(page.html)
    reader.close()
    page.text = " ".join(page.text.split())
    page.rows = [[" ".join(cell.split()) for cell in row] for row in page.rows]
    page.mentions = _MENTION.findall(reader.searched)
    page.references = [*_REFERENCE.findall(reader.searched), *filter(_BACKLINK.match, page.links)]
    page.others += [found for kind in (_EMOJI, _MATH, _ALERT, _COMMAND) for found in kind.findall(reader.searched)]
    return page


class _Reader(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.page, self.searched = page, ""
        self._depth, self._in_cell = 0, False

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        self.page.tags.append(tag)
        if tag == "a":
            self.page.links.append(attributes.get("href") or "")
        if tag == "img":
            self.page.images.append(attributes.get("src") or "")
        if "data-footnote-ref" in attributes:
            self.page.others.append("footnote")
        if tag == "tr":
            self.page.rows.append([])
        if tag in ("td", "th") and self.page.rows:
            self.page.rows[-1].append("")
            self._in_cell = True
        self._edge(tag, +1)

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")
        self._edge(tag, -1)

    def handle_data(self, data):
        self.page.text += data
        self.searched += "" if self._depth else data
        if self._in_cell:
            self.page.rows[-1][-1] += data

    def _edge(self, tag, step):
        if tag in _UNSEARCHED:
            self._depth = max(0, self._depth + step)
        self.page.text += "" if tag in _INLINE else " "
        self.searched += "\0" if tag in _INLINE else "\n"
