"""The command line. Commands import the library only once they run, so that --help is instant."""

from __future__ import annotations

import atexit
import gc
import io
import os
import signal
import sys
from typing import NoReturn

from statewise.errors import InputError


def main() -> None:
    """Run a command, and turn the errors that a user can mend into a message and an exit status."""
    # Searching the imported libraries for garbage, as they load and at exit, took a quarter of a small command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from statewise.cli.app import app

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    _unwind_on_termination()
    try:
        app(prog_name="statewise")
    except InputError as error:
        _fail(str(error), status=2)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        _fail(f"Cannot write {error.filename or 'the output'}: {error.strerror or error}.", status=1)
    except MemoryError:
        _fail("Out of memory. Use fewer rows, columns or states.", status=1)


def _unwind_on_termination() -> None:
    """Make these signals raise SystemExit, so that partial files are removed. One that nohup ignores stays so."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))


def _fail(message: str, status: int) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(status)
