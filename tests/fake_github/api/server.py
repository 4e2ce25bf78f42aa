"""The path of every API call: log, faults, authentication, limits, handler."""

import json
import re

from aiohttp import web

from tests.fake_github.api import manifest
from tests.fake_github.api.calls import Call
from tests.fake_github.api.faults import Disconnect
from tests.fake_github.api.gql import endpoint
from tests.fake_github.api.rest import FOR_LIVE, ROUTES
from tests.fake_github.refusal import Refusal, not_found

API_VERSIONS = ("2022-11-28", "2026-03-10")


def application(github):
    app = web.Application(client_max_size=25 * 2**20)
    app.add_routes(manifest.pages(github))
    app.router.add_post(github.graphql_path, _serve(github, "/graphql", endpoint.answer))
    for method, route, handler in (*ROUTES, *FOR_LIVE):
        pattern = re.sub(r"\{(\w+_(?:id|number))\}", r"{\1:\\d+}", route)
        for path in {pattern, pattern.replace("/repos/{owner}/{repo}", r"/repositories/{repository_id:\d+}")}:
            app.router.add_route(method, github.prefix + path, _serve(github, route, handler))
    app.router.add_route("*", "/{unknown:.*}", _serve(github, "unknown", _unknown))
    return app


def _unknown(call):
    raise not_found()


def _serve(github, route, handler):
    async def serve(request):
        path = "/graphql" if route == "/graphql" else request.path.removeprefix(github.prefix)
        call = Call(github, request.method, path, dict(request.query), request.headers, dict(request.match_info), route)
        github.requests.append(call)
        try:
            _read(call, await request.read())
            status, answer = await _with_faults(call, handler)
        except Refusal as refusal:
            status, answer = _refuse(call, refusal)
        except web.HTTPException as page:
            call.status = page.status
            raise
        except Disconnect:
            if request.transport:
                request.transport.abort()
            return web.Response()
        return _respond(call, status, answer)

    return serve


def _read(call, raw):
    try:
        call.body = json.loads(raw) if raw else None
    except ValueError:
        raise Refusal(400, "Problems parsing JSON") from None
    call.is_write = call.method != "GET" and call.route.startswith("/repos/")
    if call.is_graphql:
        endpoint.describe(call)


async def _with_faults(call, handler):
    faults = call.github.faults.claim(call)
    for fault in faults:
        if not fault.after:
            await fault.strike(call)
    try:
        with call.github.lock:
            return _handle(call, handler)
    finally:
        for fault in faults:
            if fault.after:
                await fault.strike(call)


def _handle(call, handler):
    if (version := call.headers.get("X-GitHub-Api-Version", API_VERSIONS[0])) not in API_VERSIONS:
        raise Refusal(400, f"API version {version} is not supported.")
    call.caller = call.github.auth.identify(call.headers.get("Authorization"))
    if call.is_write and not call.caller.actor:
        raise Refusal(401, "Requires authentication")
    if not call.is_graphql:
        call.github.limits.spend(call, 1)
    answer = handler(call)
    return answer if isinstance(answer, tuple) else (200, answer)


def _refuse(call, refusal):
    call.answer_headers |= refusal.headers
    if refusal.status == 200:
        return 200, {"errors": [{"type": refusal.kind, "message": refusal.message}]}
    return refusal.status, refusal.body()


def _respond(call, status, answer):
    call.status, call.answer = status, answer if call.github.keep_answers else None
    headers = call.github.limits.headers(call) | call.answer_headers
    return (
        web.Response(status=status, headers=headers)
        if status == 204
        else web.json_response(answer, status=status, headers=headers)
    )
