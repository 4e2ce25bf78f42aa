"""Which release carries a change, and what a month that makes one warns of."""

import pytest

from bot.analysis.build_digest import build_digest
from bot.config.digest_yml import Config
from bot.domain.scope import Scope
from bot.git.read_history import read_histories
from bot.writing.builtin.outline import write
from tests.repos import Repo
from tests.work import MONTH


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "api", origin="https://github.com/acme/api.git")
    repo.commit("Start", {"CHANGELOG.md": "# Changelog\n"}, date="2025-05-01")
    return repo


def history_of(repo):
    return read_histories([repo.source], since=MONTH, until=MONTH, config=Config())[0]


def released(repo):
    return {change.number: change.released_in for change in history_of(repo).changes if change.number}


def warnings(repo):
    digest = build_digest(Scope("repository", "acme/api"), MONTH, [history_of(repo)], Config())
    sections = [section for section in write(digest).sections if section.role == "upgrade"]
    return {section.label and section.label.text: [line.text for line in section.sentences] for section in sections}


def test_without_tags_nothing_is_said_of_releases(repo):
    repo.commit("feat!: rename the pool (#1)", date="2025-09-02")
    assert released(repo) == {1: None}
    assert warnings(repo) == {None: ["Rename the pool."]}


def test_a_package_that_is_always_tagged_with_the_project_is_a_part_of_it(repo):
    for minor in (1, 2, 3):
        repo.commit(f"Add codec {minor} (#{minor})", {f"codecs/c{minor}.go": "new"}, date=f"2025-09-0{minor}")
        repo.tag(f"v0.{minor}.0")
        repo.tag(f"codecs/v1.{minor}.0")
    assert released(repo) == {1: ("v0.1.0",), 2: ("v0.2.0",), 3: ("v0.3.0",)}


def test_ancestry_decides_and_dates_do_not(repo):
    repo.tag("v1.0.0")
    repo.commit("Add paging (#1)", date="2025-09-02")
    repo.git("branch", "release-1.1")
    repo.commit("Add sorting (#2)", date="2025-09-03")
    fix = repo.commit("Close files (#3)", date="2025-09-04")
    repo.switch("release-1.1")
    repo.tag("v1.1.0-rc1", date="2025-09-05")
    repo.tag("v1.1.0", date="2025-09-10")
    repo.git("cherry-pick", fix, date="2025-09-11")
    repo.tag("v1.1.1", date="2025-09-12")
    repo.switch("main")
    assert released(repo) == {1: ("v1.1.0", "v1.1.0-rc1"), 2: (), 3: ("v1.1.1",)}


def test_each_package_has_its_own_releases(repo):
    repo.commit("Add a client (#1)", {"packages/client/a.js": "1"}, date="2025-09-02")
    repo.commit("Add a server (#2)", {"packages/server/a.js": "1"})
    repo.commit("Explain both (#3)", {"README.md": "1"})
    repo.tag("@acme/client@1.0.0", date="2025-09-05")
    repo.tag("@acme/server@2.0.0", date="2025-09-09")
    assert released(repo) == {1: ("@acme/client@1.0.0",), 2: ("@acme/server@2.0.0",), 3: None}


def test_a_release_warns_of_its_breaking_changes_whenever_they_were_merged(repo):
    repo.commit("feat!: rename the queue (#1)")
    repo.tag("v1.0.0")
    repo.commit("feat!: rename the pool (#2)", date="2025-06-10")
    notes = "# Changelog\n\n## 2.0.0\n\n### Breaking changes\n\n- `empty` no longer fills with zeros.\n"
    repo.commit("Release 2.0.0 (#3)", {"CHANGELOG.md": notes}, date="2025-09-02")
    repo.tag("v2.0.0")
    repo.commit("build!: drop Python 3.10 (#4)")
    assert warnings(repo) == {
        "Released in v2.0.0:": ["empty no longer fills with zeros.", "Rename the pool."],
        "Merged, not released yet:": ["Drop Python 3.10."],
    }


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("CHANGELOG.md", "# Changelog\n\n## Unreleased\n\n- Python 3.11 is now the minimum version.\n"),
        ("changelog.d/1.removal.md", "Python 3.11 is now the minimum version.\n"),
        (".changeset/brave-owls.md", '---\n"api": major\n---\n\nPython 3.11 is now the minimum version.\n'),
    ],
)
def test_a_line_that_a_change_wrote_says_what_its_title_does_not(repo, path, text):
    repo.commit("Update the pins (#1)", {path: text, "setup.cfg": "a\n"}, date="2025-09-02")
    narrative = write(build_digest(Scope("repository", "acme/api"), MONTH, [history_of(repo)], Config()))
    assert "Python 3.11 is now the minimum version" in narrative.sections[0].sentences[0].text
    assert "minimum version" in history_of(repo).changes[-1].changelog_lines[0]


