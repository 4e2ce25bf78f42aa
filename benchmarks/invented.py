"""Invented work, the same in every run, with a few busy repositories and people and a long tail of each."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate

from bot.domain.period import Month

_VERBS = ("Add", "Fix", "Speed up", "Refactor", "Document", "Test", "Remove", "Update", "Support", "Handle")
PARTS = [
    "parser",
    "cache",
    "scheduler",
    "router",
    "billing",
    "search",
    "exporter",
    "uploader",
    "session",
    "tokenizer",
    "planner",
    "indexer",
]
THINGS = [
    "retries",
    "timeouts",
    "paging",
    "locking",
    "metrics",
    "validation",
    "encoding",
    "limits",
    "defaults",
    "errors",
    "batching",
    "ordering",
]
_FILES = ("src/{}/{}.py", "src/{}/{}.ts", "lib/{}/{}.go", "tests/{}/test_{}.py", "docs/{}/{}.md")


@dataclass(frozen=True)
class Work:
    repository: int
    title: str
    body: str
    author: int
    reviewer: int
    at: datetime
    files: list[tuple[str, int, int]]


def invent(count: int, repositories: int, people: int, first: Month, last: Month) -> Iterator[Work]:
    dice, start = random.Random(1), first.start(UTC)
    weights = [list(accumulate(1 / (rank + 10) for rank in range(size))) for size in (repositories, people)]
    for index in range(count):
        part, thing, other = dice.choice(PARTS), dice.choice(THINGS), dice.choice(THINGS)
        name = f"{thing}_{dice.choice(PARTS)}_{dice.randrange(100)}"
        [repository] = dice.choices(range(repositories), cum_weights=weights[0])
        author, reviewer = dice.choices(range(people), cum_weights=weights[1], k=2)
        yield Work(
            repository,
            f"{dice.choice(_VERBS)} {part} {thing} in `{name}` for {other}",
            f"## Summary\n\nThe {part} got its {thing} wrong when {other} changed, so `{name}` now checks first.\n\n"
            * 6,
            author,
            reviewer,
            start + (last.end(UTC) - start) * ((index + 0.5) / count),
            [
                (dice.choice(_FILES).format(part, f"{name}{number}"), dice.randrange(80), dice.randrange(30))
                for number in range(dice.choice((1, 1, 2, 3, 5, 12)))
            ],
        )


def merge(repo, work: Work):
    """Into a repository of the fake GitHub."""
    people = f"person{work.author}", f"person{work.reviewer}"
    return repo.merge(work.title, people[0], at=work.at, body=work.body, files=work.files, reviews=people[1:])
