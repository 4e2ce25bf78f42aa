"""A digest as the body of an issue or a discussion."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from bot.analysis.digest import Digest
from bot.config.digest_yml import Style
from bot.render import figures
from bot.render.document import Prose
from bot.render.folds import Lists, fill, size
from bot.render.links import Links
from bot.render.markdown_inline import render
from bot.writing.narrative import Narrative

MOST_COMMENTS = 10
"""Each takes one of the writes that GitHub allows in an hour."""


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
    # A contributor's digest is drawn from every repository of an organisation, and links to few of them.
    names = {entry.change.repository for entry in digest.by_id.values()} | {each.repository for each in digest.releases}
    linked = (repository for repository in digest.repositories if repository.name in names)
    links = Links(linked, home=extras.home, posts=extras.repository_posts)
    document = Prose([digest], links).document(digest, narrative)
    phrases = document.phrases
    shown = figures.paragraphs(digest, links, style, phrases)
    body = partial(render, "digest", phrases, extras=extras, figures=shown)
    while size(head := body(document=document, folds=[])) > limit:
        if shown[1:]:
            shown.pop()
        else:
            document = document.shorter()
    filled = Lists(digest, narrative, links, extras.contributor_posts, phrases).fitted(limit - size(head))
    pages = [body(document=document, folds=filled, continues=most_comments > 0)]
    while len(pages) <= most_comments and (rest := [fold.continued() for fold in filled if fold.left_out]):
        filled = fill(rest, limit)
        pages.append(render("folds", phrases, folds=filled, continues=len(pages) < most_comments))
    return pages
