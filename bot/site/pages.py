"""The files of a site, each drawn only when it is written: pages, the feed, and redirects from old addresses."""

import json
import posixpath
import re
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any
from xml.etree import ElementTree

from bot.analysis.digest import Digest, Evidence
from bot.analysis.profiles import Profile
from bot.analysis.timeline import DigestSeries
from bot.domain.change import Person, Repository
from bot.domain.period import Period
from bot.groups import grouped
from bot.render.document import Prose
from bot.render.html import digest_context, profile_context, render
from bot.render.page_addresses import Addresses, fingerprint
from bot.site.content import Site
from bot.site.folder import FEED, Page
from bot.writing.builtin.overview import write_summary

_MONTHS_IN_THE_FEED = 24
_PERSONAL_PAGE = re.compile(r"people/(?:[a-z0-9]+-)*(?P<fingerprint>[0-9a-f]{10})(?:/(?P<month>[0-9-]+))?\.html")


class Pages:
    """`base_url` ends with a slash; without it the feed's links are relative.

    `former_keys` are those that an earlier build may have known someone by.
    """

    def __init__(self, site: Site, base_url: str, former_keys: Iterable[tuple[str, Person]] = ()) -> None:
        self.site, self._base_url, self._former_keys = site, base_url, former_keys
        self.at = Addresses({profile.person for profile in site.profiles}, len(site.repositories) > 1)
        self.prose = Prose.outside_github(site.overall.months, [work.repository for work in site.repositories.values()])

    def files(self, earlier_files: Collection[str], earlier_feed: str) -> Iterator[tuple[str, Page]]:
        yield from self._redirects(earlier_files)
        for name in ("icon.svg", "search.js", "theme.js"):
            yield f"assets/{name}", partial(render, f"assets/{name}")
        yield "assets/style.css", partial(render, "stylesheet.css")
        yield "assets/people.js", self._search_data
        yield FEED, partial(self._feed, earlier_feed)
        yield from self._overview("index.html", self.site.name, self.site.overall)
        for listing in ("months", "repositories", "people", *(["teams"] if self.site.teams else [])):
            path = f"{listing}/index.html"
            yield path, partial(self._draw, path, f"{listing}.html")
        yield from self._months(self.site.overall, self.at.month)
        for name, work in self.site.repositories.items():
            yield from self._overview(self.at.repository(name), name, work, repository=work.repository)
            if self.at.several_repositories:
                yield from self._months(work, partial(self.at.month, repository=name))
        for name, team in self.site.teams.items():
            yield from self._overview(self.at.team(name), name, team, team=name)
            yield from self._months(team, self.at.within(name).month, name)
        for profile in self.site.profiles:
            if path := self.at.person(profile.person) or "":
                yield path, partial(self._profile, path, profile)
                yield from self._months(profile, partial(self.at.person, profile.person))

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

    def _overview(
        self, path: str, name: str, work: DigestSeries, repository: Repository | None = None, team: str | None = None
    ) -> Iterator[tuple[str, Page]]:
        """With a page for each of its languages and skills."""
        prose = Prose.outside_github(work.months, [repository]) if repository else self.prose
        context = {"period": work, "summary": prose.lines(write_summary(work)), "repository": repository}
        yield path, partial(self._draw, path, "period.html", team, prose=prose, **context)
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
        works, at = self.site.repositories.values() if digest.is_roll_up else (), self.at.seen_from(path)
        parts = [part for work in works for part in work.months if part.period == digest.period]
        posts = {part.scope.name: at.month(digest.period, part.scope.name) for part in parts}
        context |= digest_context(digest, self.site.narrative(digest), self.site.opted_out, posts)
        is_of_several = digest.scope.kind == "organization" and self.at.several_repositories
        return self._draw(path, "digest.html", parts=parts if is_of_several else (), **context)

    def _profile(self, path: str, profile: Profile) -> str:
        narratives = [self.site.narrative(digest) for digest in profile.months]
        overview = self.site.overview(profile, narratives)
        return self._draw(path, "profile.html", **profile_context(profile, overview, narratives))

    def _draw(self, path: str, template: str, team: str | None = None, **context: Any) -> str:
        at = self.at.seen_from(path).within(team)
        return render(template, site=self.site, at=at, here=path, **({"prose": self.prose} | context))

    def _feed(self, earlier_feed: str) -> str:
        """The earlier ids are kept, since a site's name changes with its sources."""
        kept, digests = _identifiers_in(earlier_feed), self.site.overall.months[:_MONTHS_IN_THE_FEED]
        ids = {digest: kept.get(f"{digest.period}.html") or _identifier(digest.title) for digest in digests}
        times = {digest: _updated(digest) for digest in digests}
        id_ = kept.get("index.html") or _identifier(self.site.name)
        updated = max(times.values(), default=datetime.fromtimestamp(0, UTC).isoformat())
        return self._draw(FEED, FEED, base_url=self._base_url, id=id_, updated=updated, ids=ids, times=times)

    def _redirects(self, earlier_files: Collection[str]) -> Iterator[tuple[str, Page]]:
        """Someone who has no profile any more leaves none behind, and a key that fits several people leads to none."""
        profiles = {profile.person: profile for profile in self.site.profiles}
        claims = grouped({(fingerprint(key), profiles[each]) for key, each in self._former_keys if each in profiles})
        claims.update({fingerprint(person.key): [profile] for person, profile in profiles.items()})
        # Git may learn a login at any time, and a build into an empty folder knows of no earlier one.
        before_logins = (self.at.person(replace(each, login=None)) for each in profiles if each.key.startswith("git:"))
        for old in sorted({*earlier_files, *filter(None, before_logins)}):
            if (found := _PERSONAL_PAGE.fullmatch(old)) and len(claims[found["fingerprint"]]) == 1:
                [profile] = claims[found["fingerprint"]]
                month = next((each.period for each in profile.months if str(each.period) == found["month"]), None)
                if (new := self.at.person(profile.person, month)) and new != old:
                    yield old, partial(render, "moved.html", href=posixpath.relpath(new, posixpath.dirname(old)))


def _identifiers_in(text: str) -> dict[str, str | None]:
    """Those of a feed and its entries, by the file name of the page that each stands for."""
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError:  # A first build, or one after an interruption.
        return {}
    return {
        link.get("href", "").rpartition("/")[2]: element.findtext("{*}id")
        for element in (root, *root.findall("{*}entry"))
        for link in element.findall("{*}link[@rel='alternate']")
    }


def _identifier(name: str) -> str:
    """The same wherever and whenever the site is built, so that readers show no month twice."""
    return uuid.uuid5(uuid.NAMESPACE_URL, f"digestbot:{name!a}").urn


def _updated(digest: Digest) -> str:
    """A later revert or release rewrites its month."""
    changes = (change for entry in digest.entries for change in (entry.change, entry.reverted_by) if change)
    releases = (*digest.releases, *(each for entry in digest.entries for each in (entry.releases or ())[:1]))
    moments = (*(change.landed_at for change in changes), *(each.published_at for each in releases))
    return max(moments).astimezone(UTC).isoformat(timespec="seconds")
