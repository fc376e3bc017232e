"""Derivatives by an array's element, against gradients worked out by hand."""

import pytest
from sympy import Ne, exp, log, tanh

from mlcanon.spec.language.nodes import (
    Abs,
    Determinant,
    Each,
    Indicator,
    Inverse,
    Is,
    Max,
    MaxOver,
    Named,
    Sum,
)
from mlcanon.spec.language.symbols import K, d, i, j, k, n, q, r, u
from mlcanon.spec.language.variables import Matrix, Scalar, Vector
from mlcanon.spec.proving.calculus import derivative
from mlcanon.spec.proving.claims import Malformed
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import above, equal, invertible

X, W, A = Matrix("X", n, d), Matrix("W", d, K), Matrix("A", n, n)
y, w, v, b = Vector("y", n), Vector("w", d), Vector("v", K), Scalar("b")


def test_the_index_of_a_derivative_is_not_captured():
    given, square = Given(y), Sum(y[i], i < n) ** 2 + Sum(y[i] ** 3, i < n)
    by_hand = 2 * Sum(y[r], r < n) + 3 * y[i] ** 2
    assert not given.show("", equal(derivative(square, y[i]), by_hand, i < n)).fault
    second = derivative(derivative(square, y[i]), y[r])
    assert not given.show("", equal(second, 2 + 6 * Is(i, r) * y[i], i < n, r < n)).fault


def test_logistic_gradient():
    h = Named("h", Each(1 / (1 + exp(-Sum(X[i, j] * w[j], j < d))), i < n))
    loss = Each(-y[i] * log(h[i]) - (1 - y[i]) * log(1 - h[i]), i < n)
    given = Given(X, y, w)
    odds = exp(-Sum(X[i, j] * w[j], j < d))
    assert not given.show("", above(1 - h[i], 0, i < n), odds / (1 + odds)).fault
    # Fractions are brought together only outside sums, so a row's gradient comes first.
    row = equal(derivative(loss[i], w[u]), (h[i] - y[i]) * X[i, u], i < n, u < d)
    assert not given.show("", row).fault
    gradient = equal(derivative(Sum(loss[i], i < n), w[u]), Sum(row.relation.rhs, i < n), u < d)
    assert not given.show("", gradient, Sum(row.gap[i, u], i < n)).fault


@pytest.mark.parametrize(
    ("activation", "slope"),
    [(tanh, lambda z: 1 - tanh(z) ** 2), (lambda z: Max(z, 0), lambda z: Indicator(z > 0))],
)
def test_backpropagation(activation, slope):
    z = Named("z", Each(Sum(X[i, j] * W[j, k], j < d), i < n, k < K))
    error = Named("e", Each(Sum(activation(z[i, k]) * v[k], k < K) - y[i], i < n))
    cost = Sum(error[i] ** 2, i < n) / 2
    gradient = derivative(cost, W[j, k], away_from_kinks=True)
    by_hand = Sum(error[i] * v[k] * slope(z[i, k]) * X[i, j], i < n)
    assert not Given(X, W, y, v).show("", equal(gradient, by_hand, j < d, k < K)).fault


def test_derivative_of_an_inverse():
    B = Matrix("B", d, d)  # the oracle's second check takes six nested loops, and d is drawn small
    inverse = Inverse(B.whole)
    by_hand = -inverse[i, r] * inverse[u, q]
    agree = equal(derivative(inverse[i, q], B[r, u]), by_hand, i < d, q < d, r < d, u < d)
    assert not Given(B).assuming(invertible(B.whole)).show("", agree).fault


def test_gradient_of_a_sum_over_pairs():
    near = Named("q", Each(1 / (1 + Sum((X[i, j] - X[r, j]) ** 2, j < d)), i < n, r < n))
    cost = Sum(Indicator(Ne(i, r)) * A[i, r] * log(near[i, r]), i < n, r < n)
    by_hand = -2 * Sum((A[q, r] + A[r, q]) * near[q, r] * (X[q, u] - X[r, u]), r < n)
    slope = Each(derivative(cost, X[i, u]), i < n, u < d)
    agree = equal(slope[i, u], Each(by_hand, q < n)[i], i < n, u < d)
    assert not Given(X, A).show("", agree).fault


@pytest.mark.parametrize(
    "value", [Abs(y[0]), Max(y[0], 0), MaxOver(y[i], i < n), Indicator(y[0] > 0), y[0] ** y[0]]
)
def test_a_derivative_that_may_not_exist_is_refused(value):
    with pytest.raises(Malformed, match="no rule"):
        derivative(value, y[r])


def test_a_derivative_without_a_rule_is_refused_and_not_taken_for_0():
    with pytest.raises(Malformed, match="Determinant"):
        derivative(log(Determinant(A.whole)), A[i, r])


def test_an_absolute_value_away_from_its_kink():
    slope = derivative(Abs(2 * b), b, away_from_kinks=True)
    assert not Given(b).assuming(above(0, b)).show("", equal(slope, -2)).fault
