"""A gidgethub client that stays on the configured host, waits out limits, retries reads and paces writes."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import aiohttp
from gidgethub.abc import GitHubAPI
from gidgethub.sansio import create_headers
from yarl import URL

from bot import metrics
from bot.config.settings import Settings
from bot.github.errors import GitHubError, Limits, Refused, TooSlow, Unavailable, Wait, ignoring, until_reset
from bot.network import proxy_for, why_unreachable

Json = dict[str, Any]
Pace = Callable[[], Awaitable[None]]
_Response = tuple[int, Mapping[str, str], bytes]
_T = TypeVar("_T")

FULL_PAGE = 100
_ATTEMPTS = 4
_LONGEST_SLEEP = 10
_TRIES_OF_A_NEW_TOKEN = 3
_GAVE_UP = (502, 504)
_DEFINITIONS = {
    match[2]: match[0].strip()
    for path in sorted((Path(__file__).parent / "queries").glob("*.graphql"))
    for match in re.finditer(r"^(query|mutation|fragment) (\w+).*?(?=^\w|\Z)", path.read_text(), re.M | re.S)
}
NAMES = tuple(name for name, text in _DEFINITIONS.items() if not text.startswith("fragment"))
_STATUSES = {"NOT_FOUND": 404, "FORBIDDEN": 403, "INSUFFICIENT_SCOPES": 403}
_UNPROCESSABLE = 422
_PASSING = ("", "INTERNAL", "SERVICE_UNAVAILABLE")
_TOO_SLOW = re.compile(r"time.?out|timed.?out|in time|while executing your query|RESOURCE_LIMITS_EXCEEDED", re.I)
# These lead into other repositories, which the app often may not see.
_LINKS_OUT = {"closingIssuesReferences", "associatedPullRequests"}


class FieldError:
    def __init__(self, error: Json) -> None:
        self.kind: str = error.get("type") or ""
        self.message: str = error.get("message", "")
        self.path: tuple[str | int, ...] = tuple(error.get("path") or ())
        self.is_too_slow = self.kind not in _STATUSES and bool(_TOO_SLOW.search(f"{self.kind} {self.message}"))
        self.hides_another_repository = self.kind in _STATUSES and not _LINKS_OUT.isdisjoint(self.path)

    def __str__(self) -> str:
        place = f" at {'.'.join(map(str, self.path))}" if self.path else ""
        return f"{self.message} ({self.kind or 'error'}{place})"

    @property
    def means_absent(self) -> bool:
        """Whether a null says all there is to say: what was looked up is gone, or hidden as a whole."""
        looked_up = self.path == ("repository",) or self.path[:-1] == ("nodes",)
        return self.kind == "NOT_FOUND" or (self.kind == "FORBIDDEN" and looked_up)

    def exception(self, operation: str) -> GitHubError:
        if self.is_too_slow:
            return TooSlow(f"{operation}: {self}")
        if self.kind in _PASSING:
            return Unavailable(f"{operation}: {self}")
        return Refused(_STATUSES.get(self.kind, _UNPROCESSABLE), str(self))


class Answer(NamedTuple):
    data: Json
    errors: list[FieldError]


class Credential:
    def __init__(self) -> None:
        self.limits = Limits()

    async def header(self) -> str:
        raise NotImplementedError

    def is_new(self, header: str) -> bool:
        """Whether it is so new that some of GitHub's servers may not know it yet."""
        return False

    def reject(self, header: str) -> None:
        """GitHub answered 401 to this header."""


def open_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(headers={"X-GitHub-Api-Version": "2022-11-28"}, timeout=aiohttp.ClientTimeout(60))


