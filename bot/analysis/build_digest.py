"""Builds a digest from histories."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from bot.analysis.classify.languages import languages, worth_naming
from bot.analysis.classify.skills import skills
from bot.analysis.digest import ChangelogLine, Digest, Entry, Totals, WorkItem
from bot.analysis.group.themes import find_themes
from bot.analysis.group.work_items import group
from bot.analysis.rank.changelog_matching import changelog_lines
from bot.analysis.rank.notices import notices
from bot.analysis.rank.ranked_items import work_items
from bot.analysis.scope_entries import Records
from bot.config.digest_yml import Config
from bot.domain.change import History, Release
from bot.domain.corrections import NO_CORRECTIONS, Corrections
from bot.domain.period import Period
from bot.domain.scope import Scope


def build_digest(
    scope: Scope,
    period: Period,
    histories: Sequence[History],
    config: Config,
    corrections: Corrections = NO_CORRECTIONS,
    *,
    overrides: Mapping[str, Config] = {},
) -> Digest:
    """`overrides` hold each repository's own labels, ignore rules and themes in a roll-up."""
    person = scope.person
    records = Records(histories, config, overrides, corrections, scope)
    involved = records.entries(period)
    entries = [entry for entry in involved if person is None or entry.author == person]
    work = [entry for entry in entries if not entry.automated]
    releases = () if person else records.releases(period)
    told = entries if person else [*entries, *records.released_from_before(period)]
    lines = [
        line for line in _changelog(records.histories, period, releases, told) if line.entry or not scope.is_partial
    ]
    security, upgrade_notes = notices(records.histories, told, lines, period.start(config.zone))
    items = work_items(group(work, corrections), lines)
    shown = [entry for entry in work if not entry.hidden]
    all_languages = languages(shown)
    earlier = records.work_before(period)
    active = sorted({entry.change.repository for entry in work})
    themes = find_themes(
        items,
        {name: overrides.get(name, config).themes for name in active},
        active[0].split("/") if len(active) == 1 else [name.partition("/")[0] for name in active],
        earlier if earlier and person is None else (),
    )
    return Digest(
        scope,
        period,
        tuple(history.repository for history in records.histories),
        tuple(entries),
        items,
        _totals(entries, work, items),
        themes,
        worth_naming(all_languages),
        skills(shown),
        all_languages=all_languages,
        releases=releases,
        newcomers=records.newcomers(period, work),
        coauthored=tuple(entry for entry in involved if person in entry.coauthors),
        reviewed=tuple(entry for entry in involved if person in entry.reviewers),
        previous_changes=None if earlier is None else len(earlier),
        zone=config.zone,
        note=corrections.note,
        note_may_link=corrections.note_may_link,
        remarks=corrections.remarks,
        security=security,
        upgrade_notes=upgrade_notes,
        changelog=tuple(line for line in lines if not (line.entry and line.entry.hidden)),
    )


def _changelog(
    histories: Sequence[History], period: Period, made: Sequence[Release], entries: Sequence[Entry]
) -> list[ChangelogLine]:
    by_repository = defaultdict(list)
    for entry in entries:
        by_repository[entry.change.repository].append(entry)
    lines: dict[str, ChangelogLine] = {}
    for history in histories:
        if own := by_repository.get(history.repository.name):
            added = [line for month in period.whole_months for line in history.changelog.get(month, ())]
            for line in changelog_lines(history, added, made, own):
                lines.setdefault(line.text, line)
    return list(lines.values())


def _totals(entries: Sequence[Entry], work: Sequence[Entry], items: Sequence[WorkItem]) -> Totals:
    return Totals(
        changes=len(work),
        commits=sum(entry.change.commits for entry in work),
        automated=len(entries) - len(work),
        contributors=len({entry.author for entry in work if entry.author}),
        additions=sum(entry.additions for entry in work),
        deletions=sum(entry.deletions for entry in work),
        generated_lines=sum(entry.generated_lines for entry in work),
        features=sum(item.kind == "feature" for item in items),
        fixes=sum(item.kind == "fix" for item in items),
    )
