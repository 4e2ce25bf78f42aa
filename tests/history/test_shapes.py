"""Shapes of history that real projects have, each read from a clone and by the app."""

import pytest

from bot.config.load_digest_yml import parse, resolve
from tests.harness import running
from tests.history.readers import differences, digests_in_app, digests_of_clone
from tests.repos import ADA, BO, CY, Repo

FORMATTER = "pre-commit-ci[bot] <3+pre-commit-ci[bot]@users.noreply.github.com>"
OLD_AUTHOR = "Olga Elsewhere <olga@library.test>"


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "api", origin="https://github.com/acme/api.git")
    repo.commit("Start", author=ADA, date="2025-07-05")
    repo.commit("Prepare", author=CY)
    repo.git("status", date="2025-09-02")
    return repo


@pytest.fixture
def september(repo, tmp_path):
    async def read(digest_yml="", branches=()):
        """The digest, once both readers are seen to agree on it."""
        config = resolve(None, parse(digest_yml))
        async with running(tmp_path / "data") as bot:
            api = bot.github.repository("acme/api", issues=False, discussions=False).load(repo.path, branches=branches)
            api.configure(digest_yml)
            await bot.install()
            recorded = (await digests_in_app(bot, config))[-1]
        previewed = digests_of_clone(repo, config)[-1]
        assert differences(recorded.entries, previewed.entries) == ""
        assert recorded.totals == previewed.totals
        assert [each.tag for each in recorded.releases] == [each.tag for each in previewed.releases]
        assert [each.display for each in recorded.newcomers] == [each.display for each in previewed.newcomers]
        return recorded

    return read


def listed(digest):
    return sorted((entry.change.number or 0, entry.title, entry.author.name.split()[0]) for entry in digest.entries)


@pytest.mark.parametrize("digest_yml", ["", "branches: [develop]"])
async def test_a_release_from_develop_is_the_work_that_it_brings(repo, september, digest_yml):
    repo.switch("develop", create=True)
    repo.merge("Merge pull request #60 from bolind/baskets\n\nAdd saved baskets", [("Work", BO)])
    repo.commit("Fix rounding (#61)", author=ADA)
    repo.switch("main")
    repo.merge_branch("develop", "Merge pull request #64 from acme/develop\n\nRelease 1.2")
    digest = await september(digest_yml, branches=["develop"])
    assert listed(digest) == [(60, "Add saved baskets", "Bo"), (61, "Fix rounding", "Ada")]


async def test_a_release_branch_that_is_merged_forward_is_the_work_that_it_brings(repo, september):
    repo.switch("v3.5", create=True)
    repo.commit("Fix rounding", author=ADA)
    repo.commit("Fix paging", author=BO)
    repo.switch("main")
    repo.merge_branch("v3.5", "Merge branch v3.5 into main")
    assert listed(await september()) == [(0, "Fix paging", "Bo"), (0, "Fix rounding", "Ada")]


@pytest.mark.parametrize(
    ("message", "numbers"),
    [
        ("Merge #80 #81\n\n80: Add paging r=cy a=ada\n\nText\n\n81: Add sorting r=cy a=bo", (80, 81)),
        ("Merge branches 'a' and 'b'", (0, 0)),
    ],
)
async def test_an_octopus_merge_is_one_change_for_each_branch(repo, september, message, numbers):
    for name, title, author in (("a", "Add paging", ADA), ("b", "Add sorting", BO)):
        repo.git("switch", "--quiet", "--create", name, "main")
        repo.commit(title, author=author)
        repo.commit("Fix typo", author=author)
    repo.switch("main")
    repo.git("merge", "--quiet", "--no-ff", "-m", message, "a", "b", author=CY)
    digest = await september()
    assert listed(digest) == [(numbers[0], "Add paging", "Ada"), (numbers[1], "Add sorting", "Bo")]
    assert [entry.additions for entry in digest.entries] == [2, 2]


async def test_a_pull_request_into_anothers_branch_counts_and_they_are_one_work_item(repo, september):
    repo.switch("baskets", create=True)
    repo.commit("Store baskets", author=ADA)
    repo.merge("Merge pull request #71 from bolind/icons\n\nDraw the icons", [("Work", BO), ("More", BO)])
    repo.switch("main")
    repo.merge_branch("baskets", "Merge pull request #70 from acme/baskets\n\nAdd saved baskets")
    digest = await september()
    assert listed(digest) == [(70, "Add saved baskets", "Ada"), (71, "Draw the icons", "Bo")]
    assert (len(digest.items), digest.totals.additions, digest.totals.commits) == (1, 3, 3)


async def test_a_pull_request_that_only_brings_main_into_a_branch_is_no_work(repo, september):
    repo.switch("baskets", create=True)
    repo.commit("Store baskets", author=ADA)
    repo.switch("main")
    repo.commit("Fix rounding (#61)", author=BO)
    repo.git("switch", "--quiet", "--create", "sync", "baskets")
    repo.merge_branch("main", "Merge branch 'main' into sync")
    repo.switch("baskets")
    repo.merge_branch("sync", "Merge pull request #71 from acme/sync\n\nBring in main")
    repo.switch("main")
    repo.merge_branch("baskets", "Merge pull request #70 from acme/baskets\n\nAdd saved baskets")
    assert listed(await september()) == [(61, "Fix rounding", "Bo"), (70, "Add saved baskets", "Ada")]


