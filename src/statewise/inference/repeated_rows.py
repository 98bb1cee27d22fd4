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

FEWEST_ROWS, SAMPLED, ROWS_PER_DISTINCT = 4000, 2048, 8


def expectation_for(emission: Emission, features: Floats, offsets: Integers, threads: int) -> Expectation:
    """A single symbol or a few plain Gaussians are as quick as a table."""
    if emission.noise_lag:
        return OverHistories(features, offsets, threads)
    if isinstance(emission, OverBaseline):
        return BaselineExpectation(features, offsets, threads)
    is_quick = emission.n_codes or (emission.closed_form and emission.n_features < 3)
    if len(features) >= FEWEST_ROWS and features.shape[1] == emission.n_features and not is_quick:
        sample = _keys(features[sampled_rows(len(features), SAMPLED)])
        if len(pd.unique(sample)) * ROWS_PER_DISTINCT / 2 < len(sample):
            features = np.ascontiguousarray(features)
            codes, keys = pd.factorize(_keys(features))
            firsts = np.empty(len(keys), np.int64)
            firsts[codes] = np.arange(len(codes))
            is_few = len(keys) * ROWS_PER_DISTINCT < len(codes)
            if is_few and (features[firsts].view(np.int64)[codes] == features.view(np.int64)).all():
                return RepeatedRows(features, offsets, threads, codes, features[firsts])
    return Expectation(features, offsets, threads)


def _keys(features: Floats) -> Floats:
    return np.nan_to_num(features, nan=np.pi) @ np.random.default_rng(0).uniform(1, 2, features.shape[1])


class RepeatedRows(Expectation):
    ascends = False

    def __init__(self, features: Floats, offsets: Integers, threads: int, codes: Integers, distinct: Floats) -> None:
        super().__init__(codes[:, None].astype(np.float64), offsets, threads)
        self.features, self._block, self._count = features, as_block(distinct), len(distinct)
        self._table = Categorical.looking_up(self._count)

    def _looking_up(self, emission: Emission) -> Emission:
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
