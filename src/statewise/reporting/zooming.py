"""The rows that a page carries for timeline.js."""

from __future__ import annotations

import base64
import json
import math
import zlib
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.sequences import Alphabet
from statewise.data.stale import with_stale_cells
from statewise.reporting.decoded import Decoded

MOST_CELLS = 200_000  # a page carries a sample of a larger table. A row's time counts as one cell
SAMPLED_CELLS = 60_000
DIGITS = 7  # that are kept of the differences between a column's values
PLACES_A_STEP = 100  # places along the axis are whole numbers, with this many to the usual step between rows


class Packed(NamedTuple):
    """Rows as deflated JSON in base64, and whether some were left out."""

    text: str
    is_sample: bool


def packed_rows(
    decoded: Decoded, x: Floats, columns: Collection[int], changes: Integers, curves: Mapping[str, Floats] | None = None
) -> Packed:
    """All rows, or of a long table those around the ``changes`` and an even sample of the others.

    ``curves`` are further values by row, whose panels stand below those of the columns.
    """
    data = decoded.data
    panels = [(data.columns[c], data.alphabets[c], with_stale_cells(data, c)) for c in columns]
    panels += [(name, None, values) for name, values in (curves or {}).items()]
    cells = len(panels) + 1
    rows = np.arange(data.n_rows)
    is_sample = data.n_rows * cells > MOST_CELLS
    if is_sample:
        rows = _sampled_rows(data.n_rows, SAMPLED_CELLS // cells, changes)
    step = float(np.median(np.diff(x))) if len(x) > 1 else 1.0
    unit = (step or 1.0) / PLACES_A_STEP
    half_step = (x[-1] - x[0]) / max(1, len(x) - 1) / 2
    owners = np.searchsorted(data.offsets, rows, side="right") - 1
    plain = {
        "row": np.diff(rows, prepend=0).tolist(),  # as steps, which pack better
        "x": np.diff(np.round((x[rows] - x[0]) / unit).astype(np.int64), prepend=0).tolist(),
        "step": PLACES_A_STEP,
        "edges": [-half_step / unit, half_step / unit],
        "title": decoded.calendar.title,
        "is_dated": decoded.calendar.dated,
        "time_words": ["row", "step"] if data.times is None else [decoded.calendar.title],  # that may lead a time
        "sequence_words": ["sequence", *data.sequence_labels()],
        "noun": decoded.noun,
        "when": decoded.calendar.moments(rows),
        "sequence": [*map(decoded.sequence_name, owners)] if len(data) > 1 else None,
        "state": decoded.path[rows].tolist(),
        "names": decoded.names,
        "colours": decoded.colours.tolist(),
        "columns": [_column(name, alphabet, values[rows]) for name, alphabet, values in panels],
        "is_sample": is_sample,
    }
    return Packed(base64.b64encode(zlib.compress(json.dumps(plain).encode())).decode(), is_sample)


def _sampled_rows(n_rows: int, count: int, changes: Integers) -> Integers:
    """About ``count`` rows, of which half lie around the ``changes`` and half are evenly spaced."""
    half = count // 2
    reach = half // (2 * max(1, len(changes)))
    around = (changes[:, None] + np.arange(-reach, reach)).clip(0, n_rows - 1)
    return np.union1d(around, np.linspace(0, n_rows - 1, half, dtype=np.int64))


def _column(name: str, alphabet: Alphabet | None, values: Floats) -> dict[str, object]:
    """One panel's values for JSON, rounded so that they pack well. A missing one is None."""
    known = values[~np.isnan(values)]
    size = abs(known).max(initial=1e-300)
    spread = np.ptp(known) if len(known) else 0
    digits = DIGITS + int(np.log10(max(1, size / (spread or size))))
    return {
        "name": name,
        "symbols": alphabet and [*map(str, alphabet)],
        "values": [None if math.isnan(value) else float(f"{value:.{digits}g}") for value in values.tolist()],
    }
