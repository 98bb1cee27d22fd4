"""The log of a job. Quick to import, so that a failing import is logged too."""

from __future__ import annotations

import faulthandler
import gc
import os
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from statewise.errors import InputError
from statewise_studies.provenance import versions

OWN_ENVIRONMENT = "STATEWISE_OWN_ENVIRONMENT"
_MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10
_OBJECTS_PER_COLLECTION = 50_000  # at the default, a job keeps searching its imports for garbage


@contextmanager
def logged(path: str) -> Iterator[None]:
    """Send all that this process prints to the log, a traceback or a crash included."""
    with Path(path).open("w") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
    faulthandler.enable()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    started = time.perf_counter()
    if OWN_ENVIRONMENT in os.environ:  # Snakemake has added the packages of the process that started the run
        sys.path[:] = [entry for entry in sys.path if "-packages" not in entry or entry.startswith(sys.prefix)]
    print("Started with", ", ".join(f"{name} {version}" for name, version in versions().items()) + ".")
    print("A log with no last line on time or an error means that the job was killed.", flush=True)
    try:
        yield
    except InputError as error:
        sys.exit(f"Error: {error}")
    gc.freeze()  # and it would search them again as it exits
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _MAXRSS_PER_MB
    spent = f"{time.perf_counter() - started:.1f} s ({time.process_time():.1f} s of processor time)"
    print(f"Finished in {spent}, with at most {peak:.0f} MB of memory.")
