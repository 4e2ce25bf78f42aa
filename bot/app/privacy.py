"""Who may see what. Recorded work reaches a post, a reply or a prompt only through `visible_work`."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from sqlalchemy import Connection

from bot.app.change_loader import Detail, Record, body_of, load_records, with_whole_stacks
from bot.app.installation_config import InstallationConfig
from bot.domain.change import Change, ClosedIssue, Person, Release
from bot.store import change_queries, changes, commits, people, releases, repositories
from bot.store.changes import LeanRow
from bot.store.rows import Reading, Repo
from bot.text.globs import matches_name

ALL_TIME = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
UNSHOWABLE = 0
"""No repository has this id, so a text with it among its sources is withdrawn as private work would be."""


@dataclass(frozen=True)
class Audience:
    installed: InstallationConfig
    places: tuple[Repo | None, ...]
    """Where the text will be: a draft has two. None stands for the open web, and no place for the operator's eyes."""

    def may_see(self, source: Repo) -> bool:
        return source.visibility == "public" or all(place and self._admits(place, source) for place in self.places)

    def may_see_all(self, connection: Connection, source_ids: Collection[int]) -> bool:
        """A repository that the installation no longer has may not be seen."""
        sources = repositories.of_installation(connection, self.installed.id, source_ids)
        return all(id_ in sources and self.may_see(sources[id_]) for id_ in source_ids)

    def _admits(self, place: Repo, source: Repo) -> bool:
        appointed = place.id in [repo.id for repo in (self.installed.hub, self.installed.drafts) if repo]
        trusted = appointed and place.visibility == "private" and self.installed.defaults.include_private
        return place.id == source.id or trusted


@dataclass(frozen=True)
class VisibleWork:
    repos: dict[int, Repo]
    changes: dict[int, list[Change]]
    keys: dict[str, tuple[int, str]]
    """For each change's id, its repository and its key in the store."""
    linked: dict[int, Repo]
    """The other repositories whose issues these changes name."""
    releases: dict[int, list[Release]]
    """Those of that time, and those that first contain these changes."""
    readings: dict[int, Reading]


def visible_work(
    connection: Connection,
    audience: Audience,
    candidates: Collection[Repo],
    span: tuple[datetime, datetime],
    person: str | None,
    only: Collection[str] | None = None,
    *,
    detail: Detail = "all",
) -> VisibleWork:
    """With `only`, the changes with these commits, on whichever branch they are."""
    installed = audience.installed
    repos = {repo.id: repo for repo in candidates if audience.may_see(repo)}
    readings = repositories.readings_of(connection, repos)
    origins = {id_: installed.origin(repo, readings[id_]) for id_, repo in repos.items()}
    found: defaultdict[int, list[Change]] = defaultdict(list)
    keys: dict[str, tuple[int, str]] = {}
    persons: dict[str, Person] = {}
    linked: dict[int, Repo] = {}
    read_body = None if detail == "all" else partial(body_of, connection, keys)
    for rows in change_queries.batches(connection, repos, *span, person):
        wanted = [row for row in rows if (_is_counted(row, installed, repos) if only is None else row.sha in only)]
        records = load_records(connection, origins, wanted, detail)
        if unknown := {key for each in records for key in changes.people_in(each.details)} - persons.keys():
            persons |= people.by_keys(connection, installed.id, unknown)
        linked |= _linked_repositories(connection, audience, records)
        for record in records:
            repo = repos[record.row.id[0]]
            change = changes.to_change(record.row, record.details, repo.name, persons, record.facts, read_body)
            if change.closes and (visible := _visible_issues(change, repo, linked)) != change.closes:
                change = replace(change, closes=visible)
            found[repo.id].append(change)
            keys[change.id] = record.row.id
    for own in found.values():
        own[:] = with_whole_stacks(connection, own, keys)
        own.sort(key=lambda change: (change.landed_at, change.number or 0, keys[change.id]))
    tags = {id_: {tag for change in found[id_] for tag in change.released_in or ()} for id_ in repos}
    return VisibleWork(repos, found, keys, linked, releases.with_notes(connection, repos, span, tags), readings)


def _is_counted(row: LeanRow, installed: InstallationConfig, repos: Mapping[int, Repo]) -> bool:
    if row.branch is None:
        return True
    if row.branch.startswith(commits.OF_A_TAG):
        return False
    config = installed.config(repos[row.id[0]])
    return config is not None and matches_name(row.branch, config.branches)


def _linked_repositories(connection: Connection, audience: Audience, records: list[Record]) -> dict[int, Repo]:
    """One outside the installation is left out: we would not learn of its turning private."""
    issues = ((each.row.id[0], ClosedIssue(*issue)) for each in records for issue in each.details["closes"])
    ids = {
        id_ for own, issue in issues for id_ in (issue.repository_id, issue.plan_repository_id) if id_ and id_ != own
    }
    linked = repositories.of_installation(connection, audience.installed.id, ids) if ids else {}
    return {id_: repo for id_, repo in linked.items() if audience.may_see(repo)}


def _visible_issues(change: Change, repo: Repo, linked: Mapping[int, Repo]) -> tuple[ClosedIssue, ...]:
    own_names = (repo.name.lower(), *repo.former_names)
    visible = []
    for issue in change.closes:
        own = issue.repository_id == repo.id if issue.repository_id else issue.repository.lower() in own_names
        if home := repo if own else linked.get(issue.repository_id or 0):
            may_see_plan = issue.plan_repository_id == repo.id or issue.plan_repository_id in linked
            visible.append(replace(issue, repository=home.name, plan=issue.plan if may_see_plan else None))
    return tuple(visible)
