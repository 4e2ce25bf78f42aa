import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator

import typer

from bot import logs
from bot.app.admin.doctor_channels import check_channels
from bot.app.admin.doctor_deployment import examine
from bot.app.admin.doctor_findings import Finding
from bot.app.admin.terminal import show, some_of
from bot.config.addresses import channel_name
from bot.config.settings import load_settings
from bot.errors import InputError
from bot.web.registration import webhook_address
from bot.writing.spans import counted


def doctor(send_test: list[str] | None) -> None:
    # What the jobs would log is among the findings.
    logging.getLogger("bot").addHandler(logging.NullHandler())
    verdicts = asyncio.run(_report({channel_name(name) for name in send_test or ()}))
    print(f"\n{counted(verdicts['FAILED'], 'failure')}, {counted(verdicts['warning'], 'warning')}")
    raise typer.Exit(1 if verdicts["FAILED"] else 0)


async def _report(tested: set[str]) -> Counter[str]:
    verdicts = Counter[str]()
    async for finding in _findings(tested):
        verdicts[finding.verdict] += 1
        show([f"{finding.verdict:<8} {finding.topic}: {finding.text}"])
        show([f"{'':<8} Fix: {finding.fix}"] if finding.fix else [])
    return verdicts


async def _findings(tested: set[str]) -> AsyncIterator[Finding]:
    try:
        settings = load_settings()
    except InputError as error:
        yield Finding("FAILED", "Settings", str(error), "Correct that in the environment or in .env.")
        return
    logs.hide_secrets(settings)
    if unknown := tested - settings.channels.keys():
        raise InputError(
            f"there is no channel {min(unknown)}; the settings name {some_of([*settings.channels]) or 'none'}"
        )
    async for finding in check_channels(settings, tested):
        yield finding
    async for finding in examine(settings, webhook_address(settings)):
        yield finding
