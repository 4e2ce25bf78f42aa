"""A bare client, for the tests of the fake itself."""

import time
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

import aiohttp
import jwt

from tests.fake_github import FakeGitHub
from tests.fake_github.world.app import key_pair


class Answer(NamedTuple):
    status: int
    body: Any
    headers: Any
    links: Any


class Api:
    def __init__(self, github, session):
        self.github, self.session, self.repo = github, session, github.repository("acme/api")
        self.token = github.auth.mint(github.install("acme"))

    def jwt(self, issued=-60, expires=540):
        now = int(time.time())
        return jwt.encode(
            {"iat": now + issued, "exp": now + expires, "iss": str(self.github.app.id)}, key_pair(), "RS256"
        )

    async def rest(self, method, path, body=None, *, token=None):
        url = self.github.api_url + path if path.startswith("/") else path
        headers = {"Authorization": f"Bearer {token or self.token}"}
        async with self.session.request(method, url, json=body, headers=headers, allow_redirects=False) as response:
            content = await (response.json() if response.content_type == "application/json" else response.text())
            return Answer(response.status, content, response.headers, response.links)

    async def graphql(self, query, **variables):
        return (await self.rest("POST", self.github.graphql_url, {"query": query, "variables": variables})).body

    async def about_repo(self, selection):
        answer = await self.graphql(f'{{ repository(owner: "acme", name: "api") {{ {selection} }} }}')
        assert "errors" not in answer, answer
        return answer["data"]["repository"]


@asynccontextmanager
async def connected(**options):
    """A running fake on which the app is installed for acme/api, and a client with its token."""
    async with FakeGitHub(**options) as github, aiohttp.ClientSession() as session:
        yield github, Api(github, session)
