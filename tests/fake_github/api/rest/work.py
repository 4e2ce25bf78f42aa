"""What only `make live` asks for: branches, files and pull requests made through the API, and links' effects."""

import base64
from types import SimpleNamespace

from tests.fake_github.api.rest.common import REPO, Routes, fields, repository_of
from tests.fake_github.refusal import inaccessible
from tests.fake_github.world.commits import digest

routes = Routes()


def _writable(call):
    repo = repository_of(call, "issues")  # the one right to write that every token here has
    if not call.caller.is_person:
        raise inaccessible()
    return repo


@routes("POST", f"{REPO}/git/refs")
def create_ref(call):
    repo, (_, kind, name) = _writable(call), fields(call)["ref"].split("/", 2)
    if kind == "tags":
        repo.tag(name)
    else:
        repo.branches[name] = repo.revision(call.body["sha"])
    return 201, {}


@routes("DELETE", f"{REPO}/git/refs/{{kind}}/{{name}}")
def delete_ref(call):
    repo = _writable(call)
    del (repo.tags if call.params["kind"] == "tags" else repo.branches)[call.params["name"]]
    return 204, None


@routes("PUT", f"{REPO}/contents/{{path}}")
@routes("DELETE", f"{REPO}/contents/{{path}}")
def write_file(call):
    text = base64.b64decode(call.body["content"]) if call.method == "PUT" else None
    written = {call.params["path"]: text}
    commit = _writable(call).push(
        call.body["message"], call.caller.actor, write=written, branch=call.body.get("branch")
    )
    return {"content": {"sha": digest(commit.sha, call.params["path"])}, "commit": {"sha": commit.sha}}


@routes("POST", f"{REPO}/pulls")
def open_pull(call):
    repo = _writable(call)
    repo.last_number += 1
    repo.open_pulls[repo.last_number] = SimpleNamespace(**fields(call))
    return 201, {"number": repo.last_number}


@routes("PUT", f"{REPO}/pulls/{{pull_number}}/merge")
def merge_pull(call):
    repo, number = _writable(call), int(call.params["pull_number"])
    opened = repo.open_pulls.pop(number)
    tip = repo.branches[opened.head]
    write = {file.path: tip.at(file.path).content for file in tip.files}
    details = {"body": opened.body, "number": number, "write": write, "method": call.body["merge_method"]}
    return {"sha": repo.merge(opened.title, call.caller.actor, commits=2, merged_by=call.caller.actor, **details).sha}


@routes("PATCH", f"{REPO}/pulls/{{pull_number}}")
def edit_pull(call):
    pull = _writable(call).pulls[int(call.params["pull_number"])]
    pull.edit(body=fields(call)["body"], by=call.caller.actor)
    return {"node_id": pull.node_id}


@routes("GET", f"{REPO}/issues/{{issue_number}}/timeline")
def timeline(call):
    repo = repository_of(call)
    url = repo.pulls[int(call.params["issue_number"])].url
    return [{"event": "cross-referenced"} for post in repo.posts if f"({url})" in post.body]
