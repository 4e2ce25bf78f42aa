"""Answers from a digest's record, without a model, and the corrections that are most likely to mend a digest."""

import re
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from bot.analysis.digest import Digest, Entry
from bot.analysis.search import described, keywords
from bot.app.commands.arguments import refs_in
from bot.app.commands.command_types import Ref
from bot.app.commands.conversation import Said, declined_if_unbuildable, series
from bot.app.digests.make import MadeDigest
from bot.app.digests.post import made_for
from bot.app.target import Target
from bot.config.settings import Settings
from bot.render.document import Prose
from bot.render.links import Links
from bot.render.markdown_escaping import code, escape
from bot.render.markdown_inline import line_markdown
from bot.store import preferences
from bot.writing.builtin import outline
from bot.writing.builtin.change_titles import title_of
from bot.writing.narrative import Cite, Sentence, Span
from bot.writing.spans import Parts, and_more, counted, quotation, sentence

_MOST_LISTED = 10
_MOST_SUGGESTED = 3
_TOPICS = {
    "security": re.compile(r"secur|vulnerab|\bcves?\b", re.I),
    "upgrade": re.compile(r"\bbreak|upgrad|deprecat", re.I),
}
_RELEASES = re.compile(r"\breleases?\b|\bversions?\b", re.I)


def searchable(connection: Connection, settings: Settings, target: Target) -> tuple[MadeDigest, Digest]:
    """With its digest as a question may see it. Raises Obstacle and Declined."""
    with declined_if_unbuildable():
        made = made_for(connection, settings, target)
    return made, made.digest.without_naming(preferences.people_opted_out(connection, target.installed.id))


def answer(connection: Connection, settings: Settings, target: Target, question: str) -> Said:
    made, digest = searchable(connection, settings, target)
    opening, lines = _found(digest, question)
    more = [f"-{and_more(len(lines) - _MOST_LISTED)}"] if lines[_MOST_LISTED:] else []
    listed = [*(f"- {line}" for line in in_markdown(digest, target, lines[:_MOST_LISTED])), *more]
    return "\n\n".join(filter(None, (opening, "\n".join(listed)))), list(made.inputs.sources)


def in_markdown(digest: Digest, target: Target, sentences: Sequence[Sentence]) -> list[str]:
    prose = Prose([digest], Links(digest.repositories, home=target.repo.name if target.repo else None))
    return list(map(line_markdown, prose.lines(sentences)))


def suggestions(connection: Connection, settings: Settings, target: Target, complaint: str) -> Said:
    """For a digest that a rewrite has left as it was."""
    made, digest = searchable(connection, settings, target)
    told = [id_ for each in made.narrative.highlights for id_ in each.changes[:1]]
    untold = [item.visible[0] for item in digest.items if item.visible and set(item.ids).isdisjoint(told)]
    missed = [entry for entry in described(digest, keywords(complaint)) if entry.id not in told]
    offers = [("highlight", "would lead with", entry) for entry in missed[:2] or untold[:1]]
    offers += [("hide", "would leave out", digest.by_id[id_]) for id_ in told[1:][-1:] if not missed]
    lines = [
        f"- {code(f'/digest {verb} {ref_of(entry, target)}')} {effect} {text}"
        for verb, effect, entry in offers
        for text in in_markdown(digest, target, [sentence(*title_of(entry), Cite((entry.id,)))])
    ]
    other, effect = ("brief", "less") if made.brief.style == "detailed" else ("detailed", "more")
    lines.append(f"- `/digest regenerate {other}` would say {effect}")
    return "These may help:\n\n" + "\n".join(lines[:_MOST_SUGGESTED]), list(made.inputs.sources)


def ref_of(entry: Entry, target: Target) -> str:
    return str(Ref.to(entry.change, in_its_repository=bool(target.repo)))


