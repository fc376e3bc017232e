"""Margins, objectives and decisions, for a plane or multipliers that are given."""

from __future__ import annotations

import math

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector
from mlcanon.reference._numerics.choices import sign
from mlcanon.reference._numerics.scales import in_own_unit
from mlcanon.reference._numerics.sums import two_sum


@kernel
def _add(total: float, lost: float, term: float) -> tuple[float, float]:
    """One step of a sum that keeps, in `lost`, what each addition rounds away."""
    advanced, error = two_sum(total, term)
    return advanced, lost + error if math.isfinite(advanced) else 0.0


@kernel
def _dot_rows(X: Floats, w: Floats, b: float, out: Floats) -> None:
    for i in range(X.shape[0]):
        total, lost = b, 0.0
        for k in range(w.size):
            total, lost = _add(total, lost, X[i, k] * w[k])
        out[i] = total + lost


@kernel
def _combine_rows(X: Floats, coefficients: Floats, b: float) -> Floats:
    total, lost = np.full(X.shape[1], b), np.zeros(X.shape[1])
    for i in range(X.shape[0]):
        for k in range(X.shape[1]):
            total[k], lost[k] = _add(total[k], lost[k], coefficients[i] * X[i, k])
    for k in range(X.shape[1]):
        total[k] += lost[k]
    return total


@kernel
def _hinge(z: Floats, y: Floats) -> Floats:
    out = np.empty(z.size)
    for i in range(z.size):
        out[i] = max(0.0, 1.0 - y[i] * z[i])
    return out


def affine(X: Floats, w: Floats, b: float) -> Floats:
    """w·xᵢ + b for each row."""
    X, w, out = readonly(X), readonly(w), np.empty(len(X))
    threads.over_blocks(lambda i, j: _dot_rows(X[i:j], w, b, out[i:j]), len(X), w.size)
    return out


def combination(X: Floats, coefficients: Floats, b: float = 0.0) -> Floats:
    """Σ coefficientᵢ·xᵢ + b."""
    return _combine_rows(readonly(X), readonly(coefficients), b)


def dot(u: Floats, v: Floats, b: float = 0.0) -> float:
    """u·v + b."""
    return float(affine(u[None], v, b)[0])


def _near_unit(w: Floats, b: float) -> tuple[Floats, float, float]:
    """The same plane with a normal whose squares neither overflow nor vanish, and its length."""
    if not w.any():
        raise ValueError("w must not be zero, since it is the normal of a plane")
    with np.errstate(over="ignore", under="ignore"):
        w, exponent = in_own_unit(w)
        b = float(np.ldexp(b, -exponent))
    return w, b, math.sqrt(dot(w, w))


def _plane(X: Matrix, w: Vector, b: Real) -> tuple[Floats, Floats, float]:
    rows = validate.matrix("X", X)
    return rows, validate.vector("w", w, rows.shape[1]), validate.real("b", b)


def _multipliers(name: str, value: Vector, n: int | None) -> Floats:
    return validate.non_negative(name, validate.vector(name, value, n))


def _coefficients(y: Vector, alpha: Vector, n: int) -> Floats:
    return validate.signs("y", y, (n,)) * _multipliers("alpha", alpha, n)


def distance(X: Matrix, w: Vector, b: Real) -> Floats:
    """|w·xᵢ + b|/‖w‖: how far each row lies from the plane. Raises ValueError if w = 0."""
    rows, normal, offset = _plane(X, w, b)
    normal, offset, length = _near_unit(normal, offset)
    return np.abs(affine(rows, normal, offset)) / length


def origin_distance(w: Vector, b: Real) -> float:
    """|b|/‖w‖: how far the origin lies from the plane. Raises ValueError if w = 0."""
    _, offset, length = _near_unit(validate.vector("w", w), validate.real("b", b))
    return abs(offset) / length


def signed_margins(X: Matrix, y: Vector, w: Vector, b: Real) -> Floats:
    """yᵢ(w·xᵢ + b), which is positive where row i is classified rightly."""
    rows, normal, offset = _plane(X, w, b)
    return validate.signs("y", y, (len(rows),)) * affine(rows, normal, offset)


def functional_margin(X: Matrix, y: Vector, w: Vector, b: Real) -> float:
    """The least signed margin."""
    return float(signed_margins(X, y, w, b).min())


def _least_margin(X: Matrix, y: Vector, w: Vector, b: Real) -> tuple[float, Floats, float, float]:
    """The functional margin of the plane of `_near_unit`, and what that returns."""
    rows, normal, offset = _plane(X, w, b)
    labels = validate.signs("y", y, (len(rows),))
    normal, offset, length = _near_unit(normal, offset)
    return float((labels * affine(rows, normal, offset)).min()), normal, offset, length


