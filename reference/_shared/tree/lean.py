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
    getattr(compiled, "targetoptions", {})["_nrt"] = False
    return compiled