def test_an_entry_keeps_its_members_and_its_paragraphs(repo):
    notes = (
        "# Changelog\n\n## 2.0.0\n\n### Breaking changes\n\n- These options are gone:\n  - `--old`\n  - `--older`\n"
        "- **Require `--clear` to remove a folder** ([#7](https://example.org/7))\n\n"
        "  It used to be removed silently. You can opt out by setting `CLEAR=1`.\n"
    )
    repo.tag("v1.0.0")
    repo.commit("Release 2.0.0 (#3)", {"CHANGELOG.md": notes}, date="2025-09-02")
    repo.tag("v2.0.0")
    assert warnings(repo)["Released in v2.0.0:"] == [
        "These options are gone: --old; --older.",
        "Require --clear to remove a folder. “You can opt out by setting CLEAR=1.”",
    ]


def test_a_changesets_random_name_says_nothing(repo):
    repo.tag("v1.0.0")
    note = '---\n"api": patch\n---\n\nFixed a crash on exit.\n'
    repo.commit("Fix a crash (#1)", {".changeset/major-seals-bathe.md": note, "src/exit.py": "x"}, date="2025-09-02")
    assert warnings(repo) == {}


def test_a_slash_after_the_v_names_no_package(repo):
    repo.tag("v/1.0.0")
    repo.tag("extras-v/0.1.0")
    repo.commit("Add paging (#1)", {"src/paging.py": "x"}, date="2025-09-02")
    repo.tag("v/1.1.0", date="2025-09-10")
    assert released(repo) == {1: ("v/1.1.0",)}


def test_a_fix_that_was_picked_forward_with_more_files_is_in_its_branchs_release(repo):
    repo.tag("v1.0.0")
    repo.switch("1.0.x", create=True)
    original = repo.commit("Check the size", {"a.py": "check\n"}, date="2025-07-05")
    repo.commit("Prepare", date="2025-09-05")
    repo.tag("v1.0.1")
    repo.switch("main")
    message = f"fix!: limit the size of uploads (#5)\n\n(cherry picked from commit {original})"
    repo.commit(message, {"a.py": "check\n", "tests/test_a.py": "test\n"}, date="2025-07-10")
    assert released(repo) == {5: ("v1.0.1",)}


def test_an_old_change_whose_backport_a_prerelease_brings_is_in_that_month(repo):
    repo.tag("v1.0.0")
    repo.git("branch", "1.1.x")
    original = repo.commit("Drop the old driver (#5)", {"a.py": "new\n"}, date="2025-07-10")
    repo.switch("1.1.x")
    repo.git("cherry-pick", "-x", original, date="2025-07-11")
    repo.tag("v1.1.0b0", date="2025-09-05")
    repo.commit("Prepare", date="2025-10-05")
    repo.tag("v1.1.0")
    repo.switch("main")
    assert released(repo) == {5: ("v1.1.0", "v1.1.0b0")}


def test_a_changelog_that_a_partial_clone_lacks_costs_no_change_its_fragment(repo, tmp_path):
    repo.commit("Add paging (#1)", {"CHANGELOG.md": "# Changelog\n\n- Lists can be paged.\n"}, date="2025-09-02")
    files = {"CHANGELOG.md": "- An old entry.\n" * 900, "changelog.d/2.removal.md": "The v1 API is removed.\n"}
    repo.commit("Drop the v1 API (#2)", files)
    partial = repo.clone(tmp_path / "partial", "--bare", "--filter=blob:limit=2k")
    [history] = read_histories([partial], since=MONTH, until=MONTH, config=Config())
    assert history.changes[-1].changelog_lines == ("[Removed] The v1 API is removed. (#2)",)
