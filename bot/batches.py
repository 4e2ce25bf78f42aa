"""Cutting a list into runs of a bounded size."""

from collections.abc import Callable, Iterable
from typing import TypeVar

_Item = TypeVar("_Item")


def batches(items: Iterable[_Item], size_of: Callable[[_Item], int], limit: int) -> list[list[_Item]]:
    """In order. There is always a first batch, which is empty if no first item fits."""
    found, used = [list[_Item]()], 0
    for item in items:
        if (used := used + size_of(item)) > limit:
            found.append([])
            used = size_of(item)
        found[-1].append(item)
    return found
