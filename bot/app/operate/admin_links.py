"""The links that open the admin page, and the other tokens that the page hands out. All of them expire."""

from datetime import datetime, timedelta
from typing import Literal

from cryptography.fernet import Fernet, InvalidToken
from sqlalchemy import Connection
from yarl import URL

from bot.config.settings import Settings
from bot.store import meta

Purpose = Literal["link", "first link", "session", "form"]
_KEY = "admin_key"


class Tokens:
    """Their key is in the database, so they outlast a restart and hold on every replica."""

    def __init__(self, connection: Connection) -> None:
        self._fernet = Fernet(meta.put_first(connection, _KEY, Fernet.generate_key().decode()))

    def issue(self, purpose: Purpose, now: datetime, content: str = "") -> str:
        token = self._fernet.encrypt_at_time(f"{purpose}:{content}".encode(), int(now.timestamp()))
        return token.decode().rstrip("=")  # terminals leave a closing = out of a link

    def content(self, purpose: Purpose, token: object, now: datetime) -> str | None:
        """None unless it was issued for this purpose and still holds."""
        if not isinstance(token, str) or not token.isascii():
            return None
        lifetime = int(timedelta(hours=1 if purpose == "link" else 24).total_seconds())
        padded = token + "=" * (-len(token) % 4)
        try:
            plain = self._fernet.decrypt_at_time(padded, lifetime, int(now.timestamp())).decode()
        except InvalidToken:
            return None
        stated, _, content = plain.partition(":")
        return content if stated == purpose else None

    def link(self, settings: Settings, now: datetime, port: int | None = None) -> str:
        """`port` is the bound one, if PORT is 0."""
        host = "localhost" if settings.host in ("0.0.0.0", "::") else settings.host
        base = settings.public_url or URL.build(scheme="http", host=host, port=port or settings.port)
        return f"{base}/setup?token={self.issue(link_for(settings), now)}"


def link_for(settings: Settings) -> Purpose:
    """The first link stands in the server's log, so it is good for registering only."""
    return "link" if settings.configured else "first link"
