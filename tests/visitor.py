"""Someone going through the set-up page over plain HTTP, one step at a time."""

import html
import re
from contextlib import asynccontextmanager
from typing import NamedTuple

import aiohttp
from yarl import URL


class Page(NamedTuple):
    status: int
    text: str
    url: URL
    headers: dict

    def attribute(self, pattern):
        return html.unescape(re.search(f'{pattern}="([^"]*)"', self.text)[1])

    @property
    def action(self):
        """Where its first form posts to."""
        return self.url.join(URL(self.attribute("<form [^>]*action")))


class Visitor:
    def __init__(self, session):
        self._session = session

    async def open(self, url, form=None, **options):
        assert URL(url).host == "127.0.0.1"
        async with self._session.request("GET" if form is None else "POST", url, data=form, **options) as response:
            return Page(response.status, await response.text(), response.url, response.headers)

    async def create_app(self, link):
        """Returns the address that GitHub sends the browser back to, without going there."""
        form = await self.open(link)
        review = await self.open(form.action, {"manifest": form.attribute('name="manifest" value')})
        return URL((await self.open(review.action, {}, allow_redirects=False)).headers["Location"])


@asynccontextmanager
async def visiting():
    # By default aiohttp keeps no cookies for an IP address.
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as session:
        yield Visitor(session)
