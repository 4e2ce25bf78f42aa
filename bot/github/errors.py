"""How a request to GitHub can fail, and how its rate limits are recognised."""

import json
import re
import time
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager

from cachetools import TTLCache

from bot.domain.repository_reader import ReadFailed
from bot.network import retry_after


class GitHubError(ReadFailed):
    pass


class Refused(GitHubError):
    """GitHub said no."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"GitHub answered {status}: {message}")
        self.status = status


@contextmanager
def ignoring(*statuses: int) -> Iterator[None]:
    """Like `contextlib.suppress`, for a refusal with one of these."""
    try:
        yield
    except Refused as error:
        if error.status not in statuses:
            raise


class Unavailable(GitHubError):
    """No usable answer. A write may or may not have taken effect."""


class TooSlow(Unavailable):
    """GitHub gave up on a query, or cut its answer off. A smaller one may succeed."""


class NoAccess(GitHubError):
    """GitHub gives no token for the installation: it is suspended or removed."""


class Wait(ReadFailed):
    """A limit is reached and nothing was written. A `share` is our own limit on one sort of work, not GitHub's."""

    def __init__(self, seconds: float, *, share: bool = False) -> None:
        super().__init__(f"waiting {seconds:.0f} s for GitHub's limits")
        self.seconds = seconds
        self.share = share


_LIMITED = re.compile(r"rate.?limit|too quickly|abuse detection", re.I)
_FIRST_GUESS = 60.0
_LONGEST_GUESS = 3600.0
_SIZES_KEPT_SECONDS = 3600


class Limits:
    """What GitHub's limits ask of one caller."""

    def __init__(self) -> None:
        self._guess = _FIRST_GUESS
        self.sizes: TTLCache[Hashable, int] = TTLCache(1024, _SIZES_KEPT_SECONDS)
        """How much to ask for at once, for the queries that have timed out."""

    def wait_after(self, status: int, headers: Mapping[str, str], body: bytes) -> float | None:
        """How many seconds GitHub wants us to wait, or None if this answer is no rate limit."""
        exhausted = headers.get("x-ratelimit-remaining") == "0"
        advised = "retry-after" in headers
        is_limit = status == 429 or (status == 403 and (exhausted or advised))
        if not is_limit and not _LIMITED.search(_complaint(status, body)):
            self._guess = _FIRST_GUESS
            return None
        if (seconds := retry_after(headers)) is not None:
            return seconds
        if exhausted and "x-ratelimit-reset" in headers:
            return until_reset(headers)
        guess = self._guess
        self._guess = min(guess * 2, _LONGEST_GUESS)
        return guess


def until_reset(headers: Mapping[str, str]) -> float:
    return max(float(headers["x-ratelimit-reset"]) - time.time(), 0) + 1


def _complaint(status: int, body: bytes) -> str:
    if status in (403, 422):
        return body.decode(errors="replace")
    # Only GraphQL's `errors` count: the data may be a pull request about rate limits.
    if status == 200 and body.startswith(b"{") and b'"errors"' in body:
        return json.dumps(json.loads(body).get("errors"))
    return ""
