"""Reading merged pull requests: a cheap index first, then details in batches."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from bot.domain.change import BranchCommit, Change, ClosedIssue, FileChange, Person
from bot.domain.github_records import ListedPull
from bot.github.accounts import ProperAuthors, from_actor, from_git_actor, identity_of
from bot.github.client import Answer, Client, FieldError, Json, next_cursor, nodes_of
from bot.github.errors import Refused, TooSlow, Unavailable, ignoring
from bot.github.reader import files_of
from bot.github.repository_facts import Found, can_write, moment, require_reachable
from bot.history.aliases import others
from bot.history.commit_messages import merge_subject
from bot.history.commits import clean_text

BATCH = 25
MOST_FOUND = 1000
"""GitHub's limit for one search."""
_OVERFLOW = {"files": "MoreFiles", "reviews": "MoreReviews", "commits": "MoreCommits"}


@dataclass
class PullsRead:
    pulls: list[tuple[ListedPull, Change]] = field(default_factory=list)
    """Each change's `branch` is its base, default or not."""
    errors: dict[str, str] = field(default_factory=dict)
    """By node id, for those that are missing from `pulls` or are there only in part."""
    without_text: set[int] = field(default_factory=set)
    """The numbers of those that an outsider edited after the merge, and whose earlier text GitHub does not give."""


async def read_index(client: Client, node_id: str, after: str | None) -> tuple[list[ListedPull], str | None]:
    """One page, the most recently updated first, and the cursor of the next."""
    page = (await client.page("MergedIndex", node_id, after=after))["pullRequests"]
    return list(map(listed, nodes_of(page))), next_cursor(page)


async def search_merged(
    client: Client, login: str, start: datetime, end: datetime, *, private: bool
) -> dict[Found, list[ListedPull]]:
    """Those that this person opened, wherever they are: the newest, up to `MOST_FOUND`."""
    span = "..".join(f"{each.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" for each in (start, end))
    terms = f"is:pr is:merged author:{login} merged:{span} sort:created-desc{'' if private else ' is:public'}"
    found: dict[Found, list[ListedPull]] = {}
    homes: dict[str, Found] = {}
    after = None
    while True:
        answer = await client.ask("SearchPulls", terms=terms, after=after)
        # One that the token may not read is null, as behind single sign-on.
        if error := next((each for each in answer.errors if each.kind != "FORBIDDEN" or not each.path[1:]), None):
            raise error.exception("SearchPulls")
        page = answer.data["search"]
        for node in nodes_of(page):
            home = homes.setdefault(node["repository"]["id"], Found.of(node["repository"]))
            if private or home.facts.visibility == "public":
                found.setdefault(home, []).append(listed(node))
        if not (after := next_cursor(page)):
            return found


def listed(node: Json) -> ListedPull:
    return ListedPull(node["id"], node["number"], moment(node["mergedAt"]), moment(node["updatedAt"]))


async def read_pulls(client: Client, repository: str, node_ids: Sequence[str], authors: ProperAuthors) -> PullsRead:
    read = PullsRead()
    edits = _Edits(client, repository)
    while node_ids:
        answer = await _details(client, repository, node_ids)
        nodes = answer.data["nodes"]
        for index, (node_id, node) in enumerate(zip(node_ids, nodes, strict=False)):
            own = [error for error in answer.errors if error.path[1:2] in ((), (index,))]
            # REST stands in for files that GraphQL does not give.
            problems = [str(error) for error in own if not node or "files" not in error.path]
            if not node:
                read.errors[node_id] = f"pull request {node_id} cannot be read: {next(iter(problems), 'it is null')}"
                continue
            await edits.drop_outsiders_parents(node, problems)
            change = await _change(client, repository, node, authors, problems)
            title, body = await edits.trusted_text(node, problems)
            if title is None or body is None:
                read.without_text.add(node["number"])
            read.pulls.append((listed(node), _with_text(change, title, body)))
            if problems:
                read.errors[node_id] = f"pull request #{node['number']} is read only in part: {problems[0]}"
        node_ids = node_ids[len(nodes) :]
    return read


