"""The files of a site, each drawn only when it is written."""

import json
import posixpath
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from bot.analysis.build_profile import Profile
from bot.analysis.digest import Digest, Evidence
from bot.analysis.digest_series import DigestSeries
from bot.domain.change import Repository
from bot.domain.period import Period
from bot.render.html import digest_context, profile_context, render
from bot.render.site.content import Site
from bot.render.site.feed import feed
from bot.render.site.html_prose import Prose
from bot.render.site.moved_profiles import moved_profiles
from bot.render.site.page_addresses import Addresses
from bot.render.site.write_folder import FEED, EarlierBuild, Page
from bot.writing.builtin.overview import write_summary


def site_files(site: Site, base_url: str = "", earlier: EarlierBuild | None = None) -> dict[str, Page]:
    """By path. `base_url` ends with a slash; without it the feed's links are relative."""
    earlier = earlier or EarlierBuild()
    pages = _Pages(site)
    moved = moved_profiles(site, pages.at, earlier.files)
    redirects = {
        old: partial(render, "moved.html", href=posixpath.relpath(new, posixpath.dirname(old)))
        for old, new in moved.items()
    }
    return redirects | dict(pages.files(base_url, earlier.feed))


class _Pages:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.at = Addresses({profile.person for profile in site.profiles}, len(site.repositories) > 1)
        self.prose = Prose(site.overall.months, [work.repository for work in site.repositories.values()])

    def files(self, base_url: str, earlier_feed: str) -> Iterator[tuple[str, Page]]:
        yield from self._assets()
        yield FEED, partial(feed, self.site, self.at, self.prose, base_url, earlier_feed)
        yield from self._overview("index.html", self.site.name, self.site.overall)
        for listing in ("months", "repositories", "people"):
            path = f"{listing}/index.html"
            yield path, partial(self._draw, path, f"{listing}.html", prose=self.prose)
        yield from self._months(self.site.overall, self.at.month)
        for name, work in self.site.repositories.items():
            yield from self._overview(self.at.repository(name), name, work, repository=work.repository)
            if self.at.several_repositories:
                yield from self._months(work, self.at.months_of(name))
        yield from self._teams()
        for profile in self.site.profiles:
            if path := self.at.person(profile.person) or "":
                yield path, partial(self._profile, path, profile)
                yield from self._months(profile, partial(self.at.person, profile.person))

    def _assets(self) -> Iterator[tuple[str, Page]]:
        for name in ("icon.svg", "search.js", "theme.js"):
            yield f"assets/{name}", partial(render, f"assets/{name}")
        yield "assets/style.css", partial(render, "stylesheet.css")
        yield "assets/people.js", self._search_data

    def _search_data(self) -> str:
        people = (profile.person for profile in self.site.profiles)
        rows = [
            {
                "name": person.display,
                "login": person.login,
                "detail": self.site.namesakes.get(person, person.login),
                "page": self.at.person(person),
            }
            for person in people
        ]
        return f"const DIGESTBOT_PEOPLE = {json.dumps(rows)};\n"

    def _teams(self) -> Iterator[tuple[str, Page]]:
        if self.site.teams:
            yield "teams/index.html", partial(self._draw, "teams/index.html", "teams.html")
        for name, work in self.site.teams.items():
            yield from self._overview(self.at.team(name), name, work, team=name)
            yield from self._months(work, self.at.within(name).month, name)

    def _overview(
        self, path: str, name: str, work: DigestSeries, repository: Repository | None = None, team: str | None = None
    ) -> Iterator[tuple[str, Page]]:
        """With a page for each of its languages and skills."""
        prose = Prose(work.months, [repository]) if repository else self.prose
        context = {"period": work, "summary": write_summary(work), "repository": repository, "prose": prose}
        yield path, partial(self._draw, path, "period.html", team, **context)
        for kind, members in (("language", work.all_languages), ("skill", work.skills)):
            for evidence in members:
                own = self.at.evidence(path, kind, evidence.name)
                yield own, partial(self._evidence, own, evidence, work, overview=path, owner=name, prose=prose)

    def _evidence(self, path: str, evidence: Evidence, work: DigestSeries, **context: Any) -> str:
        ids = set(evidence.changes)
        months = [
            (digest.period, entries)
            for digest in work.months
            if (entries := [entry for entry in reversed(digest.entries) if entry.id in ids])
        ]
        return self._draw(path, "evidence.html", evidence=evidence, months=months, **context)

    def _months(
        self, work: DigestSeries, address: Callable[[Period], str | None], team: str | None = None
    ) -> Iterator[tuple[str, Page]]:
        for position, digest in enumerate(work.months):
            neighbours = [
                (rel, work.months[at].period, address(work.months[at].period))
                for rel, at in (("prev", position + 1), ("next", position - 1))
                if 0 <= at < len(work.months)
            ]
            if path := address(digest.period):
                yield path, partial(self._digest, path, digest, neighbours=neighbours, team=team)

    def _digest(self, path: str, digest: Digest, **context: Any) -> str:
        rolled_up = digest.scope.kind == "organization" and self.at.several_repositories
        works = self.site.repositories.values() if rolled_up else ()
        parts = [part for work in works for part in work.months if part.period == digest.period]
        context |= digest_context(digest, self.site.narratives[digest], self.site.opted_out)
        return self._draw(path, "digest.html", parts=parts, **context)

    def _profile(self, path: str, profile: Profile) -> str:
        narratives = [self.site.narratives[digest] for digest in profile.months]
        return self._draw(path, "profile.html", **profile_context(profile, self.site.overviews[profile], narratives))

    def _draw(self, path: str, template: str, team: str | None = None, **context: Any) -> str:
        at = self.at.seen_from(path).within(team)
        return render(template, site=self.site, at=at, here=path, zone=self.site.zone, **context)
