"""The SVM laws, as properties of the reference's formulas and fits."""

import numpy as np
from hypothesis import assume, given
from numpy.linalg import norm

from mlcanon.reference import kernel, svm
from mlcanon.spec import entries
from mlcanon.spec.language.domains import both_signs, nonnegative, positive
from mlcanon.spec.language.symbols import d, n
from mlcanon.spec.language.variables import Scalar, Vector
from mlcanon.spec.svm.formulas import C, X, alpha, b, normal, w, xi
from support.laws import assert_at_most, assert_equal, inputs
from support.strategies import cases

y = Vector("y", n, domain=both_signs)
point, other, factor = Vector("x", d), Vector("z", d), Scalar("t", domain=positive)
separated = cases(entries["svm.canonical_scaling"]).map(lambda v: [v[name] for name in "Xywb"])
separable = cases(entries["svm.fit_hard"]).map(lambda v: (v["X"], v["y"]))


def onto(x, w, b):
    """The foot of the perpendicular from x, or from each of its rows, to the plane."""
    return x - np.multiply.outer(x @ w + b, w) / (w @ w)


def balance(alpha, y):
    """Scale the heavier class's multipliers down until Σαy = 0."""
    sides = {sign: alpha[y == sign].sum() for sign in (-1, 1)}
    return alpha * np.array([min(sides.values()) / (sides[sign] or 1) for sign in y])


def dual(X, y, alpha):
    return svm.dual_objective(kernel.linear(X, X), y, alpha)


def dual_terms(X, alpha):
    return (alpha @ norm(X, axis=1)) ** 2


@given(inputs(normal, b, point, other))
def test_margin_is_plane_gap(values):
    w, b, x, z = values
    upper = onto(x, w, b - 1)
    assert_equal(norm(upper - onto(upper, w, b + 1)), svm.margin(w), x, upper)
    assert_at_most(svm.margin(w), norm(upper - onto(z, w, b + 1)), x, z, upper)


@given(inputs(X, normal, b, point))
def test_distance_is_least(values):
    X, w, b, z = values
    distance = svm.distance(X, w, b)
    assert_equal(distance, norm(X - onto(X, w, b), axis=1), X)
    assert_at_most(distance, norm(X - onto(z, w, b), axis=1), X)
    assert_equal(svm.origin_distance(w, b), norm(onto(0 * z, w, b)))


@given(separated)
def test_signed_distance(values):
    X, y, w, b = values
    assume(w.any())
    assert_equal(svm.distance(X, w, b), svm.signed_margins(X, y, w, b) / norm(w))


@given(inputs(X, y, normal, b, factor))
def test_scale_invariance(values):
    X, y, w, b, t = values
    scaled = svm.geometric_margin(X, y, t * w, t * b)
    assert_equal(scaled, svm.geometric_margin(X, y, w, b), X, b / norm(w))


@given(separated)
def test_canonical_margin(values):
    X, y, w, b = values
    assume(w.any())
    *w, b = svm.canonical_scaling(X, y, w, b)
    assert_equal(svm.functional_margin(X, y, w, b), 1, X * w, b)
    assert_equal(svm.geometric_margin(X, y, w, b), 1 / norm(w), X, b / norm(w))


@given(separable, inputs(Vector("z", 64)))
def test_same_optimum(data, nudges):
    X, y = data
    model = svm.fit_hard(X, y)
    # A rival: a normal that is near enough to separate the data, with its best offset.
    step = np.resize(nudges[0], len(model.w))
    step = step / max(1, np.ptp(X @ step))
    heights = X @ (model.w + step)
    offset = -(heights[y > 0].min() + heights[y < 0].max()) / 2
    *rival, _ = svm.canonical_scaling(X, y, model.w + step, offset)
    assert_at_most(svm.margin(rival), svm.margin(model.w), iterative=True)
    assert_at_most(model.w @ model.w, np.dot(rival, rival), iterative=True)
    assert_at_most(svm.hard_objective(model.w), svm.hard_objective(rival), iterative=True)


@given(inputs(X, y, w, b, alpha))
def test_stationarity(values):
    X, y, w, b, alpha = values
    # A central difference of a quadratic is its derivative, whatever the step.
    steps = np.eye(len(w) + 1)
    up, down = (
        np.array([svm.lagrangian(X, y, w + s[:-1], b + s[-1], alpha) for s in sign * steps])
        for sign in (1, -1)
    )
    gradient = [*(w - svm.weights(X, y, alpha)), -alpha @ y]
    assert_equal((up - down) / 2, gradient, up, alpha @ np.abs(X) @ np.abs(w))


