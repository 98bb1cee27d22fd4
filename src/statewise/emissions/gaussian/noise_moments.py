"""The expected log-density of levels under autoregressive noise, as a function of its parameters.

In the subscripts, c is a column, s a state, h a history, k an order, n and m are lags, and i and j are partials.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.emissions.gaussian import noise_kernels

MOST_PARTIAL = 0.999  # nearer to 1, the data would no longer hold the levels in place
FARTHEST_LEVELS = 2.0  # spreads of a column, by which its levels may on average miss its rows
MOST_HALVINGS = 12  # of a step that does not gain
RIDGE_ROWS = 1e-9  # it keeps in place what no row says anything about
LOSS_ROUNDING = 1e-12  # the share by which a step may raise the loss and still count as a gain


@cache
def histories_of(n_states: int, lag: int) -> Integers:
    """Every run of ``lag`` + 1 states, as (histories, lag + 1), newest first and in rising order."""
    return np.indices((n_states,) * (lag + 1)).reshape(lag + 1, -1).T.copy()


@cache
def _memberships(n_states: int, lag: int) -> Floats:
    """A table (lag + 1, histories x states) with 1 where the history was in the state so many rows ago."""
    return np.eye(n_states)[histories_of(n_states, lag).T].reshape(lag + 1, -1)


def filters_of(partials: Floats) -> tuple[Floats, Floats]:
    """The filters (rows, orders, lag + 1) and the widenings (rows, orders) of `noise_kernels.fill_filters`."""
    count = len(partials)
    size = partials.shape[1] + 1
    filters = np.zeros((count, size, size))
    widenings = np.empty((count, size))
    noise_kernels.fill_filters(np.ascontiguousarray(partials), filters, widenings)
    return filters, widenings


class Moments:
    """The statistics by history, which were gathered about the present levels."""

    def __init__(self, statistics: Floats, variances: Floats, lag: int) -> None:
        n_states, columns = variances.shape
        self.variances = variances
        self.lag = lag
        self._by_history = statistics.reshape(len(statistics), columns, lag + 1, lag + 2, lag + 2)
        upper = self._by_history.reshape(n_states, -1, *self._by_history.shape[1:]).sum(axis=1)
        self._weights = upper[..., 0, 0]
        self._products = (upper[..., 1:, 1:] + upper[..., 1:, 1:].mT) * (1 - np.eye(lag + 1) / 2)
        self._noise_sums = upper[..., 0, 1].sum(axis=(0, 2))
        self._order_weights = self._weights.sum(axis=0)
        self._pooled = np.einsum("scknm,sc->cknm", self._products, 1 / variances)

    def _loss(self, partials: Floats) -> Floats:
        """Twice the negative expected log-density of each column, less the terms that the partials leave alone."""
        filters, widenings = filters_of(partials)
        squares = np.einsum("ckn,cknm,ckm->ck", filters, self._pooled, filters)
        return (self._order_weights * np.log(widenings) + squares / widenings).sum(axis=1)

    def slopes(self, partials: Floats) -> tuple[Floats, Floats]:
        """The gradient by the partials (columns, lag), and their information (columns, lag, lag)."""
        lag = self.lag
        filters, widenings = filters_of(partials)
        # A filter is linear in each partial, so a whole step gives its exact derivative.
        stepped = filters_of((partials[:, None] + np.eye(lag)).reshape(-1, lag))[0]
        changes = stepped.reshape(len(partials), lag, lag + 1, lag + 1) - filters[:, None]
        of_log_widening = (2 * partials / (1 - partials**2))[:, :, None] * np.tri(lag, lag + 1)
        pooled = self._pooled / widenings[:, :, None, None]
        pulled = np.einsum("cknm,ckm->ckn", pooled, filters)
        excess = (pulled * filters).sum(axis=2) - self._order_weights
        gradient = np.einsum("cik,ck->ci", of_log_widening, excess) / 2 - np.einsum("cikn,ckn->ci", changes, pulled)
        information = np.einsum("cikn,cknm,cjkm->cij", changes, pooled, changes)
        information += (of_log_widening * self._order_weights[:, None]) @ of_log_widening.mT / 2
        return gradient, information

    def better_partials(self, partials: Floats) -> Floats:
        """The partials after one step of Fisher scoring, which is halved in each column until it gains."""
        gradient, information = self.slopes(partials)
        is_free = (abs(partials) < MOST_PARTIAL) | (gradient * partials < 0)
        are_both_free = is_free[:, :, None] & is_free[:, None, :]
        information = information * are_both_free + RIDGE_ROWS * np.eye(self.lag)
        step = np.linalg.solve(information, (gradient * is_free)[:, :, None])[:, :, 0]
        loss = self._loss(partials)
        for _ in range(MOST_HALVINGS):
            moved = np.clip(partials + step, -MOST_PARTIAL, MOST_PARTIAL)
            gains = self._loss(moved) <= loss * (1 + LOSS_ROUNDING)
            if gains.all():
                return moved
            step[~gains] /= 2
        return np.where(gains[:, None], moved, partials)

    def errors(self, partials: Floats) -> Errors:
        """The sums of squared errors under these partials, as a function of the levels."""
        filters, widenings = filters_of(partials)
        n_states, columns = self.variances.shape
        by_state = columns, self.lag + 1, n_states, -1
        # How far each history's error falls as each level rises.
        design = (filters @ _memberships(n_states, self.lag)).reshape(*by_state, n_states)
        weights = (self._by_history[..., 0, 0] / widenings).transpose(1, 2, 0).reshape(by_state)
        scaled = filters / widenings[:, :, None]
        sums = np.einsum("hckn,ckn->ckh", self._by_history[..., 0, 1:], scaled).reshape(by_state)
        return Errors(
            self.variances,
            weights_by_state=self._weights.sum(axis=2),
            noise_sums=self._noise_sums,
            constant=np.einsum("ckn,scknm,ckm->sc", scaled, self._products, filters),
            linear=(sums[..., None, :] @ design).sum(axis=1)[:, :, 0],
            quadratic=((design * weights[..., None]).mT @ design).sum(axis=1),
        )


class Errors(NamedTuple):
    """Each state's sum of squared errors, as a quadratic function of shifts in all states' levels."""

    variances: Floats  # (states, columns), as are the next two
    weights_by_state: Floats
    constant: Floats
    noise_sums: Floats  # (columns,) of all rows less their levels
    linear: Floats  # (columns, states, shifted states)
    quadratic: Floats  # (columns, states, shifted states, shifted states)

    def squares(self, shifts: Floats) -> Floats:
        """The sums after these shifts. Both are (..., states, columns)."""
        slopes = np.einsum("csab,...bc->...csa", self.quadratic, shifts) - 2 * self.linear
        return self.constant + np.einsum("...csa,...ac->...sc", slopes, shifts)

    def by_level(self) -> Floats:
        """The gradient (states, columns) of the expected log-density by the levels."""
        return np.einsum("csa,sc->ac", self.linear, 1 / self.variances)

    def best_shifts(self, spreads: Floats) -> Floats:
        """The best shifts (states, columns) that keep the levels near the data.

        A level far away would mimic a trend, and run off with it.
        """
        precisions = 1 / self.variances
        information = np.einsum("csab,sc->cab", self.quadratic, precisions)
        information += RIDGE_ROWS * precisions.T[:, :, None] * np.eye(len(precisions))
        rows = self.weights_by_state.sum(axis=0) + RIDGE_ROWS
        shares = self.weights_by_state / rows + RIDGE_ROWS
        best, cheapest = np.linalg.solve(information, np.stack([self.by_level().T, shares.T], axis=2)).T
        miss = self.noise_sums / rows
        allowed = np.maximum(FARTHEST_LEVELS * spreads, abs(miss))
        new_miss = miss - (shares * best).sum(axis=0)
        excess = new_miss - np.clip(new_miss, -allowed, allowed)
        return best + cheapest * excess / (shares * cheapest).sum(axis=0)
