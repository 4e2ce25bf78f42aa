from tests.scene import AUGUST, OCTOBER, SEPTEMBER, once, text


async def test_rules_govern_later_digests_spare_warnings_and_outlast_a_reinstall(scene):
    api = scene.repository("api")
    api.merge("admin: list yaks", "bob", at=AUGUST)
    for title in ("admin: list zebras", "admin: ban owls", "Add paging", "admin!: drop the old walrus page"):
        api.merge(title, "bob", at=SEPTEMBER)
    await scene.install()
    post = api.post("September")

    assert "always" not in await scene.say(post, "/digest hide #2")
    assert "comment /digest always hide admin" in await scene.say(post, "/digest hide #3")
    assert "write access" in await scene.say(post, "/digest always hide admin", "bob")
    reply = await scene.say(post, "/digest always hide the admin work\n/digest always detailed\n/digest always brief")
    assert "I kept #5: a rule never hides" in reply and "walrus" in text(post)
    assert await scene.say(post, "/digest rules") == "Rule 1: always hide admin Rule 3: always brief"
    assert {each["rule"] for each in (await scene.bot.report()).rules} == {"always hide admin", "always brief"}
    await scene.say(post, "/digest month 2025-08")
    assert "yaks" in text(api.post("August"))

    scene.installation.uninstall()
    await scene.later(hours=1)
    await scene.bot.install("acme")
    titles = "admin: export accounts", "Add filters", "admin: merge accounts"
    export, *_ = [api.merge(title, "bob", at=OCTOBER) for title in titles]
    await scene.bot.go_to("2025-11-01T10:00")
    october = api.post("October")
    assert "accounts" not in text(october) and "filters" in text(october) and "3 changes" in text(october)

    await scene.say(october, f"/digest show #{export.number}")
    assert "export accounts" in text(october) and "merge accounts" not in text(october)
    assert await scene.say(october, "/digest forget 1") == "Removed rule 1."
    assert "merge accounts" in text(october)
    assert "no rule 1" in await scene.say(october, "/digest forget 1")


@once
async def test_digest_yml_hides_by_tag_label_and_path_and_guides_the_editor(scene, model):
    api = scene.api()
    api.merge("feat(admin): list zebras", "bob", at=SEPTEMBER)
    api.merge("Add owl feeder", "bob", at=SEPTEMBER, labels=["Internal"])
    api.merge("Add yak shaver", "bob", at=SEPTEMBER, files=[("ops/yak.py", 9, 0), ("tests/test_yak.py", 9, 0)])
    api.merge("Add walrus", "bob", at=SEPTEMBER, files=[("ops/walrus.py", 9, 0), ("src/walrus.py", 9, 0)])
    await scene.bot.restart(**model.settings)
    await scene.install(hide={"tags": ["admin"], "labels": ["internal"], "paths": ["ops/"]}, guidance="For sailors.")
    await scene.say(api.post(), "/digest always mention the weather")

    everything = text(api.post()) + model.prompts
    assert not any(word in everything for word in ("zebras", "owl feeder", "yak"))
    assert "walrus" in text(api.post()) and "6 changes" in text(api.post())
    assert "For sailors. mention the weather" in model.prompts


@once
async def test_a_rule_typed_under_a_draft_is_not_listed_in_public(scene):
    api, drafts = scene.api(), scene.repository("drafts", visibility="private")
    await scene.install(drafts="drafts")
    await scene.say(drafts.post(), "/digest always hide zeppelin\n/digest publish")
    assert await scene.say(api.post(), "/digest rules") == "Rule 1: given in a private repository"
