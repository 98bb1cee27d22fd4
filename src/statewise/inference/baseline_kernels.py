"""Kim's (1994) filter for states over a baseline that is a random walk, its derivatives, and the best path.

A belief is (K + 1, 1 + 2 columns): each node's probability, and the baseline's mean and variance given that node. The
last node is the start. A row updates the belief along every step of the chain, as a Kalman filter does, or for a count
by Laplace's approximation. The steps that reach one node are then pooled into one Gaussian with their moments.
"""

import math
from typing import Any, NamedTuple

from statewise.basics.arrays import Floats, Integers
from statewise.emissions.baseline import LEVEL, OPENINGS, STEP, VARIANCE, WEIGHT
from statewise.kernels.compiling import inlined, kernel, step

NEGLIGIBLE = 1e-14  # the probability of a step, given the rows so far, below which it is dropped
FAR_BEHIND = -80.0  # nats, at which a step is negligible without a further look
MOST_NEWTON_STEPS = 200
SETTLED = 1e-5  # a move of the log-rate below which Newton's method ends


class Switching(NamedTuple):
    """A model and its rows. The log-densities leave out the log-factorials of counts."""

    values: Floats  # (rows, columns)
    offsets: Integers
    tables: Floats  # (rows or 1, K + 1, S)
    successors: Integers
    emits: Integers
    counted: Any  # (columns,) whether it holds counts
    levels: Floats  # (emissions, columns)
    precisions: Floats  # (emissions, columns)
    normalisers: Floats  # (emissions, columns)
    step_variances: Floats  # (K + 1, columns), which are 0 for the start
    openings: Floats  # (sequences, K + 1, 1 + 2 columns) the belief before each first row


class Steps(NamedTuple):
    """What one row says of each step (K + 1, S)."""

    weights: Floats
    exponents: Floats
    pulls: Floats  # by column: the baseline moves by this times its variance
    narrowings: Floats  # by column: its variance is divided by this


@inlined
def _log_rate(count: float, centre: float, variance: float) -> tuple[float, float]:
    """The most probable log-rate after a count, and that rate, by Newton's method."""
    found = centre
    rate = math.exp(centre)
    for _ in range(MOST_NEWTON_STEPS):
        move = (variance * (count - rate) - (found - centre)) / (1 + variance * rate)
        if abs(move) < SETTLED:
            return found + move, rate * (1 + move + move * move / 2)
        found += min(move, 2.0)
        rate = math.exp(found)
    return found, rate


@step
def _observe(model: Switching, t: int, before: Floats, steps: Steps) -> float:
    """Give each step a weight and an exponent, whose product is its joint density. Returns the highest exponent."""
    columns = len(model.counted)
    table = min(t, len(model.tables) - 1)
    top = -math.inf
    for u in range(len(before)):
        for s in range(model.tables.shape[2]):
            steps.weights[u, s] = before[u, 0] * model.tables[table, u, s]
            if not steps.weights[u, s] > 0:
                continue
            own = model.emits[model.successors[u, s]]
            exponent = 0.0
            narrowed = 1.0
            for c in range(columns):
                value = model.values[t, c]
                centre = model.levels[own, c] + before[u, 1 + c]
                variance = before[u, 1 + columns + c] + model.step_variances[u, c]
                if math.isnan(value):
                    pull = 0.0
                    narrowing = 1.0
                elif model.counted[c]:
                    log_rate, rate = _log_rate(value, centre, variance)
                    pull = value - rate
                    narrowing = 1 + variance * rate
                    exponent += value * log_rate - rate - pull * pull * variance / 2
                else:
                    narrowing = 1 + variance * model.precisions[own, c]
                    pull = (value - centre) * model.precisions[own, c] / narrowing
                    exponent += model.normalisers[own, c] - (value - centre) * pull / 2
                steps.pulls[u, s, c], steps.narrowings[u, s, c] = pull, narrowing
                narrowed *= narrowing
                if narrowed > 1e30:
                    exponent -= math.log(narrowed) / 2
                    narrowed = 1.0
            steps.weights[u, s] /= math.sqrt(narrowed)
            steps.exponents[u, s] = exponent
            top = max(top, exponent)
    return top


