"""Levels over a baseline that all states share: in each column and sequence, a random walk that is not observed.

A column is Gaussian about its state's level plus the baseline, or Poisson with that sum as its log-rate. A state's
parameters are, by column: its level, its log-variance (0 for counts), and the log-variance of the baseline's step,
which is the same in all states. Its statistics, by column, are its weight, the slopes of the log-likelihood by those
three, and how many sequences it opens. `inference.baseline` gathers them, since no row has a density on its own.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, finite_array, positive_array
from statewise.basics.checks import one_of
from statewise.data.domains import LARGEST_COUNT, Domain
from statewise.data.inputs import Inputs
from statewise.data.scales import Scales
from statewise.emissions.detrending import detrended, without_drift
from statewise.emissions.distributions.poisson import SMALLEST_RATE, PoissonRate, log_factorials
from statewise.emissions.family import special
from statewise.emissions.gaussian.diagonal import split_shape
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import Regularisation

SUPPORTS = {"gaussian": "real", "poisson": "count"}
WEIGHT, LEVEL, VARIANCE, STEP, OPENINGS = range(5)
OPENING_SPREADS = 2.0  # the baseline's standard deviation at the first row, in those of the training column
LEAST_STEP_VARIANCE = 1e-14  # as a share of the variance at the first row
ADDED_ROWS = 0.05  # added to each state's weight, to keep the steps of an empty state short
LOG_RATE_RANGE = np.log(SMALLEST_RATE), np.log(LARGEST_COUNT)
# Gauss-Hermite quadrature, for a mean over a standard Gaussian.
NODES, NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(16)


def given_baseline(inputs: Inputs, means: Floats, variances: Floats) -> Inputs:
    """The rows with what is known of the baseline in each: its mean and variance (rows, emissions or 1, columns)."""
    known = np.empty(inputs.n_rows, [("means", float, means.shape[1:]), ("variances", float, means.shape[1:])])
    known["means"] = means
    known["variances"] = variances
    return inputs._replace(known_values=known)


class OverBaseline(Emission):
    """Gaussian or Poisson columns, each about its state's level plus a baseline.

    ``levels`` and ``log_variances`` are (states, columns). The baseline's two variances are (columns,).

    Its densities, means and draws take the baseline from `given_baseline`, and otherwise as 0.
    """

    arrays = ("families", "levels", "log_variances", "log_step_variances", "opening_variances")
    closed_form = False

    def __init__(
        self, families: Any, levels: Any, log_variances: Any, log_step_variances: Any, opening_variances: Any
    ) -> None:
        if not isinstance(families, list) or not families:
            raise InputError("families must list the family of each column.")
        names = [one_of("families", name, SUPPORTS) for name in families]
        self.families = np.array(names)
        self.counted = self.families == "poisson"  # which columns hold counts
        self.name = " + ".join(dict.fromkeys(names)) + " over a baseline"
        self.domains = tuple(Domain(SUPPORTS[name]) for name in names)
        self.n_statistics = 5 * len(names)
        self.shared_count = len(names)
        self.opening_variances = positive_array("opening_variances", opening_variances, (len(names),))
        levels = finite_array("levels", levels, (None, len(names)))
        logs = finite_array("log_variances", log_variances, levels.shape)
        steps = finite_array("log_step_variances", log_step_variances, (len(names),))
        if max(abs(logs).max(), abs(steps).max(), abs(levels * self.counted).max()) > 700:
            raise InputError("A variance or rate of the model with a baseline is out of range.")
        self.parameters = _parameter_rows(levels, logs, steps)

    @classmethod
    def template(cls, families: Sequence[str], values: Floats, scales: Scales) -> OverBaseline:
        """An emission with one broad state for these rows."""
        counted = np.array(families) == "poisson"
        linked = np.ma.masked_invalid(_linked(values, counted))
        variances = np.maximum(linked.var(axis=0).filled(1.0), np.where(counted, 0.01, scales.floors))
        levels = linked.mean(axis=0).filled(0.0)
        logs = np.log(variances)
        return cls(
            list(families),
            levels=[levels],
            log_variances=[logs * ~counted],
            log_step_variances=logs - 8,
            opening_variances=OPENING_SPREADS**2 * variances,
        )

    @property
    def levels(self) -> Floats:
        return self.parameters[:, : self.n_columns].copy()

    @property
    def log_variances(self) -> Floats:
        return self.parameters[:, self.n_columns : 2 * self.n_columns].copy()

    @property
    def log_step_variances(self) -> Floats:
        return self.parameters[0, 2 * self.n_columns :].copy()

    @property
    def own_counts(self) -> Integers:
        return np.full(len(self), 2 * self.n_columns - self.counted.sum())

    def _precisions(self) -> Floats:
        """The information (states, columns) that one row gives on its level."""
        return np.exp(np.where(self.counted, self.levels, -self.log_variances))

    def calls(self) -> None:
        """None, since no kernel computes these densities."""
        return None

    def log_densities(self, block: Floats) -> Floats:
        """The log-densities (states, rows) with the baseline at 0."""
        values = block.T
        levels = self.levels[:, None]
        logs = self.log_variances[:, None]
        counts = values * self.counted
        log_rates = levels * self.counted
        poisson = counts * log_rates - np.exp(log_rates) - log_factorials(counts)
        gaussian = -((values - levels) ** 2 * np.exp(-logs) + logs + np.log(2 * np.pi)) / 2
        return np.nansum(np.where(self.counted, poisson, gaussian), axis=2)

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        """One step of Fisher scoring, with the information that a long stay in one state would give."""
        weights, by_level, by_variance, by_step, openings = self._unpacked(statistics)
        weights = np.maximum(weights, 0) + ADDED_ROWS
        n_rows = weights.sum(axis=0)
        n_sequences = openings.sum(axis=0)
        stride = regularisation.stride
        informations = weights * self._precisions()
        reach = np.where(self.counted, 1.0, 3 * np.exp(self.log_variances / 2))
        # The baseline absorbs a move of all levels at once, so only its first rows bound that.
        together = by_level.sum(axis=0) * self.opening_variances / n_sequences
        levels = self.levels + stride * (np.clip(by_level / informations, -reach, reach) + together)
        levels = np.where(self.counted, np.clip(levels, *LOG_RATE_RANGE), levels)
        # The mean over frequencies of the baseline's share of the spectrum, and of its square.
        ratio = np.exp(self.log_step_variances) * informations.sum(axis=0) / n_rows
        share = np.sqrt(ratio / (ratio + 4))
        squared = share * (ratio + 2) / (ratio + 4)
        logs = self.log_variances + stride * _scoring_step(by_variance, weights * (1.01 - 2 * share + squared) / 2)
        logs = np.maximum(logs, np.log(regularisation.scales.floors)) * ~self.counted
        turns = n_rows * share / n_sequences  # how often the baseline forgets itself in a sequence
        on_step = n_rows * squared / 2 * turns / (turns + 1)
        steps = self.log_step_variances + stride * _scoring_step(by_step.sum(axis=0), on_step)
        self.parameters[:] = _parameter_rows(
            levels, logs, np.maximum(steps, np.log(LEAST_STEP_VARIANCE * self.opening_variances))
        )
        return 0.0

    def _unpacked(self, statistics: Floats) -> Floats:
        """The statistics as (5, states, columns), in the order from ``WEIGHT`` to ``OPENINGS``."""
        return statistics.reshape(len(self), 5, -1).swapaxes(0, 1)

    def at_floor(self, scales: Scales) -> np.ndarray:
        return (self.log_variances <= np.log(scales.floors)) & ~self.counted

    def signatures(self, inputs: Inputs, scales: Scales, attempt: int) -> Floats:
        """The rows without their drift, as points to cluster for start values."""
        columns = _linked(inputs.values, self.counted).T
        return np.column_stack([without_drift(column, np.nan_to_num(inputs.groups), attempt) for column in columns])

    def seeded(self, inputs: Inputs, weights: Floats, regularisation: Regularisation, rng: np.random.Generator) -> Self:
        states = self.take(np.zeros(len(weights), np.int64))
        return states.fitted_to(inputs, weights, regularisation, rounds=1)

    def fitted_to(self, inputs: Inputs, weights: Floats, regularisation: Regularisation, rounds: int) -> Self:
        """A copy fitted to the weighted rows by least squares about running means."""
        levels = self.levels
        logs = self.log_variances
        steps = self.log_step_variances
        for c, column in enumerate(_linked(inputs.values, self.counted).T):
            seen = ~np.isnan(column)
            if seen.any():
                found = detrended(column[seen], np.nan_to_num(inputs.groups[seen]), weights[:, seen])
                levels[:, c] = found.levels
                logs[:, c] = np.log(np.maximum(found.variances, regularisation.scales.floors[c]))
                steps[c] = np.log(max(found.step_variance, LEAST_STEP_VARIANCE * self.opening_variances[c]))
        return self.with_parameters(_parameter_rows(levels, logs * ~self.counted, steps))

    def split(self, state: int, statistics: Floats, rng: np.random.Generator, attempt: int) -> Floats:
        offsets, factors = split_shape(self.n_columns, rng, attempt=0 if self.counted.all() else attempt)
        levels = self.levels[state] + offsets * self._units()[state]
        return _parameter_rows(
            levels, (self.log_variances[state] + np.log(factors)) * ~self.counted, self.log_step_variances
        )

    def _units(self) -> Floats:
        """The size (states, columns) of a large change in a level."""
        return 1 / np.sqrt(self._precisions() + self.counted)

    def merge(
        self, statistics: Floats, first: Integers, second: Integers, regularisation: Regularisation
    ) -> tuple[Floats, Floats]:
        """Each pair of states pooled by its moments, with the baseline as it is, and the gain in log-density."""
        pairs = np.array([first, second])
        weights = np.maximum(self._unpacked(statistics)[WEIGHT], 1e-9)[pairs]
        shares = weights / weights.sum(axis=0)
        means = self.locations()[pairs]
        logs = self.log_variances[pairs]
        mean = (shares * means).sum(axis=0)
        pooled = np.log((shares * (np.exp(logs) + (means - mean) ** 2)).sum(axis=0))
        levels = np.log(mean, out=mean.copy(), where=self.counted)
        by_row = np.where(self.counted, means * (levels - self.levels[pairs]), (logs - pooled) / 2)
        return _parameter_rows(levels, pooled * ~self.counted, self.log_step_variances), (weights * by_row).sum(
            axis=(0, 2)
        )

    def free(self) -> tuple[Floats, Floats]:
        """The levels and then all log-variances as one vector, and the size of a large change in each."""
        logs = np.append(self.log_variances[:, ~self.counted], self.log_step_variances)
        return np.append(self.levels, logs), np.append(self._units(), np.ones(len(logs)))

    def with_free(self, values: Floats) -> Self:
        logs = self.log_variances
        levels, own, steps = np.split(values, [logs.size, len(values) - self.n_columns])
        logs[:, ~self.counted] = own.reshape(len(self), -1)
        return self.with_parameters(_parameter_rows(levels.reshape(logs.shape), logs, steps))

    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        slopes = self._unpacked(statistics)
        by_variance = slopes[VARIANCE][:, ~self.counted]
        return np.concatenate([slopes[LEVEL].ravel(), by_variance.ravel(), slopes[STEP].sum(axis=0)])

    def locations(self) -> Floats:
        return self._unlinked(self.levels)

    def _unlinked(self, linked: Floats) -> Floats:
        """Values on the scale of the baseline, turned back to that of the data."""
        return np.where(self.counted, np.exp(np.minimum(linked, LOG_RATE_RANGE[1])), linked)

    def _centres(self, states: Any, inputs: Inputs) -> tuple[Floats, Floats]:
        """The mean and variance (rows, columns) of each row's level plus its baseline."""
        known = inputs.known_values
        zeros = np.zeros(inputs.values.shape)
        if not known.dtype.names:
            return self.levels[states] + zeros, zeros
        own = np.arange(inputs.n_rows), np.minimum(states, known["means"].shape[1] - 1)
        return self.levels[states] + known["means"][own], known["variances"][own]

    def mean(self, states: Integers, inputs: Inputs) -> np.ndarray:
        centres, variances = self._centres(states, inputs)
        return self._unlinked(centres + self.counted * variances / 2)

    def cdf(self, state: int, inputs: Inputs) -> Floats:
        centres, variances = self._centres(state, inputs)
        below = special().ndtr((inputs.values - centres) / np.sqrt(variances + np.exp(self.log_variances[state])))
        counted = self.counted
        below[:, counted] = _count_cdf(np.floor(inputs.values[:, counted]), centres[:, counted], variances[:, counted])
        return below

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        centres, variances = self._centres(states, inputs)
        variances = variances + np.exp(self.log_variances)[states] * ~self.counted
        values = self._unlinked(centres + np.sqrt(variances) * rng.standard_normal(centres.shape))
        values[:, self.counted] = PoissonRate().sample(rng, values[:, self.counted])
        return values

    def with_drawn_baseline(self, inputs: Inputs, offsets: Integers, rng: np.random.Generator) -> Inputs:
        """The rows of whole sequences, each with a new random walk as its baseline."""
        moves = rng.standard_normal(inputs.values.shape) * np.exp(self.log_step_variances / 2)
        walk = moves.cumsum(axis=0)
        firsts = offsets[:-1]
        openings = rng.standard_normal(walk[firsts].shape) * np.sqrt(self.opening_variances)
        walk += (openings - walk[firsts]).repeat(np.diff(offsets), axis=0)
        return given_baseline(inputs, walk[:, None], np.zeros(1))

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        """The parameters to report, with each level's difference from that of state 0.

        A level holds where sequences begin, which the data tells poorly. It tells their differences well.
        """
        above = self.levels - self.levels[0]
        above[0] = np.nan
        sds = np.exp(self.log_variances / 2)
        step_sds = np.exp(self.parameters[:, 2 * self.n_columns :] / 2)
        found = []
        for c, column in enumerate(columns):
            if self.counted[c]:
                found.append(Quantity("rate", self.locations()[:, c], "log", subject=column))
                contrast = Quantity("rate over state 0", np.exp(above[:, c]), "log", subject=column)
            else:
                found.append(Quantity("mean", self.levels[:, c], subject=column))
                found.append(Quantity("sd", sds[:, c], "log", subject=column))
                contrast = Quantity("mean above state 0", above[:, c], subject=column)
            if len(self) > 1:
                found.append(contrast)
            found.append(Quantity("baseline step", step_sds[:, c], "log", subject=column))
        return found

    def to_plain(self) -> dict[str, Any]:
        return super().to_plain() | {"family": "over-baseline"}


