"""Sends webhooks one after another, as reliably or as badly as a test asks. Like GitHub, it never retries."""

import asyncio
import hmac
import itertools
import json
import random
import time
import uuid
from dataclasses import dataclass, field, replace
from datetime import datetime

import aiohttp

ANSWER_WITHIN = 10
TIMED_OUT, UNREACHABLE = 0, 502


@dataclass(eq=False)
class Delivery:
    """One attempt. `guid` names the event, and is kept by a redelivery."""

    event: str
    payload: dict = field(repr=False)
    guid: str = field(default_factory=lambda: str(uuid.uuid4()))
    redelivery: bool = False
    id: int = 0
    status_code: int | None = None
    delivered_at: datetime | None = None
    duration: float = 0.0

    @property
    def name(self):
        return ".".join(filter(None, (self.event, self.payload.get("action"))))

    @property
    def body(self):
        return json.dumps(self.payload, ensure_ascii=False, separators=(",", ":")).encode()


class Webhooks:
    def __init__(self, github):
        self.github, self.url, self.enabled = github, None, True
        self.deliveries, self.held = [], None
        self._mishaps, self._chaos, self._outbox = [], None, []
        self._ids = itertools.count(3_800_000_000_000_000_001)
        self._wake = None

    @property
    def active(self):
        return self.enabled and self.url is not None

    @property
    def pending(self):
        """How many are still to be sent or answered, held ones aside."""
        return len(self._outbox)

    def drop(self, event=None, times=1):
        """Lose the next deliveries (of "push", "issue_comment.created", or any). They are logged as timed out."""
        self._mishaps += [("drop", event)] * times

    def duplicate(self, event=None, times=1):
        self._mishaps += [("duplicate", event)] * times

    def hold(self):
        self.held = self.held or []

    def release(self, *, reverse=False, seed=None):
        """Send what was held: in order, backwards, or shuffled by a seed."""
        held, self.held = self.held, None
        if seed is not None:
            random.Random(seed).shuffle(held)
        for delivery in reversed(held) if reverse else held:
            self._enqueue(delivery)

    def chaos(self, seed, *, drop=0.1, duplicate=0.1, reorder=0.2):
        weights = {"drop": drop, "duplicate": duplicate, "reorder": reorder, None: 1 - drop - duplicate - reorder}
        self._chaos = (random.Random(seed), weights)

    def calm(self):
        self._mishaps, self._chaos = [], None

    def send(self, event, payload):
        delivery = Delivery(event, payload)
        mishap = self._mishap(delivery)
        if mishap == "drop":
            self._log(delivery, TIMED_OUT)
        else:
            self._enqueue(delivery, ahead=mishap == "reorder")
        if mishap == "duplicate":
            self._enqueue(replace(delivery))
        return delivery

    def redeliver(self, delivery):
        self._enqueue(replace(delivery, redelivery=True))

    def headers(self, delivery):
        signature = hmac.new(self.github.app.webhook_secret.encode(), delivery.body, "sha256").hexdigest()
        return {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/fake",
            "X-GitHub-Event": delivery.event,
            "X-GitHub-Delivery": delivery.guid,
            "X-GitHub-Hook-ID": "1",
            "X-GitHub-Hook-Installation-Target-ID": str(self.github.app.id),
            "X-GitHub-Hook-Installation-Target-Type": "integration",
            "X-Hub-Signature-256": f"sha256={signature}",
        }

    async def flush(self):
        """Wait until everything sent so far has been answered."""
        while self.pending:
            await asyncio.sleep(0.002)

    def wait(self):
        """`flush` for a test that runs the fake on its own thread."""
        while self.pending:
            time.sleep(0.002)

    async def run(self):
        loop, waiting = asyncio.get_running_loop(), asyncio.Event()
        self._wake = lambda: loop.is_closed() or loop.call_soon_threadsafe(waiting.set)
        connector, timeout = aiohttp.TCPConnector(force_close=True), aiohttp.ClientTimeout(total=ANSWER_WITHIN)
        async with aiohttp.ClientSession(connector=connector, timeout=timeout) as session:
            while True:
                waiting.clear()
                while self._outbox:
                    delivery, started = self._outbox[0], time.monotonic()
                    self._log(delivery, await self._post(session, delivery), time.monotonic() - started)
                    self._outbox.remove(delivery)
                await waiting.wait()

    async def _post(self, session, delivery):
        try:
            request = {"data": delivery.body, "headers": self.headers(delivery), "allow_redirects": False}
            async with session.post(self.url or "", **request) as response:
                return response.status
        except TimeoutError:
            return TIMED_OUT
        except aiohttp.ClientError:
            return UNREACHABLE

    def _mishap(self, delivery):
        for mishap, event in self._mishaps:
            if event in (None, delivery.event, delivery.name):
                self._mishaps.remove((mishap, event))
                return mishap
        if self._chaos:
            dice, weights = self._chaos
            return dice.choices(list(weights), list(weights.values()))[0]
        return None

    def _enqueue(self, delivery, *, ahead=False):
        queue = self._outbox if self.held is None else self.held
        queue.insert(0 if ahead else len(queue), delivery)
        if self._wake:
            self._wake()

    def _log(self, delivery, status_code, duration=0.0):
        delivery.id, delivery.status_code, delivery.duration = next(self._ids), status_code, duration
        delivery.delivered_at = self.github.now()
        self.deliveries.append(delivery)
