"""How kernels are compiled and cached."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from llvmlite import ir
from numba import cfunc, njit, types
from numba.core import cgutils

from statewise.kernels.vectors import intrinsic

# Only "contract" (fused multiply-add): the other fastmath flags delete NaN checks and undo rounding tricks.
_FLAGS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}
_BARE: dict[str, Any] = _FLAGS | {"no_cfunc_wrapper": True, "_nrt": False}
_PART: dict[str, Any] = _BARE | {"no_cpython_wrapper": True}

# Numba's cache notices an edit to a kernel's own file only, not to what it calls. A digest of this whole
# folder in each cached name keeps old code from running.
_DIGEST = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))).hexdigest()[:8]

_PARAMETERS = types.float64[:, ::1]
_BLOCK = types.float64[:, :]
# (parameters (k, p), rows (features, n), any gaps, log-densities out (k, n))
DENSITIES = types.void(_PARAMETERS, _BLOCK, types.boolean, _BLOCK)
# (parameters (k, p), rows (features, n), any gaps, weights (k, n), statistics to add to (k, q))
STATISTICS = types.void(_PARAMETERS, _BLOCK, types.boolean, _BLOCK, _PARAMETERS)


def kernel(function: Callable[..., Any]) -> Any:
    """Called from Python, without the GIL. It cannot allocate, and so counts no references."""
    return njit(cache=True, nogil=True, **_BARE)(_stamped(function))


def step(function: Callable[..., Any]) -> Any:
    """A part of a kernel."""
    return njit(**_PART)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """A part of an inner loop, where a call would cost more than the work."""
    return njit(forceinline=True, **_PART)(function)


class Callback:
    """A family's kernel, called through its address: the recursions then compile once for all families."""

    def __init__(self, function: Callable[..., None], signature: Any) -> None:
        self._function = _stamped(function)
        self._signature = signature

    @cached_property
    def address(self) -> int:
        compiled: Any = cfunc(self._signature, cache=True, **_FLAGS)(self._function)
        self._compiled = compiled  # the address lives only as long as this does
        return int(compiled.address)


def densities_callback(function: Callable[..., None]) -> Callback:
    return Callback(function, DENSITIES)


def statistics_callback(function: Callable[..., None]) -> Callback:
    return Callback(function, STATISTICS)


def _stamped(function: Callable[..., Any]) -> Callable[..., Any]:
    function.__qualname__ += f"_{_DIGEST}"
    return function


def _caller(signature: Any) -> Any:
    """A primitive that calls the compiled function of this signature at an address."""

    @intrinsic
    def call(typing: Any, address: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
            given = zip(cgutils.unpack_tuple(builder, values[1]), arguments, signature.args, strict=True)
            cast = [context.cast(builder, *argument) for argument in given]
            returned = context.get_value_type(signature.return_type)
            function = ir.FunctionType(returned, [value.type for value in cast])
            builder.call(builder.inttoptr(values[0], function.as_pointer()), cast)

        return types.void(types.int64, arguments), generate

    return call


call_densities, call_statistics = _caller(DENSITIES), _caller(STATISTICS)
