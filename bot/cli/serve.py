import logging

import uvloop

from bot import logs
from bot.cli.stop_signals import stop_signal
from bot.config.settings import Settings, load_settings
from bot.jobs.build_pool import BuildPool
from bot.jobs.service import Service
from bot.store import installations
from bot.web.app import application, listening

_log = logging.getLogger(__name__)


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
