"""Boosting, descent and learning from moves on large data, where the answers are known by hand."""

import numpy as np
import pytest

from mlcanon.conformance import judge

ROWS = 4_000


def stump(cut):
    """One round on y = x over 0 … ROWS − 1, whose best split is in the middle."""
    x = np.arange(float(ROWS))
    inputs = {"X": x[:, None], "y": x, "loss": "squared_error", "rounds": 1, "max_depth": 1}
    inputs |= {"rate": 1, "l2": 0, "min_child_weight": 0, "initial": 0}
    means = np.where(x < cut, (cut - 1) / 2, (cut + ROWS - 1) / 2)
    return inputs, means


def test_a_split_one_row_from_the_best_is_wrong_in_float64_and_a_tie_in_float32():
    inputs, means = stump(ROWS // 2 + 1)
    assert judge("gboost.fit_newton", inputs, {"predictions": means}).verdict == "wrong"
    tied = judge("gboost.fit_newton", inputs, {"predictions": means}, dtype="float32")
    assert tied.verdict == "pass"


def test_many_tied_splits_do_not_excuse_a_leaf_that_is_off():
    inputs, means = stump(ROWS // 2)
    means[: ROWS // 2] *= 1.1
    off = judge("gboost.fit_newton", inputs, {"predictions": means}, dtype="float32")
    assert off.verdict == "wrong"


def test_a_start_that_is_off_is_told_what_it_loses():
    """½·n·(the distance from the mean)²."""
    inputs = {"y": np.arange(ROWS) % 2, "loss": "squared_error"}
    (finding,) = judge("gboost.initial", inputs, {"initial": 0.6}).findings
    assert "loss of 520 is at least 20 above the least" in finding.diagnosis


@pytest.mark.parametrize(("slope", "verdict"), [(1, "pass"), (1.01, "wrong")])
def test_one_relu_near_its_kink_leaves_a_large_descent_to_be_judged(slope, verdict):
    """With every weight 1 and every target 0, the gradients are the means of x(x + 1) and x²."""
    x = np.append(np.ones(ROWS - 1), 2.0**-20)[:, None]
    inputs = {"X": x + 1, "Y": 0 * x, "weights": [[[1]], [[1]]], "biases": [[-1], [0]]}
    inputs |= {"activation": "relu", "loss": "squared_error", "rate": 0.25, "steps": 1}
    share = (ROWS - 1) / ROWS
    weights = [[[1 - slope * share / 2]], [[1 - share / 4]]]
    assert judge("mlp.fit", inputs, {"weights": weights}, dtype="float32").verdict == verdict


@pytest.mark.parametrize(("off", "verdict"), [(0, "pass"), (1e-4, "wrong")])
def test_a_long_episode_in_one_state_is_judged(off, verdict):
    """Two actions in turn, with one reward: the lead d of the first settles into a cycle.

    A step of 1 adds 2σ(−d) for the first action, and takes 2σ(d) off for the second. The cycle
    from −d to d has 2d = 2σ(d).
    """
    lead = 0.5
    for _ in range(100):
        lead = 1 / (1 + np.exp(-lead))
    inputs = {"theta": [[0, 0]], "states": [0] * 600, "actions": [0, 1] * 300}
    inputs |= {"rewards": [1] * 600, "gamma": 0, "rate": 1}
    theta = [[off - lead / 2, lead / 2]]
    assert judge("reinforce.fit", inputs, {"theta": theta}).verdict == verdict
