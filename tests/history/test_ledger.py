"""Which releases hold a change, and what each release's notes are. A clone and the app must agree."""

from itertools import pairwise

import pytest

from bot.config.digest_yml import Config
from bot.domain.change import Guide
from bot.domain.period import Month
from bot.git.read_history import read_histories
from bot.history.release_tags import read_tag
from tests.harness import running
from tests.history.readers import histories_in_app
from tests.repos import BO, Repo

SEPTEMBER = Month(2025, 9)
FIX = {"pool.py": "close()\n"}


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "api", origin="https://github.com/acme/api.git")
    repo.commit("Start", {"CHANGELOG.md": "# Changelog\n", "pool.py": "pass\n"}, date="2025-06-01")
    repo.tag("v1.0.0")
    repo.git("branch", "release-1.0")
    return repo


def of_clone(repo, month=SEPTEMBER, **options):
    return read_histories([repo.source], since=month, until=month, config=Config(), **options)[0]


@pytest.fixture(params=["clone", "app"])
def read(request, repo, tmp_path):
    async def history():
        if request.param == "clone":
            return of_clone(repo)
        async with running(tmp_path / "data") as bot:
            bot.github.repository("acme/api").load(repo.path)
            await bot.install()
            [found] = await histories_in_app(bot, Config())
        return found

    return history


def held(history):
    return {change.number: change.released_in for change in history.changes if change.number}


def notes(history):
    return {release.tag: release.notes for release in history.releases if release.published_at.month == 9}


def patch_release(repo, *commits, tag="v1.0.1", date="2025-09-10"):
    repo.switch("release-1.0")
    for message, files in commits:
        repo.commit(message, files, author=BO, date=date)
    repo.tag(tag, date=date)
    repo.switch("main")


@pytest.mark.parametrize(
    ("message", "files"),
    [
        ("Adapt it\n\n(cherry picked from commit {sha})", {"old.py": "x\n"}),
        ("backport of commit {sha} (#9)", {"old.py": "x\n"}),
        ("[1.0] Adapt it (#1) (#9)", {"old.py": "x\n"}),
        ("Adapt it (#9)\n\nBackport of #1.", {"old.py": "x\n"}),
        ("Backport of Close the pool on exit into release/1.0.x (#9)", {"old.py": "x\n"}),
        ("Some other words (#9)", FIX),
        ("Release", {"old.py": "x\n", "CHANGELOG.md": "## 1.0.1\n\n- The pool is closed [GH-1]\n"}),
    ],
)
async def test_each_witness_shows_a_backport(repo, read, message, files):
    sha = repo.commit("Close the pool on exit (#1)", FIX, date="2025-09-02")
    repo.commit("Add paging to the lists (#2)")
    patch_release(repo, (message.format(sha=sha), files))
    repo.commit("Add sorting (#3)", date="2025-09-20")
    repo.tag("v1.1.0")
    repo.commit("Add filters (#4)")
    assert held(await read()) == {1: ("v1.0.1", "v1.1.0"), 2: ("v1.1.0",), 3: ("v1.1.0",), 4: ()}


async def test_not_released_needs_proof(repo, read):
    repo.commit("Close the pool on exit (#1)", FIX, date="2025-09-02")
    repo.commit("Add paging to the lists (#2)")
    patch_release(repo, ("Bring several fixes over", {"pool.py": "close()\nflush()\n"}))
    assert held(await read()) == {1: None, 2: ()}


@pytest.mark.parametrize(
    "body",
    [
        "* Close it\n\n* Add paging to the lists (#2)",
        '* Close the pool on exit (#1)\n\n* Revert "Close the pool on exit (#1)"\n\n* Add paging to the lists (#2)',
    ],
)
async def test_a_squashed_batch_may_hold_more_or_less_than_it_names(repo, read, body):
    repo.commit("Close the pool on exit (#1)", FIX, date="2025-09-02")
    repo.commit("Add paging to the lists (#2)")
    patch_release(repo, (f"Prepare 1.0.1 (#9)\n\n{body}", {"pool.py": "close()\nflush()\n"}))
    assert held(await read()) == {1: None, 2: ("v1.0.1",)}


