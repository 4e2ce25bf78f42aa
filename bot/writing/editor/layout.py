"""The narrative that code makes of an edition.

An edition is applied to today's digest, so a correction or a retraction takes effect without a model.
"""

import dataclasses
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, groupby, takewhile
from operator import attrgetter
from typing import TypeGuard

from msgspec.structs import replace

from bot.analysis.digest import Digest, Entry, Notice
from bot.analysis.group.themes import key_of
from bot.config.digest_yml import Style
from bot.groups import grouped
from bot.writing.brief import Brief
from bot.writing.builtin import initiatives, outline
from bot.writing.builtin.change_titles import title_of, typed
from bot.writing.builtin.contributor import months_of
from bot.writing.builtin.initiatives import Initiative
from bot.writing.builtin.lead import help_given
from bot.writing.editor.edition import (
    LEAD,
    MARKUP,
    UNRELEASED,
    WARNINGS,
    Edition,
    Statement,
    keys_in,
    listed,
    most_words,
    notices,
    without_bold,
)
from bot.writing.narrative import Cite, Narrative, Section, Sentence, Span, ToldHighlight
from bot.writing.phrases import phrases_in
from bot.writing.spans import MOST_LINKS_OF_A_PROJECT, Part, Parts, marked, sentence, strong, word_count

HEADINGS = {
    "security": "Security",
    "upgrade": "Before you upgrade",
    "initiatives": "Initiatives",
    "highlights": "Highlights",
    "delivered": "Delivered",
    "fixed": "Fixed",
    "skills": "Skills",
}
_LINKS_OF_OTHER_PROJECTS = 6
_SAYS_UNRELEASED = re.compile(r"unreleased|\bnot (?:yet )?released|next release|await\w*(?: \w+){0,2} release", re.I)
_FEWEST_STORIES = 2
_MOST_NAMES = 3
_OF_MANY_CHANGES = (LEAD, "initiatives", "skills")
"""The sections whose statements cite changes only as examples."""
_STOPS = ".:,\u3002\uff1a"
_Sections = tuple[Section, ...]


def write(digest: Digest, brief: Brief, edition: Edition | None = None) -> Narrative:
    """The editor's words as far as they still hold, and otherwise the built-in writer's."""
    statements = edition.still_true(digest) if edition else []
    if not (edition and statements):
        return outline.write(digest, brief.style)
    layout = _Layout(digest, brief.style, edition.language)
    statements = layout.with_corrections(statements)
    while True:
        narrative = layout.roll_up(statements) if digest.is_roll_up else layout.single(statements)
        stories = [each for each in statements if each.section not in (LEAD, *WARNINGS)]
        spare = [each for each in stories[_FEWEST_STORIES:] if not layout.must_stay(each)]
        if _words(narrative) <= most_words(digest, brief.style) or not spare:
            return replace(narrative, model=edition.model, language=edition.language)
        statements.remove(spare[-1])


def as_answer(digest: Digest, edition: Edition) -> tuple[list[Sentence], list[Sentence]]:
    """The sentences and the list in which the editor answered a question, as far as they still hold."""
    layout, statements = _Layout(digest, "brief", edition.language), edition.still_true(digest)
    lead = [layout.as_written(each) for each in statements if each.section == LEAD]
    return lead, [layout.as_written(each) for each in statements if each.section != LEAD]


