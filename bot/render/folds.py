"""The folded lists at the end of a digest, and fitting them into what is left of a post."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

from bot.analysis.digest import Digest, Entry, WorkItem
from bot.domain.change import Person
from bot.render.document import run_of
from bot.render.links import Links
from bot.render.markdown_escaping import escape, one_line
from bot.render.markdown_inline import change_link, line_markdown, link, person_link
from bot.writing.builtin.change_titles import title_of, typed
from bot.writing.narrative import Span
from bot.writing.phrases import KIND_HEADINGS, Phrases
from bot.writing.spans import Parts, sentence, shortened

_FRAME = 180
"""Room for a fold's tags and its count of what is left out."""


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


MOST_DESCRIBED = 100
"""In a longer list of people or repositories, each gets only a name and a link."""
MOST_UNFOLDED = 10
WHOLE_TITLE = 256
_SHORT_ID = 10
_LONGEST_ASIDE = 100


def repositories(digest: Digest, links: Links, posts: Mapping[str, str], phrases: Phrases) -> Fold:
    counts = Counter(entry.change.repository for entry in digest.entries if not entry.automated)
    main = {entry.change.repository: entry for entry in reversed(list(_delivered(digest.items)))}

    def line(name: str) -> str:
        count, label = counts[name], link(name, links.post(posts[name]) if name in posts else None)
        amount = phrases.count("{count} change", "{count} changes", count)
        if name not in main or len(counts) > MOST_DESCRIBED:
            return f"- {label}: {amount}"
        about = f"“{_title(main[name], phrases)}” ({change_link(main[name].change, links)})"
        if count > 1:
            about = phrases.say("including {work}", work=about)
        return f"- {label}: {amount}, {about}"

    names = sorted(counts, key=lambda name: (-counts[name], name))
    summary = phrases.count("{count} repository", "{count} repositories", len(names))
    return Fold(summary, (("", line(name)) for name in names), len(names), open=len(names) <= MOST_UNFOLDED)


def contributors(
    digest: Digest, links: Links, posts: Mapping[str, str], phrases: Phrases, *, names_only: bool = False
) -> Fold:
    """In alphabetical order and without counts: a digest ranks nobody."""
    shown = [entry for item in digest.items for entry in item.visible]
    main = {entry.author: entry for entry in sorted(shown, key=lambda entry: not entry.is_delivered)[::-1]}
    roles = _roles(digest)
    helping = {"co-author": phrases.say("co-author"), "reviewer": phrases.say("reviewer")}

    def line(person: Person) -> str:
        name = person_link(person, links.post(posts[person.key]) if person.key in posts else links.person(person))
        if names_only or len(roles) > 3 * MOST_DESCRIBED:
            return f"- {name}"
        about = []
        if person in main:
            about.append(
                f"“{_title(main[person], phrases)}”" + phrases.say(", among others") * (roles[person]["author"] > 1)
            )
        if helped := [said for role, said in helping.items() if roles[person][role]]:
            about.append(phrases.say("also {roles}", roles=phrases.series(helped)) if about else phrases.series(helped))
        return f"- {name}: {'; '.join(about)}" if about else f"- {name}"

    people = sorted(roles, key=lambda person: (person.display.casefold(), person.key))
    helpers = any(not counts["author"] for counts in roles.values())
    summary = phrases.say("Contributors, co-authors and reviewers") if helpers else phrases.say("Contributors")
    return Fold(summary, (("", line(person)) for person in people), len(people))


def changes(digest: Digest, links: Links, longest: int, phrases: Phrases) -> Fold:
    by_kind = defaultdict(list)
    for item in digest.items:
        for entry in item.visible:
            by_kind[entry.kind].append(entry)
    groups = [(phrases.say(heading), by_kind[kind]) for kind, heading in KIND_HEADINGS.items()]
    count = sum(len(entries) for _, entries in groups)
    hidden = digest.totals.changes - count
    summary = phrases.count("All {count} change", "All {count} changes", count)
    if hidden:
        numbers = {"count": count, "total": digest.totals.changes, "hidden": hidden}
        summary = phrases.say(
            "{count} of {total} changes ({hidden} hidden)",
            **{name: phrases.number(each) for name, each in numbers.items()},
        )
    return Fold(summary, _grouped(groups, links, longest, phrases), count)


