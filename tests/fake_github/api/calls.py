"""One API call: what handlers read, and what the log keeps."""

import time
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from tests.fake_github.api.auth import Caller


@dataclass(eq=False, repr=False)
class Call:
    github: Any
    method: str
    path: str
    """Without the Enterprise prefix."""
    query: dict
    headers: Any
    params: dict
    route: str
    """As GitHub's OpenAPI description spells it."""
    body: Any = None
    caller: Caller = field(default_factory=Caller)
    operations: tuple = ()
    """For GraphQL: the operation's name, then its root fields."""
    is_write: bool = False
    points: int = 0
    node_count: int = 0
    status: int | None = None
    answer: Any = None
    """Kept only with `keep_answers`."""
    answer_headers: dict = field(default_factory=dict)
    fault: str | None = None
    at: float = field(default_factory=time.monotonic)

    def __repr__(self):
        return f"<{self.name} {self.status}>"

    @property
    def is_graphql(self):
        return self.route == "/graphql"

    @property
    def resource(self):
        return "graphql" if self.is_graphql else "core"

    @property
    def name(self):
        return self.operations[0] if self.operations else f"{self.method} {self.path}"

    @property
    def variables(self):
        return self.body.get("variables") or {}

    def matches(self, pattern):
        """A glob on "METHOD /path", with or without "?query", or on a GraphQL operation or root field; or a test."""
        if callable(pattern):
            return pattern(self)
        line, query = f"{self.method} {self.path}", "&".join(f"{key}={value}" for key, value in self.query.items())
        return any(fnmatchcase(name, pattern) for name in (line, f"{line}?{query}", *self.operations))


class Log(list):
    def matching(self, pattern):
        return Log(call for call in self if call.matches(pattern))

    @property
    def writes(self):
        """Attempts to change content; minting a token is not one."""
        return Log(call for call in self if call.is_write)

    @property
    def points(self):
        """GraphQL points."""
        return sum(call.points for call in self)
