"""`digestbot site` into a folder that it has built before."""

import os
import shutil
import sys

import pytest

from bot.cli.main import main
from tests.fake_model import FakeModel
from tests.repos import BO, CY, Repo

BREAKING = "feat!: drop the global pool (#3)\n\nBREAKING CHANGE: Callers must now pass the pool themselves."


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "api", origin="https://github.com/acme/api.git")
    repo.commit("feat: add paging (#1)", date="2025-05-03")
    repo.tag("v1.0.0")
    repo.commit("fix: close files (#2)", author=CY, date="2025-06-04")
    repo.commit(BREAKING, date="2025-06-05")
    repo.commit("feat: add lazy loading (#4)", author=BO, date="2025-07-04")
    return repo


@pytest.fixture
def build(repo, tmp_path, monkeypatch, capsys):
    def site(out="site"):
        monkeypatch.setattr(sys, "argv", ["digestbot", "site", repo.source, "--out", str(tmp_path / out)])
        with pytest.raises(SystemExit) as stopped:
            main()
        assert not stopped.value.code, capsys.readouterr().err
        return contents(tmp_path / out)

    return site


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def revert(repo):
    repo.commit('Revert "fix: close files (#2)" (#5)\n\nReverts acme/api#2', date="2025-08-02")


def release(repo):
    repo.tag("v2.0.0", date="2025-08-02")
    repo.commit("fix: trim keys (#5)")


def login(repo):
    repo.commit("fix: trim keys (#5)", author="Cy Okafor <9+cyo@users.noreply.github.com>", date="2025-08-02")


def settings(repo):
    repo.commit("chore: configure (#5)", {".github/digest.yml": "ignore: {authors: [cy@acme.test]}"}, date="2025-08-02")


def rewriting(repo):
    repo.git("reset", "--quiet", "--hard", "HEAD~3")
    repo.commit("fix: close files (#2)", {"a.rs": "1\n2\n"}, author=CY, date="2025-06-04")


def binary_files(repo):
    (repo.path / ".git/info").mkdir()
    (repo.path / ".git/info/attributes").write_text("*.py -diff\n")


@pytest.mark.parametrize("news", [revert, release, login, settings, rewriting, binary_files])
def test_old_pages_follow_the_news_as_in_a_full_build(repo, build, tmp_path, news):
    before = build()
    shutil.copytree(tmp_path / "site", tmp_path / "copy")
    news(repo)
    rebuilt = build()
    assert rebuilt["months/2025-06.html"] != before["months/2025-06.html"]
    assert rebuilt == build("copy")


def test_a_new_month_leaves_the_old_files_alone(repo, build, tmp_path):
    build()
    os.utime(may := tmp_path / "site/months/2025-05.html", (0, 0))
    repo.commit("fix: trim keys (#5)", date="2025-08-02")
    rebuilt = build()
    assert may.stat().st_mtime == 0
    assert rebuilt == build("empty")
    assert not any(b"@acme.test" in content for content in rebuilt.values())


def test_pages_that_were_edited_or_lost_are_drawn_again(build, tmp_path):
    first = build()
    (tmp_path / "site/months/2025-05.html").write_text("edited")
    (tmp_path / "site/months/2025-06.html").unlink()
    assert build() == first


def test_a_model_writes_the_months_that_were_built_without_one(build, tmp_path, monkeypatch):
    plain = build()
    with FakeModel() as model, monkeypatch.context() as patch:
        for name, value in model.settings.items():
            patch.setenv(name.upper(), str(value))
        by_model = build()
        assert b"Written by the model" in by_model["months/2025-06.html"]
        assert by_model == build("empty")
    assert build() == plain
