"""Rate limits, per installation and on real time. They are out of reach until `enforce` is called."""

import math
import time
from collections import defaultdict
from dataclasses import dataclass

from tests.fake_github.refusal import Refusal

SECONDARY = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."


@dataclass
class Window:
    reset: int
    used: int = 0


class Limits:
    def __init__(self):
        self.hourly, self.period, self.creations = 1_000_000, 3600, ()
        self._windows, self._created = {}, defaultdict(list)

    def enforce(self, *, hourly=5000, period=3600, creations=((80, 60), (500, 3600))):
        """GitHub's own figures by default. `creations` holds (how many, in how many seconds)."""
        self.hourly, self.period, self.creations = hourly, period, creations
        self._windows.clear()

    def window(self, call):
        key = (call.caller.budget, call.resource)
        if key not in self._windows or self._windows[key].reset <= time.time():
            self._windows[key] = Window(math.ceil(time.time() + self.period))
        return self._windows[key]

    def headers(self, call):
        window = self.window(call)
        figures = {"limit": self.hourly, "remaining": max(self.hourly - window.used, 0), "resource": call.resource}
        return {f"x-ratelimit-{name}": str(value) for name, value in (figures | vars(window)).items()}

    def spend(self, call, points):
        window = self.window(call)
        if window.used >= self.hourly:
            raise primary_limit(call, window.reset)
        window.used += points

    def create(self, call):
        created, now = self._created[call.caller.budget], time.time()
        for most, seconds in self.creations:
            if len(created) >= most and created[-most] > now - seconds:
                raise secondary_limit(math.ceil(created[-most] + seconds - now))
        created.append(now)


def primary_limit(call, reset, *, status=403, kind="RATE_LIMITED"):
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(reset)}
    return Refusal(200 if call.is_graphql else status, "API rate limit exceeded", headers=headers, kind=kind)


def secondary_limit(retry_after, status=403):
    headers = {} if retry_after is None else {"retry-after": str(retry_after)}
    return Refusal(status, SECONDARY, headers=headers, kind="RATE_LIMITED")
