"""The admin's page once the App exists. It reads only the database, so GitHub cannot make it wait."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from aiohttp import web
from sqlalchemy import Connection
from yarl import URL

from bot.app.admin.digest_preview import preview
from bot.app.admin.doctor_deployment import examine
from bot.app.admin.doctor_findings import Finding
from bot.app.admin.forecast import forecast
from bot.app.admin.installation_report import PostReport
from bot.app.admin.overview import Overview, overview
from bot.app.admin.retry_waiting import Retried, retry_waiting
from bot.errors import InputError
from bot.history.person_names import folded
from bot.jobs.service import Service
from bot.store import installations, jobs
from bot.web.pages import Access, page_address, render, see, whole_page
from bot.web.registration import webhook_address

_LONGEST_CHECK = 120
_LONGEST_NAME = 300


@dataclass
class Check:
    """What pressing Check set off."""

    at: datetime
    retried: Retried
    before: Overview
    findings: list[Finding] = field(default_factory=list)
    is_done: bool = False


class AdminPage:
    def __init__(self, service: Service, access: Access) -> None:
        self._service = service
        self._access = access
        self._check: Check | None = None
        self._checking: asyncio.Task[None] | None = None
        self._planning = asyncio.Lock()

    async def show(self, request: web.Request, *, secret_shared: bool) -> web.Response:
        settings = self._service.settings
        found = await self._service.db.read(overview, self._service.now())
        return render(
            "admin",
            page=self._page(request),
            state=self._access.state(request),
            server=settings.github_server_url,
            server_name=URL(settings.github_server_url).host,
            webhook=webhook_address(settings),
            secret_shared=secret_shared,
            data_dir=settings.data_dir,
            overview=found,
            listing=Listing.of(found, request.query),
            kinds=KINDS,
            states=STATES,
            check=self._check,
        )

    async def preview(self, request: web.Request) -> web.Response:
        service, query = self._service, request.query
        asked = query.get("of", "")[:_LONGEST_NAME], query.get("period", "")[:_LONGEST_NAME].strip()
        try:
            html = await service.deployment.build(preview, *asked, service.settings.github_server_url, service.now())
        except InputError as error:
            return render("no_preview", status=404, page=self._page(request), problem=str(error))
        return whole_page(html)

    async def plan(self, request: web.Request) -> web.Response:
        """It builds each digest that is due, so it is made on request, and one at a time."""
        service = self._service
        try:
            async with self._planning:
                found = await service.deployment.call(forecast, service.settings, service.now())
        except InputError:
            return see(self._page(request))
        return render("plan", page=self._page(request), forecasts=found)

    async def installed(self, request: web.Request) -> web.Response:
        if self._service.settings.configured:
            await self._service.db.write(_look_for_installations, self._service.now())
            self._service.wake()
        return see(self._page(request))

    async def check(self, request: web.Request) -> web.Response:
        """Without webhooks, a new repository or digest.yml would otherwise wait for the hourly listing."""
        service = self._service
        if not service.settings.configured:
            return render("locked", status=403)
        now = service.now()
        before = await service.db.read(overview, now)
        retried = await service.db.write(_ask_again, now)
        service.wake()
        await self.close()
        self._check = Check(now, retried, before)
        self._checking = asyncio.create_task(self._examine(self._check))
        return see(self._page(request))

    async def close(self, *_: object) -> None:
        if self._checking:
            self._checking.cancel()
            await asyncio.wait([self._checking])

    async def _examine(self, check: Check) -> None:
        settings = self._service.settings
        try:
            async with asyncio.timeout(_LONGEST_CHECK):
                async for finding in examine(settings, webhook_address(settings)):
                    check.findings.append(finding)
        except TimeoutError:
            text = f"The checks were not done after {_LONGEST_CHECK} seconds."
            check.findings.append(Finding("warning", "Checks", text, "`digestbot doctor` runs them with no limit."))
        finally:
            check.is_done = True

    def _page(self, request: web.Request) -> URL:
        return page_address(request, self._service.settings.public_url)


def _look_for_installations(connection: Connection, now: datetime) -> None:
    jobs.enqueue(connection, "discover", ["app"], jobs.APP, now)


def _ask_again(connection: Connection, now: datetime) -> Retried:
    retried = retry_waiting(connection, now)
    _look_for_installations(connection, now)
    for each in installations.every(connection):
        jobs.enqueue(connection, "survey", [each.id], each.id, now)
    return retried


KINDS = {"organization": "Organisation", "team": "Teams", "repository": "Repositories", "contributor": "Contributors"}
STATES = ("failed", "due", "posted", "skipped", "gone")
_ROWS_OF_EACH_KIND = 12
_ROWS_OF_ONE_KIND = 100
_LONGEST_SEARCH = 100


@dataclass(frozen=True)
class Group:
    kind: str
    heading: str
    rows: list[PostReport]
    count: int
    next_row: int | None


@dataclass(frozen=True)
class Listing:
    search: str
    kind: str
    state: str
    groups: list[Group]

    @classmethod
    def of(cls, overview: Overview, query: Mapping[str, str]) -> "Listing":
        search = query.get("q", "")[:_LONGEST_SEARCH].strip()
        kind = query.get("kind", "") if query.get("kind") in KINDS else ""
        state = query.get("show", "") if query.get("show") in STATES else ""
        typed = query.get("from", "")
        first = int(typed) if kind and typed.isdecimal() and len(typed) < 10 else 0
        last = first + (_ROWS_OF_ONE_KIND if kind else _ROWS_OF_EACH_KIND)

        found: dict[str, list[PostReport]] = defaultdict(list)
        for post in sorted(overview.posts, key=lambda post: STATES.index(post.shown_state)):
            if kind in ("", post.kind) and state in ("", post.shown_state) and _matches(post, search):
                found[post.kind].append(post)
        groups = [
            Group(name, heading, rows[first:last], len(rows), last if rows[last:] else None)
            for name, heading in KINDS.items()
            if (rows := found[name])
        ]
        return cls(search, kind, state, groups)

    def query(self, **changes: str | int) -> dict[str, str | int]:
        return {name: value for name, value in ({"q": self.search, "show": self.state} | changes).items() if value}


def _matches(post: PostReport, search: str) -> bool:
    text = folded(f"{post.subject} {post.period.label} {post.period} {post.reason or ''}")
    return all(word in text for word in folded(search).split())
