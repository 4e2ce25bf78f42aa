"""The app, its installations and its webhook deliveries."""

from datetime import UTC, datetime, timedelta

from tests.fake_github import shapes
from tests.fake_github.api.auth import suspended
from tests.fake_github.api.rest.common import REPO, Routes, fields, link, number_parameter, page_of, page_size
from tests.fake_github.refusal import Refusal, inaccessible, not_found
from tests.fake_github.times import moment, stamp

routes = Routes()
DELIVERIES_KEPT = timedelta(days=3)


def as_app(call):
    if not call.caller.is_app:
        raise Refusal(401, "A JSON web token could not be decoded")
    return call.github


def found(thing):
    if not thing:
        raise not_found()
    return thing


@routes("GET", "/app")
def get_app(call):
    return shapes.app(as_app(call)) | {"installations_count": len(call.github.installations)}


@routes("POST", "/app-manifests/{code}/conversions")
def convert_manifest(call):
    app = call.github.app
    found(call.github.manifest_codes.pop(call.params["code"], None))
    secrets = {"pem": app.private_key, "webhook_secret": app.webhook_secret or None, "client_secret": "0" * 40}
    return 201, shapes.app(call.github) | secrets


@routes("GET", "/app/hook/config")
def get_hook_config(call):
    url = found(as_app(call).webhooks.url)
    return {"url": url, "content_type": "json", "insecure_ssl": "0", "secret": "********"}


@routes("PATCH", "/app/hook/config")
def update_hook_config(call):
    github, given = as_app(call), fields(call)
    github.app.webhook_secret = given.get("secret", github.app.webhook_secret)
    github.webhooks.url = given.get("url", github.webhooks.url)
    return get_hook_config(call)


@routes("GET", "/app/installations")
def list_installations(call):
    return [shapes.installation(each) for each in page_of(call, list(as_app(call).installations.values()))]


def installation_of(call):
    return found(as_app(call).installations.get(int(call.params["installation_id"])))


@routes("GET", "/app/installations/{installation_id}")
def get_installation(call):
    return shapes.installation(installation_of(call))


@routes("GET", f"{REPO}/installation")
def get_repository_installation(call):
    repo = found(as_app(call).find("{owner}/{repo}".format(**call.params)))
    return shapes.installation(found(repo.installation))


@routes("POST", "/app/installations/{installation_id}/access_tokens")
def create_token(call):
    installation, auth = installation_of(call), call.github.auth
    if installation.suspended_at:
        raise suspended()
    token = auth.mint(installation)
    expires_at = stamp(moment(datetime.fromtimestamp(auth.tokens[token].expires, UTC)))
    return 201, {"token": token, "expires_at": expires_at, "permissions": installation.permissions}


@routes("GET", "/installation/repositories")
def list_repositories(call):
    caller = call.caller
    if not caller.actor:
        raise inaccessible()
    repos = caller.installation.repositories if caller.installation else [caller.repository]
    return {"total_count": len(repos), "repositories": [shapes.repository(repo) for repo in page_of(call, repos)]}


def recent_deliveries(call):
    oldest = as_app(call).now() - DELIVERIES_KEPT
    return [delivery for delivery in reversed(call.github.webhooks.deliveries) if delivery.delivered_at >= oldest]


def delivery_of(call):
    return found(next((each for each in recent_deliveries(call) if each.id == int(call.params["delivery_id"])), None))


def summary(delivery):
    code, payload = delivery.status_code, delivery.payload
    return {
        "id": delivery.id,
        "guid": delivery.guid,
        "delivered_at": stamp(delivery.delivered_at),
        "redelivery": delivery.redelivery,
        "duration": round(delivery.duration, 2),
        "status": "OK" if 200 <= code < 300 else f"Invalid HTTP Response: {code}" if code else "timed out",
        "status_code": code,
        "event": delivery.event,
        "action": payload.get("action"),
        "installation_id": payload.get("installation", {}).get("id"),
        "repository_id": payload.get("repository", {}).get("id"),
    }


@routes("GET", "/app/hook/deliveries")
def list_deliveries(call):
    """The `status` filter goes by code, so `failure` misses a timeout."""
    codes = {"success": range(200, 400), "failure": range(400, 600)}.get(call.query.get("status"), range(600))
    size, below = page_size(call), number_parameter(call, "cursor", float("inf"))
    deliveries = [each for each in recent_deliveries(call) if each.id < below and each.status_code in codes]
    if len(deliveries) > size:
        link(call, {"next": {"cursor": deliveries[size - 1].id}})
    return [summary(delivery) for delivery in deliveries[:size]]


@routes("GET", "/app/hook/deliveries/{delivery_id}")
def get_delivery(call):
    delivery = delivery_of(call)
    request = {"headers": call.github.webhooks.headers(delivery), "payload": delivery.payload}
    return summary(delivery) | {"request": request, "response": {"headers": {}, "payload": ""}}


@routes("POST", "/app/hook/deliveries/{delivery_id}/attempts")
def redeliver(call):
    call.github.webhooks.redeliver(delivery_of(call))
    return 202, {}
