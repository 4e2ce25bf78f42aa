"""Web and database addresses, from the forms that people and hosts give."""

import re
from importlib.util import find_spec
from urllib.parse import urlsplit

GITHUB_API = "https://api.github.com"
# github.com and ghe.com serve the API from a subdomain; Enterprise Server serves it from a path.
_CLOUD = re.compile(r"(https?://)(?:api\.|www\.)?(github\.com|[^./]+\.ghe\.com)(?:/.*)?", re.IGNORECASE)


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
