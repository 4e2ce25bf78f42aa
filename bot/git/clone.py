"""Runs git on one repository, so that nobody's configuration changes the answer, and finds the branches that count."""

import io
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from bot.errors import InputError
from bot.git.cache import Cache
from bot.history.commits import Branch
from bot.text.globs import matches_name

# Set by hooks and wrappers; they would point git at another repository.
_FOREIGN = {
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_NAMESPACE", "GIT_SHALLOW_FILE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_ATTR_SOURCE", "GIT_DIFF_OPTS"),
    *("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_LITERAL_PATHSPECS"),
}
# Reading never goes to the network, not even for what a partial clone lacks.
_READING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_ATTR_NOSYSTEM": "1", "GIT_FLUSH": "0"}
# With an index, git would take attributes such as `-diff` from it, and a work tree would count other lines.
_READING["GIT_INDEX_FILE"] = "no-index"
# Otherwise glibc returns memory to the system after each file, which takes a third of the time of counting lines.
_READING["MALLOC_TOP_PAD_"] = str(16 << 20)
# Plumbing commands ignore most settings. These they would obey; as bare, a work tree reads like its mirror.
_SETTINGS = (
    "core.bare=true",
    f"core.attributesFile={os.devnull}",
    "core.bigFileThreshold=512m",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "diff.suppressBlankEmpty=false",
    "i18n.logOutputEncoding=UTF-8",
)
_PIECE_BYTES = 1 << 16
_FOLDER = 40000
_LOCAL, _ORIGIN = "refs/heads/", "refs/remotes/origin/"
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")


class GitError(InputError):
    def __init__(self, errors: bytes) -> None:
        lines = errors.decode(errors="replace").strip().splitlines()
        reason = next((line for line in lines if line.startswith("fatal: ")), lines[0] if lines else "git failed")
        super().__init__(reason.removeprefix("fatal: "))


def run_git(
    *arguments: str, lines: Iterable[str] = (), env: Mapping[str, str] = _READING, detached: bool = False
) -> "subprocess.CompletedProcess[bytes]":
    """Output goes through a file: git then runs at its own pace while Python is busy in another thread."""
    with tempfile.TemporaryFile() as output:
        with _running(arguments, lines, env, stdout=output, stderr=subprocess.PIPE, start_new_session=detached) as git:
            _, errors = git.communicate()
        output.seek(0)
        return subprocess.CompletedProcess(git.args, git.returncode, output.read(), errors)