async def test_a_backport_that_comes_back_with_its_release_branch_is_not_new(repo, september):
    repo.git("branch", "release-1.1")
    repo.commit("Fix rounding (#61)", author=ADA)
    repo.switch("release-1.1")
    repo.commit("Fix rounding (#61)", author=ADA)
    repo.commit("Fix the old installer (#62)", author=BO)
    repo.switch("main")
    repo.merge_branch("release-1.1", "Merge pull request #63 from acme/release-1.1\n\nMerge back")
    assert listed(await september()) == [(61, "Fix rounding", "Ada"), (62, "Fix the old installer", "Bo")]


async def test_a_merge_of_a_contributors_main_branch_is_their_work(repo, september):
    repo.merge("Merge remote-tracking branch 'bolind/main'", [("Add paging", BO)], by=CY)
    assert listed(await september()) == [(0, "Add paging", "Bo")]


async def test_an_issues_number_on_a_topic_branch_is_no_pull_request(repo, september):
    repo.merge("Merge pull request #70 from acme/crash\n\nFix the crash", [("Guard it (#12)", BO), ("Test (#12)", BO)])
    assert listed(await september()) == [(70, "Fix the crash", "Bo")]


@pytest.mark.parametrize(
    ("message", "title"),
    [("Add 'lib/' from commit 'abc123'", "Import lib"), ("Bring the parser in-tree", "Bring the parser in-tree")],
)
async def test_another_projects_history_is_one_import_by_the_importer(repo, september, message, title):
    repo.git("switch", "--quiet", "--orphan", "library")
    repo.commit("Write the parser", {"lib/parser.py": "x = 1\n" * 50}, author=OLD_AUTHOR, date="2021-03-01")
    repo.commit("Speed it up (#2)", {"lib/fast.py": "y = 2\n"}, author=OLD_AUTHOR)
    repo.switch("main")
    repo.git("merge", "--quiet", "--allow-unrelated-histories", "-m", message, "library", author=CY, date="2025-09-10")
    digest = await september()
    assert listed(digest) == [(0, title, "Cy")]
    assert (digest.newcomers, digest.totals.additions, digest.totals.generated_lines) == ((), 0, 51)


async def test_a_formatters_commits_do_not_make_a_merge_automated(repo, september):
    repo.merge("Merge branch 'cache'", [("Add a cache", BO), ("Auto fixes", FORMATTER), ("Auto fixes", FORMATTER)])
    digest = await september()
    assert (listed(digest), digest.totals.automated) == ([(0, "Add a cache", "Bo")], 0)


async def test_an_advisorys_merge_has_the_works_own_title(repo, september):
    repo.merge("Merge commit from fork", [("Escape the redirect", BO)])
    repo.commit("Merge pull request from GHSA-abcd-efgh-ijkl\n\n* Check the token's audience\n\n* Test it", author=BO)
    repo.commit("Merge commit from fork\n\nLinks got past the old\nguard of the host.", author=BO)
    assert [(entry.title, entry.change.advisory_merge) for entry in (await september()).entries] == [
        ("Escape the redirect", True),
        ("Check the token's audience", True),
        ("Fix in `part5.py`", True),
    ]


async def test_a_merge_that_names_its_number_without_a_hash_has_the_works_own_title(repo, september):
    repo.merge("Merge pull request 504 from topic into main", [("Add paging", BO)])
    assert [entry.title for entry in (await september()).entries] == ["Add paging"]


async def test_tags_are_releases_without_a_release_on_github(repo, september):
    repo.commit("Add paging")
    for tag in ("dev-server@2.1.0", "@acme/dev-tools@1.0.0", "nightly-1.0.20250903", "latest"):
        repo.tag(tag)
    assert [release.tag for release in (await september()).releases] == ["@acme/dev-tools@1.0.0", "dev-server@2.1.0"]


async def test_direct_commits_count_on_other_branches(repo, september):
    repo.switch("release/1.x", create=True)
    repo.commit("Fix the old installer", author=BO)
    repo.git("switch", "--quiet", "--create", "experiment", "main")
    repo.commit("Try a new parser")
    repo.switch("main")
    digest = await september("branches: [release/*]", branches=["release/1.x", "experiment"])
    assert listed(digest) == [(0, "Fix the old installer", "Bo")]


async def test_an_author_whose_name_is_an_emoji_is_counted_and_a_tool_is_not(repo, september):
    tool = "license-updater <license-updater@users.noreply.github.com>"
    repo.commit(f"Add paging\n\nCo-authored-by: {tool}", author="🚀 <rocket@acme.test>")
    digest = await september()
    assert (listed(digest), digest.totals.contributors, digest.entries[0].coauthors) == (
        [(0, "Add paging", "🚀")],
        1,
        (),
    )
