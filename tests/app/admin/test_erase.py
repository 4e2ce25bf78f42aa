import re

import pytest

from bot.channels import markers
from bot.domain.change import Person
from bot.store import tables
from bot.text.erased_names import ErasedNames, ErasedPerson
from tests.fake_model import FakeModel

TRACES = re.compile(r"zquill|Zo(ë|\\u00eb)|Quillon|zq@home", re.IGNORECASE)


@pytest.fixture
async def api(bot, github):
    github.user("zquill", "Zoë Quillon")
    api = github.repository("acme/api")
    api.configure("digests: [repository, contributor]")
    api.merge("Add paging", "zquill", at="2025-09-10", body="Signed-off-by: Zoë Quillon <zq@home.test>")
    api.push("Update the install guide", "Zoë Quillon <zq@home.test>", at="2025-09-11")
    news = {"news/2.fix.md": "No more crashes, thanks to @zquill.\n"}
    api.merge(
        "Fix a crash that @zquill found", "bob", at="2025-09-12", reviews=["zquill"], coauthors=["zquill"], write=news
    )
    api.release("v1.0.0", at="2025-09-13", body="## Breaking changes\n\n- Paging, as Zoë Quillon proposed it\n")
    await bot.install("acme", [api, github.repository("acme/other")])
    return api


async def everything_stored(bot):
    return repr([await bot.rows(name) for name in tables.metadata.tables if name != "jobs"])


async def test_nothing_names_them_afterwards(bot, api, operator):
    digest, theirs = api.post("acme/api"), api.post("zquill")
    with FakeModel() as model:
        await bot.restart(**model.settings)
        await bot.say(digest, "/digest me\n/digest subscribe", "zquill")
        await bot.say(digest, "/digest profile zquill", "bob")
        await bot.say(digest, "/digest note Farewell, Zoë Quillon\n/digest credit #2 zquill")
        await bot.say(digest, "/digest help", "bob")
        await bot.restart(llm_model="", llm_base_url="")
    assert await bot.rows("editions") and TRACES.search(digest.body)

    ran = await operator("erase", "ZQuill")
    assert f"withdraw {theirs.url}" in ran.out and f"rewrite  {digest.url}" in ran.out and "What remains" in ran.out
    if file := bot.service.db.file:
        await bot.stop()
        assert not any(TRACES.search(each.read_text("latin-1")) for each in file.parent.glob(f"{file.name}*"))
        await bot.start()
    await bot.settle()

    assert not TRACES.search(await everything_stored(bot))
    assert theirs.title.startswith("Withdrawn")
    assert not TRACES.search(repr([(post.title, post.body, [r.body for r in post.replies]) for post in api.posts]))
    assert "3 changes" in digest.body and "Farewell, someone" in digest.body
    assert ["withdrawn" in reply.body for reply in digest.replies] == [True, True, True, False]
    assert (await operator("erase", "zquill")).refused("erased already")


async def test_their_later_work_is_credited_to_nobody(bot, api, operator):
    await operator("erase", "zq@home.test")
    api.pulls[2].edit(labels=["bug"])
    api.merge("Add an export", "zquill")
    api.push("Update the export guide", "Zoë Quillon <zq@home.test>")
    api.push("Update the import guide", "Zoë Quillon <new@work.test>")
    api.merge("Add an import, as Zoë Quillon asked", "bob")
    await bot.go_to("2025-11-01T09:00")
    assert sorted(post.title[21:] for post in api.posts if "October" in post.title) == ["acme/api", "bob"]
    assert not TRACES.search(api.post("October 2025 digest: acme/api").body + await everything_stored(bot))


async def test_a_dry_run_changes_nothing(bot, api, operator):
    before = await everything_stored(bot)
    ran = await operator("erase", "Zoë Quillon", "--dry-run")
    assert "Would erase: zquill, Zoë Quillon, zq@home.test\nFrom: 3 changes" in ran.out
    await bot.settle()
    assert await everything_stored(bot) == before


