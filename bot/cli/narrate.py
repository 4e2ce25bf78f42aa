"""Words for the command line: by the editor if a model is configured, else by the built-in writer."""

import os
from collections.abc import Coroutine, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from platformdirs import user_cache_path, user_data_path

from bot.analysis.digest import Digest, WrittenAccount
from bot.analysis.group.themes import read_accounts, worth_reading
from bot.analysis.profiles import Profile
from bot.analysis.timeline import Timeline
from bot.cli.console import Console
from bot.cli.recorded_work import RecordedWork
from bot.config.credentials import SavedModel
from bot.config.digest_yml import Style
from bot.domain.change import Change, History, Person
from bot.domain.period import Period
from bot.domain.scope import Scope
from bot.errors import InputError
from bot.writing.brief import Brief
from bot.writing.builtin.overview import write_overview
from bot.writing.editor.edition import Edition, checksum
from bot.writing.editor.failures import ModelError
from bot.writing.editor.layout import write
from bot.writing.narrative import Narrative
from bot.writing.review import Review

if TYPE_CHECKING:
    from bot.config.settings import ModelSettings

_T = TypeVar("_T")
_WRITTEN_FIRST = ("repository", "organization", "team", "contributor")


class Narrator:
    def __init__(self, work: RecordedWork, histories: Sequence[History], style: Style | None = None) -> None:
        self._work = work
        self._histories = histories
        self._style = style
        self._settings = _model_settings()
        self._editions: dict[Digest, Edition | None] = {}
        self._warned: set[str] = set()
        self._is_down = False

    def edit(self, digests: Iterable[Digest], profiles: Iterable[Profile] = ()) -> None:
        """Repositories go first for their findings, and newer months in case the monthly tokens run out.

        The editor tells a profile's projects from what it wrote of its months.
        """
        ordered = sorted(
            digests, key=lambda one: (_WRITTEN_FIRST.index(one.scope.kind), -one.period.first_day.toordinal())
        )
        ordered += (each.whole for each in profiles if self._settings and each.whole)
        with Console() as shown:
            for number, digest in enumerate(ordered, 1):
                shown.progress(f"Writing digest {number:,} of {len(ordered):,}")
                brief, posted = self._as_posted(digest)
                self._editions[digest] = posted or self._edition(digest, brief, shown)

    def narrative(self, digest: Digest) -> Narrative:
        """It asks no model, so any process may call it."""
        brief, posted = self._as_posted(digest)
        return write(digest, brief, self._editions.get(digest, posted))

    def overview(self, profile: Profile, months: Sequence[Narrative]) -> Narrative:
        return write_overview(
            profile, months, self.narrative(profile.whole) if self._settings and profile.whole else None
        )

    def accounts(self, timeline: Timeline, person: Person | None) -> list[WrittenAccount]:
        """The posts and docs that cite work, where this person or anyone worked."""

        async def read() -> list[WrittenAccount]:
            async with self._work.readers() as readers:
                return await read_accounts(readers, wanted)

        names = set().union(*timeline.active(person).values())
        wanted = worth_reading(self._histories, names, cloned=bool(self._work.clones))
        return _run(read()) if wanted else []

    def review(self, profile: Profile, diffs: dict[str, tuple[str, str]]) -> Review:
        """Raises InputError: no built-in opinion can stand in."""
        if not self._settings:
            raise InputError("--review needs a model: set LLM_MODEL")
        if any(each.private for each in profile.repositories) and not self._settings.llm_allow_private:
            raise InputError("--review would send private code to the model, which needs LLM_ALLOW_PRIVATE")
        from bot.writing.editor.editor import review

        return _run(review(self._settings, self._cache, diffs))

    def _as_posted(self, digest: Digest) -> tuple[Brief, Edition | None]:
        work = self._work
        posted = work.posted.get(digest.scope.key(digest.period))
        brief = posted.brief if posted else Brief.of(work.overrides.get(digest.scope.name, work.config))
        if self._style and self._style != brief.style:
            return replace(brief, style=self._style), None
        return brief, posted.edition if posted else None

    def _edition(self, digest: Digest, brief: Brief, shown: Console) -> Edition | None:
        if not (settings := self._settings):
            for key in brief.keys_needing_a_model:
                self._warn(shown, f"`{key}` needs a language model, and is ignored; set LLM_MODEL")
            return None
        if any(repository.private for repository in digest.repositories) and not settings.llm_allow_private:
            self._warn(shown, "using the built-in writer: private work is sent to a model only with LLM_ALLOW_PRIVATE")
            return None
        names = [repository.name for repository in digest.repositories]
        key = _key(digest.scope, digest.period, names)
        earlier = self._cache.get(key)
        if self._is_down or (earlier and earlier.is_current(Edition.blank(digest, brief, str(settings.llm_model)))):
            return earlier
        try:
            edition = self._edit(digest, brief, settings, earlier, shown)
        except ModelError as error:
            self._warn(shown, f"using the built-in writer: {error}")
            self._is_down = not error.is_about_this_text
            return earlier
        return edition and self._cache.put(key, edition)

    def _edit(
        self, digest: Digest, brief: Brief, settings: "ModelSettings", earlier: Edition | None, shown: Console
    ) -> Edition | None:
        from bot.writing.editor.dossier import dossier_of  # these are slow to import
        from bot.writing.editor.editor import edit
        from bot.writing.editor.lookups import MOST_REQUESTS_TO_GITHUB, Sources

        scope, period, names = digest.scope, digest.period, [each.name for each in digest.repositories]
        subjects = [(scope, names), *((Scope("repository", name), [name]) for name in names)]
        keys = {_key(whose, when, where) for whose, where in subjects for when in (period, *period.months)}
        related = filter(None, map(self._cache.get, sorted(keys - {_key(scope, period, names)})))
        last = self._cache.get(_key(scope, period.previous, names)) if period.previous else None
        if not (
            dossier := dossier_of(digest, brief, str(settings.llm_model), earlier=earlier, related=related, last=last)
        ):
            return None
        # Only GitHub can say that a repository is public.
        public = {each.name for each in digest.repositories if self._work.github and not each.private}
        with_code = [name for name in names if settings.may_send_code(is_public=name in public)]
        if settings.llm_send_diffs is None and with_code != names and (self._work.clones or self._work.github):
            self._warn(
                shown, "with LLM_SEND_DIFFS=true the editor also reads diffs and files, and finds what titles hide"
            )

        async def edited() -> Edition:
            async with self._work.readers() as readers:
                own = {name: readers[name] for name in names if name in readers}
                sources = Sources(self._described, own, [name for name in with_code if name in own])
                if self._work.github:
                    sources = replace(sources, most_requests=MOST_REQUESTS_TO_GITHUB)
                return await edit(dossier, sources, settings, self._cache, shown.progress)

        return _run(edited())

    async def _described(self, ids: Sequence[str]) -> Mapping[str, Change]:
        return {id_: self._changes[id_] for id_ in ids if id_ in self._changes}

    @cached_property
    def _changes(self) -> dict[str, Change]:
        return {change.id: change for history in self._histories for change in history.changes}

    @cached_property
    def _cache(self) -> "_Cache":
        assert self._settings
        try:
            return _Cache(user_cache_path("digestbot") / "model", self._settings.llm_monthly_tokens)
        except OSError as error:
            raise InputError(f"cannot keep the editor's texts in {error.filename}: {error.strerror}") from None

    def _warn(self, shown: Console, message: str) -> None:
        """Each cause once, however many digests it concerns."""
        if message not in self._warned:
            self._warned.add(message)
            shown.warn(message)


