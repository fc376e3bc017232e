"""Learning from a recorded episode or from an environment, and the model."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import Frozen, readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference._numerics.choices import softmax
from mlcanon.reference._shared.qlearning.environment import Environment, Player, Space
from mlcanon.reference._shared.qlearning.process import TOO_LARGE_A_STEP, bounded, discount
from mlcanon.reference.reinforce._formulas import ascend, discounted_sums, policy

# The default rate, for advantages that are divided by their accumulated norm.
_NORMALISED_RATE = 0.5


@kernel
def _sample(logits: Floats, draw: float) -> int:
    """The action on which a uniform number falls."""
    probabilities = np.empty(logits.size)
    softmax(logits, probabilities)
    action = 0
    for a in range(logits.size):
        # The sum may round to below the draw, which then goes to the last possible action.
        if probabilities[a] > 0 and draw >= 0:
            action = a
        draw -= probabilities[a]
    return action


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """A learned table `theta`, and as `policy` the probabilities of each state's actions.

    Both count states and actions from 0, wherever an environment's spaces start. `episode_rewards`
    has the undiscounted total of each episode of `train`, and is empty after `fit`.
    """

    theta: Floats = field(repr=False)
    policy: Floats = field(repr=False)
    episode_rewards: Floats = field(repr=False)
    _states: Space = field(repr=False)
    _actions: Space = field(repr=False)

    def act(self, observation: Whole, random: np.random.Generator) -> int:
        """An action drawn from the policy, with both numbered as in the environment."""
        logits = self.theta[self._states.row(observation)].copy()
        return _sample(logits, random.random()) + self._actions.start


@kernel
def _replay(
    theta: Floats, states: Ints, actions: Ints, advantages: Floats, rate: float, decay: float
) -> None:
    scratch = np.empty(theta.shape[1])
    for t in range(states.size):
        ascend(theta[states[t]], actions[t], rate * advantages[t], scratch)
        rate *= decay


def fit(
    theta: Matrix,
    states: Vector,
    actions: Vector,
    rewards: Vector,
    gamma: Real,
    rate: Real,
    baseline: Vector | None = None,
    *,
    discount_updates: bool = False,
) -> Model:
    """Apply `baseline_update` with Gₜ and baseline[sₜ] for each step of one episode, in order.

    Each score is taken at the latest theta. `discount_updates` weights step t by γᵗ, without
    which the updates follow the gradient of `objective` only at γ = 1.

    Raises ValueError for a bad argument, or values that overflow.
    """
    table = validate.matrix("theta", theta).copy()
    S, A = table.shape
    visited = validate.indices("states", states, below=S)
    taken = validate.indices("actions", actions, visited.shape, below=A)
    factor = discount(gamma)
    step_size = validate.real("rate", rate, at_least=0)
    advantages = discounted_sums(validate.vector("rewards", rewards, len(visited)), factor, 0.0)
    if baseline is not None:
        advantages -= validate.vector("baseline", baseline, S)[visited]
    _replay(table, visited, taken, advantages, step_size, factor if discount_updates else 1.0)
    return Model(bounded(table, TOO_LARGE_A_STEP), policy(table), np.empty(0), Space(S), Space(A))


def train(
    env: Environment,
    episodes: Whole = 1000,
    seed: Whole = 0,
    *,
    gamma: Real = 0.99,
    rate: Real | None = None,
    baseline: bool = True,
    value_rate: Real = 0.1,
    discount_updates: bool = False,
    theta: Matrix | None = None,
    max_episode_steps: Whole = 1000,
    progress: bool = False,
) -> Model:
    """REINFORCE in a Gymnasium environment whose observations and actions are Discrete.

    It starts from `theta`, or from the uniform policy, and applies `fit` after every episode. It
    also learns each state's value from the return of its first visit, at `value_rate`. With
    `baseline` it subtracts the values that earlier episodes gave. Either way, an episode that the
    environment truncates, or that reaches `max_episode_steps`, ends with the value of its last
    state; a terminated one ends with 0.

    A step grows with the returns, and one too long freezes a poor policy. So by default each
    state's rate is 0.5/√Σ(G − baseline)², summed over its visits so far, which suits rewards of any
    size. A given `rate` is constant. The seed fixes the agent and the environment. It plays all
    its episodes and tests no convergence, so read `episode_rewards`.

    Raises ValueError for a bad argument, another kind of space, an observation outside its space,
    a reward that is not finite, or values that overflow.
    """
    player = Player(env, seed, max_episode_steps)
    totals = np.zeros(validate.whole("episodes", episodes, at_least=1))
    factor = discount(gamma)
    step_size = _NORMALISED_RATE if rate is None else validate.positive("rate", rate)
    tracking = validate.real("value_rate", value_rate, above=0, at_most=1)
    if not isinstance(baseline, bool | np.bool_):
        raise ValueError("baseline must be True or False: train learns the values itself")
    shape = player.states.n, player.actions.n
    table = np.zeros(shape) if theta is None else validate.array("theta", theta, shape).copy()
    values, norms = np.zeros(len(table)), np.zeros(len(table))
    decay = factor if discount_updates else 1.0

    def choose(state: int) -> int:
        return _sample(table[state], player.random.random())

    with Progress("reinforce.train", enabled=progress, total=len(totals)) as report:
        for episode in range(len(totals)):
            steps = list(player.episode(choose))
            states = readonly(np.array([step.state for step in steps], dtype=np.int64))
            actions = readonly(np.array([step.action for step in steps], dtype=np.int64))
            rewards = readonly(np.array([step.reward for step in steps], dtype=np.float64))
            tail = 0.0 if steps[-1].terminated else values[steps[-1].next_state]
            returns = bounded(discounted_sums(rewards, factor, tail))
            advantages = returns - values[states] if baseline else returns
            if rate is None:
                np.hypot.at(norms, states, advantages)
                advantages = advantages / np.where(advantages == 0, 1.0, norms[states])
            _replay(table, states, actions, advantages, step_size, decay)
            # Only first visits are unbiased: later ones overweight the short returns at the end.
            seen, first = np.unique(states, return_index=True)
            values[seen] += tracking * (returns[first] - values[seen])
            totals[episode] = rewards.sum()
            report.update(episode + 1, f"reward {totals[episode]:g}")
    return Model(
        bounded(table, TOO_LARGE_A_STEP), policy(table), totals, player.states, player.actions
    )
