"""A SOURCE on the command line: where its history is, and what it is called."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.errors import InputError
from bot.git.clone import Clone
from bot.git.remote import Remote, cache_folder, cached_clone

Report = Callable[[str], None]

_NAMED = re.compile(r"(?P<name>\w[\w.-]*/[\w.-]+)=(?P<place>.*)", re.DOTALL | re.ASCII)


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
    named = None if _exists(text) else _NAMED.fullmatch(text)
    place = named["place"] if named else text
    if not place.strip():
        raise InputError("a source is empty; give a folder, a git URL or OWNER/NAME=PATH")
    if remote := None if _exists(place) else Remote.parse(place):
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
    if not _exists(place) and "@" in place:
        raise InputError(f"'…@{place.rpartition('@')[2]}' is neither a folder nor a git URL")
    try:
        return Clone.at(Path(place).expanduser())
    except (OSError, RuntimeError) as error:
        raise InputError(f"cannot open {place[:200]!r}: {getattr(error, 'strerror', error)}") from None


def _exists(place: str) -> bool:
    try:
        return bool(place) and Path(place).exists()
    except OSError:
        return False


def _origin(clone: Clone) -> str:
    """As written, unless that is a shorthand such as `gh:acme/api` that only `insteadOf` explains."""
    written = clone.ask("config", "--get", "remote.origin.url") or ""
    remote = Remote.parse(written)
    return written if not written or (remote and remote.server) else clone.ask("remote", "get-url", "origin") or written
