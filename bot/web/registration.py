"""Registering the App from the set-up page, through GitHub's manifest flow."""

import asyncio
import logging
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import aiohttp
import yaml
from aiohttp import web
from pydantic import AfterValidator, BaseModel, ValidationError
from yarl import URL

from bot.app.sync.follow_installations import APP_URL
from bot.config import addresses
from bot.config.credentials import Credentials, key_from_text
from bot.config.settings import GITHUB_ADDRESSES, Settings, save_credentials
from bot.errors import InputError
from bot.github.auth import App
from bot.github.client import open_session
from bot.github.errors import GitHubError, Refused, Unavailable, Wait
from bot.network import proxy_for, why_unreachable
from bot.resources import APP_MANIFEST
from bot.store import meta
from bot.web.pages import Page, render, see

_log = logging.getLogger(__name__)

# GitHub wants an address even for a webhook that is off. This name is reserved, so nobody can receive there.
_NO_WEBHOOK = "https://example.com/webhook"
_CHOSEN_GITHUB = "chosen_github"
"""Stored, since the server may restart while GitHub's page is open."""
Remedy = Literal["again", "retry", "restart", "spare"]


class Registration(BaseModel, hide_input_in_errors=True):
    id: int
    name: str = "the App"
    html_url: str
    pem: Annotated[str, AfterValidator(key_from_text)]
    webhook_secret: str | None = None


def manifest(settings: Settings, page: URL) -> dict[str, Any]:
    published: dict[str, Any] = yaml.safe_load(APP_MANIFEST.read_bytes())
    webhook = settings.webhook_url
    return published | {
        "name": f"{published['name']} {secrets.token_hex(2)}",  # each name can be taken once on all of GitHub
        "url": settings.github_server_url,
        "hook_attributes": {"url": webhook or _NO_WEBHOOK, "active": webhook is not None},
        "redirect_url": str(page / "registered"),
        "setup_url": str(page / "installed"),
    }


async def redeem(settings: Settings, code: str) -> Registration:
    """GitHub answers this once, and shows the key nowhere else."""
    if not code.replace("-", "").replace("_", "").isalnum():
        raise Refused(404, "there is no such code")
    address = f"{settings.github_api_url}/app-manifests/{code}/conversions"
    try:
        async with (
            open_session() as session,
            session.post(address, allow_redirects=False, proxy=proxy_for(address)) as response,
        ):
            if response.status in (404, 422):
                raise Refused(response.status, "the code is used or more than an hour old")
            if response.status != 201:
                raise Unavailable(f"GitHub answered {response.status}")
            return Registration.model_validate_json(await response.read())
    except (aiohttp.ClientError, TimeoutError) as error:
        raise Unavailable(why_unreachable(address, error)) from None
    except ValidationError:
        raise Unavailable("GitHub's answer holds no credentials") from None


async def share_secret(settings: Settings, registration: Registration) -> bool:
    """Makes GitHub sign with our secret when it made none, or WEBHOOK_SECRET is set. Returns whether it now does."""
    assert settings.webhook_secret
    secret = settings.webhook_secret.get_secret_value()
    if secret == registration.webhook_secret:
        return True
    try:
        async with open_session() as session:
            await App(session, settings).api.patch("/app/hook/config", data={"secret": secret})
    except (GitHubError, Wait) as error:
        _log.warning("could not give GitHub the webhook secret: %s", error)
        return False
    return True


@dataclass
class Registering(Page):
    secret_shared: bool = True
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)
    _unsaved: Registration | None = field(default=None, repr=False)
    _redeemed: str = ""

    async def form(self, request: web.Request, mistyped: str | None = None) -> web.Response:
        settings = await self._settings()
        values = {"manifest": manifest(settings, self.address(request)), "host_is_open": self._host_is_open()}
        status = 200 if mistyped is None else 400
        return self.render(request, "register", settings=settings, status=status, mistyped=mistyped, **values)

    async def choose_github(self, request: web.Request) -> web.Response:
        if not self._host_is_open():
            return render("locked", status=403)
        address = str((await request.post()).get("address", ""))
        try:
            addresses.enterprise_addresses(address)
        except ValueError:
            return await self.form(request, mistyped=address)
        await self.service.db.write(meta.put, _CHOSEN_GITHUB, address)
        return see(self.address(request))

    async def registered(self, request: web.Request) -> web.Response:
        if not self.is_state(request, request.query.get("state")):
            return self._problem(request, 403, "This answer from GitHub belongs to another attempt.")
        code = request.query.get("code", "")
        try:
            async with self._one_at_a_time:
                if self.service.settings.configured:
                    return await self._spare(request, code)
                app = await self._register(code)
        except GitHubError as error:
            return self._problem(request, 502, f"{error}.", "again" if isinstance(error, Refused) else "retry")
        except OSError as error:
            problem = f"The credentials cannot be saved in {self.service.settings.data_dir}: {error.strerror}."
            return self._problem(request, 500, f"{problem} Leave the server running.", "retry")
        except InputError as error:
            return self._problem(request, 409, f"{error}.", "restart")
        return see(f"{app.html_url}/installations/new")

    async def _register(self, code: str) -> Registration:
        settings = await self._settings()
        if saved := Credentials.read(settings.data_dir):  # as by another process that shares the folder
            raise InputError(f"The credentials of App {saved.app_id} are already saved in {settings.data_dir}")
        # Kept until it is on disk: GitHub will not give the key again.
        app = self._unsaved = self._unsaved or await redeem(settings, code)
        settings = save_credentials(settings, app.id, app.pem, app.webhook_secret)
        self._unsaved = None
        self._redeemed = code
        await self.service.configure(settings)
        await self.service.db.write(meta.put, APP_URL, app.html_url)
        _log.info("registered App %s and saved its credentials in %s", app.id, settings.data_dir)
        self.secret_shared = await share_secret(settings, app)
        return app

    async def _spare(self, request: web.Request, code: str) -> web.Response:
        """Another tab has made a second App. Only redeeming its code tells its name; its key is not kept."""
        if code != self._redeemed:
            with suppress(Refused):  # the first App's own code, as after a reload
                spare = await redeem(self.service.settings, code)
                return self._problem(request, 409, "This server already has its App.", "spare", spare=spare)
        return see(self.address(request))

    async def _settings(self) -> Settings:
        chosen = await self.service.db.read(meta.get, _CHOSEN_GITHUB) if self._host_is_open() else None
        return self.service.settings.model_copy(update=addresses.enterprise_addresses(chosen) if chosen else {})

    def _host_is_open(self) -> bool:
        """An address in the environment would win at the next start, so the page does not offer another."""
        settings = self.service.settings
        return not settings.configured and settings.model_fields_set.isdisjoint(GITHUB_ADDRESSES)

    def _problem(
        self, request: web.Request, status: int, problem: str, remedy: Remedy = "again", **values: Any
    ) -> web.Response:
        return self.render(request, "problem", status=status, problem=problem, remedy=remedy, **values)
