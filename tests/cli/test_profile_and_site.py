import json
import re
import sys

import pytest

from bot.cli.main import main
from tests.fake_model import FakeModel
from tests.repos import ADA, BO, CY, Repo
from tests.site_links import broken_links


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


@pytest.mark.parametrize("second_folder", ["site", "empty"])
def test_a_profile_keeps_its_address_once_git_shows_a_login(run, tmp_path, second_folder):
    repo = Repo(tmp_path / "repo")
    repo.commit("fix: close files", author=ADA, date="2025-06-03")
    run("site", repo.source, "--out", "site")
    [old] = tmp_path.glob("site/people/ada-moreno-*.html")
    repo.commit("fix: close sockets", author="Ada Moreno <9+amo@users.noreply.github.com>")
    for _ in range(2):
        run("site", repo.source, "--out", second_folder)
        [new] = tmp_path.glob(f"{second_folder}/people/amo-*.html")
        assert f'href="{new.name}"' in new.with_name(old.name).read_text("utf-8")
    assert broken_links(tmp_path / second_folder) == []


def test_a_profile_keeps_its_addresses_when_an_older_identity_joins_it(run, clones, tmp_path):
    older = Repo(tmp_path / "older")
    older.commit("feat: add a parser", author="Ada Moreno <ada@college.test>", date="2020-01-03")
    run("site", *clones, "--out", "site")
    pages = list(tmp_path.glob("site/people/ada-*/*.html")) + list(tmp_path.glob("site/people/ada-*.html"))
    run("site", *clones, older.source, "--out", "site")
    assert ["a new address" in page.read_text("utf-8") for page in pages] == [True] * 3
    assert broken_links(tmp_path / "site") == []


def test_feed_ids_outlast_another_order_and_more_sources(run, clones, tmp_path):
    def ids(folder, *sources):
        assert run("site", *sources, "--out", folder)[0] == 0
        return re.findall("<id>(.*)</id>", (tmp_path / folder / "feed.xml").read_text("utf-8"))

    api, fork = clones[0], clones[1].replace("acme/", "zeta/", 1)
    assert ids("one", api, fork) == ids("other", fork, api)
    alone = ids("growing", api)
    assert len(set(alone)) == 3
    assert ids("growing", api, fork) == alone


def test_a_month_has_the_same_names_and_first_timers_in_a_preview_and_on_the_site(run, tmp_path):
    repo = Repo(tmp_path / "repo")
    repo.commit("feat: add paging\n\nCo-authored-by: Cy Okafor <cy@acme.test>", date="2025-03-03")
    repo.commit("fix: close files", author="cy <cy@acme.test>", date="2025-06-03")
    repo.commit("fix: close sockets", author="dee <dee@acme.test>", date="2025-06-04")
    repo.commit("feat: add sorting\n\nReviewed-by: Dee Varga <dee@acme.test>", date="2025-09-03")
    run("site", repo.source, "--out", "site")
    previewed = run("preview", repo.source, "--month", "2025-06", "--format", "html")[1]
    for html in (previewed, (tmp_path / "site/months/2025-06.html").read_text("utf-8")):
        named = re.findall(r"<div><strong>(.*?)<p>", html.partition('id="contributors"')[2])
        assert [re.sub("<.*?>", "", line) for line in named] == ["Cy Okafor", "Dee Varga first-time"]


def test_a_profile_that_reads_only_what_bears_on_it_equals_one_that_reads_everything(run, tmp_path):
    def lines(count, word="x"):
        return "".join(f"{word}{number} = {number}\n" for number in range(count))

    def shared(word):
        return {f"core/{name}.py": lines(12, word) for name in "abc"}

    api = Repo(tmp_path / "api")
    api.commit("Start (#1)", {"CHANGELOG.md": "# Changes\n", "old.py": lines(30), **shared("s")}, author=CY)
    api.commit("feat: add paging (#2)", shared("a"), date="2025-10-02")
    api.commit("feat: add cursors (#3)", {"cursor.py": lines(40)})
    api.commit("feat: add limits (#4)", shared("l"))
    api.commit("fix: close files (#5)", shared("b"), author=BO)
    api.commit("Move the old code (#6)", {"old.py": None, "new.py": lines(30), **shared("m")}, author=BO)
    for number in (7, 8):
        sweep = {f"wide/{at}.py": lines(2, f"w{number}") for at in range(30)}
        api.commit(f"Reformat everything (#{number})", sweep | shared(f"w{number}"), author=CY)
    api.commit("Note it (#9)", {"CHANGELOG.md": "# Changes\n\n- Long lists now come in pages (#2)\n"}, author=CY)
    api.commit("Revert what broke the build (#10)", {"cursor.py": None}, author=BO, date="2025-11-02")
    api.commit("feat: add filters (#12)", {"filters.py": lines(5)})
    api.commit("Test the filters (#12)", {"test_filters.py": lines(5)}, author=BO)
    api.tag("v1.0.0")
    post = "# How we page\n\nSee PR #2 and PR #4.\n" + lines(20)
    api.commit("Tell of it (#11)", {"blog/paging.md": post}, author=CY, date="2026-03-02")
    (tmp_path / "everything.yml").write_text("ignore:\n  paths: [nowhere/]\n")

    asked = "profile", f"acme/api={api.source}", "--contributor", "Ada Moreno", "--format", "json"
    quick, whole = run(*asked)[1], run(*asked, "--config", "everything.yml")[1]
    assert json.loads(quick) == json.loads(whole)
    assert all(words in quick for words in ("How we page", "now come in pages", "#10", "Bo Lindqvist"))
    assert "Cy Okafor" not in quick
