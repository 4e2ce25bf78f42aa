"""The folded lists at the end of a digest, and fitting them into what is left of a post."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from itertools import chain
from statistics import median_low

from bot.analysis.digest import Digest, Entry
from bot.analysis.timeline import alphabetical
from bot.domain.change import Person
from bot.render.document import run_of
from bot.render.links import Links
from bot.render.markdown_escaping import escape
from bot.render.markdown_inline import change_link, line_markdown, link, person_link
from bot.writing.builtin.change_titles import title_of, typed
from bot.writing.narrative import Narrative, Span
from bot.writing.phrases import KIND_HEADINGS, Phrases
from bot.writing.spans import Parts, sentence, shortened

_FRAME = 180
"""Room for a fold's tags and its count of what is left out."""
_MOST_DESCRIBED = 100
"""In a longer list of people or repositories, each gets only a name and a link."""
_MOST_UNFOLDED = 10
_WHOLE_TITLE = 256
_ROOMY_TITLE = 116
_CRAMPED_TITLE = 80
"""Where titles must be shorter than this, the list of contributors gives names only."""
_SHORTEST_TITLE = 36
_LEAST_KEPT = 0.6
"""Of the month's usual title."""
_SHORT_ID = 10
_LONGEST_ASIDE = 100


@dataclass
class Fold:
    summary: str
    entries: Iterator[tuple[str, str]]
    """Each line with its heading, if it has one. They are made only as far as they fit."""
    count: int
    open: bool = False
    is_continued: bool = False
    lines: list[str] = field(default_factory=list)

    @property
    def left_out(self) -> int:
        return self.count - len(self.lines)

    def continued(self) -> "Fold":
        return Fold(self.summary, self.entries, self.left_out, is_continued=True)


