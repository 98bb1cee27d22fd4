"""Threads claim the shares of a pass one at a time, so that a slow core or a late thread holds nobody up."""

from typing import Any

import numpy as np
from numba import types

from statewise.basics.arrays import Integers
from statewise.kernels.compiling import inlined, kernel
from statewise.kernels.vectors import intrinsic

_CLAIMED, _FINISHED, SUSPECTS, BROKEN_SEAMS, REPEATS = range(5)  # the last three are what came of a pass
_MOST_LOOKS = 200_000  # about half a millisecond; past that, sleeping costs little in comparison


@intrinsic
def _fetch_and_add(typing: Any, counters: Any, index: Any, amount: Any) -> Any:
    """Add to a counter atomically, and return what it was before."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        first = context.make_array(counters)(context, builder, values[0]).data
        return builder.atomic_rmw("add", builder.gep(first, [values[1]]), values[2], "acq_rel")

    return types.int64(counters, types.int64, types.int64), generate


def new_progress() -> Integers:
    """The counters of a pass. Each has its own, so a thread that wakes after its pass finds nothing to claim."""
    return np.zeros(5, np.int64)


@inlined
def claim(progress: Integers) -> Any:
    """The number of the next share, which no other thread gets. It may lie past the last one."""
    return _fetch_and_add(progress, _CLAIMED, 1)


@inlined
def finish(progress: Integers) -> Any:
    """Count one more task as finished. Returns how many had finished before."""
    return _fetch_and_add(progress, _FINISHED, 1)


@inlined
def repeat(progress: Integers) -> None:
    """Begin another pass. Only a thread that works alone may."""
    progress[_CLAIMED] = 0
    progress[_FINISHED] = 0
    progress[REPEATS] += 1


@kernel
def finished_soon(progress: Integers, tasks: int) -> bool:
    """Whether the tasks finish within a short wait. It does not sleep, since waking takes longer than a small share."""
    looks = 0
    while _fetch_and_add(progress, _FINISHED, 0) < tasks and looks < _MOST_LOOKS:
        looks += 1
    return looks < _MOST_LOOKS
