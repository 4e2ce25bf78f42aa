"""What a range of tags holds, read from a clone and through the app."""

import json
from contextlib import suppress

import pytest

from bot.cli.main import main
from bot.config.digest_yml import Config
from bot.domain.period import parse_period
from bot.errors import InputError
from bot.git.read_history import read_tag_range
from bot.git.source import open_sources, silent
from tests.repos import Repo

HELD = {
    "v1.0.0": [1],
    "v1.1.0-rc1": [2],
    "v1.1.0-rc2": [3],
    "v1.1.0": [2, 3],
    "v1.1.1": [5, 6],
    "v1.2.0": [4, 7],
    "v1.1.0..v1.2.0": [4, 5, 7],
    "v1.0.0..v1.1.1": [2, 3, 5, 6],
    "v1.2.0..": [8, 9, 10],
    "client@2.0.0": [9],
}


def project(folder):
    """#5 is picked into the maintenance branch, and #6 is made there."""
    repo = Repo(folder / "api", origin="https://github.com/acme/api.git")
    repo.commit("Start the service (#1)", date="2025-05-01")
    repo.tag("v1.0.0")
    repo.commit("Add paging (#2)", date="2025-06-02")
    repo.tag("v1.1.0-rc1")
    repo.commit("feat!: rename the pool (#3)", date="2025-08-03")
    repo.tag("v1.1.0-rc2")
    repo.tag("v1.1.0", date="2025-08-04")
    repo.git("branch", "release-1.1")
    repo.commit("Add sorting (#4)", date="2025-08-05")
    fix = repo.commit("Close files (#5)", date="2025-08-06")
    repo.switch("release-1.1")
    repo.git("cherry-pick", fix, date="2025-08-07")
    repo.commit("Pin the old driver (#6)", date="2025-08-08")
    repo.tag("v1.1.1", date="2025-08-09")
    repo.switch("main")
    repo.commit("Add filters (#7)", date="2025-09-02")
    repo.tag("v1.2.0", date="2025-09-10")
    repo.tag("client@1.0.0", date="2025-09-09")
    repo.commit("Add exports (#8)", date="2025-09-11")
    repo.commit("Retry in the client (#9)", {"packages/client/a.js": "1"})
    repo.commit("Explain exports (#10)", {"README.md": "1"})
    repo.tag("client@2.0.0", date="2025-09-12")
    return repo


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    repo = project(tmp_path_factory.mktemp("ranges"))
    repo.git("switch", "--quiet", "--orphan", "pages")
    repo.commit("Publish the site", date="2025-09-13")
    repo.tag("site")
    repo.switch("main")
    return repo


def read(repo, typed):
    [source] = open_sources([repo.source])
    return read_tag_range(source, parse_period(typed), Config(), silent, silent)


@pytest.mark.parametrize("typed", HELD)
def test_a_range_holds_what_its_end_contains_and_its_base_does_not(repo, typed):
    period, history = read(repo, typed)
    assert [change.number for change in period.changes(history.changes, None)] == HELD[typed]
    assert str(period) == typed


def test_each_change_is_under_the_first_release_of_the_range_that_has_it(repo):
    _, history = read(repo, "v1.0.0..v1.1.1")
    assert [change.released_in for change in history.changes] == [("v1.1.0",)] * 2 + [("v1.1.1",)] * 2


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("1.2.0", "no tag '1.2.0'; the nearest is v1.2.0"),
        ("v1.0.0..v1.2.9", "no tag 'v1.2.9'; the nearest is v1.2.0"),
        ("september", "no tag 'september'; write a period like 2025-W37"),
        ("v1.2.0..v1.0.0", "write v1.0.0..v1.2.0"),
        ("site..v1.2.0", "site and v1.2.0 have no history in common; write v1.1.1..v1.2.0"),
        ("site", "write EARLIER..site"),
        ("..v1.2.0", "write v1.2.0"),
        ("--all", "is not a period"),
    ],
)
def test_an_error_names_the_cause_and_the_nearest_right_form(repo, typed, said):
    with pytest.raises(InputError, match=said):
        read(repo, typed)


def test_preview_and_profile_take_a_release(repo, capsys, monkeypatch):
    def run(*arguments):
        monkeypatch.setattr(
            "sys.argv", ["digestbot", *arguments, repo.source, "--period", "v1.1.1", "--format", "json"]
        )
        with suppress(SystemExit):
            main()
        return capsys.readouterr().out

    digest = json.loads(run("preview"))
    assert (digest["period"]["key"], digest["period"]["kind"], digest["month"]) == ("v1.1.1", "release", None)
    assert [(each["number"], each["released_in"]) for each in digest["changes"]] == [(5, "v1.1.1"), (6, "v1.1.1")]
    packet = run("profile", "--contributor", read(repo, "v1.1.1")[1].changes[0].author.name)
    assert [title in packet for title in ("Close files", "Pin the old driver", "Add sorting")] == [True, True, False]


def test_a_tag_that_is_written_as_a_requirement_is_a_period(tmp_path):
    repo = Repo(tmp_path / "api")
    for number in (1, 2):
        repo.commit(f"Work on the client (#{number})", {"libs/client/a.py": f"{number}"})
        repo.commit(f"Work on the server (#{number}0)", {"libs/server/a.py": f"{number}"})
        repo.tag(f"client=={number}.0.0")
        repo.tag(f"server==0.{number}.0")
    assert [change.number for change in read(repo, "client==2.0.0")[1].changes] == [2]


def test_a_package_with_no_change_of_its_own_holds_what_no_other_package_has(tmp_path):
    repo = Repo(tmp_path / "api")
    helper = "a\nb\nc\nd\n"
    repo.commit("Start (#1)", {"packages/client/helper.py": helper, "packages/server/a.py": "1\n"})
    repo.tag("client@1.0.0")
    repo.tag("server@0.1.0")
    repo.commit("Share the helper (#2)", {"packages/client/helper.py": None, "shared/helper.py": helper})
    repo.commit("Add a cache (#3)", {"packages/server/b.py": "x\n"})
    repo.commit("Mend the build (#4)", {"Makefile": "x\n"})
    repo.tag("client@2.0.0")
    assert [(each.number, len(each.files)) for each in read(repo, "client@2.0.0")[1].changes] == [(2, 1), (4, 1)]
