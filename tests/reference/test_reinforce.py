"""REINFORCE: hand-derived values, Sutton and Barto's short corridor, and training."""

import math
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mlcanon.reference import reinforce

THETA = np.log([[1.0, 3.0], [1.0, 1.0]])
# The state that left and right lead to. State 1 swaps them, and state 3 is the goal.
CORRIDOR = np.array([[0, 1], [2, 0], [1, 3], [3, 3]])
PROCESS = np.eye(4)[CORRIDOR], [[-1, -1]] * 3 + [[0, 0]], 1 - 1e-9, [1, 0, 0, 0]
HUGE_SPREAD = [[[1], [1]]], [[1e307, -1e307]], 0.999


def corridor_value(p):
    return reinforce.objective(np.log([[1 - p, p]] * 4), *PROCESS)


def logistic(x):
    return 1 / (1 + math.exp(-x))


class Corridor:
    """The short corridor, whose states all look alike."""

    observation_space = SimpleNamespace(n=1, start=0)
    action_space = SimpleNamespace(n=2, start=0)

    def reset(self, *, seed=None):
        self.state = 0
        return 0, {}

    def step(self, action):
        self.state = CORRIDOR[self.state, action]
        return 0, -1, self.state == 3, False, {}


class Loop:
    """One state, numbered 5, in which both the actions −1 and 0 pay the same."""

    observation_space = SimpleNamespace(n=1, start=5)
    action_space = SimpleNamespace(n=2, start=-1)

    def __init__(self, terminated=False, truncated=False, pay=1):
        self.ending, self.pay, self.actions = (terminated, truncated, {}), pay, []

    def reset(self, *, seed=None):
        return 5, {}

    def step(self, action):
        self.actions.append(action)
        return 5, self.pay, *self.ending


def test_formulas_by_hand():
    theta, score = THETA.copy(), np.array([[0.75, -0.75], [0, 0]])
    assert_array_equal(reinforce.returns([1, 2, 4], 0.5), [3, 4, 4])
    assert_array_equal(reinforce.returns([1, 2, 4], 1), [7, 6, 4])
    assert_allclose(reinforce.policy(theta), [[0.25, 0.75], [0.5, 0.5]], rtol=1e-15)
    assert_allclose(reinforce.score(theta, 0, 0), score, rtol=1e-15)
    assert_allclose(reinforce.update(theta, 0, 0, 4, 0.5), THETA + 2 * score, rtol=1e-14)
    assert_allclose(reinforce.baseline_update(theta, 0, 0, 4, 6, 0.5), THETA - score, rtol=1e-14)
    assert_array_equal(theta, THETA)


def test_a_saturated_policy_keeps_its_small_numbers():
    theta, tiny = [[1e6 + 100, 1e6]], math.exp(-100)
    assert_allclose(reinforce.policy(theta), [[1, tiny]], rtol=1e-15)
    assert_allclose(reinforce.score(theta, 0, 0), [[tiny, -tiny]], rtol=1e-15)
    gradient = reinforce.policy_gradient(theta, [[[1], [1]]], [[1, 0]], 0.5, [1])
    assert_allclose(gradient, [[2 * tiny, -2 * tiny]], rtol=1e-15)


def test_exact_values_are_sums_over_time():
    random = np.random.default_rng(0)
    theta, rewards = random.normal(size=(2, 4, 3))
    transition, start = random.dirichlet(np.ones(4), (4, 3)), random.dirichlet(np.ones(4))
    pi = np.exp(theta) / np.exp(theta).sum(axis=1, keepdims=True)
    Q, visits = np.zeros((4, 3)), np.zeros(4)
    for _ in range(200):
        Q = rewards + 0.75 * transition @ (pi * Q).sum(axis=1)
        visits = start + 0.75 * np.einsum("s,sa,sat->t", visits, pi, transition)
    gradient = np.einsum("s,sa,sab->sb", visits, pi * Q, np.eye(3) - pi[:, None])
    process = theta, transition, rewards, 0.75
    assert_allclose(reinforce.action_values(*process), Q, atol=1e-14)
    assert reinforce.objective(*process, start) == pytest.approx(start @ (pi * Q).sum(axis=1))
    assert_allclose(reinforce.policy_gradient(*process, start), gradient, atol=1e-14)


def test_sutton_and_barto_example_13_1():
    best = max(np.arange(1, 100) / 100, key=corridor_value)
    assert best == 0.59
    assert corridor_value(best) == pytest.approx(-11.6, abs=0.1)
    # The value is −2(2 − p)/(p(1 − p)), which is greatest at p = 2 − √2.
    assert corridor_value(2 - math.sqrt(2)) == pytest.approx(-6 - 4 * math.sqrt(2), abs=1e-6)


