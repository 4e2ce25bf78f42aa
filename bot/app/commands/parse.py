"""Reads the commands in a comment."""

import asyncio
import re
import tomllib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from markdown_it import MarkdownIt

from bot.app.commands.grammar import READERS, Command, Misread
from bot.app.commands.plain_words import ADDRESSED, SPOKEN_OF
from bot.config.fixed_words import STYLES, Vocabulary
from bot.domain.github_records import Comment
from bot.github.auth import Authenticator
from bot.render.markdown_escaping import code, escape

MAX_COMMANDS = 20
MAX_LINE = 8000
SEE_HELP = "`/digest help` lists the commands."

_UNDERSTOOD = "I took that as:\n\n```text"
_SHOWN = 200
_VERBS = tomllib.loads(Path(__file__).with_name("verbs.toml").read_text("utf-8"))
_NAMES: Vocabulary[str] = Vocabulary({name: verb.get("also", ()) for name, verb in _VERBS.items()})
_VERB = re.compile(r"(?:please\s+)?(opt\s+(?:in|out)\b|[^\s#:]*):?\s*", re.IGNORECASE)
_APPENDED = re.compile(r">|--$|Sent from my |On .{1,200} wrote:$")
_READS_AS_A_SENTENCE = re.compile(
    r"always|ask|because|reason|note that|help \w+ \w|re(?:write|run|fresh) \w|regenerate (?:this|it),|rename"
    r"|retitle \S+ (?:to|as) |.*\?",
    re.I,
)
"""After a mention, these would pass for a command with a text."""
_NOT_ADDRESSED = re.compile(r'"[^"\n]{0,300}"|“[^“”\n]{0,300}”|<(code|kbd)>[^<]*')
_SPOKEN_OF = re.compile(r"\b(?:the|a|ping) \0|\w,? \0 (?:posts|posted|says|said|wrote|is not)\b|\bnot asking you \0")
"""With NUL in place of the mention."""
UNSURE = "/digest unsure"
"""Begins the line that stands for plain words which were not understood for certain."""
# The inline rules take quadratic time on hostile text, and each level of lists and quotations reads its lines again.
_MARKDOWN = MarkdownIt("commonmark", {"maxNesting": 10}).disable(["inline", "text_join", "reference"])
_MARKDOWN.parse("first use")  # sets it up, which two threads must not do at once
_BLOCKS = ("blockquote", "pre")
_NOT_SAID = (*_BLOCKS, "code", "kbd")
_INLINE = re.compile(
    r"\\[`<\\]|(?<!`)(?P<ticks>`{1,5})(?!`).*?(?<!`)(?P=ticks)(?!`)|<!--.*?(?:-->|\Z)"
    r"|\]\([^()]{0,1000}+\)|<(?P<closing>/?)(?P<tag>[a-zA-Z]\w*+)[^<>]*+>|(?P<line_break>\n)",
    re.DOTALL,
)
# Some mail programs append the message being answered without marking it as a quote.
_MAIL_HISTORY = re.compile(
    r"^(-{2,}+ ?(Original|Forwarded) Message ?-{2,}|_{20,}+\n++\S+: |From: .++\n(Sent|Date): )", re.I | re.M
)


async def commands_in(identity: Authenticator, comment: Comment) -> list[Command]:
    """Those that its plain words were understood as come first."""
    commands = await asyncio.to_thread(parse_comment, comment.body, await identity.slug())
    understood = understood_in(comment.body)[:MAX_COMMANDS]
    return [*(_read_line(line, _opening(None)) for line in understood), *commands]


def as_understood(lines: Sequence[str]) -> str:
    """How a reply begins that carries out plain words. A new database reads the commands from there."""
    return "\n".join([_UNDERSTOOD, *lines, "```"])


def understood_in(text: str) -> list[str]:
    return text.removeprefix(_UNDERSTOOD).partition("\n```")[0].split("\n")[1:] if text.startswith(_UNDERSTOOD) else []


def with_understood(comment: Comment, lines: Sequence[str]) -> Comment:
    return replace(comment, body=f"{as_understood(lines)}\n\n{comment.body}")


def parse_comment(body: str | None, slug: str | None) -> list[Command]:
    """The comment's commands in order, with a `mistake` for each line that could not be understood."""
    lines = _lines_of(body or "")
    opening = _opening(slug)
    candidates = {index for index, line in enumerate(lines) if opening.match(line)}
    mention = re.compile(rf"(?<![\w/@-])@{re.escape(slug)}(?:\[bot\])?(?![\w/-])[:,]?" if slug else "(?!)", re.I)
    ordinary = list(_ordinary_lines("\n".join(lines))) if candidates or mention.search(body or "") else []
    indexes = [index for index in ordinary if index in candidates]
    if len(indexes) > MAX_COMMANDS:
        problem = f"A comment can hold at most {MAX_COMMANDS} commands, so none of these was carried out."
        return [_mistake(lines[indexes[MAX_COMMANDS]], problem)]

    commands: list[Command] = []
    prose = {index: lines[index] for index in ordinary}
    is_asked = False
    for index in indexes:
        read = _read_line(lines[index], opening)
        if read.verb == "plain":
            prose[index], is_asked = read.text, True
            continue
        del prose[index]
        if read.verb == "note":
            below = _further_lines(lines, index, candidates, past_blank_lines=bool(read.text))
            read = _read_line("\n".join([lines[index], *below]), opening)
            prose = {at: line for at, line in prose.items() if not index < at <= index + len(below)}
        commands.append(read)
    text = "\n".join(prose.values())
    if is_asked or mention.search(_NOT_ADDRESSED.sub(" ", _INLINE.sub(" ", text))):
        opening_words = SPOKEN_OF * (not is_asked and bool(_SPOKEN_OF.search(mention.sub("\0", text))))
        said = _INLINE.sub(lambda found: "" if found["tag"] or found[0].startswith("<!--") else found[0], text)
        commands.append(Command("plain", text=opening_words + mention.sub("", said).strip()))
    return commands


