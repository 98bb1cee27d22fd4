"""How many threads to use, and an ordered map over them."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(threads: int | None) -> int:
    """The number of threads to use. None means all cores that this process may use.

    Snakemake and joblib grant fewer through OMP_NUM_THREADS.
    """
    if threads is not None:
        return threads
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    granted = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(granted))) if granted.isdecimal() else cores


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item], threads: int | None) -> list[Result]:
    """The function's result for each item, in order. After an error, items that have not begun are dropped."""
    count = thread_count(threads)
    if count == 1:
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(count)
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)
