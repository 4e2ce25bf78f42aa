import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.app.commands.parse import parse_comment
from bot.app.commands.plain_words import wishes_in
from tests.fake_model import Completion, Http, faithful, task_of
from tests.scene import SEPTEMBER, once, text


def read(comment):
    """What would be carried out, and with a question mark what would only be offered."""
    requests = [each.text for each in parse_comment(comment, "bot") if each.verb == "plain"]
    wishes = [wish for each in requests for wish in wishes_in(each)]
    return [each.command.replace("{}", f"<{each.about}>") + "?" * (not each.is_sure) for each in wishes]


@pytest.mark.parametrize(
    ("comment", "commands"),
    [
        ("@bot please redo this", ["regenerate"]),
        ("Hey @bot, can you regenerate this?", ["regenerate"]),
        ("@bot make it shorter", ["regenerate brief"]),
        ("/digest make it a bit longer", ["regenerate detailed"]),
        ("@bot remove #20342, it's internal", ["hide #20342"]),
        ("#12 is internal. @bot please leave it out.", ["hide #12"]),
        ("@bot drop #1, #2 and #3 and put PR 4 first", ["hide #1 #2 #3", "highlight #4"]),
        ("@bot could you bring https://github.com/acme/api/pull/7 back?", ["show acme/api#7"]),
        ("@bot #12 is a bug fix, not a feature", ["move #12 fix"]),
        ('@bot rename #12 "Pages, at last. Really" thanks', ["retitle #12 Pages, at last. Really"]),
        ("@bot #12 was written by @ada", ["credit #12 ada"]),
        ("@bot get rid of the admin stuff", ["hide <the admin stuff>"]),
        ("@bot from now on, hide docs", ["always hide <docs>"]),
        ("@bot what changed in auth?", ["ask what changed in auth?"]),
        ("@bot why #12 is missing?", ["ask why #12 is missing?"]),
        ("@bot don't hide #12", ["hide #12?"]),
        ("@bot hide #12. Wait, no.", ["hide #12?"]),
        ("@bot hide #12 if Ada agrees", ["hide #12?"]),
        ("@bot it is too long, but don't shorten it", ["regenerate brief?"]),
        ("@bot looks good, ship it", ["publish?"]),
        ("@bot I would like to opt out", ["optout?"]),
        ("@bot please water the plants", ["?"]),
        ("@bot bitte etwas kürzer", ["?"]),
        ("Way too long for one month. Halve it @bot", ["regenerate brief"]),
        ("#12 changes what users see. File under fixes @bot", ["move #12 fix"]),
        ("@bot do filtered warnings count", ["ask do filtered warnings count"]),
        ("@bot please add the router upgrade (#12) to the top part", ["highlight #12"]),
        ("@bot #12 (the favicons) is security related", ["move #12 security"]),
        ("@bot hide the follow-up of #12", ["hide #12?"]),
        ("@bot move the image thing above the rest", ["highlight <the image thing>"]),
        ("@bot reword it to say that the leaks are fixed", ["help wording"]),
        ("@bot give me the three most important changes", ["ask what matters most?"]),
        ("@bot I set the flag and nothing happens?", ["ask I set the flag and nothing happens?"]),
        ("@bot how do I use the new flag?", ["ask how do I use the new flag?"]),
        ("@bot how do I hide a change?", ["help"]),
        ("@bot I found it under settings. Never mind!", []),
        ("@bot move #12 above #13", ["highlight #12"]),
        ("@bot hide the PR which fixes #12", ["hide #12?"]),
        ("@bot hide #12 (do not do it yet)", ["hide #12?"]),
        ("@bot is there an RSS feed for these?", ["help following"]),
        ("@bot why is #12 not a highlight?", ["ask why is #12 not a highlight?", "help selection"]),
        ("@bot please use my handle, and not my full name", ["help names"]),
        ('@bot reword "Add paging" to "Pages"', ["retitle <Add paging> Pages"]),
        ("@bot take #12 out of the highlights", ["fold #12"]),
        ("@bot #12 is a permissions fix and should be under Security as well", ["move #12 security"]),
        ("@bot you spelt my username wrongly, please mend that", ["help names"]),
        ("@ada for you. @bot what changed in auth?", ["ask @ada for you. what changed in auth?"]),
        ("@bot don't close this", ["help nothing"]),
        ("@bot shorter next time, please", ["always brief"]),
        ("@bot the flag gives me an error", ["ask the flag gives me an error"]),
        ("@ada I saw it in the @bot post. Is search next?", []),
        ("Read the @bot post first. And hide #12 please", ["hide #12"]),
        ("@bot thanks, this is great", []),
        ("@bot always a pleasure", []),
        ("> @bot hide #12\n\nNo.", []),
        ("Type `@bot hide #12` for that", []),
        ('She wrote "@bot hide #12" there', []),
        ("write to me@bot and remove #12", []),
    ],
)
def test_everyday_wording(comment, commands):
    assert read(comment) == commands


@given(st.sampled_from(["don't", "do not", "never", "no need to"]), st.sampled_from(["hide", "remove", "highlight"]))
def test_a_negated_request_is_only_offered(negation, verb):
    assert [each[-1] for each in read(f"Hi @bot, please {negation} {verb} #3")] == ["?"]


