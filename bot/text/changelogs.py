"""The entries of a changelog in Markdown or reStructuredText, and their words without links and credits."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import filterfalse, pairwise, takewhile

from msgspec import Struct
from msgspec.structs import replace

from bot.text import lexicon
from bot.text.descriptions import advisories_in, sentences, without_advisories
from bot.text.lexicon import wording
from bot.text.markdown_blocks import CODE_SPAN, Block, plain_line, read_blocks

MAX_ENTRIES = 400
MAX_READ = 4_000_000
MAX_PARSED = 1_200_000
MAX_PARSED_LINES = 20_000
_LONGEST_GROUP_NAME = 4
_RELEASES_IN_PROGRESS = 5
_ENOUGH_TO_RECOGNISE = 70
_NAMES = lexicon.read_table("words")["changelogs"].split()
_SUFFIXES = ("md", "rst", "markdown", "txt", "adoc", "")
_OTHER_NOTATION = re.compile(
    r"^(?:(?:(?P<over>[-=~^*+#])(?P=over){2,200}\n ?)?(?P<title>(?![-*+#]+ |```|~~~)\S.{0,200}+)\n"
    r"(?P<line>(?P<mark>[-=~^*+#\"'])(?P=mark){2,200}) {0,9}$"
    r"|(?:={2,6}|\.\. changelog::(?:\n {1,8}:version:)?) (?P<directive>.{1,200})$| {0,8}(?:\.\. change::"
    r"|•) (?P<entry>.*\n)(?: {1,16}:\w{1,20}:.*\n)*)",
    re.M,
)
CHANGE_DIRECTIVE = re.compile(r"^ {0,8}\.\. change::\n(?P<fields>(?: {1,16}:\w{1,20}:.*\n){0,9})\s{0,20}", re.M)
_POSSIBLE_RELEASE = re.compile(r"^(?:#{1,6} |\*\*|(?=v?\d|Version |Release ))(?P<title>.{1,300})$", re.M)
_RELEASE = re.compile(
    r"[\W_]{0,6}(?:(?P<name>(?:[\w@/.'-]{1,40}:? ){1,4}?|[\w@/.-]{1,40}[@-])[\[`(]?)??[vV]?"
    r"(?P<version>\d{1,4}(?:\.\d{1,8}){1,3}(?:[-.+]?[a-zA-Z][\w.]{0,20})?)(?!\w|\.\S)(?P<rest>.*)"
)
_TWIN_VERSION = re.compile(r"/v(\d{1,4}\.\d{1,8}\.\d{1,8})")
"""As in `v1.5.0/v0.99.0`, which releases stable and unstable packages together."""
_LEADING_DATE = re.compile(r"^(?:\d{4}[-./]\d\d[-./]\d\d|\d\d? \w{3,9},? \d{4})[,:] (?=.*\d\.\d)")
_GOES_ON_IN_WORDS = re.compile(r" (?!released|on |was )[a-z]")
_UNRELEASED = re.compile(
    r"unreleased|not yet released|in development|^\W*(?:upcoming|next|dev\w*)(?: release| version)?\W*$"
    r"|/compare/([^\s)]{1,100})\.\.\.\1\)",
    re.I,
)
"""A generator that is run before the version is raised heads later work with the last release's number."""
_CITED = re.compile(r"(?:(?<!\w)#|/(?:pull|issues)/|[:{](?:pr|issue)[:}]`)(\d{1,9})")
_ADVISORY_ROLE = re.compile(r":(cve|ghsa):`(?:CVE-|GHSA-)?([\w-]{6,20})`", re.I)
_SECURITY_RELEASE = re.compile(
    r"\bThis (?:\w+ )?(?:release|version|is a)\b(?!.*\bno\b).{0,60}(?:security (?:release|fix|issue)|vulnerabilit).*"
)
_YANKED = re.compile(
    r"(?:\bthis (?:release|version)|\d(?: release)?)(?: of \S{1,40})? (?:was|has been) \W{0,2}yanked\b"
    r"|do not use this (?:release|version)",
    re.I,
)
_MARKED_AS_YANKED = re.compile(r"[\[(]yanked[\])]|yanked on \d", re.I)
_TELLS_OF_NOTHING = re.compile(r"<.*>$|no breaking changes\.", re.I)
_NO_FEATURE = wording("no_feature")
_WARNS = re.compile(
    r"(?:💥 ?)?(?:breaking|security|deprecat|removed|removals|upgrading|(?:urgent )?upgrade notes"
    r"|upgrade considerations.*|actions? required.*)\w*(?: \w+)?",
    re.I,
)
_ANNOUNCES = re.compile(r"highlights|what.s new|(?:new |major |key )?features", re.I)
_THANKS = re.compile(r"thank|acknowl|(?:^|new )contributors|sponsor", re.I)
_BRACKETS_AT_THE_END = re.compile(
    r" \((?![^()]{0,200}(?:CVE-|GHSA-|(?i:secur|breaking)))(?:[^()`#]|\([^()]{1,40}\)){1,200}\)$"
    r"|(?<=\)) -- [\w .'-]{1,40}$"
)
_LINE_OF_CONTENTS = re.compile(r' {0,16}[-*] (?:<a href="#[^<]{0,300}</a>|\[[^\]]{0,200}\]\(#[\w-]{0,200}\))')
_ONLY_A_LINK = re.compile(r"(?!\W*(?:CVE|GHSA)-)\S+://\S+")
_ONLY_AN_ASIDE = re.compile(r"[_*]{0,2}\([^()]{1,200}\)[_*.]{0,3}")
_FEWEST_OF_A_HABIT = 5
_NAMES_A_KIND = re.compile(r"break|secur|deprec|remov|fix|feature|add|chang|improve|enhanc|\bdoc|contrib|other", re.I)
_NUMBERING = re.compile(r"^\d{1,2}[.)] ")
_STORY = "Highlights: "
_END = Block("heading", "")
_LEVEL_OF_A_LABEL = 7
_MOST_INDENTATIONS = 4
_LABEL = re.compile(r"\*\*[^*]{1,80}\*\*:?|[^.:\n]{1,60}:")
LONGEST_ENTRY = 1500
_FEWEST_WORDS_IN_A_TITLE = 3
_LONGEST_TITLE = 300
_BOLD_TITLE = re.compile(r"\*\*(?P<title>[^*]{1,160}?)(?:[.:]\*\*|\*\*(?:[.:]| [-–—])) ")
_SCOPE = re.compile(r"^`[^`]{1,80}`: ")
_LINK = re.compile(r"\[((?:[^\[\]]|\[bot\])*)\](?:\([^)\s]*\)|\[[^\]]*\])")
_LINKED_ACCOUNT = re.compile(
    r" \[@\[[\w-]{1,40}\[bot\]\S{1,300}|(?<=\d) \[[\w-]{1,40}\]\(https://github\.com/[\w-]{1,40}/?\)"
)
_ASCII_ENTITY = re.compile(r"&#(3[3-9]|[4-9][0-9]);")
_ESCAPE = re.compile(rf"{CODE_SPAN}|\\(?P<escaped>[\[\]()#_*<>~.,:;'\"+=&!?@|-])")
_NUMBER = r"(?:(?:PR |[Ii]ssue )?(?:[\w/-]{0,80}[a-z\d]|GH)?#\d+|(?:GH-|PR )\d+)"
_COMMIT = r"`?(?=[a-f]{0,39}\d)[0-9a-f]{7,40}`?"
_LOGIN = r"@[\w-]+(?:\[bot\])?"
_ONE_REFERENCE = rf"\[?(?:{_NUMBER}|{_COMMIT}|{_LOGIN})\]?"
_ONE_ROLE = r"[{:](?:[\w-]*issue|pr|pull|bug|tickets?|user|ghsa)[}:]`[^`]*`"
_ROLES = rf"{_ONE_ROLE}(?:(?:,? and |, | ){_ONE_ROLE}){{0,20}}"
_BRACKETED = rf"\((?:{_ONE_REFERENCE}[,; ]*(?:by |and |in )?)+\)"
_FURTHER_CREDIT = rf"{_ONE_REFERENCE}|{_BRACKETED}|\([\w@\[\], .-]{{1,80}}\)|\[[\w-]{{1,30}}\]"
_CREDITS = re.compile(
    rf" (?:- )?(?:(?:in )?\[?{_NUMBER}\]?|{_BRACKETED}|(?:[Bb]y|thanks to) {_LOGIN})"
    rf"(?:,? (?:and |in |by |- )?(?:{_FURTHER_CREDIT})){{0,20}}+"
    r"(?=[.;]?$|[.;] |(?P<goes_on> (?!Thanks \S+ - )[A-Z][a-z]))"
)
"""A number or an author, and whatever labels and names follow it to the end of the sentence."""
_REFERENCE = re.compile(
    rf" ?{_BRACKETED}| \({_ONE_REFERENCE}[;,] thanks [^()]{{1,100}}\)| by {_LOGIN}(?: in [^\s;]+)?"
    rf"|(?: (?:--? )?by| in)? ?(?:\({_ROLES}\)|{_ROLES})"
    rf"|^(?:{_ONE_REFERENCE}(?:[:,]|,? and(?= #))? )+(?:Thanks \S+ - )?|(?: {_ONE_REFERENCE},?)+$"
)
_RST_LINK = re.compile(r"`([^`<>]{1,200}) <https?://[^`<>]{1,300}>`__?")
_ROLE_TARGET = re.compile(r"(?<=[:}]`)([^`<>]{1,200}) <[\w.:/ -]{1,200}>(?=`)")
_PROSE_ROLE = re.compile(r"[:{](?:ref|doc|term)[:}]`([^`]{1,200} [^`]{1,200})`")
_EMPHASIS = re.compile(
    rf"{CODE_SPAN}|(?<![\w*_])(?P<mark>[*_])"
    r"(?P<words>[a-zA-Z](?:[^*_`]|(?<=[a-z])_(?=[a-z])){0,200}(?<! ))(?P=mark)(?![\w*])"
    r"|(?<![\w`.])(?P<target>[a-zA-Z]{2,30})_(?= )"
)
_ROLE_NAME = re.compile(r"(?<!`)(?:\{[\w:-]+\}|(?::[\w+-]+)+:)`[~!]?(?:\.(?=[A-Z]))?")
_STANDARD = re.compile(r":(rfc|pep):`(\d{1,5})[^`]{0,60}`", re.I)
_ASIDE = re.compile(
    r" \((?:#\d+[;,] ){0,9}PR by @[^()]{1,120}\)|"
    r" \*Related [\w ]{1,60}:\*.*| Submitted by @[\w-]{1,40} \(See #\d+\)|"
    r" `[^`<>]{1,60}`_(?=\.?$)| \([^()]{1,80}, (?:PR |#)\d+\)| ?<!--[^<>]{0,200}-->| \(`?GHSA-[\w-]{14}`?\)"
    r"|,? (?:refer to|see) \S{1,200}/advisories/[\w-]{1,30}>?(?: for more details)?"
    r"|(?: in)? [(<]?https?://[\w./-]{1,200}/(?:pull|issues|commit)/\w{1,40}[)>]?"
)
_PROVENANCE = re.compile(
    r"^(?:Fix|Bugfix|Enh|Enhancement|Chg|Change|Sec|Security) #\d+: |^\d{4,6}: "
    r"|^(?:#\d*:? )?\*: |^#: |^⚠\ufe0f? (?=Fix)|\*breaking :warning:\* | ?\{smaller\}`[^`]{0,80}`"
    rf"|^{_COMMIT} ?{_BRACKETED} "
    r"|(?<=\.) [0-9a-f]{7} .{1,300} on \d{4}-\d\d-\d\d\b.*"
    r"|^due to `?[0-9a-f]{7,40}`? - | \*\(.*\)\*:?| commit #?[0-9a-f]{7,40}\b"
)
_EMPHASISED_SCOPE = re.compile(r"^\*(\([^()]{1,60}\))\*")
_BOLD_MARK = re.compile(r"\*\*?((?i:BREAKING(?: CHANGES?)?))\*\*?(?![:*])|^(BREAKING(?: CHANGES?)?)(?= )")
_LOOSE_END = re.compile(
    r"(?:,? including|,? as follows|[,;] (?:see|(?:re)?solves?|closes?|fixes)| --|(?<=\w)!)?[\s.:,;]*$"
)
_DOUBLED_STOP = re.compile(r"(?<!\.)\.\.(?= |$)")


