"""A repository's recent history, beside what its release notes say of each change."""

import pickle
import re
from collections import defaultdict
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from statistics import median
from zlib import crc32

from bot.analysis.classify.file_roles import is_notes_file
from bot.config.digest_yml import Config
from bot.domain.change import Change, History, Release
from bot.domain.period import Month
from bot.git.read_history import read_histories
from bot.git.source import Source, open_source
from training.release_notes import Note, read_notes

MONTHS_READ = 22
FEWEST_LISTED = 5
_LONGEST_ENTRY = 6
_UNKNOWN_POSITION = 1000
_ABOUT_RELEASING = re.compile(r"releas|version|change.?log|what.?s.?new|\d\.\d", re.I)


@dataclass(frozen=True)
class NotedHistory:
    history: History
    months: tuple[Month, ...]
    notes: tuple[Note, ...]

    def notes_on(self, number: int | None) -> list[Note]:
        """The entries that cite a pull request, or only an issue that it closes, or else that it added itself."""
        return self._notes_by_pull_request.get(number, []) if number else []

    def covered_months(self) -> list[Month]:
        """Those of which the notes list five changes, and half their usual share: the others await a release."""
        listed: defaultdict[Month, list[bool]] = defaultdict(list)
        for change in self.history.changes:
            listed[Month.of(change.landed_at, UTC)].append(bool(self.notes_on(change.number)))
        enough = [month for month in self.months if sum(listed[month]) >= FEWEST_LISTED]
        shares = {month: sum(listed[month]) / len(listed[month]) for month in enough}
        return [month for month in enough if shares[month] >= median(shares.values()) / 2]

    @cached_property
    def _notes_by_pull_request(self) -> dict[int, list[Note]]:
        merged = {change.number for change in self.history.changes}
        closers = defaultdict(list)
        for change in self.history.changes:
            for issue in change.closes:
                if change.number and issue.repository == change.repository:
                    closers[issue.number].append(change.number)
        found = defaultdict(list)
        for note in self.notes:
            closing = [number for issue in note.numbers for number in closers[issue]]
            for number in {*note.numbers, *(closing if merged.isdisjoint(note.numbers) else ())}:
                found[number].append(note)
        for change in self.history.changes:
            if change.number and change.number not in found and _brings_its_own_entry(change):
                found[change.number].append(Note(change.title, "", _UNKNOWN_POSITION, (change.number,)))
        return found


def _brings_its_own_entry(change: Change) -> bool:
    """Such an entry often cites an issue that git does not connect with the change, or no number at all."""
    growth = [file.added - file.deleted for file in change.files if is_notes_file(file.path)]
    has_other_work = len(growth) < len(change.files)
    return has_other_work and 0 < sum(growth) <= _LONGEST_ENTRY and not _ABOUT_RELEASING.search(change.title)


def read_noted(source_text: str, cache: Path) -> NotedHistory:
    source = open_source(source_text, update=False)
    tip, time = source.clone.read("log", "-1", "--format=%H %ct").split()
    last = Month.of(datetime.fromtimestamp(int(time), UTC), UTC) - 1
    first = last - (MONTHS_READ - 1)
    kept = cache / f"{source.name.replace('/', '+')}-{tip[:12]}-{_shape_of_history()}.pickle"
    if not kept.exists():
        [history] = read_histories([source], since=first, until=last, config=Config())
        cache.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(pickle.dumps(history))
    return NotedHistory(pickle.loads(kept.read_bytes()), tuple(first.through(last)), _notes(source, tip))


def without_notes(history: History) -> History:
    """As if the project kept no changelog."""
    changes = [
        replace(change, files=tuple(file for file in change.files if not is_notes_file(file.path)), changelog_lines=())
        for change in history.changes
    ]
    return replace(
        history,
        changes=changes,
        releases=[replace(each, notes=(), guides=()) for each in history.releases],
        changelog={},
    )


def _notes(source: Source, tip: str) -> tuple[Note, ...]:
    paths = source.clone.read("ls-tree", "-r", "-z", "--name-only", tip).split("\0")
    pages = [path for path in paths if is_notes_file(path) and path.endswith((".md", ".rst", ".txt"))]
    return tuple(
        note for path in pages for note in read_notes(str(source.clone.contents([(tip, path)])[0] or ""), source.name)
    )


def _shape_of_history() -> int:
    """A cached history is of no use once its classes have other fields."""
    return crc32(" ".join(field.name for each in (History, Change, Release) for field in fields(each)).encode())
