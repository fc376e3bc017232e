"""The laws of least squares, as properties of the reference."""

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from mlcanon.reference import linear
from mlcanon.spec.linear.formulas import X, beta, y
from support.laws import assert_at_most, assert_equal, inputs


@given(inputs(X, y, beta))
def test_gradient_is_derivative(values):
    """A central difference of a quadratic is exact, at any step."""
    X, y, beta = values
    ahead, behind = (
        np.array([linear.cost(X, y, beta + sign * step) for step in np.eye(len(beta))])
        for sign in (1, -1)
    )
    assert_equal(linear.gradient(X, y, beta), (ahead - behind) / 2, ahead, behind)


@given(inputs(X, y))
def test_normal_equation_is_stationary(values):
    X, y = values
    assume(np.linalg.cond(X) < 1e12)
    best = linear.normal_equation(X, y)
    assert_equal(linear.gradient(X, y, best), 0, abs(X.T) @ (abs(X) @ abs(best) + abs(y)))


@given(inputs(X, y, beta), st.floats(0.05, 1.95))
def test_descent_converges(values, share):
    X, y, beta = values
    assume(np.linalg.cond(X) < 1e6)
    eigenvalues = np.linalg.svd(X, compute_uv=False) ** 2 / len(X)
    best, rate = linear.normal_equation(X, y), share / eigenvalues[0]
    factor, first = np.abs(1 - rate * eigenvalues).max(), np.linalg.norm(beta - best)
    assert factor < 1
    for steps in range(1, 21):
        beta = linear.descent_step(X, y, beta, rate)
        assert_at_most(np.linalg.norm(beta - best), factor**steps * first, best, first)
