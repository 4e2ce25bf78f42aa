"""Tries what the other tests assume on GitHub itself: `make live REPO=OWNER/SCRATCH`.

A person's token makes the work. If an App is set up and installed there, the App reads and posts; else that token does.
"""

import asyncio
import base64
import re
import sys
import time
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime, timedelta
from unittest.mock import AsyncMock, patch

from pydantic import SecretStr

from bot.channels import markers
from bot.channels.boards import Discussions, Issues, ensure_label
from bot.cli.from_github import find_token
from bot.cli.post import Posting, posting_settings
from bot.config.credentials import Credentials
from bot.domain.github_records import Comment
from bot.errors import InputError
from bot.github import client
from bot.github.auth import App, PlainToken
from bot.github.client import Client, open_session
from bot.github.errors import GitHubError, Refused, Wait
from bot.github.pulls import search_merged
from bot.github.repository_facts import get_repository, read_published_advisories

PERMISSIONS = "The permissions in `app.yml` are enough for every GraphQL operation, and for a public repository's published advisories."  # noqa: E501
TIES = "`associatedPullRequests` ties each commit of a squash, merge or rebase to its pull request."
EDITS = "Each of a description's `userContentEdits` holds its whole text, and the oldest is the original."
MANIFEST = "A manifest may subscribe to `installation_target`."
QUIET = "Links through `redirect.github.com`, and names in code spans, notify nobody."
CREATOR = "Listing issues by `creator` finds our own."
SEARCH = "The search finds a person's merged pull requests by `author:` and `merged:`."
ASSUMPTIONS = (PERMISSIONS, TIES, EDITS, MANIFEST, QUIET, CREATOR, SEARCH)

_SCRATCH_FILES = re.compile(r"README.*|LICENSE.*|\.gitignore|digestbot-live-.*")
_DESCRIPTIONS = ["Made by `make live`.\n\nIt is the first text.", "Made by `make live`.\n\nIt is the second text."]
_TRIES = 12


