"""How narrow a state may be, measured on all classes together.

A state that fits a few like rows too well gives its class a lead that says nothing of the rest of an item.
"""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.classification.blueprint import Blueprint
from statewise.classification.observing import supports
from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.features.dct import DctFeatures
from statewise.spec import Options

_FAINT = 0.03  # of a column's standard deviation
CONSTANT_SHARE = 0.02  # of the training windows; past it, images count as having constant regions
SPREAD_FOR_CONSTANT_REGIONS = 0.03
CONSTANT_REGIONS_NOTE = (
    "The images have constant regions, such as a burnt-out wall. So that those do not outweigh the subject, "
    f"min_spread is {SPREAD_FOR_CONSTANT_REGIONS}."
)


class Floors:
    """Keeps sums per sequence, so that each fold's floors cost little and come from its training part alone."""

    def __init__(self, data: Sequences, options: Options, blueprint: Blueprint) -> None:
        self._min_spread, self._lengths, firsts = blueprint.min_spread, data.lengths, data.offsets[:-1]
        self._constant = np.zeros(len(data))
        if self._min_spread is None and isinstance(blueprint.features, DctFeatures):
            textures = [c for c, name in enumerate(data.columns) if name in blueprint.features.texture_columns]
            self._constant = np.add.reduceat(_constant_rows(data.values[:, textures]), firsts, dtype=float)
        self._real = np.array([support == "real" for support in supports(data, options)])
        if self._min_spread and not self._real.any():
            raise InputError("min_spread is for columns of real numbers, and none is modelled as such.")
        self.needed = bool(self._min_spread or self._constant.any())
        if self.needed:
            seen = ~np.isnan(data.values)
            centred = np.nan_to_num(data.values - data.values[seen.argmax(axis=0), np.arange(seen.shape[1])])
            self._sums = np.array([np.add.reduceat(part, firsts, dtype=float) for part in (seen, centred, centred**2)])

    def for_constant_regions(self, training: Integers) -> bool:
        return bool(self._constant[training].sum() > CONSTANT_SHARE * self._lengths[training].sum())

    def least_sds(self, training: Integers) -> Floats | None:
        share = SPREAD_FOR_CONSTANT_REGIONS if self.for_constant_regions(training) else self._min_spread
        if not share:
            return None
        count, total, squares = self._sums[:, training].sum(axis=1)
        count = np.maximum(count, 1)
        return share * self._real * np.sqrt(np.maximum(squares / count - (total / count) ** 2, 0))


def rounded(sds: Floats) -> Floats:
    """To a quarter of an octave, which one sequence more or less rarely changes."""
    with np.errstate(divide="ignore"):
        return 2 ** (np.rint(4 * np.log2(sds)) / 4)


def _constant_rows(textures: Floats) -> np.ndarray:
    return (np.abs(textures) <= _FAINT * textures.std(axis=0)).all(axis=1) & (textures.shape[1] > 0)
