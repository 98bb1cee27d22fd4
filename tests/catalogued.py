"""Compares the kernels of this process with those that `statewise compile` knows."""

import gc

from numba.core.registry import CPUDispatcher

from statewise.compilation.catalogue import batches_of_discover, other_batches
from statewise.kernels.compiling import Callback


def uncatalogued():
    """The package's callbacks and kernels that the catalogue lacks, and the calls that had other types than it says."""
    jobs = {job for batch in [*batches_of_discover(), *other_batches()] for job in batch}
    listed = {job.kernel for job in jobs}
    missing = []
    for kernel in gc.get_objects():
        if type(kernel) is Callback and kernel not in listed:
            missing.append(f"{kernel.py_func.__module__}.{kernel.py_func.__qualname__}")
        # Only what `kernel` made is cached, and runs without the GIL.
        if type(kernel) is CPUDispatcher and kernel.targetoptions.get("nogil"):
            name = f"{kernel.py_func.__module__}.{kernel.py_func.__qualname__}"
            missing += [f"{name}{types}" for types in kernel.signatures if (kernel, types) not in jobs]
            if kernel not in listed:
                missing.append(name)
    return [name for name in missing if name.startswith("statewise.")]
