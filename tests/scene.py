"""An organisation, acme, whose digests are issues or discussions. It is 10:00 on 1 October 2025."""

import pytest
import yaml

from tests.rendered import render

EVERYTHING = {"hub": "hub", "digests": ["repository", "contributor", "organization"]}
SEPTEMBER, OCTOBER, AUGUST = "2025-09-10", "2025-10-10", "2025-08-10"
once = pytest.mark.parametrize("scene", ["issue"], indirect=True)
"""For a scenario in which neither the medium nor the database plays a part."""


class Scene:
    def __init__(self, bot, medium):
        self.bot, self.github, self.medium = bot, bot.github, medium
        self.creation = "POST */issues" if medium == "issue" else "createDiscussion"
        self.update = "PATCH */issues/*" if medium == "issue" else "updateDiscussion"
        self.reply = "POST */comments" if medium == "issue" else "addDiscussionComment"
        self.may_mention, self.defaults = set(), None

    def repository(self, name, *work, **options):
        """Alice may write to it. Each piece of work is a title and an author, and lands in September."""
        repo = self.github.repository(f"acme/{name}", **{"collaborators": {"alice": "write"}} | options)
        for title, author in work:
            repo.merge(title, author, at=SEPTEMBER)
        return repo

    def api(self, **options):
        """Pull request 1 is Alice's feature, and 2 is Bob's fix."""
        work = ("Add paging to search", "alice"), ("Fix crash on empty query", "bob")
        return self.repository("api", *work, **options)

    def configure(self, text="", **keys):
        """Writes the organisation's digest.yml. `text` goes in as it is."""
        self.defaults = self.defaults or self.repository(".github")
        configure(self.defaults, yaml.safe_dump({"post_as": self.medium} | keys) + text)

    async def install(self, repositories=None, **keys):
        self.configure(**keys)
        self.installation = await self.bot.install("acme", repositories and [self.defaults, *repositories])

    async def reconfigure(self, text="", **keys):
        self.github.clock.advance(seconds=1)
        self.configure(text, **keys)
        await self.later()

    async def later(self, **delta):
        await self.bot.wait(**delta or {"seconds": 1})

    async def say(self, post, text, author="alice", **options):
        """The reply as a reader sees it."""
        reply = await self.bot.say(post, text, author, **options)
        return reply and render(reply).text

    async def writes_in(self, **delta):
        self.github.requests.clear()
        await self.bot.wait(**delta)
        return self.github.requests.writes

    async def reasons(self):
        return {post.subject: post.reason for post in (await self.bot.report()).digests if post.reason}

    def turn(self, repo, on):
        """No webhook tells of it."""
        setattr(repo, f"has_{self.medium}s", on)

    @property
    def notices(self):
        return [post for post in self.github.posts if "need attention" in post.title]

    def check_every_text(self):
        """Nothing that the app has ever written pings, refers back or commands."""
        for post in self.github.posts:
            for body in (body for writing in (post, *post.replies) for body in writing.versions):
                assert set(render(body).live) <= self.may_mention, body


def configure(repo, text):
    """A bot commits it, so that it is nobody's work."""
    repo.write(".github/digest.yml", text, "settings[bot]")


def text(post):
    return render(post.body).text


def titles(repo):
    return sorted(post.title for post in repo.posts)
