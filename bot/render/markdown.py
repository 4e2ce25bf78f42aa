"""A digest as the body of an issue or a discussion."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from bot.config.model import Style
from bot.digest.change import Repository
from bot.digest.model import Digest
from bot.render import figures, folds
from bot.render.budget import Fold, fill, size
from bot.render.inline import sentence_markdown
from bot.render.links import Links
from bot.render.text import code, escape
from bot.resources import TEMPLATES
from bot.writing.narrative import Cite, Narrative
from bot.writing.phrases import shortened

__all__ = ["Extras", "digest_markdown", "sentence_markdown"]

LONGEST_NOTE = 4000


@dataclass(frozen=True)
class Extras:
    """What the place of posting adds to a digest."""

    home: str | None = None
    """The repository whose numbers need no prefix."""
    mention: str | None = None
    """A subscriber's login: the only mention ever."""
    banners: tuple[str, ...] = ()
    """The app's own Markdown, at the top."""
    repository_posts: Mapping[str, str] = field(default_factory=dict)
    contributor_posts: Mapping[str, str] = field(default_factory=dict)
    """By `Person.key`."""
    commands: bool = False
    """Whether the footer offers `/digest`."""
    footer: bool = True


NO_EXTRAS = Extras()


def digest_markdown(
    digest: Digest, narrative: Narrative, *, style: Style = "standard", extras: Extras = NO_EXTRAS, limit: int = 65_536
) -> str:
    links = Links(_linked(digest), home=extras.home)
    page = _page(digest, narrative, links, style, extras)
    while size(head := _render(page, [])) > limit:
        if not _shed(page):
            raise ValueError(f"a digest's figures do not fit in {limit} characters")
    filled = fill(_folds(digest, narrative, links, style, extras), limit - size(head))
    return _render(page, filled) if filled else head


def _linked(digest: Digest) -> list[Repository]:
    """A contributor's digest is drawn from every repository of an organisation, and links to few of them."""
    names = {entry.change.repository for entry in digest.by_id.values()} | {each.repository for each in digest.releases}
    return [repository for repository in digest.repositories if repository.name in names]


def _page(digest: Digest, narrative: Narrative, links: Links, style: Style, extras: Extras) -> dict[str, Any]:
    return {
        "extras": extras,
        "note": [escape(line) for line in shortened(digest.note or "", LONGEST_NOTE).splitlines() if line.strip()],
        "lead": [sentence_markdown(sentence, digest, links) for sentence in narrative.lead],
        "totals": figures.totals(digest),
        "releases": figures.releases(digest, links),
        "sections": _sections(digest, narrative, links),
        "chart": [] if style == "brief" or digest.subject.person else figures.chart(digest),
        "toolkit": figures.toolkit(digest),
        "welcome": figures.welcome(digest, links),
        "model": narrative.model and code(narrative.model[:100]),
        "shed": 0,
    }


def _sections(digest: Digest, narrative: Narrative, links: Links) -> list[tuple[str, list[str]]]:
    themes = {theme.name: theme for theme in digest.themes}
    sections, impact = [], []
    for section in narrative.sections:
        lines = [sentence_markdown(sentence, digest, links) for sentence in section.sentences]
        theme = themes.get(section.heading) if section.role == "work" else None
        heading = escape(section.heading)
        if section.role == "impact":
            impact += lines
        else:
            sections.append((f"{heading} · {figures.extent(theme)}" if theme else heading, lines))
    sections.append(("Impact", [*impact, *filter(None, [figures.closed_issues(digest, links)])]))
    return [(heading, lines) for heading, lines in sections if lines]


def _folds(digest: Digest, narrative: Narrative, links: Links, style: Style, extras: Extras) -> list[Fold]:
    found = []
    if digest.subject.scope == "organization":
        places = folds.repositories(digest, links, extras.repository_posts)
        found += [places] if places.count > 1 or extras.repository_posts else []
    people = None if digest.subject.person else folds.contributors(digest, links, extras.contributor_posts)
    found += [people] if people else []
    in_lead = {
        id_
        for sentence in narrative.lead
        for part in sentence.parts
        if isinstance(part, Cite)
        for id_ in part.changes[:3]
    }
    for fold, entries in ((folds.changes, digest.entries), (folds.help_given, (*digest.coauthored, *digest.reviewed))):
        if any(entry.id not in in_lead and not (entry.hidden or entry.automated) for entry in entries):
            found.append(fold(digest, links))
    return [fold for fold in found if fold.count]


def _shed(page: dict[str, Any]) -> bool:
    """Drops the last line above the folds, for a post with too little room even for those."""
    for name in ("chart", "welcome", "toolkit", "releases"):
        if page[name]:
            page[name] = None
            return True
    if page["sections"]:
        page["sections"][-1][1].pop()
        page["sections"] = [section for section in page["sections"] if section[1]]
    elif lines := page["lead"] or page["note"]:
        lines.pop()
    else:
        return False
    page["shed"] += 1
    return True


def _render(page: Mapping[str, Any], filled: list[Fold]) -> str:
    return _template().render(page, folds=filled).strip() + "\n"


@cache
def _template() -> Template:
    loader = FileSystemLoader(TEMPLATES / "markdown")
    return Environment(loader=loader, trim_blocks=True, undefined=StrictUndefined).get_template("digest.md.j2")
