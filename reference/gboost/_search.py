"""The exact minimiser of a loss over constants, and along a direction."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.stored import Stored
from mlcanon.reference._core.types import Floats, Ints, Vector
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._numerics.scales import in_own_unit
from mlcanon.reference.gboost._losses import ABSOLUTE, LOG, SQUARED, Loss, targets

_LARGEST = sys.float_info.max


@dataclass(frozen=True)
class Start(Stored):
    """`initial` is the constant with the least loss."""

    initial: float


@dataclass(frozen=True)
class Step(Stored):
    """`step` is the multiple of h with the least loss."""

    step: float


@kernel
def _projection(gaps: Floats, h: Floats, weights: Floats) -> float:
    """Σ w·h·gap / Σ w·h². A second pass mends the first one's rounding."""
    step = 0.0
    for _ in range(2):
        along = length = 0.0
        for i in range(len(h)):
            along += weights[i] * h[i] * (gaps[i] - step * h[i])
            length += weights[i] * h[i] * h[i]
        step += along / length
    return step


@kernel
def _lower_median(order: Ints, masses: Floats) -> int:
    """The first row in this order with no more mass after it than up to it.

    The two ends walk inward, the lighter first, so that no mass is found by subtraction.
    """
    low, high = 0, len(order) - 1
    below, above = masses[order[low]], masses[order[high]]
    while low < high:
        if below < above:
            low += 1
            below += masses[order[low]]
        else:
            high -= 1
            above += masses[order[high]]
    return int(order[low])


def _log_pull(margins: Floats, speeds: Floats, masses: Floats, t: float) -> float:
    """ln Σ mass·σ(−margin − t·speed)."""
    # By halves, since the product may overflow where the sum does not.
    moved = np.minimum(2 * (margins / 2 + t / 2 * speeds), _LARGEST)
    # Taking out exp(−shift) keeps the sum from underflowing where every margin is large.
    shift = max(float(moved.min()), 0.0)
    return math.log((masses / (math.exp(-shift) + np.exp(moved - shift))).sum()) - shift


def _balance(margins: Floats, speeds: Floats, masses: Floats) -> float:
    """Where the rows that a step helps pull as hard as those that it harms, or else ∞.

    The logarithm of the two pulls' ratio is nearly straight where the slope itself decays
    exponentially, so that its root takes few steps.
    """
    helps = speeds > 0
    if helps.all() or not helps.any():
        return math.inf
    helped, harmed = ((margins[rows], speeds[rows], masses[rows]) for rows in (helps, ~helps))

    @cache
    def excess(t: float) -> float:
        return _log_pull(*helped, t) - _log_pull(*harmed, t)

    near, far = 0.0, math.copysign(1 / 16, excess(0.0))
    while math.isfinite(far) and np.sign(excess(far)) == np.sign(far):
        near, far = far, 3 * far
    if math.isinf(far):
        return math.inf
    return float(scipy.optimize.brentq(excess, near, far, xtol=EPS, maxiter=1000))


def line_search(y: Floats, F: Floats, h: Floats, weights: Floats, kind: int) -> float:
    """The least step with the least loss: 0 if h is 0, and ∞ if the loss falls for ever."""
    direction, exponent = in_own_unit(h)
    masses = in_own_unit(weights)[0] * np.abs(direction)
    moving = np.flatnonzero(masses)
    if not len(moving):
        return 0.0
    with np.errstate(over="ignore"):
        if kind == LOG:
            signs = 2 * y[moving] - 1
            # At a top speed of 8 or more, t spans any two scores' gap, and can still be tripled.
            step = _balance(signs * F[moving], 16 * signs * direction[moving], masses[moving])
            return float(np.ldexp(step, 4 - exponent))
        halves = y[moving] / 2 - F[moving] / 2  # the gaps themselves may overflow
        if kind == ABSOLUTE:
            kinks = halves / h[moving]
            return 2 * float(kinks[_lower_median(np.argsort(kinks), masses[moving])]) + 0.0
        halves, unit = in_own_unit(halves)
        step = _projection(halves, direction[moving], in_own_unit(weights)[0][moving])
        return 2 * float(np.ldexp(step, unit - exponent))


def best_constant(y: Floats, weights: Floats, kind: int) -> float:
    if kind in (SQUARED, ABSOLUTE):
        return line_search(y, np.zeros(len(y)), np.ones(len(y)), weights, kind)
    zeros, ones = np.bincount(y.astype(np.int64), in_own_unit(weights)[0], 2)
    if not (zeros and ones):
        raise ValueError(
            f"y must hold both 0 and 1 on rows with weight, but lacks {1 if zeros else 0}: "
            "no finite constant minimises log_loss"
        )
    return math.log(ones) - math.log(zeros)  # their ratio may overflow


def initial(y: Vector, loss: Loss = "squared_error", sample_weight: Vector | None = None) -> Start:
    """The constant with the least loss: the weighted mean, the lowest median or the log-odds.

    Raises ValueError for invalid input, or for log_loss if a class has no weight.
    """
    values, kind = targets(y, loss)
    return Start(best_constant(values, validate.sample_weight(sample_weight, len(values)), kind))


def step_size(y: Vector, F: Vector, h: Vector, loss: Loss = "squared_error") -> Step:
    """The real number that minimises the loss of F + step·h, up to rounding.

    Of several it is the least, and it is 0 if h is 0. Raises ValueError for invalid input, or if
    no finite step is best: it is beyond float64, or for log_loss h has one class's sign wherever
    it is not 0.
    """
    values, kind = targets(y, loss)
    scores, direction = validate.vector("F", F, len(values)), validate.vector("h", h, len(values))
    step = line_search(values, scores, direction, np.ones(len(values)), kind)
    if math.isinf(step):
        speeds = (2 * values - 1) * direction
        if kind != LOG or speeds.min() < 0 < speeds.max():
            raise ValueError("no finite step is best: the step overflows float64, so scale h up")
        raise ValueError("no finite step is best: the loss keeps falling along h")
    return Step(step)
