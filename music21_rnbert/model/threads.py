"""Share a small network's work among the cores, without torch's own threads.

Those wait for each other at the end of every operation, so if another program takes a core they
are many times slower than one thread. Each of ours does whole windows, and waits for nobody.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from threading import Barrier, Lock, Thread, local
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

_own = local()  # `count` is set in our threads alone
_setting = Lock()


def thread_count() -> int:
    """As many as torch would use for the caller."""
    with _setting:
        return getattr(_own, "count", None) or torch.get_num_threads()


def side_by_side(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`map`, in threads that each run torch on one core. `function` may call this in its turn."""
    count, is_ours = thread_count(), hasattr(_own, "count")
    futures: dict[int, Future[Result]] = {}
    with suppress(RuntimeError):  # no thread can start, as when Python is ending
        for index in range(is_ours, len(items)) if count > 1 else ():
            futures[index] = _pool(count).submit(function, items[index])
    try:
        # One of ours takes back whatever has not begun, or all might wait and none work.
        done = {
            index: function(item)
            for index, item in enumerate(items)
            if index not in futures or (is_ours and futures[index].cancel())
        }
        return [done[i] if i in done else futures[i].result() for i in range(len(items))]
    finally:
        for future in futures.values():
            future.cancel()


@cache
def _pool(count: int) -> ThreadPoolExecutor:
    """All its threads start now: one that started later would change the default for a moment."""
    pool, ready = ThreadPoolExecutor(count, "rnbert", _use_one_core, (count,)), Barrier(count)
    try:
        for started in [pool.submit(ready.wait) for _ in range(count)]:
            started.result()
    finally:
        ready.abort()
    return pool


def _use_one_core(count: int) -> None:
    """The setting is this thread's, but also the default for new ones, which another puts back."""
    _own.count = count
    with _setting:
        restoring = Thread(target=torch.set_num_threads, args=(torch.get_num_threads(),))
        torch.set_num_threads(1)
        restoring.start()
        restoring.join()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child has none of the threads
