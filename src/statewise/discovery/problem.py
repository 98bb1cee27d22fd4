"""What all trials of one discovery share: the data, the families on offer, and what makes their scores comparable."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np

from statewise.basics.arrays import Integers
from statewise.basics.clock import Clock
from statewise.basics.limits import MAX_STATES
from statewise.data.domains import encoded
from statewise.data.inputs import Inputs
from statewise.data.scales import telling_rows
from statewise.data.sequences import Sequences
from statewise.emissions.candidates import SYMBOLS, candidates
from statewise.emissions.protocols import as_block
from statewise.inference import exact
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.preparation import PreparedData, asked_families
from statewise.selection.criteria import CRITERIA
from statewise.selection.heldout import runs_of
from statewise.selection.select import FIRST_MOST_STATES
from statewise.selection.trainers import trainers_for
from statewise.spec import ModelSpec, SearchSettings

MOST_SEARCHED_ROWS = 25_000  # on which a whole search takes a few seconds
MOST_SEARCHED_CELLS = 100_000  # the same work, with more than four columns
FEWEST_SEARCHED_ROWS = 4_000  # so that each block keeps 150 rows
SEARCHING = 0.5  # the share of a time limit for the sample, so that there is time left for all rows
EVEN_BLOCKS = 20  # at even spaces, which meet any stretch of a twentieth of the rows
EXTREME_BLOCKS = 6  # for rare regimes; so few that they hardly distort the shares of the others
CODES = "codes"  # among what is fixed: whole numbers may not be taken for symbols


class Problem:
    """One search's data and limits. ``wanted`` has the user's settings, and ``settings`` those of the search itself.

    ``fixed`` names the keywords that are not searched. The counts of states run from ``fewest`` to ``most``, and the
    first descent begins at ``first_most``. ``families`` has each column's candidates, from the plainest.
    """

    def __init__(self, prepared: PreparedData, wanted: SearchSettings, fixed: Collection[str], clock: Clock) -> None:
        self.prepared = prepared
        self.data = prepared.rows
        self.wanted = wanted
        self.fixed = fixed
        self.searched_rows = _searched_rows(self.data)  # None for all
        self._whole_clock = clock
        self.clock = clock if self.searched_rows is None else clock.share(SEARCHING)
        self.sample = self.data if self.searched_rows is None else runs_of(self.data, self.searched_rows)
        # The search itself is of first order, by merging and by a criterion that can compare any two fits.
        criterion = "bic" if CRITERIA[wanted.criterion].stand_in else wanted.criterion
        self.settings = replace(wanted, strategy=None, criterion=criterion, threads=1, progress=None)
        plain = trainers_for(prepared, self.settings, clock, selecting=True)[0]
        self._scales = plain.regularisation.scales
        n_named = len(plain.template.state_names)
        asked = asked_families(self.data, prepared.spec)
        columns = zip(self.data.columns, self.data.values.T, self.data.alphabets, self._scales.resolutions, strict=True)
        self.families = {
            name: candidates(asked[name], values, alphabet is not None, resolution, codes=CODES not in fixed)
            for name, values, alphabet, resolution in columns
        }
        self.plainest = replace(prepared.spec, emission={name: own[0] for name, own in self.families.items()}, order=1)
        plainest = replace(prepared, rows=self.sample).remodelled(self.plainest)
        self.most = max(plainest.most_states(wanted.max_states or MAX_STATES)[0], n_named)
        self.fewest = max(min(wanted.min_states, self.most), n_named)
        self.first_most = min(max(FIRST_MOST_STATES, 2 * self.fewest), self.most)
        self.is_count_given = wanted.min_states == wanted.max_states and wanted.min_states > 1
        self.refusals: dict[str, str] = {}  # why a covariate on offer could not be tried
        self.periods: dict[str, list[str]] = {}  # that are worth trying, by keyword
        self.marginal: Fit | None = None  # a model without lags, which scores the cells that have no past

    def trainer(self, spec: ModelSpec, settings: SearchSettings) -> Trainer:
        """A trainer of the spec on all the rows."""
        return trainers_for(self.prepared.remodelled(spec), settings, self._whole_clock, selecting=True)[0]

    def searcher(self, spec: ModelSpec) -> Trainer:
        """A trainer of the spec on the rows that are searched."""
        if self.searched_rows is None:
            return self.trainer(spec, self.settings)
        prepared = self._with_extremes.remodelled(spec)
        if spec.per_sequence:  # each sequence has a place, whether or not it is in the sample
            prepared = replace(prepared, roles=prepared.roles.with_sequences(self.data))
        trainer = trainers_for(prepared, self.settings, self.clock, selecting=True)[0]
        return trainer.on(encoded(self.sample, list(prepared.domains.values())), self._scales)

    @cached_property
    def _with_extremes(self) -> PreparedData:
        """The sample, with enough other rows that its symbols, masses and levels are those of all rows."""
        assert self.searched_rows is not None
        columns = [
            self.data.cells(name)[0]
            for name in (*self.data.columns, *self.prepared.roles.columns, *self.prepared.offered)
            if name in self.data.available
        ]
        return replace(self.prepared, rows=runs_of(self.data, np.union1d(self.searched_rows, telling_rows(columns))))

    def correction(self, trainer: Trainer) -> float:
        """What to add to the trainer's log-likelihoods, so that all trials account for the same events."""
        without_past = np.where(self._has_no_past(trainer), trainer.data.values, np.nan)
        return self._marginal_log_density(without_past) + self.width_correction(trainer)

    def width_correction(self, trainer: Trainer) -> float:
        """What to add to log-likelihoods, so that a density counts over a cell's width where a rival has a mass.

        A Gaussian at its floor has all its mass in that width. Whole numbers are 1 wide, and need no correction.
        """
        unscored = self._has_no_past(trainer)
        total = 0.0
        for place, (name, domain) in enumerate(zip(trainer.data.columns, trainer.template.domains, strict=True)):
            column = self.data.columns.index(name)
            resolution = self._scales.resolutions[column]
            if len(self.families[name]) <= 1 or resolution == 1:
                continue
            cells = trainer.data.values[:, place]
            has_density = ~np.isin(cells, domain.masses)
            if SYMBOLS in self.families[name]:  # which have a mass everywhere
                rivalled = ~np.isnan(cells) & (domain.alphabet is None) & has_density
                width = resolution or 1.0
            else:
                rivalled = np.isin(cells, self._ends(column)) & (unscored[:, place] | has_density)
                width = max(resolution, np.sqrt(2 * np.pi * self._scales.floors[column]))
            total += np.count_nonzero(rivalled) * np.log(width)
        return float(total)

    def _has_no_past(self, trainer: Trainer) -> np.ndarray:
        """The cells that a lag leaves unscored, and that the marginal model scores in its place."""
        values = trainer.data.values
        template = trainer.template
        if not template.lag or self.marginal is None or self.marginal.emission.lag:
            return np.zeros(values.shape, bool)
        return np.isnan(template.mean(np.zeros(len(values), np.int64), trainer.inputs)) & ~np.isnan(values)

    def _ends(self, column: int) -> list[float]:
        """The ends of a column's range, at which some family may put a mass."""
        values = self.data.values[:, column]
        if np.fmin.reduce(values) < 0:
            return []
        return [0.0, 1.0] if np.fmax.reduce(values) <= 1 else [0.0]

    @cached_property
    def _marginal_inputs(self) -> Inputs:
        """The inputs without the covariates that later trials add, for which the marginal model has no slopes."""
        return self.searcher(self.plainest).inputs

    def _marginal_log_density(self, values: np.ndarray) -> float:
        """The log-density of the cells that are not NaN, under the marginal model's mixture of states."""
        if self.marginal is None:
            return 0.0
        rows = np.flatnonzero(~np.isnan(values).all(axis=1))
        if not len(rows):
            return 0.0
        emission = self.marginal.emission
        own = self._marginal_inputs.with_values(values).take(rows)._replace(known_state=np.full(len(rows), np.nan))
        by_state = exact.log_densities(emission, as_block(emission.features(own)))[:, : len(rows)]
        shares = (self.marginal.occupancy + 1e-9) / self.marginal.occupancy.sum()
        return float(np.logaddexp.reduce(by_state + np.log(shares)[:, None], axis=0).sum())


