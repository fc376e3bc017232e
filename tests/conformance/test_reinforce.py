"""The judge of the reinforce entries, on sound and on faulty code."""

from functools import partial

import numpy as np
import pytest

from mlcanon.conformance import judge
from support import reinforce
from support.judging import assert_passes, diagnoses, examine
from support.reinforce import fit

# These have no sound candidate among the measures.
NAMES = ["returns", "policy", "score", "action_values", "update", "baseline_update"]


def examined(solver, cases=14, **options):
    return examine("reinforce.fit", solver, cases=cases, **options)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("name", NAMES)
def test_sound_code_passes(name, dtype):
    assert_passes(examine(f"reinforce.{name}", getattr(reinforce, name), cases=14, dtype=dtype))


def test_a_fit_need_not_take_a_baseline():
    def without(theta, states, actions, rewards, gamma, rate):
        return fit(theta, states, actions, rewards, gamma, rate)

    assert_passes(examined(without))


def test_two_conventions_are_named_together_and_bind_once_declared():
    names = ("summed at the first theta", "discounted updates")
    solver = partial(fit, summed=True, discounted=True)
    result = examined(solver)
    assert result.verdict == "convention"
    assert 'conventions=["{}", "{}"]'.format(*names) in diagnoses(result)
    assert_passes(examined(solver, conventions=names))
    assert examined(fit, conventions=names).verdict == "wrong"


@pytest.mark.parametrize(("error", "passes"), [(1e-15, True), (1e-10, False)])
def test_a_value_of_zero_may_take_on_the_rounding_of_another_actions(error, passes):
    inputs = {"theta": [[1024, 0]], "transition": [[[1], [1]]], "rewards": [[0, 1]], "gamma": 0.5}
    assert (judge("reinforce.action_values", inputs, [[error, 1]]).findings == ()) == passes
    assert (judge("reinforce.objective", inputs | {"start": [1]}, error).findings == ()) == passes


@pytest.mark.parametrize(
    ("gap", "error", "verdict"),
    [(20, 1e-15, "pass"), (20, 1e-10, "imprecise"), (20, 1e-3, "wrong"), (60, 1e-15, "unchecked")],
)
def test_a_rare_action_may_take_on_the_rounding_of_a_common_one(gap, error, verdict):
    inputs = {"theta": [[gap, 0]], "transition": [[[1], [1]]], "rewards": [[1, 0]], "gamma": 0.5}
    slope = 2 * np.exp(-gap) / (1 + np.exp(-gap)) ** 2  # of the objective 2π(0)
    answer = [[slope + error, -slope - error]]
    assert judge("reinforce.policy_gradient", inputs | {"start": [1]}, answer).verdict == verdict


def test_a_long_episode_is_still_judged():
    random = np.random.default_rng(0)
    inputs = {name: random.integers(2, size=50) for name in ("states", "actions")}
    inputs |= {"theta": np.zeros((2, 2)), "rewards": random.normal(size=50)}
    inputs |= {"gamma": 0.9, "rate": 0.1}
    table = fit(**inputs)["theta"]
    assert judge("reinforce.fit", inputs, {"theta": table}).verdict == "pass"
    assert judge("reinforce.fit", inputs, {"theta": table + 1e-3}).verdict == "wrong"
