"""From the store to what a digest or a profile is built from."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from bot.analysis.build_digest import digest_of
from bot.analysis.digest import Digest
from bot.analysis.history_index import indexed
from bot.analysis.scope_entries import Records, takes_in
from bot.app.change_loader import Detail
from bot.app.privacy import ALL_TIME, Audience, VisibleWork, visible_work
from bot.app.sync.record_releases import stored_range
from bot.app.target import no_such_range
from bot.config.digest_yml import Config
from bot.domain.change import Change, History, Person, Repository
from bot.domain.corrections import Corrections
from bot.domain.period import Month, Period, TagRange
from bot.domain.scope import Scope
from bot.errors import InputError
from bot.history.release_range import narrowed
from bot.render.links import Links
from bot.render.markdown_escaping import code
from bot.store import change_queries, commits, preferences, releases, repositories
from bot.store.rows import Contents, DigestId, Reading, Repo


@dataclass(frozen=True)
class DigestInputs:
    work: VisibleWork
    histories: list[History]
    config: Config
    overrides: dict[str, Config]
    corrections: Corrections
    unread: Sequence[Repo] = ()
    """Visible repositories that belong here, but whose history of that time is not read yet."""
    paused: Sequence[Repo] = ()
    """Those that may belong here, but whose digest.yml is invalid."""
    tag_range: TagRange | None = None
    """With its contents, if that is what this was gathered for."""

    @property
    def sources(self) -> dict[int, Repo]:
        """The repositories that a text made from this can tell anything of."""
        telling = {each.repository.name for each in self.histories if each.changes or each.releases}
        drawn_on = [repo for repo in self.work.repos.values() if repo.name in telling]
        return {repo.id: repo for repo in (*drawn_on, *self.work.linked.values(), *self.unread, *self.paused)}

    def digest(self, scope: Scope, period: Period) -> Digest:
        """It knows nothing of idle repositories, so a private one cannot keep public work from a model."""
        digest = digest_of(self.records(scope), self.tag_range or period)
        names = {repo.name for repo in self.sources.values()}
        return replace(digest, repositories=tuple(each for each in digest.repositories if each.name in names))

    def stored_id(self, change_id: str) -> str:
        return Contents.id_of(*self.work.keys[change_id])

    def linker(self, home: Repo | None) -> Callable[[Change], str]:
        """Gives a change's link in Markdown, as a reply has it."""
        links = Links((each.repository for each in self.histories), home=home.name if home else None)
        return lambda change: f"[{code(links.label(change))}]({links.change(change)})"

    def records(self, scope: Scope) -> Records:
        return Records(indexed(self.histories, self.config, self.overrides), self.config.zone, self.corrections, scope)

    def selects(self, scope: Scope, change: Change) -> bool:
        return self.records(scope).is_selected(change)


def for_digest(
    connection: Connection, audience: Audience, id_: DigestId, config: Config, server: str, *, with_text: bool = False
) -> DigestInputs:
    """The period, the one before it for the trend, and later reverts. With a person, only what they took part in.

    Only `with_text` do its changes have their descriptions and files.
    """
    installed = audience.installed
    period = id_.period
    if isinstance(period, TagRange):
        return _for_tag_range(connection, audience, id_, period, config, server)
    start = period.start(config.zone)
    span = (period.previous or period).start(config.zone), period.end(config.zone)
    candidates = [repo for repo in _candidates(connection, audience, id_, span) if audience.may_see(repo)]
    read, unread = members_of(audience, id_, candidates, start)
    rules = [preferences.hidden_by(preferences.governing_rules(connection, installed.id, _corrected(id_)))]
    rules += [own.hide for repo in read if (own := installed.config(repo))]
    detail: Detail = "all" if with_text else "files" if id_.team or any(each.paths for each in rules) else "facts"
    work = visible_work(connection, audience, read, span, id_.person, detail=detail)
    # A person's roll-up holds only the repositories that they worked in, which cannot show that they are new.
    known = {} if id_.person and not id_.repository_id else work.repos
    earlier = _earlier_authors(connection, work, known, span[0], alone=bool(id_.repository_id))
    inputs = _gathered(connection, audience, work, earlier, period.months, config, server, _corrected(id_))
    return replace(inputs, unread=unread, paused=[repo for repo in candidates if not installed.config(repo)])


def members_of(
    audience: Audience, id_: DigestId, repos: Iterable[Repo], start: datetime
) -> tuple[list[Repo], list[Repo]]:
    """Those whose work belongs in the digest: the ones that are read back to `start`, and the ones that will be."""
    visible = filter(audience.may_see, repos)
    members = [repo for repo in visible if id_.repository_id or audience.installed.takes_part(repo, id_.scope)]
    unread = [repo for repo in members if repo.wanted_since <= start and not repo.is_read_since(start)]
    return [repo for repo in members if repo.is_read_since(start)], unread


