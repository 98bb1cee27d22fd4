"""The kernels of Gaussians with full covariance, which may be conditional on lags and covariates.

A row has D features: those that are given, here all called lags, then the d values that are modelled.
Parameters: the centre (D), the joint covariance (D * D), the last d rows of the inverse of its Cholesky
factor (d * D), the log normaliser, and d. Statistics, about the centre: weight, first moments (D), and
second moments (D * D, lower triangle). Missing lags are integrated out
under the joint Gaussian, so a row's density is that of its values given the lags that are there.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from statewise.basics.arrays import Floats, Integers
from statewise.kernels.compiling import densities_callback, inlined, kernel, statistics_callback, step
from statewise.kernels.newton import cholesky, solve
from statewise.kernels.vectors import (
    LANES,
    WIDE,
    Vector,
    at_most,
    fill,
    fill_wide,
    load,
    load_wide,
    peek,
    store,
    total,
    where,
)
from statewise.parameters.regularisation import EMPTY

RESOLVED = 1e-12  # of a column's variance; less is lost to rounding, so it is a floor too
LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
CHUNK_ROWS = 16 * WIDE  # rows whose offsets stay in the first-level cache
EVERY_ROW = (1 << WIDE) - 1  # a mask with a bit for each row of a vector
_lowest_bit: Any = trailing_zeros


class _Gaps(NamedTuple):
    """Room to fill in the missing values of WIDE rows. A row with m of them costs m * D + m^3."""

    precision: Floats  # (d, D): the values' rows of the inverse covariance
    log_roots: Floats  # (d,): half the logarithm of its diagonal
    missing: Integers  # (WIDE, 1 + d): how many values a row lacks, and which
    factor: Floats  # (d, d)
    solution: Floats  # (d,)
    corrections: Floats  # (WIDE,)
    order: Integers  # (D,): the features of a row that lacks lags, with those that it has first
    root: Floats  # (D, D): the Cholesky factor of the joint covariance, in that order
    whitened: Floats  # (D,)


@njit(error_model="numpy")
def _room_for_gaps(own: Floats, width: int, gaps: bool) -> _Gaps:
    """The scratch arrays for the state with the parameters ``own``. Without ``gaps`` they are all but empty."""
    d = int(own[-1]) if gaps else 0
    whitening = own[width * (width + 1) :]
    precision = np.zeros((d, width))
    log_roots = np.empty(d)
    for c in range(d):
        for a in range(c, d):
            for b in range(width - d + a + 1):
                precision[c, b] += whitening[a * width + width - d + c] * whitening[a * width + b]
        log_roots[c] = 0.5 * math.log(precision[c, width - d + c])
    size = width if gaps else 0
    return _Gaps(
        precision,
        log_roots,
        np.empty((WIDE, 1 + d), np.int64),
        np.empty((d, d)),
        np.empty(d),
        np.zeros(WIDE),
        np.empty(size, np.int64),
        np.empty((size, size)),
        np.empty(size),
    )


@inlined
def _has_gaps(offsets: Floats, r: int) -> bool:
    """Whether a cell is missing in the WIDE rows from ``r``. Most data with a lag has gaps only in its first rows."""
    seen = EVERY_ROW
    for a in range(len(offsets)):
        seen &= at_most(load_wide(offsets, (a, r)), math.inf)
    return seen != EVERY_ROW


@step
def _find_gaps(offsets: Floats, r: int, room: _Gaps) -> int:
    """List each row's missing values, and zero them. Returns a bit for each row with all its lags and a value."""
    d = len(room.precision)
    lags = len(offsets) - len(room.precision)
    usable = -1
    any_seen = 0
    room.missing[:, 0] = 0
    for a in range(len(offsets)):
        values = load_wide(offsets, (a, r))
        seen = at_most(values, math.inf)
        store(offsets, (a, r), where(seen, values, 0.0))
        if a < lags:
            usable &= seen
            continue
        any_seen = any_seen | seen
        lacking = ~seen & EVERY_ROW
        while lacking:
            lane = _lowest_bit(lacking)
            lacking &= lacking - 1  # clears that bit
            room.missing[lane, 0] += 1
            room.missing[lane, room.missing[lane, 0]] = a - len(offsets) + d
    return usable & any_seen