@step
def weigh(model: Switching, t: int, before: Floats, steps: Steps) -> float:
    """Give each step its probability after this row. Returns the row's log-density."""
    top = _observe(model, t, before, steps)
    weights = steps.weights
    total = 0.0
    for u in range(len(weights)):
        for s in range(weights.shape[1]):
            if weights[u, s] > 0:
                behind = steps.exponents[u, s] - top
                weights[u, s] = weights[u, s] * math.exp(behind) if behind > FAR_BEHIND else 0.0
                total += weights[u, s]
    scale = 1 / total
    for u in range(len(weights)):
        for s in range(weights.shape[1]):
            share = weights[u, s] * scale
            weights[u, s] = share if share > NEGLIGIBLE else 0.0
    return top + math.log(total)


@step
def pool(model: Switching, before: Floats, steps: Steps, after: Floats) -> None:
    """The belief after a row, from the steps that have weight. Each step in turn joins a running mean and variance."""
    columns = len(model.counted)
    for v in range(len(after)):
        for place in range(after.shape[1]):
            after[v, place] = 0.0
    for u in range(len(before)):
        for s in range(steps.weights.shape[1]):
            if not steps.weights[u, s] > 0:
                continue
            v = model.successors[u, s]
            after[v, 0] += steps.weights[u, s]
            share = steps.weights[u, s] / after[v, 0]
            for c in range(columns):
                variance = before[u, 1 + columns + c] + model.step_variances[u, c]
                apart = before[u, 1 + c] + variance * steps.pulls[u, s, c] - after[v, 1 + c]
                earlier = after[v, 1 + columns + c] + share * apart * apart
                after[v, 1 + c] += share * apart
                after[v, 1 + columns + c] = (1 - share) * earlier + share * variance / steps.narrowings[u, s, c]


@kernel
def filter_rows(parts: Any, work: Any, beliefs: Floats, log_densities: Floats) -> None:
    """Fill in the belief after each row, and the row's log-density given those before."""
    model = Switching(*parts)
    steps = Steps(*work)
    for n in range(len(model.openings)):
        before = model.openings[n]
        for t in range(model.offsets[n], model.offsets[n + 1]):
            log_densities[t] = weigh(model, t, before, steps)
            pool(model, before, steps, beliefs[t])
            before = beliefs[t]


@step
def _step_back(
    model: Switching, t: int, before: Floats, after: Floats, steps: Steps, slopes: Floats, statistics: Floats
) -> None:
    """From the slopes by the belief after a row, ``slopes[0]``, to those by the belief before it, ``slopes[1]``.

    Each step's weight becomes the slope by its logarithm, which is its probability given the whole sequence.
    """
    columns = len(model.counted)
    for u in range(len(before)):
        for s in range(steps.weights.shape[1]):
            if not steps.weights[u, s] > 0:
                continue
            v = model.successors[u, s]
            own = model.emits[v]
            share = steps.weights[u, s] / after[v, 0]
            posterior = slopes[0, v, 0]
            for c in range(columns):
                variance = before[u, 1 + columns + c] + model.step_variances[u, c]
                apart = before[u, 1 + c] + variance * steps.pulls[u, s, c] - after[v, 1 + c]
                wider = variance / steps.narrowings[u, s, c] + apart * apart - after[v, 1 + columns + c]
                posterior += slopes[0, v, 1 + c] * apart + slopes[0, v, 1 + columns + c] * wider
            posterior *= share
            steps.weights[u, s] = posterior
            slopes[1, u, 0] += posterior
            for c in range(columns):
                variance = before[u, 1 + columns + c] + model.step_variances[u, c]
                pull = steps.pulls[u, s, c]
                kept = 1 / steps.narrowings[u, s, c]
                apart = before[u, 1 + c] + variance * pull - after[v, 1 + c]
                by_new_variance = share * slopes[0, v, 1 + columns + c]
                by_new_mean = share * slopes[0, v, 1 + c] + 2 * by_new_variance * apart
                by_level = posterior * pull - by_new_mean * (1 - kept)
                by_variance = posterior * (pull * pull - (1 - kept) / variance) / 2
                by_variance += (by_new_mean * pull + by_new_variance * kept) * kept
                if model.counted[c]:
                    through_rate = -(1 - kept) * (posterior / 2 + by_new_variance * variance * kept) * kept
                    by_level += through_rate
                    by_variance += through_rate * pull
                elif not math.isnan(model.values[t, c]):
                    statistics[own, VARIANCE, c] += posterior * (pull * pull / model.precisions[own, c] - kept) / 2
                    through_gain = by_new_variance * (1 - kept) - by_new_mean * pull
                    statistics[own, VARIANCE, c] += variance * kept * through_gain
                if not math.isnan(model.values[t, c]):
                    statistics[own, WEIGHT, c] += posterior
                if u + 1 == len(before):
                    statistics[own, OPENINGS, c] += posterior
                statistics[own, LEVEL, c] += by_level
                statistics[own, STEP, c] += by_variance * model.step_variances[u, c]
                slopes[1, u, 1 + c] += by_level + by_new_mean
                slopes[1, u, 1 + columns + c] += by_variance


