"""The t-SNE laws, as properties of the reference."""

import numpy as np
from hypothesis import given

from mlcanon.reference import tsne
from mlcanon.spec.tsne.formulas import P, X, Y, sigma
from support.laws import assert_at_most, assert_equal, inputs


@given(inputs(X, sigma, Y))
def test_normalized(values):
    X, sigma, Y = values
    P, Q = tsne.joint(tsne.conditional(X, sigma)), tsne.similarities(Y)
    for shares in (P, Q):
        assert_equal(shares, shares.T)
        assert_equal(shares.sum(), 1)
    assert_at_most(0, tsne.cost(P, Y))
    assert_equal(tsne.cost(Q, Y), 0)


@given(inputs(P, Y))
def test_gradient_is_derivative(values):
    """Along a short segment the gradient integrates to the change in the cost."""
    P, Y = values
    nodes, weights = np.polynomial.legendre.leggauss(8)
    for step in np.eye(Y.size).reshape(-1, *Y.shape) / 16:
        slopes = [np.vdot(tsne.gradient(P, Y + node * step), step) for node in nodes]
        assert_equal(weights @ slopes, tsne.cost(P, Y + step) - tsne.cost(P, Y - step))
