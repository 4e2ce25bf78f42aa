"""Which changes are one piece of work. A wrong merge is worse than a missed one, so every rule is narrow."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache

from bot.analysis.digest import Entry
from bot.domain.change import Change
from bot.domain.corrections import Corrections
from bot.domain.facts import Reference
from bot.groups import Groups, grouped
from bot.text.descriptions import MAX_READ, read_description
from bot.text.lexicon import may_mention
from bot.text.titles import spelling

LARGEST_ISSUE_GROUP = 6
"""An issue that more changes than this refer to is an umbrella over several pieces of work."""
_OPENING_READ = 600
_NUMBER = re.compile(r"(?:#|/issues/|/pull/)\d")
_LONGEST_LINK = 200
_PADDING = frozenset(("a", "an", "the", "again", "another", "more"))
_ISSUE = r"(?:(?:https?://[^/\s]+/)?([\w.-]+/[\w.-]+)(?:/issues/|/pull/|#)|#)(\d{1,9})"
_PROGRESS = re.compile(rf"\b(?:progress (?:on|towards?)|part of|towards?|contributes to|step \w+ of):? {_ISSUE}", re.I)
_FOLLOW_UP = re.compile(
    rf"\b(?:follow(?:s|ing)?[- ]?up|fix-?up|continuation)(?: (?:to|of|on|for|from))?:?(?: PR)? {_ISSUE}", re.I
)
_PART = re.compile(
    r"[(\[]?\b(?:(?:part|pt|step|phase)\.? ?(?:\d+|(?:[ivx]+|one|two|three|four|five|six)\b)(?: ?(?:/|of) ?\w+)?"
    r"|\d\d?/(?:\d\d?|n)(?=[)\]]))[)\]]?",
    re.I,
)


def group(entries: Sequence[Entry], corrections: Corrections) -> list[list[Entry]]:
    groups, by_id = Groups[Entry](), {entry.id: entry for entry in entries}
    free = [entry for entry in entries if entry.id not in corrections.ungrouped and not entry.undisclosed]
    standing = [entry for entry in free if entry.is_delivered]
    keyed = ((key, entry) for entry in standing for key in _work_keys(entry))
    same_work = [each for each in grouped(keyed).values() if 1 < len(each) <= LARGEST_ISSUE_GROUP]
    # A pull request goes with one that was merged into its branch.
    hosts = {(entry.change.repository, entry.change.number): entry for entry in free if entry.change.number}
    stacks = ([hosts[key], each] for each in free if (key := (each.change.repository, each.change.part_of)) in hosts)
    for together in (*_chains(free), *stacks, *same_work, *_same_titles(standing)):
        groups.join(together)
    for ids in corrections.groups:
        groups.join(by_id[id_] for id_ in ids - corrections.ungrouped if id_ in by_id)
    return list(grouped((groups[entry][0], entry) for entry in entries).values())


def _chains(entries: Sequence[Entry]) -> Iterable[list[Entry]]:
    """A change with its reverts, relands and backports. Landing a reverted title again is a reland too."""
    chains, undone = defaultdict(list), dict[str, str]()
    for entry in entries:
        first = (entry.restores or entry.copy_of or (*entry.undoes, entry.change)[0]).id
        if entry.reverted_by or (undone and entry.is_delivered):
            title = f"{entry.change.repository} {spelling(entry.headline.text)}"
            first = undone.setdefault(title, first) if entry.reverted_by else undone.pop(title, first)
        chains[first].append(entry)
    return [each for each in chains.values() if len(each) > 1]


def _same_titles(entries: Iterable[Entry]) -> Iterable[list[Entry]]:
    first: dict[Hashable, Entry] = {}
    pairs = ([first.setdefault(key, entry), entry] for entry in entries for key in _title_keys(entry))
    return (pair for pair in pairs if pair[0] is not pair[1])


def _work_keys(entry: Entry) -> Iterator[Hashable]:
    change = entry.change
    if change.closes:
        # A batch of cherry-picks closes the issues of many pieces of work, and must not join them.
        yield frozenset((issue.repository.lower(), issue.number) for issue in change.closes)
    yield from (("ticket", ticket) for ticket in entry.facts.tickets)
    if entry.author:
        closed = [(issue.repository.lower(), issue.number) for issue in change.closes]
        own = [(change.repository.lower(), change.number)] if change.number else []
        yield from {(entry.author, *each) for each in (*entry.facts.continues, *closed, *own)}


def _title_keys(entry: Entry) -> Iterator[Hashable]:
    title = entry.headline
    if name := entry.facts.dependency:
        yield entry.change.repository, spelling(name)
    elif title.vague:
        return
    elif _PART.search(entry.title):
        yield entry.author, "parts", title.tags, spelling(without_part(title.text))
    elif len(title.text.split()) > 3:
        yield entry.author, title.tags, spelling(title.text)
    if entry.author and not title.vague:
        words = " ".join(sorted(set(title.text.lower().split()) - _PADDING))  # a set of them takes ten times the room
        files = entry.facts.footprint.main_files
        yield from ((entry.author, title.tags, words, entry.change.repository, path) for path, _ in files)


@lru_cache(1 << 12)
def without_part(text: str) -> str:
    """`Rework the planner`, for `Rework the planner, part 2`."""
    return " ".join(_PART.sub("", text).split()).strip(" ,:-–")


def continued_work(change: Change) -> tuple[Reference, ...]:
    body = change.body[:MAX_READ]
    before_numbers = "".join(body[max(each.start() - _LONGEST_LINK, 0) : each.end()] for each in _NUMBER.finditer(body))
    is_likely = may_mention(
        before_numbers, "progress", "part", "toward", "contributes", "step", "follow", "fixup", "fix-up", "continuation"
    )
    passages = read_description(change.body).passages if is_likely else ()
    text = change.title + "".join(f"\n{each.text}" for each in passages)[:_OPENING_READ]
    found = filter(None, (pattern.search(text) for pattern in (_PROGRESS, _FOLLOW_UP)))
    return tuple(((each[1] or change.repository).lower(), int(each[2])) for each in found)
