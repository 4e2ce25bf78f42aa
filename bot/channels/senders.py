"""Sending to Slack and by e-mail. Neither can be asked afterwards what arrived.

The texts of failures are shown to operators and in notices, so they hold no address and no password.
"""

import asyncio
import re
import ssl
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import format_datetime, make_msgid, parseaddr
from http import HTTPStatus
from typing import Any

import aiohttp
from aiosmtplib import SMTP, SMTPAuthenticationError, SMTPException, SMTPRecipientRefused, SMTPResponseException
from pydantic import SecretStr
from yarl import URL

from bot.config.addresses import SMTP_PORTS, Channel, is_loopback
from bot.config.settings import Settings
from bot.network import proxy_for, retry_after, why_unreachable
from bot.render.document import Document
from bot.render.messages import email_message, slack_message

_ATTEMPTS_FOR_ALL_RECIPIENTS = 8
_SLACK_TIMEOUT = aiohttp.ClientTimeout(total=60, connect=20)
_LONGEST_ANSWER = 200
_LONGEST_RETRY_AFTER = 24 * 3600
# These say that the message was not taken. Any other 5xx may come after it was shown.
_TEMPORARY = (408, 429, 503)
_NOTHING_WAS_SENT = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError)
_EMPTY_MESSAGE = ("no_text", "invalid_payload", "missing_text_or_fallback_or_attachments")
_MAIL_TIMEOUT = 60
_DATA_TIMEOUT = 600
"""As RFC 5321 asks: a server may check a message for minutes before it accepts it."""
_PERMANENT = 500
_ENHANCED_CODE = re.compile(r"[245]\.\d{1,3}\.\d{1,3}(?= |$)")
_MICROSOFT_REFUSES_PASSWORDS = ("5.7.30", "5.7.139")
_WAYS_ROUND_MICROSOFT = (
    ": Microsoft 365 no longer takes passwords for SMTP. Have an admin allow them for this mailbox, or point SMTP_URL "
    "at a relay connector, Azure Communication Services or another mail service"
)


class SendFailure(Exception):
    pass


class NotNow(SendFailure):
    """It did not arrive, and may later."""

    def __init__(self, text: str, retry_after: float = 0) -> None:
        super().__init__(text)
        self.retry_after = retry_after


class Rejected(SendFailure):
    """It did not arrive, and will not until someone changes something."""


class Unclear(SendFailure):
    """It may have arrived."""


def sender_for(channel: Channel, settings: Settings, failures: int = 0) -> "Slack | Mail":
    """`failures` counts the earlier attempts at this message.

    Sending and checking raise a SendFailure, or return which recipients were refused while others were not.
    """
    if not channel.recipients:
        return Slack(channel.url)
    assert settings.smtp_url and settings.mail_from
    waits_for_all = failures < _ATTEMPTS_FOR_ALL_RECIPIENTS
    return Mail(settings.smtp_url, settings.mail_from, channel.recipients, waits_for_all)


@dataclass(frozen=True)
class Slack:
    webhook: SecretStr

    async def send(self, document: Document) -> None:
        await self._post(slack_message(document))

    async def check(self) -> None:
        """A live webhook complains of an empty message, and shows nothing. A revoked one says that instead."""
        await self._post({}, _EMPTY_MESSAGE)

    async def _post(self, message: Mapping[str, Any], expected: Collection[str] = ()) -> None:
        url, said = self.webhook.get_secret_value(), b""
        try:
            # A connection of its own: on a reused one that has gone stale, a failure would be unclear.
            async with (
                aiohttp.ClientSession(timeout=_SLACK_TIMEOUT) as session,
                session.post(url, json=message, proxy=proxy_for(url), allow_redirects=False) as response,
            ):
                with suppress(aiohttp.ClientError, TimeoutError):
                    said = (await response.content.read(_LONGEST_ANSWER)).strip()
        except _NOTHING_WAS_SENT as error:
            raise NotNow(why_unreachable(url, error)) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unclear(f"Slack's answer did not arrive ({type(error).__name__})") from None
        # Only a word such as `no_service` is kept. Anything longer could repeat the address.
        code = said.decode() if re.fullmatch(rb"[a-z_]+", said) else ""
        text = f"Slack answered {response.status} {code}".strip()
        if response.status < HTTPStatus.MULTIPLE_CHOICES or code in expected:
            return
        if response.status in _TEMPORARY:
            raise NotNow(text, min(retry_after(response.headers) or 0, _LONGEST_RETRY_AFTER))
        raise Unclear(text) if response.status >= HTTPStatus.INTERNAL_SERVER_ERROR else Rejected(text)


