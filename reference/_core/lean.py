"""Kernels that cost nothing to call."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from mlcanon.reference._core.jit import kernel

P = ParamSpec("P")
R = TypeVar("R")


def lean_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that is written into its callers. It may make no array, and return none.

    An ordinary one may spend two atomic operations on each array that it is given or slices, which
    is more than a short loop's own work, and which threads contend for.
    """
    compiled = kernel(function)
    getattr(compiled, "targetoptions", {}).update(_nrt=False, forceinline=True)
    return compiled
