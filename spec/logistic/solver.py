"""Whether the objective has a minimum, decided exactly, and where, by Newton's method."""

from dataclasses import dataclass

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from mlcanon.spec.evaluation.arithmetic import Undecided, working_at
from mlcanon.spec.language.values import Array
from mlcanon.spec.linear.exact import dependence, exact, remembered, rounded, selection
from mlcanon.spec.linear.minimisers import Minimisers

_BITS, _MOST_STEPS, _MOST_HALVINGS = 320, 400, 80
# Newton's method ends with a step that moves no score by more than this, and leaves its square.
_LAST_CHANGE = 2.0**-50


@remembered
def classes_overlap(rows: Array, y: Array) -> bool:
    """Whether no plane has every row on its own side or on the plane, and some row off it.

    By Stiemke's theorem that is so just when Σλᵢ·signᵢ·rowᵢ = 0 for some λ ≥ 1. This is the first
    phase of the simplex method for λ − 1, in rationals, with Bland's rule against cycling.
    """
    table = []
    for equation in exact((rows * (2 * y - 1)[:, None]).T).tolist():
        right = -sum(equation, fmpq())
        table.append([-value if right < 0 else value for value in (*equation, right)])
    count = len(rows)
    basis = [count + a for a in range(len(table))]  # at first, one artificial variable for each
    while True:
        unmet = [row for row, variable in zip(table, basis, strict=True) if variable >= count]
        if not any(row[-1] for row in unmet):
            return True
        useful = (a for a in range(count) if sum((row[a] for row in unmet), fmpq()) > 0)
        if (entering := next(useful, None)) is None:
            return False
        limits = [a for a, row in enumerate(table) if row[entering] > 0]
        leaving = min(limits, key=lambda a: (table[a][-1] / table[a][entering], basis[a]))
        pivot = [value / table[leaving][entering] for value in table[leaving]]
        table = [[a - row[entering] * b for a, b in zip(row, pivot, strict=True)] for row in table]
        table[leaving], basis[leaving] = pivot, entering


@dataclass(frozen=True)
class Optimum:
    minimisers: Minimisers
    inverse: fmpq_mat
    """The Hessian's inverse on independent columns, and 0 on the others."""
    misfits: Array
    """|σ(z) − y| for each row."""


def _rational(matrix: arb_mat) -> fmpq_mat:
    parts = (value.mid().man_exp() for value in matrix.entries())
    entries = [fmpq(mantissa) * fmpq(2) ** int(exponent) for mantissa, exponent in parts]
    return fmpq_mat(matrix.nrows(), matrix.ncols(), entries)


def _newton(
    signed: arb_mat, weights: list[arb], penalty: arb_mat
) -> tuple[arb_mat, arb_mat, list[arb]]:
    """The minimiser, the Hessian and the misfits, for rows that carry their classes' signs."""
    size, rows, transposed = signed.ncols(), signed.tolist(), signed.transpose()

    def slopes(theta: arb_mat) -> tuple[arb_mat, list[arb]]:
        misfits = [1 / (1 + margin.mid().exp()) for margin in (signed * theta).entries()]
        pulls = arb_mat(len(rows), 1, [w * r for w, r in zip(weights, misfits, strict=True)])
        return (penalty * theta - transposed * pulls).mid(), misfits

    theta = arb_mat(size, 1)
    gradient, misfits = slopes(theta)
    for _ in range(_MOST_STEPS):
        curvatures = [w * r * (1 - r) for w, r in zip(weights, misfits, strict=True)]
        bent = arb_mat([[h * a for a in row] for h, row in zip(curvatures, rows, strict=True)])
        hessian = (transposed * bent + penalty).mid()
        step = hessian.solve(-gradient, algorithm="approx", nonstop=True).mid()
        change = max(abs(float(value)) for value in (signed * step).entries())
        if change <= _LAST_CHANGE:
            return (theta + step).mid(), hessian, misfits
        # Where every row is in a tail, the parabola's minimum is absurdly far off.
        trust = 16 + max(abs(float(value)) for value in (signed * theta).entries())
        if change > trust:
            step, change = step * (trust / change), trust
        # A step descends if the slope at its end does, or if it changes no curvature by much.
        for halvings in range(_MOST_HALVINGS):
            gradient, misfits = slopes((theta + step).mid())
            if change <= 2**halvings / 2 or (gradient.transpose() * step)[0, 0] <= 0:
                break
            step = step / 2
        theta = (theta + step).mid()
    raise Undecided("Newton's method has not converged")


@remembered
def solve(rows: Array, y: Array, weights: Array, penalties: Array) -> Optimum:
    """For rows that all have weight, with the intercept's column first."""
    size = rows.shape[1]
    basis, null = list(range(size)), fmpq_mat(size, 0)
    if not penalties.any():
        if not classes_overlap(rows, y):
            raise Undecided("there is no minimum")
        basis, _, null = dependence(exact(rows))
    signed = (rows * (2 * y - 1)[:, None])[:, basis]
    with working_at(_BITS):
        penalty = arb_mat(np.diag(penalties[basis]).tolist())
        theta, hessian, misfits = _newton(
            arb_mat(signed.tolist()), [*map(arb, weights.tolist())], penalty
        )
        identity = arb_mat(np.eye(len(basis)).tolist())
        inverse = hessian.solve(identity, algorithm="approx", nonstop=True)
        if not all(value.is_finite() for value in (*theta.entries(), *inverse.entries())):
            raise Undecided("the Hessian is singular at this precision")
        pick = selection(basis, size)
        point, whole = pick * _rational(theta), pick * _rational(inverse) * pick.transpose()
    minimisers = Minimisers(point, null, np.abs(rounded(point))[:, 0])
    return Optimum(minimisers, whole, np.array([*map(float, misfits)]))
