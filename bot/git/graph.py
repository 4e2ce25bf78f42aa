"""A clone's commits, the changes that they landed, and what those added to its changelog."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import starmap

from bot.batches import batches
from bot.config.digest_yml import Config
from bot.domain.change import Change, Person
from bot.domain.period import Month
from bot.domain.repository_reader import Diff, NoText, text_of
from bot.git.cache import checksum
from bot.git.clone import Clone, counted_branches
from bot.git.reader import CloneReader, answer, read_diffs, read_messages
from bot.git.source import Report, Source
from bot.groups import grouped
from bot.history.aliases import Aliases, Mailmap, people_of
from bot.history.changes import identity_of
from bot.history.cherry_picks import names_of_original, picked_from
from bot.history.commit_messages import people_in
from bot.history.commits import YEAR_3000, Commit, Graph, Landing, first_parents, moment, reachable
from bot.history.identities import Identity
from bot.history.landings import find_landings
from bot.history.ledger import Ledger
from bot.history.release_notes import Additions, Described, NotesFinder, at_once, changelog_additions, is_changelog
from bot.history.release_tags import without_aliases
from bot.text.changelogs import find_changelog
from bot.text.fragments import MOST_FILES_OF_ONE_CHANGE, lines_added, notes_files
from bot.text.globs import CODEOWNERS_PLACES

_FIELDS = ("%P", "%ct", "%at", "%an", "%ae", "%s", "%B")
_FOLDERS = ("", "docs", "doc")
_CHANGES_AT_ONCE = 500 // MOST_FILES_OF_ONE_CHANGE
_KeptLanding = tuple[list[str], list[str], tuple[str | None, int, int | None], tuple[int | None, str | None]]


class CloneGraph:
    """All of history: dates do not always rise along a branch, so no date is a safe place to stop."""

    def __init__(self, source: Source, config: Config) -> None:
        self.name, self.url, self.clone, self.config = source.name, source.url, source.clone, config
        self.reader = CloneReader(source)
        self.branches = counted_branches(self.clone, config.branches)
        """Those whose changes count, the first as the default branch."""
        self.head = self.tip
        """The tip of the repository's real default branch."""
        self.releases = without_aliases(answer(self.reader.tags())) if self.branches else []
        self.tips = [*(each.tip for each in self.branches), *(each.sha for each in self.releases)]
        """Where `commits` begin, some of which only releases have."""

    @cached_property
    def commits(self) -> Graph:
        clone, tips = self.clone, list(dict.fromkeys(self.tips))
        return clone.cache.result("commits", dict[str, Commit], lambda: _walk(clone, tips), tips, clone.shallow_commits)

    @cached_property
    def version(self) -> str:
        """A checksum of all that decides its landings."""
        return checksum(self.name, self.branches, self.config.branches, self.clone.shallow_commits)

    @cached_property
    def counted(self) -> Graph:
        shas = reachable(self.commits, [branch.tip for branch in self.branches])
        return {sha: commit for sha, commit in self.commits.items() if sha in shas}

    @cached_property
    def cut_off(self) -> dict[str, Commit]:
        """The commits whose parents a shallow clone lacks."""
        return {sha: self.counted[sha] for sha in self.clone.shallow_commits if sha in self.counted}

    @cached_property
    def landings(self) -> list[Landing]:
        kept = self.clone.cache.result("landings", list[_KeptLanding], self._find_landings, self.version)
        at = self.commits
        return [
            Landing(at[sha], at[via], branch, time, None, number, [at[one] for one in merged], at.get(octopus), *rest)
            for (sha, via, octopus), merged, (branch, time, number), rest in kept
        ]

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.name, self.commits, self.head, self.releases, partial(originals, self.clone))

    @cached_property
    def notes(self) -> NotesFinder:
        inputs = self.name, self.head, self.reader.tags_with_messages, self.clone.objects
        known = self.clone.cache.table("notes", Described, *inputs)
        return NotesFinder(self.reader, self.ledger.packages, self.head or "", at_once, known)

    @property
    def tip(self) -> str | None:
        return self.branches[0].tip if self.branches else None

    def _find_landings(self) -> list[_KeptLanding]:
        owner, globs = self.name.rpartition("/")[0], self.config.branches
        return [
            (
                [each.commit.sha, each.via.sha, each.octopus.sha if each.octopus else ""],
                [commit.sha for commit in each.merged],
                (each.branch, each.time, each.number),
                (each.part_of, each.imported),
            )
            for each in find_landings(self.commits, self.branches, owner=owner, counted=globs, cut_off=self.cut_off)
            if not each.carries
        ]

    @cached_property
    def files(self) -> dict[str, str | NoText]:
        """Those that say how the repository is to be read, by path."""
        places = [(self.tip or "", path) for path in (".mailmap", ".gitattributes", *CODEOWNERS_PLACES)]
        return {path: text for (_, path), text in answer(self.reader.files(places)).items()}


