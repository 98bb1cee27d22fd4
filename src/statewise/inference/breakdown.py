"""A fit that breaks down numerically, and how a search goes on without it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from statewise.errors import InputError


class BreakdownError(InputError):
    """The numbers of one fit are of no use. Other start values or another model may well do."""


@contextmanager
def watched() -> Iterator[None]:
    """A block whose results are checked, so that NumPy need not warn. A singular matrix in it is a breakdown."""
    try:
        with np.errstate(all="ignore"):
            yield
    except np.linalg.LinAlgError as error:
        raise BreakdownError("The fit broke down on a singular matrix. Try fewer states or columns.") from error


@contextmanager
def may_lose() -> Iterator[None]:
    """A block that tries something optional. If it breaks down, the rest of it is skipped."""
    with suppress(BreakdownError), watched():
        yield
