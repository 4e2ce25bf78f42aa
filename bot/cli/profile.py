import asyncio
import json
import sys
from pathlib import Path

from bot.analysis.classify.file_roles import looks_generated, role
from bot.analysis.profiles import Profile, ReviewPacket, build_packet, profile_in
from bot.analysis.timeline import Timeline
from bot.cli.narrate import Narrator
from bot.cli.options import (
    PROFILE_FORMATS,
    check_choice,
    check_order,
)
from bot.cli.recorded_work import RecordedWork, open_work
from bot.cli.scopes import find_contributor
from bot.cli.sources import working
from bot.domain.period import Month
from bot.errors import InputError
from bot.render.html import profile_html
from bot.render.json_formats import packet_json, profile_json
from bot.render.packet_formats import packet_html, packet_markdown
from bot.render.profile_markdown import profile_markdown
from bot.writing.builtin.overview import write_packet
from bot.writing.review import SAMPLE_SIZE, Review

_DIFF_CHARACTERS = 40_000


def profile(
    contributor: list[str],
    sources: list[str] | None,
    period: str | None,
    since: Month | None,
    until: Month | None,
    config: Path | None,
    org: str | None,
    from_app: str | None,
    include_private: bool,
    format: str,
    review: bool,
) -> None:
    check_choice("--format", format, PROFILE_FORMATS)
    check_order(since, until)
    if len(set(contributor)) > 1:
        raise InputError("a profile is of one person; `preview` takes several, each with its own --contributor")
    if period is not None and (since or until):
        raise InputError("give either --period, or --since and --until")
    if review and from_app:
        raise InputError("--review reads diffs, so it needs clones or GitHub, and not --from-app")
    work = open_work(sources, org, from_app, include_private=include_private, config=config, person=contributor[0])
    asked, histories = (None, work.histories(since, until)) if period is None else work.read(work.period(period))
    person = find_contributor(work, histories, contributor[0])
    timeline = Timeline(
        histories, work.config, work.corrections, since=asked or since, until=asked or until, overrides=work.overrides
    )
    if asked:
        work.warn_if_unrecorded(asked)
    narrator = Narrator(work, histories)
    accounts = narrator.accounts(timeline, person)
    with working("Building the profile"):
        timeline.analyse_all(person)
        found = profile_in(timeline, person, work.opted_out, accounts)
    if asked and not review:
        text = _packet(build_packet(timeline, person, asked, work.opted_out, accounts), found, narrator, format)
    else:
        opinion = narrator.review(found, asyncio.run(_sample(found, work))) if review else None
        text = _rendered(found, timeline, narrator, format, opinion)
    sys.stdout.buffer.write(text.rstrip("\n").encode(errors="replace") + b"\n")
    sys.stdout.flush()
    work.save_caches()


def _packet(packet: ReviewPacket, found: Profile, narrator: Narrator, format: str) -> str:
    months = narrator.as_posted(found.months)
    narrative = write_packet(packet, months, *narrator.narrate([packet.digest]))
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


def _rendered(found: Profile, timeline: Timeline, narrator: Narrator, format: str, review: Review | None) -> str:
    narratives = narrator.narrate(found.months)
    overview = narrator.overview(found, narratives)
    if format == "json":
        return json.dumps(profile_json(found, overview, narratives, review=review), indent=2, ensure_ascii=False)
    if format == "html":
        return profile_html(found, overview, narratives, review=review, zone=timeline.config.zone)
    home = found.repositories[0].name if len(found.repositories) == 1 else None
    return profile_markdown(found, overview, narratives, home=home, limit=None, review=review)