@step
def _record(model: Switching, t: int, after: Floats, slopes: Floats, posteriors: Floats, baseline: Floats) -> None:
    """Add row t's posteriors, and its baseline given the whole sequence.

    A Gaussian's mean given later rows is its mean, plus its variance times their slope by that mean.
    """
    columns = len(model.counted)
    for v in range(len(model.emits)):
        posteriors[model.emits[v], t] += slopes[0, v, 0]
        for c in range(columns):
            baseline[t, c] += slopes[0, v, 0] * after[v, 1 + c] + slopes[0, v, 1 + c] * after[v, 1 + columns + c]


@kernel
def smooth_rows(
    parts: Any,
    work: Any,
    beliefs: Floats,
    slopes: Floats,
    counts: Floats,
    statistics: Floats,
    posteriors: Floats,
    baseline: Floats,
) -> None:
    """Differentiate the filter's log-likelihood backwards, which gives all that an E-step does.

    Adds to ``counts``, which is shaped like the tables, ``statistics`` (emissions, 5, columns), ``posteriors``
    (emissions, rows) and ``baseline`` (rows, columns). ``slopes`` is room for two beliefs.
    """
    model = Switching(*parts)
    steps = Steps(*work)
    for n in range(len(model.openings)):
        first = model.offsets[n]
        last = model.offsets[n + 1] - 1
        for t in range(last, first - 1, -1):
            for v in range(slopes.shape[1]):
                for place in range(slopes.shape[2]):
                    slopes[0, v, place] = 0.0 if t == last else slopes[1, v, place]
                    slopes[1, v, place] = 0.0
                if t == last:
                    slopes[0, v, 0] = beliefs[t, v, 0]
            _record(model, t, beliefs[t], slopes, posteriors, baseline)
            before = model.openings[n] if t == first else beliefs[t - 1]
            weigh(model, t, before, steps)
            _step_back(model, t, before, beliefs[t], steps, slopes, statistics)
            for u in range(counts.shape[1]):
                for s in range(counts.shape[2]):
                    counts[min(t, len(counts) - 1), u, s] += steps.weights[u, s]


@kernel
def best_steps(parts: Any, work: Any, beliefs: Floats, sources: Integers, nodes: Integers, scores: Floats) -> None:
    """Viterbi's search, in which the best path into each node carries its own baseline.

    Fills in ``nodes`` (rows,), and adds each sequence's joint log-density with its path to ``scores``.
    """
    model = Switching(*parts)
    steps = Steps(*work)
    for n in range(len(model.openings)):
        before = model.openings[n]
        first = model.offsets[n]
        last = model.offsets[n + 1] - 1
        for t in range(first, last + 1):
            scores[n] += weigh(model, t, before, steps)
            _keep_best(model.successors, steps.weights, beliefs[t, :, 0], sources[t])
            pool(model, before, steps, beliefs[t])
            before = beliefs[t]
        nodes[last] = 0
        for v in range(len(before)):
            if before[v, 0] > before[nodes[last], 0]:
                nodes[last] = v
        scores[n] += math.log(before[nodes[last], 0])
        for t in range(last, first, -1):
            nodes[t - 1] = sources[t, nodes[t]]


@step
def _keep_best(successors: Integers, weights: Floats, best: Floats, sources: Integers) -> None:
    """Leave weight only to the heaviest step into each node, and note its source."""
    for v in range(len(best)):
        best[v] = 0.0
    for u in range(len(weights)):
        for s in range(weights.shape[1]):
            if weights[u, s] > best[successors[u, s]]:
                best[successors[u, s]] = weights[u, s]
                sources[successors[u, s]] = u
    for u in range(len(weights)):
        for s in range(weights.shape[1]):
            if sources[successors[u, s]] != u:
                weights[u, s] = 0.0