async def test_a_post_edited_by_hand_loses_only_the_name(bot, api, operator):
    digest = api.post("acme/api")
    for post in (digest, theirs := api.post("zquill")):
        post.edit(f"Our own words.\n{post.body}")
    await operator("erase", "zquill")
    await bot.settle()
    assert theirs.title.startswith("Withdrawn") and "Our own words" in digest.body and not TRACES.search(digest.body), (
        digest.body
    )
    assert f"{digest.url}  Not updated: Someone has edited" in (await operator("status")).out


async def test_a_namesake_with_an_account_is_spared(bot, github, api, operator):
    api.merge("Add an export", github.user("other-zoe", "Zoë Quillon"), at="2025-09-20")
    await bot.settle()
    assert (await operator("erase", "Zoë Quillon")).refused("other-zoe or zquill")
    assert (await operator("erase", "")).refused("nobody")
    await operator("erase", "zquill")
    await bot.settle()
    assert "other-zoe" in api.post("acme/api").body


async def test_someone_who_only_commented(bot, api, operator):
    await bot.say(api.post("acme/api"), "/digest optout", "passerby")
    assert "1 choice, 1 comment" in (await operator("erase", "@passerby")).out
    assert "passerby" not in await everything_stored(bot)


def test_a_bare_login_is_replaced_unless_it_is_a_word():
    text = "Thanks zquill for the cache, as in zquill/tools and zquill-bot"
    people = ErasedPerson([Person("github:1", "ZQuill"), Person("github:2", "cache")])
    assert people.unnamed(text) == "Thanks someone for the cache, as in zquill/tools and zquill-bot"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Thanks @Max, and max power", "Thanks someone, and someone"),
        ("Co-authored-by: max <m@work.test>", "Co-authored-by: someone"),
        ("Ask 12+max@users.noreply.github.com.", "Ask someone."),
        ("Merge pull request #3 from max/fix", "Merge pull request #3 from someone/fix"),
        ("Fix paging (thanks max), reported by Max.", "Fix paging (thanks someone), reported by someone."),
        ("Add paging by max in #3; max found the bug", "Add paging by someone in #3; someone found the bug"),
        ("Sort by max, and cap the max found so far", None),
        ("Raise max size for @maxine, @max-b and @max/core", None),
    ],
)
def test_a_login_that_is_a_word_is_replaced_only_where_it_means_them(text, left):
    person = ErasedPerson([Person("github:12", "max", "Max Power")])
    assert person.unnamed(text) == ErasedNames(person.hashes()).unnamed(text) == (left or text)


@pytest.mark.parametrize("loss", ["reinstall", "repository removed and added"])
async def test_an_erasure_outlasts_the_rows(bot, github, api, operator, loss):
    api.write("CODEOWNERS", "* @zquill\n", "bob")
    await bot.settle()
    await operator("erase", "zquill")
    await bot.settle()
    assert not TRACES.search(await everything_stored(bot))
    written = {post: len(post.versions) for post in api.posts}
    await forget(bot, api, loss)
    assert await bot.rows("changes") and not TRACES.search(await everything_stored(bot))
    assert not TRACES.search(repr([(post.title, post.versions[written[post] - 1 :]) for post in api.posts]))


async def test_forgotten_posts_and_replies_lose_the_name_too(bot, api, operator):
    digest, theirs = api.post("acme/api"), api.post("zquill")
    await bot.say(digest, "/digest me", "zquill")
    await bot.go_to("2026-03-01T10:00")
    api.merge("Add an export", "zquill")
    await forget(bot, api, "reinstall")
    await operator("erase", "zquill")
    await bot.settle()
    assert theirs.title == "Withdrawn" and "withdrawn" in digest.replies[0].body
    assert "paging" in digest.body and not TRACES.search(digest.body) and markers.is_untouched(digest.body)


async def forget(bot, repo, loss):
    [installation] = bot.github.installations.values()
    if loss == "reinstall":
        installation.uninstall()
        await bot.settle()
        await bot.install("acme")
    else:
        for change in (installation.remove, installation.add):
            change(repo)
            await bot.wait(hours=1)
