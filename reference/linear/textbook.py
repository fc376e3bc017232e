"""Least squares by a QR factorisation, and ridge regression as least squares with more rows."""

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats

# A column is dependent if the others explain all but this share of it, as rounding would leave.
DEPENDENT = 1e-13


@kernel
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def gram_schmidt(columns: Floats, R: Floats) -> None:
    """Modified Gram–Schmidt: the columns become Q's. A dependent one leaves a row of zeros in R."""
    lengths = [dot(column, column) ** 0.5 for column in columns]
    for k in range(len(R)):
        q = columns[k]
        length = dot(q, q) ** 0.5
        if length <= DEPENDENT * lengths[k]:
            continue
        R[k, k] = length
        for i in range(len(q)):
            q[i] /= length
        for j in range(k + 1, len(columns)):
            R[k, j] = dot(q, columns[j])
            for i in range(len(q)):
                columns[j, i] -= R[k, j] * q[i]


def least_squares(A: Floats, b: Floats) -> Floats:
    """A β with the least ‖Aβ − b‖, from Rβ = Qᵀb. A dependent column gets 0."""
    d = A.shape[1]
    R, beta = np.zeros((d, d + 1)), np.zeros(d)
    gram_schmidt(np.column_stack([A, b]).T.copy(), R)  # the last column of R becomes Qᵀb
    for k in reversed(range(d)):
        if R[k, k] > 0:
            beta[k] = (R[k, d] - R[k, :d] @ beta) / R[k, k]
    return beta


def design(X: Floats, origin: Floats) -> Floats:
    """[1, X − origin]. With a row of the data for the origin, no offset is left to cancel."""
    return np.column_stack([np.ones(len(X)), X - origin])


def ridge(X: Floats, y: Floats, l2: float, weights: Floats, ones: int) -> tuple[Floats, Floats]:
    """An origin, and the β for `design` with the least Σ weight·(z − y)² + l2·‖coef‖²."""
    origin, roots, d = ones * X[weights.argmax()], np.sqrt(weights), X.shape[1]
    A = np.vstack([roots[:, None] * design(X, origin), np.sqrt(l2) * np.eye(d + 1)[1:]])
    A[:, 0] *= ones  # without an intercept, its column is 0 and so is dependent
    return origin, least_squares(A, np.append(roots * y, np.zeros(d)))


def fit(X: Floats, y: Floats, query: Floats, sample_weight: Floats) -> dict[str, object]:
    origin, beta = ridge(X, y, 0.0, sample_weight, ones=1)
    return {
        "coef": beta[1:],
        "intercept": beta[0] - origin @ beta[1:],
        "predictions": design(query, origin) @ beta,
    }


def fit_ridge(
    X: Floats, y: Floats, l2: float, query: Floats, sample_weight: Floats, fit_intercept: int
) -> dict[str, object]:
    def left_out(i: int) -> float:
        """By a new fit. The shortcut y − residual/(1 − leverage) cancels at a leverage near 1."""
        origin, beta = ridge(X, y, l2, sample_weight * (np.arange(len(y)) != i), fit_intercept)
        return float(beta[0] + (X[i] - origin) @ beta[1:])

    origin, beta = ridge(X, y, l2, sample_weight, fit_intercept)
    return {
        "coef": beta[1:],
        "intercept": beta[0] - origin @ beta[1:],
        "predictions": design(query, origin) @ beta,
        "leave_one_out": [left_out(i) for i in range(len(y))],
    }
