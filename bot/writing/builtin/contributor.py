"""One person's work without a model: what they delivered and fixed, in pieces that the record itself declares."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from bot.analysis.classify.skills import is_specific, skills
from bot.analysis.digest import Digest, Entry, Theme, WorkItem
from bot.analysis.rank.highlights import is_news
from bot.domain.period import Month
from bot.writing.builtin.change_titles import (
    as_data,
    examples,
    is_declared_fix,
    quoted,
    reason_of,
    typed,
    wording,
    work_line,
)
from bot.writing.builtin.highlights import still_standing
from bot.writing.builtin.lead import help_given, write_lead
from bot.writing.builtin.notice_sections import advisory_names, in_front, release_names
from bot.writing.narrative import Cite, Narrative, Section, Sentence, Span
from bot.writing.phrases import ENGLISH, Phrases
from bot.writing.spans import MOST_LINKS_OF_A_PROJECT, Parts, counted, quotation, sentence, series

_MOST_SKILLS = 4
_MOST_FINDINGS = 2
_MOST_RELEASES = 4
_FEWEST_LINES = 4
_FEWEST_LINES_OF_A_SKILL = 10
_SLIGHTEST = 0.1
_SINGLES_BESIDE_PROJECTS = 3
_SAYS_CARRIED = re.compile(r"\W*(?:[\w./-]+\W+)?(?:backport|cherry[- ]?pick)", re.I)


def write_contributor(digest: Digest, most: int, findings: Sequence[Sentence] = ()) -> Narrative:
    """Of about `most` lines. `findings` are the editor's sentences on this work, which take the place of titles."""
    shown = [item for item in digest.items if item.visible and item.kind != "revert"]
    asked = [item for item in digest.items if item.highlighted]
    carried = [item for item in shown if _is_carried(item.visible[0]) and not item.highlighted]
    noted = {entry for notice in digest.security for entry in notice.entries}
    own = [item for item in shown if item not in carried]
    own = [item for item in own if item.visible[0] in noted or not item.visible[0].undisclosed]
    if digest.totals.changes == 1 and own:
        return Narrative((*_only_change(digest, own[0]), *help_given(digest)), highlights=(as_data(own),))

    themes = [replace(each, items=tuple(item for item in each.items if item not in carried)) for each in digest.themes]
    themes = [theme for theme in themes if theme.items[1:]]
    themes = [theme for theme in themes if theme.source != "area" or any(map(is_news, theme.items))]
    themes = themes[: max(most // 2, sum(theme.source != "area" for theme in themes))]
    in_themes = {item for theme in themes for item in theme.items}
    news = still_standing(digest, [item for item in own if is_news(item) or item.visible[0] in noted]) or own[:1]
    singles = [item for item in news if item not in in_themes and not item.highlighted]
    singles.sort(key=lambda item: (item.visible[0] not in noted, not _findings_of([item], findings)))
    fixes = [item for item in singles if item.visible[0] in noted or is_declared_fix(item)]
    rest = [item for item in singles if item not in fixes][: max(most - len(themes), 1)]
    rest = [item for at, item in enumerate(rest) if item.importance >= _SLIGHTEST or at + len(themes) < _FEWEST_LINES]
    fixes = fixes[: max(most // 2, most - len(themes) - len(rest))]
    lacking = _FEWEST_LINES - len(rest)
    fixes = [item for at, item in enumerate(fixes) if item.for_users or item.visible[0] in noted or at < lacking]
    if digest.spans_months and len(themes) >= _SINGLES_BESIDE_PROJECTS:
        rest, fixes = rest[:_SINGLES_BESIDE_PROJECTS], fixes[:_SINGLES_BESIDE_PROJECTS]

    def lines(items: Iterable[WorkItem]) -> tuple[Sentence, ...]:
        return tuple(dict.fromkeys((_findings_of([item], findings) or [_line(digest, item)])[0] for item in items))

    projects = (_project(digest, theme, findings) for theme in themes)
    standing = [entry for item in own for entry in item.visible if entry.is_delivered and not entry.is_routine]
    weighty = {entry.id for entry in standing if entry.additions >= _FEWEST_LINES_OF_A_SKILL}
    evidence = [
        each for each in skills(standing) if each.changes[1:] or (is_specific(each.name) and each.changes[0] in weighty)
    ]
    shown_skills = (sentence(Span(each.name, strong=True), Cite(each.changes)) for each in evidence[:_MOST_SKILLS])
    upkeep = (*_carried_line(digest, carried), *_releases_line(digest))
    sections = (
        Section("delivered", "Delivered", (*projects, *lines(rest), *upkeep)),
        Section("fixed", "Fixed", lines(fixes)),
        Section("skills", "Skills", tuple(shown_skills)),
    )
    return Narrative(
        (*(work_line([item], digest, in_bold=True) for item in asked), *write_lead(digest)),
        tuple(section for section in sections if section.sentences),
        highlights=tuple(as_data([item]) for item in (*asked, *rest, *fixes)),
    )


def months_of(digest: Digest, entries: Iterable[Entry], phrases: Phrases = ENGLISH) -> str:
    """From the first of these changes to the last."""
    months = sorted({Month.of(entry.change.landed_at, digest.zone) for entry in entries})
    first, last = months[0], months[-1]
    if phrases.language != "en":
        return " – ".join(dict.fromkeys(map(str, (first, last))))
    return last.label if first == last else f"{first.name if first.year == last.year else first.label} – {last.label}"


def _only_change(digest: Digest, item: WorkItem) -> Iterator[Sentence]:
    main = item.visible[0]
    opening = f"In {digest.period.name}, {digest.scope.person and digest.scope.person.display} landed one change"
    yield sentence(f"{opening} in {main.change.repository}: ", *quoted(main, wording(item)), ".")
    if reason := reason_of(item):
        yield sentence(*(typed(reason) if main.why else quotation(reason)))
    elif main.releases and not main.releases[0].prerelease:
        yield sentence("It was released in ", *release_names(digest, main.releases[:1]), ".")


def _line(digest: Digest, item: WorkItem) -> Sentence:
    names = [name for notice in digest.security if item.visible[0] in notice.entries for name in advisory_names(notice)]
    when = f" {months_of(digest, item.visible)}." if digest.spans_months else ""
    return sentence(*in_front(names), *work_line([item], digest).parts, when)


def _project(digest: Digest, theme: Theme, findings: Sequence[Sentence]) -> Sentence:
    entries = [entry for item in theme.items for entry in item.visible if entry.is_delivered]
    name: Parts = [Span(f"{theme.name}:", strong=True), Span(" ")]
    cited = Cite(())
    if account := theme.account:
        entries = list(filter(account.cites, entries))
        page = Span(theme.name, strong=True, repository=account.repository, path=account.path)
        name = [Span("The work cited in "), page, Span(": ")]
        cited = Cite(tuple(entry.id for entry in entries), most=MOST_LINKS_OF_A_PROJECT)
    # More work may lie in an area than its titles and labels show.
    size = ("at least " if theme.source == "area" else "") + counted(len(entries), "change")
    size += f", {months_of(digest, entries)}" if digest.spans_months else ""
    named = examples(theme)
    told: Parts = [Span(", including "), *named, Span(".")] if named else [Span(".")]
    cited = cited if named or account else Cite(tuple(entry.id for entry in entries))
    if known := _findings_of(theme.items, findings)[:_MOST_FINDINGS]:
        told = [Span("."), *(part for each in known for part in (Span(" "), *each.parts))]
    return sentence(*name, size, cited, *told, basis=(entry.id for entry in entries))


def _findings_of(items: Iterable[WorkItem], findings: Sequence[Sentence]) -> list[Sentence]:
    """Each belongs to the first change that it cites, so that none is told twice."""
    return [each for item in items for each in findings if each.cited[0] in item.ids]


def _is_carried(entry: Entry) -> bool:
    return bool(entry.copy_of or entry.facts.copied_from or _SAYS_CARRIED.match(entry.title))


def _carried_line(digest: Digest, items: Sequence[WorkItem]) -> Iterator[Sentence]:
    if entries := [entry for item in items for entry in item.visible if not entry.undisclosed]:
        originals = [entry.copy_of for entry in entries]
        is_of_others = all(each and each.author and each.author != digest.scope.person for each in originals)
        what = "other people’s work" if is_of_others else "existing work"
        amount = counted(len(entries), "backport or cherry-pick", "backports or cherry-picks")
        yield sentence(f"Carried {what} across, in {amount}", Cite(tuple(each.id for each in entries)), ".")


def _releases_line(digest: Digest) -> Iterator[Sentence]:
    steps = (each for each in digest.entries if each.facts.routine == "release" and not each.hidden)
    if entries := [each for each in steps if not each.title.lower().startswith("merge ")]:
        named = series([quoted(each) for each in entries[-_MOST_RELEASES:]])
        yield sentence("Work on releases", ", including " if entries[_MOST_RELEASES:] else ": ", *named, ".")
