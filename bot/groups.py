"""Putting things together: by a key that they share, or by joining some at a time."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import TypeVar

_Key = TypeVar("_Key")
_Item = TypeVar("_Item")


def grouped(pairs: Iterable[tuple[_Key, _Item]]) -> defaultdict[_Key, list[_Item]]:
    """The items under each key, in their order."""
    found = defaultdict(list)
    for key, item in pairs:
        found[key].append(item)
    return found


class Groups(dict[_Item, list[_Item]]):
    """Gives an item's group: itself, and all that it was joined to, directly or through others."""

    def __missing__(self, item: _Item) -> list[_Item]:
        return self.setdefault(item, [item])

    def join(self, items: Iterable[_Item]) -> None:
        for one, other in pairwise(items):
            if self[one] is not self[other]:
                smaller, larger = sorted((self[one], self[other]), key=len)
                larger += smaller
                self.update(dict.fromkeys(smaller, larger))
