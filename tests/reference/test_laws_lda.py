"""The LDA laws, as properties of the reference."""

import numpy as np
from hypothesis import assume, given
from scipy.special import softmax
from scipy.stats import multivariate_normal

from mlcanon.reference import lda
from mlcanon.spec import entries
from mlcanon.spec.language.domains import nonzero
from mlcanon.spec.language.variables import Scalar, Vector
from mlcanon.spec.lda.formulas import X, covariance, means, priors, two_means, two_priors
from support.laws import allowance, assert_at_most, assert_equal, inputs
from support.strategies import cases

along = cases(entries["lda.fisher_criterion"]).map(lambda v: (v["X"], v["y"], v["w"]))
two_classes = cases(entries["lda.fisher_direction"]).map(lambda v: (v["X"], v["y"]))
any_classes = cases(entries["lda.fit"]).map(lambda v: (v["X"], v["y"], v["query"]))


def solved_terms(X, means, covariance):
    """The size of the quadratic forms in a discriminant."""
    return np.abs(np.vstack([X, means])).max() ** 2 * np.abs(np.linalg.inv(covariance))


@given(inputs(X, means, covariance, priors))
def test_is_bayes_rule(values):
    X, means, covariance, priors = values
    joint = np.log(priors) + np.transpose(
        [multivariate_normal(m, covariance).logpdf(X) for m in means]
    )
    assert_equal(lda.posterior(*values), softmax(joint, axis=1), joint, inverted=covariance)


@given(inputs(X, two_means, covariance, two_priors))
def test_two_class_rule(values):
    X, means, covariance, priors = values
    delta = lda.discriminant(*values)
    plane = X @ lda.boundary_normal(means, covariance) + lda.boundary_offset(
        means, covariance, priors
    )
    assert_equal(delta[:, 1] - delta[:, 0], plane, delta, inverted=covariance)


@given(inputs(two_means, covariance))
def test_midpoint(values):
    means, covariance = values
    middle, even = means.mean(axis=0), [0.5, 0.5]
    terms = solved_terms(means, means, covariance)
    assert_equal(lda.posterior([middle], means, covariance, even), 0.5, terms, inverted=covariance)
    offset = lda.boundary_offset(means, covariance, even)
    assert_equal(
        lda.boundary_normal(means, covariance) @ middle, -offset, terms, inverted=covariance
    )


@given(inputs(two_means, covariance, two_priors))
def test_prior_shift(values):
    means, covariance, priors = values
    assume(abs(priors[0] - priors[1]) > 1 / 128 and np.abs(means[0] - means[1]).max() > 1 / 16)
    normal, likelier = lda.boundary_normal(means, covariance), priors.argmax()
    # The boundary meets the line from the likelier mean to the other at this part of the way.
    way = means[1 - likelier] - means[likelier]
    crossing = -(normal @ means[likelier] + lda.boundary_offset(*values)) / (normal @ way)
    assert crossing > 0.5
    assert lda.classify([means.mean(axis=0)], *values) == likelier


def decide(X, y, query, priors, divisor):
    covariance = lda.within_scatter(X, y) / divisor
    return query, lda.class_means(X, y), covariance, priors


@given(any_classes)
def test_divisor(data):
    X, y, query = data
    rows, classes = len(y), y.max() + 1
    even = np.full(classes, 1 / classes)
    pooled, biased = (decide(X, y, query, even, by) for by in (rows - classes, rows))
    assert_equal(pooled[2], lda.pooled_covariance(X, y))
    delta = np.sort(lda.discriminant(*pooled))
    clear = delta[:, -1] - delta[:, -2] > allowance(delta, inverted=pooled[2])
    assert np.array_equal(lda.classify(*pooled)[clear], lda.classify(*biased)[clear])


def test_with_unequal_priors_the_divisor_flips_the_witness():
    X, y = [[-2], [0], [2], [3], [5]], [0, 0, 0, 1, 1]
    labels = [lda.classify(*decide(X, y, [[2.25]], lda.priors(y), by))[0] for by in (3, 5)]
    assert labels == [0, 1]


@given(along, inputs(Scalar("t", domain=nonzero)))
def test_fisher_scale_free(data, factor):
    X, y, w = data
    assert_equal(lda.fisher_criterion(X, y, factor[0] * w), lda.fisher_criterion(X, y, w))


@given(along)
def test_fisher_quotient(data):
    X, y, w = data
    between, within = lda.between_scatter(X, y), lda.within_scatter(X, y)
    criterion = lda.fisher_criterion(X, y, w)
    terms = abs(w) @ (abs(between) + criterion * abs(within)) @ abs(w)
    assert_equal(criterion * (w @ within @ w), w @ between @ w, terms)


@given(two_classes)
def test_fisher_equivalence(data):
    X, y = data
    scatter, pooled = lda.within_scatter(X, y), lda.pooled_covariance(X, y)
    assert_equal(scatter, (len(y) - 2) * pooled)
    normal = lda.boundary_normal(lda.class_means(X, y), pooled)
    for direction in (lda.fisher_direction(X, y), lda.fit(X, y).direction):
        multiple = normal @ direction / (direction @ direction)
        assert_equal(multiple * direction, normal, inverted=scatter)


@given(two_classes, inputs(Vector("z", 64)))
def test_fisher_maximum(data, drawn):
    X, y = data
    best, step = lda.fisher_direction(X, y), np.resize(drawn[0], X.shape[1])
    assume(step.any())
    top, scatter = lda.fisher_criterion(X, y, best), lda.within_scatter(X, y)
    nudge = step * np.abs(best).max() / 256
    for rival in (step, best + nudge, best - nudge):
        assert_at_most(lda.fisher_criterion(X, y, rival), top, inverted=scatter)
