"""How kernels are compiled, and how the recursions call a family's kernels by their address."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import ccallback, cgutils, compiler_lock

from statewise.kernels.caching import cache_for
from statewise.kernels.parts import Part
from statewise.kernels.signatures import BLOCK, BOOL, F1, F2
from statewise.kernels.vectors import intrinsic

# Only "contract" (fused multiply-add): the other fastmath flags delete NaN checks and undo rounding tricks.
_FLAGS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}
_BARE: dict[str, Any] = _FLAGS | {"no_cfunc_wrapper": True, "_nrt": False}
_PART: dict[str, Any] = _BARE | {"no_cpython_wrapper": True}

# (one state's parameters, rows (features, n), any gaps, log-densities to add to (n,))
DENSITIES = types.void(F1, BLOCK, BOOL, F1)
# (one state's parameters, rows (features, n), any gaps, weights (n,), statistics to add to)
STATISTICS = types.void(F1, BLOCK, BOOL, F1, F1)
# (all states' parameters, their statistics, the family's settings); returns the log-prior
UPDATE = types.float64(F2, F2, F1)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, without the GIL. It cannot allocate, and so counts no references."""
    compiled: Any = njit(nogil=True, **_BARE)(function)
    compiled._cache = cache_for(function)
    return compiled


def step(function: Callable[..., Any]) -> Any:
    """Mark a function that only kernels call."""
    return Part(function, _PART)


def inlined(function: Callable[..., Any]) -> Any:
    """Mark a step of an inner loop, where a call would cost more than the work."""
    return Part(function, _PART | {"forceinline": True})


def specialised(template: Callable[..., Any], label: str, **names: Any) -> Callable[..., Any]:
    """A copy of a function in which some global ``names`` are bound. Numba could not cache a closure."""
    copy = FunctionType(template.__code__, template.__globals__ | names)
    copy.__qualname__ = f"{template.__name__}_{label}"
    return copy


class Callback:
    """A kernel that is called through its address, so that its callers compile once for all families and chains."""

    def __init__(self, function: Callable[..., Any], signature: Any, allocates: bool = True) -> None:
        self.py_func = function
        flags = _FLAGS | {"_nrt": allocates}
        compiled: Any = ccallback.CFunc(function, (signature.args, signature.return_type), {}, flags)
        compiled._cache = cache_for(function)
        self._compiled = compiled

    def compile(self) -> None:
        with compiler_lock.global_compiler_lock:
            if self._compiled.address is None:
                self._compiled.compile()

    @cached_property
    def address(self) -> int:
        """Where the machine code is, after compiling or loading it if need be."""
        self.compile()
        return int(self._compiled.address or 0)


def densities_callback(function: Callable[..., None]) -> Callback:
    return Callback(function, DENSITIES)


def statistics_callback(function: Callable[..., None]) -> Callback:
    return Callback(function, STATISTICS)


def update_callback(function: Callable[..., float]) -> Callback:
    return Callback(function, UPDATE)


def caller(signature: Any) -> Any:
    """A primitive that calls the compiled function of this signature at an address."""

    @intrinsic
    def call(typing: Any, address: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            given = zip(cgutils.unpack_tuple(builder, values[1]), arguments, signature.args, strict=True)
            cast = [context.cast(builder, *argument) for argument in given]
            returned = context.get_value_type(signature.return_type)
            function = ir.FunctionType(returned, [value.type for value in cast])
            return builder.call(builder.inttoptr(values[0], function.as_pointer()), cast)

        return signature.return_type(types.int64, arguments), generate

    return call


call_densities = caller(DENSITIES)
call_statistics = caller(STATISTICS)
call_update = caller(UPDATE)
