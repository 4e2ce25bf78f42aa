"""The admin's page once the App exists. It reads only the database, so GitHub cannot make it wait."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from aiohttp import web

from bot.app.operate.doctor import Doctor, Finding
from bot.app.operate.forecast import forecast
from bot.app.operate.preview import preview
from bot.app.operate.report import DigestStatus, Status, report
from bot.app.operate.retry import Retried, check_everything, look_for_installations, look_for_news
from bot.app.problems import channel_topic
from bot.errors import InputError
from bot.history.identities import folded
from bot.store import jobs
from bot.web.pages import Page, render, see, whole_page

_LONGEST_CHECK = 120
_LONGEST_NAME = 300
_CHECK_AGAIN_AFTER = timedelta(seconds=30)
KINDS = {"organization": "Organisation", "team": "Teams", "repository": "Repositories", "contributor": "Contributors"}
STATES = ("failed", "due", "posted", "skipped", "gone")
_ROWS_OF_EACH_KIND = 12
_ROWS_OF_ONE_KIND = 100
_LONGEST_SEARCH = 100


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
    def __post_init__(self) -> None:
        self._check: Check | None = None
        self._checking: asyncio.Task[None] | None = None
        self._planning = asyncio.Lock()

    async def show(self, request: web.Request, *, secret_shared: bool) -> web.Response:
        await self._keep_up()
        found, check = await self.service.db.read(report, self.service.settings, self.service.now()), self._check
        digests = {"listing": Listing.of(found, request.query), "kinds": KINDS, "states": STATES}
        checked = {"check": check, "failures": check.failures_beyond(found) if check else []}
        return self.render(request, "admin", None, overview=found, secret_shared=secret_shared, **digests, **checked)

    async def preview(self, request: web.Request) -> web.Response:
        service, query = self.service, request.query
        asked = query.get("of", "")[:_LONGEST_NAME], query.get("period", "")[:_LONGEST_NAME].strip()
        try:
            html = await service.runtime.build(preview, *asked, service.settings, service.now())
        except InputError as error:
            return self.render(request, "no_preview", status=404, problem=str(error))
        return whole_page(html)

    async def plan(self, request: web.Request) -> web.Response:
        """It builds each digest that is due, so it is made on request, and one at a time."""
        service = self.service
        try:
            async with self._planning:
                found = await service.runtime.call(forecast, service.settings, service.now())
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
        before = await service.db.read(report, service.settings, now)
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


@dataclass(frozen=True)
class Group:
    kind: str
    heading: str
    rows: list[DigestStatus]
    count: int
    next_row: int | None


@dataclass(frozen=True)
class Listing:
    search: str
    kind: str
    state: str
    groups: list[Group]

    @classmethod
    def of(cls, overview: Status, query: Mapping[str, str]) -> "Listing":
        search = query.get("q", "")[:_LONGEST_SEARCH].strip()
        kind = query.get("kind", "") if query.get("kind") in KINDS else ""
        state = query.get("show", "") if query.get("show") in STATES else ""
        typed = query.get("from", "")
        first = int(typed) if kind and typed.isdecimal() and len(typed) < 10 else 0
        last = first + (_ROWS_OF_ONE_KIND if kind else _ROWS_OF_EACH_KIND)

        found: dict[str, list[DigestStatus]] = defaultdict(list)
        for post in sorted(overview.posts, key=lambda post: STATES.index(post.state)):
            if kind in ("", post.kind) and state in ("", post.state) and _matches(post, search):
                found[post.kind].append(post)
        groups = [
            Group(name, heading, rows[first:last], len(rows), last if rows[last:] else None)
            for name, heading in KINDS.items()
            if (rows := found[name])
        ]
        return cls(search, kind, state, groups)

    def query(self, **changes: str | int) -> dict[str, str | int]:
        return {name: value for name, value in ({"q": self.search, "show": self.state} | changes).items() if value}


def _matches(post: DigestStatus, search: str) -> bool:
    """A word may be any part of a name, but only the start of another word: `12` is not in `2026-12`."""
    subject = folded(post.subject)
    others = folded(f"{post.label} {post.period} {post.reason or ''}").replace("`", "").split()
    return all(word in subject or any(each.startswith(word) for each in others) for word in folded(search).split())
