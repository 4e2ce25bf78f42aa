"""A SOURCE on the command line: where its history is, what it is called, and the cached copy of one that is a URL."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from platformdirs import user_cache_path

from bot.errors import InputError
from bot.git.clone import Clone, GitError, run_git

_URL = re.compile(r"(?P<scheme>[a-z][a-z0-9+]*)://(?:.*@)?(?P<host>[^/@?#]*)(?P<path>/[^?#]*)?(?:[?#].*)?", re.I)
_SCP = re.compile(r"(?:\w[^/@\s]*@)?(?P<host>\w[\w.-]+):(?P<path>[^:\s][^\s]*)")
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
}
Report = Callable[[str], None]
_NAMED = re.compile(r"(?P<name>\w[\w.-]*/[\w.-]+)=(?P<place>.*)", re.DOTALL | re.ASCII)


@dataclass(frozen=True)
class Remote:
    scheme: str
    host: str
    path: str

    @classmethod
    def parse(cls, url: str) -> "Remote | None":
        if url.lower().startswith("file://"):
            return cls("file", "", unquote(url[7:]))
        if match := _URL.fullmatch(url):
            return cls(match["scheme"].lower(), match["host"].lower(), unquote(match["path"] or ""))
        match = _SCP.fullmatch(url)
        return match and cls("ssh", match["host"].lower(), "/" + match["path"].lstrip("/"))

    def __str__(self) -> str:
        """Without credentials."""
        return f"{self.scheme}://{self.host}{self.path}"

    @property
    def name(self) -> str | None:
        return None if self.scheme == "file" else self.path.strip("/").removesuffix(".git").strip("/") or None

    @property
    def server(self) -> str | None:
        """Its web address. An alias from someone's ssh configuration has none, unless it says GitHub."""
        host = self.host if self.scheme.startswith("http") else self.host.partition(":")[0]
        if re.fullmatch(r"(?:www\.|ssh\.)?github\.com(?::443|[-_]\w[\w-]*)?|github(?:[-_][\w-]+)?", host):
            return "https://github.com"
        if not re.fullmatch(r"[\w-]+(?:\.[\w-]+)+(?::[0-9]+)?", host):
            return None
        return f"{'http' if self.scheme == 'http' else 'https'}://{host}"


def cached_clone(url: str, remote: Remote, warn: Callable[[str], None]) -> Clone:
    """Brings the copy up to date. The URL is never written down, so neither are its credentials."""
    from filelock import FileLock

    folder = cache_folder(remote)
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError as error:
        raise InputError(f"cannot keep a clone in {str(folder.parent)!r}: {error.strerror}") from None
    complete = folder / "complete"
    with FileLock(folder / "digestbot.lock"):
        try:
            _fetch(url, folder)
        except GitError as error:
            reason = _without_credentials(str(error), url, remote)
            if not complete.exists():
                raise InputError(f"cannot clone {remote}: {reason}") from None
            warn(f"cannot update {remote}, so an earlier copy is used: {reason}")
        complete.touch()
    return Clone(folder)


def cache_folder(remote: Remote) -> Path:
    return user_cache_path("digestbot").absolute() / "clones" / hashlib.sha256(str(remote).encode()).hexdigest()[:20]


def _fetch(url: str, folder: Path) -> None:
    def git(*arguments: str) -> str:
        # Detached from the terminal, ssh cannot ask for a passphrase or about a host key.
        finished = run_git(f"--git-dir={folder}", *arguments, env=_NO_PROMPTS, detached=True)
        if finished.returncode:
            raise GitError(finished.stderr)
        return finished.stdout.decode(errors="replace")

    git("init", "--quiet", "--bare", "--template=")
    head = re.match(r"ref: (refs/heads/\S+)", git("ls-remote", "--symref", "--", url, "HEAD"))
    options = ("--quiet", "--prune", "--update-shallow", "--no-write-fetch-head", "--no-recurse-submodules")
    git("fetch", *options, "--", url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
    if head:
        git("symbolic-ref", "HEAD", head[1])


def _without_credentials(message: str, url: str, remote: Remote) -> str:
    if "terminal prompts disabled" in message or "Authentication failed" in message:
        return "it does not exist, or needs credentials that git does not have"
    if re.search("[@?#]", url):
        # Git quotes the address in several forms, some of them with a piece of the password.
        message = re.sub(r"'[^']*'|\S*://\S*", "it", message)
        for secret in re.findall(r"[^:/@?#&=]{4,}", url):
            message = message if secret in str(remote) else message.replace(secret, "***")
    return message


def silent(message: str) -> None:
    pass


@dataclass(frozen=True)
class Source:
    name: str
    url: str | None
    clone: Clone


def open_sources(texts: Sequence[str | Source], progress: Report = silent, warn: Report = silent) -> list[Source]:
    sources: dict[str, Source] = {}
    for text in texts:
        source = text if isinstance(text, Source) else open_source(text, progress, warn)
        if source.name.lower() in sources:
            raise InputError(f"two sources are named {source.name!r}; give each its own name as OWNER/NAME=PATH")
        sources[source.name.lower()] = source
    return list(sources.values())


def open_source(text: str, progress: Report = silent, warn: Report = silent, *, update: bool = True) -> Source:
    named = None if os.path.exists(text) else _NAMED.fullmatch(text)
    place = named["place"] if named else text
    if not place.strip():
        raise InputError("a source is empty; give a folder, a git URL or OWNER/NAME=PATH")
    if remote := None if os.path.exists(place) else Remote.parse(place):
        progress(f"Fetching {remote}")
        is_current = not update and cache_folder(remote).exists()
        clone = Clone(cache_folder(remote)) if is_current else cached_clone(place, remote, warn)
        folder = Path(remote.path or remote.host)
    else:
        clone = _local(place)
        remote = Remote.parse(_origin(clone))
        folder = clone.work_tree or clone.git_dir
    server = remote.server if remote else None
    if named:
        return Source(named["name"], f"{server or 'https://github.com'}/{named['name']}", clone)
    if remote and remote.name:
        return Source(remote.name, server and f"{server}/{remote.name}", clone)
    return Source(folder.name.removesuffix(".git") or folder.parent.name or "repository", None, clone)


def _local(place: str) -> Clone:
    if not os.path.exists(place) and "@" in place:
        raise InputError(f"'…@{place.rpartition('@')[2]}' is neither a folder nor a git URL")
    try:
        return Clone.at(Path(place).expanduser())
    except (OSError, RuntimeError) as error:
        raise InputError(f"cannot open {place[:200]!r}: {getattr(error, 'strerror', error)}") from None


def _origin(clone: Clone) -> str:
    """As written, unless that is a shorthand such as `gh:acme/api` that only `insteadOf` explains."""
    written = clone.ask("config", "--get", "remote.origin.url") or ""
    remote = Remote.parse(written)
    return written if not written or (remote and remote.server) else clone.ask("remote", "get-url", "origin") or written
