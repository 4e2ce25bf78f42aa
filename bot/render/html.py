"""Digests and profiles as single HTML files that need nothing else. The site uses the same templates."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial
from typing import Any

from babel import Locale
from jinja2 import Environment

from bot.analysis.digest import Digest, Entry
from bot.analysis.profiles import Profile, ReviewPacket
from bot.analysis.timeline import DigestSeries, alphabetical
from bot.domain.change import Person
from bot.render import charts, html_text, profile_wording
from bot.render.document import Document, Prose, by_heading, digest_document, paragraph
from bot.resources import templates
from bot.writing.builtin.change_titles import title_of
from bot.writing.narrative import Cite, Narrative, Sentence
from bot.writing.review import Review
from bot.writing.spans import and_more, counted, sentence

# XML forbids the control characters, and the direction overrides would reverse the text that follows a title.
_UNSHOWABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")


def digest_html(digest: Digest, narrative: Narrative) -> str:
    return render("digest.html", **digest_context(digest, narrative))


def packet_html(packet: ReviewPacket, narrative: Narrative) -> str:
    return render("packet.html", person=packet.person, **digest_context(packet.digest, narrative))


def opening_html(digest: Digest, narrative: Narrative) -> str:
    """Only the text above the fold, for use in another page."""
    return render("above_the_fold.html", document=digest_document(digest, narrative))


def profile_html(
    profile: Profile, overview: Narrative, narratives: Sequence[Narrative], *, review: Review | None = None
) -> str:
    return render("profile.html", **profile_context(profile, overview, narratives), review=review)


def digest_context(
    digest: Digest, narrative: Narrative, opted_out: Collection[Person] = (), posts: Mapping[str, str] = {}
) -> dict[str, Any]:
    work = DigestSeries((digest,))
    closed = (issue for entry in work.entries if entry.is_delivered for issue in entry.change.closes)
    issues = {(issue.repository.lower(), issue.number): issue for issue in closed}
    prose = Prose.outside_github([digest], digest.repositories, posts)
    return {
        "digest": digest,
        "document": prose.document(digest, narrative),
        "period": work,
        "prose": prose,
        "contributors": [(person, prose.line(line)) for person, line in _contributors(digest, opted_out)],
        "issues": [issues[key] for key in sorted(issues)],
    }


def profile_context(profile: Profile, overview: Narrative, narratives: Sequence[Narrative]) -> dict[str, Any]:
    prose = Prose.outside_github([*filter(None, [profile.whole]), *profile.months], profile.repositories)
    opening = (
        prose.document(profile.whole, overview) if profile.whole else Document("", lead=prose.lines(overview.lead))
    )
    history = [(month, prose.document(month, told)) for month, told in zip(profile.months, narratives, strict=True)]
    return {"profile": profile, "overview": opening, "history": history, "prose": prose}


def render(template: str, **context: Any) -> str:
    return _UNSHOWABLE.sub("", _environment().get_template(template).render(context))


def _contributors(digest: Digest, opted_out: Collection[Person]) -> list[tuple[Person, Sentence]]:
    """Each author, alphabetically, with a line on their work."""
    work: dict[Person, list[Entry]] = defaultdict(list)
    for entry in (entry for item in digest.items for entry in item.entries):
        if entry.author and entry.author not in opted_out:
            work[entry.author].append(entry)
    return [(person, _line(work[person])) for person in sorted(work, key=alphabetical)]


def _line(entries: Sequence[Entry]) -> Sentence:
    main = next((entry for entry in entries if entry.is_delivered and not entry.hidden), None)
    if main is None:
        return sentence(counted(len(entries), "change"), Cite(tuple(entry.id for entry in entries)))
    return sentence(*title_of(main), Cite((main.id,)), and_more(len(entries) - 1))


@cache
def _environment() -> Environment:
    environment = templates("html")
    environment.filters.update(
        counted=counted,
        number="{:,.0f}".format,
        percent=lambda value: f"{round(value, 2):g}%",
        words=html_text.words,
        paragraph=lambda lines: html_text.words(paragraph(lines)),
        by_heading=by_heading,
        isolated=html_text.isolated,
        direction=lambda language: Locale.parse(language.replace("-", "_")).text_direction,
    )
    environment.globals.update(
        charts=charts, piece=html_text, wording=profile_wording, site=None, at=None, partial=partial, review=None
    )
    return environment
