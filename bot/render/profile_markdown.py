"""A profile and a review packet as GitHub Markdown."""

import sys
from bisect import bisect_right
from collections.abc import Sequence

from bot.analysis.profiles import Profile, ReviewPacket, closest
from bot.render import profile_wording
from bot.render.digest_markdown import Extras, digest_pages
from bot.render.document import Prose
from bot.render.links import Links
from bot.render.markdown_escaping import escape
from bot.render.markdown_inline import line_markdown, render, text_bars
from bot.writing.narrative import Narrative
from bot.writing.review import Review

_CHART_MONTHS = 24
_PEOPLE = 15


def profile_markdown(
    profile: Profile,
    overview: Narrative,
    narratives: Sequence[Narrative],
    *,
    home: str | None = None,
    signals: bool = True,
    limit: int | None = 65_536,
    review: Review | None = None,
) -> str:
    """`narratives` are those of `profile.months`. To fit `limit`, the oldest months lose detail, then go."""
    if not profile.whole:
        return " ".join(escape(sentence.text) for sentence in overview.lead) + "\n"
    prose = Prose([profile.whole, *profile.months], Links(profile.repositories, home=home))
    opening = prose.document(profile.whole, overview)
    history = [(month, prose.document(month, told)) for month, told in zip(profile.months, narratives, strict=True)]

    def page(rows: int, detailed: int) -> str:
        return render(
            "profile",
            wording=profile_wording,
            profile=profile,
            overview=opening,
            history=history,
            chart=_chart(profile),
            people=closest(profile.network, min(rows, _PEOPLE) if limit else rows),
            signals=signals,
            review=review,
            rows=rows,
            detailed=detailed,
            examples=lambda ids: f" {line_markdown(prose.citation(ids))}".rstrip(),
        )

    lists = (profile.months, profile.contributions, profile.all_languages, profile.skills, profile.network)
    most = max(map(len, lists))
    whole = page(most, most)
    if limit is None or len(whole) <= limit:
        return whole
    rows = bisect_right(range(1, most + 1), limit, key=lambda rows: len(page(rows, 0)))
    return page(rows, bisect_right(range(1, rows + 1), limit, key=lambda detailed: len(page(rows, detailed))))


def packet_markdown(packet: ReviewPacket, narrative: Narrative, *, home: str | None, limit: int = sys.maxsize) -> str:
    heading = f"## {escape(packet.person.display)}, {escape(packet.digest.period.phrase)}"
    extras = Extras(home=home, banners=(heading, f"<sub>{profile_wording.ABOUT_A_PACKET}</sub>"), footer=False)
    return digest_pages(packet.digest, narrative, extras=extras, limit=limit, most_comments=0)[0]


def _chart(profile: Profile) -> str:
    changes = {digest.period.months[0]: digest.totals.changes for digest in profile.months}
    months = list(profile.first.through(profile.last))[-_CHART_MONTHS:]
    bars = [(profile_wording.short(month), changes.get(month, 0)) for month in months]
    if len(months) < 2 or not any(count for _, count in bars):
        return ""
    cut = f", in the last {_CHART_MONTHS}" if months[0] > profile.first else ""
    return f"Changes a month{cut}:\n\n{text_bars(bars)}"