async def test_a_shared_page_of_pending_notes_shows_no_backport(repo, read):
    repo.commit("Close the pool on exit (#1)", FIX | {"release-notes/current.yaml": "a: b\n"}, date="2025-09-02")
    patch_release(repo, ("Other work", {"old.py": "x\n", "release-notes/current.yaml": "c: d\n"}))
    assert not held(await read())[1]


def test_a_packages_changelog_is_known_by_its_heading(repo):
    repo.commit(
        "Mend it (#1)", {"packages/react/CHANGELOG.md": "# wagon\n\n## 2.0.1\n\n- Wheels turn\n"}, date="2025-09-02"
    )
    repo.tag("wagon@2.0.1")
    repo.commit("Add a flag (#2)", {"libs/cli/main.py": "1\n"})
    repo.tag("cli==0.3.0", date="2025-09-03")
    assert notes(of_clone(repo)) == {"wagon@2.0.1": ("Wheels turn",), "cli==0.3.0": ()}


async def test_a_release_of_unrelated_history_proves_nothing(repo, read):
    repo.commit("Add paging to the lists (#1)", date="2025-09-02")
    repo.git("switch", "--quiet", "--orphan", "dist")
    repo.commit("Build", {"dist.js": "1"}, date="2025-09-03")
    repo.tag("v1.1.0")
    repo.switch("main")
    assert held(await read()) == {1: None}


async def test_a_shared_title_another_repositorys_number_and_a_reverted_copy_prove_nothing(repo, read):
    repo.commit("Update the translations from upstream (#1)", date="2025-09-02")
    repo.commit("Update the translations from upstream (#2)")
    repo.commit("Close the pool on exit (#3)", FIX)
    repo.switch("release-1.0")
    copy = repo.commit("Close the pool on exit (#3)", FIX, date="2025-09-05")
    cited = {"CHANGELOG.md": "## 1.0.1\n\n- See other/lib#1 and [#2](https://github.com/other/lib/pull/2)\n"}
    patch_release(
        repo,
        (f"Revert it\n\nThis reverts commit {copy}.", {"pool.py": "pass\n"}),
        ("Update the translations from upstream", cited),
    )
    assert held(await read()) == {1: (), 2: (), 3: ()}


def test_the_answer_is_the_same_however_much_is_read(repo):
    repo.commit("Close the pool on exit (#1)", FIX | {"changelog.d/1.removal.md": "No pool.\n"}, date="2025-07-02")
    repo.commit("Drop the queue (#2)", {"changelog.d/2.removal.md": "No queue.\n"})
    repo.commit("Drop the cache (#3)", {"cache.py": "x\n"})
    patch_release(repo, ("Other words", {"cache.py": "x\n"}), date="2025-07-10")
    patch_release(repo, ("More words", FIX), tag="v1.0.2")
    repo.commit("Add paging (#4)", date="2025-09-20")
    repo.tag("v1.1.0")
    whole, month = of_clone(repo, None), of_clone(repo)
    assert held(month) == held(whole)
    assert held(month) == {1: ("v1.0.2", "v1.1.0"), 2: ("v1.1.0",), 3: ("v1.0.1", "v1.1.0"), 4: ("v1.1.0",)}
    assert [each.changelog_lines for each in month.changes] == [each.changelog_lines for each in whole.changes[1:]]


async def test_side_tags_and_moving_tags_are_no_releases(repo, read):
    repo.commit("Add paging (#1)", {"CHANGELOG.md": "## 1.1.0\n\n- Paging\n\n## 0.9.5\n\n- Old\n"}, date="2025-09-02")
    for tag in ("v1.1", "v1.1.0", "ent-changelog-0.9.5"):
        repo.tag(tag)
    history = await read()
    assert (held(history), notes(history)) == ({1: ("v1.1.0",)}, {"v1.1.0": ("Paging",)})


