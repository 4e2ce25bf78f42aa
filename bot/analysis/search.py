"""Finding a digest's changes: those that standing rules hide, and those that some words describe."""

import re
from collections.abc import Callable, Sequence
from functools import cache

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


def described(digest: Digest, words: Sequence[str], *, with_hidden: bool = False, every: bool = False) -> list[Entry]:
    """Most important first, the changes that hold the most of these words: `every` one, or else two or half.

    A name, such as that of an area, counts as two.
    """
    ranked = (entry for item in (*digest.items, *digest.earlier_items) for entry in item.entries)
    entries = [each for each in dict.fromkeys((*ranked, *digest.entries)) if with_hidden or not each.hidden]
    areas = {key_of(area) for entry in entries for area in entry.facts.areas}
    weights = {word: 1 if every or (lexicon.is_common(word) and key_of(word) not in areas) else 2 for word in words}
    scores = {
        entry: sum(weights[word] for word in words if _holds(entry, own, word))
        for entry in entries
        for own in [_stems_of(digest, entry)]
    }
    best = max(scores.values(), default=0)
    return (
        [entry for entry in entries if scores[entry] == best]
        if best and best >= (len(words) if every else min(len(words) / 2, 2))
        else []
    )


def _holds(entry: Entry, stems: set[str], word: str) -> bool:
    """`auth` finds `authentication`."""
    stem = _stem(word)
    is_prefix = len(stem) >= _SHORTEST_PREFIX and any(each.startswith(stem) for each in stems)
    return stem in stems or is_prefix or KINDS.find(word) == entry.kind


def _stems_of(digest: Digest, entry: Entry) -> set[str]:
    """Someone who opted out cannot be searched for, and an undisclosed fix only by its title."""
    texts = [entry.title]
    if not entry.undisclosed:
        texts += [*entry.facts.areas, *entry.change.labels, *entry.change.changelog_lines, entry.facts.theme or ""]
        texts += [path for path, _ in entry.facts.footprint.main_files]
        texts += ["dependency bump"] if entry.facts.routine == "dependency" else []
    if entry.author and entry.author not in digest.unnamed:
        texts += [entry.author.login or "", entry.author.name or ""]
    text = " ".join(texts).casefold()
    compounds = re.findall(r"\w[\w.-]*\w", text)
    return set(map(_stem, (*compounds, *map(spelling, compounds), *re.findall(r"[^\W_]+", text))))


def _stem(word: str) -> str:
    return verb[0] if (verb := lexicon.verb(word)) else lexicon.singular(word)
