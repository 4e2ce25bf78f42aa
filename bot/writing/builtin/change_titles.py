"""One change in words: its author's title or its changelog line, with its links, its author and a quotation."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from bot.analysis.change_facts import quote_of
from bot.analysis.digest import ChangelogLine, Digest, Entry, Theme, WorkItem
from bot.analysis.group.themes import key_of
from bot.analysis.group.work_items import without_part
from bot.analysis.rank.highlights import duration, is_news
from bot.domain.facts import Headline
from bot.text import lexicon
from bot.text.titles import read_title, spelling
from bot.writing.narrative import Cite, Sentence, Span, ToldHighlight
from bot.writing.spans import Parts, capitalised, counted, marked, quotation, sentence, series, shortened, strong

_LONGEST_TITLE = 200
LONGEST_ANNOUNCEMENT = 260
_FEWEST_CHANGELOG_WORDS = 4
_FEWEST_NEW_WORDS = 4
_LONGEST_NAME = 40
_EXAMPLES = 2
_FIXES_HEADING = re.compile(r"(?:bug ?)?fix(?:e[sd])?(?: (?!security|.*(?:improv|enhanc|feature)).{1,60})?", re.I)
"""The name of a group may follow, but no other kind."""
IS_BROKEN = re.compile(r":\. | (?:for|of|to|with|the|and)\.?$")
_FAULT = re.compile(r"\b(?:fix(?:e[sd])?|bug(?:fix)?|repair|regression|crash)\b", re.I)
_SAYS_FIX = re.compile(
    r"\b(?:fix|bug|correct(?!ly)|resolv|repair|no longer|now\b)|^(?:don.?t|do not|never|always|only|\w+ly) ", re.I
)


def typed(text: str) -> list[Span]:
    return list(marked(text)) if "`" in text else [Span(text)]


def title_of(
    entry: Entry, words: Headline | None = None, *, under: str = "", longest: int = _LONGEST_TITLE
) -> list[Span]:
    """With the part of the project in front, unless its words or the heading that it stands `under` name that."""
    if entry.retitled:
        return typed(entry.title)
    words = words or entry.headline
    text, said = words.text, (*words.text.split(), under, *under.split(), entry.change.repository.rpartition("/")[2])
    label = next((tag for tag in words.tags[-1:] if key_of(tag) not in map(key_of, said)), "")
    is_tagged = entry.facts.declares_fix or entry.title.lower().startswith("fix")
    if under.startswith("Fixed"):
        text = text.removeprefix("Fixed: ")
    # `fix: page is blank` names the fault, and without its tag would read as news.
    elif entry.kind == "fix" and is_tagged and not words.vague and names_only_the_fault(text):
        label = f"{label} fix" if label else "Fix"
    text = shortened(text, longest)
    return [Span(f"{label}: "), *capitalised(text)] if label else as_a_line(text)


def as_a_line(text: str) -> list[Span]:
    """A tag in front keeps its case."""
    return list(marked(text)) if not text[:1].islower() or read_title(text).tags else capitalised(text)


def quoted(entry: Entry, words: Headline | None = None, *, under: str = "") -> Parts:
    """Any title can stand in a sentence between quotation marks."""
    return [Span("“"), *title_of(entry, words, under=under), Span("”"), Cite((entry.id,))]


def line_words(line: ChangelogLine) -> Headline:
    """A generated changelog repeats the tags of titles."""
    title = read_title(line.title)
    has_verb_in_front = any(tag.endswith("ed") for tag in title.declared)
    is_tagged = (title.declared or line.title.startswith(("[", "("))) and not has_verb_in_front
    words = Headline(title.text, title.tags) if is_tagged and title.text else Headline(line.title)
    # Under `Fixed` or after `Fix:`, a line may only name the fault.
    is_fix = any(map(_FIXES_HEADING.fullmatch, (line.heading, *(title.declared if is_tagged else ()))))
    return Headline(f"Fixed: {words.text}", words.tags) if is_fix and names_only_the_fault(words.text) else words


def announcement(line: ChangelogLine) -> Sentence:
    words = line_words(line)
    title = as_a_line(": ".join([*words.tags[-1:], words.text]))
    cited = Cite((line.entry.id,) if line.entry else ())
    if line.text.startswith("**") and line.further and len(line.further[0]) <= LONGEST_ANNOUNCEMENT:
        return sentence(*strong([*title, Span(":")]), " ", *marked(line.further[0].rstrip(".:")), cited, ".")
    return sentence(*title, cited, ".")


@lru_cache(1 << 7)
def wording(item: WorkItem) -> Headline:
    """A changelog is written for users, so its line is the better title where it is as short as one."""
    own = item.visible[0].headline
    # A line that one of several parts wrote need not be true of the others.
    words = line_words(item.line) if item.line and not _same_work(item)[1:] else own
    repeats = words is own or (spelling(own.text) in spelling(words.text) and not _adds_to(own.text, words.text))
    is_unfit = words.text.startswith(("Backport ", ". ", ":", "<", "|")) or IS_BROKEN.search(words.text)
    if repeats or is_unfit or len(words.text) > _LONGEST_TITLE or len(words.text.split()) < _FEWEST_CHANGELOG_WORDS:
        words = own
    elif not (words.tags or read_title(words.text).markers or words.text.startswith("`[")):
        # Of several lines, each is about a part of its own, which need not be the one that the title names.
        words = Headline(words.text, () if item.visible[0].change.changelog_lines[1:] else own.tags)
    return Headline(without_part(words.text) or words.text, words.tags, words.vague) if _same_work(item)[1:] else words


def is_declared_fix(item: WorkItem) -> bool:
    """A guessed kind is not enough to say that something was broken."""
    main, line = item.visible[0], item.line
    said = (line.heading if line else "", *wording(item).text.split()[:1])
    if not main.moved_to and any(map(_FIXES_HEADING.fullmatch, said)):
        return True
    if line and not main.moved_to and "feat" in read_title(line.title).declared:
        return False
    # Some projects tag a deprecation as a fix, so that it makes a patch release.
    is_tagged = main.facts.declares_fix and not main.headline.text.lower().startswith("deprecat")
    return item.kind == "fix" and bool(is_tagged or main.moved_to or _FAULT.search(main.headline.text))


def work_line(
    items: Sequence[WorkItem], digest: Digest, *, under: str = "", in_bold: bool = False, with_quote: bool = True
) -> Sentence:
    """Several `items` are one change made in several parts of the project."""
    main, entries = items[0].visible[0], [entry for item in items for entry in _same_work(item)]
    cited = Cite(tuple(entry.id for entry in entries), "" if main.reverted_by else _credit(digest, entries))
    reason = reason_of(items[0]) if with_quote else main.why
    said = [Span(" "), *(typed(reason) if main.why else quotation(reason))] if reason else []
    title, ending = _title(items, under), ", since reverted." if main.reverted_by else "."
    return sentence(*(strong(title) if in_bold else title), cited, ending, *said)


def as_data(items: Sequence[WorkItem]) -> ToldHighlight:
    ids = tuple(entry.id for item in items for entry in _same_work(item))
    return ToldHighlight("".join(span.text for span in _title(items, "")), reason_of(items[0]), ids)


def reason_of(item: WorkItem) -> str | None:
    """What someone gave with `/digest why`, or else the author's sentence, where no changelog line says as much."""
    main = item.visible[0]
    if main.why is not None:
        return main.why or None
    words = wording(item).text
    quote = spelling(words) in spelling(main.headline.text) and quote_of(main.change, main.facts)
    return quote if quote and _adds_to(words, quote) else None


