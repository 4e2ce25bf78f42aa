import json
import sys

import pytest

from bot.cli.main import main
from tests.rendered import render
from tests.repos import BO, CY, DEPENDABOT, Repo


@pytest.fixture
def preview(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LLM_BASE_URL", raising=False)
    monkeypatch.delenv("LLM_MODEL", raising=False)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["digestbot", "preview", "--month", "2025-09", *arguments])
        with pytest.raises(SystemExit) as exit_:
            main()
        assert (exit_.value.code or 0) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "api", origin="https://ada:s3cret@github.com/acme/api.git")
    repo.commit("feat: add paging to @memo (#1)", {"api.py": "a\nb\nc\n"})
    repo.merge("Merge pull request #2 from bolind/x\n\nfix: stop the crash in #1", [("Work", BO)])
    repo.commit("Bump left-pad from 1 to 2 (#3)", author=DEPENDABOT)
    return repo


def test_markdown_links_the_work_and_disturbs_nobody(preview, repo):
    out, err = preview("api")
    page = render(out)
    assert {f"https://redirect.github.com/acme/api/pull/{number}" for number in (1, 2)} <= set(page.links)
    assert (page.live, err) == ([], "")
    assert "s3cret" not in out and "/digest" not in out


def test_json_has_the_documented_shape(preview, repo):
    digest = json.loads(preview("api", "--format", "json").out)
    assert [digest[key] for key in ("schema", "scope", "subject", "month")] == [1, "repository", "acme/api", "2025-09"]
    counts = {"changes": 2, "commits": 2, "automated": 1, "contributors": 2, "features": 1, "fixes": 1}
    assert digest["totals"] == {**counts, "additions": 4, "deletions": 0, "generated_lines": 0}
    assert sorted(id_ for item in digest["items"] for id_ in item["changes"]) == ["acme/api#1", "acme/api#2"]
    assert set(digest["summary"][0]) == {"text", "changes"}
    assert digest["languages"] == ["Python"]
    fix = digest["changes"][1]
    assert (fix["id"], fix["kind"], fix["landed_at"][:10]) == ("acme/api#2", "fix", "2025-09-01")
    assert fix["author"] == {"login": "bolind", "name": "Bo Lindqvist"}
    assert [change["automated"] for change in digest["changes"]] == [False, False, True]


def test_html_is_a_page(preview, repo):
    assert "https://github.com/acme/api/pull/1" in preview("api", "--format", "html", "--style", "brief").out


def test_several_sources_are_an_organization(preview, repo, tmp_path):
    Repo(tmp_path / "web").commit("Add a page (#1)")
    digest = json.loads(preview("api", "acme/web=web", "--format", "json").out)
    assert (digest["scope"], digest["subject"], digest["totals"]["contributors"]) == ("organization", "acme", 2)


def test_a_contributor(preview, repo):
    digest = json.loads(preview("api", "--contributor", "bo lindqvist", "--format", "json").out)
    assert (digest["scope"], digest["subject"], digest["totals"]["changes"]) == ("contributor", "bolind", 1)


@pytest.mark.parametrize("who", ["nightowl", "@NightOwl", "dnovak"])
def test_a_login_is_found_from_a_fork_or_an_address(preview, repo, who):
    repo.merge("Merge pull request #4 from nightowl/x\n\nAdd export", [("Work", "Dee Novak <dnovak@acme.test>")])
    assert json.loads(preview("api", "--contributor", who, "--format", "json").out)["subject"] == "Dee Novak"