def size(text: str) -> int:
    """In UTF-16 units, the longer of the two ways to count characters."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def fill(folds: Sequence[Fold], room: int) -> list[Fold]:
    """The shortest list always takes the next entry, so short lists stay whole and long ones share the rest."""
    room -= sum(size(fold.summary) + _FRAME for fold in folds)
    if room < 0:
        return []
    used = dict.fromkeys(range(len(folds)), 0)
    headings = [""] * len(folds)
    while used:
        at = min(used, key=used.__getitem__)
        fold = folds[at]
        if (entry := next(fold.entries, None)) is None:
            del used[at]
            continue
        heading, line = entry
        if heading != headings[at]:
            line = f"\n**{heading}**\n\n{line}"
        cost = size(line) + 1
        if cost > room:
            fold.entries = chain([entry], fold.entries)
            del used[at]
            continue
        fold.lines.append(line)
        headings[at] = heading
        used[at] += cost
        room -= cost
    return list(folds)


@dataclass(frozen=True)
class Lists:
    digest: Digest
    narrative: Narrative
    links: Links
    contributor_posts: Mapping[str, str]
    phrases: Phrases

    def fitted(self, room: int) -> list[Fold]:
        """With the longest titles that leave nothing out. Where none do, with whole ones."""
        filled = cache(lambda longest: fill([fold for fold in self._all(longest) if fold.count], room))

        def overflows(longest: int) -> bool:
            return any(fold.left_out for fold in filled(longest))

        usual = median_low([len(entry.title) for entry in self.digest.by_id.values()] or [0])
        lengths = range(max(_SHORTEST_TITLE, int(_LEAST_KEPT * usual)), _ROOMY_TITLE + 1, 4)
        if not lengths or not overflows(_WHOLE_TITLE) or overflows(lengths[0]):
            return filled(_WHOLE_TITLE)
        return filled(lengths[bisect_left(lengths, True, lo=1, key=overflows) - 1])

    def _all(self, longest: int) -> Iterator[Fold]:
        digest = self.digest
        if digest.scope.kind in ("organization", "team") and ((places := self._places()).count > 1 or self.links.posts):
            yield places
        if not digest.scope.person:
            yield self._contributors(names_only=longest < _CRAMPED_TITLE)
        in_lead = {id_ for sentence in self.narrative.lead for id_ in sentence.cited[:3]}
        for fold, entries in ((self._changes, digest.entries), (self._help, (*digest.coauthored, *digest.reviewed))):
            if any(entry.id not in in_lead and not (entry.hidden or entry.automated) for entry in entries):
                yield fold(longest)
        yield self._remarks()

    @cached_property
    def _shown(self) -> list[Entry]:
        """The most important first."""
        return [entry for item in self.digest.items for entry in item.visible]

    def _places(self) -> Fold:
        phrases = self.phrases
        counts = Counter(entry.change.repository for entry in self.digest.entries if not entry.automated)
        main = {entry.change.repository: entry for entry in reversed(self._shown) if entry.is_delivered}

        def line(name: str) -> str:
            amount = phrases.count("{count} change", "{count} changes", counts[name])
            opening = f"- {link(name, self.links.within(name, None))}: {amount}"
            if name not in main or len(counts) > _MOST_DESCRIBED:
                return opening
            about = f"{self._quoted(main[name])} ({change_link(main[name].change, self.links)})"
            return f"{opening}, " + (phrases.say("including {work}", work=about) if counts[name] > 1 else about)

        names = sorted(counts, key=lambda name: (-counts[name], name))
        summary = phrases.count("{count} repository", "{count} repositories", len(names))
        return Fold(summary, (("", line(name)) for name in names), len(names), open=len(names) <= _MOST_UNFOLDED)

    def _contributors(self, *, names_only: bool) -> Fold:
        """In alphabetical order and without counts: a digest ranks nobody."""
        say, shown = self.phrases.say, self._shown
        main = {entry.author: entry for entry in sorted(shown, key=lambda entry: not entry.is_delivered)[::-1]}
        authored = Counter(entry.author for entry in shown if entry.author)
        helpers = {
            say("co-author"): {person for entry in shown for person in entry.coauthors},
            say("reviewer"): {person for entry in shown for person in entry.reviewers},
        }
        people = sorted(set(authored).union(*helpers.values()), key=alphabetical)

        def line(person: Person) -> str:
            name = person_link(person, self.links, self.contributor_posts.get(person.key))
            if names_only or len(people) > 3 * _MOST_DESCRIBED:
                return f"- {name}"
            roles = [role for role, holders in helpers.items() if person in holders]
            if person not in main:
                return f"- {name}: {self.phrases.series(roles)}"
            work = self._quoted(main[person]) + say(", among others") * (authored[person] > 1)
            return f"- {name}: {work}" + ("; " + say("also {roles}", roles=self.phrases.series(roles)) if roles else "")

        summary = say("Contributors, co-authors and reviewers") if len(people) > len(authored) else say("Contributors")
        return Fold(summary, (("", line(person)) for person in people), len(people))

    def _changes(self, longest: int) -> Fold:
        phrases, count, total = self.phrases, len(self._shown), self.digest.totals.changes
        summary = phrases.count("All {count} change", "All {count} changes", count)
        if total > count:
            some, every, hidden = map(phrases.number, (count, total, total - count))
            summary = phrases.say(
                "{count} of {total} changes ({hidden} hidden)", count=some, total=every, hidden=hidden
            )
        by_kind = defaultdict(list)
        for entry in self._shown:
            by_kind[self.digest.by_id[self.digest.grouped.get(entry.id, entry.id)].kind].append(entry)
        return self._listed(
            summary, {phrases.say(name): by_kind[kind] for kind, name in KIND_HEADINGS.items()}, longest
        )

    def _help(self, longest: int) -> Fold:
        say, roles = self.phrases.say, (self.digest.coauthored, self.digest.reviewed)
        coauthored, reviewed = ([entry for entry in entries if not entry.hidden] for entries in roles)
        summary = say("Co-authored changes") if coauthored else say("Reviewed changes")
        if coauthored and reviewed:
            summary = say("Co-authored and reviewed changes")
        return self._listed(summary, {say("Co-authored"): coauthored, say("Reviewed"): reviewed}, longest)

    def _remarks(self) -> Fold:
        lines = []
        for remark in self.digest.remarks:
            entry = self.digest.by_id.get(remark.change or "")
            if not remark.change or (entry and not entry.hidden):
                about = f" ({change_link(entry.change, self.links)})" if entry else ""
                lines.append(("", f"- {person_link(remark.author, self.links)}: “{escape(remark.text)}”{about}"))
        return Fold(self.phrases.say("In their own words"), iter(lines), len(lines))

    def _listed(self, summary: str, groups: Mapping[str, Sequence[Entry]], longest: int) -> Fold:
        lines = ((heading, self._line(entry, longest)) for heading, entries in groups.items() for entry in entries)
        return Fold(summary, lines, sum(map(len, groups.values())))

    def _line(self, entry: Entry, longest: int) -> str:
        """Where titles must be shortened, so is the address of a commit."""
        change, words = entry.change, entry.headline
        title = (
            words.text if words.vague or words.described else entry.title.removesuffix(f" (#{change.number})").strip()
        )
        cited = change_link(change, self.links)
        if longest != _WHOLE_TITLE:
            cited = cited.replace(f"/{change.sha})", f"/{change.sha[:_SHORT_ID]})")
        indent = "  " if self.digest.grouped.get(entry.id, entry.id) != entry.id else ""
        return f"{indent}- {_typed_markdown(entry.new_title or shortened(title, longest))} ({cited}){self._fate(entry)}"

    def _quoted(self, entry: Entry) -> str:
        return f"“{_markdown(title_of(entry, longest=_LONGEST_ASIDE))}{self._fate(entry)}”"

    def _fate(self, entry: Entry) -> str:
        return self.phrases.say(", since reverted") if entry.reverted_by else ""


@lru_cache(1 << 12)
def _typed_markdown(text: str) -> str:
    """A long list is tried at several lengths of title."""
    return _markdown(typed(text))


def _markdown(parts: Parts) -> str:
    return line_markdown(tuple(run_of(part) for part in sentence(*parts).parts if isinstance(part, Span)))