def people_in_all(graphs: Sequence[CloneGraph], config: Config) -> list[dict[Identity, Person]]:
    """Who is who takes all the repositories. It is kept with the first."""
    maps = [f"{text_of(each.files['.mailmap'])}\n{each.clone.file_on_disk('.mailmap') or ''}" for each in graphs]

    def merged() -> list[list[tuple[Identity, Person]]]:
        own = [(each.counted.values(), each.landings, Mailmap(text)) for each, text in zip(graphs, maps, strict=True)]
        return [list(each.items()) for each in people_of(own, Aliases(config.people))]

    inputs = [each.version for each in graphs], maps, config.people
    kept = graphs[0].clone.cache.result("people", list[list[tuple[Identity, Person]]], merged, inputs)
    return list(map(dict, kept))


def originals(clone: Clone, shas: Sequence[str]) -> dict[str, list[str]]:
    known = clone.cache.table("originals", list[str])
    messages = read_messages(clone, [sha for sha in shas if sha not in known])
    known |= {sha: names_of_original(message) for sha, message in messages.items()}
    return {sha: known[sha] for sha in shas}


def _walk(clone: Clone, tips: Sequence[str]) -> dict[str, Commit]:
    layout = "".join(f"%x00{placeholder}" for placeholder in _FIELDS)
    rows = clone.rows(1 + len(_FIELDS), "rev-list", f"--format={layout}%x00", "--stdin", lines=tips) if tips else ()
    identity = cache(identity_of)
    commits = {}
    for header, parents, time, authored, name, email, subject, message in rows:
        sha = header.split()[1]
        commit = Commit(sha, parents.split(), _seconds(time), identity(name, email), subject, _seconds(authored))
        commit.mentions_revert = "evert" in message
        if "picked from" in message:
            commit.picked_from = picked_from(message)
        if "ed-by:" in message.lower():
            commit.coauthors = list(starmap(identity, people_in("co-authored-by", message)))
            commit.reviewers = list(starmap(identity, people_in("reviewed-by", message)))
        commits[sha] = commit
    return commits


def _seconds(text: str) -> int:
    return min(int(text), YEAR_3000) if text.isdigit() else 0


def read_additions(graph: CloneGraph, changes: Iterable[Change], warn: Report) -> dict[Month, Additions]:
    """Of the months in which one of these changes touched the changelog."""
    zone = graph.config.zone
    paths = ((change, file.path) for change in changes for file in change.files)
    touched = grouped(
        (Month.of(change.landed_at, zone), path)
        for change, path in paths
        if path.rpartition("/")[0] in _FOLDERS and is_changelog(path)
    )
    since = min((month.start(zone).timestamp() for month in touched), default=0)
    line = map(graph.commits.__getitem__, first_parents(graph.commits, graph.tip) if touched else ())
    commits = grouped((Month.of(moment(commit.time), zone), commit) for commit in line if commit.time >= since)
    ends = {month: (own[-1].parents, own[0].sha) for month, own in sorted(commits.items()) if month in touched}
    listed = answer(graph.reader.folders((last, folder) for _, last in ends.values() for folder in _FOLDERS))
    added, unreadable = {}, set()
    known = graph.clone.cache.table("additions", Additions, graph.name, graph.releases)
    for month, (parents, last) in ends.items():
        path = find_changelog(f"{each}/{name}".lstrip("/") for each in _FOLDERS for name in listed[last, each] or ())
        if path and path in touched[month] and parents:
            before, after = answer(graph.reader.files([(parents[0], path), (last, path)])).values()
            if (key := checksum(before, after)) not in known:
                known[key] = changelog_additions(before, after, graph.ledger.packages)
            added[month] = known[key]
            unreadable |= {path} if after is NoText.NOT_UTF8 else set()
    for path in sorted(unreadable):
        warn(f"{path} in {graph.name} is not UTF-8, so it is not read")
    return added


def with_own_lines(graph: CloneGraph, changes: Sequence[Change], added: Mapping[Month, Additions]) -> list[Change]:
    written = _written(graph, {change.sha: paths for change in changes if (paths := notes_files(change.files))})

    def described(change: Change) -> Change:
        news = added.get(Month.of(change.landed_at, graph.config.zone), Additions()).news_at(change.landed_at)
        return replace(change, changelog_lines=lines_added(written[change.sha], news))

    return [described(change) if change.sha in written else change for change in changes]


def _written(graph: CloneGraph, wanted: Mapping[str, Sequence[str]]) -> dict[str, dict[str, str]]:
    """The lines that each commit added to its paths."""
    known = graph.clone.cache.table("written", dict[str, str], graph.clone.objects)
    keys = {sha: checksum(sha, paths) for sha, paths in wanted.items()}

    def diffs_of(shas: Sequence[str]) -> dict[str, Diff]:
        paths = sorted({path for sha in shas for path in wanted[sha]})
        return read_diffs(graph.clone, {sha: graph.commits[sha].parents for sha in shas}, paths)

    for batch in batches([sha for sha in wanted if keys[sha] not in known], lambda _: 1, _CHANGES_AT_ONCE):
        for sha, diff in diffs_of(batch).items():
            # Git stops at a file that a partial clone lacks, which only another commit may have wanted.
            whole = diff if diff.keys() >= {*wanted[sha]} else diffs_of([sha])[sha]
            known[keys[sha]] = {path: _added(hunks) for path, hunks in whole.items() if path in wanted[sha]}
    return {sha: known[key] for sha, key in keys.items()}


def _added(hunks: str) -> str:
    return "".join(f"{line[1:]}\n" for line in hunks.split("\n") if line.startswith("+"))
