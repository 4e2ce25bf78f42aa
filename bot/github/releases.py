"""Fetching what tells of releases: the commits behind tags, descriptions, and pages of notes."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from bot.domain.change import Release
from bot.domain.github_records import Facts, ListedRelease, ReleaseList
from bot.github.client import Client, Json
from bot.github.errors import Refused
from bot.history.cherry_picks import names_of_original
from bot.history.commits import Ancestor, clean_text, moment, seconds_of
from bot.history.release_tags import read_tag, without_aliases

_HISTORIES_AT_ONCE = 10
_DESCRIPTIONS_AT_ONCE = 50
_MOST_PAGES = 50


async def list_releases(
    client: Client, repository: Facts, first_pages: Json, known: Collection[str], listed_at: datetime | None
) -> ReleaseList:
    """GitHub's releases, and the version tags that have none: those since `listed_at`, or else all."""
    found: dict[str, ListedRelease] = {}
    ends = []
    for name, operation, read in (("tags", "Tags", _of_tag), ("releases", "Releases", _of_release)):
        page, after = first_pages.get(name), None
        for _ in range(_MOST_PAGES):
            page = page or (await client.page(operation, repository.node_id, after=after))[name]
            if not page:
                raise Refused(403, f"this app may not read its {name}")
            listed = [each for node in page["nodes"] if node and (each := read(repository.name, node))]
            wanted = [each for each in listed if name == "releases" or read_tag(each.release.tag)]
            found |= {each.release.tag: each for each in wanted}
            if not page["pageInfo"]["hasNextPage"]:
                break
            oldest = min((each.release.published_at for each in listed), default=None)
            # Both lists go by the date of the commit, so a new tag may stand behind old ones.
            new = {each.tag for each in without_aliases(one.release for one in found.values())}.difference(known)
            if listed_at and oldest and oldest < listed_at and new.isdisjoint(each.release.tag for each in wanted):
                ends.append(oldest)
                break
            after = page["pageInfo"]["endCursor"]
            page = None
        else:
            ends.append(oldest or datetime.now(UTC))
    return ReleaseList(list(found.values()), max(ends, default=None))


async def deleted_tags(client: Client, node_id: str, tags: Sequence[str]) -> set[str]:
    found = await client.for_each("Descriptions", node_id, tags, _DESCRIPTIONS_AT_ONCE)
    return {tag for tag, node in zip(tags, found, strict=True) if not (node["release"] or node["tag"])}


def _of_tag(repository: str, ref: Json) -> ListedRelease | None:
    target = ref["target"]
    if not (date := target.get("committedDate") or (target.get("tagger") or {}).get("date")):
        return None
    while "target" in target:  # a tag can be made of another tag
        target = target["target"]
    version, made = read_tag(ref["name"]), moment(seconds_of(date))
    release = Release(repository, ref["name"], made, bool(version and version.prerelease), target["oid"])
    return ListedRelease(release, made, is_bare_tag=True)


def _of_release(repository: str, node: Json) -> ListedRelease | None:
    if node["isDraft"] or not node["publishedAt"]:
        return None
    published, updated = (moment(seconds_of(node[name])) for name in ("publishedAt", "updatedAt"))
    sha = (node["tagCommit"] or {}).get("oid", "")
    return ListedRelease(Release(repository, node["tagName"], published, node["isPrerelease"], sha), updated)


async def read_ancestors(client: Client, node_id: str, starts: Sequence[str]) -> dict[str, Ancestor]:
    """Each of these commits, and its nearest ancestors."""
    found = await client.for_each("Ancestors", node_id, starts, _HISTORIES_AT_ONCE)
    histories = [each["commit"]["history"]["nodes"] for each in found if each["commit"]]
    return {node["oid"]: to_ancestor(node) for nodes in histories for node in nodes if node}


def to_ancestor(node: Json) -> Ancestor:
    parents = [parent["oid"] for parent in node["parents"]["nodes"]]
    return Ancestor(parents, seconds_of(node["committedDate"]), names_of_original(clean_text(node["message"]).strip()))


async def read_descriptions(client: Client, node_id: str, tags: Sequence[str]) -> list[str]:
    """For each tag, the body of its release, or else its own message."""
    return list(map(_description, await client.for_each("Descriptions", node_id, tags, _DESCRIPTIONS_AT_ONCE)))


def _description(node: Json) -> str:
    release = node["release"] or {}
    tag = node["tag"]["target"] if node["tag"] else {}
    return clean_text(release.get("description") or tag.get("message") or "")
