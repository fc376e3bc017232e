"""What a kernel needs to add up the rows of a table in lanes, at the speed of the memory."""

import math

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.cache_lines import aligned_zeros
from mlcanon.reference._numerics.lanes import LANES, Lanes, along, ask_for

# A core reads half as fast again from several places in turn, each asked for so far ahead.
_STREAMS = 8
_AHEAD = 128


def padded_zeros(*shape: int) -> Floats:
    """Each row is aligned, and lengthened to whole lanes."""
    padded = *shape[:-1], shape[-1] + -shape[-1] % LANES
    return aligned_zeros(math.prod(padded), np.float64).reshape(padded)


@kernel
def in_turn(t: int, n: int) -> int:
    """The t-th of n rows, in an order that takes a row from each of several stretches in turn."""
    length = n // _STREAMS
    return t % _STREAMS * length + t // _STREAMS if t < _STREAMS * length else t


@kernel
def streamed(table: Floats, i: int, j: int) -> Lanes:
    """`along`, for a table that is read `in_turn`."""
    ask_for(table, i * table.shape[1] + j + _AHEAD)
    return along(table, i, j)
