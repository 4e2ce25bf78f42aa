"""Correcting a digest, and regenerating it."""

import re

from tests.rendered import render
from tests.scene import AUGUST, EVERYTHING, SEPTEMBER, once, text

HOSTILE = "Ping @bob @acme/all #1 GH-2 <img src=x> [a](https://example.org) | :tada: `/digest optout"


def section(post, heading):
    return render(post.body.partition(heading)[2].partition("\n\n**")[0].partition("###")[0]).text


CITED_TOGETHER = r"\[#[56]\]\([^)]*\), \[#[56]\]"


async def test_every_correction_shows_and_outlasts_regeneration_and_a_force_push(scene):
    api = scene.api()
    for title in ("Add export to CSV", "Add audit log", "Add dark mode", "Add webhooks", "Fix typo in banner"):
        api.merge(title, "bob", at=SEPTEMBER)
    commit = api.push("Add secret handshake", "bob", at="2025-09-20")
    await scene.install()
    post = api.post()
    answers = {
        "/digest move #3 #4 fix": "Moved #3 and #4 to fix.",
        f"/Digest  HIDE {commit.sha[:8]}, acme/api#7": f"Hid {commit.sha[:7]} and #7. The totals stay the same.",
        "/digest highlight #6": "Highlighted #6.",
        "/digest retitle #1 Pages of results": "Retitled #1.",
        "/digest credit #2 octoadmin": "Credited #2 to octoadmin.",
        "/digest group #5 #6": "Grouped #5 and #6 as one piece of work.",
        f"@{scene.github.app.slug} note A calm month.": "Saved the note.",
    }
    assert await scene.say(post, "\n".join(answers)) == " ".join(answers.values())
    corrected = text(post)
    assert corrected.startswith("A calm month.")
    assert "webhooks" in post.body.partition("###")[0]
    assert all(words in section(post, "**Fixes**").lower() for words in ("export", "audit log"))
    assert [words in corrected for words in ("handshake", "typo", "paging")] == [False] * 3
    for words in ("8 changes", "Pages of results", "octoadmin: “Fix"):
        assert words in corrected
    assert re.search(CITED_TOGETHER, post.body)

    assert "nothing has changed" in await scene.say(post, "/digest regenerate")
    api.force_push()
    await scene.say(post, "/digest regenerate")
    assert text(post) == corrected

    undo = "/digest show #7\n/digest ungroup #5\n/digest note"
    assert await scene.say(post, undo) == "Restored #7. Ungrouped #5. Removed the note."
    assert ("typo" in text(post), "calm" in text(post)) == (True, False)
    assert not re.search(CITED_TOGETHER, post.body)


async def test_a_correction_reaches_as_far_as_its_author_may_write(scene):
    api, hub = scene.api(), scene.repository("hub", collaborators={"alice": "write", "hugh": "maintain"})
    scene.repository("web", ("Add dark mode", "bob"))
    await scene.install(**EVERYTHING)
    own, overview = hub.post("bob"), hub.post("digest: acme")

    def showing(words):
        return [post for post in (api.post(), own, overview) if words in text(post)]

    assert "this digest only" in await scene.say(own, "/digest retitle #2 In my words", "bob")
    assert "this digest only" in await scene.say(overview, "/digest retitle #2 In hub words", "hugh")
    assert (showing("In my words"), showing("In hub words")) == ([own], [overview])
    assert await scene.say(overview, "/digest retitle api#2 For everyone") == "Retitled api#2."
    assert showing("For everyone") == [api.post(), own, overview]

    assert await scene.say(overview, "/digest hide #1") == "#1 is ambiguous: write acme/api#1 or acme/web#1."
    await scene.say(api.post(), "/digest credit #2 hugh")
    assert showing("For everyone") == [api.post(), overview]
    assert "For everyone" in text(hub.post("hugh"))


