"""Fetches as much of a branch's history as the rules in `history/` need, with what GitHub knows of each commit."""

import hashlib
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from bot.domain.change import Change, Person
from bot.domain.github_records import Landed
from bot.github.accounts import ProperAuthors, from_git_actor, identity_of
from bot.github.client import FULL_PAGE, Client, Json, nodes_of
from bot.github.errors import Refused
from bot.github.pulls import listed
from bot.history.aliases import Aliases
from bot.history.changes import described_by, read_change
from bot.history.cherry_picks import picked_from
from bot.history.commits import Branch, Commit, Landing, Pull, clean_text, moment, seconds_of
from bot.history.identities import Identity
from bot.history.landings import find_landings, line, line_parents

UNREAD = datetime(9999, 1, 1, tzinfo=UTC)
"""The time to give a branch's head, which has no child."""
Known = Callable[[Collection[str]], Awaitable[set[str]]]
_USUAL_NEWS = 20
# Clocks are sometimes wrong, so one old commit does not show that those before it are old too.
_OLD_IN_A_ROW = 30
_MORE_PAGES_FOR_A_TOPIC = 10
_MORE_PAGES_FOR_A_RELEASE = 50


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
        merged = (each for each in nodes_of(node["associatedPullRequests"]) if each["mergedAt"])
        return [each for each in merged if each["repository"]["databaseId"] == self.repository_id]

    async def _next_page(self, listing: _Listing, count: int) -> None:
        found = await self.client.page("Commits", self.node_id, count, start=listing.start, after=listing.cursor)
        history = found["object"] and found["object"]["history"]
        for node in nodes_of(history):
            self.graph[node["oid"]] = self._commit(node)
            self.nodes[node["oid"]] = node
            self._listed_in[node["oid"]] = listing
        if not history or listing.start not in self.graph:
            raise Refused(404, f"commit {listing.start[:7]} cannot be read")
        listing.cursor = history["pageInfo"]["endCursor"]
        listing.has_more = history["pageInfo"]["hasNextPage"]

    def _commit(self, node: Json) -> Commit:
        return Commit(
            sha=node["oid"],
            parents=[parent["oid"] for parent in node["parents"]["nodes"]],
            time=seconds_of(node["committedDate"]),
            author=identity_of(next(iter(nodes_of(node["authors"])), {})),
            subject=clean_text(node["message"].strip().partition("\n")[0]).strip(),
            authored=seconds_of(node["authoredDate"]),
            picked_from=picked_from(node["message"]),
            pulls=[_pull(each) for each in self.merged_pulls(node)],
        )


def _pull(node: Json) -> Pull:
    made = node["mergeCommit"]
    return Pull(node["number"], node["baseRefName"], made and made["oid"], made and seconds_of(made["committedDate"]))


@dataclass
class Walk:
    landings: list[Landing]
    """Oldest first."""
    reached: set[str]
    frontier: dict[str, datetime]
    """The commits to read next, each with the newest time that is known to lie behind it."""
    whole_since: datetime | None = None
    """Set if the branch has no commit after this that is neither in it nor in an earlier walk."""


