"""What a project itself says about a change's kind: its labels, and the tags in its title."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from bot.config.model import Kind
from bot.digest.vocabulary import read_table

TITLE_LIMIT = 300

_WORD = re.compile(r"[^\W_]+")
_EMOJI_CODE = re.compile(r"(?<!\w):[a-z_0-9+-]+:(?!\w)")
_TAG = re.compile(
    r"""\s*(?:
        (?P<emoji>:[a-z_0-9+-]+:|[\u2190-\u2bff\U0001f000-\U0001faff])[\ufe0f\u200d]*
      | [\[【(]+(?P<bracket>[^\[\]【】()]{1,40})(?:\([^()]*\))?!?(?:[\]】)]+[:：]?|(?=\[))
      | (?P<prefix>[\w./+#,&-]{1,40}(?:\ [\w./+#&-]{1,20})??)\ ?(?:[(\[](?P<scope>[^()\[\]]{0,60})[)\]])?!?\ ?[:：](?!:)
      | (?P<bare>[A-Za-z]{2,12})(?:\((?P<bare_scope>[^()]{1,60})\)!?\s|\]|\s[-–|]\s)
    )""",
    re.VERBOSE,
)
_REVERT = re.compile(
    r"(?:partial(?:ly)? )?(?:revert(?:s|ed|ing)?|roll(?:ed|ing)?[ -]?back(?= of\b| [\"#]))(?![\w-])", re.I
)
_NO_FUNCTIONAL_CHANGE = re.compile(r"[(\[]NFCI?[)\]]|[.,;-] ?NFCI?\.?(?: \(#\d+\))?$|^NFCI?\b")
_BRANCH_PREFIX = re.compile(r"(feat|feature|fix|bugfix|hotfix|chore|refactor)/(?=\w)", re.I)


@dataclass(frozen=True, slots=True)
class Verdict:
    kind: Kind
    reason: str


@dataclass(frozen=True, slots=True)
class Title:
    """A title split into its leading tags and the words after them."""

    tags: tuple[str, ...]
    scopes: tuple[str, ...]
    text: str


@lru_cache(1 << 14)
def split_title(title: str) -> Title:
    title, tags, scopes, position = title[:TITLE_LIMIT], [], [], 0
    while found := _TAG.match(title, position):
        tags.append((found["emoji"] or found["bracket"] or found["prefix"] or found["bare"]).strip())
        if scope := found["scope"] or found["bare_scope"]:
            scopes.append(scope)
        position = found.end()
    return Title(tuple(tags), tuple(scopes), title[position:].strip())


def from_labels(labels: Sequence[str], extra_labels: Mapping[Kind, Sequence[str]]) -> Verdict | None:
    """Configured labels come first, then the usual ones, each in the order of kinds in data/kinds.toml."""
    for kind in _order() if extra_labels else ():
        configured = {name.strip().casefold() for name in extra_labels.get(kind, ())}
        if matching := [label for label in labels if label.strip().casefold() in configured]:
            return Verdict(kind, f'label "{matching[0]}"')
    for table in ("labels", "broad_labels"):
        named = {kind: label for label in labels if (kind := _kinds(table).get(_label_name(label)))}
        if named:
            kind = min(named, key=_order().index)
            return Verdict(kind, f'label "{named[kind]}"')
    return None


def from_title(title: Title) -> Verdict | None:
    if _REVERT.match(title.text) and not _tagged(title, "tags"):
        return Verdict("revert", "title says it is a revert")
    if verdict := _tagged(title, "area_tags", "tags", "emoji"):
        return verdict
    if _NO_FUNCTIONAL_CHANGE.search(title.text):
        return Verdict("refactor", 'title tag "NFC"')
    if branch := _BRANCH_PREFIX.match(title.text):
        return Verdict(_kinds("tags")[branch[1].lower()], f'title tag "{branch[1]}"')
    return None


def _tagged(title: Title, *tables: str) -> Verdict | None:
    for tag in title.tags:
        for name in _tag_names(tag):
            for table in tables:
                if kind := _kinds(table).get(name):
                    return Verdict(kind, f'title tag "{tag}"')
    return None


def _tag_names(tag: str) -> Iterator[str]:
    yield tag
    yield _words(tag)
    if tag.isupper() or "," in tag:  # `BUG/TST:`; in lower case, `test/foo:` is a path.
        yield from map(_words, re.split(r"[/,+&]", tag))


@lru_cache(4096)
def _label_name(label: str) -> str:
    words = _words(_EMOJI_CODE.sub(" ", label[:TITLE_LIMIT])).lstrip("0123456789 ")
    return _label_prefix().sub("", words) if words not in _kinds("labels") else words


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text.lower()))


@cache
def _label_prefix() -> re.Pattern[str]:
    return re.compile(f"^(?:{'|'.join(sorted(read_table('kinds')['label_prefixes'], key=len, reverse=True))}) ")


@cache
def _kinds(table: str) -> dict[str, Kind]:
    return {word: kind for kind, words in read_table("kinds")[table].items() for word in words}


@cache
def _order() -> tuple[Kind, ...]:
    return tuple(read_table("kinds")["labels"])