@given(inputs(X, y, b, alpha))
def test_dual_from_lagrangian(values):
    X, y, b, alpha = values
    alpha = balance(alpha, y)
    at_weights = svm.lagrangian(X, y, svm.weights(X, y, alpha), b, alpha)
    assert_equal(at_weights, dual(X, y, alpha), dual_terms(X, alpha), b * alpha)


@given(inputs(X, y, w, b, alpha, xi, C))
def test_duality(values):
    X, y, w, b, alpha, xi, C = values
    alpha, xi = balance(np.minimum(alpha, C), y), xi + svm.slack(X, y, w, b)
    terms = [
        svm.hard_objective(w - svm.weights(X, y, alpha)),
        *(svm.complementary_slackness(X, y, w, b, alpha) + alpha * xi),
        *((C - alpha) * xi),
    ]
    primal = svm.soft_objective(w, xi, C)
    assert_at_most(0, terms, primal)
    assert_equal(primal - dual(X, y, alpha), sum(terms), primal, dual_terms(X, alpha))

    model = svm.fit(X, y, C)
    best = svm.hinge_objective(X, y, model.w, model.b, C)
    assert_equal(best, dual(X, y, model.alpha), iterative=True)


@given(inputs(X, y, w, b, C, Vector("weight", n, domain=positive)))
def test_kkt_is_optimal(values):
    X, y, v, c, C, weight = values
    model = svm.fit(X, y, C, sample_weight=weight)
    margins = svm.signed_margins(X, y, model.w, model.b)
    assert_at_most(margins[model.alpha > 0], 1, iterative=True)
    assert_at_most(1, margins[model.alpha < C * weight], iterative=True)

    def objective(w, b):
        return svm.soft_objective(w, weight * svm.slack(X, y, w, b), C)

    for step in (1, 1 / 16):
        rival = objective(model.w + step * v, model.b + step * c)
        least = objective(model.w, model.b) + svm.hard_objective(step * v)
        assert_at_most(least, rival, iterative=True)


@given(separable)
def test_support_on_margin(data):
    X, y = data
    model = svm.fit_hard(X, y)
    assert_equal(svm.signed_margins(X, y, model.w, model.b)[model.alpha > 0], 1, iterative=True)
    assert_equal(model.w @ model.w, model.alpha.sum(), iterative=True)


@given(inputs(X, y, C))
def test_soft_kkt(values):
    X, y, C = values
    for name in ("linear", "rbf"):
        model = svm.fit(X, y, C, name, gamma=0.5)
        margins = y * model.decision(X)
        assert_at_most(1, margins[model.alpha < C], iterative=True)
        assert_at_most(margins[model.alpha > 0], 1, iterative=True)


@given(separable, inputs(C, factor))
def test_box_from_slack(data, numbers):
    (X, y), (C, t) = data, numbers
    hard, soft = svm.fit_hard(X, y), svm.fit(X, y, C)
    assert np.all((soft.alpha >= 0) & (soft.alpha <= C))
    assert_at_most(dual(X, y, soft.alpha), dual(X, y, hard.alpha), iterative=True)
    roomy = svm.fit(X, y, hard.alpha.max() * (1 + t))
    assert_equal(dual(X, y, roomy.alpha), dual(X, y, hard.alpha), iterative=True)


@given(inputs(X, y, w, b, Vector("extra", n, domain=nonnegative), C))
def test_hinge_equivalence(values):
    X, y, w, b, extra, C = values
    slack, needed = svm.slack(X, y, w, b), 1 - svm.signed_margins(X, y, w, b)
    assert_equal(slack, np.maximum(needed, 0), X * w)
    hinge = svm.hinge_objective(X, y, w, b, C)
    assert_equal(svm.soft_objective(w, slack, C), hinge)
    assert_at_most(hinge, svm.soft_objective(w, np.maximum(needed, extra), C))


@given(inputs(X, y, C))
def test_support_only(values):
    X, y, C = values
    model = svm.fit(X, y, C)
    kept = model.alpha > 0
    rows, labels, alpha = X[kept], y[kept], model.alpha[kept]
    decision = svm.decision(kernel.linear(rows, X), labels, alpha, model.b)
    assert_equal(decision, model.decision(X), iterative=True)
    primal = svm.hinge_objective(rows, labels, svm.weights(rows, labels, alpha), model.b, C)
    assert_equal(primal, dual(rows, labels, alpha), iterative=True)
    assert_equal(primal, dual(rows, labels, svm.fit(rows, labels, C).alpha), iterative=True)


@given(inputs(X, y, w, b, C))
def test_c_is_inverse_lambda(values):
    X, y, w, b, C = values
    penalised = svm.hinge_loss(X @ w + b, y).sum() + svm.hard_objective(w) / C
    assert_equal(svm.hinge_objective(X, y, w, b, C) / C, penalised, X * w)
