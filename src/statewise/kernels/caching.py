"""Numba's cache on disk, made safe to share and harmless to lose."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler_lock, dispatcher, sigutils

from statewise.basics.clock import note_compiling, working_seconds
from statewise.kernels.parts import Part
from statewise.kernels.vectors import PROCESSOR

UNCACHED = (
    "Numba's cache cannot be used, so the kernels are compiled on every run. "
    "Set NUMBA_CACHE_DIR to a folder that can be written."
)
_FOLDER = Path(__file__).parent
_warned: set[str] = set()
_listeners: list[Callable[[], None]] = []


def cache_notes() -> list[str]:
    """The note that the cache cannot be used, if this process has found that."""
    return [UNCACHED] if UNCACHED in _warned else []


@contextmanager
def before_compiling(listener: Callable[[], None]) -> Iterator[None]:
    """Within the block, call the listener whenever a kernel is not in the cache."""
    _listeners.append(listener)
    try:
        yield
    finally:
        with compiler_lock.global_compiler_lock:  # another thread may be calling it
            _listeners.remove(listener)


def cache_for(function: Callable[..., Any]) -> Any:
    """The cache of one kernel, under a name that changes whenever its code may have.

    Numba notices an edit to a kernel's own file only, and lets two kinds of processor write to one file. So each
    cached name holds a digest of the processor, Numba's version, this folder, and the files in reach.
    """
    steps = [value for value in function.__globals__.values() if isinstance(value, dispatcher.Dispatcher | Part)]
    files = sorted({function.__code__.co_filename, *(step.py_func.__code__.co_filename for step in steps)})
    function.__qualname__ += "_" + hashlib.sha256(_shared_digest() + b"".join(map(_digest, files))).hexdigest()[:8]
    try:
        return _ForgivingCache(function)
    except RuntimeError:  # no folder can be written
        return _NoCache()


class _ForgivingCache(caching.FunctionCache):
    """A cache that takes a damaged file for a missing one, and only warns if it cannot write."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            found = super().load_overload(sig, target_context)
        except Exception:  # a damaged file can raise anything while it is unpickled
            found = None
            self._attempt(self.flush)
        if found is not None and not _was_compiled_for(found, sig):
            found = None
            self._attempt(self.flush)
        if found is None:
            _warn_once("statewise is compiling its kernels. This takes some seconds, and happens once.")
            self._began = working_seconds()
            for listener in _listeners:
                listener()
        return found

    def save_overload(self, sig: Any, data: Any) -> None:
        note_compiling(working_seconds() - self._began)
        self._attempt(super().save_overload, sig, data)

    def _attempt(self, write: Callable[..., Any], *arguments: Any) -> None:
        try:
            write(*arguments)
        except (OSError, EOFError):
            _warn_once(UNCACHED)


def _was_compiled_for(kernel: Any, signature: Any) -> bool:
    """Whether a loaded kernel has this signature. Two first runs at once can give one file to two signatures."""
    arguments, _ = sigutils.normalize_signature(signature)
    return tuple(kernel.signature.args) == tuple(arguments)


class _NoCache(caching.NullCache):
    """Stands in where no folder can be written."""

    def load_overload(self, sig: Any, target_context: Any) -> None:
        _warn_once(UNCACHED)


def _warn_once(message: str) -> None:
    if message not in _warned:
        _warned.add(message)
        logging.getLogger("statewise").warning(message)


@cache
def _digest(file: str | Path) -> bytes:
    return hashlib.sha256(Path(file).read_bytes()).digest()


@cache
def _shared_digest() -> bytes:
    return f"{PROCESSOR} {numba.__version__}".encode() + b"".join(map(_digest, sorted(_FOLDER.glob("*.py"))))