class _Edits:
    """An author can edit a pull request after its merge, when no maintainer looks at it any more."""

    def __init__(self, client: Client, repository: str) -> None:
        self._client, self._repository = client, repository
        self._writers: dict[str, bool] = {}

    async def trusted_text(self, node: Json, problems: list[str]) -> tuple[str | None, str | None]:
        """The title and description as they stood at the merge, or as a writer last left them. None where unknown."""
        merged = node["mergedAt"]
        is_renamed = not node["renames"] or any(each["createdAt"] >= merged for each in nodes_of(node["renames"]))
        is_edited = (node["lastEditedAt"] or "") >= merged
        title, body = None if is_renamed else node["title"], None if is_edited else node["body"] or ""
        if is_renamed or is_edited:
            try:
                history = await self._client.page("Edits", node["id"], merged=merged)
                if is_renamed:
                    title = await self._title(nodes_of(history["renames"]))
                if is_edited:
                    body = await self._body(nodes_of(history["userContentEdits"]), merged)
            except (Unavailable, Refused) as error:
                problems.append(f"its edits: {error}")
        return title, body

    async def drop_outsiders_parents(self, node: Json, problems: list[str]) -> None:
        """A parent issue names an initiative, and whoever opened it can retitle it."""
        for issue in nodes_of(node["closingIssuesReferences"]):
            parent, issue["parent"] = issue["parent"], None
            try:
                if parent and await self._is_writer(parent["author"]):
                    issue["parent"] = parent
            except (Unavailable, Refused) as error:
                problems.append(f"its parent issue: {error}")

    async def _title(self, renames: list[Json]) -> str | None:
        """`renames` are those since the merge, oldest first."""
        for rename in reversed(renames):
            if await self._is_writer(rename["actor"]):
                return str(rename["currentTitle"])
        return renames[0]["previousTitle"] if renames else None

    async def _body(self, revisions: list[Json], merged: str) -> str | None:
        """GitHub lists them newest first, each with its whole text as `diff`, which is null once it is deleted."""
        for revision in sorted(revisions, key=lambda each: each["editedAt"], reverse=True):
            if revision["editedAt"] < merged or await self._is_writer(revision["editor"]):
                text: str | None = revision["diff"]
                return text
        return None

    async def _is_writer(self, actor: Json | None) -> bool:
        """A bot that adds to a description would otherwise vouch for all of it."""
        if not actor or actor["__typename"] != "User":
            return False
        if (login := actor["login"]) not in self._writers:
            may_write = False
            with ignoring(403):  # GitHub does not tell an outsider's token who may write
                may_write = await can_write(self._client, self._repository, login)
            self._writers[login] = may_write
        return self._writers[login]


def _with_text(change: Change, title: str | None, body: str | None) -> Change:
    """For want of a title, that of its first commit, which cannot be edited."""
    first = next((commit.title for commit in change.branch_commits), f"Pull request {change.number}")
    text = clean_text(body or "")
    # An edit can link issues too.
    closes = [each for each in change.closes if text == change.body or re.search(rf"[#/]{each.number}\b", text)]
    return replace(change, title=clean_text(title or first), body=text, closes=tuple(closes))


async def _details(client: Client, repository: str, node_ids: Sequence[str]) -> Answer:
    """Of as many from the start as GitHub manages in one query."""

    async def first(count: int) -> Answer:
        try:
            answer = await client.ask("PullDetails", ids=node_ids[:count], can_shrink=True)
        except Unavailable as error:
            raise TooSlow(str(error)) from error
        if slow := next((error for error in answer.errors if error.is_too_slow), None):
            raise slow.exception("PullDetails")
        return answer

    try:
        return await client.shrinking(("PullDetails", repository), len(node_ids), first)
    except TooSlow:
        await require_reachable(client, repository)
    try:
        # GraphQL cannot list the files of some huge pull requests at all.
        return await client.ask("PullDetails", ids=node_ids[:1], files=False)
    except Unavailable as error:
        return Answer({"nodes": [None]}, [FieldError({"message": str(error), "path": ["nodes", 0]})])