async def test_packages_go_by_their_whole_name(repo, read):
    for number, scope in enumerate(("billing", "search"), 1):
        changelog = {f"packages/{scope}/client/CHANGELOG.md": f"## 1.{number}.0\n\n- For {scope}\n"}
        repo.commit(f"Add a client (#{number})", changelog, date=f"2025-09-0{number}")
    repo.tag("@billing/client@1.1.0", date="2025-09-05")
    repo.tag("@search/client@1.2.0", date="2025-09-06")
    history = await read()
    assert held(history) == {1: ("@billing/client@1.1.0",), 2: ("@search/client@1.2.0",)}
    assert notes(history) == {"@billing/client@1.1.0": ("For billing",), "@search/client@1.2.0": ("For search",)}


def test_a_package_that_is_renamed_later_has_the_work_under_its_name_of_the_time(repo):
    repo.tag("@acme/acme-react@5.0.0", date="2025-06-01")
    repo.commit("Keep the icons (#1)", {"packages/react/menu.js": "1"}, date="2025-09-01")
    repo.tag("@acme/acme-react@5.0.1", date="2025-09-02")
    repo.commit("Rename the package", {"packages/react/package.json": "{}"}, date="2025-12-01")
    repo.tag("@acme/react@6.0.0", date="2025-12-02")
    assert held(of_clone(repo))[1][0] == "@acme/acme-react@5.0.1"


def test_an_old_release_that_is_tagged_late_keeps_its_changes(repo):
    old = repo.commit("Add paging (#1)", date="2025-09-02")
    repo.commit("Add sorting (#2)")
    repo.tag("v1.2.0", date="2025-09-05")
    repo.git("tag", "-m", "late", "v1.1.0", old, date="2025-09-09")
    assert held(of_clone(repo)) == {1: ("v1.1.0",), 2: ("v1.2.0",)}


@pytest.mark.parametrize(
    "tags",
    [
        ("v2025-09-17", "v2025-09-17.2"),
        ("v1.4.0+8", "v1.4.0+9", "v1.4.0+10"),
        ("v1.1.0-next.0", "v1.1.0-next.1", "v1.1.0-rc.2", "v1.1.0-rc.10", "v1.1.0", "v1.1.0.post1"),
        ("v1.0.0-M1", "v1.0.0.Final"),
        ("v1.0.0-0", "v1.0.0", "v1.0.0-1"),
        ("curl-8_5_0", "curl-8_10_1"),
        ("log4j-2.1", "log4j-2.10"),
        ("v257", "v258"),
        ("230923-e59851350", "231011-63f708417", "20240122"),
    ],
)
def test_versions_sort_as_their_projects_mean_them(tags):
    assert all(read_tag(one).order < read_tag(other).order for one, other in pairwise(tags))
    assert len({read_tag(tag).package for tag in tags}) == 1


@pytest.mark.parametrize(
    "tag",
    [
        "latest",
        "build-12",
        "b4021",
        "123456",
        "core@0.0.0-rc-20250225040142",
        "nightly-1.0.2025",
        "v1.2.0-dev",
        "deploy-2025-09-17",
    ],
)
def test_other_tags_name_no_version(tag):
    assert read_tag(tag) is None


async def test_a_section_belongs_to_the_release_that_it_names(repo, read):
    repo.commit("Add paging (#1)", date="2025-08-02")
    repo.tag("v1.2.0")
    text = "# Changelog\n\n## 1.3.0\n\n- Sorting\n\n## 1.2.0\n\n### Removed\n\n- The pool\n"
    repo.commit("Release 1.3.0 (#2)", {"CHANGELOG.md": text}, date="2025-09-02")
    repo.tag("v1.3.0", date="2025-09-03")
    history = await read()
    assert notes(history) == {"v1.3.0": ("Sorting",)}
    assert "pool" not in str([history.changelog, [each.changelog_lines for each in history.changes]])


@pytest.mark.parametrize("is_consumed", [True, False])
async def test_without_a_section_a_releases_notes_are_its_fragments(repo, read, is_consumed):
    repo.commit("Old", {".chloggen/TEMPLATE.yaml": "", ".chloggen/old.yaml": "note: Old\n"}, date="2025-08-01")
    repo.tag("v1.1.0")
    repo.commit("Drop it (#1)", {".chloggen/pool.yaml": "change_type: breaking\nnote: No pool\n"}, date="2025-09-02")
    repo.commit("Release", {".chloggen/pool.yaml": None} if is_consumed else None)
    repo.tag("v1.2.0")
    assert notes(await read()) == {"v1.2.0": ("[Breaking] No pool",)}


