"""A profile as GitHub Markdown."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache

from jinja2 import Template

from bot.analysis.profiles import Profile, closest
from bot.render import profile_wording
from bot.render.document import Prose, by_heading
from bot.render.links import Links
from bot.render.markdown_escaping import code, escape
from bot.render.markdown_inline import line_markdown
from bot.resources import templates
from bot.writing.narrative import Narrative
from bot.writing.review import BEST_SCORE, Review
from bot.writing.spans import counted

_CHART_MONTHS = 24
_CHART_WIDTH = 24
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

    def render(rows: int, detailed: int) -> str:
        return _template().render(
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
    whole = render(most, most)
    if limit is None or len(whole) <= limit:
        return whole
    rows = bisect_right(range(1, most + 1), limit, key=lambda rows: len(render(rows, 0)))
    return render(rows, bisect_right(range(1, rows + 1), limit, key=lambda detailed: len(render(rows, detailed))))


def _chart(profile: Profile) -> list[str]:
    changes = {digest.period.months[0]: digest.totals.changes for digest in profile.months}
    months = list(profile.first.through(profile.last))[-_CHART_MONTHS:]
    peak = max(changes.get(month, 0) for month in months)
    if len(months) < 2 or not peak:
        return []
    scale = min(1.0, _CHART_WIDTH / peak)
    counts = ((month, changes.get(month, 0)) for month in months)
    bars = (
        f"{profile_wording.short(month)} {n:>4} {'█' * max(round(n * scale), n > 0)}".rstrip() for month, n in counts
    )
    return ["Changes a month" + (f", in the last {_CHART_MONTHS}" if months[0] > profile.first else ""), *bars]


@cache
def _template() -> Template:
    environment = templates("markdown")
    environment.filters.update(text=escape, code=code, counted=counted, number="{:,}".format)
    helpers = {"words": line_markdown, "text": escape, "by_heading": by_heading}
    return environment.get_template(
        "profile.md.j2", globals={"wording": profile_wording, "best_score": BEST_SCORE, **helpers}
    )
