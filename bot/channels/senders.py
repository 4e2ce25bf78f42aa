"""From a channel's settings to what sends there."""

from typing import Protocol

from bot.channels.mail import Mail
from bot.channels.slack import Slack
from bot.config.addresses import Channel, MailServer
from bot.config.settings import Settings
from bot.render.document import Document

_ATTEMPTS_FOR_ALL_RECIPIENTS = 8


class Sender(Protocol):
    """Both raise a SendFailure, or return which recipients were refused while others were not."""

    async def send(self, document: Document) -> str | None: ...

    async def check(self) -> str | None: ...


def sender_for(channel: Channel, settings: Settings, failures: int = 0) -> Sender:
    """`failures` counts the earlier attempts at this message."""
    if not channel.recipients:
        return Slack(channel.url)
    assert settings.smtp_url and settings.mail_from
    waits_for_all = failures < _ATTEMPTS_FOR_ALL_RECIPIENTS
    return Mail(MailServer.parse(settings.smtp_url), settings.mail_from, channel.recipients, waits_for_all)
