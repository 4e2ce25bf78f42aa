"""GitHub's accounts and git identities as people."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from datetime import datetime

from bot.domain.change import Person
from bot.github.client import FULL_PAGE, Client, Json
from bot.history.aliases import Mailmap, from_git_identity
from bot.history.bot_accounts import nature
from bot.history.commits import clean_name
from bot.history.identities import Identity

OptionalStep = AbstractAsyncContextManager[None]
"""Notes an error of GitHub's that is raised in it, and goes on."""

_GHOST = 10137
_ACCOUNT = "github:"
_BOT = "[bot]"
_AUTHORS_AT_ONCE = 25


def account_key(user_id: int) -> str:
    return f"{_ACCOUNT}{user_id}"


def from_actor(actor: Json | None) -> Person | None:
    if not actor or actor.get("databaseId") in (None, _GHOST):
        return None
    if actor.get("claimant"):
        return from_actor(actor["claimant"])
    if actor.get("__typename") == "Mannequin":
        return Person(f"mannequin:{actor['databaseId']}", name=actor["login"])
    # GraphQL spells a bot without its suffix as an author, and with it in a commit.
    login = actor["login"].removesuffix(_BOT) + _BOT if actor.get("__typename") == "Bot" else actor["login"]
    name = clean_name(actor.get("name") or "") or None
    return Person(account_key(actor["databaseId"]), login, name, bot=login.endswith(_BOT))


def from_git_actor(actor: Json) -> Person | None:
    name, email = (clean_name(actor[field] or "") for field in ("name", "email"))
    # An export address may belong to an account, but what is committed under it is not that account's work.
    if actor["user"] and nature(None, name, (email,)) != "export":
        return from_actor(actor["user"])
    return from_git_identity(name, email)


class ProperAuthors:
    """Applies a repository's `.mailmap` to the authors of commits, which GitHub does not."""

    def __init__(self, client: Client, node_id: str, mailmap: Mailmap, optional: Callable[[], OptionalStep]) -> None:
        self._client, self._node_id, self._optional = client, node_id, optional
        self.mailmap = mailmap
        self._accounts: dict[str, Json | None] = {}

    def note(self, actors: Iterable[Json]) -> None:
        self._accounts |= {actor["email"].lower(): actor["user"] for actor in actors if actor["email"]}

    async def learn(self, actors: Iterable[Json]) -> None:
        """Notes these git actors' accounts, and asks for those of the addresses that `.mailmap` gives them."""
        signed = [actor for actor in actors if actor["email"]]
        self.note(signed)
        proper = {self.mailmap.proper(identity_of(actor)).email.lower() for actor in signed}
        if unknown := sorted(proper - self._accounts.keys()):
            self._accounts |= dict.fromkeys(unknown)
            async with self._optional():
                for address in unknown:
                    self._accounts[address] = await self._account_with(address)

    def actor(self, written: Identity) -> Json:
        proper = self.mailmap.proper(written)
        user = self._accounts.get(proper.email.lower()) or self._accounts.get(written.email.lower())
        return {"name": proper.name, "email": proper.email, "user": user}

    async def _account_with(self, address: str) -> Json | None:
        """The account that GitHub ties to this address, as a commit in the repository shows."""
        head = (await self._client.node("AuthorOf", self._node_id, address=address))["object"]
        commits = head["history"]["nodes"] if head else []
        return next((commit["author"]["user"] for commit in commits if commit and commit["author"]), None)


def identity_of(actor: Json) -> Identity:
    return Identity(clean_name(actor.get("name") or ""), clean_name(actor.get("email") or ""))


async def find_account(client: Client, login: str) -> Person | None:
    return await _account(client, "/users/{username}", {"username": login})


async def current_account(client: Client, key: str) -> Person | None:
    """A login can be changed, and then taken by a stranger."""
    return await _account(client, "/user/{account_id}", {"account_id": key.removeprefix(_ACCOUNT)})


async def _account(client: Client, url: str, variables: dict[str, str]) -> Person | None:
    if not (user := await client.find(url, variables)) or user["type"] != "User":
        return None
    return Person(account_key(user["id"]), user["login"], clean_name(user.get("name") or "") or None)


async def new_since(client: Client, node_id: str, logins: Sequence[str], moment: datetime) -> set[str]:
    """Those with no earlier commit in the repository. That proves it only if GitHub ties any commit to them at all."""
    ids: dict[str, str] = {}
    for start in range(0, len(logins), FULL_PAGE):
        batch = {f"each{index}": login for index, login in enumerate(logins[start : start + FULL_PAGE])}
        users = await client.query("AccountIds", copies=len(batch), **batch)
        ids |= {login: user["id"] for variable, login in batch.items() if (user := users[f"user_{variable}"])}
    found = await client.for_each("CommitsBy", node_id, [*ids.values()], _AUTHORS_AT_ONCE, until=moment.isoformat())
    return {
        login
        for login, own in zip(ids, found, strict=True)
        if own["ever"] and own["ever"]["history"]["nodes"] and not own["before"]["history"]["nodes"]
    }