class _Layout:
    def __init__(self, digest: Digest, style: Style, language: str) -> None:
        self.digest, self.style, self.phrases = digest, style, phrases_in(language)
        self._declared = initiatives.declared(digest) if digest.is_roll_up else []
        entries = listed(digest)
        author, *others = {entry.author for entry in entries} or {None}
        self._only_author = None if others or author in digest.unnamed or digest.scope.person else author
        """They are named once, at the end."""
        releases = {*digest.releases, *(each for entry in entries for each in entry.releases or ())}
        uses = Counter(each.tag for each in releases)
        self._releases = {each.tag: each for each in sorted(releases, key=attrgetter("tag")) if uses[each.tag] == 1}
        """By tag, less those that two repositories share."""

    def with_corrections(self, statements: Sequence[Statement]) -> list[Statement]:
        """What a writer highlighted comes first, and what they grouped is one entry.

        Their wording of a change goes into the entry that it leads, or else gets an entry of its own.
        """
        by_id, main = self.digest.by_id, "delivered" if self.digest.scope.person else "highlights"
        kept: dict[object, Statement] = {}
        for each in statements:
            first = next(iter(each.cited), None)
            if each.section not in (LEAD, *WARNINGS) and first and by_id[first].folded:
                continue
            group = self.digest.grouped.get(first or "") if each.section not in _OF_MANY_CHANGES else None
            place = each.section, each.release, group or each.text
            kept[place] = _joined(kept[place], each) if place in kept else each
        entries = [each for each in kept.values() if each.section not in (LEAD, "skills")]
        leading = {id_ for each in entries if each.section not in _OF_MANY_CHANGES for id_ in each.cited[:1]}
        added = {
            id_: _of_change(id_, each.section.replace("initiatives", main), each.release, each.heading)
            for each in entries
            for id_ in each.cited
            if by_id[id_].is_reworded and id_ not in leading
        }
        told = {id_ for each in kept.values() if each.section != LEAD for id_ in each.cited}
        asked = (entry.id for entry in by_id.values() if entry.highlighted and not entry.hidden)
        added |= {id_: _of_change(id_, main) for id_ in asked if id_ not in told}
        every = (*kept.values(), *added.values())
        return sorted(every, key=lambda each: each.section == LEAD or not self._is_asked_for(each))

    def must_stay(self, statement: Statement) -> bool:
        is_a_writers = any(self.digest.by_id[id_].is_reworded for id_ in statement.cited)
        return is_a_writers or self._is_asked_for(statement) or self._declared_as(statement) is not None

    def _is_asked_for(self, statement: Statement) -> bool:
        return any(self.digest.by_id[id_].highlighted for id_ in statement.cited)

    def _declared_as(self, statement: Statement) -> Initiative | None:
        own = (each for each in self._declared if key_of(each.name) == key_of(statement.name))
        return next(own, None) if statement.section == "initiatives" else None

    def sentences(self, statements: Sequence[Statement], *sections: str) -> tuple[Sentence, ...]:
        return tuple(self.sentence(each) for each in statements if each.section in sections)

    def roll_up(self, statements: Sequence[Statement]) -> Narrative:
        """The declared initiatives lead, also those that the editor passed over. Warnings are one line and a fold."""
        digest, phrases = self.digest, self.phrases
        paired = [(self._declared_as(each), each) for each in statements if each.section == "initiatives"]
        own = [each for initiative, each in paired if not initiative]
        told: dict[Initiative, Statement | None] = dict.fromkeys(self._declared)
        told |= {initiative: each for initiative, each in paired if initiative}
        stated = [(each.name, each.cited, each.search) for each in own]
        told |= zip(initiatives.found_by_editor(digest, stated), own, strict=True)
        told = {initiative: said for initiative, said in told.items() if initiative.entries}
        lines = tuple(self._initiative(each, said) for each, said in told.items())
        lead, stories = self.sentences(statements, LEAD), self.sentences(statements, "highlights")
        warnings = self.sentences(statements, *WARNINGS)
        warned = (digest.by_id[id_] for line in warnings for id_ in line.cited)
        found = (Notice("change", entry.change.repository, (entry,)) for entry in warned)
        steps = {tuple(each.cited): each.name for each in statements if each.section == "upgrade" and each.cited}
        named = [(digest.by_id[ids[0]].new_title or name, Cite(ids, most=2)) for ids, name in steps.items() if name]
        action = initiatives.action_line(digest, phrases, named, found)
        # Lines without a label come first, or they would seem to stand under another's.
        notes = [Section("upgrade", "Before you upgrade", warnings), *outline.all_notes(digest)]
        return Narrative(
            (*(lead or outline.write(digest, self.style).lead[:-1]), action),
            self._translated([Section("theme", "Initiatives", lines), Section("highlights", "Highlights", stories)]),
            tuple(self._closing()) if lead else (),
            self._translated(sorted(notes, key=lambda each: each.role != "security")),
            tuple(map(_as_data, (*lines, *stories))),
            shares=() if self.style == "brief" else initiatives.shares(digest, list(told), phrases),
        )

    def _initiative(self, initiative: Initiative, statement: Statement | None) -> Sentence:
        if not statement:
            return initiatives.plain_line(self.digest, initiative, self.phrases)
        said = self.sentence(statement)
        return sentence(*said.parts, f" {initiatives.extent(self.digest, initiative, self.phrases)}", basis=said.basis)

    def single(self, statements: Sequence[Statement]) -> Narrative:
        """The digest of a repository or a person."""
        lead = self.sentences(statements, LEAD)
        above, folded = self._untold_notes(statements)
        if self.digest.scope.person:
            statements = sorted(statements, key=lambda each: [LEAD, *HEADINGS].index(each.section))
        entries = (each for each in statements if each.section != LEAD)
        groups = grouped((each.heading or self.phrases.say(HEADINGS[each.section]), each) for each in entries)
        own = [section for heading, members in groups.items() for section in self._sections(heading, members)]
        # Lines without a label come first, or they would seem to stand under another's.
        places = list(dict.fromkeys(each.heading for each in (*above, *own)))
        return Narrative(
            lead or outline.write(self.digest, self.style).lead,
            tuple(sorted([*own, *above], key=lambda each: (places.index(each.heading), bool(each.label)))),
            tuple(self._closing()) if lead else (),
            folded,
            tuple(map(_as_data, self.sentences(statements, "highlights", "delivered"))),
        )

    def _untold_notes(self, statements: Sequence[Statement]) -> tuple[_Sections, _Sections]:
        """What maintainers declared and the editor left out, in the built-in words: above the fold, and in it."""
        told = {id_ for each in statements if each.section != LEAD for id_ in (*each.rests_on, *each.cited)}
        warned = {id_ for each in statements if each.section in WARNINGS for id_ in each.cited}
        unquoted = (notice for id_, notice in notices(self.digest).items() if id_ not in told)
        untold = {notice for notice in unquoted if warned.isdisjoint(entry.id for entry in notice.entries)}
        has_warned = any(each.section == "upgrade" for each in statements)
        urgent = {each for each in untold if each.must_be_told and not (has_warned and each.level == "breaking")}
        above, overflow = self._built_in(urgent)
        return self._translated(above), self._translated(chain(overflow, *self._built_in(untold - urgent)))

    def _built_in(self, chosen: Collection[Notice]) -> tuple[_Sections, _Sections]:
        if not chosen or self.digest.scope.person:
            return (), ()
        security = tuple(each for each in self.digest.security if each in chosen)
        upgrade_notes = tuple(each for each in self.digest.upgrade_notes if each in chosen)
        narrowed = dataclasses.replace(self.digest, security=security, upgrade_notes=upgrade_notes)
        return outline.notice_sections(narrowed, outline.limits_for(self.style, narrowed.period))

    def _translated(self, sections: Iterable[Section]) -> _Sections:
        return tuple(replace(each, heading=self.phrases.say(each.heading)) for each in sections if each.sentences)

    def _sections(self, heading: str, statements: Sequence[Statement]) -> Iterator[Section]:
        """The heading tells the release of all its lines, or else each line tells its own."""
        tag, *others = {each.release for each in statements}
        is_said = others or self.digest.scope.person or (tag == UNRELEASED and _SAYS_UNRELEASED.search(heading))
        if not is_said and (unsaid := self._unsaid(tag, heading)):
            heading = f"{heading} ({unsaid})"

        def line(each: Statement) -> Sentence:
            if self.digest.scope.person:
                return self._with_span(each)
            said = self.sentence(each)
            return _with_tag(said, own) if others and (own := self._unsaid(each.release, said.text)) else said

        for role, together in groupby(statements, attrgetter("section")):
            yield Section(role, heading, tuple(map(line, together)))

    def _unsaid(self, tag: str | None, said: str) -> str:
        """Words for this release, unless what is said names it."""
        if tag == UNRELEASED:
            return self.phrases.say("not yet released")
        version = re.escape((tag or "").rpartition("@")[2].lstrip("v"))
        return "" if not tag or re.search(rf"(?<![\d.]){version}(?![\w-]|\.\d)", said) else tag

    def _with_span(self, statement: Statement) -> Sentence:
        """A project of several months gets its span, links to all its changes, and the post that cites it."""
        said, digest = self.sentence(statement), self.digest
        if not (digest.spans_months and statement.cited) or statement.section == "skills":
            return said
        entries = [digest.by_id[id_] for id_ in statement.cited]
        accounts = filter(None, (theme.account for theme in digest.themes))
        pages = [page for page in accounts if 2 * sum(map(page.cites, entries)) > len(entries)]
        most = MOST_LINKS_OF_A_PROJECT if pages else _LINKS_OF_OTHER_PROJECTS
        parts = [replace(part, most=most) if isinstance(part, Cite) else part for part in said.parts]
        parts.append(Span(f" {months_of(digest, entries, self.phrases)}."))
        for page in pages:
            link = Span(page.title, repository=page.repository, path=page.path)
            parts += [Span(" "), *self.phrases.around("See “{page}”.", [link])]
        return sentence(*parts, basis=said.basis)

    def sentence(self, statement: Statement) -> Sentence:
        """With what a writer has said of its main change."""
        said = self.as_written(statement)
        if statement.cited and statement.section not in _OF_MANY_CHANGES:
            main = self.digest.by_id[statement.cited[0]]
            if main.is_reworded or not said.parts:
                return sentence(*_reworded(said.parts, main, self._cite(statement.cited, statement)), basis=said.basis)
        return said

    def as_written(self, statement: Statement) -> Sentence:
        basis = (id_ for id_ in statement.rests_on if id_ in self.digest.by_id)
        return sentence(*self._parts(statement.text, statement), basis=basis)

    def _parts(self, text: str, statement: Statement) -> Iterator[Part]:
        position = 0
        for found in MARKUP.finditer(text):
            keys = [key for key in keys_in(found) if key in statement.cites]
            if not (found["bold"] or found["label"] or keys):
                continue
            yield from self._linked(marked(text[position : found.start()]))
            position = found.end()
            if found["bold"]:
                yield from strong(list(self._parts(found["bold"], statement)))
            elif label := found["label"]:
                link = Span(without_bold(label), release=self._releases.get(found["tag"]), path=found["path"])
                yield from [link] if link.text == label else strong([link])
            else:
                # The pattern takes in the brackets around a citation, of which one may belong to the sentence.
                opened, closed = "(" in found[0], found[0].endswith(")")
                cite = self._cite([id_ for key in keys for id_ in statement.cites[key]], statement)
                yield from (Span(" (" * (opened > closed)), cite, Span(")" * (closed > opened)))
        yield from self._linked(marked(text[position:]))

    def _cite(self, ids: Sequence[str], statement: Statement) -> Cite:
        names_authors = statement.section in ("highlights", *WARNINGS)
        return Cite(tuple(dict.fromkeys(ids)), self._authors(ids) if names_authors else "")

    def _authors(self, ids: Sequence[str]) -> str:
        """Nobody, for a change that many wrote: the part that is told of may be anyone's."""
        entries = [self.digest.by_id[id_] for id_ in ids]
        if self._only_author or any(len(entry.coauthors) >= _MOST_NAMES for entry in entries):
            return ""
        # Whoever wrote whole commits of a merged branch may have written its main part.
        others = (each for entry in entries if entry.change.branch_commits for each in entry.coauthors)
        authors = dict.fromkeys((*(entry.author for entry in entries), *others))
        names = [each.display for each in authors if each and each not in self.digest.unnamed and not each.bot]
        return self.phrases.series(names) if 0 < len(names) <= _MOST_NAMES else ""

    def _linked(self, spans: Sequence[Span]) -> Iterator[Span]:
        """A tag links to its release."""
        pattern = rf"(?<![\w.-])({'|'.join(map(re.escape, self._releases))})(?![\w-]|\.\w)"
        for span in spans:
            if self._releases and not span.code:
                pieces = re.split(pattern, span.text, flags=re.ASCII)
                yield from (replace(span, text=piece, release=self._releases.get(piece)) for piece in pieces)
            else:
                yield span

    def _closing(self) -> Iterator[Sentence]:
        digest, count = self.digest, self.phrases.count
        changes = count("{count} change", "{count} changes", digest.totals.changes)
        basis = [entry.id for entry in digest.entries if not (entry.automated or entry.hidden)]
        if self._only_author and digest.totals.changes:
            text = self.phrases.say("{work}, by {people}.", work=changes, people=self._only_author.display)
            yield sentence(text, basis=basis)
        elif not digest.scope.person and digest.totals.contributors > 1:
            people = digest.totals.contributors
            text = count("{changes} by {count} person.", "{changes} by {count} people.", people, changes=changes)
            # Work from earlier periods may be told above, and is not counted.
            period = digest.period.label if self.phrases.language == "en" else str(digest.period)
            yield sentence(f"{period}: {text}", basis=basis)
        if self.phrases.language == "en":
            yield from help_given(digest)
        elif helped := {entry.id: entry for entry in (*digest.coauthored, *digest.reviewed)}:
            text = count("Also helped with {count} change.", "Also helped with {count} changes.", len(helped))
            yield sentence(text, basis=(entry.id for entry in helped.values() if not entry.hidden))


