"""Work that landed twice: one commit in several repositories, and backports."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from bot.domain.change import Change
from bot.text.titles import read_title, spelling

_PICKED = re.compile(r"cherry.picked from commit ([0-9a-f]{7,40})")
_BACKPORT = re.compile(
    r"(?:back-?port|cherry.pick)\w*\W{0,3}(?:of |from )?(?:PR |pull request )?(?:#|\S+/pull/)(\d{1,9})", re.I
)
_CAME_BACK = re.compile(
    r"^\W{0,2}(?:This is an? (?:automatic )?)?backport of (?:PR |pull request )?#(\d{1,9})", re.I | re.M
)
_NUMBER_IN_TITLE = re.compile(r"\((?:#|GH-)(\d{1,9})\)")


def once_each(changes: Iterable[Change], last_numbers: Mapping[str, int]) -> list[Change]:
    """Keeps each shared commit in the repository where its pull request was most likely merged.

    A repository that began as a copy numbers its own pull requests from 1, so its newest is below the inherited ones.
    """

    def claim(change: Change) -> tuple[bool, bool, str]:
        inherited = (change.number or 0) > last_numbers[change.repository]
        return change.number is None, inherited, change.repository.casefold()

    listed = list(changes)
    owners: dict[str, Change] = {}
    for change in listed:
        owners[change.sha] = min(owners.get(change.sha, change), change, key=claim)
    return [change for change in listed if not change.sha or owners[change.sha].repository == change.repository]


class Backports:
    """Finds the original of a change that landed on a release branch, or came back from one."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self._changes = changes

    def original(self, change: Change) -> Change | None:
        if change.problem:
            return None
        claims = change.facts.copied_from if change.facts else copy_claims(change)
        named = (self._originals.get(key) for key in (*claims, *(_title_key(change) if change.branch else ())))
        earlier = (each for each in named if each and (change.branch or each.landed_at <= change.landed_at))
        return next((each for each in earlier if each is not change), None)

    @cached_property
    def _originals(self) -> dict[str, Change]:
        readable = (change for change in self._changes if change.branch is None and not change.problem)
        return {key: change for change in readable for key in _names(change)}


def _names(change: Change) -> Iterator[str]:
    yield f"#{change.number}"
    yield from (f"@{sha[:7]}" for sha in (change.sha, *(commit.sha for commit in change.branch_commits)))
    yield from _title_key(change)


def copy_claims(change: Change) -> tuple[str, ...]:
    """On the default branch, only the statement of a backport that was merged back counts."""
    text = f"{change.title}\n{change.body[:2000]}"
    if change.branch is None:
        return tuple(f"#{number}" for number in _CAME_BACK.findall(text))
    numbers = _BACKPORT.findall(text) + _NUMBER_IN_TITLE.findall(change.title)
    return *(f"#{number}" for number in numbers), *(f"@{sha[:7]}" for sha in _PICKED.findall(text))


def _title_key(change: Change) -> Iterator[str]:
    title = read_title(re.sub(r"[(\[](?:backport|cherry.pick)[^)\]]{0,60}[)\]]", "", change.title, flags=re.I))
    if len(title.text.split()) > 2 and not title.says_nothing:
        yield spelling(title.text)
