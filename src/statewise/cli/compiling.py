"""The command that compiles all kernels ahead of their use."""

import time
from typing import Annotated

from typer import Option

from statewise.cli import terminal
from statewise.errors import InputError


def compile_kernels(
    threads: Annotated[
        int | None, Option(min=1, metavar="N", help="Processes to use, up to 8. Default: every available core.")
    ] = None,
) -> None:
    """Compile all kernels now, so that no first fit waits.

    Run it once after an install or an upgrade, on each kind of processor. NUMBA_CACHE_DIR says where they are kept.

    \b
    Example:
      statewise compile
    """
    from statewise.compilation.processes import compile_all
    from statewise.kernels.caching import UNCACHED

    began = time.monotonic()
    with terminal.progress("Compiling"):
        done = compile_all(threads)
    if not done.is_saved:
        raise InputError(UNCACHED)
    total = done.compiled + done.found
    if done.compiled:
        seconds = time.monotonic() - began
        print(f"Compiled {done.compiled} of {total} kernels in {seconds:.0f} s, {done.processes} at a time.")
    print(f"All {total} kernels are in the cache, so no fit will wait for the compiler.")
