"""Who may see the set-up page: the browser that opened the link which this process printed."""

import secrets

from aiohttp import web
from yarl import URL

_COOKIE = "digestbot_setup"


class Access:
    def __init__(self, *, open_: bool) -> None:
        self.token = secrets.token_urlsafe(24) if open_ else None
        self.state = secrets.token_urlsafe(24)
        """Ties a form, and GitHub's answer to it, to our own page. Unlike the token, GitHub gets to see it."""
        self._session = secrets.token_urlsafe(24)

    def admits(self, request: web.Request) -> bool:
        return _same(request.cookies.get(_COOKIE), self._session) or _same(request.query.get("token"), self.token)

    def is_state(self, given: object) -> bool:
        return _same(given, self.state)

    def remember(self, response: web.StreamResponse, page: URL) -> None:
        # Lax, since the browser has to bring it back from GitHub.
        response.set_cookie(
            _COOKIE, self._session, path=page.path, httponly=True, samesite="Lax", secure=page.scheme == "https"
        )

    def spend_token(self) -> None:
        self.token = None


def _same(given: object, secret: str | None) -> bool:
    return isinstance(given, str) and given.isascii() and secret is not None and secrets.compare_digest(given, secret)


def page_address(request: web.Request, public_url: str | None) -> URL:
    """The page as the browser knows it, which is where its cookie lives and where GitHub must send it back."""
    host = request.headers.get("X-Forwarded-Host", request.host).partition(",")[0].strip()
    if public_url and host.lower() == URL(public_url).host_port_subcomponent:
        return URL(public_url) / "setup"
    scheme = "https" if request.headers.get("X-Forwarded-Proto", "").startswith("https") else request.scheme
    return URL(f"{scheme}://{host}/setup")
