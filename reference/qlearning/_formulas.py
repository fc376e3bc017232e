"""The formulas of Q-learning."""

from __future__ import annotations

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Array3, Floats, Matrix, Real, Vector, Whole
from mlcanon.reference._numerics.choices import largest
from mlcanon.reference._shared.qlearning.process import (
    TOO_LARGE_A_STEP,
    Process,
    bounded,
    discount,
    index,
)

# State, action, reward, next state, and whether that state is terminal.
Move = tuple[int, int, float, int, bool]


@kernel
def _td_error(Q: Floats, move: Move, gamma: float) -> float:
    state, action, reward, next_state, done = move
    future = 0.0 if done else gamma * Q[next_state, largest(Q[next_state])]
    return float(reward + future - Q[state, action])


@kernel
def learn(Q: Floats, move: Move, gamma: float, rate: float) -> None:
    """One update, in place."""
    Q[move[0], move[1]] += rate * _td_error(Q, move, gamma)


def _move(
    Q: Floats, state: Whole, action: Whole, reward: Real, next_state: Whole, done: Real
) -> Move:
    return (
        index("state", state, Q.shape[0]),
        index("action", action, Q.shape[1]),
        validate.real("reward", reward),
        index("next_state", next_state, Q.shape[0]),
        bool(validate.whole("done", done, at_most=1)),
    )


def td_error(
    Q: Matrix, state: Whole, action: Whole, reward: Real, next_state: Whole, done: Real, gamma: Real
) -> float:
    """r + γ(1 − done)·max Q(s′, ·) − Q(s, a), for 0 ≤ γ ≤ 1.

    `done` is true, or 1, where s′ is terminal. An episode that is merely cut short is not done.
    """
    table = validate.matrix("Q", Q).copy()
    move = _move(table, state, action, reward, next_state, done)
    return float(bounded(np.array(_td_error(table, move, discount(gamma)))))


def update(
    Q: Matrix,
    state: Whole,
    action: Whole,
    reward: Real,
    next_state: Whole,
    done: Real,
    gamma: Real,
    rate: Real,
) -> Floats:
    """A new table, in which Q(s, a) has moved by rate·`td_error`, for rate ≥ 0."""
    table = validate.matrix("Q", Q).copy()
    move = _move(table, state, action, reward, next_state, done)
    learn(table, move, discount(gamma), validate.real("rate", rate, at_least=0))
    return bounded(table, TOO_LARGE_A_STEP)


def bellman(Q: Matrix, transition: Array3, rewards: Matrix, gamma: Real) -> Floats:
    """R(s, a) + γΣP(s′)·max Q(s′, ·). It looks one step ahead, so γ may be 1."""
    table = validate.matrix("Q", Q)
    return Process.of(transition, rewards, gamma, table.shape).backup(table.max(axis=1))


def epsilon_greedy(q: Vector, epsilon: Real) -> Floats:
    """ε/A for each action, and 1 − ε more for the first of the best, for 0 ≤ ε ≤ 1."""
    values = validate.vector("q", q).copy()
    share = validate.real("epsilon", epsilon, at_least=0, at_most=1)
    probabilities = np.full(len(values), share / len(values))
    probabilities[largest(values)] += 1 - share
    return probabilities