def line_of_work(theme: Theme) -> Sentence:
    """Its size, then its most important changes."""
    entries = [entry for item in theme.items for entry in item.visible if entry.is_delivered]
    extent = f": {counted(len(entries), 'change')} over {round(duration(theme).days / 7)} weeks, including "
    return sentence(Span(theme.name, strong=True), extent, *examples(theme), ".", basis=(each.id for each in entries))


def examples(theme: Theme) -> Parts:
    chosen = sorted(filter(is_news, theme.items), key=lambda item: not item.for_users)[:_EXAMPLES]
    return series([quoted(item.visible[0], wording(item), under=theme.name) for item in chosen])


def _title(items: Sequence[WorkItem], under: str) -> list[Span]:
    words = wording(items[0])
    if items[1:]:
        words = Headline(words.text, (", ".join(dict.fromkeys(wording(item).tags[-1] for item in items)),), words.vague)
    return title_of(items[0].visible[0], words, under=under)


def _same_work(item: WorkItem) -> list[Entry]:
    """The changes that the main one's title and release are true of. A writer may say so by grouping them."""
    main, *others = item.visible
    title = spelling(without_part(main.headline.text)) if others else ""
    alike = (each for each in others if each.grouped or spelling(without_part(each.headline.text)) == title)
    return [main, *(each for each in alike if each.is_delivered and each.releases == main.releases)]


def _credit(digest: Digest, entries: Iterable[Entry]) -> str:
    """Nobody is named where one person did all the work."""
    author, *others = dict.fromkeys(entry.author for entry in entries)
    if not author or author in digest.unnamed or digest.totals.contributors < 2 or len(author.display) > _LONGEST_NAME:
        return ""
    return f"{author.display}{' and others' if others else ''}"


def _adds_to(title: str, text: str) -> bool:
    return len(lexicon.stems(text) - lexicon.stems(title)) >= _FEWEST_NEW_WORDS


def names_only_the_fault(text: str) -> bool:
    first, *rest = text.rpartition(": ")[2].split() or [""]
    is_an_action = first != "Crash" and lexicon.verb(first) and lexicon.words("auxiliaries").isdisjoint(rest[:3])
    return not (is_an_action or _SAYS_FIX.search(text))
