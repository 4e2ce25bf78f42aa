"""What a comment can ask for, and how what follows each command's name is read."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import partial

from bot.config.fixed_words import KINDS, STYLES, Vocabulary
from bot.domain.change import Change
from bot.domain.corrections import Place
from bot.domain.period import FORMS, Month, calendar_period
from bot.errors import InputError
from bot.text.globs import is_valid_path
from bot.text.lexicon import read_table

CORRECTIONS = ("move", "hide", "show", "highlight", "fold", "retitle", "why", "credit", "group", "ungroup")
CHOICES = (*CORRECTIONS, "regenerate", "note", "subscribe", "unsubscribe", "optout", "optin", "always", "forget")
"""What is stored, and outlasts its comment."""
_NAME = r"[\w.-]{1,100}"
_NUMBER = r"0*(?P<number>[1-9][0-9]{0,8})"
_SHA = r"(?P<sha>[0-9a-f]{7,64})"
_URL = rf"https?://[^/\s]+/(?P<repository>{_NAME}/{_NAME})"
_URL_TAIL = r"(?:[/?#][^\s,)>`]*)?"
_REPOSITORY = rf"(?P<repository>(?:{_NAME}/)?{_NAME})"
_FORMS = (
    rf"{_URL}/(?:pull|issues)/{_NUMBER}{_URL_TAIL}",
    rf"{_URL}/commit/{_SHA}{_URL_TAIL}",
    rf"(?:pr ?# ?|pr ?|gh-|# ?){_NUMBER}",
    rf"{_REPOSITORY}#{_NUMBER}",
    rf"{_REPOSITORY}@{_SHA}",
    rf"(?:commit |@|#)?{_SHA}",  # before a bare number: one short commit id in 27 is all digits
    _NUMBER,
)
# A reference may come as code, in brackets or as a link's target, and with punctuation after it.
_OPENING = r"(?:\[[^\]]{0,200}\]\(|[`<(])?"
_CLOSING = r"[`>)]?(?:[,;]|[.:!]?(?=\s|$))"
_REFS = tuple(re.compile(_OPENING + form + _CLOSING, re.IGNORECASE | re.ASCII) for form in _FORMS)
_BETWEEN = re.compile(r"(?:\s|[,;&+]|(?:and|with)\b)*", re.IGNORECASE)
_LARGEST_COUNT = 10
MAX_REFS = 50
MAX_TITLE = 256
MAX_REASON = 500
MAX_TEXT = 2000
_COURTESY = re.compile(r"(?:^|\s)(?:please|pls|thanks|thank you)$", re.IGNORECASE)
_PREPOSITION = re.compile(r"^(?:(?:to|into|under|as|for)\s|-?>|→)\s*", re.IGNORECASE)
_LOGIN = re.compile(r"`?@?([A-Za-z0-9][A-Za-z0-9_-]{0,38}(?:\[bot\])?)`?")
_LONGEST_PERIOD = 120
_STYLE_NAMES = Vocabulary(dict.fromkeys(STYLES.words, ()))
_NOTES: Vocabulary[Place] = Vocabulary(
    {
        "security": ("security fix", "security fixes", "vulnerability", "cve"),
        "breaking": ("breaking change", "breaking changes", "upgrade", "upgrade notes", "before you upgrade"),
    }
)
_OTHER_COMMANDS = Vocabulary({"highlight": ("highlights", "top", "lead"), "hide": ("hidden", "out", "nowhere")})
_AROUND_A_NAME = re.compile(
    r"^(?:(?:all|the|any|anything|everything|changes|prs|tagged|labell?ed|under|in) )+"
    r"|(?:[ -](?:work|stuff|changes|prs|commits|things|label|tag|related))+$",
    re.IGNORECASE,
)
_NEAR = 0.75
_NO_REF = "Name each change by its number, commit id or link."


@dataclass(frozen=True)
class Ref:
    """A change as typed: a number or a commit id, never both."""

    repository: str | None = None
    """`owner/name` or just `name`, in the case typed."""
    number: int | None = None
    sha: str | None = None
    """Lower case, and perhaps only the first seven digits."""

    def __str__(self) -> str:
        if self.number is not None:
            return f"{self.repository or ''}#{self.number}"
        return f"{self.repository}@{self.sha}" if self.repository else str(self.sha)

    def means(self, change: Change) -> bool:
        """If the change is in the repository meant."""
        if self.sha is None:
            return change.number == self.number
        return any(sha.startswith(self.sha) for sha in (change.sha, *(commit.sha for commit in change.branch_commits)))


@dataclass(frozen=True)
class Command:
    verb: str
    """A command's name; `plain` for words still to be put into commands; `unsure` or `mistake` where reading failed."""
    refs: tuple[Ref, ...] = ()
    value: str = ""
    """What it names: a kind, a style, a login, a sort of rule or a rule's number."""
    text: str = ""
    """What the commenter wrote freely, a period, or the reply to a mistake."""

    @property
    def resets(self) -> bool:
        return self.text.strip(".").lower() in ("reset", "clear", "none")


