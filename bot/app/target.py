"""A digest's post: where it belongs, who will see it, and what keeps it from being written."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection

from bot.app.installation_config import InstallationConfig, load_installation_config
from bot.app.privacy import Audience
from bot.app.runtime import Outdated, Session
from bot.app.sync.follow_installations import confirm
from bot.channels.boards import Board, Gone
from bot.config.digest_yml import Config, Medium
from bot.domain.github_records import Facts, Thread
from bot.domain.scope import Scope
from bot.errors import InputError
from bot.render.digest_markdown import MOST_COMMENTS
from bot.render.markdown_escaping import code, escape
from bot.store import posts, preferences, repositories
from bot.store.rows import Contents, DigestId, Post, Reason, Repo

BUSIEST = 10
_SENTENCES: dict[Reason, str] = {
    "not_busiest": f"Without a `digest.yml`, the first digest goes only to the {BUSIEST} busiest repositories.",
    "quiet": "No work by people that can be shown here landed in that {period}.",
    "too_few": "It would hold fewer changes than `min_changes` in `digest.yml`.",
    "reading": "Its history is still being read.",
    "editing": "The editor is writing it.",
    "edited": "Someone has edited it by hand, so only `/digest regenerate` rewrites it.",
    "frozen": "It shows work that is now private, and cannot be rewritten while its repository is archived or has "
    "such posts off.",
    "not_installed": "The app is no longer installed on this repository.",
    "invalid_config": "Digests are paused until `digest.yml` is fixed.",
    "invalid_member_config": "Updates are paused until a repository's `digest.yml` is fixed.",
    "turned_off": "These digests are turned off in `digest.yml`.",
    "not_chosen": "`repositories` in the organisation's `digest.yml` leaves this repository out.",
    "opted_out": "This contributor has opted out.",
    "team_opted_out": "Every member of this team has opted out.",
    "erased": "This contributor's data has been erased.",
    "withdrawn": "It was withdrawn before. `/digest month` or `/digest period` on another digest brings it back.",
    "predates_upgrade": "An earlier version passed it over. `/digest month` on another digest posts it.",
    "no_account": "This contributor's account no longer exists.",
    "private": "This repository's work is private.",
    "nothing_visible": "No repository that may be shown here takes part in this digest.",
    "archived": "The repository is archived.",
    "no_hub": "The organisation's `digest.yml` names no hub.",
    "goes_to_hub": "Contributor digests go to the hub.",
    "no_drafts": "The organisation's `digest.yml` no longer asks for drafts.",
    "awaits_publish": "It waits for `/digest publish` on its draft.",
}


class Obstacle(Exception):
    """Stops a post. Its text is Markdown; `detail` gives that for a reason with no fixed sentence."""

    def __init__(self, reason: Reason, detail: str | None = None) -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail

    def __str__(self) -> str:
        return explain(self.reason, self.detail)


def explain(reason: Reason, detail: str | None = None, period: str = "period") -> str:
    return detail or _SENTENCES[reason].format(period=period)


def explanation(post: Post) -> str | None:
    period = post.period_kind if post.period_kind and post.period_kind != "days" else "period"
    return post.reason and explain(post.reason, post.detail, period)


def no_such_range(error: InputError) -> Obstacle:
    return Obstacle("no_such_range", f"Its tags cannot be compared: {escape(str(error))}.")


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
    def home(self) -> str | None:
        """The repository whose changes its texts cite by number alone."""
        return self.repo.name if self.repo else None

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
        place, medium = self.place, self.post.medium
        return bool(place and medium and (place.archived or not is_on(place, medium)))

    @property
    def thread(self) -> Thread:
        """Of one that is posted."""
        assert self.post.thread
        return self.post.thread

    def board(self, session: Session) -> Board:
        assert self.place and self.post.medium
        return session.board(self.place, self.post.medium)

    async def fetch(self, session: Session) -> Thread:
        """Raises Gone."""
        return await self.board(session).fetch(self.thread)

    async def is_missing(self, session: Session) -> bool:
        try:
            await self.fetch(session)
        except Gone:
            return True
        return False

    def config(self) -> Config:
        """Raises Obstacle while digests of this subject are paused or off."""
        post, config = self.post, self.installed.config(self.repo)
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
            raise Obstacle("private", PRIVATE_DRAFTS if self.installed.drafts else None)
        return config

    def most_texts(self, written: Contents) -> int:
        """The post, and the comments in which its lists go on. An upgrade adds none to those that are there."""
        if self.post.predates_upgrade:
            return bool(self.post.node_id) + len(written.comments)
        return 1 + MOST_COMMENTS

    def writable_place(self) -> tuple[Repo, Medium]:
        """Raises Obstacle."""
        if not self.post.node_id:
            self._require_wanted()
        place = self.place
        medium = self.post.medium if self.post.node_id else self.config().post_as
        assert place and medium
        if self.post.is_draft and not (self.post.node_id or is_on(place, medium)):
            medium = other(medium)
        if place.archived:
            raise Obstacle("archived")
        if not is_on(place, medium):
            raise Obstacle("unpostable", _turned_off(place, medium, is_hub=not self.repo))
        return place, medium

    def _require_wanted(self) -> None:
        post = self.post
        installed, defaults = self.installed, self.installed.defaults
        if not self.most_texts(Contents()):
            raise Obstacle("predates_upgrade")
        if post.reason == "not_busiest" and not (installed.installation.config or (self.repo and self.repo.config)):
            raise Obstacle("not_busiest")
        if not self.destination:
            raise Obstacle("no_hub", hub_problem(installed))
        if post.person and post.repository_id and defaults.hub and not post.asked_for:
            raise Obstacle("goes_to_hub")
        if post.is_draft and not defaults.drafts:
            raise Obstacle("no_drafts")
        if post.is_draft and (problem := drafts_problem(installed)):
            raise Obstacle("misconfigured", problem)
        if defaults.drafts and not (post.is_draft or post.asked_for):
            raise Obstacle("awaits_publish")


def locate(connection: Connection, key: str) -> Target | None:
    post = posts.get(connection, key)
    installed = post and load_installation_config(connection, post.installation_id)
    return target_of(connection, installed, post) if post and installed else None


def found_target(connection: Connection, installed: InstallationConfig, place: Repo, key: str) -> Target | None:
    """For a digest that was found on GitHub by its marker."""
    post = posts.unsaved(key, installed.id, installed.installation.account_id, place.id)
    return target_of(connection, installed, post) if post else None


def target_of(connection: Connection, installed: InstallationConfig, post: Post) -> Target:
    ours = repositories.of_installation(connection, installed.id, [post.repository_id or 0, post.place_id or 0])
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
    return scope.is_only_of(preferences.people_opted_out(connection, installed.id))


def is_on(repo: Facts, medium: Medium) -> bool:
    return repo.has_issues if medium == "issue" else repo.has_discussions


def other(medium: Medium) -> Medium:
    return "discussion" if medium == "issue" else "issue"


def can_hold_posts(repo: Repo) -> bool:
    return not repo.archived and (repo.has_issues or repo.has_discussions)


def _turned_off(place: Repo, medium: Medium, *, is_hub: bool) -> str:
    """A hub's own digest.yml has no say in how the organisation's digests are posted."""
    defaults = code(f"{place.owner}/.github")
    where = f"in the `digest.yml` of {defaults}" if is_hub else "or `enabled: false` in `.github/digest.yml`"
    return (
        f"{medium.capitalize()}s are off in {code(place.name)}, so digests cannot be posted there. Turn them on under "
        f"Settings → General → Features, or set `post_as: {other(medium)}` {where}."
    )


def no_category(place: Repo, category: str, existing: Collection[str]) -> str:
    choice = f", or set `category` in `digest.yml` to one that exists: {', '.join(map(code, existing))}"
    return (
        f"{code(place.name)} has no discussion category {code(category)}, so digests cannot be posted there. "
        f"Create it{choice if existing else ''}."
    )


def drafts_problem(installed: InstallationConfig) -> str | None:
    if not installed.drafts:
        return _missing("drafts", installed.defaults.drafts or "")
    if installed.drafts.visibility != "private":
        return "The `drafts` repository is not private. Make it private, or name another in `digest.yml`."
    if not can_hold_posts(installed.drafts):
        return "The `drafts` repository is archived or has issues off. Change that, or name another in `digest.yml`."
    return None


def hub_problem(installed: InstallationConfig) -> str | None:
    return _missing("hub", installed.defaults.hub) if installed.defaults.hub and not installed.hub else None


PRIVATE_DRAFTS = (
    "Digests of private repositories are waiting, because their drafts would show private work in another repository. "
    "Add `include_private: true` to the organisation's `digest.yml`, or remove `drafts`."
)


def _missing(key: str, name: str) -> str:
    return (
        f"The organisation's `digest.yml` has {code(f'{key}: {name}')}, but the app is not installed on a repository "
        "of that name. Add the repository to the installation, or correct the name."
    )


async def clear(session: Session, audience: Audience, sources: Collection[Repo]) -> None:
    """A change of visibility may not have reached us yet, so GitHub is asked. Raises Outdated."""
    if not all(map(audience.may_see, sources)):
        raise PermissionError("a text draws on a repository that its readers may not see")
    if not await confirm(session, [*filter(None, audience.places), *sources]):
        raise Outdated
