"""Checking each channel, and sending a test only to those that were asked for."""

from collections.abc import AsyncIterator, Collection

from bot.app.admin.doctor_findings import Finding
from bot.app.send.due_deliveries import as_sentence, setting_of
from bot.channels.send_failures import SendFailure
from bot.channels.senders import sender_for
from bot.config.addresses import Channel
from bot.config.settings import Settings
from bot.render.document import Document, Run
from bot.writing.spans import counted

_TEST = Document("Test from Digestbot", lead=((Run("Digests can reach this channel. Its operator sent this test."),),))


async def check_channels(settings: Settings, tested: Collection[str]) -> AsyncIterator[Finding]:
    for name, channel in settings.channels.items():
        yield await _check(settings, name, channel, sends_test=name in tested)
    if settings.smtp_url and not any(channel.recipients for channel in settings.channels.values()):
        yield Finding("warning", "Mail", "SMTP_URL does nothing, since no CHANNELS__NAME__URL is a mailto: address.")


async def _check(settings: Settings, name: str, channel: Channel, *, sends_test: bool) -> Finding:
    topic = f"Channel {name}"
    sender = sender_for(channel, settings)
    fix = f"Check {setting_of(name)}__URL{', SMTP_URL and MAIL_FROM' if channel.recipients else ''}."
    try:
        refused = await (sender.send(_TEST) if sends_test else sender.check())
    except SendFailure as failure:
        return Finding("FAILED", topic, as_sentence(str(failure)), fix)
    if refused:
        return Finding("FAILED", topic, as_sentence(refused), fix)
    what = f"E-mail to {counted(len(channel.recipients), 'recipient')}" if channel.recipients else "Slack"
    work = "all work" if channel.private else "public work"
    outcome = "A test was sent." if sends_test else "It answers; nothing was sent."
    return Finding("ok", topic, f"{what}, for {work} of {channel.owner}. {outcome}")
