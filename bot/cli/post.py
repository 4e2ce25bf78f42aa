"""`digestbot post` and the step of action.yml: one repository's digests, posted with a token and no App."""

import asyncio
import json
import logging
import os
import sys
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, cast

from bot import logs
from bot.app.commands.replay import replay_waiting
from bot.app.digests.make import why_no_model
from bot.app.digests.post import compose
from bot.app.due_messages import as_sentence, channels_for, explain
from bot.app.installation_config import SERIES, InstallationConfig, by_the_calendar
from bot.app.once import PERMISSIONS, Run, run_once
from bot.app.plan import asked_for
from bot.app.target import Obstacle, Target, explanation
from bot.channels import markers
from bot.cli.from_github import find_token
from bot.config.addresses import channel_name
from bot.config.digest_yml import Config, Medium
from bot.config.settings import Settings, load_settings
from bot.domain.github_records import Thread
from bot.domain.period import Month, Period, TagRange, parse_period
from bot.errors import InputError
from bot.github.client import Json
from bot.render.markdown_escaping import escape
from bot.store import editions, gaps, posts
from bot.store.migrate import scratch_database
from bot.store.rows import Delivery, DigestId, Repo
from bot.writing.editor.failures import SENTENCES, Failure
from bot.writing.spans import counted

_COMMENTS: dict[str, Medium] = {"issue_comment": "issue", "discussion_comment": "discussion"}
_WORKFLOW = "github-actions[bot]"
_NO_FAILURE = ("too_few", "opted_out", "team_opted_out", "no_account", "withdrawn")


def posting_settings(**overrides: str | None) -> Settings:
    settings = load_settings(**overrides)
    logs.hide_secrets(settings)
    # How each job ended is told in the command's own words.
    logging.getLogger("bot.app").addHandler(logging.NullHandler())
    return settings


