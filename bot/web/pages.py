"""What the pages under /setup share: their HTML and headers, and who may see them."""

import secrets
import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path
from typing import Any

from aiohttp import web
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from yarl import URL

from bot.app.operate.admin_links import link_for
from bot.jobs.service import Service
from bot.resources import templates
from bot.writing.spans import counted

_TEMPLATES = templates("")
_MARKDOWN = MarkdownIt("zero", {"html": True}).enable(["backticks", "entity", "escape", "html_inline"])
_CODE_TAGS = ("<code>", "</code>", "<!---->")  # the only HTML that bot.render.markdown_escaping writes
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]
_COOKIE = "digestbot_setup"
_SESSION = web.RequestKey("session", str)


def _tag(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    tag = tokens[index].content
    return tag if tag in _CODE_TAGS else str(escape(tag))


_MARKDOWN.add_render_rule("html_inline", _tag)
# Problems are worded for GitHub, with names set as code.
_TEMPLATES.filters["with_code"] = lambda text: Markup(_MARKDOWN.renderInline(text))
_TEMPLATES.filters["counted"] = counted
_TEMPLATES.filters["in_utc"] = lambda moment: f"{moment.astimezone(UTC):%d %B at %H:%M} UTC".removeprefix("0")


def _own_command() -> str:
    """As it was started from a checkout, where `digestbot` is not on the PATH. Strangers see it, so it is relative."""
    program = Path(sys.argv[0]).absolute()
    is_in_checkout = program.name == "digestbot" and program.is_relative_to(Path.cwd())
    return str(program.relative_to(Path.cwd())) if is_in_checkout else "digestbot"


def render(name: str, *, status: int = 200, **values: Any) -> web.Response:
    nonce = secrets.token_urlsafe(12)
    html = _TEMPLATES.get_template(f"setup/{name}.html").render(nonce=nonce, command=_own_command(), **values)
    return whole_page(html, status, f"style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; connect-src 'self'")


def whole_page(html: str, status: int = 200, allowed: str = "style-src 'unsafe-inline'") -> web.Response:
    """By default it brings its own style, and runs no script."""
    # No form-action: browsers apply it to redirects too, and GitHub may redirect to any single sign-on host.
    policy = f"default-src 'none'; {allowed}; img-src data:; base-uri 'none'; frame-ancestors 'none'"
    headers = {
        "Content-Security-Policy": policy,
        "Cache-Control": "no-store",
        # Never the path or the token. With no-referrer, the form would reach GitHub with "Origin: null".
        "Referrer-Policy": "strict-origin",
        "X-Content-Type-Options": "nosniff",
    }
    return web.Response(text=html, status=status, content_type="text/html", headers=headers)


@dataclass
class Page:
    """Who may see a page, and what each is rendered with."""

    service: Service

    def guarded(self, handler: Handler) -> Handler:
        """A form must also come from our own page, in this same browser."""

        async def handle(request: web.Request) -> web.StreamResponse:
            tokens, now, link = self.service.tokens, self.service.now(), link_for(self.service.settings)
            session = tokens.content("session", request.cookies.get(_COOKIE), now)
            by_link = request.method == "GET" and tokens.content(link, request.query.get("token"), now) is not None
            if not (session or by_link):
                return render("locked", status=403)
            request[_SESSION] = session or secrets.token_urlsafe(12)
            if request.method == "POST" and not self.is_state(request, (await request.post()).get("state")):
                return render("locked", status=403)
            response = await handler(request)
            if by_link:
                self._remember(request, response)
            return response

        return handle

    def address(self, request: web.Request) -> URL:
        """The page as the browser knows it, which is where its cookie lives and where GitHub must send it back."""
        public_url = self.service.settings.public_url
        host = request.headers.get("X-Forwarded-Host", request.host).partition(",")[0].strip()
        if public_url and host.lower() == URL(public_url).host_port_subcomponent:
            return URL(public_url) / "setup"
        scheme = "https" if request.headers.get("X-Forwarded-Proto", "").startswith("https") else request.scheme
        return URL(f"{scheme}://{host}/setup")

    def render(self, request: web.Request, name: str, **values: Any) -> web.Response:
        settings = values.pop("settings", self.service.settings)
        # The state ties a form, and GitHub's answer to it, to our own page. Unlike a link, GitHub gets to see it.
        state = self.service.tokens.issue("form", self.service.now(), request[_SESSION])
        values |= {"server_name": URL(settings.github_server_url).host, "settings": settings}
        return render(name, page=self.address(request), state=state, **values)

    def is_state(self, request: web.Request, given: object) -> bool:
        return self.service.tokens.content("form", given, self.service.now()) == request[_SESSION]

    def _remember(self, request: web.Request, response: web.StreamResponse) -> None:
        page = self.address(request)
        session = self.service.tokens.issue("session", self.service.now(), request[_SESSION])
        # Lax, since the browser has to bring it back from GitHub.
        response.set_cookie(
            _COOKIE, session, path=page.path, httponly=True, samesite="Lax", secure=page.scheme == "https"
        )


def see(address: object) -> web.Response:
    return web.Response(status=303, headers={"Location": str(address)})
