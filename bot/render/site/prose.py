"""Sentences and references as HTML."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup, escape

from bot.digest.change import Repository
from bot.digest.model import Digest, Entry
from bot.render.links import Links
from bot.writing.narrative import Cite, Sentence, Span

_TAGS = {"text": Markup("{}"), "code": Markup("<code>{}</code>"), "strong": Markup("<strong>{}</strong>")}
_CITED = 6


class Prose:
    """Knows the changes of some digests. Hidden ones are unknown to it, so nothing can cite them."""

    def __init__(self, digests: Iterable[Digest], repositories: Sequence[Repository]) -> None:
        self.links = Links(repositories, home=repositories[0].name if len(repositories) == 1 else None, quiet=False)
        self._entries = {
            entry.id: entry
            for digest in digests
            for entry in (*digest.entries, *digest.coauthored, *digest.reviewed)
            if not entry.hidden
        }
        self._references: dict[str, Markup] = {}

    def entries(self, ids: Iterable[str]) -> list[Entry]:
        return [self._entries[id_] for id_ in ids if id_ in self._entries]

    def reference(self, entry: Entry) -> Markup:
        if entry.id not in self._references:
            url, label = self.links.change(entry.change), self.links.label(entry.change)
            tag = '<a class="ref" href="{0}" title="{1}">{2}</a>' if url else '<span class="ref" title="{1}">{2}</span>'
            self._references[entry.id] = Markup(tag).format(url, entry.title, label)
        return self._references[entry.id]

    def references(self, ids: Iterable[str], limit: int | None = None) -> Markup:
        entries = self.entries(ids)
        shown = entries[:limit]
        rest = f" and {len(entries) - len(shown):,} more" if len(shown) < len(entries) else ""
        return Markup(", ".join(map(self.reference, shown)) + rest)

    def sentence(self, sentence: Sentence) -> Markup:
        return Markup("".join(map(self._part, sentence.parts)))

    def paragraph(self, sentences: Iterable[Sentence]) -> Markup:
        return Markup(" ".join(map(self.sentence, sentences)))

    def _part(self, part: Span | Cite) -> str:
        if isinstance(part, Span):
            return _TAGS[part.style].format(part.text)
        references = self.references(part.changes, _CITED)
        return f' <span class="cite">({references})</span>' if references else ""


def title(text: str) -> Markup:
    """A title as typed, with what its author put between backticks set as code."""
    pieces = text.split("`")
    if len(pieces) % 2 == 0 or not all(pieces[1::2]):
        return escape(text)
    return Markup("".join(_TAGS["code" if at % 2 else "text"].format(piece) for at, piece in enumerate(pieces)))