def help_given(digest: Digest, links: Links, longest: int, phrases: Phrases) -> Fold:
    roles = ((phrases.say("Co-authored"), digest.coauthored), (phrases.say("Reviewed"), digest.reviewed))
    groups = [(heading, [entry for entry in entries if not entry.hidden]) for heading, entries in roles]
    (_, coauthored), (_, reviewed) = groups
    summary = phrases.say("Co-authored changes") if coauthored else phrases.say("Reviewed changes")
    if coauthored and reviewed:
        summary = phrases.say("Co-authored and reviewed changes")
    return Fold(summary, _grouped(groups, links, longest, phrases), sum(len(entries) for _, entries in groups))


def remarks(digest: Digest, links: Links, phrases: Phrases) -> Fold:
    lines = []
    for remark in digest.remarks:
        entry = digest.by_id.get(remark.change or "")
        if not remark.change or (entry and not entry.hidden):
            about = f" ({change_link(entry.change, links)})" if entry else ""
            author = person_link(remark.author, links.person(remark.author))
            lines.append(("", f"- {author}: “{escape(one_line(remark.text))}”{about}"))
    return Fold(phrases.say("In their own words"), iter(lines), len(lines))


def _roles(digest: Digest) -> dict[Person, Counter[str]]:
    roles: defaultdict[Person, Counter[str]] = defaultdict(Counter)
    for entry in (entry for entry in digest.entries if not (entry.automated or entry.hidden)):
        authors = (entry.author,) if entry.author else ()
        for role, people in (("author", authors), ("co-author", entry.coauthors), ("reviewer", entry.reviewers)):
            for person in people:
                roles[person][role] += 1
    return roles


def _grouped(
    groups: Sequence[tuple[str, Sequence[Entry]]], links: Links, longest: int, phrases: Phrases
) -> Iterator[tuple[str, str]]:
    return ((heading, _entry_line(entry, links, longest, phrases)) for heading, entries in groups for entry in entries)


def _entry_line(entry: Entry, links: Links, longest: int, phrases: Phrases) -> str:
    """Where titles must be shortened, so is the address of a commit."""
    title = _listed_title(entry)
    words = _typed_markdown(title if entry.retitled else shortened(title, longest))
    cited = change_link(entry.change, links)
    if longest != WHOLE_TITLE:
        cited = cited.replace(f"/{entry.change.sha})", f"/{entry.change.sha[:_SHORT_ID]})")
    return f"- {words} ({cited}){_fate(entry, phrases)}"


def _listed_title(entry: Entry) -> str:
    if entry.retitled:
        return entry.title
    if entry.headline.vague or entry.headline.described:
        return entry.headline.text
    return entry.title.removesuffix(f" (#{entry.change.number})").strip()


def _fate(entry: Entry, phrases: Phrases) -> str:
    return phrases.say(", since reverted") if entry.reverted_by else ""


def _delivered(items: Sequence[WorkItem]) -> Iterator[Entry]:
    return (entry for item in items for entry in item.visible if entry.is_delivered)


def _title(entry: Entry, phrases: Phrases) -> str:
    return _markdown(title_of(entry, longest=_LONGEST_ASIDE)) + _fate(entry, phrases)


@lru_cache(1 << 12)
def _typed_markdown(text: str) -> str:
    """A long list is tried at several lengths of title."""
    return _markdown(typed(text))


def _markdown(parts: Parts) -> str:
    return line_markdown(tuple(run_of(part) for part in sentence(*parts).parts if isinstance(part, Span)))
