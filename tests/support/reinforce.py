"""REINFORCE in plain numpy, in the type of its inputs, by other routes than the reference's."""

import numpy as np
from scipy.linalg import lu_factor, lu_solve


def returns(rewards, gamma):
    powers = (gamma ** np.arange(len(rewards))).astype(rewards.dtype)
    return np.array([powers[: len(rewards) - t] @ rewards[t:] for t in range(len(rewards))])


def policy(theta):
    shifted = theta - theta.max(axis=1, keepdims=True)
    return np.exp(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))


def score(theta, state, action):
    gradient = np.zeros_like(theta)
    gradient[state] = -policy(theta)[state]
    gradient[state, action] += 1
    return gradient


def _pairs(theta, transition, gamma):
    """I − γP for the chain of state-action pairs."""
    moves = (transition[..., None] * policy(theta)).reshape(theta.size, theta.size)
    return np.eye(theta.size, dtype=theta.dtype) - gamma * moves


def action_values(theta, transition, rewards, gamma):
    # Unlike numpy's solve, which works in float64, this stays in the type of its inputs.
    factors = lu_factor(_pairs(theta, transition, gamma))
    return lu_solve(factors, rewards.ravel()).reshape(theta.shape)


def objective(theta, transition, rewards, gamma, start):
    return start @ (policy(theta) * action_values(theta, transition, rewards, gamma)).sum(axis=1)


def policy_gradient(theta, transition, rewards, gamma, start):
    first = (start[:, None] * policy(theta)).ravel()
    visits = (first @ np.linalg.inv(_pairs(theta, transition, gamma))).reshape(theta.shape)
    weights = visits * action_values(theta, transition, rewards, gamma)
    return sum(weights[pair] * score(theta, *pair) for pair in np.ndindex(theta.shape))


def update(theta, state, action, G, rate):
    return theta + rate * G * score(theta, state, action)


def baseline_update(theta, state, action, G, baseline, rate):
    return update(theta, state, action, theta.dtype.type(G) - theta.dtype.type(baseline), rate)


def fit(
    theta,
    states,
    actions,
    rewards,
    gamma,
    rate,
    baseline=None,
    *,
    summed=False,
    discounted=False,
    worth=returns,
    order=iter,
):
    advantages = worth(rewards, gamma) - (0 if baseline is None else baseline[states])
    table = theta.copy()
    for t in order(range(len(states))):
        step = rate * gamma ** (t * discounted) * advantages[t]
        row = (theta if summed else table)[states[t], None]
        table[states[t]] += step * score(row, 0, actions[t])[0]
    return {"theta": table}