@dataclass(frozen=True)
class Mail:
    server: SecretStr
    sender: str
    recipients: Sequence[str] = field(repr=False)
    waits_for_all: bool = True
    """Whether a recipient who is refused for now postpones the message, so that nobody gets it twice."""

    async def send(self, document: Document) -> str | None:
        """Returns which recipients were refused, if the others have the message."""
        content = await asyncio.to_thread(self._content, document)
        async with self._envelope() as (client, refused):
            try:
                await client.data(content, timeout=_DATA_TIMEOUT)
            except (SMTPException, OSError) as error:
                if isinstance(error, SMTPResponseException) and error.code > 0:
                    raise _failure("the message", error) from None
                raise Unclear("the mail server did not say whether it took the message") from None
        return refused

    async def check(self) -> str | None:
        """Goes as far as naming the recipients, and sends nothing."""
        async with self._envelope() as (_, refused):
            return refused

    def _content(self, document: Document) -> bytes:
        message = email_message(document)
        message["From"] = self.sender
        message["To"] = ", ".join(self.recipients)
        message["Date"] = format_datetime(datetime.now(UTC))
        message["Message-ID"] = make_msgid(domain=parseaddr(self.sender)[1].rpartition("@")[2])
        return message.as_bytes()

    @asynccontextmanager
    async def _envelope(self) -> AsyncIterator[tuple[SMTP, str | None]]:
        with closing(self._client()) as client:
            yield client, await self._address(client)
            with suppress(SMTPException, OSError):
                await client.quit()

    def _client(self) -> SMTP:
        server = URL(self.server.get_secret_value())
        # None means where it is offered. Elsewhere than on this machine, a server that does not offer it is refused.
        start_tls = None if is_loopback(server.host or "") else True
        return SMTP(
            hostname=server.host,
            port=server.explicit_port or SMTP_PORTS[server.scheme],
            username=server.user,
            password=server.password,
            use_tls=server.scheme == "smtps",
            start_tls=False if server.scheme == "smtps" else start_tls,
            timeout=_MAIL_TIMEOUT,
        )

    async def _address(self, client: SMTP) -> str | None:
        try:
            await client.connect()
            await client.mail(parseaddr(self.sender)[1])
            return await self._name_recipients(client)
        except SMTPAuthenticationError as error:
            raise _failure("the login in SMTP_URL", error) from None
        except SMTPResponseException as error:
            raise _failure("the connection or MAIL_FROM", error) from None
        except OSError as error:
            raise NotNow(_why_unreachable(error)) from None
        except SMTPException:
            raise Rejected("the mail server does not offer STARTTLS, or the login that SMTP_URL asks for") from None

    async def _name_recipients(self, client: SMTP) -> str | None:
        failures = []
        for position, recipient in enumerate(self.recipients, 1):
            try:
                await client.rcpt(recipient)
            except SMTPRecipientRefused as error:
                failures.append(_failure(f"recipient {position} of {len(self.recipients)}", error))
        text = "; ".join(map(str, failures))
        is_temporary = any(isinstance(failure, NotNow) for failure in failures)
        reaches_nobody = len(failures) == len(self.recipients)
        if is_temporary and (self.waits_for_all or reaches_nobody):
            raise NotNow(text)
        if reaches_nobody:
            raise Rejected(text)
        return text or None


def _failure(what: str, error: SMTPResponseException) -> SendFailure:
    """Only the codes are kept, since a server's words repeat addresses."""
    enhanced = _ENHANCED_CODE.match(error.message)
    text = f"the mail server refused {what} ({error.code}{f' {enhanced[0]}' if enhanced else ''})"
    if enhanced and enhanced[0] in _MICROSOFT_REFUSES_PASSWORDS:
        text += _WAYS_ROUND_MICROSOFT
    return Rejected(text) if error.code >= _PERMANENT else NotNow(text)


def _why_unreachable(error: OSError) -> str:
    if any(isinstance(each, ssl.SSLCertVerificationError) for each in (error, error.__cause__)):
        return "the mail server's TLS certificate is not trusted; set SSL_CERT_FILE to your CA bundle"
    return f"no answer from the mail server in SMTP_URL ({type(error).__name__})"
