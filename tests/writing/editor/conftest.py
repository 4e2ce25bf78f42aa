import json
import sys
from types import SimpleNamespace

import pytest

from bot.cli.main import main
from tests.repos import BO, Repo

CHANGELOG = "# Changelog\n\n## 1.1.0\n\n### Breaking changes\n\n- The `--legacy` flag is removed (#3)\n"


@pytest.fixture
def repo(tmp_path):
    """September has a release with #2 to #4, and then #5, which is not released."""
    repo = Repo(tmp_path / "shop", origin="https://github.com/acme/shop.git")
    repo.commit("feat: add a cart (#1)", {"README.md": "A shop that runs on one small server.\n"}, date="2025-08-03")
    repo.tag("v1.0.0", date="2025-08-04")
    paging = "feat: add cursor paging (#2)\n\nLists of 5000 orders timed out on k8s. It is opt-in."
    repo.commit(
        paging, {"src/paging.py": "PAGE_SIZE = 250\n", "tests/test_paging.py": "zebra = 1\n"}, date="2025-09-03"
    )
    repo.commit("feat!: remove the legacy flag (#3)", {"src/cli.py": "flags = []\n", "CHANGELOG.md": CHANGELOG})
    repo.commit("fix: round prices once (#4)", author=BO)
    repo.tag("v1.1.0", date="2025-09-11")
    repo.commit("fix: tidy the session check (#5)", {"src/auth.py": "assert token != ''\n"}, date="2025-09-20")
    return repo


@pytest.fixture
def preview(repo, model, monkeypatch, capsys):
    def run(*options, **settings):
        for name, value in ({"llm_send_diffs": "true"} | model.settings | settings).items():
            monkeypatch.setenv(name.upper(), str(value))
        monkeypatch.setattr(sys, "argv", ["digestbot", "preview", repo.source, "--month", "2025-09", *options])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        assert not stopped.value.code, err
        data = json.loads(out) if "json" in options else None
        return SimpleNamespace(out=out, err=err, top=out.partition("<details")[0], data=data)

    return run
