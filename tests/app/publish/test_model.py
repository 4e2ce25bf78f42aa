"""The app with the editor."""

import asyncio
import threading

import pytest

from tests.fake_model import Completion, Http, call, faithful, index_in, task_of, text_of
from tests.processes import until
from tests.scene import EVERYTHING, SEPTEMBER, once, text

BY_MODEL, BUILT_IN = "Written by the model fake-model", "built-in writer"
DOWN = Http(529, headers={"Retry-After-Ms": "1"})


@pytest.fixture
async def scene(scene, model):
    await scene.bot.restart(**model.settings)
    return scene


async def problems(scene):
    return " ".join(map(str, (await scene.bot.report()).problems))


async def test_a_text_is_paid_for_once_and_guidance_is_remembered(scene, model):
    api = scene.api()
    await scene.install()
    post, asked = api.post(), len(model.requests)
    assert BY_MODEL in text(post) and len(post.versions) == 1

    await scene.bot.restart()
    assert await scene.writes_in(hours=2) == []
    await scene.say(post, "/digest note Hello")
    assert (len(model.requests), BY_MODEL in text(post)) == (asked, True)

    assert "writing the digest anew" in await scene.say(post, "/digest regenerate")
    assert len(model.requests) == 2 * asked
    assert "Guidance is remembered" in await scene.say(post, "/digest regenerate focus on the Windows work")

    model.requests.clear()
    api.merge("Add filters", "bob", at="2025-09-30")
    await scene.later()
    assert "focus on the Windows work" in model.prompts
    assert list(index_in(model.requests[0])) == ["#4"] and "Work on Add filters" in text(post)

    model.requests.clear()
    assert "no guidance" in await scene.say(post, "/digest regenerate reset")
    assert model.requests and "Windows" not in model.prompts


@once
async def test_corrections_change_only_their_own_entries_and_ask_no_model(scene, model):
    api = scene.api()
    api.merge("Fix a typo in errors", "bob", at=SEPTEMBER)
    await scene.install()
    post = api.post()
    model.requests.clear()
    await scene.say(post, "/digest hide #2\n/digest retitle #3 Errors read better")
    top = text(post).partition("Figures")[0]
    assert "Work on Add paging" in top and "Errors read better: Work on Fix a typo" in top
    assert "empty query" not in top and not model.requests

    await scene.say(post, "/digest hide #1")
    assert "paging" not in text(post) and "paging" not in model.prompts
    assert "The lead is new" in text(post) and "Errors read better" in text(post)


@once
async def test_it_reads_files_and_diffs_from_github_only_where_they_are_public(scene, model):
    await scene.bot.restart(llm_allow_private=True)
    api, secret = scene.api(), scene.repository("secret", visibility="private")
    api.merge("Add a guide", "alice", at=SEPTEMBER, write={"GUIDE.md": "Feed the yak.\n"})
    model.script.append(call("file", path="GUIDE.md"))
    await scene.install()
    assert "Feed the yak." in model.prompts and "yak" not in str(await scene.bot.rows("editions"))

    model.requests.clear()
    secret.merge("Add teleporter", "carol", at=SEPTEMBER, write={"src/beam.py": "power = 9\n"})
    await scene.later()
    assert BY_MODEL in text(secret.post()) and "power" not in model.prompts
    await scene.bot.restart(llm_send_diffs=True)
    await scene.say(secret.post(), "/digest regenerate")
    assert "+power = 9" in model.prompts


@once
async def test_private_work_reaches_the_model_only_if_the_operator_allows_it(scene, model):
    hub = scene.repository("hub", visibility="private")
    api, secret = scene.api(), scene.repository("secret", ("Add teleporter", "carol"), visibility="private")
    await scene.install(hub="hub", digests=["repository", "contributor"], include_private=True)
    reply = await scene.say(secret.post(), "/digest regenerate be poetic\n/digest profile carol")
    assert "does not send private work" in reply
    assert [BY_MODEL in text(post) for post in (api.post(), secret.post(), hub.post("carol"))] == [True, False, False]
    assert not any(word in model.prompts for word in ("teleporter", "secret", "carol", "poetic"))


@once
async def test_other_digests_start_from_the_findings_and_go_with_their_repository(scene, model):
    api, hub = scene.api(), scene.repository("hub", visibility="private")
    await scene.install([api, hub], **EVERYTHING, include_private=True)
    openings = [text_of(each) for each in model.requests if task_of(each) == "edit" and len(each["messages"]) == 2]
    assert ["Findings from" in each for each in openings] == [False, True, True, True]
    assert all(BY_MODEL in text(post) for post in hub.posts)
    scene.installation.remove(api)
    await scene.later()
    assert not await scene.bot.rows("editions")


@once
async def test_while_it_is_down_the_post_goes_out_and_the_message_waits_for_its_text(scene, model, slack):
    await scene.bot.restart(channels={"all": slack.channel("all")})
    api, model.answer = scene.api(), DOWN
    await scene.install(send=["all"])
    assert BUILT_IN in text(api.post()) and not slack.messages["all"] and "overloaded" in await problems(scene)

    model.answer = faithful
    await scene.later(minutes=11)
    assert len(api.posts) == 1 and BY_MODEL in text(api.post()) and "editor" not in await problems(scene)
    assert ["Work" in message.text for message in slack.messages["all"]] == [True]


