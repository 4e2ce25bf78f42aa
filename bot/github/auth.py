"""Who we are to GitHub: the App, one of its installations, or a plain token."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Protocol

import aiohttp
from cachetools import TLRUCache, TTLCache
from gidgethub.apps import get_jwt

from bot.config.settings import Settings
from bot.github.client import Client, Json, Pace
from bot.github.errors import Limits, NoAccess, Refused

_REFRESH_AHEAD = 300
# GitHub allows ten minutes; nine leave room for a clock that runs ahead.
_JWT_SECONDS = 540
_REPLICATION_SECONDS = 10


class Authenticator(Protocol):
    def client(self, installation: int, pace: Pace | None = None) -> Client: ...

    async def login(self) -> str:
        """The author of our posts, as REST spells it."""

    async def slug(self) -> str:
        """The name by which a comment calls on us."""


@dataclass(frozen=True)
class _Token:
    header: str
    seconds: float
    minted_at: float


class App:
    def __init__(self, session: aiohttp.ClientSession, settings: Settings) -> None:
        self._session = session
        self._settings = settings
        self._tokens: TLRUCache[int, _Token] = TLRUCache(100_000, lambda _, token, now: now + token.seconds)
        self._minting: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._limits: defaultdict[int, Limits] = defaultdict(Limits)
        self._described: TTLCache[str, Json] = TTLCache(1, 3600)
        self.api = Client(session, settings, _AppCredential(settings))

    def client(self, installation: int, pace: Pace | None = None) -> Client:
        credential = _InstallationCredential(self, installation, self._limits[installation])
        return Client(self._session, self._settings, credential, pace)

    async def describe(self) -> Json:
        if (described := self._described.get("app")) is None:
            described = self._described["app"] = await self.api.getitem("/app")
        return described

    async def login(self) -> str:
        return f"{await self.slug()}[bot]"

    async def slug(self) -> str:
        return str((await self.describe())["slug"])

    async def token_header(self, installation: int) -> str:
        async with self._minting[installation]:
            if (token := self._tokens.get(installation)) is None:
                token = self._tokens[installation] = await self._mint(installation)
            return token.header

    def is_new(self, installation: int, header: str) -> bool:
        token = self._tokens.get(installation)
        return bool(token and token.header == header and time.monotonic() - token.minted_at < _REPLICATION_SECONDS)

    def forget(self, installation: int, header: str) -> None:
        # Another job may already have replaced the rejected token.
        if (token := self._tokens.get(installation)) and token.header == header:
            self._tokens.pop(installation, None)

    async def _mint(self, installation: int) -> _Token:
        try:
            minted = await self.api.post("/app/installations/{id}/access_tokens", {"id": installation}, data=b"")
        except Refused as error:
            raise NoAccess(f"no token for the installation: {error}") from error
        lifetime = (datetime.fromisoformat(minted["expires_at"]) - datetime.now(UTC)).total_seconds()
        return _Token(f"token {minted['token']}", lifetime - min(_REFRESH_AHEAD, lifetime / 2), time.monotonic())


class _AppCredential:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.limits = Limits()
        # Loading the key to sign takes tens of milliseconds.
        self._signed: TTLCache[str, str] = TTLCache(1, 240)

    async def header(self) -> str:
        app_id, key = self._settings.app_id, self._settings.private_key
        assert app_id and key
        if (header := self._signed.get("jwt")) is None:
            jwt = get_jwt(app_id=app_id, private_key=key.get_secret_value(), expiration=_JWT_SECONDS)
            header = self._signed["jwt"] = f"Bearer {jwt}"
        return header

    def is_new(self, header: str) -> bool:
        return False

    def reject(self, header: str) -> None:
        self._signed.clear()


@dataclass
class _InstallationCredential:
    app: App
    installation: int
    limits: Limits

    async def header(self) -> str:
        return await self.app.token_header(self.installation)

    def is_new(self, header: str) -> bool:
        return self.app.is_new(self.installation, header)

    def reject(self, header: str) -> None:
        self.app.forget(self.installation, header)


class PlainToken:
    """A workflow's GITHUB_TOKEN, or a personal one."""

    def __init__(
        self,
        session: aiohttp.ClientSession,
        settings: Settings,
        token: str,
        on_request: Callable[[], None] | None = None,
    ) -> None:
        self._session = session
        self._settings = settings
        self._token = token
        self._on_request = on_request
        self._login: str | None = None
        self.limits = Limits()

    def client(self, installation: int, pace: Pace | None = None) -> Client:
        return Client(self._session, self._settings, self, pace)

    async def login(self) -> str:
        self._login = self._login or str((await self.client(0).query("Viewer"))["viewer"]["login"])
        return self._login

    async def slug(self) -> str:
        """Not the login, which may be a person's."""
        return "digestbot"

    async def header(self) -> str:
        if self._on_request:
            self._on_request()
        return f"token {self._token}"

    def is_new(self, header: str) -> bool:
        return False

    def reject(self, header: str) -> None:
        """There is no other token to try."""
