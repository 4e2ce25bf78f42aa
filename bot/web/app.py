"""The HTTP server and its routes. POST /webhook verifies, stores and answers."""

import asyncio
import hashlib
import hmac
import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from urllib.parse import parse_qs

import msgspec
from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from sqlalchemy.exc import SQLAlchemyError

from bot import logs, metrics
from bot.domain.github_records import Hint
from bot.errors import InputError
from bot.github.webhook_payloads import JOBS, Payload, hint_of
from bot.jobs.service import Service
from bot.logs import first_line
from bot.store import jobs, meta, webhook_events
from bot.web.admin_page import AdminPage, EditorPage
from bot.web.pages import render
from bot.web.registration import Registering

_log = logging.getLogger(__name__)
MAX_BYTES = 25 * 1024 * 1024
_DELIVERY = re.compile(r"[!-~]{1,200}")
_PAYLOAD = msgspec.json.Decoder(Payload)
_ANY_OBJECT = msgspec.json.Decoder(dict[str, msgspec.Raw])
_SECONDS_TO_FINISH = 1.5


def monitoring(service: Service) -> web.Application:
    """All that a worker serves."""
    app = web.Application(client_max_size=MAX_BYTES + 1)
    app.router.add_get("/healthz", partial(_health, service))
    app.router.add_get("/metrics", partial(_metrics, service))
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


async def _health(service: Service, _: web.Request) -> web.Response:
    """It writes, as a webhook must: on a full disk, reading still works."""
    try:
        await service.db.write(meta.require_room)
    except SQLAlchemyError:
        return web.Response(status=503, text="The database does not answer, or cannot be written.")
    return web.Response(text="ok")


async def _metrics(service: Service, _: web.Request) -> web.Response:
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


class Webhook:
    """Deliveries that arrive during one commit share the next."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._waiting: dict[str, Hint] = {}
        self._next_commit: asyncio.Task[None] | None = None
        self._committing = asyncio.Lock()

    async def _commit(self) -> None:
        async with self._committing:
            batch, self._waiting = self._waiting, {}
            self._next_commit = None
            await self._service.db.write(webhook_events.add, batch, self._service.now())
        self._service.wake()

    async def receive(self, request: web.Request) -> web.Response:
        secret = self._service.settings.webhook_secret
        signature = request.headers.get("X-Hub-Signature-256", "")
        if (request.content_length or 0) > MAX_BYTES:
            return _answer(413, "too_large", "The payload is larger than 25 MB.")
        if not secret or not signature or not signature.isascii():
            return _answer(401, "unsigned", "The delivery is not signed, or the app has no WEBHOOK_SECRET yet.")
        body = await request.read()
        expected = hmac.digest(secret.get_secret_value().encode(), body, hashlib.sha256).hex()
        if not hmac.compare_digest(signature, f"sha256={expected}"):
            return _answer(401, "unsigned", "The signature does not match WEBHOOK_SECRET.")
        event = request.headers.get("X-GitHub-Event")
        delivery = request.headers.get("X-GitHub-Delivery", "")
        if not event or not _DELIVERY.fullmatch(delivery):
            return _answer(400, "malformed", "X-GitHub-Event and X-GitHub-Delivery are required.")
        try:
            hint = _read(event, request.content_type, body)
        except (ValueError, RecursionError) as error:
            return _answer(400, "malformed", f"The payload is malformed: {error}")
        if not hint:
            return _answer(202, "ignored", "Nothing to do.")
        self._waiting.setdefault(delivery, hint)
        self._next_commit = self._next_commit or asyncio.create_task(self._commit())
        try:
            await asyncio.shield(self._next_commit)  # only then is it on disk
        except SQLAlchemyError as error:
            with logs.context(delivery=delivery, installation=hint.installation):
                _log.error("could not store a delivery: %s", first_line(error))
            return _answer(503, "failed", "The delivery could not be stored.")
        return _answer(202, "stored", "Stored.")


def _read(event: str, content_type: str, body: bytes) -> Hint | None:
    # curl labels anything as a form unless told otherwise.
    if content_type == "application/x-www-form-urlencoded" and not body.startswith(b"{"):
        body = parse_qs(body.decode()).get("payload", [""])[0].encode()
    if event in JOBS:
        return hint_of(event, _PAYLOAD.decode(body))
    _ANY_OBJECT.decode(body)
    return None


def _answer(status: int, outcome: str, text: str) -> web.Response:
    metrics.DELIVERIES.labels(outcome).inc()
    return web.Response(status=status, text=text)
