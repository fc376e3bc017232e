"""The judge of the reinforce entries, on sound and on faulty code."""

from functools import partial

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.spec import Law, entries
from support import reinforce
from support.judging import checks, diagnoses, examine
from support.reinforce import fit, returns

IDS = [id for id in entries if id.startswith("reinforce.") and not isinstance(entries[id], Law)]


def examined(solver, cases=14, **options):
    return examine("reinforce.fit", solver, cases=cases, **options)


def assert_passes(result):
    assert (result.findings, result.verdict) == ((), "pass")


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("id", IDS)
def test_sound_code_passes(id, dtype):
    assert_passes(examine(id, getattr(reinforce, id.split(".")[1]), cases=14, dtype=dtype))


def test_a_fit_need_not_take_a_baseline():
    def without(theta, states, actions, rewards, gamma, rate):
        return fit(theta, states, actions, rewards, gamma, rate)

    assert_passes(examined(without))


SUMMED, DISCOUNTED = entries["reinforce.fit"].conventions


@pytest.mark.parametrize("names", [(SUMMED,), (DISCOUNTED,), (SUMMED, DISCOUNTED)])
def test_a_convention_is_named_and_passes_once_declared(names):
    solver = partial(fit, summed=SUMMED in names, discounted=DISCOUNTED in names)
    result, listed = examined(solver), ", ".join(f'"{name}"' for name in names)
    assert result.verdict == "convention"
    assert f"conventions=[{listed}]" in diagnoses(result)
    assert_passes(examined(solver, conventions=names))
    assert examined(fit, conventions=names).verdict == "wrong"


MISTAKES = {
    "descent": lambda rate, **rest: fit(rate=-rate, **rest),
    "baseline ignored": lambda baseline=None, **rest: fit(**rest),
    "reward in place of the return": partial(fit, worth=lambda rewards, gamma: rewards),
    "whole return at every step": partial(fit, worth=lambda r, g: 0 * r + returns(r, g)[0]),
    "in reverse order": partial(fit, order=reversed),
}


@pytest.mark.parametrize("name", entries["reinforce.fit"].mistakes)
def test_a_mistake_is_named(name):
    result = examined(MISTAKES[name])
    assert result.verdict == "wrong"
    assert f'mistake "{name}"' in diagnoses(result)


def test_a_step_that_is_slightly_off_is_rejected():
    assert checks(examined(lambda rate, **rest: fit(rate=rate * 1.001, **rest))) == {"theta"}


@pytest.mark.parametrize(
    ("gap", "error", "verdict"),
    [(20, 1e-15, "pass"), (20, 1e-10, "imprecise"), (20, 1e-3, "wrong"), (60, 1e-15, "unchecked")],
)
def test_a_rare_action_may_take_on_the_rounding_of_a_common_one(gap, error, verdict):
    inputs = {"theta": [[gap, 0]], "transition": [[[1], [1]]], "rewards": [[1, 0]], "gamma": 0.5}
    slope = 2 * np.exp(-gap) / (1 + np.exp(-gap)) ** 2  # of the objective 2π(0)
    answer = [[slope + error, -slope - error]]
    assert judge("reinforce.policy_gradient", inputs | {"start": [1]}, answer).verdict == verdict


def test_a_softmax_that_overflows_is_unstable():
    def naive(theta):
        return np.exp(theta) / np.exp(theta).sum(axis=1, keepdims=True)

    assert examine("reinforce.policy", naive, cases=14).verdict == "unstable"


def test_returns_that_divide_by_the_discount_are_unstable():
    def divided(rewards, gamma):
        powers = gamma ** np.arange(len(rewards))
        return np.cumsum((powers * rewards)[::-1])[::-1] / powers

    findings = examine("reinforce.returns", divided).findings
    assert {(one.input_class, one.verdict) for one in findings} == {("domain_edge", "unstable")}


def test_a_long_episode_is_still_judged():
    random = np.random.default_rng(0)
    inputs = {name: random.integers(2, size=50) for name in ("states", "actions")}
    inputs |= {"theta": np.zeros((2, 2)), "rewards": random.normal(size=50)}
    inputs |= {"gamma": 0.9, "rate": 0.1}
    table = fit(**inputs)["theta"]
    assert judge("reinforce.fit", inputs, {"theta": table}).verdict == "pass"
    assert judge("reinforce.fit", inputs, {"theta": table + 1e-3}).verdict == "wrong"