class ChangelogEntry(Struct, frozen=True):
    version: str
    """As its release's heading writes it, without a `v`. Empty when it is unreleased or unknown."""
    heading: str
    text: str
    """On one line, with its links and references."""
    is_story: bool = False
    """Whether it is a heading with its first paragraph, and no entry of a list."""


def find_changelog(paths: Iterable[str]) -> str | None:
    """The likeliest changelog among the files of the root, `docs/` and `doc/`."""
    ranked = []
    for path in paths:
        stem, _, suffix = page_name(path).lower().partition(".")
        if stem in _NAMES and suffix in _SUFFIXES:
            ranked.append((path.count("/"), _NAMES.index(stem), _SUFFIXES.index(suffix), path))
    return min(ranked)[-1] if ranked else None


def page_name(path: str) -> str:
    """An index bears its folder's."""
    return re.sub(r"/_?index(?=\.\w+$)", "", path).rpartition("/")[2]


def read_changelog(text: str) -> tuple[ChangelogEntry, ...]:
    """Every list entry, from the top, as far as `MAX_PARSED` and `MAX_PARSED_LINES` reach."""
    return tuple(_entries(_releases(text)))


def entries_of_version(text: str, version: str) -> tuple[ChangelogEntry, ...]:
    return tuple(_entries(each for each in _releases(text) if version in each[0].split("/")))


