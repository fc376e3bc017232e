"""The search for the bandwidths that give a perplexity."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from mlcanon.reference._core import convergence, memory, threads, validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real
from mlcanon.reference._numerics.exp import exp_in_place
from mlcanon.reference.tsne import _affinities, _points

# The relative error of a perplexity that counts as converged. The search aims lower.
TOLERANCE = 1e-10
_AIM = 1e-13
# Bisection alone narrows the widest bracket of floats to one of them in 64 steps.
_STEPS = 200
# exp(−750) is 0, so from there on only the nearest neighbours count.
_VANISHING = 750.0
_LARGEST_BETA = 1e307
# Beyond it exp overflows, which raises where the kernel is interpreted.
_LONGEST_STEP = 700.0


@dataclass(frozen=True, eq=False)
class Bandwidths(Frozen):
    """Each row's `sigma`, the `conditional` probabilities that it gives, and their joint `P`.

    `residual` is the largest relative error of a row's perplexity; `converged` says that it is
    within 1e-10.
    """

    sigma: Floats = field(repr=False)
    conditional: Floats = field(repr=False)
    P: Floats = field(repr=False)
    converged: bool
    residual: float


@kernel
def _entropy(gaps: Floats, beta: float, weights: Floats) -> tuple[float, float]:
    """The entropy in nats of p ∝ exp(−β·gap), and minus its derivative by ln β."""
    for j in range(gaps.size):
        weights[j] = gaps[j]
    exp_in_place(weights, -beta)
    total = first = second = 0.0
    for j in range(gaps.size):
        z = min(beta * gaps[j], _VANISHING)
        total += weights[j]
        first += weights[j] * z
        second += weights[j] * z * z
    mean = first / total
    return math.log(total) + mean, second / total - mean * mean


@kernel
def _search(gaps: Floats, perplexity: float, rows: Ints, sigma: Floats) -> None:
    """Newton's method on ln β, with β = 1/(2σ²), inside a bracket that the row's gaps give."""
    n = len(gaps)
    target, weights = math.log(perplexity), np.empty(n)
    for i in rows:
        least, most = math.inf, 0.0
        for gap in gaps[i]:
            if 0 < gap < math.inf:
                least, most = min(least, gap), max(most, gap)
        # The entropy is at least ln(n − 1) − β·most.
        low = min(math.log1p((n - 1 - perplexity) / perplexity) / most, _LARGEST_BETA)
        high = min(_VANISHING / least, _LARGEST_BETA)
        beta, previous = math.sqrt(low) * math.sqrt(high), math.inf
        for _ in range(_STEPS):
            entropy, slope = _entropy(gaps[i], beta, weights)
            excess = entropy - target
            if abs(excess) <= _AIM:
                break
            low, high = (beta, high) if excess > 0 else (low, beta)
            # Where the entropy is flat, β stays at the bracket's end, and bisection takes over.
            if abs(excess) < _LONGEST_STEP * slope:
                beta *= math.exp(excess / slope)
            if not (low < beta < high and abs(excess) < previous / 2):
                beta = math.sqrt(low) * math.sqrt(high)
            if not low < beta < high:
                break
            previous = abs(excess)
        sigma[i] = math.sqrt(0.5 / beta)


def search(neighbours: _affinities.Neighbours, perplexity: float) -> Bandwidths:
    """The bandwidths. A row that cannot have the perplexity gets 0 or ∞. Uses up the gaps."""
    gaps, n = neighbours.gaps, len(neighbours.gaps)
    reached = np.clip(perplexity, neighbours.ties, n - 1)
    widths = np.where(reached == neighbours.ties, 0, math.inf)
    free = np.flatnonzero((neighbours.ties < reached) & (reached < n - 1))
    threads.over_blocks(lambda a, b: _search(gaps, perplexity, free[a:b], widths), n, 200 * n)
    with np.errstate(over="ignore", under="ignore"):
        sigma = np.ldexp(widths, -neighbours.shift)
    if not (np.isfinite(sigma[free]).all() and sigma[free].all()):
        raise ValueError("X is too large or too small for its bandwidths in float64: rescale it")
    conditional = neighbours.into_conditional(sigma)
    error = float(np.abs(_affinities.perplexity(conditional) / reached - 1).max())
    if error > TOLERANCE:
        convergence.warn(
            f"the perplexity search stopped at a relative error of {error:.1e}: "
            "the distances in X are too small or too unequal for float64"
        )
    return Bandwidths(sigma, conditional, _affinities.joint(conditional), error <= TOLERANCE, error)


def _require_attainable(ties: Ints, perplexity: float) -> None:
    n, worst = len(ties), int(ties.argmax())
    if ties[worst] == n - 1:
        raise ValueError(
            f"X allows no choice of perplexity: row {worst} is equally far from all other rows"
        )
    if perplexity >= n - 1:
        raise ValueError(f"perplexity must be below n - 1 = {n - 1}, but is {perplexity}")
    if perplexity <= ties[worst]:
        raise ValueError(
            f"perplexity must be above {ties[worst]}, the number of tied nearest neighbours of row "
            f"{worst} of X, but is {perplexity}: raise it, or drop duplicate rows"
        )


def bandwidths(X: Matrix, perplexity: Real) -> Bandwidths:
    """The σᵢ at which each row of `conditional(X, sigma)` has this perplexity.

    The search has no scale of its own: X times a power of two gives sigma times that power, and
    the same probabilities. Raises ValueError unless the perplexity is below n − 1 and above every
    row's number of tied nearest neighbours, for no σ gives any other.
    """
    rows = _points.checked("X", X)
    target = validate.real("perplexity", perplexity, above=1)
    memory.require("tsne.bandwidths", f"{len(rows):,} rows", 2 * len(rows) ** 2, _points.FEWER_ROWS)
    neighbours = _affinities.Neighbours(rows)
    _require_attainable(neighbours.ties, target)
    return search(neighbours, target)
