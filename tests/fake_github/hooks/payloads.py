"""The objects that appear only in webhook payloads."""

from tests.fake_github import shapes
from tests.fake_github.times import stamp
from tests.fake_github.world.commits import digest

PULL_LINKS = "comments commits statuses review_comments review_comment issue diff patch"
PULL_RELATIONS = ("self", "html", "issue", "comments", "commits", "statuses", "review_comments", "review_comment")


def organization(account):
    urls = shapes.links(f"{account.github.api_url}/orgs/{account.login}", "repos events hooks issues members")
    extra = {"public_members_url": account.url, "avatar_url": account.url, "description": None}
    return {"login": account.login, **shapes.ids(account), **urls, **extra}


def pull_request(pull):
    repo, issue = pull.repo, shapes.pull_as_issue(pull)
    absent = {"pull_request", "reactions", "labels_url", "events_url", "repository_url"}
    return {key: issue[key] for key in issue.keys() - absent} | {
        **shapes.links(f"{shapes.api_url(repo)}/pulls/{pull.number}", PULL_LINKS),
        **dict.fromkeys(("auto_merge", "mergeable", "rebaseable")),
        "_links": {relation: {"href": pull.url} for relation in PULL_RELATIONS},
        "assignees": [shapes.user(account) for account in pull.assignees],
        "assignee": shapes.user(pull.assignees[0]) if pull.assignees else None,
        "requested_reviewers": [],
        "requested_teams": [],
        "base": _side(repo, pull.base, pull.commits[0].parents[0].sha if pull.commits[0].parents else "0" * 40),
        "head": _side(repo, pull.head, pull.commits[-1].sha),
        "draft": False,
        "merged": pull.merged_at is not None,
        "merged_at": stamp(pull.merged_at),
        "merged_by": pull.merged_by and shapes.user(pull.merged_by),
        "merge_commit_sha": pull.sha,
        "mergeable_state": "unknown",
        "maintainer_can_modify": False,
        "review_comments": 0,
        "commits": len(pull.commits),
        "additions": sum(file.added for file in pull.files),
        "deletions": sum(file.deleted for file in pull.files),
        "changed_files": len(pull.files),
    }


def _side(repo, ref, sha):
    label = f"{repo.owner.login}:{ref}"
    return {"label": label, "ref": ref, "sha": sha, "user": shapes.user(repo.owner), "repo": shapes.repository(repo)}


def push(repo, branch, before, landed, forced):
    """Only in this event are the repository's dates numbers."""
    commits, pusher = [_pushed(commit) for commit in landed[-2048:]], repo.github.admin
    epochs = {"created_at": int(repo.created_at.timestamp()), "pushed_at": int(repo.pushed_at.timestamp())}
    return {
        "ref": f"refs/heads/{branch}",
        "before": before.sha if before else "0" * 40,
        "after": landed[-1].sha,
        "created": before is None,
        "deleted": False,
        "forced": forced,
        "base_ref": None,
        "compare": f"{repo.url}/compare/{landed[-1].sha[:12]}",
        "commits": commits,
        "head_commit": commits[-1],
        "pusher": {"name": pusher.login, "email": pusher.email},
        "repository": shapes.repository(repo) | epochs,
    }


def _pushed(commit):
    account = commit.repo.github.owner_of(commit.author.email)
    who = commit.author._asdict() | ({"username": account.login} if account else {})
    paths = {
        status: [f.path for f in commit.files if f.status == status] for status in ("added", "removed", "modified")
    }
    return paths | {
        "id": commit.sha,
        "tree_id": digest(commit.sha, ""),
        "distinct": True,
        "message": commit.message,
        "timestamp": stamp(commit.committed_at),
        "url": commit.url,
        "author": who,
        "committer": who,
    }


def release(published):
    return {
        **shapes.ids(published),
        **shapes.dates(published),
        **shapes.links(f"{shapes.api_url(published.repo)}/releases/{published.id}", "assets upload tarball zipball"),
        "html_url": published.url,
        "tag_name": published.tag,
        "target_commitish": published.repo.default_branch,
        "name": published.name,
        "body": published.body,
        "draft": published.draft,
        "prerelease": published.prerelease,
        "immutable": False,
        "author": shapes.user(published.repo.github.admin),
        "published_at": stamp(published.published_at),
        "assets": [],
    }


def post(node):
    return {"discussion": _discussion(node)} if node.category else {"issue": shapes.issue(node)}


def _discussion(node):
    issue, category = shapes.issue(node), node.category
    absent = {"url", "labels_url", "comments_url", "events_url", "assignee", "assignees", "milestone", "closed_at"}
    return {key: issue[key] for key in issue.keys() - absent} | {
        **dict.fromkeys(("answer_html_url", "answer_chosen_at", "answer_chosen_by")),
        "body": node.body,
        "category": {
            **shapes.ids(category),
            **shapes.dates(node.repo),
            "repository_id": node.repo.id,
            "name": category.name,
            "slug": category.slug,
            "emoji": ":mega:",
            "description": "",
            "is_answerable": False,
        },
    }


def comment(node):
    if not node.post.category:
        return shapes.issue_comment(node)
    return shapes.writing(node, node.reactions) | {
        "parent_id": node.parent and node.parent.id,
        "child_comment_count": sum(other.parent is node for other in node.post.comments),
        "repository_url": node.repo.full_name,
        "discussion_id": node.post.id,
    }
