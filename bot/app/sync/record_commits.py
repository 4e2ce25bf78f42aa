"""Reading a repository's commits into the store: its default branch, and the others that digest.yml counts."""

from collections.abc import Collection
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from bot.app.sync.recording import Recording
from bot.github.commits import UNREAD, Ancestry, Walk, Walker, to_landed
from bot.github.errors import Wait
from bot.github.releases import to_ancestor
from bot.github.repository_facts import read_branches
from bot.history.commits import Branch
from bot.store import commits, releases, repositories
from bot.store.changes import Touched
from bot.store.repositories import Reading


class CommitRecorder:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._repo = recording.repo
        self._ancestry = Ancestry(recording.client, self._repo.node_id, self._repo.id)

    async def catch_up(self, head: str, floor: datetime, recheck_since: datetime | None) -> None:
        reading = await self._recording.reading()
        if head == reading.head and not recheck_since:
            return
        walker = self._walker(reading)
        walk = await walker.news(head, floor, partial(self._known, None), recheck_since or UNREAD)
        if reading.head in walk.reached:
            await self._save(reading, walk, head=head)
        else:
            walk = await walker.back_to([head], floor)
            await self._save(reading, walk, rewritten=True, head=head, frontier=_stored(walk.frontier))

    async def read_back(self, since: datetime) -> None:
        reading = await self._recording.reading()
        await self._read_other_branches(reading)
        frontier = reading.frontier or {}
        if any(datetime.fromisoformat(time) >= since for time in frontier.values()):
            walk = await self._walker(reading).back_to(frontier, since)
            await self._save(reading, walk, confirms_since=since, frontier=_stored(walk.frontier))

    async def read_apart(self, branch: Branch, since: datetime) -> None:
        """Once, a line of commits that does not count, such as the one that a maintenance release is tagged on."""
        reading = await self._recording.reading()
        walk = await self._walker(reading).other_branch(branch, reading.head or branch.tip, since, None)
        await self._save(reading, walk, branch=branch.name)

    async def _read_other_branches(self, reading: Reading) -> None:
        """Each at once as far back as is wanted, and from then on only its news."""
        globs = self._recording.config.branches
        since = self._repo.wanted_since
        if not globs or not reading.head:
            return
        before = reading.other_branches
        is_read = before is not None and datetime.fromisoformat(before["since"]) <= since
        tips = dict(before["tips"]) if before and is_read else {}
        walker = self._walker(reading)
        for branch in await read_branches(self._recording.client, self._repo.node_id, globs, since):
            if branch.name == reading.default_branch or tips.get(branch.name) == branch.tip:
                continue
            known = partial(self._known, branch.name) if branch.name in tips else None
            walk = await walker.other_branch(branch, reading.head, since, known)
            if rewritten := branch.name in tips and tips[branch.name] not in walk.reached:
                walk = await walker.other_branch(branch, reading.head, since, None)
            await self._save(reading, walk, rewritten=rewritten, branch=branch.name)
            tips[branch.name] = branch.tip
        if (read := {"since": since.isoformat(), "tips": tips}) != before:
            await self._recording.deployment.db.write(repositories.change_reading, self._repo.id, other_branches=read)

    async def _save(
        self,
        began: Reading,
        walk: Walk,
        *,
        rewritten: bool = False,
        branch: str | None = None,
        confirms_since: datetime | None = None,
        **progress: object,
    ) -> None:
        repo = self._repo
        authors, aliases = await self._recording.authors(), await self._recording.aliases()
        line = await to_landed(self._ancestry, repo.name, walk.landings, authors, aliases)
        fetched = self._ancestry.nodes

        def save(connection: Connection, touched: Touched) -> None:
            # A command reads without the repository's lock, so that it need not wait for older history.
            current = repositories.reading(connection, repo.id, lock=True)
            if any(getattr(current, name) != getattr(began, name) for name in ("rules", *progress)):
                raise Wait(0, share=True)
            heirs = commits.drop_rewritten(connection, repo.id, branch, line, touched) if rewritten else {}
            commits.save(connection, repo, line, heirs, touched)
            releases.extend_graph(connection, repo.id, {sha: to_ancestor(node) for sha, node in fetched.items()})
            if confirms_since:
                commits.drop_unconfirmed(connection, repo.id, confirms_since, touched)
            if progress:
                repositories.change_reading(connection, repo.id, **progress)

        await self._recording.record(save)

    async def _known(self, branch: str | None, shas: Collection[str]) -> set[str]:
        return await self._recording.deployment.db.read(commits.known, self._repo.id, branch, shas)

    def _walker(self, reading: Reading) -> Walker:
        owner = self._repo.name.partition("/")[0]
        return Walker(self._ancestry, owner, reading.default_branch or "", self._recording.config.branches)


def _stored(frontier: dict[str, datetime]) -> dict[str, str]:
    return {sha: time.isoformat() for sha, time in frontier.items()}