def versions_in(text: str) -> list[str]:
    """Those that have a section, from the top."""
    return [each for version, _ in _releases(text) for each in version.split("/")]


def added_entries(before: str, after: str) -> tuple[str, ...]:
    """The list entries that only `after` has, each on one line as `[Heading] text`, or `text` under no heading.

    Entries are compared by their words, so one that was rewrapped or moved under a new version is not new.
    """
    old, new = _releases(before), _releases(after)
    unchanged = set(old) & set(new)
    known = Counter(_words(entry.text) for entry in _entries(each for each in old if each not in unchanged))
    # Below the newest releases, a changed line is a correction.
    corrected = dict(old[_RELEASES_IN_PROGRESS:]).keys() - dict(old[:_RELEASES_IN_PROGRESS])
    added = []
    for entry in _entries(each for each in new if each not in unchanged and each[0] not in corrected):
        known[_words(entry.text)] -= 1
        if known[_words(entry.text)] < 0:
            added.append(joined_entry(entry))
    return tuple(added[:MAX_ENTRIES])


def joined_entry(entry: ChangelogEntry) -> str:
    return f"[{entry.heading}] {entry.text}" if entry.heading else entry.text


def split_entry(entry: str) -> tuple[str, str]:
    """The heading and the text of one of `added_entries`."""
    match = re.fullmatch(r"\[([^\]]*)\] (.*)", entry, re.S)
    return (match[1], match[2]) if match else ("", entry)