class Trial:
    def __init__(self, settings, session, name, cleanup):
        self.settings, self.session, self.name, self.cleanup = settings, session, name, cleanup
        self.at, self.run = f"/repos/{name}", time.time_ns() // 1_000_000
        self.token = PlainToken(session, settings, find_token(settings))
        self.person = self.token.client(0, self.pause)
        self.results, self.used, self.pulls = {}, set(), {}

    async def pause(self):
        await asyncio.sleep(self.settings.write_interval)

    async def eventually(self, question):
        """GitHub's indexes follow a write by some seconds."""
        for _ in range(_TRIES):
            if await question():
                return True
            await asyncio.sleep(self.settings.retry_delay / 3)
        return False

    async def begin(self):
        self.facts, self.login = await get_repository(self.person, self.name), await self.token.login()
        if not (self.facts.has_issues and self.facts.has_discussions):
            raise InputError(f"turn on issues and discussions in {self.name}")
        snapshot = await self.person.node("Snapshot", self.facts.node_id)
        if not snapshot["defaultBranchRef"]:
            raise InputError(f"give {self.name} a first commit, such as a README")
        self.branch, self.head = snapshot["defaultBranchRef"]["name"], snapshot["defaultBranchRef"]["target"]["oid"]
        self.app = App(self.session, self.settings) if self.settings.configured else None
        self.ours, self.our_login = self.person, self.login
        if self.app:
            installation = (await self.app.api.getitem(f"{self.at}/installation"))["id"]
            self.ours, self.our_login = self.app.client(installation, self.pause), await self.app.login()
            token = (await self.app.api.post(f"/app/installations/{installation}/access_tokens", data=b""))["token"]
            self.settings = self.settings.model_copy(update={"github_token": SecretStr(token)})
        await self.refuse_real_work(snapshot["root"]["entries"])

    async def refuse_real_work(self, entries):
        own = (self.login, self.our_login)
        for listing, field in (("issues?state=all&", "user"), ("commits?", "author")):
            async for each in self.person.getiter(f"{self.at}/{listing}per_page=100"):
                if (each[field] or {}).get("login") not in own:
                    raise InputError(f"{self.name} holds other people's work; name a scratch repository")
        clients = (self.person, self.ours)
        listed = [
            [one async for one in each.walk("Discussions", self.facts.node_id, "discussions")] for each in clients
        ]
        if not all(mine["viewerDidAuthor"] or ours["viewerDidAuthor"] for mine, ours in zip(*listed, strict=True)):
            raise InputError(f"{self.name} holds other people's discussions; name a scratch repository")
        if real := [each["name"] for each in entries if not _SCRATCH_FILES.fullmatch(each["name"])]:
            raise InputError(f"{self.name} holds {real[0]!r}; name a scratch repository with only a README")

    async def make_ref(self, name):
        await self.person.post(f"{self.at}/git/refs", data={"ref": f"refs/{name}", "sha": self.head})
        self.cleanup.push_async_callback(self.remove, f"git/refs/{name}")

    async def remove(self, path, **data):
        with suppress(Refused):  # GitHub can be set to delete merged branches itself
            await self.person.delete(f"{self.at}/{path}", data=data or b"")

    async def make_work(self):
        self.tags = [f"v0.{self.run}.{number}" for number in range(2)]
        await self.make_ref(f"tags/{self.tags[0]}")
        self.first = self.head
        for method in ("squash", "merge", "rebase"):
            branch = f"digestbot-live-{self.run}-{method}"
            await self.make_ref(f"heads/{branch}")
            self.path = f"{branch}.py"
            file = {}
            for text in ("first", "second"):
                data = {
                    "message": f"Write the {text} line",
                    "content": base64.b64encode(text.encode()).decode(),
                    **file,
                }
                written = await self.person.put(f"{self.at}/contents/{self.path}", data=data | {"branch": branch})
                file = {"sha": written["content"]["sha"]}
            title = f"Add a {method} example for @{self.login}"
            data = {"title": title, "body": _DESCRIPTIONS[0], "head": branch, "base": self.branch}
            number = (await self.person.post(f"{self.at}/pulls", data=data))["number"]
            await asyncio.sleep(self.settings.retry_delay / 3)  # until GitHub knows that it can be merged
            merged = await self.person.put(f"{self.at}/pulls/{number}/merge", data={"merge_method": method})
            self.cleanup.push_async_callback(self.remove, f"contents/{self.path}", message="Clean up", **file)
            self.head, self.pulls[method] = merged["sha"], number
        edited = await self.person.patch(f"{self.at}/pulls/{number}", data={"body": _DESCRIPTIONS[1]})
        self.pull_id = edited["node_id"]
        await self.make_ref(f"tags/{self.tags[1]}")

    async def check_history(self):
        async def are_tied():
            node = await self.ours.node("Commits", self.facts.node_id, start=self.head, count=50)
            listed = {each["oid"]: each for each in node["object"]["history"]["nodes"]}

            def reached(sha):
                parents = () if sha == self.first else listed[sha]["parents"]["nodes"]
                return {sha}.union(*(reached(parent["oid"]) for parent in parents))

            commits = [listed[sha] for sha in reached(self.head) - {self.first}]
            tied = [{pull["number"] for pull in each["associatedPullRequests"]["nodes"]} for each in commits]
            return all(tied) and set().union(*tied) == set(self.pulls.values())

        async def are_found():
            now, day = datetime.now(UTC), timedelta(days=1)
            found = await search_merged(self.person, self.login, now - day, now + day, private=True)
            here = [pull.number for home, pulls in found.items() if home.facts.id == self.facts.id for pull in pulls]
            return set(self.pulls.values()) <= set(here)

        self.results[TIES] = await self.eventually(are_tied)
        edits = await self.ours.node("Edits", self.pull_id, merged="2020-01-01T00:00:00Z", count=10)
        self.results[EDITS] = [each["diff"] for each in edits["userContentEdits"]["nodes"]] == _DESCRIPTIONS[::-1]
        self.results[SEARCH] = await self.eventually(are_found)

    async def check_posting(self):
        board, began = (
            Issues(self.ours, self.name, AsyncMock(return_value=self.our_login)),
            datetime.now(UTC) - timedelta(minutes=1),
        )
        for _ in range(2):
            await Posting().run(self.settings, self.name, "..".join(self.tags))
        posts = [each async for each in board.own_threads(began) if self.tags[1] in each.title]
        for post in posts:
            self.cleanup.push_async_callback(board.set_closed, post, True)
        post = posts[0]
        self.results["It posts once, with every pull request."] = len(posts) == 1 and all(
            f"/pull/{number})" in post.body for number in self.pulls.values()
        )
        self.results[CREATOR] = post.url in [each.url async for each in board.own_threads(None)]

        comments = f"{self.at}/issues/{post.number}/comments"
        said = await self.person.post(
            comments, data={"body": f"/digest hide #{self.pulls['merge']}\n/digest regenerate"}
        )
        await Posting().answer(self.settings, self.name, "issue", {"node_id": post.node_id, "body": post.body})
        is_answered = len([each async for each in board.own_replies(post) if markers.key_of(each[1])]) == 1
        is_hidden = "a merge example" in post.body and "a merge example" not in (await board.fetch(post)).body
        self.results["It obeys a comment, regenerates and replies."] = is_answered and is_hidden

        self.comment_id = said["node_id"]
        reply = await board.reply(post, None, f"`@{self.login}`")
        shown = await self.person.getitem(
            f"{self.at}/issues/comments/{reply}", accept="application/vnd.github.html+json"
        )
        await board.edit_reply(reply, "Edited.")
        await board.delete_reply(reply)
        await asyncio.sleep(self.settings.retry_delay)  # a reference is noted a little later
        events = [
            each["event"] async for each in self.person.getiter(f"{self.at}/issues/{self.pulls['squash']}/timeline")
        ]
        self.results[QUIET] = "user-mention" not in shown["body_html"] and "cross-referenced" not in events

    async def use_discussions(self):
        board = Discussions(self.ours, self.facts)
        await board.prepare(None)
        thread = await board.create("A trial of Digestbot", "Made by `make live`.", labelled=True)
        self.cleanup.push_async_callback(board.set_closed, thread, True)
        await board.label(thread, await ensure_label(self.ours, self.name))
        await board.update(await board.fetch(thread), thread.title, "Edited by `make live`.")
        await board.set_closed(thread, True)
        await board.set_closed(thread, False)
        first = await board.reply(thread, None, "A comment.")
        comment = Comment(thread.node_id, 0, first, 0, self.our_login, "", datetime.now(UTC))
        await board.react(comment)
        second = await board.reply(thread, comment, "A reply.")
        await board.edit_reply(second, "An edited reply.")
        replies = [body async for _, body in board.own_replies(thread)]
        await board.delete_reply(second)
        self.results["It writes discussions and their replies."] = replies == ["A comment.", "An edited reply."]

    async def run_other_queries(self):
        """Those that the story has not needed, each with values that fit its variables' names or types."""
        owner, _, repo = self.name.partition("/")
        ids = {"PullRequest": self.pull_id, "IssueComment": self.comment_id}
        user = (await self.ours.query("AccountIds", each=self.login))["user_each"]["id"]
        values = {"owner": owner, "repo": repo, "count": 1, "tip": "HEAD", "path": self.path}
        values |= {"file": f"HEAD:{self.path}", "GitObjectID": self.head, "String": "HEAD:", "ID": user}
        values |= dict.fromkeys(("GitTimestamp", "DateTime"), datetime.now(UTC).isoformat())
        for name in sorted(set(client.NAMES) - self.used):
            text = client.document(name)
            node = re.search(r"node\(id: \$id\) \{\s*\.\.\. on (\w+)", text)
            values["id"] = ids.get(node and node[1], self.facts.node_id)
            values["ids"] = [self.pull_id if "PullRequest" in text else self.facts.node_id]
            required = re.findall(r"\$(\w+): \[?(\w+)!", text.partition("{")[0])
            await self.ours.query(name, **{each: values.get(each, values.get(kind)) for each, kind in required})
        if self.facts.visibility == "public":
            await read_published_advisories(self.ours, self.name)
        self.results[f"All {len(self.used)} queries and mutations are answered."] = self.used == set(client.NAMES)
        if self.app:
            self.results[PERMISSIONS] = True
            # GitHub need not list that event. Where this is broken, it refuses the set-up page's registration.
            if (saved := Credentials.read(self.settings.data_dir)) and saved.app_id == self.settings.app_id:
                self.results[MANIFEST] = True


