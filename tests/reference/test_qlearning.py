"""Q-learning: hand-derived values, Sutton and Barto's examples, and training."""

import itertools
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mlcanon.reference import ConvergenceWarning, qlearning

Q = [[1.0, 2.0], [4.0, 3.0]]
# Action 0 stays, and action 1 goes to the other state.
SWITCH = np.array([np.eye(2), np.eye(2)[::-1]])


def grid(rows, columns, rule):
    """The process in which rule(cell, cell after a plain move) gives the next cell and reward."""
    transition, rewards = np.zeros((rows, columns, 4, rows, columns)), np.zeros((rows, columns, 4))
    for r, c in np.ndindex(rows, columns):
        for a, (down, right) in enumerate([(-1, 0), (0, 1), (1, 0), (0, -1)]):
            moved = min(max(r + down, 0), rows - 1), min(max(c + right, 0), columns - 1)
            cell, rewards[r, c, a] = rule((r, c), moved)
            transition[r, c, a][cell] = 1
    return transition.reshape(rows * columns, 4, -1), rewards.reshape(-1, 4)


class Loop:
    """One state, numbered 5, and the actions −1 and 0. Action −1 pays 1."""

    observation_space = SimpleNamespace(n=1, start=5)
    action_space = SimpleNamespace(n=2, start=-1)

    def __init__(self, ending=(False, True, {}), observation=5, pay=1.0):
        self.ending, self.observation, self.pay = ending, observation, pay
        self.seeds, self.actions = [], []

    def reset(self, *, seed=None):
        self.seeds.append(seed)
        return 5, {}

    def step(self, action):
        self.actions.append(action)
        return self.observation, {-1: self.pay, 0: 0}[action], *self.ending


class WithoutInfo(Loop):
    def reset(self, *, seed=None):
        return 5


@pytest.mark.parametrize(("done", "error"), [(False, 5), (0.0, 5), (np.True_, 3), (1, 3)])
def test_td_error_and_update_by_hand(done, error):
    table = np.array(Q)
    assert qlearning.td_error(table, 0, 1, 5, 1, done, 0.5) == error
    updated = qlearning.update(table, 0, 1, 5, 1, done, 0.5, 0.25)
    assert_array_equal(updated, [[1, 2 + error / 4], [4, 3]])
    assert_array_equal(table, Q)


def test_bellman_and_epsilon_greedy_by_hand():
    transition = [[[1, 0], [0.5, 0.5]], [[0.25, 0.75], [0, 1]]]
    assert_array_equal(qlearning.bellman(Q, transition, np.eye(2), 0.5), [[2, 1.5], [1.75, 3]])
    assert_array_equal(8 * qlearning.epsilon_greedy([1, 3, 3, 2], 0.5), [1, 5, 1, 1])


def test_fit_applies_the_updates_in_order():
    table = np.zeros((2, 2))
    model = qlearning.fit(table, [1, 0, 1], [0, 1, 0], [4, 1, 0], [0, 1, 0], [1, 0, 1], 0.5, 0.5)
    assert_array_equal(model.Q, [[0, 1], [1, 0]])
    assert_array_equal(model.policy, [1, 0])
    assert not table.any()
    assert not pickle.loads(pickle.dumps(model)).Q.flags.writeable


def test_sutton_and_barto_figure_3_5():
    def rule(cell, moved):
        jumps = {(0, 1): ((4, 1), 10), (0, 3): ((2, 3), 5)}
        return jumps.get(cell, (moved, -1 if moved == cell else 0))

    published = [
        [22.0, 24.4, 22.0, 19.4, 17.5],
        [19.8, 22.0, 19.8, 17.8, 16.0],
        [17.8, 19.8, 17.8, 16.0, 14.4],
        [16.0, 17.8, 16.0, 14.4, 13.0],
        [14.4, 16.0, 14.4, 13.0, 11.7],
    ]
    optimal = qlearning.optimal_values(*grid(5, 5, rule), 0.9)
    assert_allclose(optimal.Q.max(axis=1).reshape(5, 5), published, rtol=0, atol=0.05)
    assert optimal.converged
    assert optimal.residual < 1e-13


def test_sutton_and_barto_example_6_6():
    def rule(cell, moved):
        if cell == (3, 11):
            return cell, 0
        return ((3, 0), -100) if moved[0] == 3 and 1 <= moved[1] <= 10 else (moved, -1)

    process, table = grid(4, 12, rule), np.zeros((48, 4))
    for _ in range(48):
        table = qlearning.bellman(table, *process, 1)
    assert table[36].max() == -13
    assert qlearning.optimal_values(*process, 1 - 1e-12).Q[36].max() == pytest.approx(-13, abs=1e-9)


@pytest.mark.parametrize("gamma", [0, 0.5, 0.999])
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_optimal_values_are_the_best_of_all_policies(gamma, scale):
    random, states = np.random.default_rng(0), np.arange(4)
    transition, rewards = random.dirichlet([0.2] * 4, (4, 3)), scale * random.normal(size=(4, 3))
    values = [
        np.linalg.solve(np.eye(4) - gamma * transition[states, policy], rewards[states, policy])
        for policy in itertools.product(range(3), repeat=4)
    ]
    expected = rewards + gamma * transition @ np.max(values, axis=0)
    optimal = qlearning.optimal_values(transition, rewards, gamma)
    assert_allclose(optimal.Q, expected, rtol=1e-11)
    assert_array_equal(optimal.policy, expected.argmax(axis=1))


