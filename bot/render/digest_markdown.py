"""A digest as the body of an issue or a discussion."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from statistics import median_low
from typing import Any

from bot.analysis.digest import Digest
from bot.config.digest_yml import Style
from bot.domain.change import Repository
from bot.render import figures, folds
from bot.render.document import Document, Prose, by_heading
from bot.render.folds import Fold, fill, size
from bot.render.links import Links
from bot.render.markdown_escaping import code, escape
from bot.render.markdown_inline import line_markdown
from bot.resources import templates
from bot.writing.narrative import Narrative
from bot.writing.phrases import Phrases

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
    app_slug: str | None = None
    """Whom the footer offers to ask."""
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
    links = Links(_linked(digest), home=extras.home, posts=extras.repository_posts)
    document = Prose([digest], links).document(digest, narrative)
    phrases = document.phrases
    shown = _figures(digest, links, style, phrases)
    while size(head := _render("digest", document, extras=extras, figures=shown, folds=[])) > limit:
        if shown[1:]:
            shown.pop()
        else:
            document = document.shorter()
    filled = _fitted(digest, partial(_folds, digest, narrative, links, extras, phrases), limit - size(head))
    pages = [_render("digest", document, extras=extras, figures=shown, folds=filled, continues=most_comments > 0)]
    while len(pages) <= most_comments and (rest := [fold.continued() for fold in filled if fold.left_out]):
        filled = fill(rest, limit)
        pages.append(_render("folds", document, folds=filled, continues=len(pages) < most_comments))
    return pages


def _linked(digest: Digest) -> list[Repository]:
    """A contributor's digest is drawn from every repository of an organisation, and links to few of them."""
    names = {entry.change.repository for entry in digest.by_id.values()} | {each.repository for each in digest.releases}
    return [repository for repository in digest.repositories if repository.name in names]


def _figures(digest: Digest, links: Links, style: Style, phrases: Phrases) -> list[str]:
    paragraphs = (
        figures.totals(digest, phrases),
        figures.releases(digest, links, phrases),
        "" if style == "brief" else figures.chart(digest, phrases),
        figures.toolkit(digest, phrases),
        figures.welcome(digest, links, phrases),
    )
    return list(filter(None, paragraphs))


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


def _render(name: str, document: Document, **values: Any) -> str:
    template = templates("markdown").get_template(f"{name}.md.j2")
    helpers = {
        "words": line_markdown,
        "text": escape,
        "code": code,
        "by_heading": by_heading,
        "bars": figures.text_bars,
    }
    phrases = document.phrases
    return template.render(helpers, document=document, say=phrases.say, number=phrases.number, **values).strip() + "\n"