def _further_lines(lines: Sequence[str], index: int, commands: Collection[int], *, past_blank_lines: bool) -> list[str]:
    """The rest of a note: up to the next command, or to what an e-mail program appends."""
    further = []
    for number in range(index + 1, len(lines)):
        line = lines[number].strip()
        if number in commands or _APPENDED.match(line) or not (line or past_blank_lines):
            break
        further.append(line)
    return further


def _opening(slug: str | None) -> re.Pattern[str]:
    mention = rf"|@{re.escape(slug)}(?:\[bot\])?(?:[:,]?\s+/digest)?" if slug else ""
    return re.compile(
        rf"\s*(?:/ ?digest{mention}|(?P<misspelt>/(?=.{{1,3}}g)d[digest]{{4,6}}|/digestbot))[:,]?(?:\s+|$)",
        re.IGNORECASE,
    )


def _read_line(line: str, opening: re.Pattern[str]) -> Command:
    if len(line) > MAX_LINE:
        return _mistake(line, f"The line is longer than {MAX_LINE:,} characters.")
    if not (start := opening.match(line)) or start["misspelt"]:
        return _mistake(line, "Commands start with /digest.", start and line[start.end() :])
    if line.startswith(UNSURE):
        return Command("unsure", text=_shortened(line.removeprefix(UNSURE)))
    rest = line[start.end() :]
    _, word, arguments = _VERB.split(rest.strip(), maxsplit=1)
    word = word.rstrip(".,!")
    if not word and not arguments:
        return Command("help")
    name, is_mention = _NAMES.find(word), "/" not in start[0]
    if not (name or is_mention) and (meant := _nearest(word, arguments)):
        return _mistake(line, "There is no such command.", meant)
    if not name or (is_mention and _READS_AS_A_SENTENCE.match(rest)):
        return Command("plain", text=ADDRESSED + rest)
    try:
        return READERS[name](arguments)
    except Misread as misread:
        if is_mention:
            return Command("plain", text=ADDRESSED + rest)
        return _mistake(line, misread.problem, misread.meant or _VERBS[name]["example"])


def _nearest(word: str, arguments: str) -> str | None:
    whole = f"{word} {arguments}"
    if _fits("month", whole):
        return f"month {whole}"
    if STYLES.find(word):
        return f"regenerate {whole}"
    name = _NAMES.nearest(word, cutoff=0.75)
    if name and _fits(name, arguments):
        return f"{name} {arguments}"
    return str(_VERBS[name]["example"]) if name and not arguments else None


def _fits(name: str, arguments: str) -> bool:
    try:
        return len(arguments) <= _SHOWN and bool(READERS[name](arguments))
    except Misread:
        return False


def _mistake(line: str, problem: str, meant: str | None = None) -> Command:
    advice = f"Try {code(_shortened(f'/digest {meant}'))}." if meant else SEE_HELP
    return Command("mistake", text=f"I could not follow {code(_shortened(line))}. {escape(problem)} {advice}")


def _shortened(text: str) -> str:
    return text.strip() if len(text) <= 2 * _SHOWN else f"{text[: 2 * _SHOWN].strip()}…"


def _lines_of(body: str) -> list[str]:
    text = re.sub(r"\r\n?", "\n", body.removeprefix("\ufeff"))
    history = _MAIL_HISTORY.search(text)
    return text[: history.start() if history else None].split("\n")


def _ordinary_lines(text: str) -> Iterator[int]:
    inside: Counter[str] = Counter()
    quoted_depth = 0
    for token in _MARKDOWN.parse(text):
        if token.tag == "blockquote":
            quoted_depth += token.nesting
        if quoted_depth or token.type not in ("inline", "html_block") or not token.map:
            continue
        line = token.map[0]
        for found in _INLINE.finditer(f"\n{token.content}"):
            tag = (found["tag"] or "").lower()
            if tag in _NOT_SAID:
                inside[tag] = max(0, inside[tag] + (-1 if found["closing"] else 1))
            elif found["line_break"] and not inside.total() and line < token.map[1]:
                yield line
            line += found[0].count("\n")
        # An inline tag that was left open ends with its paragraph.
        inside = Counter({name: inside[name] for name in _BLOCKS})