async def test_a_page_may_be_only_on_the_releases_branch(repo, read):
    repo.commit("Notes", {"docs/releases/1.1.md": "- Paging\n"}, date="2025-09-02")
    patch_release(repo, ("Release", {"docs/releases/1.0.1.md": "- The pool is closed\n"}))
    assert notes(await read()) == {"v1.0.1": ("The pool is closed",)}


@pytest.mark.parametrize(("heading", "general"), [("From 1.9 to 2.0", True), ("From 0.9 to 1.0", False)])
async def test_a_release_has_the_guides_that_are_about_it(repo, read, heading, general):
    files = {f"next/migration-guides/{name}.md": "Text\n" for name in ("pool", "fonts", "scenes")}
    files |= {"UPGRADING.md": f"# {heading}\n", "docs/upgrade-2.0-to-2.1.md": "", "db/migrations/2.0.txt": ""}
    repo.commit("Write it up", files | {"docs/releases/2.0.md": "- Paging\n"}, date="2025-09-02")
    repo.tag("v2.0.0")
    assert (await read()).releases[-1].guides == (
        *([Guide("UPGRADING.md", "upgrading")] if general else []),
        Guide("docs/releases/2.0.md", "features"),
        Guide("next/migration-guides", "upgrading", 3),
    )


async def test_a_pick_whose_branch_is_merged_later_counts_once(repo, read):
    repo.switch("release-1.0")
    fix = repo.commit("Close files", FIX, date="2025-08-02")
    repo.switch("main")
    repo.git("cherry-pick", "-x", fix, date="2025-08-03")
    repo.merge_branch("release-1.0", "Merge branch 'release-1.0'", date="2025-09-02")
    assert [(each.title, each.landed_at.month) for each in (await read()).changes if each.landed_at.month > 6] == [
        ("Close files", 8)
    ]


def test_history_that_a_tool_replayed_keeps_its_dates(repo):
    repo.commit("Own work (#99)", date="2025-08-31")
    for number in range(1, 41):
        written = f"--date=2025-0{1 + number // 10}-10T00:00Z"
        repo.git(
            "commit", "--quiet", "--allow-empty", "-m", f"Work (#{number})", written, date=f"2025-09-01T10:{number:02}"
        )
    repo.git("commit", "--quiet", "--allow-empty", "-m", "Waited long (#50)", written, date="2025-09-05")
    assert list(held(of_clone(repo))) == [99, 50]


def test_history_that_was_replayed_from_another_repository_is_not_this_ones(repo):
    repo.commit("Own work (#99)", date="2025-08-31")
    for number in range(4001, 4041):
        message = f"Work (#{number})"
        repo.git("commit", "--quiet", "--allow-empty", "-m", message, "--date=2025-07-10T00:00Z", date="2025-09-01")
    repo.commit("Adopt the packages (#100)", date="2025-09-01")
    [history] = read_histories([repo.source], since=None, until=None, config=Config())
    assert list(held(history)) == [99, 100]


def test_bitbucket_servers_subject_gives_a_number_and_a_title(repo):
    repo.commit(
        "Pull request #506: feat: add credit\n\nMerge in SHOP/api from credit to main\n\nWhy.", date="2025-09-02"
    )
    [change] = of_clone(repo).changes
    assert (change.number, change.title, change.body) == (506, "feat: add credit", "Why.")


def test_files_that_are_not_utf8_are_named(repo):
    files = {"CHANGELOG.md": "- Paging\n".encode("utf-16"), "CODEOWNERS": "* @acme/all\n".encode("utf-16")}
    repo.commit("Add paging", files, date="2025-09-02")
    of_clone(repo, warn=(warnings := []).append)
    assert sorted(warnings) == [f"{path} in acme/api is not UTF-8, so it is not read" for path in files]


def test_a_version_that_is_tagged_again_in_another_spelling_is_no_release(repo):
    repo.commit("Add paging (#1)", date="2025-09-02")
    repo.tag("v1.1.0")
    repo.commit("Add sorting (#2)", date="2025-09-03")
    repo.tag("vv1.1.0")
    assert held(of_clone(repo)) == {1: ("v1.1.0",), 2: ()}


