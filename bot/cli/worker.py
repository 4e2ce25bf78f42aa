import asyncio
import logging
from contextlib import AsyncExitStack

from bot import logs
from bot.cli.stop_signals import stop_signal
from bot.config.settings import Settings, load_settings
from bot.errors import InputError
from bot.jobs.build_pool import BuildPool
from bot.jobs.service import Service
from bot.web.app import listening, monitoring

_log = logging.getLogger(__name__)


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
