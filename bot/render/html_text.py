"""Lines, names and lists of changes as HTML. A site repeats them too often for template macros."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import groupby
from operator import attrgetter

from markupsafe import Markup, escape

from bot.analysis.digest import Entry
from bot.domain.change import Person
from bot.render.document import Line, Prose, Run
from bot.render.page_addresses import Addresses, fingerprint

_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
_RIGHT_TO_LEFT_WORDS = re.compile(rf"({_RIGHT_TO_LEFT}+(?:[ \d\u200c\u200d-]{{1,20}}{_RIGHT_TO_LEFT}+)*)")
_SET_OFF = re.compile(rf"(?<=“)[^“”]++(?=”)|(?<=<strong>).+?(?=</strong>)|{_RIGHT_TO_LEFT_WORDS.pattern}")
_REVERTED = ' <em class="flag">since reverted</em>'


def words(line: Line) -> Markup:
    titles = [run.about.replace("`", "") for run in line if run.about]
    pieces = []
    for is_citation, runs in groupby(line, attrgetter("in_citation")):
        stretch = tuple(runs)
        html, text = "".join(map(_run, stretch)), "".join(run.text for run in stretch).strip()
        if is_citation:
            html = f'<span class="cite">{html}</span>'
        elif _RIGHT_TO_LEFT_WORDS.search(text):
            html = f"<bdi>{html}</bdi>" if any(title.endswith(text) for title in titles) else isolated(Markup(html))
        pieces.append(html)
    return Markup("".join(pieces))


def isolated(text: str) -> Markup:
    """Right-to-left words would pull the numbers and brackets beside them out of order.

    A quotation or a bold phrase is isolated whole, so that the Latin words in it keep their place too.
    """

    def wrapped(found: re.Match[str]) -> str:
        return f"<bdi>{found[0]}</bdi>" if _RIGHT_TO_LEFT_WORDS.search(found[0]) else found[0]

    return Markup(_SET_OFF.sub(wrapped, str(escape(text))))


def hue(key: str) -> int:
    return int(fingerprint(key), 16) % 360


def initials(display: str) -> str:
    names = re.findall(r"[^\W_]+", display) or ["?"]
    return "".join(word[0] for word in (names[:1] + names[1:][-1:])).upper()


def avatar(person: Person) -> Markup:
    letters = escape(initials(person.display))
    return Markup(f'<span class="avatar" style="--hue:{hue(person.key)}" aria-hidden="true">{letters}</span>')


def name(person: Person, at: Addresses | None, anchor: str = "") -> Markup:
    """A link to their profile, if they have one."""
    href = at.person(person) if at else None
    shown = escape(person.display)
    return Markup(f'<bdi><a href="{escape(href + anchor)}">{shown}</a></bdi>' if href else f"<bdi>{shown}</bdi>")


def changes(
    entries: Iterable[Entry],
    prose: Prose,
    at: Addresses | None = None,
    authors: bool = False,
    unnamed: Collection[Person] = (),
) -> Markup:
    rows = []
    for entry in entries:
        author = entry.author if authors and entry.author not in unnamed else None
        byline = f' <span class="by">{name(author, at)}</span>' if author else ""
        told = f"<bdi>{_title(entry.title)}</bdi>{_REVERTED if entry.reverted_by else ''}{byline}"
        rows.append(f'<li class="{entry.kind}"><span>{told}</span> {_run(prose.reference(entry))}</li>\n')
    return Markup(f'<ul class="changes">\n{"".join(rows)}</ul>\n')


@lru_cache(1 << 14)
def _run(run: Run) -> str:
    html = f"<code>{escape(run.text)}</code>" if run.code else str(escape(run.text))
    html = f"<strong>{html}</strong>" if run.strong else html
    about = "" if run.about is None else f' class="ref" title="{escape(run.about)}"'
    if run.url:
        return f'<a href="{escape(run.url)}"{about}>{html}</a>'
    return f"<span{about}>{html}</span>" if about else html


@lru_cache(1 << 13)
def _title(text: str) -> str:
    """A title as typed, with what its author put between backticks set as code."""
    pieces = text.split("`")
    if len(pieces) % 2 == 0 or not all(pieces[1::2]):
        return escape(text)
    return "".join(_run(Run(piece, code=at % 2 == 1)) for at, piece in enumerate(pieces))
