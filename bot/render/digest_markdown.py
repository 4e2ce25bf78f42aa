"""A digest as a post: its words, the figures that the record gives, and folded lists that go on in comments."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from itertools import chain
from operator import attrgetter
from statistics import median_low

from bot.analysis.digest import Digest, Entry
from bot.analysis.timeline import alphabetical
from bot.config.digest_yml import Style
from bot.domain.change import Person
from bot.groups import grouped
from bot.render.document import Prose
from bot.render.links import Links
from bot.render.markdown_escaping import escape, size
from bot.render.markdown_inline import change_link, line_markdown, link, person_link, render, text_bars
from bot.writing.builtin.change_titles import title_of, typed
from bot.writing.narrative import Narrative
from bot.writing.phrases import KIND_HEADINGS, Phrases
from bot.writing.spans import merged, shortened

MOST_COMMENTS = 10
"""Each takes one of the writes that GitHub allows in an hour."""
_SMALLEST_CHART = 25
_MOST_BARS = 6
_FEWEST_GENERATED = 100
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


@dataclass(frozen=True)
class Extras:
    """What the place of posting adds to a digest."""

    home: str | None = None
    """The repository whose numbers need no prefix."""
    mention: str | None = None
    """A subscriber's login: the only mention ever."""
    banners: tuple[str, ...] = ()
    """The app's own Markdown, at the top."""
    repository_posts: Mapping[str, str] = field(default_factory=dict)
    contributor_posts: Mapping[str, str] = field(default_factory=dict)
    """By `Person.key`."""
    app_slug: str | None = None
    """Whom the footer offers to ask."""
    footer: bool = True


NO_EXTRAS = Extras()


def digest_pages(
    digest: Digest,
    narrative: Narrative,
    *,
    style: Style = "standard",
    extras: Extras = NO_EXTRAS,
    limit: int = 65_536,
    most_comments: int = MOST_COMMENTS,
) -> list[str]:
    """The post's body, then the comments in which its lists go on. Past those, lists say how much they leave out."""
    # A contributor's digest is drawn from every repository of an organisation, and links to few of them.
    names = {entry.change.repository for entry in digest.by_id.values()} | {each.repository for each in digest.releases}
    linked = (repository for repository in digest.repositories if repository.name in names)
    links = Links(linked, home=extras.home, posts=extras.repository_posts)
    document = Prose([digest], links).document(digest, narrative)
    phrases = document.phrases
    figures = (  # the most important first
        " · ".join(totals(digest, phrases)),
        _releases(digest, links, phrases),
        "" if style == "brief" else _chart(digest, phrases),
        _toolkit(digest, phrases),
        _welcome(digest, links, phrases),
    )
    shown = list(filter(None, figures))
    body = partial(render, "digest", phrases, extras=extras, figures=shown, words=cache(line_markdown))
    while size(head := body(document=document, folds=[])) > limit:
        if shown[1:]:
            shown.pop()
        else:
            document = document.shorter()
    filled = _Lists(digest, narrative, links, extras.contributor_posts, phrases).fitted(limit - size(head))
    pages = [body(document=document, folds=filled, is_comment=False, continues=most_comments > 0)]
    while len(pages) <= most_comments and (rest := [fold for fold in filled if fold.left_out]):
        filled = _fill([_Fold(fold.summary, fold.entries, fold.left_out) for fold in rest], limit)
        pages.append(render("folds", phrases, folds=filled, is_comment=True, continues=len(pages) < most_comments))
    return pages


def _toolkit(digest: Digest, phrases: Phrases) -> str:
    lines = sum(language.weight for language in digest.languages)
    languages = [each for each in digest.languages[:5] if each.weight >= lines / 50]
    named = ((phrases.say("Skills"), digest.skills[:5]), (phrases.say("Languages"), languages))
    lists = (f"**{label}:** {', '.join(escape(each.name) for each in found)}" for label, found in named if found)
    return " · ".join(lists)


