"""The JSON objects that REST answers and webhook payloads are built from."""

from urllib.parse import quote

from tests.fake_github.times import stamp
from tests.fake_github.world.accounts import living

REACTIONS = {
    "THUMBS_UP": "+1",
    "THUMBS_DOWN": "-1",
    **{name.upper(): name for name in ("laugh", "confused", "heart", "hooray", "rocket", "eyes")},
}
USER_LINKS = "followers following gists starred subscriptions organizations repos events received_events"
REPOSITORY_LINKS = """archive assignees blobs branches collaborators comments commits compare contents contributors
    deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels
    languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags teams
    trees"""
REPOSITORY_COUNTS = "size forks forks_count open_issues open_issues_count stargazers_count watchers watchers_count"


def links(url, names):
    return {"url": url} | {f"{name}_url": f"{url}/{name}" for name in names.split()}


def ids(node):
    return {"id": node.id, "node_id": node.node_id}


def dates(node):
    return {"created_at": stamp(node.created_at), "updated_at": stamp(getattr(node, "updated_at", node.created_at))}


def api_url(repo):
    return f"{repo.github.api_url}/repos/{repo.full_name}"


def user(account):
    return {
        "login": account.login,
        **ids(account),
        **links(f"{account.github.api_url}/users/{quote(account.login)}", USER_LINKS),
        "avatar_url": f"{account.github.url}/avatars/{account.id}",
        "gravatar_id": "",
        "html_url": f"{account.github.web_url}/{quote(account.login)}",
        "type": account.type,
        "site_admin": False,
    }


def author(node):
    return user(living(node.author) or node.repo.github.ghost)


def app(github):
    return {
        "id": github.app.id,
        "node_id": f"A_kwDO{github.app.id:x}",
        "slug": github.app.slug,
        "client_id": github.app.client_id,
        "name": github.app.name,
        "description": "",
        "owner": user(github.admin),
        "external_url": github.web_url,
        "html_url": f"{github.web_url}/apps/{github.app.slug}",
        "permissions": github.app.permissions,
        "events": [event for event in github.app.events if event != "installation_target"],
        **dates(github.admin),
    }


def installation(installed):
    github = installed.github
    return {
        "id": installed.id,
        "app_id": github.app.id,
        "app_slug": github.app.slug,
        "account": user(installed.account),
        "target_id": installed.account.id,
        "target_type": installed.account.type,
        "repository_selection": "all" if installed.selected is None else "selected",
        "access_tokens_url": f"{github.api_url}/app/installations/{installed.id}/access_tokens",
        "repositories_url": f"{github.api_url}/installation/repositories",
        "html_url": f"{github.web_url}/settings/installations/{installed.id}",
        "permissions": installed.permissions,
        "events": [event for event in github.app.events if event != "installation_target"],
        "single_file_name": None,
        "suspended_at": stamp(installed.suspended_at),
        "suspended_by": installed.suspended_at and user(github.admin),
        **dates(installed),
    }


def short_repository(repo):
    return {**ids(repo), "name": repo.name, "full_name": repo.full_name, "private": repo.private}


def repository(repo):
    return {
        **short_repository(repo),
        **links(api_url(repo), REPOSITORY_LINKS),
        **dict.fromkeys(REPOSITORY_COUNTS.split(), 0),
        "description": repo.description,
        **dict.fromkeys(("homepage", "language", "license", "mirror_url")),
        **dict.fromkeys(("has_downloads", "has_projects", "has_wiki", "has_pages", "disabled"), False),
        **dict.fromkeys(("html_url", "clone_url", "git_url", "ssh_url", "svn_url"), repo.url),
        **dates(repo),
        "owner": user(repo.owner),
        "visibility": repo.visibility,
        "fork": repo.fork,
        "archived": repo.archived,
        "has_issues": repo.has_issues,
        "has_discussions": repo.has_discussions,
        "default_branch": repo.default_branch,
        "pushed_at": stamp(repo.pushed_at),
        "topics": [],
    }


def label(tag):
    return {
        **ids(tag),
        "url": f"{api_url(tag.repo)}/labels/{quote(tag.name)}",
        "name": tag.name,
        "color": tag.color,
        "description": tag.description,
        "default": False,
    }


def full_label(tag):
    return label(tag) | {"archived_at": None, "archived_by": None}


def writing(node, reactions=()):
    """Private members of an organisation show as NONE, so nothing may be authorised by the association."""
    counts = {name: list(reactions).count(name) for name in REACTIONS.values()}
    return {
        **ids(node),
        **dates(node),
        "html_url": node.url,
        "user": author(node),
        "body": node.body or None,
        "author_association": "NONE",
        "reactions": {"url": f"{node.url}/reactions", "total_count": len(reactions), **counts},
    }


def topic(node, reactions=()):
    """What issues, discussions and pull requests share."""
    return {
        **writing(node, reactions),
        **links(f"{api_url(node.repo)}/issues/{node.number}", "labels comments events"),
        **dict.fromkeys(("assignee", "milestone", "active_lock_reason")),
        "repository_url": api_url(node.repo),
        "number": node.number,
        "title": node.title,
        "labels": [label(tag) for tag in node.labels],
        "assignees": [],
    }


def issue(post):
    return topic(post, post.reactions) | {
        "state": post.state,
        "state_reason": post.state_reason,
        "locked": post.locked,
        "comments": len(post.comments),
        "closed_at": stamp(post.closed_at),
    }


def pull_as_issue(pull):
    urls = dict.fromkeys(("url", "html_url", "diff_url", "patch_url"), pull.url)
    closed = {"state": "closed", "locked": False, "comments": 0, "closed_at": stamp(pull.merged_at or pull.updated_at)}
    return topic(pull) | closed | {"pull_request": urls | {"merged_at": stamp(pull.merged_at)}}


def issue_comment(comment):
    return writing(comment, comment.reactions) | {
        "url": f"{api_url(comment.repo)}/issues/comments/{comment.id}",
        "issue_url": f"{api_url(comment.repo)}/issues/{comment.post.number}",
        "performed_via_github_app": app(comment.github) if comment.author is comment.github.bot else None,
    }