def geometric_margin(X: Matrix, y: Vector, w: Vector, b: Real) -> float:
    """The functional margin divided by ‖w‖. Raises ValueError if w = 0."""
    least, _, _, length = _least_margin(X, y, w, b)
    return least / length


def canonical_scaling(X: Matrix, y: Vector, w: Vector, b: Real) -> Floats:
    """(w, b) divided by the functional margin, as one vector with b last.

    Raises ValueError unless the plane separates the classes.
    """
    least, normal, offset, _ = _least_margin(X, y, w, b)
    if least <= 0:
        raise ValueError(
            "w and b must separate the classes, but the least signed margin is "
            f"{functional_margin(X, y, w, b)}"
        )
    scaled: Floats = np.append(normal, offset) / least
    return scaled


def margin(w: Vector) -> float:
    """2/‖w‖: the width of the margin under canonical scaling. Raises ValueError if w = 0."""
    return origin_distance(w, 2.0)


def hard_objective(w: Vector) -> float:
    """½‖w‖²."""
    normal = validate.vector("w", w)
    return dot(0.5 * normal, normal)


def lagrangian(X: Matrix, y: Vector, w: Vector, b: Real, alpha: Vector) -> float:
    """½‖w‖² − Σαᵢ[yᵢ(w·xᵢ + b) − 1], for alpha ≥ 0."""
    shortfall = 1 - signed_margins(X, y, w, b)
    return dot(_multipliers("alpha", alpha, shortfall.size), shortfall, hard_objective(w))


def weights(X: Matrix, y: Vector, alpha: Vector) -> Floats:
    """Σαᵢyᵢxᵢ: the normal that the multipliers alpha ≥ 0 stand for."""
    rows = validate.matrix("X", X)
    return combination(rows, _coefficients(y, alpha, len(rows)))


def dual_objective(gram: Matrix, y: Vector, alpha: Vector) -> float:
    """Σαᵢ − ½ΣΣαᵢαⱼyᵢyⱼ·gramᵢⱼ, for a symmetric gram and alpha ≥ 0."""
    products = validate.symmetric("gram", gram)
    signed = _coefficients(y, alpha, len(products))
    return dot(signed, np.sign(signed) - 0.5 * affine(products, signed, 0.0))


def complementary_slackness(X: Matrix, y: Vector, w: Vector, b: Real, alpha: Vector) -> Floats:
    """αᵢ[yᵢ(w·xᵢ + b) − 1], for alpha ≥ 0. It is zero at the hard margin's optimum."""
    surplus = signed_margins(X, y, w, b) - 1
    return _multipliers("alpha", alpha, surplus.size) * surplus


def hinge_loss(z: Vector, y: Vector) -> Floats:
    """max(0, 1 − yᵢzᵢ), for decisions z."""
    values = validate.vector("z", z)
    return _hinge(values, validate.signs("y", y, (values.size,)))


def slack(X: Matrix, y: Vector, w: Vector, b: Real) -> Floats:
    """max(0, 1 − yᵢ(w·xᵢ + b)): the least ξᵢ that the soft margin allows."""
    rows, normal, offset = _plane(X, w, b)
    return _hinge(readonly(affine(rows, normal, offset)), validate.signs("y", y, (len(rows),)))


def _penalised(w: Vector, xi: Floats, C: Real) -> float:
    return dot(np.full(xi.size, validate.positive("C", C)), xi, hard_objective(w))


def soft_objective(w: Vector, xi: Vector, C: Real) -> float:
    """½‖w‖² + CΣξᵢ, for xi ≥ 0 and C > 0."""
    return _penalised(w, _multipliers("xi", xi, None), C)


def hinge_objective(X: Matrix, y: Vector, w: Vector, b: Real, C: Real) -> float:
    """½‖w‖² + CΣ max(0, 1 − yᵢ(w·xᵢ + b)), for C > 0."""
    return _penalised(w, slack(X, y, w, b), C)


def decision(cross: Matrix, y: Vector, alpha: Vector, b: Real) -> Floats:
    """Σᵢαᵢyᵢ·crossᵢⱼ + b for each j, where crossᵢⱼ = K(xᵢ, queryⱼ) and alpha ≥ 0."""
    products = validate.matrix("cross", cross)
    return combination(products, _coefficients(y, alpha, len(products)), validate.real("b", b))


def classify(cross: Matrix, y: Vector, alpha: Vector, b: Real) -> Ints:
    """The sign of the decision. A decision of exactly 0 gives −1."""
    return sign(decision(cross, y, alpha, b))
