"""Milestones and parent issues, from GitHub to an organisation's post, and a packet's pages."""

from types import SimpleNamespace

from tests.scene import EVERYTHING, SEPTEMBER, once, text


def merge_child(repo, title, parent):
    issue = repo.open_issue(f"Task: {title}")
    issue.parent = parent
    repo.merge(title, "alice", at=SEPTEMBER, closes=[issue])


@once
async def test_only_a_writers_parent_issue_that_readers_may_see_names_an_initiative(scene):
    api, hub, plans = scene.repository("api"), scene.repository("hub"), scene.repository("plans", visibility="private")
    merge_child(api, "Cache pages on the device", hub.open_issue("Offline mode"))
    merge_child(api, "Add an importer", plans.open_issue("Buy a rival"))
    merge_child(api, "Add a search box", api.open_issue("Visit my shop", author="mallory"))
    api.merge("Add single sign-on", "bob", at=SEPTEMBER).milestone = SimpleNamespace(title="Enterprise")
    await scene.install(**EVERYTHING)

    post = text(hub.post("digest: acme"))
    assert "Offline mode: 1 change" in post
    assert "Enterprise: 1 change" in post
    assert "rival" not in post
    assert "my shop" not in post


@once
async def test_a_packet_in_a_reply_tells_the_work_that_a_post_cites(scene):
    api = scene.repository("api")
    pulls = [api.merge(title, "alice", at=SEPTEMBER) for title in ("Expire reset links", "Split the admin roles")]
    page = "# Our audit\n" + "Words.\n" * 20 + "\n".join(pull.url for pull in pulls)
    api.merge("Announce the audit", "bob", at=SEPTEMBER, write={"docs/blog/audit.md": page})
    await scene.install()
    assert "The work cited in Our audit: 2 changes" in await scene.say(api.post(), "/digest profile alice 2025-Q3")


@once
async def test_a_teams_line_on_action_links_to_the_repositorys_digest(scene):
    api, hub = scene.repository("api"), scene.repository("hub")
    api.merge("feat!: drop the v1 routes", "alice", at=SEPTEMBER)
    await scene.install(hub="hub", teams={"core": {"members": ["alice"]}})
    link = api.post().url.replace("//", "//redirect.")
    assert f"breaking changes in [api]({link})" in hub.post("team core").body
