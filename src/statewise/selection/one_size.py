"""The best of several starts with a given number of states, at any order."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from statewise.data.symbols import ending_symbols
from statewise.emissions.protocols import Emission
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.starts import clustered_start
from statewise.selection import tree_search, vlmm
from statewise.transitions.chain import Chain, normalised
from statewise.transitions.matrix import Dense, checked_mask

Start = Callable[[Trainer, int, int], tuple[Dense, Emission]]
LEAK = 1e-4  # of the smoothing: what an absorbing state leaves to each other state, so that new data stays possible


def fit_size(trainer: Trainer, n_states: int, attempts: int, start: Start = clustered_start) -> Fit:
    """The likeliest of `fits_of_size`."""
    return max(fits_of_size(trainer, n_states, attempts, start), key=lambda fit: fit.log_likelihood)


def fits_of_size(trainer: Trainer, n_states: int, attempts: int, start: Start = clustered_start) -> list[Fit]:
    """A fit for each start, or a single one where the states are observed or a tree is searched for."""
    trainer.settings.report(f"Fitting {n_states} states")
    if not trainer.template.hidden:
        return [_absorbing(trainer.fit(observed_chain(trainer), trainer.template), trainer.settings.smoothing)]
    starts = _starts(trainer, n_states, attempts, start)
    if trainer.spec.order == 1:
        return [trainer.fit(*first) for first in starts]
    if trainer.spec.memory.fixed_order:
        return tree_search.full_fits(trainer, n_states, starts)
    found = tree_search.search(trainer.unrefined(), list(starts))
    return [trainer.fit(found.chain, found.emission) if trainer.refines else found]


def _starts(trainer: Trainer, n_states: int, attempts: int, start: Start) -> Iterator[tuple[Dense, Emission]]:
    """The start values of each attempt, while there is time. The first is always given."""
    for attempt in range(attempts if n_states > 1 else 1):
        if attempt == 0 or not trainer.clock.is_up():
            yield start(trainer, n_states, attempt)


def never_left(fit: Fit) -> list[int]:
    """The states of an observed chain that the data enters only as it ends."""
    if fit.emission.hidden:
        return []
    steps = fit.chain.state_counts(fit.counts)
    has_no_exit = steps[:-1].sum(axis=1) < 1e-6
    is_entered = steps.sum(axis=0) > 0.5
    return np.flatnonzero(has_no_exit & is_entered & fit.chain.allowed[:-1].all(axis=0)).tolist()


def _absorbing(fit: Fit, smoothing: float) -> Fit:
    """The fit with its `never_left` states made absorbing. The likelihood stays as it is.

    Their rows of transitions, which the data never used, would otherwise spread evenly.
    """
    rows = fit.chain.rows.copy()
    for row, context in enumerate(fit.chain.contexts):
        if context[0] in never_left(fit) and not fit.chain.stationary:
            rows[row] = normalised(np.eye(fit.n_states)[[context[0]]] + LEAK * smoothing, fit.chain.allowed[[row]])
    return fit._replace(chain=fit.chain.with_rows(rows))


def observed_chain(trainer: Trainer) -> Chain:
    """The chain to set out from where the symbols are the states."""
    n_states = len(trainer.template)
    if trainer.spec.order != 1:
        return vlmm.observed_tree(trainer.data, n_states, trainer.spec.memory, trainer.settings.criterion)
    allowed = checked_mask(trainer.spec.topology) if trainer.spec.masked else np.ones((n_states + 1, n_states), bool)
    if trainer.spec.timed and not trainer.spec.masked:  # a rate without data would be its prior's
        ending = ending_symbols(trainer.data)
        allowed[ending] = np.eye(n_states, dtype=bool)[ending]
    return Dense(normalised(np.ones(allowed.shape), allowed), allowed)
