"""The distinct fits that some folds need, and all that each takes from the other classes of its fold."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from typing import NamedTuple, TypeVar

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.basics.threads import parallel_map
from statewise.classification.class_fits import ClassFit, FoldSetup, fit_class
from statewise.classification.classifier_spec import ClassifierSpec
from statewise.classification.folds import Fold
from statewise.classification.items import Extracted
from statewise.classification.observer import prepare_training, supports
from statewise.data.scales import measure
from statewise.errors import InputError
from statewise.features.dct import DctFeatures
from statewise.inference.preparation import PreparedData

Result = TypeVar("Result")
_FAINT = 0.03  # of a column's standard deviation; a window whose textures are all fainter counts as constant
CONSTANT_SHARE = 0.02  # of the training windows; past it, images count as having constant regions
SPREAD_FOR_CONSTANT_REGIONS = 0.03
CONSTANT_REGIONS_NOTE = (
    "The images have constant regions, such as a burnt-out wall. So that those do not outweigh the subject, "
    f"min_spread is {SPREAD_FOR_CONSTANT_REGIONS}."
)


class _PlannedFit(NamedTuple):
    """All that a class's model depends on. Folds that agree on this share the model."""

    code: int
    held_out: tuple[int, ...]
    borrowed_spreads: tuple[float, ...] | None
    least_sds: tuple[float, ...] | None

    def seed(self, common: int) -> int:
        """A seed of this fit's own, which follows from the ``common`` one and from what the fit holds out."""
        name = [common, self.code, len(self.held_out), *self.held_out]
        return int(np.random.SeedSequence(name).generate_state(1)[0])


class Training:
    """The distinct fits that some folds need.

    ``fits_of_folds`` has, for each fold and class, the position of its fit among them.
    """

    def __init__(
        self, spec: ClassifierSpec, extracted: Extracted, classes: np.ndarray, codes: Integers, folds: Sequence[Fold]
    ) -> None:
        observer, prepared = prepare_training(extracted, spec)
        self._spec = spec
        self._labels = classes.tolist()
        self._codes = codes
        self._prepared = replace(prepared, rows=replace(prepared.rows, notes=()))  # or every class would repeat them
        self._fits, self.fits_of_folds = self._list_fits(folds)
        notes = prepared.rows.notes
        if spec.min_spread is None and any(fit.least_sds for fit in self._fits):
            notes += (CONSTANT_REGIONS_NOTE,)
        self.setup = FoldSetup(observer, notes)

    def fit_each(self, positions: Sequence[int], then: Callable[[ClassFit], Result]) -> list[Result]:
        """Make the fits at ``positions``, and keep only what ``then`` returns for each.

        Threads go to classes and folds, which need no coordination.
        """
        finished = count(1)

        def reporting(position: int) -> Result:
            result = then(self._fit(position))
            self._spec.search.report(f"Fitted {next(finished):,} of {len(positions):,} models")
            return result

        return parallel_map(reporting, positions, self._spec.search.threads)

    def _fit(self, position: int) -> ClassFit:
        fit = self._fits[position]
        search = self._spec.search
        spreads = None if fit.borrowed_spreads is None else np.array(fit.borrowed_spreads)
        sds = None if fit.least_sds is None else np.array(fit.least_sds)
        prepared = replace(self._prepared.part(self._members(fit.code, fit.held_out)), spreads=spreads, least_sds=sds)
        seed = fit.seed(search.seed) if self._spec.own_seeds else search.seed
        try:
            return fit_class(position, prepared, self._spec, replace(search, seed=seed, threads=1, progress=None))
        except InputError as error:
            raise InputError(f"Class {self._labels[fit.code]!r}: {error}") from None

    def _members(self, code: int, held_out: tuple[int, ...]) -> Integers:
        """The positions of the class's sequences that are not held out."""
        return np.setdiff1d(np.flatnonzero(self._codes == code), held_out)

    def _list_fits(self, folds: Sequence[Fold]) -> tuple[list[_PlannedFit], Integers]:
        """The distinct fits, and ``fits_of_folds``."""
        rows = self._prepared.rows
        floors = _Floors(self._prepared, self._spec)
        lowest = np.fmin.reduceat(rows.values, rows.offsets[:-1])
        highest = np.fmax.reduceat(rows.values, rows.offsets[:-1])

        @cache
        def has_constant_column(code: int, held_out: tuple[int, ...]) -> bool:
            members = self._members(code, held_out)
            return not (np.fmin.reduce(lowest[members]) < np.fmax.reduce(highest[members])).all()

        positions: dict[_PlannedFit, int] = {}
        fits_of_folds = np.empty((len(folds), len(self._labels)), dtype=np.int64)
        for number, fold in enumerate(folds):
            lost: list[tuple[int, ...]] = [()] * len(self._labels)
            for code in np.unique(self._codes[fold.test]):
                lost[code] = tuple(fold.test[self._codes[fold.test] == code].tolist())
            # A class in which a column never varies borrows that column's spread from the other classes.
            # It must not come from a held-out sequence, so such a class's model depends on the whole fold.
            borrowers = [not len(fold.test) or has_constant_column(code, held) for code, held in enumerate(lost)]
            spreads = tuple(measure(rows.take(fold.train).values).spreads) if any(borrowers) else None
            least_sds = floors.least_sds(fold)
            for code, held_out in enumerate(lost):
                fit = _PlannedFit(code, held_out, spreads if borrowers[code] else None, least_sds)
                fits_of_folds[number, code] = positions.setdefault(fit, len(positions))
        return list(positions), fits_of_folds


