"""Reading one repository's changes into the store. Each step commits, so a reading resumes where it stopped."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property, partial

from bot.app.sync.record_notes import record_changelog_lines, record_release_notes
from bot.app.sync.record_releases import place_changes
from bot.app.sync.recording import Recording
from bot.domain.change import FileChange
from bot.domain.github_records import ListedPull
from bot.github.commits import UNREAD, Ancestry, Walk, Walker, to_landed
from bot.github.errors import Refused, Unavailable, Wait
from bot.github.pulls import PullsRead, read_index, read_pulls
from bot.github.reader import to_ancestor
from bot.github.repository_facts import read_branches, require_reachable
from bot.history.aliases import Aliases
from bot.history.changes import summed
from bot.history.commits import Branch
from bot.store import changes, commits, releases, repositories
from bot.store.changes import pull_key
from bot.store.commits import Writer
from bot.store.rows import Reading

# GitHub's replicas can list a pull request a little after its update time.
_INDEX_OVERLAP = timedelta(minutes=10)
_EVER = datetime.fromisoformat("1970-01-01T00:00Z")


class Recorder(Recording):
    async def catch_up(self, head: str | None, floor: datetime, recheck_since: datetime | None) -> None:
        """List what is new since the last reading, and look again at what landed after `recheck_since`."""
        await self._index_newest(recheck_since)
        if head:
            await self._catch_up_commits(head, floor, recheck_since)

    async def read_back(self, since: datetime, recheck_since: datetime | None = None) -> None:
        """Afterwards, everything listed that landed since then is recorded in full, or noted as a gap."""
        await self._index_older(since)
        await self._read_back_commits(since)
        await self.read_details(since, recheck_since)

    async def read_details(self, since: datetime, recheck_since: datetime | None = None) -> None:
        """Of what is listed already."""
        await self._read_pending_pulls(since)
        await self._read_missing_files(since)
        await record_changelog_lines(self)
        await record_release_notes(self, recheck_since)
        await place_changes(self, since)

    async def read_only(self, pulls: Sequence[ListedPull]) -> None:
        """Without any history. That leaves no way to tell which branch one reached, so each counts."""
        await self.record(Writer.note_pulls, pulls)
        await self._read_pending_pulls(_EVER, counts_every_branch=True)

    async def _index_newest(self, recheck_since: datetime | None) -> None:
        reading, cursor, newest = await self.reading(), None, None
        if not reading.indexed_since:  # the first reading stopped early, and will begin at the top
            return
        stop = min((reading.newest_update or self.repo.wanted_since) - _INDEX_OVERLAP, recheck_since or UNREAD)
        last_seen = reading.newest_update
        if last_seen and self.repo.checked_at and last_seen + _INDEX_OVERLAP < self.repo.checked_at:
            last_seen = None  # that second was long over when it was listed, so no update in it can have been missed
        while True:
            pulls, cursor = await read_index(self.client, self.repo.node_id, cursor)
            if not pulls:
                break
            newest = newest or pulls[0].updated_at
            await self.record(Writer.note_pulls, pulls, last_seen)
            if not cursor or pulls[-1].updated_at < stop:
                break
        if newest and newest != reading.newest_update:
            await self.db.write(repositories.change_reading, self.repo.id, newest_update=newest)

    async def _index_older(self, since: datetime) -> None:
        """Pull requests cannot be ordered by merge time, but none is merged after its last update."""
        reading, pages = await self.reading(), 0
        resumes = reading.index_wanted_since is not None and reading.index_wanted_since <= self.repo.wanted_since
        cursor, indexed = (reading.index_cursor, reading.indexed_since or UNREAD) if resumes else (None, UNREAD)
        while indexed >= since:
            self.client.leave_reserve(self.reserve)
            is_first = not (cursor or reading.newest_update)
            pulls, cursor = await read_index(self.client, self.repo.node_id, cursor)
            indexed, pages = pulls[-1].updated_at if cursor and pulls else _EVER, pages + 1
            newest = {"newest_update": pulls[0].updated_at} if is_first and pulls else {}
            progress = {"index_wanted_since": self.repo.wanted_since, "index_cursor": cursor, "indexed_since": indexed}
            await self.record(Writer.note_pulls, pulls)
            await self.db.write(repositories.change_reading, self.repo.id, **progress, **newest)
        if pages > 1:
            # One that was updated during the walk has jumped ahead of the cursor.
            await self._index_newest(None)

    async def _read_pending_pulls(self, since: datetime, *, counts_every_branch: bool = False) -> None:
        def save(writer: Writer, asked: list[str], read: PullsRead, aliases: Aliases) -> None:
            recorded = writer.rows_of([pull_key(number) for number in read.without_text])
            joined = []
            for listed, change in read.pulls:
                if row := recorded.get(pull_key(listed.number)):
                    change = replace(change, title=row["details"]["title"], body=row["details"]["body"])
                change = replace(change, branch=None) if counts_every_branch else change
                joined.append((listed, aliases.applied(change)))
            writer.save_pulls(joined, self.config.branches)
            writer.clear_pending(set(asked) - read.errors.keys())
            self.save_gaps(writer.connection, asked, read.errors)

        started, most = self.now(), self.session.pulls_at_once
        while node_ids := await self.db.read(changes.pending, self.repo.id, since, started, most):
            self.client.leave_reserve(self.reserve)
            read = await read_pulls(self.client, self.repo.name, node_ids, await self.authors())
            await self.record(save, node_ids, read, await self.aliases())

    async def _read_missing_files(self, since: datetime) -> None:
        def save(writer: Writer, key: str, sha: str, files: Sequence[FileChange], error: str) -> None:
            writer.set_files(key, files)
            self.save_gaps(writer.connection, [sha], {sha: error} if error else {})

        for key, shas in await self.db.read(changes.without_files, self.repo.id, since, self.now()):
            self.client.leave_reserve(self.reserve)
            try:
                files = summed((await self.reader.changed_files(shas)).values())
            except (Unavailable, Refused) as error:
                await require_reachable(self.client, self.repo.name)
                await self.record(save, key, shas[-1], [], f"commit {shas[-1][:7]} counts without its files: {error}")
            else:
                await self.record(save, key, shas[-1], files, "")

    async def _catch_up_commits(self, head: str, floor: datetime, recheck_since: datetime | None) -> None:
        reading = await self.reading()
        if head == reading.head and not recheck_since:
            return
        walker = self._walker(reading)
        walk = await walker.news(head, floor, partial(self._known, None), recheck_since or UNREAD)
        if reading.head in walk.reached:
            await self._save_walk(reading, walk, head=head)
        else:
            walk = await walker.back_to([head], floor)
            await self._save_walk(reading, walk, rewritten=True, head=head, frontier=_stored(walk.frontier))

    async def _read_back_commits(self, since: datetime) -> None:
        reading = await self.reading()
        await self._read_other_branches(reading)
        frontier = reading.frontier or {}
        if any(datetime.fromisoformat(time) >= since for time in frontier.values()):
            walk = await self._walker(reading).back_to(frontier, since)
            await self._save_walk(reading, replace(walk, whole_since=since), frontier=_stored(walk.frontier))

    async def read_apart(self, branch: Branch, since: datetime) -> None:
        """Once, a line of commits that does not count, such as the one that a maintenance release is tagged on."""
        reading = await self.reading()
        walk = await self._walker(reading).other_branch(branch, reading.head or branch.tip, since, None)
        await self._save_walk(reading, walk, branch=branch.name)

    async def _read_other_branches(self, reading: Reading) -> None:
        """Each at once as far back as is wanted, and from then on only its news."""
        globs, since = self.config.branches, self.repo.wanted_since
        if not globs or not reading.head:
            return
        before = reading.other_branches
        is_read = before is not None and datetime.fromisoformat(before["since"]) <= since
        tips = dict(before["tips"]) if before and is_read else {}
        walker = self._walker(reading)
        for branch in await read_branches(self.client, self.repo.node_id, globs, since):
            if branch.name == reading.default_branch or tips.get(branch.name) == branch.tip:
                continue
            known = partial(self._known, branch.name) if branch.name in tips else None
            walk = await walker.other_branch(branch, reading.head, since, known)
            if rewritten := branch.name in tips and tips[branch.name] not in walk.reached:
                walk = await walker.other_branch(branch, reading.head, since, None)
            await self._save_walk(reading, walk, rewritten=rewritten, branch=branch.name)
            tips[branch.name] = branch.tip
        if (read := {"since": since.isoformat(), "tips": tips}) != before:
            await self.db.write(repositories.change_reading, self.repo.id, other_branches=read)

    async def _save_walk(
        self, began: Reading, walk: Walk, rewritten: bool = False, branch: str | None = None, **progress: object
    ) -> None:
        repo = self.repo
        authors, aliases = await self.authors(), await self.aliases()
        line = await to_landed(self._ancestry, repo.name, walk.landings, authors, aliases)
        fetched = self._ancestry.nodes

        def save(writer: Writer) -> None:
            # A command reads without the repository's lock, so that it need not wait for older history.
            current = repositories.reading(writer.connection, repo.id, lock=True)
            if any(getattr(current, name) != getattr(began, name) for name in ("rules", *progress)):
                raise Wait(0, share=True)
            writer.save_line(line, writer.drop_rewritten(branch, line) if rewritten else {})
            releases.extend_graph(writer.connection, repo.id, {sha: to_ancestor(node) for sha, node in fetched.items()})
            if walk.whole_since:
                writer.drop_unconfirmed(walk.whole_since)
            if progress:
                repositories.change_reading(writer.connection, repo.id, **progress)

        await self.record(save)

    async def _known(self, branch: str | None, shas: Collection[str]) -> set[str]:
        return await self.db.read(commits.known, self.repo.id, branch, shas)

    def _walker(self, reading: Reading) -> Walker:
        return Walker(self._ancestry, self.repo.owner, reading.default_branch or "", self.config.branches)

    @cached_property
    def _ancestry(self) -> Ancestry:
        return Ancestry(self.client, self.repo.node_id, self.repo.id)


def _stored(frontier: dict[str, datetime]) -> dict[str, str]:
    return {sha: time.isoformat() for sha, time in frontier.items()}
