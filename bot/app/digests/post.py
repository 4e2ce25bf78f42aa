"""A digest as the text of its post, with what the server must know to deliver it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from bot.analysis.digest import Digest, Entry
from bot.app.digests.inputs import DigestInputs
from bot.app.digests.make import MadeDigest, make_digest, why_no_model
from bot.app.runtime import Runtime
from bot.app.target import Obstacle, Target
from bot.channels import markers
from bot.config.settings import Settings
from bot.domain.change import Person
from bot.domain.scope import Scope
from bot.render.digest_markdown import Extras, digest_pages
from bot.render.links import Links
from bot.render.markdown_escaping import code
from bot.store import jobs, posts, preferences
from bot.store.rows import Contents, Repo, StoredEdition
from bot.writing.spans import some_of

LIMIT = 65_536 - markers.ROOM
DRAFT_PREFIX = "Draft: "


@dataclass(frozen=True)
class Composition:
    title: str
    pages: list[str]
    """The post's body, then the comments in which its lists go on."""
    mention: str | None
    shown: dict[str, str]
    """As `Contents.changes`."""
    links: dict[str, str]
    """When it is written afresh, a link in Markdown to each change that is not hidden, by the ids of `shown`."""
    person: Person | None
    sources: dict[int, Repo]
    visible: list[int]
    """The repositories that were looked at, with or without work in them."""
    changes: int
    hides_changes: bool
    has_guidance: bool
    awaited: StoredEdition | None
    before: Contents
    """Without its changes, of which a roll-up has 100,000."""

    @property
    def fingerprint(self) -> str:
        """While it stays the same, GitHub need not be asked anything."""
        return markers.checksum(f"{self.title}\n{''.join(self.pages)}")

    @property
    def contents(self) -> Contents:
        body, *comments = map(markers.checksum, self.pages)
        return Contents(markers.checksum(self.title), body, self.shown, comments)


async def compose(runtime: Runtime, target: Target, *, leaking: bool = False, afresh: bool = False) -> Composition:
    """Raises Obstacle."""
    slug = await runtime.identity.slug() if runtime.is_app else None
    if runtime.pool and target.post.scope == "organization" and not runtime.urgent:
        await runtime.pool.shrink()
    return await runtime.build(composed, runtime.settings, target, slug, leaking, afresh)


def made_for(connection: Connection, settings: Settings, target: Target) -> MadeDigest:
    """Raises Obstacle."""
    return make_digest(connection, settings, target.id, target.audience, target.config())


def title_of_post(target: Target, digest: Digest) -> str:
    return f"{DRAFT_PREFIX if target.post.is_draft else ''}{digest.title}"


def composed(
    connection: Connection, settings: Settings, target: Target, slug: str | None, leaking: bool, afresh: bool
) -> Composition:
    """Raises Obstacle."""
    made, before = made_for(connection, settings, target), posts.contents(connection, target.post.key)
    digest, inputs = made.digest, made.inputs
    _require_whole(connection, target, made, before, leaking=leaking, afresh=afresh)
    extras, link = _extras(connection, settings, target, made, slug), inputs.linker(target.repo)
    most, entries = max(target.most_texts(before) - 1, 0), digest.by_id.values()
    return Composition(
        title_of_post(target, digest),
        digest_pages(digest, made.narrative, style=made.brief.style, extras=extras, limit=LIMIT, most_comments=most),
        extras.mention,
        {inputs.stored_id(entry.id): _how_shown(entry) for entry in entries},
        {inputs.stored_id(entry.id): link(entry.change) for entry in entries if afresh and not entry.hidden},
        digest.scope.person,
        inputs.sources,
        list(inputs.work.repos),
        digest.totals.changes,
        bool(inputs.corrections.hidden) or any(entry.hidden for entry in digest.entries),
        bool(preferences.chosen(connection, target.installed.id, str(target.id)).get("guidance")),
        made.awaited,
        replace(before, changes={}),
    )


