"""--period, --team, --path and several --contributor, on a clone."""

import json
import re
import sys

import pytest

from bot.cli.main import main
from bot.text.globs import path_selector
from tests.repos import BO, CY, Repo

TEAMS = "teams:\n  Payments: {codeowner: '@acme/pay'}\n  pair: {members: [bolind, nobody]}\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    repo = Repo(tmp_path / "api", origin="https://github.com/acme/api.git")
    repo.commit("chore: set up", {".github/digest.yml": TEAMS, "CODEOWNERS": "/pay/ @acme/pay\n"})
    repo.commit("feat: add refunds (#1)", {"pay/refund.py": "a\nb\n", "web/refund.js": "a\n" * 9})
    repo.commit("feat: add a banner (#2)", {"web/banner.js": "a\n"}, author=BO)
    repo.commit("docs: explain paying (#3)", {"docs/pay/guide.md": "a\n"}, author=CY)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LLM_MODEL", raising=False)
    monkeypatch.delenv("LLM_BASE_URL", raising=False)

    def digestbot(command, *arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["digestbot", command, "api", *arguments])
        with pytest.raises(SystemExit) as exit_:
            main()
        assert (exit_.value.code or 0) == status
        return capsys.readouterr()

    return digestbot


@pytest.mark.parametrize(
    ("options", "subject", "numbers", "lines"),
    [
        (["--path", "pay"], "acme/api (pay)", [1], 2),
        (["--path", "pay/", "--path", "*.md"], "acme/api (pay/, *.md)", [1, 3], 3),
        (["--team", "payments"], "team Payments", [1], 2),
        (["--team", "pair"], "team pair", [2], 1),
        (["--contributor", BO, "--contributor", CY], None, [2, 3], 2),
        (["--contributor", BO, "--path", "pay"], None, [], 0),
    ],
)
def test_a_preview_of_part_of_the_work(run, options, subject, numbers, lines):
    options = [option.partition(" <")[0] for option in options]
    digest = json.loads(run("preview", "--period", "2025-q3", "--format", "json", *options).out)
    assert [change["number"] for change in digest["changes"]] == numbers
    assert (digest["totals"]["additions"], digest["month"]) == (lines, None)
    assert subject in (None, digest["subject"])
    assert digest["period"] == {
        "key": "2025-Q3",
        "kind": "quarter",
        "start": "2025-07-01T00:00:00+00:00",
        "end": "2025-10-01T00:00:00+00:00",
    }


def test_a_member_whom_the_clone_does_not_know_is_named(run):
    assert "team pair: no contributor 'nobody'" in run("preview", "--period", "2025", "--team", "pair").err


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["preview", "--team", "paymnets"], 'did you mean "Payments"?'),
        (["preview", "--period", "2025-W54"], "to 2025-W52"),
        (["preview", "--period", "2025", "--month", "2025-09"], "either --period or --month"),
        (["preview", "--path", "../pay"], "from the repository's top"),
        (["preview", "--from-app", "acme"], "either sources or --from-app"),
        (["profile", "--contributor", "a", "--contributor", "b"], "of one person"),
        (["profile", "--contributor", "a", "--period", "2025", "--since", "2025-01"], "either --period"),
    ],
)
def test_bad_input_gets_one_line(run, arguments, advice):
    out, err = run(*arguments, status=2)
    [line] = [line for line in err.splitlines() if "using" not in line]
    assert advice in line and not out


def test_the_site_has_a_page_for_each_team_and_its_months(run, tmp_path):
    run("site", "--out", "site")
    pages = {path: path.read_text("utf-8") for path in (tmp_path / "site" / "teams").rglob("*.html")}
    [month] = [page for path, page in pages.items() if path.match("payments-*/2025-09.html")]
    assert "refunds" in month and "banner" not in month
    assert len([path for path in pages if path.parent.name not in ("languages", "skills")]) == 5
    for path, page in pages.items():
        assert all((path.parent / href).exists() for href in re.findall(r'href="([^":#]+)["#]', page))


def test_a_path_with_a_slash_selects_a_submodule():
    assert path_selector(["libs/ui/"])("libs/ui")
