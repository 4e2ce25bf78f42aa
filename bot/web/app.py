"""The HTTP server and its routes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from sqlalchemy.exc import SQLAlchemyError

from bot import metrics
from bot.errors import InputError
from bot.jobs.service import Service
from bot.store import jobs, meta
from bot.web.admin_page import AdminPage
from bot.web.editor_page import EditorPage
from bot.web.pages import render
from bot.web.registration import Registering
from bot.web.webhook import MAX_BYTES, Webhook

_SERVICE = web.AppKey("service", Service)
_SECONDS_TO_FINISH = 1.5


def monitoring(service: Service) -> web.Application:
    """All that a worker serves."""
    app = web.Application(client_max_size=MAX_BYTES + 1)
    app[_SERVICE] = service
    app.router.add_get("/healthz", _health)
    app.router.add_get("/metrics", _metrics)
    return app


@asynccontextmanager
async def listening(app: web.Application, host: str, port: int) -> AsyncIterator[int]:
    """Yields the bound port."""
    runner = web.AppRunner(app, shutdown_timeout=_SECONDS_TO_FINISH, auto_decompress=False)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise InputError(f"cannot listen on HOST {host}, PORT {port}: {error.strerror or error}") from None
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


async def _health(request: web.Request) -> web.Response:
    """It writes, as a webhook must: on a full disk, reading still works."""
    try:
        await request.app[_SERVICE].db.write(meta.require_room)
    except SQLAlchemyError:
        return web.Response(status=503, text="The database does not answer, or cannot be written.")
    return web.Response(text="ok")


async def _metrics(request: web.Request) -> web.Response:
    service = request.app[_SERVICE]
    with suppress(SQLAlchemyError):
        for state, count in (await service.db.read(jobs.count_waiting, service.now())).items():
            metrics.JOBS_WAITING.labels(state).set(count)
    return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})


def application(service: Service) -> web.Application:
    registering, admin, editor = Registering(service), AdminPage(service), EditorPage(service)

    async def show(request: web.Request) -> web.Response:
        if service.settings.configured:
            return await admin.show(request, secret_shared=registering.secret_shared)
        return await registering.form(request)

    async def front(_: web.Request) -> web.Response:
        return render("front")

    app = monitoring(service)
    app.router.add_post("/webhook", Webhook(service).receive)
    app.router.add_get("/", front)
    app.router.add_get("/setup", admin.guarded(show))
    app.router.add_post("/setup/github", admin.guarded(registering.choose_github))
    app.router.add_get("/setup/registered", admin.guarded(registering.registered), allow_head=False)
    app.router.add_get("/setup/installed", admin.guarded(admin.installed), allow_head=False)
    app.router.add_get("/setup/preview", admin.guarded(admin.preview))
    app.router.add_get("/setup/plan", admin.guarded(admin.plan))
    app.router.add_get("/setup/editor", admin.guarded(editor.show))
    app.router.add_post("/setup/editor", admin.guarded(editor.submit))
    app.router.add_post("/setup/check", admin.guarded(admin.check))
    app.on_cleanup.append(admin.close)
    return app