def _releases(digest: Digest, links: Links, phrases: Phrases) -> str:
    """The newest few. Prereleases are named only in a month with nothing else."""
    found = [release for release in digest.releases if not release.prerelease] or list(digest.releases)
    if not found:
        return ""
    shown = []
    for each in sorted(found[-10:], key=lambda release: (release.repository, _version_order(release.tag))):
        place = f"{each.repository.rpartition('/')[2]} " if digest.repositories[1:] else ""
        shown.append(link(place + each.tag, links.release(each)))
    if earlier := len(found) - len(shown):
        shown = [*reversed(shown), phrases.say("{count} earlier", count=earlier)]
    label = phrases.count("Release", "Releases", len(found))
    if found[0].prerelease:
        label = phrases.count("Prerelease", "Prereleases", len(found))
    return f"**{label}:** {phrases.series(shown)}"


def _version_order(tag: str) -> list[tuple[str, int]]:
    return [(text, int(number or 0)) for text, number in re.findall(r"(\D*)(\d{0,20})", tag)]


def _welcome(digest: Digest, links: Links, phrases: Phrases) -> str:
    if not digest.newcomers:
        return ""
    if digest.scope.person:
        return phrases.say("A first contribution here. Welcome!")
    people = list({person.display: person for person in digest.newcomers}.values())
    names = [person_link(person, links) for person in people[:30]]
    if unnamed := len(people) - len(names):
        names.append(phrases.say("{count} more", count=unnamed))
    return phrases.count(
        "Welcome to first-time contributor {names}.",
        "Welcome to first-time contributors {names}.",
        len(people),
        names=phrases.series(names),
    )


def _chart(digest: Digest, phrases: Phrases) -> str:
    counts = Counter(entry.kind for entry in digest.entries if not entry.automated)
    if digest.totals.changes < _SMALLEST_CHART or len(counts) < 3:
        return ""
    bars = [(phrases.say(heading), counts[kind]) for kind, heading in KIND_HEADINGS.items() if counts[kind]]
    bars.sort(key=lambda bar: -bar[1])
    if len(bars) > _MOST_BARS:
        bars[_MOST_BARS - 1 :] = [(phrases.say("Other"), sum(count for _, count in bars[_MOST_BARS - 1 :]))]
    return text_bars(bars, phrases)


def totals(digest: Digest, phrases: Phrases) -> Iterator[str]:
    counts = digest.totals
    work = [entry for entry in digest.entries if not entry.automated]
    if work:
        yield f"**{_amount(work, counts.changes, phrases)}**{_places(digest, work, phrases)}{_trend(digest, phrases)}"
    if counts.contributors and not digest.scope.person:
        yield phrases.count("{count} contributor", "{count} contributors", counts.contributors)
    if counts.additions or counts.deletions:
        matters = counts.generated_lines >= min(_FEWEST_GENERATED, counts.additions + counts.deletions)
        apart = phrases.say(", not counting {count} generated", count=counts.generated_lines) if matters else ""
        lines = f"+{phrases.number(counts.additions)} −{phrases.number(counts.deletions)}"
        yield phrases.say("{counts} lines", counts=lines) + apart
    if digest.coauthored:
        yield phrases.say("{count} co-authored", count=len(digest.coauthored))
    if digest.reviewed:
        yield phrases.say("{count} reviewed", count=len(digest.reviewed))
    if assisted := sum(entry.ai_assisted for entry in work):
        yield phrases.say("{count} with declared AI assistance", count=assisted)
    if counts.automated:
        yield phrases.count("plus {count} automated change", "plus {count} automated changes", counts.automated)


def _amount(work: Sequence[Entry], count: int, phrases: Phrases) -> str:
    numbered = {entry.change.number is not None for entry in work}
    if len(numbered) > 1:
        return phrases.count("{count} change", "{count} changes", count)
    if True in numbered:
        return phrases.count("{count} pull request", "{count} pull requests", count)
    return phrases.count("{count} commit", "{count} commits", count)


def _places(digest: Digest, work: Sequence[Entry], phrases: Phrases) -> str:
    if digest.scope.kind == "repository" or (digest.scope.team and len(digest.repositories) == 1):
        return ""
    names = sorted({entry.change.repository for entry in work})
    if len(names) <= 2:
        return phrases.say(" in {places}", places=phrases.series([escape(name) for name in names]))
    return phrases.say(" in {count} repositories", count=len(names))