class Client(GitHubAPI):
    def __init__(
        self, session: aiohttp.ClientSession, settings: Settings, credential: Credential, pace: Pace | None = None
    ) -> None:
        """Without `pace`, no request creates content, so all are safe to repeat."""
        super().__init__("digestbot", base_url=settings.github_api_url)
        self._session = session
        self._settings = settings
        self._credential = credential
        self._pace = pace
        self._latest_headers: Mapping[str, str] = {}

    def leave_reserve(self, reserve: float) -> None:
        """Stop long work before it spends the part of the hourly budget that posts and commands need."""
        left, limit = (int(self._latest_headers.get(f"x-ratelimit-{each}", 0)) for each in ("remaining", "limit"))
        if left < reserve * limit and "x-ratelimit-reset" in self._latest_headers:
            raise Wait(until_reset(self._latest_headers), share=True)

    async def find(self, url: str, variables: Mapping[str, Any] = {}) -> Json | None:
        """Like `getitem`, with None for a 404."""
        with ignoring(404):
            found: Json = await self.getitem(url, variables)
            return found
        return None

    async def ask(self, name: str, *, can_shrink: bool = False, copies: int = 0, **variables: Any) -> Answer:
        """Run one of our operations. If it times out and `can_shrink`, it is not sent again. Raises without data."""
        text = repeated(name, copies) if copies else document(name)
        url, sent = self._settings.github_graphql_url, json.dumps({"query": text, "variables": variables}).encode()
        headers = create_headers(self.requester, accept="application/json") | {"content-type": "application/json"}
        writes = text.startswith("mutation")
        _, _, body = await self._exchange("POST", url, headers, sent, writes=writes, can_shrink=can_shrink)
        parsed = json.loads(body)
        errors = list(map(FieldError, parsed.get("errors") or ()))
        if not parsed.get("data"):
            raise errors[0].exception(name) if errors else Unavailable(f"{name}: GitHub's answer was not GraphQL")
        return Answer(parsed["data"], [error for error in errors if not error.hides_another_repository])

    async def query(self, name: str, **variables: Any) -> Json:
        """What is looked up and is gone or hidden reads as null. Any other error is raised."""
        answer = await self.ask(name, **variables)
        for error in answer.errors:
            if document(name).startswith("mutation") or not error.means_absent:
                raise error.exception(name)
        return answer.data

    async def node(self, name: str, id_: str, **variables: Any) -> Json:
        node: Json | None = (await self.query(name, id=id_, **variables))["node"]
        if not node:
            raise Refused(404, f"{name}: it is gone, or hidden from this app")
        return node

    async def nodes(self, name: str, ids: Sequence[str]) -> AsyncIterator[Json]:
        for start in range(0, len(ids), FULL_PAGE):
            for node in nodes_of(await self.query(name, ids=ids[start : start + FULL_PAGE])):
                yield node

    async def shrinking(self, subject: Hashable, largest: int, read: Callable[[int], Awaitable[_T]]) -> _T:
        """Reads as much at once as GitHub manages. Each time-out costs extra points, so the size is remembered."""
        sizes = self._credential.limits.sizes
        size = min(largest, sizes.get(subject, largest))
        while True:
            try:
                return await read(size)
            except TooSlow:
                if size == 1:
                    sizes.pop(subject, None)  # the size was not to blame
                    raise
                size = sizes[subject] = size // 2

    async def page(self, name: str, id_: str, largest: int = FULL_PAGE, **variables: Any) -> Json:
        """Like `node`, for an operation that takes a `$count`."""
        return await self.shrinking(
            (name, id_), largest, lambda count: self.node(name, id_, count=count, can_shrink=count > 1, **variables)
        )

    async def walk(
        self, name: str, id_: str, connection: str, after: str | None = None, **variables: Any
    ) -> AsyncIterator[Json]:
        while True:
            page = (await self.page(name, id_, after=after, **variables))[connection]
            if page is None:
                raise Refused(403, f"{name}: this app may not read {connection}")
            for node in nodes_of(page):
                yield node
            if not (after := next_cursor(page)):
                return

    async def for_each(self, name: str, id_: str, values: Sequence[str], largest: int, **variables: Any) -> list[Json]:
        """Runs an operation that takes `$each` for many values at once. Its fields come without `_each`."""
        found: list[Json] = []

        async def read_next(count: int) -> None:
            batch = {f"each{index}": value for index, value in enumerate(values[len(found) :][:count])}
            node = await self.node(name, id_, copies=len(batch), can_shrink=len(batch) > 1, **batch, **variables)
            for variable in batch:
                ending = f"_{variable}"
                found.append({key.removesuffix(ending): own for key, own in node.items() if key.endswith(ending)})

        while len(found) < len(values):
            await self.shrinking((name, id_), largest, read_next)
        return found

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def _request(self, method: str, url: str, headers: Mapping[str, str], body: bytes = b"") -> _Response:
        if URL(url).origin() != URL(self.base_url).origin():
            raise Refused(421, f"a link led to {URL(url).host}, which is not the configured host")
        return await self._exchange(method, url, headers, body, writes=method != "GET")

    async def _exchange(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes, *, writes: bool, can_shrink: bool = False
    ) -> _Response:
        pace = self._pace if writes else None
        for attempt in range(1, _ATTEMPTS + 1):
            is_last = attempt == _ATTEMPTS
            if pace:
                await pace()
            authorization = await self._credential.header()
            try:
                response = await self._send(method, url, {**headers, "authorization": authorization}, body)
            except Unavailable as error:
                if pace or is_last or (can_shrink and isinstance(error, TooSlow)):
                    raise
                await self._back_off(attempt)
                continue
            if (wait := self._credential.limits.wait_after(*response)) is not None:
                if wait > _LONGEST_SLEEP or is_last:
                    raise Wait(wait)
                await self.sleep(wait)
            elif response[0] != 401 or is_last:
                break
            elif attempt < _TRIES_OF_A_NEW_TOKEN and self._credential.is_new(authorization):
                await self._back_off(attempt + 2)
            else:
                self._credential.reject(authorization)
        if response[0] >= 300:
            said = json.loads(response[2]) if _is_json(response[2]) else None
            raise Refused(response[0], (said.get("message") if isinstance(said, dict) else None) or "no reason given")
        return response

    async def _back_off(self, attempt: int) -> None:
        """With the default RETRY_DELAY: half a second, then twice as long each time."""
        await self.sleep(self._settings.retry_delay / 60 * 2**attempt)

    async def _send(self, method: str, url: str, headers: Mapping[str, str], body: bytes) -> _Response:
        try:
            # A followed redirect turns a POST into a GET, and a lost write into a success.
            async with self._session.request(
                method, url, headers=headers, data=body, allow_redirects=False, proxy=proxy_for(url)
            ) as response:
                content = await response.read()
        except (aiohttp.ClientPayloadError, TimeoutError) as error:
            raise TooSlow(why_unreachable(url, error)) from error
        except aiohttp.ClientError as error:
            raise Unavailable(why_unreachable(url, error)) from error
        self._latest_headers = response.headers
        metrics.count_request(response.status, response.headers)
        if response.status in _GAVE_UP:
            raise TooSlow(f"GitHub answered {response.status}: it timed out, or is down")
        if response.status >= 500:
            raise Unavailable(f"GitHub answered {response.status}")
        if response.status == 200 and not _is_json(content):
            raise TooSlow(f"{URL(url).host} cut its answer off, or does not answer as GitHub's API does")
        return response.status, response.headers, content


def nodes_of(page: Json | None) -> list[Json]:
    """GitHub gives null for a page or a node that it withholds."""
    return [node for node in page["nodes"] if node] if page else []


def next_cursor(page: Json) -> str | None:
    return page["pageInfo"]["endCursor"] if page["pageInfo"]["hasNextPage"] else None


def _is_json(content: bytes) -> bool:
    try:
        json.loads(content)
    except ValueError:
        return False
    return True


@cache
def document(name: str) -> str:
    used = [name]
    for definition in used:
        used += sorted(set(re.findall(r"\.\.\.(\w+)", _DEFINITIONS[definition])) - set(used))
    return "\n\n".join(_DEFINITIONS[definition] for definition in used)


def repeated(name: str, count: int) -> str:
    """An operation that takes `$each`, made to take `$each0`, `$each1` and so on, and to answer for them all."""

    def numbered(part: re.Match[str]) -> str:
        return " ".join(re.sub(r"(?<=[$_])each\b", f"each{index}", part[0]) for index in range(count))

    return re.sub(r"\$each: \w+!|\w+_each: .*", numbered, document(name))
