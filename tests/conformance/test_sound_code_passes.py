"""No false alarms: sound code that makes other legal choices than the reference passes."""

from functools import partial

import pytest

from mlcanon.conformance import judge
from support import solvers, textbook
from support.judging import examine

DTYPES = ["float64", "float32"]


def assert_passes(result):
    assert result.findings == ()
    assert result.verdict == "pass"
    assert result.unjudged_outputs == ()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("id", textbook.FORMULAS)
def test_a_textbook_formula(id, dtype):
    assert_passes(examine(id, textbook.FORMULAS[id], seed=1, cases=40, dtype=dtype))


@pytest.mark.parametrize("seed", range(20))
def test_a_right_gini_on_every_seed(seed):
    assert_passes(examine("tree.gini", lambda p: 1 - (p**2).sum(), seed=seed))


@pytest.mark.parametrize("id", ["svm.fit", "svm.fit_hard"])
@pytest.mark.parametrize(
    ("keep", "end"),
    [
        (None, 0),
        (["labels"], 1),
        (["alpha"], 0.5),
        (["w", "b"], 1),
        (["w", "b"], 0),
        (["decision"], 0),
        (["alpha", "decision", "labels"], 1),
    ],
)
def test_an_svm_with_any_outputs_and_any_optimal_b(id, keep, end):
    assert_passes(examine(id, partial(solvers.svm, end=end), keep=keep, cases=75))


@pytest.mark.parametrize("id", ["svm.fit", "svm.fit_hard"])
def test_an_svm_in_float32(id):
    assert_passes(examine(id, solvers.svm, cases=75, dtype="float32"))


@pytest.mark.parametrize("keep", [None, ["w", "b"], ["decision", "labels"]])
def test_an_svm_that_stops_at_its_declared_tolerance(keep):
    early = partial(solvers.svm, stop=1e-3)
    assert_passes(examine("svm.fit", early, keep=keep, cases=75, tolerance=1e-3))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("keep", [None, ["direction"], ["labels"]])
def test_lda_with_a_negative_multiple_of_the_direction(keep, dtype):
    assert_passes(examine("lda.fit", solvers.lda, keep=keep, cases=60, dtype=dtype))


@pytest.mark.parametrize("keep", [None, ["feature"], ["threshold"], ["gain"]])
def test_the_last_of_tied_splits(keep):
    assert_passes(examine("tree.best_split", solvers.best_split, keep=keep, cases=120))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("keep", [None, ["labels", "probabilities", "predictions"]])
def test_a_tree_with_other_ties_thresholds_and_node_order(keep, dtype):
    assert_passes(examine("tree.fit", solvers.tree, keep=keep, cases=130, dtype=dtype))


# Both multipliers sit at C = 1/4, so w = 1/4, and the margins -b and 1/4 + b must be at most 1.
AT_THE_BOUND = {"X": [[0], [1]], "y": [-1, 1], "C": 0.25}
LINEAR = {"kernel": "linear", "gamma": 1, "coef0": 0, "degree": 1}


@pytest.mark.parametrize("others", [{}, {"w": [0.25]}, {"alpha": [0.25, 0.25]}])
@pytest.mark.parametrize(
    ("b", "verdict"),
    [(-1.2, "wrong"), (-1, "pass"), (0.3, "pass"), (0.75, "pass"), (0.9, "wrong")],
)
def test_the_optimal_interval_of_b_and_no_more(b, verdict, others):
    assert judge("svm.fit", AT_THE_BOUND | LINEAR, {"b": b, **others}).verdict == verdict


@pytest.mark.parametrize("alpha", [[2, 0, 2], [0, 2, 2], [0.5, 1.5, 2]])
def test_equal_rows_share_their_multiplier_in_any_way(alpha):
    data = {"X": [[0], [0], [1]], "y": [-1, -1, 1]}
    assert judge("svm.fit_hard", data, {"alpha": alpha, "w": [2], "b": -1}).verdict == "pass"


@pytest.mark.parametrize(
    ("feature", "threshold", "verdict"),
    [(0, 1, "pass"), (0, 1.99, "pass"), (1, 5.5, "pass"), (0, 2, "wrong"), (1, 4, "wrong")],
)
def test_every_tied_split_and_no_other(feature, threshold, verdict):
    data = {"X": [[0, 7], [1, 6], [2, 5], [3, 4]], "y": [0, 0, 1, 1], "criterion": "gini"}
    answer = {"feature": feature, "threshold": threshold, "gain": 0.5}
    assert judge("tree.best_split", data, answer).verdict == verdict


def test_xor_may_be_split_at_no_gain_or_left_whole():
    xor = {"X": [[0, 0], [0, 1], [1, 0], [1, 1]], "y": [0, 1, 1, 0]}
    data = {**xor, "criterion": "gini", "max_depth": 2}
    for ones in ([0, 1, 1, 0], [0.5] * 4):
        answer = {"probabilities": [[1 - one, one] for one in ones]}
        assert judge("tree.fit", data, answer).verdict == "pass"
    assert judge("tree.fit", data, {"probabilities": [[0, 1]] * 4}).verdict == "wrong"


@pytest.mark.parametrize(("label", "verdict"), [(1, "pass"), (-1, "pass"), (0, "wrong")])
def test_the_sign_of_zero_is_either_sign_and_never_zero(label, verdict):
    data = {"cross": [[1, 2]], "y": [1], "alpha": [1], "b": -1}
    assert judge("svm.classify", data, [label, 1]).verdict == verdict
