"""Which changes bear on one person's profile, so that the files of the others need not be read."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import timedelta
from itertools import islice
from typing import NamedTuple

from bot.analysis.classify.file_roles import PATCHES, generated_matcher, role
from bot.analysis.credit import credit
from bot.analysis.group.reverts import LOOK_BACK, Backports, Reverts, says_revert
from bot.analysis.group.themes import may_be_an_account, read_accounts
from bot.analysis.timeline import LARGEST_FOCUS
from bot.config.digest_yml import Config
from bot.domain.change import Change, Person
from bot.domain.facts import Footprint
from bot.domain.period import Month
from bot.domain.repository_reader import text_of
from bot.git.graph import CloneGraph
from bot.git.numstat import Paths
from bot.git.reader import answer
from bot.groups import grouped
from bot.history.release_notes import is_changelog

_LONGEST_PUSH = timedelta(hours=1)
"""The commits of a rebased pull request count in the month of the last."""

_PathsOf = Callable[[Collection[Change]], Mapping[Change, Paths]]


class Evidence(NamedTuple):
    told: set[Change]
    """Their work, and what it reverts, copies or is reverted by. These need their lines and releases."""
    counted: set[Change]
    """Colleagues' changes that need their lines."""
    listed: dict[Change, list[str]]
    """Others' changes, of which these paths are enough."""


def bearing_on(person: Person, graph: CloneGraph, changes: Sequence[Change], paths_of: _PathsOf) -> Evidence:
    """The changes are given oldest first."""
    config, zone, copies = Config(), graph.config.zone, Backports(changes)
    pieces = grouped((number, each) for each in changes for number in (each.number, each.part_of) if number)

    def with_pieces(found: set[Change]) -> set[Change]:
        """A pull request's lines add up from its rebased commits, without those of the ones merged into it."""
        return found.union(*(pieces[each.number] for each in found if each.number))

    credits = {change: who for change in changes if (who := credit(change, config))}
    own = {each for each, who in credits.items() if person in (who.author, *who.coauthors, *who.reviewers)}
    own = with_pieces(own | {each for each in changes if copies.original(each) in own})
    told = _with_reverts({*own, *filter(None, map(copies.original, own))}, changes, paths_of)

    def months(change: Change) -> set[Month]:
        return {Month.of(change.landed_at + wait, zone) for wait in (timedelta(), _LONGEST_PUSH)}

    def places(change: Change) -> set[tuple[str, Month]]:
        return {(path, month) for month in months(change) for path in paths[change]}

    active = {month for each in own for month in months(each)}
    paths = paths_of([each for each in changes if not active.isdisjoint(months(each))])
    authored = with_pieces({each for each in own if credits[each].author == person})
    worked_on = {place for each in authored & own for place in places(each) if role(place[0]) == "code"}
    is_generated = generated_matcher(text_of(graph.files[".gitattributes"]))
    counted, listed = set(), {}
    for change in paths.keys() - told:
        is_near = not (credits[change].automated or worked_on.isdisjoint(places(change)))
        is_piece = change.part_of or pieces.get(change.number or 0, [])[1:] or change.imported is not None
        if is_near and (is_piece or _needs_lines(paths[change], is_generated)):
            counted.add(change)
        elif is_near and len(paths[change]) <= LARGEST_FOCUS:
            listed[change] = list(paths[change])
        elif changelogs := list(filter(is_changelog, paths[change])):
            listed[change] = changelogs
    return Evidence(with_pieces(told), with_pieces(counted), listed)


def writing_about(graph: CloneGraph, work: Collection[Change]) -> set[str]:
    """The commits that brought the default branch a page which cites several of these changes."""
    pages = list(filter(may_be_an_account, answer(graph.reader.paths("HEAD"))))
    accounts = answer(read_accounts({graph.name: graph.reader}, {graph.name: pages}))
    numbers = {each.number for each in work}
    citing = [f":(literal){each.path}" for each in accounts if len(each.numbers & numbers) > 1]
    listing = graph.clone.ask("rev-list", "--first-parent", graph.tip or "", "--", *citing) if citing else None
    return set((listing or "").split())


def _with_reverts(work: set[Change], changes: Sequence[Change], paths_of: _PathsOf) -> set[Change]:
    """A revert in its author's own words is known by its lines, beside those of the changes that it may undo."""
    reverts = Reverts(changes, lambda _: Footprint())
    chains = [{original, *events} for original, events in reverts.events.items()]
    told = work.union(*(chain for chain in chains if not chain.isdisjoint(work)))
    unmatched = {each for each in reverts.claims if says_revert(each.title)} - {*reverts.undoes, *reverts.restores}
    windows = {each: changes[max(0, at - LOOK_BACK) : at + 1] for at, each in enumerate(changes) if each in unmatched}
    windows = {revert: window for revert, window in windows.items() if not told.isdisjoint(window)}
    paths = paths_of({each for window in windows.values() for each in window})
    for revert, window in windows.items():
        if not told.isdisjoint(alike := [each for each in window if paths[each].keys() & paths[revert]]):
            told.update(alike, *(reverts.events.get(each, ()) for each in alike))
    return told


def _needs_lines(paths: Paths, is_generated: Callable[[str], bool]) -> bool:
    """Only they tell a renamed file from a new one, and bulk from what a person wrote. A clear sweep needs none."""
    plain = (path for path, is_there in paths.items() if is_there and not path.endswith(PATCHES))
    written = (path for path in plain if role(path) != "data" and not is_generated(path))
    if any(islice(written, LARGEST_FOCUS, None)):
        return False
    return len(paths) > LARGEST_FOCUS or not all(paths.values()) or any(path.endswith(PATCHES) for path in paths)
