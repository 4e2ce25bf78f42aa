"""`serve` and `worker`, and the link to a running server's admin page."""

import asyncio
import logging
import signal
from contextlib import AsyncExitStack

import uvloop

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
    settings = load_settings(host=host, port=port)
    logs.configure(settings)
    uvloop.run(_serve(settings))


async def _serve(settings: Settings) -> None:
    stop = stop_signal()
    async with Service(settings, pool=BuildPool(settings)) as service:
        app = application(service)
        async with listening(app, settings.host, settings.port) as port:
            _log.info("listening on %s, port %s", settings.host, port)
            await service.db.write(meta.put, _LISTENING, f"{settings.host} {port}")
            if not await service.db.read(installations.every):
                todo = (
                    "Its App is not installed yet. To install it"
                    if settings.configured
                    else "It has no App yet. To register one"
                )
                link = service.tokens.link(settings, service.now(), port)
                print(f"\nDigestbot is running. {todo}, open\n\n  {link}\n", flush=True)
            else:
                _log.info("`digestbot admin-link` prints a link to the admin page")
            await stop.wait()


def worker(host: str | None, port: int | None) -> None:
    if host is not None and port is None:
        raise InputError("--host needs --port; without it a worker listens nowhere")
    settings = load_settings(host=host, port=port)
    if not settings.configured:
        raise InputError("a worker needs APP_ID, PRIVATE_KEY and WEBHOOK_SECRET; `digestbot serve` can register an App")
    logs.configure(settings)
    # PORT alone is not enough: a worker often shares its machine and its settings with `serve`.
    asyncio.run(_work(settings, listens=port is not None))


async def _work(settings: Settings, *, listens: bool) -> None:
    stop = stop_signal()
    async with Service(settings, pool=BuildPool(settings)) as service, AsyncExitStack() as stack:
        if listens:
            port = await stack.enter_async_context(listening(monitoring(service), settings.host, settings.port))
            _log.info("listening on %s, port %s", settings.host, port)
        _log.info("working")
        await stop.wait()


def admin_link() -> None:
    settings = load_settings()
    if (file := sqlite_file(settings.database_url)) and not file.exists():
        open_database(settings.database_url).close()
    with existing_database(settings.database_url) as database, database.transaction() as connection:
        if listening := meta.get(connection, _LISTENING):
            host, port = listening.split()
            settings = settings.model_copy(update={"host": host, "port": int(port)})
        print(Tokens(connection).link(settings, real_time()))


def stop_signal() -> asyncio.Event:
    """Set by Ctrl+C or SIGTERM."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    return stop
