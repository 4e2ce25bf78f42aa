import pytest

from bot.config.digest_yml import Config
from bot.git.read_history import read_histories
from tests.repos import ADA, BO, CY, DEPENDABOT, Repo

MERGE_BOT = "mergify[bot] <1+mergify[bot]@users.noreply.github.com>"


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "api", origin="https://github.com/acme/api")
    repo.commit("Start")
    return repo


def changes(repo, **settings):
    [history] = read_histories([repo.source], since=None, until=None, config=Config(**settings))
    return history.changes[1:]


def landed(repo, **settings):
    return [(change.number, change.title, change.author.display) for change in changes(repo, **settings)]


def test_a_merge_is_one_change_by_the_branchs_author_under_a_real_title(repo):
    commits = [("wip", BO), ("Add paging\n\nPages hold 50 rows. Fixes #4", BO), ("Fix typo", ADA)]
    repo.merge("Merge pull request #9 from fork/topic", commits, by=MERGE_BOT, date="2025-10-01")
    [change] = changes(repo)
    assert (change.number, change.title, change.author.login) == (9, "Add paging", "bolind")
    assert (change.commits, len(change.files), change.landed_at.month) == (3, 3, 10)
    assert [person.name for person in change.coauthors] == ["Ada Moreno"]
    assert change.body.startswith("Pages hold")
    assert [issue.number for issue in change.closes] == [4]


@pytest.mark.parametrize(
    ("owner", "authors", "credited"),
    [
        ("bolind", [ADA, ADA, BO], "Bo Lindqvist"),
        ("acme", [BO, ADA, ADA], "Bo Lindqvist"),
        ("acme", [BO, MERGE_BOT, MERGE_BOT], "Bo Lindqvist"),
        ("acme", [DEPENDABOT, ADA, ADA], "dependabot[bot]"),
    ],
)
def test_whose_branch_it_is(repo, owner, authors, credited):
    repo.merge(f"Merge pull request #9 from {owner}/topic\n\nTitle", [("Work", author) for author in authors])
    assert landed(repo) == [(9, "Title", credited)]


def topic_that_merged_main(repo):
    repo.switch("topic", create=True)
    repo.commit("Add paging", author=BO)
    repo.switch("main")
    repo.commit("Fix cache (#1)")
    repo.commit("Fix router (#2)")
    repo.switch("topic")
    repo.merge_branch("main", "Merge branch 'main' into topic")
    repo.switch("main")


def test_a_branch_that_merged_main_takes_none_of_its_work(repo):
    topic_that_merged_main(repo)
    repo.merge_branch("topic", "Merge pull request #3 from acme/topic")
    last = changes(repo)[-1]
    assert (last.title, last.author.login, last.coauthors, last.commits) == ("Add paging", "bolind", (), 1)
    assert len(last.files) == 1


def test_pushing_such_a_branch_to_main_hides_none_of_its_pull_requests(repo):
    topic_that_merged_main(repo)
    repo.git("merge", "--quiet", "--ff-only", "topic")
    assert [change.title for change in changes(repo)] == ["Add paging", "Fix cache", "Fix router"]


def test_a_long_lived_branch_delivers_its_changes_when_it_is_merged(repo):
    repo.switch("stable", create=True)
    repo.merge("Merge pull request #1 from bolind/a\n\nFix leak", [("Work", BO)])
    repo.commit("Fix race (#2)")
    repo.switch("main")
    repo.merge_branch("stable", "Merge branch 'stable'", date="2025-10-02")
    assert landed(repo) == [(1, "Fix leak", "Bo Lindqvist"), (2, "Fix race", "Ada Moreno")]
    assert {(change.landed_at.month, change.branch) for change in changes(repo)} == {(10, None)}
    assert [(each.landed_at.month, each.branch) for each in changes(repo, branches=["stab*"])] == [(9, None)] * 2


@pytest.mark.parametrize(
    ("owner", "authors", "numbers"),
    [("acme", [ADA, BO] * 3, [1, 2, 3, 4, 5, 6]), ("acme", [BO] * 6, [90]), ("bolind", [ADA, BO] * 3, [90])],
)
def test_our_branch_with_many_peoples_pull_requests_only_carries_them(repo, owner, authors, numbers):
    commits = [(f"Add part {number} (#{number})", author) for number, author in enumerate(authors, 1)]
    repo.merge(f"Merge pull request #90 from {owner}/feature\n\nRelease 4.6", commits)
    assert [change.number for change in changes(repo)] == numbers


