"""How well digests agree with what maintainers list in their release notes.

python -m benchmarks.release_notes --cache FOLDER SOURCE...

Each repository is measured on the last twelve months that its notes cover, with those notes hidden from the digest.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.analysis.build_digest import build_digest
from bot.analysis.digest import Digest, Entry
from bot.config.digest_yml import Config
from bot.domain.scope import Scope
from bot.render.digest_markdown import Extras, digest_pages
from bot.text.descriptions import read_description
from bot.writing.builtin.outline import write
from training.noted_history import NotedHistory, read_noted, without_notes

MONTHS = 12
FIRST = 5
WARNING_HEADINGS = ("Security", "Before you upgrade", "Breaking changes")
COLUMNS = {
    "first five": "of the first five pull requests linked, those that maintainers listed",
    "model alone": "the same for the five of greatest importance, before any grouping or writing",
    "chance": "the same for pull requests drawn at random",
    "features": "maintainers' features that stand above the fold",
    "warned": "maintainers' breaking, removed and security entries that the digests warn of",
    "deserved": "warnings whose pull request maintainers mark so, or as a deprecation or a raised requirement",
    "reasons": "highlights with a quotation, where there is a description",
    "words": "words above the fold",
    "lead": "words in the lead",
}
_PULL_REQUEST = re.compile(r"\]\([^)\s]*/pull/(\d+)\)")
_LINK_TARGET = re.compile(r"\]\([^)\s]*\)|<[^<>\n]*>")

Observation = tuple[str, float]
"""A column's name, and one of the values that it averages."""


@dataclass(frozen=True)
class Page:
    """A rendered digest, as far as the fold."""

    digest: Digest
    text: str

    @property
    def pull_requests(self) -> dict[int, Entry]:
        return {entry.change.number: entry for entry in self.digest.entries if entry.change.number}

    def bullets(self, *headings: str) -> list[str]:
        sections = (section.partition("\n") for section in re.split(r"^#{2,3} ", self.text, flags=re.M)[1:])
        bodies = (body for heading, _, body in sections if heading.strip() in headings)
        return [bullet for body in bodies for bullet in re.findall(r"^- .*(?:\n +\S.*)*", body, re.M)]


def pages_of(noted: NotedHistory, *, notes_visible: bool) -> list[Page]:
    config = Config()
    history = noted.history if notes_visible else without_notes(noted.history)
    scope = Scope("repository", history.repository.name)
    digests = [build_digest(scope, month, [history], config) for month in noted.covered_months()[-MONTHS:]]
    extras = Extras(home=scope.name)
    return [
        Page(digest, digest_pages(digest, write(digest), extras=extras)[0].partition("<details")[0])
        for digest in digests
    ]


def linked(text: str) -> list[int]:
    return list(dict.fromkeys(map(int, _PULL_REQUEST.findall(text))))


def observe_page(page: Page, noted: NotedHistory) -> Iterator[Observation]:
    shown = linked(page.text)
    merged = page.pull_requests
    by_people = [number for number, entry in merged.items() if not entry.automated]
    for number in shown[:FIRST]:
        yield "first five", bool(noted.notes_on(number))
    for number in sorted(by_people, key=lambda number: -merged[number].facts.importance)[:FIRST]:
        yield "model alone", bool(noted.notes_on(number))
    if by_people:
        yield "chance", sum(bool(noted.notes_on(number)) for number in by_people) / len(by_people)
    for note in {note for number in by_people for note in noted.notes_on(number) if note.is_feature}:
        yield "features", any(note in noted.notes_on(number) for number in shown)
    for bullet in page.bullets("Highlights"):
        bodies = (merged[number].change.body for number in linked(bullet) if number in merged)
        if any(read_description(body).sentences for body in bodies):
            yield "reasons", "“" in bullet
    yield "words", _words(page.text)
    yield "lead", _words(page.text.strip().partition("\n\n")[0])


def judge_warnings(pages: Sequence[Page], noted: NotedHistory) -> Iterator[tuple[str, bool, str]]:
    """A column, whether the digests were right, and the text. A warning counts in whichever month it is given."""
    warnings = {tuple(linked(bullet)): bullet for page in pages for bullet in page.bullets(*WARNING_HEADINGS)}
    warned = {note for numbers in warnings for number in numbers for note in noted.notes_on(number)}
    needed = {
        note: entry
        for page in pages
        for number, entry in page.pull_requests.items()
        for note in noted.notes_on(number)
        if note.needs_warning and not entry.automated
    }
    for note, entry in needed.items():
        yield "warned", note in warned, f"#{entry.change.number} {entry.title} <= [{note.headings}] {note.text}"
    for numbers, bullet in warnings.items():
        notes = [note for number in numbers for note in noted.notes_on(number)]
        if numbers:
            listed_as = f"[{notes[0].headings}]" if notes else "(not listed)"
            yield "deserved", any(note.deserves_warning for note in notes), f"{listed_as} {bullet}"


def _words(markdown: str) -> int:
    return sum(any(map(str.isalnum, word)) for word in _LINK_TARGET.sub("", markdown).split())


def row(name: str, observations: Iterable[Observation]) -> str:
    values = defaultdict(list)
    for column, value in observations:
        values[column].append(value)
    cells = [_cell(column, values[column]) for column in COLUMNS]
    return f"{name:<42}{len(values['words']):>7}" + "".join(f"{cell:>12}" for cell in cells)


def _cell(column: str, values: Sequence[float]) -> str:
    if not values:
        return "-"
    mean = sum(values) / len(values)
    if column in ("words", "lead"):
        return f"{mean:.0f}"
    return f"{mean:.2f} /{len(values)}" if column in ("warned", "deserved") else f"{mean:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{column}: {meaning}" for column, meaning in COLUMNS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help="a clone, a git URL or OWNER/NAME=PATH")
    parser.add_argument("--cache", type=Path, required=True, help="a folder of your own for the histories once read")
    parser.add_argument("--notes-visible", action="store_true", help="let the digests see the changelog")
    parser.add_argument("--mistakes", action="store_true", help="print missed and false warnings")
    options = parser.parse_args()
    print(f"{'repository':<42}{'months':>7}" + "".join(f"{column:>12}" for column in COLUMNS))
    everything: list[Observation] = []
    for source in options.sources:
        noted = read_noted(source, options.cache)
        pages = pages_of(noted, notes_visible=options.notes_visible)
        warnings = list(judge_warnings(pages, noted))
        observations = [each for page in pages for each in observe_page(page, noted)]
        observations += [(column, is_right) for column, is_right, _ in warnings]
        print(row(noted.history.repository.name, observations), flush=True)
        for column, is_right, text in warnings:
            if options.mistakes and not is_right:
                print(
                    "  missed" if column == "warned" else "  false ",
                    " ".join(_LINK_TARGET.sub("]", text).split())[:240],
                )
        everything += observations
    print(row("all", everything))


if __name__ == "__main__":
    main()