def _with_tag(line: Sentence, tag: str) -> Sentence:
    """It stands first in the last citation."""
    cites = [part for part in line.parts if isinstance(part, Cite)]
    if not cites:
        return sentence(*line.parts, f" ({tag})", basis=line.basis)
    tagged = replace(cites[-1], tag=tag)
    return replace(line, parts=tuple(tagged if part is cites[-1] else part for part in line.parts))


def _of_change(id_: str, section: str, release: str | None = None, heading: str = "") -> Statement:
    """An entry without text of the editor's. It shows the change's title, and any reason that a writer gave."""
    return Statement(section, "", release, {id_: (id_,)}, (id_,), heading=heading)


def _joined(first: Statement, second: Statement) -> Statement:
    text = first.text if first.text == second.text else f"{first.text} {without_bold(second.text)}"
    cites, rests_on = {**first.cites, **second.cites}, first.rests_on + second.rests_on
    return dataclasses.replace(first, text=text, cites=cites, rests_on=rests_on)


def _reworded(written: Sequence[Part], entry: Entry, cite: Cite) -> Parts:
    """A writer's title replaces the editor's bold opening, and their reason replaces what follows it."""
    opening = [part for part in takewhile(_is_bold, written) if isinstance(part, Span)]
    rest = written[len(opening) :]
    title = strong(title_of(entry)) if entry.retitled or not opening else list[Part](opening)
    if isinstance(last := title[-1], Span) and not last.code:
        title[-1] = replace(last, text=last.text.rstrip(_STOPS))
    if entry.why is not None or not written:
        return [*title, cite, Span("."), *([Span(" "), *typed(entry.why)] if entry.why else [])]
    if opening and opening[-1].text[-1] in _STOPS:
        return [*title, Span(opening[-1].text[-1], strong=True), *rest]
    if opening and (not rest or isinstance(rest[0], Cite) or rest[0].text[0] in _STOPS):
        return [*title, *rest]
    # The opening is the subject of the explanation, which would make no sense without it.
    subject = (replace(each, strong=False) for each in opening)
    return [*title, Span(":", strong=True), Span(" "), *subject, *rest]


def _is_bold(part: Part) -> TypeGuard[Span]:
    return isinstance(part, Span) and part.strong


def _as_data(line: Sentence) -> ToldHighlight:
    bold = "".join(part.text for part in filter(_is_bold, line.parts))
    return ToldHighlight(bold or line.text, line.text if bold else None, line.cited)


def _words(narrative: Narrative) -> int:
    lines = [line for section in narrative.sections for line in (*section.sentences, *filter(None, [section.label]))]
    headings = {section.heading for section in narrative.sections}
    return word_count([*narrative.lead, *lines, *narrative.closing, *map(sentence, headings)])
