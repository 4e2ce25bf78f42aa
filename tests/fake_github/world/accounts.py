"""Users, bots and organisations, and the app's installations on them."""


class Account:
    """`type` is User, Bot, Organization or Mannequin. A bot's login is the REST one, with its suffix."""

    def __init__(self, github, login, type, *, name=None, emails=(), id=None):
        self.github, self.login, self.type, self.name = github, login, type, name
        self.id, self.node_id = github.register(self, type[0], id=id)
        self.email = emails[0] if emails else f"{self.id}+{login}@users.noreply.github.com"
        self.created_at = github.now()
        self.installation = self.claimant = None
        self.deleted = False
        github.accounts[login.lower()] = self
        for email in (self.email, *emails):
            github.emails[email.lower()] = self

    def __repr__(self):
        return f"<{self.type} {self.login}>"

    @property
    def typename(self):
        return self.type

    @property
    def url(self):
        return f"{self.github.web_url}/{self.login}"

    @property
    def repositories(self):
        return [repo for repo in self.github.repositories.values() if repo.owner is self]

    def rename(self, login):
        old, repositories = self.login, self.repositories
        names = [repo.full_name for repo in repositories]
        self.github.accounts[login.lower()] = self.github.accounts.pop(old.lower())
        self.login = login
        for repo, name in zip(repositories, names, strict=True):
            self.github.moved(repo, name)
        if self.installation:
            self.github.events.account_renamed(self.installation, old)

    def delete(self):
        """Its work stays, with a null author in GraphQL and `ghost` in REST."""
        self.deleted = True
        del self.github.accounts[self.login.lower()], self.github.nodes[self.node_id]


def living(account):
    return None if account is None or account.deleted else account


class Installation:
    typename = "Installation"

    def __init__(self, github, account, selected):
        self.github, self.account = github, account
        self.selected = None if selected is None else set(selected)
        self.id, self.node_id = github.register(self, "II", base=50_000_000)
        self.permissions = dict(github.app.permissions)
        self.created_at, self.suspended_at = github.now(), None
        account.installation = github.installations[self.id] = self

    def covers(self, repo):
        chosen = self.selected is None or repo in self.selected
        return repo.owner.installation is self and not repo.deleted and chosen

    @property
    def repositories(self):
        return [repo for repo in self.account.repositories if self.covers(repo)]

    def add(self, *repos):
        if self.selected is not None:
            self.selected.update(repos)
        self.github.events.selection(self, "added", repos)

    def remove(self, *repos):
        self.selected = set(self.repositories) - set(repos)
        self.github.events.selection(self, "removed", repos)

    def suspend(self):
        self.suspended_at = self.github.now()
        self.github.events.installation(self, "suspend")

    def unsuspend(self):
        self.suspended_at = None
        self.github.events.installation(self, "unsuspend")

    def accept_permissions(self):
        self.permissions = dict(self.github.app.permissions)
        self.github.events.installation(self, "new_permissions_accepted")

    def uninstall(self):
        self.github.events.installation(self, "deleted")
        self.account.installation = None
        del self.github.installations[self.id]
