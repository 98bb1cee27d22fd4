"""The built-in families of one column. To add one, write its file and name it here.

A family's file has its name, with underscores for hyphens. `discover` tries them in this order. The command line's
help lists them, so this module imports nothing.
"""

DISTRIBUTIONS = (
    "gaussian",
    "student-t",
    "poisson",
    "negative-binomial",
    "binomial",
    "zero-inflated-poisson",
    "zero-inflated-negative-binomial",
    "gamma",
    "log-normal",
    "weibull",
    "beta",
    "von-mises",
    "wrapped-cauchy",
)
