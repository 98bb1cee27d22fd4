"""When a search must make do with what it has."""

from __future__ import annotations

import threading
import time

INTERRUPTED = threading.Event()  # the command line sets this on Ctrl-C
_compiling: list[float] = []  # the seconds that each kernel took


def working_seconds() -> float:
    """A clock that stands still while kernels compile, so that a first run does not spend its time limit on that."""
    return time.monotonic() - sum(_compiling)


def note_compiling(seconds: float) -> None:
    """Leave these seconds out of `working_seconds`."""
    _compiling.append(seconds)


class Clock:
    """A time limit in seconds, or None for no limit. Ctrl-C on the command line also ends it."""

    def __init__(self, limit: float | None) -> None:
        self._limit = limit
        self._deadline = working_seconds() + (limit or 0.0)
        self.cut_short = False  # some work was skipped

    def share(self, share: float) -> Clock:
        """A clock that is up after this share of the time that is left."""
        clock = Clock(self._limit)
        clock._deadline = working_seconds() + share * (self._deadline - working_seconds())
        return clock

    def is_up(self) -> bool:
        """Whether to stop. A yes is recorded in ``cut_short``, so ask only where there is work left to skip."""
        if INTERRUPTED.is_set() or (self._limit is not None and working_seconds() > self._deadline):
            self.cut_short = True
        return self.cut_short

    def notes(self) -> list[str]:
        """A note for the user, if work was skipped."""
        if not self.cut_short:
            return []
        cause = "was interrupted" if INTERRUPTED.is_set() else f"reached its time limit of {self._limit or 0:g} s"
        return [f"The search {cause}, so this is the best model so far, and may not be the best."]
