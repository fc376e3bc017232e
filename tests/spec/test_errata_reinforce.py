"""The usual update is said to follow the gradient of the discounted return, and needs γᵗ for it."""

from itertools import product

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.spec import entries
from support.judging import diagnoses

# State 0 leads to 1, and that to the terminal 2. Only action 0 in state 1 pays, so the objective
# is γ·π(0 given 1), and at the uniform policy its gradient in that row is ±γ/4.
THETA, GAMMA = np.zeros((3, 2)), 0.5
PROCESS = {"transition": np.eye(3)[[[1, 1], [2, 2], [2, 2]]], "rewards": [[0, 0], [1, 0], [0, 0]]}
PROCESS |= {"theta": THETA, "gamma": GAMMA, "start": [1, 0, 0]}


def expected_update(weight):
    """The mean over the four episodes, which are equally likely."""
    total = np.zeros((3, 2))
    for actions in product(range(2), repeat=2):
        G = entries["reinforce.returns"].evaluate(rewards=[0, 1 - actions[1]], gamma=GAMMA)
        for t, action in enumerate(actions):
            step = {"state": t, "action": action, "G": weight**t * G[t], "rate": 1}
            total += entries["reinforce.update"].evaluate(theta=THETA, **step)
    return (total / 4).tolist()


def test_only_the_weighted_update_follows_the_gradient():
    gradient = [[0, 0], [1 / 8, -1 / 8], [0, 0]]
    assert entries["reinforce.objective"].evaluate(**PROCESS) == 1 / 4
    assert entries["reinforce.policy_gradient"].evaluate(**PROCESS).tolist() == gradient
    assert expected_update(GAMMA) == gradient
    assert expected_update(1) == [[0, 0], [1 / 4, -1 / 4], [0, 0]]


@pytest.mark.parametrize(("second", "verdict"), [(1 / 2, "pass"), (1 / 4, "convention")])
def test_the_usual_update_is_the_default_and_the_weighted_one_a_convention(second, verdict):
    episode = {"theta": THETA, "states": [0, 1], "actions": [0, 0], "rewards": [0, 1]}
    answer = {"theta": [[1 / 4, -1 / 4], [second, -second], [0, 0]]}
    result = judge("reinforce.fit", episode | {"gamma": GAMMA, "rate": 1}, answer)
    assert result.verdict == verdict
    assert ('"discounted updates"' in diagnoses(result)) == (verdict == "convention")
