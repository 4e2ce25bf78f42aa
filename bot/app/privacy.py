"""Who may see what. Recorded work reaches a post, a reply or a prompt only through `visible_work`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sqlalchemy import Connection

from bot.app.change_loader import Detail, Loader
from bot.app.installation_config import InstallationConfig
from bot.domain.change import Change, Release
from bot.store import change_queries, commits, releases, repositories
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
    loader = Loader(connection, installed, repos)
    found: dict[int, list[Change]] = {id_: [] for id_ in repos}
    for rows in change_queries.batches(connection, repos, *span, person):
        wanted = [row for row in rows if (_is_counted(row, installed, repos) if only is None else row.sha in only)]
        for id_, change in loader.load(wanted, detail):
            found[id_].append(change)
    # One outside the installation is left out: we would not learn of its turning private.
    named = repositories.of_installation(connection, installed.id, ids) if (ids := _linked_ids(found)) else {}
    linked = {id_: repo for id_, repo in named.items() if audience.may_see(repo)}
    for id_, own in found.items():
        own[:] = (_with_visible_issues(each, repos[id_], linked) for each in loader.with_whole_stacks(own))
        own.sort(key=lambda change: (change.landed_at, change.number or 0, loader.keys[change.id]))
    tags = {id_: {tag for change in found[id_] for tag in change.released_in or ()} for id_ in repos}
    noted = releases.with_notes(connection, repos, span, tags)
    return VisibleWork(repos, found, loader.keys, linked, noted, loader.readings)


def _is_counted(row: LeanRow, installed: InstallationConfig, repos: Mapping[int, Repo]) -> bool:
    if row.branch is None:
        return True
    if row.branch.startswith(commits.OF_A_TAG):
        return False
    config = installed.config(repos[row.id[0]])
    return config is not None and matches_name(row.branch, config.branches)


def _linked_ids(work: Mapping[int, list[Change]]) -> set[int]:
    issues = ((own, issue) for own, changes in work.items() for change in changes for issue in change.closes)
    return {id_ for own, each in issues for id_ in (each.repository_id, each.plan_repository_id) if id_ and id_ != own}


def _with_visible_issues(change: Change, repo: Repo, linked: Mapping[int, Repo]) -> Change:
    visible = []
    for issue in change.closes:
        is_named = issue.repository.lower() in (repo.name.lower(), *repo.former_names)
        own = issue.repository_id == repo.id if issue.repository_id else is_named
        if home := repo if own else linked.get(issue.repository_id or 0):
            may_see_plan = issue.plan_repository_id == repo.id or issue.plan_repository_id in linked
            visible.append(replace(issue, repository=home.name, plan=issue.plan if may_see_plan else None))
    return change if tuple(visible) == change.closes else replace(change, closes=tuple(visible))
