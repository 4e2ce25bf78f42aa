"""The pages that a browser passes through to register the app from a manifest and to install it."""

import json
import re
import secrets
from html import escape

from aiohttp import web
from yarl import URL

AUTOMATIC_EVENTS = {"installation", "installation_repositories"}
KEYS = {
    *("name", "url", "description", "public", "hook_attributes", "redirect_url", "callback_urls", "setup_url"),
    *("setup_on_update", "request_oauth_on_install", "default_events", "default_permissions"),
}


def pages(github):
    flow = ManifestFlow(github)
    return [
        web.post("/settings/apps/new", flow.review),
        web.post("/organizations/{organization}/settings/apps/new", flow.review),
        web.post("/settings/apps/confirm/{ticket}", flow.create),
        *(web.get(f"/{apps}/{{slug}}/installations/new", flow.choose_account) for apps in ("apps", "github-apps")),
        web.post("/settings/installations/new", flow.install),
    ]


def page(title, content, status=200):
    text = f'<!doctype html><html lang="en"><title>{escape(title)}</title><h1>{escape(title)}</h1>{content}</html>'
    return web.Response(text=text, content_type="text/html", status=status)


def problems_of(manifest):
    hook, events = manifest.get("hook_attributes"), manifest.get("default_events", ())
    checks = {
        "url wasn't supplied": not manifest.get("url"),
        "redirect_url wasn't supplied": not manifest.get("redirect_url"),
        "Hook url cannot be blank": (hook is not None or events) and not (hook or {}).get("url"),
        "Name cannot be longer than 34 characters": len(manifest.get("name", "")) > 34,
        "Default events are not supported": AUTOMATIC_EVENTS & set(events),
        f"{sorted(manifest.keys() - KEYS)} are not permitted keys": manifest.keys() - KEYS,
    }
    return [problem for problem, found in checks.items() if found]


class ManifestFlow:
    def __init__(self, github):
        self.github, self.tickets = github, {}

    async def review(self, request):
        form = await request.post()
        try:
            manifest = json.loads(form["manifest"])
        except (KeyError, ValueError):
            return page("Invalid GitHub App configuration", "<p>The manifest is not JSON.</p>", 422)
        if problems := problems_of(manifest):
            return page("Invalid GitHub App configuration", f"<p>{escape('; '.join(problems))}</p>", 422)
        owner, ticket = request.match_info.get("organization", self.github.admin.login), secrets.token_hex(8)
        self.tickets[ticket] = (manifest, request.query.get("state") or form.get("state"), owner)
        name = f'<label>GitHub App name <input name="name" value="{escape(manifest.get("name", ""))}"></label>'
        button = f"<button>Create GitHub App for {escape(owner)}</button>"
        action = f"/settings/apps/confirm/{ticket}"
        return page("Create GitHub App", f'<form method="post" action="{action}">{name}{button}</form>')

    async def create(self, request):
        if request.match_info["ticket"] not in self.tickets:
            raise web.HTTPNotFound
        manifest, state, owner = self.tickets.pop(request.match_info["ticket"])
        self._register(manifest, (await request.post()).get("name") or manifest.get("name", "App"))
        self.github.manifests.append((owner, manifest))
        self.github.manifest_codes[code := secrets.token_hex(20)] = manifest
        raise web.HTTPFound(
            URL(manifest["redirect_url"]).update_query({"code": code} | ({"state": state} if state else {}))
        )

    def _register(self, manifest, name):
        github, app, hook = self.github, self.github.app, manifest.get("hook_attributes") or {}
        app.name, app.slug = name, re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
        app.permissions = {"metadata": "read"} | manifest.get("default_permissions", {})
        app.events, app.setup_url = manifest.get("default_events", []), manifest.get("setup_url")
        app.webhook_secret = secrets.token_hex(20) if hook and github.generates_secret else ""
        github.webhooks.url = hook.get("url") if hook.get("active", True) else None
        github.bot.rename(f"{app.slug}[bot]")

    async def choose_account(self, request):
        if request.match_info["slug"] != self.github.app.slug:
            raise web.HTTPNotFound
        owners = dict.fromkeys(escape(repo.owner.login) for repo in self.github.repositories.values())
        buttons = "".join(f'<button name="account" value="{login}">Install on {login}</button>' for login in owners)
        action = escape(str(URL("/settings/installations/new").with_query(request.query)))
        return page(f"Install {self.github.app.name}", f'<form method="post" action="{action}">{buttons}</form>')

    async def install(self, request):
        account = self.github.organization((await request.post())["account"])
        installation = account.installation or self.github.install(account)
        if not self.github.app.setup_url:
            return page("Installed", "")
        query = {"installation_id": installation.id, "setup_action": "install", **request.query}
        raise web.HTTPFound(URL(self.github.app.setup_url).update_query(query))