@once
async def test_a_message_waits_no_longer_than_an_hour(scene, model, slack):
    await scene.bot.restart(channels={"all": slack.channel("all")})
    api, model.answer = scene.api(), DOWN
    await scene.install(send=["all"])
    await scene.later(minutes=61)
    model.answer = faithful
    await scene.later(minutes=61)
    assert ["Work" in message.text for message in slack.messages["all"]] == [False] and BY_MODEL in text(api.post())


@once
async def test_a_text_that_fails_the_checks_is_not_paid_for_again(scene, model):
    api, model.answer = scene.api(), "I would rather not."
    await scene.install()
    model.requests.clear()
    await scene.say(api.post(), "/digest note Hello")
    await scene.later(hours=2)
    assert BUILT_IN in text(api.post()) and not model.requests


async def test_the_cap_goes_to_the_repository_first_and_holds_for_a_month(scene, model):
    await scene.bot.restart(llm_monthly_tokens=300)
    api, hub = scene.api(), scene.repository("hub")
    await scene.install(hub="hub", digests=["repository", "contributor"])
    assert BY_MODEL in text(api.post()) and all(BUILT_IN in text(post) for post in hub.posts)
    assert "could not write 2 digests" in await problems(scene) and "LLM_MONTHLY_TOKENS" in await problems(scene)

    api.merge("Add filters", "bob")
    await scene.bot.go_to("2025-11-01T09:00")
    assert BY_MODEL in text(api.post("October"))


@once
async def test_what_changes_while_the_model_writes_is_respected(scene, model):
    api, hub, web = scene.api(), scene.repository("hub"), scene.repository("web")
    web.merge("Add teleporter", "alice", at=SEPTEMBER)
    scene.github.webhooks.drop("repository", 1)
    model.script.append(lambda request: web.set_visibility("private") or faithful(request))
    await scene.install(**EVERYTHING | {"digests": "organization"})
    post = hub.post()
    assert BY_MODEL in text(post) and not any("teleporter" in body for body in post.versions)

    model.script.append(lambda request: post.edit("Our own words.") or faithful(request))
    api.merge("Add filters", "bob", at="2025-09-30")
    await scene.later()
    assert post.body == "Our own words."


@once
async def test_a_description_that_a_writer_mends_is_read_again(scene, model):
    api = scene.repository("api")
    pull = api.merge("Add paging", "alice", at=SEPTEMBER, body="Run shop migrate.")
    await scene.install()
    pull.edit(body="Run shop migrate --all.", by="alice")
    await scene.later()
    assert "migrate --all" in model.prompts


@once
async def test_a_language_needs_a_model_and_then_reaches_the_fixed_phrases(scene, model):
    await scene.bot.restart(llm_model="", llm_base_url="")
    api = scene.api()
    await scene.install(language="German")
    assert "needs a language model, and none is configured" in text(api.post())
    await scene.bot.restart(**model.settings)
    await scene.say(api.post(), "/digest regenerate")
    assert "Das Wichtigste" in text(api.post()) and "needs a language model" not in text(api.post())


@once
async def test_a_model_that_hangs_costs_many_posts_one_time_out(scene, model):
    await scene.bot.restart(llm_timeout=0.3)
    api, hub, model.answer = scene.api(), scene.repository("hub"), Completion(delay=60)
    await scene.install(**EVERYTHING)
    assert (len(api.posts) + len(hub.posts), len(model.requests)) == (4, 1)


@once
async def test_a_retraction_does_not_wait_for_the_model(scene, model):
    scene.api()
    hub, lab = scene.repository("hub"), scene.repository("lab", ("Add teleporter", "carol"))
    await scene.install(hub="hub", digests=["organization"])
    model.requests.clear()
    model.answer = Completion(delay=60)
    hub.post().comment("/digest regenerate", "alice")
    await until(lambda: model.requests)
    assert "teleporter" in hub.post().body
    lab.set_visibility("private")
    await until(lambda: "teleporter" not in hub.post().body)
    model.closing.set()


@once
async def test_the_organisations_digest_is_not_rewritten_for_each_digest_that_the_editor_finishes(scene, model):
    people = "bob", "carol", "dave"
    scene.repository("api", *((f"Add an export for {name}", name) for name in people))
    hub, turn = scene.repository("hub"), threading.Semaphore(0)

    def in_turn(request):
        if task_of(request) == "edit" and len(index_in(request)) == 1 and request["messages"][-1]["role"] == "user":
            turn.acquire(timeout=60)
        return faithful(request)

    model.answer = in_turn
    installing = asyncio.create_task(scene.install(hub="hub", digests=["organization", "contributor"]))
    for posted in range(1, len(people) + 1):
        await until(lambda posted=posted: len(hub.posts) == posted)
        await asyncio.sleep(0.5)
        turn.release()
    await installing
    overview, *theirs = hub.posts
    assert len(overview.versions) == 2 and all(f"/{post.number})" in overview.body for post in theirs)
