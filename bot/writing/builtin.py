from bot.config.model import Style
from bot.digest.model import Digest
from bot.writing.narrative import Cite, Narrative, Section, Sentence, Span


def write(digest: Digest, style: Style = "standard") -> Narrative:
    lines = tuple(
        Sentence((Span(item.title), Cite(item.ids))) for item in digest.items[:20] if not item.entries[0].hidden
    )
    return Narrative(lines[:1], (Section("work", "Work", lines[1:]),) if lines[1:] else ())
