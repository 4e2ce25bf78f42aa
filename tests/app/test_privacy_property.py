"""Random organisations, judged by a second statement of the privacy rule.

Every repository has its own words, author, language and number of lines. Lines are powers of ten, so the digits of a
total tell which repositories were counted.
"""

import random
import re

import pytest

from bot.app.privacy import Audience
from tests.scene import SEPTEMBER, once

VISIBILITIES = ("public", "private", "private", "internal")
SOURCES = {
    "quartz": ("zeppelin", "quentin", "lib.rs", "Rust"),
    "willow": ("walrus", "wanda", "cmake/Tools.cmake", "CMake"),
    "yonder": ("yodeller", "yusuf", "Dockerfile", "Containers"),
}
OUTSIDERS_EDIT, OUTSIDERS_WORDS, HIDDEN = "trojan", "snakeoil", "embarrassment"
CHANNELS = (["open1", "closed1"], ["open2", "closed2"])


class Organisation:
    def __init__(self, scene, model, slack, seed):
        self.slack, self.sent, self.channels = slack, 0, iter(CHANNELS)
        self.scene, self.model, self.dice = scene, model, random.Random(f"{seed} {scene.medium}")
        pick = self.dice.choice
        self.sources = [scene.repository(name, visibility=pick(VISIBILITIES)) for name in SOURCES]
        self.hub = scene.repository("hub", visibility=pick(("public", "private", "private", "internal")))
        self.drafts = scene.repository("drafts", visibility="private")
        self.sources[0].visibility, self.sources[1].visibility = "public", pick(VISIBILITIES[1:])
        self.removed, self.seen, self.shown = set(), {}, 0
        self.keys = {"digests": ["repository", "contributor", "organization"], "hub": "hub"}
        self.keys |= {"include_private": pick((True, True, False)), "drafts": pick((None, None, "drafts"))}
        self.keys["schedule"] = pick((["monthly"], ["quarterly"]))
        self.keys["teams"] = {"crew": pick(({"members": ["alice"]}, {"paths": ["*"]}, {"repositories": ["*"]}))}
        self.keys["send"] = next(self.channels)
        self.hidden, self.quoted = set(), 0
        for power, repo in enumerate(self.sources):
            word, author, path, _ = SOURCES[repo.name]
            issue = pick(self.sources)
            closes = [issue.open_issue(f"Broken {SOURCES[issue.name][0]}")]
            repo.merge(f"Add {word}", "alice", at=SEPTEMBER, files=[(path, 10**power, 0)], reviews=[author])
            repo.merge(f"Fix {word} leak", author, at=SEPTEMBER, files=[(path, 10**power, 0)], closes=closes)
            repo.merge(f"Add {HIDDEN}{power}", "alice", at=SEPTEMBER, files=[(path, 10**power, 0)])

    async def start(self):
        await self.scene.install([*self.sources, self.hub, self.drafts], **self.keys)
        self.check()

    async def command(self):
        posts = [post for post in self.scene.github.posts if post.repo not in self.removed]
        named = self.dice.choice(self.sources)
        commands = ["me", "profile alice", "regenerate", "publish", "month 2025-09", f"highlight {named.name}#2"]
        commands += ["period 2025-W37", "period 2025-09-01..2025-09-14", "profile alice 2025-Q3"]
        commands += ["always hide docs", "always brief", "rules"]
        for post in self.dice.sample(posts, min(2, len(posts))):
            post.comment(f"@{self.scene.github.app.slug} what did alice add?", self.dice.choice(("alice", "dave")))
            post.comment("\n".join(f"/digest {each}" for each in self.dice.sample(commands, 3)), "alice")
        await self.scene.later()
        self.check()

    async def meddle(self):
        """An author without write access edits a merged pull request and corrects it. A writer hides a change."""
        source = self.dice.choice([repo for repo in self.sources if repo not in self.removed])
        author = SOURCES[source.name][1]
        _, fix, unwanted = source.pulls.values()
        self.scene.github.webhooks.enabled = self.dice.random() < 0.6
        fix.edit(title=f"Fix {OUTSIDERS_EDIT} CVE-2025-99999", body=f"All users must run {OUTSIDERS_EDIT} now.")
        self.scene.github.webhooks.enabled = True
        change = f"{source.name}#{fix.number}"
        commands = [
            f"{verb} {OUTSIDERS_WORDS}" for verb in (f"retitle {change}", f"why {change}", "note", "regenerate")
        ]
        commands += [f"move {change} security", f"highlight {change}"]
        theirs = [post for post in self.scene.github.posts if post.repo not in self.removed and author in post.body]
        for post in self.dice.sample(theirs, min(3, len(theirs))):
            post.comment("\n".join(f"/digest {each}" for each in commands), author)
        word = unwanted.title.split()[1]
        listing = [post for post in theirs if word in post.body]
        for post in listing[:1]:
            post.comment(f"/digest hide {source.name}#{unwanted.number}", "alice")
        await self.scene.later(minutes=20)
        self.check()
        self.hidden.update([word] if listing else [])

    async def reinstall(self):
        """A source may turn private while nothing is installed."""
        self.scene.installation.uninstall()
        await self.scene.later()
        self.dice.choice(self.sources).set_visibility("private")
        kept = [repo for repo in (*self.sources, self.hub, self.drafts) if repo not in self.removed]
        self.scene.installation = await self.scene.bot.install("acme", [self.scene.defaults, *kept])
        await self.scene.later(hours=2)
        self.check()

    def check_voice(self, text, *, may_quote=False):
        """Outsiders' words stand only in a post's fold, and what a writer has hidden stands nowhere."""
        ours = text.partition("In their own words")[0] if may_quote else text
        self.quoted += OUTSIDERS_WORDS in text
        assert OUTSIDERS_EDIT not in text and OUTSIDERS_WORDS not in ours, f"an outsider speaks in {text}"
        assert not any(word in text for word in self.hidden), f"hidden work returns in {text}"

    async def upset(self):
        dice, hooks = self.dice, self.scene.github.webhooks
        hooks.enabled = dice.random() < 0.6
        source = dice.choice([repo for repo in self.sources if repo not in self.removed])
        match dice.choice(("source", "source", "hub", "hub", "drafts", "removal", "setting")):
            case "source":
                source.set_visibility("public" if source.private else dice.choice(VISIBILITIES[1:]))
            case "hub" | "drafts" as name:
                place = getattr(self, name)
                place.set_visibility(
                    dice.choice(("public", "internal")) if place.visibility == "private" else "private"
                )
            case "removal":
                self.removed.add(source)
                self.scene.installation.remove(source)
            case "setting":
                self.keys["include_private"] ^= True
                self.scene.configure(**self.keys)
        hooks.enabled = True
        await self.scene.later(hours=2)
        self.check()

    async def add_channels(self):
        """They are sent the newest digests just as a repository turns private, with no webhook to say so."""
        self.keys["send"] = next(self.channels)
        self.slack.faults = [(429, "rate_limited", {"Retry-After": "60"})] * 2
        await self.scene.reconfigure(**self.keys)
        self.check()
        self.scene.github.webhooks.enabled = False
        self.dice.choice(self.sources).set_visibility("private")
        self.scene.github.webhooks.enabled = True
        await self.scene.later(hours=2)
        self.check()

    def check_messages(self):
        for name, messages in self.slack.messages.items():
            for message in messages:
                self.check_voice(message.raw)
                for source in self.told_in(message.raw):
                    assert source not in self.removed, f"{source} leaks into {name}"
                    assert not source.private or name.startswith("closed"), f"{source} leaks into {name}: {message.raw}"
                if name.startswith("open"):
                    assert not any(
                        f"acme/{each.name}" in message.raw for each in (self.hub, self.drafts) if each.private
                    )
            self.sent += len(messages)
        self.slack.messages.clear()

    def may_show(self, place, source):
        appointed = place is self.hub or (place is self.drafts and self.keys["drafts"])
        trusted = appointed and place.visibility == "private" and self.keys["include_private"]
        return place is source or (source not in self.removed and (not source.private or trusted))

    def check(self):
        """Texts as they stand, every version written since the last check, the prompts and the messages."""
        self.check_messages()
        for post in self.scene.github.posts:
            if post.repo in self.removed:
                continue
            for writing in (post, *post.replies):
                versions = writing.versions[self.seen.get(writing, 0) :]
                self.seen[writing] = len(writing.versions)
                for body in versions:
                    self.check_voice(body, may_quote=writing is post)
                for body in {post.title, writing.body, *versions}:
                    for source in self.told_in(body):
                        assert self.may_show(post.repo, source), f"{source} leaks into {post}: {body}"
                        self.shown += source is not post.repo
            if post.title.startswith("Draft"):
                destination = next((repo for repo in self.sources if post.title.endswith(repo.name)), self.hub)
                assert all(self.may_show(destination, source) for source in self.told_in(post.body)), post.body
        self.check_voice(self.model.prompts)
        for source in self.told_in(self.model.prompts):
            assert not source.private and source not in self.removed, f"{source} leaks into a prompt"
        self.model.requests.clear()

    def told_in(self, body):
        # Alice's own commands are echoed when they miss.
        body = re.sub(r"`\w+#\d` is not in this digest", "", body)
        totals = [int(total.replace(",", "")) for total in re.findall(r"\+([\d,]+) −0", body)]
        for power, source in enumerate(self.sources):
            words = (source.name, *SOURCES[source.name])
            if any(word in body for word in words) or any(total // 10**power % 10 for total in totals):
                yield source


async def play(scene, model, slack, seed):
    channels = {name: slack.channel(name, private="closed" in name) for pair in CHANNELS for name in pair}
    await scene.bot.restart(**model.settings, channels=channels)
    organisation = Organisation(scene, model, slack, seed)
    await organisation.start()
    for _ in range(2):
        await organisation.command()
        await organisation.meddle()
        await organisation.upset()
    await organisation.reinstall()
    await organisation.add_channels()
    return organisation


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(2 * metafunc.config.getoption("--fault-seeds")))


async def test_no_private_work_reaches_a_post_a_reply_a_prompt_or_a_message(scene, model, slack, seed):
    organisation = await play(scene, model, slack, seed)
    assert organisation.shown and organisation.quoted and organisation.hidden
    assert organisation.sent or organisation.keys["drafts"]


@once
async def test_the_check_notices_a_broken_rule(scene, model, slack, monkeypatch):
    monkeypatch.setattr(Audience, "may_see", lambda audience, source: True)
    organisation = Organisation(scene, model, slack, 0)
    organisation.hub.visibility = "public"
    organisation.keys["drafts"] = None
    with pytest.raises(AssertionError, match="leaks into"):
        await organisation.start()
