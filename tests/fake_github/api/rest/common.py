"""What REST handlers share: routing, finding the repository, pages."""

import re
from urllib.parse import urlencode

from tests.fake_github.refusal import Refusal, invalid, not_found
from tests.fake_github.times import moment

REPO = "/repos/{owner}/{repo}"


class Routes(list):
    def __call__(self, method, route):
        def add(handler):
            self.append((method, route, handler))
            return handler

        return add


def repository_of(call, permission="metadata"):
    """A former name redirects to the numeric address."""
    github, params = call.github, call.params
    name = None if "repository_id" in params else f"{params['owner']}/{params['repo']}"
    if call.caller.is_app:
        raise Refusal(401, "Bad credentials")
    repo = github.find(name) if name else github.repositories.get(int(params["repository_id"]))
    if not repo or not call.caller.sees(repo):
        raise not_found()
    if name and name.lower() != repo.full_name.lower():
        path = re.sub(r"^/repos/[^/]+/[^/]+", f"/repositories/{repo.id}", call.path)
        raise moved(call, path, github.write_redirect if call.is_write else 301)
    call.caller.need(repo, permission, "write" if call.is_write else "read")
    return repo


def moved(call, path, status=301):
    location = call.github.api_url + path + (f"?{urlencode(call.query)}" if call.query else "")
    return Refusal(status, "Moved Permanently", headers={"Location": location})


def fields(call):
    if not isinstance(call.body, dict):
        raise Refusal(422, "Invalid request. The body is not an object.")
    return call.body


def time_parameter(call, name):
    try:
        return moment(call.query[name]) if name in call.query else None
    except ValueError:
        raise invalid("Request", name, "invalid") from None


def number_parameter(call, name, default):
    given = call.query.get(name, "")
    return int(given) if given.isdecimal() and int(given) else default


def page_size(call, default=30):
    """Asking for more than 100 is no error: it gives 100."""
    return min(number_parameter(call, "per_page", 0), 100) or default


def link(call, relations):
    base = call.github.api_url + call.path
    links = [f'<{base}?{urlencode(call.query | query)}>; rel="{name}"' for name, query in relations.items()]
    if links:
        call.answer_headers["Link"] = ", ".join(links)


def page_of(call, items, default_size=30):
    size, page = page_size(call, default_size), number_parameter(call, "page", 1)
    last = -(-len(items) // size)
    pages = ({"prev": page - 1, "first": 1} if page > 1 else {}) | (
        {"next": page + 1, "last": last} if page < last else {}
    )
    link(call, {name: {"page": number} for name, number in pages.items()})
    return items[(page - 1) * size : page * size]
