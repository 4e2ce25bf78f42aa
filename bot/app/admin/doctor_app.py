"""Checking the App's registration on GitHub: permissions, events and webhook."""

from collections.abc import AsyncIterator, Iterator
from functools import cache

import yaml
from yarl import URL

from bot.app.admin.doctor_findings import Finding
from bot.github.auth import App
from bot.github.client import Json
from bot.github.errors import Refused
from bot.resources import APP_MANIFEST

_LEVELS = (None, "read", "write", "admin")
_IN_SETTINGS = "In the App's settings on GitHub"
_FIXES = {
    401: f"The secrets differ. {_IN_SETTINGS}, set the webhook secret to WEBHOOK_SECRET.",
    404: "The address must end in /webhook, and a proxy must pass that path on.",
    503: "Check that the server is running, and that its database is up and not full.",
}
_UNREACHED = "Check that the server is running, and that GitHub can reach it at that address."


def missing_permissions(grantee: Json) -> list[str]:
    """Of the App or of an installation, against app.yml."""
    return [
        f"{name}: {level}"
        for name, level in _manifest()["default_permissions"].items()
        if _LEVELS.index(grantee["permissions"].get(name)) < _LEVELS.index(level)
    ]


def missing_events(grantee: Json) -> list[str]:
    # GitHub never lists this one among an App's events, whether it is subscribed or not.
    listed = {*grantee["events"], "installation_target"}
    return [event for event in _manifest()["default_events"] if event not in listed]


def check_grants(app: Json, *, needs_events: bool) -> Iterator[Finding]:
    fix = f"{_IN_SETTINGS}, add that under Permissions & events. Each installation's owner must then accept it."
    if missing := missing_permissions(app):
        yield Finding("FAILED", "Permissions", f"The App lacks {', '.join(missing)}.", fix)
    else:
        yield Finding("ok", "Permissions", "The App has all that it needs.")
    if not (missing := missing_events(app)):
        yield Finding("ok", "Events", "The App subscribes to all that it needs.")
    else:
        text = f"The App does not subscribe to {', '.join(missing)}."
        yield Finding("FAILED" if needs_events else "warning", "Events", text, fix)


async def registered_webhook(app: App) -> Json | None:
    try:
        hook: Json = await app.api.getitem("/app/hook/config")
    except Refused as error:
        if error.status != 404:
            raise
        return None
    # The set-up page registers this reserved name when there is no public address.
    return hook if hook.get("url") and URL(hook["url"]).host != "example.com" else None


async def check_webhook(app: App, hook: Json | None, expected: str | None) -> AsyncIterator[Finding]:
    turn_on = f"{_IN_SETTINGS}, under Webhook, tick Active and enter {expected or 'PUBLIC_URL/webhook'}"
    if not hook and not expected:
        text = "There is no public address. Digests are posted, but comment commands are not heard."
        yield Finding("warning", "Webhook", text, f"Set PUBLIC_URL to a tunnel or a host. {turn_on}")
    elif not hook:
        yield Finding("FAILED", "Webhook", "PUBLIC_URL is set, but the App has no webhook.", turn_on)
    elif expected and URL(hook["url"]) != URL(expected):
        yield Finding(
            "FAILED", "Webhook", f"GitHub delivers to {hook['url']}, which PUBLIC_URL does not match.", turn_on
        )
    elif not hook.get("secret"):
        yield Finding("FAILED", "Webhook", "It has no secret, so every delivery is refused.", _FIXES[401])
    else:
        yield Finding("ok", "Webhook", f"GitHub delivers to {hook['url']}")
        yield _of_deliveries(await app.api.getitem("/app/hook/deliveries?per_page=100"))


def _of_deliveries(newest_first: list[Json]) -> Finding:
    if not newest_first:
        fix = f"{_IN_SETTINGS}, check that Webhook is Active. A push then causes one."
        return Finding("warning", "Deliveries", "GitHub lists none of late.", fix)
    failed = [each for each in newest_first if not 200 <= each["status_code"] < 300]
    if not failed:
        return Finding("ok", "Deliveries", f"None of the latest {len(newest_first)} failed.")
    last = failed[0]
    text = (
        f"{len(failed)} of the latest {len(newest_first)} failed, the last at {last['delivered_at']}: {last['status']}."
    )
    if last is newest_first[0]:
        fix = f"{_FIXES.get(last['status_code'], _UNREACHED)} This passes once a delivery has arrived."
        return Finding("FAILED", "Deliveries", text, fix)
    return Finding("warning", "Deliveries", f"{text} They arrive again, and the server fetches those that it missed.")


@cache
def _manifest() -> Json:
    manifest: Json = yaml.safe_load(APP_MANIFEST.read_bytes())
    return manifest
