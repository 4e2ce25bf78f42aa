"""Words for the command line: by the model if one is configured, else by the built-in writer."""

import logging
import sys
from collections.abc import Coroutine, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from bot.config.model import Style
from bot.config.settings import load_settings
from bot.digest.model import Digest
from bot.errors import InputError
from bot.writing import builtin
from bot.writing.model.review import Review
from bot.writing.narrative import Narrative, Sentence

if TYPE_CHECKING:
    from bot.digest.profile import Profile
    from bot.writing.model.writer import ModelWriter

T = TypeVar("T")

PATIENCE = 2
"""Unanswered requests in a row after which only remembered answers are used."""


class _Warnings(logging.Handler):
    """Each cause once, however many digests it stops."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._seen:
            self._seen.add(message)
            print(f"digestbot: {message}", file=sys.stderr)


def narrate(digests: Sequence[Digest], style: Style) -> list[Narrative]:
    if (writer := _writer()) is None:
        return [builtin.write(digest, style) for digest in digests]
    return _run(_write_all(writer, digests, style))


def narrate_overview(profile: "Profile") -> tuple[Sentence, ...]:
    from bot.writing.overview import write_overview

    writer = _writer()
    return write_overview(profile) if writer is None else _run(writer.write_overview(profile))


def review(profile: "Profile", diffs: Mapping[str, str]) -> Review:
    """The model's opinion of `diffs`, which are keyed by change id. Raises InputError if it gives none."""
    if (writer := _writer()) is None:
        raise InputError("--review needs a model: set LLM_BASE_URL and LLM_MODEL")
    return _run(writer.review(profile, diffs))


def _writer() -> "ModelWriter | None":
    settings = load_settings()
    if not (settings.llm_base_url and settings.llm_model):
        return None
    from bot.writing.model.file_memory import FileMemory
    from bot.writing.model.writer import ModelWriter

    try:
        memory = FileMemory(settings.data_dir / "model")
    except OSError as error:
        raise InputError(f"cannot keep the model's answers in DATA_DIR: {error}") from error
    return ModelWriter(settings, memory, patience=PATIENCE)


async def _write_all(writer: "ModelWriter", digests: Sequence[Digest], style: Style) -> list[Narrative]:
    return [await writer.write(digest, style) for digest in digests]


def _run(work: Coroutine[Any, Any, T]) -> T:
    import asyncio

    log, warnings = logging.getLogger("bot.writing.model"), _Warnings()
    log.addHandler(warnings)
    try:
        return asyncio.run(work)
    finally:
        log.removeHandler(warnings)
