"""Bounds on distances in float32, about a middle row and in a unit that suits the rows.

With u = eps/2 and H = (‖x‖² + ‖z‖²)/2, the expansion H − x·z of half the squared distance is off by
less than (3d + 12)·u·H, the rounding of x and z included. The same holds for ‖x − z‖₁, with
H = ‖x‖₁ + ‖z‖₁. So each point has a last entry with its share of H, less a slack of more than
that error, and `lanes.compare` gives lower bounds. Where the slack swallows a distance, as within a
cluster far from the middle, nothing is ruled out and the pair is just measured.
"""

import math
from typing import TypeAlias

import numpy as np

from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel, reordering_kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.cache_lines import aligned_zeros
from mlcanon.reference._numerics.scales import placement
from mlcanon.reference._shared.neighbours.lanes import LANES, TOGETHER, Singles

Frame: TypeAlias = tuple[Floats, float, bool]
"""The origin, the scale, and whether distances are Manhattan's."""

_EPS = float(np.finfo(np.float32).eps)
# Entries are cut off here, so that no sum overflows. That brings no two points farther apart.
_FARTHEST = math.sqrt(np.finfo(np.float32).max) * _EPS
# More than underflow can change a sum by.
_UNDERFLOW = float(np.finfo(np.float32).tiny) / _EPS


@kernel
def _slack(d: int) -> float:
    return 2 * (d + 8) * _EPS


@kernel
def _move(X: Floats, origin: Floats, scale: float, out: Singles) -> None:
    for i in range(len(X)):
        for j in range(X.shape[1]):
            entry = (X[i, j] - origin[j]) * scale
            out[i, j] = entry if abs(entry) < _FARTHEST else math.copysign(_FARTHEST, entry)


@reordering_kernel
def _add_sizes(points: Singles, d: int, manhattan: bool) -> None:
    for i in range(len(points)):
        size = np.float32(0)
        for j in range(d):
            size += abs(points[i, j]) if manhattan else points[i, j] * points[i, j]
        share = -_slack(d) if manhattan else (1 - _slack(d)) / 2
        points[i, d] = share * size - _UNDERFLOW


def frame_for(X: Floats, manhattan: bool) -> Frame:
    origin, scale = placement(X)
    return readonly(origin), scale, manhattan


def room_for(X: Floats) -> Singles:
    """For the points of these rows."""
    return np.empty((len(X), X.shape[1] + 1), np.float32)


def place(X: Floats, frame: Frame, out: Singles) -> Singles:
    """Write the rows as points. NaN counts as too far to bound."""
    origin, scale, manhattan = frame
    _move(readonly(X), origin, scale, out)
    _add_sizes(out, X.shape[1], manhattan)
    return out


def _lines(*shape: int) -> Singles:
    return aligned_zeros(math.prod(shape) * LANES, np.float32).reshape(*shape, LANES)


def panels_for(points: Singles) -> Singles:
    """The lanes that `fill` leaves over are infinitely far from every point."""
    panels = _lines(math.ceil(len(points) / LANES), points.shape[1])
    panels[:, -1] = np.inf
    return panels


def bounds_for(panels: Singles) -> Singles:
    """For one thread's results of `lanes.compare`."""
    return _lines(TOGETHER, len(panels))


@kernel
def fill(panels: Singles, points: Singles) -> None:
    for i in range(len(points)):
        for j in range(points.shape[1]):
            panels[i // LANES, j, i % LANES] = points[i, j]


@kernel
def upper_bound(lower: float, sizes: float, d: int) -> float:
    """Of half a squared distance, from its lower bound and the two points' last entries, summed."""
    if sizes > _FARTHEST * _FARTHEST / 4 or _slack(d) > 0.125:
        return math.inf
    return lower + 2 * _slack(d) * sizes + 8 * _UNDERFLOW
