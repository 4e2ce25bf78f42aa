"""`status`, `plan` and `doctor`, as text for the terminal. What shares a cause is told once."""

import asyncio
import json
import logging
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from math import ceil
from pathlib import Path
from typing import Literal, TypeVar, get_args

import typer

from bot import logs
from bot.app.operate.doctor import Finding, check_github, check_server
from bot.app.operate.forecast import Round, Trial, forecast
from bot.app.operate.report import DigestStatus, InstallationStatus, MessageStatus, State, Status, report
from bot.app.problems import Problem, some_of
from bot.app.runtime import real_time
from bot.cli.options import show
from bot.config.addresses import channel_name
from bot.config.load_digest_yml import read_file
from bot.config.settings import load_settings
from bot.domain.period import Month
from bot.domain.period_text import parse_period
from bot.errors import InputError
from bot.store.migrate import existing_database
from bot.writing.spans import counted

_T = TypeVar("_T")
_K = TypeVar("_K")
_LISTED = 5
_USUAL_REASONS = {"due": "It waits for its turn.", "gone": "Someone deleted or transferred the post."}


def status(month: Month | None, everything: bool, form: Literal["text", "json"]) -> None:
    settings = load_settings()
    with existing_database(settings.database_url) as database, database.transaction(write=False) as connection:
        found = report(connection, settings, real_time(), month)
    if form == "json":
        print(found.model_dump_json(indent=2, by_alias=True))
    else:
        show(StatusText(None if everything else _LISTED).lines(found))


@dataclass(frozen=True)
class StatusText:
    limit: int | None
    """How many entries a list shows; None for all."""

    def lines(self, status: Status) -> Iterator[str]:
        if not status.installations:
            yield "No installation is recorded. Install the App, and start the server."
        for installation in status.installations:
            yield from self._installation(installation)
            for limit in status.limits:
                if limit.is_pacing and limit.installation == installation.id:
                    yield f"  {limit.what}: {limit.cause}. It goes on at {_time(limit.next_try)}."
            yield ""
        if status.problems:
            yield "The App itself"
            yield from self._cut(_problem_lines(status.problems), "  ")
            yield ""
        if status.jobs_due and not status.limits:
            yield f"Waiting to run: {counted(status.jobs_due, 'job')}. If that stays, check that the server is running."
        if status.failing or any(each.failing for each in status.installations):
            yield "`digestbot retry` tries all that failed again now."

    def _installation(self, found: InstallationStatus) -> Iterator[str]:
        yield f"{found.login} (installation {found.id})"
        yield (
            f"  {counted(found.repositories, 'repository', 'repositories')}: last month read in "
            f"{found.last_month_read:,}, and {found.percent_read}% of all history"
        )
        if found.next_due:
            yield f"  Next digest due {_time(found.next_due)}"
        yield from self._cut(_problem_lines(found.problems), "  ")
        if not found.posts:
            yield "  No digests"
        kinds_told = set()
        for key, digests in _grouped(found.posts, lambda digest: digest.period).items():
            kind = parse_period(key).kind
            yield from self._period(digests, whole=kind not in kinds_told or self.limit is None)
            kinds_told.add(kind)
        for channel, messages in sorted(_grouped(found.messages, lambda message: message.channel).items()):
            yield from self._channel(channel, messages)

    def _period(self, digests: list[DigestStatus], *, whole: bool) -> Iterator[str]:
        """Unless `whole`, only what still waits or fails, or is no longer kept up to date."""
        states = Counter(digest.state for digest in digests)
        counts = (f"{states[state]:,} {state}" for state in reversed(get_args(State)) if states[state])
        yield f"  {digests[0].label}: {', '.join(counts)}"
        for state in get_args(State) if whole else ("failed", "due", "posted"):
            alike = _grouped((digest for digest in digests if digest.state == state), lambda digest: digest.reason)
            lines = []
            for reason, group in alike.items():
                if state != "posted":
                    subjects = some_of([_name(digest) for digest in group], self.limit)
                    lines.append(f"    {state:<8} {subjects}: {reason or _USUAL_REASONS.get(state, '')}")
                elif reason or whole:
                    remark = f"  Not updated: {reason}" if reason else ""
                    listed = [f"    posted   {_name(digest)}  {digest.url}{remark}" for digest in group]
                    yield from self._cut(listed, " " * 13)
            yield from self._cut(lines, " " * 13)

    def _channel(self, channel: str, messages: list[MessageStatus]) -> Iterator[str]:
        counts = Counter(message.state for message in messages)
        yield f"  Channel {channel}: {', '.join(f'{count:,} {state}' for state, count in counts.most_common())}"
        newest_first = sorted((each for each in messages if each.reason), key=lambda each: each.period, reverse=True)
        for (state, reason), alike in _grouped(newest_first, lambda each: (each.state, each.reason)).items():
            names = [f"{each.subject} ({each.period})" for each in alike]
            yield f"    {state:<8} {some_of(names, self.limit)}: {reason}"

    def _cut(self, lines: Sequence[str], indent: str) -> Iterator[str]:
        yield from lines[: self.limit]
        if self.limit and len(lines) > self.limit:
            yield f"{indent}and {len(lines) - self.limit:,} more (--all lists them)"


