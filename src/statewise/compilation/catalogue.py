"""Every kernel, with the types that it is called with. The tests say what is missing here.

Kernels that share steps form a batch, which one process compiles.
"""

from __future__ import annotations

from importlib import import_module
from typing import Any, NamedTuple

from numba import types

from statewise.emissions.distributions import DISTRIBUTIONS
from statewise.emissions.family import families
from statewise.kernels import dense, scaled, sparse, varying
from statewise.kernels.compiling import Callback
from statewise.kernels.regressed import regressed
from statewise.kernels.signatures import (
    ASCENT_FIELDS,
    BOOL,
    CHAIN_FIELDS,
    F1,
    F2,
    F3,
    F4,
    FLOAT,
    I1,
    I2,
    INT,
    LANES_FIELDS,
    SCRATCH_FIELDS,
    SUMS_FIELDS,
)

_tuple: Any = types.Tuple
_CHAIN = _tuple(CHAIN_FIELDS)
_BUFFERS = _tuple([_tuple(LANES_FIELDS), _tuple(SCRATCH_FIELDS), _tuple(SUMS_FIELDS)])
_TRELLIS = _tuple([F2, F2, types.int16[:, ::1], I1, F1])
_BASELINE = _tuple([F2, I1, F3, I2, I1, types.boolean[::1], F2, F2, F2, F2, F3]), _tuple([F2, F2, F3, F3])
_READ_ONLY2 = F2.copy(readonly=True)  # the user's own array, which is not copied
_SEARCHED_FAMILIES = "student-t", "gamma", "log-normal", "weibull"


class Job(NamedTuple):
    """One kernel to compile, with the types of its arguments."""

    kernel: Any
    arguments: tuple[Any, ...] = ()  # a callback knows its own

    def run(self) -> None:
        """Compile the kernel, or load it if it is in the cache."""
        if isinstance(self.kernel, Callback):
            self.kernel.compile()
        else:
            self.kernel.compile(self.arguments)


Batch = list[Job]


def batches_of_discover() -> list[Batch]:
    """What `discover` needs for most tables of numbers, in the order in which it comes to them."""
    return [
        _module("kernels.summary", summarise=(F2, F2, F2)),
        _module("kernels.clustering", k_means=(F2, INT, F1, INT, F2, F2)),
        _module("emissions.gaussian.diagonal", update=(F2, F2, F1)),
        _module(
            "kernels.layout",
            cut=(I1, INT, INT, I1, I1, I1),
            fill_lanes=(F2, I1, I1, I1, I1, F2, I2),
            place_probes=(I1, I1, I1, I2, I2),
        ),
        _callbacks(*scaled.callbacks_for(dense)),
        _module(
            "kernels.scaled",
            _expect=(INT, INT, I1, _BUFFERS, _CHAIN, I2, F2, BOOL, F2, F2, _tuple(ASCENT_FIELDS), INT),
        ),
        _module(
            "kernels.terms", fill_log_densities=(I2, F2, F2, BOOL, F2), gather_statistics=(I2, F2, F2, BOOL, F2, F2)
        ),
        _module("kernels.chains", update_rows=(F2, I1, F2, F2, F2), merge_gains=(F2, I1, I1, F1)),
        _module("kernels.viterbi", advance=(F2, F3, INT, INT, INT, I1, _CHAIN, _TRELLIS)),
        _module("kernels.newton", ascend=(F2, F2, F3, F2, F2, F1, FLOAT)),
        *map(_family, _SEARCHED_FAMILIES),
        _module("emissions.combinators.outliers", _mix=(F2, F2, FLOAT, F2)),
        _module("emissions.combinators.per_sequence", _add_by_group=(F2, F1, F2)),
        _family_by_row("gaussian"),
        _callbacks(*scaled.callbacks_for(varying)),
        _module(
            "emissions.gaussian.noise_kernels",
            fill_filters=(F2, F3, F2),
            fill_parameters=(I2, F2, F2, F2, F3, F2, F2),
            colour=(F2, F2),
        ),
        _module(
            "inference.baseline_kernels",
            filter_rows=(*_BASELINE, F3, F1),
            smooth_rows=(*_BASELINE, F3, F3, F3, F3, F2, F2),
        ),
        _module(
            "inference.history_sweeps",
            _exponentiate=(F2, F1),
            _forward=(F2, F1, F1, I1, F2, F1),
            _backward=(F2, F1, I1, F2, F1, F2, F1),
        ),
        _callbacks(*scaled.callbacks_for(sparse)),
        _module("emissions.gaussian.mixture"),
        _module(
            "kernels.log_space",
            filter_rows=(F2, F3, INT, INT, I1, I1, _CHAIN, F2, BOOL, F2, F1, F2, F2, F2),
            smooth_rows=(F3, INT, INT, I1, I1, _CHAIN, F2, F2, F2, F1, F3),
        ),
        _module("kernels.chains", walk=(_CHAIN, F3, INT, INT, F2, I1, I2), long_run=(F2, F1, F1, F1)),
        # Out of turn, so that the largest batch is not where `discover` meets its helper, and both compile it.
        _module(
            "emissions.gaussian.joint_kernels",
            derive=(F2, F2),
            update=(F2, F2, F1, F2, I1),
            colour=(F2, I1, F2, F2, F2),
        ),
    ]


