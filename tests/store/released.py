"""Saves a small database of the current schema, with what it holds: python -m tests.store.released"""

import asyncio
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from bot.app.digests.post import composed, made_for
from bot.app.target import locate
from bot.store import installations, posts
from tests.harness import running

FOLDER = Path(__file__).parent / "databases"


async def digests(runtime):
    """What each stored digest says, less its wording and guessed kinds, which a later release may improve."""
    found = {}
    for installation in await runtime.db.read(installations.every):
        for post in await runtime.db.read(posts.of_installation, installation.id):
            if post.period:
                found[post.key] = await runtime.db.read(_held, runtime.settings, post)
    return found


def _held(connection, settings, post):
    target = locate(connection, post.key)
    made = made_for(connection, settings, target)
    digest, mention = made.digest, composed(connection, settings, target, None, False, False).mention
    return {
        "post": [digest.title, post.state, post.url],
        "choices": [made.brief.style, digest.note, mention],
        "changes": {entry.id: _facts(entry) for entry in digest.entries},
        "groups": sorted(sorted(item.ids) for item in digest.items if len(item.ids) > 1),
        "releases": [release.tag for release in digest.releases],
        "month before": digest.previous_changes,
    }


def _facts(entry):
    people = [[person.login for person in role] for role in ([entry.author], entry.coauthors, entry.reviewers)]
    closed = [issue.title for issue in entry.change.closes]
    corrections = [entry.kind if entry.reason == "correction" else None, entry.hidden, entry.highlighted]
    return repr([entry.title, people, entry.additions, entry.deletions, closed, corrections])


async def play(bot):
    github = bot.github
    github.repository("acme/.github").configure("hub: hub\ndigests: [repository, contributor, organization]\n")
    github.repository("acme/hub")
    api, secret = github.repository("acme/api"), github.repository("acme/vault", visibility="private", discussions=True)
    secret.configure("post_as: discussion\n")
    api.merge("Add the first endpoint", "alice", at="2025-08-10")
    api.merge("Add paging 📄", "alice", at="2025-09-02", reviews=["bob"], coauthors=["carol"], closes=["Slow lists"])
    pulls = [api.merge(title, "bob", at="2025-09-03") for title in ("Fix totals", "Tidy", "Cache tokens", "Log less")]
    api.push("Update the guide", "carol", at="2025-09-20", files=["docs/guide.md"])
    api.release("v1.2.0", at="2025-09-25")
    secret.merge("Rotate the signing keys", "alice", at="2025-09-05")
    await bot.install("acme")
    one, two, three, four = (f"#{pull.number}" for pull in pulls)
    commands = [f"move {one} perf", f"hide {two}", f"retitle {three} Kept tokens", f"credit {four} carol"]
    commands += [f"group {one} {three}", f"highlight {four}", "note A good month.", "regenerate brief"]
    await bot.say(api.post("September"), "\n".join(f"/digest {command}" for command in commands))
    await bot.say(api.post("September"), "/digest subscribe", "alice")
    api.merge("Add sorting", "alice", at="2025-10-01T09:00")
    await bot.go_to("2025-11-01T09:00")


async def save(folder):
    async with running(folder) as bot:
        await play(bot)
        held = {"digests": await digests(bot.service.runtime), "bodies": [post.body for post in bot.github.posts]}
    with closing(sqlite3.connect(folder / "digestbot.db")) as database:
        [(version,)] = database.execute("SELECT version_num FROM alembic_version")
        FOLDER.mkdir(exist_ok=True)
        database.executescript("PRAGMA journal_mode=DELETE; PRAGMA page_size=512")
        database.execute("VACUUM INTO ?", [str(FOLDER / f"{version}.sqlite")])
    (FOLDER / f"{version}.json").write_text(json.dumps(held, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(save(Path(temporary)))
