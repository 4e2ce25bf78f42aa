"""The steps of action.yml on a fresh runner, against the fake GitHub. Installing needs the package index.

python -m benchmarks.action [CHANGES]
"""

import asyncio
import os
import time
from pathlib import Path

import yaml

from benchmarks.invented import invent, merge
from benchmarks.server import LAST_MONTH, run
from tests.fake_github import FakeGitHub

ROOT = Path(__file__).parents[1]
NOT_ON_A_RUNNER = ("PYTHON", "LLM_", "INPUT_")


async def measure(folder: Path, changes: int = 100) -> None:
    install, post = (step["run"] for step in yaml.safe_load((ROOT / "action.yml").read_bytes())["runs"]["steps"])
    async with FakeGitHub() as github:
        repo = github.repository("acme/api")
        for work in invent(changes, 1, 10, LAST_MONTH, LAST_MONTH):
            merge(repo, work)
        runner = {name: value for name, value in os.environ.items() if not name.startswith(NOT_ON_A_RUNNER)}
        runner |= {name: value for name, value in github.environment.items() if name.startswith("GITHUB")}
        runner |= {"GITHUB_ACTION_PATH": str(ROOT), "GITHUB_REPOSITORY": repo.full_name, "PIP_NO_CACHE_DIR": "1"}
        runner |= {"INPUT_TOKEN": github.auth.workflow_token(repo), "GITHUB_EVENT_NAME": "schedule"}

        async def step(script: str) -> float:
            started = time.monotonic()
            shell = await asyncio.create_subprocess_exec(
                "bash", "-eo", "pipefail", "-c", script, cwd=folder, env=runner, stdout=asyncio.subprocess.DEVNULL
            )
            assert await shell.wait() == 0
            return time.monotonic() - started

        installing, posting, looking = await step(install), await step(post), await step(post)
        assert len(repo.posts) == 1
    print(f"installing {installing:.1f} s; posting {changes} changes {posting:.1f} s; already posted {looking:.1f} s")


if __name__ == "__main__":
    run(measure)
