"""Words that a profile uses in Markdown and in HTML alike."""

from collections import Counter
from collections.abc import Iterable
from datetime import date

from bot.analysis.digest import Digest
from bot.analysis.profiles import MINIMUM, Connection
from bot.analysis.timeline import DigestSeries
from bot.domain.period import Month
from bot.writing.phrases import KIND_HEADINGS
from bot.writing.spans import counted

_MAIN_KINDS = 3

SHARED_CHANGES = "A change that is in several repositories counts in each of them, and once in the totals."
ABOUT_A_PACKET = "Drawn from merged changes only, so it leaves out other work. It is a record, and no assessment."
ABOUT_SIGNALS = "Counts from the record, not scores. They depend on the kind of work, and do not compare people."
NO_SIGNALS = (
    "Too few changes to say anything of correctness, maintainability, architecture, performance or AI usage: "
    f"a signal needs {MINIMUM}."
)


def short(month: Month) -> str:
    return f"{month.name[:3]} {month.year}"


def day(when: date) -> str:
    return f"{when.day} {Month.containing(when).name[:3]}"


def span(period: DigestSeries) -> str:
    return short(period.first) if period.first == period.last else f"{short(period.first)} – {short(period.last)}"


def lines(additions: int, deletions: int) -> str:
    return f"+{additions:,} −{deletions:,}"


def main_kinds(months: Iterable[Digest]) -> list[tuple[str, int]]:
    """The kinds of work that there was most of, with their changes. For many people neither is a feature or a fix."""
    counts = Counter(entry.kind for digest in months for entry in digest.entries if not entry.automated)
    return [(KIND_HEADINGS[kind], count) for kind, count in counts.most_common(_MAIN_KINDS)]


def month_counts(digest: Digest) -> list[str]:
    totals = digest.totals
    kinds = (f"{heading}: {count:,}" for heading, count in main_kinds([digest]))
    written = [f"{lines(totals.additions, totals.deletions)} lines"] if totals.additions + totals.deletions else []
    return _counts(digest, *kinds, *written)


def period_counts(period: DigestSeries) -> list[str]:
    return [span(period), counted(period.active_months, "active month"), *_counts(period)]


def _counts(work: Digest | DigestSeries, *details: str) -> list[str]:
    authored = [counted(work.totals.changes, "change"), *details] if work.totals.changes else []
    roles = (("co-authored", work.coauthored), ("reviewed", work.reviewed))
    return [*authored, *(f"{len(entries):,} {role}" for role, entries in roles if entries)]


def share(part: float, whole: float) -> str:
    """Never rounded to none or all of it."""
    percent = 100 * part / (whole or 1)
    return "<1%" if 0 < percent < 1 else ">99%" if 99 < percent < 100 else f"{percent:.0f}%"


def ties(connection: Connection) -> list[str]:
    """The reasons, short enough for a chart."""
    counts = (
        (connection.coauthored, f"{len(connection.coauthored):,} co-authored"),
        (connection.reviews, counted(connection.reviews, "review")),
        (connection.shared_files, counted(len(connection.shared_files), "shared file")),
    )
    return [text for present, text in counts if present]


def reasons(connection: Connection, subject: str) -> list[tuple[str, tuple[str, ...]]]:
    """Why someone is in the network of `subject`, shared files aside, each with the changes that show it."""
    together, received, given = connection.coauthored, connection.reviews_received, connection.reviews_given
    possible = (
        (f"wrote {counted(len(together), 'change')} together", together),
        (f"reviewed {counted(len(received), 'change')}", received),
        (f"had {counted(len(given), 'change')} reviewed by {subject}", given),
    )
    return [(words, ids) for words, ids in possible if ids]
