"""Forms that circulate in print and are wrong, each with a witness. The spec has the right one."""

import pytest

from mlcanon.conformance import judge
from mlcanon.spec import entries
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.symbols import d, n
from support.judging import checks, diagnoses

PAIR = {"X": [[0], [1]], "y": [-1, 1]}  # the optimum is w = 2, b = −1, α = (2, 2)
LINEAR = {"kernel": "linear", "gamma": 1, "coef0": 0, "degree": 1}


@pytest.mark.parametrize(
    ("id", "mistake", "inputs", "printed", "right"),
    [
        ("svm.origin_distance", "no absolute value", {"w": [1], "b": -2}, -2, 2),
        ("svm.hard_objective", "no half", {"w": [2]}, 4, 2),
        ("svm.lagrangian", "no half", PAIR | {"w": [2], "b": -1, "alpha": [2, 2]}, 4, 2),
        ("svm.distance", "b outside the absolute value", {"X": [[-1]], "w": [1], "b": 3}, [4], [2]),
        ("svm.hinge_objective", "loss left out", PAIR | {"w": [1], "b": 0, "C": 3}, 0.5, 3.5),
        ("svm.hinge_objective", "negative slack", PAIR | {"w": [4], "b": -2, "C": 1}, 6, 8),
    ],
)
def test_the_printed_form_differs_and_is_recognised(id, mistake, inputs, printed, right):
    formula = entries[id]
    form = formula.form(mistake)
    assert evaluate(form, formula.bind(inputs)).tolist() == printed
    assert formula.evaluate(**inputs) == pytest.approx(right, abs=0, rel=0)
    result = judge(id, inputs, printed)
    assert result.verdict == "wrong"
    assert f'"{mistake}"' in diagnoses(result)


def test_signed_margins_of_zero_make_no_perfect_classifier():
    assert entries["svm.signed_margins"].evaluate(**PAIR, w=[0], b=0).tolist() == [0, 0]
    with pytest.raises(ValueError, match="separates the data"):
        entries["svm.canonical_scaling"].evaluate(**PAIR, w=[1], b=0)


def test_one_margin_equals_the_least_and_is_not_above_it():
    plane = PAIR | {"w": [4], "b": -1}
    assert entries["svm.signed_margins"].evaluate(**plane).tolist() == [1, 3]
    assert entries["svm.functional_margin"].evaluate(**plane) == 1


def test_the_three_objectives_share_a_plane_and_not_a_value():
    assert judge("svm.fit_hard", PAIR, {"w": [2], "b": -1}).verdict == "pass"
    assert entries["svm.geometric_margin"].evaluate(**PAIR, w=[2], b=-1) == 1 / 2
    assert 2 * entries["svm.hard_objective"].evaluate(w=[2]) == 4


def test_without_the_half_the_multipliers_double():
    assert judge("svm.fit_hard", PAIR, {"alpha": [2, 2], "w": [2], "b": -1}).verdict == "pass"
    doubled = judge("svm.fit_hard", PAIR, {"alpha": [4, 4], "w": [2], "b": -1})
    assert doubled.verdict == "wrong"
    assert '"no half in the objective"' in diagnoses(doubled)


def test_without_its_constraints_the_dual_is_no_bound():
    # The primal optimum is 2, which a feasible dual point cannot exceed.
    dual = entries["svm.dual_objective"]
    assert dual.evaluate(gram=[[0, 0], [0, 1]], y=[-1, 1], alpha=[10, 1]) == 10.5
    assert "balance" in checks(judge("svm.fit_hard", PAIR, {"alpha": [10, 1]}))
    # A third row at x = 2 leaves the optimum alone. This α has Σαy = 0 and w = 0.
    gram, alpha = [[0, 0, 0], [0, 1, 2], [0, 2, 4]], [5.0, 10.0, -5.0]
    assert evaluate(dual.value, {"gram": gram, "y": [-1, 1, 1], "alpha": alpha, "n": 3}) == 10
    three = {"X": [[0], [1], [2]], "y": [-1, 1, 1], "C": 100} | LINEAR
    assert "box" in checks(judge("svm.fit", three, {"alpha": alpha}))


def test_slack_may_not_be_negative():
    with pytest.raises(ValueError, match="xi must be non-negative"):
        entries["svm.soft_objective"].evaluate(w=[4], xi=[-1, -1], C=1)


def test_a_kernel_prediction_pays_for_every_feature():
    assert entries["svm.fit"].cost.prediction.diff(d) != 0


def test_a_tree_prediction_pays_for_its_depth_which_need_not_be_log_n():
    assert n not in entries["tree.fit"].cost.prediction.free_symbols
    # With alternating labels each best split peels one row off, so 3 levels cannot fit 8 rows.
    y = [0, 1] * 4
    data = {"X": [[x] for x in range(8)], "y": y, "criterion": "gini"}
    pure = {"probabilities": [[1 - label, label] for label in y]}
    assert judge("tree.fit", data | {"max_depth": 7}, pure).verdict == "pass"
    assert judge("tree.fit", data | {"max_depth": 3}, pure).verdict == "wrong"
