"""The REINFORCE laws, as properties of the reference."""

import numpy as np
from hypothesis import given

from mlcanon.reference import reinforce
from mlcanon.spec import entries
from mlcanon.spec.language.processes import A
from mlcanon.spec.language.variables import Vector
from mlcanon.spec.qlearning.formulas import state
from mlcanon.spec.reinforce.formulas import baseline, rate, theta
from support.laws import assert_equal, inputs
from support.strategies import cases


@given(cases(entries["reinforce.policy_gradient"]))
def test_policy_gradient_theorem(case):
    logits, width = case.pop("theta"), 2.0**-14
    gradient = reinforce.policy_gradient(logits, **case)
    for step in width * np.eye(logits.size).reshape(-1, *logits.shape):
        above, below = (reinforce.objective(logits + side * step, **case) for side in (1, -1))
        # A central difference is itself an approximation, of about width².
        assert_equal((above - below) / (2 * width), gradient[step > 0], above, iterative=True)


@given(inputs(theta, state, Vector("worth", A), baseline, rate))
def test_baseline_is_unbiased(values):
    logits, here, worth, level, step = values
    chances = reinforce.policy(logits)[here]

    def mean(of):
        return sum(chance * of(action) for action, chance in enumerate(chances))

    assert_equal(mean(lambda a: reinforce.score(logits, here, a)), 0)
    plain = mean(lambda a: reinforce.update(logits, here, a, worth[a], step))
    based = mean(lambda a: reinforce.baseline_update(logits, here, a, worth[a], level, step))
    assert_equal(plain, based, worth, level)
