import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.repos import Repo

PROGRAM = """
import sys
from bot.cli.main import main
try:
    main()
finally:
    print(*sys.modules)
"""
NEEDED_TO_PARSE = {"bot.cli", "bot.domain", "bot.errors"}
SLOW_LIBRARIES = {"aiohttp", "asyncio", "jinja2", "sqlalchemy"}


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--help"], 0, "copy-database"),
        (["serve", "--help"], 0, "--port"),
        (["--nonsense"], 2, "--nonsense"),
        (["preview", ".", "--mnoth", "2025-09"], 2, "--month"),
        (["sevre"], 2, "sevre"),
    ],
)
def test_help_and_typing_mistakes_do_not_import_the_product(arguments, status, said):
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", PROGRAM, *arguments], capture_output=True, text=True, cwd=root)
    assert done.returncode == status
    assert said in done.stdout + done.stderr
    modules = set(done.stdout.splitlines()[-1].split())
    assert {name for name in modules if name.startswith("bot.") and name.count(".") == 1} == NEEDED_TO_PARSE
    assert not modules & SLOW_LIBRARIES


def test_a_plain_preview_imports_nothing_that_only_settings_or_the_server_need(tmp_path):
    Repo(tmp_path / "api").commit("Add paging", date="2025-09-02")
    env = {name: value for name, value in os.environ.items() if not name.upper().startswith("LLM_")}
    env["PYTHONPATH"] = str(Path(__file__).parents[2])
    command = [sys.executable, "-c", PROGRAM, "preview", "api", "--month", "2025-09"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=env, check=True)
    assert "Add paging" in done.stdout
    modules = set(done.stdout.splitlines()[-1].split())
    assert not modules & {"aiohttp", "asyncio", "babel", "pydantic", "sqlalchemy", "yaml"}
