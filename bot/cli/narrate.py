"""Words for the command line: by the model if one is configured, else by the built-in writer."""

import logging
import os
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from platformdirs import user_cache_path

from bot.analysis.digest import Digest
from bot.cli.sources import Console, console
from bot.config.digest_yml import Config
from bot.errors import InputError
from bot.git.model_lookups import CloneLookups
from bot.git.source import Source
from bot.writing.brief import Brief
from bot.writing.builtin import outline
from bot.writing.llm.review import Review
from bot.writing.narrative import Narrative, Sentence

if TYPE_CHECKING:
    from bot.analysis.build_profile import Profile
    from bot.writing.llm.writer import ModelWriter

S = TypeVar("S")
T = TypeVar("T")

PATIENCE = 2
"""Unanswered requests in a row after which only remembered answers are used."""


class _Warnings(logging.Handler):
    """Each cause once, however many digests it stops."""

    def __init__(self, shown: Console) -> None:
        super().__init__(logging.WARNING)
        self._shown = shown
        self._seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._seen:
            self._seen.add(message)
            self._shown.warn(message)


def narrate(digests: Sequence[Digest], config: Config, clones: Sequence[Source] = ()) -> list[Narrative]:
    brief = Brief.of(config)
    if (writer := _writer(clones)) is None:
        for key in brief.keys_needing_a_model:
            Console().warn(f"`{key}` needs a language model, and is ignored; set LLM_BASE_URL and LLM_MODEL")
        return [outline.write(digest, brief.style) for digest in _counted_off(digests)]
    # Newest first: if the monthly tokens run out, it is on the months that fewest will read.
    newest = sorted(digests, key=lambda digest: digest.period.first_day, reverse=True)
    written = dict(
        zip(newest, _each(lambda digest: writer.write(digest, brief), newest, "writing digest"), strict=True)
    )
    return [written[digest] for digest in digests]


def _counted_off(digests: Sequence[Digest]) -> Iterator[Digest]:
    with console() as shown:
        for number, digest in enumerate(digests, 1):
            shown.progress(f"Writing digest {number:,} of {len(digests):,}")
            yield digest


def narrate_overviews(
    profiles: Sequence["Profile"], config: Config, clones: Sequence[Source] = ()
) -> list[tuple[Sentence, ...]]:
    from bot.writing.builtin.overview import write_overview

    if (writer := _writer(clones)) is None:
        return [write_overview(profile) for profile in profiles]
    return _each(lambda profile: writer.write_overview(profile, Brief.of(config)), profiles, "writing overview")


def review(profile: "Profile", diffs: Mapping[str, str]) -> Review:
    """The model's opinion of `diffs`, which are keyed by change id. Raises InputError if it gives none."""
    if (writer := _writer()) is None:
        raise InputError("--review needs a model: set LLM_BASE_URL and LLM_MODEL")
    return _each(lambda one: writer.review(one, diffs), [profile], "writing review")[0]


def _writer(clones: Sequence[Source] = ()) -> "ModelWriter | None":
    if not (any(name.upper().startswith("LLM_") for name in os.environ) or os.path.exists(".env")):
        return None
    from bot.config.settings import load_model_settings  # slow to import, and most runs have no settings

    settings = load_model_settings()
    if not (settings.llm_base_url and settings.llm_model):
        return None
    from bot.writing.llm.file_memory import FileMemory
    from bot.writing.llm.writer import ModelWriter

    try:
        memory = FileMemory(user_cache_path("digestbot") / "model")
    except OSError as error:
        raise InputError(f"cannot keep the model's answers in {error.filename}: {error.strerror}") from None
    return ModelWriter(settings, memory, CloneLookups(clones) if clones else None, patience=PATIENCE)


def _each(write: Callable[[S], Coroutine[Any, Any, T]], subjects: Sequence[S], doing: str) -> list[T]:
    import asyncio

    log, results = logging.getLogger("bot.writing.llm"), []
    with console() as shown, asyncio.Runner() as runner:
        log.addHandler(warnings := _Warnings(shown))
        try:
            for number, subject in enumerate(subjects, 1):
                shown.progress(f"The model is {doing} {number:,} of {len(subjects):,}")
                results.append(runner.run(write(subject)))
        finally:
            log.removeHandler(warnings)
    return results