def _trend(digest: Digest, phrases: Phrases) -> str:
    if not (before := digest.previous_changes) or not digest.period.previous:
        return ""
    then = phrases.name_of(digest.period.previous)
    if digest.scope.person:
        return phrases.say(" ({count} in {then})", count=before, then=then)
    if digest.totals.changes == before:
        return phrases.say(", as in {then}", then=then)
    if digest.totals.changes > before:
        return phrases.say(", up from {count} in {then}", count=before, then=then)
    return phrases.say(", down from {count} in {then}", count=before, then=then)


@dataclass(eq=False)
class _Fold:
    summary: str
    entries: Iterator[tuple[str, str]]
    """Each line with its heading, if it has one. They are made only as far as they fit."""
    left_out: int
    open: bool = False
    lines: list[str] = field(default_factory=list)
    last_heading: str = ""
    size: int = 0


def _fill(folds: list[_Fold], room: int) -> list[_Fold]:
    """The shortest list always takes the next entry, so short lists stay whole and long ones share the rest."""
    room -= sum(size(fold.summary) + _FRAME for fold in folds)
    if room < 0:
        return []
    growing = list(folds)
    while growing:
        fold = min(growing, key=attrgetter("size"))
        heading, text = next(fold.entries)
        line = text if heading == fold.last_heading else f"\n**{heading}**\n\n{text}"
        cost = size(line) + 1
        if fits := cost <= room:
            fold.lines.append(line)
            fold.last_heading, fold.left_out = heading, fold.left_out - 1
            fold.size += cost
            room -= cost
        else:
            fold.entries = chain([(heading, text)], fold.entries)
        if not (fits and fold.left_out):
            growing.remove(fold)
    return folds


