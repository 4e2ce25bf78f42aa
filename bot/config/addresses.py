"""Addresses of GitHub, the database, channels and the mail server. They may be secrets, so no error quotes one."""

import re
from email.errors import HeaderParseError
from email.headerregistry import Address
from email.policy import SMTP
from importlib.util import find_spec
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, SecretStr, StringConstraints
from yarl import URL

GITHUB_API = "https://api.github.com"
# github.com and ghe.com serve the API from a subdomain; Enterprise Server serves it from a path.
_CLOUD = re.compile(r"(https?://)(?:api\.|www\.)?(github\.com|[^./]+\.ghe\.com)(?:/.*)?", re.IGNORECASE)
_MAILTO = "mailto:"
SMTP_PORTS = {"smtp": 587, "smtps": 465}


def web_address(text: str) -> str:
    """The address without a trailing slash. The error leaves it out, since it may hold a password."""
    try:
        parts = urlsplit(text)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"[\s?#]", text):
        raise ValueError("must be an address like https://host/path, without spaces or a query")
    return text.rstrip("/")


def public_address(text: str) -> str:
    return web_address(text).removesuffix("/webhook")


def api_address(text: str) -> str:
    address = web_address(text)
    return api_of(address) if _CLOUD.fullmatch(address) else address


def api_of(server_url: str) -> str:
    if cloud := _CLOUD.fullmatch(server_url):
        return f"https://api.{cloud[2].lower()}"
    return f"{server_url.removesuffix('/api/v3')}/api/v3"


def server_of(api_url: str) -> str:
    if cloud := _CLOUD.fullmatch(api_url):
        return f"https://{cloud[2].lower()}"
    return api_url.removesuffix("/api/v3")


def graphql_of(api_url: str) -> str:
    return f"{api_url.removesuffix('/v3')}/graphql"


def enterprise_addresses(typed: str) -> dict[str, str]:
    """The three settings, from a host name or the address of any page on it."""
    typed = typed.strip().partition("?")[0]
    parts = urlsplit(web_address(typed if "://" in typed else f"https://{typed}"))
    api = api_of(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}")
    return {"github_api_url": api, "github_graphql_url": graphql_of(api), "github_server_url": server_of(api)}


def database_address(text: str) -> str:
    """The SQLAlchemy form, with the driver that the postgres extra installs."""
    from sqlalchemy import exc, make_url  # slow to import, and most commands are given no DATABASE_URL

    address = re.sub(r"^postgres(ql)?(\+\w+)?://", "postgresql+psycopg://", text, flags=re.IGNORECASE)
    try:
        url = make_url(address)
    except (exc.ArgumentError, ValueError):
        url = None
    if url is None or url.drivername not in ("sqlite", "postgresql+psycopg"):
        raise ValueError("must look like postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH")
    if url.drivername == "sqlite" and url.database in (None, "", ":memory:"):
        raise ValueError("must name a file, like sqlite:///digestbot.db: a database in memory forgets what was posted")
    if url.drivername != "sqlite" and not find_spec("procrastinate"):
        raise ValueError('names PostgreSQL, which needs the extra: run pip install ".[postgres]" in the checkout')
    return address


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_local(address: str) -> bool:
    host = URL(address).host or ""
    return is_loopback(host) or host in ("0.0.0.0", "::")


def channel_name(typed: str) -> str:
    """`send: [team-a]` means CHANNELS__TEAM_A__URL, since a shell allows no hyphen in a name."""
    return typed.lower().replace("-", "_")


def mail_server(address: SecretStr) -> SecretStr:
    url = _url(address.get_secret_value())
    if not url.host or url.scheme not in SMTP_PORTS or url.path_qs.strip("/") or url.fragment:
        raise ValueError(
            "must look like smtp://USER:PASSWORD@HOST:587 or smtps://…, with / ? # in a password as %2F %3F %23"
        )
    return address


def mail_sender(text: str) -> str:
    if len(_mailboxes(text)) != 1:
        raise ValueError("must be one address, like digests@example.org or Digests <digests@example.org>")
    return text


def _channel_address(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    if text.lower().startswith(_MAILTO):
        if "?" in text or not _recipients(text):
            raise ValueError("must list addresses, like mailto:a@example.org,b@example.org")
        return SecretStr(text)
    url = _url(text)
    if not url.host or url.scheme not in ("http", "https"):
        raise ValueError("must be a Slack incoming webhook (https://…) or mailto:a@example.org")
    if url.scheme == "http" and not is_loopback(url.host):
        raise ValueError("must begin with https://, since http is allowed only on this machine")
    return SecretStr(text)


class Channel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True)

    url: Annotated[SecretStr, AfterValidator(_channel_address)]
    owner: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    private: bool = False

    @property
    def recipients(self) -> list[str]:
        """Empty for a Slack channel."""
        text = self.url.get_secret_value()
        return _recipients(text) if text.lower().startswith(_MAILTO) else []


def _recipients(mailto: str) -> list[str]:
    return list(dict.fromkeys(each.addr_spec for each in _mailboxes(unquote(mailto[len(_MAILTO) :]))))


def _mailboxes(text: str) -> tuple[Address, ...]:
    """None unless all are valid."""
    try:
        header = SMTP.header_factory("To", text)
    except (HeaderParseError, ValueError, IndexError, AttributeError):  # the parser raises all four on broken input
        return ()
    found: tuple[Address, ...] = header.addresses
    is_valid = text.isprintable() and all(each.domain and each.addr_spec.isascii() for each in found)
    return found if is_valid and not header.defects else ()


def _url(text: str) -> URL:
    try:
        return URL(text)
    except ValueError:
        return URL()
