"""What the commands that read clones share."""

import gc
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from bot.config.digest_yml import Config
from bot.domain.change import History
from bot.domain.period import Period
from bot.domain.tag_range import TagRange
from bot.errors import InputError
from bot.git.clone import counted_branches
from bot.git.read_history import read_histories, read_tag_range
from bot.git.source import Source, open_sources
from bot.render.markdown_escaping import one_line

OWN_CONFIG = ".github/digest.yml"
_SECONDS_BETWEEN_LOG_LINES = 3


class Console:
    """Standard error. Progress rewrites one line on a terminal; in a log it is rare, and absent for quick work."""

    def __init__(self) -> None:
        self._last_line = time.monotonic()

    def progress(self, message: str) -> None:
        if sys.stderr.isatty():
            print(f"\r\x1b[K{one_line(message)[:78]}…", end="", file=sys.stderr, flush=True)
        elif message.startswith("Fetching") or time.monotonic() - self._last_line > _SECONDS_BETWEEN_LOG_LINES:
            self._last_line = time.monotonic()
            print(one_line(message), file=sys.stderr, flush=True)

    def warn(self, message: str) -> None:
        self.clear()
        print(f"digestbot: {one_line(message)}", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


@contextmanager
def console() -> Iterator[Console]:
    shown = Console()
    try:
        yield shown
    finally:
        shown.clear()


@contextmanager
def working(message: str) -> Iterator[None]:
    """Says on a terminal what is going on meanwhile."""
    with console() as shown:
        shown.progress(message)
        yield


def open_configured(sources: Sequence[str], config: Path | None) -> tuple[list[Source], Config]:
    """The sources with their settings: the given file, else a single source's own, else the defaults."""
    given = _given_config(config) if config else None
    with console() as shown:
        opened = open_sources(sources, shown.progress, shown.warn)
        own = _own_config(opened[0], shown) if given is None and len(opened) == 1 else None
    return opened, given or own or Config()


def load(
    sources: Sequence[Source], since: Period | None, until: Period | None, config: Config, contributor: str | None
) -> list[History]:
    with console() as shown, without_collecting():
        return read_histories(
            sources,
            since=since,
            until=until,
            config=config,
            progress=shown.progress,
            warn=shown.warn,
            contributor=contributor,
        )


def load_tag_range(source: Source, asked: TagRange, config: Config) -> tuple[TagRange, History]:
    with console() as shown, without_collecting():
        found, history = read_tag_range(source, asked, config, shown.progress, shown.warn)
    if not history.changes:
        shown.warn(f"{source.name} has no changes in {found.phrase}")
    return found, history


@contextmanager
def without_collecting() -> Iterator[None]:
    """A history or a digest is very many objects and no garbage, in which Python would search for some many times."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _given_config(path: Path) -> Config:
    from bot.config.load_digest_yml import load_file  # YAML is slow to import, and most runs have no file

    return load_file(path)


def _own_config(source: Source, shown: Console) -> Config | None:
    if not (file := _own_config_file(source)):
        return None
    path, text = file
    from bot.config.load_digest_yml import parse, resolve

    try:
        config = resolve(None, parse(text))
    except InputError as error:
        raise InputError(f"{path} of {source.name}: {error}") from None
    shown.warn(f"using {path} of {source.name}")
    return config


def _own_config_file(source: Source) -> tuple[str, str] | None:
    """Its path and its text. The file on disk comes first."""
    clone, paths = source.clone, (OWN_CONFIG, OWN_CONFIG.replace(".yml", ".yaml"))
    on_disk = ((path, clone.file_on_disk(path)) for path in paths)
    committed = ((path, clone.file(branch.tip, path)) for branch in counted_branches(clone) for path in paths)
    return next(((path, text) for path, text in chain(on_disk, committed) if text is not None), None)
