"""Where posts live: a repository's issues or its discussions, behind one interface."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from bot.channels import markers
from bot.domain.github_records import Comment, Facts, Thread
from bot.github.client import Client, Json
from bot.github.errors import Refused
from bot.github.repository_facts import moment, url_parts
from bot.github.webhook_payloads import may_hold_command

LABEL = "digest"
_ISSUES = "/repos/{owner}/{repo}/issues"
_ISSUE = _ISSUES + "/{number}"
_COMMENT = _ISSUES + "/comments/{id}"
_log = logging.getLogger(__name__)
_LOCKED = 403


class Gone(Exception):
    """The post was deleted, or transferred to another repository. A mere "not found" leaves that uncertain."""

    def __init__(self, *, is_certain: bool) -> None:
        super().__init__("GitHub does not find the post")
        self.is_certain = is_certain


class NoSuchCategory(Exception):
    def __init__(self, existing: list[str]) -> None:
        super().__init__("no such discussion category")
        self.existing = existing


async def ensure_label(client: Client, repository: str) -> str:
    """The node id of the repository's `digest` label."""
    if not (label := await client.find("/repos/{owner}/{repo}/labels/{name}", url_parts(repository, name=LABEL))):
        data = {"name": LABEL, "color": "5b6ee1", "description": "A monthly digest of merged work"}
        label = await client.post("/repos/{owner}/{repo}/labels", url_parts(repository), data=data)
    return str(label["node_id"])


@dataclass
class Issues:
    client: Client
    repository: str
    login: Callable[[], Awaitable[str]]

    async def own_threads(self, since: datetime | None) -> AsyncIterator[Thread]:
        """Those we created and that were updated after `since`. Listed, never searched: the search index lags."""
        # The `creator` filter is reported to miss bots on Enterprise Cloud, which would mean a second post.
        # So it serves only where every issue that the repository ever had would be listed.
        limit = {"since": f"{since:%Y-%m-%dT%H:%M:%SZ}"} if since else {"creator": await self.login()}
        query = self._at(state="all", per_page=100, **limit)
        async for issue in self.client.getiter(_ISSUES + "{?state,since,creator,per_page}", query):
            if issue and "pull_request" not in issue and await self._is_ours(issue):
                yield _issue(issue)

    async def prepare(self, category: str | None) -> None:
        """Issues have no categories."""

    async def create(self, title: str, body: str, *, labelled: bool) -> Thread:
        data = {"title": title, "body": body, "labels": [LABEL] if labelled else []}
        return _issue(await self.client.post(_ISSUES, self._at(), data=data))

    async def fetch(self, thread: Thread) -> Thread:
        try:
            return _issue(await self.client.getitem(_ISSUE, self._at(number=thread.number)))
        except Refused as error:
            if error.status in (301, 404, 410):
                raise Gone(is_certain=error.status != 404) from error
            raise

    async def update(self, thread: Thread, title: str, body: str) -> None:
        await self.client.patch(_ISSUE, self._at(number=thread.number), data={"title": title, "body": body})

    async def set_closed(self, thread: Thread, closed: bool) -> None:
        await self.client.patch(_ISSUE, self._at(number=thread.number), data={"state": "closed" if closed else "open"})

    async def react(self, comment: Comment) -> None:
        await self.client.post(_COMMENT + "/reactions", self._at(id=comment.id), data={"content": "eyes"})

    async def reply(self, thread: Thread, to: Comment | None, body: str) -> str:
        """Returns the id that `edit_reply` takes."""
        reply = await self.client.post(_ISSUE + "/comments", self._at(number=thread.number), data={"body": body})
        return str(reply["id"])

    async def own_replies(self, thread: Thread) -> AsyncIterator[tuple[str, str]]:
        """The id and body of each of ours."""
        async for comment in self.client.getiter(_ISSUE + "/comments?per_page=100", self._at(number=thread.number)):
            if await self._is_ours(comment):
                yield str(comment["id"]), comment["body"]

    async def comments(self, thread: Thread, since: datetime | None = None) -> AsyncIterator[Comment]:
        """People's comments that may hold a command, less those that somebody else has edited."""
        async for each in self.client.getiter(_ISSUE + "/comments?per_page=100", self._at(number=thread.number)):
            user, at = each["user"], moment(each["updated_at"])
            if not (user and user["type"] == "User" and _may_ask(each["body"] or "")) or (since and at < since):
                continue
            if _is_own_words(await self.client.node("EditorOf", each["node_id"]), user["login"]):
                who = user["id"], user["login"]
                yield Comment(thread.node_id, each["id"], each["node_id"], *who, each["body"], at)

    async def edit_reply(self, reply_id: str, body: str) -> None:
        await self.client.patch(_COMMENT, self._at(id=reply_id), data={"body": body})

    async def delete_reply(self, reply_id: str) -> None:
        await self.client.delete(_COMMENT, self._at(id=reply_id))

    def _at(self, **more: Any) -> dict[str, Any]:
        return url_parts(self.repository, **more)

    async def _is_ours(self, written: Json) -> bool:
        return bool(written["user"] and written["user"]["login"] == await self.login())