def _found(digest: Digest, question: str) -> tuple[str, list[Sentence]]:
    period = escape(digest.period.phrase)
    shown = [entry for entry in digest.by_id.values() if not entry.hidden]
    if refs := refs_in(question):
        meant = {ref: [entry for entry in shown if _is_meant(ref, entry)] for ref in refs}
        missing = [code(str(ref)) for ref in refs if not meant[ref]]
        opening = f"This digest does not hold {series(missing, conjunction='or')}." if missing else ""
        return opening, [_line(digest, entry, in_full=True) for entries in meant.values() for entry in entries]
    if topics := [name for name, pattern in _TOPICS.items() if pattern.search(question)]:
        plain = outline.write(digest, "detailed")
        sections = [each for each in (*plain.sections, *plain.folded) if each.role in topics]
        notes = [
            sentence(*(each.label.parts if each.label else ()), " " * bool(each.label), *line.parts)
            for each in sections
            for line in each.sentences
        ]
        about = " or ".join({"security": "security fixes", "upgrade": "breaking changes"}[each] for each in topics)
        return "" if notes else f"This digest lists no {about} for {period}.", notes
    words = keywords(question)
    if tagged := [each for each in digest.releases if {each.tag.casefold(), each.tag.removeprefix("v")} & set(words)]:
        held = [entry for entry in shown if tagged[0] in (entry.releases or ())]
        held.sort(key=lambda entry: -entry.facts.importance)
        return f"This digest has {counted(len(held), 'change')} that came with it.", [
            _line(digest, each) for each in held
        ]
    if not words and _RELEASES.search(question):
        made = [sentence(Span(each.tag, release=each), f", on {each.published_at.date()}") for each in digest.releases]
        return f"My record of {period} has {counted(len(made), 'release')}.", made
    if not words:
        best = [item.visible[0] for item in digest.items if item.visible][:_MOST_SUGGESTED]
        size = (
            f"{counted(digest.totals.changes, 'change')} by {counted(digest.totals.contributors, 'person', 'people')}"
        )
        return f"This digest has {size}. To search them, ask about a topic or a change.", [
            _line(digest, each) for each in best
        ]
    if entries := described(digest, words):
        lines = [_line(digest, each, in_full=len(entries) <= _MOST_SUGGESTED) for each in entries]
        return f"A search of {period} finds {counted(len(entries), 'change')}.", lines
    return f"I found nothing on that in the titles, labels and main files of {period}.", []


def _is_meant(ref: Ref, entry: Entry) -> bool:
    name = entry.change.repository.casefold()
    return ref.means(entry.change) and (ref.repository or name).casefold() in (name, name.partition("/")[2])


def _line(digest: Digest, entry: Entry, *, in_full: bool = False) -> Sentence:
    author = entry.author.display if entry.author and entry.author not in digest.unnamed else ""
    parts: Parts = [*title_of(entry), Cite((entry.id,), author), Span(".")]
    if in_full:
        parts.append(Span(f" Merged on {entry.change.landed_at.astimezone(digest.zone).date()}."))
    if reviewers := [each.display for each in entry.reviewers if in_full and each not in digest.unnamed]:
        parts.append(Span(f" Reviewed by {series(reviewers)}."))
    parts += _release_of(digest, entry, in_full)
    reason = entry.facts.quote if entry.why is None else entry.why
    return sentence(*parts, *([Span(" "), *quotation(reason)] if in_full and reason else []))


def _release_of(digest: Digest, entry: Entry, in_full: bool) -> Iterator[Span]:
    if entry.reverted_by:
        yield Span(" It was reverted since.")
    for release in entry.releases or ():
        yield from (
            Span(" Released in "),
            Span(release.tag, release=release),
            Span(f" on {release.published_at.date()}."),
        )
    if entry.releases == () and entry.change.repository in digest.releasing:
        yield Span(" No release holds it yet.")
    elif in_full and not entry.releases:
        yield Span(" I know of no release that holds it.")
