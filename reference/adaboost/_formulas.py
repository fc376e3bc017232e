"""The steps of one round, and the weighted vote of all rounds."""

from __future__ import annotations

import math

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference._numerics.choices import sign
from mlcanon.reference._numerics.scales import scale_of
from mlcanon.reference._numerics.sums import kahan, two_sum


@kernel
def _spread_evenly(weights: Floats) -> None:
    for i in range(len(weights)):
        weights[i] = 1 / len(weights)


def initial_weights(n: Whole) -> Floats:
    """n weights of 1/n. Raises ValueError unless n is a whole number from 1."""
    count = validate.whole("n", n, at_least=1)
    try:
        weights = np.empty(count)
    except (MemoryError, ValueError):
        raise ValueError(f"n is {count}, and that many weights do not fit in memory") from None
    _spread_evenly(weights)
    return weights


@kernel
def missed_and_hit(weights: Floats, y: Floats, h: Floats) -> tuple[float, float]:
    """The weight of the rows that h gets wrong, and of those that it gets right."""
    missed = missed_lost = hit = hit_lost = 0.0
    for i in range(len(weights)):
        wrong = weights[i] * (y[i] != h[i])
        # Unlike Kahan's step, this does not wait for the last one's correction.
        missed, missed_now = two_sum(missed, wrong)
        hit, hit_now = two_sum(hit, weights[i] - wrong)
        missed_lost, hit_lost = missed_lost + missed_now, hit_lost + hit_now
    return missed + missed_lost, hit + hit_lost


def _round(weights: Vector, y: Vector, h: Vector) -> tuple[Floats, Floats, Floats]:
    shares = validate.simplex("weights", weights)
    return shares, validate.signs("y", y, shares.shape), validate.signs("h", h, shares.shape)


def error(weights: Vector, y: Vector, h: Vector) -> float:
    """The weighted error Σ wᵢ·[yᵢ ≠ hᵢ] of a learner that gives row i the label hᵢ.

    Raises ValueError unless the weights are non-negative and sum to 1, and y and h hold ±1.
    """
    return float(missed_and_hit(*_round(weights, y, h))[0])


@kernel
def half_log_odds(error: float) -> float:
    # Near ½ the odds would round away the digits of 1 − 2ε, which is exact from ¼ on.
    if error >= 0.25:
        return math.atanh(1 - 2 * error)
    return 0.5 * (math.log1p(-error) - math.log(error))


def alpha(error: Real) -> float:
    """A learner's weight ½·ln((1 − ε)/ε). Raises ValueError unless 0 < error < 1."""
    return float(half_log_odds(validate.real("error", error, above=0, below=1)))


@kernel
def _reweight(weights: Floats, y: Floats, h: Floats, alpha: float, updated: Floats) -> None:
    """Only the side that loses weight is multiplied, so that nothing overflows."""
    missed, hit = missed_and_hit(weights, y, h)
    rising, falling = (missed, hit) if alpha > 0 else (hit, missed)
    root = math.exp(-abs(alpha)) if rising > 0 else 1.0
    total = rising + falling * root * root
    for i in range(len(weights)):
        rises = (y[i] != h[i]) == (alpha > 0)
        updated[i] = weights[i] / total if rises else weights[i] * root / total * root


def reweight(weights: Vector, y: Vector, h: Vector, alpha: Real) -> Floats:
    """The next round's weights: wᵢ·exp(−α·yᵢ·hᵢ), divided by their sum.

    Raises ValueError unless the weights are non-negative and sum to 1, y and h hold ±1, and alpha
    is finite.
    """
    shares, labels, guesses = _round(weights, y, h)
    updated = np.empty(len(shares))
    _reweight(shares, labels, guesses, validate.real("alpha", alpha), updated)
    return updated


@kernel
def add_votes(votes: Floats, alpha: float, totals: Floats, lost: Floats) -> None:
    """Add one learner's weighted votes to compensated sums."""
    for q in range(len(totals)):
        totals[q], lost[q] = kahan(totals[q], lost[q], alpha * votes[q])


def _decision(votes: Matrix, alphas: Vector) -> tuple[Floats, float]:
    """Σ αₜhₜ times a power of two under which it cannot overflow, and that power."""
    table = validate.signs("votes", votes, (None, None))
    weights = validate.vector("alphas", alphas, len(table))
    scale = scale_of(weights)
    totals, lost = np.zeros((2, table.shape[1]))
    for row, weight in zip(table, weights.tolist(), strict=True):
        add_votes(row, weight * scale, totals, lost)
    return totals, scale


def classify(votes: Matrix, alphas: Vector) -> Ints:
    """sign(Σ αₜ·hₜ), where ``votes[t, q]`` is the label that learner t gives row q.

    A sum of 0 gives −1. Raises ValueError unless the votes are ±1, with one alpha for each learner.
    """
    return sign(_decision(votes, alphas)[0])


def exponential_loss(votes: Matrix, alphas: Vector, y: Vector) -> float:
    """Σᵢ exp(−yᵢ·Σₜ αₜ·hₜᵢ), which is infinite where it exceeds the range of float64.

    Raises ValueError unless the votes and y are ±1, with one alpha for each learner.
    """
    totals, scale = _decision(votes, alphas)
    labels = validate.signs("y", y, totals.shape)
    with np.errstate(over="ignore", under="ignore"):
        return float(np.exp(-labels * totals / scale).sum())
