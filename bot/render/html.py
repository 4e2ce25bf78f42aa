"""Digests and profiles as single HTML files that need nothing else. The site uses the same templates."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import groupby
from operator import attrgetter
from typing import Any

from babel import Locale
from jinja2 import Environment
from markupsafe import Markup, escape

from bot.analysis.digest import Digest, Entry
from bot.analysis.profiles import Profile, ReviewPacket
from bot.analysis.timeline import DigestSeries, alphabetical
from bot.domain.change import Person
from bot.groups import grouped
from bot.render import charts, profile_wording
from bot.render.document import Document, Line, Prose, by_heading, digest_document, paragraph
from bot.render.page_addresses import Addresses, fingerprint
from bot.resources import templates
from bot.writing.builtin.change_titles import title_of
from bot.writing.narrative import Cite, Narrative, Sentence, Span
from bot.writing.phrases import KIND_HEADINGS
from bot.writing.review import Review
from bot.writing.spans import and_more, counted, sentence

# XML forbids the control characters, and the direction overrides would reverse the text that follows a title.
_UNSHOWABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")
_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
_RIGHT_TO_LEFT_WORDS = re.compile(rf"({_RIGHT_TO_LEFT}+(?:[ \d\u200c\u200d-]{{1,20}}{_RIGHT_TO_LEFT}+)*)")
_SET_OFF = re.compile(rf"(?<=“)[^“”]++(?=”)|(?<=<strong>).+?(?=</strong>)|{_RIGHT_TO_LEFT_WORDS.pattern}")
_REVERTED = ' <em class="flag">since reverted</em>'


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
    listed = () if digest.scope.person else (entry for item in digest.items for entry in item.entries)
    authored = grouped((entry.author, entry) for entry in listed if entry.author and entry.author not in opted_out)
    by_kind = grouped((entry.kind, entry) for entry in reversed(work.entries))
    return {
        "digest": digest,
        "document": prose.document(digest, narrative),
        "period": work,
        "prose": prose,
        "kinds": [(heading, kind, by_kind[kind]) for kind, heading in KIND_HEADINGS.items() if kind in by_kind],
        "contributors": [(each, prose.line(_line(authored[each]))) for each in sorted(authored, key=alphabetical)],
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


def _line(entries: Sequence[Entry]) -> Sentence:
    """On one author's work."""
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
        words=words,
        paragraph=lambda lines: words(paragraph(lines)),
        by_heading=by_heading,
        isolated=isolated,
        direction=lambda language: Locale.parse(language.replace("-", "_")).text_direction,
    )
    environment.globals.update(charts=charts, wording=profile_wording, site=None, at=None, partial=partial, review=None)
    # A site repeats these too often for template macros.
    environment.globals.update(hue=hue, initials=initials, avatar=avatar, name_of=name_of, change_list=change_list)
    return environment


def words(line: Line) -> Markup:
    titles = [span.about.replace("`", "") for span in line if span.about]
    pieces = []
    for is_citation, spans in groupby(line, attrgetter("in_citation")):
        stretch = tuple(spans)
        html, text = "".join(map(_span, stretch)), "".join(span.text for span in stretch).strip()
        if is_citation:
            html = f'<span class="cite">{html}</span>'
        elif _RIGHT_TO_LEFT_WORDS.search(text):
            html = f"<bdi>{html}</bdi>" if any(title.endswith(text) for title in titles) else isolated(Markup(html))
        pieces.append(html)
    return Markup("".join(pieces))


def isolated(text: str) -> Markup:
    """Right-to-left words would pull the numbers and brackets beside them out of order.

    A quotation or a bold phrase is isolated whole, so that the Latin words in it keep their place too.
    """

    def wrapped(found: re.Match[str]) -> str:
        return f"<bdi>{found[0]}</bdi>" if _RIGHT_TO_LEFT_WORDS.search(found[0]) else found[0]

    return Markup(_SET_OFF.sub(wrapped, str(escape(text))))


def hue(key: str) -> int:
    return int(fingerprint(key), 16) % 360


def initials(display: str) -> str:
    names = re.findall(r"[^\W_]+", display) or ["?"]
    return "".join(word[0] for word in (names[:1] + names[1:][-1:])).upper()


def avatar(person: Person) -> Markup:
    letters = escape(initials(person.display))
    return Markup(f'<span class="avatar" style="--hue:{hue(person.key)}" aria-hidden="true">{letters}</span>')


def name_of(person: Person, at: Addresses | None, anchor: str = "") -> Markup:
    """A link to their profile, if they have one."""
    href = at.person(person) if at else None
    return Markup(f"<bdi>{_span(Span(person.display, url=href and href + anchor))}</bdi>")


def change_list(
    entries: Iterable[Entry],
    prose: Prose,
    at: Addresses | None = None,
    authors: bool = False,
    unnamed: Collection[Person] = (),
) -> Markup:
    rows = []
    for entry in entries:
        author = entry.author if authors and entry.author not in unnamed else None
        byline = f' <span class="by">{name_of(author, at)}</span>' if author else ""
        told = f"<bdi>{_title(entry.title)}</bdi>{_REVERTED if entry.reverted_by else ''}{byline}"
        rows.append(f'<li class="{entry.kind}"><span>{told}</span> {_span(prose.reference(entry))}</li>\n')
    return Markup(f'<ul class="changes">\n{"".join(rows)}</ul>\n')


@lru_cache(1 << 14)
def _span(span: Span) -> str:
    html = f"<code>{escape(span.text)}</code>" if span.code else str(escape(span.text))
    html = f"<strong>{html}</strong>" if span.strong else html
    about = "" if span.about is None else f' class="ref" title="{escape(span.about)}"'
    if span.url:
        return f'<a href="{escape(span.url)}"{about}>{html}</a>'
    return f"<span{about}>{html}</span>" if about else html


@lru_cache(1 << 13)
def _title(text: str) -> str:
    """A title as typed, with what its author put between backticks set as code."""
    pieces = text.split("`")
    if len(pieces) % 2 == 0 or not all(pieces[1::2]):
        return escape(text)
    return "".join(_span(Span(piece, code=at % 2 == 1)) for at, piece in enumerate(pieces))
