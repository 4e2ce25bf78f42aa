"""From the store to the text of one post."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sqlalchemy import Connection

from bot.analysis.digest import Digest, Entry, Totals
from bot.app.digest_inputs import Material, for_digest
from bot.app.publish.destination import Target
from bot.app.publish.reasons import Obstacle
from bot.app.publish.writer_choice import why_no_model
from bot.app.runtime import Runtime, Sealed
from bot.channels import markers
from bot.config.digest_yml import Config
from bot.config.settings import Settings
from bot.domain.scope import Scope
from bot.github.auth import App
from bot.render.digest_markdown import MOST_COMMENTS, Extras, digest_pages
from bot.render.links import Links
from bot.render.markdown_escaping import code
from bot.store import changes, jobs, people, posts, preferences
from bot.store.posts import Checksums, Contents
from bot.store.repositories import Repo
from bot.writing.brief import Brief
from bot.writing.builtin import outline
from bot.writing.llm.evidence import evidence_checksum
from bot.writing.narrative import Narrative

LIMIT = 65_536 - markers.ROOM
DRAFT_PREFIX = "Draft: "
_NAMED = 5


@dataclass(frozen=True)
class Gathered:
    """What a post is made from. It is used within the transaction that read it."""

    material: Material
    scope: Scope
    target: Target
    brief: Brief
    has_model: bool
    """Whether one is configured, and may see this work."""
    extras: Extras
    is_waiting: bool
    before: Contents
    may_continue: bool

    @cached_property
    def digest(self) -> Digest:
        return self.material.digest(self.scope, self.target.id.period)

    @property
    def title(self) -> str:
        return f"{DRAFT_PREFIX if self.target.post.is_draft else ''}{self.digest.title}"


@dataclass(frozen=True)
class Composition:
    """A post as the built-in writer has it, with what the server must know to deliver it."""

    target: Target
    scope: Scope
    config: Config
    brief: Brief
    extras: Extras
    may_continue: bool
    sources: dict[int, Repo]
    visible: list[int]
    """The repositories that were looked at, with or without work in them."""
    paused: Sequence[Repo]
    is_waiting: bool
    """Whether history that it needs is still being read."""
    before: Contents
    is_quiet: bool
    hides_changes: bool
    totals: Totals
    title: str
    plain: list[str]
    """The post's body, then the comments in which its lists go on."""
    fingerprint: str
    """While it stays the same, neither GitHub nor a model need be asked anything."""
    shown: Checksums
    """As `Contents.changes`."""
    problems: dict[int, dict[str, str | None]]
    """By repository and key, the changes whose error differs from the recorded one."""
    links: dict[str, str]
    """On request, a link in Markdown to each change that is not hidden, under the ids of `shown`."""
    for_model: Sealed[Digest] | None

    def contents(self, pages: Sequence[str]) -> Contents:
        body, *comments = map(markers.checksum, pages)
        return Contents(markers.checksum(self.title), body, self.shown, comments)


async def compose(runtime: Runtime, target: Target, *, urgent: bool = False, with_links: bool = False) -> Composition:
    """Raises Obstacle."""
    commands = isinstance(runtime.identity, App)
    return await runtime.build(composed, runtime.settings, target, commands, with_links, urgent=urgent)


async def pages_of(
    runtime: Runtime, composition: Composition, narrative: Narrative, *, urgent: bool = False
) -> list[str]:
    """For what a model wrote."""
    assert composition.for_model
    how = composition.brief, composition.extras, composition.may_continue
    return await runtime.build(_sealed_pages, composition.for_model, narrative, *how, urgent=urgent)


def composed(
    connection: Connection, settings: Settings, target: Target, commands: bool = True, with_links: bool = False
) -> Composition:
    """Raises Obstacle."""
    gathered = gather(connection, settings, target, commands=commands)
    digest = gathered.digest
    material = gathered.material
    brief = gathered.brief
    plain = _pages(digest, outline.write(digest, brief.style), brief, gathered.extras, gathered.may_continue)
    for_model = f"{brief}{evidence_checksum(digest)}" if gathered.has_model else brief.guidance
    return Composition(
        target=target,
        scope=gathered.scope,
        config=material.config,
        brief=brief,
        extras=gathered.extras,
        may_continue=gathered.may_continue,
        sources=material.sources,
        visible=list(material.work.repos),
        paused=material.paused,
        is_waiting=gathered.is_waiting,
        before=gathered.before,
        is_quiet=digest.is_quiet,
        hides_changes=bool(material.corrections.hidden),
        totals=digest.totals,
        title=gathered.title,
        plain=plain,
        fingerprint=markers.checksum(f"{gathered.title}\n{for_model}\n{''.join(plain)}"),
        shown=Checksums({material.stored_id(id_): _how_shown(entry) for id_, entry in digest.by_id.items()}),
        problems=_new_problems(connection, digest, material),
        links=_links(digest, material, target) if with_links else {},
        for_model=Sealed(digest) if gathered.has_model else None,
    )


