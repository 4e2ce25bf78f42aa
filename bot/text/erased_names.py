"""The ways in which text names an erased person, and how to find them from hashes alone."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from bot.domain.change import Person
from bot.groups import grouped
from bot.text.lexicon import is_common

STAND_IN = "someone"
_SHORTEST_BARE_LOGIN = 4
_WORD = re.compile(r"\w+")
_LINK = re.compile(r"\[`?([^\[\]`]{1,200})`?\]\([^()\s]{1,500}\)")
_DID = "reported|found|spotted|noticed|suggested|proposed|requested|reviewed|tested|contributed|authored|fixed"
_CREDITS = rf"(?:thanks?(?: you)?|thx|kudos|credits?)(?: to)?[,:]? |(?:{_DID}|written|patch|off)[ -]by:? |cc:? |ask "


class NameHash(NamedTuple):
    kind: str
    """`login`, `name` or `email`."""
    value: str
    words: int


@dataclass(frozen=True)
class ErasedPerson:
    """One person's account and git identities."""

    aliases: list[Person]

    @cached_property
    def keys(self) -> set[str]:
        return {alias.key for alias in self.aliases}

    def describe(self) -> list[str]:
        return list(dict.fromkeys(text for _, text in self._spellings()))

    def hashes(self) -> set[NameHash]:
        spelt = ((kind, list(_WORD.finditer(text)), text) for kind, text in self._spellings())
        return {
            NameHash(kind, _hash(text[words[0].start() : words[-1].end()]), len(words))
            for kind, words, text in spelt
            if words
        }

    def unnamed(self, text: str) -> str:
        return self._credited.sub(rf"\g<credit>{STAND_IN}", self._names.sub(STAND_IN, text))

    def unnamed_command(self, text: str) -> str:
        """A command takes a bare login, which in other text may be an ordinary word."""
        return self._bare_logins.sub(STAND_IN, self.unnamed(text))

    def unnamed_markdown(self, text: str) -> str:
        """A link that names them goes whole, since its address leads to them."""

        def unlinked(link: re.Match[str]) -> str:
            return STAND_IN if link[1].replace("\\", "").casefold() in map(str.casefold, self.describe()) else link[0]

        return self.unnamed(_LINK.sub(unlinked, text))

    def _spellings(self) -> Iterator[tuple[str, str]]:
        for each in self.aliases:
            spellings = [("login", each.login), ("name", each.name), *(("email", email) for email in each.emails)]
            yield from ((kind, text) for kind, text in spellings if text)

    @cached_property
    def _logins(self) -> str:
        return _any_of([each.login for each in self.aliases])

    @cached_property
    def _names(self) -> re.Pattern[str]:
        logins = self._logins
        names = [each.name for each in self.aliases]
        long = [each.login for each in self.aliases if each.login and len(each.login) >= _SHORTEST_BARE_LOGIN]
        unmistakable = _any_of([login for login in long if not is_common(login.lower())])
        forms = (
            rf"(?:{_any_of(names)}|{logins}) ?<[^<>\s]+@[^<>\s]+>",
            rf"(?:\d+\+)?{logins}@users\.noreply\.[\w.-]*\w",
            _any_of([email for each in self.aliases for email in each.emails]),
            _any_of([name for name in names if name and " " in name]),
            rf"@[\u200b\u2060]?{logins}(?![/-])",
            rf"(?<![@/-]){unmistakable}(?![/-])",
            rf"(?<![@/-]){logins}(?= (?:{_DID}) (?:a|an|the|this|that|it)\b|['’]s (?:idea|patch|report|review|work)\b)",
            rf"(?<=github\.com/){logins}(?![/-])",
            rf"(?<=\d from ){logins}(?=/)",
        )
        return re.compile(rf"(?<!\w)(?:{'|'.join(forms)})(?!\w)", re.IGNORECASE)

    @cached_property
    def _credited(self) -> re.Pattern[str]:
        """A login that could be a word, where the sentence thanks or credits somebody."""
        by_in_a_changelog = rf"by (?={self._logins}(?:\)| in #))"
        return re.compile(rf"\b(?P<credit>{_CREDITS}|{by_in_a_changelog}){self._logins}(?![\w/-])", re.IGNORECASE)

    @cached_property
    def _bare_logins(self) -> re.Pattern[str]:
        return re.compile(rf"(?<![\w-]){self._logins}(?![\w/-])", re.IGNORECASE)


class ErasedNames:
    """Everyone who was erased. Only hashes are kept, so a text is searched by hashing its words."""

    def __init__(self, hashes: Iterable[NameHash]) -> None:
        known = list(hashes)
        self._kinds = grouped((each.value, each.kind) for each in known)
        self._lengths = {each.words for each in known}

    def named_in(self, text: str) -> ErasedPerson:
        """With those of the erased logins, names and addresses that occur in the text."""
        words = list(_WORD.finditer(text)) if self._lengths else []
        runs = {
            text[first.start() : last.end()]
            for length in self._lengths
            for first, last in zip(words, words[length - 1 :], strict=False)
        }
        aliases = []
        for run in sorted(runs):
            if kinds := self._kinds.get(_hash(run)):
                login, name = (run if kind in kinds else None for kind in ("login", "name"))
                aliases.append(Person("", login, name, (run,) if "email" in kinds else ()))
        return ErasedPerson(aliases)

    def unnamed(self, value: Any) -> Any:
        """Takes a text, or lists of them. Anything else stays as it is."""
        if isinstance(value, list):
            return [self.unnamed(each) for each in value]
        if isinstance(value, str) and (person := self.named_in(value)).aliases:
            return person.unnamed(value)
        return value


def _hash(text: str) -> str:
    return hashlib.sha256(text.casefold().encode(errors="surrogatepass")).hexdigest()[:20]


def _any_of(texts: Collection[str | None]) -> str:
    longest_first = sorted({text for text in texts if text}, key=len, reverse=True)
    return f"(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})"
