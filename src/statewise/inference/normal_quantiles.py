"""Quantiles of weighted mixtures of Gaussians, some of whose components were drawn to stand for others."""

from __future__ import annotations

import math

from statewise.basics.arrays import Floats, Integers
from statewise.kernels.compiling import kernel

MOST_STEPS = 100
CLOSE = 0.01  # of the tail's probability; the Newton step that follows leaves about its square
FAR = 6.0  # standard deviations, beyond which a component adds all of its weight or none
ROOT_HALF = math.sqrt(0.5)
PEAK = 1 / math.sqrt(2 * math.pi)


@kernel
def lower_quantiles(
    offsets: Integers,
    weights: Floats,
    drawn: Floats,
    means: Floats,
    deviations: Floats,
    tail: float,
    score: float,
    ends: Floats,
    errors: Floats,
) -> None:
    """For each mixture, the value below which ``tail`` of it lies, by Newton's method within a bracket.

    ``score`` is that quantile of a standard normal. ``ends`` holds first guesses, and gets the quantiles. ``drawn`` is
    the weight of a drawn component, and 0 for any other. ``errors`` gets the variance that the drawing gives to the
    tail's probability, judged by how neighbouring draws differ.
    """
    for mixture in range(len(ends)):
        first = offsets[mixture]
        last = offsets[mixture + 1]
        low = math.inf
        high = -math.inf
        for c in range(first, last):
            own = means[c] + score * deviations[c]
            low = min(low, own)
            high = max(high, own)
        value = min(max(ends[mixture], low), high)
        for _ in range(MOST_STEPS):
            total = density = error = earlier_share = earlier_weight = 0.0
            for c in range(first, last):
                z = (value - means[c]) / deviations[c]
                share = 1.0 if z > 0 else 0.0
                if abs(z) < FAR:
                    share = 0.5 * math.erfc(-z * ROOT_HALF)
                    density += weights[c] * PEAK * math.exp(-0.5 * z * z) / deviations[c]
                total += weights[c] * share
                if drawn[c] > 0:
                    error += 0.5 * drawn[c] * earlier_weight * (share - earlier_share) ** 2
                    earlier_share = share
                    earlier_weight = drawn[c]
            if total < tail:
                low = value
            else:
                high = value
            # A tail is nearly straight on the scale of logarithms.
            newton = value - math.log(total / tail) * total / density
            is_inside = low <= newton <= high
            is_close = abs(total - tail) < CLOSE * tail
            value = newton if is_inside else (low + high) / 2
            if (is_inside and is_close) or low == high:
                break
        ends[mixture], errors[mixture] = value, error
