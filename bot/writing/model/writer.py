"""The model writer."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from bot.config.model import Style
from bot.config.settings import Settings
from bot.digest.model import Digest
from bot.writing import builtin
from bot.writing.model.asking import Asker
from bot.writing.model.memory import Memory
from bot.writing.model.review import Review
from bot.writing.model.reviewing import review_diffs
from bot.writing.narrative import Narrative, Sentence

if TYPE_CHECKING:
    from bot.digest.profile import Profile


class ModelWriter:
    def __init__(self, settings: Settings, memory: Memory, *, patience: int | None = None) -> None:
        self._settings = settings
        self._asker = Asker(settings, memory, patience)

    async def write(
        self, digest: Digest, style: Style, *, guidance: str | None = None, fresh: bool = False
    ) -> Narrative:
        return builtin.write(digest, style)

    async def write_overview(self, profile: "Profile") -> tuple[Sentence, ...]:
        from bot.writing.overview import write_overview

        return write_overview(profile)

    async def review(self, profile: "Profile", diffs: Mapping[str, str]) -> Review:
        titles = {entry.id: entry.title for digest in profile.months for entry in digest.entries}
        return await review_diffs(self._asker, str(self._settings.llm_model), titles, diffs)

    async def check(self) -> None:
        from bot.writing.model.prompts import Question, record

        await self._asker.send(Question("Answer in JSON.", "Say ok.", record(ok={"type": "boolean"})))
