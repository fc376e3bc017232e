"""The exact least-squares fit, and how far rounding can move it.

Let A = √weights·[1, X], with one more row for each penalty. A stable solver gives the exact answer
for columns that have each moved by `reach` of their length. To first order, a form c·θ moves by

    reach·(√(cᵀG⁺c)·(‖y‖ + Σ‖Aⱼ‖|θⱼ|) + ‖residuals‖·Σ‖Aⱼ‖|G⁺c|ⱼ),  where G = AᵀA.

That covers the errors of QR and SVD in elements that are exactly 0, and is the same in any units.
A solver may also form the pseudo-inverse, so the terms of θ = A⁺y count as rounded too.
"""

import numpy as np
from flint import fmpq_mat

from mlcanon.conformance.conditions.evidence import Evidence, Outcome
from mlcanon.conformance.conditions.minimum.design import Design
from mlcanon.conformance.conditions.minimum.minimisers import Minimisers
from mlcanon.conformance.conditions.minimum.rational import exact, rounded, selection
from mlcanon.spec.catalogue.penalised import Penalised
from mlcanon.spec.evaluation.tolerance import IMPRECISE
from mlcanon.spec.language.values import Array


class LeastSquares(Minimisers):
    def __init__(self, design: Design) -> None:
        rows, y, weights = design.with_penalty_rows()
        size, roots = rows.shape[1], np.sqrt(weights)
        A, targets = exact(rows), exact(y)
        factors = exact(np.repeat(weights, size)).entries()
        products = [a * weight for a, weight in zip(A.entries(), factors, strict=True)]
        weighted = fmpq_mat(len(rows), size, products).transpose()
        gram, lengths = weighted * A, np.hypot.reduce(rows * roots[:, None], axis=0, initial=0.0)

        basis, self.null = design.independent(np.flatnonzero(design.movable).tolist())
        pick = selection(basis, size)
        inverse = pick * (pick.transpose() * gram * pick).inv() * pick.transpose()
        self.design, self.point, self.signs = design, inverse * weighted * targets, np.zeros(size)
        self.sizes = np.abs(rounded(self.point))[:, 0]
        if len(basis) < size:  # G⁺ is the pseudo-inverse when every column has length about 1
            units = exact(np.diag(np.ldexp(1.0, -np.frexp(lengths)[1])))
            span = units * units * gram * pick
            inverse = span * (span.transpose() * gram * span).inv() * span.transpose()
            self.sizes = np.maximum(self.sizes, np.abs(rounded(inverse * weighted * targets))[:, 0])

        self._inverse, self._lengths, self._roots = inverse, lengths, roots
        self._gains = inverse * A.transpose()  # its columns say how each target moves θ
        influence, residuals = np.abs(rounded(self._gains)), rounded(A * self.point - targets)[:, 0]
        self._terms = influence @ (weights * np.abs(y))  # for each parameter, those of A⁺y
        self._target_length = np.hypot.reduce(roots * y, initial=0.0)
        self._residual_length = np.hypot.reduce(roots * residuals, initial=0.0)
        self._condition = lengths @ np.hypot.reduce(influence * roots, axis=1)

    def _rounding(self, forms: fmpq_mat, sizes: Array, reach: float) -> Array:
        """For the minimiser's sizes, and for these. Infinite where rounding can change the rank."""
        if reach * self._condition > 0.5:
            return np.full((2, forms.nrows()), np.inf)
        spread = np.hypot.reduce(rounded(forms * self._gains) * self._roots, axis=1, initial=0.0)
        turn = np.abs(rounded(forms * self._inverse)) @ self._lengths
        lengths = [[self._lengths @ self.sizes], [self._lengths @ sizes]]
        first = spread * (self._target_length + np.array(lengths))
        first += turn * self._residual_length
        first += np.abs(rounded(forms)) @ self._terms
        return np.asarray(reach * first / (1 - reach * self._condition))

    def _scale(self, evidence: Evidence, forms: fmpq_mat) -> Array:
        """What a tolerance refers to: a form's value if each feature's range moved y fully."""
        rows, ones = self.design.rows, self.design.rows[0, 0]
        ranges = np.ptp(rows, axis=0) if ones else np.abs(rows).max(axis=0)
        terms = ranges * self.sizes
        level = max(np.abs(self.design.y - evidence.offsets.get("y", 0)).max(), terms.max())
        # About the first row, so that an offset in the features does not count.
        shift = np.eye(len(ranges))
        shift[0, 1:] = -ones * rows[0, 1:]
        per_unit = np.divide(1, ranges, out=np.zeros(len(ranges)), where=ranges > 0)
        per_unit[0] = 1
        return np.asarray(level * (np.abs(rounded(forms * exact(shift))) @ per_unit))

    def allowance(self, evidence: Evidence, forms: fmpq_mat, sizes: Array, excuse: float) -> Array:
        precision = evidence.precision
        rounding, own = self._rounding(forms, sizes, precision.reach)
        if self.unique and not precision.tolerance:
            return np.asarray(rounding)
        scale = self._scale(evidence, forms)
        return np.asarray(np.fmin(own, rounding + excuse * scale) + precision.tolerance * scale)

    def is_stationary(self, evidence: Evidence, model: Penalised) -> Outcome:
        """The gradient is the Hessian times θ's error, so it is judged by that error on the rows.

        There, errors that are each allowed in an ill-conditioned fit must cancel.
        """
        rows = self.design.with_penalty_rows()[0]
        fitted = rounded(exact(rows) * exact(self.design.returned(evidence.answer, model)))[:, 0]
        return self.extend(evidence, model, rows, fitted, IMPRECISE[evidence.precision.dtype])
