"""A digest as the body of an issue or a discussion."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from statistics import median_low
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bot.analysis.digest import Digest
from bot.config.digest_yml import Style
from bot.domain.change import Repository
from bot.render import figures, folds
from bot.render.links import Links
from bot.render.markdown_escaping import code, escape
from bot.render.markdown_inline import note_markdown, sentence_markdown
from bot.render.size_budget import Fold, fill, size
from bot.resources import TEMPLATES
from bot.writing.narrative import Narrative, Section, Sentence
from bot.writing.phrases import Phrases, phrases_in
from bot.writing.spans import shortened

LONGEST_NOTE = 4000
MOST_COMMENTS = 10
"""Each takes one of the writes that GitHub allows in an hour."""
_SHORTEST_TITLE = 36
_ROOMY_TITLE = 116
_CRAMPED_TITLE = 80
"""Where titles must be shorter than this, the list of contributors gives names only."""
_LEAST_KEPT = 0.6
"""Of the month's usual title."""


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
    """In one text, such as a reply. Lists that do not fit say how much they leave out."""
    return digest_pages(digest, narrative, style=style, extras=extras, limit=limit, most_comments=0)[0]


def digest_pages(
    digest: Digest,
    narrative: Narrative,
    *,
    style: Style = "standard",
    extras: Extras = NO_EXTRAS,
    limit: int = 65_536,
    most_comments: int = MOST_COMMENTS,
) -> list[str]:
    """The post's body, then the comments in which its lists go on. Each is within `limit`."""
    links = Links(_linked(digest), home=extras.home)
    phrases = phrases_in(narrative.language)
    page = _page(digest, narrative, links, style, extras, phrases)
    while size(head := _render("digest", page, folds=[])) > limit:
        if not _shed(page):
            raise ValueError(f"a digest's figures do not fit in {limit} characters")
    filled = _fitted(digest, partial(_folds, digest, narrative, links, extras, phrases), limit - size(head))
    pages = [_render("digest", page, folds=filled, continues=most_comments > 0)]
    while len(pages) <= most_comments and (rest := [fold.continued() for fold in filled if fold.left_out]):
        filled = fill(rest, limit)
        pages.append(_render("folds", page, folds=filled, continues=len(pages) < most_comments))
    return pages


def _linked(digest: Digest) -> list[Repository]:
    """A contributor's digest is drawn from every repository of an organisation, and links to few of them."""
    names = {entry.change.repository for entry in digest.by_id.values()} | {each.repository for each in digest.releases}
    return [repository for repository in digest.repositories if repository.name in names]


def _page(
    digest: Digest, narrative: Narrative, links: Links, style: Style, extras: Extras, phrases: Phrases
) -> dict[str, Any]:
    def lines(sentences: Iterable[Sentence]) -> list[str]:
        return [sentence_markdown(sentence, digest, links) for sentence in sentences]

    def lists(sections: Iterable[Section]) -> list[tuple[str, str, list[str]]]:
        return [
            (escape(each.heading), "".join(lines([each.label] if each.label else [])), lines(each.sentences))
            for each in sections
        ]

    chart = "" if style == "brief" else figures.chart(digest, phrases)
    below = (
        figures.totals(digest, phrases),
        figures.releases(digest, links, phrases),
        chart,
        figures.toolkit(digest, phrases),
    )
    note = shortened(digest.note or "", LONGEST_NOTE).splitlines()
    return {
        "say": phrases.say,
        "number": phrases.number,
        "extras": extras,
        "note": [note_markdown(line, links) if digest.note_may_link else escape(line) for line in note if line.strip()],
        "lead": lines(narrative.lead),
        "sections": lists(narrative.sections),
        "closing": lines(narrative.closing),
        "folded": lists(narrative.folded),
        "more_notes": folds.more_notes(narrative.folded, phrases),
        "figures": [*filter(None, (*below, figures.welcome(digest, links, phrases)))],
        "model": narrative.model and code(narrative.model[:100]),
        "shed": 0,
    }


def _fitted(digest: Digest, make: Callable[[int], list[Fold]], room: int) -> list[Fold]:
    """With the longest titles that leave nothing out. Where none do, with whole ones."""

    @cache
    def filled(longest: int) -> list[Fold]:
        return fill(make(longest), room)

    def overflows(longest: int) -> bool:
        return any(fold.left_out for fold in filled(longest))

    if not overflows(folds.WHOLE_TITLE):
        return filled(folds.WHOLE_TITLE)
    usual = median_low([len(entry.title) for entry in digest.by_id.values()] or [0])
    lengths = range(max(_SHORTEST_TITLE, int(_LEAST_KEPT * usual)), _ROOMY_TITLE + 1, 4)
    if not lengths or overflows(lengths[0]):
        return filled(folds.WHOLE_TITLE)
    return filled(lengths[bisect_left(lengths, True, lo=1, key=overflows) - 1])


def _folds(
    digest: Digest, narrative: Narrative, links: Links, extras: Extras, phrases: Phrases, longest: int
) -> list[Fold]:
    found = []
    if digest.scope.kind in ("organization", "team"):
        places = folds.repositories(digest, links, extras.repository_posts, phrases)
        found += [places] if places.count > 1 or extras.repository_posts else []
    if not digest.scope.person:
        found.append(
            folds.contributors(digest, links, extras.contributor_posts, phrases, names_only=longest < _CRAMPED_TITLE)
        )
    in_lead = {id_ for sentence in narrative.lead for id_ in sentence.cited[:3]}
    for fold, entries in ((folds.changes, digest.entries), (folds.help_given, (*digest.coauthored, *digest.reviewed))):
        if any(entry.id not in in_lead and not (entry.hidden or entry.automated) for entry in entries):
            found.append(fold(digest, links, longest, phrases))
    found.append(folds.remarks(digest, links, phrases))
    return [fold for fold in found if fold.count]


def _shed(page: dict[str, Any]) -> bool:
    """Drops the last line above the lists of changes, for a post with too little room even for those."""
    if page["figures"][1:]:
        page["figures"].pop()
        return True
    if sections := page["folded"] or page["sections"]:
        sections[-1][-1].pop()
        if not sections[-1][-1]:
            sections.pop()
    elif lines := page["closing"] or page["lead"] or page["note"]:
        lines.pop()
    else:
        return False
    page["shed"] += 1
    return True


def _render(template: str, page: Mapping[str, Any], **more: Any) -> str:
    return _environment().get_template(f"{template}.md.j2").render(page, **more).strip() + "\n"


@cache
def _environment() -> Environment:
    loader = FileSystemLoader(TEMPLATES / "markdown")
    return Environment(loader=loader, trim_blocks=True, undefined=StrictUndefined, auto_reload=False)
