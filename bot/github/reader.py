"""GitHub's answers about a repository's files, diffs, tags and releases."""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from bot.domain.change import Change, FileChange, Release
from bot.domain.github_records import Facts, ListedRelease, ReleaseList
from bot.domain.repository_reader import Diff, NoText, Place, is_place, is_revision
from bot.github.client import Client, Json, next_cursor, nodes_of
from bot.github.errors import Refused, ignoring
from bot.github.repository_facts import url_parts
from bot.history.cherry_picks import names_of_original
from bot.history.commits import Ancestor, clean_text, moment, seconds_of
from bot.history.release_tags import read_tag, without_aliases

_AT_ONCE = 100
_MOST_PAGES_OF_COMMITS = 10
_HISTORIES_AT_ONCE = 10
_DESCRIPTIONS_AT_ONCE = 50
_MOST_PAGES = 50
_TOO_LARGE = 422
_REPOSITORY = "/repos/{owner}/{repo}"


@dataclass(frozen=True)
class GitHubReader:
    client: Client
    repository: Facts

    async def description(self) -> str:
        described = await self.client.getitem(_REPOSITORY, url_parts(self.repository.name))
        return clean_text(described.get("description") or "")

    async def files(self, places: Iterable[Place]) -> dict[Place, str | NoText]:
        return {place: _text(blob) for place, blob in (await self._objects("Texts", places)).items()}

    async def folders(self, places: Iterable[Place]) -> dict[Place, list[str] | None]:
        return {place: _names(tree) for place, tree in (await self._objects("Folders", places)).items()}

    async def paths(self, revision: str) -> list[str]:
        tree = is_revision(revision) and await self._rest("/git/trees/{sha}?recursive=1", sha=revision)
        return [clean_text(entry["path"]) for entry in tree["tree"] if entry["type"] == "blob"] if tree else []

    async def diff(self, change: Change, paths: Collection[str] = ()) -> Diff:
        return await self._diff(change.number or change.sha, paths)

    async def commit_diffs(self, shas: Sequence[str]) -> dict[str, Diff]:
        return {sha: await self._diff(sha, ()) for sha in shas}

    async def changed_files(self, shas: Sequence[str]) -> dict[str, Sequence[FileChange]]:
        return {sha: await files_of(self.client, self.repository.name, sha) for sha in shas}

    async def commit_at(self, moment: datetime, branch: str = "HEAD") -> str | None:
        """GitHub lists by date across merged branches, so first parents are followed back from the tip.

        For a time too long ago for that, it is the newest commit by then.
        """
        parents: dict[str, str | None] = {}
        node_id, after = self.repository.node_id, None
        for _ in range(_MOST_PAGES_OF_COMMITS if is_revision(branch) else 0):
            tip = (await self.client.page("Line", node_id, tip=branch, since=moment.isoformat(), after=after))["tip"]
            if not tip:
                return None
            for node in nodes_of(tip["history"]):
                parents[node["oid"]] = next((parent["oid"] for parent in node["parents"]["nodes"]), None)
            if not (after := next_cursor(tip["history"])):
                sha: str | None = tip["oid"]
                while sha in parents:
                    sha = parents[sha]
                return sha
        if not parents:
            return None
        until = (moment - timedelta(seconds=1)).isoformat()
        tip = (await self.client.node("Line", node_id, tip=branch, until=until, count=1))["tip"]
        return next((node["oid"] for node in tip["history"]["nodes"]), None) if tip else None

    async def tags(self) -> list[Release]:
        listing = await list_releases(self.client, self.repository, {}, (), None)
        return sorted((each.release for each in listing.releases), key=lambda release: release.published_at)

    async def release_texts(self, tags: Sequence[str]) -> list[str]:
        found = await self.client.for_each("Descriptions", self.repository.node_id, tags, _DESCRIPTIONS_AT_ONCE)
        texts = ((each["release"] or {}, each["tag"]["target"] if each["tag"] else {}) for each in found)
        return [clean_text(release.get("description") or tag.get("message") or "") for release, tag in texts]

    async def commits_between(self, base: str, last: str, most: int = 500) -> dict[str, str] | None:
        if not (is_revision(base) and is_revision(last)):
            return None
        found: list[tuple[str, str]] = []
        for page in range(1, most // _AT_ONCE + 2):
            url = "/compare/{basehead}{?per_page,page}"
            if not (compared := await self._rest(url, basehead=f"{base}...{last}", per_page=_AT_ONCE, page=page)):
                return None
            found += ((node["sha"], clean_text(node["commit"]["message"])) for node in compared["commits"])
            if len(found) >= min(most, compared["total_commits"]):
                break
        return dict(found[:most])

    async def _diff(self, which: int | str, paths: Collection[str]) -> Diff:
        diff, unseen = {}, set(paths)
        async for file in changed(self.client, self.repository.name, which):
            if file.get("patch") and (not paths or file["filename"] in paths):
                diff[clean_text(file["filename"])] = clean_text(file["patch"])
            unseen.discard(file["filename"])
            if paths and not unseen:
                break
        return diff

    async def _objects(self, operation: str, places: Iterable[Place]) -> dict[Place, Json | None]:
        found: dict[Place, Json | None] = dict.fromkeys(places)
        asked = list(filter(is_place, found))
        expressions = [f"{revision}:{path.strip('/')}" for revision, path in asked]
        answers = await self.client.for_each(operation, self.repository.node_id, expressions, _AT_ONCE)
        return found | {place: each["found"] for place, each in zip(asked, answers, strict=True)}

    async def _rest(self, url: str, **variables: str | int) -> Json | None:
        return await self.client.find(_REPOSITORY + url, url_parts(self.repository.name, **variables))


async def changed(client: Client, repository: str, which: int | str) -> AsyncIterator[Json]:
    """The files of a pull request or a commit; none of a diff that GitHub calls too large.

    Through REST: GraphQL has none for a commit, and fails on a huge pull request.
    """
    url = _REPOSITORY + ("/pulls/{which}/files?per_page=100" if isinstance(which, int) else "/commits/{which}")
    with ignoring(_TOO_LARGE):
        async for file in client.getiter(url, url_parts(repository, which=str(which)), iterable_key="files"):
            if isinstance(file, dict):  # without `files`, gidgethub yields the commit's keys
                yield file


async def files_of(client: Client, repository: str, which: int | str) -> list[FileChange]:
    files = changed(client, repository, which)
    return [FileChange(clean_text(each["filename"]), each["additions"], each["deletions"]) async for each in files]


async def read_blame(client: Client, node_id: str, sha: str, path: str) -> list[tuple[str, str]]:
    """Each run of a file's lines, after the commit that wrote it."""
    node = await client.node("Blame", node_id, commit=sha, path=path, file=f"{sha}:{path}", can_shrink=True)
    if not node["commit"] or not node["file"]:
        return []
    lines = [f"{clean_text(line)}\n" for line in (node["file"].get("text") or "").split("\n")]
    return [
        (run["commit"]["oid"], "".join(lines[run["startingLine"] - 1 : run["endingLine"]]))
        for run in node["commit"]["blame"]["ranges"]
    ]


def _text(blob: Json | None) -> str | NoText:
    if not blob:
        return NoText.MISSING
    return NoText.NOT_UTF8 if blob["text"] is None else clean_text(blob["text"]).removeprefix("\ufeff")


def _names(tree: Json | None) -> list[str] | None:
    entries = (tree or {}).get("entries")
    return entries and sorted(clean_text(each["name"]) + ("/" if each["type"] == "tree" else "") for each in entries)


async def list_releases(
    client: Client, repository: Facts, first_pages: Json, known: Collection[str], listed_at: datetime | None
) -> ReleaseList:
    """GitHub's releases, and the version tags that have none: those since `listed_at`, or else all."""
    found: dict[str, ListedRelease] = {}
    ends = []

    def has_new(page: Sequence[ListedRelease]) -> bool:
        new = {each.tag for each in without_aliases(one.release for one in found.values())}.difference(known)
        return any(each.release.tag in new for each in page)

    for name, operation, read in (("tags", "Tags", _of_tag), ("releases", "Releases", _of_release)):
        page, after = first_pages.get(name), None
        for _ in range(_MOST_PAGES):
            page = page or (await client.page(operation, repository.node_id, after=after))[name]
            if not page:
                raise Refused(403, f"this app may not read its {name}")
            listed = [each for node in nodes_of(page) if (each := read(repository.name, node))]
            wanted = [each for each in listed if name == "releases" or read_tag(each.release.tag)]
            found |= {each.release.tag: each for each in wanted}
            if not (after := next_cursor(page)):
                break
            oldest = min((each.release.published_at for each in listed), default=None)
            # Both lists go by the date of the commit, so a new tag may stand behind old ones.
            if listed_at and oldest and oldest < listed_at and not has_new(wanted):
                ends.append(oldest)
                break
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
    histories = [each["commit"]["history"] for each in found if each["commit"]]
    return {node["oid"]: to_ancestor(node) for history in histories for node in nodes_of(history)}


def to_ancestor(node: Json) -> Ancestor:
    parents = [parent["oid"] for parent in node["parents"]["nodes"]]
    return Ancestor(parents, seconds_of(node["committedDate"]), names_of_original(clean_text(node["message"]).strip()))