def _issue(issue: Json) -> Thread:
    where = issue["node_id"], issue["number"], issue["html_url"]
    return Thread(*where, issue["title"], issue["body"] or "", issue["state"] == "closed", issue["comments"] > 0)


@dataclass
class Discussions:
    """The methods of `Issues`, and `label`."""

    client: Client
    repository: Facts
    _category_id: str | None = None

    async def own_threads(self, since: datetime | None) -> AsyncIterator[Thread]:
        async for node in self.client.walk("Discussions", self.repository.node_id, "discussions"):
            if since and moment(node["updatedAt"]) < since:
                return
            if node["viewerDidAuthor"]:
                yield _discussion(node)

    async def prepare(self, category: str | None) -> None:
        """Looks up what `create` needs. A category of None means any."""
        existing = (await self.client.node("Categories", self.repository.node_id))["discussionCategories"]["nodes"]
        wanted = (category or "general").strip().casefold()
        matches = [each for each in existing if wanted in (each["name"].casefold(), each["slug"])]
        if category is None:
            matches += existing
        if not matches:
            raise NoSuchCategory([each["name"] for each in existing])
        self._category_id = matches[0]["id"]

    async def create(self, title: str, body: str, *, labelled: bool) -> Thread:
        data = await self.client.query(
            "CreateDiscussion", repository=self.repository.node_id, category=self._category_id, title=title, body=body
        )
        return _discussion(data["createDiscussion"]["discussion"])

    async def label(self, thread: Thread, label_id: str) -> None:
        await self.client.query("AddLabel", id=thread.node_id, label=label_id)

    async def fetch(self, thread: Thread) -> Thread:
        node = (await self.client.query("Discussion", id=thread.node_id))["node"]
        if not node or node["repository"]["databaseId"] != self.repository.id:
            raise Gone(is_certain=bool(node))
        return _discussion(node)

    async def update(self, thread: Thread, title: str, body: str) -> None:
        await self.client.query("UpdateDiscussion", id=thread.node_id, title=title, body=body)

    async def set_closed(self, thread: Thread, closed: bool) -> None:
        await self.client.query("CloseDiscussion" if closed else "ReopenDiscussion", id=thread.node_id)

    async def react(self, comment: Comment) -> None:
        await self.client.query("AddReaction", id=comment.node_id)

    async def reply(self, thread: Thread, to: Comment | None, body: str) -> str:
        # Only a top-level comment takes replies. One that has been deleted has no node.
        node = to and (await self.client.query("ThreadOf", id=to.node_id))["node"]
        top = (node["replyTo"] or node)["id"] if node else None
        data = await self.client.query("AddDiscussionComment", id=thread.node_id, thread=top, body=body)
        return str(data["addDiscussionComment"]["comment"]["id"])

    async def own_replies(self, thread: Thread) -> AsyncIterator[tuple[str, str]]:
        async for comment in self._all_comments(thread):
            if comment["viewerDidAuthor"]:
                yield comment["id"], comment["body"]

    async def comments(self, thread: Thread, since: datetime | None = None) -> AsyncIterator[Comment]:
        async for each in self._all_comments(thread):
            user, at = each["author"] or {}, moment(each["lastEditedAt"] or each["createdAt"])
            if since and at < since:
                continue
            if user.get("databaseId") and _may_ask(each["body"]) and _is_own_words(each, user["login"]):
                who = user["databaseId"], user["login"]
                yield Comment(thread.node_id, each["databaseId"], each["id"], *who, each["body"], at)

    async def edit_reply(self, reply_id: str, body: str) -> None:
        await self.client.query("UpdateDiscussionComment", id=reply_id, body=body)

    async def delete_reply(self, reply_id: str) -> None:
        await self.client.query("DeleteDiscussionComment", id=reply_id)

    async def _all_comments(self, thread: Thread) -> AsyncIterator[Json]:
        async for top in self.client.walk("DiscussionComments", thread.node_id, "comments"):
            yield top
            if top["replies"]["totalCount"]:
                async for reply in self.client.walk("DiscussionReplies", top["id"], "replies"):
                    yield reply


