"""What the steps of one reading of a repository share."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection

from bot.app import outdated_posts
from bot.app.installation_config import load_installation_config
from bot.app.runtime import Deployment
from bot.config.digest_yml import Config
from bot.github.accounts import find_account
from bot.github.client import Client
from bot.history.aliases import Aliases, from_git_identity
from bot.store import people, repositories
from bot.store.changes import Touched
from bot.store.repositories import Reading, Repo


@dataclass
class Recording:
    deployment: Deployment
    client: Client
    repo: Repo
    config: Config
    _aliases: Aliases | None = None

    @classmethod
    async def begin(cls, deployment: Deployment, client: Client, repo: Repo) -> "Recording":
        config = await deployment.db.read(config_of, repo)
        return cls(deployment, client, repo, config or Config())

    async def reading(self) -> Reading:
        return await self.deployment.db.read(repositories.reading, self.repo.id)

    async def aliases(self) -> Aliases:
        """`people` of digest.yml, with their accounts. A login that GitHub does not know still joins its names."""
        if self._aliases is None:
            logins = self.config.people
            stored = (
                await self.deployment.db.read(people.by_logins, self.repo.installation_id, logins) if logins else {}
            )
            accounts = {
                login: stored.get(login.lower())
                or await find_account(self.client, login)
                or from_git_identity(login, "")
                for login in logins
            }
            self._aliases = Aliases(logins, accounts)
        return self._aliases

    async def record(self, save: Callable[..., None], *args: object) -> None:
        """Runs `save` in a transaction, and has the posts that it outdates looked at again."""

        def record(connection: Connection) -> None:
            save(connection, *args, touched := Touched())
            outdated_posts.after_changes(connection, self.repo, touched, self.deployment.now())

        await self.deployment.db.write(record)

    async def record_evidence(self, save: Callable[..., None], *args: object) -> None:
        """Like `record`, but what an upgrade learns of old changes is no reason to rewrite all their posts."""
        if (await self.reading()).upgrading:
            await self.deployment.db.write(save, *args, Touched())
        else:
            await self.record(save, *args)


def config_of(connection: Connection, repo: Repo) -> Config | None:
    installed = load_installation_config(connection, repo.installation_id)
    return installed.config(repo) if installed else None
