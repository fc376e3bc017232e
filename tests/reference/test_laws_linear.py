"""The laws of least squares, as properties of the reference."""

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from mlcanon.reference import linear
from mlcanon.spec.catalogue.fitting import sample_weight
from mlcanon.spec.catalogue.penalties import l1, l2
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


@given(inputs(X, y, sample_weight, l1, l2, beta), st.sampled_from([1, 2.0**-6]))
def test_subgradient_is_optimal(values, distance):
    X, y, weights, l1, l2, away = values
    model = linear.fit_elastic_net(X, y, l1, l2, weights)
    g = X.T @ (weights * (model.predictions(X) - y)) + l2 * model.coef
    assert_at_most(abs(g), l1, iterative=True)
    assert_equal(g * model.coef, -l1 * abs(model.coef), iterative=True)

    def objective(coef, intercept):
        losses = weights @ (linear.predict(X, coef, intercept) - y) ** 2 / 2
        return losses + l1 * abs(coef).sum() + l2 * coef @ coef / 2

    rival = objective(model.coef + distance * away, model.intercept + distance * away[0])
    assert_at_most(objective(model.coef, model.intercept), rival, iterative=True)


@given(inputs(X, y, sample_weight))
def test_lasso_threshold(values):
    X, y, weights = values
    threshold = abs(X.T @ (weights * (y - np.average(y, weights=weights)))).max()
    assume(threshold > 1e-3)
    below, above = (
        linear.fit_elastic_net(X, y, threshold * share, 0, weights) for share in (0.999, 1.001)
    )
    assert below.coef.any()
    assert not above.coef.any()


@given(inputs(X, y, sample_weight, l2), st.booleans())
def test_leave_one_out(values, fit_intercept):
    X, y, weights, l2 = values
    refitted = [
        linear.fit_ridge(X, y, l2, weights * others, fit_intercept).predictions(X)[row]
        for row, others in enumerate(1 - np.eye(len(y)))
    ]
    shortcut = linear.fit_ridge(X, y, l2, weights, fit_intercept, leave_one_out=True).leave_one_out
    A = np.column_stack([np.ones(len(y)), X])
    assert_equal(shortcut, refitted, y, inverted=A.T * weights @ A + l2 * np.eye(len(A.T)))
