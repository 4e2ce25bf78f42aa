"""Our GraphQL operations, and GitHub's answers, which may hold data and errors together."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from bot.github.errors import GitHubError, Refused, TooSlow, Unavailable

_DEFINITIONS = {
    match[2]: match[0].strip()
    for path in sorted((Path(__file__).parent / "queries").glob("*.graphql"))
    for match in re.finditer(r"^(query|mutation|fragment) (\w+).*?(?=^\w|\Z)", path.read_text(), re.M | re.S)
}

NAMES = tuple(name for name, text in _DEFINITIONS.items() if not text.startswith("fragment"))


@cache
def document(name: str) -> str:
    used = [name]
    for definition in used:
        used.extend(
            spread
            for spread in dict.fromkeys(re.findall(r"\.\.\.(\w+)", _DEFINITIONS[definition]))
            if spread not in used
        )
    return "\n\n".join(_DEFINITIONS[definition] for definition in used)


def repeated(name: str, count: int) -> str:
    """An operation that takes `$each`, made to take `$each0`, `$each1` and so on, and to answer for them all."""

    def numbered(part: re.Match[str]) -> str:
        return " ".join(re.sub(r"(?<=[$_])each\b", f"each{index}", part[0]) for index in range(count))

    return re.sub(r"\$each: \w+!|\w+_each: .*", numbered, document(name))


Json = dict[str, Any]

_STATUSES = {"NOT_FOUND": 404, "FORBIDDEN": 403, "INSUFFICIENT_SCOPES": 403}
_UNPROCESSABLE = 422
_PASSING = ("", "INTERNAL", "SERVICE_UNAVAILABLE")
_TOO_SLOW = re.compile(r"time.?out|timed.?out|in time|while executing your query|RESOURCE_LIMITS_EXCEEDED", re.I)
# These lead into other repositories, which the app often may not see.
_LINKS_OUT = {"closingIssuesReferences", "associatedPullRequests"}


@dataclass(frozen=True)
class FieldError:
    kind: str
    message: str
    path: tuple[str | int, ...]

    def __str__(self) -> str:
        place = f" at {'.'.join(map(str, self.path))}" if self.path else ""
        return f"{self.message} ({self.kind or 'error'}{place})"

    @property
    def is_too_slow(self) -> bool:
        return self.kind not in _STATUSES and bool(_TOO_SLOW.search(f"{self.kind} {self.message}"))

    @property
    def hides_another_repository(self) -> bool:
        return self.kind in _STATUSES and not _LINKS_OUT.isdisjoint(self.path)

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


@dataclass(frozen=True)
class Answer:
    data: Json
    errors: list[FieldError]


def read_answer(operation: str, body: bytes) -> Answer:
    """Raises unless there is data."""
    parsed = json.loads(body)
    errors = [
        FieldError(each.get("type") or "", each.get("message", ""), tuple(each.get("path") or ()))
        for each in parsed.get("errors") or ()
    ]
    if not parsed.get("data"):
        raise errors[0].exception(operation) if errors else Unavailable(f"{operation}: GitHub's answer was not GraphQL")
    return Answer(parsed["data"], [error for error in errors if not error.hides_another_repository])
