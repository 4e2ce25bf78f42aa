"""What one repository's settings make of a change's files, labels and themes."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bot.analysis.classify.file_roles import generated_matcher, ignore_matcher, role
from bot.config.digest_yml import Config
from bot.domain.change import Change, FileChange

BULK_LINES = 10_000


@dataclass(frozen=True, eq=False)
class Rules:
    config: Config = field(default_factory=Config)
    gitattributes: str = ""

    def is_ignored(self, path: str) -> bool:
        return ignore_matcher(self.config.ignore.paths)(path)

    @cached_property
    def checksum(self) -> str:
        """Of all the settings that a change's facts depend on."""
        settings = self.config.ignore.paths, self.config.labels, self.config.themes, self.gitattributes
        return hashlib.sha256(ascii(settings).encode()).hexdigest()[:20]

    def counted(self, files: Sequence[FileChange]) -> list[FileChange]:
        return [file for file in files if not self.is_ignored(file.path)] if self.config.ignore.paths else list(files)

    def authored(self, change: Change) -> tuple[FileChange, ...]:
        """The files that a person wrote: neither ignored, generated nor imported."""
        is_generated = generated_matcher(self.gitattributes)
        return tuple(
            file
            for file in self.counted(change.files)
            if change.imported is None or not file.path.startswith(change.imported)
            if not (is_generated(file.path) or _is_bulk(file))
        )

    def ignores_every_file(self, change: Change) -> bool:
        return bool(self.config.ignore.paths and change.files) and not self.counted(change.files)


def _is_bulk(file: FileChange) -> bool:
    """Nobody typed a patch file or a table of data this long."""
    return file.added + file.deleted > BULK_LINES and (
        file.path.endswith((".patch", ".diff")) or role(file.path) == "data"
    )