def plan(config: Path | None, repository: str | None, owner: str | None, form: Literal["text", "json"]) -> None:
    if repository and not config:
        raise InputError("--repository says whose file --config is; give both")
    trial = Trial(read_file(config, organization=not repository).text, repository) if config else None
    settings = load_settings()
    with existing_database(settings.database_url) as database:
        found = forecast(database, settings, real_time(), owner, trial)
    if form == "json":
        print(json.dumps({"schema": 1, "installations": [each.model_dump(mode="json") for each in found]}, indent=2))
        return
    for each in found:
        show([each.login, *_problem_lines(each.problems), *(line for due in each.rounds for line in _round(due))])


def _round(found: Round) -> Iterator[str]:
    when = "Now" if found.is_now else f"{_time(found.at)}, going by the work so far"
    yield f"  {when}: {counted(len(found.posts), 'post')} and {counted(len(found.messages), 'message')}"
    if writes := sum(post.writes for post in found.posts):
        yield f"    Within GitHub's limits, {counted(writes, 'write')} will take {_duration(found.seconds)}."
    if found.cost:
        yield f"    {found.cost}"
    for post in found.posts:
        verb = "draft" if post.draft else "post"
        yield f"    {verb:<8} {post.label} digest: {post.subject} → {post.medium} in {post.place}"
    for message in found.messages:
        remarks = [" (the public part)"] * message.public_part + [", once published"] * message.awaits_publish
        yield f"    send     {message.label} digest: {message.subject} → {message.channel}{''.join(remarks)}"
    alike = _grouped(found.left_out, lambda each: (each.channel or "", each.label, each.reason))
    for (channel, label, reason), group in sorted(alike.items()):
        what = f"not sent {label} to {channel}" if channel else f"no post  {label}"
        yield f"    {what} for {', '.join(sorted(each.subject for each in group))}: {reason}"


def doctor(send_test: list[str] | None) -> None:
    # What the jobs would log is among the findings.
    logging.getLogger("bot").addHandler(logging.NullHandler())
    verdicts = asyncio.run(_show_findings({channel_name(name) for name in send_test or ()}))
    print(f"\n{counted(verdicts['FAILED'], 'failure')}, {counted(verdicts['warning'], 'warning')}")
    raise typer.Exit(1 if verdicts["FAILED"] else 0)


async def _show_findings(tested: set[str]) -> Counter[str]:
    verdicts = Counter[str]()
    async for finding in _findings(tested):
        verdicts[finding.verdict] += 1
        show([f"{finding.verdict:<8} {finding.topic}: {finding.text}"])
        show([f"{'':<8} Fix: {finding.fix}"] if finding.fix else [])
    return verdicts


async def _findings(tested: set[str]) -> AsyncIterator[Finding]:
    try:
        settings = load_settings()
    except InputError as error:
        yield Finding("FAILED", "Settings", str(error), "Correct that in the environment or in .env.")
        return
    logs.hide_secrets(settings)
    if unknown := tested - settings.channels.keys():
        raise InputError(
            f"there is no channel {min(unknown)}; the settings name {some_of([*settings.channels]) or 'none'}"
        )
    for checks in (check_server(settings, tested), check_github(settings, real_time())):
        async for finding in checks:
            yield finding


def _problem_lines(problems: Iterable[Problem]) -> list[str]:
    return [f"  Problem: {problem}" for problem in problems]


def _grouped(things: Iterable[_T], key: Callable[[_T], _K]) -> dict[_K, list[_T]]:
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return groups


def _name(digest: DigestStatus) -> str:
    return f"{digest.subject} (draft)" if digest.draft else digest.subject


def _time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _duration(seconds: float) -> str:
    if seconds < 60:
        return "under a minute"
    hours, minutes = divmod(ceil(seconds / 60), 60)
    parts = [counted(number, unit) for number, unit in ((hours, "hour"), (minutes, "minute")) if number]
    return f"about {' '.join(parts)}"