@dataclass(frozen=True)
class _Lists:
    digest: Digest
    narrative: Narrative
    links: Links
    contributor_posts: Mapping[str, str]
    phrases: Phrases

    def fitted(self, room: int) -> list[_Fold]:
        """With the longest titles that leave nothing out. Where none do, with whole ones."""
        filled = cache(lambda longest: _fill([fold for fold in self._all(longest) if fold.left_out], room))

        def overflows(longest: int) -> bool:
            return any(fold.left_out for fold in filled(longest))

        usual = median_low([len(entry.title) for entry in self.digest.by_id.values()] or [0])
        lengths = range(max(_SHORTEST_TITLE, int(_LEAST_KEPT * usual)), _ROOMY_TITLE + 1, 4)
        if not lengths or not overflows(_WHOLE_TITLE) or overflows(lengths[0]):
            return filled(_WHOLE_TITLE)
        return filled(lengths[bisect_left(lengths, True, lo=1, key=overflows) - 1])

    def _all(self, longest: int) -> Iterator[_Fold]:
        digest = self.digest
        is_of_many = digest.scope.kind in ("organization", "team")
        if is_of_many and ((places := self._places()).left_out > 1 or self.links.posts):
            yield places
        if not digest.scope.person:
            summary, people = self._contributors
            lines = (("", name if longest < _CRAMPED_TITLE else name + work) for name, work in people)
            yield _Fold(summary, lines, len(people))
        in_lead = {id_ for sentence in self.narrative.lead for id_ in sentence.cited[:3]}
        for fold, entries in ((self._changes, digest.entries), (self._help, (*digest.coauthored, *digest.reviewed))):
            if any(entry.id not in in_lead and not (entry.hidden or entry.automated) for entry in entries):
                yield fold(longest)
        yield self._remarks()

    @cached_property
    def _shown(self) -> list[Entry]:
        """The most important first."""
        return [entry for item in self.digest.items for entry in item.visible]

    def _places(self) -> _Fold:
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
        return _Fold(summary, (("", line(name)) for name in names), len(names), open=len(names) <= _MOST_UNFOLDED)

    @cached_property
    def _contributors(self) -> tuple[str, list[tuple[str, str]]]:
        """Its summary, and each name with its work. In alphabetical order and without counts: a digest ranks nobody."""
        say, shown = self.phrases.say, self._shown
        main = {entry.author: entry for entry in sorted(shown, key=lambda entry: not entry.is_delivered)[::-1]}
        authored = Counter(entry.author for entry in shown if entry.author)
        helpers = {
            say("co-author"): {person for entry in shown for person in entry.coauthors},
            say("reviewer"): {person for entry in shown for person in entry.reviewers},
        }
        people = sorted(set(authored).union(*helpers.values()), key=alphabetical)

        def work(person: Person) -> str:
            roles = [role for role, holders in helpers.items() if person in holders]
            if person not in main:
                return f": {self.phrases.series(roles)}"
            also = "; " + say("also {roles}", roles=self.phrases.series(roles)) if roles else ""
            return f": {self._quoted(main[person])}" + say(", among others") * (authored[person] > 1) + also

        names = (f"- {person_link(each, self.links, self.contributor_posts.get(each.key))}" for each in people)
        works = ("" if len(people) > 3 * _MOST_DESCRIBED else work(each) for each in people)
        summary = say("Contributors, co-authors and reviewers") if len(people) > len(authored) else say("Contributors")
        return summary, list(zip(names, works, strict=True))

    def _changes(self, longest: int) -> _Fold:
        digest, say, count, total = self.digest, self.phrases.say, len(self._shown), self.digest.totals.changes
        summary = self.phrases.count("All {count} change", "All {count} changes", count)
        if total > count:
            hidden = total - count
            summary = say("{count} of {total} changes ({hidden} hidden)", count=count, total=total, hidden=hidden)
        by_kind = grouped((digest.by_id[digest.grouped.get(entry.id, entry.id)].kind, entry) for entry in self._shown)
        return self._listed(summary, {say(name): by_kind[kind] for kind, name in KIND_HEADINGS.items()}, longest)

    def _help(self, longest: int) -> _Fold:
        say, roles = self.phrases.say, (self.digest.coauthored, self.digest.reviewed)
        coauthored, reviewed = ([entry for entry in entries if not entry.hidden] for entries in roles)
        summary = say("Co-authored changes") if coauthored else say("Reviewed changes")
        if coauthored and reviewed:
            summary = say("Co-authored and reviewed changes")
        return self._listed(summary, {say("Co-authored"): coauthored, say("Reviewed"): reviewed}, longest)

    def _remarks(self) -> _Fold:
        lines = []
        for remark in self.digest.remarks:
            entry = self.digest.by_id.get(remark.change or "")
            if not remark.change or (entry and not entry.hidden):
                about = f" ({change_link(entry.change, self.links)})" if entry else ""
                lines.append(("", f"- {person_link(remark.author, self.links)}: “{escape(remark.text)}”{about}"))
        return _Fold(self.phrases.say("In their own words"), iter(lines), len(lines))

    def _listed(self, summary: str, groups: Mapping[str, Sequence[Entry]], longest: int) -> _Fold:
        lines = ((heading, self._line(entry, longest)) for heading, entries in groups.items() for entry in entries)
        return _Fold(summary, lines, sum(map(len, groups.values())))

    def _line(self, entry: Entry, longest: int) -> str:
        """Where titles must be shortened, so is the address of a commit."""
        change, words = entry.change, entry.headline
        own = entry.title.removesuffix(f" (#{change.number})").strip()
        title = words.text if words.vague or words.described else own
        cited = change_link(change, self.links)
        if longest != _WHOLE_TITLE:
            cited = cited.replace(f"/{change.sha})", f"/{change.sha[:_SHORT_ID]})")
        indent = "  " if self.digest.grouped.get(entry.id, entry.id) != entry.id else ""
        return f"{indent}- {_typed_markdown(entry.new_title or shortened(title, longest))} ({cited}){self._fate(entry)}"

    def _quoted(self, entry: Entry) -> str:
        return f"“{line_markdown(merged(title_of(entry, longest=_LONGEST_ASIDE)))}{self._fate(entry)}”"

    def _fate(self, entry: Entry) -> str:
        return self.phrases.say(", since reverted") if entry.reverted_by else ""


@lru_cache(1 << 12)
def _typed_markdown(text: str) -> str:
    """A long list is tried at several lengths of title."""
    return line_markdown(typed(text))