def test_a_project_that_also_tags_some_releases_by_its_name_has_one_series(repo):
    for number in range(1, 5):
        repo.commit(f"Add part {number} (#{number})", {f"packages/api/{number}.js": "1"}, date=f"2025-09-0{number}")
        repo.tag(f"v1.{number}.0")
        if number != 3:
            repo.tag(f"@acme/api@1.{number}.0")
    assert held(of_clone(repo))[3] == ("v1.3.0",)


def test_an_example_does_not_put_a_change_into_its_namesake(repo):
    repo.commit("Export metrics (#1)", {"exporter/otlp.rb": "1", "examples/sdk/use.rb": "1"}, date="2025-09-02")
    repo.git("tag", "--delete", "v1.0.0")
    repo.tag("exporter/v0.1.0")
    repo.tag("sdk/v0.2.0")
    assert held(of_clone(repo)) == {1: ("exporter/v0.1.0",)}


def test_the_number_of_a_build_is_no_release(repo):
    for number in (1, 2, 3):
        repo.commit(f"Add part {number} (#{number})", date=f"2025-09-0{number}")
        repo.tag(f"v1.{number}.0")
        repo.tag(f"v157{number}")
    assert held(of_clone(repo)) == {1: ("v1.1.0",), 2: ("v1.2.0",), 3: ("v1.3.0",)}


@pytest.mark.parametrize(("date", "expected"), [("2026-03-01", ("v1.6.7",)), ("2026-12-01", None)])
def test_a_first_tag_does_not_take_the_work_of_years_before(repo, date, expected):
    repo.git("tag", "--delete", "v1.0.0")
    repo.commit("Add paging (#1)", date="2025-09-02")
    repo.commit("Release", date=date)
    repo.tag("v1.6.7", date=date)
    assert held(of_clone(repo)) == {1: expected}


def test_a_second_numbering_of_the_same_commits_is_no_release(repo):
    for minor in (1, 2):
        repo.commit(f"Add part {minor} (#{minor})", date=f"2025-09-0{minor}")
        repo.tag(f"v0.10{minor}.0")
        repo.tag(f"v1.{minor}.0")
    history = of_clone(repo)
    assert (held(history), list(notes(history))) == ({1: ("v1.1.0",), 2: ("v1.2.0",)}, ["v1.1.0", "v1.2.0"])


def test_a_go_module_holds_only_its_own_path_and_the_product_may_ship_it(repo):
    repo.commit("Sign tokens (#1)", {"api/jwt/sign.go": "1"}, date="2025-09-02")
    repo.commit("Check tokens (#2)", {"server/jwt/check.go": "1"})
    repo.commit("Mend the client (#3)", {"api/jwt/client.go": "1"})
    repo.git("tag", "api/jwt/v0.3.0", "HEAD^")
    repo.tag("v1.1.0")
    assert held(of_clone(repo)) == {1: ("api/jwt/v0.3.0",), 2: ("v1.1.0",), 3: None}


def test_the_main_package_of_a_workspace_keeps_its_changelog_in_its_folder(repo):
    text = "## <small>[1.0.1](https://x.test) (2025-09-02)</small>\n\n- Paging\n\n## 1.0.0\n\n- Start\n"
    repo.commit("Release", {"packages/api/CHANGELOG.md": text}, date="2025-09-02")
    repo.tag("v1.0.1")
    assert notes(of_clone(repo)) == {"v1.0.1": ("Paging",)}


def test_a_folder_inside_the_main_package_and_a_changeset_do_not_decide_the_package(repo):
    repo.commit("macros: mend join (#1)", {"api/src/macros/join.rs": "1"}, date="2025-09-02")
    repo.commit("Mend main (#2)", {"macros/lib.rs": "1", ".changeset/owls.md": "Main\n", "Cargo.lock": "1"})
    repo.tag("api-macros-0.2.0")
    repo.commit("Release")
    repo.tag("v1.1.0")
    assert held(of_clone(repo)) == {1: ("v1.1.0",), 2: ("api-macros-0.2.0",)}


