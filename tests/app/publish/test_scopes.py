"""Contributor and organisation digests."""

from datetime import timedelta

from bot.app.digests.inputs import for_digest
from tests.rendered import render
from tests.scene import EVERYTHING, OCTOBER, SEPTEMBER, configure, once, text, titles


async def test_a_hub_gets_a_digest_for_each_person_and_one_that_links_them_all(scene):
    api, hub, web = scene.api(), scene.repository("hub"), scene.repository("web", ("Add dark mode", "alice"))
    web.merge("Follow-up to #3 for @memo", "bob", at=SEPTEMBER, reviews=["carol"], coauthors=["alice", "tidy[bot]"])
    web.push("Tidy the footer", "Dana Noaccount <dana@example.org>", at=SEPTEMBER)
    await scene.install(**EVERYTHING)

    assert titles(hub) == [f"September 2025 digest: {name}" for name in ("acme", "alice", "bob", "carol")]
    alice, overview = hub.post("alice"), hub.post("digest: acme")
    assert all(words in text(alice) for words in ("paging", "dark mode", "2 pull requests", "1 co-authored"))
    assert "crash" not in text(alice)
    assert "reviewed" in text(hub.post("carol"))
    assert "5 changes" in text(overview)
    others = {post.url.replace("//", "//redirect.") for post in (api.post(), web.post(), *hub.posts[:-1])}
    assert others <= set(render(overview.body).links)

    await scene.bot.go_to(OCTOBER)
    api.merge("Add filters", "alice")
    await scene.bot.go_to("2025-11-01T09:00")
    assert {post.title for post in hub.posts if post.closed} == {alice.title, overview.title}


@once
async def test_mirrored_work_is_told_once(scene):
    origin, copy, hub = scene.repository("origin"), scene.repository("copy"), scene.repository("hub")
    origin.push("Add paging to search", "alice", at=SEPTEMBER)
    copy.mirror(origin)
    copy.push("Fix crash on empty query", "alice", at="2025-09-12")
    await scene.install(hub="hub", digests=["contributor", "organization"])
    assert [("2 changes" in text(post) or "2 commits" in text(post)) for post in hub.posts] == [True, True]
    assert origin.posts == copy.posts == []


async def test_without_a_hub_a_contributor_digest_stays_in_its_repository(scene):
    api, web = scene.api(), scene.repository("web", ("Add dark mode", "alice"))
    await scene.install(digests="contributor")
    assert titles(api) == ["September 2025 digest: alice", "September 2025 digest: bob"]
    assert "dark mode" not in text(api.post("alice"))
    assert "paging" not in text(web.post("alice"))


async def test_a_repository_joins_roll_ups_by_its_own_file_and_turning_them_off_empties_none(scene):
    hub, web = scene.repository("hub"), scene.repository("web", ("Add dark mode", "alice"))
    scene.api()
    configure(web, "digests: [repository, organization]")
    await scene.install(**EVERYTHING)
    assert "dark mode" not in text(hub.post("alice"))
    assert "dark mode" in text(hub.post("digest: acme"))

    before = [post.body for post in hub.posts]
    await scene.reconfigure(**EVERYTHING, enabled=False)
    assert [post.body for post in hub.posts] == before


@once
async def test_reading_history_does_not_build_the_organisations_digest_once_per_repository(scene, monkeypatch):
    built = []

    def counting(connection, audience, id_, *rest, **options):
        built.append(id_.scope)
        return for_digest(connection, audience, id_, *rest, **options)

    monkeypatch.setattr("bot.app.digests.make.for_digest", counting)
    hub = scene.repository("hub")
    repos = [scene.repository(f"service{number}") for number in range(8)]
    for repo in repos:
        repo.merge("Add search", "alice", at="2025-08-12")
        repo.merge("Add paging", "alice", at=SEPTEMBER)
    await scene.install(hub="hub", digests=["organization"])

    assert built.count("organization") < len(repos)
    overview = hub.post("digest: acme").body
    await scene.bot.go_to(scene.bot.now() + timedelta(hours=1))
    assert hub.post("digest: acme").body == overview
    assert "August" in overview
