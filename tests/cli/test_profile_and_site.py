import json
import sys

import pytest

from benchmarks.site import broken_links
from bot.cli.main import main
from tests.fake_model import FakeModel
from tests.repos import ADA, BO, Repo


@pytest.fixture(scope="module")
def clones(tmp_path_factory):
    """Two repositories that share their first two commits."""
    folder = tmp_path_factory.mktemp("clones")
    api = Repo(folder / "api")
    api.commit("feat: add paging (#1)", {"api.py": "page = 1\n"}, date="2025-06-03")
    api.commit("fix: close files (#2)", {"api.py": "page = 2\n"}, author=BO, date="2025-06-04")
    fork = api.clone(folder / "fork", "--bare")
    api.commit("fix: escape names (#3)", {"names.py": "name = 1\n"}, author=ADA, date="2025-09-01T02:00")
    return [f"acme/api={api.source}", f"acme/fork={fork}"]


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr("bot.cli.narrate.user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.delenv("LLM_BASE_URL", raising=False)

    def digestbot(*arguments):
        monkeypatch.setattr(sys, "argv", ["digestbot", *arguments])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code or 0, *capsys.readouterr()

    return digestbot


def test_a_profile_its_months_previews_and_the_site_agree(run, clones, tmp_path):
    who = ["--contributor", "ada@acme.test"]
    profile = json.loads(run("profile", *clones, *who, "--format", "json")[1])
    assert (profile["totals"]["changes"], profile["totals"]["active_months"]) == (2, 2)
    assert [(one["name"], one["changes"]) for one in profile["repositories"]] == [("acme/api", 2), ("acme/fork", 1)]
    for month in profile["months"]:
        assert month == json.loads(run("preview", *clones, *who, "--month", month["month"], "--format", "json")[1])
    assert run("site", *clones, "--out", "new/site")[0] == 0
    (page,) = tmp_path.glob("new/site/people/ada-*.html")
    assert "<dt>Changes</dt><dd>2</dd>" in page.read_text("utf-8")
    assert broken_links(tmp_path / "new/site") == []


def test_any_name_that_someone_committed_under_finds_them(run, tmp_path):
    repo = Repo(tmp_path / "repo")
    repo.commit("fix: close files", {"a.py": "1\n"}, author="laptop-login <ada@acme.test>", date="2025-06-03")
    repo.commit("fix: close sockets", {"a.py": "2\n"}, author=ADA, date="2025-06-04")
    profile = json.loads(run("profile", str(repo.source), "--contributor", "laptop-login", "--format", "json")[1])
    assert (profile["contributor"]["name"], profile["totals"]["changes"]) == ("Ada Moreno", 2)


def test_the_range_and_the_configured_zone_choose_the_months(run, clones, tmp_path):
    (tmp_path / "digest.yml").write_text("timezone: America/Denver\n")
    options = ["--since", "2025-07", "--config", "digest.yml"]
    status, out, _ = run("profile", clones[0], "--contributor", "Ada Moreno", *options)
    assert (status, "#### August 2025" in out, "June" in out) == (0, True, False)
    run("site", clones[0], "--out", "site", "--base-url", "https://acme.example/d", *options)
    assert sorted(path.stem for path in tmp_path.glob("site/months/*")) == ["2025-08", "index"]
    assert "https://acme.example/d/months/2025-08.html" in (tmp_path / "site/feed.xml").read_text("utf-8")


@pytest.mark.parametrize("format", ["markdown", "html", "json"])
def test_a_review_sends_only_the_persons_diffs_and_is_marked_as_opinion(run, clones, monkeypatch, format):
    with FakeModel() as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        status, out, _ = run("profile", clones[0], "--contributor", "bolind", "--review", "--format", format)
    assert status == 0
    assert "The diff is small and clear." in out
    assert ("opinion_of" if format == "json" else "A model’s opinion") in out
    assert "+page = 2" in model.prompts
    assert "name = 1" not in model.prompts


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("profile CLONE --contributor nobody", "no contributor"),
        ("profile CLONE --contributor bolind --format pdf", "--format"),
        ("profile CLONE --contributor bolind --since June", "not a month"),
        ("profile CLONE --contributor bolind --review", "needs a model"),
        ("profile CLONE --contributor bolind --review --since 2025-09", "no diff"),
        ("site --out site", "either sources or --from-app"),
        ("site CLONE --from-app acme --out site", "either sources or --from-app"),
        ("site CLONE --include-private --out site", "needs --from-app"),
        ("site CLONE --since 2025-09 --until 2025-06 --out site", "is after"),
        ("site CLONE --base-url javascript:x --out site", "--base-url"),
        ("site CLONE --out file", "is a file"),
        ("site CLONE --out file/site", "cannot write the site"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(run, clones, tmp_path, command, cause):
    (tmp_path / "file").write_text("mine")
    status, out, error = run(*(clones[0] if word == "CLONE" else word for word in command.split()))
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert cause in error
    assert not (tmp_path / "site").exists()
