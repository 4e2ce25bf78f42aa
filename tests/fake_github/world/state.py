"""Everything that exists on the fake, and how to find or create it."""

import itertools
import re
import threading
from datetime import UTC, datetime

from tests.fake_github.times import moment
from tests.fake_github.world.accounts import Account, Installation, living
from tests.fake_github.world.app import App
from tests.fake_github.world.commits import Identity
from tests.fake_github.world.repository import Repository

GIT_IDENTITY = re.compile(r"(.*?)\s*<(.*)>")


class World:
    def __init__(self, clock):
        self.clock = clock or (lambda: datetime.now(UTC))
        self.lock, self.ids, self.app = threading.RLock(), itertools.count(100_001), App()
        self.nodes, self.accounts, self.emails, self.issue_comments = {}, {}, {}, {}
        self.repositories, self.names, self.installations = {}, {}, {}
        self.ghost = self.user("ghost", id=10137)
        self.admin = self.user("octoadmin")
        self.actions_bot = self.user("github-actions[bot]", id=41898282)
        self.bot = self.user(f"{self.app.slug}[bot]")

    def now(self):
        return moment(self.clock())

    def register(self, node, prefix, *, id=None, base=0):
        """A numeric id and a node id. `base` lifts ids past 32 bits where GitHub's are."""
        id = id or base + next(self.ids)
        node_id = f"{prefix}_kwDO{id:x}"
        self.nodes[node_id] = node
        return id, node_id

    def user(self, login, name=None, *, emails=(), type=None, id=None):
        """Find or create an account; a login that ends in [bot] makes a bot."""
        type = type or ("Bot" if login.endswith("[bot]") else "User")
        return self.accounts.get(login.lower()) or Account(self, login, type, name=name, emails=emails, id=id)

    def organization(self, login):
        return self.user(login, type="Organization")

    def copilot(self):
        """The agent whose login has no suffix, and differs between REST and GraphQL."""
        return self.user("Copilot", type="Bot", id=198982749)

    def account(self, who):
        return self.user(who) if isinstance(who, str) else who

    def identity(self, who):
        """How an account, a login, "Name <address>" or None (a deleted account) appears in git."""
        if isinstance(who, Identity):
            return who
        if isinstance(who, str) and (match := GIT_IDENTITY.fullmatch(who)):
            return Identity(*match.groups())
        account = self.account(who)
        return Identity(account.name or account.login, account.email) if account else Identity("gone", "gone@gone.test")

    def owner_of(self, email):
        return living(self.emails.get(email.lower()))

    def repository(self, full_name, **options):
        """Find or create a repository. An unknown owner becomes an organisation."""
        if (found := self.find(full_name)) and found.full_name.lower() == full_name.lower():
            return found
        owner, name = full_name.split("/")
        repo = Repository(self, self.organization(owner), name, **options)
        self.repositories[repo.id] = self.names[full_name.lower()] = repo
        if repo.installation:
            self.events.repository(repo, "created")
            repo.installation.add(repo)
        return repo

    def find(self, full_name):
        """By its present name or a former one."""
        repo = self.names.get(full_name.lower())
        return None if repo is None or repo.deleted else repo

    def moved(self, repo, old_name):
        self.names[old_name.lower()] = self.names[repo.full_name.lower()] = repo

    def install(self, owner, repositories=None):
        """Install the app on all of an account's repositories, present and future, or on those given."""
        installation = Installation(self, self.organization(owner) if isinstance(owner, str) else owner, repositories)
        self.events.installation(installation, "created")
        return installation

    @property
    def posts(self):
        """The app's issues and discussions in every repository."""
        posts = (post for repo in list(self.repositories.values()) for post in repo.posts)
        return [post for post in posts if post.author in (self.bot, self.actions_bot)]
