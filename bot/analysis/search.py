"""Finding a digest's changes: those that standing rules hide, and those that some words describe."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from math import log

from bot.analysis.classify.file_roles import is_notes_file, role
from bot.analysis.digest import Digest, Entry
from bot.analysis.group.themes import key_of
from bot.config.digest_yml import Hide
from bot.config.fixed_words import KINDS
from bot.text import lexicon
from bot.text.globs import path_matcher
from bot.text.titles import read_title, spelling

_DEPENDENCIES = re.compile(r"(?:dep(?:s|endenc(?:y|ies))?|version)(?: (?:bump|update|upgrade)s?)?|bumps?", re.I)
_SHORTEST_PREFIX = 4
_AS_GOOD = 0.75


@cache
def hides(rules: Hide) -> Callable[[Entry], bool]:
    """A tag may also name a kind, such as `docs`."""
    tags, labels = set(map(key_of, rules.tags)), set(map(key_of, rules.labels))
    has_dependencies = any(map(_DEPENDENCIES.fullmatch, rules.tags))
    kinds = {KINDS.find(tag) for tag in rules.tags if not _DEPENDENCIES.fullmatch(tag)}
    has_path = path_matcher(rules.paths)

    def matches(entry: Entry) -> bool:
        paths = [file.path for file in entry.change.files if rules.paths and not is_notes_file(file.path)]
        return (
            not tags.isdisjoint(map(key_of, (*read_title(entry.own_title).tags, *entry.facts.areas)))
            or not labels.isdisjoint(map(key_of, entry.change.labels))
            or entry.kind in kinds
            or (has_dependencies and entry.facts.routine == "dependency")
            or (bool(paths) and all(map(has_path, [path for path in paths if role(path) == "code"] or paths)))
        )

    return matches


def warned_of(digest: Digest) -> set[str]:
    """The ids of its security fixes and breaking changes, which no rule hides."""
    noted = [entry for notice in (*digest.security, *digest.upgrade_notes) for entry in notice.entries]
    noted += [entry for entry in digest.entries if entry.facts.declares_breaking]
    return {each.id for entry in noted for each in (entry.change, entry.copy_of) if each}


def keywords(text: str) -> list[str]:
    """The words that may describe a change."""
    words = (word.strip("./-") for word in re.findall(r"[\w./-]+", text.casefold().replace("'s", "")))
    return list(dict.fromkeys(word for word in words if word[1:] and word not in lexicon.words("of_questions")))


def named_by(digest: Digest, words: Sequence[str]) -> list[Entry]:
    """The changes, hidden ones too, that hold every one of these words."""
    return [entry for entry, held in _words_held(digest, words, {}).items() if words and len(held) == len(words)]


def nearest(digest: Digest, words: Sequence[str], told: Mapping[str, str] = {}) -> list[Entry]:
    """The best first, the changes that hold two of these words, half of them, or a name. Rare words weigh most.

    `told` has what the post says of each change, by its id.
    """
    held = {entry: own for entry, own in _words_held(digest, words, told).items() if not entry.hidden}
    areas = {key_of(area) for entry in held for area in entry.facts.areas}
    weights = {word: 1 if lexicon.is_common(word) and key_of(word) not in areas else 2 for word in words}
    users = Counter(word for own in held.values() for word in own)
    scores = {
        entry: sum(weights[word] * log(1 + len(held) / users[word]) for word in own)
        for entry, own in held.items()
        if own and sum(weights[word] for word in own) >= min(len(words) / 2, 2)
    }
    least = _AS_GOOD * max(scores.values(), default=0)
    return sorted((entry for entry in scores if scores[entry] >= least), key=lambda entry: -scores[entry])


def _words_held(digest: Digest, words: Sequence[str], told: Mapping[str, str]) -> dict[Entry, list[str]]:
    """Most important first."""
    ranked = (entry for item in (*digest.items, *digest.earlier_items) for entry in item.entries)
    return {
        entry: [word for word in words if _holds(entry, stems, word)]
        for entry in dict.fromkeys((*ranked, *digest.entries))
        for stems in [_stems_of(digest, entry, told.get(entry.id, ""))]
    }


def _holds(entry: Entry, stems: set[str], word: str) -> bool:
    """`auth` finds `authentication`."""
    stem = _stem(word)
    is_prefix = len(stem) >= _SHORTEST_PREFIX and any(each.startswith(stem) for each in stems)
    return stem in stems or is_prefix or KINDS.find(word) == entry.kind


def _stems_of(digest: Digest, entry: Entry, told: str) -> set[str]:
    """Someone who opted out cannot be searched for, and an undisclosed fix only by its title."""
    texts = [entry.title]
    if not entry.undisclosed:
        texts += [*entry.facts.areas, *entry.change.labels, *entry.change.changelog_lines, entry.facts.theme or ""]
        texts += [told, *(path for path, _ in entry.facts.footprint.main_files)]
        texts += ["dependency bump"] if entry.facts.routine == "dependency" else []
    if entry.author and entry.author not in digest.unnamed:
        texts += [entry.author.login or "", entry.author.name or ""]
    text = " ".join(texts).casefold()
    compounds = re.findall(r"\w[\w.-]*\w", text)
    return set(map(_stem, (*compounds, *map(spelling, compounds), *re.findall(r"[^\W_]+", text))))


def _stem(word: str) -> str:
    return verb[0] if (verb := lexicon.verb(word)) else lexicon.singular(word)
