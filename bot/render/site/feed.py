"""The Atom feed: one entry a month."""

import uuid
from datetime import UTC, datetime
from xml.etree import ElementTree

from bot.analysis.digest import Digest
from bot.render.html import render
from bot.render.site.content import Site
from bot.render.site.html_prose import Prose
from bot.render.site.page_addresses import Addresses

MONTHS = 24


def feed(site: Site, at: Addresses, prose: Prose, base_url: str, earlier_feed: str = "") -> str:
    """The ids in `earlier_feed` are kept, since a site's name changes with its sources."""
    kept = _identifiers_in(earlier_feed)
    digests = site.overall.months[:MONTHS]
    entries = [
        {
            "id": kept.get(f"{digest.period}.html") or _identifier(digest.title),
            "digest": digest,
            "narrative": site.narratives[digest],
            "updated": _updated(digest),
        }
        for digest in digests
    ]
    return render(
        "feed.xml",
        site=site,
        at=at,
        prose=prose,
        base_url=base_url,
        id=kept.get("index.html") or _identifier(site.name),
        updated=max(map(_updated, digests), default=datetime.fromtimestamp(0, UTC).isoformat()),
        entries=entries,
    )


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
    """A later revert rewrites its month."""
    changes = (change for entry in digest.entries for change in (entry.change, entry.reverted_by) if change)
    return max(change.landed_at for change in changes).astimezone(UTC).isoformat(timespec="seconds")
