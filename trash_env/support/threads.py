"""Running GIL-free kernels on several cores. numba's own thread pool would kill a forked child."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from trash_env.support.settings import count_between

MAX_THREADS = 1024
Result = TypeVar("Result")


def thread_count(threads: object) -> int:
    """The number of threads to use; 0 stands for every core."""
    count = count_between(threads, 0, MAX_THREADS, "threads")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return count or cores or 1


def split_among_threads(work: Callable[[int, int], Result], count: int, threads: int) -> Result:
    """Call `work(start, stop)` on equal parts of range(count), one a thread. Returns the first's result."""
    if threads == 1:
        return work(0, count)
    edges = [count * part // threads for part in range(threads + 1)]
    pool = _pool(os.getpid())
    others = [pool.submit(work, edges[part], edges[part + 1]) for part in range(1, threads)]
    try:
        return work(0, edges[1])
    finally:
        for other in others:
            other.result()


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process, since threads do not survive a fork. It starts them only as they are needed."""
    return ThreadPoolExecutor(MAX_THREADS, f"trash-env-{process}")
