from contextlib import AsyncExitStack, nullcontext
from types import SimpleNamespace

import pytest

from bot.config.settings import load_settings
from bot.github.accounts import ProperAuthors
from bot.github.auth import App
from bot.github.client import Client, open_session
from bot.history.aliases import Mailmap
from tests.fake_github import FakeGitHub


@pytest.fixture
async def connect(monkeypatch):
    """Gives the fake, acme/api on it, and our client for that installation. Its sleeps are noted, not slept."""
    slept = []

    async def sleep(_, seconds):
        slept.append(seconds)

    async def unpaced():
        pass

    async def start(**options):
        github = await stack.enter_async_context(FakeGitHub(**options))
        repo, installation = github.repository("acme/api"), github.install("acme")
        # The GraphQL address must follow from the API's.
        given = {name.lower(): value for name, value in github.environment.items() if name != "GITHUB_GRAPHQL_URL"}
        app = App(await stack.enter_async_context(open_session()), load_settings(_env_file=None, **given))
        client = app.client(installation.id, unpaced)
        authors = ProperAuthors(client, repo.node_id, Mailmap(), nullcontext)
        return SimpleNamespace(
            github=github, repo=repo, installation=installation, app=app, client=client, authors=authors, slept=slept
        )

    monkeypatch.setattr(Client, "sleep", sleep)
    async with AsyncExitStack() as stack:
        yield start
