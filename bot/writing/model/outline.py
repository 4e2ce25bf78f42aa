"""What to ask for. The built-in narrative decides which work is told and under which heading."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice, zip_longest

from bot.config.model import Style
from bot.digest.change import Change
from bot.digest.model import Digest, Entry, WorkItem
from bot.digest.profile import Profile
from bot.writing.model.check.words import is_content, terms
from bot.writing.model.drafting import Claim, Task
from bot.writing.model.material import Work, works_of
from bot.writing.narrative import Narrative, Section, Sentence

MOST_IN_A_LINE = 6
"""A built-in line that sums up more work items than this is routine, and stays."""
MOST_IN_A_PART = 16
MOST_IN_A_PARAGRAPH = 12
LEAD_SENTENCES: dict[Style, int] = {"brief": 2, "standard": 3, "detailed": 4}


@dataclass(frozen=True)
class Outline:
    digest: Digest
    plain: Narrative
    style: Style
    guidance: str | None

    @cached_property
    def works(self) -> list[Work]:
        return works_of(self.digest)

    @cached_property
    def _by_change(self) -> dict[str, Work]:
        return {id_: work for work in self.works for id_ in work.ids}

    def told_by(self, sentence: Sentence) -> tuple[Work, ...]:
        """The work that a built-in sentence tells of, if the model may reword it."""
        if not all(id_ in self._by_change for id_ in sentence.changes):
            return ()
        works = tuple(dict.fromkeys(self._by_change[id_] for id_ in sentence.changes))
        return works if len(works) <= MOST_IN_A_LINE else ()

    def told_in(self, section: Section) -> tuple[Work, ...]:
        """Upgrade notes and impact are quoted from the record, so they are never reworded."""
        sentences = section.sentences if section.role in ("work", "other") else ()
        return tuple(dict.fromkeys(work for sentence in sentences for work in self.told_by(sentence)))

    @cached_property
    def headings(self) -> dict[Work, str]:
        headings: dict[Work, str] = {}
        for section in self.plain.sections:
            for work in self.told_in(section):
                headings.setdefault(work, section.heading)
        return headings

    def parts(self, budget: int) -> Iterator[Task]:
        rest = tuple(self.headings)
        while rest:
            works = self._task(rest[:MOST_IN_A_PART]).fitted(budget).works
            if len(works) < len(rest):  # end at a heading, where there is one
                works = tuple(w for w in works if self.headings[w] != self.headings[rest[len(works)]]) or works
            yield self._task(works)
            rest = rest[len(works) :]

    def lead_task(self, entries: Sequence[Claim]) -> Task:
        chosen = [work for sentence in self.plain.lead for work in self.told_by(sentence)]
        candidates = [*self._asked_for(), *chosen, *self.works] if chosen else []
        works = tuple(dict.fromkeys(candidates))[:MOST_IN_A_PARAGRAPH]
        summaries = dict.fromkeys(claim.text for work in works for claim in entries if work in claim.works)
        most = min(LEAD_SENTENCES[self.style], len(works))
        return replace(self._task(works), purpose="lead", most=most, headings={}, summaries=tuple(summaries))

    def _asked_for(self) -> list[Work]:
        """Work that the guidance names may lead, whatever its rank."""
        wanted = set(filter(is_content, terms(self.guidance or "")))
        named = (work for work in self.works if wanted and wanted & terms(" ".join(work.source.titles)))
        return list(islice(named, MOST_IN_A_PARAGRAPH * 2 // 3))

    def _task(self, works: tuple[Work, ...]) -> Task:
        names = f"{_names([self.digest])} {self.digest.month.name}"
        return Task("entries", works, len(works), names, self.style, self.guidance, self.headings)


def overview_task(profile: Profile) -> Task:
    """Each month's main work in turn, busiest month first."""
    months = sorted(profile.months, key=lambda digest: -digest.totals.changes)
    ranked = (work for rank in zip_longest(*map(works_of, months)) for work in rank if work)
    works = tuple(islice(ranked, MOST_IN_A_PARAGRAPH))
    return Task("overview", works, min(3, len(works)), _names(profile.months))


def trial_task() -> Task:
    change = Change("example/example", 1, "", "Add a search box to the header", None, datetime.fromtimestamp(0, UTC))
    entries = (Entry(change, change.title, "feature", "", None),)
    return Task("lead", (Work(WorkItem(change.title, "feature", entries), entries),), 1, "")


def _names(digests: Iterable[Digest]) -> str:
    return " ".join(sorted({repository.name for digest in digests for repository in digest.repositories}))
