"""Builds a digest from histories."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import replace
from datetime import datetime, timedelta

from bot.analysis.changelog_lines import changelog_lines
from bot.analysis.classify.skills import languages, skills, worth_naming
from bot.analysis.digest import ChangelogLine, Digest, Entry, Totals
from bot.analysis.group.themes import find_themes
from bot.analysis.group.work_items import group
from bot.analysis.history_index import indexed
from bot.analysis.notices import notices
from bot.analysis.rank.highlights import work_items
from bot.analysis.scope_entries import Records
from bot.analysis.search import hides, warned_of
from bot.analysis.security import may_disclose_line, withheld_fixes
from bot.config.digest_yml import Config
from bot.domain.change import Change, History
from bot.domain.corrections import NO_CORRECTIONS, Corrections
from bot.domain.period import Period
from bot.domain.scope import Scope
from bot.groups import grouped

_LONGEST_UNLISTED = timedelta(days=180)


def build_digest(
    scope: Scope,
    period: Period,
    histories: Sequence[History],
    config: Config,
    corrections: Corrections = NO_CORRECTIONS,
    *,
    overrides: Mapping[str, Config] = {},
) -> Digest:
    return digest_of(Records(indexed(histories, config, overrides), config.zone, corrections, scope), period)


def digest_of(records: Records, period: Period) -> Digest:
    """Standing rules spare warnings, which are known only once the digest is built."""
    digest, said = _digest(records, period), records.corrections
    rules = {
        name: [hides(each) for each in (index.rules.config.hide, said.hide) if each]
        for name, index in records.indexes.items()
    }
    if not any(rules.values()):
        return digest
    known = (*digest.by_id.values(), *(digest.previous or ()))
    ruled_out = {entry.id for entry in known if any(rule(entry) for rule in rules[entry.change.repository])}
    if not (ruled_out := ruled_out - warned_of(digest) - said.shown - said.highlighted):
        return digest
    hiding = copy(records)
    hiding.corrections = replace(said, hidden=said.hidden | ruled_out)
    return _digest(hiding, period)


def _digest(records: Records, period: Period) -> Digest:
    scope, corrections, person = records.scope, records.corrections, records.scope.person
    landed = records.entries(period)
    told, lines = _with_lines(records, period, [*landed, *(() if person else records.released_from_before(period))])
    involved = told[: len(landed)]
    earlier = _still_standing(told[len(landed) :], lines, period.start(records.zone))
    dropped = set(told[len(landed) :]).difference(earlier)
    dropped.update(entry for entry in involved if person and entry.author != person)
    entries = [entry for entry in involved if entry not in dropped]
    lines = [line for line in lines if line.entry not in dropped]
    work = [entry for entry in entries if not entry.automated]
    shown = [entry for entry in work if not entry.hidden]
    releases = () if person else records.releases(period)
    releasing = frozenset(name for name, index in records.indexes.items() if index.makes_releases)
    # Without releases there is none to wait for, so a fix is listed by its title.
    noted = [each for each in (*entries, *earlier) if not (each.undisclosed and each.change.repository in releasing)]
    start = None if period.kind == "release" else period.start(records.zone)
    security, upgrade_notes = notices(noted, lines, releases, start)
    items = work_items(group(work, corrections), lines)
    all_languages = languages(shown)
    digest = Digest(
        scope,
        period,
        tuple(index.history.repository for index in records.indexes.values()),
        tuple(entries),
        items,
        Totals.of(entries, items),
        languages=worth_naming(all_languages),
        skills=skills(shown),
        all_languages=all_languages,
        releases=releases,
        releasing=releasing,
        earlier_items=work_items(group([entry for entry in earlier if not entry.automated], corrections), lines),
        newcomers=records.newcomers(period, work),
        coauthored=tuple(entry for entry in involved if person in entry.coauthors),
        reviewed=tuple(entry for entry in involved if person in entry.reviewers),
        previous_changes=records.count_before(period),
        zone=records.zone,
        note=corrections.note,
        note_may_link=corrections.note_may_link,
        remarks=corrections.remarks,
        security=security,
        upgrade_notes=upgrade_notes,
        changelog=tuple(lines),
        left_out=_left_out(records, {each.id for each in told if each.undisclosed or each.hidden}),
    )
    is_compared = digest.is_roll_up and digest.previous_changes is not None
    return replace(
        digest,
        themes=find_themes(items, records.indexes, is_roll_up=digest.is_roll_up),
        previous=tuple(records.entries(period.previous)) if is_compared and period.previous else None,
    )


def _with_lines(records: Records, period: Period, entries: Sequence[Entry]) -> tuple[list[Entry], list[ChangelogLine]]:
    """The entries and their changelog lines, as far as they may be told. Everything else is built from these."""
    by_repository = grouped((entry.change.repository, entry) for entry in entries)
    made = () if records.scope.person else records.releases(period)
    lines: dict[str, ChangelogLine] = {}
    withheld: dict[Entry, Entry] = {}
    for name in sorted({*by_repository, *(release.repository for release in made)}):
        index, own = records.indexes[name], by_repository[name]
        added = [line for month in period.whole_months for line in index.history.changelog.get(month, ())]
        found = changelog_lines(index.history, added, made, own, records.left_out(name))
        found = [line for line in found if line.entry or not records.scope.is_partial]
        if not (records.scope.kind == "repository" and index.history.repository.private):
            withheld |= withheld_fixes(own, found, index.history)
            found = [each for each in found if each.entry or may_disclose_line(each, index.history)]
        for line in found:
            if not (line.entry and (line.entry.hidden or line.entry in withheld)):
                lines.setdefault(line.text, line)
    return [withheld.get(entry, entry) for entry in entries], list(lines.values())


def _still_standing(earlier: Sequence[Entry], lines: Sequence[ChangelogLine], start: datetime) -> list[Entry]:
    """Old work that its release's notes do not list may have been undone, be another package's, or be long known."""
    listed = {line.entry for line in lines if line.releases}

    def needs_no_notes(entry: Entry) -> bool:
        releases = entry.releases or ()
        was_in_a_prerelease = len(entry.change.released_in or ()) > len(releases)
        return not (was_in_a_prerelease or any(release.notes or "@" in release.tag for release in releases))

    return [
        entry
        for entry in earlier
        if entry in listed or start - entry.change.landed_at <= _LONGEST_UNLISTED or needs_no_notes(entry)
    ]


def _left_out(records: Records, ids: Collection[str]) -> tuple[Change, ...]:
    changes = [each for index in records.indexes.values() for each in index.changes if each.id in ids] if ids else []
    changes += [change for name in records.indexes for change in records.left_out(name) if change.id not in ids]
    return tuple(replace(change, title="", body="", facts=None) for change in changes)