def without_scope(text: str) -> str:
    """A generator may put the part of the project in front of what a news fragment says."""
    return _SCOPE.sub("", text)


def _words(text: str) -> str:
    """Its start is enough, and stays when an entry is corrected or gains a detail."""
    return "".join(re.findall(r"\w+", text[: 3 * _ENOUGH_TO_RECOGNISE].lower()))[:_ENOUGH_TO_RECOGNISE]


@lru_cache(4)
def _releases(text: str) -> list[tuple[str, str]]:
    """Each release's version and its Markdown. Cutting first lets the parser skip what it has read before."""
    lines = text[:MAX_READ].removeprefix("\ufeff").replace("\xa0", " ").splitlines()
    text = "\n".join(filterfalse(_LINE_OF_CONTENTS.fullmatch, lines)) + "\n"
    text = CHANGE_DIRECTIVE.sub("- ", text) if ".. change::" in text else text
    text = _OTHER_NOTATION.sub(partial(_as_markdown, []), text)
    text = _ADVISORY_ROLE.sub(lambda found: f"({found[1].upper()}-{found[2]})", text)
    releases = []
    version = mark = ""
    start = 0
    for line in _POSSIBLE_RELEASE.finditer(text):
        is_heading = line[0].startswith("#")
        if not is_heading and text[max(0, line.start() - 2) : line.start()].strip("\n"):
            continue
        following = _version_in(line["title"])
        if following or (following == "" and is_heading):
            releases.append((version, mark + text[start : line.start()]))
            version = following
            mark = "\nThis release was yanked.\n" if _MARKED_AS_YANKED.search(line["title"]) else ""
            start = line.end()
    return [*releases, (version, mark + text[start:])]


