"""`python -m tests.contract.emulator`: the real app against a GitHub emulator that others wrote. Needs npm.

The emulator has no GraphQL and lists no repositories, so the app cannot read history there. It finds its installation
and takes webhooks by itself; its own client and Issues board then do what posting and replying would.
"""

import asyncio
import json
import logging
import os
import signal
import subprocess
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
from sqlalchemy import select

from bot.channels import markers
from bot.channels.boards import Gone, Issues, ensure_label
from bot.config.settings import load_settings
from bot.domain.github_records import Thread
from bot.github.accounts import find_account
from bot.github.reader import files_of
from bot.github.repository_facts import can_write, get_repository
from bot.jobs.service import Service
from bot.store import tables
from bot.web.app import application, listening
from tests.fake_github.shell import forget_settings
from tests.fake_github.world.app import App
from tests.postgres import free_port

COMMAND = ["npx", "--yes", "--package=node@24", "--package=emulate@0.12.2", "emulate", "start", "--service=github"]
REPO, INSTALLATION, PERSON, TOKEN = "acme/api", 7, "maintainer", "the-maintainers-token"


def seed(app, webhook_url):
    described = {"app_id": app.id, "slug": app.slug, "name": app.name, "private_key": app.private_key}
    described |= {"permissions": app.permissions, "events": app.events}
    described |= {"webhook_url": webhook_url, "webhook_secret": app.webhook_secret}
    described["installations"] = [{"installation_id": INSTALLATION, "account": "acme", "repository_selection": "all"}]
    world = {"users": [{"login": PERSON}, {"login": "stranger"}], "orgs": [{"login": "acme"}], "apps": [described]}
    world["orgs"][0]["members"] = [{"login": PERSON, "role": "admin"}]
    world["repos"] = [{"owner": "acme", "name": "api", "auto_init": True}]
    return {"tokens": {TOKEN: {"login": PERSON, "scopes": ["repo", "admin:org"]}}, "github": world}


async def until(test, seconds=20):
    async with asyncio.timeout(seconds):
        while not (found := await test()):
            await asyncio.sleep(0.1)
    return found


@asynccontextmanager
async def emulator(folder, port, world):
    """Gives a function that calls its API as the maintainer."""
    url = f"http://127.0.0.1:{port}"
    (folder / "seed.json").write_text(json.dumps(world))
    options = ["--host=127.0.0.1", f"--port={port}", f"--base-url={url}", "--seed=seed.json"]
    process = subprocess.Popen([*COMMAND, *options], cwd=folder, stdout=subprocess.DEVNULL, start_new_session=True)

    async def call(method, path, **body):
        async with session.request(method, path, json=body or None) as response:
            return await response.json(content_type=None)

    async def is_up():
        assert process.poll() is None, "the emulator did not start"
        try:
            return await call("GET", "/user")
        except aiohttp.ClientConnectionError:
            return False

    try:
        async with aiohttp.ClientSession(
            url, headers={"Authorization": f"token {TOKEN}"}, raise_for_status=True
        ) as session:
            await until(is_up, 300)
            yield call
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()


async def checks(service, person):
    """Yields the name of each that has passed."""

    async def rows(table, beyond=0):
        return await service.db.read(lambda connection: connection.execute(select(table)).all()[beyond:])

    [installation] = await until(lambda: rows(tables.installations))
    assert (installation.id, installation.login) == (INSTALLATION, "acme")
    yield "the app's JWT is accepted, and it finds its installation"

    client = service.runtime.session(INSTALLATION).client
    facts = await get_repository(client, REPO)
    assert (facts.name, facts.visibility, facts.has_issues) == (REPO, "public", True)
    yield "an installation token reads the repository"

    await person("PUT", f"/repos/{REPO}/collaborators/{PERSON}", permission="push")
    assert [await can_write(client, REPO, login) for login in (PERSON, "stranger", "nobody")] == [True, False, False]
    assert (await find_account(client, PERSON)).login == PERSON
    assert await find_account(client, "nobody") is None
    yield "permissions and accounts"

    written = await person("PUT", f"/repos/{REPO}/contents/notes.txt", message="Add notes", content="b25lCg==")
    assert [file.path for file in await files_of(client, REPO, written["commit"]["sha"])] == ["notes.txt"]
    yield "a commit's files"

    board = Issues(client, facts.name, service.runtime.identity.login)
    body = markers.mark("A digest ✓", "key")
    assert await ensure_label(client, REPO) == await ensure_label(client, REPO)
    thread = await board.create("September 2025 digest: acme/api", body, labelled=True)
    await person("POST", f"/repos/{REPO}/issues", title="An imitation", body=body)
    assert [label["name"] for label in (await person("GET", f"/repos/{REPO}/issues/1"))["labels"]] == ["digest"]
    await board.update(thread, thread.title, markers.mark("A better digest ✓", "key"))
    await board.set_closed(thread, True)
    fetched = await board.fetch(thread)
    assert fetched.closed and "better" in fetched.body and markers.is_untouched(fetched.body)
    yield "a labelled issue is created, rewritten and closed"

    assert [each async for each in board.own_threads(datetime.now(UTC) - timedelta(hours=1))] == [fetched]
    try:
        raise AssertionError(await board.fetch(Thread("", 999, "")))
    except Gone:
        yield "our own posts are told from others', and a missing one is noticed"

    await person("POST", f"/repos/{REPO}/issues/{thread.number}/comments", body="/digest regenerate ✓")
    [request] = await until(lambda: rows(tables.requests))
    assert (request.thread, request.comment.body) == (thread.node_id, "/digest regenerate ✓")
    yield "a signed comment webhook is verified, and its command is queued"

    reply = await board.reply(thread, request.comment, "Working on it")
    await board.edit_reply(reply, "Done")
    assert [each async for each in board.own_replies(thread)] == [(reply, "Done")]
    yield "a reply is written, edited and found again"

    head = await person("GET", f"/repos/{REPO}/git/ref/heads/main")
    await person("POST", f"/repos/{REPO}/git/refs", ref="refs/heads/topic", sha=head["object"]["sha"])
    await person("PUT", f"/repos/{REPO}/contents/more.txt", message="Add more", content="dHdvCg==", branch="topic")
    before = await rows(tables.events)
    pull = await person("POST", f"/repos/{REPO}/pulls", title="Add more", head="topic", base="main")
    await person("PUT", f"/repos/{REPO}/pulls/{pull['number']}/merge", merge_method="squash")
    await until(lambda: rows(tables.events, beyond=len(before)))
    yield "a merge's webhook is stored"


async def main(folder):
    app, port, our_port = App(), free_port(), free_port()
    settings = load_settings(
        _env_file=None,
        app_id=str(app.id),
        private_key=app.private_key,
        webhook_secret=app.webhook_secret,
        github_api_url=f"http://127.0.0.1:{port}",
        data_dir=folder,
        write_interval=0,
    )
    async with (
        emulator(folder, port, seed(app, f"http://127.0.0.1:{our_port}/webhook")) as person,
        Service(settings) as service,
        listening(application(service), "127.0.0.1", our_port),
    ):
        async for passed in checks(service, person):
            print(f"ok  {passed}", flush=True)


if __name__ == "__main__":
    forget_settings()
    logging.disable(logging.WARNING)  # listing repositories fails there, as expected
    with TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary)))