def test_npm_packages_that_come_out_on_one_commit_stay_apart(repo):
    for minor in (1, 2, 3):
        repo.commit(f"Adapt (#{minor})", {f"packages/adapter/{minor}.js": "1"}, date=f"2025-09-0{minor}")
        repo.tag(f"@acme/api@1.{minor}.0")
        repo.tag(f"@acme/adapter@6.0.{minor}")
    assert held(of_clone(repo))[2] == ("@acme/adapter@6.0.2",)


def test_a_section_in_the_documentation_wins_over_an_announcement(repo):
    files = {"doc/en/changelog.rst": "## 1.0.1\n\n- Paging\n", "doc/en/announce/release-1.0.1.rst": "- Ada\n"}
    repo.commit("Release", files, date="2025-09-02")
    repo.tag("v1.0.1")
    assert notes(of_clone(repo)) == {"v1.0.1": ("Paging",)}


def test_a_batch_of_backports_may_hold_more_than_it_names(repo):
    files = {f"{name}.py": "x\n" for name in "abc"}
    for number, path in enumerate(files, 1):
        repo.commit(f"Mend {path} (#{number})", {path: "x\n"}, date=f"2025-09-0{number}")
    repo.commit("Add paging (#4)")
    patch_release(repo, ("Backports (#9)\n\n* Mend a.py (#1)\n* Mend b.py (#2)\n* More", files))
    assert held(of_clone(repo)) == {1: ("v1.0.1",), 2: ("v1.0.1",), 3: None, 4: ()}


async def test_a_copy_is_known_by_its_news_fragment(repo, read):
    fragment = {".changelog/77.txt": "The pool is closed.\n"}
    repo.commit("Security fixes for main (#1)", FIX | fragment, date="2025-09-02")
    patch_release(repo, ("Security fixes for 1.0 (#9)", {"old.py": "x\n"} | fragment))
    assert held(await read()) == {1: ("v1.0.1",)}


async def test_an_entry_that_a_change_put_in_the_wrong_section_proves_nothing(repo, read):
    repo.commit("Close the pool (#1)", FIX | {"CHANGELOG.md": "## 1.0.1\n\n- Closed (#1)\n"}, date="2025-09-02")
    patch_release(repo, ("Release", {"VERSION": "1.0.1\n"}))
    assert held(await read()) == {1: ()}


@pytest.mark.parametrize("is_old_line_last", [False, True])
def test_a_fix_that_is_merged_forward_is_in_each_lines_patch(repo, is_old_line_last):
    repo.commit("Add paging (#1)", date="2025-08-01")
    repo.tag("v1.1.0")
    repo.git("branch", "release-1.1")
    patch_release(repo, ("Close the pool (#2)", FIX), tag="tested" if is_old_line_last else "v1.0.1")
    repo.switch("release-1.1")
    repo.merge_branch("release-1.0", "Merge branch 'release-1.0' into release-1.1", date="2025-09-11")
    repo.tag("v1.1.1")
    if is_old_line_last:
        patch_release(repo, ("Release", {"VERSION": "1.0.1\n"}), date="2025-09-12")
    repo.switch("main")
    repo.merge_branch("release-1.1", "Merge branch 'release-1.1'", date="2025-09-12")
    repo.tag("v1.2.0")
    assert set(held(of_clone(repo))[2]) == {"v1.0.1", "v1.1.1"}


@pytest.mark.parametrize(("more", "tag"), [("", "v1.0.1"), ("\n\n* Add logs", "v1.1.0")])
def test_one_picked_commit_does_not_give_a_whole_squash_its_release(repo, more, tag):
    patch_release(repo, ("Mend the build", {"build.sh": "x\n"}))
    picked = f"* Mend the build\n\n(cherry picked from commit {repo.git('rev-parse', 'v1.0.1^{}').strip()})"
    repo.commit(f"Some work (#1)\n\n{picked}{more}", {"logs.py": "x\n"}, date="2025-09-20")
    repo.tag("v1.1.0")
    assert held(of_clone(repo))[1][0] == tag


