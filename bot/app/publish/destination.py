"""A digest's post: where it belongs, who will see it, and what keeps it from being written."""

from dataclasses import dataclass

from sqlalchemy import Connection

from bot.app.installation_config import InstallationConfig, load_installation_config
from bot.app.privacy import Audience
from bot.app.publish import problems
from bot.app.publish.reasons import Obstacle
from bot.config.digest_yml import Config, Medium
from bot.domain.github_records import Facts
from bot.domain.scope import Scope
from bot.store import people, posts, preferences, repositories
from bot.store.posts import DigestId, Post
from bot.store.repositories import Repo


@dataclass(frozen=True)
class Target:
    post: Post
    installed: InstallationConfig
    repo: Repo | None
    """The one that it is about; None for a roll-up."""
    place: Repo | None
    opted_out: bool
    public_only: bool = False
    """For a message to a channel that may not see private work."""

    @property
    def id(self) -> DigestId:
        return self.post.digest(self.installed.installation.account_id)

    @property
    def destination(self) -> Repo | None:
        return self.repo if self.post.repository_id else self.installed.hub

    @property
    def team(self) -> Scope | None:
        """The team that it is about, while digest.yml has it."""
        return self.installed.team_scope(self.repo, self.post.team) if self.post.team else None

    @property
    def audience(self) -> Audience:
        places = (self.place, self.destination) if self.post.is_draft else (self.place,)
        return Audience(self.installed, (*places, None) if self.public_only else places)

    @property
    def is_frozen(self) -> bool:
        """Whether it is on GitHub, in a place that takes no edits for now."""
        place = self.place
        medium = self.post.medium
        return bool(place and medium and (place.archived or not is_on(place, medium)))

    def config(self) -> Config:
        """Raises Obstacle while digests of this subject are paused or off."""
        post = self.post
        config = self.installed.config(self.repo)
        if post.repository_id and not self.repo:
            raise Obstacle("not_installed")
        if not config:
            raise Obstacle("invalid_config")
        if self.repo and not self.installed.has_own(self.repo, self.id.scope):
            raise Obstacle("not_chosen" if self.installed.takes_part(self.repo, self.id.scope) else "turned_off")
        if post.team and not self.team:
            raise Obstacle("turned_off")
        if self.opted_out:
            raise Obstacle("team_opted_out" if post.team else "opted_out")
        if self.repo and not self.audience.may_see(self.repo):
            raise Obstacle("private", problems.PRIVATE_DRAFTS if self.installed.drafts else None)
        return config

    def writable_place(self) -> tuple[Repo, Medium]:
        """Raises Obstacle."""
        if not self.post.node_id:
            self._require_wanted()
        assert self.place
        place = self.place
        medium = self.post.medium if self.post.node_id else self._wanted_medium(place)
        assert medium
        if place.archived:
            raise Obstacle("archived")
        if not is_on(place, medium):
            raise Obstacle("unpostable", problems.turned_off(place, medium, other(medium), is_hub=not self.repo))
        return place, medium

    def _require_wanted(self) -> None:
        post = self.post
        installed = self.installed
        defaults = self.installed.defaults
        if post.reason == "not_busiest" and not (installed.installation.config or (self.repo and self.repo.config)):
            raise Obstacle("not_busiest")
        if not self.destination:
            raise Obstacle("no_hub", problems.hub_problem(installed))
        if post.person and post.repository_id and defaults.hub and not post.asked_for:
            raise Obstacle("goes_to_hub")
        if post.is_draft and not defaults.drafts:
            raise Obstacle("no_drafts")
        if post.is_draft and (problem := problems.drafts_problem(installed)):
            raise Obstacle("misconfigured", problem)
        if defaults.drafts and not (post.is_draft or post.asked_for):
            raise Obstacle("awaits_publish")

    def _wanted_medium(self, place: Repo) -> Medium:
        medium = self.config().post_as
        return other(medium) if self.post.is_draft and not is_on(place, medium) else medium


def locate(connection: Connection, key: str) -> Target | None:
    post = posts.get(connection, key)
    installed = post and load_installation_config(connection, post.installation_id)
    return _target(connection, installed, post) if post and installed else None


def found_target(connection: Connection, installed: InstallationConfig, place: Repo, key: str) -> Target | None:
    """For a digest that was found on GitHub by its marker."""
    post = posts.unsaved(key, installed.id, installed.installation.account_id, place.id)
    return _target(connection, installed, post) if post else None


def _target(connection: Connection, installed: InstallationConfig, post: Post) -> Target:
    ours = repositories.of_installation(
        connection, installed.id, list(filter(None, (post.repository_id, post.place_id)))
    )
    repo = ours.get(post.repository_id or 0)
    wanted = installed.drafts if post.is_draft else repo if post.repository_id else installed.hub
    place = ours.get(post.place_id) if post.place_id else wanted
    return Target(post, installed, repo, place, _has_opted_out(connection, installed, repo, post))


def _has_opted_out(connection: Connection, installed: InstallationConfig, repo: Repo | None, post: Post) -> bool:
    """A team of nobody but people who opted out would be a digest about them."""
    if post.person:
        return bool(preferences.chosen(connection, installed.id, post.person).get("opted_out"))
    if not (scope := installed.team_scope(repo, post.team) if post.team else None):
        return False
    opted_out = people.by_keys(connection, installed.id, preferences.opted_out(connection, installed.id))
    return scope.is_only_of(opted_out.values())


def is_on(repo: Facts, medium: Medium) -> bool:
    return repo.has_issues if medium == "issue" else repo.has_discussions


def other(medium: Medium) -> Medium:
    return "discussion" if medium == "issue" else "issue"
