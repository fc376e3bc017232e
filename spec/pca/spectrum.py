"""The exact eigenvalues of the covariance, and the conditions that stand on them.

A stable eigensolver or SVD gives the exact answer for a matrix that is near in norm. Such a change
moves each eigenvalue, and each residual Σw − λw, by no more than its norm. So one bound serves them
all: the norm of the covariance's own allowance, plus reach times the largest eigenvalue. Nothing
is asked of a component but to be an eigenvector, which leaves signs and rotations free.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from flint import fmpq_mat
from sympy import Expr

from mlcanon.spec.catalogue.conditions import HELD, OPEN, Evidence, Outcome, broken, compare
from mlcanon.spec.catalogue.fitting import query
from mlcanon.spec.evaluation.arithmetic import working_at
from mlcanon.spec.language.domains import rational
from mlcanon.spec.language.nodes import Each
from mlcanon.spec.language.symbols import d, j, m, q
from mlcanon.spec.language.values import Array
from mlcanon.spec.pca.formulas import covariance, mu

# A direction that is free to turn by more radians than this does not fix its projections.
_WIDEST_TURN = 1 / 8

_deviations = Each(query[q, j] - mu[j], q < m, j < d)


def _eigenvalues(evidence: Evidence) -> Array:
    """All d of them, the largest first, as roots of the exact characteristic polynomial."""
    rows, n = rational(evidence.inputs["X"]), evidence.inputs["n"]
    sums = fmpq_mat([[1] * n]) * rows
    matrix = (rows.transpose() * rows - sums.transpose() * sums / n) / (n - 1)
    with working_at(96):
        roots = matrix.charpoly().numer().complex_roots()
    return np.sort([float(root.real) for root, count in roots for _ in range(count)])[::-1]


def _lengths(rows: Array) -> Array:
    return np.asarray(np.hypot.reduce(rows, axis=-1, initial=0))


def error_bounds(evidence: Evidence) -> Iterator[float]:
    """Growing lower bounds of how far the covariance may be off in norm; the last is exact."""
    precision, allowances = evidence.precision, evidence.expect(covariance.value).allowances()
    own = (precision.reach + precision.tolerance) * evidence.once(_eigenvalues)[0]
    return (float(own + _lengths(allowance.ravel())) for allowance in allowances)


def _within(evidence: Evidence, errors: Array, otherwise: Callable[[], Outcome]) -> Outcome:
    largest = evidence.once(_eigenvalues)[0]
    for bound in error_bounds(evidence):
        if (errors <= bound).all():
            outcome = OPEN if bound >= largest > 0 else HELD
            break
    else:
        outcome = otherwise()
    return outcome.measured(lambda: (errors, max(error_bounds(evidence))))


@dataclass(frozen=True)
class Spectrum:
    """The conditions on the leading eigenvalues, or by mistake on the least."""

    ascending: bool = False

    def _places(self, evidence: Evidence) -> list[int]:
        places = range(evidence.inputs["d"])
        return [*(reversed(places) if self.ascending else places)][: evidence.inputs["dimensions"]]

    def exact_variances(self, evidence: Evidence) -> Array:
        return evidence.once(_eigenvalues)[self._places(evidence)]

    def variances(self, evidence: Evidence) -> Outcome:
        got, wanted = evidence.answer["variances"], self.exact_variances(evidence)
        return _within(evidence, np.abs(got - wanted), lambda: broken(got, wanted))

    def singular_values(self, evidence: Evidence) -> Outcome:
        """They are judged by their squares, which is all that an eigensolver knows of them."""
        got, wanted = evidence.answer["singular_values"], self.exact_variances(evidence)
        divisor = evidence.inputs["n"] - 1
        errors = np.abs(got * (np.abs(got) / divisor) - wanted)
        return _within(evidence, errors, lambda: broken(got, np.sqrt(wanted) * math.sqrt(divisor)))

    def an_answer(self, evidence: Evidence) -> Array:
        vectors = np.linalg.eigh(evidence.expect(covariance.value).value)[1].T[::-1]
        return np.asarray(vectors[self._places(evidence)])

    def eigenvectors(self, evidence: Evidence) -> Outcome:
        got, matrix = evidence.answer["components"], evidence.expect(covariance.value).value
        residuals = _lengths(got @ matrix - self.exact_variances(evidence)[:, None] * got)
        note = "One right answer is shown: signs, and rotations among equal eigenvalues, are free."
        return _within(evidence, residuals, lambda: broken(got, self.an_answer(evidence), note))

    def turns(self, evidence: Evidence) -> Array:
        """How far each component may turn: without limit unless its eigenvalue stands apart."""
        values, places = evidence.once(_eigenvalues), self._places(evidence)
        gaps = [np.abs(np.delete(values, at) - values[at]).min(initial=np.inf) for at in places]
        *_, bound = error_bounds(evidence)
        precision = evidence.precision
        turns = 2 * bound / np.array(gaps) + precision.reach * values.size + precision.tolerance
        return np.where(turns < _WIDEST_TURN, turns, np.inf)

    def projections(self, evidence: Evidence) -> tuple[Array, Array]:
        """Those along one right set of components, and their allowance."""
        deviations = evidence.expect(_deviations)
        rounding = _lengths(deviations.allowance) + _projection_floor(evidence)
        allowance = np.outer(_lengths(deviations.value), self.turns(evidence)) + rounding[:, None]
        return deviations.value @ self.an_answer(evidence).T, allowance

    def projections_alone(self, evidence: Evidence) -> Outcome:
        """An eigenvalue that stands apart fixes its column up to sign. The others are open."""
        got, fixed = evidence.answer["projections"], np.isfinite(self.turns(evidence))
        expected, allowance = self.projections(evidence)
        expected *= np.where((expected * got).sum(axis=0) < 0, -1, 1)
        if not (np.abs(got - expected) <= allowance)[:, fixed].all():
            return broken(got, np.where(fixed, expected, got), "The sign of each column is free.")
        return HELD if fixed.all() else OPEN


def orthonormal(evidence: Evidence) -> Outcome:
    got, precision = evidence.answer["components"], evidence.precision
    products, identity = got @ got.T, np.eye(len(got))
    # An eigensolver's loss of orthogonality grows with the order of the matrix.
    allowance = precision.reach * (1 + got.shape[1]) + precision.tolerance
    errors, outcome = np.abs(products - identity), HELD
    if not (errors <= allowance).all():
        outcome = broken(products, identity, "The values are the components' dot products.")
    return outcome.measured(lambda: (errors, allowance))


def _projection_floor(evidence: Evidence) -> float:
    """An SVD gives the rows' projections as US, which errs in proportion to the largest of S."""
    largest = math.sqrt(evidence.once(_eigenvalues)[0]) * math.sqrt(evidence.inputs["n"] - 1)
    return evidence.precision.reach * largest


def projections_follow(evidence: Evidence, value: Expr) -> Outcome:
    got, tolerance = evidence.answer["projections"], evidence.precision.tolerance
    return compare(got, evidence.expect(value), tolerance, _projection_floor(evidence))
