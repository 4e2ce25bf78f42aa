"""A title without its tags, tickets and trailing matter, and better words where it says nothing."""

import posixpath
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter

from msgspec import Struct
from msgspec.structs import replace

from bot.domain.change import Change, FileChange
from bot.domain.facts import Headline
from bot.text import lexicon
from bot.text.descriptions import read_description, sentences, without_advisories

MAX_READ = 400
_TICKET = r"(?!(?:UTF|SHA|ISO|CVE|RFC|PEP|GPT|GLM|AES|FP|INT|X|ARM|CUDA)-)[A-Z][A-Z0-9]{1,9}-\d{2,7}(?![\w.-])"
_NUMBER = r"(?:[\w.-]+/[\w.-]+|[a-z][\w-]{1,40}(?=#))?(?:#|(?i:gh|bpo)-)\d+"
_CLOSING = r"(?i:(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see|issue|part of|follow[- ]?up (?:to|of|on|for)):? )"
_REFERENCE = re.compile(
    rf"(?P<ticket>{_TICKET})\s*[-–:,|/]*\s*|(?:PR |{_CLOSING})?{_NUMBER}(?:, {_NUMBER})*\s*(?:[:.,|]|[-–]+)\s+"
    rf"|(?:{_NUMBER}|!\d+)\s+|\(?\d{{1,2}}/[\dnN]{{1,2}}\)?:?\s+|(?:(?i:bug|issue) )?\d{{4,8}}(?::| -)\s+"
    rf"|(?i:fix(?:e[sd])?) {_NUMBER} (?!(?:by|with|in|on|for|and|so|where|when|which|that)\b)(?=[\w`]\S* \S+ \S)"
    r"|[-–—:*|\s]+(?<=\s)|WIP\s+"
)
_EMOJI = re.compile(r"(?P<emoji>:[a-z_0-9+-]+:|[\u2190-\u2bff\U0001f000-\U0001faff])[\ufe0f\u200d]*\s*")
_LAST_EMOJI = re.compile(r"(?<![\w:])(?::[a-z_0-9+-]{1,40}:){1,5}$")
_BREAKING_EMOJI = {"💥", ":boom:", ":collision:"}
_WARNING_SIGNS = {"⚠", ":warning:"}
_BREAKING_TAGS = {"breaking", "breakingchange", "breakingchanges"}
_BRACKET = re.compile(
    r"[\[【]+([^\[\]【】]{1,40})(?:[\]】]+(?!\(http)|(?=\[))!?[:：]?\s*|\(([\w./, -]{1,30})\)(?::\s*|\s+)"
    r"|#([a-z]{2,20})\s+"
)
_PREFIX = re.compile(
    r"(?P<name>`?[\w@./+&*{},-]{1,50}`?(?:,? [\w./+&-]{1,25}){0,2}?)(?:!(?=\()| )?"
    r"(?:[(\[](?P<scope>[^()\[\]]{0,60})[)\]])?(?P<bang>!)? ?(?::(?!:|//)|：)\s*"
)
_LOOSE_PREFIX = re.compile(r"(?P<name>[A-Za-z]{2,12})(?:\((?P<scope>[^()]{1,60})\)(?P<bang>!)?;?\s+|\]\s*| [-–|] )")
_CAPITALISED_KIND = re.compile(r"(BLD|BUG|CHORE|CI|CLN|DOCS?|ENH|FEAT|FIX|MAINT|MNT|PERF|STY|TST) (?=[A-Z][a-z])")
"""As scikit-learn and its relatives write them, with no colon."""
_KIND_OF_A_BRANCH = re.compile(r"(Feat|Chore|(?:Fix|Bugfix|Feature|Hotfix)(?=/))(?:/\d{2,7})? (?=\S+ \S)")
"""GitHub proposes the title `Fix/12 lost rows` for the branch `fix/12-lost-rows`."""
_TRAILER = re.compile(
    r"(?=[-(\[,;.:。!/ ])"  # how each of the following begins, which saves trying them all at every letter
    rf"(?:[(\[](?:{_CLOSING}?(?:{_NUMBER}|{_TICKET}|GHSA-[\w-]{{14}})[, ]*)+[)\]]|\([a-z.]+/\d+\)"
    r"|[(\[](?i:skip[ -]ci|ci[ -]skip|no ci|nfci?|wip|(?:part )?\d\d?/[\dn]\d?)[)\]]"
    rf"|(?:[,;.-] {_CLOSING}|(?<=.{{20}}) (?i:fixes|closes|resolves) (?i:issue )?)(?:{_NUMBER}|https?://\S+)"
    r"|(?<=\d\))/"
    r"|[.,] NFCI?| (?:by doing|with|in|including|for)(?: the)? following(?: \w+)?|(?<!\.)\.|[:,;。]|(?<=\w)!)$"
)
_ISSUES_AT_THE_END = re.compile(
    r"(?<=.{20}) (?!(?i:issue|pr|bug|request|ticket|see|revert|fix|clos|resolv|address)(?:e?[sd]?|ing) )"
    r"(?P<word>[^\s#]{1,60}(?<![,:]))(?: #\d{1,9}){1,20}$"
)
_LONGEST_TRAILER = 120
_LISTED_COMMITS = re.compile(r" \* (?=[A-Z]\w+ \* )")
_MARKDOWN_LINK = re.compile(r"\[([^\[\]]+)\]\(https?://[^)\s]+\)")
_BRANCH_NAME = re.compile(r"[\w-]+/[\w/. -]+|[a-zA-Z0-9]+(?:[-_][a-zA-Z0-9]+){2,}|patch[- ]\d+")
_RUN_ON = re.compile(r"[A-Z]\w+(?:-[A-Z][A-Za-z]\w+){3,}|[A-Z]\w+(?:-[A-Z][A-Z]\w+){2}")
"""Several tags joined by hyphens: `Solver-GPU-ARM64`."""
_NAMES_A_COPY = re.compile(r"(?:PR #\S+ |v?[\d.x]+ )?(?:backport|cherry)", re.I)
_FULL_WIDTH_FRONT = re.compile(r"[A-Za-z]{2,12}(?:[(（][^()（）]{0,60}[)）])?(?:[!！]?：|！:|(?<=）):)")
_SPELLED = re.compile(r"[\w+#]+")
_VERSION = re.compile(r"(?:release[-/ ]?|stable[-/ ]?|v)?\d[\d./xXnN-]*")
SMALL_LINES = 50
_LONGEST_COMMIT_TITLE = 140
_WRAPPED = 45
_UNFINISHED = ("a", "an", "and", "as", "by", "for", "from", "in", "is", "of", "that", "the", "to", "when", "with")
_TEST = re.compile(r"(?:^|[/._-])(?:test|spec)s?[/._-]")
_INTRODUCTION = re.compile(r"(?:in )?this (?:pr|pull request|change|commit|patch|cl|mr),? (?:we |i |will )?", re.I)


