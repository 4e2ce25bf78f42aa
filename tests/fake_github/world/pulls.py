"""Pull requests and releases."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from tests.fake_github.world.commits import digest


class Review(NamedTuple):
    author: Any
    state: str
    submitted_at: datetime


class Rename(NamedTuple):
    created_at: datetime
    actor: Any
    previous_title: str
    current_title: str

    typename = "RenamedTitleEvent"


@dataclass
class Revision:
    edited_at: datetime
    editor: Any
    diff: str | None
    """The whole text. None once it is deleted from the history."""


@dataclass(eq=False, slots=True, repr=False)
class PullRequest:
    repo: Any
    number: int
    title: str
    body: str | None
    author: Any
    created_at: datetime
    updated_at: datetime
    merged_at: datetime | None
    merged_by: Any
    base: str
    head: str
    commits: tuple
    merge_commit: Any = None
    changed: tuple | None = None
    labels: tuple = ()
    reviews: tuple = ()
    assignees: tuple = ()
    closes: tuple = ()
    milestone: Any = None
    """Anything with a title."""
    renames: tuple = ()
    revisions: tuple = ()
    """Of the description, oldest first. The first edit also adds the original."""
    id: int = field(init=False)
    node_id: str = field(init=False)

    typename = "PullRequest"

    def __post_init__(self):
        self.id, self.node_id = self.repo.github.register(self, "PR", base=2_800_000_000)
        self.repo.pulls[self.number] = self
        self.repo.last_number = max(self.repo.last_number, self.number)
        self.repo.listings.clear()

    def __repr__(self):
        return f"<PullRequest {self.repo.full_name}#{self.number}>"

    @property
    def url(self):
        return f"{self.repo.url}/pull/{self.number}"

    @property
    def sha(self):
        return self.merge_commit and self.merge_commit.sha

    @property
    def files(self):
        return self.merge_commit.files if self.changed is None else self.changed

    @property
    def state(self):
        return "MERGED" if self.merged_at else "CLOSED"

    @property
    def last_edited_at(self):
        return self.revisions[-1].edited_at if self.revisions else None

    def edit(self, *, title=None, body=None, labels=None, by=None):
        """By its author, unless `by` says otherwise. With no argument, only `updatedAt` moves, as for a comment."""
        events, old_labels = self.repo.github.events, self.labels
        editor, now = self.repo.github.account(by) if by else self.author, self.repo.github.now()
        if title:
            self.renames += (Rename(now, editor, self.title, title),)
        if body is not None:
            original = Revision(self.created_at, self.author, self.body or "")
            self.revisions = (*(self.revisions or [original]), Revision(now, editor, body))
        changes = {key: {"from": getattr(self, key) or ""} for key, new in (("title", title), ("body", body)) if new}
        self.title, self.body = title or self.title, self.body if body is None else body
        self.labels = old_labels if labels is None else tuple(map(self.repo.label, labels))
        self.updated_at = max(self.updated_at, self.repo.github.now())
        self.repo.listings.clear()
        if changes:
            events.pull_request(self, "edited", changes=changes)
        for label in (*old_labels, *self.labels):
            if (label in old_labels) != (label in self.labels):
                events.pull_request(self, "unlabeled" if label in old_labels else "labeled", label=label)


@dataclass(eq=False)
class Release:
    repo: Any = field(repr=False)
    tag: str
    created_at: datetime
    commit: Any
    name: str | None = None
    body: str = ""
    prerelease: bool = False
    draft: bool = False

    typename = "Release"

    def __post_init__(self):
        self.id, self.node_id = self.repo.github.register(self, "RE")
        self.published_at = None if self.draft else self.created_at
        self.updated_at = self.created_at
        self.repo.releases.append(self)

    def edit(self, body):
        self.body = body
        self.updated_at = self.repo.github.now()
        self.repo.github.events.release(self)

    @property
    def url(self):
        return f"{self.repo.url}/releases/tag/{self.tag}"


@dataclass(eq=False)
class Tag:
    """An annotated one."""

    date: datetime
    target: Any
    message: str = ""

    typename = "Tag"

    @property
    def sha(self):
        return digest(self.target.sha, self.date)

    @property
    def tagger(self):
        return self