@inlined
def _fill_gaps(offsets: Floats, r: int, lane: int, room: _Gaps) -> None:
    """Give the missing values M their mean given the rest, -P[M, M]^-1 (P offsets)[M], for the precision P.

    There the row's distance is that of its seen values alone. Leaves the factor of P[M, M], if M has several.
    """
    count = room.missing[lane, 0]
    lags = len(offsets) - len(room.precision)
    precision = room.precision
    for m in range(count):
        c = room.missing[lane, 1 + m]
        pull = 0.0
        for b in range(len(offsets)):
            pull -= peek(precision, (c, b)) * peek(offsets, (b, r + lane))
        room.solution[m] = pull
        for n in range(m + 1):
            room.factor[m, n] = peek(precision, (c, lags + room.missing[lane, 1 + n]))
    if count == 1:
        room.solution[0] /= room.factor[0, 0]
    else:
        cholesky(room.factor, count)
        solve(room.factor, count, room.solution)
    for m in range(count):
        offsets[lags + room.missing[lane, 1 + m], r + lane] = room.solution[m]


@step
def _complete_for_density(offsets: Floats, room: _Gaps) -> int:
    """Fill in the gaps of WIDE rows, and note each row's correction. Returns the mask of `_find_gaps`.

    Integrating the missing values out multiplies the density by (2 pi)^(m / 2) / sqrt(det P[M, M]).
    """
    usable = _find_gaps(offsets, 0, room)
    for lane in range(WIDE):
        count = room.missing[lane, 0]
        room.corrections[lane] = 0.0
        if count and (usable >> lane) & 1:
            _fill_gaps(offsets, 0, lane, room)
            log_root = room.log_roots[room.missing[lane, 1]]
            for m in range(1, count):
                log_root += math.log(room.factor[m, m])
            room.corrections[lane] = count * LOG_ROOT_TWO_PI - log_root
    return usable


@step
def _complete_for_moments(offsets: Floats, r: int, weights: Floats, room: _Gaps, out: Floats) -> int:
    """Fill in the gaps of WIDE rows. Returns the mask of `_find_gaps`.

    It adds to ``out`` what the filled values lack of their second moments: their covariance given the rest, P[M, M]^-1.
    """
    usable = _find_gaps(offsets, r, room)
    width = len(offsets)
    lags = len(offsets) - len(room.precision)
    for lane in range(WIDE):
        count = room.missing[lane, 0]
        weight = weights[r + lane]
        if count and (usable >> lane) & 1 and weight > 0:
            _fill_gaps(offsets, r, lane, room)
            for m in range(count):
                if count == 1:
                    room.solution[0] = 1 / room.factor[0, 0]
                else:
                    room.solution[:count] = 0.0
                    room.solution[m] = 1.0
                    solve(room.factor, count, room.solution)
                row = 1 + width + (lags + room.missing[lane, 1 + m]) * width + lags
                for n in range(m + 1):
                    out[row + room.missing[lane, 1 + n]] += weight * room.solution[n]
    return usable


@inlined
def _is_partial(row: Floats, d: int) -> bool:
    """Whether a row lacks a lag or all of its ``d`` values, and yet has something."""
    lags = len(row) - d
    n_lags = 0
    for a in range(lags):
        n_lags += not math.isnan(row[a])
    n_values = 0
    for a in range(lags, len(row)):
        n_values += not math.isnan(row[a])
    return (n_lags < lags or n_values == 0) and n_lags + n_values > 0


@step
def _whiten_seen(own: Floats, row: Floats, room: _Gaps) -> int:
    """Fill in ``order`` and ``root`` for this row, and whiten the features that it has. Returns how many it has."""
    width = len(row)
    order = room.order
    root = room.root
    n_seen = 0
    first_missing = width
    for a in range(width):
        if math.isnan(row[a]):
            first_missing -= 1
            order[first_missing] = a
        else:
            order[n_seen] = a
            n_seen += 1
    for a in range(width):
        line = width * (1 + order[a])
        for b in range(a + 1):
            rest = own[line + order[b]]
            for c in range(b):
                rest -= root[a, c] * root[b, c]
            if b < a:
                root[a, b] = rest / root[b, b]
            else:
                root[a, a] = math.sqrt(max(rest, RESOLVED * own[line + order[a]]))
    for a in range(n_seen):
        rest = row[order[a]] - own[order[a]]
        for b in range(a):
            rest -= root[a, b] * room.whitened[b]
        room.whitened[a] = rest / root[a, a]
    return n_seen