def test_a_later_minor_of_an_old_major_does_not_take_the_work_of_its_patches(repo):
    repo.commit("Add paging (#1)", date="2025-08-01")
    repo.tag("v2.0.0")
    patch_release(repo, ("Close the pool (#2)", FIX))
    repo.switch("main")
    repo.merge_branch("release-1.0", "Merge branch 'release-1.0'", date="2025-09-12")
    repo.tag("v2.0.1")
    repo.switch("release-1.0")
    repo.commit("Add sorting to the old line", date="2025-09-20")
    repo.tag("v1.1.0")
    repo.switch("main")
    assert held(of_clone(repo))[2] == ("v1.0.1", "v2.0.1")


def test_a_stray_tag_with_a_low_version_takes_no_released_work(repo):
    repo.commit("Add paging (#1)", date="2025-09-02")
    repo.tag("v1.1.0")
    repo.commit("Add a tool (#2)", date="2025-09-05")
    repo.tag("v0.0.2")
    assert held(of_clone(repo))[1] == ("v1.1.0",)


def test_a_heading_may_leave_out_the_last_zero(repo):
    repo.commit("Release", {"relnotes/v2.1.md": "## Major changes in 2.1\n\n- Paging\n"}, date="2025-09-02")
    repo.tag("v2.1.0")
    assert notes(of_clone(repo)) == {"v2.1.0": ("Paging",)}


async def test_a_guide_tells_what_the_changelog_leaves_out(repo, read):
    files = {
        "CHANGELOG.md": "# Changelog\n\n## 1.1.0\n\n- Add paging\n",
        "docs/releases/1.1.md": "# Notes\n\n## What's new\n\n### Paging\n\nLists come in pages.\n",
        "docs/upgrade.md": "# Upgrading to v1.1.0\n\n## The pool flag is gone\n\nUse `size`.\n\n"
        "# Upgrading to v1.0.0\n\n## Old news stays out\n\nIt does.\n",
    }
    repo.commit("Release 1.1.0", files, date="2025-09-10")
    repo.tag("v1.1.0", date="2025-09-10")
    assert set(notes(await read())["v1.1.0"]) == {
        "Add paging",
        "[Highlights] **Paging.** Lists come in pages.",
        "[Upgrade notes The pool flag is gone] **The pool flag is gone.** Use `size`.",
    }


async def test_a_date_that_stamps_a_round_of_packages_is_no_release(repo, read):
    for day, version in (("10", "2.0.0"), ("20", "2.0.1")):
        repo.commit(f"Mend the pool (#{day})", {"pool/main.py": version}, date=f"2025-09-{day}")
        repo.tag(f"pool@{version}", date=f"2025-09-{day}")
        repo.tag(f"release-2025-09-{day}-1205", date=f"2025-09-{day}")
    assert set(notes(await read())) == {"pool@2.0.0", "pool@2.0.1"}


def test_notes_may_be_the_index_of_a_folder_that_is_named_for_the_version(repo):
    page = "What's new in Api 1.1.2?\n------------------------\n\n- Close the pool\n"
    repo.commit("Close the pool", {"doc/whatsnew/1.1/index.rst": page}, date="2025-09-10")
    repo.tag("v1.1.2", date="2025-09-10")
    assert notes(of_clone(repo)) == {"v1.1.2": ("Close the pool",)}


async def test_candidates_that_bear_the_projects_name_are_of_the_main_series(repo, read):
    repo.tag("api-0.9.0", date="2025-06-01")
    repo.commit("Add paging (#1)", {"api/paging.py": "pass\n"}, date="2025-09-02")
    repo.tag("api-1.1.0rc20250903", date="2025-09-03")
    repo.commit("Add sorting (#2)", {"api/sorting.py": "pass\n"}, date="2025-09-04")
    repo.tag("v1.1.0", date="2025-09-05")
    repo.commit("Add search (#3)", {"api/search.py": "pass\n"}, date="2025-09-06")
    repo.tag("api-1.2.0rc20250907", date="2025-09-07")
    assert held(await read()) == {1: ("v1.1.0", "api-1.1.0rc20250903"), 2: ("v1.1.0",), 3: ("api-1.2.0rc20250907",)}


