from tests.fake_model import Http, claim, submit
from tests.scene import SEPTEMBER, once


async def released(scene):
    api = scene.api()
    api.merge("Rotate authentication tokens", "bob", at=SEPTEMBER)
    api.release("v1.0.0", at="2025-09-12")
    api.merge("auth: add passkeys", "carol", at="2025-09-20")
    await scene.install()
    return api.post()


@once
async def test_the_record_answers(scene):
    post = await released(scene)

    async def ask(question):
        return await scene.say(post, f"/digest ask {question}", "alice")

    reply = await ask("what changed in auth?")
    assert "2 changes" in reply and "passkeys" in reply and "tokens" in reply and "paging" not in reply
    assert "Released in v1.0.0 on 2025-09-12" in await ask("is #3 released?")
    assert "No release holds it yet" in await ask("is #4 released?")
    assert "no security fixes" in await ask("any vulnerabilities?")
    assert "empty query" not in await ask("any security fixes?")
    assert "1 piece of merged work awaited" in (reply := await ask("what is not released yet?")) and "passkeys" in reply
    assert "4 pull requests" in await ask("how many changes were there?")
    assert "passkeys" in await ask("I heard that passkeys are neat, but how would my old phone cope?")
    assert "0 changes came from bots" in await ask("which were automated?")
    assert "filed as feature: " in await ask("why is #1 under features?")
    assert "4 pull requests" in await ask("why the drop from 65 to 39?")
    assert "1 release in September 2025" in await ask("when did 2.0.0 come out?")
    assert "nothing on that" in await ask("what about billing?")
    assert "passkeys" in await ask("what did carol do?")

    await scene.say(post, "/digest optout", "carol")
    assert "passkeys" not in await ask("what did carol do?")
    await scene.say(post, "/digest hide #4")
    assert "passkeys" not in await ask("what changed in auth?") + await ask("what was #4?")


@once
async def test_the_editor_answers_with_what_passes_its_checks(scene, model):
    await scene.bot.restart(**model.settings)
    post = await released(scene)
    lead = [claim("Tokens now rotate [#3].", "Rotate authentication"), claim("It is 40% faster [#3].", "Rotate")]
    model.script += [submit(lead=lead), {"verdicts": [{"number": 1}]}, submit(lead=lead)]
    assert await scene.say(post, "/digest ask what changed in auth?") == "Tokens now rotate (#3)."


@once
async def test_a_model_that_is_turned_off_sees_no_comment_that_still_waits(scene, model):
    await scene.bot.restart(**model.settings)
    post = await released(scene)
    runtime = scene.bot.service.runtime

    def turn_off(_):
        runtime.settings = runtime.settings.model_copy(update={"llm_model": None})
        return Http(400)

    model.answer = turn_off
    scene.github.webhooks.url = None  # so that one look finds both comments, and one job has both
    post.comment("/digest ask what about billing?", "alice")
    post.comment("/digest ask what about zeppelins?", "alice")
    await scene.later(minutes=2)
    assert len(post.replies) == 2
    assert "billing" in model.prompts and "zeppelins" not in model.prompts


async def test_an_answer_is_withdrawn_with_the_work_that_it_tells_of(scene):
    api, web, hub = scene.api(), scene.repository("web", ("Add zeppelin", "bob")), scene.repository("hub")
    await scene.install([api, web, hub], hub="hub", digests=["organization"])
    assert "zeppelin" in await scene.say(hub.post(), "/digest ask what did bob do?", "dave")
    web.set_visibility("private")
    await scene.later()
    assert "zeppelin" not in hub.post().replies[0].body
    assert "zeppelin" not in await scene.say(hub.post(), "/digest ask what did bob do?", "dave")