async def main(name):
    settings = posting_settings().model_copy(update={"llm_model": None, "channels": {}})
    if not find_token(settings):
        raise InputError("set GITHUB_TOKEN to your own token, with write access to the scratch repository")
    async with open_session() as session, AsyncExitStack() as cleanup:
        trial, ask = Trial(settings, session, name, cleanup), Client.ask

        async def noted(client, operation, **options):
            if client is not trial.person or trial.ours is trial.person or operation == "SearchPulls":
                trial.used.add(operation)
            return await ask(client, operation, **options)

        await trial.begin()
        with patch.object(Client, "ask", noted):
            try:
                await trial.make_work()
                for step in (trial.check_history, trial.check_posting, trial.use_discussions, trial.run_other_queries):
                    await step()
            except (GitHubError, Wait, InputError) as error:
                is_forbidden = trial.app and trial.pulls and "403" in str(error)
                trial.results |= {PERMISSIONS: False} if is_forbidden else {}
                trial.results[f"It runs to its end: {error}"] = False
    for claim in dict.fromkeys((*ASSUMPTIONS, *trial.results)):
        verdict = {True: "held", False: "BROKEN", None: "not checked"}[trial.results.get(claim)]
        print(f"{verdict:<12} {claim}")
    if not trial.app:
        print("Register the App with `make run` and install it there, to check its permissions and its manifest too.")
    return 0 if all(trial.results.values()) else 1


if __name__ == "__main__":
    try:
        if len(sys.argv) != 2 or not re.fullmatch(r"[\w-]+/[\w.-]+", sys.argv[1]):
            raise InputError("name a scratch repository: make live REPO=OWNER/NAME")
        sys.exit(asyncio.run(main(sys.argv[1])))
    except (GitHubError, Wait, InputError) as error:
        print(f"live: {error}", file=sys.stderr)
        sys.exit(2)