def gather(connection: Connection, settings: Settings, target: Target, *, commands: bool = True) -> Gathered:
    """Raises Obstacle. The digest itself is built on first use."""
    config, id_, installation = target.config(), target.id, target.installed.id
    # A digest for a model leaves this process, and its checksum reads every description.
    material = for_digest(
        connection, target.audience, id_, config, settings.github_server_url, with_text=bool(settings.llm_model)
    )
    if not (material.work.repos or material.unread or material.paused):
        raise Obstacle("nothing_visible")
    scope = _scope(connection, target)
    chosen = preferences.chosen(connection, installation, str(id_))
    stuck = jobs.set_aside_targets(connection, installation, "sync", "backfill") if material.unread else set()
    brief = replace(Brief.of(config), style=chosen.get("style") or config.style, guidance=chosen.get("guidance"))
    lack = why_no_model(settings, material.sources.values())
    unfollowed = [f"`{key}` in `digest.yml` needs a language model, and {lack}." for key in brief.keys_needing_a_model]
    extras = Extras(
        home=target.repo.name if target.repo else None,
        mention=_subscriber(connection, target, scope),
        banners=(*_banners(connection, target, material), *(unfollowed if lack else ())),
        commands=commands,
    )
    before = posts.contents(connection, target.post.key)
    return Gathered(
        material,
        scope,
        target,
        brief,
        not lack,
        _with_other_posts(connection, target, material, extras) if id_.scope == "organization" else extras,
        any(target.repo or str(repo.id) not in stuck for repo in material.unread),
        replace(before, changes=Checksums(before.changes)),
        posts.may_continue(connection, target.post.key),
    )


def _pages(digest: Digest, narrative: Narrative, brief: Brief, extras: Extras, may_continue: bool) -> list[str]:
    most = MOST_COMMENTS if may_continue else 0
    return digest_pages(digest, narrative, style=brief.style, extras=extras, limit=LIMIT, most_comments=most)


def _sealed_pages(
    _: Connection, digest: Sealed[Digest], narrative: Narrative, brief: Brief, extras: Extras, may_continue: bool
) -> list[str]:
    return _pages(digest.open(), narrative, brief, extras, may_continue)


def _how_shown(entry: Entry) -> str:
    author = entry.author and entry.author.key
    return markers.checksum(repr((entry.title, entry.kind, author, entry.hidden, entry.is_delivered)))


def _new_problems(connection: Connection, digest: Digest, material: Material) -> dict[int, dict[str, str | None]]:
    """For `status`, which builds no digest."""
    noted = changes.noted_problems(connection, material.work.repos)
    found: defaultdict[int, dict[str, str | None]] = defaultdict(dict)
    for entry in digest.entries:
        repo_id, key = material.work.keys[entry.id]
        if entry.change.problem != noted.get((repo_id, key)):
            found[repo_id][key] = entry.change.problem
    return found


def _links(digest: Digest, material: Material, target: Target) -> dict[str, str]:
    link = material.linker(target.repo)
    return {material.stored_id(id_): link(entry.change) for id_, entry in digest.by_id.items() if not entry.hidden}


def _scope(connection: Connection, target: Target) -> Scope:
    if target.team:
        return target.team
    if not (key := target.post.person):
        return Scope(target.id.scope, target.repo.name if target.repo else target.installed.installation.login)
    person = people.by_keys(connection, target.installed.id, [key]).get(key)
    if not person or not person.login:
        raise Obstacle("erased")
    return Scope("contributor", person.login, person)


def _subscriber(connection: Connection, target: Target, scope: Scope) -> str | None:
    """A subscription is for future digests: adding a mention to an old one would notify too."""
    if not scope.person or target.post.is_draft:
        return None
    chosen = preferences.chosen(connection, target.installed.id, scope.person.key, before=target.post.planned_at)
    return scope.person.login if chosen.get("subscribed") else None


def _banners(connection: Connection, target: Target, material: Material) -> Iterator[str]:
    if target.post.is_draft:
        final = posts.get(connection, str(target.id))
        if final and final.state == "posted" and final.url:
            yield f"**This draft has been [published]({Links([]).post(final.url)}).**"
        else:
            yield "**This is a draft.** Correct it with commands, then comment `/digest publish`."
    for repos, why in ((material.unread, "history not read yet"), (material.paused, "invalid `digest.yml`")):
        if repos:
            more = f" and {len(repos) - _NAMED} more" if len(repos) > _NAMED else ""
            yield f"**Not included** ({why}): {', '.join(code(repo.name) for repo in repos[:_NAMED])}{more}."


def _with_other_posts(connection: Connection, target: Target, material: Material, extras: Extras) -> Extras:
    repos: Mapping[int | None, str] = {repo.id: repo.name for repo in material.work.repos.values()}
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
