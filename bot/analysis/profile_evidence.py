"""Which changes bear on one person's profile, so that the lines of the others need not be counted."""

from collections import Counter
from collections.abc import Mapping
from datetime import timedelta, tzinfo

from bot.analysis.classify.file_roles import PATCHES, role
from bot.analysis.credit import credit
from bot.analysis.group.reverts import LOOK_BACK, Backports, Reverts, says_revert
from bot.analysis.group.themes import may_be_an_account
from bot.config.digest_yml import Config
from bot.domain.change import Change, Person
from bot.domain.facts import Footprint
from bot.domain.period import Month
from bot.history.release_notes import is_changelog

LARGEST_FOCUS = 20
"""A sweep through more files is work on none of them."""
_LONGEST_MONTH = timedelta(days=32)
_LONGEST_PUSH = timedelta(hours=1)
"""The commits of a rebased pull request count in the month of the last."""


def bearing_on(person: Person, paths: Mapping[Change, Mapping[str, bool]], zone: tzinfo) -> list[set[str]]:
    """The ids of the changes whose releases matter, of those whose lines do, and of colleagues' whose paths do.

    They are given oldest first, each with the paths that it touched and whether that file was there before and after.
    """
    changes, config = list(paths), Config()
    credits = {change: who for change in changes if (who := credit(change, config))}
    own = {each for each, who in credits.items() if person in (who.author, *who.coauthors, *who.reviewers)}
    copies = Backports(changes)
    own |= {each for each in changes if copies.original(each) in own}
    reverts = Reverts(changes, lambda _: Footprint())
    unmatched = {each for each in reverts.claims if says_revert(each.title)} - {*reverts.undoes, *reverts.restores}
    originals = filter(None, (*map(reverts.restores.get, own), *map(copies.original, own)))
    hosts = {each.number for each in own} - {None}
    counted = {*own, *unmatched, *originals, *(each for each in changes if each.part_of in hosts)}
    for at, change in enumerate(changes):
        if change in unmatched:  # a revert in its author's own words is known by its lines
            counted.update(each for each in changes[max(0, at - LOOK_BACK) : at] if paths[each].keys() & paths[change])
    told = {*counted, *reverts.claims, *reverts.events}

    def places(change: Change) -> set[tuple[str, Month]]:
        months = {Month.of(change.landed_at + wait, zone) for wait in (timedelta(), _LONGEST_PUSH)}
        return {(path, month) for path in paths[change] if role(path) == "code" for month in months}

    worked_on = {place for each in own if credits[each].author == person for place in places(each)}
    times = [each.landed_at for each in own]
    span = (min(times) - _LONGEST_MONTH, max(times) + _LONGEST_MONTH) if own else None
    near = {each for each in changes if not (credits[each].automated or worked_on.isdisjoint(places(each)))}
    pieces = Counter(number for each in changes for number in (each.number, each.part_of) if number)
    for change, own_paths in paths.items():
        has_news = span and span[0] <= change.landed_at <= span[1] and any(map(is_changelog, own_paths))
        is_piece = change.part_of or pieces[change.number or 0] > 1
        if (
            has_news
            or any(map(may_be_an_account, own_paths))
            or (change in near and (is_piece or _needs_lines(own_paths)))
        ):
            counted.add(change)
    return [{each.id for each in found} for found in (told, counted, near - counted)]


def _needs_lines(paths: Mapping[str, bool]) -> bool:
    """Only they tell a renamed file from a new one, and bulk from what a person wrote."""
    may_rename = sum(not stays for stays in paths.values()) > 1
    return may_rename or len(paths) > LARGEST_FOCUS or any(path.endswith(PATCHES) for path in paths)
