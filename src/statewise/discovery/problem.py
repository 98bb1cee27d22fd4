"""What all trials of one discovery share: the data, the families on offer, and one footing for their scores."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from statewise.basics.arrays import Integers
from statewise.basics.clock import Clock
from statewise.data.inputs import Inputs
from statewise.data.sequences import Sequences
from statewise.discovery.explanation import Explanation
from statewise.emissions.candidates import candidates
from statewise.emissions.protocols import as_block
from statewise.inference import exact
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.preparation import PreparedData, asked_families
from statewise.selection.criteria import CRITERIA
from statewise.selection.heldout import runs_of
from statewise.selection.select import FIRST_MOST_STATES
from statewise.selection.trainers import trainers_for
from statewise.spec import SearchSettings

MOST_SEARCHED_ROWS, MOST_SEARCHED_CELLS, FEWEST_SEARCHED_ROWS = 25_000, 100_000, 4_000
BLOCKS, EXTREME_BLOCKS = 20, 6
MOST_REGIMES = 20


class Problem:
    def __init__(self, prepared: PreparedData, wanted: SearchSettings, fixed: Collection[str], clock: Clock) -> None:
        self.prepared, self.wanted, self.fixed, self.clock = prepared, wanted, fixed, clock
        self.data, self.spec, self.covariates = prepared.rows, prepared.spec, prepared.offered
        self.columns, self.rows = self.data.columns, _searched_rows(self.data)
        self.sample = self.data if self.rows is None else runs_of(self.data, self.rows)
        # The search itself is of first order, by merging and by a criterion that can compare any two fits.
        criterion = "bic" if CRITERIA[wanted.criterion].stand_in else wanted.criterion
        self.settings = replace(wanted, strategy=None, criterion=criterion, threads=1, progress=None)
        plain = trainers_for(prepared, self.settings, clock, selecting=True)[0]
        self._scales, named = plain.regularisation.scales, len(plain.template.state_names)
        asked = asked_families(self.data, self.spec)
        self.families = [
            candidates(
                asked[name], self.data.values[:, c], self.data.alphabets[c] is not None, self._scales.resolutions[c]
            )
            for c, name in enumerate(self.columns)
        ]
        most = wanted.max_states or max(MOST_REGIMES, wanted.min_states)
        self.most = max(replace(prepared, rows=self.sample).most_states(most)[0], named)
        self.fewest = max(min(wanted.min_states, self.most), named)
        self.first_most = min(max(FIRST_MOST_STATES, 2 * self.fewest), self.most)
        self.first = Explanation.first(tuple(choices[0] for choices in self.families), self.spec)
        self.marginal: Fit | None = None  # a model without lags, which scores the cells that have no past

    def trainer(self, explanation: Explanation, settings: SearchSettings | None = None) -> Trainer:
        """For all the rows."""
        prepared = self.prepared.remodelled(explanation.spec(self.spec, self.columns))
        return trainers_for(prepared, settings or self.settings, self.clock, selecting=True)[0]

    def searcher(self, explanation: Explanation) -> Trainer:
        """For the rows that are searched."""
        return self.trainer(explanation) if self.rows is None else self.trainer(explanation).on(self.sample)

    def footing(self, trainer: Trainer, columns: Sequence[int] | None = None) -> float:
        """What to add to a log-likelihood of these columns, so that all explanations account for the same events.

        Where one family has a mass and another a density, the density counts over the width of a cell, in which
        a Gaussian at its floor has all its mass. A cell that has no past is scored by the marginal model.
        """
        values, template, total = trainer.data.values, trainer.template, 0.0
        unscored = np.zeros(values.shape, bool)
        if template.lag and self.marginal is not None and not self.marginal.emission.lag:
            unscored = np.isnan(template.mean(np.zeros(len(values), np.int64), trainer.inputs)) & ~np.isnan(values)
            total += (
                self._marginal_log_density(np.where(unscored, values, np.nan), trainer.inputs) if columns is None else 0
            )
        for own, c in enumerate(range(len(self.columns)) if columns is None else columns):
            domain, cells = template.domains[own], values[:, own]
            if len(self.families[c]) > 1 and not self._is_whole(c):
                at_ends = np.isin(cells, self._ends(c)) & (unscored[:, own] | ~np.isin(cells, domain.masses))
                width = max(self._scales.resolutions[c], np.sqrt(2 * np.pi * self._scales.floors[c]))
                total += np.count_nonzero(at_ends) * np.log(width)
        return float(total)

    def _is_whole(self, c: int) -> bool:
        """Then cells are 1 wide, and a density is on a footing with a mass as it is."""
        return bool(self._scales.resolutions[c] == 1)

    def _ends(self, c: int) -> list[float]:
        column = self.data.values[:, c]
        return [] if np.fmin.reduce(column) < 0 else [0.0, 1.0] if np.fmax.reduce(column) <= 1 else [0.0]

    def _marginal_log_density(self, values: np.ndarray, inputs: Inputs) -> float:
        assert self.marginal is not None
        emission, rows = self.marginal.emission, np.flatnonzero(~np.isnan(values).all(axis=1))
        if not len(rows):
            return 0.0
        own = inputs.with_values(values).take(rows)._replace(known_state=np.full(len(rows), np.nan))
        by_state = exact.log_densities(emission, as_block(emission.features(own)))[:, : len(rows)]
        shares = (self.marginal.occupancy + 1e-9) / self.marginal.occupancy.sum()
        return float(np.logaddexp.reduce(by_state + np.log(shares)[:, None], axis=0).sum())


def _searched_rows(data: Sequences) -> Integers | None:
    """Of long data: blocks at even spaces, and those that hold the most unusual levels and spreads."""
    most = int(np.clip(MOST_SEARCHED_CELLS // len(data.columns), FEWEST_SEARCHED_ROWS, MOST_SEARCHED_ROWS))
    if data.n_rows <= most:
        return None
    length = most // (BLOCKS + EXTREME_BLOCKS)
    firsts = np.arange(0, data.n_rows, length)
    even = np.linspace(0, len(firsts) - 1, BLOCKS).astype(np.int64)
    filled = np.nan_to_num(data.values - np.nanmedian(data.values[:: data.n_rows // 1000], axis=0))
    traits = (
        np.hstack([np.add.reduceat(part, firsts) for part in (filled, abs(filled))])
        / np.diff(firsts, append=data.n_rows)[:, None]
    )
    traits /= traits.std(axis=0) + 1e-300
    chosen = even.tolist()
    for _ in range(EXTREME_BLOCKS):
        chosen.append(int(np.min([abs(traits - traits[block]).max(axis=1) for block in chosen], axis=0).argmax()))
    return np.flatnonzero(np.isin(np.arange(data.n_rows) // length, chosen))
