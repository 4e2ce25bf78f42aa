from datetime import UTC, datetime
from pathlib import Path

import pytest

from bot.config.digest_yml import Config
from bot.domain.change import ClosedIssue, FileChange
from bot.domain.period import Month
from bot.errors import InputError
from bot.git.read_history import read_histories
from bot.git.reader import CloneReader, answer
from bot.git.source import open_source
from tests.repos import ADA, BO, CY, Repo

SEPTEMBER = Month(2025, 9)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "api", origin="git@github.com:acme/api.git")


def read(source, month=SEPTEMBER, warnings=None, **settings):
    warn = ([] if warnings is None else warnings).append
    [history] = read_histories([source], since=month, until=month, config=Config(**settings), warn=warn)
    return history


def titles(history):
    return [change.title for change in history.changes]


def test_a_squash_gives_its_number_people_and_issues(repo):
    body = f"Fixes #4\n\nCo-authored-by: {BO}\nReviewed-by: {CY}\nReviewed-by: {ADA}"
    sha = repo.commit(f"Add paging (#12)\n\n{body}", {"api.py": "a\nb\n"})
    [change] = read(repo.source).changes
    assert (change.id, change.sha, change.title) == ("acme/api#12", sha, "Add paging")
    assert [person.login for person in change.coauthors] == ["bolind"]
    assert [person.name for person in change.reviewers] == ["Cy Okafor"]
    assert change.closes == (ClosedIssue("acme/api", 4),)
    assert change.files == (FileChange("api.py", 2, 0),)


def test_months_follow_the_configured_zone(repo):
    repo.commit("Late on the 30th in Denver", date="2025-05-01T02:00")
    assert titles(read(repo.source, Month(2025, 4), timezone="America/Denver")) == ["Late on the 30th in Denver"]
    assert titles(read(repo.source, Month(2025, 4))) == []


def test_dates_that_go_backwards_hide_nothing(repo):
    repo.commit("First", date="2025-09-02")
    for _ in range(7):
        repo.commit("Wrong clock", date="2001-01-01")
    repo.commit("From the future", date="2031-01-01")
    repo.commit("Second", date="2025-09-03")
    assert titles(read(repo.source)) == ["First", "Second"]


def test_the_month_before_and_later_reverts_come_without_files(repo):
    repo.commit("Old", author=BO, date="2025-07-31T23:59")
    repo.commit("August", date="2025-08-01")
    target = repo.commit("Lazy init", date="2025-09-10")
    repo.commit("Unrelated", date="2025-10-01")
    undo = repo.commit(f"Start eagerly\n\nReverts {target}")
    repo.commit(f"Lazy init\n\nReverts {undo}", date="2026-02-01")
    history = read(repo.source)
    assert titles(history) == ["August", "Lazy init", "Start eagerly", "Lazy init"]
    assert [bool(change.files) for change in history.changes] == [False, True, False, False]
    assert history.complete_since == datetime(2025, 8, 1, tzinfo=UTC)
    assert [person.login for person in history.earlier_authors] == ["bolind"]


def test_someone_seen_only_on_a_merged_branch_is_an_earlier_author(repo):
    repo.commit("Start", date="2025-01-01")
    repo.merge("Merge pull request #1 from acme/x", [("One", ADA), ("Two", ADA), ("Three", BO)])
    assert "bolind" in {person.login for person in read(repo.source).earlier_authors}


