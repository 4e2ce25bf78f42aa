import asyncio
import sys

import typer

from bot import logs
from bot.app.admin.post_without_app import Order, run_once
from bot.cli.options import period_text
from bot.config.addresses import channel_name
from bot.config.settings import Settings, load_settings


def post(
    repository: str,
    period: str | None,
    month: str | None,
    dry_run: bool,
    overwrite: bool,
    if_missing: bool,
    resend: list[str] | None,
) -> None:
    typed = period_text(period, month)
    settings = load_settings()
    logs.hide_secrets(settings)
    order = Order(repository, typed, dry_run, overwrite, if_missing, [channel_name(name) for name in resend or ()])
    if not asyncio.run(_post(settings, order)):
        raise typer.Exit(1)


async def _post(settings: Settings, order: Order) -> bool:
    """Returns whether every message was sent."""
    all_sent = True
    async for outcome in run_once(settings, order):
        all_sent = all_sent and not outcome.failed
        if outcome.remark:
            print(f"digestbot: {outcome.remark}", file=sys.stderr)
        if outcome.result:
            print(outcome.result, flush=True)
    return all_sent
