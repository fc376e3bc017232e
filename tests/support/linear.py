"""Sound least-squares solvers in plain numpy, each with its own choice among the minimisers.

They factorise with scipy, since numpy's routines would compute in float64.
"""

import numpy as np
from scipy.linalg import qr, solve_triangular, svd


def _weights(X, sample_weight):
    return np.ones(len(X), X.dtype) if sample_weight is None else sample_weight.astype(X.dtype)


def _answer(theta, query):
    return {"coef": theta[1:], "intercept": theta[0], "predictions": theta[0] + query @ theta[1:]}


def _cutoff(X):
    return 16 * np.finfo(X.dtype).eps


def by_pinv(X, y, query, sample_weight=None):
    """The shortest minimiser. It is sound on ordinary inputs only."""
    roots = np.sqrt(_weights(X, sample_weight))
    A = np.column_stack([np.ones(len(X), X.dtype), X]) * roots[:, None]
    return _answer(np.linalg.pinv(A, _cutoff(X)) @ (roots * y), query)


def standardised(X, weights):
    """The weighted, centred columns at length 1, with their centre and their lengths."""
    first = X[weights.argmax()]
    centre = first + np.average(X - first, axis=0, weights=weights)
    A = (X - centre) * np.sqrt(weights)[:, None]
    lengths = np.hypot.reduce(A, axis=0, initial=0)
    lengths[lengths == 0] = 1
    return A / lengths, centre, lengths


def by_svd(X, y, query, sample_weight=None, wander=0):
    """With `wander`, it adds that much of a null vector."""
    weights = _weights(X, sample_weight)
    A, centre, lengths = standardised(X, weights)
    ones = np.sqrt(weights / weights.sum())
    U, s, V = svd(np.column_stack([ones, A]), full_matrices=len(X) <= X.shape[1])
    rank = int((s > _cutoff(X) * s[0]).sum())
    u = V[:rank].T @ (U[:, :rank].T @ (np.sqrt(weights) * y) / s[:rank])
    u = u + wander * np.abs(u).max() * V[rank:].sum(axis=0)
    coef = u[1:] / lengths
    return _answer(np.append(u[0] / np.sqrt(weights.sum()) - centre @ coef, coef), query)


def by_qr(X, y, query, sample_weight=None):
    """A column that adds nothing to those before it gets 0, as in R's lm."""
    weights = _weights(X, sample_weight)
    A, centre, lengths = standardised(X, weights)
    A, kept = np.column_stack([np.sqrt(weights), A]), [0]
    if len(X) > 72 and np.linalg.matrix_rank(A, 1e-3) == A.shape[1]:
        kept = list(range(A.shape[1]))
    for j in range(len(kept), A.shape[1]):
        scaled = A[:, [*kept, j]] / np.append(np.linalg.norm(A[:, kept], axis=0), 1)
        if np.linalg.matrix_rank(scaled, _cutoff(X)) > len(kept):
            kept.append(j)
    u = np.zeros(A.shape[1], X.dtype)
    u[kept] = normal_equation(A[:, kept], np.sqrt(weights) * y)
    coef = u[1:] / lengths
    return _answer(np.append(u[0] - centre @ coef, coef), query)


def normal_equation(X, y):
    Q, R = qr(X, mode="economic")
    return solve_triangular(R, Q.T @ y)


FORMULAS = {
    "linear.predict": lambda X, coef, intercept: X @ coef + X.dtype.type(intercept),
    "linear.cost": lambda X, y, beta: np.mean((X @ beta - y) ** 2) / 2,
    "linear.gradient": lambda X, y, beta: X.T @ (X @ beta - y) / len(y),
    "linear.descent_step": lambda X, y, beta, rate: beta - rate * X.T @ (X @ beta - y) / len(y),
    "linear.normal_equation": normal_equation,
}
