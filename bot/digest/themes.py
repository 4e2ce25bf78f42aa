"""The few topics that a month's work gathers around."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import islice

from bot.digest import lexicon
from bot.digest.model import Entry, Theme, WorkItem
from bot.digest.routine import is_routine
from bot.digest.terms import Source, abbreviation, key_of, known_topics, terms, title_terms
from bot.digest.titles import is_kind_tag, read_title, spelling

MAX_THEMES = 8
_TOO_BROAD = 0.45
_NO_TOPIC = re.compile(r"v?[\d.]+|.*\.[a-z]{1,4}|(?:[fiu]|b?f|fp|u?int|float)(?:4|8|16|32|64)", re.I)
"""Versions, file names and number types."""
_SAID: tuple[Source, ...] = ("tag", "name", "word", "phrase")

Rules = Mapping[str, Mapping[str, Sequence[str]]]
"""For each repository, the `themes` of its configuration."""


@dataclass
class _Candidate:
    items: dict[WorkItem, None] = field(default_factory=dict)
    sources: defaultdict[Source, set[WorkItem]] = field(default_factory=lambda: defaultdict(set))
    spellings: Counter[str] = field(default_factory=Counter)

    def count(self, *sources: Source) -> int:
        return len(set[WorkItem]().union(*(self.sources.get(source, ()) for source in sources)))


def find_themes(
    items: Sequence[WorkItem], rules: Rules, own_names: Collection[str], earlier: Sequence[str]
) -> tuple[Theme, ...]:
    """Configured themes, then the strongest found. `earlier` holds last month's titles: what is new counts for more."""
    work = [item for item in items if item.visible and item.kind != "revert" and not is_routine(item.visible[0])]
    configured = _configured(work, rules)
    taken = {item for theme in configured for item in theme.items}
    smallest = 2 if len(work) < 25 else 3 if len(work) < 150 else 4
    banned = {key_of(name) for name in (*own_names, *(theme.name for theme in configured))}
    candidates = {key: each for key, each in _candidates(work, smallest).items() if key not in banned}
    before = Counter(key for title in earlier for key in {term.key for term in title_terms(read_title(title))})
    weights = {}
    for key, each in candidates.items():
        expected = before[key] * len(work) / len(earlier) if len(earlier) >= 25 else None
        weights[key] = _strength(key, each, smallest) * _novelty(each.count(*_SAID, "fragment"), expected)
    # A term that covers much of a big month would swallow its topics, so it only takes what they leave.
    broad = {key for key, each in candidates.items() if len(each.items) > max(25, _TOO_BROAD * len(work))}
    found = [
        *islice(
            _strongest(candidates, {key: weights[key] for key in weights if key not in broad}, taken, smallest),
            MAX_THEMES - 3 * bool(broad),
        ),
        *islice(_strongest(candidates, {key: weights[key] for key in broad}, taken, smallest), 2),
    ]
    return (*configured, *(theme for _, theme in sorted(found, key=lambda each: each[0])))


def _configured(work: Sequence[WorkItem], rules: Rules) -> list[Theme]:
    found = defaultdict(list)
    for item in work:
        matching = (
            heading
            for entry in item.visible
            for heading, patterns in rules[entry.change.repository].items()
            if any(_matches(entry, pattern) for pattern in patterns)
        )
        if heading := next(matching, None):
            found[heading].append(item)
    themes = [Theme(heading, tuple(items), configured=True) for heading, items in found.items()]
    return sorted(themes, key=lambda theme: -_score(theme.items))


def _matches(entry: Entry, pattern: str) -> bool:
    if re.search(r"[/*?.]", pattern):
        globs = (pattern.lstrip("/"), pattern.removeprefix("**/"), f"{pattern.strip('/')}/*")
        if any(fnmatchcase(file.path, glob) for file in entry.change.files for glob in globs):
            return True
    if "*" in pattern:
        return any(fnmatchcase(word, pattern.lower()) for word in re.findall(r"[\w.-]+", entry.title.lower()))
    named = {key_of(name) for name in (*entry.headline.title.tags, *entry.change.labels)}
    named |= {term.key for term in title_terms(entry.headline.title)}
    return key_of(pattern) in named or bool(re.search(rf"(?<!\w){re.escape(pattern)}(?!\w)", entry.title, re.I))


