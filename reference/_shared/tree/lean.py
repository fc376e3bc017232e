"""Kernels that count no references to their arrays."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from mlcanon.reference._core.jit import kernel

P = ParamSpec("P")
R = TypeVar("R")


def lean_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that makes no array and returns none.

    An ordinary one spends two atomic operations on each array that it is given, which is more than
    a small node's own work.
    """
    compiled = kernel(function)
    getattr(compiled, "targetoptions", {}).update(_nrt=False, no_cfunc_wrapper=True)
    return compiled


def inlined_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A lean kernel with so many arrays that a call would spend its time on copying them."""
    compiled = lean_kernel(function)
    getattr(compiled, "targetoptions", {})["forceinline"] = True
    return compiled


@lean_kernel
def larger(a: float, b: float) -> float:
    """One instruction, where numba's `max` takes several that wait for each other."""
    return a if a > b else b
