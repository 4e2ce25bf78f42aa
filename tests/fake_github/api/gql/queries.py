"""Fields that need the caller or arguments. Each takes the parent, the Call and the field's arguments."""

from datetime import UTC, datetime
from itertools import groupby
from operator import itemgetter
from types import SimpleNamespace

from tests.fake_github.api.gql.pages import connection, ordering
from tests.fake_github.refusal import Refusal
from tests.fake_github.times import moment
from tests.fake_github.world.accounts import living

MOST_FILES, MOST_COMMITS, MOST_FOUND = 3000, 250, 1000
RESOLVERS = {}


def resolves(*fields):
    def register(resolver):
        RESOLVERS.update(dict.fromkeys(fields, resolver))
        return resolver

    return register


def unresolved(what):
    return Refusal(404, f"Could not resolve to {what}.")


def find_node(call, id, *types):
    found = call.github.nodes.get(id)
    repo = found if found and found.typename == "Repository" else getattr(found, "repo", None)
    if not found or (repo and not call.caller.sees(repo)) or (types and found.typename not in types):
        raise unresolved(f"a node with the global id of '{id}'")
    if permission := {"PullRequest": "pull_requests", "Issue": "issues", "Discussion": "discussions"}.get(
        found.typename
    ):
        call.caller.need(repo, permission)
    return found


@resolves("Query.node")
def node(_, call, id):
    return find_node(call, id)


@resolves("Query.nodes")
def nodes(_, call, ids):
    """One that cannot be found is null, with an error beside the data."""

    def or_error(id):
        try:
            return find_node(call, id)
        except Refusal as refusal:
            return refusal

    return [or_error(id) for id in ids]


@resolves("Query.repository")
def repository(_, call, owner, name):
    if not (repo := call.github.find(f"{owner}/{name}")) or not call.caller.sees(repo):
        raise unresolved(f"a Repository with the name '{owner}/{name}'")
    return repo


@resolves("Query.user")
def user(_, call, login):
    if not (account := call.github.accounts.get(login.lower())) or account.type != "User":
        raise unresolved(f"a User with the login of '{login}'")
    return account


@resolves("Query.repositoryOwner")
def repository_owner(_, call, login):
    return call.github.accounts.get(login.lower())


@resolves("User.repositories", "Organization.repositories")
def owned(account, call, ownerAffiliations, **page):
    return connection([repo for repo in account.repositories if call.caller.sees(repo)], **page)


@resolves("Query.search")
def search(_, call, type, query, **page):
    """Only for one author's merged pull requests, newest first."""
    terms = dict(term.split(":", 1) for term in query.split())
    start, end = map(moment, terms["merged"].split(".."))
    author = call.github.accounts.get(terms["author"].lower())
    found = [
        pull
        for repo in call.github.repositories.values()
        if call.caller.sees(repo) and not (repo.private and "is:public" in query)
        for pull in repo.pulls.values()
        if author and pull.author is author and pull.merged_at and start <= pull.merged_at <= end
    ]
    return connection(sorted(found, key=ordering(None, "DESC"))[:MOST_FOUND], **page)


@resolves("Query.viewer")
def viewer(_, call):
    """Typed as a User, so the login keeps its [bot] suffix here and nowhere else."""
    return call.caller.actor


@resolves("Query.rateLimit")
def rate_limit(_, call):
    limit, window = call.github.limits.hourly, call.github.limits.window(call)
    spent = {"cost": call.points, "nodeCount": call.node_count, "used": window.used, "limit": limit}
    return spent | {"remaining": max(limit - window.used, 0), "resetAt": datetime.fromtimestamp(window.reset, UTC)}


@resolves("Repository.defaultBranchRef", "Repository.ref")
def ref(repo, call, qualifiedName=None):
    call.caller.need(repo, "contents")
    name = (qualifiedName or repo.default_branch).removeprefix("refs/heads/")
    target = repo.branches.get(name) or repo.tags.get(name.removeprefix("refs/tags/"))
    return SimpleNamespace(name=name, target=target) if target else None


@resolves("Repository.refs")
def refs(repo, call, refPrefix, query="", orderBy=None, **page):
    call.caller.need(repo, "contents")
    targets = sorted((repo.tags if refPrefix == "refs/tags/" else repo.branches).items(), key=lambda pair: pair[0])
    if orderBy:
        targets.sort(key=lambda pair: pair[1].target.committed_at, reverse=orderBy["direction"] == "DESC")
    return connection([SimpleNamespace(name=name, target=target) for name, target in targets if query in name], **page)


@resolves("Repository.object")
def git_object(repo, call, expression=None, oid=None):
    call.caller.need(repo, "contents")
    revision, colon, path = (oid or expression or "").partition(":")
    commit = repo.revision(revision)
    return commit.at(path) if commit and colon else commit


@resolves("Repository.pullRequests")
def pull_requests(repo, call, states=(), baseRefName=None, orderBy=None, **page):
    def select():
        in_state = (pull for pull in repo.pulls.values() if not states or pull.state in states)
        return sorted((pull for pull in in_state if baseRefName in (None, pull.base)), key=ordering(orderBy))

    call.caller.need(repo, "pull_requests")
    return connection(repo.listing(repr((states, baseRefName, orderBy)), select), key=ordering(orderBy), **page)


