"""What code can check of the editor's draft: citations, quotations, numbers, names in code, addresses and releases."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain

from pydantic import BaseModel, Field

from bot.analysis.group.themes import key_of
from bot.writing.editor.dossier import Dossier, quoted
from bot.writing.editor.edition import LEAD, UNRELEASED, WARNINGS, Statement, keys_in, markup_in, without_bold
from bot.writing.editor.lookups import Passage
from bot.writing.spans import marked

_LONGEST_TEXT = 900
_LONGEST_HEADING = 60
_LONGEST_QUOTE = 400
_SHORTEST_QUOTE = 4
_MOST_QUOTES = 12
_AROUND_A_QUOTE = 500
_LOOKS_LIKE_A_KEY = re.compile(r"(?:[\w./-]*[#@])\w+|n\d+|[0-9a-f]{7,40}")
_STRAY = re.compile(r"(?<![\w&])[@#]\w|\]\(|</?[a-zA-Z!]|(?<!\S)/digest|[`\n]|\*\*")
_ADDRESS = re.compile(r"(?:\w+://)?(?<![\w.-])(?:[a-z0-9-]+\.)+(?!js\b)[a-z]{2,}\b(?:/[\w./%?=&#~+-]*[\w/])?", re.ASCII)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_THOUSANDS = re.compile(r"(?<=\d)[.,](?=\d{3}(?!\d))")
_NAME_IN_CODE = re.compile(r"\w+")
_ADVISORY = re.compile(r"\b(?:CVE-\d{4}-\d+|GHSA(?:-\w{4}){3})")


class Claim(BaseModel, frozen=True):
    text: str
    quotes: tuple[str, ...] = Field(description="Short passages that it rests on, copied exactly from what you read")


class ListedClaim(Claim, frozen=True):
    section: str
    heading: str = Field("", description="Where you are asked for one")
    release: str | None = Field(None, description=f'The tag that holds it, or "{UNRELEASED}". Omit if unsure or mixed')
    search: str = Field("", description="Only for an initiative that you found")


class Draft(BaseModel):
    lead: list[Claim] = Field(description="One sentence each")
    entries: list[ListedClaim]

    @property
    def claims(self) -> list[ListedClaim]:
        lead = [ListedClaim(section=LEAD, text=each.text, quotes=each.quotes) for each in self.lead]
        return list(dict.fromkeys([*lead, *self.entries]))


class Evidence:
    """All that the editor had been shown when it made a draft."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self.text = unicodedata.normalize("NFKC", "\n".join(each.text for each in passages)).casefold()
        self.numbers = {form for each in _NUMBER.findall(self.text) for form in _shorter_forms(_plain_number(each))}


