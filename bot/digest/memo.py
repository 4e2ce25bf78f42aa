"""Results that are kept for exactly as long as the change or history that they are about."""

import weakref
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

Owner = TypeVar("Owner")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")


def remembered(
    function: Callable[Concatenate[Owner, Arguments], Result],
) -> Callable[Concatenate[Owner, Arguments], Result]:
    """Caches by the identity of the first argument and the value of the rest. A result must not refer to the first."""
    results: dict[int, dict[Hashable, Result]] = {}

    @wraps(function)
    def cached(owner: Owner, /, *arguments: Any, **named: Any) -> Result:
        known = results.get(id(owner))
        if known is None:
            known = results[id(owner)] = {}
            weakref.finalize(owner, results.pop, id(owner), None).atexit = False
        key = (arguments, *named.items())
        if key not in known:
            known[key] = function(owner, *arguments, **named)
        return known[key]

    return cached
