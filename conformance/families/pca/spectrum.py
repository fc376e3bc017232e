"""The covariance's eigenvalues and eigenvectors, and how far rounding may move it, in norm.

A small table's eigenvalues are exact. A large one's come from LAPACK, which errs by a few units of
the largest, where the drift is thousands.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq_mat

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.conditions.minimum.rational import exact, remembered
from mlcanon.conformance.conditions.summaries import is_long
from mlcanon.conformance.families.moments import Groups
from mlcanon.spec.evaluation.arithmetic import Undecided, working_at
from mlcanon.spec.language.values import Array
from mlcanon.spec.pca.formulas import covariance


def lengths(rows: Array) -> Array:
    return np.asarray(np.hypot.reduce(rows, axis=-1, initial=0))


def all_rows(evidence: Evidence) -> Groups:
    rows = evidence.inputs["n"]
    return Groups(evidence, np.broadcast_to(0, rows), 1, np.broadcast_to(1.0, rows))


@remembered
def _roots(X: Array) -> Array:
    """Of the exact characteristic polynomial."""
    rows, n = exact(X), len(X)
    sums = fmpq_mat([[1] * n]) * rows
    matrix = (rows.transpose() * rows - sums.transpose() * sums / n) / (n - 1)
    with working_at(96):
        roots: list[Any] = matrix.charpoly().numer().complex_roots()
    return np.sort([float(root.real) for root, count in roots for _ in range(count)])[::-1]


def _decomposed(evidence: Evidence) -> tuple[Array, Array]:
    """From the smaller side, so a wide table has only as many vectors as rows."""
    X, rows = evidence.inputs["X"], all_rows(evidence)
    n, d = X.shape
    matrix = X - rows.means()[0] if n < d else rows.scatter()[0]
    if not np.isfinite(matrix).all():
        raise Undecided("the scatter overflows")
    if n < d:
        _, roots, vectors = np.linalg.svd(matrix, full_matrices=False)
        return np.pad(roots**2 / (n - 1), (0, d - n)), vectors
    values, vectors = np.linalg.eigh(matrix)
    return np.maximum(values[::-1], 0) / (n - 1), vectors.T[::-1]


@dataclass(frozen=True)
class Spectrum:
    """Values and vectors come with the largest first."""

    evidence: Evidence

    @property
    def is_exact(self) -> bool:
        return not is_long(self.evidence)

    def _in_floats(self) -> tuple[Array, Array]:
        return self.evidence.for_case(lambda: _decomposed(self.evidence), "spectrum")

    def values(self) -> Array:
        return _roots(self.evidence.inputs["X"]) if self.is_exact else self._in_floats()[0]

    def vectors(self, places: list[int]) -> Array:
        """Zeros stand for those of a wide table's null space, which is not worked out."""
        if self.is_exact:
            matrix = self.evidence.expect(covariance.value).value
            return np.asarray(np.linalg.eigh(matrix)[1].T[::-1][places])
        vectors = self._in_floats()[1]
        return vectors.take(places, axis=0, mode="clip") * np.less(places, len(vectors))[:, None]

    def times(self, rows: Array) -> Array:
        """Σw for each row w."""
        values, vectors = self._in_floats()
        return np.asarray((rows @ vectors.T * values[: len(vectors)]) @ vectors)

    def drift(self) -> float:
        """The norm of the covariance's allowance, or for a large table a bound on it."""
        evidence = self.evidence
        if self.is_exact:
            return float(lengths(evidence.expect(covariance.value).allowance.ravel()))
        slip = lengths(all_rows(evidence).means()[1][0]) / np.sqrt(1 - 1 / evidence.inputs["n"])
        return float(slip * (2 * np.sqrt(self.values().sum()) + slip))
