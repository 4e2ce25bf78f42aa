"""GitHub's accounts and git identities as people."""

import hashlib
from datetime import datetime

from bot.digest.change import Person
from bot.github.client import Client, Json
from bot.github.errors import Refused
from bot.github.repositories import url_parts

_GHOST = 10137
_ACCOUNT = "github:"


def account_key(user_id: int) -> str:
    return f"{_ACCOUNT}{user_id}"


def from_actor(actor: Json | None) -> Person | None:
    if not actor or actor.get("databaseId") in (None, _GHOST):
        return None
    if actor.get("claimant"):
        return from_actor(actor["claimant"])
    if actor.get("__typename") == "Mannequin":
        return Person(f"mannequin:{actor['databaseId']}", name=actor["login"])
    bot = actor.get("__typename") == "Bot" or actor["login"].endswith("[bot]")
    return Person(account_key(actor["databaseId"]), actor["login"], actor.get("name") or None, bot=bot)


def from_git_actor(actor: Json) -> Person | None:
    if actor["user"]:
        return from_actor(actor["user"])
    name, email = actor["name"] or "", (actor["email"] or "").lower()
    if not name and not email:
        return None
    # Hashed, so that the key names nobody once the person's data is erased.
    key = hashlib.sha256((email or name).encode()).hexdigest()[:20]
    return Person(f"git:{key}", name=name or None, emails=(email,) if email else (), bot=name.endswith("[bot]"))


async def find_account(client: Client, login: str) -> Person | None:
    return await _account(client, "/users/{username}", {"username": login})


async def current_account(client: Client, key: str) -> Person | None:
    """A login can be changed, and then taken by a stranger."""
    return await _account(client, "/user/{account_id}", {"account_id": key.removeprefix(_ACCOUNT)})


async def _account(client: Client, url: str, variables: dict[str, str]) -> Person | None:
    try:
        user = await client.getitem(url, variables)
    except Refused as error:
        if error.status == 404:
            return None
        raise
    return Person(account_key(user["id"]), user["login"], user.get("name")) if user["type"] == "User" else None


async def committed_before(client: Client, repository: str, login: str, moment: datetime) -> bool:
    variables = url_parts(repository, author=login, until=f"{moment:%Y-%m-%dT%H:%M:%SZ}", per_page=1)
    return bool(await client.getitem("/repos/{owner}/{repo}/commits{?author,until,per_page}", variables))
