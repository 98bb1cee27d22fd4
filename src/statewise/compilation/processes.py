"""Starting and ending the processes that compile. They hand over their work through Numba's cache.

Each is a new interpreter, since `multiprocessing` would run the user's script again, or fork among threads.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any, NamedTuple

from statewise.basics.threads import thread_count
from statewise.errors import InputError
from statewise.kernels.caching import before_compiling

# What a worker says of a kernel
COMPILED = "compiled"
FOUND = "found"
NOT_SAVED = "not-saved"
# Each process takes 300 MB, and more of them would only wait for the largest kernel.
MOST_PROCESSES = 8
MOST_HELPERS = 3
KILLED = (
    "A process that compiles was killed, perhaps for lack of memory. Each takes about 300 MB, so try fewer --threads. "
    "The kernels compiled so far are kept."
)


class Compilation(NamedTuple):
    """What came of `compile_all`, in numbers of kernels and of processes."""

    compiled: int
    found: int  # in the cache
    processes: int
    is_saved: bool  # if the cache cannot be written, the work ends early


def compile_all(threads: int | None = None) -> Compilation:
    """Fill the cache with every kernel, in one process for each thread."""
    count = min(thread_count(threads), MOST_PROCESSES)
    outcomes = []
    with ExitStack() as stack:
        errors = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
        workers = [stack.enter_context(_worker(place, count, errors)) for place in range(count)]
        for worker in workers:
            outcomes += worker.communicate()[0].split()
            if worker.returncode < 0:  # ended by a signal
                raise InputError(KILLED)
            if worker.returncode:
                errors.seek(0)
                raise RuntimeError(f"A process that compiles ended with status {worker.returncode}.\n{errors.read()}")
    return Compilation(outcomes.count(COMPILED), outcomes.count(FOUND), count, NOT_SAVED not in outcomes)


@contextmanager
def helped_to_compile(threads: int | None) -> Iterator[None]:
    """Let the other cores compile later kernels, from the first that this block has to compile until its end."""
    count = min(thread_count(threads) - 1, MOST_HELPERS)
    with ExitStack() as stack:

        @cache
        def start_once() -> None:
            if not sys.executable or getattr(sys, "frozen", False):  # there is no interpreter to start
                return
            with suppress(OSError):  # without help, it only takes longer
                for place in range(count):
                    stack.enter_context(_worker(place, count, subprocess.DEVNULL))

        with before_compiling(start_once):
            yield


@contextmanager
def _worker(place: int, count: int, errors: Any) -> Iterator[subprocess.Popen[str]]:
    """A process that ends with the block. Killing it is safe, since each file enters the cache whole."""
    command = [sys.executable, "-P", "-m", "statewise.compilation.worker", str(place), str(count)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    with subprocess.Popen(
        command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()
