"""A period's work items in order of importance, and those of them that a digest tells."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import timedelta

from bot.analysis.digest import ChangelogLine, Entry, Theme, WorkItem
from bot.groups import grouped
from bot.text.lexicon import stems
from bot.text.titles import is_kind_tag, spelling

HIGHLIGHTED = 100.0
NEWS_HEADING = re.compile(r"highlight|feature|added|\bnew\b(?! contrib)|enhancement|notable|important|minor chan", re.I)
FEATURE_HEADING = re.compile(r"highlight|feature|notable", re.I)
LEADING_HEADING = re.compile(r"highlight|notable|important|(?:major|key) feature", re.I)
UPKEEP_HEADING = re.compile(
    r"internal|\bdoc|\btest|\bci\b|maintenance|chore|misc|depend|trivial|contributors|upgrade notes|incompatib", re.I
)
_BACKSTAGE_TAG = re.compile(r"(?:e2e|integration|unit)[ _-]?tests?|e2e|website|playground", re.I)
_CHECKER = re.compile(
    r"\w+ `?(?P<tool>mypy|pyright|ruff|flake8|pylint|prettier|eslint|clippy|golangci|rubocop|sonar|codecov|pre-commit)"
    r"\b(?!.*(?:plugin\b(?! to)|support|integration))",
    re.I,
)
_BUMP_OR_BACKPORT = re.compile(r"(?:bump|backport) .*\d\.\d", re.I)
_IN_THE_CHANGELOG = 0.25
_MOST_RAISED = 2
_ANNOUNCED_AS_NEW = 0.15
_EACH_DOUBLING_OF_A_SERIES = 0.05
_LEAST_WHEN_REWORDED = 0.3
_FEWEST_ITEMS_OF_A_LINE = 8
_SHORTEST_LINE = timedelta(weeks=4)
_ANSWERS_A_REVIEW = re.compile(
    r"(?:address|appl)\w* (?:\S+ ){0,2}(?:review|PR) (?:feedback|comments|suggestions)", re.I
)


def work_items(groups: Sequence[Sequence[Entry]], lines: Sequence[ChangelogLine]) -> tuple[WorkItem, ...]:
    """Most important first."""
    lines_of = grouped((each.entry, each) for each in lines if each.entry and not UPKEEP_HEADING.search(each.heading))
    return tuple(sorted((_work_item(entries, lines_of) for entries in groups), key=lambda item: -item.importance))


def is_news(item: WorkItem) -> bool:
    """Whether it can stand above the fold."""
    if not item.visible or item.highlighted or any(entry.folded for entry in item.visible):
        return item.highlighted
    main = item.visible[0]
    # A later change may have raised the version again, and a backport is meant for another release than its own.
    if _BUMP_OR_BACKPORT.match(main.headline.text) and not main.retitled:
        return False
    if main.undisclosed or is_kind_tag(main.headline.text) or _ANSWERS_A_REVIEW.match(main.headline.text):
        return False
    is_repeat = main.copy_of or main.is_old
    return item.kind != "revert" and not (is_repeat or main.is_routine or (main.headline.vague and not item.line))


def lines_of_work(themes: Sequence[Theme]) -> list[Theme]:
    """The large themes that ran for weeks, largest first."""
    large = [each for each in themes if len(each.items) >= _FEWEST_ITEMS_OF_A_LINE and any(map(is_news, each.items))]
    return sorted((theme for theme in large if duration(theme) >= _SHORTEST_LINE), key=lambda theme: -len(theme.items))


def duration(theme: Theme) -> timedelta:
    moments = [entry.change.landed_at for item in theme.items for entry in item.visible]
    return max(moments) - min(moments)


def _work_item(entries: Sequence[Entry], lines_of: Mapping[Entry, Sequence[ChangelogLine]]) -> WorkItem:
    """Its kind is that of its main change, hidden or not, so that hiding leaves the totals alone."""
    moved = [entry for entry in entries if entry.moved_to == entry.kind and entry.reverted_by is None]
    scores = {entry: _score(entry, lines_of.get(entry, ())) for entry in entries}
    ranked = sorted(entries, key=lambda each: (not each.is_delivered, bool(each.copy_of), -scores[each]))
    kind = (moved or ranked)[0].kind if ranked[0].is_delivered else "revert"
    ranked.sort(key=lambda entry: (entry.hidden, not entry.highlighted, not entry.retitled, not entry.why))
    main = ranked[0]
    lines = lines_of.get(main, ())
    weight = HIGHLIGHTED if main.highlighted else 0.0
    if kind != "revert":
        delivered = 1 if main.is_routine else sum(entry.is_delivered for entry in entries)
        weight += max(scores.values()) + _EACH_DOUBLING_OF_A_SERIES * math.log2(delivered)
    is_product_work = kind in ("feature", "fix", "perf")
    # A generated changelog repeats every title, but nobody writes a line for work that users do not notice.
    is_written_up = any(spelling(main.headline.text) not in spelling(line.title) for line in lines)
    is_listed = bool(lines) if is_product_work else kind in ("refactor", "chore") and is_written_up
    is_felt = is_listed or (main.facts.for_users and kind not in ("test", "docs", "refactor"))
    for_users = is_product_work if moved else is_felt and not _is_backstage(main)
    # Of a change's several lines, the first that is news and shares words with its title is about its main part.
    alike = [line for line in lines if len(stems(line.title) & stems(main.title)) > 1]
    line = max(alike or lines, key=lambda line: bool(NEWS_HEADING.search(line.heading)), default=None)
    return WorkItem(main.title, kind, tuple(ranked), weight, for_users, line)


def _is_backstage(entry: Entry) -> bool:
    """Work on a checker is too, unless the project is that tool or extends it."""
    if entry.facts.footprint.backstage or any(map(_BACKSTAGE_TAG.fullmatch, entry.headline.tags[:1])):
        return True
    # Where nothing is released, the project runs its own service, and only its staff see the admin screens.
    in_admin = ["/admin/" in f"/{path}" for path, _ in entry.facts.footprint.main_files]
    if entry.releases is None and 2 * sum(in_admin) > len(in_admin):
        return True
    found = _CHECKER.match(entry.headline.text)
    return bool(found and found["tool"].lower() not in entry.change.repository.lower())


def _score(entry: Entry, lines: Sequence[ChangelogLine]) -> float:
    own = entry.facts.importance
    if entry.retitled or entry.why:
        own = max(own, _LEAST_WHEN_REWORDED)
    if not lines or entry.is_routine:
        return own
    headings = sum(any(each.search(line.heading) for line in lines) for each in (NEWS_HEADING, LEADING_HEADING))
    # A generated changelog lists typos too, so being listed raises only what had some weight.
    return own + min(_IN_THE_CHANGELOG, _MOST_RAISED * own) + headings * _ANNOUNCED_AS_NEW