def _parameter_rows(levels: Floats, log_variances: Floats, log_step_variances: Floats) -> Floats:
    """A row of parameters for each state, in which the steps' log-variances repeat."""
    return np.hstack([levels, log_variances, np.broadcast_to(log_step_variances, levels.shape)])


def _linked(values: Floats, counted: np.ndarray) -> Floats:
    """The rows on the scale of the baseline."""
    return np.log(values + 0.5, out=values.copy(), where=counted)


def _scoring_step(slopes: Floats, informations: Floats) -> Floats:
    """The change in the logarithm of a variance that one step of scoring makes."""
    return np.log(np.clip(1 + slopes / informations, 0.2, 10))


def _count_cdf(counts: Floats, centres: Floats, variances: Floats) -> Floats:
    """The probability of each count or fewer, where the log-rate is Gaussian.

    That is the chance that the rate lies below a gamma variable. Quadrature runs over the narrower of the two, and
    takes a gamma of a large shape as the cube of a Gaussian (Wilson and Hilferty).
    """
    shapes = np.maximum(counts, 0) + 1
    sds = np.sqrt(variances)
    over_gamma = (shapes > 6) & (variances * shapes > 1)
    large = shapes[over_gamma]
    below = np.zeros(counts.shape)
    for node, weight in zip(NODES, NODE_WEIGHTS / NODE_WEIGHTS.sum(), strict=True):
        term = special().gammaincc(shapes, np.exp(np.minimum(centres + node * sds, 700)))
        log_gamma = np.log(large) + 3 * np.log(1 - 1 / (9 * large) + node / (3 * np.sqrt(large)))
        term[over_gamma] = special().ndtr((log_gamma - centres[over_gamma]) / sds[over_gamma])
        below += weight * term
    return np.where(counts < 0, 0.0, below)
