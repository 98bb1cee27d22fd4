"""What each state shows most often, for columns with more symbols than a table of parameters has in view."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.words import shortened
from statewise.data.sequences import Alphabet
from statewise.reporting.decoded import Decoded
from statewise.reporting.page import Cell

_FEW_SYMBOLS = 6  # whose chances are all in view
_MOST_NAMED = 6
_MOST_COLUMNS = 3
_LEAST_SHARE = 0.05  # of a symbol that is named after the first


def commonest_symbols(decoded: Decoded) -> list[tuple[str, list[Cell]]]:
    """For the first columns of many symbols, a heading and a cell for each state."""
    if not decoded.model.emission.hidden:
        return []
    columns = []
    for name in decoded.data.columns:
        codes, alphabet = decoded.data.cells(name)
        if alphabet is not None and len(alphabet) > _FEW_SYMBOLS:
            cells = [_cell(codes[decoded.path == state], alphabet) for state in range(decoded.model.n_states)]
            columns.append((f"commonest {name}, with its share of the rows", cells))
    return columns[:_MOST_COLUMNS]


def _cell(codes: Floats, alphabet: Alphabet) -> Cell:
    seen = codes[~np.isnan(codes)].astype(np.int64)
    if not len(seen):
        return Cell("")
    shares = np.bincount(seen) / len(seen)
    first, *others = np.argsort(-shares, kind="stable")[:_MOST_NAMED]
    named = [first, *(code for code in others if shares[code] >= _LEAST_SHARE)]
    return Cell(", ".join(f"{shortened(str(alphabet[code]), 24)} ({shares[code]:.0%})" for code in named))