def take_ref(text: str) -> tuple[Ref | None, str]:
    """The reference that the text starts with, and what follows it."""
    if not (match := next(filter(None, (form.match(text) for form in _REFS)), None)):
        return None, text
    repository, number, sha = map(match.groupdict().get, ("repository", "number", "sha"))
    return Ref(repository, int(number) if number else None, sha and sha.lower()), text[match.end() :].strip()


def take_refs(text: str) -> tuple[tuple[Ref, ...], str]:
    refs: dict[Ref, None] = {}
    while True:
        ref, rest = take_ref(_BETWEEN.sub("", text, count=1))
        if ref is None:
            return tuple(refs), text
        refs[ref], text = None, rest


def refs_in(text: str) -> list[Ref]:
    """Those that stand anywhere in a sentence. A bare number counts only where nothing else does."""
    words = re.findall(r"[^\s?]+", text)
    found = {word: ref for word in words if (ref := take_ref(word)[0]) and not re.fullmatch(r"[a-f]+|20\d\d\W?", word)}
    marked = [ref for word, ref in found.items() if not word[0].isdigit() or ref.sha]
    return list(dict.fromkeys(marked or [ref for ref in found.values() if (ref.number or 0) > _LARGEST_COUNT]))


@dataclass
class Misread(Exception):
    problem: str
    """One plain sentence that holds nothing the commenter typed."""
    meant: str | None = None
    """The command that was probably meant, without `/digest`."""


def _bare(text: str) -> str:
    """Without the punctuation and courtesy that end a sentence."""
    return _COURTESY.sub("", text.rstrip(" \t.!,")).rstrip(" \t.!,")


def _line(verb: str, refs: Iterable[Ref], *rest: str) -> str:
    return " ".join([verb, *map(str, refs), *rest])


def _text(text: str, limit: int) -> str:
    if len(text) > limit:
        raise Misread(f"The text is longer than {limit:,} characters.")
    return text


def _refs(text: str) -> tuple[tuple[Ref, ...], str]:
    refs, rest = take_refs(text)
    if not refs:
        raise Misread(_NO_REF)
    if len(refs) > MAX_REFS:
        raise Misread(f"One command can name at most {MAX_REFS} changes.")
    return refs, _PREPOSITION.sub("", _bare(rest))


def _only_refs(verb: str, text: str) -> Command:
    refs, rest = _refs(text)
    if verb == "group" and len(refs) == 1:
        raise Misread("Name at least two changes.")
    if rest:
        raise Misread(f"{_NO_REF} Put anything else on its own line.", _line(verb, refs))
    return Command(verb, refs)


def _nothing(verb: str, text: str) -> Command:
    if _bare(text).lower() not in ("", "me", "now"):
        raise Misread("Nothing may follow this command on its line.")
    return Command(verb)


def _regenerate(text: str) -> Command:
    if _bare(text).lower() in ("", "this", "it", "again", "now", "this digest", "the digest"):
        return Command("regenerate")
    if style := STYLES.find(_bare(text)):
        return Command("regenerate", value=style)
    first, _, rest = re.sub(r"\s+", " ", text, count=1).partition(" ")
    if style := _STYLE_NAMES.find(first.rstrip(",.:;")):
        return Command("regenerate", value=style, text=_text(rest, MAX_TEXT))
    if not rest and (meant := _STYLE_NAMES.nearest(first, cutoff=0.75)):
        raise Misread(f"The styles are {', '.join(STYLES.words)}.", f"regenerate {meant}")
    return Command("regenerate", text=_text(text, MAX_TEXT))


def place_named(words: str) -> Place | None:
    return KINDS.find(words) or _NOTES.find(words)


def _move(text: str) -> Command:
    refs, rest = _refs(text)
    wanted = rest.strip("`'\"“”")
    if place := place_named(wanted):
        return Command("move", refs, place)
    problem = f"A change can be moved to {', '.join((*_NOTES.words, *KINDS.words))}."
    if other := _OTHER_COMMANDS.nearest(wanted, cutoff=_NEAR):
        raise Misread(problem, _line(other, refs))
    meant = _NOTES.nearest(wanted, cutoff=_NEAR) or KINDS.nearest(wanted, cutoff=_NEAR) or "KIND"
    raise Misread(problem, _line("move", refs, meant))


