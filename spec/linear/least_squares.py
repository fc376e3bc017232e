"""The exact least-squares fit, and how far rounding can move it.

With A = √weights·[1, X], a stable solver gives the exact answer for data whose columns have each
moved by `reach` of their length. So, to first order, a form c·θ moves by at most

    reach·(√(cᵀG⁺c)·(‖y‖ + Σ‖Aⱼ‖|θⱼ|) + ‖residuals‖·Σ‖Aⱼ‖|G⁺c|ⱼ),  where G = AᵀA.

That covers the errors of QR and SVD in elements that are exactly 0, and is the same in any units.
A solver may also form the pseudo-inverse, so the terms of θ = A⁺y count as rounded too.
"""

from dataclasses import dataclass

import numpy as np
from flint import fmpq_mat

from mlcanon.spec.language.values import Array
from mlcanon.spec.linear.exact import dependence, exact, remembered, rounded, selection
from mlcanon.spec.linear.minimisers import Minimisers


@dataclass(frozen=True)
class Solution:
    minimisers: Minimisers
    lengths: Array
    """Of A's columns."""
    gains: fmpq_mat
    """G⁺Aᵀ/√weights, whose columns say how each target moves θ."""
    inverse: fmpq_mat
    """G⁺, the pseudo-inverse when every column has length about 1."""
    roots: Array
    terms: Array
    """For each parameter, the size of its terms in A⁺y."""
    target_length: float
    residual_length: float
    condition: float

    def rounding(self, forms: fmpq_mat, sizes: Array, reach: float) -> Array:
        """Infinite where rounding can change the rank."""
        if reach * self.condition > 0.5:
            return np.full(forms.nrows(), np.inf)
        spread = np.hypot.reduce(rounded(forms * self.gains) * self.roots, axis=1, initial=0.0)
        turn = np.abs(rounded(forms * self.inverse)) @ self.lengths
        first = spread * (self.target_length + self.lengths @ sizes) + turn * self.residual_length
        first += np.abs(rounded(forms)) @ self.terms
        return np.asarray(reach * first / (1 - reach * self.condition))


@remembered
def solve(rows: Array, y: Array, weights: Array) -> Solution:
    """For rows that all have weight, with the intercept's column among theirs."""
    size, roots = rows.shape[1], np.sqrt(weights)
    A, targets = exact(rows), exact(y)
    factors = exact(np.repeat(weights, size)).entries()
    products = [a * weight for a, weight in zip(A.entries(), factors, strict=True)]
    weighted = fmpq_mat(len(rows), size, products).transpose()
    gram, lengths = weighted * A, np.hypot.reduce(rows * roots[:, None], axis=0, initial=0.0)

    basis, _, null = dependence(A)
    pick = selection(basis, size)
    inverse = pick * (pick.transpose() * gram * pick).inv() * pick.transpose()
    point = inverse * weighted * targets
    sizes = np.abs(rounded(point))[:, 0]
    if null.ncols():
        units = exact(np.diag(np.ldexp(1.0, -np.frexp(lengths)[1])))
        span = units * units * gram * pick
        inverse = span * (span.transpose() * gram * span).inv() * span.transpose()
        sizes = np.maximum(sizes, np.abs(rounded(inverse * weighted * targets))[:, 0])

    gains = inverse * A.transpose()
    influence = np.abs(rounded(gains))
    return Solution(
        Minimisers(point, null, sizes),
        lengths,
        gains,
        inverse,
        roots,
        influence @ (weights * np.abs(y)),
        float(np.hypot.reduce(roots * y, initial=0.0)),
        float(np.hypot.reduce(roots * rounded(A * point - targets)[:, 0], initial=0.0)),
        float(lengths @ np.hypot.reduce(influence * roots, axis=1)),
    )