def _for_tag_range(
    connection: Connection, audience: Audience, id_: DigestId, asked: TagRange, config: Config, server: str
) -> DigestInputs:
    """Raises Obstacle."""
    repo = repositories.require(connection, id_.repository_id or 0)
    try:
        found = stored_range(connection, repo, asked)
    except InputError as error:  # a tag was deleted
        raise no_such_range(error) from None
    is_read = repo.is_read_since(found.start)
    span = found.start, found.end
    work = visible_work(connection, audience, [repo] if is_read else [], span, id_.person, found.difference.commits)
    if not work.repos:
        return DigestInputs(work, [], config, {}, Corrections(), [] if is_read else [repo])
    work = _with_numbered_copies(work, repo, commits.numbers_of_copies(connection, repo.id))
    earlier = _earlier_authors(connection, work, work.repos, found.start, alone=True)
    months = [Month.of(found.end, config.zone)]
    inputs = _gathered(connection, audience, work, earlier, months, config, server, _corrected(id_))
    tag_range, history = narrowed(asked, inputs.histories[0], found.difference, config.zone)
    return replace(inputs, histories=[history], tag_range=tag_range)


def _with_numbered_copies(work: VisibleWork, repo: Repo, numbers: Mapping[str, int]) -> VisibleWork:
    """A cherry-pick goes by its original's pull request, as it does in a clone."""
    keys = dict(work.keys)
    changes = []
    for change in work.changes[repo.id]:
        numbered = replace(change, number=change.number or numbers.get(keys[change.id][1]))
        is_free = numbered.id not in keys
        if is_free:
            keys[numbered.id] = keys.pop(change.id)
        changes.append(numbered if is_free else change)
    return replace(work, changes={repo.id: changes}, keys=keys)


def _candidates(
    connection: Connection, audience: Audience, id_: DigestId, span: tuple[datetime, datetime]
) -> list[Repo]:
    installation, only = audience.installed.id, {id_.repository_id} if id_.repository_id else None
    if id_.person and not id_.repository_id:
        only = change_queries.repositories_of(connection, id_.person, *span)
        only |= {repo.id for repo in repositories.unread(connection, installation, span[0])}
    repos = repositories.of_installation(connection, installation, only).values()
    scope = audience.installed.team_scope(None, id_.team) if id_.team and not id_.repository_id else None
    return [repo for repo in repos if not scope or takes_in(scope.team, repo.name)]


def for_all_time(
    connection: Connection,
    audience: Audience,
    repos: Collection[Repo],
    config: Config,
    server: str,
    start: datetime | None = None,
    *,
    alone: bool = False,
    detail: Detail = "all",
) -> DigestInputs:
    """With a `start`, also of repositories whose digests are off. Only of one `alone` are first-timers known."""
    if not start:
        repos = [repo for repo in repos if repo.read_since and (own := audience.installed.config(repo)) and own.enabled]
        # Reading starts a few hours before a month does; that sliver must not pass for a month of its own.
        months = (Month.of(repo.read_since, config.zone) + 1 for repo in repos if repo.read_since)
        start = min(months, default=Month(2000, 1)).start(config.zone)
    work = visible_work(connection, audience, repos, (start, ALL_TIME[1]), None, detail=detail)
    earlier = _earlier_authors(connection, work, work.repos, start, alone=alone)
    since_then = Month.of(start, config.zone), Month(9999, 12)
    return _gathered(connection, audience, work, earlier, since_then, config, server, preferences.EVERY_DIGEST)


def _corrected(id_: DigestId) -> str:
    """One person's part of a digest has the corrections of the whole."""
    return str(id_ if id_.scope == "contributor" else replace(id_, person=None))


def _gathered(
    connection: Connection,
    audience: Audience,
    work: VisibleWork,
    earlier: Mapping[int, frozenset[Person]],
    months: Sequence[Month],
    config: Config,
    server: str,
    corrected: str,
) -> DigestInputs:
    changelogs: dict[int, dict[Month, tuple[str, ...]]] = defaultdict(dict)
    for row in change_queries.changelog_rows(connection, work.repos, str(months[0]), str(months[-1])):
        changelogs[row.repository_id][Month.parse(row.month)] = tuple(row.entries)
    releasing = releases.repositories_with_any(connection, work.repos)

    def history(repo: Repo, reading: Reading) -> History:
        files = reading.gitattributes or "", reading.codeowners or ""
        return History(
            Repository(repo.name, f"{server}/{repo.name}", repo.visibility != "public", *files),
            work.changes[repo.id],
            complete_since=repo.read_since,
            earlier_authors=earlier.get(repo.id),
            releases=work.releases[repo.id],
            changelog=changelogs[repo.id],
            published_advisories=frozenset(reading.advisories or ()),
            makes_releases=repo.id in releasing,
        )

    repos, installed = work.repos.values(), audience.installed
    overrides = {repo.name: own for repo in repos if repo.config and (own := installed.config(repo))}
    corrections = preferences.load_corrections(connection, installed.id, work.keys, corrected)
    return DigestInputs(work, [history(repo, work.readings[repo.id]) for repo in repos], config, overrides, corrections)


def _earlier_authors(
    connection: Connection, work: VisibleWork, repos: Mapping[int, Repo], before: datetime, *, alone: bool
) -> dict[int, frozenset[Person]]:
    """Where only part of the history is recorded, everyone counts as earlier who is not proven new here."""
    found = {}
    for id_, repo in repos.items():
        if (whole := commits.has_whole_history(connection, repo, work.readings[id_])) or alone:
            proofs = {} if whole else change_queries.first_timer_proofs(connection, id_)
            firsts = change_queries.first_landings(connection, id_).items()
            found[id_] = frozenset(Person(key) for key, at in firsts if at < before or not (whole or proofs.get(key)))
    return found
