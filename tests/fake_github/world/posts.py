"""Issues and discussions, their comments, and what is attached to them."""

import copy
from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class Label:
    repo: Any = field(repr=False)
    name: str
    color: str = "ededed"
    description: str | None = None

    typename = "Label"

    def __post_init__(self):
        self.id, self.node_id = self.repo.github.register(self, "LA", base=9_000_000_000)
        self.repo.labels[self.name.lower()] = self


@dataclass(eq=False)
class Category:
    repo: Any = field(repr=False)
    name: str

    typename = "DiscussionCategory"

    def __post_init__(self):
        self.id, self.node_id = self.repo.github.register(self, "DIC")
        self.slug = "-".join(self.name.lower().replace("&", " ").split())


class Writing:
    """What posts and comments share. `versions` holds every body that it has had, oldest first."""

    def __init__(self, repo, author, body, prefix, base):
        self.repo, self.github, self.author, self.body = repo, repo.github, author, body
        self.id, self.node_id = self.github.register(self, prefix, base=base)
        self.created_at = self.updated_at = self.github.now()
        self.editor = self.last_edited_at = None
        self.versions, self.reacted, self.deleted = [body], {}, False

    @property
    def reactions(self):
        """Their REST names, such as "eyes" and "+1"."""
        return [content for _, content in self.reacted]

    def react(self, who, content):
        key = (self.github.account(who), content)
        return self.reacted.setdefault(key, next(self.github.ids))

    def _rewrite(self, body, by):
        self.updated_at = self.github.now()
        if body is not None and body != self.body:
            self.body, self.editor, self.last_edited_at = body, by, self.updated_at
            self.versions.append(body)

    def _remove(self):
        self.deleted = True
        del self.github.nodes[self.node_id]


class Post(Writing):
    """An issue or, with a category, a discussion. `comments` includes the replies in threads."""

    def __init__(self, repo, author, title, body, *, category=None, labels=(), number=None):
        super().__init__(repo, author, body, *(("D", 0) if category else ("I", 3_400_000_000)))
        self.title, self.category, self.labels = title, category, list(labels)
        self.typename = "Discussion" if category else "Issue"
        self.comments, self.locked = [], False
        self.closed_at = self.state_reason = self.moved_to = self.milestone = self.parent = None
        self._number_in(repo, number)

    def __repr__(self):
        return f"<{self.typename} {self.repo.full_name}#{self.number} {self.title!r}>"

    @property
    def url(self):
        return f"{self.repo.url}/{'discussions' if self.category else 'issues'}/{self.number}"

    @property
    def closed(self):
        return self.closed_at is not None

    @property
    def state(self):
        return "closed" if self.closed else "open"

    @property
    def label_names(self):
        return [label.name for label in self.labels]

    @property
    def replies(self):
        """The comments that the app wrote."""
        return [comment for comment in self.comments if comment.author in (self.github.bot, self.github.actions_bot)]

    def comment(self, body, author=None, *, reply_to=None):
        parent = reply_to and (reply_to.parent or reply_to)
        comment = Comment(self, self._actor(author), body, parent if self.category else None)
        self.comments.append(comment)
        self.updated_at = comment.created_at
        self.github.events.comment(comment, "created", comment.author)
        return comment

    def edit(self, body=None, *, title=None, by=None):
        changes = {key: {"from": getattr(self, key) or ""} for key, new in (("title", title), ("body", body)) if new}
        self.title = title or self.title
        self._rewrite(body, self._actor(by))
        self._announce("edited", by, changes=changes)

    def close(self, *, by=None, reason=None):
        self.closed_at, self.state_reason = self.github.now(), reason or ("resolved" if self.category else "completed")
        self._announce("closed", by)

    def reopen(self, *, by=None):
        self.closed_at, self.state_reason = None, "reopened"
        self._announce("reopened", by)

    def lock(self):
        self.locked = True
        self._announce("locked")

    def unlock(self):
        self.locked = False
        self._announce("unlocked")

    def delete(self):
        for writing in (self, *self.comments):
            writing._remove()
        self._announce("deleted")

    def transfer(self, repo):
        """Returns the post in its new place, where it has a new id and number."""
        moved = self.moved_to = copy.copy(self)
        moved.repo, moved.labels, moved.category = repo, [], self.category and repo.categories[0]
        moved.id, moved.node_id = self.github.register(moved, self.node_id.partition("_")[0])
        moved._number_in(repo)
        for comment in moved.comments:
            comment.post, comment.repo = moved, repo
        self._remove()
        self._announce("transferred")
        return moved

    def _number_in(self, repo, number=None):
        self.number = number or repo.last_number + 1
        repo.last_number = max(repo.last_number, self.number)
        repo.numbered[self.number] = self

    def _actor(self, who):
        return self.github.account(who or self.github.admin)

    def _announce(self, action, by=None, **extra):
        self.updated_at = self.github.now()
        self.github.events.post(self, action, self._actor(by), **extra)


class Comment(Writing):
    def __init__(self, post, author, body, parent):
        super().__init__(post.repo, author, body, *(("DC", 0) if post.category else ("IC", 3_300_000_000)))
        self.post, self.parent, self.typename = post, parent, f"{post.typename}Comment"
        if not post.category:
            self.github.issue_comments[self.id] = self

    def __repr__(self):
        return f"<Comment by {self.author.login}: {self.body[:60]!r}>"

    @property
    def url(self):
        return f"{self.post.url}#{self.typename.lower()}-{self.id}"

    def edit(self, body, *, by=None):
        old, editor = self.body, self.github.account(by or self.author)
        self._rewrite(body, editor)
        self.github.events.comment(self, "edited", editor, changes={"body": {"from": old}})

    def delete(self):
        self._remove()
        self.post.comments.remove(self)
        self.github.events.comment(self, "deleted", self.author)
