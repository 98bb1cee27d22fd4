"""Cross-validated likelihood (Smyth 2000), on whole sequences or on contiguous blocks.

Each fold searches afresh, with its own scales, so that held-out rows touch no start value.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Integers
from statewise.data.inputs import ages
from statewise.data.scales import measure
from statewise.data.sequences import Sequences
from statewise.data.timing import positions_of
from statewise.errors import InputError
from statewise.inference.baum_welch import Fit, Trainer
from statewise.selection.strategies import STRATEGIES, strategy_of

FOLDS = 5
BLOCKS_PER_FOLD = 2
FEWEST_TO_CROSS_VALIDATE = FOLDS * BLOCKS_PER_FOLD  # that can be cross-validated: one for each block
FOLD_TOLERANCE = 1e-5  # the gain per row at which a fold's fit stops


class Split(NamedTuple):
    """One fold: a trainer on the rows that are fitted, and one on the rows that are held out."""

    training: Trainer
    test: Trainer
    whole: bool  # the test rows are whole sequences

    def score(self, fit: Fit) -> float:
        """The log-likelihood of the held-out rows. A block begins anywhere, so it starts in the long run."""
        chain = fit.chain if self.whole or fit.chain.left_right else fit.chain.from_long_run()
        return self.test.expectation.log_likelihood(chain, fit.emission)


def cross_validated(curve: dict[int, float], trainer: Trainer, n_states: int) -> float:
    """The log-likelihood of all rows, each under a model of this size that did not see it. ``curve`` keeps them."""
    if n_states not in curve:
        strategy = strategy_of(trainer.spec, trainer.settings)
        totals: dict[int, float] = {}
        fewest = n_states
        if strategy in ("merge", "pruning") and trainer.template.hidden:  # which pass the smaller sizes anyway
            floor = max(trainer.settings.min_states, len(trainer.template.state_names), max(curve, default=0) + 1)
            fewest = min(floor, n_states)
        elif strategy != "standard":
            strategy = "climb"
        for number, fold in enumerate(folds(trainer), start=1):
            trainer.settings.report(f"Cross-validating up to {n_states} states: fold {number} of {FOLDS}")
            for size, fit in STRATEGIES[strategy](fold.training, fewest, n_states).items():
                totals[size] = totals.get(size, 0.0) + fold.score(fold.training.resume(fit, rough=FOLD_TOLERANCE))
            trainer.expectation.passes += fold.training.expectation.passes
        curve |= totals
    return curve[n_states]


def folds(trainer: Trainer) -> list[Split]:
    """The folds of the trainer's data: of whole sequences if there are enough, and otherwise of blocks."""
    data = trainer.data
    settings = replace(trainer.settings, criterion="aic", progress=None)
    if data.n_rows < FEWEST_TO_CROSS_VALIDATE:
        raise InputError(f"Cross-validation needs at least {FEWEST_TO_CROSS_VALIDATE} rows.")
    whole = len(data) > 1 and (trainer.spec.left_right or data.lengths.max() * FOLDS <= 1.5 * data.n_rows)
    if trainer.spec.left_right and not whole:
        raise InputError("A left-right chain is cross-validated on whole sequences, so it needs several.")
    # Sequences or blocks are dealt round the folds in turn, so that each fold spans the data.
    if whole:
        pieces = np.arange(len(data)).repeat(data.lengths)
    else:
        pieces = np.arange(data.n_rows) * FOLDS * BLOCKS_PER_FOLD // data.n_rows
    found = []
    for number in range(min(FOLDS, pieces.max() + 1)):
        is_held_out = pieces % FOLDS == number
        training = runs_of(data, np.flatnonzero(~is_held_out))
        test = runs_of(data, np.flatnonzero(is_held_out))
        scales = measure(training.values, trainer.prepared.spreads, selecting=True)
        found.append(Split(trainer.on(training, scales, settings), trainer.on(test, scales, settings), whole))
    return found


def runs_of(data: Sequences, rows: Integers) -> Sequences:
    """These rows, in which each unbroken run is a sequence that keeps the name of its source."""
    firsts = np.flatnonzero((np.diff(rows, prepend=-2) > 1) | (ages(data.offsets)[rows] == 0))
    sources = np.searchsorted(data.offsets, rows[firsts], side="right") - 1
    names = tuple(data.names[source] if data.names else str(source) for source in sources)
    return replace(data, positions=positions_of(data)).with_rows(rows, np.append(firsts, len(rows)), names)