def test_a_rollup_is_its_pull_requests(repo):
    repo.switch("rollup", create=True)
    repo.merge("Rollup merge of #1 - bolind:a, r=cy\n\nFix leak", [("Work", BO)])
    repo.merge("Rollup merge of #2 - ada:b, r=cy\n\nFix race", [("Work", ADA)])
    repo.switch("main")
    repo.merge_branch("rollup", "Auto merge of #3 - cy:rollup-x, r=cy\n\nRollup of 2 pull requests")
    assert landed(repo) == [(1, "Fix leak", "Bo Lindqvist"), (2, "Fix race", "Ada Moreno")]


def test_a_merge_up_through_a_branch_of_its_own_is_its_pull_requests(repo):
    repo.switch("2.15.x", create=True)
    repo.merge("Merge pull request #1 from bolind/a\n\nFix leak", [("Work", BO)])
    repo.switch("main")
    repo.switch("merge-up", create=True)
    repo.merge_branch("2.15.x", "Merge remote-tracking branch 'origin/2.15.x' into merge-up")
    repo.switch("main")
    repo.merge_branch("merge-up", "Merge pull request #2 from acme/merge-up")
    assert landed(repo) == [(1, "Fix leak", "Bo Lindqvist")]


def test_updating_a_fork_is_one_change_by_whoever_did_it(repo):
    repo.merge("Merge remote-tracking branch 'upstream/main'", [("Their work (#70)\n\nFixes #3", BO)], by=CY)
    [change] = changes(repo)
    assert (change.number, change.author.name, change.coauthors, change.closes) == (None, "Cy Okafor", (), ())


@pytest.mark.parametrize(("first", "numbers"), [(2713, [None] * 5), (106, [106, 107, 108, 109, 110])])
def test_numbers_far_ahead_on_another_remotes_branch_are_that_projects(repo, first, numbers):
    repo.commit("Rename the app (#104)")
    commits = [(f"Add part {at} (#{first + at})", who) for at, who in enumerate((BO, ADA, BO, ADA, BO))]
    repo.merge("Merge remote-tracking branch 'parent/develop'", commits, by=CY)
    assert [change.number for change in changes(repo)] == [104, *numbers]


def test_rebased_commits_that_name_their_pull_request_are_one_change(repo):
    for title, lines in (("Add paging", 1), ("Test paging", 3)):
        repo.commit(f"{title}\n\nPR-URL: https://github.com/acme/api/pull/7", {"api.py": "x\n" * lines})
    [change] = changes(repo)
    assert (change.number, change.title, change.commits, change.files[0].added) == (7, "Add paging", 2, 3)


def test_a_number_belongs_to_one_change(repo):
    repo.commit("Fix leak (#5)")
    repo.git("switch", "--quiet", "--create", "release/1", "HEAD~")
    repo.commit("Fix leak (#5)", date="2025-09-02")
    repo.switch("main")
    repo.commit("Fix leak (#5)", date="2025-09-03")
    found = [(change.number, change.branch) for change in changes(repo, branches=["release/*"])]
    assert found == [(5, None), (None, "release/1"), (None, None)]


def test_a_number_from_before_the_project_moved_is_not_ours(repo):
    repo.commit("Old home (#5)")
    repo.commit("New home (#5)", date="2026-09-01")
    assert [change.number for change in changes(repo)] == [None, 5]


@pytest.mark.parametrize(("host", "number"), [("gitlab.com", 12), ("github.com", None)])
def test_a_gitlab_number_means_nothing_on_github(repo, host, number):
    repo.git("remote", "set-url", "origin", f"https://{host}/acme/api.git")
    repo.merge("Merge branch 'x' into 'main'\n\nAdd paging\n\nSee merge request acme/api!12", [("Work", BO)])
    assert landed(repo) == [(number, "Add paging", "Bo Lindqvist")]


def test_a_work_tree_on_a_topic_branch_is_read_on_its_default_branch(repo):
    repo.commit("Landed")
    repo.switch("topic", create=True)
    repo.commit("Not yet")
    assert [change.title for change in changes(repo)] == ["Landed"]