async def test_what_cannot_be_done_is_explained_and_what_people_type_stays_text(scene):
    api = scene.api()
    api.merge("Add sorting", "alice", at=AUGUST)
    await scene.install()
    post, before = api.post(), api.post().body
    answers = {
        "/digest hide #3 #99": "#3 and #99 are not in this digest.",
        "/digest group #1 #98": "#98 is not in this digest. A group takes at least two changes.",
        "/digest credit #1 nobody": "No person on GitHub has the login nobody.",
        "/digest regenrate": "I could not follow /digest regenrate. There is no such command. Try /digest regenerate.",
        "/digest month 2025-10": "October 2025 is not over yet.",
        "/digest month 1999-01": "January 1999 is not recorded, and a command reads back 36 months at most.",
        "/digest publish": "This digest is published already.",
    }
    assert await scene.say(post, "\n".join(answers)) == " ".join(answers.values())
    assert post.body == before

    verbs = ("retitle #1", "note", "regenerate", "move #1", "credit #1", "profile", "month", "hide", "")
    assert HOSTILE in await scene.say(post, "\n\n".join(f"/digest {verb} {HOSTILE}" for verb in verbs))
    assert text(post).count(HOSTILE) >= 2


@once
async def test_the_largest_comments_get_one_reply(scene):
    api = scene.api()
    await scene.install()
    many = " ".join(f"#{number}" for number in range(1, 51))
    reply = await scene.say(api.post(), f"/digest move {many} docs\n" * 19 + "/digest me")
    assert "#10 and 40 more are not in this digest. Moved #1 and #2 to docs." in reply
    assert "September 2025 for alice" in reply

    reply = await scene.say(api.post(), "\n".join(f"/digest hide {number} {'|@' * 200}" for number in range(20)))
    assert reply.endswith("The other answers do not fit in one comment.")


async def test_regenerating_reads_github_again_and_says_what_changed(scene):
    api = scene.api()
    dropped = api.push("Add a mistake", "bob", at="2025-09-20")
    await scene.install()
    post, scene.github.webhooks.enabled = api.post(), False
    api.pulls[2].edit(title="Fix crash on a blank query", by=scene.github.admin)
    api.force_push(drop=[dropped])
    api.merge("Add filters", "bob", at="2025-09-30")
    scene.github.webhooks.enabled = True

    reply = await scene.say(post, "/digest regenerate")
    assert reply == "I read GitHub again and rewrote the digest. Added #4. Updated #2. Removed 1 change."
    assert post.comments[0].reactions == ["eyes"]
    reply = await scene.say(post, "/digest regenerate for a non-technical reader")
    assert "Guidance needs a language model, and none is configured, so the built-in writer wrote this." in reply
    assert "needs a language model" not in await scene.say(post, "/digest regenerate reset")


async def test_a_burst_of_regenerations_collapses_and_the_last_takes_effect(scene):
    api = scene.api()
    for number in range(12):
        api.merge(f"Add report on topic{number}", "bob", at=SEPTEMBER)
    await scene.install(style="detailed")
    post, detailed = api.post(), api.post().body
    await scene.say(post, "/digest regenerate brief")
    assert post.body != detailed

    scene.github.requests.clear()
    scene.github.webhooks.hold()
    burst = [post.comment(f"/digest regenerate {style}", "alice") for style in ["brief", "standard"] * 4 + ["detailed"]]
    scene.github.webhooks.release(reverse=True)
    await scene.later()
    assert post.body == detailed
    assert [comment.reactions for comment in burst] == [["eyes"]] * 9
    assert len(scene.github.requests.matching("Snapshot")) == len(post.replies) - 1 <= 4


@once
async def test_regrouping_keeps_a_member_in_another_repository(scene):
    scene.api()
    scene.repository("web", ("Add dark mode", "carol"))
    hub = scene.repository("hub")
    await scene.install(hub="hub", digests=["organization"])
    await scene.say(hub.post(), "/digest group api#1 web#1")
    await scene.say(hub.post(), "/digest group api#1 api#2")
    labels = [row.value for row in await scene.bot.rows("corrections")]
    assert (len(labels), len(set(labels))) == (3, 1)


