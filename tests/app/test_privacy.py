"""Private work stays where it may be seen, and is taken back when that changes."""

import asyncio

import pytest

from bot.app.operate.erasure import erase_person
from tests.scene import EVERYTHING, OCTOBER, SEPTEMBER, text

ROLL_UPS = {"hub": "hub", "digests": ["contributor", "organization"]}
TOLD = {"teleporter", "acme/lab", "Rust", "carol"}
TRACES = (*TOLD, "Jammed")  # the title of an issue in another repository is never told


def lab(scene, **options):
    """Alice works here and in api, and Carol only here. One of api's fixes closes an issue here."""
    repo = scene.repository("lab", **options)
    repo.merge("Add teleporter", "alice", at=SEPTEMBER, files=["src/beam.rs"])
    repo.merge("Fix teleporter drift", "carol", at=SEPTEMBER, files=["src/beam.rs"], reviews=["bob"])
    api = scene.api()
    api.merge("Fix the queue", "bob", at=SEPTEMBER, closes=[repo.open_issue("Jammed beams")])
    return repo, api


def shown(repo, *, ever=False):
    writings = [writing for post in repo.posts for writing in (post, *post.replies)]
    texts = [body for writing in writings for body in (writing.versions if ever else [writing.body])]
    return {trace for trace in TRACES if any(trace in each for each in (*texts, *(post.title for post in repo.posts)))}


async def test_private_work_needs_a_private_hub_and_include_private(scene):
    secret, api = lab(scene, visibility="internal")
    hub = scene.repository("hub")
    await scene.install(**EVERYTHING, include_private=True)
    reply = await scene.say(hub.post("alice"), "/digest hide lab#1\n/digest me\n/digest profile")
    assert reply.startswith("lab#1 is not in this digest.")
    assert "1 pull request " in text(hub.post("alice"))
    assert "teleporter" in text(secret.post("September"))

    hub.set_visibility("internal")
    await scene.later()
    await scene.reconfigure(**EVERYTHING)
    hub.set_visibility("private")
    await scene.later()
    assert shown(hub, ever=True) == set()

    await scene.reconfigure(**EVERYTHING, include_private=True)
    assert shown(hub) == TOLD
    assert shown(api, ever=True) == set()

    hub.set_visibility("public")
    await scene.later()
    assert shown(hub) == set()
    assert "1 pull request " in text(hub.post("alice"))


@pytest.mark.parametrize("event", ["private", "removed", "deleted", "transferred"])
async def test_posts_and_replies_are_rewritten_when_a_source_goes(scene, event):
    source, api = lab(scene)
    hub = scene.repository("hub")
    await scene.install([source, api, hub], **ROLL_UPS)
    alice, overview = hub.post("alice"), hub.post("digest: acme")
    await scene.say(overview, "/digest me")
    await scene.say(overview, "/digest note Hello")
    alice.edit(f"Our own words.\n\n{alice.body}")
    assert shown(hub) == TOLD

    {
        "private": lambda: source.set_visibility("private"),
        "removed": lambda: scene.installation.remove(source),
        "deleted": source.delete,
        "transferred": lambda: source.transfer("other"),
    }[event]()
    await scene.later(hours=2)
    assert shown(hub) == set()
    assert ["withdrawn" in reply.body for reply in overview.replies] == [True, False]
    assert ("paging" in text(alice), "Our own words" in text(alice)) == (True, False)
    assert "3 pull requests" in text(overview)


async def test_visibility_is_asked_of_github_before_each_post_and_reply(scene):
    source, _ = lab(scene)
    hub = scene.repository("hub")
    await scene.install(**ROLL_UPS)
    scene.github.webhooks.drop("repository", 3)
    source.set_visibility("private")
    await scene.say(hub.post("digest: acme"), "/digest me")
    assert "teleporter" not in "".join(hub.post("digest: acme").replies[0].versions)
    assert shown(hub) == set()

    source.set_visibility("public")
    await scene.bot.go_to(OCTOBER)
    assert shown(hub) == TOLD


async def test_what_turns_private_or_is_erased_while_its_post_is_on_the_way_is_taken_back(scene):
    source, _ = lab(scene)
    hub = scene.repository("hub")
    await scene.install(**ROLL_UPS)

    async def meanwhile():
        source.set_visibility("private")
        await scene.github.webhooks.flush()
        await asyncio.to_thread(erase_person, scene.bot.service.db, "alice", scene.bot.now(), dry_run=False)

    scene.github.faults.run(scene.update, meanwhile)
    alice = hub.post("alice")
    alice.comment("/digest note Hello", "alice")
    await scene.later()
    assert (alice.title, shown(hub)) == ("Withdrawn", set())


async def test_a_hub_that_takes_no_edits_is_rewritten_once_it_does(scene, caplog):
    source, _ = lab(scene)
    hub = scene.repository("hub")
    await scene.install(**ROLL_UPS)
    await scene.say(hub.post("alice"), "/digest me")
    await scene.bot.go_to("2025-12-10")
    scene.github.webhooks.enabled = False
    scene.turn(hub, False)
    scene.github.webhooks.enabled = True
    source.set_visibility("private")
    await scene.later()
    assert await scene.writes_in(hours=2) == []
    assert "cannot be rewritten" in (await scene.reasons())["alice in acme"]
    assert "cannot be rewritten" in caplog.text

    scene.turn(hub, True)
    await scene.later(hours=1)
    await scene.later(minutes=31)
    assert shown(hub) == set()
