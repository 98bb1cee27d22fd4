"""The program of a process that compiles: `python -m statewise.compilation.worker PLACE PROCESSES`.

It prints a line for each kernel. So it also ends at the next kernel if the process that started it has died.
"""

import gc
import sys
from functools import partial

from statewise.compilation.catalogue import batches_of_discover, other_batches
from statewise.compilation.processes import COMPILED, FOUND, NOT_SAVED
from statewise.kernels import caching


def compile_share(place: int, processes: int) -> None:
    """Compile the batches that fall to the process at this ``place``, and print what came of each kernel."""
    # Backwards, so that a `discover` which compiles meanwhile is met halfway, and no lock is needed.
    batches = [*reversed(batches_of_discover()), *other_batches()]
    for batch in batches[place::processes]:
        for job in batch:
            outcomes = [FOUND]
            with caching.before_compiling(partial(outcomes.append, COMPILED)):
                job.run()
            if caching.cache_notes():
                print(NOT_SAVED, flush=True)
                return
            print(outcomes[-1], flush=True)


if __name__ == "__main__":
    gc.set_threshold(100_000)  # Numba makes many small objects
    compile_share(int(sys.argv[1]), int(sys.argv[2]))
