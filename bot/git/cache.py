"""What earlier commands worked out about one clone: the files of its commits, and the facts of its changes."""

import hashlib
import os
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec
from platformdirs import user_cache_path

from bot.code_version import code_version
from bot.domain.change import FileChange
from bot.domain.facts import Facts


class Cache:
    """One file for each clone. If it is damaged, from another version or cannot be written, the work is done again."""

    def __init__(self, git_dir: Path) -> None:
        self._path = user_cache_path("digestbot") / "analyses" / hashlib.sha256(bytes(git_dir)).hexdigest()[:20]
        # Attributes decide which files git counts as binary, without a change to any commit.
        attributes = git_dir / "info" / "attributes"
        rules = hashlib.sha256(attributes.read_bytes() if attributes.is_file() else b"")
        self._version = f"{code_version()} {rules.hexdigest()}".encode()
        self.files: dict[str, tuple[FileChange, ...]] = {}
        """By commit, against its first parent."""
        self.facts: dict[str, Facts] = {}
        with suppress(OSError, zlib.error, msgspec.DecodeError):  # zlib checks the contents against their checksum
            version, _, kept = zlib.decompress(self._path.read_bytes()).partition(b"\n")
            if version == self._version:
                self.files, self.facts = msgspec.msgpack.decode(
                    kept, type=tuple[dict[str, tuple[FileChange, ...]], dict[str, Facts]]
                )
        self._saved = len(self.files) + len(self.facts)

    def save(self) -> None:
        if len(self.files) + len(self.facts) == self._saved:
            return
        with suppress(OSError, UnicodeError):
            kept = b"%s\n%s" % (self._version, msgspec.msgpack.encode((self.files, self.facts)))
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._path.parent, delete=False) as draft:
                draft.write(zlib.compress(kept, 1))
            os.replace(draft.name, self._path)
