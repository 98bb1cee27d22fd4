"""The compiled parts of levels under autoregressive noise.

With p lags, a row of parameters is p, and then a block for each column. The block has the levels of the last p + 1
states, newest first; the variance; the p partial autocorrelations; and a predictor for each order from 0 to p.
A column's features are its last p + 1 values, newest first, and the row's order: how many of those lags it uses.
Its statistics are, for each order, the upper triangle of the moments of (1, the last p + 1 values less their levels).
"""

from __future__ import annotations

import math

from statewise.basics.arrays import Floats, Integers
from statewise.kernels.compiling import densities_callback, inlined, kernel, statistics_callback
from statewise.kernels.vectors import WIDE, at_most, fill_wide, load_wide, peek, store, total, where

UNSCORED = -1.0  # in place of an order
NEGLIGIBLE_WEIGHT = 1e-14  # in rows: a block with less adds nothing to a history's statistics
INTERCEPT, PRECISION, NORMALISER, FILTER = range(4)  # the places in a predictor


def block_width(lag: int) -> int:
    """The number of parameters in one column's block."""
    return 2 * lag + 2 + (lag + 1) * (FILTER + lag + 1)


@kernel
def fill_filters(partials: Floats, filters: Floats, widenings: Floats) -> None:
    """Durbin and Levinson's recursion, for each row of ``partials``. ``filters`` must come as zeros.

    ``filters[i, k]`` turns the last p + 1 values of the noise into the error of predicting it from k lags. That error
    has ``widenings[i, k]`` times the variance of the error from all lags.
    """
    lag = partials.shape[1]
    for i in range(len(partials)):
        filters[i, 0, 0] = 1.0
        for k in range(1, lag + 1):
            for n in range(k + 1):
                filters[i, k, n] = filters[i, k - 1, n] - partials[i, k - 1] * filters[i, k - 1, k - n]
        widenings[i, lag] = 1.0
        for k in range(lag - 1, -1, -1):
            widenings[i, k] = widenings[i, k + 1] / (1 - partials[i, k] ** 2)


@kernel
def fill_parameters(
    histories: Integers,
    means: Floats,
    variances: Floats,
    partials: Floats,
    filters: Floats,
    widenings: Floats,
    out: Floats,
) -> None:
    """Write a row of parameters for each history of states."""
    columns, lag = partials.shape
    for h in range(len(histories)):
        out[h, 0] = lag
        for c in range(columns):
            block = out[h, 1 + c * ((out.shape[1] - 1) // columns) :]
            variance = variances[histories[h, 0], c]
            for n in range(lag + 1):
                block[n] = means[histories[h, n], c]
            block[lag + 1] = variance
            for n in range(lag):
                block[lag + 2 + n] = partials[c, n]
            for k in range(lag + 1):
                predictor = block[_predictor_place(lag, k) :]
                predictor[INTERCEPT] = 0.0
                predictor[PRECISION] = -0.5 / (variance * widenings[c, k])
                predictor[NORMALISER] = -0.5 * math.log(2 * math.pi * variance * widenings[c, k])
                for n in range(lag + 1):
                    predictor[FILTER + n] = filters[c, k, n]
                    predictor[INTERCEPT] += filters[c, k, n] * block[n]


@inlined
def _predictor_place(lag: int, order: int) -> int:
    """Where the predictor of this order begins in a block. That of order ``lag + 1`` is the block's end."""
    return 2 * lag + 2 + order * (FILTER + lag + 1)


@densities_callback
def densities(own: Floats, rows: Floats, gaps: bool, out: Floats) -> None:
    """Add each row's log-density under one history of states to ``out``."""
    lag = int(own[0])
    for c in range(len(rows) // (lag + 2)):
        block = 1 + c * _predictor_place(lag, lag + 1)
        first = c * (lag + 2)
        for r in range(0, rows.shape[1], WIDE):
            orders = load_wide(rows, (first + lag + 1, r))
            density = fill_wide(0.0)
            lowest = lag if total(orders) == WIDE * lag else 0
            for k in range(lowest, lag + 1):
                at = block + _predictor_place(lag, k)
                error = fill_wide(-peek(own, (at + INTERCEPT,)))
                for n in range(k + 1):
                    error += load_wide(rows, (first + n, r)) * peek(own, (at + FILTER + n,))
                of_order = error * error * peek(own, (at + PRECISION,)) + peek(own, (at + NORMALISER,))
                density = where(at_most(fill_wide(float(k)), orders), of_order, density)
            store(out, (r,), load_wide(out, (r,)) + density)


@inlined
def _add_row(levels: Floats, values: Floats, order: int, weight: float, out: Floats) -> None:
    """Add the moments of one row that uses ``order`` lags to ``out``."""
    size = len(values) + 1
    out[0] += weight
    for n in range(order + 1):
        weighted = weight * (values[n] - levels[n])
        out[n + 1] += weighted
        for m in range(n, order + 1):
            out[(n + 1) * size + m + 1] += weighted * (values[m] - levels[m])


@inlined
def _add_whole_rows(levels: Floats, rows: Floats, weights: Floats, out: Floats) -> None:
    """Add to ``out`` the moments of those rows of one column that have all their lags."""
    lag = len(rows) - 2
    for n in range(-1, lag + 1):  # -1 stands for the constant
        for m in range(n, lag + 1):
            summed = fill_wide(0.0)
            for r in range(0, rows.shape[1], WIDE):
                is_whole = at_most(fill_wide(float(lag)), load_wide(rows, (lag + 1, r)))
                term = where(is_whole, load_wide(weights, (r,)), 0.0)
                if n >= 0:
                    term *= load_wide(rows, (n, r)) - peek(levels, (n,))
                if m >= 0:
                    term *= load_wide(rows, (m, r)) - peek(levels, (m,))
                summed += term
            out[(n + 1) * (lag + 2) + m + 1] += total(summed)


@statistics_callback
def statistics(own: Floats, rows: Floats, gaps: bool, weights: Floats, out: Floats) -> None:
    """Add the statistics of the weighted rows under one history of states to ``out``."""
    lag = int(own[0])
    mass = fill_wide(0.0)
    for r in range(0, rows.shape[1], WIDE):
        mass += load_wide(weights, (r,))
    if total(mass) < NEGLIGIBLE_WEIGHT:  # as for most histories in most places
        return
    for c in range(len(rows) // (lag + 2)):
        levels = own[1 + c * _predictor_place(lag, lag + 1) :]
        column = rows[c * (lag + 2) : (c + 1) * (lag + 2)]
        sums = out[c * (lag + 1) * (lag + 2) ** 2 :]
        _add_whole_rows(levels, column, weights, sums[lag * (lag + 2) ** 2 :])
        for low in range(0, rows.shape[1], WIDE):
            if total(load_wide(column, (lag + 1, low))) == WIDE * lag:
                continue
            for r in range(low, low + WIDE):
                order = int(column[lag + 1, r])
                if 0 <= order < lag:
                    _add_row(levels, column[: lag + 1, r], order, weights[r], sums[order * (lag + 2) ** 2 :])


@kernel
def colour(coefficients: Floats, noise: Floats) -> None:
    """Turn innovations into autoregressive noise, in place. The first rows are the past of the others."""
    for t in range(len(coefficients), len(noise)):
        for n in range(len(coefficients)):
            for c in range(noise.shape[1]):
                noise[t, c] += coefficients[n, c] * noise[t - n - 1, c]