def _as_markdown(styles: list[tuple[str, str]], found: re.Match[str]) -> str:
    """In reStructuredText, the order in which the `styles` of heading first appear gives their levels."""
    if found["entry"]:
        return f"- {found['entry']}"
    opens_fence = found["mark"] == "~" and len(found["line"]) < min(len(found["title"]), len("~~~~~"))
    if opens_fence or found["directive"]:
        return found[0] if opens_fence else f"## {found['directive']}"
    if (style := (found["over"], found["mark"])) not in styles:
        styles.append(style)
    return f"{'#' * min(styles.index(style) + 2, _LEVEL_OF_A_LABEL - 1)} {found['title']}"


@lru_cache(1 << 12)
def _version_in(heading: str) -> str | None:
    """None unless it is a release's heading, as `Python 3.12 support` is not."""
    if _UNRELEASED.search(heading):
        return ""
    found = _RELEASE.match(_LEADING_DATE.sub("", heading.removeprefix("<small>")))
    if not found or _GOES_ON_IN_WORDS.match(found["rest"]):
        return None
    name = (found["name"] or "version").lower()
    is_dated = re.search(r"\b(?:19|20)\d\d\b", heading)
    is_plain = re.search(r"version|release|changes|new in", name) or (
        found["version"].count(".") > 1 and " " not in name.strip()
    )
    twin = _TWIN_VERSION.match(found["rest"])
    return found["version"] + (f"/{twin[1]}" if twin else "") if is_dated or is_plain else None


def _entries(releases: Iterable[tuple[str, str]]) -> Iterator[ChangelogEntry]:
    characters_left = MAX_PARSED
    lines_left = MAX_PARSED_LINES
    for version, text in releases:
        if characters_left <= 0 or lines_left <= 0:
            return
        lines = text[:characters_left].split("\n", lines_left)[:lines_left]
        characters_left -= len(text)
        lines_left -= len(lines)
        yield from _release_entries(version, "\n".join(lines))


@lru_cache(1 << 8)
def _release_entries(version: str, text: str) -> tuple[ChangelogEntry, ...]:
    blocks = list(_without_examples(read_blocks(text, indentations=_MOST_INDENTATIONS)))
    entries: list[ChangelogEntry] = []
    for heading, opener, under in _sections(blocks):
        opens_with_prose = opener.text and under and not under[0].list_depth
        story = _prose_entries(version, heading, opener, under) if opens_with_prose else []
        listed = [] if _THANKS.search(heading) else _list_entries(version, heading.removeprefix(_STORY), under)
        # In the account of one change, a list that cites nothing holds its details.
        is_one_change = story and len(opener.text.split()) > _LONGEST_GROUP_NAME
        entries += [*story, *(each for each in listed if not is_one_change or _CITED.search(each.text))]
    entries = _without_signatures([each for each in entries if not _ONLY_A_LINK.fullmatch(each.text)])
    says_so = ("secur" in f"{each.heading} {each.text[:20]}".lower() or advisories_in(each.text) for each in entries)
    security = [] if any(says_so) else [found[0] for found in _in_preface(blocks, _SECURITY_RELEASE)]
    yanked = [found.string for found in _in_preface(blocks, _YANKED)]
    return (
        *(ChangelogEntry(version, "Security", text) for text in security[:1]),
        *(ChangelogEntry(version, "Upgrade notes", text) for text in yanked[-1:]),
        *entries,
    )


def _without_signatures(entries: list[ChangelogEntry]) -> list[ChangelogEntry]:
    """Where most entries end in brackets that cite nothing, those name their authors."""
    signed = sum(bool(_BRACKETS_AT_THE_END.search(each.text[-250:])) for each in entries)
    if signed < max(_FEWEST_OF_A_HABIT, 0.8 * len(entries)):
        return entries
    return [replace(each, text=_BRACKETS_AT_THE_END.sub("", each.text[:LONGEST_ENTRY])) for each in entries]