class _Cache:
    """Editions and the month's count of tokens, in a folder that several commands may share."""

    def __init__(self, folder: Path, cap: int) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder = folder
        self._cap = cap
        self._spent = folder / f"spent-{datetime.now(UTC):%Y-%m}"

    def get(self, key: str) -> Edition | None:
        try:
            return msgspec.json.decode((self._folder / f"{key}.json").read_bytes(), type=Edition)
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def put(self, key: str, edition: Edition) -> Edition:
        (self._folder / f"{key}.json").write_bytes(msgspec.json.encode(edition))
        return edition

    async def left(self) -> int:
        return self._cap - (sum(map(int, self._spent.read_text().split())) if self._spent.exists() else 0)

    async def spend(self, tokens: int) -> None:
        with self._spent.open("a") as file:
            file.write(f"{tokens}\n")


def _key(scope: Scope, period: Period, repositories: Iterable[str]) -> str:
    return checksum(scope.kind, scope.name, str(period), sorted(repositories))


def _model_settings() -> "ModelSettings | None":
    folder = Path(os.environ.get("DATA_DIR") or user_data_path("digestbot", appauthor=False)).expanduser()
    files = Path(".env"), folder / SavedModel.FILE
    if not (any(name.upper().startswith("LLM_") for name in os.environ) or any(map(os.path.exists, files))):
        return None
    from bot.config.settings import load_model_settings  # slow to import, and most runs have no settings

    settings = load_model_settings()
    return settings if settings.llm_model else None


def _run(asking: Coroutine[Any, Any, _T]) -> _T:
    import asyncio

    return asyncio.run(asking)
