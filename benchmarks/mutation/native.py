"""The two kernels and one instruction that are compiled, where all else is interpreted.

t-SNE takes a thousand steps on each case, which interpreted is over a minute for each mutant.
Compiled with strict arithmetic and checked indices, these kernels do what the interpreter does.
"""

import ctypes
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import FunctionType
from typing import Any

KERNELS: Mapping[str, tuple[str, ...]] = {"tsne._descent": ("_forces", "_move")}
# The reference's own stand-in for a fused multiply-add takes fractions, and most of a linear fit.
_fma = ctypes.PYFUNCTYPE(*[ctypes.c_double] * 4)(("fma", ctypes.CDLL(None)))
INSTRUCTIONS: Mapping[str, Mapping[str, object]] = {"_numerics.lanes": {"fused": _fma}}

_compiled: dict[object, Any] = {}


@contextmanager
def _compiling() -> Iterator[None]:
    from numba.core import config

    settings = vars(config)
    before, settings["DISABLE_JIT"] = settings["DISABLE_JIT"], 0
    try:
        yield
    finally:
        settings["DISABLE_JIT"] = before


def compiled(function: FunctionType) -> Callable[..., object]:
    """A kernel that is unchanged, and whose constants are, is not compiled again."""
    import numba

    code = function.__code__
    constants = [function.__globals__.get(name) for name in code.co_names]
    key = code.co_code, code.co_names, repr((code.co_consts, constants))
    if key not in _compiled:
        with _compiling():
            _compiled[key] = numba.njit(error_model="numpy", boundscheck=True)(function)
    dispatcher = _compiled[key]

    def call(*arguments: object) -> object:
        if dispatcher.overloads:
            return dispatcher(*arguments)
        with _compiling():
            return dispatcher(*arguments)

    return call
