"""The front door: `discover`, `select` and `fit`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.model.model import Model
from statewise.options import MAX_ITERATIONS, SMOOTHING, TOLERANCE, Options, Variable, listed_names
from statewise.selection.fit import fit_further, fit_with
from statewise.selection.results import FitResult, Selection
from statewise.selection.select import select_with


def discover(data: Any, *, covariates: Sequence[str] | None = None, **fixed: Any) -> Selection:
    """Find the number of regimes together with each column's family, outliers, lags, stays, memory and
    differences between sequences. The result says why, in ``explanation`` and ``steps``.

    data: as for `select`.
    covariates: columns that the transitions or the means may depend on. They are not modelled.
    fixed: any keywords of `select`. What they set is not searched.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> rows = rng.lognormal(np.repeat([0, 2, 0, 2], 500), 0.6)
    >>> discover(rows).model.n_states, select(rows).model.n_states > 2
    (2, True)
    """
    from statewise.discovery.search import discover_with  # which select and fit do without

    inspect.signature(select).bind(data, **fixed)
    return discover_with(training_data(data), Options(**fixed), listed_names("covariates", covariates), fixed)


def select(
    data: Any,
    *,
    emission: Any = "auto",
    topology: str = "ergodic",
    order: int | str | Variable = 1,
    min_states: int = 1,
    max_states: int | None = None,
    strategy: str | None = None,
    criterion: str = "bic",
    smoothing: float = SMOOTHING,
    restarts: int | None = None,
    tolerance: float | None = TOLERANCE,
    max_iterations: int = MAX_ITERATIONS,
    seed: int = 0,
    threads: int | None = None,
    transitions_on: Sequence[str] | None = None,
    means_on: Sequence[str] | None = None,
    lag: int = 0,
    shared: Sequence[str] | None = None,
    start: str = "free",
    known_states: str | None = None,
    stays: str = "geometric",
    outliers: bool = False,
    per_sequence: Sequence[str] | None = None,
    min_stay: float | None = None,
    time_limit: float | None = None,
    progress: Callable[[str], object] | None = None,
) -> Selection:
    """Find the number of states, and with ``order="variable"`` the memory, that the data supports.

    data: an array (T,) or (T, d), a Series, a DataFrame, a list of these, or what `read_table` returns.
    emission: a family for all columns, or a dict from column to family, in which those left out are "auto".
        A family is "auto", "gaussian", "gaussian-diag", "gaussian-full", "student-t", "gamma", "log-normal",
        "weibull", "beta", "von-mises", "wrapped-cauchy", "poisson", "negative-binomial", "categorical",
        "observed", `Autoregressive`, `Mixture`, or a `Family` of your own.
    topology: "ergodic" or "left-right".
    order: 1, a larger fixed order, "variable" or `Variable`.
    min_states, max_states: the sizes to try. Without ``max_states`` the range grows as needed.
    strategy: "merge" (the default; "climb" above order 1), "pruning", "standard" or "climb".
    criterion: "bic", "mmdl", "aic", "icl" or "heldout". Larger is better.
    smoothing: a pseudo-count on probabilities; 0 is plain maximum likelihood.
    restarts: how many start values to try wherever the strategy starts afresh.
    tolerance, max_iterations: stop at this gain per row, or (always, with None) at the cap.
    threads: None uses the cores available. The result is the same at any count.
    transitions_on, means_on: columns that the step into each row, or each column's mean, depends on.
    lag: each column's mean depends on this many of its own earlier rows.
    shared, per_sequence: parameters that are the same in all states, or that may differ between sequences.
    start: "free", or "stationary" for the chain's own long-run distribution.
    known_states: a column that names the state of some rows, and is empty elsewhere.
    stays: "geometric", or "free" for a semi-Markov model.
    outliers: add one broad, rare component that all states share.
    min_stay: only regimes that last about this many rows.
    time_limit, progress: seconds after which the best so far is returned; a function that takes a line of status.

    >>> import numpy as np
    >>> rows = np.repeat([0, 4, 0, 4], 100) + np.random.default_rng(0).normal(size=400)
    >>> select(rows).model.n_states
    2
    """
    keywords = {name: value for name, value in locals().items() if name != "data"}
    return select_with(training_data(data), Options(**keywords))


def fit(
    data: Any,
    n_states: int | None = None,
    *,
    initial: Model | None = None,
    emission: Any = "auto",
    topology: Any = "ergodic",
    order: int | str | Variable = 1,
    smoothing: float = SMOOTHING,
    restarts: int | None = None,
    tolerance: float | None = TOLERANCE,
    max_iterations: int = MAX_ITERATIONS,
    seed: int = 0,
    threads: int | None = None,
    transitions_on: Sequence[str] | None = None,
    means_on: Sequence[str] | None = None,
    lag: int = 0,
    shared: Sequence[str] | None = None,
    start: str = "free",
    known_states: str | None = None,
    stays: str = "geometric",
    outliers: bool = False,
    per_sequence: Sequence[str] | None = None,
    min_stay: float | None = None,
    time_limit: float | None = None,
    progress: Callable[[str], object] | None = None,
) -> FitResult:
    """Fit ``n_states`` states, or go on from an ``initial`` model, keeping its family, structure and order.

    The keywords are those of `select`. ``topology`` may also be a square mask of permitted transitions.

    >>> import numpy as np
    >>> rows = np.repeat([0, 4, 0, 4], 100) + np.random.default_rng(0).normal(size=400)
    >>> fit(rows, 2).model.emission.means.round().astype(int).tolist()
    [[0], [4]]
    """
    keywords = {name: value for name, value in locals().items() if name not in ("data", "n_states", "initial")}
    options = Options(**keywords)
    if initial is None:
        return fit_with(training_data(data), n_states, options)
    if not isinstance(initial, Model):
        raise InputError(f"initial must be a Model, not a {type(initial).__name__}.")
    return fit_further(initial, data, n_states, options)


def training_data(data: Any) -> Sequences:
    from statewise.readers import tables  # so that a study of arrays does not depend on the readers

    return tables.training_data(data)