@step
def _add_partial_densities(own: Floats, rows: Floats, first: int, room: _Gaps, out: Floats) -> None:
    """Add the log-densities of the partial rows among WIDE."""
    d = len(room.precision)
    for r in range(first, first + WIDE):
        if _is_partial(rows[:, r], d):
            for a in range(_whiten_seen(own, rows[:, r], room)):
                if room.order[a] >= len(rows) - d:
                    out[r] -= LOG_ROOT_TWO_PI + math.log(room.root[a, a]) + 0.5 * room.whitened[a] ** 2


@step
def _add_partial_moments(own: Floats, rows: Floats, first: int, weights: Floats, room: _Gaps, out: Floats) -> None:
    """Add the statistics of the partial rows among WIDE, as they are expected given what each row has.

    A row without values still shows how the lags go together, which regular gaps would otherwise hide.
    """
    width = len(rows)
    order = room.order
    root = room.root
    offsets = room.whitened
    for r in range(first, first + WIDE):
        if not (weights[r] > 0 and _is_partial(rows[:, r], len(room.precision))):
            continue
        n_seen = _whiten_seen(own, rows[:, r], room)
        for a in range(width - 1, -1, -1):  # backwards, so that the offsets can replace the whitened features
            offset = 0.0
            for b in range(min(a + 1, n_seen)):
                offset += root[a, b] * room.whitened[b]
            offsets[a] = offset
        out[0] += weights[r]
        for a in range(width):
            out[1 + order[a]] += weights[r] * offsets[a]
            for b in range(a + 1):
                moment = offsets[a] * offsets[b]
                for c in range(n_seen, b + 1):
                    moment += root[a, c] * root[b, c]
                out[1 + width * (1 + max(order[a], order[b])) + min(order[a], order[b])] += weights[r] * moment


@inlined
def _distance(own: Floats, offsets: Floats) -> Vector:
    """The squared distance |whitening @ offsets|^2 of WIDE rows. Two rows of the whitening share their loads."""
    width = len(offsets)
    d = int(own[-1])
    distance = fill_wide(0.0)
    for a in range(d - 1, -1, -2):
        upper, lower = fill_wide(0.0), fill_wide(0.0)
        line = width * (width + 1 + a)
        for b in range(width - d + a + 1):
            values = load_wide(offsets, (b,))
            # One statement: as two, the compiler fuses other products, and the last bits of every fit change.
            upper, lower = upper + values * peek(own, (line - width + b,)), lower + values * peek(own, (line + b,))
        distance += (lower * lower + upper * upper) if a else lower * lower
    return distance


@densities_callback
def densities(own: Floats, rows: Floats, gaps: bool, out: Floats) -> None:
    """Add each row's log-density under the parameters ``own`` to ``out``."""
    width = len(rows)
    offsets = np.empty((width, WIDE))
    room = _room_for_gaps(own, width, gaps)
    for r in range(0, rows.shape[1], WIDE):
        for a in range(width):
            store(offsets, (a,), load_wide(rows, (a, r)) - peek(own, (a,)))
        if gaps and _has_gaps(offsets, np.int64(0)):
            usable = _complete_for_density(offsets, room)
            if usable != EVERY_ROW:
                _add_partial_densities(own, rows, r, room, out)
            peaks = load_wide(room.corrections, (0,)) + own[-2]
        else:
            usable = -1
            peaks = fill_wide(own[-2])
        store(out, (r,), load_wide(out, (r,)) + where(usable, peaks - 0.5 * _distance(own, offsets), 0.0))


@inlined
def _add_products(offsets: Floats, weights: Floats, size: int, a: int, b: int, out: Floats) -> None:
    """Add weights @ (offsets[a + m] * offsets[b + n]) to ``out[a + m, b + n]``, for m and n below 3."""
    a0 = a1 = a2 = b0 = b1 = b2 = c0 = c1 = c2 = fill(0.0)
    for r in range(0, size, LANES):
        weight = load(weights, (r,))
        x, y, z = weight * load(offsets, (b, r)), weight * load(offsets, (b + 1, r)), weight * load(offsets, (b + 2, r))
        u, v, w = load(offsets, (a, r)), load(offsets, (a + 1, r)), load(offsets, (a + 2, r))
        a0, a1, a2 = a0 + u * x, a1 + u * y, a2 + u * z
        b0, b1, b2 = b0 + v * x, b1 + v * y, b2 + v * z
        c0, c1, c2 = c0 + w * x, c1 + w * y, c2 + w * z
    width = len(offsets) - 2
    sums = total(a0), total(a1), total(a2), total(b0), total(b1), total(b2), total(c0), total(c1), total(c2)
    for m in range(min(3, width - a)):
        for n in range(min(3, a + m - b + 1)):
            out[(a + m) * width + b + n] += sums[3 * m + n]


