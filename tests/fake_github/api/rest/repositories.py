"""Repositories, commits and people."""

import difflib

from tests.fake_github import shapes
from tests.fake_github.api.rest.common import REPO, Routes, page_of, repository_of, time_parameter
from tests.fake_github.refusal import Refusal, inaccessible, not_found
from tests.fake_github.times import stamp
from tests.fake_github.world.commits import digest

routes = Routes()
MOST_FILES = 3000


@routes("GET", REPO)
def get_repository(call):
    return shapes.repository(repository_of(call)) | {"network_count": 0, "subscribers_count": 0}


@routes("GET", "/users/{username}")
def get_user(call):
    return describe_user(call.github.accounts.get(call.params["username"].lower()))


@routes("GET", "/user/{account_id}")
def get_user_by_id(call):
    accounts = {account.id: account for account in call.github.accounts.values()}
    return describe_user(accounts.get(int(call.params["account_id"])))


def describe_user(account):
    if not account:
        raise not_found()
    blanks = dict.fromkeys(("bio", "blog", "company", "email", "hireable", "location"))
    counts = dict.fromkeys(("followers", "following", "public_gists", "public_repos"), 0)
    return shapes.user(account) | shapes.dates(account) | blanks | counts | {"name": account.name}


@routes("GET", f"{REPO}/collaborators/{{username}}/permission")
def get_permission(call):
    repo, login = repository_of(call), call.params["username"]
    if not call.caller.covers(repo):
        raise inaccessible()
    if not (account := call.github.accounts.get(login.lower())):
        raise Refusal(404, f"{login} is not a user")
    role = repo.role_of(account)
    permission = {"maintain": "write", "triage": "read"}.get(role, role)
    return {"permission": permission, "role_name": role, "user": shapes.user(account) | {"role_name": role}}


@routes("GET", f"{REPO}/security-advisories")
def list_advisories(call):
    repo = repository_of(call)
    if repo.private:
        raise inaccessible()
    blanks = ("description", "severity", "author", "publisher", "created_at", "updated_at", "published_at", "closed_at")
    blanks += ("withdrawn_at", "submission", "vulnerabilities", "cvss", "cwes", "cwe_ids", "credits")
    blanks += ("credits_detailed", "collaborating_users", "collaborating_teams", "private_fork")
    common = dict.fromkeys(blanks) | {"summary": "A fault", "state": "published", "identifiers": []}
    common |= {"url": shapes.api_url(repo), "html_url": repo.url}
    return [common | {"ghsa_id": ghsa, "cve_id": cve} for ghsa, cve in page_of(call, repo.advisories)]


@routes("GET", f"{REPO}/commits")
def list_commits(call):
    repo, author = repository_of(call, "contents"), call.query.get("author", "").lower()
    if not repo.head:
        raise Refusal(409, "Git Repository is empty.")
    if not (tip := repo.revision(call.query.get("sha", "HEAD"))):
        raise not_found()
    since, until = time_parameter(call, "since"), time_parameter(call, "until")
    account = call.github.accounts.get(author)
    commits = [
        commit
        for commit in repo.listing(tip, tip.ancestry)
        if (since or commit.committed_at) <= commit.committed_at <= (until or commit.committed_at)
        and (author in ("", commit.author.email.lower()) or (account and account is account_of(commit)))
    ]
    return [describe(commit) for commit in page_of(call, commits)]


@routes("GET", f"{REPO}/commits/{{ref}}")
def get_commit(call):
    if not (commit := repository_of(call, "contents").revision(call.params["ref"])):
        raise Refusal(422, f"No commit found for SHA: {call.params['ref']}")
    added, deleted = sum(file.added for file in commit.files), sum(file.deleted for file in commit.files)
    return describe(commit) | {
        "stats": {"additions": added, "deletions": deleted, "total": added + deleted},
        "files": [describe_file(commit, file) for file in page_of(call, commit.files[:MOST_FILES], 300)],
    }


@routes("GET", f"{REPO}/compare/{{basehead}}")
def compare(call):
    repo = repository_of(call, "contents")
    base, head = map(repo.revision, call.params["basehead"].split("..."))
    if not (base and head):
        raise not_found()
    in_base = set(base.ancestry())
    ahead = [commit for commit in reversed(head.ancestry()) if commit not in in_base]
    return {
        **dict.fromkeys(("url", "html_url", "permalink_url", "diff_url", "patch_url"), repo.url),
        **dict.fromkeys(("base_commit", "merge_base_commit"), describe(base)),
        **dict.fromkeys(("ahead_by", "total_commits"), len(ahead)),
        "behind_by": len(in_base - set(head.ancestry())),
        "status": "ahead" if ahead else "behind",
        "commits": [describe(commit) for commit in page_of(call, ahead)],
    }


@routes("GET", f"{REPO}/git/trees/{{tree_sha}}")
def get_tree(call):
    """Always as if `recursive`, and with the files only."""
    if not (commit := repository_of(call, "contents").revision(call.params["tree_sha"])):
        raise not_found()
    files = [{"path": path, "mode": "100644", "type": "blob", "sha": digest(path)} for path in commit.paths()]
    return {"sha": digest(commit.sha, ""), "url": commit.url, "truncated": False, "tree": files}


@routes("GET", f"{REPO}/pulls/{{pull_number}}/files")
def list_pull_files(call):
    if not (pull := repository_of(call, "pull_requests").pulls.get(int(call.params["pull_number"]))):
        raise not_found()
    base = next(iter(pull.commits[0].parents), None)
    return [describe_file(pull.commits[-1], file, base) for file in page_of(call, pull.files[:MOST_FILES])]


def account_of(commit):
    return commit.repo.github.owner_of(commit.author.email)


def describe(commit):
    account, url = account_of(commit), f"{shapes.api_url(commit.repo)}/commits/{commit.sha}"
    return {
        "sha": commit.sha,
        "node_id": commit.node_id,
        **shapes.links(url, "comments"),
        "html_url": commit.url,
        **dict.fromkeys(("author", "committer"), account and shapes.user(account)),
        "parents": [{"sha": parent.sha, "url": parent.url} for parent in commit.parents],
        "commit": {
            "url": url,
            "message": commit.message,
            "author": commit.author._asdict() | {"date": stamp(commit.authored_at)},
            "committer": commit.author._asdict() | {"date": stamp(commit.committed_at)},
            "comment_count": 0,
            "tree": {"sha": digest(commit.sha, ""), "url": url},
        },
    }


def patch(commit, file, base):
    """Real hunks where the file has a text. `base` is what a pull request's branch began at."""
    base = base or next(iter(commit.parents), None)
    sides = [getattr(each and each.at(file.path), "content", b"") for each in (base, commit)]
    lines = difflib.unified_diff(*(side.decode(errors="replace").splitlines() for side in sides), lineterm="")
    return "\n".join(list(lines)[2:]) or f"@@ -1,{file.deleted} +1,{file.added} @@"


def describe_file(commit, file, base=None):
    return {
        "sha": digest(commit.sha, file.path),
        "filename": file.path,
        "status": file.status,
        "additions": file.added,
        "deletions": file.deleted,
        "changes": file.added + file.deleted,
        "patch": patch(commit, file, base),
        **dict.fromkeys(("blob_url", "raw_url", "contents_url"), commit.url),
    }
