"""Long arrays as bytes, between the suite and its own worker. Standard library only, Python 3.7.

A message holds a stub in each one's place, and their bytes follow its line, in the order of the
stubs and of C. An input has its own type, and an answer is float64.
"""

from __future__ import annotations

import array
import functools
import itertools
import operator
import sys
from typing import TYPE_CHECKING, Any

from .limits import MAX_DEPTH

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from io import BufferedReader
    from types import ModuleType

LONG = 1_000
STUB = "$shape"
_CODES = {"float64": "d", "float32": "f", "int64": "q"}


def count_of(shape: Sequence[int]) -> int:
    return functools.reduce(operator.mul, shape, 1)


def receive(stream: BufferedReader, shape: list[int], kind: str, numpy: ModuleType | None) -> Any:
    """An array, or without numpy nested lists."""
    if numpy is not None:
        value = numpy.empty(shape, kind)
        stream.readinto(memoryview(value).cast("B"))
        return value
    view: Any = memoryview(stream.read(count_of(shape) * array.array(_CODES[kind]).itemsize))
    return view.cast(_CODES[kind], shape).tolist()


def packed(item: Any, require: Callable[[int], None]) -> tuple[list[int], memoryview] | None:
    """The shape and the bytes of a long numpy array, or of long rectangular lists of numbers.

    `require` is told each count before so many values are made.
    """
    if type(item) is getattr(sys.modules.get("numpy"), "ndarray", None):
        if item.size <= LONG or item.dtype.kind not in "biuf":
            return None
        require(item.size)
        return list(item.shape), memoryview(item.astype("float64", "C", copy=False)).cast("B")
    shape: list[int] = []
    first = item
    while type(first) in (list, tuple) and first and len(shape) < MAX_DEPTH:
        shape.append(len(first))
        first = first[0]
    if count_of(shape) <= LONG or len(shape) == MAX_DEPTH:
        return None
    level = [item]
    for length in shape:
        if not set(map(type, level)) <= {list, tuple} or set(map(len, level)) != {length}:
            return None
        require(len(level) * length)
        level = list(itertools.chain.from_iterable(level))
    if not all(issubclass(kind, (float, int)) for kind in set(map(type, level))):
        return None
    try:
        return shape, memoryview(array.array("d", level)).cast("B")
    except OverflowError:
        return None
