"""Several months of one scope, added up from its digests so that the two always agree."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from bot.analysis.classify.skills import worth_naming
from bot.analysis.digest import Digest, Entry, Evidence, Totals, WorkItem
from bot.domain.change import Person
from bot.domain.period import Month

_SUMMED = ("changes", "commits", "automated", "additions", "deletions", "generated_lines", "features", "fixes")


@dataclass(frozen=True, eq=False)
class DigestSeries:
    months: tuple[Digest, ...]
    """Newest first, quiet months left out."""

    @property
    def first(self) -> Month:
        return self.months[-1].period.months[0]

    @property
    def last(self) -> Month:
        return self.months[0].period.months[-1]

    @property
    def active_months(self) -> int:
        return len(self.months)

    @cached_property
    def totals(self) -> Totals:
        sums = {name: sum(getattr(digest.totals, name) for digest in self.months) for name in _SUMMED}
        authors = {entry.author for digest in self.months for entry in digest.entries if not entry.automated}
        return Totals(contributors=len(authors - {None}), **sums)

    @property
    def feature_share(self) -> float | None:
        """Features over features plus fixes, in work items."""
        both = self.totals.features + self.totals.fixes
        return self.totals.features / both if both else None

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        """The authored changes that may be shown, newest first."""
        return _shown(digest.entries for digest in self.months)

    @cached_property
    def items(self) -> tuple[WorkItem, ...]:
        """Newest month first."""
        return tuple(item for digest in self.months for item in digest.items)

    @cached_property
    def coauthored(self) -> tuple[Entry, ...]:
        return _shown(digest.coauthored for digest in self.months)

    @cached_property
    def reviewed(self) -> tuple[Entry, ...]:
        return _shown(digest.reviewed for digest in self.months)

    @cached_property
    def languages(self) -> tuple[Evidence, ...]:
        return worth_naming(self.all_languages)

    @cached_property
    def all_languages(self) -> tuple[Evidence, ...]:
        return self._merged(language for digest in self.months for language in digest.all_languages)

    @property
    def lines(self) -> int:
        """All authored lines, also those in no known language."""
        return self.totals.additions + self.totals.deletions

    @cached_property
    def skills(self) -> tuple[Evidence, ...]:
        return self._merged(skill for digest in self.months for skill in digest.skills)

    def _merged(self, evidence: Iterable[Evidence]) -> tuple[Evidence, ...]:
        """Heaviest first, each with its changes newest first. What only hidden changes show is left out."""
        order = {entry.id: position for position, entry in enumerate(self.entries)}
        weights: dict[str, float] = defaultdict(float)
        changes: dict[str, set[str]] = defaultdict(set)
        for one in evidence:
            weights[one.name] += one.weight
            changes[one.name].update(id_ for id_ in one.changes if id_ in order)
        merged = [
            Evidence(name, weights[name], tuple(sorted(ids, key=order.__getitem__))) for name, ids in changes.items()
        ]
        return tuple(sorted((one for one in merged if one.changes), key=lambda one: (-one.weight, one.name)))


def _shown(months: Iterable[tuple[Entry, ...]]) -> tuple[Entry, ...]:
    return tuple(entry for entries in months for entry in reversed(entries) if not (entry.hidden or entry.automated))


def alphabetical(person: Person) -> tuple[str, str]:
    """The only order in which people are listed. Accents do not move a name to the end."""
    return "".join(map(_plain_letter, unicodedata.normalize("NFKD", person.display))).casefold(), person.key


@cache
def _plain_letter(letter: str) -> str:
    """Unicode does not decompose `Ł` or `ø`, but it names them after their letter."""
    named = re.match(r"LATIN \w+ LETTER (\w) WITH ", unicodedata.name(letter, ""))
    return named[1] if named else letter
