"""What an older version recorded is read again by today's rules."""

from sqlalchemy import delete, update

from bot.history import landings
from bot.store import tables
from tests.app.sync.record import recorded
from tests.repos import Repo


def as_just_migrated(connection):
    connection.execute(update(tables.commits).values(shape=None, via=None))
    connection.execute(update(tables.readings).values(rules=None))
    connection.execute(update(tables.posts).values(predates_upgrade=True))
    connection.execute(update(tables.repositories).values(read_pushed_at=None))


def release(repo, title, at):
    """A pull request merges `develop` into the default branch."""
    before = repo.head
    pull = repo.merge(title, "maintainer", at=at, method="merge", head="develop", labels=["release"])
    pull.merge_commit.parents = before, repo.branches["develop"]
    pull.merge_commit.message = f"Merge pull request #{pull.number} from acme/develop\n\n{title}"


async def test_an_upgrade_corrects_posts_keeps_corrections_and_posts_nothing_new(bot, github, monkeypatch):
    api, web = github.repository("acme/api"), github.repository("acme/web")
    api.push("Start", at="2025-07-01")
    web.configure("ignore: {labels: [release]}")
    for repo in api, web:
        repo.merge(f"Add saved baskets to {repo.name}", "bob", at="2025-08-20", base="develop")
        release(repo, f"Release {repo.name} 1.2", "2025-09-10")
    tuned, paging = api.push("Tune the cache", at="2025-09-11"), api.merge("Add paging", at="2025-09-12")
    with monkeypatch.context() as older_version:
        older_version.setattr(landings._Finder, "_unfold", lambda *_: [])
        await bot.install()
        post = api.post("September")
        await bot.say(post, f"/digest retitle {tuned.sha[:10]} Halve the cache\n/digest hide #{paging.number}")
    assert "baskets" not in post.body
    assert github.posts == [post]

    await bot.service.db.write(as_just_migrated)
    github.requests.clear()
    await bot.wait(hours=2)

    assert "Release api 1.2" not in await recorded(bot)
    assert [part in post.body for part in ("saved baskets", "Halve the cache", "paging")] == [True, True, False]
    assert github.posts == [post]
    assert not github.requests.matching("GET */commits/*")


async def test_an_upgrade_keeps_each_pull_request_of_an_octopus_merge(bot, github, tmp_path):
    repo = Repo(tmp_path / "api")
    repo.commit("Start")
    for name in "ab":
        repo.git("switch", "--quiet", "--create", name, "main")
        repo.commit("Work")
    repo.switch("main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge #1 #2\n\n1: Add paging r=x a=y\n2: Add sorting r=x a=y", "a", "b")
    api = github.repository("acme/api").load(repo.path)
    await bot.install()

    def as_once_recorded(connection):
        as_just_migrated(connection)
        connection.execute(delete(tables.commits).where(tables.commits.c.change_key.startswith("#")))
        connection.execute(update(tables.commits).where(tables.commits.c.sha == api.head.sha).values(change_key="#1"))

    await bot.service.db.write(as_once_recorded)
    await bot.wait(hours=2)
    assert set(await recorded(bot)) == {"Start", "Add paging", "Add sorting"}


async def test_a_counted_branch_that_is_rewritten_counts_its_commits_once(bot, github):
    api = github.repository("acme/api")
    api.configure("branches: [next]")
    api.push("Add paging", at="2025-09-02", branch="next")
    api.push("Add the password", at="2025-09-03", branch="next")
    await bot.install()
    del api.branches["next"]
    api.push("Add paging", at="2025-09-02", branch="next")
    await bot.wait(hours=2)
    assert {title: each.branch for title, each in (await recorded(bot)).items()} == {
        "Update .github/digest.yml": None,
        "Add paging": "next",
    }
