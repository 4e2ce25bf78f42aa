"""A digest reaches each of its channels once, whatever happens meanwhile."""

import pytest

from bot.app.due_messages import retry_deliveries
from tests.fake_slack import LOST_ANSWER
from tests.mail_server import HANG_UP, part
from tests.scene import AUGUST, OCTOBER, once, text

SEPTEMBER_TITLE = "September 2025 digest: acme/api"


@pytest.fixture
async def api(scene, slack, mail):
    await scene.bot.restart(channels={"eng": slack.channel("eng"), "staff": mail.channel()}, **mail.settings)
    return scene.api()


async def states(scene):
    return {row.channel: row.state for row in await scene.bot.rows("channel_deliveries")}


async def retry(scene):
    await scene.bot.service.db.write(retry_deliveries, scene.installation.id, scene.bot.now())
    await scene.later()


async def test_a_correction_a_restart_and_an_older_month_send_nothing_more(scene, api, slack, mail):
    api.merge("Add sorting", "alice", at=AUGUST)
    await scene.install(send=["eng", "Staff"])
    post = api.post()
    [message], [letter] = slack.messages["eng"], mail.messages
    assert message.title == letter["Subject"] == SEPTEMBER_TITLE
    assert "paging" in message.text and post.url in message.links
    assert all("paging" in part(letter, kind) and post.url in part(letter, kind) for kind in ("plain", "html"))
    assert letter.recipients == ["ann@example.org", "ben@example.org"]

    await scene.say(post, "/digest hide #2\n/digest month 2025-08")
    await scene.bot.restart()
    await retry(scene)
    assert len(api.posts) == 2
    assert slack.titles("eng") == mail.subjects() == [SEPTEMBER_TITLE]


@once
async def test_a_new_channel_gets_only_the_newest_digest(scene, api, slack):
    api.merge("Add filters", "bob", at=OCTOBER)
    await scene.install()
    await scene.bot.go_to("2025-11-01T10:00")
    await scene.reconfigure(send=["eng", "later-on"])
    assert slack.titles("eng") == ["October 2025 digest: acme/api"]
    assert "CHANNELS__LATER_ON__URL" in text(scene.notices[0])

    await scene.bot.restart(channels={"eng": slack.channel("eng"), "LATER_ON": slack.channel("later")})
    assert slack.titles("later") == slack.titles("eng") == ["October 2025 digest: acme/api"]
    assert scene.notices[0].closed


@once
async def test_each_schedule_and_team_goes_to_its_own_channels(scene, api, slack, mail):
    scene.repository("hub")
    api.merge("Add filters", "bob", at="2025-09-24")
    teams = {"search": {"members": ["bob"], "schedule": ["weekly"], "send": ["staff"]}}
    await scene.install(hub="hub", schedule=["monthly", "weekly"], send=["eng"], teams=teams)
    assert sorted(slack.titles("eng")) == [SEPTEMBER_TITLE, "Week of 22 September 2025 digest: acme/api"]
    assert mail.subjects() == ["Week of 22 September 2025 digest: team search"]


@once
@pytest.mark.parametrize("by_hand", [False, True])
async def test_a_draft_is_sent_when_published_and_without_what_its_reviewer_took_out(scene, api, slack, by_hand):
    drafts = scene.repository("drafts", visibility="private")
    await scene.install(drafts="drafts", send=["eng"])
    draft = drafts.post()
    assert not slack.requests
    if by_hand:
        draft.edit(draft.body.replace("paging", "something"))
    await scene.say(draft, "/digest publish" if by_hand else "/digest hide #1\n/digest publish")
    [message] = slack.messages["eng"]
    assert message.title == SEPTEMBER_TITLE and api.post().url in message.links
    assert "paging" not in message.raw and "drafts" not in message.raw


@once
async def test_a_clear_failure_is_repeated_after_the_pause_that_is_asked_for(scene, api, slack, mail):
    slack.faults = [(503, "service_unavailable"), (429, "rate_limited", {"Retry-After": "600"})]
    mail.faults = ["451 4.3.0 try later"]
    await scene.install(send=["eng", "staff"])
    await scene.bot.restart()
    await scene.later(minutes=9)
    assert (slack.requests, mail.subjects()) == (2, [SEPTEMBER_TITLE])
    await scene.later(minutes=2)
    assert (slack.titles("eng"), scene.notices) == ([SEPTEMBER_TITLE], [])


@pytest.mark.parametrize("call", ["GET */labels/*", "AddLabel"])
async def test_a_label_that_fails_holds_back_neither_post_nor_message_and_comes_later(scene, api, slack, call):
    outage = scene.github.faults.fail(call, 502, times=None)
    scene.configure(send=["eng"])
    scene.github.install("acme")
    await scene.bot.settle(failing=True)
    assert slack.titles("eng") == [api.post().title]
    outage.stop()
    await scene.later(hours=1)
    assert (slack.titles("eng"), api.post().label_names) == ([api.post().title], ["digest"])


async def test_after_an_unclear_failure_only_the_operator_sends_again(scene, api, slack, mail):
    slack.faults, mail.faults = [LOST_ANSWER], [HANG_UP]
    await scene.install(send=["eng", "staff"])
    await scene.bot.restart()
    await scene.later(days=2)
    assert await states(scene) == {"eng": "unclear", "staff": "unclear"}
    assert slack.titles("eng") == mail.subjects() == [SEPTEMBER_TITLE]
    await retry(scene)
    assert slack.titles("eng") == mail.subjects() == [SEPTEMBER_TITLE] * 2


@once
async def test_a_reinstalled_app_does_not_send_what_was_posted_before(scene, api, slack, tmp_path):
    await scene.install(send=["eng"])
    await scene.bot.restart(database_url=f"sqlite:///{tmp_path / 'empty.db'}")
    assert (slack.titles("eng"), await states(scene)) == ([SEPTEMBER_TITLE], {"eng": "unclear"})


@once
async def test_a_revoked_webhook_gives_one_notice_and_holds_up_no_post(scene, api, slack, caplog):
    web = scene.repository("web", ("Add a dark theme", "bob"))
    slack.revoked.add("eng")
    await scene.install(send=["eng"])
    await scene.later(days=1)
    assert (slack.requests, len(api.posts), len(web.posts)) == (2, 1, 1)
    await scene.bot.restart()
    [notice] = scene.notices
    assert "404 no_service" in text(notice) and len(notice.versions) == 1 and not notice.closed
    assert "s3cr3t" not in notice.body + "".join(each.message for each in caplog.records if each.name[:3] == "bot")

    await scene.bot.restart(channels={"eng": slack.channel("new")})
    assert (len(slack.messages["new"]), notice.closed) == (2, True)


@once
@pytest.mark.parametrize("reply", ["550 5.1.1", "452 4.2.2"])
async def test_a_refused_recipient_gives_one_notice_and_the_others_get_one_copy(scene, api, mail, caplog, reply):
    mail.refusals["ben@example.org"] = reply
    await scene.install(send=["staff"])
    await retry(scene)
    assert [letter.recipients for letter in mail.messages] == [["ann@example.org"]]
    [notice] = scene.notices
    assert f"recipient 2 of 2 ({reply})" in text(notice)
    assert "example.org" not in notice.body + caplog.text
