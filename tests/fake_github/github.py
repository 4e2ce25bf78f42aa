"""The fake as a whole, and starting and stopping it."""

import asyncio
import contextlib
import socket
import threading

from aiohttp import web

from tests.fake_github.api.auth import Auth
from tests.fake_github.api.calls import Log
from tests.fake_github.api.faults import Faults
from tests.fake_github.api.limits import Limits
from tests.fake_github.api.server import application
from tests.fake_github.hooks.delivery import Webhooks
from tests.fake_github.hooks.events import Events
from tests.fake_github.world.state import World


class FakeGitHub(World):
    def __init__(self, *, clock=None, enterprise=False, web_url=None, keep_answers=False, port=0):
        super().__init__(clock)
        self._socket = socket.create_server(("127.0.0.1", port))
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self.prefix, self.graphql_path = ("/api/v3", "/api/graphql") if enterprise else ("", "/graphql")
        self.api_url, self.graphql_url = self.url + self.prefix, self.url + self.graphql_path
        self.web_url = web_url or self.url
        self.auth, self.limits, self.faults = Auth(self), Limits(), Faults(self)
        self.webhooks, self.events = Webhooks(self), Events(self)
        self.requests, self.keep_answers = Log(), keep_answers
        self.manifests, self.manifest_codes = [], {}
        self.generates_secret = True  # a conversion's webhook_secret may be null
        self.write_redirect = 307  # for a write to a repository's former name; GitHub might also use 301

    @property
    def environment(self):
        """The settings that point the app at this fake."""
        return {
            "APP_ID": str(self.app.id),
            "PRIVATE_KEY": self.app.private_key,
            "WEBHOOK_SECRET": self.app.webhook_secret,
            "GITHUB_API_URL": self.api_url,
            "GITHUB_GRAPHQL_URL": self.graphql_url,
            "GITHUB_SERVER_URL": self.web_url,
        }

    async def __aenter__(self):
        self._runner = web.AppRunner(application(self), access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.SockSite(self._runner, self._socket).start()
        self._sender = asyncio.create_task(self.webhooks.run())
        return self

    async def __aexit__(self, *_):
        self._sender.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await self._sender
        await self._runner.cleanup()

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="fake-github", daemon=True)
        self._thread.start()
        return asyncio.run_coroutine_threadsafe(self.__aenter__(), self._loop).result()

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self.__aexit__(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
