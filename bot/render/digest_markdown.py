"""A digest as the body of an issue or a discussion, with the figures that the record gives."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from bot.analysis.digest import Digest, Entry
from bot.config.digest_yml import Style
from bot.render.document import Prose
from bot.render.folds import Lists, fill, size
from bot.render.links import Links
from bot.render.markdown_escaping import escape
from bot.render.markdown_inline import link, person_link, render, text_bars
from bot.writing.narrative import Narrative
from bot.writing.phrases import ENGLISH, KIND_HEADINGS, Phrases

MOST_COMMENTS = 10
"""Each takes one of the writes that GitHub allows in an hour."""
_SMALLEST_CHART = 25
_MOST_BARS = 6
_FEWEST_GENERATED = 100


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
    shown = _figures(digest, links, style, phrases)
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


def _figures(digest: Digest, links: Links, style: Style, phrases: Phrases) -> list[str]:
    """The most important first."""
    found = (
        totals_line(digest, phrases),
        _releases(digest, links, phrases),
        "" if style == "brief" else _chart(digest, phrases),
        _toolkit(digest, phrases),
        _welcome(digest, links, phrases),
    )
    return list(filter(None, found))


def totals_line(digest: Digest, phrases: Phrases) -> str:
    return " · ".join(_totals(digest, phrases))


def _toolkit(digest: Digest, phrases: Phrases) -> str:
    lines = sum(language.weight for language in digest.languages)
    languages = [each for each in digest.languages[:5] if each.weight >= lines / 50]
    named = ((phrases.say("Skills"), digest.skills[:5]), (phrases.say("Languages"), languages))
    return " · ".join(
        f"**{label}:** {', '.join(escape(each.name) for each in found)}" for label, found in named if found
    )


def _releases(digest: Digest, links: Links, phrases: Phrases) -> str:
    """The newest few. Prereleases are named only in a month with nothing else."""
    found = [release for release in digest.releases if not release.prerelease] or list(digest.releases)
    if not found:
        return ""
    newest = sorted(found[-10:], key=lambda release: (release.repository, _version_order(release.tag)))
    names = (
        f"{each.repository.rpartition('/')[2]} {each.tag}" if digest.repositories[1:] else each.tag for each in newest
    )
    shown = list(map(link, names, map(links.release, newest)))
    if earlier := len(found) - len(shown):
        shown = [*reversed(shown), phrases.say("{count} earlier", count=phrases.number(earlier))]
    label = phrases.count("Release", "Releases", len(found))
    if found[0].prerelease:
        label = phrases.count("Prerelease", "Prereleases", len(found))
    return f"**{label}:** {phrases.series(shown)}"


def _welcome(digest: Digest, links: Links, phrases: Phrases) -> str:
    if not digest.newcomers:
        return ""
    if digest.scope.person:
        return phrases.say("A first contribution here. Welcome!")
    people = list({person.display: person for person in digest.newcomers}.values())
    names = [person_link(person, links) for person in people[:30]]
    if unnamed := len(people) - len(names):
        names.append(phrases.say("{count} more", count=phrases.number(unnamed)))
    return phrases.count(
        "Welcome to first-time contributor {names}.",
        "Welcome to first-time contributors {names}.",
        len(people),
        names=phrases.series(names),
    )


def _chart(digest: Digest, phrases: Phrases) -> str:
    counts = Counter(entry.kind for entry in digest.entries if not entry.automated)
    if digest.totals.changes < _SMALLEST_CHART or len(counts) < 3:
        return ""
    bars = [(phrases.say(heading), counts[kind]) for kind, heading in KIND_HEADINGS.items() if counts[kind]]
    bars.sort(key=lambda bar: -bar[1])
    if len(bars) > _MOST_BARS:
        bars[_MOST_BARS - 1 :] = [(phrases.say("Other"), sum(count for _, count in bars[_MOST_BARS - 1 :]))]
    return text_bars(bars, phrases)


def _version_order(tag: str) -> list[tuple[str, int]]:
    return [(text, int(number or 0)) for text, number in re.findall(r"(\D*)(\d{0,20})", tag)]


def _totals(digest: Digest, phrases: Phrases) -> Iterator[str]:
    counts = digest.totals
    number = phrases.number
    work = [entry for entry in digest.entries if not entry.automated]
    if work:
        yield f"**{_amount(work, counts.changes, phrases)}**{_places(digest, work, phrases)}{_trend(digest, phrases)}"
    if counts.contributors and not digest.scope.person:
        yield phrases.count("{count} contributor", "{count} contributors", counts.contributors)
    if counts.additions or counts.deletions:
        matters = counts.generated_lines >= min(_FEWEST_GENERATED, counts.additions + counts.deletions)
        apart = phrases.say(", not counting {count} generated", count=number(counts.generated_lines)) if matters else ""
        lines = f"+{number(counts.additions)} −{number(counts.deletions)}"
        yield phrases.say("{counts} lines", counts=lines) + apart
    if digest.coauthored:
        yield phrases.say("{count} co-authored", count=number(len(digest.coauthored)))
    if digest.reviewed:
        yield phrases.say("{count} reviewed", count=number(len(digest.reviewed)))
    if assisted := sum(entry.ai_assisted for entry in work):
        yield phrases.say("{count} with declared AI assistance", count=number(assisted))
    if counts.automated:
        yield phrases.count("plus {count} automated change", "plus {count} automated changes", counts.automated)


def _amount(work: Sequence[Entry], count: int, phrases: Phrases) -> str:
    numbered = {entry.change.number is not None for entry in work}
    if len(numbered) > 1:
        return phrases.count("{count} change", "{count} changes", count)
    if True in numbered:
        return phrases.count("{count} pull request", "{count} pull requests", count)
    return phrases.count("{count} commit", "{count} commits", count)


def _places(digest: Digest, work: Sequence[Entry], phrases: Phrases) -> str:
    if digest.scope.kind == "repository" or (digest.scope.team and len(digest.repositories) == 1):
        return ""
    names = sorted({entry.change.repository for entry in work})
    if len(names) <= 2:
        return phrases.say(" in {places}", places=phrases.series([escape(name) for name in names]))
    return phrases.say(" in {count} repositories", count=phrases.number(len(names)))


def _trend(digest: Digest, phrases: Phrases) -> str:
    if not (before := digest.previous_changes) or not digest.period.previous:
        return ""
    now = digest.totals.changes
    # A period has its name only in English; its key, such as 2025-08, serves any language.
    then = digest.period.previous.name if phrases is ENGLISH else str(digest.period.previous)
    values = {"count": phrases.number(before), "then": then}
    if digest.scope.person:
        return phrases.say(" ({count} in {then})", **values)
    if now == before:
        return phrases.say(", as in {then}", **values)
    if now > before:
        return phrases.say(", up from {count} in {then}", **values)
    return phrases.say(", down from {count} in {then}", **values)
