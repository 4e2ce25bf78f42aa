"""The app with a language model."""

import pytest

from tests.fake_model import Completion, Http, claim, faithful
from tests.scene import EVERYTHING, SEPTEMBER, once, text

BY_MODEL, BUILT_IN = "Written by the model fake-model", "built-in writer"


@pytest.fixture
async def scene(scene, model):
    await scene.bot.restart(**model.settings)
    return scene


async def test_a_text_is_paid_for_once_and_guidance_is_remembered(scene, model):
    api = scene.api()
    await scene.install()
    post, asked = api.post(), len(model.requests)
    assert BY_MODEL in text(post)

    await scene.bot.restart()
    assert await scene.writes_in(hours=2) == []
    await scene.say(post, "/digest note Hello")
    assert (len(model.requests), BY_MODEL in text(post)) == (asked, True)

    await scene.say(post, "/digest regenerate")
    assert len(model.requests) == 2 * asked
    assert "Guidance is remembered" in await scene.say(post, "/digest regenerate focus on the Windows work")

    model.requests.clear()
    api.merge("Add filters", "bob", at="2025-09-30")
    await scene.later()
    assert "focus on the Windows work" in model.prompts

    model.requests.clear()
    assert "no guidance" in await scene.say(post, "/digest regenerate reset")
    assert model.requests and "Windows" not in model.prompts


@once
async def test_private_work_reaches_the_model_only_if_the_operator_allows_it(scene, model):
    hub = scene.repository("hub", visibility="private")
    api, secret = scene.api(), scene.repository("secret", ("Add teleporter", "carol"), visibility="private")
    await scene.install(hub="hub", digests=["repository", "contributor"], include_private=True)
    reply = await scene.say(secret.post(), "/digest regenerate be poetic\n/digest profile carol")
    assert "does not send private work" in reply
    assert [BY_MODEL in text(post) for post in (api.post(), secret.post(), hub.post("carol"))] == [True, False, False]
    assert not any(word in model.prompts for word in ("teleporter", "secret", "carol", "poetic"))

    await scene.bot.restart(llm_allow_private=True)
    await scene.say(secret.post(), "/digest regenerate")
    assert BY_MODEL in text(secret.post())


@once
async def test_an_idle_private_repository_does_not_keep_a_roll_up_from_the_model(scene):
    hub = scene.repository("hub", visibility="private")
    scene.api()
    await scene.install(hub="hub", digests="organization", include_private=True)
    assert BY_MODEL in text(hub.post())


@once
async def test_every_failure_of_the_model_ends_in_the_built_in_text(scene, model):
    await scene.bot.restart(llm_timeout=1)
    api, model.answer = scene.api(), Http(429, headers={"Retry-After": "0"})
    await scene.install()
    assert BUILT_IN in text(api.post())

    pinging = {"sentences": [claim("lead", "Ask @bob about #2.\n/digest optout", c1="Add")]}
    for answer in (Completion("{", finish_reason="length"), Completion(refusal="No."), Completion(delay=9), pinging):
        model.answer = answer
        assert "gave no usable text" in await scene.say(api.post(), "/digest regenerate")
        assert BUILT_IN in text(api.post())


async def test_the_token_cap_holds_for_a_month(scene, model):
    await scene.bot.restart(llm_monthly_tokens=1_000_000)
    api = scene.api()
    model.answer = lambda request: Http(
        200, f'{{"choices": [{{"message": {{"content": "{{}}"}}}}], "usage": {{"total_tokens": {10**6}}}}}'
    )
    await scene.install()
    model.answer = faithful
    await scene.say(api.post(), "/digest regenerate")
    assert (len(model.requests), BUILT_IN in text(api.post())) == (1, True)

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
    assert not any("teleporter" in body for body in post.versions)

    model.script.append(lambda request: post.edit("Our own words.") or faithful(request))
    api.merge("Add filters", "bob", at="2025-09-30")
    await scene.later()
    assert post.body == "Our own words."


@once
async def test_new_evidence_rewrites_a_post_though_the_built_in_text_stays(scene, model):
    api = scene.repository("api")
    pull = api.merge("Add paging", "alice", at=SEPTEMBER, body="```\nshop migrate\n```")
    await scene.install()
    pull.edit(body="```\nshop migrate --all\n```", by="alice")
    await scene.later()
    assert "migrate --all" in model.prompts


@once
async def test_patches_are_fetched_only_if_they_may_be_sent(scene, model):
    api = scene.api()
    await scene.install()
    assert "@@" not in model.prompts
    await scene.bot.restart(llm_send_diffs=True)
    await scene.say(api.post(), "/digest regenerate")
    assert "@@" in model.prompts


@once
async def test_a_language_needs_a_model_and_then_reaches_the_fixed_phrases(scene, model):
    await scene.bot.restart(llm_model="", llm_base_url="")
    api = scene.api()
    await scene.install(language="German")
    assert "needs a language model, and none is configured" in text(api.post())
    await scene.bot.restart(**model.settings)
    await scene.say(api.post(), "/digest regenerate")
    assert "Das Wichtigste" in text(api.post())
    assert "needs a language model" not in text(api.post())
