import json
import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, get_args

import typer

from bot.cli.narrate import narrate
from bot.cli.sources import Console, console, load, subject_of
from bot.config.model import Config, Style
from bot.digest.build import build_digest
from bot.digest.change import History
from bot.digest.model import Digest
from bot.digest.month import Month
from bot.errors import InputError
from bot.git.refs import counted_branches
from bot.git.source import Source, open_sources
from bot.writing.narrative import Narrative

_FORMATS = ("markdown", "json", "html")
_OWN_CONFIG = ".github/digest.yml"


def preview(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="A work tree, bare repository, git URL or OWNER/NAME=PATH.")
    ],
    month: Annotated[str | None, typer.Option(metavar="YYYY-MM", help="Default: last month.")] = None,
    contributor: Annotated[str | None, typer.Option(metavar="WHO", help="A login, name or e-mail address.")] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help=f"Default: the clone's {_OWN_CONFIG}.")] = None,
    format: Annotated[str, typer.Option(metavar="|".join(_FORMATS))] = "markdown",
    style: Annotated[
        str | None, typer.Option(metavar="|".join(get_args(Style)), help="Default: as configured.")
    ] = None,
) -> None:
    """Print a digest from git clones, and post nothing."""
    _check_choice("--format", format, _FORMATS)
    _check_choice("--style", style, get_args(Style))
    asked = Month.parse(month) if month is not None else None
    with console() as shown:
        given = _given_config(config)
        opened = open_sources(sources, shown.progress, shown.warn)
        settings = given or _own_config(opened, shown)
    settings = settings.model_copy(update={"style": style or settings.style})
    asked = asked or Month.of(datetime.now(UTC), settings.zone) - 1
    histories = load(opened, since=asked, until=asked, config=settings)
    digest = build_digest(subject_of(histories, contributor), asked, histories, settings)
    if digest.is_quiet:
        shown.warn(_nothing_landed(digest, histories))
    [narrative] = narrate([digest], settings.style)
    sys.stdout.buffer.write(_rendered(digest, narrative, format, settings.style).rstrip("\n").encode() + b"\n")
    sys.stdout.flush()


def _check_choice(option: str, value: str | None, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{option} cannot be {value!r}; choose one of {', '.join(choices)}")


def _given_config(path: Path | None) -> Config | None:
    if path is None:
        return None
    from bot.config.load import load_file

    return load_file(path)


def _own_config(sources: Sequence[Source], shown: Console) -> Config:
    text = _own_config_text(sources[0]) if len(sources) == 1 else None
    if text is None:
        return Config()
    from bot.config.load import parse, resolve

    try:
        config = resolve(None, parse(text))
    except InputError as error:
        raise InputError(f"{_OWN_CONFIG} of {sources[0].name}: {error}") from None
    shown.warn(f"using {_OWN_CONFIG} of {sources[0].name}")
    return config


def _own_config_text(source: Source) -> str | None:
    """The file on disk comes first, so that an edit can be tried before it is committed."""
    tree = source.clone.work_tree
    if tree and (tree / _OWN_CONFIG).is_file() and not (tree / _OWN_CONFIG).is_symlink():
        return (tree / _OWN_CONFIG).read_text("utf-8-sig", errors="replace")
    branches = counted_branches(source.clone)
    return source.clone.file(branches[0].tip, _OWN_CONFIG) if branches else None


def _nothing_landed(digest: Digest, histories: Sequence[History]) -> str:
    whose = f"by {digest.subject.name}" if digest.subject.person else f"by people in {digest.subject.name}"
    return f"no changes {whose} in {digest.month.label}; --month chooses another month"


def _rendered(digest: Digest, narrative: Narrative, format: str, style: Style) -> str:
    """Each renderer is imported only when chosen, since imports are much of a preview's time."""
    if format == "json":
        from bot.render.json import digest_json

        return json.dumps(digest_json(digest, narrative), indent=2, ensure_ascii=False)
    if format == "html":
        from bot.render.html import digest_html

        return digest_html(digest, narrative)
    from bot.render.markdown import Extras, digest_markdown

    home = digest.repositories[0].name if len(digest.repositories) == 1 else None
    return digest_markdown(digest, narrative, style=style, extras=Extras(home=home, commands=False))
