"""What a command shows while it works."""

import sys
import time
from typing import Self

from bot.render.markdown_escaping import one_line

_SECONDS_BETWEEN_LOG_LINES = 3


class Console:
    """Standard error. Progress rewrites one line on a terminal; in a log it is rare, and absent for quick work."""

    def __init__(self, doing: str = "") -> None:
        self._last_line = time.monotonic()
        if doing:
            self.progress(doing)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def progress(self, message: str) -> None:
        if sys.stderr.isatty():
            print(f"\r\x1b[K{one_line(message)[:78]}…", end="", file=sys.stderr, flush=True)
        elif message.startswith("Fetching") or time.monotonic() - self._last_line > _SECONDS_BETWEEN_LOG_LINES:
            self._last_line = time.monotonic()
            print(one_line(message), file=sys.stderr, flush=True)

    def warn(self, message: str) -> None:
        self.clear()
        print(f"digestbot: {one_line(message)}", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
