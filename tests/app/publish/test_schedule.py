"""Which digests are posted, and when."""

from tests.scene import AUGUST, EVERYTHING, OCTOBER, SEPTEMBER, configure, once, text, titles


async def test_each_month_is_posted_once_when_due_and_closes_the_one_before(scene):
    api = scene.api()
    api.merge("Add sorting", "alice", at=AUGUST)
    scene.repository("bumps", ("Bump yaml from 5 to 6", "dependabot[bot]"))
    await scene.install()
    [september] = scene.github.posts
    assert (september.title, september.label_names) == ("September 2025 digest: acme/api", ["digest"])
    assert (september.category and september.category.name) == {"discussion": "Announcements"}.get(scene.medium)
    assert "1 in August" in text(september)

    await scene.bot.go_to(OCTOBER)
    api.merge("Add filters", "bob")
    await scene.bot.go_to("2025-11-01T08:50")
    assert scene.github.posts == [september]
    assert not september.closed

    await scene.bot.go_to("2025-11-01T09:00")
    assert "filters" in text(api.post("October"))
    assert (september.closed, api.post("October").closed) == (True, False)

    september.reopen()
    assert await scene.writes_in(days=32) == []
    assert len(scene.github.posts) == 2


@once
async def test_months_and_the_hour_follow_the_time_zone_and_day_31_fits_a_short_month(scene):
    api = scene.api()
    api.merge("Add evening mode", "bob", at="2025-10-01T02:00")
    api.merge("Add morning mode", "bob", at="2025-10-01T06:00")
    await scene.install(timezone="America/Denver", day=31, hour=17)
    assert "evening" in text(api.post("September"))
    assert "morning" not in text(api.post("September"))

    await scene.bot.go_to("2025-11-30T23:50")
    await scene.reconfigure(timezone="America/Denver", day=31, hour=17, ignore={"authors": ["alice"]})
    assert "paging" not in text(api.post())
    await scene.bot.go_to("2025-12-01T00:00")
    assert "morning" in text(api.post("October"))


async def test_months_missed_while_down_are_each_posted_once(scene):
    api = scene.api()
    await scene.install()
    await scene.bot.stop()
    scene.github.webhooks.enabled = False
    for day, title in ((OCTOBER, "Add filters"), ("2025-11-10", "Add export")):
        scene.github.clock.set(day)
        api.merge(title, "bob")
    scene.github.clock.set("2025-12-02T12:00")
    await scene.bot.restart()
    await scene.bot.restart()

    assert [(post.title.split()[0], post.closed) for post in api.posts] == [
        ("September", True),
        ("October", True),
        ("November", False),
    ]
    assert "export" in text(api.post("November"))


async def test_late_news_updates_the_post_in_place_however_it_is_delivered(scene):
    api, hooks = scene.api(), scene.github.webhooks
    await scene.install()
    hooks.duplicate("pull_request")
    api.merge("Add filters", "bob", at="2025-09-30T23:59")
    await scene.later()
    assert "3 pull requests" in text(api.post())

    hooks.enabled = False
    api.merge("Add export", "bob", at="2025-09-30T23:59:30")
    await scene.later(hours=2)
    assert "4 pull requests" in text(api.post())
    assert await scene.writes_in(hours=2) == []


@once
async def test_of_fifty_repositories_only_the_active_one_gets_a_digest(scene):
    scene.api()
    for number in range(49):
        scene.repository(f"idle{number}")
    await scene.install()
    assert [post.title for post in scene.github.posts] == ["September 2025 digest: acme/api"]


@once
async def test_without_a_file_the_first_digest_goes_to_the_ten_busiest(scene):
    for number in range(10):
        scene.repository(f"busy{number}", ("Add paging", "alice"), ("Fix sorting", "bob"))
    slow, slower = (scene.repository(name, ("Add themes", "alice")) for name in ("a-slow", "b-slow"))
    await scene.bot.install("acme")
    assert (len(scene.github.posts), slow.posts, slower.posts) == (10, [], [])
    assert "10 busiest" in (await scene.reasons())["acme/a-slow"]

    configure(slow, f"post_as: {scene.medium}")
    await scene.later()
    assert (titles(slow), slower.posts) == (["September 2025 digest: acme/a-slow"], [])


async def test_a_month_end_queue_is_paced_resumes_and_lets_a_command_pass(scene, monkeypatch):
    monkeypatch.setattr("bot.app.runtime._HOURLY_WHEN_URGENT", 20)
    monkeypatch.setattr("bot.app.runtime._HOURLY_OTHERWISE", 8)
    api, hub = scene.api(), scene.repository("hub")
    for number in range(6):
        api.merge(f"Add report {number}", f"person{number}", at=SEPTEMBER)
    await scene.install(**EVERYTHING)
    assert len(scene.github.requests.writes) == 8
    assert len(hub.posts) < 9

    assert "Highlighted #1" in await scene.say(api.post(), "/digest highlight #1")
    assert len(hub.posts) < 9

    await scene.bot.restart()
    for _ in range(2):
        assert len(await scene.writes_in(minutes=61)) <= 8
    assert len(set(titles(hub))) == len(hub.posts) == 9
    assert all(post.label_names == ["digest"] for post in hub.posts)
