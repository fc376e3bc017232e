"""The similarities of an embedding, its cost and the cost's gradient."""

from __future__ import annotations

import math
import sys

import numpy as np

from mlcanon.reference._core import memory, threads, validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Matrix
from mlcanon.reference._shared.kernel import pairwise
from mlcanon.reference.tsne import _points
from mlcanon.reference.tsne._descent import Descent

_TINY = sys.float_info.min
# The descent squares the weights, which for points beyond this could underflow.
_FAR = 1e60


@kernel
def _student(distances: Floats, one: float) -> float:
    """Replace each squared distance off the diagonal by 1/(one + it), and return their sum."""
    total = 0.0
    for i in range(len(distances)):
        row = 0.0
        for j in range(len(distances)):
            distances[i, j] = 0.0 if i == j else 1 / (one + distances[i, j])
            row += distances[i, j]
        total += row
    return total


def _weights(Y: Floats) -> tuple[Floats, float, Floats, int]:
    """1/(1 + ‖yᵢ − yⱼ‖²) over 4^shift, the sum of that, Y times 2^shift, and the shift."""
    points, shift = _points.rescaled(Y, enlarge=False)
    if shift < -_points.SPAN_EXPONENT:
        raise ValueError("Y is too large: its points must lie within 1e240 of each other")
    weights = pairwise.matrix(pairwise.DISTANCE_FORM, points, points)
    return weights, _student(weights, 4.0**shift), points, shift


def _joint_and_points(call: str, P: Matrix, Y: Matrix) -> tuple[Floats, Floats]:
    joint = validate.matrix("P", P, scan=False)
    memory.require(call, f"{len(joint):,} rows", joint.size, _points.FEWER_ROWS)
    validate.non_negative("P", validate.symmetric("P", joint))
    validate.require("P", joint, (joint == 0) | ~np.eye(len(joint), dtype=bool), "be 0 at i = j")
    validate.simplex("P", joint.reshape(-1))
    return joint, _points.checked("Y", Y, len(joint))


def similarities(Y: Matrix) -> Floats:
    """qᵢⱼ ∝ 1/(1 + ‖yᵢ − yⱼ‖²), in any dimension. They sum to 1, and the diagonal is 0."""
    rows = _points.checked("Y", Y)
    memory.require("tsne.similarities", f"{len(rows):,} rows", len(rows) ** 2, _points.FEWER_ROWS)
    weights, total, _, _ = _weights(rows)
    weights /= total
    return weights


@kernel
def _divergence(P: Floats, weights: Floats, total: float, start: int, stop: int) -> float:
    """By the root of p/q, which is within float64 even where q underflows."""
    result, root = 0.0, math.sqrt(total)
    for i in range(start, stop):
        row = 0.0
        for j in range(len(P)):
            p = P[i, j]
            if p > 0:
                row += p * math.log(math.sqrt(max(p / weights[i, j], _TINY)) * root)
        result += row
    return 2 * result


def divergence(P: Floats, Y: Floats) -> float:
    """The cost, for arguments that are already checked."""
    weights, total, _, _ = _weights(Y)
    P, n = readonly(P), len(P)
    return math.fsum(
        threads.over_blocks(lambda a, b: _divergence(P, weights, total, a, b), n, 20 * n)
    )


def cost(P: Matrix, Y: Matrix) -> float:
    """Σ pᵢⱼ ln(pᵢⱼ/qᵢⱼ), for a symmetric P that has a zero diagonal and sums to 1."""
    return divergence(*_joint_and_points("tsne.cost", P, Y))


@kernel
def _gradient(P: Floats, weights: Floats, total: float, Y: Floats, shift: int) -> Floats:
    out = np.zeros(Y.shape)
    for i in range(Y.shape[0]):
        for j in range(Y.shape[0]):
            excess = 4 * (P[i, j] - weights[i, j] / total)
            for k in range(Y.shape[1]):
                out[i, k] += excess * ((Y[i, k] - Y[j, k]) * weights[i, j])
    return out * 2.0**shift


def gradient(P: Matrix, Y: Matrix) -> Floats:
    """4Σⱼ(pᵢⱼ − qᵢⱼ)(yᵢ − yⱼ)/(1 + ‖yᵢ − yⱼ‖²): the derivative of `cost` by Y."""
    joint, embedding = _joint_and_points("tsne.gradient", P, Y)
    if np.abs(embedding).max() < _FAR:
        return Descent(joint, embedding.T).gradient()
    return _gradient(joint, *_weights(embedding))