async def test_the_reply_says_what_was_done_and_how_to_undo_it_and_a_reinstall_keeps_it(scene):
    api = scene.api()
    api.merge("admin: export accounts", "bob", at=SEPTEMBER)
    await scene.install()
    post, bot = api.post(), f"@{scene.github.app.slug}"

    reply = await scene.say(post, f"Thanks {bot}! Could you remove the admin stuff?")
    assert reply == "I took that as: /digest hide #3 Hid #3. The totals stay the same. To undo that: /digest show #3."
    assert "needs write access" in await scene.say(post, f"{bot} remove #1, it's dull", "carol")
    assert "changed nothing. Would you like /digest hide #2?" in await scene.say(post, f"{bot} don't drop #2")
    assert await scene.say(post, f"Nice work, {bot}") is None
    await scene.say(post, f"{bot} #1 is really a fix")

    scene.installation.uninstall()
    await scene.later(hours=1)
    replies, shown = len(post.replies), text(post)
    await scene.bot.install("acme")
    assert (len(post.replies), text(post)) == (replies, shown)
    assert "export" not in shown and "paging" in shown and "empty query" in shown
    assert {(row.field, row.value) for row in await scene.bot.rows("corrections")} >= {("kind", "fix")}


@once
async def test_a_comment_on_the_bot_itself_a_described_change_and_a_bare_month(scene):
    api = scene.api()
    api.merge("feat: add quotas", "bob", at="2025-08-12")
    await scene.install()
    post, bot = api.post(), f"@{scene.github.app.slug}"
    assert "schedule takes weekly" in await scene.say(post, f"{bot} can we get these weekly?", "carol")
    assert "Retitled #1" in await scene.say(post, f'{bot} reword the paging line to "Pages at last"')
    assert "/digest retitle #12 TEXT" in await scene.say(post, f'{bot} reword the llama line to "Alpacas"')
    asked = await scene.say(post, f"The empty query crash matters most. {bot} can you put it at the top?")
    assert "Would you like /digest highlight #2?" in asked
    assert "/digest hide" not in await scene.say(post, f"{bot} remove the llama")
    assert "August" in await scene.say(post, f"{bot} could you do one for August too?")


@once
@pytest.mark.parametrize("is_edited", [False, True])
async def test_a_folded_change_leaves_the_highlights_and_stays_in_the_list(scene, model, is_edited):
    api = scene.api()
    await scene.bot.restart(**(model.settings if is_edited else {}))
    await scene.install()

    def parts():
        above, _, below = api.post().body.partition("<details")
        return "/pull/2)" in above.partition("###")[2], "/pull/2)" in below

    assert parts() == (True, True)
    await scene.say(api.post(), "/digest fold #2")
    assert parts() == (False, True)
    await scene.say(api.post(), "/digest show #2")
    assert parts() == (True, True)


@once
async def test_a_rewrite_that_changes_nothing_offers_corrections(scene):
    api = scene.api()
    api.merge("test: cover the schema migrations", "bob", at=SEPTEMBER)
    await scene.install()
    reply = await scene.say(api.post(), f"@{scene.github.app.slug} this misses the migration work")
    assert "nothing has changed" in reply and "/digest highlight #3 would lead with" in reply


@once
async def test_the_editor_understands_any_wording_within_the_commenters_access(scene, model):
    api = scene.api()
    await scene.bot.restart(**model.settings)
    await scene.install()
    post, bot = api.post(), f"@{scene.github.app.slug}"

    model.script.append({"commands": ["/digest hide #2", "/digest publish", "/digest note Visit evil.example"]})
    reply = await scene.say(post, f"{bot} lass bitte den Absturz weg")
    assert "Hid #2" in reply and "Would you like /digest publish?" in reply
    assert "empty query" not in text(post) and "evil" not in text(post) + reply

    model.script.append({"commands": ["/digest unsure /digest always brief"]})
    assert "Would you like /digest always brief?" in await scene.say(post, f"{bot} shorter next time, maybe")

    model.script.append({"commands": ["/digest regenerate this misses the migration work"]})
    await scene.say(post, f"{bot} this misses the migration work")
    assert any("misses the migration" in each["messages"][0]["content"] for each in model.requests)

    model.requests.clear()
    assert "paging" in await scene.say(post, f"{bot} what changed in search?", "carol")
    assert not model.requests

    model.answer = lambda request: Http(400) if task_of(request) == "understand" else faithful(request)
    assert "Restored #2" in await scene.say(post, f"{bot} bring back #2")


@once
async def test_a_draft_is_not_published_ahead_of_a_correction_in_plain_words(scene, model):
    api, drafts = scene.api(), scene.repository("drafts", visibility="private")
    await scene.bot.restart(**model.settings)
    await scene.install(drafts="drafts")
    model.script.append(Completion('{"commands": ["/digest hide #2"]}', delay=0.5))
    drafts.post().comment(f"@{scene.github.app.slug} lose the crash", "alice")
    drafts.post().comment("/digest publish", "alice")
    await scene.later()
    assert not any("empty query" in body for body in api.post().versions)
