"""The decorator that compiles a function with numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast

import numba

from mlcanon.reference._core import interrupts
from mlcanon.reference._core.cache import Cache

P = ParamSpec("P")
R = TypeVar("R")


def _compile(function: Callable[P, R], fastmath: set[str]) -> Callable[P, R]:
    # numpy's error model divides as IEEE 754 does; Python's adds a branch that stops SIMD.
    decorate = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath or False)
    dispatcher: Any = decorate(function)
    if dispatcher is not function:  # which it is under NUMBA_DISABLE_JIT
        dispatcher.compile = interrupts.deferred()(dispatcher.compile)
        with suppress(RuntimeError, OSError):
            dispatcher._cache = Cache(function, repr(sorted(fastmath)))
    return cast("Callable[P, R]", dispatcher)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on the first call, release the GIL, and cache on disk where that is possible.

    Arithmetic is strict IEEE 754, and division by zero does not raise. numba compiles once for
    read-only and once for writable arrays, so give each parameter always the same kind. Return
    no named tuple, and no array that is an argument or is inside a tuple: numba runs Python to
    wrap those, and overlooks a Ctrl-C that it raises.
    """
    return _compile(function, set())


def reordering_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel whose sums may be reordered and fused, so that they run in SIMD lanes.

    It is for plain sums and dot products. Reordering destroys compensated sums, and may undo a
    subtraction that centres the data.
    """
    return _compile(function, {"reassoc", "contract"})
