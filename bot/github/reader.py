"""GitHub's answers about a repository's files, diffs and tags."""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.domain.change import Change, FileChange, Release
from bot.domain.github_records import Facts
from bot.domain.repository_reader import Diff, ListedCommit, NoText, Place, is_place, is_revision
from bot.github.client import Client, Json
from bot.github.errors import ignoring
from bot.github.releases import list_releases, read_descriptions
from bot.github.repository_facts import url_parts
from bot.history.commits import clean_text, moment, seconds_of

_AT_ONCE = 100
_MOST_PAGES_OF_COMMITS = 10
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
        diff, unseen = {}, set(paths)
        async for file in changed(self.client, self.repository.name, change.number or change.sha):
            if file.get("patch") and (not paths or file["filename"] in paths):
                diff[clean_text(file["filename"])] = clean_text(file["patch"])
            unseen.discard(file["filename"])
            if paths and not unseen:
                break
        return diff

    async def commit_diffs(self, shas: Sequence[str]) -> dict[str, Diff]:
        diffs = {}
        for sha in shas:
            files = [file async for file in changed(self.client, self.repository.name, sha) if file.get("patch")]
            diffs[sha] = {clean_text(file["filename"]): clean_text(file["patch"]) for file in files}
        return diffs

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
            for node in filter(None, tip["history"]["nodes"]):
                parents[node["oid"]] = next((parent["oid"] for parent in node["parents"]["nodes"]), None)
            if not tip["history"]["pageInfo"]["hasNextPage"]:
                sha: str | None = tip["oid"]
                while sha in parents:
                    sha = parents[sha]
                return sha
            after = tip["history"]["pageInfo"]["endCursor"]
        if not parents:
            return None
        until = (moment - timedelta(seconds=1)).isoformat()
        tip = (await self.client.node("Line", node_id, tip=branch, until=until, count=1))["tip"]
        return next((node["oid"] for node in tip["history"]["nodes"]), None) if tip else None

    async def tags(self) -> list[Release]:
        listing = await list_releases(self.client, self.repository, {}, (), None)
        return sorted((each.release for each in listing.releases), key=lambda release: release.published_at)

    async def release_texts(self, tags: Sequence[str]) -> list[str]:
        return await read_descriptions(self.client, self.repository.node_id, tags)

    async def commits_between(self, base: str, last: str, most: int = 500) -> list[ListedCommit] | None:
        if not (is_revision(base) and is_revision(last)):
            return None
        found: list[ListedCommit] = []
        for page in range(1, most // _AT_ONCE + 2):
            url = "/compare/{basehead}{?per_page,page}"
            if not (compared := await self._rest(url, basehead=f"{base}...{last}", per_page=_AT_ONCE, page=page)):
                return None
            found += map(_listed, compared["commits"])
            if len(found) >= min(most, compared["total_commits"]):
                break
        return found[:most]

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


def _listed(node: Json) -> ListedCommit:
    commit = node["commit"]
    committed = seconds_of(commit["committer"]["date"]) if commit["committer"] else 0
    return ListedCommit(node["sha"], clean_text(commit["message"]).strip(), moment(committed))
