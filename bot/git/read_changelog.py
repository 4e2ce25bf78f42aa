"""What each month and each change added to a clone's changelog and news fragments."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from bot.domain.change import Change
from bot.domain.period import Month
from bot.domain.repository_reader import Diff, NoText
from bot.git.graph import CloneGraph
from bot.git.reader import answer, read_diffs
from bot.git.source import Report
from bot.history.commits import Commit, first_parents, moment
from bot.history.release_notes import Additions, changelog_additions, is_changelog
from bot.text.changelogs import find_changelog
from bot.text.fragments import MOST_FILES_OF_ONE_CHANGE, lines_added, notes_files

_FOLDERS = ("", "docs", "doc")
_CHANGES_AT_ONCE = 500 // MOST_FILES_OF_ONE_CHANGE


def read_additions(graph: CloneGraph, changes: Iterable[Change], warn: Report) -> dict[Month, Additions]:
    """Of the months in which one of these changes touched the changelog."""
    zone = graph.config.zone
    touched = defaultdict(set)
    for change in changes:
        for file in change.files:
            if file.path.rpartition("/")[0] in _FOLDERS and is_changelog(file.path):
                touched[Month.of(change.landed_at, zone)].add(file.path)
    commits: defaultdict[Month, list[Commit]] = defaultdict(list)
    since = min((month.start(zone).timestamp() for month in touched), default=0)
    for commit in map(graph.commits.__getitem__, first_parents(graph.commits, graph.tip) if touched else ()):
        if commit.time >= since:
            commits[Month.of(moment(commit.time), zone)].append(commit)
    added, unreadable = {}, set()
    for month in sorted(touched.keys() & commits.keys()):
        first, last = commits[month][-1], commits[month][0].sha
        listed = answer(graph.reader.folders((last, folder) for folder in _FOLDERS))
        path = find_changelog(
            f"{folder}/{name}".lstrip("/") for (_, folder), own in listed.items() for name in own or ()
        )
        if path and path in touched[month] and first.parents:
            before, after = answer(graph.reader.files([(first.parents[0], path), (last, path)])).values()
            added[month] = changelog_additions(before, after, graph.ledger.packages)
            unreadable |= {path} if after is NoText.NOT_UTF8 else set()
    for path in sorted(unreadable):
        warn(f"{path} in {graph.source.name} is not UTF-8, so it is not read")
    return added


def with_own_lines(graph: CloneGraph, changes: Sequence[Change], added: Mapping[Month, Additions]) -> list[Change]:
    wanted = {change.sha: paths for change in changes if (paths := notes_files(change.files))}
    shas = list(wanted)
    diffs: dict[str, Diff] = {}
    for batch in (shas[start : start + _CHANGES_AT_ONCE] for start in range(0, len(shas), _CHANGES_AT_ONCE)):
        paths = sorted({path for sha in batch for path in wanted[sha]})
        diffs |= read_diffs(graph.source.clone, {sha: graph.commits[sha].parents for sha in batch}, paths)

    def described(change: Change) -> Change:
        written = {path: _added(hunks) for path, hunks in diffs[change.sha].items() if path in wanted[change.sha]}
        month = added.get(Month.of(change.landed_at, graph.config.zone), Additions())
        return replace(change, changelog_lines=lines_added(written, month.news_at(change.landed_at)))

    return [described(change) if change.sha in wanted else change for change in changes]


def _added(hunks: str) -> str:
    return "".join(f"{line[1:]}\n" for line in hunks.split("\n") if line.startswith("+"))