def _candidates(work: Sequence[WorkItem], smallest: int) -> dict[str, _Candidate]:
    uses = defaultdict(list)
    several = len({item.visible[0].change.repository for item in work}) > 1
    for item in work:
        for entry in item.visible:
            for term in terms(entry, with_repository=several):
                uses[term.key].append((item, term))
    for key in list(uses):
        short = next(
            filter(None, (abbreviation(term.text) for _, term in uses.get(key, ()) if term.source != "folder")), None
        )
        if short in uses and short != key:
            uses[key] += [(item, term._replace(text="")) for item, term in uses.pop(short)]
    candidates = {}
    for key in (key for key in uses if len(uses[key]) >= smallest and len(key) > 1):
        each = candidates[key] = _Candidate()
        for item, term in uses[key]:
            each.items[item] = None
            each.sources[term.source].add(item)
            each.spellings[term.text] += bool(term.text) * (10 if term.source in _SAID else 1)
    return candidates


def _strength(key: str, candidate: _Candidate, smallest: int) -> float:
    """How sure it is that a maintainer would name this term; 0 for a stray word."""
    text = candidate.spellings.most_common(1)[0][0]
    words = re.findall(r"[^\W_]+", text.lower())
    said, tagged = candidate.count(*_SAID), candidate.count("tag")
    if candidate.count("repository"):
        return 0.9
    if is_kind_tag(text) or _NO_TOPIC.fullmatch(text):
        return 0.0
    if all(lexicon.singular(word) in lexicon.words("vague") or word[0].isdigit() for word in words):
        return 0.6 if tagged >= max(smallest, len(candidate.items) / 2) else 0.0
    specific = 1.25 if len(words) > 1 or re.search(r"[^\W\d]{2}\d", text) else 1.0
    if tagged >= max(2, said / 4) or (said >= smallest and key in known_topics()):
        return specific
    if said >= smallest and candidate.count("name", "tag") > said / 2 and not lexicon.is_common(text):
        return specific * (0.0 if text.istitle() and lexicon.is_common(text.lower()) else 0.9)
    if candidate.count("phrase", "tag") >= smallest and _is_noun_phrase(words):
        return specific
    in_place = candidate.sources["word"] & (candidate.sources["folder"] | candidate.sources["package"])
    if (len(in_place) >= 2 or tagged) and said >= smallest and (lexicon.verb(text) or ("", "gerund"))[1] == "gerund":
        return 0.8
    return 0.5 if candidate.count("package") >= max(3, smallest) else 0.0


def _is_noun_phrase(words: list[str]) -> bool:
    last = lexicon.verb(words[-1])
    ends_badly = (last and last[1] == "past") or words[-1] in lexicon.words("activities")
    return not (ends_badly or words[0][0].isdigit()) and "".join(words).isascii()


def _novelty(now: int, expected: float | None) -> float:
    return 1.0 if expected is None else min(1.8, max(0.85, float(((now + 2) / (expected + 2)) ** 0.45)))


def _score(items: Collection[WorkItem]) -> float:
    authors = {entry.author for item in items for entry in item.visible}
    return float(sum(min(item.importance, 8) for item in items) ** 0.4 * len(authors) ** 0.2)


def _strongest(
    candidates: Mapping[str, _Candidate], weights: Mapping[str, float], taken: set[WorkItem], smallest: int
) -> Iterator[tuple[float, Theme]]:
    """Takes the best term, then scores the rest again on the work that is left."""
    heap = sorted(
        (-weight * _score(candidates[key].items), -len(key), key) for key, weight in weights.items() if weight
    )
    while heap:
        score, length, key = heapq.heappop(heap)
        left = [item for item in candidates[key].items if item not in taken]
        if len(left) < max(smallest, len(candidates[key].items) / 4):
            continue
        if (current := -weights[key] * _score(left)) > score:
            heapq.heappush(heap, (current, length, key))
            continue
        taken.update(left)
        yield score, Theme(_name(key, candidates[key]), tuple(sorted(left, key=lambda item: -item.importance)))


def _name(key: str, candidate: _Candidate) -> str:
    """The usual spelling among the careful ones: `FlyWheel` beats a more frequent `flywheel`."""
    spellings = [text for text, _ in candidate.spellings.most_common() if text]
    usual = [text for text in spellings if spelling(text) == spelling(spellings[0])]
    spaced = [text for text in usual if " " in text] or usual
    everyday = all(map(lexicon.is_common, re.split("[ -]", spaced[0].lower())))
    careful = [text for text in spaced if text.islower() == everyday and not (text.isupper() and len(text) > 5)]
    name = known_topics().get(key) or (careful if not re.search(r"^[a-z]+\d", spaced[0]) and careful else spaced)[0]
    return name.capitalize() if lexicon.is_common(name) else name