def _sections(blocks: Sequence[Block]) -> list[tuple[str, Block, list[Block]]]:
    """Each heading or label in plain words and as written, with the blocks under it."""
    sections: list[tuple[str, Block, list[Block]]] = [("", Block("paragraph", ""), [])]
    above: dict[int, str] = {}
    for block, following in pairwise([*blocks, _END]):
        is_label = following.opens_entry and _LABEL.fullmatch(block.text) and (not sections[-1][0] or _is_short(block))
        is_warning = block.text.startswith("**") and _WARNS.fullmatch(block.text.strip("*:"))
        if not block.list_depth and (block.kind == "heading" or is_label or is_warning):
            sections.append((_under(above, block), block, []))
        elif block.list_depth or not _ONLY_AN_ASIDE.fullmatch(block.text):
            sections[-1][2].append(block)
    return sections


def _list_entries(version: str, heading: str, blocks: Sequence[Block]) -> list[ChangelogEntry]:
    """A short item with a list under it names a group. Any other nested item mostly says more of the one above it."""
    entries: list[ChangelogEntry] = []
    group = ""
    entry_depth = 0
    is_listing = False
    for block, following in pairwise([*blocks, _END]):
        text = " ".join(block.text.split())
        is_nested = 0 < entry_depth < block.list_depth
        is_member = is_nested and is_listing and block.opens_entry
        if block.opens_entry and not is_nested and following.list_depth > block.list_depth and _is_short(block):
            group = _plain(text) if block.list_depth == 1 else group
            entry_depth = 0
        elif block.opens_entry and not is_member and (not is_nested or _stands_apart(text, entries[-1])):
            group = group if block.list_depth > 1 else ""
            entry_depth = block.list_depth
            entries.append(ChangelogEntry(version, _within(heading, group), text))
        elif block.list_depth and entry_depth and len(entries[-1].text) < LONGEST_ENTRY:
            entries[-1] = replace(entries[-1], text=_continued(entries[-1].text, text, is_member=is_member))
        is_listing = is_member or text.endswith(":")
    return entries


def _within(heading: str, group: str) -> str:
    must_be_kept = _WARNS.match(heading) or heading.lower() in ("fixed", "fixes", "bug fixes")
    return f"{heading} {group}" if group and must_be_kept and not _NAMES_A_KIND.search(group) else group or heading


def _stands_apart(nested: str, above: ChangelogEntry) -> bool:
    """Whether it cites a change of its own. Under a warning or a whole sentence, it is a detail all the same."""
    is_detail = _WARNS.match(above.heading) or plain_text(above.text).endswith(".")
    return not is_detail and not set(_CITED.findall(nested)) <= set(_CITED.findall(above.text))


def _continued(entry: str, text: str, *, is_member: bool) -> str:
    """`These options are gone:` and the list under it are one sentence. A paragraph often says why, or what to do."""
    if is_member:
        return f"{entry} {text}" if entry.endswith(":") else f"{entry.rstrip('.')}; {text}"
    if text.startswith("_") and text.endswith("._"):
        text = text[1:-1]
    stop = "" if entry.rstrip("*").endswith((".", ":", "!", "?", "-->")) else "."
    return f"{entry}{stop} {text}"


def _prose_entries(version: str, under: str, heading: Block, blocks: Sequence[Block]) -> list[ChangelogEntry]:
    """The paragraph after a heading, where it is a warning or tells of a feature, and does not only open a list."""
    name = _NUMBERING.sub("", plain_text(plain_line(heading.text))).rstrip(".:")
    text = " ".join(blocks[0].text.split())
    if _TELLS_OF_NOTHING.match(text):
        return []
    if _WARNS.match(under):
        titled = f"{name}: {text}" if _is_short(heading) else f"**{name}.** {text}"
        opens_a_list = any(block.opens_entry for block in blocks[1:2]) or text.endswith(":")
        text = text if _WARNS.fullmatch(_plain(without_advisories(name))) else titled
        return [] if opens_a_list else [ChangelogEntry(version, under, text, is_story=True)]
    is_a_story = text.endswith(".") and not _is_short(blocks[0])
    is_named_feature = under and is_a_story and not (_NAMES_A_KIND.search(under) or _NO_FEATURE.search(under))
    is_feature = is_named_feature or (under.startswith(_STORY) and not advisories_in(name))
    return [ChangelogEntry(version, "Highlights", f"**{name}.** {text}", is_story=True)] if is_feature else []


def _in_preface(blocks: Sequence[Block], saying: re.Pattern[str]) -> Iterator[re.Match[str]]:
    """Notes may open with a sentence on the release as a whole."""
    preface = takewhile(lambda block: block.kind == "paragraph" and not block.list_depth, blocks)
    said = (text for block in preface for text in sentences(" ".join(block.text.split())))
    return filter(None, map(saying.search, said))


