"""The judge of the qlearning entries, on sound and on faulty code."""

from functools import partial

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.cases.generate import generate
from mlcanon.conformance.cases.shrink import shrink
from mlcanon.spec import entries
from support import qlearning
from support.candidate import changed
from support.judging import assert_passes, examine
from support.qlearning import fit, optimal_values


def examined(name, solver, cases=16, **options):
    return examine(f"qlearning.{name}", solver, cases=cases, **options)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("name", ["td_error", "update"])
def test_sound_code_passes(name, dtype):
    assert_passes(examined(name, getattr(qlearning, name), dtype=dtype))


@pytest.mark.parametrize(
    "share",
    [
        lambda count: np.eye(count)[0],
        lambda count: np.eye(count)[-1],
        lambda count: np.random.default_rng(count).dirichlet(np.ones(count)),
    ],
)
def test_the_best_actions_may_share_in_any_way(share):
    assert_passes(examined("epsilon_greedy", partial(qlearning.epsilon_greedy, share=share), 40))


@pytest.mark.parametrize(
    ("chances", "verdict"),
    [
        ([0.1, 0.8, 0.1], "pass"),
        ([0.3, 0.6, 0.1], "pass"),
        ([0.099, 0.801, 0.1], "wrong"),
        ([0.45, 0.449, 0.101], "wrong"),
        ([0.45, 0.449, 0.1], "wrong"),
        ([0.1, 0.1, 0.8], "wrong"),
        ([0.45, 0.45 + 1e-9, 0.1], "imprecise"),
    ],
)
def test_sharing_excuses_nothing_else(chances, verdict):
    inputs = {"q": [1, 1, 0], "epsilon": 0.3}
    assert judge("qlearning.epsilon_greedy", inputs, chances).verdict == verdict


def test_values_that_are_merely_close_do_not_tie():
    inputs = {"q": [1, 1 - 1e-9], "epsilon": 0.5}
    assert judge("qlearning.epsilon_greedy", inputs, [0.5, 0.5]).verdict == "wrong"


# In state 0, staying for 1 at each step ties with leaving for 2 once. In state 1 staying is best.
TIED = {"transition": [[[1, 0], [0, 1]], [[0, 1], [1, 0]]], "rewards": [[1, 2], [0, -2]]}
TIED |= {"gamma": 0.5}


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ({"Q": [[2, 2], [0, -1]], "policy": [0, 0]}, "pass"),
        ({"Q": [[2 - 1e-7, 2], [0, -1]], "policy": [0, 0]}, "pass"),
        ({"policy": [1, 0]}, "pass"),
        ({"policy": [1, 1]}, "wrong"),
        ({"policy": [0.5, 0]}, "wrong"),
        ({"policy": [2, 0]}, "wrong"),
        ({"policy": [-1, 0]}, "wrong"),
        ({"Q": [[2, 2], [0, -1.0001]]}, "imprecise"),
        ({"Q": [[2, 2], [0, -1.1]]}, "wrong"),
    ],
)
def test_any_greedy_action_and_no_other(answer, verdict):
    assert judge("qlearning.optimal_values", TIED, answer).verdict == verdict


def test_a_small_residual_is_not_enough():
    inputs = {"transition": [[[1]]], "rewards": [[1]], "gamma": 1 - 2**-20}
    assert judge("qlearning.optimal_values", inputs, {"Q": [[2**20]]}).verdict == "pass"
    assert judge("qlearning.optimal_values", inputs, {"Q": [[2**19]]}).verdict == "wrong"


def test_an_early_stop_is_imprecise_until_it_is_declared():
    rough = partial(optimal_values, stop=1e-5)
    assert examined("optimal_values", rough, keep=["Q"]).verdict == "imprecise"
    assert_passes(examined("optimal_values", rough, tolerance=1e-3))


def test_a_table_that_is_barely_off_is_imprecise():
    barely = changed(fit, Q=lambda table, v: table * (1 + 1e-9))
    assert examined("fit", barely, cases=4).verdict == "imprecise"


def test_a_long_record_is_still_judged():
    random = np.random.default_rng(0)
    inputs = {name: random.integers(2, size=400) for name in ("states", "actions", "next_states")}
    inputs |= {"Q": np.zeros((2, 2)), "rewards": random.normal(size=400), "gamma": 0.99}
    inputs |= {"dones": random.random(400) < 0.01, "rate": 0.5}
    table = fit(**inputs)["Q"]
    assert judge("qlearning.fit", inputs, {"Q": table}).verdict == "pass"
    assert judge("qlearning.fit", inputs, {"Q": table + 1e-3}).verdict == "wrong"


@pytest.mark.parametrize("name", ["update", "fit"])
def test_an_index_stays_in_the_table_while_a_case_shrinks(name):
    entry = entries[f"qlearning.{name}"]

    def runs(case):
        return getattr(qlearning, name)(**case.inputs) is not None

    for case in generate(entry, 0, 4, "float64", ()):
        smallest, _ = shrink(entry, case, "float64", runs, 40)
        assert smallest.inputs["Q"].shape == (1, 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"state": 2}, "state is below S"),
        ({"action": 3}, "action is below A"),
        ({"next_state": -1}, "next_state must be whole, from 0"),
        ({"done": 2}, "done must be 1 where"),
        ({"gamma": 1.5}, "gamma must be from 0 to 1"),
    ],
)
def test_a_bad_move_is_named(change, message):
    move = {"Q": np.zeros((2, 3)), "state": 1, "action": 2, "reward": 1, "next_state": 0}
    with pytest.raises(ValueError, match=message):
        entries["qlearning.td_error"].evaluate(**move | {"done": False, "gamma": 1} | change)


@pytest.mark.parametrize(
    ("mass", "gamma", "message"),
    [(0.9, 0.5, "summing to 1"), (1, 1, "below 1"), (1 + 1e-7, 1 - 1e-8, "sum of each row")],
)
def test_a_process_without_a_fixed_point_is_refused(mass, gamma, message):
    inputs = {"transition": [[[mass]]], "rewards": [[1]], "gamma": gamma}
    with pytest.raises(ValueError, match=message):
        entries["qlearning.optimal_values"].bind(inputs)
