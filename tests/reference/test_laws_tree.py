"""The tree laws, as properties of the reference."""

import numpy as np
from hypothesis import given

from mlcanon.reference import tree
from mlcanon.spec.language.domains import classes, simplex
from mlcanon.spec.language.symbols import K, n
from mlcanon.spec.language.variables import Vector
from mlcanon.spec.tree.formulas import child, counts, p
from support.laws import assert_at_most, assert_equal, inputs


def assert_range(impurity, p, top):
    assert_at_most(0, impurity(p))
    assert_at_most(impurity(p), top)
    assert_equal([impurity(pure) for pure in np.eye(len(p))], 0)
    assert_equal(impurity(np.full(len(p), 1 / len(p))), top)


@given(inputs(p))
def test_entropy_range(values):
    (p,) = values
    assert_range(tree.entropy, p, np.log2(len(p)))


@given(inputs(p))
def test_gini_range(values):
    (p,) = values
    assert_range(tree.gini, p, 1 - 1 / len(p))


@given(inputs(p))
def test_misclassification_range(values):
    (p,) = values
    assert_range(tree.misclassification, p, 1 - 1 / len(p))


@given(inputs(Vector("p", 2, domain=simplex)))
def test_two_class_forms(values):
    (p,) = values
    assert_equal(tree.gini(p), 2 * p[0] * (1 - p[0]))
    assert_equal(tree.misclassification(p), min(p[0], 1 - p[0]))


@given(inputs(counts))
def test_gain_range(values):
    (counts,) = values
    assert_at_most(0, [tree.information_gain(counts), tree.gini_reduction(counts)])
    if counts.any(axis=1).sum() > 1:
        assert_at_most(0, tree.gain_ratio(counts))
        assert_at_most(tree.gain_ratio(counts), 1)


@given(inputs(Vector("y", n, domain=classes(K)), child))
def test_gain_ratio_penalty(values):
    y, child = values
    singles = np.eye(y.max() + 1)[y]
    most = tree.information_gain(singles)
    assert_equal(most, tree.entropy(singles.mean(axis=0)))
    assert_at_most(tree.information_gain(np.eye(child.max() + 1)[child].T @ singles), most)
    clean = np.diag(singles.sum(axis=0))
    assert_at_most(tree.gain_ratio(singles), tree.gain_ratio(clean))


def test_the_witness_has_half_the_gain_ratio_of_a_clean_split():
    singles, clean = [[1, 0], [1, 0], [0, 1], [0, 1]], [[2, 0], [0, 2]]
    assert_equal([tree.gain_ratio(singles), tree.gain_ratio(clean)], [0.5, 1])


@given(inputs(p))
def test_sensitivity(values):
    (p,) = values
    assert_at_most(tree.misclassification(p), tree.gini(p))
    assert_at_most(tree.gini(p), tree.entropy(p))


def test_the_witness_gains_in_entropy_and_gini_but_not_in_error_rate():
    X, y = [[0], [0], [1], [1], [1], [1]], [0, 0, 0, 0, 1, 1]
    gains = [tree.best_split(X, y, one).gain for one in ("entropy", "gini", "misclassification")]
    assert_equal(gains, [np.log2(3) - 4 / 3, 1 / 9, 0])
