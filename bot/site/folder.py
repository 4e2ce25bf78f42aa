"""Writes a site into a folder that may hold an earlier build, and other people's files."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from bot.errors import InputError
from bot.git.source import Report, silent
from bot.parallel import in_processes

MANIFEST = ".digestbot-site.json"
FEED = "feed.xml"


Page = Callable[[], str]
"""Draws a file's text."""


def write_site(
    folder: Path, make: Callable[[Collection[str], str], Iterable[tuple[str, Page]]], progress: Report = silent
) -> int:
    """`make` is given the earlier build's files and feed. Returns how many of those were no longer due, and removed."""
    try:
        earlier = _read_manifest(folder)
        has_feed = FEED in earlier and (folder / FEED).is_file()
        files = dict(make(earlier, (folder / FEED).read_text("utf-8-sig", errors="replace") if has_feed else ""))
        _refuse_to_overwrite(folder, files, earlier)
        folder.mkdir(parents=True, exist_ok=True)
        # Listed before they are written, so that the build after an interrupted one knows them as ours.
        _write_manifest(folder, {*earlier, *files})
        removed = sum(_remove(folder, name) for name in earlier.difference(files))
        for number, _ in enumerate(in_processes(partial(_write_pages, folder), list(files.items()), None), 1):
            progress(f"Writing page {number:,} of {len(files):,}")
        _write_manifest(folder, files)
    except OSError as error:
        raise InputError(f"cannot write the site to {error.filename or folder}: {error.strerror}") from error
    return removed


def _write_pages(folder: Path, pages: Sequence[tuple[str, Page]]) -> list[None]:
    """A file that is already right keeps its time, so that it need not be uploaded again."""
    for name, draw in pages:
        path, content = folder / name, draw().encode()
        if not path.is_file() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return [None] * len(pages)


def _read_manifest(folder: Path) -> set[str]:
    try:
        return msgspec.json.decode((folder / MANIFEST).read_text(encoding="utf-8-sig"), type=set[str])
    except FileNotFoundError:
        return set()
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"{folder / MANIFEST} is damaged; restore it, or build into an empty folder") from error


def _write_manifest(folder: Path, names: Collection[str]) -> None:
    draft = folder / f"{MANIFEST}.new"
    draft.unlink(missing_ok=True)
    draft.write_text(json.dumps(sorted(names), indent=0) + "\n", encoding="utf-8")
    draft.replace(folder / MANIFEST)


def _refuse_to_overwrite(folder: Path, names: Collection[str], earlier: Collection[str]) -> None:
    inside = folder.resolve()
    for name in names:
        if not _is_plainly_inside(inside, name):
            raise InputError(f"{folder / name} leads through a symbolic link; remove it, or choose another --out")
        if name not in earlier and (folder / name).exists():
            raise InputError(f"{folder / name} was not written by Digestbot; move it, or choose another --out")


def _is_plainly_inside(folder: Path, name: str) -> bool:
    """Neither `..`, an absolute name nor a link takes it elsewhere. `folder` is resolved."""
    path = folder / name
    return path.resolve() == path and folder in path.parents


def _remove(folder: Path, name: str) -> bool:
    if not (_is_plainly_inside(folder.resolve(), name) and (folder / name).is_file()):
        return False
    (folder / name).unlink()
    with suppress(OSError):  # It still holds other files.
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()
    return True
