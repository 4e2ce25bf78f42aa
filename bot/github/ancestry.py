"""The part of a repository's commit graph that has been fetched, and how to fetch more."""

from dataclasses import dataclass, field

from bot.github.client import FULL_PAGE, Client, Json
from bot.github.errors import Refused
from bot.history.cherry_picks import picked_from
from bot.history.clean_values import clean_name, clean_text, seconds_of
from bot.history.commits import Commit, Pull
from bot.history.identities import Identity


@dataclass(eq=False)
class _Listing:
    """GitHub lists a commit's ancestors by date, on every branch that it merged."""

    start: str
    cursor: str | None = None
    has_more: bool = True


@dataclass
class Ancestry:
    client: Client
    node_id: str
    repository_id: int
    graph: dict[str, Commit] = field(default_factory=dict)
    nodes: dict[str, Json] = field(default_factory=dict)
    _listed_in: dict[str, _Listing] = field(default_factory=dict)

    async def start_at(self, sha: str, count: int = FULL_PAGE) -> None:
        if sha not in self.graph:
            await self._next_page(_Listing(sha), count)

    async def read_on(self, commit: Commit) -> None:
        """The next page of the listing that it came in."""
        if (listing := self._listed_in[commit.sha]).has_more:
            await self._next_page(listing, FULL_PAGE)

    async def reach(self, sha: str, child: Commit) -> None:
        if sha not in self.graph:
            await self.read_on(child)
        # With a wrong date, it may be listed only after all the rest.
        await self.start_at(sha)

    def merged_pulls(self, node: Json) -> list[Json]:
        pulls = (node["associatedPullRequests"] or {"nodes": []})["nodes"]
        return [each for each in pulls if each and each["mergedAt"] and self._is_ours(each)]

    def _is_ours(self, pull: Json) -> bool:
        return bool(pull["repository"]["databaseId"] == self.repository_id)

    async def _next_page(self, listing: _Listing, count: int) -> None:
        found = await self.client.page("Commits", self.node_id, count, start=listing.start, after=listing.cursor)
        history = found["object"] and found["object"]["history"]
        for node in filter(None, history["nodes"] if history else ()):
            self.graph[node["oid"]] = self._commit(node)
            self.nodes[node["oid"]] = node
            self._listed_in[node["oid"]] = listing
        if not history or listing.start not in self.graph:
            raise Refused(404, f"commit {listing.start[:7]} cannot be read")
        listing.cursor = history["pageInfo"]["endCursor"]
        listing.has_more = history["pageInfo"]["hasNextPage"]

    def _commit(self, node: Json) -> Commit:
        author: Json = next(filter(None, node["authors"]["nodes"]), {})
        return Commit(
            sha=node["oid"],
            parents=[parent["oid"] for parent in node["parents"]["nodes"]],
            time=seconds_of(node["committedDate"]),
            author=Identity(clean_name(author.get("name") or ""), clean_name(author.get("email") or "")),
            subject=clean_text(node["message"].strip().partition("\n")[0]).strip(),
            authored=seconds_of(node["authoredDate"]),
            picked_from=picked_from(node["message"]),
            pulls=[_pull(each) for each in self.merged_pulls(node)],
        )


def _pull(node: Json) -> Pull:
    made = node["mergeCommit"]
    return Pull(node["number"], node["baseRefName"], made and made["oid"], made and seconds_of(made["committedDate"]))
