"""Builds real git repositories for tests.

repo = Repo(tmp_path / "api", origin="https://github.com/acme/api.git")
repo.commit("Add paging (#1)", {"api.py": "x = 1\\n"}, author=ADA, date="2025-09-03")
repo.merge("Merge pull request #2 from bo/fix\\n\\nFix paging", [("Fix it", BO)], by=ADA)
repo.tag("v1.0")
read_histories([repo.source], ...)
"""

import os
import subprocess
from datetime import UTC, datetime, timedelta

ADA = "Ada Moreno <ada@acme.test>"
BO = "Bo Lindqvist <7+bolind@users.noreply.github.com>"
CY = "Cy Okafor <cy@acme.test>"
DEPENDABOT = "dependabot[bot] <49699333+dependabot[bot]@users.noreply.github.com>"


class Repo:
    def __init__(self, path, *, origin=None, branch="main"):
        self.path, self.source = path, str(path)
        self._now = datetime(2025, 9, 1, 12, tzinfo=UTC)
        self._made = 0
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--template=", f"--initial-branch={branch}")
        if origin:
            self.git("remote", "add", "origin", origin)

    def git(self, *arguments, author=ADA, date=None):
        """A date (ISO; UTC unless it says otherwise) sets the clock, which otherwise moves on a minute each time."""
        self._now = datetime.fromisoformat(date) if date else self._now + timedelta(minutes=1)
        self._now = self._now if self._now.tzinfo else self._now.replace(tzinfo=UTC)
        name, _, email = author.removesuffix(">").partition(" <")
        env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            env |= {f"GIT_{role}_NAME": name, f"GIT_{role}_EMAIL": email, f"GIT_{role}_DATE": self._now.isoformat()}
        command = ["git", "-c", "maintenance.auto=false", *arguments]
        return (
            subprocess.run(command, cwd=self.path, env=env, check=True, stdout=subprocess.PIPE).stdout.decode().strip()
        )

    def commit(self, message, files=None, *, author=ADA, date=None):
        """`files` maps a path to text, bytes, or None to delete it. By default, one new line of Python."""
        self._made += 1
        for name, content in ({f"src/part{self._made}.py": f"n = {self._made}\n"} if files is None else files).items():
            file = self.path / name
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--allow-empty-message", "-m", message, author=author, date=date)
        return self.git("rev-parse", "HEAD")

    def merge(self, message, commits, *, by=CY, date=None):
        """Merges a new branch of `(message, author)` or `(message, author, files)` commits."""
        self.git("switch", "--quiet", "--detach")
        for text, author, *files in commits:
            tip = self.commit(text, *files, author=author)
        self.git("checkout", "--quiet", "-")
        return self.merge_branch(tip, message, by=by, date=date)

    def merge_branch(self, branch, message, *, by=CY, date=None):
        self.git("merge", "--quiet", "--no-ff", "-m", message, branch, author=by, date=date)
        return self.git("rev-parse", "HEAD")

    def switch(self, branch, *, create=False):
        self.git("switch", "--quiet", *(["--create"] if create else []), branch)

    def tag(self, name, *, date=None):
        """With a date, an annotated tag."""
        self.git("tag", *(["-m", name] if date else []), name, date=date)

    def clone(self, path, *options):
        """For example `--bare`, `--depth=1` or `--filter=blob:none`."""
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("clone", "--quiet", "--template=", *options, self.path.as_uri(), str(path))
        return str(path)
