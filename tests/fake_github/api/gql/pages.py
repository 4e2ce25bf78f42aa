"""Connections."""

from base64 import b64decode, b64encode
from bisect import bisect_left, bisect_right

from tests.fake_github.refusal import Refusal


def connection(items, *, first=None, last=None, after=None, before=None, key=None, total=None):
    """A page of `items`. With a `key` that they are sorted by, cursors hold keys, so an item that moves is missed."""
    positions, place = range(len(items)), (lambda index: key(items[index])) if key else (lambda index: (index,))
    start = bisect_right(positions, _decode(after), key=place) if after else 0
    end = bisect_left(positions, _decode(before), key=place) if before else len(items)
    start, end = (max(start, end - last), end) if last else (start, min(end, start + (first or 0)))
    return {
        "totalCount": len(items) if total is None else total,
        "nodes": items[start:end],
        "pageInfo": {
            "hasNextPage": end < len(items),
            "hasPreviousPage": start > 0,
            "startCursor": _encode(place(start)) if start < end else None,
            "endCursor": _encode(place(end - 1)) if start < end else None,
        },
    }


def ordering(order_by, default_direction="ASC"):
    """The sort key for an `orderBy` argument."""
    order_by = order_by or {"field": "CREATED_AT", "direction": default_direction}
    attribute, sign = order_by["field"].lower(), -1 if order_by["direction"] == "DESC" else 1
    return lambda item: (sign * int(getattr(item, attribute).timestamp()), sign * item.id)


def _encode(key):
    return b64encode(" ".join(map(str, key)).encode()).decode()


def _decode(cursor):
    try:
        return tuple(map(int, b64decode(cursor, validate=True).split()))
    except ValueError:
        message = f"`{cursor}` does not appear to be a valid cursor."
        raise Refusal(422, message, kind="INVALID_CURSOR_ARGUMENTS") from None
