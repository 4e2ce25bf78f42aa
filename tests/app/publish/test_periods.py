"""Weekly, quarterly and yearly digests. The scene begins on Wednesday 1 October 2025."""

import pytest

from tests.scene import EVERYTHING, OCTOBER, once, text, titles


def states(repo):
    return {post.title.partition(" digest")[0]: "closed" if post.closed else "open" for post in repo.posts}


async def test_each_schedule_is_posted_when_due_and_closes_only_its_own(scene):
    api = scene.api()
    api.merge("Add sorting", "alice", at="2025-09-24")
    await scene.install(schedule=["weekly", "monthly", "quarterly"], weekday="friday", hour=16)
    assert states(api) == {"Week of 22 September 2025": "open", "September 2025": "open", "Q3 2025": "open"}
    assert "paging" not in text(api.post("Week of 22"))

    api.merge("Add filters", "bob")
    await scene.bot.go_to("2025-10-10T15:50")
    assert len(api.posts) == 3
    await scene.bot.go_to("2025-10-10T16:00")
    assert "filters" in text(api.post("Week of 29"))
    assert [name for name, state in states(api).items() if state == "closed"] == ["Week of 22 September 2025"]
    assert await scene.writes_in(days=15) == []


@once
async def test_turning_a_schedule_on_posts_its_latest_period_and_not_its_past(scene):
    api = scene.api()
    await scene.install()
    for day in ("2025-10-02", "2025-10-08", "2025-10-15"):
        await scene.bot.go_to(day)
        api.merge(f"Add a report for {day}", "bob")
    await scene.bot.go_to("2025-10-20T08:00")
    await scene.reconfigure(schedule=["monthly", "weekly"])
    await scene.later(hours=3)
    assert list(states(api)) == ["September 2025", "Week of 13 October 2025"]

    await scene.reconfigure(schedule=[])
    for day in ("2025-10-22", "2025-10-29", "2025-11-05"):
        await scene.bot.go_to(day)
        api.merge(f"Add a report for {day}", "bob")
    await scene.bot.go_to("2025-11-12")
    await scene.reconfigure(schedule=["weekly"])
    assert list(states(api))[2:] == ["Week of 3 November 2025"]


@once
async def test_weeks_missed_while_down_are_each_posted_once(scene):
    api = scene.api()
    await scene.install(schedule=["weekly"])
    await scene.bot.stop()
    for day in ("2025-10-02", OCTOBER):
        scene.github.clock.set(day)
        api.merge(f"Add a report for {day}", "bob")
    scene.github.clock.set("2025-10-14")
    await scene.bot.restart()
    await scene.bot.restart()
    assert states(api) == {"Week of 29 September 2025": "closed", "Week of 6 October 2025": "open"}


@once
async def test_a_year_is_read_whole_before_it_is_posted(scene):
    api = scene.repository("api")
    api.merge("Add winter mode", "alice", at="2024-01-05")
    api.merge("Add autumn mode", "bob", at="2024-11-05")
    await scene.install(schedule=["yearly"])
    [year] = api.posts
    assert year.title == "2024 digest: acme/api"
    assert all("winter" in version and "autumn" in version for version in year.versions)


@once
async def test_roll_ups_follow_the_schedule_and_count_what_is_too_small_or_not_chosen(scene):
    api = scene.api()
    small = scene.repository("small", ("Add a badge", "alice"))
    old = scene.repository("old-site", ("Add a redirect", "alice"), ("Fix the footer", "alice"))
    hub = scene.repository("hub")
    await scene.install(text="repositories: ['*', '!old-*']", schedule=["quarterly"], min_changes=2, **EVERYTHING)
    assert (titles(api), small.posts, old.posts) == (["Q3 2025 digest: acme/api"], [], [])
    assert titles(hub) == ["Q3 2025 digest: acme", "Q3 2025 digest: alice"]
    assert all(word in text(hub.post(": acme")) for word in ("badge", "redirect", "paging"))
    assert "min_changes" in (await scene.reasons())["acme/small"]


async def test_a_command_posts_any_period_once_and_a_correction_reaches_them_all(scene):
    api = scene.api()
    await scene.install()
    september = api.post()
    for typed in ("2025-w37", "last-quarter", "2025-09-01..2025-09-14", "2025-Q3"):
        assert "Here is the" in await scene.say(september, f"/digest period {typed}")
    assert list(states(api).items()) == [
        (label, "open") for label in ("September 2025", "Week of 8 September 2025", "Q3 2025", "1–14 September 2025")
    ]
    await scene.say(api.post("Week"), "/digest retitle #1 Add cursors")
    assert all("cursors" in text(post) for post in api.posts)


@pytest.mark.parametrize(
    ("typed", "answer"),
    [("2025-W54", "to 2025-W52"), ("2025-W40", "not over yet"), ("2025-09-14..2025-09-01", "2025-09-01..2025-09-14")],
)
@once
async def test_a_period_that_cannot_be_posted_gets_the_cause(scene, typed, answer):
    api = scene.api()
    await scene.install()
    assert answer in await scene.say(api.post(), f"/digest period {typed}")
    assert len(api.posts) == 1


@once
async def test_a_profile_for_a_period_is_a_review_packet(scene):
    api = scene.repository("api")
    api.merge("Add winter mode", "alice", at="2025-02-05")
    api.merge("Add paging", "alice", at="2025-07-05")
    for part in range(3):
        api.merge(f"Add export format {part}", "carol", at="2025-08-05", reviews=["alice"])
        api.merge(f"Add import format {part}", "dave", at="2025-09-06", reviews=["alice"])
    await scene.install()
    await scene.say(api.post(), "/digest optout", "dave")
    reply = await scene.say(api.post(), "/digest profile alice 2025-H2")
    for words in ("landed one change", "paging", "For carol: reviewed 3 changes", "reviewed 6 changes"):
        assert words in reply
    assert "winter" not in reply and "For dave" not in reply
    assert "earlier work is missing" not in reply
    assert "earlier work is missing" in await scene.say(api.post(), "/digest profile 2025")
    scene.check_every_text()
