"""Where posts live: a repository's issues or its discussions, behind one interface."""

from collections.abc import AsyncIterator
from datetime import datetime
from typing import Any, Protocol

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


class Gone(Exception):
    """The post was deleted, or transferred to another repository. A mere "not found" leaves that uncertain."""

    def __init__(self, *, is_certain: bool) -> None:
        super().__init__("GitHub does not find the post")
        self.is_certain = is_certain


class NoSuchCategory(Exception):
    def __init__(self, existing: list[str]) -> None:
        super().__init__("no such discussion category")
        self.existing = existing


class Board(Protocol):
    def own_threads(self, since: datetime | None) -> AsyncIterator[Thread]:
        """Those we created and that were updated after `since`. Listed, never searched: the search index lags."""

    async def prepare(self, category: str | None) -> None:
        """Look up what `create` needs. A category of None means any."""

    async def create(self, title: str, body: str, *, labelled: bool) -> Thread: ...

    async def label(self, thread: Thread, label_id: str) -> None: ...

    async def fetch(self, thread: Thread) -> Thread: ...

    async def update(self, thread: Thread, title: str, body: str) -> None: ...

    async def set_closed(self, thread: Thread, closed: bool) -> None: ...

    async def react(self, comment: Comment) -> None: ...

    async def reply(self, thread: Thread, to: Comment | None, body: str) -> str:
        """Returns the id that `edit_reply` takes."""

    def own_replies(self, thread: Thread) -> AsyncIterator[tuple[str, str]]:
        """The id and body of each of ours."""

    def comments(self, thread: Thread, since: datetime | None = None) -> AsyncIterator[Comment]:
        """People's comments that may hold a command, less those that somebody else has edited."""

    async def edit_reply(self, reply_id: str, body: str) -> None: ...

    async def delete_reply(self, reply_id: str) -> None: ...


async def ensure_label(client: Client, repository: str) -> str:
    """The node id of the repository's `digest` label."""
    try:
        label = await client.getitem("/repos/{owner}/{repo}/labels/{name}", url_parts(repository, name=LABEL))
    except Refused as error:
        if error.status != 404:
            raise
        data = {"name": LABEL, "color": "5b6ee1", "description": "A monthly digest of merged work"}
        label = await client.post("/repos/{owner}/{repo}/labels", url_parts(repository), data=data)
    return str(label["node_id"])


class Issues:
    def __init__(self, client: Client, repository: str, login: str) -> None:
        self._client = client
        self._repository = repository
        self._login = login

    async def own_threads(self, since: datetime | None) -> AsyncIterator[Thread]:
        # The `creator` filter is reported to miss bots on Enterprise Cloud, which would mean a second post.
        # So it serves only where every issue that the repository ever had would be listed.
        limit = {"since": f"{since:%Y-%m-%dT%H:%M:%SZ}"} if since else {"creator": self._login}
        query = self._at(state="all", per_page=100, **limit)
        async for issue in self._client.getiter(_ISSUES + "{?state,since,creator,per_page}", query):
            if issue and "pull_request" not in issue and self._is_ours(issue):
                yield _issue(issue)

    async def prepare(self, category: str | None) -> None:
        """Issues have no categories."""

    async def create(self, title: str, body: str, *, labelled: bool) -> Thread:
        data = {"title": title, "body": body, "labels": [LABEL] if labelled else []}
        return _issue(await self._client.post(_ISSUES, self._at(), data=data))

    async def label(self, thread: Thread, label_id: str) -> None:
        """An issue is created with its label."""

    async def fetch(self, thread: Thread) -> Thread:
        try:
            return _issue(await self._client.getitem(_ISSUE, self._at(number=thread.number)))
        except Refused as error:
            if error.status in (301, 404, 410):
                raise Gone(is_certain=error.status != 404) from error
            raise

    async def update(self, thread: Thread, title: str, body: str) -> None:
        await self._client.patch(_ISSUE, self._at(number=thread.number), data={"title": title, "body": body})

    async def set_closed(self, thread: Thread, closed: bool) -> None:
        await self._client.patch(_ISSUE, self._at(number=thread.number), data={"state": "closed" if closed else "open"})

    async def react(self, comment: Comment) -> None:
        await self._client.post(_COMMENT + "/reactions", self._at(id=comment.id), data={"content": "eyes"})

    async def reply(self, thread: Thread, to: Comment | None, body: str) -> str:
        reply = await self._client.post(_ISSUE + "/comments", self._at(number=thread.number), data={"body": body})
        return str(reply["id"])

    async def own_replies(self, thread: Thread) -> AsyncIterator[tuple[str, str]]:
        async for comment in self._client.getiter(_ISSUE + "/comments?per_page=100", self._at(number=thread.number)):
            if self._is_ours(comment):
                yield str(comment["id"]), comment["body"]

    async def comments(self, thread: Thread, since: datetime | None = None) -> AsyncIterator[Comment]:
        async for each in self._client.getiter(_ISSUE + "/comments?per_page=100", self._at(number=thread.number)):
            user, at = each["user"], moment(each["updated_at"])
            if not (user and user["type"] == "User" and _may_ask(each["body"] or "")) or (since and at < since):
                continue
            if _is_own_words(await self._client.node("EditorOf", each["node_id"]), user["login"]):
                yield Comment(
                    thread.node_id, each["id"], each["node_id"], None, user["id"], user["login"], each["body"], at
                )

    async def edit_reply(self, reply_id: str, body: str) -> None:
        await self._client.patch(_COMMENT, self._at(id=reply_id), data={"body": body})

    async def delete_reply(self, reply_id: str) -> None:
        await self._client.delete(_COMMENT, self._at(id=reply_id))

    def _at(self, **more: Any) -> dict[str, Any]:
        return url_parts(self._repository, **more)

    def _is_ours(self, written: Json) -> bool:
        return bool(written["user"] and written["user"]["login"] == self._login)


