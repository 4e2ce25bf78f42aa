"""Issues, their comments, reactions and labels."""

import re

from tests.fake_github import shapes
from tests.fake_github.api.rest.common import REPO, Routes, fields, moved, page_of, repository_of, time_parameter
from tests.fake_github.refusal import Refusal, check_body, check_text, check_title, invalid, not_found
from tests.fake_github.times import stamp
from tests.fake_github.world.posts import Label

routes = Routes()
ISSUE = f"{REPO}/issues/{{issue_number}}"
COMMENT = f"{REPO}/issues/comments/{{comment_id}}"


def require_issues(repo):
    if not repo.has_issues:
        raise Refusal(410, "Issues has been disabled in this repository.")


def issue_of(call):
    repo = repository_of(call, "issues")
    issue = repo.numbered.get(int(call.params["issue_number"]))
    if not issue or issue.category or (issue.moved_to and not call.caller.sees(issue.moved_to.repo)):
        raise not_found()
    if new := issue.moved_to:
        rest = re.sub(r"^.*/issues/\d+", "", call.path)
        raise moved(call, f"/repos/{new.repo.full_name}/issues/{new.number}{rest}")
    require_issues(repo)
    if issue.deleted:
        raise Refusal(410, "This issue was deleted")
    return issue


def comment_of(call):
    repo, comment = repository_of(call, "issues"), call.github.issue_comments.get(int(call.params["comment_id"]))
    if not comment or comment.deleted or comment.repo is not repo:
        raise not_found()
    return comment


def labels_named(repo, names):
    """Naming a label that does not exist creates it."""
    names = [name["name"] if isinstance(name, dict) else name for name in names]
    for name in names:
        check_text("Label", "name", name, 50)
    return [repo.label(name) for name in names]


@routes("GET", f"{REPO}/issues")
def list_issues(call):
    """Pull requests are listed too."""
    repo, query, since = repository_of(call, "issues"), call.query, time_parameter(call, "since")
    state, creator = query.get("state", "open"), call.github.accounts.get(query.get("creator", "").lower())
    labels = {repo.labels.get(name.lower()) for name in query.get("labels", "").split(",") if name}
    listed = [
        item
        for item in (*(repo.issues if repo.has_issues else ()), *repo.pulls.values())
        if ("creator" not in query or (creator and item.author is creator))
        and state in ("all", "open" if item.state == "open" else "closed")
        and item.updated_at >= (since or item.updated_at)
        and labels <= set(item.labels)
    ]
    order = "updated_at" if query.get("sort") == "updated" else "created_at"
    listed.sort(key=lambda item: (getattr(item, order), item.number), reverse=query.get("direction") != "asc")
    return [
        (shapes.issue if item.typename == "Issue" else shapes.pull_as_issue)(item) for item in page_of(call, listed)
    ]


@routes("POST", f"{REPO}/issues")
def create_issue(call):
    repo, given = repository_of(call, "issues"), fields(call)
    require_issues(repo)
    check_title("Issue", given.get("title"))
    check_body("Issue", given.get("body"), required=False)
    labels = [label.name for label in labels_named(repo, given.get("labels", ()))]
    call.github.limits.create(call)
    return 201, shapes.issue(repo.open_issue(given["title"], given.get("body"), call.caller.actor, labels=labels))


@routes("GET", ISSUE)
def get_issue(call):
    return shapes.issue(issue_of(call))


@routes("PATCH", ISSUE)
def update_issue(call):
    issue, given, actor = issue_of(call), fields(call), call.caller.actor
    check_title("Issue", given.get("title", issue.title))
    check_body("Issue", given.get("body"), required=False)
    if (state := given.get("state", issue.state)) not in ("open", "closed"):
        raise invalid("Issue", "state", "invalid")
    if "labels" in given:
        issue.labels = labels_named(issue.repo, given["labels"])
    if given.keys() & {"title", "body"}:
        issue.edit(given.get("body"), title=given.get("title"), by=actor)
    if state == "closed" and not issue.closed:
        issue.close(by=actor, reason=given.get("state_reason"))
    elif state == "open" and issue.closed:
        issue.reopen(by=actor)
    return shapes.issue(issue)


@routes("GET", f"{ISSUE}/comments")
def list_comments(call):
    since = time_parameter(call, "since")
    comments = [comment for comment in issue_of(call).comments if not since or comment.updated_at >= since]
    return [shapes.issue_comment(comment) for comment in page_of(call, comments)]


@routes("POST", f"{ISSUE}/comments")
def create_comment(call):
    issue, body = issue_of(call), fields(call).get("body")
    if issue.locked:
        raise Refusal(403, "Unable to create comment because issue is locked.")
    check_body("IssueComment", body)
    call.github.limits.create(call)
    return 201, shapes.issue_comment(issue.comment(body, call.caller.actor))


@routes("GET", COMMENT)
def get_comment(call):
    if "html" in call.headers.get("Accept", ""):  # only as far as mentions go
        return {"body_html": re.sub(r"(?<!`)@[\w-]+", r'<a class="user-mention">\g<0></a>', comment_of(call).body)}
    return shapes.issue_comment(comment_of(call))


@routes("PATCH", COMMENT)
def update_comment(call):
    comment, body = comment_of(call), fields(call).get("body")
    check_body("IssueComment", body)
    comment.edit(body, by=call.caller.actor)
    return shapes.issue_comment(comment)


@routes("POST", f"{COMMENT}/reactions")
def create_reaction(call):
    comment, content, actor = comment_of(call), fields(call).get("content"), call.caller.actor
    if content not in shapes.REACTIONS.values():
        raise invalid("Reaction", "content", "invalid")
    if comment.post.locked:
        raise Refusal(403, "Issue is locked")
    call.github.limits.create(call)
    status = 200 if (actor, content) in comment.reacted else 201
    id = comment.react(actor, content)
    reaction = {"id": id, "node_id": f"REA_{id}", "user": shapes.user(actor), "content": content}
    return status, reaction | {"created_at": stamp(call.github.now())}


@routes("DELETE", COMMENT)
def delete_comment(call):
    comment_of(call).delete()
    return 204, None


@routes("POST", f"{ISSUE}/labels")
def add_labels(call):
    issue = issue_of(call)
    names = call.body if isinstance(call.body, list) else fields(call).get("labels", ())
    issue.labels = list(dict.fromkeys([*issue.labels, *labels_named(issue.repo, names)]))
    return [shapes.full_label(label) for label in issue.labels]


@routes("GET", f"{REPO}/labels")
def list_labels(call):
    return [shapes.full_label(label) for label in page_of(call, list(repository_of(call, "issues").labels.values()))]


@routes("GET", f"{REPO}/labels/{{name}}")
def get_label(call):
    if not (label := repository_of(call, "issues").labels.get(call.params["name"].lower())):
        raise not_found()
    return shapes.full_label(label)


@routes("POST", f"{REPO}/labels")
def create_label(call):
    repo, given = repository_of(call, "issues"), fields(call)
    check_text("Label", "name", given.get("name"), 50)
    check_text("Label", "description", given.get("description"), 100, required=False)
    if not re.fullmatch(r"[0-9a-fA-F]{6}", color := given.get("color", "ededed")):
        raise invalid("Label", "color", "invalid")
    if given["name"].lower() in repo.labels:
        raise invalid("Label", "name", "already_exists")
    call.github.limits.create(call)
    return 201, shapes.full_label(Label(repo, given["name"], color, given.get("description")))
