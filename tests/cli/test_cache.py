import json
import sys
from pathlib import Path

import pytest

from bot.analysis import history_index
from bot.cli.main import main
from bot.git import cache, numstat
from tests.repos import ADA, BO, CY, DEPENDABOT, Repo


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["digestbot", *arguments, "--format", "json"])
        with pytest.raises(SystemExit) as exit_:
            main()
        assert not exit_.value.code
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def work(monkeypatch):
    """The titles that were analysed, and the commits whose lines git counted."""
    done, analyse, counted = [], history_index.analyse, numstat._counted
    monkeypatch.setattr(
        history_index,
        "analyse",
        lambda changes, **how: done.extend(each.title for each in changes) or analyse(changes, **how),
    )
    monkeypatch.setattr(numstat, "_counted", lambda *given: done.extend(given[1]) or counted(*given))
    return done


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "api", origin="https://github.com/acme/api.git")
    repo.commit("Begin", date="2025-06-01")
    repo.commit("Add paging (#1)", {"paging.py": "a\nb\nc\n"}, date="2025-09-02")
    repo.commit("Stop the crash in the client (#2)", {"client/api.py": "a\n"}, author=BO)
    return repo


PREVIEW = "preview", "api", "--month", "2025-09"


def test_a_later_command_works_only_on_new_commits(run, repo, work):
    first = run(*PREVIEW)
    work.clear()
    assert (run(*PREVIEW), work) == (first, [])
    sha = repo.commit("Add sorting (#3)")
    assert run(*PREVIEW)["totals"]["changes"] == 3
    assert work == [sha, "Add sorting"]


@pytest.mark.parametrize("damage", [lambda kept: b"", lambda kept: kept[:-9], lambda kept: kept[:90] + kept[91:]])
def test_a_damaged_cache_is_rebuilt(run, repo, work, damage):
    first = run(*PREVIEW)
    files = list(Path(cache.user_cache_path("digestbot")).glob("results/*/*"))
    assert {"commits", "people", "files", "facts"} <= {file.name for file in files}
    for file in files:
        file.write_bytes(damage(file.read_bytes()))
    assert run(*PREVIEW) == first
    work.clear()
    assert (run(*PREVIEW), work) == (first, [])


def test_other_settings_and_another_version_have_changes_analysed_again(run, repo, work, monkeypatch):
    assert run(*PREVIEW)["totals"]["generated_lines"] == 0
    repo.commit("Mark the client", {".gitattributes": "client/** linguist-generated\n"}, date="2025-10-01")
    assert run(*PREVIEW)["totals"]["generated_lines"] == 1
    work.clear()
    monkeypatch.setattr(cache, "code_version", lambda: "the next release")
    run(*PREVIEW)
    assert "Add paging" in work


def test_a_file_that_the_clone_lacks_is_counted_once_it_is_there(run, repo, work):
    sha = repo.git("rev-parse", "HEAD:paging.py").strip()
    blob = repo.path / ".git/objects" / sha[:2] / sha[2:]
    aside = blob.rename(repo.path / "aside")
    assert run(*PREVIEW)["totals"]["additions"] == 1
    work.clear()
    assert (run(*PREVIEW)["totals"]["additions"], work) == (1, [])
    aside.rename(blob)
    assert run(*PREVIEW)["totals"]["additions"] == 4


def test_people_follow_a_mailmap_that_is_not_yet_committed(run, repo):
    assert run(*PREVIEW)["totals"]["contributors"] == 2
    (repo.path / ".mailmap").write_text(f"{ADA} {BO}\n")
    assert run(*PREVIEW)["totals"]["contributors"] == 1


def test_a_cache_that_cannot_be_written_stops_nothing(run, repo, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert run(*PREVIEW)["totals"]["changes"] == 2


def test_a_profile_counts_only_what_bears_on_it_and_equals_one_that_counts_all(run, repo, work, tmp_path):
    shared = ["a.py", "b.py", "c.py"]
    for step, author in enumerate([ADA, CY, ADA]):
        repo.commit(f"Rework the planner, step {step}", dict.fromkeys(shared, f"{step}\n"), author=author)
    repo.commit("Add a queue", {"queue.py": "line\n" * 20})
    repo.commit("Revert that, as it broke the build", {"queue.py": None}, author=BO)
    unrelated = repo.commit("Bump left-pad from 1 to 2", {"package.json": "2\n"}, author=DEPENDABOT)
    repo.tag("v1.0.0")
    profile = "profile", "api", "--contributor", "Ada Moreno"
    found = run(*profile)
    assert unrelated not in work
    (tmp_path / "digest.yml").write_text("ignore:\n  paths: [nothing/]\n")
    assert run(*profile, "--config", "digest.yml") == found
    assert unrelated in work
    assert [each["person"]["name"] for each in found["network"]] == ["Cy Okafor"]
    assert "v1.0.0" in json.dumps(found)
    assert found["signals"]["not_reverted"]["count"] == 4


@pytest.mark.parametrize(("renames", "shared"), [(False, 3), (True, None)])
def test_a_colleagues_lines_are_counted_only_where_a_file_may_be_renamed(run, repo, work, renames, shared):
    files = {name: f"{name}\n" * 20 for name in ("a.py", "b.py", "c.py")}
    repo.commit("Add the planner", files)
    repo.commit("Mend the planner", {"a.py": "1\n"})
    last = {"c.py": None, "d.py": files["c.py"]} if renames else {"c.py": "2\n"}
    theirs = repo.commit("Rework the planner", {"a.py": "2\n", "b.py": "2\n", **last}, author=CY)
    network = run("profile", "api", "--contributor", "Ada Moreno")["network"]
    assert [each["shared_files"] for each in network] == ([shared] if shared else [])
    assert (theirs in work) == renames


def test_a_packages_release_has_only_its_own_earlier_work_counted(run, repo, work):
    repo.commit("Begin the packages", {"packages/client/a.js": "1\n", "packages/server/a.js": "1\n"})
    repo.tag("@acme/client@1.0.0")
    repo.tag("@acme/server@1.0.0")
    own = repo.commit("Add retries (#3)", {"packages/client/retry.js": "1\n"})
    other = repo.commit("Add limits (#4)", {"packages/server/limit.js": "1\n"})
    repo.commit("Add streams (#5)", {"packages/client/stream.js": "1\n"}, date="2025-11-03")
    repo.tag("@acme/client@1.1.0", date="2025-11-04")
    run("preview", "api", "--month", "2025-11")
    assert (own in work, "Add retries" in work, other in work) == (True, True, False)


def test_an_unexplained_backport_has_only_earlier_work_on_its_files_counted(run, repo, work):
    repo.tag("v1.0.0")
    repo.git("branch", "release-1.0")
    original = repo.commit("Close the pool on exit (#3)", {"pool.py": "close()\n"})
    other = repo.commit("Add sorting (#4)", {"sort.py": "1\n"})
    repo.commit("Add filters (#5)", date="2025-11-02")
    repo.switch("release-1.0")
    repo.commit("Some other words", {"pool.py": "close()\n"}, date="2025-11-03")
    repo.tag("v1.0.1", date="2025-11-03")
    repo.switch("main")
    run("preview", "api", "--month", "2025-11")
    assert (original in work, "Close the pool on exit" in work, other in work) == (True, True, False)