def other_batches() -> list[Batch]:
    """All the rest, with the more common kinds of model first."""
    return [
        _module("kernels.sharing", finished_soon=(I1, INT)),
        _module("emissions.categorical", _update=(F2, F2, F1)),
        _module("emissions.poisson", _update=(F2, F2)),
        _module("emissions.known"),
        *(_family(name) for name in DISTRIBUTIONS if name not in _SEARCHED_FAMILIES),
        _module("transitions.exponentials", _exponentiate=(F3, F3, F4, F1, F4)),
        _module("inference.calibration", _slide=(F2, I1, INT, F2, F1, F2)),
        _module("inference.normal_quantiles", lower_quantiles=(I1, F1, F1, F1, F1, FLOAT, FLOAT, F1, F1)),
        _module("inference.predictive", _invert=(F1, F2, F2, FLOAT, F1)),
        _module("inference.baseline_kernels", best_steps=(*_BASELINE, F3, I2, I1, F1)),
        _module("inference.wild_readings", filter_without_wild=(*_BASELINE, F2, F3, F1)),
        _module("kernels.layout", fill_lanes=(_READ_ONLY2, I1, I1, I1, I1, F2, I2)),
        *(_family_by_row(name) for name in DISTRIBUTIONS if name != "gaussian"),
        *map(_family_with_regressors, DISTRIBUTIONS),
    ]


def _module(name: str, **kernels: tuple[Any, ...]) -> Batch:
    """These kernels of a module, and all of its callbacks."""
    module = import_module(f"statewise.{name}")
    callbacks = [value for value in vars(module).values() if isinstance(value, Callback)]
    return [Job(getattr(module, kernel), arguments) for kernel, arguments in kernels.items()] + _callbacks(*callbacks)


def _callbacks(*callbacks: Callback) -> Batch:
    return [Job(callback) for callback in callbacks]


def _kernels_of(family: str) -> Any:
    return families()[family].kernels


def _family(name: str) -> Batch:
    """The callbacks of a family whose parameters are the same in every row."""
    return _callbacks(_kernels_of(name).densities, _kernels_of(name).statistics)


def _family_by_row(name: str) -> Batch:
    """The kernels of a family whose parameters differ from row to row."""
    kernels = _kernels_of(name)
    return [Job(kernels.log_densities_by_row, (F3, F2, F2)), Job(kernels.derivatives_by_row, (F3, F2, F2, F3))]


def _family_with_regressors(name: str) -> Batch:
    """The callbacks of a family whose location is linear in regressors."""
    return _callbacks(*regressed(_kernels_of(name), len(families()[name].parameters)))