class Title(Struct, frozen=True):
    text: str
    tags: tuple[str, ...] = ()
    """The parts of the project that it names in front, outermost first."""
    declared: tuple[str, ...] = ()
    """Its other tags, in lower case: `fix`, `wip`."""
    tickets: tuple[str, ...] = ()
    breaking: bool = False
    markers: tuple[str, ...] = ()
    """Every tag in front as it is written, without its scope. Emoji come last, since a stated type outranks them."""
    rest: str = ""
    """All that follows the tags, where `text` is only its first sentence."""

    @property
    def says_nothing(self) -> bool:
        if "signedoffby" in self.declared:
            return True
        found = re.findall(r"[^\W\d_]+", re.sub(r"\b[0-9a-f]{40}\b", "", self.text.lower()))
        return lexicon.words("empty").issuperset(found) and not re.search(r"\d\.\d", self.text)

    @property
    def is_branch_name(self) -> bool:
        if re.match(r"\S+/[0-9a-f]{40}\b", self.text):
            return True
        return bool(_BRANCH_NAME.fullmatch(self.text)) and not re.search(r"\.[a-z]|^\S+/[A-Z\d]|^./", self.text)


@lru_cache(1 << 12)
def read_title(title: str) -> Title:
    text = " ".join(_MARKDOWN_LINK.sub(itemgetter(1), title[:MAX_READ]).split())
    if front_marks := _FULL_WIDTH_FRONT.match(text):
        text = f"{unicodedata.normalize('NFKC', front_marks[0])} {text[front_marks.end() :].lstrip()}"
    tickets = tuple(re.findall(rf"(?:^|[\[(]|: )({_TICKET})", text)) if "-" in text else ()
    names, labels, emoji, has_bang = list[str](), list[str](), list[str](), False
    while True:
        if match := _EMOJI.match(text):
            emoji.append(match["emoji"])
        elif match := _REFERENCE.match(text):
            pass
        elif match := _BRACKET.match(text):
            label = match[1] or match[2] or match[3]
            names.append(label.partition("(")[0].strip(" !"))
            labels += _parts(label)
        elif match := _CAPITALISED_KIND.match(text) or _KIND_OF_A_BRANCH.match(text):
            names.append(match[1])
            labels.append(match[1])
        elif (match := _PREFIX.match(text) or _LOOSE_PREFIX.match(text)) and _is_prefix(match, bool(labels)):
            names.append(match["name"])
            labels += _parts(match["name"]) + _parts(match["scope"] or "")
            has_bang |= bool(match["bang"]) or "!(" in match[0]
        else:
            break
        text = text[match.end() :]
    labels = [label for label in labels if label and not _is_reference(label)]
    tags = (label.replace("::", "/").replace(":", "/") for label in labels if not is_kind_tag(label))
    # A warning sign may also only illustrate work on warnings.
    signs = _BREAKING_EMOJI if "warn" in text.lower() else _BREAKING_EMOJI | _WARNING_SIGNS
    return Title(
        text=first_sentence(text),
        tags=tuple(dict.fromkeys(tags)),
        declared=tuple(spelling(label) for label in labels if is_kind_tag(label)),
        tickets=tickets,
        breaking=has_bang or bool(signs.intersection(emoji) or _BREAKING_TAGS.intersection(map(spelling, labels))),
        markers=(*names, *emoji),
        rest=text,
    )