async def _change(client: Client, repository: str, node: Json, authors: ProperAuthors, problems: list[str]) -> Change:
    """Adds to `problems` whatever it has to do without."""
    reviews = await _whole(client, node, "reviews", problems)
    commits = [each["commit"] for each in await _whole(client, node, "commits", problems)]
    author = _author(node, commits)
    coauthors = await _coauthors(commits, node["mergeCommit"], authors)
    assignees = [person for each in nodes_of(node["assignees"]) if (person := from_actor(each)) and not person.bot]
    reviewers = [from_actor(review["author"]) for review in reviews if review["state"] != "PENDING"]
    titled = (BranchCommit(each["oid"], clean_text(each["message"].partition("\n")[0])) for each in commits)
    own = [commit for commit in titled if not merge_subject(commit.title)]
    listed_commits = node["commits"]["totalCount"] if node["commits"] else 1
    return Change(
        repository=repository,
        number=node["number"],
        sha=node["mergeCommit"]["oid"] if node["mergeCommit"] else commits[-1]["oid"] if commits else "",
        title=clean_text(node["title"]),
        body=clean_text(node["body"] or ""),
        author=author,
        landed_at=moment(node["mergedAt"]),
        files=tuple(await _files(client, repository, node, problems)),
        labels=tuple(clean_text(label["name"]) for label in nodes_of(node["labels"])),
        coauthors=others(coauthors, author),
        reviewers=others(reviewers, author),
        requester=assignees[0] if assignees and author and author.bot else None,
        closes=tuple(map(_closed_issue, nodes_of(node["closingIssuesReferences"]))),
        milestone=clean_text(node["milestone"]["title"]) if node["milestone"] else None,
        commits=max(listed_commits - (len(commits) - len(own)), 1),
        branch_commits=tuple(own),
        branch=node["baseRefName"],
    )


def _closed_issue(node: Json) -> ClosedIssue:
    home = node["repository"]
    issue = ClosedIssue(home["nameWithOwner"], node["number"], clean_text(node["title"]), home["databaseId"])
    plan = node["parent"] or node["milestone"]
    if not plan:
        return issue
    return replace(issue, plan=clean_text(plan["title"]), plan_repository_id=plan.get("repository", home)["databaseId"])


def _author(node: Json, commits: list[Json]) -> Person | None:
    """An export bot such as Copybara opens a pull request for someone's commit, and then pushes that very commit."""
    opener, landed = from_actor(node["author"]), node["mergeCommit"]
    if opener and opener.bot and landed and [landed["oid"]] == [commit["oid"] for commit in commits]:
        return next(map(from_git_actor, nodes_of(landed["authors"])), None) or opener
    return opener


async def _files(client: Client, repository: str, node: Json, problems: list[str]) -> list[FileChange]:
    failures: list[str] = []
    files = [
        FileChange(clean_text(each["path"]), each["additions"], each["deletions"])
        for each in await _whole(client, node, "files", failures)
    ]
    if node.get("files") and not failures:
        return files
    try:
        return await files_of(client, repository, node["number"])
    except (Unavailable, Refused) as error:
        problems.append(f"its files: {error}")
        return files


async def _whole(client: Client, node: Json, connection: str, problems: list[str]) -> list[Json]:
    page = node.get(connection)
    found = nodes_of(page)
    if after := page and next_cursor(page):
        try:
            async for each in client.walk(_OVERFLOW[connection], node["id"], connection, after):
                found.append(each)
        except (Unavailable, Refused) as error:
            problems.append(f"its {connection}: {error}")
    return found


async def _coauthors(commits: list[Json], merge_commit: Json | None, authors: ProperAuthors) -> list[Person | None]:
    signatures = [nodes_of(each["authors"]) for each in commits if not each["message"].startswith("Merge ")]
    # A commit's own author without an account is nearly always the pull request's, at an address GitHub does not know.
    aliases = {signed[0]["email"] for signed in signatures if signed and not signed[0]["user"]}
    # The merge commit's first author may be whoever merged; the rest are trailers.
    trailers = nodes_of(merge_commit["authors"])[1:] if merge_commit else []
    actors = [actor for signed in (*signatures, trailers) for actor in signed]
    await authors.learn(actors)
    proper = ((actor["email"], authors.actor(identity_of(actor))) for actor in actors)
    return [from_git_actor(actor) for written, actor in proper if actor["user"] or written not in aliases]