def _issue(issue: Json) -> Thread:
    return Thread(
        issue["node_id"],
        issue["number"],
        issue["html_url"],
        issue["title"],
        issue["body"] or "",
        issue["state"] == "closed",
        issue["comments"] > 0,
    )


class Discussions:
    def __init__(self, client: Client, repository: Facts) -> None:
        self._client = client
        self._repository = repository
        self._category_id: str | None = None

    async def own_threads(self, since: datetime | None) -> AsyncIterator[Thread]:
        async for node in self._client.walk("Discussions", self._repository.node_id, "discussions"):
            if since and moment(node["updatedAt"]) < since:
                return
            if node["viewerDidAuthor"]:
                yield _discussion(node)

    async def prepare(self, category: str | None) -> None:
        existing = (await self._client.node("Categories", self._repository.node_id))["discussionCategories"]["nodes"]
        wanted = (category or "general").strip().casefold()
        matches = [each for each in existing if wanted in (each["name"].casefold(), each["slug"])]
        if category is None:
            matches += existing
        if not matches:
            raise NoSuchCategory([each["name"] for each in existing])
        self._category_id = matches[0]["id"]

    async def create(self, title: str, body: str, *, labelled: bool) -> Thread:
        data = await self._client.query(
            "CreateDiscussion", repository=self._repository.node_id, category=self._category_id, title=title, body=body
        )
        return _discussion(data["createDiscussion"]["discussion"])

    async def label(self, thread: Thread, label_id: str) -> None:
        await self._client.query("AddLabel", id=thread.node_id, label=label_id)

    async def fetch(self, thread: Thread) -> Thread:
        node = (await self._client.query("Discussion", id=thread.node_id))["node"]
        if not node or node["repository"]["databaseId"] != self._repository.id:
            raise Gone(is_certain=bool(node))
        return _discussion(node)

    async def update(self, thread: Thread, title: str, body: str) -> None:
        await self._client.query("UpdateDiscussion", id=thread.node_id, title=title, body=body)

    async def set_closed(self, thread: Thread, closed: bool) -> None:
        await self._client.query("CloseDiscussion" if closed else "ReopenDiscussion", id=thread.node_id)

    async def react(self, comment: Comment) -> None:
        await self._client.query("AddReaction", id=comment.node_id)

    async def reply(self, thread: Thread, to: Comment | None, body: str) -> str:
        top = await self._top_level(to) if to else None
        data = await self._client.query("AddDiscussionComment", id=thread.node_id, thread=top, body=body)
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
                yield Comment(thread.node_id, each["databaseId"], each["id"], None, *who, each["body"], at)

    async def edit_reply(self, reply_id: str, body: str) -> None:
        await self._client.query("UpdateDiscussionComment", id=reply_id, body=body)

    async def delete_reply(self, reply_id: str) -> None:
        await self._client.query("DeleteDiscussionComment", id=reply_id)

    async def _all_comments(self, thread: Thread) -> AsyncIterator[Json]:
        async for top in self._client.walk("DiscussionComments", thread.node_id, "comments"):
            yield top
            if top["replies"]["totalCount"]:
                async for reply in self._client.walk("DiscussionReplies", top["id"], "replies"):
                    yield reply

    async def _top_level(self, comment: Comment) -> str | None:
        """Only a top-level comment takes replies. None when the comment has been deleted."""
        node = (await self._client.query("ThreadOf", id=comment.node_id))["node"]
        return str((node["replyTo"] or node)["id"]) if node else None


def _discussion(node: Json) -> Thread:
    return Thread(
        node["id"],
        node["number"],
        node["url"],
        node["title"],
        node["body"],
        node["closed"],
        node["comments"]["totalCount"] > 0,
    )


def _may_ask(body: str) -> bool:
    """With a personal token, our own replies are a person's comments too."""
    return may_hold_command(body) and not markers.is_untouched(body)


def _is_own_words(comment: Json, login: str) -> bool:
    """Maintainers can edit anyone's comment, but not speak for them."""
    return not comment["lastEditedAt"] or bool(comment["editor"] and comment["editor"]["login"] == login)