@lru_cache(1 << 12)
def spelling(text: str) -> str:
    """What `Tile GPU`, `TileGpu` and `tile:gpu` have in common."""
    return "".join(_SPELLED.findall(text.casefold())).replace("_", "")


@lru_cache(1 << 12)
def is_kind_tag(tag: str) -> bool:
    return spelling(tag) in lexicon.words("not_tags")


def first_sentence(text: str) -> str:
    first = next(sentences(text), "")
    text = first if " " in first and first.count("`") % 2 == 0 else text
    while trailer := _TRAILER.search(text, max(0, len(text) - _LONGEST_TRAILER)):
        if trailer[0] == ":" and _LAST_EMOJI.search(text, max(0, len(text) - _LONGEST_TRAILER)):
            break
        text = text[: trailer.start()].rstrip()
    issues = " #" in text and _ISSUES_AT_THE_END.search(text)
    if issues and issues["word"].lower() not in lexicon.words("fillers"):
        text = text[: issues.end("word")]
    return _LISTED_COMMITS.split(text)[0]


def _is_prefix(match: re.Match[str], after_tags: bool) -> bool:
    """`net: ...` is one, and `Fix error: ...` is the start of a sentence, as is `go:embed` after other tags."""
    name, rest = match["name"], match.string[match.end() :]
    if is_kind_tag(name):
        return True
    if match.re is _LOOSE_PREFIX or not rest or (match[0].endswith(":") and not rest[0].isalpha()):
        return False
    if match[0].endswith(":") and match.string.partition(" ")[0].islower() and after_tags:
        return False
    first, *others = name.split()
    found = lexicon.verb(first)
    if others and others[-1].lower() in lexicon.words("activities"):
        return False
    return not others or not ((found and found[2] != "rare") or lexicon.words("fillers") & {*map(str.lower, others)})


def _parts(label: str) -> list[str]:
    label = label.strip(" :`!")
    if _RUN_ON.fullmatch(label):
        return label.split("-")
    if label.lower().startswith(("feat ", "fix ")) and label.count(" ") == 1:
        return label.split()
    parts = [part.strip(" `") for part in re.split(r",(?![^{]*\})|[()]| & ", label)]
    slashed = re.split(r"[/+& ]", label)
    return slashed if all(map(is_kind_tag, slashed)) and not is_kind_tag(label) else parts


