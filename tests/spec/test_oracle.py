"""The oracle against values derived by hand, and the traps of evaluating an expression."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from mlcanon.spec import Formula, entries
from mlcanon.spec.catalogue import registry
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.nodes import Determinant, Each, Indicator, Product, Sum
from mlcanon.spec.language.symbols import i, j, k, n
from mlcanon.spec.language.variables import Matrix, Scalar, Vector
from mlcanon.spec.tree import formulas as tree


def exactly(work):
    """A value with logarithms in it, from 60 decimal digits."""
    with localcontext(prec=60):
        return float(work(Decimal))


# The plane 3x + 4y − 5 = 0 has ‖w‖ = 5, and takes the values 20, −5 and −1 at these rows.
PLANE = {"X": [[3, 4], [0, 0], [0, 1]], "y": [1, -1, -1], "w": [3, 4], "b": -5}
PLANE |= {"alpha": [1, 2, 0.5], "C": 2, "xi": [1, 0, 0.5], "z": [0.25, -3, 1]}
PLANE |= {"gram": [[2, 1, 0], [1, 2, 0], [0, 0, 4]], "cross": [[8, 1], [1, 0], [0, 2]]}
PAIR = {"X": [[1, 2]], "Z": [[3, 1], [1, 2]], "gamma": 0.5, "coef0": 1, "degree": 2, "sigma": 4}
# Class means (1, 0) and (5, 2); deviations ±(1, 0), and ±(1, 1) with (0, 0).
CLASSES = {"X": [[0, 0], [2, 0], [4, 1], [6, 3], [5, 2]], "y": [0, 0, 1, 1, 1], "w": [1, 1]}
# The covariance is diag(2, ½), at a squared distance of 9/8 from the sphere; its noise is 17/16.
CROSS = {"X": [[-2, 0], [2, 0], [0, -1], [0, 1]], "shrinkage": 0.5}
GAUSSIANS = {"X": [[1, 2], [0, 0]], "means": [[0, 0], [2, 4]], "covariance": [[2, 0], [0, 4]]}
GAUSSIANS |= {"priors": [0.25, 0.75]}
NODE = {"p": [0.5, 0.25, 0.25], "counts": [[2, 0], [0, 0], [1, 1], [0, 4]]}
NODE |= {"y": [0, 2, 10, 12], "child": [0, 0, 1, 1]}


def entropy_of_three_eighths(D):
    return 3 - (3 * D(3).ln() + 5 * D(5).ln()) / (8 * D(2).ln())


BY_HAND = [
    ("svm.distance", PLANE, [4, 1, 1 / 5]),
    ("svm.origin_distance", PLANE, 1),
    ("svm.signed_margins", PLANE, [20, 5, 1]),
    ("svm.functional_margin", PLANE, 1),
    ("svm.geometric_margin", PLANE, 1 / 5),
    ("svm.canonical_scaling", PLANE | {"w": [9, 12], "b": -15}, [3, 4, -5]),
    ("svm.margin", PLANE, 2 / 5),
    ("svm.hard_objective", PLANE, 12.5),
    ("svm.lagrangian", PLANE, 12.5 - 19 - 8),
    ("svm.weights", PLANE, [3, 3.5]),
    ("svm.dual_objective", PLANE, 3.5 - (2 + 8 + 1 - 4) / 2),
    ("svm.complementary_slackness", PLANE, [19, 8, 0]),
    ("svm.hinge_loss", PLANE, [0.75, 0, 2]),
    ("svm.slack", PLANE | {"b": -2}, [0, 0, 3]),
    ("svm.soft_objective", PLANE, 12.5 + 3),
    ("svm.hinge_objective", PLANE | {"b": -2}, 12.5 + 6),
    ("svm.decision", PLANE, [1, -5]),
    ("svm.classify", PLANE, [1, -1]),
    ("svm.classify", PLANE | {"b": -6}, [-1, -1]),  # a tie goes to the smaller label
    ("kernel.squared_distance", PAIR, [[5, 0]]),
    ("kernel.linear", PAIR, [[5, 5]]),
    ("kernel.polynomial", PAIR, [[12.25, 12.25]]),
    ("kernel.rbf", PAIR, [[exactly(lambda D: D("-2.5").exp()), 1]]),
    ("kernel.rbf_gamma", PAIR, 1 / 32),
    ("lda.class_means", CLASSES, [[1, 0], [5, 2]]),
    ("lda.priors", CLASSES, [2 / 5, 3 / 5]),
    ("lda.within_scatter", CLASSES, [[4, 2], [2, 2]]),
    ("lda.pooled_covariance", CLASSES, [[4 / 3, 2 / 3], [2 / 3, 2 / 3]]),
    ("lda.shrunk_covariance", CROSS, [[13 / 8, 0], [0, 7 / 8]]),
    ("lda.ledoit_wolf", CROSS, 17 / 18),
    ("lda.projected_means", CLASSES, [1, 7]),
    ("lda.projected_scatters", CLASSES, [2, 8]),
    ("lda.between_scatter", CLASSES, [[16, 8], [8, 4]]),
    ("lda.fisher_criterion", CLASSES, 36 / 10),
    ("lda.fisher_direction", CLASSES, [1, 0]),
    (
        "lda.discriminant",
        GAUSSIANS | {"X": [[1, 3]]},
        [[exactly(lambda D: D("0.25").ln()), exactly(lambda D: 1 + D("0.75").ln())]],
    ),
    ("lda.posterior", GAUSSIANS | {"X": [[1, 2]]}, [[0.25, 0.75]]),  # the midpoint
    ("lda.classify", GAUSSIANS, [1, 0]),
    ("lda.classify", GAUSSIANS | {"priors": [0.5, 0.5]}, [0, 0]),
    ("lda.boundary_normal", GAUSSIANS, [1, 1]),
    ("lda.boundary_offset", GAUSSIANS, exactly(lambda D: D(3).ln() - 3)),
    ("tree.entropy", NODE, 1.5),
    ("tree.entropy", {"p": [0, 1]}, 0),
    ("tree.gini", NODE, 0.625),
    ("tree.misclassification", NODE, 0.5),
    ("tree.information_gain", NODE, exactly(lambda D: entropy_of_three_eighths(D) - D(1) / 4)),
    ("tree.information_gain", {"counts": [[1, 2], [3, 6]]}, 0),
    ("tree.gini_reduction", NODE, 30 / 64 - 1 / 8),
    ("tree.split_information", NODE, 1.5),
    ("tree.gain_ratio", NODE, exactly(lambda D: (entropy_of_three_eighths(D) - D(1) / 4) * 2 / 3)),
    ("tree.variance_reduction", NODE, 25),
    # Floats would lose all of these.
    ("kernel.rbf", PAIR | {"X": [[1.7e9]], "Z": [[1.7e9 + 2]], "gamma": 0.25}, [[1 / math.e]]),
    ("kernel.linear", {"X": [[1e300, 1, -1e300]], "Z": [[1e300, 3, 1e300]]}, [[3]]),
    ("svm.margin", {"w": [3 * 2.0**-1000, 4 * 2.0**-1000]}, 0.4 * 2.0**1000),
]


@pytest.mark.parametrize(("id", "data", "value"), BY_HAND, ids=[row[0] for row in BY_HAND])
def test_a_value_derived_by_hand(id, data, value):
    formula = entries[id]
    got = formula.evaluate(**{one.name: data[one.name] for one in formula.inputs})
    assert np.asarray(got).tolist() == value


FLOATS = st.floats(-1e150, 1e150)


@given(st.lists(st.tuples(FLOATS, FLOATS), min_size=1, max_size=6))
def test_the_result_is_correctly_rounded(pairs):
    x, z = zip(*pairs, strict=True)
    exact = sum(Fraction(a) * Fraction(b) for a, b in pairs)
    assert entries["kernel.linear"].evaluate(X=[x], Z=[z]) == float(exact)


@pytest.mark.parametrize(
    ("x", "z"),
    [
        ([1, 2.0**-53], [1, 1]),  # half way: to even
        ([1, 2.0**-53, 2.0**-500], [1, 1, 1]),  # just over half way
        ([2.0**-1074, 2.0**-1074], [0.5, 2.0**-80]),  # a subnormal, which must not round twice
        ([2.0**-1074], [0.5]),
    ],
)
def test_rounding_at_the_edges(x, z):
    exact = sum(Fraction(a) * Fraction(b) for a, b in zip(x, z, strict=True))
    assert entries["kernel.linear"].evaluate(X=[x], Z=[z]) == float(exact)


x, A, t = Vector("x", n), Matrix("A", n, n), Scalar("t")
VALUES = {"x": [2.0, 3.0, 0.5], "A": [[2.0, 1, 0], [1, 3, 0], [0, 0, 4]], "n": 3, "t": 0.0}


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        (Product(x[i], i < n), 3),
        (Determinant(A.whole), 20),
        (sympy.floor(n / 2) + sympy.floor(sympy.sqrt(n + 1)), 3),
        (sympy.tanh(t.symbol), 0),
        (Sum(Sum(x[j], (j, 0, i)), i < n), 2 + 5 + 5.5),
        (Sum(Indicator(i > 0) * x[i - 1], i < n), 5),
    ],
)
def test_other_nodes(expression, value):
    assert evaluate(expression, VALUES) == value


def test_a_negative_index_does_not_wrap():
    with pytest.raises(IndexError):
        evaluate(Sum(x[i - 1], i < n), VALUES)


@pytest.mark.parametrize(
    "expression", [0.1 * t, Sum(sympy.Piecewise((x[i], x[i] > 0), (0, True)), i < n)]
)
def test_floats_and_piecewise_are_refused(expression):
    with pytest.raises(TypeError, match="does not take"):
        evaluate(expression, VALUES)


def test_what_cannot_be_decided_has_no_value():
    for expression in (1 / t, Indicator(sympy.log(sympy.exp(x[0] + x[1]) + t) > 5)):
        with pytest.raises(Undecided):
            evaluate(expression, VALUES)


def test_substitution_does_not_capture_an_index():
    # Gini sums over k, and here k also picks the row.
    by_row = Each(entries["tree.gini"].of(p=Each(A[k, j] / 4, j < n)), k < n)
    assert evaluate(by_row, VALUES).tolist() == [1 - 5 / 16, 1 - 10 / 16, 0]


def test_a_duplicate_id_fails(monkeypatch):
    again = Formula("tree.gini", "Again", inputs=[t], value=2 * t)
    monkeypatch.setattr(tree, "again", again, raising=False)
    registry._listed.cache_clear()
    with pytest.raises(ValueError, match=r"two entries have the id tree\.gini"):
        entries["tree.gini"]


def test_a_variant_of_an_array_may_be_given_by_its_element():
    x = Vector("x", n)
    mistakes = {"element": -x[i], "whole": Each(-x[j], j < n)}
    formula = Formula("x.y", "", inputs=[x], value=Each(x[i], i < n), mistakes=mistakes)
    for name in mistakes:
        assert evaluate(formula.form(name), formula.bind({"x": [1, 2]})).tolist() == [-1, -2]
    with pytest.raises(ValueError, match=r"uses \['j'\]"):
        Formula("x.y", "", inputs=[x], value=formula.value, mistakes={"stray": x[j]})


@pytest.mark.parametrize(
    ("id", "inputs", "message"),
    [
        ("tree.gini", {}, "the input p is missing"),
        ("tree.gini", {"q": [1]}, "no input 'q'"),
        ("tree.gini", {"p": [0.5, 0.6]}, "p must be non-negative and sum to 1"),
        ("tree.gini", {"p": "__import__('os')"}, "p must hold numbers"),
        ("tree.gini", {"p": [math.nan]}, "p holds NaN"),
        ("tree.gini", {"p": []}, "p is empty"),
        ("tree.gini", {"p": [[1], [0, 0]]}, "different lengths"),
        ("kernel.linear", {"X": [[1, 2]], "Z": [[1]]}, r"Z has shape \(1, 1\)"),
        ("lda.priors", {"y": [0, 2]}, "each of them present"),
        ("lda.priors", {"y": [0, 0.5]}, "y must be whole"),
        ("lda.fisher_direction", {"X": [[0], [1]], "y": [0, 1]}, "scatter is invertible"),
        ("tree.gain_ratio", {"counts": [[1, 2], [0, 0]]}, "two children or more"),
    ],
)
def test_bad_input_is_named(id, inputs, message):
    with pytest.raises(ValueError, match=message):
        entries[id].evaluate(**inputs)


@pytest.mark.parametrize("id", [id for id in entries if isinstance(entries[id], Formula)])
def test_latex_is_balanced_and_shows_no_machinery(id):
    latex = entries[id].latex()
    assert latex.count("{") == latex.count("}")
    assert latex.count(r"\left") == latex.count(r"\right")
    assert not any(name in latex for name in ("Each", "Named", "At", "Over", "Indicator", "XLogY"))


def test_latex_reads_like_the_textbook():
    assert entries["tree.gini"].latex() == r"1 - \sum_{k < K} p_{k}^{2}"
