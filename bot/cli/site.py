import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from bot.analysis.timeline import Timeline
from bot.cli.narrate import Narrator
from bot.cli.options import (
    check_order,
)
from bot.cli.recorded_work import RecordedWork, open_work
from bot.cli.scopes import team_scope, whole_scope
from bot.cli.sources import Console, console
from bot.config.digest_yml import Config
from bot.domain.change import History, Person
from bot.domain.period import Month
from bot.errors import InputError
from bot.git.read_history import CloneHistory
from bot.history.aliases import from_git_identity
from bot.site.content import Site, gather
from bot.site.folder import read_earlier_build, write_site
from bot.site.pages import site_files
from bot.writing.spans import counted


def site(
    out: Path,
    sources: list[str] | None,
    since: Month | None,
    until: Month | None,
    config: Path | None,
    org: str | None,
    from_app: str | None,
    include_private: bool,
    base_url: str | None,
) -> None:
    if out.is_file():
        raise InputError(f"--out must be a folder, and {out} is a file")
    check_order(since, until)
    address = "" if base_url is None else _base_url(base_url)
    work = open_work(sources, org, from_app, include_private=include_private, config=config)
    with console() as shown:
        content = _content(work, since, until, shown)
        removed = write_site(out, site_files(content, address, read_earlier_build(out)), shown.progress)
    work.save_caches()
    print(out / "index.html")
    print(_report(content, removed), file=sys.stderr)


def _base_url(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+[^\s?#]*", text) or "@" in text.split("/")[2]:
        raise InputError("--base-url must be a plain web address, such as https://acme.github.io/digest")
    return text.rstrip("/") + "/"


def _content(work: RecordedWork, since: Month | None, until: Month | None, shown: Console) -> Site:
    histories = work.histories(since, until)
    timeline = Timeline(
        histories,
        work.config,
        work.corrections,
        since=since,
        until=until,
        overrides=work.overrides,
        own_corrections=work.own_corrections,
        progress=shown.progress,
    )
    narrator = Narrator(work, histories)
    teams = {name: team_scope(work, histories, name, team) for name, team in work.teams.items()}
    former_keys = _former_keys(timeline.people(), histories, work.config)
    return gather(
        timeline,
        whole_scope(work, histories),
        narrator.narrate,
        narrator.overview,
        work.opted_out,
        teams,
        former_keys,
        narrator.accounts(timeline, None),
    )


def _former_keys(people: set[Person], histories: Sequence[History], config: Config) -> dict[Person, set[str]]:
    """The key that each of a person's identities has alone, in a clone or in the app."""
    keys = defaultdict(set)
    for history in histories:
        if isinstance(history, CloneHistory):
            for identity, person in history.identities.items():
                keys[person].add(identity.key)
    listed = {login.lower(): spellings for login, spellings in config.people.items()}
    for person in people:
        for address in (*person.emails, *listed.get((person.login or "").lower(), ())):
            if alone := from_git_identity("", address):
                keys[person].add(alone.key)
    return keys


def _report(content: Site, removed: int) -> str:
    months, people = counted(content.overall.active_months, "month"), counted(len(content.profiles), "profile")
    return f"digestbot: wrote {months} and {people}" + (f"; removed {counted(removed, 'old page')}" if removed else "")
