"""An installation as its digest.yml files arrange it."""

from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import Connection

from bot.analysis.repository_rules import Rules
from bot.app.change_loader import Origin
from bot.config.digest_yml import Config, Team, team_key
from bot.config.load_digest_yml import NOT_UTF8, ConfigError, ConfigFile, parse, resolve
from bot.domain.github_records import ConfigText, Facts
from bot.domain.scope import Scope, ScopeKind
from bot.errors import InputError
from bot.store import installations, repositories
from bot.store.rows import Installation, Reading, Repo
from bot.text.globs import selects_repository

UNSEEN_DEFAULTS = (
    "The app cannot read `{}/.github`. If that repository exists, add it to the installation: until then, "
    "its `digest.yml` does not apply."
)


@dataclass(frozen=True)
class InstallationConfig:
    installation: Installation
    hub: Repo | None = None
    drafts: Repo | None = None

    @property
    def id(self) -> int:
        return self.installation.id

    @property
    def login(self) -> str:
        return self.installation.login

    def config(self, repo: Repo | None = None) -> Config | None:
        """The repository's, or the organisation's. None while a file that governs it is invalid."""
        resolved = _resolved(self.installation.config, repo.config if repo else None)
        return resolved if isinstance(resolved, Config) else None

    def config_error(self, repo: Repo | None = None) -> str | None:
        resolved = _resolved(self.installation.config, repo.config if repo else None)
        return resolved if isinstance(resolved, str) else None

    @property
    def defaults(self) -> Config:
        """While the file is invalid, its last valid form: a typo must not withdraw all that a private hub holds."""
        last_valid = self.config() or _resolved(self.installation.valid_config, None)
        return last_valid if isinstance(last_valid, Config) else Config()

    def origin(self, repo: Repo, reading: Reading) -> Origin:
        return Origin(repo.name, Rules(self.config(repo) or self.defaults, reading.gitattributes or ""))

    def takes_part(self, repo: Repo, scope: ScopeKind) -> bool:
        """Whether its work goes into digests of that kind."""
        config = self.config(repo)
        return config is not None and config.enabled and (scope == "team" or scope in config.digests)

    def has_own(self, repo: Repo, scope: ScopeKind) -> bool:
        """Whether it gets digests of that kind that are about it alone."""
        is_chosen = scope == "team" or selects_repository(repo.name, self.defaults.repositories)
        return is_chosen and self.takes_part(repo, scope)

    def teams(self, repo: Repo | None = None) -> dict[str, Team]:
        """Those of the repository's own file, or of the organisation's."""
        config = self.config(repo)
        return config.teams if config and (repo is None or repo.config) else {}

    def team_scope(self, repo: Repo | None, key: str) -> Scope | None:
        named = ((name, team) for name, team in self.teams(repo).items() if team_key(name) == key)
        return next((Scope.of_team(name, team) for name, team in named), None)


def load_installation_config(connection: Connection, installation_id: int) -> InstallationConfig | None:
    installation = installations.get(connection, installation_id)
    return _arranged(connection, installation) if installation else None


def every_installation(connection: Connection) -> list[InstallationConfig]:
    return [_arranged(connection, each) for each in installations.every(connection)]


def installations_of(connection: Connection, owner: str | None) -> list[InstallationConfig]:
    """The one that an operator has named, or with None all. Raises InputError."""
    if not (every := every_installation(connection)):
        raise InputError("no installation is recorded; install the App, and start the server")
    if not (chosen := [each for each in every if owner is None or each.login.lower() == owner.lower()]):
        raise InputError(
            f"the App is not installed on {owner}; choose one of {', '.join(each.login for each in every)}"
        )
    return chosen


def _arranged(connection: Connection, installation: Installation) -> InstallationConfig:
    defaults = InstallationConfig(installation).defaults
    hub, drafts = (_named(connection, installation, name) for name in (defaults.hub, defaults.drafts))
    return InstallationConfig(installation, hub, drafts)


def holds_defaults(repo: Facts) -> bool:
    return repo.name.lower().endswith("/.github")


def is_named(repo: Repo, typed: str) -> bool:
    """Now or formerly, with or without its owner."""
    return any(typed.lower() in (name, name.partition("/")[2]) for name in (repo.name.lower(), *repo.former_names))


def _named(connection: Connection, installation: Installation, name: str | None) -> Repo | None:
    """Like GitHub, follows a rename until another repository takes the old name."""
    if not name:
        return None
    full_name = name if "/" in name else f"{installation.login}/{name}"
    if current := repositories.named(connection, installation.id, full_name):
        return current[0]
    everything = repositories.of_installation(connection, installation.id).values()
    # The organisation may have been renamed, before or after the repository was.
    return next((repo for typed in (full_name, name) for repo in everything if is_named(repo, typed)), None)


@lru_cache(maxsize=4096)
def _resolved(defaults: ConfigText | None, own: ConfigText | None) -> Config | str:
    try:
        return resolve(_parsed(defaults, organization=True), _parsed(own, organization=False))
    except ConfigError as error:
        return str(error)


def _parsed(file: ConfigText | None, *, organization: bool) -> ConfigFile | None:
    if file and file.text is None:
        raise ConfigError(NOT_UTF8)
    return parse((file.text or "").removeprefix("\ufeff"), organization=organization) if file else None
