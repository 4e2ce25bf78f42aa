"""Reading repositories: their facts, and the few files that we need."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from bot.config.load_digest_yml import MAX_BYTES
from bot.domain.github_records import ConfigText, Facts
from bot.github.client import Client, Json, next_cursor, nodes_of
from bot.github.errors import Refused, Unavailable, ignoring
from bot.history.commits import Branch, clean_text, seconds_of
from bot.text.changelogs import find_changelog
from bot.text.globs import matches_name

_OWN_CONFIG = {"yml": ".github/digest.yml", "yaml": ".github/digest.yaml"}
_DEFAULTS = _OWN_CONFIG | {"rootYml": "digest.yml", "rootYaml": "digest.yaml"}
moment = datetime.fromisoformat


class Snapshot:
    def __init__(self, node: Json, problem: str | None = None) -> None:
        branch = node["defaultBranchRef"]
        folders = {"": node.get("root"), "docs/": node.get("docs"), "doc/": node.get("doc")}
        entries = ((folder, each) for folder, tree in folders.items() for each in (tree or {}).get("entries") or ())
        owners = node["githubOwners"] or node["rootOwners"] or node["docsOwners"]
        self.facts = _from_graphql(node)
        self.default_branch: str | None = branch and branch["name"]
        self.head: str | None = branch and branch["target"]["oid"]
        self.config = _config(node, _OWN_CONFIG)
        self.gitattributes = _text(node["gitattributes"])
        self.codeowners: str | None = owners["text"] if owners else ""
        """None if it is not UTF-8."""
        self.mailmap: str | None = node["mailmap"] and node["mailmap"]["oid"]
        """The id of its content."""
        self.changelog_path = find_changelog(
            folder + each["name"] for folder, each in entries if each["type"] == "blob"
        )
        self.first_pages = {name: node.get(name) for name in ("releases", "tags")}
        """For `list_releases`."""
        self.problem = problem
        """The error, if GitHub gave only the essentials: then the changelog's path and the pages are missing."""


@dataclass(frozen=True)
class Found:
    """A repository that a token has come upon, without an installation to say whose it is."""

    facts: Facts
    owner_id: int
    config: ConfigText | None = None

    @classmethod
    def of(cls, node: Json) -> "Found":
        has_own = "yml" in node and node["nameWithOwner"].partition("/")[2].lower() != ".github"
        return cls(_from_graphql(node), node["owner"]["databaseId"], _config(node, _OWN_CONFIG) if has_own else None)


async def find_repository(client: Client, name: str) -> tuple[Found | None, tuple[bool, ConfigText | None]]:
    """With what `read_defaults` would say of its owner."""
    answer = await client.ask("Find", **url_parts(name))
    for error in answer.errors:
        if error.kind != "NOT_FOUND" and (error.path != ("defaults",) or error.kind != "FORBIDDEN"):
            raise error.exception("Find")
    node, defaults = answer.data["repository"], answer.data["defaults"]
    return Found.of(node) if node else None, (bool(defaults), _config(defaults, _DEFAULTS) if defaults else None)


async def owned_by(client: Client, owner: str) -> list[Found]:
    found: list[Found] = []
    after = None
    while account := (await client.query("OwnedBy", owner=owner, after=after))["repositoryOwner"]:
        found += map(Found.of, nodes_of(account["repositories"]))
        if not (after := next_cursor(account["repositories"])):
            break
    return found


async def list_repositories(client: Client) -> list[Facts]:
    listing = client.getiter("/installation/repositories?per_page=100", iterable_key="repositories")
    return [_from_rest(repository) async for repository in listing]


async def get_repository(client: Client, name: str) -> Facts:
    return _from_rest(await client.getitem("/repos/{owner}/{repo}", url_parts(name)))


async def require_reachable(client: Client, name: str) -> None:
    """Raises in an outage, which tells one from a fault in a single pull request or commit."""
    await get_repository(client, name)


