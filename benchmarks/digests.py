"""Times building, writing and rendering digests, without reading any history.

python -m benchmarks.digests
"""

import random
import time
from collections.abc import Callable, Sequence
from datetime import UTC, timedelta

from benchmarks.commands import PARTS, TOPICS, VERBS
from bot.analysis.build_digest import build_digest
from bot.analysis.timeline import Timeline
from bot.config.digest_yml import Config
from bot.domain.change import Change, FileChange, History, Person, Repository
from bot.domain.period import Month
from bot.domain.scope import Scope
from bot.render.digest_markdown import digest_markdown
from bot.writing.builtin.outline import write

MONTH = Month(2025, 9)
DEFAULTS = Config()
LONGEST_BODY = 65_000
AWKWARD_TEXTS = [
    *"a1 \n`[(<*#_-|.@",
    *("1x ", "1,", "a: ", "[a]", "<!--", "<details", "```\n", "- ", "\n ", "\n*", "a-", "Aa", "a_", "a/", "a.", ", "),
    *("Reverts ", "Reverts \n", "part of ", "from 1 ", "reduced time ", "default ", "![a](", "[a](", "a and ", "#1 "),
]


def main() -> None:
    everything(made_up(repositories=1, people=5, changes=30))  # reads the word lists and the model
    for changes in (200, 500, 5000):
        [history] = made_up(repositories=1, people=changes // 10, changes=changes)
        print(f"one digest of {changes:,} changes: {cpu_time(repository_digest, history):.2f} s")
    histories = made_up(repositories=500, people=2000, changes=8000)
    print(f"every digest of 500 repositories, 2,000 people and 8,000 changes: {cpu_time(everything, histories):.1f} s")
    slowest = max((cpu_time(repository_digest, awkward(text)), text) for text in AWKWARD_TEXTS)
    print(f"slowest of {len(AWKWARD_TEXTS)} months of repetitive {LONGEST_BODY:,}-character descriptions: ", end="")
    print(f"{slowest[0]:.2f} s, for {slowest[1]!r}")


def cpu_time(work: Callable[..., object], *arguments: object) -> float:
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def post(scope: Scope, histories: Sequence[History]) -> str:
    digest = build_digest(scope, MONTH, histories, DEFAULTS)
    return digest_markdown(digest, write(digest))


def repository_digest(history: History) -> None:
    post(Scope("repository", history.repository.name), [history])


def everything(histories: Sequence[History]) -> None:
    for history in histories:
        repository_digest(history)
    timeline = Timeline(histories, DEFAULTS)
    for person in timeline.people():
        digest = timeline.digest(Scope.of_person(person), MONTH)
        digest_markdown(digest, write(digest))
    post(Scope("organization", "acme"), histories)


def made_up(*, repositories: int, people: int, changes: int) -> list[History]:
    chance = random.Random(changes)
    team = [Person(str(number), f"person{number}") for number in range(people)]
    landed: dict[str, list[Change]] = {f"acme/part{number}": [] for number in range(repositories)}
    for number, name in enumerate(chance.choices(list(landed), k=changes), 1):
        part, topic, other = chance.choice(PARTS), chance.choice(TOPICS), chance.choice(TOPICS)
        change = Change(
            name,
            number,
            f"{chance.getrandbits(160):040x}",
            f"{chance.choice(VERBS)} {part} {topic} for {other} v{chance.randrange(999)}",
            chance.choice(team),
            MONTH.start(UTC) + timedelta(seconds=number * 300),
            body=f"The {part} mishandled {topic}. See #{number + 1} for the default {other}.\n\n" * 8,
            files=tuple(FileChange(f"{part}/{topic}_{n}.py", chance.randrange(90), 4) for n in range(5)),
            reviewers=(chance.choice(team),),
        )
        landed[name].append(change)
    return [History(Repository(name, f"https://github.com/{name}"), within) for name, within in landed.items()]


def awkward(text: str) -> History:
    """Five changes, each read in another way, whose descriptions repeat a text that could make a pattern backtrack."""
    body, title = (text * LONGEST_BODY)[:LONGEST_BODY], (text * 256)[:256]
    described = f"Reverts #1, 2x faster by default. {body}"
    said = [
        (title, body),
        ("wip", body),
        (f"Revert {title}", described),
        (f"Add {title}", described),
        ("feat!: x", body),
    ]
    changes = [
        Change("acme/api", number, f"{number:040x}", title, Person("1", "author"), MONTH.start(UTC), body)
        for number, (title, body) in enumerate(said, 1)
    ]
    return History(Repository("acme/api"), changes, changelog={MONTH: (body,)})


if __name__ == "__main__":
    main()
