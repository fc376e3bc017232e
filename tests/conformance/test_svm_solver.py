"""The suite's exact solver must itself meet the conditions that it helps to judge."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlcanon.conformance import judge
from mlcanon.conformance.families.svm.solver import optimum
from mlcanon.spec import entries
from support.strategies import whole_cases

LINEAR = {"C": 1, "kernel": "linear", "gamma": 1, "coef0": 0, "degree": 1}


@pytest.mark.parametrize("hard", [False, True], ids=["ordinary", "hard"])
@pytest.mark.parametrize("id", ["svm.fit", "svm.fit_hard"])
@given(data=st.data())
def test_its_answer_meets_the_kkt_conditions(id, hard, data):
    case = data.draw(whole_cases(entries[id], hard))
    best = optimum(case.values)
    for end in (best.low, best.high):
        answer = {"alpha": best.alpha, "b": end - best.shift, "decision": best.scores + end}
        result = judge(id, case.inputs, answer | {"w": best.w}, tolerance=1e-12)
        assert result.findings == ()


@pytest.mark.parametrize(
    ("x", "y", "alpha", "w", "b"),
    [
        ([0, 1, 2, 3], [-1, 1, -1, 1], [5 / 9, 1, 1, 5 / 9], 2 / 3, (-1, -1)),
        ([0, 50], [-1, 1], [0.0008, 0.0008], 0.04, (-1, -1)),
        ([0, 1], [-1, 1], [1, 1], 1, (-1, 0)),
    ],
)
def test_optima_derived_by_hand(x, y, alpha, w, b):
    X = np.c_[x]
    best = optimum(entries["svm.fit"].bind({"X": X, "y": y, "query": X} | LINEAR))
    assert (best.alpha.tolist(), best.w.tolist()) == (alpha, [w])
    assert (best.low - best.shift, best.high - best.shift) == pytest.approx(b, abs=1e-15)


@pytest.mark.parametrize("x", [[0, 1, 2], [0, 0, -1], [0, 0, 0], [1e9, 1e9 + 1, 1e9 + 2]])
def test_the_hard_margin_is_not_defined_where_no_plane_separates(x):
    with pytest.raises(ValueError, match="a plane separates"):
        judge("svm.fit_hard", {"X": np.c_[x], "y": [1, -1, 1]}, {"b": 0})