@dataclass
class Walker:
    ancestry: Ancestry
    owner: str
    default_branch: str
    counted: Collection[str] = ()

    async def news(self, head: str, since: datetime, known: Known, trust_before: datetime) -> Walk:
        """Back to commits that are `known` and older than `trust_before`, or else to `since`."""

        async def trusted(shas: Collection[str]) -> set[str]:
            return await known([sha for sha in shas if moment(self.ancestry.graph[sha].time) < trust_before])

        if trust_before == UNREAD:
            await self.ancestry.start_at(head, _USUAL_NEWS)
        commits = await self._line([head], self.default_branch, since, trusted)
        reached = {head, *(parent for commit in commits for parent in line_parents(commit, self.default_branch))}
        return Walk(await self._landings(commits, [Branch(self.default_branch, head)]), reached, {})

    async def back_to(self, starts: Collection[str], since: datetime) -> Walk:
        name = self.default_branch
        commits = await self._line(starts, name, since)
        # One older commit is kept too: it holds the files as they were at `since`.
        cut = max(_count_older(commits, since) - 1, 0)
        taken = commits[cut:]
        reached = {commit.sha for commit in taken}
        behind = moment(max((commit.time for commit in commits[: cut + 1]), default=0))
        parents = (parent for commit in taken for parent in line_parents(commit, name))
        frontier = {sha: behind for sha in (*starts, *parents) if sha not in reached}
        return Walk(await self._landings(taken, [Branch(name, sha) for sha in starts]), reached, frontier)

    async def other_branch(self, branch: Branch, head: str, since: datetime, known: Known | None) -> Walk:
        """The default branch is read just as far back, to tell their commits apart."""
        commits = await self._line([branch.tip], branch.name, since, known)
        reached = {branch.tip, *(parent for commit in commits for parent in line_parents(commit, branch.name))}
        recent = [commit for commit in commits if moment(commit.time) >= since]
        if not recent:
            return Walk([], reached, {})
        oldest = moment(min(commit.time for commit in recent))
        on_default = {commit.sha for commit in await self._line([head], self.default_branch, oldest)}
        own = [commit for commit in recent if commit.sha not in on_default]
        return Walk(await self._landings(own, [Branch(self.default_branch, head), branch]), reached, {})

    async def _line(
        self, tips: Collection[str], name: str, since: datetime, known: Known | None = None
    ) -> list[Commit]:
        """The branch's own commits, oldest first, from well before `since` or from the `known` ones."""
        graph = self.ancestry.graph
        asked, stops = set[str](), set[str]()
        for tip in tips:
            await self.ancestry.start_at(tip)
        while True:
            if known:
                stops |= await known(graph.keys() - asked)
                asked |= graph.keys()
            commits = line(graph, tips, name, set(stops))
            is_deep = _count_older(commits, since) >= _OLD_IN_A_ROW
            ends = [end for end in self._open_ends(commits, name) if not is_deep or moment(end[1].time) >= since]
            if not ends:
                return commits
            await self.ancestry.reach(*ends[0])

    async def _landings(self, commits: Sequence[Commit], branches: Sequence[Branch]) -> list[Landing]:
        """What these commits landed. Of a branch that began very long ago, only the newer part is fetched."""
        graph = self.ancestry.graph
        default = branches[0]
        shas = {commit.sha for commit in commits}

        def find() -> list[Landing]:
            found = find_landings(graph, branches, owner=self.owner, counted=self.counted)
            return [each for each in found if each.via.sha in shas or each.commit.sha in shas]

        landings = find()
        for page in range(_MORE_PAGES_FOR_A_RELEASE):
            unfinished = [landing for landing in landings if self._lacking(landing)]
            is_release = any(each.carries or each.commit is not each.via for each in unfinished)
            if page >= _MORE_PAGES_FOR_A_TOPIC and not is_release:
                break
            ends = self._open_ends(line(graph, [default.tip], default.name, set()), default.name)
            # What the default branch is not yet seen to hold passes for a merged branch's own, even its first commit.
            has_root = any(not commit.parents for commit in graph.values())
            is_doubtful = ends and has_root and any(each.imported == "" for each in landings)
            if not unfinished and not is_doubtful:
                break
            for sha, child in ends:
                await self.ancestry.reach(sha, child)
            if lacking := [commit for landing in unfinished for commit in self._lacking(landing)]:
                await self.ancestry.read_on(lacking[-1])
            landings = find()
        tips = [tip for each in landings if not each.imported for tip in each.commit.parents[1:]]
        for tip in (missing := [tip for tip in tips if tip not in graph]):
            await self.ancestry.start_at(tip, 1)
        return find() if missing else landings

    def _lacking(self, landing: Landing) -> list[Commit]:
        """Its commits whose parents are needed and not fetched."""
        graph, commit = self.ancestry.graph, landing.commit
        needed = commit.parents[1:] if commit is landing.via else commit.parents
        own = [commit] if not landing.imported and any(parent not in graph for parent in needed) else []
        return own + [each for each in landing.merged if any(parent not in graph for parent in each.parents)]

    def _open_ends(self, commits: Iterable[Commit], name: str) -> list[tuple[str, Commit]]:
        """The line's unfetched commits, each with its child."""
        graph = self.ancestry.graph
        return [(parent, commit) for commit in commits for parent in line_parents(commit, name) if parent not in graph]


def _count_older(commits: Sequence[Commit], since: datetime) -> int:
    """How many, from the oldest on, come before the first one after `since`."""
    return next((index for index, commit in enumerate(commits) if moment(commit.time) >= since), len(commits))


async def to_landed(
    ancestry: Ancestry, repository: str, landings: Sequence[Landing], authors: ProperAuthors, aliases: Aliases
) -> list[Landed]:
    """Newest first."""
    nodes = ancestry.nodes
    texts = {commit.sha: clean_text(nodes[commit.sha]["message"]) for each in landings for commit in described_by(each)}
    direct = (commit for each in landings if not each.pull for commit in (each.octopus or each.commit, *each.merged))
    authors.note(actor for node in nodes.values() for actor in nodes_of(node["authors"]))
    await authors.learn(actor for commit in direct for actor in nodes_of(nodes[commit.sha]["authors"]))

    def who(written: Identity) -> Person | None:
        person = from_git_actor(authors.actor(written))
        proper = authors.mailmap.proper(written)
        return aliases.account_of([*written.spellings, *proper.spellings]) or aliases.joined(person)

    return [_landed(ancestry, each, read_change(each, texts, repository, who)[0]) for each in reversed(landings)]


def _landed(ancestry: Ancestry, landing: Landing, change: Change) -> Landed:
    node = ancestry.nodes[landing.commit.sha]
    tied = ancestry.merged_pulls(node) + ancestry.merged_pulls(ancestry.nodes[(landing.octopus or landing.commit).sha])
    pull = next((listed(each) for each in tied if landing.pull and each["number"] == landing.pull.number), None)
    return Landed(
        replace(change, number=None),
        via=landing.via.sha,
        authored_at=moment(seconds_of(node["authoredDate"])),
        fingerprint=_fingerprint(node),
        pull=pull and replace(pull, merged_at=max(pull.merged_at, change.landed_at)),
        claimed_number=landing.number if landing.carries else change.number,
        carries=landing.carries,
    )


def _fingerprint(node: Json) -> str:
    author: Json = next(filter(None, node["authors"]["nodes"]), {})
    title = node["message"].partition("\n")[0]
    signature = f"{author.get('email')} {float(seconds_of(node['authoredDate']))} {title}"
    return hashlib.sha256(clean_text(signature).encode()).hexdigest()[:20]
