"""`serve` and `worker`, and the link to a running server's admin page."""

import asyncio
import logging
import signal
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack

import uvloop
from aiohttp import web

from bot import logs
from bot.app.operate.admin_links import Tokens
from bot.app.runtime import real_time
from bot.config.settings import Settings, load_settings
from bot.errors import InputError
from bot.jobs.build_pool import BuildPool
from bot.jobs.service import Service
from bot.store import installations, meta
from bot.store.database import sqlite_file
from bot.store.migrate import existing_database, open_database
from bot.web.app import application, listening, monitoring

_log = logging.getLogger(__name__)
_LISTENING = "listening"
"""The key of the host and port that `serve` last took, which its flags may have set."""


def serve(host: str | None, port: int | None) -> None:
    uvloop.run(_run(load_settings(host=host, port=port), application))


def worker(host: str | None, port: int | None) -> None:
    if host is not None and port is None:
        raise InputError("--host needs --port; without it a worker listens nowhere")
    settings = load_settings(host=host, port=port)
    if not settings.configured:
        raise InputError("a worker needs APP_ID, PRIVATE_KEY and WEBHOOK_SECRET; `digestbot serve` can register an App")
    # PORT alone is not enough: a worker often shares its machine and its settings with `serve`.
    uvloop.run(_run(settings, None if port is None else monitoring))


async def _run(settings: Settings, routes: Callable[[Service], web.Application] | None) -> None:
    """Until Ctrl+C or SIGTERM."""
    logs.configure(settings)
    sys.setswitchinterval(0.001)  # While a thread parses a long text, the event loop waits this long at each step.
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    async with Service(settings, pool=BuildPool(settings)) as service, AsyncExitStack() as stack:
        if routes:
            port = await stack.enter_async_context(listening(routes(service), settings.host, settings.port))
            _log.info("listening on %s, port %s", settings.host, port)
        if routes is application:
            await _show_the_way(service, port)
        else:
            _log.info("working")
        await stop.wait()


async def _show_the_way(service: Service, port: int) -> None:
    await service.db.write(meta.put, _LISTENING, f"{service.settings.host} {port}")
    if await service.db.read(installations.every):
        _log.info("`digestbot admin-link` prints a link to the admin page")
        return
    has_app, link = service.settings.configured, service.tokens.link(service.settings, service.now(), port)
    todo = "Its App is not installed yet. To install it" if has_app else "It has no App yet. To register one"
    print(f"\nDigestbot is running. {todo}, open\n\n  {link}\n", flush=True)


def admin_link() -> None:
    settings = load_settings()
    if (file := sqlite_file(settings.database_url)) and not file.exists():
        open_database(settings.database_url).close()
    with existing_database(settings.database_url) as database, database.transaction() as connection:
        if listening := meta.get(connection, _LISTENING):
            host, port = listening.split()
            settings = settings.model_copy(update={"host": host, "port": int(port)})
        print(Tokens(connection).link(settings, real_time()))
