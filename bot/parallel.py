"""Work in child processes, which spreads a command over the machine's cores."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import msgspec

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
WORKERS = min(os.cpu_count() or 1, 4)
_FIRST, _WORTH_FORKING, _SMALLEST_BATCH, _BATCHES = 10, 200, 25, 32 * WORKERS
_LOOK_FOR_PARENT = 0.5
_inherited: list[Callable[[int], bytes]] = []


def in_processes(
    function: Callable[[Sequence[_Item]], Sequence[_Result]], items: Sequence[_Item], result: Any
) -> Iterator[_Result]:
    """Gives the function some of the items at a time. `result` is the type of what it returns for each.

    The processes are forks, which have the items without a copy. Forking is safe only on Linux and without threads.
    """
    # The first few also load the models and templates, once for all.
    yield from function(items[:_FIRST])
    if len(items) < _WORTH_FORKING or WORKERS == 1 or sys.platform != "linux" or threading.active_count() > 1:
        yield from function(items[_FIRST:])
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    size = max(len(items) // _BATCHES, _SMALLEST_BATCH)
    batches = [items[start : start + size] for start in range(_FIRST, len(items), size)]
    gc.freeze()  # A collection in a fork would make it copy every page.
    setup = lambda at: msgspec.msgpack.encode(function(batches[at])), os.getpid()
    pool = ProcessPoolExecutor(WORKERS - 1, get_context("fork"), _begin, setup)
    try:
        # The forks begin at the end, and this process takes what they have not yet begun.
        futures = [pool.submit(_run, at) for at in reversed(range(len(batches)))]
        for batch, future in zip(batches, reversed(futures), strict=True):
            yield from (
                function(batch) if future.cancel() else msgspec.msgpack.decode(future.result(), type=list[result])
            )
    finally:
        pool.shutdown(cancel_futures=True)


def depend_on(parent: int) -> None:
    """The parent decides what Ctrl+C stops. After `kill -9` of the parent, nothing else would stop this process."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_LOOK_FOR_PARENT)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _begin(batch: Callable[[int], bytes], parent: int) -> None:
    depend_on(parent)
    _inherited.append(batch)


def _run(at: int) -> bytes:
    return _inherited[0](at)
