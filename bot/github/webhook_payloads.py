"""From a webhook's payload to the little that we keep of it."""

import re
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from bot.domain.github_records import Comment, Hint
from bot.history.release_tags import read_tag

_Id = Annotated[int, Meta(gt=0, le=2**63 - 1)]
_NodeId = Annotated[str, Meta(pattern=r"\A[!-~]{1,200}\Z")]
JOBS = {
    "installation": "account",
    "installation_target": "account",
    "installation_repositories": "account",
    "repository": "survey",
    "pull_request": "sync",
    "push": "sync",
    "release": "sync",
    "issue_comment": "acknowledge",
    "discussion_comment": "acknowledge",
}
_ACTIONS = {
    "pull_request": {"closed", "edited", "labeled", "unlabeled"},
    "issue_comment": {"created", "edited"},
    "discussion_comment": {"created", "edited"},
}
_MAY_COMMAND = re.compile(r"/ ?dig|@|(?:^|\r)[^\w\r\n/]*+/", re.I | re.M)


class _Identified(Struct):
    id: _Id


class _Repository(_Identified):
    default_branch: str | None = None


class _User(_Identified):
    login: str
    type: str = "User"


class _Pull(Struct):
    merged: bool | None = None
    merged_at: datetime | None = None


class _Thread(Struct):
    node_id: _NodeId
    pull_request: object = None
    user: _User | None = None


class _Comment(_Identified):
    node_id: _NodeId
    user: _User | None
    body: str | None
    updated_at: Annotated[datetime, Meta(tz=True)]


class Payload(Struct):
    action: str | None = None
    installation: _Identified | None = None
    repository: _Repository | None = None
    sender: _User | None = None
    ref: str | None = None
    pull_request: _Pull | None = None
    issue: _Thread | None = None
    discussion: _Thread | None = None
    comment: _Comment | None = None


def may_matter(event: str, action: str | None) -> bool:
    return event in JOBS and (event not in _ACTIONS or action in _ACTIONS[event])


def hint_without_payload(event: str, installation: int | None, repository: int | None) -> Hint | None:
    """From what GitHub's list of deliveries says of one. None for a comment, whose text is needed."""
    job = JOBS[event]
    return Hint(job, installation, repository) if installation and job != "acknowledge" else None


def hint_of(event: str, payload: Payload) -> Hint | None:
    """None for what needs no work. Raises ValueError when the payload lacks what its event must have."""
    if not may_matter(event, payload.action) or not payload.installation:
        return None
    job, installation = JOBS[event], payload.installation.id
    if job in ("account", "survey"):
        return Hint(job, installation)
    if not payload.repository:
        raise ValueError(f"a {event} event needs a repository")
    if job == "acknowledge":
        comment = _command_comment(payload)
        return Hint(job, installation, payload.repository.id, comment) if comment else None
    return Hint(job, installation, payload.repository.id) if _lands_work(event, payload, payload.repository) else None


def _lands_work(event: str, payload: Payload, repository: _Repository) -> bool:
    if event == "push":
        ref = payload.ref or ""
        is_release = ref.startswith("refs/tags/") and read_tag(ref.removeprefix("refs/tags/"))
        return bool(is_release) or ref == f"refs/heads/{repository.default_branch}"
    if event == "pull_request":
        if not payload.pull_request:
            raise ValueError("a pull_request event needs a pull_request")
        return bool(payload.pull_request.merged or payload.pull_request.merged_at)
    return True


def may_hold_command(body: str) -> bool:
    """Runs on the event loop for every comment by anyone, so it takes linear time and errs towards yes."""
    return bool(_MAY_COMMAND.search(body))


def _command_comment(payload: Payload) -> Comment | None:
    thread, comment = payload.issue or payload.discussion, payload.comment
    if not thread or not comment:
        raise ValueError("a comment event needs a comment and its issue or discussion")
    user = comment.user
    if thread.pull_request or not user or user.type != "User" or not may_hold_command(comment.body or ""):
        return None
    if thread.user and thread.user.type != "Bot":  # no post of ours
        return None
    # Maintainers can edit anyone's comment, but not speak for them.
    if payload.action == "edited" and (not payload.sender or payload.sender.id != user.id):
        return None
    where = thread.node_id, comment.id, comment.node_id
    return Comment(*where, user.id, user.login, comment.body or "", comment.updated_at)
