"""`digestbot post`: one repository's digests, posted with a token and no App."""

import asyncio
import logging
import sys
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import typer

from bot import logs
from bot.app.digests.post import compose
from bot.app.due_messages import as_sentence, explain
from bot.app.installation_config import InstallationConfig
from bot.app.once import PERMISSIONS, Run, run_once
from bot.app.plan import asked_for
from bot.app.schedules import SERIES, by_the_calendar
from bot.app.target import explanation, locate
from bot.cli.options import period_text
from bot.config.addresses import channel_name
from bot.config.digest_yml import Config
from bot.config.settings import Settings, load_settings
from bot.domain.period import Month, Period
from bot.domain.period_text import parse_period
from bot.errors import InputError
from bot.store import gaps, posts, repositories
from bot.store.deliveries import Delivery
from bot.store.migrate import scratch_database
from bot.store.repositories import Repo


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
    # How each job ended is told in the command's own words.
    for name in ("bot.app.run_job", "bot.app.deliver.send_job"):
        logging.getLogger(name).addHandler(logging.NullHandler())
    posting = _Posting(dry_run, overwrite, if_missing, [channel_name(name) for name in resend or ()])
    asyncio.run(posting.run(settings, repository, typed))
    if not posting.all_sent:
        raise typer.Exit(1)


@dataclass
class _Posting:
    dry_run: bool
    overwrite: bool
    if_missing: bool
    resend: Collection[str]
    all_sent: bool = True

    async def run(self, settings: Settings, repository: str, typed_period: str | None) -> None:
        if not settings.github_token:
            raise InputError("GITHUB_TOKEN must be set, to read the repository and to post")
        with scratch_database() as database:
            async with run_once(settings, settings.github_token.get_secret_value(), database) as run:
                facts = await run.find(repository)
                installed = await run.add(facts.name.partition("/")[0], [facts])
                repo = await database.read(repositories.require, facts.id)
                if not (config := installed.config(repo)):
                    where = f"{installed.installation.login}/.github" if installed.config_error() else repo.name
                    raise InputError(f"digest.yml in {where} is invalid: {installed.config_error(repo)}")
                await self._post_all(run, installed, repo, config, _period(typed_period, config, run.runtime.now()))

    async def _post_all(
        self, run: Run, installed: InstallationConfig, repo: Repo, config: Config, period: Period
    ) -> None:
        db = run.runtime.db
        if config.enabled and config.hub and (set(config.digests) - {"repository"} or installed.teams()):
            _remark("digests for the hub are left out: they need the App")
        digests = await db.read(asked_for, installed, repo, period)
        needs_history = not config.hub and installed.has_own(repo, "contributor")
        if not (digests or needs_history):
            _remark(f"nothing to post: digest.yml asks for no digests in {repo.name}")
            return
        if config.drafts and not self.dry_run:
            raise InputError("digest.yml asks for drafts, which need the App; --dry-run shows the digest")
        done = await run.delivered(installed, repo, period, config) if self.if_missing and not self.resend else {}
        if needs_history or any(str(digest) not in done for digest in digests):
            await run.read_period(repo.id, period)
            digests = await db.read(asked_for, installed, repo, period)
        for gap in (unread := await db.read(gaps.described, installed.id)):
            _remark(gap)
        found = False
        for key in await db.write(
            posts.add_digests, installed.id, [(each, False) for each in digests], run.runtime.now()
        ):
            if key in done:
                print(done[key], flush=True)
            found |= key in done or await (_show(run, key) if self.dry_run else self._post(run, installed.id, key))
        if not found and unread:
            raise InputError(f"nothing is posted, because the work of {period.phrase} could not be read. {PERMISSIONS}")
        if not found:
            _remark(f"nothing to post: no work by people landed in {repo.name} in {period.phrase}")

    async def _post(self, run: Run, installation: int, key: str) -> bool:
        """Returns whether there was work to tell of."""
        target = await run.publish(installation, key, overwrite=self.overwrite)
        post = target.post
        if post.reason == "quiet":
            return False
        if post.reason == "too_few":
            _remark(f"a digest is not posted. {explanation(post)}")
            return True
        if post.reason == "edited":
            _remark(f"{post.url} was edited by hand and is left as it is; --overwrite replaces it")
        elif post.reason or post.missing_since or post.state != "posted":
            problem = explanation(post) or "the post was deleted meanwhile; run again"
            raise InputError(f"{problem} {PERMISSIONS}" if post.reason == "refused" else problem)
        print(post.url, flush=True)
        for delivery in await run.send(target, self.resend):
            _remark(_outcome(delivery))
            self.all_sent &= delivery.state in ("sent", "skipped") and delivery.reason != "no_channel"
        return True


async def _show(run: Run, key: str) -> bool:
    """Returns whether there was work to tell of."""
    runtime = run.runtime
    target = await runtime.db.read(locate, key)
    assert target
    composition = await compose(runtime, target)
    if composition.coverage.is_quiet:
        return False
    if composition.awaited:
        await run.do("edit", target.installed.id, key)
        composition = await compose(runtime, target)
    print(f"# {composition.text.title}\n", *composition.text.pages, sep="\n", flush=True)
    return True


def _period(typed: str | None, config: Config, now: datetime) -> Period:
    """By default last month, unless only other periods are scheduled."""
    scheduled = by_the_calendar(config.schedule)
    series = SERIES[scheduled[0]] if scheduled and "monthly" not in scheduled else Month
    today = now.astimezone(config.zone).date()
    period = series.containing(today) - 1 if typed is None else parse_period(typed, today)
    if period.end(config.zone) > now:
        raise InputError(f"{period.label} is not over yet")
    return period


def _outcome(delivery: Delivery) -> str:
    name = delivery.channel
    if delivery.state == "sent":
        return f"sent to {name}, but {delivery.error}" if delivery.error else f"sent to {name}"
    if delivery.reason:
        return f"not sent to {name}. {explain(delivery.reason, name)}"
    error = as_sentence(delivery.error or "")
    if delivery.state == "unclear":
        return f"it may not have reached {name}. {error} Look there; if it is missing, run again with --resend {name}"
    return f"not sent to {name}. {error} The next run tries again"


def _remark(text: str) -> None:
    print(f"digestbot: {text}", file=sys.stderr)
