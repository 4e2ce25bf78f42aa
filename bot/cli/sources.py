"""What the commands that read clones share."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bot.config.model import Config
from bot.digest.change import History
from bot.digest.model import Subject
from bot.digest.month import Month
from bot.digest.people import find_person
from bot.errors import InputError
from bot.git.history import read_histories
from bot.git.source import Source
from bot.render.text import one_line

_SECONDS_BETWEEN_LOG_LINES = 3


class Console:
    """Standard error. Progress rewrites one line on a terminal; in a log it is rare, and absent for quick work."""

    def __init__(self) -> None:
        self._last_line = time.monotonic()
        self._showing = False

    def progress(self, message: str) -> None:
        if sys.stderr.isatty():
            print(f"\r\x1b[K{one_line(message)[:78]}…", end="", file=sys.stderr, flush=True)
            self._showing = True
        elif message.startswith("Fetching") or time.monotonic() - self._last_line > _SECONDS_BETWEEN_LOG_LINES:
            self._last_line = time.monotonic()
            print(one_line(message), file=sys.stderr, flush=True)

    def warn(self, message: str) -> None:
        self.clear()
        print(f"digestbot: {one_line(message)}", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._showing:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._showing = False


@contextmanager
def console() -> Iterator[Console]:
    shown = Console()
    try:
        yield shown
    finally:
        shown.clear()


def load(sources: Sequence[str | Source], *, since: Month | None, until: Month | None, config: Config) -> list[History]:
    if since and until and since > until:
        raise InputError(f"the first month, {since}, is after the last, {until}")
    with console() as shown:
        return read_histories(
            sources, since=since, until=until, config=config, progress=shown.progress, warn=shown.warn
        )


def subject_of(histories: Sequence[History], contributor: str | None) -> Subject:
    if contributor is not None:
        person = find_person(contributor, histories)
        return Subject("contributor", person.login or person.display, person)
    names = [history.repository.name for history in histories]
    if len(names) == 1:
        return Subject("repository", names[0])
    owners: dict[str, str] = {}
    for owner in (name.partition("/")[0] for name in names):
        owners.setdefault(owner.lower(), owner)
    return Subject("organization", ", ".join(owners.values()) if len(owners) <= 3 else f"{len(names)} repositories")
