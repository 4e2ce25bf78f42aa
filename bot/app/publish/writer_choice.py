"""Which writer words a text: the model, where there is one and it may see the work."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Coroutine
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeVar

from sqlalchemy import Connection

from bot import metrics
from bot.app.deliver.withdrawal import is_leaking, leaking_replies
from bot.app.publish.destination import locate
from bot.app.publish.model_lookups import GitHubLookups
from bot.app.runtime import Runtime
from bot.config.settings import Settings
from bot.github.client import Client
from bot.store import jobs, model_memory, posts
from bot.store.posts import Post
from bot.store.repositories import Repo
from bot.writing.llm.writer import ModelWriter

_log = logging.getLogger(__name__)
_T = TypeVar("_T")
_PATIENCE = 1
_PAUSE = timedelta(minutes=30)
_POLL_SECONDS = 0.5


def why_no_model(settings: Settings, sources: Collection[Repo]) -> str | None:
    if not settings.llm_model:
        return "none is configured"
    if not settings.llm_allow_private and any(repo.visibility != "public" for repo in sources):
        return "this server does not send private work to it"
    return None


async def ask_model(
    runtime: Runtime,
    client: Client,
    post: Post,
    sources: Collection[Repo],
    request: Callable[[ModelWriter], Coroutine[Any, Any, _T]],
    *,
    insist: bool = False,
) -> _T | None:
    """None if the built-in writer has to do.

    Remembered answers are used, and a model that timed out is left alone for a while, unless we `insist`.
    """
    if why_no_model(runtime.settings, sources) or (runtime.model_pause.is_on(runtime.now()) and not insist):
        return None
    memory = _Memory(runtime, post.installation_id)
    writer = ModelWriter(runtime.settings, memory, GitHubLookups(client), patience=_PATIENCE, fresh=insist)
    asking = asyncio.create_task(request(writer))
    try:
        while not (await asyncio.wait([asking], timeout=_POLL_SECONDS))[0]:
            if await runtime.db.read(_holds_up_a_retraction, post):
                return None
    finally:
        asking.cancel()
    if time.monotonic() - memory.answered_at >= runtime.settings.llm_timeout:
        _log.warning("the model timed out, so the built-in writer takes over for %d minutes", _PAUSE.seconds // 60)
        runtime.model_pause.until = runtime.now() + _PAUSE
    elif insist:
        runtime.model_pause.until = None
    return asking.result()


def _holds_up_a_retraction(connection: Connection, post: Post) -> bool:
    """The posts of one subject share a lock, which this job holds."""
    targets = (
        locate(connection, job.target)
        for job in jobs.of_installation(connection, post.installation_id, "retract")
        if posts.series_of(job.target) == posts.series_of(post.key)
    )
    return any(
        is_leaking(connection, target) or leaking_replies(connection, target)
        for target in targets
        if target and not target.is_frozen
    )


@dataclass
class _Memory:
    runtime: Runtime
    installation: int
    answered_at: float = field(default_factory=time.monotonic)
    """When the model last answered, or else when it was first asked."""

    async def get(self, key: str) -> str | None:
        return await self.runtime.db.read(model_memory.get, self.installation, key)

    async def put(self, key: str, value: str) -> None:
        self.answered_at = time.monotonic()
        await self.runtime.db.write(model_memory.put, self.installation, key, value, self.runtime.now())

    async def spent(self) -> int:
        return await self.runtime.db.read(model_memory.spent, self.installation, self._month)

    async def spend(self, tokens: int) -> None:
        metrics.MODEL_TOKENS.inc(tokens)
        await self.runtime.db.write(model_memory.spend, self.installation, self._month, tokens)

    @property
    def _month(self) -> str:
        return f"{self.runtime.now():%Y-%m}"
