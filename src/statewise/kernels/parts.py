"""Functions that only kernels call. They are optimised and turned into machine code once, within each kernel.

Numba would do both for a part on its own, and again within each part that calls it, which takes half as long again.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import update_wrapper
from typing import Any

from numba import extending, types
from numba.core import codegen, compiler, registry
from numba.core.typing import templates


class Part:
    """A function that Numba takes for a built-in one, whose code is that of ``py_func``."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self.py_func = function
        self._options = options
        self._compiled: dict[tuple[Any, ...], Any] = {}
        template = type(function.__name__, (_Template,), {"key": self})
        templates.infer_global(self, types.Function(template))
        extending.lower_builtin(self, types.VarArg(types.Any))(self._call)

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"Only a kernel can call {self.py_func.__name__}.")

    def compiled_for(self, arguments: tuple[Any, ...]) -> Any:
        """Numba's result of compiling the function for these types of argument."""
        if arguments not in self._compiled:
            typing = registry.cpu_target.typing_context
            target = registry.cpu_target.target_context
            flags = registry.cpu_target.options.parse_as_flags(compiler.Flags(), self._options)
            flags.no_compile = True
            library = _LinkedOnly(target.codegen(), self.py_func.__qualname__)
            self._compiled[arguments] = compiler.compile_extra(
                typing, target, self.py_func, arguments, None, flags, {}, library
            )
        return self._compiled[arguments]

    def _call(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        """Emit a call of this part into the kernel that is being compiled."""
        compiled = self.compiled_for(signature.args)
        context.add_linking_libs([compiled.library])
        return context.call_internal(builder, compiled.fndesc, signature, values)


class _Template(templates.AbstractTemplate):
    """Tells Numba what a part returns, by compiling it."""

    key: Part
    prefer_literal = True  # a part is compiled for each constant argument, which lets its loops unroll

    def generic(self, arguments: Any, keywords: Any) -> Any:
        if keywords:
            return None
        return self.key.compiled_for(tuple(arguments)).signature


class _LinkedOnly(codegen.JITCodeLibrary):
    """A library that is linked into kernels, and never becomes machine code of its own."""

    def _optimize_final_module(self) -> None:
        """Do nothing, since the kernel is optimised with this code in it."""

    def _finalize_final_module(self) -> None:
        self._finalized = True