async def current_facts(client: Client, node_ids: Sequence[str]) -> list[Facts]:
    """Those that we can no longer see are left out."""
    return [_from_graphql(node) async for node in client.nodes("Repositories", node_ids)]


async def id_of_repository(client: Client, name: str) -> int | None:
    """Follows a rename."""
    node = (await client.query("RepositoryId", **url_parts(name)))["repository"]
    return int(node["databaseId"]) if node else None


async def read_snapshot(client: Client, node_id: str) -> Snapshot:
    try:
        return Snapshot(await client.node("Snapshot", node_id))
    except (Unavailable, Refused) as error:
        return Snapshot(await client.node("Essentials", node_id), str(error))


async def read_branches(client: Client, node_id: str, globs: Sequence[str], since: datetime) -> list[Branch]:
    """Those that match, and have a commit after `since` at their tip."""
    found = {}
    for glob in globs:
        literal = max(re.split(r"[*?]|\[.*\]", glob), key=len)
        async for ref in client.walk("Branches", node_id, "refs", containing=literal):
            if matches_name(ref["name"], [glob]) and seconds_of(ref["target"]["committedDate"]) >= since.timestamp():
                found[ref["name"]] = Branch(ref["name"], ref["target"]["oid"])
    return [found[name] for name in sorted(found)]


async def read_mailmap(client: Client, node_id: str) -> str:
    return clean_text(_text((await client.node("Mailmap", node_id))["object"]))


async def read_defaults(client: Client, owner: str) -> tuple[bool, ConfigText | None]:
    """Whether we can see the owner's `.github` repository, and its digest.yml."""
    node = (await client.query("Defaults", owner=owner))["repository"]
    return bool(node), _config(node, _DEFAULTS) if node else None


async def read_published_advisories(client: Client, repository: str) -> set[str]:
    """Their GHSA and CVE ids. Only a public repository's can be read with our permissions."""
    url = "/repos/{owner}/{repo}/security-advisories?state=published&per_page=100"
    listed = []
    with ignoring(404):  # Enterprise Server has no such advisories
        listed = [each async for each in client.getiter(url, url_parts(repository))]
    return {id_ for each in listed for id_ in (each["ghsa_id"], each["cve_id"]) if id_}


async def can_write(client: Client, repository: str, login: str) -> bool:
    url = "/repos/{owner}/{repo}/collaborators/{username}/permission"
    answer = await client.find(url, url_parts(repository, username=login))
    return bool(answer and answer["permission"] in ("admin", "write"))


def url_parts(name: str, /, **more: Any) -> dict[str, Any]:
    owner, _, repo = name.partition("/")
    return {"owner": owner, "repo": repo, **more}


def _text(blob: Json | None) -> str:
    return (blob or {}).get("text") or ""


def _config(node: Json, paths: dict[str, str]) -> ConfigText | None:
    for alias, path in paths.items():
        if blob := node[alias]:
            return ConfigText(path, blob["text"] and blob["text"][: MAX_BYTES + 1])
    return None


def _from_rest(repository: Json) -> Facts:
    return Facts(
        id=repository["id"],
        node_id=repository["node_id"],
        name=repository["full_name"],
        visibility=repository.get("visibility") or ("private" if repository["private"] else "public"),
        archived=repository["archived"],
        has_issues=repository["has_issues"],
        has_discussions=repository.get("has_discussions", False),
        pushed_at=moment(repository["pushed_at"]) if repository["pushed_at"] else None,
    )


def _from_graphql(node: Json) -> Facts:
    return Facts(
        id=node["databaseId"],
        node_id=node["id"],
        name=node["nameWithOwner"],
        visibility=node["visibility"].lower(),
        archived=node["isArchived"],
        has_issues=node["hasIssuesEnabled"],
        has_discussions=node["hasDiscussionsEnabled"],
        pushed_at=moment(node["pushedAt"]) if node["pushedAt"] else None,
    )
