"""Ties the lines of a changelog and of release notes to the changes that they describe."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from bot.analysis.digest import ChangelogLine, Entry
from bot.domain.change import Change, History, Release
from bot.groups import grouped
from bot.text.changelogs import plain_entry, split_entry
from bot.text.descriptions import advisories_in
from bot.text.lexicon import stems
from bot.text.titles import read_title, spelling

_CITED_NUMBER = re.compile(r"(?:(?<![\w/])#|/pull/|/issues/|\bGH-|(?:pr|pull|issue)[:}]`)(\d{1,9})")
_IN_PASSING = re.compile(
    r"(?<=.{120}) (?:for|of|from|since|after|with|to|on) #\d+(?:,? (?:and )?#\d+){0,9}| see #\d+ for the "
)
"""Far into an entry, a sentence may speak of other changes than its own."""
_FIRST_CREDIT = re.compile(r"\(\[?#\d.{0,400}?(?=(?: [a-z][\w-]{0,30}){5}|$)")
"""What follows it may be further items, each with a credit of its own."""
_CITED_COMMIT = re.compile(r"\b[0-9a-f]{7}(?=[0-9a-f]{0,33}\b)")
_SAYS_NOTHING = re.compile(
    r"\W*(?:(?:none|nothing|n/a)(?: yet| here| has changed)?\W*)?$"
    r"|(?:there (?:are|were) )?no (?:\w+ ){0,2}(?:changes|fixes)\b|updated dependencies \[",
    re.I,
)
_ENOUGH_TO_RECOGNISE = 80
_MOST_USERS_OF_A_RARE_WORD = 12
_FEW_CITED = 3
_SMALLEST_OVERLAP = 0.7
_FEWEST_SHARED_WORDS = 2
_LINES_KEPT = 1 << 14
"""Each person's digest asks again about all the lines of their releases."""
_Cited = tuple[list[int], Sequence[str], Sequence[str]]
"""Numbers, advisories and commits."""


def changelog_lines(
    history: History,
    added: Sequence[str],
    made: Sequence[Release],
    entries: Sequence[Entry],
    left_out: Sequence[Change],
) -> list[ChangelogLine]:
    """The lines about these entries, those `added` in the period, and all those of the releases `made` in it.

    None is about a change that is `left_out`.
    """
    made_tags = {each.tag for each in made if each.repository == history.repository.name}
    tags = made_tags.union(release.tag for entry in entries for release in entry.releases or ())
    listed = [(line, each) for each in history.releases if each.tag in tags for line in each.notes]
    written = [*(line for entry in entries for line in entry.change.changelog_lines), *added]
    if not (listed or written):
        return []
    wordings = grouped((_key(line), line) for line in (*(line for line, _ in listed), *written))
    releases = grouped(dict.fromkeys((_key(line), release) for line, release in listed))
    matcher = _Matcher(entries, left_out)
    fresh = set(map(_key, added))
    lines = []
    for key, alike in wordings.items():
        entry = matcher.find(alike[0], releases[key])
        if not (entry or key in fresh or any(each.tag in made_tags for each in releases[key])):
            continue
        heading, text = split_entry(alike[0])
        if not (_SAYS_NOTHING.match(plain_entry(text)) or any(matcher.is_left_out(line, entry) for line in alike)):
            is_previewed = entry and entry.releases and entry.releases[0].prerelease
            listing = (each for each in releases[key] if not is_previewed or each.prerelease or each.tag in made_tags)
            lines.append(ChangelogLine(history.repository.name, heading, text, entry, tuple(listing)))
    return lines


