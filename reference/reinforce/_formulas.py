"""Returns, the policy, its score and single updates."""

from __future__ import annotations

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector, Whole
from mlcanon.reference._numerics.choices import softmax
from mlcanon.reference._shared.qlearning.process import TOO_LARGE_A_STEP, bounded, discount, index


@kernel
def discounted_sums(rewards: Floats, gamma: float, tail: float) -> Floats:
    """The returns of an episode whose last state is worth `tail`."""
    out = np.empty(rewards.size)
    for t in range(rewards.size - 1, -1, -1):
        tail = rewards[t] + gamma * tail
        out[t] = tail
    return out


def returns(rewards: Vector, gamma: Real) -> Floats:
    """Gₜ = Σₖγᵏ·rewards[t + k] for each t, for 0 ≤ γ ≤ 1."""
    return bounded(discounted_sums(validate.vector("rewards", rewards), discount(gamma), 0.0))


@kernel
def _policy(theta: Floats, out: Floats) -> None:
    for s in range(theta.shape[0]):
        softmax(theta[s], out[s])


def policy(theta: Matrix) -> Floats:
    """π(a given s): the softmax of each row."""
    logits = validate.matrix("theta", theta).copy()
    out = np.empty(logits.shape)
    _policy(logits, out)
    return out


@kernel
def _score(logits: Floats, action: int, out: Floats) -> None:
    softmax(logits, out)
    # 1 − π is summed from the other actions, for it cancels where π is near 1.
    others = 0.0
    for a in range(out.size):
        others += 0.0 if a == action else out[a]
        out[a] = -out[a]
    out[action] = others


@kernel
def ascend(logits: Floats, action: int, step: float, scratch: Floats) -> None:
    """Add step·score to one state's row of theta."""
    _score(logits, action, scratch)
    for a in range(logits.size):
        logits[a] += step * scratch[a]


def _choice(theta: Matrix, state: Whole, action: Whole) -> tuple[Floats, int, int]:
    table = validate.matrix("theta", theta).copy()
    return table, index("state", state, table.shape[0]), index("action", action, table.shape[1])


def score(theta: Matrix, state: Whole, action: Whole) -> Floats:
    """The gradient of ln π(action given state) by theta. It is 0 outside the state's row."""
    table, s, a = _choice(theta, state, action)
    out = np.zeros(table.shape)
    _score(table[s], a, out[s])
    return out


def update(theta: Matrix, state: Whole, action: Whole, G: Real, rate: Real) -> Floats:
    """theta + rate·score·G, for rate ≥ 0. With G = γᵗGₜ it follows the exact gradient."""
    return baseline_update(theta, state, action, G, 0.0, rate)


def baseline_update(
    theta: Matrix, state: Whole, action: Whole, G: Real, baseline: Real, rate: Real
) -> Floats:
    """theta + rate·score·(G − baseline), for rate ≥ 0."""
    table, s, a = _choice(theta, state, action)
    advantage = validate.real("G", G) - validate.real("baseline", baseline)
    step = validate.real("rate", rate, at_least=0) * advantage
    ascend(table[s], a, step, np.empty(table.shape[1]))
    return bounded(table, TOO_LARGE_A_STEP)
