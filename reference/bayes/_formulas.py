"""Bayes' rule, and the likelihood of single features."""

from __future__ import annotations

import math

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector


@kernel
def _joint(priors: Floats, likelihoods: Floats, mantissas: Floats, exponents: Floats) -> None:
    """Each product as mantissa·2^exponent: a logarithm whose whole part is never rounded."""
    for k in range(len(priors)):
        mantissa, exponent = math.frexp(priors[k])
        for j in range(likelihoods.shape[1]):
            factor, shift = math.frexp(likelihoods[k, j])
            mantissa, carry = math.frexp(mantissa * factor)
            exponent += shift + carry
        mantissas[k], exponents[k] = mantissa, exponent if mantissa > 0 else -math.inf


def posterior(priors: Vector, likelihoods: Matrix) -> Floats:
    """P(c)·ΠP(xⱼ | c), normalised over the classes. Row c of `likelihoods` holds each P(xⱼ | c).

    No number of features makes the product underflow or overflow. Raises ValueError unless the
    priors sum to 1, no likelihood is negative, and the product of some class is positive.
    """
    shares = validate.simplex("priors", priors)
    table = validate.matrix("likelihoods", likelihoods, rows=len(shares))
    mantissas, exponents = np.empty((2, len(shares)))
    _joint(shares, validate.non_negative("likelihoods", table), mantissas, exponents)
    if not mantissas.any():
        raise ValueError("no class is possible: each has a 0 in priors or in likelihoods")
    with np.errstate(under="ignore"):
        powers = np.exp2(exponents - exponents.max())
        result: Floats = mantissas / (mantissas * powers).sum() * powers
    return result


@kernel
def _densities(x: Floats, mean: Floats, variance: Floats, out: Floats) -> None:
    for j in range(len(x)):
        deviation = math.sqrt(variance[j])
        z = (x[j] - mean[j]) / deviation
        # The whole exponential underflows before a narrow density does.
        root = math.exp(-0.25 * z * z)
        out[j] = root / (math.sqrt(2 * math.pi) * deviation) * root


def gaussian(x: Vector, mean: Vector, variance: Vector) -> Floats:
    """exp(−(xⱼ − μⱼ)²/(2σⱼ²))/√(2πσⱼ²) for each feature.

    Raises ValueError unless every variance is positive.
    """
    point = validate.vector("x", x)
    centre = validate.vector("mean", mean, len(point))
    spread = validate.vector("variance", variance, len(point))
    validate.require("variance", spread, spread > 0, "be positive")
    result = np.empty(len(point))
    _densities(point, centre, spread, result)
    return result


@kernel
def _add_to_each(counts: Floats, alpha: float, out: Floats) -> None:
    for k in range(len(counts)):
        empty = alpha == 0
        for j in range(counts.shape[1]):
            empty &= counts[k, j] == 0
        # With nothing counted, every alpha above 0 gives equal shares, and so does their limit.
        added = 1.0 if empty else alpha
        for j in range(counts.shape[1]):
            out[k, j] = counts[k, j] + added


def smoothed(name: str, counts: Floats, alpha: float) -> tuple[Floats, Floats]:
    """The numerators counts + alpha, and their sum for each row, as a column."""
    parts = np.empty(counts.shape)
    _add_to_each(counts, alpha, parts)
    with np.errstate(over="ignore"):
        totals = parts.sum(axis=1, keepdims=True)
    if not np.isfinite(totals).all():
        raise ValueError(f"{name} or alpha is too large: the total of a class overflows float64")
    return parts, totals


def multinomial(counts: Matrix, alpha: Real) -> Floats:
    """(N_cv + α)/(N_c + αV), where row c of `counts` holds the V counts N_cv, which sum to N_c.

    At α = 0 a row of zeros gets the limit, 1/V. Raises ValueError for a negative count or alpha.
    """
    table = validate.non_negative("counts", validate.matrix("counts", counts))
    parts, totals = smoothed("counts", table, validate.real("alpha", alpha, at_least=0))
    return parts / totals


def _chances(p: Vector, length: int) -> Floats:
    chances = validate.vector("p", p, length)
    validate.require("p", chances, (chances >= 0) & (chances <= 1), "lie between 0 and 1")
    return chances


@kernel
def _powers(x: Floats, p: Floats, out: Floats) -> None:
    for j in range(len(x)):
        out[j] = p[j] ** x[j]


def multinomial_likelihood(x: Vector, p: Vector) -> Floats:
    """pⱼ^xⱼ for each count xⱼ, with 0⁰ = 1.

    Raises ValueError for a negative count, or a p outside [0, 1].
    """
    counts = validate.non_negative("x", validate.vector("x", x))
    result = np.empty(len(counts))
    _powers(counts, _chances(p, len(counts)), result)
    return result


@kernel
def _either(x: Floats, p: Floats, out: Floats) -> None:
    for j in range(len(x)):
        out[j] = p[j] if x[j] == 1 else 1 - p[j]


def bernoulli(x: Vector, p: Vector) -> Floats:
    """pⱼ^xⱼ·(1 − pⱼ)^(1 − xⱼ) for each feature: pⱼ where it is present, and else 1 − pⱼ.

    Raises ValueError unless x holds only 0 and 1, and p lies in [0, 1].
    """
    present = validate.vector("x", x)
    validate.require("x", present, (present == 0) | (present == 1), "hold only 0 and 1")
    result = np.empty(len(present))
    _either(present, _chances(p, len(present)), result)
    return result
