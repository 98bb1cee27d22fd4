"""Special functions of vectors. They have no loops or branches, so the compiler lifts them out of a loop
over rows whenever their argument stays the same."""

import math

from statewise.kernels.compiling import inlined
from statewise.kernels.vectors import Vector, at_most, exp, log, maximum, nearest_whole, polynomial, where

LOG_TWO_PI = math.log(2 * math.pi)
_SHIFT = 8  # the asymptotic series reach full precision from here on
_BERNOULLI = tuple(enumerate((1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6), start=1))
_log_gamma_series = polynomial([b / (2 * n * (2 * n - 1)) for n, b in _BERNOULLI])
_digamma_series = polynomial([b / (2 * n) for n, b in _BERNOULLI])
_trigamma_series = polynomial([b for _, b in _BERNOULLI])
# x (x + 1) ... (x + 7), and its first two derivatives
_RISING = [0, 5040, 13068, 13132, 6769, 1960, 322, 28, 1]
_rising, _rising_slope, _rising_bend = (
    polynomial([math.perm(power, order) * c for power, c in enumerate(_RISING)][order:]) for order in range(3)
)


@inlined
def log_gamma(x: Vector) -> Vector:
    y = x + _SHIFT
    return (y - 0.5) * log(y) - y + 0.5 * LOG_TWO_PI + _log_gamma_series(1.0 / (y * y)) / y - log(_rising(x))


@inlined
def digamma(x: Vector) -> Vector:
    inverse = 1.0 / (x + _SHIFT)
    tail = inverse * (0.5 + inverse * _digamma_series(inverse * inverse))
    return log(x + _SHIFT) - tail - _rising_slope(x) / _rising(x)


@inlined
def trigamma(x: Vector) -> Vector:
    inverse = 1.0 / (x + _SHIFT)
    slope = _rising_slope(x) / _rising(x)
    tail = inverse * (1.0 + inverse * (0.5 + inverse * _trigamma_series(inverse * inverse)))
    return tail + slope * slope - _rising_bend(x) / _rising(x)


@inlined
def logistic(x: Vector) -> Vector:
    return 1.0 / (1.0 + exp(0.0 - x))


_cosine_series = polynomial([(-1) ** n / math.factorial(2 * n) for n in range(11)])
_sine_series = polynomial([(-1) ** n / math.factorial(2 * n + 1) for n in range(11)])


@inlined
def cos_sin(angle: Vector) -> tuple[Vector, Vector]:
    """The cosine and the sine, from series at half the angle."""
    half = 0.5 * angle - math.pi * nearest_whole(angle * (0.5 / math.pi))
    cos = _cosine_series(half * half)
    sin = half * _sine_series(half * half)
    return (cos - sin) * (cos + sin), 2.0 * sin * cos


_BESSEL_SWITCH = 20.0  # from the power series to the asymptotic one
_i0_near, _i1_near = (polynomial([1 / (math.factorial(n) * math.factorial(n + v)) for n in range(40)]) for v in (0, 1))
_i0_far, _i1_far = (
    polynomial([math.prod(((2 * m - 1) ** 2 - 4 * v) / (8 * m) for m in range(1, n + 1)) for n in range(20)])
    for v in (0, 1)
)


@inlined
def bessel(x: Vector) -> tuple[Vector, Vector]:
    """log I0(x), and I1(x) / I0(x)."""
    near = at_most(x, _BESSEL_SWITCH)
    far = 1.0 / maximum(x, _BESSEL_SWITCH)
    square = where(near, 0.25 * x * x, 0.0)
    i0 = where(near, _i0_near(square), _i0_far(far))
    i1 = where(near, 0.5 * x * _i1_near(square), _i1_far(far))
    return log(i0) + where(near, 0.0, x + 0.5 * (log(far) - LOG_TWO_PI)), i1 / i0
