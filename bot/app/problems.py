"""The one list of what is wrong, behind notices, `status`, `doctor`, `plan` and the admin page."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import cast

from sqlalchemy import Connection

from bot.app import due_messages
from bot.app.due_messages import as_sentence, newest_posts, setting_of
from bot.app.installation_config import UNSEEN_DEFAULTS, InstallationConfig, holds_defaults
from bot.app.privacy import Audience
from bot.app.target import PRIVATE_DRAFTS, can_hold_posts, drafts_problem, explanation, hub_problem
from bot.config.addresses import channel_name
from bot.config.load_digest_yml import parse
from bot.config.settings import Settings
from bot.domain.github_records import ConfigText
from bot.domain.scope import ScopeKind
from bot.groups import grouped
from bot.render.markdown_escaping import code
from bot.store import change_queries, changes, deliveries, editions, gaps, jobs, posts, repositories
from bot.store.rows import Job, Repo
from bot.text.globs import selects_repository
from bot.writing.editor.failures import SENTENCES, Failure
from bot.writing.spans import counted, some_of

_LATELY = timedelta(days=62)
_WORK = {
    "discover": "Looking for installations",
    "account": "Reading the installation",
    "survey": "Listing repositories",
    "sync": "Reading new work",
    "backfill": "Reading older work",
    "plan": "Deciding what is due",
    "publish": "Posting",
    "send": "Sending to a channel",
    "retract": "Withdrawing private work",
    "acknowledge": "Reading a comment",
    "answer": "Answering a comment",
    "recover": "Fetching missed webhooks",
    "search": "Looking for earlier posts and commands",
}
_TEAMS_NEED_A_HUB = (
    "The organisation's `digest.yml` has `teams`, but no hub to post their digests in. Add `hub: REPOSITORY`, or move "
    "each team to the `digest.yml` of its repository."
)
_AFTER_REFUSAL = (
    "The App needs write access there; `digestbot doctor` names a missing permission. "
    "Once that is mended, press Check or run `digestbot retry`."
)
_EDITOR_FAILURES_SHOWN = timedelta(days=31)


@dataclass(frozen=True)
class Problem:
    text: str
    """Markdown that names the cause and the fix."""
    is_warning: bool = False
    """Whether it keeps no digest from arriving, or passes by itself."""
    next_try: datetime | None = None
    topic: str = ""
    """Ends the key of its notice."""
    notice_in: Repo | None = None
    """Where those who can fix it will look. None if it is for the operator alone, as it may name private work."""

    def __str__(self) -> str:
        return f"{self.text} Next try {in_utc(self.next_try)}." if self.next_try else self.text


@dataclass(frozen=True)
class Problems:
    """Of one installation."""

    connection: Connection
    settings: Settings
    installed: InstallationConfig
    now: datetime

    @cached_property
    def repos(self) -> Mapping[int, Repo]:
        return repositories.of_installation(self.connection, self.installed.id)

    def every(self) -> list[Problem]:
        # Repositories that have turned out to take no posts. Each has opened a notice.
        notices = posts.notices(self.connection, self.installed.id)
        of_places = [Problem(each.detail) for each in notices if each.reason == "unpostable" and each.detail]
        found = [*self.of_set_up(), *of_places, *self.of_work()]
        return sorted(found, key=lambda problem: problem.is_warning)

    def for_notices(self) -> Iterator[Problem]:
        yield from self._of_files()
        yield from self._of_channels()
        yield from self._of_empty_hub()

    def of_set_up(self) -> Iterator[Problem]:
        """Those that show before anything is posted."""
        installation = self.installed.installation
        if installation.suspended:
            yield Problem("The installation is suspended. An owner can lift that in the organisation's settings.")
        if installation.config_visible is False and not installation.all_repositories:
            yield Problem(UNSEEN_DEFAULTS.format(installation.login), is_warning=True)
        yield from self.for_notices()
        yield from (Problem(text, is_warning=True) for text in (*self._idle_keys(), *self._idle_channels()))

    def of_work(self) -> Iterator[Problem]:
        """Those that reading, posting and sending have met."""
        connection, installation = self.connection, self.installed.id
        # GitHub's own limits stop reading too. Our pacing of writes holds one lane, and is no problem.
        if until := jobs.held_lanes(connection, self.now).get(installation, {}).get("watch"):
            yield Problem("All work waits, because GitHub's rate limit is reached.", is_warning=True, next_try=until)
        yield from of_failing(jobs.of_installation(connection, installation), self.repos)
        yield from self._of_posts()
        yield from self._of_messages()
        yield from self._of_the_editor()
        yield from (Problem(text, is_warning=True) for text in gaps.described(connection, installation))
        for id_, error in changes.problems(connection, installation):
            text = f"`{id_}` could not be analysed ({error}). It is counted, and listed plainly."
            yield Problem(text, is_warning=True)

    @property
    def _home(self) -> Repo | None:
        """For notices about the organisation. A public `.github` is read even when the app is not installed on it."""
        repos = self.repos.values()
        return next(filter(holds_defaults, repos), None) or next(filter(can_hold_posts, repos), None)

    def _of_files(self) -> Iterator[Problem]:
        installed = self.installed
        if file := installed.installation.config:
            if error := installed.config_error():
                text = _invalid(f"{installed.login}/.github", file, error, "All digests")
                yield Problem(text, topic="defaults", notice_in=self._home)
                return
            yield from self._of_hub_and_drafts()
        for repo in self.repos.values():
            if repo.config and (error := installed.config_error(repo)):
                yield Problem(_invalid(repo.name, repo.config, error, "Digests"), topic="config", notice_in=repo)

    def _of_hub_and_drafts(self) -> Iterator[Problem]:
        installed = self.installed
        if text := hub_problem(installed):
            yield Problem(text, topic="hub", notice_in=self._home)
        elif installed.teams() and not installed.hub:
            yield Problem(_TEAMS_NEED_A_HUB, topic="hub", notice_in=self._home)
        if installed.defaults.drafts and (text := drafts_problem(installed)):
            yield Problem(text, topic="drafts", notice_in=self._home)
        elif installed.drafts:
            audience = Audience(installed, (installed.drafts,))
            drafted = [repo for repo in self.repos.values() if installed.has_own(repo, "repository")]
            if not all(map(audience.may_see, drafted)):
                yield Problem(PRIVATE_DRAFTS, topic="private-drafts", notice_in=installed.drafts)

    def _of_empty_hub(self) -> Iterator[Problem]:
        """When all the work that the hub would tell of is private. It names no repository, so it may be posted."""
        installed = self.installed
        if not (hub := installed.hub):
            return
        members = [repo for repo in self._feeding_the_hub() if repo.id != hub.id and not holds_defaults(repo)]
        counts = change_queries.counts(self.connection, installed.id, self.now - _LATELY, self.now)
        working = [repo for repo in members if counts.get(repo.id)]
        # Until all are read, one with no work on record may yet turn out to have some.
        judged = working if working and all(repo.read_since for repo in members) else members
        if judged and not any(map(Audience(installed, (hub,)).may_see, judged)):
            text = f"No digest is posted in the hub. {why_hub_shows_nothing(installed)}"
            yield Problem(text, is_warning=True, topic="private-hub", notice_in=self._home)

    def _of_channels(self) -> Iterator[Problem]:
        owner = self.installed.login
        for name, repo in named_channels(self.installed, self.repos.values()).items():
            url_setting, owner_setting = (code(f"{setting_of(name)}__{part}") for part in ("URL", "OWNER"))
            # Another owner's channel gets the same words as none, so that its name is not given away.
            if not self.settings.channel(name, owner):
                text = (
                    f"`digest.yml` sends digests to {code(name)}, but the server has no such channel for "
                    f"{code(owner)}. Correct the name, or have its operator set {url_setting} and {owner_setting}."
                )
            elif (latest := deliveries.latest_answer(self.connection, self.installed.id, name)) and latest.error:
                text = (
                    f"Digests do not reach everyone in the channel {code(name)}. {as_sentence(latest.error)} "
                    f"The server's operator can check {url_setting} with `digestbot doctor`."
                )
            else:
                continue
            yield Problem(text, topic=channel_topic(name), notice_in=repo or self._home)

    def _of_posts(self) -> Iterator[Problem]:
        alike = defaultdict(list)
        for state in ("skipped", "posted"):
            for post in posts.held_up(self.connection, self.installed.id, state):
                if post.reason in ("refused", "frozen"):
                    fix = _AFTER_REFUSAL if post.reason == "refused" else "Delete it by hand, or undo that."
                    place = self.repos.get(post.place_id or post.repository_id or 0) or self.installed.hub
                    alike[f"{explanation(post)} {fix}"].append(code(place.name) if place else "a removed repository")
        for text, places in alike.items():
            which = f"{counted(len(places), 'digest')} in {some_of(sorted(set(places)))}"
            yield Problem(f"{which} cannot be written. {text}")

    def _of_the_editor(self) -> Iterator[Problem]:
        failing = editions.failing(self.connection, self.installed.id) if self.settings.llm_model else []
        for failure, times in grouped((each.failure, each.failing_since or self.now) for each in failing).items():
            count, since = len(times), max(times)
            if failure != "nothing_to_tell" and since > self.now - _EDITOR_FAILURES_SHOWN:
                cause = SENTENCES[cast(Failure, failure)]
                text = f"The editor could not write {counted(count, 'digest')}, lately on {since:%Y-%m-%d}: {cause}."
                yield Problem(f"{text} The built-in writer stood in.", is_warning=True)

    def _of_messages(self) -> Iterator[Problem]:
        """An unclear one counts until the next digest, since nothing but sending it again can settle it."""
        alike = defaultdict(list)
        newest = {post.key for post in newest_posts(posts.of_installation(self.connection, self.installed.id))}
        for each in deliveries.of_installation(self.connection, self.installed.id):
            if (each.state == "unclear" and each.post in newest) or (each.state == "due" and each.failures):
                alike[each.channel, each.state, due_messages.explanation(each)].append(each)
        for (channel, state, reason), found in alike.items():
            messages = counted(len(found), "message")
            if state == "unclear":
                yield Problem(f"{messages} may not have reached {code(channel)}. {reason}", is_warning=True)
            else:
                text = f"All messages to {code(channel)} wait. {reason}"
                yield Problem(text, is_warning=True, next_try=found[0].not_before)

    def _idle_keys(self) -> Iterator[str]:
        """Those of digest.yml that are valid and do nothing."""
        installed, repos = self.installed, self.repos.values()
        if not (config := installed.config()):
            return
        files = [(f"{installed.login}/.github", installed.installation.config, True)]
        files += [(repo.name, repo.config, False) for repo in repos if installed.config(repo)]
        for name, file, is_organizations in files:
            if file and file.text:
                warnings = parse(file.text.removeprefix("\ufeff"), organization=is_organizations).warnings
                yield from (f"In the `digest.yml` of {code(name)}, {warning}." for warning in warnings)
        if installed.hub and not self._feeding_the_hub():
            yield "Nothing is posted in the `hub`. Add `contributor` or `organization` to `digests`, or add `teams`."
        if installed.hub and config.include_private and installed.hub.visibility != "private" and not config.drafts:
            yield "`include_private` does nothing while the hub is not private."
        globs = {"repositories": config.repositories}
        globs |= {f"teams.{name}.repositories": team.repositories for name, team in config.teams.items()}
        for key, found in globs.items() if repos else ():
            for glob in (glob for glob in found if not glob.startswith("!")):
                if not any(selects_repository(repo.name, [glob]) for repo in repos):
                    yield f"{code(glob)} in {code(key)} matches no repository that the app is installed on."

    def _idle_channels(self) -> Iterator[str]:
        repos = self.repos.values()
        named = named_channels(self.installed, repos)
        for name in self.settings.channels:
            if not (channel := self.settings.channel(name, self.installed.login)):
                continue
            sources = [named.get(name)] if named.get(name) else [repo for repo in repos if not holds_defaults(repo)]
            if name not in named:
                yield f"The channel {code(name)} gets nothing until a `digest.yml` has {code(f'send: [{name}]')}."
            elif sources and not channel.private and all(repo and repo.visibility != "public" for repo in sources):
                setting = code(f"{setting_of(name)}__PRIVATE")
                yield f"Private work is not sent to {code(name)} until {setting} is `true`."

    def _feeding_the_hub(self) -> list[Repo]:
        scopes: list[ScopeKind] = ["contributor", "organization"]
        scopes += ["team"] if self.installed.teams() else []
        return [repo for repo in self.repos.values() if any(self.installed.takes_part(repo, each) for each in scopes)]


def of_failing(failing: Iterable[Job], repos: Mapping[int, Repo]) -> Iterator[Problem]:
    """Jobs that share a cause are told once."""
    alike = grouped(((job.kind, job.error or ""), job) for job in failing if job.failures)
    for (kind, error), group in alike.items():
        what = f"{_WORK.get(kind, f'A {kind} job')} failed"
        if kind in ("sync", "backfill", "search"):
            names = [code(repos[int(job.target)].name) for job in group if int(job.target) in repos]
            what += f" in {some_of(names)}, so digests that need it wait"
        elif group[1:]:
            what += f" {len(group):,} times"
        text = f"{what}: {error.rstrip('.')}. If that lasts, `digestbot doctor` looks for the cause."
        yield Problem(text, is_warning=True, next_try=min(job.not_before for job in group))


def named_channels(installed: InstallationConfig, repos: Collection[Repo]) -> dict[str, Repo | None]:
    """Each channel in a `send`, with the first repository whose own file names it, unless the organisation's does."""
    named: dict[str, Repo | None] = {}
    for repo in (None, *(repo for repo in repos if repo.config)):
        if config := installed.config(repo):
            of_teams = [name for team in installed.teams(repo).values() for name in team.send]
            for name in (*config.send, *of_teams):
                named.setdefault(channel_name(name), repo)
    return named


def channel_topic(name: str) -> str:
    return f"channel-{name}-messages"


def why_hub_shows_nothing(installed: InstallationConfig) -> str:
    is_private = installed.hub and installed.hub.visibility == "private"
    fix = "Add" if is_private else "Make the hub private, and add"
    return (
        "The work that it would cover is in private or internal repositories. "
        f"{fix} `include_private: true` to the organisation's `digest.yml`."
    )


def _invalid(repository: str, file: ConfigText, error: str, what: str) -> str:
    return f"{what} are paused until {code(file.path)} in {code(repository)} is fixed: {code(error)}"


def in_utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
