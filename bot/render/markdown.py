from collections.abc import Mapping
from dataclasses import dataclass, field

from bot.config.model import Style
from bot.digest.model import Digest
from bot.render.links import Links
from bot.render.text import code, escape
from bot.writing.narrative import Narrative, Sentence, Span


@dataclass(frozen=True)
class Extras:
    home: str | None = None
    mention: str | None = None
    banners: tuple[str, ...] = ()
    repository_posts: Mapping[str, str] = field(default_factory=dict)
    contributor_posts: Mapping[str, str] = field(default_factory=dict)
    commands: bool = False
    footer: bool = True


def sentence_markdown(sentence: Sentence, digest: Digest, links: Links) -> str:
    changes = {e.id: e.change for e in (*digest.entries, *digest.coauthored, *digest.reviewed)}
    return "".join(
        (code if p.style == "code" else escape)(p.text)
        if isinstance(p, Span)
        else " ("
        + ", ".join(f"[{escape(links.label(changes[i]))}]({links.change(changes[i])})" for i in p.changes)
        + ")"
        for p in sentence.parts
    )


def digest_markdown(
    digest: Digest, narrative: Narrative, *, style: Style = "standard", extras: Extras = Extras(), limit: int = 65_536
) -> str:
    links = Links(digest.repositories, home=extras.home)
    blocks = [
        *extras.banners,
        f"@{extras.mention}" if extras.mention else "",
        escape(digest.note or ""),
        " ".join(sentence_markdown(s, digest, links) for s in narrative.lead),
    ]
    for section in narrative.sections:
        blocks += [
            f"### {escape(section.heading)}",
            "\n".join(f"- {sentence_markdown(s, digest, links)}" for s in section.sentences),
        ]
    return "\n\n".join(filter(None, [*blocks, f"**{digest.totals.changes} changes**"]))[:limit]