def _one_ref(verb: str, text: str) -> Command:
    ref, rest = take_ref(text)
    if ref is None:
        raise Misread(_NO_REF)
    if verb == "why":
        return Command(verb, (ref,), text=_text(rest, MAX_REASON))
    if title := _text(re.sub(r'^(?:to|as) ["“](.+)["”]\.?$', r"\1", rest), MAX_TITLE):
        return Command(verb, (ref,), text=title)
    raise Misread("Give the new title on the same line.", f"retitle {ref} TEXT")


def _credit(text: str) -> Command:
    # The login comes off first, since some logins look like commit ids.
    *named, last = _bare(text).split() or [""]
    refs, rest = _refs(" ".join(named) or text)
    login = _LOGIN.fullmatch(last) if named and not _PREPOSITION.sub("", f"{rest} ").strip() else None
    if not login:
        raise Misread("End with one GitHub login.", _line("credit", refs, "LOGIN"))
    return Command("credit", refs, login[1])


def _always(text: str) -> Command:
    verb, _, rest = " ".join(_bare(text).split()).partition(" ")
    if style := STYLES.find(_bare(text)):
        return Command("always", value="style", text=style)
    if verb.lower() != "hide" and verb:
        return Command("always", value="guidance", text=_text(" ".join(text.split()), MAX_TEXT))
    what = _AROUND_A_NAME.sub("", rest).strip("`'\"“”:")
    if refs := take_refs(rest)[0]:
        raise Misread("A rule names a tag, a label or a path.", _line("hide", refs))
    if not what or (re.search(r"[/*]", what) and not is_valid_path(what)):
        raise Misread("Give a style, guidance, or the word hide with a tag, a label or a path.")
    return Command("always", value="hide", text=_text(what, MAX_TITLE))


def _forget(text: str) -> Command:
    if number := re.fullmatch(r"(?:rule )?#?([0-9]{1,4})", _bare(text), re.IGNORECASE):
        return Command("forget", value=number[1])
    raise Misread("Give the number that the list of rules shows.")


def _ask(text: str) -> Command:
    if question := _text(text, MAX_TEXT):
        return Command("ask", text=question)
    raise Misread("Give the question on the same line.")


def _month(text: str) -> Command:
    try:
        return Command("period", text=str(Month.parse(_bare(text))))
    except InputError:
        is_another = _is_period(text) and re.search(r"[A-Za-z]|\.\.", text)
        raise Misread("Give a month with its year.", f"period {text}" if is_another else None) from None


def _period(text: str) -> Command:
    # A range that is open at its end keeps its dots.
    typed = _bare(text) + ".." * text.rstrip(" `").endswith("..")
    if not 0 < len(typed) <= _LONGEST_PERIOD:
        raise Misread(f"Give a period, such as {FORMS}.")
    return Command("period", text=typed)


def _profile(text: str) -> Command:
    words = _PREPOSITION.sub("", _bare(text)).split()
    who, period = " ".join(words), ""
    for place in range(min(len(words), 2)):
        if _is_period(typed := re.sub(r"^(in|for) ", "", " ".join(words[place:]))):
            who, period = " ".join(words[:place]), typed
            break
    if who.lower() in ("", "me"):
        return Command("profile", text=period)
    if login := _LOGIN.fullmatch(who):
        return Command("profile", value=login[1], text=period)
    raise Misread("Give one GitHub login, or none for your own profile. A period such as 2026-H1 may follow.")


def _is_period(typed: str) -> bool:
    """On any day. A faulty one counts, so that the reply can say what is wrong with it."""
    try:
        return len(typed) <= _LONGEST_PERIOD and bool(calendar_period(typed, date(2000, 1, 1)))
    except InputError:
        return True


_WITHOUT_ARGUMENTS = "publish", "me", "rules", "subscribe", "unsubscribe", "optout", "optin"
READERS: dict[str, Callable[[str], Command]] = {
    **{verb: partial(_nothing, verb) for verb in _WITHOUT_ARGUMENTS},
    **{verb: partial(_only_refs, verb) for verb in ("hide", "show", "highlight", "fold", "group", "ungroup")},
    "regenerate": _regenerate,
    "move": _move,
    **{verb: partial(_one_ref, verb) for verb in ("retitle", "why")},
    "credit": _credit,
    "note": lambda text: Command("note", text=_text(text, MAX_TEXT)),
    "month": _month,
    "period": _period,
    "profile": _profile,
    "ask": _ask,
    "always": _always,
    "forget": _forget,
    "help": lambda text: Command("help", value=text.lower() if text.lower() in read_table("help_topics") else ""),
}
