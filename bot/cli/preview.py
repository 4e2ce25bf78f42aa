import json
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module

from bot.analysis.digest import Digest
from bot.cli.console import Console
from bot.cli.recorded_work import RecordedWork, Sources, open_work
from bot.cli.scopes import asked_scope, selectors
from bot.config.digest_yml import Config, Style
from bot.domain.change import History
from bot.domain.period import Period
from bot.writing.narrative import Narrative

_NEEDED_AFTER_READING = ("bot.analysis.build_digest", "bot.cli.narrate", "bot.render.digest_markdown")


def preview(
    sources: Sources,
    typed: str | None,
    who: Sequence[str],
    paths: Sequence[str],
    team: str | None,
    format: str,
    style: Style | None,
) -> None:
    work = open_work(sources)
    settings = replace(work.config, style=style or work.config.style)
    asked = work.period("last-month" if typed is None else typed)
    name, selected = selectors(work, team, paths)
    # A trend by paths needs the files of the period before.
    since = asked.previous if selected and selected.has_paths else None
    asked, histories = _load_while_importing(work, asked, since)
    work.warn_if_unrecorded(asked)

    from bot.analysis.build_digest import build_digest
    from bot.cli.narrate import Narrator

    scope = asked_scope(work, histories, name, selected, who)
    with Console("Building the digest"):
        corrections = work.own_corrections.get(scope.key(asked), work.corrections)
        digest = build_digest(scope, asked, histories, settings, corrections, overrides=work.overrides)
    digest = digest.without_naming(work.opted_out)
    # Reading clones has already said so of a period without any change.
    if digest.is_quiet and (digest.entries or scope.is_partial or not work.clones):
        whose = f"by {scope.name}" if scope.person else f"by people in {scope.name}"
        Console().warn(f"no changes {whose} in {digest.period.phrase}; --period chooses another")
    narrator = Narrator(work, histories, style)
    narrator.edit([digest])
    sys.stdout.buffer.write(
        _rendered(digest, narrator.narrative(digest), format, settings).rstrip("\n").encode() + b"\n"
    )
    sys.stdout.flush()
    work.save_caches()


def _load_while_importing(work: RecordedWork, period: Period, since: Period | None) -> tuple[Period, Sequence[History]]:
    """Git and Python's imports each take a good part of a preview's time, and they can run side by side."""
    with ThreadPoolExecutor(1) as background:
        background.map(import_module, _NEEDED_AFTER_READING)
        return work.read(period, since)


def _rendered(digest: Digest, narrative: Narrative, format: str, config: Config) -> str:
    """Each renderer is imported only when chosen, since imports are much of a preview's time."""
    if format == "json":
        from bot.render.json_formats import digest_json

        return json.dumps(digest_json(digest, narrative), indent=2, ensure_ascii=False)
    if format == "html":
        from bot.render.html import digest_html

        return digest_html(digest, narrative)
    if format in ("slack", "text"):
        from bot.render.document import digest_document
        from bot.render.messages import plain_text, slack_message

        document = digest_document(digest, narrative)
        if format == "text":
            return plain_text(document)
        return json.dumps(slack_message(document), indent=2, ensure_ascii=False)
    from bot.render.digest_markdown import Extras, digest_pages

    home = digest.repositories[0].name if len(digest.repositories) == 1 else None
    pages = digest_pages(digest, narrative, style=config.style, extras=Extras(home=home))
    return "\n<!-- In a post, a comment begins here. -->\n\n".join(pages)
