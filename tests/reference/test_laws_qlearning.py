"""The Q-learning laws, as properties of the reference."""

import numpy as np
from hypothesis import given

from mlcanon.reference import qlearning
from mlcanon.spec import entries
from mlcanon.spec.language.processes import A, S
from mlcanon.spec.language.variables import Matrix
from mlcanon.spec.qlearning.formulas import Q, gamma, rewards, transition
from support.laws import assert_at_most, assert_equal, inputs
from support.strategies import cases


@given(inputs(Q, Matrix("other", S, A), transition, rewards, gamma))
def test_contraction(values):
    one, other, *process = values
    after = qlearning.bellman(one, *process), qlearning.bellman(other, *process)
    assert_at_most(np.abs(after[0] - after[1]), process[-1] * np.abs(one - other).max(), *after)


@given(cases(entries["qlearning.optimal_values"]))
def test_zero_expected_error(case):
    best = qlearning.optimal_values(**case).Q
    for pair in np.ndindex(best.shape):
        errors = [
            qlearning.td_error(best, *pair, case["rewards"][pair], following, 0, case["gamma"])
            for following in range(len(best))
        ]
        assert_equal(case["transition"][pair] @ errors, 0, best)


@given(cases(entries["qlearning.epsilon_greedy"]))
def test_policy_normalized(case):
    chances = qlearning.epsilon_greedy(**case)
    assert_equal(chances.sum(), 1)
    assert_at_most(case["epsilon"] / len(chances), chances)