def _without_examples(blocks: Iterable[Block]) -> Iterator[Block]:
    """A sentence that introduced an example ends there, or it would run on into the paragraph after the example."""
    for block, following in pairwise([*blocks, _END]):
        if following.kind == "fence" and block.kind == "paragraph" and block.text.endswith(":"):
            yield replace(block, text=f"{block.text[:-1]}.")
        elif block.kind != "fence":
            yield block


def _under(above: dict[int, str], heading: Block) -> str:
    """`Storage`, under `Breaking changes`, is `Breaking changes Storage`. It keeps the headings `above` by level."""
    level = heading.level or _LEVEL_OF_A_LABEL
    name = above[level] = _plain(heading.text)
    for lower in [each for each in above if each > level]:
        del above[lower]
    parents = [text for each, text in above.items() if each < level]
    if "dependencies" in map(str.lower, parents) and "secur" not in name.lower():
        return "Dependencies"
    warnings = list(filter(_WARNS.fullmatch, parents))
    if heading.level and warnings and not (_NAMES_A_KIND.search(name) and len(name.split()) < _LONGEST_GROUP_NAME):
        return f"{warnings[-1]} {name}"
    is_announced = heading.level and parents and _ANNOUNCES.fullmatch(parents[-1]) and not _WARNS.match(name)
    return f"{_STORY}{name}" if is_announced else name


def _is_short(block: Block) -> bool:
    words = block.text.split()
    return len(words) <= _LONGEST_GROUP_NAME and lexicon.words("auxiliaries").isdisjoint(words)


def _plain(heading: str) -> str:
    words = " ".join(re.findall(r"[\w'/💥-]+", plain_line(heading[:300]).replace(":boom:", "💥")))
    return "" if words.lower().replace(" ", "") in _NAMES else words


@lru_cache(1 << 12)
def plain_text(text: str) -> str:
    """An entry without links, references, credits or Sphinx roles. Code keeps its backticks."""
    text = _ROLE_TARGET.sub(r"\1", _RST_LINK.sub(r"\1", text[:LONGEST_ENTRY]))
    text = _STANDARD.sub(lambda found: f"{found[1].upper()} {found[2]}", text)
    text = _ESCAPE.sub(lambda found: found["escaped"] or found[0], text)
    text = _PROVENANCE.sub("", _ASIDE.sub("", _LINK.sub(r"\1", _LINKED_ACCOUNT.sub("", text)))).strip()
    text = _ASCII_ENTITY.sub(lambda found: chr(int(found[1])), text)
    text = _BOLD_MARK.sub(r"[\1\2]", _EMPHASISED_SCOPE.sub(r"\1", text))
    text = _REFERENCE.sub("", _CREDITS.sub(lambda found: "." if found["goes_on"] else "", text))
    text = _ROLE_NAME.sub("`", _PROSE_ROLE.sub(r"\1", text).replace("``", "`").replace("**", ""))
    text = _EMPHASIS.sub(lambda found: found["words"] or found["target"] or found[0], text)
    return _DOUBLED_STOP.sub(".", " ".join(text.split()))


@lru_cache(1 << 12)
def plain_entry(text: str) -> str:
    """The first sentence of an entry's plain text, without its closing mark."""
    first = next(sentences(plain_text(text)), "")
    return _LOOSE_END.sub("", first).lstrip(":- ")


def title_and_sentences(text: str) -> tuple[str, tuple[str, ...]]:
    """An entry's bold opening or else its first sentence, and the sentences that follow."""
    bold = _BOLD_TITLE.match(text)
    if bold and len(bold["title"].split()) >= _FEWEST_WORDS_IN_A_TITLE:
        title = plain_entry(bold["title"])
        rest = tuple(sentences(plain_text(text[bold.end() :])))
        is_label = ":" in bold[0] and len(title.split()) <= _LONGEST_GROUP_NAME
        if rest and (is_label or rest[0][:1].islower()) and len(title) + len(rest[0]) <= _LONGEST_TITLE:
            return f"{title}: {rest[0].rstrip('.:')}", rest[1:]
        return title, rest
    return plain_entry(text), tuple(sentences(plain_text(text)))[1:]