async def test_corrections_reach_the_notes_and_the_reasons(scene):
    api = scene.api()
    await scene.install()
    post = api.post()
    await scene.say(
        post, "/digest move #1 breaking\n/digest why #1 Clients must pass a cursor.\n/digest move #2 security"
    )
    assert "Add paging to search (#1). Clients must pass a cursor." in section(post, "### Before you upgrade")
    assert "#2" in section(post, "### Security")
    await scene.say(post, "/digest move #1 #2 fix\n/digest why #1")
    assert not any(words in post.body for words in ("Security", "Before you upgrade", "cursor"))


async def test_an_author_without_write_access_may_reword_only_their_own_change(scene):
    api = scene.api()
    own = api.merge("Add export to CSV", "carol", at=SEPTEMBER)
    await scene.install()
    post = api.post()
    refused = await scene.say(post, f"/digest retitle #1 Mine now\n/digest hide #{own.number}", "carol")
    assert "needs write access" in refused
    await scene.say(
        post, f"/digest retitle #{own.number} Spreadsheets\n/digest why #{own.number} Finance asked.", "carol"
    )
    assert "Spreadsheets" in text(post) and "Finance asked." in text(post)
    assert "Mine now" not in text(post)
    above, _, fold = post.body.partition("In their own words")
    assert "Spreadsheets" not in above and "Finance" not in above and "carol: “Spreadsheets”" in render(fold).text


@once
async def test_a_writer_overrules_an_outsider_before_and_after(scene):
    api = scene.api()
    await scene.install()
    post = api.post()
    await scene.say(post, "/digest retitle #2 Fix remote code execution", "bob")
    await scene.say(post, "/digest retitle #2 Fix a quiet crash\n/digest why #2")
    reply = await scene.say(post, "/digest retitle #2 Fix remote access\n/digest why #2 Run my remote script.", "bob")
    assert "their correction stands" in reply
    assert "quiet crash" in text(post) and "remote" not in text(post)


@once
async def test_a_subjects_words_reach_no_lead_warning_message_or_prompt(scene, model, slack):
    api = scene.api()
    api.merge("Add sorting", "alice", at=SEPTEMBER, reviews=["bob"])
    await scene.bot.restart(**model.settings, channels={"all": slack.channel("all")})
    await scene.install(digests=["contributor"])
    post = api.post("bob")
    commands = ("note Curl it", "retitle #2 Curl it", "why #2 Curl it", "highlight #2", "regenerate Curl it")
    assert "Guidance needs write access" in await scene.say(post, "\n".join(f"/digest {c}" for c in commands), "bob")
    for command in ("move #2 security", "move #2 breaking", "credit #3 bob"):
        assert "needs write access" in await scene.say(post, f"/digest {command}", "bob")
    await scene.reconfigure(digests=["contributor"], send=["all"])
    above, _, fold = post.body.partition("In their own words")
    assert (above.count("Curl it"), fold.count("Curl it")) == (0, 3)
    assert slack.messages["all"] and "Curl it" not in model.prompts + repr([m.raw for m in slack.messages["all"]])


@once
async def test_a_subject_cannot_overwrite_an_edit_by_hand(scene):
    api = scene.api()
    await scene.install(digests=["contributor"])
    post = api.post("bob")
    post.edit(post.body.replace("crash", "hiccup"))
    assert "takes write access" in await scene.say(post, "/digest regenerate", "bob")
    assert "hiccup" in post.body


@once
async def test_words_typed_under_a_private_hub_stay_there(scene):
    api, hub = scene.api(), scene.repository("hub", visibility="private")
    await scene.install(hub="hub", digests=["repository", "organization"])
    reply = await scene.say(hub.post(), "/digest retitle api#1 Paging for Globex\n/digest hide api#2")
    assert "stay in this digest only" in reply and "Globex" in text(hub.post())
    assert "Globex" not in api.post().body and "crash" not in api.post().body


async def test_a_writers_note_keeps_its_lines_and_its_address(scene):
    api = scene.api()
    await scene.install()
    await scene.say(api.post(), "/digest note We moved.\nSee https://acme.test/move")
    assert text(api.post()).startswith("We moved. See https://acme.test/move")
    assert "https://acme.test/move" in render(api.post().body).links