@dataclass
class Posting:
    dry_run: bool = False
    overwrite: bool = False
    if_missing: bool = False
    resend: Collection[str] = ()
    hub: bool = False
    urls: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    first_text: str = ""
    """Of the first post that was written in the repository itself."""
    status: int = 0
    """1 if a message failed."""

    async def run(self, settings: Settings, repository: str, typed_period: str | None) -> None:
        async with _opened(settings, repository) as (run, repo, config):
            period = _period(typed_period, config, run.now())
            if config.enabled and config.drafts and not self.dry_run:
                raise InputError("digest.yml asks for drafts, which need the App; --dry-run shows the digest")
            if settings.llm_model and why_no_model(settings, [repo]):
                self.remark("using the built-in writer: private work is sent to a model only with LLM_ALLOW_PRIVATE")
            await self._post_own(run, repo, config, period)
            if config.hub and not isinstance(period, TagRange) and (hub := await self._find_hub(run, repo)):
                await self._post_to_hub(run, hub, period)

    async def answer(self, settings: Settings, repository: str, medium: Medium, thread: Json) -> None:
        """Carries out the comments on one post. The key comes from a text that anyone can write, so it is checked."""
        if not (key := markers.key_of(thread.get("body") or "")):
            self.remark("nothing to do: the comment is not on a digest")
            return
        async with _opened(settings, repository) as (run, repo, config):
            digest = DigestId.parse(key, repo.installation_id)
            is_here = digest and digest.repository_id in (None, repo.id)
            target = await run.adopt(digest, repo, medium) if digest and is_here else None
            if not (target and target.post.node_id == thread["node_id"]):
                self.remark("nothing to do: the comment is not on a digest that this token posted")
            elif not await run.hear(target):
                self.remark("nothing to do: no command from someone with write access awaits an answer")
            else:
                if target.id.repository_id:
                    await run.read_period(repo, target.id.period, config.zone)
                    await run.recall(repo)
                else:
                    await run.find_all(target.installed.login)
                    await run.read_for_hub(repo, target.id.period)
                await run.answer(target)
                self._tell(str(target.post.url))

    def remark(self, text: str) -> None:
        self.remarks.append(text)
        print(f"digestbot: {text}", file=sys.stderr)

    async def _post_own(self, run: Run, repo: Repo, config: Config, period: Period) -> None:
        db, installed = run.db, await run.installed(repo)
        digests = await db.read(asked_for, installed, repo, period)
        needs_history = not config.hub and installed.has_own(repo, "contributor")
        if not (digests or needs_history):
            self.remark(f"nothing to post: digest.yml asks for no digests in {repo.name}")
            return
        posted = await run.posted(repo, period, config) if self.if_missing else {}
        if needs_history or self.resend or not all(_is_done(installed, repo, each, posted) for each in digests):
            await run.read_period(repo, period, config.zone)
            await run.recall(repo)
            digests = await db.read(asked_for, installed, repo, period)
        for gap in (unread := await db.read(gaps.described, installed.id, repo.id)):
            self.remark(gap)
        if await self._post_each(run, repo, repo, digests, posted):
            return
        if unread:
            raise InputError(f"nothing is posted, because the work of {period.phrase} could not be read. {PERMISSIONS}")
        self.remark(f"nothing to post: no work by people landed in {repo.name} in {period.phrase}")

    async def _find_hub(self, run: Run, repo: Repo) -> Repo | None:
        installed = await run.installed(repo)
        config = installed.defaults
        if not (config.enabled and (set(config.digests) - {"repository"} or installed.teams())):
            return None
        if not self.hub:
            cause = "--hub posts them"
        elif not installed.hub and await run.identity.login() == _WORKFLOW:
            cause = "a workflow's own token cannot post there"
        else:
            await run.find_all(installed.login)
            if hub := (await run.installed(repo)).hub:
                return hub
            cause = "it does not exist, or the token may not read it"
        self.remark(f"digests for the hub are left out: {cause}")
        return None

    async def _post_to_hub(self, run: Run, hub: Repo, period: Period) -> None:
        db, installed = run.db, await run.installed(hub)
        posted = await run.posted(hub, period, installed.defaults) if self.if_missing else {}
        digests = [DigestId("organization", period, installed.id)]  # it is posted last, so it stands for them all
        if self.resend or not all(map(_is_final, posted.values())) or not _is_done(installed, None, digests[0], posted):
            await run.read_for_hub(hub, period)
            digests = await db.read(asked_for, installed, None, period)
        if incomplete := await db.read(gaps.repositories_with, installed.id):  # a public log must not name them
            self.remark(f"the work of {counted(len(incomplete), 'repository', 'repositories')} is read only in part")
        await self._post_each(run, hub, None, digests, posted)

    async def _post_each(
        self, run: Run, place: Repo, repo: Repo | None, digests: Sequence[DigestId], posted: Mapping[str, Thread]
    ) -> bool:
        """Returns whether there was work to tell of."""
        installed = await run.installed(place)
        await run.db.write(posts.add_digests, installed.id, [(each, False) for each in digests], run.now())
        found = False
        for digest in digests:
            if (thread := posted.get(key := str(digest))) and _is_final(thread):
                self._tell(thread.url)
                found = True
                if self.resend or not _is_done(installed, repo, digest, posted):
                    await self._send_only(run, digest, place, (installed.config(repo) or installed.defaults).post_as)
            else:
                found |= await (_show(run, key) if self.dry_run else self._post(run, installed.id, key))
        return found

    async def _post(self, run: Run, installation: int, key: str) -> bool:
        target = await run.publish(installation, key, overwrite=self.overwrite)
        post = target.post
        if post.reason == "quiet":
            return False
        if post.reason in _NO_FAILURE:
            self.remark(f"a digest is not posted. {explanation(post)}")
            return True
        if post.reason == "edited":
            self.remark(f"{post.url} was edited by hand and is left as it is; --overwrite replaces it")
        elif post.reason or post.missing_since or post.state != "posted":
            problem = explanation(post) or "the post was deleted meanwhile; run again"
            raise InputError(f"{problem} {PERMISSIONS}" if post.reason == "refused" else problem)
        elif target.repo and not self.urls:
            self.first_text = (await compose(run, target)).pages[0]
        if failure := (await run.db.read(editions.get, installation, key)).failure:
            self.remark(f"the built-in writer stood in: {SENTENCES[cast(Failure, failure)]}")
        self._tell(str(post.url))
        await self._send(run, target)
        return True

    async def _send_only(self, run: Run, digest: DigestId, place: Repo, medium: Medium) -> None:
        """The editor's text is not kept, and is not paid for again, so the message has the built-in words."""
        run = replace(run, settings=run.settings.model_copy(update={"llm_model": None}))
        if not self.dry_run and (target := await run.adopt(digest, place, medium)):
            await replay_waiting(run.session(place.installation_id), target)
            await self._send(run, target)

    async def _send(self, run: Run, target: Target) -> None:
        for delivery in await run.send(target, self.resend):
            self.remark(_outcome(delivery))
            self.status |= delivery.state not in ("sent", "skipped") or delivery.reason == "no_channel"

    def _tell(self, url: str) -> None:
        self.urls.append(url)
        print(url, flush=True)