def _require_whole(
    connection: Connection, target: Target, made: MadeDigest, before: Contents, *, leaking: bool, afresh: bool
) -> None:
    """A roll-up that cannot wait says what it lacks."""
    inputs, can_wait = made.inputs, not (leaking or afresh)
    require_read(connection, target, inputs.unread if target.repo or can_wait else ())
    paused = {repo.id for repo in inputs.paused if can_wait}
    if paused and not paused.isdisjoint(map(Contents.repository_of, before.changes)):
        raise Obstacle("invalid_member_config")
    # With all its work taken out, a post would still name its subject.
    if made.digest.is_quiet and (leaking or not before.text):
        raise Obstacle("quiet")
    require_enough(target, made.digest.totals.changes)


def require_read(connection: Connection, target: Target, unread: Sequence[Repo]) -> None:
    """A roll-up does not wait for a repository whose reading keeps failing."""
    stuck = jobs.set_aside_targets(connection, target.installed.id, "sync", "backfill") if unread else set()
    if any(target.repo or str(repo.id) not in stuck for repo in unread):
        raise Obstacle("reading")


def require_enough(target: Target, changes: int) -> None:
    """A digest of reviews alone counts no change of its own."""
    if max(changes, 1) < target.config().min_changes and not (target.post.node_id or target.post.asked_for):
        raise Obstacle("too_few")


def _extras(connection: Connection, settings: Settings, target: Target, made: MadeDigest, slug: str | None) -> Extras:
    banners = list(_banners(connection, target, made.inputs))
    if lack := why_no_model(settings, made.inputs.sources.values()):
        keys = made.brief.keys_needing_a_model
        banners += [f"`{key}` in `digest.yml` needs a language model, and {lack}." for key in keys]
    mention = _subscriber(connection, target, made.digest.scope)
    extras = Extras(home=target.home, mention=mention, banners=tuple(banners), app_slug=slug)
    links_to_notes = made.digest.is_roll_up and (made.digest.security or made.digest.upgrade_notes)
    has_links = target.id.scope == "organization" or links_to_notes
    return _with_other_posts(connection, target, made.inputs, extras) if has_links else extras


def _how_shown(entry: Entry) -> str:
    author = entry.author and entry.author.key
    return markers.checksum(repr((entry.title, entry.kind, author, entry.hidden, entry.is_delivered)))


def _subscriber(connection: Connection, target: Target, scope: Scope) -> str | None:
    """A subscription is for future digests: adding a mention to an old one would notify too."""
    if not scope.person or target.post.is_draft:
        return None
    chosen = preferences.chosen(connection, target.installed.id, scope.person.key, before=target.post.planned_at)
    return scope.person.login if chosen.get("subscribed") else None


def _banners(connection: Connection, target: Target, inputs: DigestInputs) -> Iterator[str]:
    if target.post.is_draft:
        final = posts.get(connection, str(target.id))
        if final and final.state == "posted" and final.url:
            yield f"**This draft has been [published]({Links([]).post(final.url)}).**"
        else:
            yield "**This is a draft.** Correct it with commands, then comment `/digest publish`."
    for repos, why in ((inputs.unread, "history not read yet"), (inputs.paused, "invalid `digest.yml`")):
        if repos:
            yield f"**Not included** ({why}): {some_of([code(repo.name) for repo in repos])}."


def _with_other_posts(connection: Connection, target: Target, inputs: DigestInputs, extras: Extras) -> Extras:
    repos: Mapping[int | None, str] = {repo.id: repo.name for repo in inputs.work.repos.values()}
    hub = target.destination if target.post.is_draft else target.place
    by_repository, by_person = {}, {}
    for post in posts.of_installation(connection, target.installed.id, [target.id.period]):
        if post.state != "posted" or post.is_draft or not post.url:
            continue
        if post.scope == "repository" and post.repository_id in repos:
            by_repository[repos[post.repository_id]] = post.url
        elif post.person and not post.repository_id and hub and post.place_id == hub.id:
            by_person[post.person] = post.url
    return replace(extras, repository_posts=by_repository, contributor_posts=by_person)
