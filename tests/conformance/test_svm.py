"""The judge of support vector machines and kernels."""

from functools import partial
from itertools import permutations

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.reference.svm import textbook
from support.candidate import changed
from support.candidates.svm import CONVENTIONS, by_first_label
from support.judging import assert_passes, checks, diagnoses, examine
from support.svm import fit, smo


@pytest.mark.parametrize("keep", [None, ["w", "b"], ["decision", "labels"]])
def test_an_early_stop_is_imprecise_until_its_tolerance_is_declared(keep):
    early = partial(fit, stop=1e-3)
    result = examine("svm.fit", early, keep=keep, cases=21)
    assert (result.verdict, result.fails(), result.fails(strict=True)) == ("imprecise", False, True)
    assert_passes(examine("svm.fit", early, keep=keep, cases=75, share=0.5, tolerance=1e-3))


def test_the_sound_solver_finishes_a_long_zigzag_or_says_that_it_has_not(monkeypatch):
    # The negative row is 2/7, 2/7 and 3/7 of the others, so w = 0 and b = 1. Only the small feature
    # fixes those shares, while the large one keeps every step short.
    X, y = np.array([[-1, 1], [1, 2], [0, -2], [0, 0]]) * [2**-10, 1], np.array([1, 1, 1, -1])
    data = {"X": X, "y": y, "query": X, "C": 16.0} | LINEAR
    optimum = {"alpha": 16 / 7 * np.array([2, 2, 3, 7]), "b": 1}
    answers = optimum, fit(**data), fit(**data, solve=partial(smo, steps=10**5))
    assert [judge("svm.fit", data, one).verdict for one in answers] == ["pass", "pass", "imprecise"]
    monkeypatch.setattr(textbook, "MOST_STEPS", 10**5)
    with pytest.raises(FloatingPointError, match="did not converge"):
        fit(**data)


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


# x = 0, 1, 2, 3 with alternating labels and C = 1: the optimum has α = 5/9, 1, 1, 5/9.
ALTERNATING = {"X": [[0], [1], [2], [3]], "y": [-1, 1, -1, 1], "C": 1} | LINEAR


@pytest.mark.parametrize(
    ("alpha", "broken"),
    [
        ([5 / 9, 1, 1, 5 / 9], set()),
        ([13 / 18, 1.5, 1.5, 13 / 18], {"box"}),  # the same w = 2/3, from larger multipliers
        ([0.25, 1, 1, 5 / 9], {"balance"}),  # row 0 lies at the origin, so w stays
        ([0.25, 1, 1, 0.25], {"complementary_slackness", "duality_gap"}),
    ],
)
def test_an_svm_is_told_the_condition_that_it_broke(alpha, broken):
    assert checks(judge("svm.fit", ALTERNATING, {"alpha": alpha})) == broken


def test_the_hard_margin_tells_feasibility_from_slackness():
    data = {"X": [[0], [1]], "y": [-1, 1]}
    assert checks(judge("svm.fit_hard", data, {"alpha": [0, 0], "b": 0})) == {"margins"}
    too_large = judge("svm.fit_hard", data, {"alpha": [4, 4], "b": -2})
    assert checks(too_large) == {"complementary_slackness", "duality_gap"}


def box_finding(id, data, alpha):
    (finding,) = [one for one in judge(id, data, {"alpha": alpha}).findings if one.check == "box"]
    return finding


def test_a_multiplier_outside_the_box_is_shown_with_its_bounds():
    soft = box_finding("svm.fit", ALTERNATING | {"sample_weight": [1, 1, 2, 1]}, [1, 1, 2.5, 1])
    assert (soft.got, soft.expected) == ([1, 1, 2.5, 1], [1, 1, 2, 1])
    assert "At i = 2, alpha[i] is 2.5, which must be at most 2." in soft.diagnosis
    hard = box_finding("svm.fit_hard", {"X": [[0], [1]], "y": [-1, 1]}, [2, -3])
    assert (hard.got, hard.expected) == ([2, -3], [2, 0])
    assert "At i = 1, alpha[i] is -3, which must be at least 0." in hard.diagnosis


SIGNED_BY_THE_FIRST = ("alpha times y", "first label positive")


@pytest.mark.parametrize("conventions", list(permutations(SIGNED_BY_THE_FIRST)))
@pytest.mark.parametrize("y", [[-1, 1], [1, -1]])
@pytest.mark.parametrize(("alpha", "verdict"), [([1, -1], "pass"), ([-1, 1], "wrong")])
def test_multipliers_are_signed_by_the_label_that_is_taken_as_positive(
    alpha, verdict, y, conventions
):
    # Equal rows of opposite classes both reach C.
    data = {"X": [[0], [0]], "y": y, "C": 1} | LINEAR | {"kernel": "rbf"}
    assert judge("svm.fit", data, {"alpha": alpha}, conventions=conventions).verdict == verdict


def test_the_three_conventions_of_libsvm_are_named_together_and_pass_once_declared():
    libsvm = changed(fit, alpha=by_first_label)
    for edits in CONVENTIONS.values():
        libsvm = changed(libsvm, **edits)
    result = examine("svm.fit", libsvm, cases=12)
    assert result.verdict == "convention"
    assert 'conventions=["b is rho", "alpha times y", "first label positive"]' in diagnoses(result)
    assert_passes(examine("svm.fit", libsvm, cases=12, conventions=tuple(CONVENTIONS)))


@pytest.mark.parametrize(("label", "verdict"), [(1, "pass"), (-1, "pass"), (0, "wrong")])
def test_the_sign_of_zero_is_either_sign_and_never_zero(label, verdict):
    data = {"cross": [[1, 2]], "y": [1], "alpha": [1], "b": -1}
    assert judge("svm.classify", data, [label, 1]).verdict == verdict