@statistics_callback
def statistics(own: Floats, rows: Floats, gaps: bool, weights: Floats, out: Floats) -> None:
    """Add the statistics of the weighted rows, about the centre in ``own``, to ``out``."""
    width = len(rows)
    room = _room_for_gaps(own, len(rows), gaps)
    padded = np.empty((width + 2, CHUNK_ROWS + 8))  # lines of an odd number of cache lines
    used = np.empty(CHUNK_ROWS)
    offsets = padded[:width]
    padded[width:] = 0.0
    for first in range(0, rows.shape[1], CHUNK_ROWS):
        size = min(CHUNK_ROWS, rows.shape[1] - first)
        mass = fill_wide(0.0)
        for r in range(0, size, WIDE):
            for a in range(width):
                store(offsets, (a, r), load_wide(rows, (a, first + r)) - peek(own, (a,)))
            usable = -1
            if gaps and _has_gaps(offsets, r):
                usable = _complete_for_moments(offsets, r, weights[first:], room, out)
                if usable != EVERY_ROW:
                    _add_partial_moments(own, rows, first + r, weights, room, out)
            store(used, (r,), where(usable, load_wide(weights, (first + r,)), 0.0))
            mass += load_wide(used, (r,))
        out[0] += total(mass)
        for a in range(width):
            moment = fill_wide(0.0)
            for r in range(0, size, WIDE):
                moment += load_wide(used, (r,)) * load_wide(offsets, (a, r))
            out[1 + a] += total(moment)
        for a in range(0, width, 3):
            for b in range(0, a + 1, 3):
                _add_products(padded, used, size, a, b, out[1 + width :])


@kernel
def update(parameters: Floats, sums: Floats, floors: Floats, factor: Floats, below: Integers) -> int:
    """Set new centres and covariances. Lists in ``below`` the states under the floors, and returns how many."""
    width = len(floors)
    count = 0
    for j in range(len(parameters)):
        own = parameters[j]
        weight = sums[j, 0]
        if weight <= EMPTY:
            continue
        for a in range(width):
            own[a] += sums[j, 1 + a] / weight
            for b in range(a + 1):
                value = (sums[j, 1 + width + a * width + b] - sums[j, 1 + a] * sums[j, 1 + b] / weight) / weight
                own[width + a * width + b] = own[width + b * width + a] = value
                factor[a, b] = value - (max(floors[a], RESOLVED * value) if a == b else 0.0)
        if not cholesky(factor, width):
            below[count] = j
            count += 1
    return count


@kernel
def derive(parameters: Floats, factor: Floats) -> bool:
    """Fill in the whitening rows and the normaliser. False if a covariance is not positive definite."""
    width = len(factor)
    d = int(parameters[0, -1])
    for j in range(len(parameters)):
        own = parameters[j]
        for a in range(width):
            for b in range(a + 1):
                factor[a, b] = own[width + a * width + b]
        if not cholesky(factor, width):
            return False
        own[-2] = 0.0
        for a in range(width - d, width):
            own[-2] -= LOG_ROOT_TWO_PI + math.log(factor[a, a])
            inverse = own[width * (a + d + 1) :]
            for b in range(a, -1, -1):
                value = 1.0 if a == b else 0.0
                for c in range(b + 1, a + 1):
                    value -= inverse[c] * factor[c, b]
                inverse[b] = value / factor[b, b]
    return True


@kernel
def colour(parameters: Floats, states: Integers, given: Floats, noise: Floats, out: Floats) -> None:
    """Fill ``out`` (rows, d) with the values whose whitened offsets are ``noise``. A missing lag counts as average."""
    lags = given.shape[1]
    d = out.shape[1]
    width = lags + d
    for r in range(len(out)):
        state = states[r]
        for a in range(d):
            line = width * (width + 1 + a)
            rest = peek(noise, (r, a))
            for b in range(lags + a):
                value = peek(given, (r, b)) if b < lags else peek(out, (r, b - lags))
                offset = 0.0 if math.isnan(value) else value - peek(parameters, (state, b))
                rest -= peek(parameters, (state, line + b)) * offset
            out[r, a] = peek(parameters, (state, lags + a)) + rest / peek(parameters, (state, line + lags + a))