def test_everyone_is_credited_once_and_nobody_else(preview, tmp_path):
    repo = Repo(tmp_path / "web", origin="https://github.com/acme/web")
    repo.commit("Start", {".mailmap": f"{CY} <night@owl.test>\n"}, date="2025-08-01")
    repo.git("branch", "release/1")
    helpers = [CY, "root <root@box>", "tidy[bot] <tidy@acme.test>", "Moreno, Ada <ada@home.test>"]
    trailers = "".join(f"\nCo-authored-by: {each}" for each in helpers)
    repo.commit(f"fix: stop the leak (#5)\n{trailers}", {"pool.py": "close()\n"}, date="2025-09-02")
    repo.commit("feat: add paging (#6)", author="owl <night@owl.test>")
    repo.git("switch", "--quiet", "release/1")
    repo.commit(
        "[release/1] fix: stop the leak (#5) (#7)", {"pool.py": "close()\n"}, author="porter[bot] <p@acme.test>"
    )
    repo.git("switch", "--quiet", "main")
    (tmp_path / "digest.yml").write_text("branches: [release/*]\n")
    digest = json.loads(preview("web", "--config", "digest.yml", "--format", "json").out)
    credits = {
        change["number"]: [person["name"] for person in (change["author"], *change["coauthors"])]
        for change in digest["changes"]
    }
    assert credits == {5: ["Ada Moreno", "Cy Okafor"], 6: ["Cy Okafor"], 7: ["Ada Moreno"]}
    assert (digest["totals"]["fixes"], digest["totals"]["contributors"]) == (1, 2)
    assert [person["name"] for person in digest["newcomers"]] == ["Cy Okafor"]


@pytest.mark.parametrize("path", [".github/digest.yml", ".github/digest.yaml"])
def test_the_clones_own_settings_apply_unless_a_file_is_given(preview, repo, tmp_path, path):
    repo.commit("Configure", {path: "ignore: {authors: [bolind]}\n"}, date="2025-10-01")
    (tmp_path / "other.yml").write_text("style: brief\n")
    out, err = preview(repo.clone(tmp_path / "bare.git", "--bare"), "--format", "json")
    assert (json.loads(out)["totals"]["changes"], err) == (1, f"digestbot: using {path} of bare\n")
    out, err = preview("api", "--config", "other.yml", "--format", "json")
    assert (json.loads(out)["totals"]["changes"], err) == (2, "")


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        (
            ["api", "--month", "2025-11"],
            "acme/api has no changes in November 2025; the nearest month with some is 2026",
        ),
        (["api", "--contributor", "Dee Novak"], "no changes by Dee Novak in September 2025"),
        (["empty"], "empty has no commits"),
    ],
)
def test_a_quiet_month_says_so(preview, repo, tmp_path, arguments, line):
    repo.commit("Later", author="Dee Novak <dee@acme.test>", date="2026-01-01")
    Repo(tmp_path / "empty")
    out, err = preview(*arguments, "--format", "json")
    assert json.loads(out)["totals"]["changes"] == 0
    assert line in err and err.count("\n") == 1


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        (["api", "--month", "Sept"], "not a month"),
        (["api", "--format", "pdf"], "not one of 'markdown', 'json', 'html'"),
        (["api", "--style", "long"], "not one of 'brief'"),
        (["api", "--contributor", "Ada Morena"], "did you mean Ada Moreno"),
        (["api", "--config", "absent.yml"], "absent.yml"),
        (["api", "api"], "two sources"),
        (["."], "not a git repository"),
    ],
)
def test_bad_input_is_one_line(preview, repo, arguments, line):
    out, err = preview(*arguments, status=2)
    assert (out, err.count("\n")) == ("", 1)
    assert line in err


def test_a_terminal_shows_each_step_and_is_left_clean(preview, repo, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    _, err = preview("api")
    assert err.index("3 of 3 changes") < err.index("Building the digest")
    assert err.endswith("\r\x1b[K")


def test_a_models_settings_are_found_in_the_env_file_and_in_lower_case(preview, repo, tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("LLM_MODEL=small\n")
    assert "LLM_BASE_URL must be set too" in preview("api", status=2).err
    (tmp_path / ".env").unlink()
    monkeypatch.setenv("llm_model", "small")
    assert "LLM_BASE_URL must be set too" in preview("api", status=2).err


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_digest_yml_that_is_not_utf8_is_refused_by_name_however_it_is_found(preview, repo, tmp_path, encoding):
    (file := tmp_path / "api" / ".github" / "digest.yml").parent.mkdir()
    file.write_text("themes: {Café: [menu]}\n", encoding)
    repo.git("add", ".")
    repo.commit("Configure", date="2025-10-01")
    for arguments in (["api"], [repo.clone(tmp_path / "bare.git", "--bare")], ["api", "--config", str(file)]):
        said = preview(*arguments, status=2).err
        assert ".github/digest.yml" in said and said.endswith(": the file is not UTF-8 text; save it as UTF-8\n")
