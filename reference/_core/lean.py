"""Kernels that count no references to their arrays, and so cost next to nothing to call."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from mlcanon.reference._core.jit import kernel

P = ParamSpec("P")
R = TypeVar("R")


def lean_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that makes no array and returns none.

    An ordinary one may spend two atomic operations on each array that it is given or slices, which
    is more than a short loop's own work, and which threads contend for.
    """
    compiled = kernel(function)
    getattr(compiled, "targetoptions", {}).update(_nrt=False, no_cfunc_wrapper=True)
    return compiled


def inlined_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A lean kernel that is written into its callers, so that no call copies its arguments."""
    compiled = lean_kernel(function)
    getattr(compiled, "targetoptions", {})["forceinline"] = True
    return compiled