@lru_cache(1 << 12)
def _is_reference(label: str) -> bool:
    return bool(
        _VERSION.fullmatch(label)
        or re.fullmatch(rf"{_TICKET}|{_CLOSING}?{_NUMBER}|(?i:part|pr|step|take|attempt) ?\d.*|\W*", label)
    ) or bool(_NAMES_A_COPY.match(label))


def headline(change: Change, title: str, files: Sequence[FileChange], *, is_sensitive: bool) -> tuple[Title, Headline]:
    """The title that is told, and its headline. The description of a security fix never stands in for its title."""
    read = read_title(_uncut(title, change))
    # A merge from an advisory's fork has no title of its own, and may have been given a line of its description.
    is_a_stray_line = change.advisory_merge and (title.count("`") % 2 == 1 or len(title) > _LONGEST_COMMIT_TITLE)
    is_untitled_fix = is_sensitive and (
        read.text == "Security fix" or is_a_stray_line or read_title(without_advisories(title)).says_nothing
    )
    if not (read.says_nothing or read.is_branch_name or is_untitled_fix):
        return read, Headline(read.text, read.tags)
    if not is_sensitive and (described := _from_description(change)):
        read = replace(read, text=described.text, tags=read.tags or described.tags)
        return read, Headline(read.text, read.tags, described=True)
    text = _from_paths(files, "Fix" if is_untitled_fix else None) if files else read.text or " ".join(title.split())
    return read, Headline(text or "Untitled change", () if is_sensitive else read.tags, vague=True)


def _uncut(title: str, change: Change) -> str:
    """A commit's first sentence may run on into its description, with an ellipsis where GitHub cut it."""
    body = change.body
    if len(title) > _WRAPPED and title.rpartition(" ")[2] in _UNFINISHED and (body[:1].islower() or body[:1] == "`"):
        return " ".join([title, *body[:MAX_READ].partition("\n\n")[0].split()])
    start, dots, end = title.partition("…")
    if not dots or not re.fullmatch(r"\s*(?:\(#\d+\))?", end):
        return title
    if body.startswith("…"):
        return start + body[1:].partition("\n")[0]
    written = "\n".join([body[:2000], *(commit.title[:MAX_READ] for commit in change.branch_commits[:3])])
    whole = re.search(rf"{re.escape(start)}[^…\r\n]+$", written, re.M) if start.strip() else None
    kept = start.split()[:-1] or [start]
    while kept[1:] and kept[-1] in _UNFINISHED:
        kept.pop()
    return whole[0] if whole else f"{' '.join(kept)}…"


def _from_description(change: Change) -> Title | None:
    commits = (commit.title for commit in change.branch_commits[:3])
    for sentence in (*read_description(change.body).sentences[:2], *commits):
        read = read_title(_INTRODUCTION.sub("", sentence, count=1) if _INTRODUCTION.match(sentence) else sentence)
        words = read.text.split()
        readable = 3 <= len(words) <= 25 and not re.search(r"https?:|#\d|[0-9a-f]{12}", read.text)
        if readable and not read.says_nothing and (found := lexicon.verb(words[0])) and found[2] != "rare":
            return read
    return None


def _from_paths(files: Sequence[FileChange], what: str | None) -> str:
    size = what or ("Small change" if sum(file.added + file.deleted for file in files) <= SMALL_LINES else "Change")
    files = [file for file in files if not _TEST.search(file.path)] or files
    names = list(dict.fromkeys(posixpath.basename(file.path) for file in files))
    if len(names) <= 2:
        return f"{size} in {' and '.join(f'`{name}`' for name in names)}"
    if folder := "/".join(posixpath.commonprefix([file.path.split("/")[:-1] for file in files])):
        return f"{size} in `{folder}/`"
    largest = max(files, key=lambda file: file.added + file.deleted)
    return f"{size} in `{posixpath.basename(largest.path)}` and {len(files) - 1} other files"
