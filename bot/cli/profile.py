"""`profile` and `site`, which tell of many months."""

import asyncio
import json
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from bot.analysis.classify.file_roles import looks_generated, role
from bot.analysis.profiles import Profile, ReviewPacket
from bot.analysis.timeline import Timeline
from bot.cli.console import Console
from bot.cli.narrate import Narrator
from bot.cli.recorded_work import RecordedWork, Sources, open_work
from bot.cli.scopes import find_contributor, team_scope, whole_scope
from bot.config.digest_yml import Config
from bot.domain.change import History, Person
from bot.domain.period import Month
from bot.errors import InputError
from bot.git.read_history import CloneHistory
from bot.history.aliases import from_git_identity
from bot.render.html import packet_html, profile_html
from bot.render.json_formats import packet_json, profile_json
from bot.render.profile_markdown import packet_markdown, profile_markdown
from bot.site.content import Site
from bot.site.folder import write_site
from bot.site.pages import Pages
from bot.writing.builtin.overview import write_packet
from bot.writing.review import SAMPLE_SIZE, Review
from bot.writing.spans import counted

_DIFF_CHARACTERS = 40_000


def profile(
    sources: Sources,
    who: list[str],
    period: str | None,
    since: Month | None,
    until: Month | None,
    format: str,
    review: bool,
) -> None:
    _check_order(since, until)
    if len(set(who)) > 1:
        raise InputError("a profile is of one person; `preview` takes several, each with its own --contributor")
    if period is not None and (since or until):
        raise InputError("give either --period, or --since and --until")
    if review and sources.from_app:
        raise InputError("--review reads diffs, so it needs clones or GitHub, and not --from-app")
    work = open_work(sources, who[0])
    asked, histories = (None, work.histories(since, until)) if period is None else work.read(work.period(period))
    person = find_contributor(work, histories, who[0])
    first, last = asked or since, asked or until
    timeline = Timeline(histories, work.config, work.corrections, since=first, until=last, overrides=work.overrides)
    if asked:
        work.warn_if_unrecorded(asked)
    narrator = Narrator(work, histories)
    accounts = narrator.accounts(timeline, person)
    with Console("Building the profile"):
        timeline.analyse_all(person)
        found = Profile(timeline, person, work.opted_out, accounts)
    if asked and not review:
        text = _packet(found.packet(asked), found, narrator, format)
    else:
        opinion = narrator.review(found, asyncio.run(_sample(found, work))) if review else None
        text = _rendered(found, narrator, format, opinion)
    sys.stdout.buffer.write(text.rstrip("\n").encode(errors="replace") + b"\n")
    sys.stdout.flush()
    work.save_caches()


def _packet(packet: ReviewPacket, found: Profile, narrator: Narrator, format: str) -> str:
    months = list(map(narrator.narrative, found.months))
    narrator.edit([packet.digest])
    narrative = write_packet(packet, months, narrator.narrative(packet.digest))
    if format == "json":
        return json.dumps(packet_json(packet, narrative, found, months), indent=2, ensure_ascii=False)
    if format == "html":
        return packet_html(packet, narrative)
    places = {entry.change.repository for entry in packet.digest.by_id.values()}
    return packet_markdown(packet, narrative, home=places.pop() if len(places) == 1 else None)


async def _sample(found: Profile, work: RecordedWork) -> dict[str, tuple[str, str]]:
    """Titles and diffs, spread evenly over the period, of code where there is any."""
    changes = [entry.change for entry in found.entries if entry.kind != "revert" and entry.additions + entry.deletions]
    changes = [change for change in changes if any(role(file.path) == "code" for file in change.files)] or changes
    count = min(SAMPLE_SIZE, len(changes))
    chosen = (changes[step * len(changes) // count] for step in range(count))
    async with work.readers() as readers:
        read = [(change, await readers[change.repository].diff(change)) for change in chosen]
    diffs = {}
    for change, patches in read:
        if diff := "".join(f"--- {path}\n{hunks}\n" for path, hunks in patches.items() if not looks_generated(path)):
            diffs[change.id] = change.title, diff[:_DIFF_CHARACTERS]
    if not diffs:
        raise InputError(f"--review found no diff by {found.person.display} to read in this period")
    return diffs


def _rendered(found: Profile, narrator: Narrator, format: str, review: Review | None) -> str:
    narrator.edit(found.months, [found])
    narratives = list(map(narrator.narrative, found.months))
    overview = narrator.overview(found, narratives)
    if format == "json":
        return json.dumps(profile_json(found, overview, narratives, review=review), indent=2, ensure_ascii=False)
    if format == "html":
        return profile_html(found, overview, narratives, review=review)
    home = found.repositories[0].name if len(found.repositories) == 1 else None
    return profile_markdown(found, overview, narratives, home=home, limit=None, review=review)


def site(sources: Sources, out: Path, since: Month | None, until: Month | None, base_url: str | None) -> None:
    if out.is_file():
        raise InputError(f"--out must be a folder, and {out} is a file")
    _check_order(since, until)
    address = "" if base_url is None else _base_url(base_url)
    work = open_work(sources)
    histories = work.histories(since, until)
    said, own = work.corrections, work.own_corrections
    timeline = Timeline(
        histories, work.config, said, since=since, until=until, overrides=work.overrides, own_corrections=own
    )
    narrator = Narrator(work, histories)
    teams = {name: team_scope(work, histories, name, team) for name, team in work.teams.items()}
    with Console("Building the digests") as shown:
        timeline.analyse_all()
        scope, accounts = whole_scope(work, histories), narrator.accounts(timeline, None)
        content = Site(timeline, scope, narrator.narrative, narrator.overview, work.opted_out, teams, accounts)
        narrator.edit(content.digests, content.profiles)
        pages = Pages(content, address, _former_keys(timeline.people(), histories, work.config))
        removed = write_site(out, pages.files, shown.progress)
    work.save_caches()
    print(out / "index.html")
    months, people = counted(content.overall.active_months, "month"), counted(len(content.profiles), "profile")
    shown.warn(f"wrote {months} and {people}" + (f"; removed {counted(removed, 'old page')}" if removed else ""))


def _base_url(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+[^\s?#]*", text) or "@" in text.split("/")[2]:
        raise InputError("--base-url must be a plain web address, such as https://acme.github.io/digest")
    return text.rstrip("/") + "/"


def _former_keys(people: set[Person], histories: Sequence[History], config: Config) -> Iterator[tuple[str, Person]]:
    """The key that each of a person's identities has alone, in a clone or in the app."""
    for history in histories:
        if isinstance(history, CloneHistory):
            yield from ((identity.key, person) for identity, person in history.identities.items())
    listed = {login.lower(): spellings for login, spellings in config.people.items()}
    for person in people:
        for address in (*person.emails, *listed.get((person.login or "").lower(), ())):
            if alone := from_git_identity("", address):
                yield alone.key, person


def _check_order(since: Month | None, until: Month | None) -> None:
    if since and until and since > until:
        raise InputError(f"the first month, {since}, is after the last, {until}")
