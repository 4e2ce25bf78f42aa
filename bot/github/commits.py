"""Reading the default branch's line of history: first parents, as a clone's preview does."""

import hashlib
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from bot.digest.change import BranchCommit, Change, FileChange
from bot.digest.messages import closed_issues, read_message, title_of_merge
from bot.github.client import Client, Json
from bot.github.errors import Refused
from bot.github.people import from_git_actor
from bot.github.pulls import listed, others
from bot.github.repositories import moment, url_parts
from bot.records import Facts, Landed, ListedPull

UNREAD = datetime(9999, 1, 1, tzinfo=UTC)
"""The time to give a branch's head, which has no child."""
Known = Callable[[Collection[str]], Awaitable[set[str]]]


@dataclass
class Walk:
    frontier: dict[str, datetime]
    """The commits to read next, each with its child's time."""
    line: list[Landed] = field(default_factory=list)
    reached: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Branch:
    client: Client
    repository: Facts
    name: str

    async def walk(
        self,
        starts: Mapping[str, datetime],
        since: datetime,
        known: Known | None = None,
        trust_before: datetime = UNREAD,
    ) -> Walk:
        """Back to `since`, or to commits that are `known` and older than `trust_before`."""
        walk = Walk(dict(starts))
        count = 20 if known and trust_before == UNREAD else 100
        while walk.frontier and walk.frontier[start := max(walk.frontier, key=walk.frontier.__getitem__)] >= since:
            page = await self._page(start, count)
            old = [sha for sha, node in page.items() if moment(node["committedDate"]) < trust_before]
            await self._follow(walk, page, await known(old) if known else set())
            walk.frontier.pop(start, None)
            count = 100
        return walk

    async def _follow(self, walk: Walk, page: dict[str, Json], stops: set[str]) -> None:
        while sha := next((sha for sha in walk.frontier if sha in page), None):
            del walk.frontier[sha]
            walk.reached.add(sha)
            if sha in stops:
                continue
            node, parents = page[sha], _parents(page[sha])
            if not self._only_catches_up(node):
                walk.line.append(await self._landed(node, page))
                parents = parents[:1]
            walk.frontier |= {parent: moment(node["committedDate"]) for parent in parents if parent not in walk.reached}

    def _only_catches_up(self, node: Json) -> bool:
        """A merge made by `git pull` is no work, and has this branch on both of its sides."""
        if len(_parents(node)) < 2:
            return False
        message = read_message(node["message"])
        return message.number is None and message.merged_branch in (self.name, f"origin/{self.name}")

    async def _page(self, start: str, count: int) -> dict[str, Json]:
        commit = (await self.client.node("Commits", self.repository.node_id, start=start, count=count))["object"]
        if not commit:
            raise Refused(404, f"commit {start[:7]} cannot be read")
        return {node["oid"]: node for node in commit["history"]["nodes"] if node}

    async def _landed(self, node: Json, page: dict[str, Json]) -> Landed:
        message, pull = read_message(node["message"], self.repository.name), self._pull(node)
        merged = [] if pull else await self._merged(node, page)
        authors = [from_git_actor(actor) for each in merged or [node] for actor in each["authors"]["nodes"][:1]]
        author = Counter(authors).most_common(1)[0][0] if authors else None
        everyone = [from_git_actor(actor) for each in merged or [node] for actor in each["authors"]["nodes"]]
        brought = tuple(BranchCommit(each["oid"], each["message"].partition("\n")[0]) for each in merged)
        change = Change(
            repository=self.repository.name,
            number=None,
            sha=node["oid"],
            title=title_of_merge(node["message"], [each.title for each in brought]) if merged else message.title,
            body=message.body,
            author=author,
            landed_at=moment(node["committedDate"]),
            coauthors=others(everyone, author),
            closes=closed_issues(node["message"], self.repository.name),
            commits=max(len(merged), 1),
            branch_commits=brought,
        )
        return Landed(change, moment(node["authoredDate"]), _fingerprint(node), pull, message.number)

    def _pull(self, node: Json) -> ListedPull | None:
        merged = [
            pull
            for pull in (node["associatedPullRequests"] or {"nodes": []})["nodes"]
            if pull and pull["mergedAt"] and pull["repository"]["databaseId"] == self.repository.id
        ]
        into_this = [pull for pull in merged if pull["baseRefName"] == self.name]
        # The branch was renamed since, or fast-forwarded to another.
        made_this = [pull for pull in merged if pull["mergeCommit"] and pull["mergeCommit"]["oid"] == node["oid"]]
        return next(map(listed, into_this + made_this), None)

    async def _merged(self, node: Json, page: dict[str, Json]) -> list[Json]:
        """What a merge brought in, oldest first, as far as the page shows; at least the branch's tip."""
        parents = _parents(node)
        if len(parents) < 2:
            return []
        side = _ancestors(parents[1], page) - _ancestors(parents[0], page)
        commits = [each for sha, each in reversed(page.items()) if sha in side and len(_parents(each)) < 2]
        return commits or list((await self._page(parents[1], 1)).values())


async def read_files(client: Client, repository: str, sha: str) -> list[FileChange]:
    listing = client.getiter(
        "/repos/{owner}/{repo}/commits/{ref}", url_parts(repository, ref=sha), iterable_key="files"
    )
    try:
        return [
            FileChange(each["filename"], each["additions"], each["deletions"])
            async for each in listing
            if isinstance(each, dict)
        ]
    except Refused as error:
        if error.status == 422:  # the diff is too large for GitHub to show
            return []
        raise


def _parents(node: Json) -> list[str]:
    return [parent["oid"] for parent in node["parents"]["nodes"]]


def _ancestors(sha: str, page: dict[str, Json]) -> set[str]:
    found, stack = set(), [sha]
    while stack:
        if (sha := stack.pop()) in page and sha not in found:
            found.add(sha)
            stack += _parents(page[sha])
    return found


def _fingerprint(node: Json) -> str:
    author: Json = next(iter(node["authors"]["nodes"]), {})
    title = node["message"].partition("\n")[0]
    return hashlib.sha256(
        f"{author.get('email')} {moment(node['authoredDate']).timestamp()} {title}".encode()
    ).hexdigest()[:20]
