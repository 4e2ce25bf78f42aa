"""A repository, and what its administrators do to it."""

import re

from tests.fake_github.times import moment
from tests.fake_github.world.clone import load_clone
from tests.fake_github.world.posts import Category, Label, Post
from tests.fake_github.world.work import Work


class Repository(Work):
    typename = "Repository"

    def __init__(
        self,
        github,
        owner,
        name,
        *,
        visibility="public",
        issues=True,
        discussions=True,
        categories=("Announcements", "General"),
        default_branch="main",
        collaborators=None,
        created_at="2015-01-01",
        fork=False,
        id=None,
    ):
        self.github, self.owner, self.name, self.visibility, self.fork = github, owner, name, visibility, fork
        self.id, self.node_id = github.register(self, "R", id=id)
        self.has_issues, self.has_discussions, self.default_branch = issues, discussions, default_branch
        self.categories = [Category(self, category) for category in categories]
        self.roles = {github.account(who): role for who, role in (collaborators or {}).items()}
        self.created_at = self.pushed_at = moment(created_at)
        self.archived = self.deleted = False
        self.branches, self.commits, self.pulls, self.numbered, self.labels = {}, {}, {}, {}, {}
        self.releases, self.last_number, self.clone = [], 0, None
        self.open_pulls = {}
        self.tags, self.advisories, self.description = {}, [], None
        self.listings = {}  # sorted views, kept until the history changes

    def __repr__(self):
        return f"<Repository {self.full_name}>"

    @property
    def full_name(self):
        return f"{self.owner.login}/{self.name}"

    @property
    def url(self):
        return f"{self.github.web_url}/{self.full_name}"

    @property
    def private(self):
        return self.visibility != "public"

    @property
    def head(self):
        return self.branches.get(self.default_branch)

    @property
    def installation(self):
        installation = self.owner.installation
        return installation if installation and installation.covers(self) else None

    @property
    def posts(self):
        """Issues and discussions, by anybody, oldest first."""
        return [post for post in list(self.numbered.values()) if not post.deleted]

    @property
    def issues(self):
        return [post for post in self.posts if not post.category]

    @property
    def discussions(self):
        return [post for post in self.posts if post.category]

    def post(self, title=""):
        """The one post whose title contains this."""
        found = [post for post in self.posts if title in post.title]
        assert len(found) == 1, f"{len(found)} posts match {title!r} among {self.posts}"
        return found[0]

    def label(self, name):
        return self.labels.get(name.lower()) or Label(self, name)

    def add_category(self, name):
        self.categories.append(Category(self, name))

    def open_issue(self, title, body="", author=None, *, labels=()):
        return Post(self, self.github.account(author or self.github.admin), title, body, labels=map(self.label, labels))

    def open_discussion(self, title, body="", author=None):
        return Post(self, self.github.account(author or self.github.admin), title, body, category=self.categories[0])

    def publish_advisory(self, ghsa_id, cve_id=None):
        """No webhook tells an app that lacks the permission for advisories."""
        self.advisories.append((ghsa_id, cve_id))

    def grant(self, who, role="write"):
        """admin, maintain, write, triage, read or none."""
        self.roles[self.github.account(who)] = role

    def role_of(self, account):
        if account in (self.owner, self.github.admin):
            return "admin"
        return self.roles.get(account, "none" if self.visibility == "private" else "read")

    def load(self, path, *, since=None, until=None, branches=()):
        """Take a git clone as this repository's history, sending no webhooks. `until` is exclusive."""
        with self.github.lock:
            load_clone(self, path, since and moment(since), until and moment(until), branches)
        return self

    def listing(self, key, build):
        if key not in self.listings:
            self.listings[key] = build()
        return self.listings[key]

    def revision(self, expression):
        """The commit that HEAD, a branch, a tag or a commit id names, after any ^N and ~N."""
        name, steps = re.fullmatch(r"([^~^]*)(.*)", expression, re.DOTALL).groups()
        commit = self._named(re.sub(r"^(refs/)?(heads|tags)/", "", name))
        for mark, count in re.findall(r"([~^])(\d*)", steps):
            for index in [0] * int(count or 1) if mark == "~" else [int(count or 1) - 1]:
                commit = commit.parents[index] if commit and index < len(commit.parents) else None
        return commit

    def _named(self, name):
        exact = self.head if name == "HEAD" else self.branches.get(name) or self.commits.get(name)
        tagged = (release.commit for release in self.releases if release.tag == name)
        abbreviated = (commit for sha, commit in self.commits.items() if len(name) >= 7 and sha.startswith(name))
        return exact or next(tagged, None) or (name in self.tags and self.tags[name].target) or next(abbreviated, None)

    def rename(self, name):
        old_name, old_full_name, self.name = self.name, self.full_name, name
        self.github.moved(self, old_full_name)
        self.github.events.repository(self, "renamed", changes={"repository": {"name": {"from": old_name}}})

    def transfer(self, owner):
        """Only the new owner's installation hears of it."""
        old_owner, old_full_name = self.owner, self.full_name
        self.owner = self.github.organization(owner) if isinstance(owner, str) else owner
        self.github.moved(self, old_full_name)
        self.github.events.transferred(self, old_owner)

    def set_visibility(self, visibility):
        self.visibility = visibility
        self.github.events.repository(self, "privatized" if self.private else "publicized")

    def set_default_branch(self, branch):
        old, self.branches[branch] = self.default_branch, self.branches.get(branch) or self.head
        self.default_branch = branch
        self.github.events.repository(self, "edited", changes={"default_branch": {"from": old}})

    def archive(self):
        self.archived = True
        self.github.events.repository(self, "archived")

    def unarchive(self):
        self.archived = False
        self.github.events.repository(self, "unarchived")

    def delete(self):
        """Apps are not told."""
        self.deleted = True
        del self.github.repositories[self.id]
