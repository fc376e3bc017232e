"""REINFORCE."""

from functools import partial

import numpy as np

from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed
from support.reinforce import action_values, fit, objective, policy, policy_gradient, returns, score

FIT, RETURNS, GITHUB = "reinforce.fit", "reinforce.returns", "https://github.com/"


def whole_return(rewards, gamma):
    return np.full_like(rewards, returns(rewards, gamma)[0])


def standardised(rewards, gamma):
    worth = returns(rewards, gamma)
    return (worth - worth.mean()) / (worth.std() + 1e-8)


def reversed_in_the_loop(rewards, gamma):
    total, found = 0, []
    for reward in rewards[::-1]:
        total = reward + gamma * total
        found = [total, *found[::-1]]
    return found


def divided(rewards, gamma):
    powers = gamma ** np.arange(len(rewards))
    return np.cumsum((powers * rewards)[::-1])[::-1] / powers


def restarted(rewards, gamma):
    """Right where every reward that is not 0 ends a game."""
    found = rewards.copy()
    for t in reversed(range(len(rewards) - 1)):
        found[t] = rewards[t] or gamma * found[t + 1]
    return found


def shifted_by(shift):
    def softmax(theta):
        raised = np.exp(theta - shift(theta))
        return raised / raised.sum(axis=1, keepdims=True)

    return softmax


def padded_score(theta, state, action):
    """The gradient of ln(π + 10⁻⁸)."""
    chance = policy(theta)[state, action]
    return score(theta, state, action) * chance / (chance + 1e-8)


def two_actions(theta, state, action):
    gradient = np.zeros_like(theta)
    gradient[state] = policy(theta)[state, action] - 1
    gradient[state, action] *= -1
    return gradient


def hundred_steps(theta, transition, rewards, gamma):
    Q, pi = rewards, policy(theta)
    for _ in range(100):
        Q = rewards + gamma * transition @ (pi * Q).sum(axis=1)
    return Q


def undiscounted_visits(theta, transition, rewards, gamma, start):
    pi, Q = policy(theta), action_values(theta, transition, rewards, gamma)
    chain = np.einsum("sa,sat->st", pi, transition)
    visits = start @ np.linalg.matrix_power(chain, 64) / (1 - gamma)
    return visits[:, None] * pi * (Q - (pi * Q).sum(axis=1, keepdims=True))


def within_a_horizon(rewards, gamma):
    return np.array([returns(rewards[t : t + 100], gamma)[0] for t in range(len(rewards))])


def following(name, function):
    return Following(FIT, name, function, cases=12)


CANDIDATES = [
    Sound(FIT, "rows, from logarithms", fit),
    Sound("reinforce.objective", "by state-action pairs", objective),
    Sound("reinforce.policy_gradient", "by state-action pairs", policy_gradient),
    following("summed at the first theta", partial(fit, summed=True)),
    following("discounted updates", partial(fit, discounted=True)),
    following("descent", changed(fit, lambda v: {"rate": -v["rate"]})),
    following("baseline ignored", changed(fit, lambda v: {"baseline": None})),
    following("reward in place of the return", partial(fit, worth=lambda rewards, gamma: rewards)),
    following("whole return at every step", partial(fit, worth=whole_return)),
    following("in reverse order", partial(fit, order=reversed)),
    FaultyAtSize(FIT, "a horizon of 100", partial(fit, worth=within_a_horizon), "many_steps"),
    FaultyAtSize(
        FIT,
        "an 8-bit action",
        changed(fit, lambda v: {"actions": v["actions"] % 256}),
        "large_arrays",
    ),
    Faulty(FIT, "γ = 1 only", changed(fit, lambda v: {"gamma": 1}), "theta"),
    Faulty(FIT, "standardised returns", partial(fit, worth=standardised), "theta"),
    Faulty(
        FIT,
        "mean over steps",
        changed(fit, lambda v: {"rate": v["rate"] / len(v["states"])}),
        "theta",
    ),
    Faulty(
        FIT,
        "one baseline for all states",
        changed(fit, lambda v: {k: 0 * v[k] + v[k].mean() for k in v.keys() & {"baseline"}}),
        "theta",
    ),
    Faulty(
        FIT,
        "rewards one step late",
        changed(fit, lambda v: {"rewards": np.append(0, v["rewards"][:-1])}),
        "theta",
        report=GITHUB + "openai/spinningup/issues/50",
    ),
    Faulty(
        FIT,
        "the episode's return for every step",
        partial(fit, worth=whole_return, summed=True),
        "theta",
        report=GITHUB + "udacity/deep-reinforcement-learning/issues/42",
    ),
    Faulty(
        RETURNS,
        "discounted but not summed",
        lambda rewards, gamma: rewards * gamma ** np.arange(len(rewards)),
        "value",
        report=GITHUB + "hunkim/ReinforcementZeroToAll/issues/1",
    ),
    Faulty(
        RETURNS,
        "reversed inside the loop",
        reversed_in_the_loop,
        "value",
        report=GITHUB + "PacktPublishing/Tensorflow-2-Reinforcement-Learning-Cookbook/issues/27",
    ),
    Faulty(RETURNS, "divided by the discount", divided, "value", "unstable"),
    Faulty(RETURNS, "restarted at every reward", restarted, "value"),
    Faulty("reinforce.policy", "no shift", shifted_by(lambda theta: 0), "value", "unstable"),
    Faulty("reinforce.policy", "one shift for all rows", shifted_by(np.max), "value", "unstable"),
    Faulty("reinforce.score", "a padded logarithm", padded_score, "value", "unstable"),
    Faulty("reinforce.score", "two actions only", two_actions, "value"),
    Faulty("reinforce.action_values", "a hundred steps", hundred_steps, "value", "unstable"),
    Faulty("reinforce.policy_gradient", "visits not discounted", undiscounted_visits, "value"),
]