def _searched_rows(data: Sequences) -> Integers | None:
    """A sample of long data: blocks at even spaces, and those with the most unusual levels and spreads. Else None."""
    most = int(np.clip(MOST_SEARCHED_CELLS // len(data.columns), FEWEST_SEARCHED_ROWS, MOST_SEARCHED_ROWS))
    if data.n_rows <= most:
        return None
    length = most // (EVEN_BLOCKS + EXTREME_BLOCKS)
    firsts = np.arange(0, data.n_rows, length)
    even = np.linspace(0, len(firsts) - 1, EVEN_BLOCKS).astype(np.int64)
    filled = np.nan_to_num(data.values - np.nanmedian(data.values[:: data.n_rows // 1000], axis=0))
    traits = (
        np.hstack([np.add.reduceat(part, firsts) for part in (filled, abs(filled))])
        / np.diff(firsts, append=data.n_rows)[:, None]
    )
    traits /= traits.std(axis=0) + 1e-300
    chosen = even.tolist()
    for _ in range(EXTREME_BLOCKS):
        distances = np.min([abs(traits - traits[block]).max(axis=1) for block in chosen], axis=0)
        chosen.append(int(distances.argmax()))  # the block that is least like any chosen one
    return np.flatnonzero(np.isin(np.arange(data.n_rows) // length, chosen))
