"""A model's calibration for monitoring, which may be still to do."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from statewise.inference.calibration import Calibration


class Deferred:
    """A calibration that is worked out when it is first needed, so that a fit does not wait for it."""

    def __init__(self, source: Calibration | Callable[[], Calibration | None] | None) -> None:
        self._source = source

    def result(self) -> Calibration | None:
        """The calibration. Once it is known, the training rows are let go."""
        if callable(self._source):
            self._source = self._source()
        return self._source

    def __deepcopy__(self, memo: dict[int, Any]) -> Deferred:
        """Itself, so that copies of a model share the work."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the calibration, and never the training rows."""
        return {"_source": self.result()}
