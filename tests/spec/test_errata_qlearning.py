"""The target and the ε-greedy policy as they circulate in print, and where they are wrong."""

import pytest

from mlcanon.conformance import judge
from mlcanon.spec import entries
from support.judging import diagnoses

MOVE = {"Q": [[1, 0], [4, 8]], "state": 0, "action": 0, "reward": 3, "next_state": 1, "gamma": 0.5}


def test_a_terminal_step_has_no_future():
    error = entries["qlearning.td_error"]
    assert error.evaluate(**MOVE, done=0) == 3 + 0.5 * 8 - 1
    assert error.evaluate(**MOVE, done=1) == 3 - 1
    result = judge("qlearning.update", MOVE | {"done": 1, "rate": 0.5}, [[4, 0], [4, 8]])
    assert result.verdict == "wrong"
    assert '"looks past a terminal step"' in diagnoses(result)


def test_the_printed_policy_sums_to_more_than_1_with_ties():
    inputs = {"q": [1, 1, 0], "epsilon": 0.1}
    printed = [0.9 + 0.1 / 3, 0.9 + 0.1 / 3, 0.1 / 3]
    assert sum(printed) == pytest.approx(1.9)
    result = judge("qlearning.epsilon_greedy", inputs, printed)
    assert result.verdict == "wrong"
    assert '"1 − ε for every best action"' in diagnoses(result)
    right = entries["qlearning.epsilon_greedy"].evaluate(**inputs)
    assert right == pytest.approx([29 / 60, 29 / 60, 2 / 60], rel=1e-15)