def test_optimal_values_end_when_every_action_ties():
    transition = np.random.default_rng(0).dirichlet(np.ones(60), (60, 4))
    optimal = qlearning.optimal_values(transition, np.full((60, 4), 0.1), 0.999, max_iterations=20)
    assert optimal.converged
    assert_allclose(optimal.Q, 100, rtol=1e-11)


def test_optimal_values_warn_when_cut_short():
    with pytest.warns(ConvergenceWarning, match="max_iterations=1"):
        optimal = qlearning.optimal_values(SWITCH, [[1, 0], [8, 0]], 0.5, max_iterations=1)
    assert (optimal.converged, optimal.residual) == (False, 3)  # staying earns 2, and leaving 8


def test_training_finds_the_path_along_the_cliff():
    env = pytest.importorskip("gymnasium").make("CliffWalking-v1")
    model = qlearning.train(env, 500, gamma=1, rate=0.5)
    state, total = env.reset()[0], 0
    for _ in range(13):
        state, reward, terminated, _, _ = env.step(model.act(state))
        total += reward
    assert (total, terminated) == (-13, True)
    assert model.Q[36].max() == pytest.approx(-13, abs=1e-3)


def test_the_seed_fixes_the_agent_and_the_environment():
    make = pytest.importorskip("gymnasium").make
    first, again, other = (
        qlearning.train(make("FrozenLake-v1"), 30, Q=np.ones((16, 4)), seed=seed).Q
        for seed in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("terminated", "truncated", "expected"),
    [(True, False, [1, 0]), (True, True, [1, 0]), (False, True, [2, 1]), (False, False, [2, 1])],
)
def test_only_termination_ends_the_future(terminated, truncated, expected):
    env = Loop((terminated, truncated, {}))
    model = qlearning.train(env, 200, gamma=0.5, rate=1, epsilon=1, max_episode_steps=1, seed=7)
    assert_allclose(model.Q, [expected], rtol=1e-12)
    assert model.act(5) == -1
    assert env.seeds == [7] + [None] * 199
    assert_array_equal(model.episode_rewards, np.negative(env.actions))


@pytest.mark.parametrize(("pay", "epsilon", "share"), [(0, 0, 0.5), (1, 0.5, 0.75)])
def test_training_is_epsilon_greedy_with_random_ties(pay, epsilon, share):
    env = Loop((True, False, {}), pay=pay)
    qlearning.train(env, 2000, epsilon=epsilon)
    assert -np.mean(env.actions) == pytest.approx(share, abs=0.04)


def test_gymnasiums_spaces_are_told_apart():
    spaces, env = pytest.importorskip("gymnasium").spaces, Loop()
    env.observation_space = spaces.Discrete(1, start=5)
    env.action_space = spaces.Discrete(2, start=-1)
    assert qlearning.train(env, 50).act(np.int64(5)) == -1
    for env.action_space in (spaces.Box(0, 1), spaces.MultiBinary(2), spaces.MultiDiscrete([2])):
        with pytest.raises(ValueError, match="action_space must be Discrete"):
            qlearning.train(env)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: qlearning.td_error(Q, 2, 0, 0, 0, 0, 1), "state must be at most 1"),
        (lambda: qlearning.td_error(Q, 0, -1, 0, 0, 0, 1), "action must be at least 0"),
        (lambda: qlearning.td_error(Q, 0, 0, 0, 0, 0.5, 1), "done must be a whole number"),
        (lambda: qlearning.update(Q, 0, 0, 0, 0, 0, 1.5, 1), "gamma must be at most 1"),
        (lambda: qlearning.bellman(Q, 2 * SWITCH, Q, 1), "transition must sum to 1"),
        (lambda: qlearning.bellman(Q, SWITCH, [[1, 2]], 1), "rewards must have shape"),
        (lambda: qlearning.epsilon_greedy([1], 2), "epsilon must be at most 1"),
        (lambda: qlearning.fit(Q, [0], [0], [0], [2], [0], 1, 1), "next_states must be below 2"),
        (lambda: qlearning.fit(Q, [0], [0], [1e308], [0], [0], 1, 4), "overflow"),
        (lambda: qlearning.td_error([[1e308]], 0, 0, -1e308, 0, 1, 1), "overflow"),
        (lambda: qlearning.update(Q, 0, 0, 1e308, 0, 0, 1, 4), "overflow.*lower rate"),
        (lambda: qlearning.bellman([[1e308]], [[[1]]], [[1e308]], 1), "overflow"),
        (lambda: qlearning.optimal_values(SWITCH, Q, 1), "gamma must be below 1"),
        (lambda: qlearning.optimal_values(SWITCH * (1 + 1e-7), Q, 1 - 1e-9), "too close to 1"),
        (lambda: qlearning.optimal_values([[[1]]], [[1e308]], 0.9), "overflow"),
        (lambda: qlearning.train("CliffWalking-v1"), "observation_space must be Discrete"),
        (lambda: qlearning.train(Loop(observation=0)), "from 5 to 5, but is 0"),
        (lambda: qlearning.train(Loop(observation=5.5)), "must be an integer"),
        (lambda: qlearning.train(Loop(pay=np.nan)), "reward from env.step must be finite"),
        (lambda: qlearning.train(Loop((True, {}))), "returns 4 values"),
        (lambda: qlearning.train(WithoutInfo()), r"reset must return \(observation, info\)"),
        (lambda: qlearning.train(Loop(), Q=Q), "Q must have shape"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
