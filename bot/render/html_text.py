"""Sentences, names and lists of changes as HTML. A site repeats them too often for template macros."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from typing import TypeGuard

from markupsafe import Markup, escape

from bot.analysis.digest import Digest, Entry
from bot.domain.change import Person, Repository
from bot.domain.memo import remembered
from bot.render.links import Links, split_addresses
from bot.render.page_addresses import Addresses, fingerprint
from bot.writing.narrative import Cite, Sentence, Span

_CITED = 6
_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
_RIGHT_TO_LEFT_WORDS = re.compile(rf"({_RIGHT_TO_LEFT}+(?:[ \d\u200c\u200d-]{{1,20}}{_RIGHT_TO_LEFT}+)*)")


class Prose:
    """Knows the changes of some digests. Hidden ones are unknown to it, so nothing can cite them."""

    def __init__(self, digests: Iterable[Digest], repositories: Sequence[Repository]) -> None:
        self.links = Links(repositories, home=repositories[0].name if len(repositories) == 1 else None, quiet=False)
        self._entries = {entry.id: entry for digest in digests for entry in digest.by_id.values() if not entry.hidden}
        self._references: dict[str, Markup] = {}

    def entries(self, ids: Iterable[str]) -> list[Entry]:
        return [self._entries[id_] for id_ in ids if id_ in self._entries]

    def reference(self, entry: Entry) -> Markup:
        if entry.id not in self._references:
            url = self.links.change(entry.change)
            rest = f'class="ref" title="{escape(entry.title)}">{escape(self.links.label(entry.change))}'
            self._references[entry.id] = Markup(
                f'<a href="{escape(url)}" {rest}</a>' if url else f"<span {rest}</span>"
            )
        return self._references[entry.id]

    def references(self, ids: Iterable[str], limit: int | None = None) -> Markup:
        entries = self.entries(ids)
        shown = entries[:limit]
        rest = f" and {len(entries) - len(shown):,} more" if len(shown) < len(entries) else ""
        return Markup(", ".join(map(self.reference, shown)) + rest)

    def sentence(self, sentence: Sentence) -> Markup:
        if not _RIGHT_TO_LEFT_WORDS.search(sentence.text):
            return Markup("".join(map(self._part, sentence.parts)))
        return Markup("".join(self._with_isolation(sentence)))

    def paragraph(self, sentences: Iterable[Sentence]) -> Markup:
        return Markup(" ".join(map(self.sentence, sentences)))

    def _with_isolation(self, sentence: Sentence) -> Iterator[str]:
        """Right-to-left words would pull the numbers and brackets beside them out of order."""
        titles = tuple(entry.headline.text.replace("`", "") for entry in self.entries(sentence.cited))
        for is_set_off, parts in _stretches(sentence):
            text = Sentence(parts).text
            if _RIGHT_TO_LEFT_WORDS.search(text) and (is_set_off or text.endswith(titles)):
                yield f"<bdi>{''.join(map(self._part, parts))}</bdi>"
            else:
                yield from (isolated(part.text) if _is_plain(part) else self._part(part) for part in parts)

    def _part(self, part: Span | Cite) -> str:
        if isinstance(part, Span):
            url = self.links.release(part.release) if part.release else None
            return f'<a href="{escape(url)}">{_span(part)}</a>' if url else _span(part)
        references = self.references(part.changes, _CITED)
        return f' <span class="cite">({references})</span>' if references else ""


def _is_plain(part: Span | Cite) -> TypeGuard[Span]:
    return isinstance(part, Span) and part.style == "text" and not part.release


def _stretches(sentence: Sentence) -> Iterator[tuple[bool, tuple[Span | Cite, ...]]]:
    """The sentence cut at links, quotation marks and bold type, each piece with whether it is quoted or bold."""
    roles: list[tuple[str, Span | Cite]] = []
    open_quotations = 0
    for part in sentence.parts:
        if isinstance(part, Cite):
            roles.append(("links", part))
        elif part.style.startswith("strong"):
            roles.append(("set off", part))
        else:
            for piece in filter(None, re.split("([“”])", part.text) if _is_plain(part) else [part.text]):
                open_quotations = max(0, open_quotations - (piece == "”"))
                roles.append(("set off" if open_quotations else "prose", replace(part, text=piece)))
                open_quotations += piece == "“"
    for role, members in groupby(roles, key=lambda each: each[0]):
        yield role == "set off", tuple(part for _, part in members)


def isolated(text: str) -> Markup:
    """Text in which a name or another run of right-to-left words keeps its place."""
    pieces = _RIGHT_TO_LEFT_WORDS.split(text)
    return Markup().join(Markup("<bdi>{}</bdi>").format(piece) if at % 2 else piece for at, piece in enumerate(pieces))


def _span(span: Span) -> str:
    html = f"<code>{escape(span.text)}</code>" if span.style.endswith("code") else escape(span.text)
    return f"<strong>{html}</strong>" if span.style.startswith("strong") else html


def note(text: str, may_link: bool) -> Markup:
    """A maintainer's own words, line for line. A web address in them is a link that shows where it leads."""
    link = Markup('<a href="{0}" rel="nofollow">{0}</a>')
    return Markup("<br>").join(
        Markup().join(
            link.format(piece) if is_address and may_link else piece for piece, is_address in split_addresses(line)
        )
        for line in text.splitlines()
    )


def title(text: str) -> Markup:
    """A title as typed, with what its author put between backticks set as code."""
    pieces = text.split("`")
    if len(pieces) % 2 == 0 or not all(pieces[1::2]):
        return escape(text)
    return Markup("".join(_span(Span(piece, "code" if at % 2 else "text")) for at, piece in enumerate(pieces)))


_REVERTED = ' <em class="flag">since reverted</em>'


def hue(key: str) -> int:
    return int(fingerprint(key), 16) % 360


def initials(name: str) -> str:
    words = re.findall(r"[^\W_]+", name) or ["?"]
    return "".join(word[0] for word in (words[:1] + words[1:][-1:])).upper()


@lru_cache(1 << 12)
def _avatar(key: str, display: str) -> Markup:
    return Markup('<span class="avatar" style="--hue:{}" aria-hidden="true">{}</span>').format(
        hue(key), initials(display)
    )


def avatar(person: Person) -> Markup:
    return _avatar(person.key, person.display)


@lru_cache(1 << 12)
def _name(display: str, href: str | None) -> Markup:
    return Markup('<bdi><a href="{1}">{0}</a></bdi>' if href else "<bdi>{0}</bdi>").format(display, href)


def name(person: Person, at: Addresses | None, anchor: str = "") -> Markup:
    """A link to their profile, if they have one."""
    href = at.person(person) if at else None
    return _name(person.display, href and href + anchor)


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
        rows.append(f"{_opening(entry)}{byline}</span> {prose.reference(entry)}</li>\n")
    return Markup(f'<ul class="changes">\n{"".join(rows)}</ul>\n')


@remembered
def _opening(entry: Entry) -> str:
    flag = _REVERTED if entry.reverted_by else ""
    return f'<li class="{escape(entry.kind)}"><span><bdi>{title(entry.title)}</bdi>{flag}'