@pytest.mark.parametrize(("package", "expected"), [("@acme/api", ("@acme/api@2.0.3",)), ("@acme/core", None)])
def test_work_is_not_called_unreleased_where_a_livelier_series_has_it(repo, package, expected):
    for day in (1, 2, 3):
        repo.commit(f"Add part {day} (#{day})", {"src/part.py": f"{day}\n"}, date=f"2025-09-0{day}")
        repo.tag(f"{package}@2.0.{day}", date=f"2025-09-0{day}")
    assert held(of_clone(repo))[3] == expected


def test_a_scoped_name_may_spell_the_projects_as_a_whole(tmp_path):
    repo = Repo(tmp_path / "acme-api", origin="https://github.com/acme/acme-api.git")
    repo.commit("Start", {"src/a.py": "0\n"}, date="2025-08-01")
    repo.tag("v1.0.0", date="2025-08-01")
    repo.commit("Add paging (#1)", {"src/a.py": "1\n"}, date="2025-09-01")
    repo.tag("@acme/api@2.0.0", date="2025-09-02")
    assert held(of_clone(repo)) == {1: ("@acme/api@2.0.0",)}


def test_a_packages_first_tag_is_not_said_to_bring_what_the_main_series_had(repo):
    repo.commit("Mend the tool (#1)", {"tool/main.go": "1\n"}, date="2025-09-01")
    repo.tag("v1.1.0", date="2025-09-02")
    repo.commit("Widen the tool (#2)", {"tool/main.go": "2\n"}, date="2025-09-03")
    repo.tag("tool/v0.1.0", date="2025-09-04")
    assert held(of_clone(repo)) == {1: None, 2: ("tool/v0.1.0",)}


def test_work_is_not_called_unreleased_where_a_package_that_it_touches_has_it(repo):
    files = {"packages/cli/main.py": "1\n", **{f"docs/{name}.md": "1\n" for name in "abc"}}
    repo.commit("Add the command line (#1)", files, date="2025-09-01")
    repo.tag("cli@1.0.0", date="2025-09-02")
    assert held(of_clone(repo)) == {1: None}


def test_a_workspaces_folders_are_known_by_the_words_of_their_packages_or_not_at_all(repo):
    tags = ("api", "@api/vue", "@api/plugin-auth", "@api/odd")
    for tag in tags:
        repo.tag(f"{tag}@2.0.0", date="2025-06-02")
    for number, folder in enumerate(("packages/vue-api", "plugins/auth", "packages/other", "packages/react-api"), 1):
        repo.commit(f"Mend it (#{number})", {f"{folder}/main.js": "1\n"}, date=f"2025-09-0{number}")
    for day, tag in enumerate(tags):
        repo.commit("Version packages", date=f"2025-09-1{day}")
        repo.tag(f"{tag}@2.{day + 1}.0", date=f"2025-09-1{day}")
    assert held(of_clone(repo)) == {1: ("@api/vue@2.2.0",), 2: ("@api/plugin-auth@2.3.0",), 3: None, 4: None}


def test_packages_that_passed_the_same_versions_months_apart_are_not_released_as_one(repo):
    for name, month in (("cli", "06"), ("api", "08")):
        for patch in (1, 2, 3):
            repo.commit("Version packages", date=f"2025-{month}-1{patch}")
            repo.tag(f"{name}@2.0.{patch}", date=f"2025-{month}-1{patch}")
    repo.commit("Mend it (#1)", {"cli/main.js": "1\n"}, date="2025-09-01")
    repo.tag("cli@3.0.0", date="2025-09-02")
    assert held(of_clone(repo)) == {1: ("cli@3.0.0",)}


def test_the_main_package_does_not_take_the_notes_of_a_neighbour_in_its_scope(repo):
    files = {f"packages/@acme/{name}/CHANGELOG.md": f"## 2.0.0\n\n- Mend the {name}\n" for name in ("addon", "api")}
    repo.commit("Version packages", files, date="2025-09-01")
    repo.tag("@acme/api@2.0.0", date="2025-09-02")
    assert notes(of_clone(repo)) == {"@acme/api@2.0.0": ("Mend the api",)}
