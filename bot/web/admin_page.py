"""The admin's pages once the App exists. They read only the database, so GitHub cannot make them wait."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from aiohttp import web

from bot.app.digests.edit_job import load_editor
from bot.app.operate.doctor import Doctor, Finding
from bot.app.operate.forecast import forecast
from bot.app.operate.preview import ask_for_sample, preview, private_repositories, sample
from bot.app.operate.report import DigestStatus, Status
from bot.app.operate.retry import Retried, check_everything, look_for_installations, look_for_news
from bot.app.problems import channel_topic
from bot.config.addresses import web_address
from bot.config.credentials import SavedModel
from bot.errors import InputError
from bot.groups import grouped
from bot.history.identities import folded
from bot.store import jobs
from bot.web.pages import Page, render, see, whole_page
from bot.writing.editor.failures import SENTENCES, Failure, ModelError

_LONGEST_CHECK = 120
_LONGEST_NAME = 300
_CHECK_AGAIN_AFTER = timedelta(seconds=30)
KINDS = {"organization": "Organisation", "team": "Teams", "repository": "Repositories", "contributor": "Contributors"}
STATES = ("failed", "due", "posted", "skipped", "gone")
_ROWS_OF_EACH_KIND = 12
_ROWS_OF_ONE_KIND = 100
_LONGEST_SEARCH = 100
_PROVIDERS = {
    "anthropic": ("Anthropic", "claude-opus-5-6"),
    "openai": ("OpenAI", "gpt-6.2-sol"),
    "google": ("Google", "gemini-3.1-pro-preview"),
    "server": ("Another server", ""),
}
"""Each with its label and its usual model."""
_ABOUT_THE_FORM: dict[Failure, str] = {
    "bad_key": "the provider refused the key",
    "provider_incomplete": "the provider needs a key",
    "no_such_model": "the model was not found; check its name, and that a server's address has its path, usually /v1",
    "rejected": "the provider refused the request; check the model's name and the key",
    "unreachable": "this machine cannot reach the model's server",
    "bad_answer": "the model does not answer in the form that is asked for",
}


@dataclass
class Check:
    """What pressing Check set off."""

    at: datetime
    retried: Retried
    before: Status
    of_server: list[Finding] = field(default_factory=list)
    of_github: list[Finding] = field(default_factory=list)
    done_at: datetime | None = None

    @property
    def findings(self) -> list[Finding]:
        return [*self.of_server, *self.of_github]

    @property
    def met_an_outage(self) -> bool:
        return any(finding.may_pass for finding in self.of_github)

    def failures_beyond(self, status: Status) -> list[Finding]:
        """Those that the status does not tell of: it has each installation's, and those of channels that refused."""
        topics = {problem.topic for problem in status.all_problems}
        logins = {each.login for each in status.installations}
        failed = [each for each in self.findings if each.verdict == "FAILED" and each.topic not in logins]
        return [each for each in failed if not (each.channel and channel_topic(each.channel) in topics)]


@dataclass
class AdminPage(Page):
    _check: Check | None = None
    _checking: asyncio.Task[None] | None = None
    _planning: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def show(self, request: web.Request, *, secret_shared: bool) -> web.Response:
        await self._keep_up()
        found, check = await self.service.db.read(Status, self.service.settings, self.service.now()), self._check
        digests = {"listing": Listing(found, request.query), "kinds": KINDS, "states": STATES}
        checked = {"check": check, "failures": check.failures_beyond(found) if check else []}
        return self.render(request, "admin", overview=found, secret_shared=secret_shared, **digests, **checked)

    async def preview(self, request: web.Request) -> web.Response:
        service, query = self.service, request.query
        asked = query.get("of", "")[:_LONGEST_NAME], query.get("period", "")[:_LONGEST_NAME].strip()
        try:
            return whole_page(await service.runtime.build(preview, *asked, service.settings, service.now()))
        except InputError as error:
            return self.render(request, "no_preview", status=404, problem=str(error))

    async def plan(self, request: web.Request) -> web.Response:
        """It counts all the work that is due, so it is made on request, and one at a time."""
        service = self.service
        try:
            async with self._planning:
                found = await service.runtime.build(forecast, service.settings, service.now())
        except InputError:
            return see(self.address(request))
        return self.render(request, "plan", forecasts=found)

    async def installed(self, request: web.Request) -> web.Response:
        if self.service.settings.configured:
            await self.service.db.write(look_for_installations, self.service.now())
            self.service.wake()
        return see(self.address(request))

    async def check(self, request: web.Request) -> web.Response:
        service = self.service
        if not service.settings.configured:
            return render("locked", status=403)
        now = service.now()
        before = await service.db.read(Status, service.settings, now)
        retried = await service.db.write(check_everything, now)
        service.wake()
        await self.close()
        self._check = Check(now, retried, before)
        self._checking = asyncio.create_task(self._examine(self._check))
        return see(self.address(request))

    async def close(self, *_: object) -> None:
        if self._checking:
            self._checking.cancel()
            await asyncio.wait([self._checking])

    async def _keep_up(self) -> None:
        """While someone watches, what no webhook would tell is looked for, and so is the end of an outage."""
        service, check = self.service, self._check
        if not service.settings.webhook_url:
            await service.db.write(look_for_news, service.now())
        is_stale = check and check.done_at and service.now() - check.done_at > _CHECK_AGAIN_AFTER
        if check and is_stale and check.met_an_outage and self._checking and self._checking.done():
            self._checking = asyncio.create_task(self._examine(check))

    async def _examine(self, check: Check) -> None:
        service = self.service
        had_outage = check.met_an_outage
        found: list[Finding] = []
        try:
            async with asyncio.timeout(_LONGEST_CHECK):
                if not check.done_at:
                    await Doctor(service.settings, check.of_server.append).check_server()
                await Doctor(service.settings, found.append).check_github(service.now(), with_record=False)
        except TimeoutError:
            text = f"The checks were not done after {_LONGEST_CHECK} seconds."
            found.append(Finding("warning", "Checks", text, "`digestbot doctor` runs them with no limit."))
        finally:
            check.of_github, check.done_at = found, service.now()
        if had_outage and not check.met_an_outage:
            await service.db.write(jobs.retry_failed, service.now())


