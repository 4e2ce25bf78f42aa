"""The set-up page: register the App, install it, and watch the first digests arrive."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web
from yarl import URL

from bot.config import addresses
from bot.config.settings import GITHUB_ADDRESSES, Settings, save_credentials
from bot.github.errors import GitHubError, Refused, Wait
from bot.jobs.service import Service
from bot.web.setup_access import Access, page_address
from bot.web.setup_manifest import Registration, manifest, redeem, share_secret, webhook_address
from bot.web.setup_page import render

log = logging.getLogger(__name__)

_Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]
_LOOK_AGAIN = 10  # seconds between looks for the first installation, which no webhook may announce


class _SetUp:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.access = Access(open_=not service.settings.configured)
        self._enterprise: dict[str, str] = {}
        self._registering = asyncio.Lock()
        self._unsaved: Registration | None = None
        self._secret_shared = True
        self._looked_at = time.monotonic()

    @property
    def settings(self) -> Settings:
        return self.service.settings.model_copy(update=self._enterprise)

    def guarded(self, handler: _Handler) -> _Handler:
        async def handle(request: web.Request) -> web.StreamResponse:
            if not self.access.admits(request):
                return render("locked", status=403)
            response = await handler(request)
            self.access.remember(response, self._page(request))
            return response

        return handle

    async def show(self, request: web.Request) -> web.Response:
        return await self._progress() if self.settings.configured else self._form(request)

    async def choose_github(self, request: web.Request) -> web.Response:
        form = await request.post()
        if not self.access.is_state(form.get("state")) or not self._host_is_open():
            return render("locked", status=403)
        try:
            self._enterprise = addresses.enterprise_addresses(str(form.get("address", "")))
        except ValueError:
            return self._form(request, host_problem="Give its host name, like github.example.com.")
        return self._back(request)

    async def registered(self, request: web.Request) -> web.Response:
        if not self.access.is_state(request.query.get("state")):
            return self._problem(request, 403, "This answer from GitHub belongs to another attempt.")
        try:
            async with self._registering:
                if not self.settings.configured:
                    await self._register(request.query.get("code", ""))
        except GitHubError as error:
            return self._problem(request, 502, f"{error}.", retry=not isinstance(error, Refused))
        except OSError as error:
            problem = f"The credentials cannot be saved in {self.settings.data_dir}: {error.strerror}."
            return self._problem(request, 500, f"{problem} Leave the server running.", retry=True)
        return self._back(request)

    async def installed(self, request: web.Request) -> web.Response:
        if self.settings.configured:
            await self._discover()
        return self._back(request)

    async def _register(self, code: str) -> None:
        # Kept until it is on disk: GitHub will not give the key again.
        app = self._unsaved = self._unsaved or await redeem(self.settings, code)
        settings = save_credentials(self.settings, app.id, app.pem, app.webhook_secret)
        self._unsaved = None
        self.access.spend_token()
        await self.service.configure(settings)
        log.info("registered App %s and saved its credentials in %s", app.id, settings.data_dir)
        self._secret_shared = await share_secret(settings, app)

    async def _discover(self) -> None:
        self._looked_at = time.monotonic()
        try:
            await self.service.discover()
        except (GitHubError, Wait) as error:
            log.warning("could not look for installations: %s", error)

    async def _progress(self) -> web.Response:
        installations = await self.service.report()
        if not installations and time.monotonic() - self._looked_at > _LOOK_AGAIN:
            await self._discover()
        try:
            app_url, problem = await self.service.app_url(), None
        except (GitHubError, Wait) as error:
            app_url, problem = None, str(error)
        return render(
            "progress",
            installations=installations,
            app_url=app_url,
            problem=problem,
            secret_shared=self._secret_shared,
            data_dir=self.settings.data_dir,
            **self._common(),
        )

    def _form(self, request: web.Request, host_problem: str | None = None) -> web.Response:
        return render(
            "register",
            status=400 if host_problem else 200,
            page=self._page(request),
            manifest=manifest(self.settings, self._page(request)),
            state=self.access.state,
            host_is_open=self._host_is_open(),
            host_problem=host_problem,
            **self._common(),
        )

    def _host_is_open(self) -> bool:
        """An address in the environment would win at the next start, so the page does not offer another."""
        settings = self.service.settings
        return not settings.configured and settings.model_fields_set.isdisjoint(GITHUB_ADDRESSES)

    def _common(self) -> dict[str, Any]:
        server = self.settings.github_server_url
        return {"server": server, "server_name": URL(server).host, "webhook": webhook_address(self.settings)}

    def _problem(self, request: web.Request, status: int, problem: str, *, retry: bool = False) -> web.Response:
        return render("problem", status=status, problem=problem, retry=retry, page=self._page(request))

    def _page(self, request: web.Request) -> URL:
        return page_address(request, self.settings.public_url)

    def _back(self, request: web.Request) -> web.Response:
        return web.Response(status=303, headers={"Location": str(self._page(request))})


_SETUP = web.AppKey("setup", _SetUp)


def add_routes(app: web.Application, service: Service) -> None:
    setup = app[_SETUP] = _SetUp(service)
    app.router.add_get("/setup", setup.guarded(setup.show))
    app.router.add_post("/setup/github", setup.guarded(setup.choose_github))
    app.router.add_get("/setup/registered", setup.guarded(setup.registered), allow_head=False)
    app.router.add_get("/setup/installed", setup.guarded(setup.installed), allow_head=False)


def setup_link(app: web.Application, port: int | None = None) -> str | None:
    """The link that opens the page, until an App is registered. `port` is the bound one, if PORT is 0."""
    settings, token = app[_SETUP].settings, app[_SETUP].access.token
    if token is None:
        return None
    host = "localhost" if settings.host in ("0.0.0.0", "::") else settings.host
    base = settings.public_url or URL.build(scheme="http", host=host, port=port or settings.port)
    return f"{base}/setup?token={token}"