class Checked:
    def __init__(self, claim: ListedClaim, dossier: Dossier, read: Evidence) -> None:
        self.claim, self.dossier, self.read = claim, dossier, read
        text = claim.text.strip()[:_LONGEST_TEXT]  # a longer one is refused
        heading = claim.heading if "security" in dossier.sections else ""  # only a repository's digest has its own
        self.heading = " ".join(heading.replace("`", "").strip("#*: ").split())
        self._keys = list(dict.fromkeys(key for each in markup_in(text) for key in keys_in(each)))
        self.cited = [dossier.by_key[key] for key in self._keys if key in dossier.by_key]
        self.ids = [id_ for item in self.cited for id_ in (item.id, *item.changes)]
        cited_first = sorted(read.passages, key=lambda passage: passage.about not in self.ids)
        pieces = (re.split(r"\.\.\.|…", quote[:_LONGEST_QUOTE]) for quote in claim.quotes[:_MOST_QUOTES])
        self.excerpts = [each for piece in chain(*pieces) for each in _first_excerpt(piece, cited_first)]
        """Where each quotation was found, with the text around it."""
        rests_on = tuple(dict.fromkeys([*self.ids, *(passage.about for passage, _ in self.excerpts if passage.about)]))
        cites, search = {item.key: item.changes for item in self.cited}, claim.search[:_LONGEST_QUOTE]
        self.statement = Statement(claim.section, text, claim.release or None, cites, rests_on, search, self.heading)
        self._words = unicodedata.normalize("NFKC", f"{self.heading} {without_bold(self.statement.plain)}")

    def faults(self) -> list[str]:
        """Each is worded for the model that must mend it."""
        if not 0 < len(self.claim.text.strip()) <= _LONGEST_TEXT or len(self.heading) > _LONGEST_HEADING:
            return ["it is empty or too long"]
        return [*self._of_form(), *self._of_evidence(), *self._of_release(), *self._of_warnings()]

    def _of_form(self) -> Iterator[str]:
        claim, dossier = self.claim, self.dossier
        if claim.section not in (LEAD, *dossier.sections):
            yield f"its section must be one of: {', '.join(dossier.sections)}"
        if unknown := [key for key in self._keys if key not in dossier.by_key and _LOOKS_LIKE_A_KEY.fullmatch(key)]:
            yield f"it cites what is not in the index: {' '.join(unknown)} (with a `release`, it need cite nothing)"
        elif stray := _STRAY.search(re.sub(r"`[^`]+`", "_", self._words)):
            yield f"it holds a mention, a bare reference or markup: {stray[0]}"
        places = {key_of(part) for name in dossier.repositories for part in (name, *name.split("/"))}
        is_declared = any(quoted(self.statement.name) in line for line in dossier.groups)
        if claim.section == "initiatives" and key_of(self.statement.name) in {"", *places} and not is_declared:
            yield "an initiative opens with its name in bold, and a repository's name is none"
        if claim.section != LEAD and not self.cited and claim.release not in dossier.tags:
            yield "it cites no change, and names no release of the period"
        for link in (found for found in markup_in(claim.text) if found["label"]):
            guides = (f"{guide.path}@{each.tag}" for each in dossier.releases for guide in each.guides)
            known = {*guides, *(passage.file for passage in self.read.passages)}
            if f"{link['path']}@{link['tag']}" not in known or link["tag"] not in dossier.tags:
                yield f"it links a file that `file` has not shown you at a release of the period: {link['path']}"

    def _of_evidence(self) -> Iterator[str]:
        if not self.excerpts:
            yield "none of its quotes stands word for word in what you read"
        evidence = self.read.text
        for number in _NUMBER.findall(self._words):
            if _plain_number(number) not in self.read.numbers:
                yield f"nothing that you read holds the number {number}; compute nothing"
        in_code = (span.text for span in marked(self._words) if span.code)
        for name in (name for text in in_code for name in _NAME_IN_CODE.findall(text)):
            if not re.search(rf"(?<![a-z0-9]){re.escape(name.casefold())}(?![a-z0-9])", evidence):
                yield f"nothing that you read holds the name {name}"
        addresses = _ADDRESS.findall(re.sub(r"`[\w.]+`", "_", self._words.casefold()))
        for exact in (*addresses, *_ADVISORY.findall(self._words)):
            if exact.removeprefix("CVE-").casefold() not in evidence:
                yield f"nothing that you read holds {exact}"

    def _of_release(self) -> Iterator[str]:
        """A warning may name a cause in a release and a fix outside it. Other entries hold for all that they cite."""
        if not (tag := self.claim.release):
            return
        known = [item for item in self.cited if item.releases is not None]
        others = [
            item for item in known if not (item.is_unreleased if tag == UNRELEASED else tag in (item.releases or ()))
        ]
        if others and (len(others) == len(known) or self.claim.section not in WARNINGS):
            held = ([item.key, *([UNRELEASED] if item.is_unreleased else item.releases or ())] for item in others)
            yield f"the index gives another release: {', '.join(map(' '.join, held))}"
        elif tag == UNRELEASED and len(known) < max(len(self.cited), 1):
            yield "nothing proves that it is unreleased; omit `release`"
        elif tag != UNRELEASED and not known and tag not in self.dossier.tags:
            yield f"{tag} is not a tag in the list of releases"

    def _of_warnings(self) -> Iterator[str]:
        if self.claim.section in WARNINGS and (moved := [item.key for item in self.cited if item.is_no_warning]):
            yield f"a maintainer has ruled that this is no warning: {' '.join(moved)}"
        if self.claim.section == "security":
            yield from undisclosed(self.dossier, [item.key for item in self.cited])


def undisclosed(dossier: Dossier, keys: Sequence[str]) -> Iterator[str]:
    """`keys` are the changes, notes or tags of which a claim says that they mend a security weakness."""
    told = (item for item in dossier.by_key.values() if item.may_disclose)
    known = {*dossier.tags, *(name for item in told for name in (item.key, *(item.releases or ())))}
    if secret := " ".join(key for key in keys if key not in known):
        yield f"it discloses a weakness whose fix is neither released nor declared ({secret}); leave that out"


def _first_excerpt(quote: str, passages: Sequence[Passage]) -> list[tuple[Passage, range]]:
    """Case, spacing and punctuation may differ."""
    words = re.findall(r"[^\W_]+", quote)
    if len("".join(words)) < _SHORTEST_QUOTE:
        return []
    pattern = re.compile(r"[\W_]*".join(map(re.escape, words)), re.IGNORECASE)
    for passage in passages:
        if found := pattern.search(passage.text):
            return [(passage, range(max(found.start() - _AROUND_A_QUOTE, 0), found.end() + _AROUND_A_QUOTE))]
    return []


def _plain_number(number: str) -> str:
    return _THOUSANDS.sub("", number).replace(",", ".").lstrip("0") or "0"


def _shorter_forms(number: str) -> Iterator[str]:
    """Version 3.1.4 is also 3.1, and 3.0 is also 3."""
    yield number
    while number.count(".") > 1 or number.endswith(".0"):
        number = number.rpartition(".")[0]
        yield number
