"""From --team, --path and --contributor to a scope."""

from collections.abc import Sequence
from dataclasses import replace

from bot.analysis.credit import find_person
from bot.cli.console import Console
from bot.cli.recorded_work import RecordedWork
from bot.config.digest_yml import Team, team_key
from bot.config.fixed_words import Vocabulary
from bot.domain.change import History, Person
from bot.domain.scope import Scope
from bot.errors import InputError
from bot.git.read_history import CloneHistory
from bot.text.globs import is_same_owner, is_valid_path, owners_in, selects_repository

_MOST_NAMED = 3


def whole_scope(work: RecordedWork, histories: Sequence[History]) -> Scope:
    if work.organization:
        return Scope("organization", work.organization)
    names = sorted((history.repository.name for history in histories), key=str.casefold)
    if len(names) == 1:
        return Scope("repository", names[0])
    owners: dict[str, str] = {}
    for owner in (name.partition("/")[0] for name in names):
        owners.setdefault(owner.lower(), owner)
    name = ", ".join(owners.values()) if len(owners) <= _MOST_NAMED else f"{len(names)} repositories"
    return Scope("organization", name)


def find_contributor(work: RecordedWork, histories: Sequence[History], who: str) -> Person:
    person = _find(histories, who)
    if person in work.opted_out:
        raise InputError(f"{who} has opted out of digests and profiles")
    return person


def selectors(work: RecordedWork, team: str | None, paths: Sequence[str]) -> tuple[str | None, Team | None]:
    """The team's name as its file spells it, and what --team and --path select together."""
    for path in paths:
        if not is_valid_path(path):
            raise InputError(f"--path cannot be {path!r}; give a folder, a file or a glob, from the repository's top")
    if team is None:
        return None, Team(paths=tuple(paths)) if paths else None
    name = _team_name(work, team)
    found = work.teams[name]
    if paths and found.paths:
        raise InputError(f"team {name} has paths of its own; give either --team or --path")
    return name, replace(found, paths=tuple(paths) or found.paths)


def asked_scope(
    work: RecordedWork, histories: Sequence[History], name: str | None, team: Team | None, contributors: Sequence[str]
) -> Scope:
    people = list(dict.fromkeys(find_contributor(work, histories, who) for who in contributors))
    if people and team and team.members:
        raise InputError(f"team {name} has members of its own; give either --team or --contributor")
    if name and team:
        scope = team_scope(work, histories, name, team)
        if scope.is_only_of(work.opted_out):
            raise InputError(f"every member of team {name} has opted out")
    else:
        scope = replace(whole_scope(work, histories), team=team)
    within = scope.name if name else ", ".join(team.paths) if team else ""
    if people:
        scope = _of_people(people, team)
    return replace(scope, name=f"{scope.name} ({within})") if within and within != scope.name else scope


def team_scope(work: RecordedWork, histories: Sequence[History], name: str, team: Team) -> Scope:
    """Warns of selectors that can match nothing here."""
    warn = Console().warn
    members = set()
    for who in team.members if work.clones else ():
        try:
            members.add(_find(histories, who))
        except InputError as error:
            warn(f"team {name}: {error}; `people` in digest.yml gives a login its names in git")
    if team.labels and work.clones:
        warn(f"team {name} selects by labels, which a clone does not have; OWNER/REPO and --from-app have them")
    repositories = [history.repository for history in histories]
    if team.repositories and not any(selects_repository(each.name, team.repositories) for each in repositories):
        warn(f"team {name}: none of its repositories is among those read")
    owners = (owner for each in repositories for owner in owners_in(each.codeowners))
    if team.codeowner and not any(is_same_owner(team.codeowner, owner) for owner in owners):
        warn(f"team {name}: no CODEOWNERS file names {team.codeowner}")
    return Scope.of_team(name, team, frozenset(members))


def _of_people(people: Sequence[Person], team: Team | None) -> Scope:
    if len(people) == 1:
        return replace(Scope.of_person(people[0]), team=team)
    names = tuple(person.login or person.display for person in people)
    name = f"{', '.join(names[:-1])} and {names[-1]}"
    return Scope("team", name, team=replace(team or Team(), members=names), members=frozenset(people))


def _team_name(work: RecordedWork, typed: str) -> str:
    if name := next((name for name in work.teams if team_key(name) == team_key(typed)), None):
        return name
    if not work.teams:
        raise InputError(f'no team {typed!r}: digest.yml has no "teams"; add one there, or use --path or --contributor')
    raise InputError(f"no team {typed!r} in digest.yml; {Vocabulary(dict.fromkeys(work.teams, ())).advice(typed)}")


def _find(histories: Sequence[History], who: str) -> Person:
    aliases = [alias for each in histories if isinstance(each, CloneHistory) for alias in each.aliases]
    return find_person(who, histories, aliases)
