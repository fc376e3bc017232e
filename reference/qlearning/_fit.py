"""Learning from recorded moves or from an environment, and the model."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference._numerics.choices import largest
from mlcanon.reference._shared.qlearning.environment import Environment, Player, Space
from mlcanon.reference._shared.qlearning.process import TOO_LARGE_A_STEP, bounded, discount
from mlcanon.reference.qlearning._formulas import learn


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """A learned table `Q`, and as `policy` the first greedy action of each state.

    Both count states and actions from 0, wherever an environment's spaces start. `episode_rewards`
    has the undiscounted total of each episode of `train`, and is empty after `fit`.
    """

    Q: Floats = field(repr=False)
    policy: Ints = field(repr=False)
    episode_rewards: Floats = field(repr=False)
    _states: Space = field(repr=False)
    _actions: Space = field(repr=False)

    def act(self, observation: Whole) -> int:
        """The greedy action, with both numbered as in the environment."""
        return int(self.policy[self._states.row(observation)]) + self._actions.start


@kernel
def _replay(
    Q: Floats,
    states: Ints,
    actions: Ints,
    rewards: Floats,
    next_states: Ints,
    dones: Ints,
    gamma: float,
    rate: float,
) -> None:
    for t in range(states.size):
        learn(Q, (states[t], actions[t], rewards[t], next_states[t], dones[t] == 1), gamma, rate)


def fit(
    Q: Matrix,
    states: Vector,
    actions: Vector,
    rewards: Vector,
    next_states: Vector,
    dones: Vector,
    gamma: Real,
    rate: Real,
) -> Model:
    """Apply `update` to Q for each recorded move, in order.

    Raises ValueError for a bad argument, or values that overflow.
    """
    table = validate.matrix("Q", Q).copy()
    S, A = table.shape
    visited = validate.indices("states", states, below=S)
    _replay(
        table,
        visited,
        validate.indices("actions", actions, visited.shape, below=A),
        validate.vector("rewards", rewards, len(visited)),
        validate.indices("next_states", next_states, visited.shape, below=S),
        validate.indices("dones", dones, visited.shape, below=2),
        discount(gamma),
        validate.real("rate", rate, at_least=0),
    )
    return Model(
        bounded(table, TOO_LARGE_A_STEP), table.argmax(axis=1), np.empty(0), Space(S), Space(A)
    )


@kernel
def _explore(Q: Floats, state: int, epsilon: float, coin: float, draw: float) -> int:
    """An ε-greedy action from two uniform numbers.

    Ties are broken at random: on a table of zeros, the first action would be all that is tried.
    """
    q = Q[state]
    if coin < epsilon:
        return int(draw * q.size)
    best, ties = q[largest(q)], 0
    for a in range(q.size):
        ties += q[a] == best
    skip = int(draw * ties)
    for a in range(q.size):
        skip -= q[a] == best
        if skip < 0:
            return a
    return 0  # the row has overflowed, which the caller reports


def train(
    env: Environment,
    episodes: Whole = 1000,
    seed: Whole = 0,
    *,
    gamma: Real = 0.99,
    rate: Real = 0.1,
    epsilon: Real = 0.1,
    Q: Matrix | None = None,
    max_episode_steps: Whole = 1000,
    progress: bool = False,
) -> Model:
    """Q-learning in a Gymnasium environment whose observations and actions are Discrete.

    It starts from `Q`, or from zeros, acts ε-greedily, and applies `update` after every step. Only
    termination is `done`: an episode that the environment truncates, or that reaches
    `max_episode_steps`, still looks ahead to its last state. The seed fixes the agent and the
    environment. It plays all its episodes and tests no convergence, so read `episode_rewards`.

    Raises ValueError for a bad argument, another kind of space, an observation outside its space,
    a reward that is not finite, or values that overflow.
    """
    player = Player(env, seed, max_episode_steps)
    totals = np.zeros(validate.whole("episodes", episodes, at_least=1))
    factor = discount(gamma)
    step_size = validate.real("rate", rate, above=0, at_most=1)
    share = validate.real("epsilon", epsilon, at_least=0, at_most=1)
    shape = player.states.n, player.actions.n
    table = np.zeros(shape) if Q is None else validate.array("Q", Q, shape).copy()
    uniform = player.random.random

    def choose(state: int) -> int:
        return _explore(table, state, share, uniform(), uniform())

    with Progress("qlearning.train", enabled=progress, total=len(totals)) as report:
        for episode in range(len(totals)):
            total = 0.0
            for step in player.episode(choose):
                learn(table, step[:], factor, step_size)  # numba is quicker on a plain tuple
                total += step.reward
            totals[episode] = total
            report.update(episode + 1, f"reward {total:g}")
    bounded(table, TOO_LARGE_A_STEP)
    return Model(table, table.argmax(axis=1), totals, player.states, player.actions)
