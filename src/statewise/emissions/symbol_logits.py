"""Symbols whose probabilities follow covariates: a multinomial logit in each state, against the first symbol.

A state's coefficients are (symbols - 1, 1 + covariates) intercepts and slopes, flattened. `Column` resizes them.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any, ClassVar, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, finite_array
from statewise.basics.checks import field, text_list, whole_number
from statewise.basics.limits import MAX_COVARIANCE_WIDTH, MAX_SLOPE
from statewise.data.domains import Domain
from statewise.data.inputs import Inputs
from statewise.data.regressors import Regressors
from statewise.data.scales import Scales
from statewise.data.sequences import Alphabet
from statewise.data.symbols import checked_alphabet
from statewise.emissions import scoring
from statewise.emissions.column import SEEDING_ROUNDS, Column
from statewise.emissions.family import Family
from statewise.emissions.protocols import draw
from statewise.emissions.signatures import regression_signatures
from statewise.parameters.links import softmax
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import Regularisation

COEFFICIENT_RIDGE = 1e-4  # with the smoothing, each coefficient's prior precision: separation then has a finite fit


class _NamedCategorical:
    name: ClassVar[str] = "categorical"


class _LogOdds(_NamedCategorical, Family):
    """The family that `Column` needs. It inherits its name, since one that sets its own enters the registry."""

    support = "real"
    parameters = {"intercept": "identity"}


class SymbolLogits(Column):
    """The emission of one column of symbols, whose log-odds are linear in covariates."""

    rows_tell_states = False

    def __init__(self, alphabet: Alphabet, regressors: Regressors, shared: Sequence[str], values: Any = None) -> None:
        names = ["intercept", *regressors.names] * (len(alphabet) - 1)
        whole_number("With means_on, symbols times covariates", len(names), least=1, most=MAX_COVARIANCE_WIDTH)
        if values is None:
            values = np.zeros((1, len(names)))
        super().__init__(_LogOdds(), finite_array("values", values, (None, len(names)), most=MAX_SLOPE), shared=shared)
        self.lay_out(names, np.ones((len(names), 1)))
        self.alphabet = alphabet
        self.regressors = regressors
        self.covariate_means = regressors.centres
        self.domains = (Domain("symbol", alphabet),)
        self.reach = np.full(self.size, 2.0)
        self.shared_count = int(np.isin(names, shared).sum())

    @property
    def _by_symbol(self) -> Floats:
        """A view of the coefficients as (states, symbols - 1, 1 + covariates)."""
        return self.parameters.reshape(len(self), len(self.alphabet) - 1, -1)

    @property
    def n_features(self) -> int:
        return 2 + len(self.regressors.names)

    def _design(self, inputs: Inputs) -> Floats:
        """A constant and the standardised covariates of each row."""
        return np.column_stack([np.ones(inputs.n_rows), self.regressors.standardised(inputs.mean_covariates)])

    def features(self, inputs: Inputs) -> Floats:
        """Each row's symbol, which is NaN if a covariate is missing, and then its design."""
        design = self._design(inputs)
        symbols = np.where(np.isnan(design).any(axis=1), np.nan, inputs.values[:, 0])
        return np.column_stack([symbols, np.nan_to_num(design)])

    def _odds(self, block: Floats) -> tuple[Floats, Floats, np.ndarray]:
        """The log-odds (states, symbols - 1, rows), their log-normaliser, and which symbol each row has."""
        logits = self._by_symbol @ block[1:]
        top = np.maximum(logits.max(axis=1), 0)
        totals = top + np.log(np.exp(-top) + np.exp(logits - top[:, None]).sum(axis=1))
        return logits, totals, block[0] == np.arange(1, len(self.alphabet))[:, None]

    def log_densities(self, block: Floats) -> Floats:
        logits, totals, seen = self._odds(block)
        return ((logits * seen).sum(axis=1) - totals) * ~np.isnan(block[0])

    def statistics(self, block: Floats, weights: Floats) -> Floats:
        logits, totals, seen = self._odds(block)
        design = block[1:]
        weights = weights * ~np.isnan(block[0])
        shares = np.exp(logits - totals[:, None])
        count = len(seen)
        information = np.zeros((len(self), count, len(design), count, len(design)))
        for state in range(len(self)):
            for a, b in combinations_with_replacement(range(count), 2):
                identity = 1.0 if a == b else 0.0
                curvature = weights[state] * shares[state, a] * (identity - shares[state, b])
                information[state, a, :, b] = (design * curvature) @ design.T
        gradient = (weights[:, None] * (seen - shares)) @ design.T
        upper = information.reshape(len(self), self.size, -1)[:, np.triu(np.ones((self.size, self.size), bool))]
        return np.column_stack([weights.sum(axis=1), gradient.reshape(len(self), -1), upper])

    def _with_prior(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        """The statistics, with the gradient and information of the coefficients' Gaussian prior added."""
        first, second = scoring.upper_triangle(self.size)
        ridge = COEFFICIENT_RIDGE + regularisation.smoothing
        prior = np.column_stack([np.zeros(len(self)), -self.parameters, np.tile(first == second, (len(self), 1))])
        return statistics + ridge * prior

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        super().m_step(self._with_prior(statistics, regularisation), regularisation)
        return -(COEFFICIENT_RIDGE + regularisation.smoothing) * float((self.parameters**2).sum()) / 2

    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        return super().gradient(self._with_prior(statistics, regularisation), regularisation)

    def signatures(self, inputs: Inputs, scales: Scales, attempt: int) -> Floats:
        """Points to cluster for start values: how each row pulls at one regression of the symbols for all."""
        points = (inputs.values == np.arange(1, len(self.alphabet))).astype(float)
        covariates = np.nan_to_num(self._design(inputs)[:, 1:, None])
        return regression_signatures(points, covariates.repeat(points.shape[1], axis=2))

    def seeded(self, inputs: Inputs, weights: Floats, regularisation: Regularisation, rng: np.random.Generator) -> Self:
        """A state for each row of ``weights``. Each gets a share of all rows too, since clusters separate perfectly."""
        states = self.take(np.zeros(len(weights), np.int64))
        return states.fitted_to(inputs, weights + 0.3 / len(weights), regularisation, rounds=SEEDING_ROUNDS)

    def _shares(self, states: Any, inputs: Inputs) -> Floats:
        """The probabilities (rows, symbols), in one state or with one state per row."""
        logits = (self._by_symbol[states] * self._design(inputs)[:, None]).sum(axis=2)
        return softmax(np.pad(logits, ((0, 0), (1, 0))))

    def symbol_probabilities(self) -> dict[int, Floats]:
        """The probabilities (states, symbols) with the covariates at their means, under the one column's index."""
        return {0: softmax(np.pad(self._by_symbol[:, :, 0], ((0, 0), (1, 0))))}

    def locations(self) -> Floats:
        return self.symbol_probabilities()[0] @ np.arange(len(self.alphabet))[:, None]

    def mean(self, states: Integers, inputs: Inputs) -> Floats:
        return self._shares(states, inputs) @ np.arange(len(self.alphabet))[:, None]

    def cdf(self, state: int, inputs: Inputs) -> Floats:
        return (self._shares(state, inputs) * (np.arange(len(self.alphabet)) <= inputs.values)).sum(axis=1)[:, None]

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        return draw(self._shares(states, inputs), np.arange(len(states)), rng)[:, None].astype(float)

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        intercepts, slopes = self.regressors.in_own_units(self._by_symbol[:, :, 0], self._by_symbol[:, :, 1:])
        found = []
        for n, symbol in enumerate(self.alphabet[1:]):
            subject = f"{columns[0]} = {symbol}"
            found.append(Quantity("intercept", intercepts[:, n], subject=subject))
            for c, name in enumerate(self.regressors.names):
                found.append(Quantity("slope", slopes[:, n, c], subject=subject, term=name))
        return found

    def to_plain(self) -> dict[str, Any]:
        return {
            "term": "symbol-logits",
            "symbols": list(self.alphabet),
            "regressors": self.regressors.to_plain(),
            "shared": list(self.shared),
            "values": self.parameters.tolist(),
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        alphabet = checked_alphabet(field(plain, "symbols", list))
        regressors = field(plain, "regressors", dict)
        return cls(alphabet, Regressors.from_plain(regressors), text_list(plain, "shared"), field(plain, "values"))
