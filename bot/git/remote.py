"""Git URLs: the repository they name, and a cached copy of it."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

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
    from platformdirs import user_cache_path

    return user_cache_path("digestbot").absolute() / "clones" / hashlib.sha256(str(remote).encode()).hexdigest()[:20]


def _fetch(url: str, folder: Path) -> None:
    def git(*arguments: str) -> str:
        # Detached from the terminal, ssh cannot ask for a passphrase or about a host key.
        finished = run_git(f"--git-dir={folder}", *arguments, env=_NO_PROMPTS, detached=True)
        if finished.returncode:
            raise GitError(finished)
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