class _Matcher:
    def __init__(self, entries: Sequence[Entry], left_out: Sequence[Change]) -> None:
        work = [entry for entry in entries if entry.kind != "revert" and entry.facts.routine != "release"]
        # A change that touches only notes and documentation writes about other work.
        authors = [entry for entry in work if not entry.facts.footprint.backstage]
        self._writers = {_key(line): entry for entry in authors for line in entry.change.changelog_lines}
        self._numbers = {number: entry for entry in work for number in _own_issues(entry.change)}
        self._numbers |= {entry.change.number: entry for entry in entries if entry.change.number}
        self._commits = {entry.change.sha[:7]: entry for entry in work}
        # An advisory's fix is the change from its private fork, or else the first that names it.
        fixes = sorted(work, key=lambda entry: (entry.change.advisory_merge, -entry.change.landed_at.timestamp()))
        self._advisories = {
            id_: each for each in fixes if each.facts.security for id_ in each.facts.security.advisories
        }
        self._titles = [(entry, stems(" ".join((*entry.headline.tags, entry.headline.text)))) for entry in work]
        self._using = grouped((word, at) for at, (_, words) in enumerate(self._titles) for word in words)
        self._left_out = {name for change in left_out for name in _names_of(change)}
        self._left_out_titles = [stems(read_title(change.title).text) for change in left_out]

    def find(self, line: str, releases: Collection[Release]) -> Entry | None:
        numbers, advisories, commits = _read(line).cited
        writer = self._writer(line, is_listed=bool(releases))
        if len(numbers) > 1 and (credit := _FIRST_CREDIT.search(line)):
            others, numbers = numbers, _cited(credit[0])[0]
            writer = None if writer and writer.change.number in {*others} - {*numbers} else writer
        named = [
            # A line that cites many changes is a summary, and no one of them is its subject.
            *map(self._numbers.get, numbers if len(numbers) <= _FEW_CITED else ()),
            *map(self._advisories.get, advisories),
            *map(self._commits.get, commits),
            writer,
        ]
        if found := next(filter(None, named), None):
            return found
        # A line that cites one pull request is not about another that it resembles.
        alike = self._most_alike(line, releases)
        return None if alike and alike.change.number and numbers else alike

    def is_left_out(self, line: str, entry: Entry | None) -> bool:
        """In doubt, a line that has all the words of such a change's title goes too."""
        if not self._left_out_titles:
            return False
        numbers, advisories, commits = _cited(line)
        if not self._left_out.isdisjoint((*(f"#{each}" for each in numbers), *commits, *advisories, _key(line))):
            return True
        words = set() if entry else stems(line)
        return any(len(title) >= _FEWEST_SHARED_WORDS and title <= words for title in self._left_out_titles)

    def _writer(self, line: str, *, is_listed: bool) -> Entry | None:
        """Among several lines, a change may also have moved or rewrapped those of others."""
        entry = self._writers.get(_key(line))
        if entry and is_listed and entry.change.changelog_lines[1:] and f"{entry.change.number}" not in line:
            return entry if len(stems(line) & stems(entry.change.title)) >= _FEWEST_SHARED_WORDS else None
        return entry

    def _most_alike(self, line: str, releases: Collection[Release]) -> Entry | None:
        """A line of a release can only be about a change that may be in it."""
        words = _read(line).words
        users = (self._using.get(word, ()) for word in words)
        overlaps = {}
        for position in sorted({at for each in users if len(each) <= _MOST_USERS_OF_A_RARE_WORD for at in each}):
            entry, own = self._titles[position]
            held_by = entry.change.released_in
            may_be_in = not releases or held_by is None or any(each.tag in held_by for each in releases)
            if may_be_in and len(words & own) >= _FEWEST_SHARED_WORDS:
                overlaps[entry] = 2 * len(words & own) / (len(words) + len(own))
        best = max(overlaps, key=overlaps.__getitem__, default=None)
        return best if best and overlaps[best] >= _SMALLEST_OVERLAP else None


class _Line(NamedTuple):
    cited: _Cited
    """Without what it names in passing."""
    words: frozenset[str]


@lru_cache(_LINES_KEPT)
def _read(line: str) -> _Line:
    return _Line(_cited(_IN_PASSING.sub("", line)), stems(plain_entry(split_entry(line)[1])))


def _cited(line: str) -> _Cited:
    return list(dict.fromkeys(map(int, _CITED_NUMBER.findall(line)))), advisories_in(line), _CITED_COMMIT.findall(line)


def _names_of(change: Change) -> Iterator[str]:
    """Whatever a line may know it by."""
    yield from (f"#{change.number}", change.sha[:7], *map(_key, change.changelog_lines))
    yield from (f"#{number}" for number in _own_issues(change))
    yield from change.facts.security.advisories if change.facts and change.facts.security else ()


def _own_issues(change: Change) -> list[int]:
    return [issue.number for issue in change.closes if issue.repository == change.repository]


@lru_cache(_LINES_KEPT)
def _key(line: str) -> str:
    """The same for an entry that is listed twice, or in two releases."""
    text = split_entry(line)[1]
    words = spelling(plain_entry(text[: 6 * _ENOUGH_TO_RECOGNISE]))[:_ENOUGH_TO_RECOGNISE]
    return words + "".join(advisories_in(text)[:1])
