"""What a state emits."""

from statewise.emissions import poisson  # noqa: F401
from statewise.emissions.distributions import (  # noqa: F401
    beta,
    gamma,
    log_normal,
    negative_binomial,
    normal,
    student_t,
    von_mises,
    weibull,
    wrapped_cauchy,
)