@contextmanager
def _running(
    arguments: Sequence[str], lines: Iterable[str], env: Mapping[str, str] = _READING, **options: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    inherited = {name: value for name, value in os.environ.items() if name not in _FOREIGN}
    with tempfile.TemporaryFile() as given:
        given.write("".join(f"{line}\n" for line in lines).encode())
        given.seek(0)
        try:
            git = subprocess.Popen(["git", *arguments], stdin=given, env={**inherited, "LC_ALL": "C", **env}, **options)
        except FileNotFoundError:
            raise InputError("git is not installed, and reading a clone needs it") from None
    with git:
        try:
            yield git
        finally:
            git.kill()


@dataclass(frozen=True)
class Clone:
    git_dir: Path
    work_tree: Path | None = None

    @classmethod
    def at(cls, folder: Path) -> "Clone":
        if not folder.is_dir():
            problem = "is a file" if folder.exists() else "does not exist"
            raise InputError(f"{str(folder)!r} {problem}; a source is a git repository's folder or URL")
        folder = folder.resolve()
        inside = run_git("-c", "safe.bareRepository=all", "-C", str(folder), "rev-parse", "--absolute-git-dir")
        if inside.returncode:
            reason = (
                "" if b"not a git repository" in inside.stderr else f" that git will read: {GitError(inside.stderr)}"
            )
            raise InputError(f"{str(folder)!r} is not a git repository{reason}")
        git_dir = Path(os.fsdecode(inside.stdout.rstrip(b"\n")))
        if git_dir == folder:
            return cls(git_dir, folder.parent if folder.name == ".git" else None)
        if not (folder / ".git").exists():
            top = git_dir.parent if git_dir.name == ".git" else git_dir
            raise InputError(f"{str(folder)!r} is not a git repository, but a folder inside {str(top)!r}")
        return cls(git_dir, folder)

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.git_dir)

    @cached_property
    def attributes(self) -> bytes:
        """They decide which files git counts as binary, without a change to any commit."""
        file = self.git_dir / "info" / "attributes"
        return file.read_bytes() if file.is_file() else b""

    @cached_property
    def objects(self) -> str | None:
        """It differs once a partial clone has gained some of the files that it lacked."""
        return self.ask("count-objects", "-v")

    def attempt(self, *arguments: str, lines: Iterable[str] = ()) -> subprocess.CompletedProcess[bytes]:
        return run_git(*self._options, *arguments, lines=lines)

    def read(self, *arguments: str, lines: Iterable[str] = ()) -> str:
        if (finished := self.attempt(*arguments, lines=lines)).returncode:
            raise self._unreadable(finished.stderr)
        return finished.stdout.decode(errors="replace")

    def rows(self, width: int, *arguments: str, lines: Iterable[str] = ()) -> Iterator[tuple[str, ...]]:
        """Each of `width` texts that end in NUL, while git still writes them. They are never all in memory."""
        fields = chain.from_iterable(self._fields((*self._options, *arguments), lines))
        return zip(*[fields] * width, strict=False)

    def _fields(self, arguments: Sequence[str], lines: Iterable[str]) -> Iterator[list[str]]:
        with (
            tempfile.TemporaryFile() as errors,
            _running(arguments, lines, stdout=subprocess.PIPE, stderr=errors) as git,
        ):
            unread = bytearray()
            while git.stdout and (piece := git.stdout.read(_PIECE_BYTES)):
                unread += piece
                if b"\0" in piece:
                    whole, _, unread = unread.rpartition(b"\0")
                    yield whole.decode(errors="replace").split("\0")
            if git.wait():
                errors.seek(0)
                raise self._unreadable(errors.read())

    def ask(self, *arguments: str) -> str | None:
        """A one-line answer, or None where git has none."""
        finished = self.attempt(*arguments)
        return None if finished.returncode else finished.stdout.decode(errors="replace").strip()

    def contents(self, places: Sequence[tuple[str, str]]) -> list[str | list[str] | None]:
        """Of each path in a commit: a file's text, or the names in a folder, those of folders ending in a slash."""
        if not places:
            return []
        finished = self.attempt("cat-file", "--batch", lines=(f"{commit}:{path}" for commit, path in places))
        if finished.returncode:  # git gives up at the first object that a partial clone lacks
            return [self.contents([place])[0] if places[1:] else None for place in places]
        output = io.BytesIO(finished.stdout)

        def read_next() -> str | list[str] | None:
            if not (header := re.fullmatch(rb"(\w+) (\w+) (\d+)\n", output.readline())):
                return None
            content = output.read(int(header[3]) + 1)[:-1]
            if header[2] != b"tree":
                return content.decode("utf-8-sig", errors="replace") if header[2] == b"blob" else None
            entries = re.findall(rb"(?s)(\d+) ([^\0]*)\0.{%d}" % (len(header[1]) // 2), content)
            return sorted(name.decode(errors="replace") + "/" * (int(mode) == _FOLDER) for mode, name in entries)

        return [read_next() for _ in places]

    def file_on_disk(self, path: str) -> str | None:
        """As it is in the work tree, so that an edit can be tried before it is committed."""
        file = self.work_tree and self.work_tree / path
        if not file or not file.is_file() or file.is_symlink():
            return None
        return file.read_text("utf-8-sig", errors="replace")

    @cached_property
    def shallow_commits(self) -> list[str]:
        """The commits whose parents a shallow clone lacks."""
        listing = self.git_dir / self.read("rev-parse", "--git-path", "shallow").strip()
        return listing.read_text().split() if listing.exists() else []

    @cached_property
    def checked_out(self) -> str:
        return (self.ask("symbolic-ref", "--quiet", "HEAD") or "").removeprefix(_LOCAL)

    @cached_property
    def refs(self) -> list[list[str]]:
        """Of its own branches and the origin's: the name, the commit, and the branch that a symbolic one stands for."""
        layout = "--format=%(refname) %(objectname) %(symref:strip=3)"
        return [line.split(" ") for line in self.read("for-each-ref", layout, _LOCAL, _ORIGIN).split("\n")[:-1]]

    @property
    def _options(self) -> list[str]:
        settings = [part for setting in _SETTINGS for part in ("-c", setting)]
        return ["-C", str(self.git_dir), "--git-dir=.", "--no-replace-objects", "--no-pager", *settings]

    def _unreadable(self, errors: bytes) -> InputError:
        return InputError(f"git cannot read {str(self.work_tree or self.git_dir)!r}: {GitError(errors)}")


def counted_branches(clone: Clone, globs: Sequence[str] = ()) -> list[Branch]:
    """The default branch first. Empty when the repository has no commits."""
    refs = clone.refs
    local, remote = (
        {ref.removeprefix(prefix): sha for ref, sha, _ in refs if ref.startswith(prefix) and ref != f"{_ORIGIN}HEAD"}
        for prefix in (_LOCAL, _ORIGIN)
    )

    def branch(name: str) -> Branch:
        ours, theirs = local.get(name, remote.get(name, "")), remote.get(name, local.get(name, ""))
        is_current = ours == theirs or clone.ask("merge-base", "--is-ancestor", theirs, ours) is not None
        return Branch(name, ours if is_current else theirs)

    names = sorted({*local, *remote})
    told, head = next((target for ref, _, target in refs if ref == f"{_ORIGIN}HEAD"), ""), clone.checked_out
    # A bare repository's HEAD is its default branch. A work tree's is whatever someone is working on.
    trusted = head if clone.work_tree is None or head in _USUAL_DEFAULTS else ""
    default = next((name for name in (told, trusted, *_USUAL_DEFAULTS, head) if name in names), None)
    if default is None and (detached := clone.ask("rev-parse", "--verify", "--quiet", "HEAD^{commit}")):
        first = Branch("HEAD", detached)
    elif names:
        first = branch(default or names[0])
    else:
        return []
    others = [name for name in names if name != first.name and matches_name(name, globs)]
    return [first, *map(branch, others)]
