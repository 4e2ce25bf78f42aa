"""Who we are to GitHub: the App, one of its installations, or a plain token."""

import asyncio
import math
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

import aiohttp
from cachetools import TTLCache
from gidgethub.apps import get_jwt

from bot.config.settings import Settings
from bot.github.client import Client, Credential, Json, Pace
from bot.github.errors import NoAccess, Refused

_REFRESH_AHEAD = 300
# GitHub allows ten minutes; nine leave room for a clock that runs ahead.
_JWT_SECONDS = 540
_REPLICATION_SECONDS = 10


class App(Credential):
    def __init__(self, session: aiohttp.ClientSession, settings: Settings) -> None:
        super().__init__()
        self._client, self._settings = partial(Client, session, settings), settings
        self._installations: dict[int, _InstallationToken] = {}
        self._described: TTLCache[str, Json] = TTLCache(1, 3600)
        self._signed: TTLCache[str, str] = TTLCache(1, 240)  # loading the key to sign takes tens of milliseconds
        self.api = self._client(self)

    def client(self, installation: int, pace: Pace | None = None) -> Client:
        token = self._installations.setdefault(installation, _InstallationToken(self.api, installation))
        return self._client(token, pace)

    async def describe(self) -> Json:
        if (described := self._described.get("app")) is None:
            described = self._described["app"] = await self.api.getitem("/app")
        return described

    async def login(self) -> str:
        """The author of our posts, as REST spells it."""
        return f"{await self.slug()}[bot]"

    async def slug(self) -> str:
        """The name by which a comment calls on us."""
        return str((await self.describe())["slug"])

    async def header(self) -> str:
        app_id, key = self._settings.app_id, self._settings.private_key
        assert app_id and key
        if (header := self._signed.get("jwt")) is None:
            jwt = get_jwt(app_id=app_id, private_key=key.get_secret_value(), expiration=_JWT_SECONDS)
            header = self._signed["jwt"] = f"Bearer {jwt}"
        return header

    def reject(self, header: str) -> None:
        self._signed.clear()


class _InstallationToken(Credential):
    def __init__(self, api: Client, installation: int) -> None:
        super().__init__()
        self._mint = partial(api.post, "/app/installations/{id}/access_tokens", {"id": installation}, data=b"")
        self._minting = asyncio.Lock()
        self._header = ""
        self._minted_at = self._good_until = -math.inf

    async def header(self) -> str:
        async with self._minting:
            if time.monotonic() >= self._good_until:
                try:
                    minted = await self._mint()
                except Refused as error:
                    raise NoAccess(f"no token for the installation: {error}") from error
                lifetime = (datetime.fromisoformat(minted["expires_at"]) - datetime.now(UTC)).total_seconds()
                self._header, self._minted_at = f"token {minted['token']}", time.monotonic()
                self._good_until = self._minted_at + lifetime - min(_REFRESH_AHEAD, lifetime / 2)
            return self._header

    def is_new(self, header: str) -> bool:
        return header == self._header and time.monotonic() - self._minted_at < _REPLICATION_SECONDS

    def reject(self, header: str) -> None:
        if header == self._header:  # another job may already have replaced it
            self._good_until = -math.inf


class PlainToken(Credential):
    """A workflow's GITHUB_TOKEN, or a personal one."""

    def __init__(self, session: aiohttp.ClientSession, settings: Settings, token: str) -> None:
        super().__init__()
        self._client = partial(Client, session, settings, self)
        self._token = token
        self._login: str | None = None
        self.on_request: Callable[[], None] = lambda: None

    def client(self, installation: int, pace: Pace | None = None) -> Client:
        return self._client(pace)

    async def login(self) -> str:
        self._login = self._login or str((await self.client(0).query("Viewer"))["viewer"]["login"])
        return self._login

    async def slug(self) -> str:
        """Not the login, which may be a person's."""
        return "digestbot"

    async def header(self) -> str:
        self.on_request()
        return f"token {self._token}"


Authenticator = App | PlainToken