class _Floors:
    """How narrow a state may be, measured on all classes together.

    A state that fits a few like rows too well gives its class a lead that says nothing of the rest of an item.
    Sums are kept per sequence, so that each fold's floors cost little and come from its training part alone.
    """

    def __init__(self, prepared: PreparedData, spec: ClassifierSpec) -> None:
        data = prepared.rows
        self._min_spread = spec.min_spread
        self._lengths = data.lengths
        firsts = data.offsets[:-1]
        self._constant = np.zeros(len(data))
        if self._min_spread is None and isinstance(spec.features, DctFeatures):
            textures = [c for c, name in enumerate(data.columns) if name in spec.features.texture_columns]
            self._constant = np.add.reduceat(_constant_rows(data.values[:, textures]), firsts, dtype=float)
        self._real = np.array([support == "real" for support in supports(prepared)])
        if self._min_spread and not self._real.any():
            raise InputError("min_spread is for columns of real numbers, and none is modelled as such.")
        self._needed = bool(self._min_spread or self._constant.any())
        if self._needed:
            seen = ~np.isnan(data.values)
            centred = np.nan_to_num(data.values - data.values[seen.argmax(axis=0), np.arange(seen.shape[1])])
            self._sums = np.array([np.add.reduceat(part, firsts, dtype=float) for part in (seen, centred, centred**2)])

    def least_sds(self, fold: Fold) -> tuple[float, ...] | None:
        """Each column's least standard deviation in this fold, or None if there is no floor."""
        if not self._needed:
            return None
        training = fold.train
        constant_regions = self._constant[training].sum() > CONSTANT_SHARE * self._lengths[training].sum()
        share = SPREAD_FOR_CONSTANT_REGIONS if constant_regions else self._min_spread
        if not share:
            return None
        cells, total, squares = self._sums[:, training].sum(axis=1)
        cells = np.maximum(cells, 1)
        sds = share * self._real * np.sqrt(np.maximum(squares / cells - (total / cells) ** 2, 0))
        # Under leave-one-out, exact floors would differ in every fold, and no two folds could share a fit.
        return tuple(_rounded(sds) if len(fold.test) == 1 else sds)


def _rounded(sds: Floats) -> Floats:
    """The floors rounded to a quarter of an octave, which one sequence more or less rarely changes."""
    with np.errstate(divide="ignore"):
        return 2 ** (np.rint(4 * np.log2(sds)) / 4)


def _constant_rows(textures: Floats) -> np.ndarray:
    """Which windows have no texture to speak of."""
    return (np.abs(textures) <= _FAINT * textures.std(axis=0)).all(axis=1) & (textures.shape[1] > 0)