@asynccontextmanager
async def _opened(settings: Settings, repository: str) -> AsyncIterator[tuple[Run, Repo, Config]]:
    if not (token := find_token(settings)):
        raise InputError("GITHUB_TOKEN must be set, or `gh` logged in, to read the repository and to post")
    with scratch_database() as database:
        async with run_once(settings, token, database) as run:
            repo = await run.find(repository)
            installed = await run.installed(repo)
            if not (config := installed.config(repo)):
                where = f"{installed.login}/.github" if installed.config_error() else repo.name
                raise InputError(f"digest.yml in {where} is invalid: {installed.config_error(repo)}")
            yield run, repo, config


def _is_final(thread: Thread) -> bool:
    """Whether the editor has nothing more to do there."""
    return not (markers.has_tag(thread.body, "interim") and markers.is_untouched(thread.body))


def _is_done(installed: InstallationConfig, repo: Repo | None, digest: DigestId, posted: Mapping[str, Thread]) -> bool:
    thread = posted.get(str(digest))
    channels = channels_for(installed, repo, digest.team)
    return bool(thread and _is_final(thread) and markers.sent_to(thread.body).issuperset(channels))


async def _show(run: Run, key: str) -> bool:
    """Also one that is too small to be posted. Returns whether there was work to tell of."""
    await run.db.write(posts.change, key, asked_for=True)
    target = await run.target(key)
    try:
        await replay_waiting(run.session(target.installed.id), target)
        if (composition := await compose(run, target)).awaited:
            await run.do("edit", target.installed.id, key)
            composition = await compose(run, target)
    except Obstacle as obstacle:
        if obstacle.reason not in (*_NO_FAILURE, "quiet"):
            raise InputError(str(obstacle)) from None
        return obstacle.reason != "quiet"
    print(f"# {composition.title}\n", *composition.pages, sep="\n", flush=True)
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


def post(repository: str, typed: str | None, resend: Sequence[str], **flags: Any) -> None:
    posting = Posting(resend=list(map(channel_name, resend)), **flags)
    asyncio.run(posting.run(posting_settings(), repository, typed))
    sys.exit(posting.status)


def action() -> None:
    """What a comment says is read from GitHub, and never passes a shell."""
    if not (repository := os.environ.get("GITHUB_REPOSITORY")):
        raise InputError("this is the step of a GitHub workflow; elsewhere, use `digestbot post`")
    event = os.environ.get("GITHUB_EVENT_NAME", "")
    settings = posting_settings(github_token=_input("TOKEN"), llm_model=_input("MODEL"), llm_api_key=_input("API_KEY"))
    posting = Posting(if_missing=event == "schedule", hub=True)
    try:
        if medium := _COMMENTS.get(event):
            thread = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes()).get(medium) or {}
            asyncio.run(posting.answer(settings, repository, medium, thread))
        else:
            asyncio.run(posting.run(settings, repository, _input("PERIOD")))
    except InputError as error:
        posting.remarks.append(str(error))
        raise
    finally:
        _append("GITHUB_OUTPUT", f"url={next(iter(posting.urls), '')}\n")
        lines = [*(f"- {url}" for url in posting.urls), *(f"- {escape(text)}" for text in posting.remarks)]
        _append("GITHUB_STEP_SUMMARY", "\n".join(["## Digestbot", "", *lines, "", posting.first_text, ""]))
    sys.exit(posting.status)


def _input(name: str) -> str | None:
    return os.environ.get(f"INPUT_{name}", "").strip() or None


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as file:
            file.write(text)
