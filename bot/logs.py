"""Logs on standard error, as text or JSON, with the ids of the work in hand and never a secret."""

import json
import logging
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from urllib.parse import unquote

from pydantic import SecretStr
from yarl import URL

from bot.config.settings import Settings

REDACTED = "[redacted]"

_SECRET_SHAPES = re.compile(
    "|".join(
        (
            r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)",
            r"gh[oprsu]_[\w.-]{8,}|github_pat_\w+",
            r"(?<![\w-])eyJ[\w-]{6,}\.[\w.-]*",
            r"(?<=[?&]token=)[^\s&\"']+|(?<=[?&]code=)[^\s&\"']+|(?<=[?&]state=)[^\s&\"']+",
            r"(?<=/app-manifests/)[^\s/]+",  # until it is used, this code buys the private key
            r"(?<=password=)[^\s&]+|(?<=[Bb]earer )[\w.~+/=-]{8,}",
        )
    )
)
_URL_PASSWORD = re.compile(r"(://[^\s:/@]*:)([^\s/]{1,256})(?=@)")
# These report each query, tick or request; they are heard at DEBUG alone.
_CHATTY = ("alembic", "apscheduler", "procrastinate", "aiohttp.access")
_NEVER_DEBUG = ("markdown_it", "filelock", "asyncio", "tzlocal")

_context: ContextVar[Mapping[str, object] | None] = ContextVar("log_context", default=None)
_secrets: set[str] = set()


@contextmanager
def context(**ids: object) -> Iterator[None]:
    """Adds these to every line logged inside, in this task and in those that it starts."""
    token = _context.set({**(_context.get() or {}), **{name: id for name, id in ids.items() if id is not None}})
    try:
        yield
    finally:
        _context.reset(token)


def configure(settings: Settings) -> None:
    """May be called again with new settings; the old ones' secrets stay hidden."""
    hide_secrets(settings)
    root = logging.getLogger()
    root.handlers = [handler for handler in root.handlers if not isinstance(handler.formatter, _Formatter)]
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(as_json=settings.log_format == "json"))
    root.addHandler(handler)
    root.setLevel(settings.log_level)
    chatty_level = logging.INFO if root.level == logging.DEBUG else max(root.level, logging.WARNING)
    for name in _CHATTY:
        logging.getLogger(name).setLevel(chatty_level)
    for name in _NEVER_DEBUG:
        logging.getLogger(name).setLevel(max(root.level, logging.INFO))
    logging.captureWarnings(True)
    sys.excepthook = lambda *error: logging.getLogger("bot").critical("stopped by an unexpected error", exc_info=error)


def hide_secrets(settings: Settings) -> None:
    values = [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]
    if password := _URL_PASSWORD.search(settings.database_url):
        values += [password[2], unquote(password[2])]
    if settings.smtp_url:
        values.append(URL(settings.smtp_url.get_secret_value()).password or "")
    for channel in settings.channels.values():
        values += [channel.url.get_secret_value(), *channel.recipients]
    # Line by line, so that part of a key is hidden too. Hiding a very short word would show which it is.
    _secrets.update(line for value in values for line in value.splitlines() if len(line) >= 4 and "-----" not in line)


def redact(text: str) -> str:
    text = _URL_PASSWORD.sub(rf"\1{REDACTED}", _SECRET_SHAPES.sub(REDACTED, text))
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, REDACTED)
    return text


class _Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        message = redact(_message(record))
        ids = {name: id if isinstance(id, int) else redact(str(id)) for name, id in (_context.get() or {}).items()}
        trace = redact(self.formatException(record.exc_info)) if record.exc_info else ""
        if self._as_json:
            entry = {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message}
            return json.dumps(entry | ids | ({"exception": trace} if trace else {}))
        line = f"{time} {record.levelname:<7} {record.name}: {message}" + "".join(f" {k}={v}" for k, v in ids.items())
        # Messages quote titles and comments, which must not be able to pass for a log line or steer a terminal.
        lines = f"{line}\n{trace}".rstrip().split("\n")
        return "\n    ".join(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", part) for part in lines)


def _message(record: logging.LogRecord) -> str:
    try:
        return record.getMessage()
    except (TypeError, ValueError):  # left to itself, logging would print the arguments unredacted
        return f"{record.msg} {record.args}"


def first_line(error: BaseException) -> str:
    return redact(str(error).partition("\n")[0] or type(error).__name__)[:500]
