"""E-steps on data that repeats a few distinct rows. Each is scored once, and the lanes look its densities up."""

from __future__ import annotations

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.data.scales import sampled_rows
from statewise.emissions.baseline import OverBaseline
from statewise.emissions.categorical import Categorical
from statewise.emissions.protocols import Emission, as_block, padded
from statewise.inference.baseline import BaselineExpectation
from statewise.inference.expectation import Expectation, Expected
from statewise.inference.histories import OverHistories
from statewise.kernels.ascent import NO_ASCENT
from statewise.transitions.chain import Chain

FEWEST_ROWS_TO_LOOK_UP = 4000  # with fewer, no repeats are sought; a convention, as are the next two
ROWS_IN_FIRST_LOOK = 2048
ROWS_PER_DISTINCT = 8  # with fewer repeats, each row is scored on its own


def expectation_for(emission: Emission, features: Floats, offsets: Integers, threads: int) -> Expectation:
    """The kind of E-step that suits this emission and these rows."""
    if emission.noise_lag:
        return OverHistories(features, offsets, threads)
    if isinstance(emission, OverBaseline):
        return BaselineExpectation(features, offsets, threads)
    if _may_gain_by_looking_up(emission, features):
        features = np.ascontiguousarray(features)
        codes, keys = pd.factorize(_keys(features))
        examples = np.empty(len(keys), np.int64)  # a row with each code
        examples[codes] = np.arange(len(codes))
        distinct = features[examples]
        is_few = len(keys) * ROWS_PER_DISTINCT < len(codes)
        # Different rows could share a key. Their bits are compared, so that NaN equals NaN.
        if is_few and (distinct.view(np.int64)[codes] == features.view(np.int64)).all():
            return RepeatedRows(features, offsets, threads, codes, distinct)
    return Expectation(features, offsets, threads)


def _may_gain_by_looking_up(emission: Emission, features: Floats) -> bool:
    """Whether the rows are many and slow to score, the chain reads none of them, and a sample of them repeats."""
    # A single symbol or a few plain Gaussians are as quick as a table.
    is_quick = emission.n_codes or (emission.closed_form and emission.n_features < 3)
    if is_quick or len(features) < FEWEST_ROWS_TO_LOOK_UP or features.shape[1] != emission.n_features:
        return False
    sample = _keys(features[sampled_rows(len(features), ROWS_IN_FIRST_LOOK)])
    return len(pd.unique(sample)) * ROWS_PER_DISTINCT / 2 < len(sample)


def _keys(features: Floats) -> Floats:
    """A number for each row, which equal rows share and others hardly ever do."""
    return np.nan_to_num(features, nan=np.pi) @ np.random.default_rng(0).uniform(1, 2, features.shape[1])


class RepeatedRows(Expectation):
    """E-steps in which each row is a code for one of the ``distinct`` rows."""

    ascends = False

    def __init__(self, features: Floats, offsets: Integers, threads: int, codes: Integers, distinct: Floats) -> None:
        super().__init__(codes[:, None].astype(np.float64), offsets, threads)
        self.features = features
        self._block = as_block(distinct)
        self._count = len(distinct)
        self._table = Categorical.looking_up(self._count)

    def _looking_up(self, emission: Emission) -> Emission:
        """An emission of codes, with the log-densities that ``emission`` gives the distinct rows."""
        return self._table.with_log_densities(emission.log_densities(self._block)[:, : self._count])

    def expect(self, chain: Chain, emission: Emission, ascent: object = NO_ASCENT) -> Expected:
        expected = super().expect(chain, self._looking_up(emission))
        return expected._replace(statistics=emission.statistics(self._block, padded(expected.statistics[:, :-1])))

    def log_likelihood(self, chain: Chain, emission: Emission) -> float:
        return super().log_likelihood(chain, self._looking_up(emission))

    def log_likelihoods(self, chain: Chain, emission: Emission) -> Floats:
        return super().log_likelihoods(chain, self._looking_up(emission))

    def posteriors(self, chain: Chain, emission: Emission) -> tuple[Floats, float]:
        return super().posteriors(chain, self._looking_up(emission))