@resolves("Repository.releases")
def releases(repo, call, orderBy=None, **page):
    call.caller.need(repo, "contents")
    return connection(sorted(repo.releases, key=ordering(orderBy, "DESC")), **page)


@resolves("Repository.release")
def release(repo, call, tagName):
    call.caller.need(repo, "contents")
    return next((each for each in repo.releases if each.tag == tagName), None)


@resolves("Commit.blame")
def blame(commit, _, path):
    ranges = []
    for writer, run in groupby(enumerate(commit.blame(path), 1), key=itemgetter(1)):
        numbers = [number for number, _ in run]
        ranges.append(SimpleNamespace(starting_line=numbers[0], ending_line=numbers[-1], commit=writer))
    return SimpleNamespace(ranges=ranges)


@resolves("Repository.discussions")
def discussions(repo, call, categoryId=None, states=(), orderBy=None, **page):
    call.caller.need(repo, "discussions")
    listed = [
        post
        for post in repo.discussions
        if repo.has_discussions
        and categoryId in (None, post.category.node_id)
        and (not states or post.state.upper() in states)
    ]
    key = ordering(orderBy or {"field": "UPDATED_AT", "direction": "DESC"})
    return connection(sorted(listed, key=key), key=key, **page)


@resolves("Repository.discussionCategories")
def categories(repo, call, **page):
    call.caller.need(repo, "discussions")
    return connection(repo.categories if repo.has_discussions else (), **page)


@resolves("Repository.discussionCategory")
def category(repo, call, slug):
    if not (found := [each for each in categories(repo, call, first=100)["nodes"] if each.slug == slug]):
        raise unresolved(f"a DiscussionCategory with the slug '{slug}'")
    return found[0]


@resolves("Repository.label")
def label(repo, _, name):
    return repo.labels.get(name.lower())


def numbered(typename):
    def resolve(repo, call, number):
        found = repo.pulls.get(number) or repo.numbered.get(number)
        return find_node(call, found and found.node_id, typename)

    return resolve


for typename in ("PullRequest", "Issue", "Discussion"):
    resolves(f"Repository.{typename[0].lower()}{typename[1:]}")(numbered(typename))


@resolves("Commit.history")
def history(tip, call, since=None, until=None, author=None, path=None, **page):
    """Every ancestor by commit date, not only first parents."""

    def wanted(commit):
        account, at = call.github.owner_of(commit.author.email), commit.committed_at
        by_id = author and account and account.node_id == author.get("id")
        return (
            moment(since or at) <= at <= moment(until or at)
            and (not author or by_id or commit.author.email in author.get("emails", ()))
            and (not path or any(f"{file.path}/".startswith(f"{path}/") for file in commit.files))
        )

    commits = tip.repo.listing(tip, tip.ancestry)
    return connection(list(filter(wanted, commits)) if since or until or author or path else commits, **page)


@resolves("PullRequest.closingIssuesReferences")
def closing_issues(pull, call, **page):
    return connection([issue for issue in pull.closes if call.caller.sees(issue.repo) and not issue.deleted], **page)


@resolves("PullRequest.timelineItems")
def timeline(pull, _, itemTypes, since=None, **page):
    return connection([each for each in pull.renames if not since or each.created_at >= moment(since)], **page)


@resolves("PullRequest.commits")
def pull_commits(pull, _, **page):
    return connection(pull.commits[:MOST_COMMITS], total=len(pull.commits), **page)


@resolves("Issue.viewerDidAuthor", "Discussion.viewerDidAuthor", "DiscussionComment.viewerDidAuthor")
def viewer_did_author(writing, call):
    return writing.author is call.caller.actor


@resolves("GitActor.user")
def git_user(identity, call):
    """A bot's address resolves too, to a User whose login ends in [bot]."""
    return call.github.owner_of(identity.email)


LISTS = {
    "Commit.authors": lambda commit: commit.authors,
    "Commit.parents": lambda commit: commit.parents,
    "Commit.associatedPullRequests": lambda commit: [*commit.later_pulls, commit.pull] if commit.pull else [],
    "PullRequest.assignees": lambda pull: [each for each in pull.assignees if living(each) and each.type == "User"],
    "PullRequest.userContentEdits": lambda pull: pull.revisions[::-1],
    "PullRequest.labels": lambda pull: pull.labels,
    "PullRequest.files": lambda pull: pull.files[:MOST_FILES],
    "PullRequest.reviews": lambda pull: pull.reviews,
    "Discussion.labels": lambda post: post.labels,
    "Issue.comments": lambda post: post.comments,
    "Discussion.comments": lambda post: [comment for comment in post.comments if not comment.parent],
    "DiscussionComment.replies": lambda comment: [each for each in comment.post.comments if each.parent is comment],
}
for field, items in LISTS.items():
    resolves(field)(lambda parent, _, items=items, **page: connection(items(parent), **page))