def test_renames_binaries_odd_paths_and_submodules(repo):
    text = "".join(f"line {number}\n" for number in range(20))
    repo.commit("Start", {"old.py": text})
    repo.commit("Move", {"old.py": None, "données/新\tx.py": text + "more\n", "logo.png": b"\x89PNG\0\1"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'a' * 40},vendor/lib")
    repo.git("commit", "--quiet", "-m", "Add a submodule")
    repo.git("commit", "--quiet", "--allow-empty", "--allow-empty-message", "-m", "")
    _, moved, submodule, empty = read(repo.source).changes
    assert moved.files == (FileChange("données/新\tx.py", 1, 0), FileChange("logo.png", 0, 0))
    assert submodule.files == (FileChange("vendor/lib", 1, 0),)
    assert (empty.title, empty.files) == ("", ())


def test_a_bare_clone_honours_mailmap_and_gitattributes(repo, tmp_path):
    files = {".mailmap": "Ada Moreno <ada@acme.test> <am@home.test>\n", ".gitattributes": "*.pb linguist-generated\n"}
    repo.commit("One", files)
    repo.commit("Two", author="moro <am@home.test>")
    history = read(repo.clone(tmp_path / "bare.git", "--bare"))
    assert {change.author.name for change in history.changes} == {"Ada Moreno"}
    assert len({change.author for change in history.changes}) == 1
    assert history.repository.gitattributes == files[".gitattributes"]


def test_the_users_git_settings_change_nothing(repo, tmp_path, monkeypatch):
    repo.commit("Start", {"é.py": "a\n" * 9, ".gitattributes": "*.py diff=odd\n"})
    repo.commit("Déplacer", {"é.py": None, "ü.py": "a\n" * 10}, author="Zoë Müller <z@acme.test>")

    def seen():
        changes, reader = read(repo.source).changes, CloneReader(open_source(repo.source))
        return [(each.title, each.author.name, each.files, answer(reader.diff(each))) for each in changes]

    plain = seen()
    (tmp_path / "attributes").write_text("* -diff\n")
    (tmp_path / "mailmap").write_text("Wrong <z@acme.test>\n")
    (tmp_path / "config").write_text(
        f"[core]\nquotepath=true\npager=false\nbigFileThreshold=1\nattributesFile={tmp_path}/attributes\n"
        "[log]\nshowSignature=true\ndate=relative\n[color]\nui=always\n[i18n]\nlogOutputEncoding=latin1\n"
        '[diff]\nrenames=false\nexternal=false\nnoprefix=true\n[diff "odd"]\nbinary=true\ntextconv=false\n'
        f"[format]\npretty=oneline\n[mailmap]\nfile={tmp_path}/mailmap\n[grep]\npatternType=perl\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    assert seen() == plain
    assert plain[1][:3] == ("Déplacer", "Zoë Müller", (FileChange("ü.py", 1, 0),))


def test_a_shallow_clone_invents_no_lines_trend_or_newcomers(repo, tmp_path):
    repo.commit("Start", {"big.py": "x\n" * 500}, date="2025-08-05")
    repo.commit("Edge", date="2025-09-05")
    repo.commit("Tip")
    warnings = []
    history = read(repo.clone(tmp_path / "shallow", "--depth=2"), warnings=warnings)
    assert [(change.title, len(change.files)) for change in history.changes] == [("Edge", 0), ("Tip", 1)]
    assert history.earlier_authors is None
    assert history.complete_since > SEPTEMBER.start(UTC)
    assert ["shallow clone" in warning for warning in warnings] == [True]


@pytest.mark.parametrize(
    ("lacking", "expected"),
    [
        ("blob:limit=1k", [[("small.py", 1), ("big.txt", 0)], [("small.py", 1)]]),
        ("blob:none", [[("big.txt", 0), ("small.py", 0)], [("small.py", 0)]]),
        ("tree:0", [[], []]),
    ],
)
def test_a_partial_clone_is_read_as_far_as_it_goes_without_fetching(repo, tmp_path, lacking, expected):
    repo.commit("Both", {"big.txt": "x\n" * 2000, "small.py": "a\n"})
    repo.commit("Small", {"small.py": "a\nb\n"})
    warnings, partial = [], repo.clone(tmp_path / "partial", "--bare", f"--filter={lacking}")
    packs = sorted(Path(partial).glob("objects/pack/*"))
    history = read(partial, warnings=warnings)
    assert [[(file.path, file.added) for file in change.files] for change in history.changes] == expected
    assert ["missing file contents" in warning for warning in warnings] == [True]
    assert sorted(Path(partial).glob("objects/pack/*")) == packs


def test_version_tags_are_releases_on_any_branch(repo):
    repo.commit("Start", date="2025-06-01")
    repo.tag("v0.9.0")
    repo.tag("v1.0.0-rc1", date="2025-09-02")
    repo.switch("release/1.0", create=True)
    repo.commit("Prepare", date="2025-09-03")
    for tag in ("api-v1.0.0", "latest", "nightly-1.0.20250903", "before-refactor"):
        repo.tag(tag)
    repo.switch("main")
    found = [(release.tag, release.prerelease) for release in read(repo.source).releases]
    assert found == [("v1.0.0-rc1", True), ("api-v1.0.0", False)]


def test_each_month_has_what_it_added_to_the_changelog(repo):
    repo.commit("Start", {"docs/CHANGELOG.md": "- Old entry\n"}, date="2025-07-01")
    repo.commit("August", {"docs/CHANGELOG.md": "- Dropped XML\n- Old entry\n"}, date="2025-08-09")
    repo.commit("September", {"docs/CHANGELOG.md": "- Added CSV\n- Dropped XML\n- Old entry\n"}, date="2025-09-09")
    assert read(repo.source, None).changelog == {Month(2025, 8): ("Dropped XML",), SEPTEMBER: ("Added CSV",)}
    assert read(repo.source).changelog == {SEPTEMBER: ("Added CSV",)}


def test_one_person_is_the_same_in_every_source(repo, tmp_path):
    web = Repo(tmp_path / "web")
    repo.commit("One", author=BO)
    web.commit("Two", author="Bo Lindqvist <bo@acme.test>")
    api, other = read_histories([repo.source, web.source], since=None, until=None, config=Config())
    assert api.changes[0].author == other.changes[0].author
    assert other.changes[0].author.login == "bolind"


def test_a_message_longer_than_one_reading_from_git_is_read_whole(repo, tmp_path):
    (tmp_path / "message").write_text(f"Add paging\n\n{'é日 ' * 300_000}\n\nCo-authored-by: {BO}\n", encoding="utf-8")
    repo.git("commit", "--allow-empty", "--quiet", "-F", str(tmp_path / "message"), date="2025-05-01")
    repo.commit("Add sorting", author=BO, date="2025-09-02")
    history = read(repo.source)
    assert titles(history) == ["Add sorting"]
    assert history.changes[0].author in history.earlier_authors


def test_a_commit_that_git_cannot_read_is_named_in_one_line(repo):
    lost = repo.commit("Add paging", date="2025-09-01")
    repo.commit("Add sorting")
    repo.commit("Add filters")
    (repo.path / ".git" / "objects" / lost[:2] / lost[2:]).unlink()
    with pytest.raises(InputError, match=r"git cannot read .*api.*[0-9a-f]{40}$"):
        read(repo.source)


def test_work_that_only_a_release_holds_is_no_change_and_names_nobody(repo):
    repo.commit("Add paging", date="2025-09-01")
    repo.switch("release-1", create=True)
    repo.commit(f"Prepare the release\n\nCo-authored-by: {CY}", author=BO)
    repo.tag("v1.0.0")
    repo.switch("main")
    history = read(repo.source)
    assert [(change.title, change.released_in) for change in history.changes] == [("Add paging", ("v1.0.0",))]
    assert {person for _, person in history.aliases} == {history.changes[0].author}
