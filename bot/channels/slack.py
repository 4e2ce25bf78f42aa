"""Sending to a Slack incoming webhook."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any

import aiohttp
from pydantic import SecretStr

from bot.channels.send_failures import NotNow, Rejected, SendFailure, Unclear
from bot.network import proxy_for, why_unreachable
from bot.render.document import Document
from bot.render.messages import slack_message

TIMEOUT = aiohttp.ClientTimeout(total=60, connect=20)
_LONGEST_ANSWER = 200
_LONGEST_RETRY_AFTER = 24 * 3600
# These say that the message was not taken. Any other 5xx may come after it was shown.
_TEMPORARY = (408, 429, 503)
_NOTHING_WAS_SENT = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError)
_EMPTY_MESSAGE = ("no_text", "invalid_payload", "missing_text_or_fallback_or_attachments")


@dataclass(frozen=True)
class _Answer:
    status: int
    code: str
    retry_after: float

    def failure(self) -> SendFailure:
        text = f"Slack answered {self.status} {self.code}".strip()
        if self.status in _TEMPORARY:
            return NotNow(text, self.retry_after)
        return Unclear(text) if self.status >= HTTPStatus.INTERNAL_SERVER_ERROR else Rejected(text)


@dataclass(frozen=True)
class Slack:
    webhook: SecretStr

    async def send(self, document: Document) -> None:
        answer = await self._post(slack_message(document))
        if answer.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise answer.failure()

    async def check(self) -> None:
        """A live webhook complains of an empty message, and shows nothing. A revoked one says that instead."""
        answer = await self._post({})
        if answer.status >= HTTPStatus.MULTIPLE_CHOICES and answer.code not in _EMPTY_MESSAGE:
            raise answer.failure()

    async def _post(self, message: Mapping[str, Any]) -> _Answer:
        url = self.webhook.get_secret_value()
        try:
            # A connection of its own: on a reused one that has gone stale, a failure would be unclear.
            async with (
                aiohttp.ClientSession(timeout=TIMEOUT) as session,
                session.post(url, json=message, proxy=proxy_for(url), allow_redirects=False) as response,
            ):
                return _Answer(response.status, await _error_code(response), _retry_after(response))
        except _NOTHING_WAS_SENT as error:
            raise NotNow(why_unreachable(url, error)) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unclear(f"Slack's answer did not arrive ({type(error).__name__})") from None


async def _error_code(response: aiohttp.ClientResponse) -> str:
    """A word such as `no_service`. Anything longer could repeat the address."""
    with suppress(aiohttp.ClientError, TimeoutError):
        if code := re.fullmatch(rb"[a-z_]+", (await response.content.read(_LONGEST_ANSWER)).strip()):
            return code[0].decode()
    return ""


def _retry_after(response: aiohttp.ClientResponse) -> float:
    value = response.headers.get("Retry-After", "")
    try:
        seconds = (
            float(value) if value.isdigit() else (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
        )
    except (ValueError, TypeError):
        return 0
    return min(seconds, _LONGEST_RETRY_AFTER)
