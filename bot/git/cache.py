"""What earlier commands worked out about one clone: its commits and people, and its changes' files and facts."""

import hashlib
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from platformdirs import user_cache_path

from bot.resources import code_version

_T = TypeVar("_T")


class Cache:
    """A file for each table. If it is half written, outdated or cannot be written, the work is done again."""

    def __init__(self, git_dir: Path) -> None:
        self._folder = user_cache_path("digestbot") / "results" / checksum(git_dir)
        self._tables: dict[tuple[str, str], dict[str, Any]] = {}
        self._saved: dict[tuple[str, str], int] = {}

    def table(self, name: str, of: Any, *inputs: object) -> dict[str, Any]:
        """Its values are `of` that type. They are kept for as long as the code and the `inputs` stay the same."""
        key = name, checksum(code_version(), inputs)
        if key not in self._tables:
            self._tables[key] = {}
            with suppress(OSError, msgspec.DecodeError):
                seal, _, kept = (self._folder / name).read_bytes().partition(b"\n")
                if seal == _seal(key[1], kept):
                    self._tables[key] = msgspec.msgpack.decode(kept, type=dict[str, of])
            self._saved[key] = len(self._tables[key])
        return self._tables[key]

    def result(self, name: str, of: type[_T], work: Callable[[], _T], *inputs: object) -> _T:
        table: dict[str, _T] = self.table(name, of, *inputs)
        return table[name] if table else table.setdefault(name, work())

    def save(self) -> None:
        for (name, version), table in self._tables.items():
            if len(table) != self._saved[name, version]:
                with suppress(OSError, UnicodeError):
                    kept = msgspec.msgpack.encode(table)
                    self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                    (self._folder / name).write_bytes(_seal(version, kept) + b"\n" + kept)


def checksum(*values: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(values, enc_hook=ascii)).hexdigest()[:20]


def _seal(version: str, contents: bytes) -> bytes:
    return f"{version} {zlib.crc32(contents)}".encode()
