"""The processes that analyse, build, write and render, so that the event loop is always free to answer."""

import asyncio
import gc
import logging
import math
import os
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from logging.handlers import QueueHandler
from queue import SimpleQueue
from typing import Any, TypeVar

from anyio import BrokenWorkerProcess, CapacityLimiter, to_process

from bot.app.runtime import BuildFailed
from bot.config.settings import Settings
from bot.parallel import depend_on
from bot.store.database import Database

_T = TypeVar("_T")
_LARGE_BUILD = 5
"""Seconds of CPU. Python keeps most of the memory of such a build, so its process is then replaced."""
_database = cache(Database)


@dataclass(frozen=True)
class Response:
    result: Any = None
    error: Exception | None = None
    log: list[logging.LogRecord] = field(default_factory=list)
    was_large: bool = False


class BuildPool:
    """Processes start on first need, and end with the event loop. One whose request is cancelled is killed."""

    def __init__(self, settings: Settings) -> None:
        self._database_url = settings.database_url
        self._timeout = settings.build_timeout
        self._scheduled = asyncio.Semaphore(settings.build_processes)
        self._urgent = asyncio.Semaphore(settings.build_processes)
        self._idle = 0

    async def run(self, query: Callable[..., Any], arguments: tuple[Any, ...], *, urgent: bool) -> Any:
        """An urgent request never waits for one that is not. Raises BuildFailed, and what the query does."""
        try:
            async with self._urgent if urgent else self._scheduled, asyncio.timeout(self._timeout):
                response = await self._send(query, arguments)
        except TimeoutError:
            raise BuildFailed(f"building took longer than BUILD_TIMEOUT ({self._timeout:g} s)") from None
        except BrokenWorkerProcess:
            raise BuildFailed("the process that was building it died, perhaps for lack of memory") from None
        for record in response.log:
            if (logger := logging.getLogger(record.name)).isEnabledFor(record.levelno):
                logger.handle(record)
        if response.error:
            raise response.error
        return response.result

    async def shrink(self) -> None:
        while self._idle > 1:
            await self._stop_one()

    async def _send(self, query: Callable[..., Any], arguments: tuple[Any, ...]) -> Response:
        self._idle = max(self._idle - 1, 0)
        response = await _in_a_process(_serve, os.getpid(), self._database_url, query, arguments)
        self._idle += 1
        if response.was_large:
            await self._stop_one()
        return response

    async def _stop_one(self) -> None:
        """To free its memory. AnyIO gives each call to the idle process that it used last."""
        self._idle -= 1
        with suppress(BrokenWorkerProcess):
            await _in_a_process(os._exit, 0)


async def _in_a_process(function: Callable[..., _T], *arguments: object) -> _T:
    return await to_process.run_sync(function, *arguments, cancellable=True, limiter=CapacityLimiter(math.inf))


def respond(database: Database, query: Callable[..., Any], arguments: tuple[Any, ...]) -> Response:
    try:
        with database.transaction(write=False) as connection:
            return Response(query(connection, *arguments))
    except Exception as error:
        # Pickling drops a traceback.
        error.add_note("".join(["In the process that builds:\n", *traceback.format_tb(error.__traceback__)]).rstrip())
        return Response(error=error)


def _serve(parent: int, database_url: str, query: Callable[..., Any], arguments: tuple[Any, ...]) -> Response:
    log, started = _set_up(parent), time.process_time()
    gc.disable()  # Nearly all that a build makes lives until its end, so one scan then is enough.
    response = respond(_database(database_url), query, arguments)
    if not (was_large := time.process_time() - started > _LARGE_BUILD):
        gc.collect(0)
        gc.enable()
    return replace(response, log=[log.get() for _ in range(log.qsize())], was_large=was_large)


@cache
def _set_up(parent: int) -> SimpleQueue[logging.LogRecord]:
    """Returns where warnings gather. The server logs them, since it knows the job and the secrets."""
    depend_on(parent)
    log = SimpleQueue[logging.LogRecord]()
    logging.getLogger().addHandler(QueueHandler(log))
    return log
