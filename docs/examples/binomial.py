"""A family that takes a known value from each row. It is a plain version of the built-in binomial."""

import numpy as np
from scipy.special import betainc, gammaln, xlog1py, xlogy

import statewise as sw


class Binomial(sw.Family):
    name = "my-binomial"
    support = "count"
    parameters = {"p": "logit"}
    known = ("trials",)  # the column of this name reaches each method as a keyword argument

    def start(self, x, trials):
        return ((x.sum() + 0.5) / (trials.sum() + 1),)

    def log_density(self, x, p, trials):
        ways = gammaln(trials + 1) - gammaln(x + 1) - gammaln(trials - x + 1)
        return ways + xlogy(x, p) + xlog1py(trials - x, -p)

    def cdf(self, x, p, trials):
        return np.where(x >= trials, 1.0, betainc(trials - x, x + 1, 1 - p))

    def mean(self, p, trials):
        return trials * p

    def sample(self, rng, p, trials):
        return rng.binomial(trials.astype(int), p)