class Listing:
    def __init__(self, overview: Status, query: Mapping[str, str]) -> None:
        self.search = query.get("q", "")[:_LONGEST_SEARCH].strip()
        self.kind = query["kind"] if query.get("kind") in KINDS else ""
        self.state = query["show"] if query.get("show") in STATES else ""
        typed = query.get("from", "")
        self.first = int(typed) if self.kind and typed.isdecimal() and len(typed) < 10 else 0
        self.last = self.first + (_ROWS_OF_ONE_KIND if self.kind else _ROWS_OF_EACH_KIND)
        rows = sorted(overview.posts, key=lambda post: STATES.index(post.state))
        found = grouped((str(post.kind), post) for post in rows if self._has(post))
        self.by_heading = {heading: found[kind] for kind, heading in KINDS.items() if kind in found}

    def query(self, **changes: str | int) -> dict[str, str | int]:
        return {name: value for name, value in ({"q": self.search, "show": self.state} | changes).items() if value}

    def _has(self, post: DigestStatus) -> bool:
        """A word may be any part of a name, but only the start of another word: `12` is not in `2026-12`."""
        if self.kind not in ("", post.kind) or self.state not in ("", post.state):
            return False
        subject, words = folded(post.subject), folded(self.search).split()
        others = folded(f"{post.label} {post.period} {post.reason or ''}").replace("`", "").split()
        return all(word in subject or any(each.startswith(word) for each in others) for word in words)


class Form(NamedTuple):
    """All but the key, which never goes back to a browser."""

    provider: str = "anthropic"
    name: str = ""
    address: str = ""
    private: bool = False
    code: bool = False

    @classmethod
    def of(cls, saved: SavedModel) -> "Form":
        if not saved.llm_model:
            return cls()
        provider, name = ("server", saved.llm_model) if saved.llm_base_url else saved.llm_model.split(":", 1)
        return cls(provider, name, saved.llm_base_url or "", saved.llm_allow_private, bool(saved.llm_send_diffs))

    def chosen(self, key: str, before: SavedModel) -> SavedModel:
        """Without a new key the saved one serves, but only where it was meant for. Raises InputError."""
        if not (name := self.provider in _PROVIDERS and (self.name or _PROVIDERS[self.provider][1])):
            raise InputError("give the model's name")
        if not (key.isascii() and key.isprintable()):
            raise InputError("the key holds a character that no key has; copy it again")
        try:
            address = web_address(self.address) if self.provider == "server" else None
        except ValueError as error:
            raise InputError(f"the server {error}") from None
        if address and "@" in address:
            raise InputError("put the password in the key's field, and not in the address")
        is_same_place = (self.provider, address) == (Form.of(before).provider, before.llm_base_url)
        return SavedModel(
            llm_model=name if address else f"{self.provider}:{name.removeprefix(f'{self.provider}:')}",
            llm_base_url=address,
            llm_api_key=key or (before.llm_api_key if is_same_place else None),
            llm_allow_private=self.private,
            llm_send_diffs=self.code or None,
        )


class EditorPage(Page):
    """Choose a model, see it tested, and see one digest written both ways."""

    async def show(self, request: web.Request, form: Form | None = None, problem: str = "") -> web.Response:
        service, settings = self.service, self.service.settings
        if not settings.configured:
            return see(self.address(request))
        return self.render(
            request,
            "editor",
            status=400 if problem else 200,
            providers=_PROVIDERS,
            form=form or Form.of(SavedModel.read(settings.data_dir)),
            problem=problem,
            private=await service.db.read(private_repositories),
            sample=await replace(service.runtime, urgent=True).build(sample, settings) if settings.llm_model else None,
        )

    async def submit(self, request: web.Request) -> web.Response:
        service, settings = self.service, self.service.settings
        posted = {name: str(value).strip() for name, value in (await request.post()).items()}
        # Until there is an App, anyone who has seen the server's log may hold a session.
        if not settings.configured or (settings.is_given("llm_model") and posted.get("do") != "sample"):
            return render("locked", status=403)
        provider, name, address = (posted.get(each, "") for each in ("provider", "name", "address"))
        form = Form(provider, name, address, "private" in posted, "code" in posted)
        try:
            if posted.get("do") == "off":
                SavedModel().write(settings.data_dir)
            elif posted.get("do") != "sample":
                chosen = form.chosen(posted.get("key", ""), SavedModel.read(settings.data_dir))
                await (await load_editor()).check_connection(settings.with_model(chosen))
                chosen.write(settings.data_dir)
        except ModelError as error:
            return await self.show(request, form, _ABOUT_THE_FORM.get(error.failure, SENTENCES[error.failure]))
        except InputError as error:
            return await self.show(request, form, str(error))
        except OSError as error:
            return await self.show(request, form, f"{settings.data_dir} cannot be written: {error.strerror}")
        await service.follow_saved_model()
        await service.db.write(ask_for_sample, service.settings, service.now())
        service.wake()
        return see(self.address(request) / "editor")