@pytest.mark.parametrize(
    ("options", "first", "second"),
    [({}, 2, 2), ({"baseline": [0.5, 9]}, 1.5, 1.5), ({"discount_updates": True}, 2, 1)],
)
def test_fit_takes_each_score_at_the_latest_theta(options, first, second):
    theta = np.zeros((2, 2))
    model = reinforce.fit(theta, [0, 0], [0, 1], [1, 2], 0.5, 1, **options)
    moved = first / 2 - second * logistic(first)
    assert_allclose(model.theta, [[moved, -moved], [0, 0]], rtol=1e-14)
    assert model.policy[0, 0] == pytest.approx(logistic(2 * moved))
    assert not theta.any()
    assert not pickle.loads(pickle.dumps(model)).theta.flags.writeable


@pytest.mark.parametrize("baseline", [False, True])
@pytest.mark.parametrize(("p", "rate"), [(0.05, 2**-12), (0.95, None)])
def test_training_approaches_the_short_corridors_optimum(baseline, rate, p):
    theta = np.log([[1 - p, p]])
    model = reinforce.train(Corridor(), 2000, gamma=1, rate=rate, baseline=baseline, theta=theta)
    assert corridor_value(p) < -44
    assert corridor_value(model.policy[0, 1]) > -12  # the value of a fair coin; the best is −11.66


@pytest.mark.parametrize(
    ("terminated", "truncated", "baseline", "advantages"),
    [
        (True, False, False, [1, 1, 1]),
        (True, True, True, [1, 0, 0]),
        (False, True, False, [1, 1.5, 1.75]),
        (False, False, True, [1.5, 1, 3 / 8, 1 / 4, 3 / 32, 1 / 16]),
    ],
)
def test_only_termination_ends_the_return(terminated, truncated, baseline, advantages):
    env = Loop(terminated, truncated)
    model = reinforce.train(
        env, 3, gamma=0.5, rate=1, baseline=baseline, value_rate=1, max_episode_steps=2
    )
    logit = 0.0
    for action, advantage in zip(env.actions, advantages, strict=True):
        logit += advantage * ((action == -1) - logistic(2 * logit))
    assert_allclose(model.theta, [[logit, -logit]], rtol=1e-13)
    assert_array_equal(model.episode_rewards, [len(advantages) / 3] * 3)


@pytest.mark.parametrize("discount_updates", [False, True])
def test_an_episode_of_training_is_one_fit(discount_updates):
    env, settings = Loop(), {"gamma": 0.5, "rate": 0.25, "discount_updates": discount_updates}
    trained = reinforce.train(env, 1, max_episode_steps=6, **settings)
    fitted = reinforce.fit([[0, 0]], [0] * 6, np.add(env.actions, 1), [1] * 6, **settings)
    assert_array_equal(trained.theta, fitted.theta)


@pytest.mark.parametrize("scale", [2.0**-700, 2.0**700])
def test_the_default_rate_suits_rewards_of_any_size(scale):
    plain, scaled = (
        reinforce.train(Loop(pay=pay), 5, max_episode_steps=3).theta for pay in (1, scale)
    )
    assert plain.all()
    assert_allclose(scaled, plain, rtol=1e-12)


def test_actions_are_drawn_from_the_policy():
    model, random = reinforce.train(Loop(True, pay=0), 1, theta=THETA[:1]), np.random.default_rng(0)
    actions = [model.act(5, random) for _ in range(2000)]
    assert -np.mean(actions) == pytest.approx(0.25, abs=0.04)


def test_training_crosses_gymnasiums_frozen_lake():
    env = pytest.importorskip("gymnasium").make("FrozenLake-v1", is_slippery=False)
    first, again = (reinforce.train(env, 1000) for _ in range(2))
    assert first.episode_rewards[-100:].mean() > 0.9
    assert_array_equal(first.theta, again.theta)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: reinforce.returns([1], -0.5), "gamma must be at least 0"),
        (lambda: reinforce.policy([[np.inf]]), "theta must be finite"),
        (lambda: reinforce.score(THETA, 0, 2), "action must be at most 1"),
        (lambda: reinforce.update(THETA, 0, 0, 1, -1), "rate must be at least 0"),
        (lambda: reinforce.action_values([[0]], [[[1]]], [[1]], 1), "gamma must be below 1"),
        (lambda: reinforce.objective([[0]], [[[1]]], [[1]], 0.5, [2]), "start must sum to 1"),
        (lambda: reinforce.policy_gradient(THETA, *PROCESS), "rewards must have shape"),
        (lambda: reinforce.fit(THETA, [2], [0], [1], 1, 1), "states must be below 2"),
        (lambda: reinforce.fit(THETA, [0], [0], [1], 1, 1, [0]), "baseline must have shape"),
        (lambda: reinforce.fit(THETA, [0], [0], [1e308], 1, 4), "overflow"),
        (lambda: reinforce.returns([1e308, 1e308], 1), "overflow"),
        (lambda: reinforce.baseline_update(THETA, 0, 0, 1e308, -1e308, 0), "overflow"),
        (lambda: reinforce.policy_gradient([[0, 0]], *HUGE_SPREAD, [1]), "overflow"),
        (lambda: reinforce.train(Loop(), baseline=[0.5]), "baseline must be True or False"),
        (lambda: reinforce.train(Loop(), 0), "episodes must be at least 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