Board = Issues | Discussions


def _discussion(node: Json) -> Thread:
    where = node["id"], node["number"], node["url"]
    return Thread(*where, node["title"], node["body"], node["closed"], node["comments"]["totalCount"] > 0)


def _may_ask(body: str) -> bool:
    """With a personal token, our own replies are a person's comments too."""
    return may_hold_command(body) and not markers.is_untouched(body)


def _is_own_words(comment: Json, login: str) -> bool:
    """Maintainers can edit anyone's comment, but not speak for them."""
    return not comment["lastEditedAt"] or bool(comment["editor"] and comment["editor"]["login"] == login)


async def continuations(board: Board, thread: Thread, key: str) -> list[tuple[int, str, str]]:
    """The number, id and body of each comment in which the post's lists go on.

    Listing them before every write is what keeps a lost answer from doubling one.
    """
    ours = [each async for each in board.own_replies(thread)] if thread.has_comments else []
    found = [(number, id_, body) for id_, body in ours if (number := markers.continuation_number(body, key))]
    return sorted(found, key=lambda each: each[0])


async def replies_by_key(board: Board, thread: Thread) -> dict[str | None, str]:
    """The ids of ours."""
    return {markers.key_of(body): id_ async for id_, body in board.own_replies(thread)}


async def write_continuations(board: Board, thread: Thread, key: str, texts: Sequence[str], *, overwrite: bool) -> bool:
    """Leaves one comment for each text, and no other. Only with `overwrite` is one changed that someone edited.

    Returns whether anything differed.
    """
    missing = dict(enumerate(texts, 1))
    differed = False
    for number, id_, body in await continuations(board, thread, key):
        text = missing.pop(number, None)
        is_untouched = markers.is_untouched(body)
        is_current = text is not None and is_untouched and markers.checksum_in(body) == markers.checksum(text)
        if is_current or not (is_untouched or overwrite):
            continue
        differed = True
        if text is None:
            await board.delete_reply(id_)
        else:
            await board.edit_reply(id_, markers.mark(text, markers.continuation_key(key, number)))
    for number, text in missing.items():
        try:
            await board.reply(thread, None, markers.mark(text, markers.continuation_key(key, number)))
        except Refused as error:
            if error.status != _LOCKED:
                raise
            _log.warning("the lists of %s cannot go on in a comment: %s", thread.url, error)
            break
        differed = True
    return differed
