"""Q-learning."""

from functools import partial

import numpy as np

from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed
from support.qlearning import bellman, epsilon_greedy, fit, optimal_values, update

FIT, OPTIMAL, GREEDY = "qlearning.fit", "qlearning.optimal_values", "qlearning.epsilon_greedy"


def from_the_first_table(Q, states, actions, rewards, next_states, dones, gamma, rate):
    table, targets = Q.copy(), rewards + gamma * (1 - dones) * Q.max(axis=1)[next_states]
    for state, action, target in zip(states, actions, targets, strict=True):
        table[state, action] += rate * (target - table[state, action])
    return {"Q": table}


def moves(kept):
    """For `changed`: the record is cut down to the moves that `kept(inputs)` selects."""
    names = ("states", "actions", "rewards", "next_states", "dones")
    return lambda v: {name: v[name][kept(v)] for name in names}


def first_episode(v):
    return np.cumsum(v["dones"]) - v["dones"] == 0


def first_visits(v):
    return np.sort(np.unique([v["states"], v["actions"]], axis=1, return_index=True)[1])


def sweeping(enough, transition, rewards, gamma):
    """Value iteration, until `enough(sweeps, table before, table after)`."""
    Q = np.zeros_like(rewards)
    for sweeps in range(1, 3000):
        before, Q = Q, bellman(Q, transition, rewards, gamma)
        if enough(sweeps, before, Q):
            break
    return {"Q": Q, "policy": Q.argmax(axis=1)}


def stopping(name, enough, check, verdict="wrong"):
    return Faulty(OPTIMAL, name, partial(sweeping, enough), check, verdict, keep=[check])


def improved(times, transition, rewards, gamma):
    states, policy = np.arange(len(rewards)), rewards.argmax(axis=1)
    for _ in range(times + 1):
        system = np.eye(len(states)) - gamma * transition[states, policy]
        Q = rewards + gamma * transition @ np.linalg.solve(system, rewards[states, policy])
        policy = Q.argmax(axis=1)
    return {"Q": Q}


def likeliest_move(v):
    return {"transition": np.eye(len(v["rewards"]))[v["transition"].argmax(axis=2)]}


def without_rare_moves(v):
    return {"transition": v["transition"] * (v["transition"] > 1e-3)}


def never_below_zero(Q, axis):
    return Q.max(axis=axis, initial=0)


def uneven(count):
    return np.arange(count, 2 * count) / np.arange(count, 2 * count).sum()


CANDIDATES = [
    Sound(FIT, "as a weighted mean", fit),
    Sound(OPTIMAL, "value iteration, and the last best action", optimal_values),
    Sound("qlearning.bellman", "rewards inside the mean", bellman),
    Sound(GREEDY, "uneven shares for ties", partial(epsilon_greedy, share=uneven)),
    Following(FIT, "looks past a terminal step", changed(fit, lambda v: {"dones": 0 * v["dones"]})),
    Following(FIT, "discount left out", changed(fit, lambda v: {"gamma": 1})),
    Following(FIT, "targets from the first table", from_the_first_table),
    Following(FIT, "in reverse order", changed(fit, moves(lambda v: np.s_[::-1]))),
    Following(FIT, "starts from zeros", changed(fit, lambda v: {"Q": 0 * v["Q"]})),
    Following(OPTIMAL, "future ignored", changed(optimal_values, lambda v: {"gamma": 0}), 8),
    Following(
        OPTIMAL,
        "first reward discounted",
        changed(optimal_values, lambda v: {"rewards": v["gamma"] * v["rewards"]}),
        8,
    ),
    Following(OPTIMAL, "mean over actions", partial(optimal_values, worth=np.mean), 8),
    Following(OPTIMAL, "rewards taken for costs", partial(optimal_values, worth=np.min), 8, ["Q"]),
    Following(
        OPTIMAL,
        "actions counted from 1",
        changed(optimal_values, policy=lambda policy, v: policy + 1),
        8,
    ),
    FaultyAtSize(
        FIT, "a buffer of 4,096", changed(fit, moves(lambda v: np.s_[-4096:])), "many_steps"
    ),
    FaultyAtSize(
        FIT,
        "an 8-bit action",
        changed(fit, lambda v: {"actions": v["actions"] % 256}),
        "large_arrays",
    ),
    FaultyAtSize(OPTIMAL, "at most 100 improvements", partial(improved, 100), "many_steps"),
    FaultyAtSize(
        OPTIMAL, "rare moves dropped", changed(optimal_values, without_rare_moves), "large_arrays"
    ),
    Faulty(FIT, "one episode only", changed(fit, moves(first_episode)), "Q"),
    Faulty(FIT, "a repeated pair is updated once", changed(fit, moves(first_visits)), "Q"),
    Faulty(FIT, "the last move is dropped", changed(fit, moves(lambda v: np.s_[:-1])), "Q"),
    Faulty(
        FIT,
        "another reward at a terminal step",
        changed(
            fit,
            lambda v: {"rewards": np.where(v["dones"], np.roll(v["rewards"], -1), v["rewards"])},
        ),
        "Q",
        report="https://github.com/aimacode/aima-python/pull/1337",
    ),
    Faulty(
        "qlearning.update",
        "γ = 1 only",
        lambda reward, **v: update(reward=v["gamma"] * reward, **v),
        "value",
    ),
    Faulty(
        "qlearning.update",
        "a discount of 0 is taken as unset",
        lambda gamma, **v: update(gamma=gamma or 0.99, **v),
        "value",
        "unstable",
    ),
    Faulty(
        "qlearning.bellman",
        "transitions transposed",
        lambda transition, **v: bellman(transition=transition.T, **v),
        "value",
    ),
    stopping("a hundred sweeps", lambda sweeps, *_: sweeps == 100, "Q", "unstable"),
    stopping("an absolute stop", lambda _, old, new: abs(new - old).max() < 1e-9, "Q", "unstable"),
    stopping("a change without its size", lambda _, old, new: (new - old).max() <= 0, "Q"),
    stopping(
        "stops once the policy repeats",
        lambda _, old, new: (old.argmax(axis=1) == new.argmax(axis=1)).all(),
        "policy",
        "unstable",
    ),
    Faulty(OPTIMAL, "one improvement only", partial(improved, 1), "Q"),
    Faulty(OPTIMAL, "certain moves only", changed(optimal_values, likeliest_move), "Q"),
    Faulty(
        OPTIMAL,
        "positive values only",
        partial(optimal_values, worth=never_below_zero),
        "Q",
        "unstable",
    ),
    Faulty(
        OPTIMAL,
        "a policy that is not its table's",
        changed(optimal_values, policy=lambda policy, v: v["rewards"].argmax(axis=1)),
        "policy",
    ),
    Faulty(GREEDY, "no ties only", partial(epsilon_greedy, share=np.ones), "value"),
    Faulty(
        GREEDY,
        "two actions only",
        lambda q, epsilon: epsilon / 2 + (1 - epsilon) * (np.arange(len(q)) == q.argmax()),
        "value",
    ),
    Faulty(
        GREEDY,
        "close values tie",
        lambda q, epsilon: epsilon_greedy(q.round(8), epsilon),
        "value",
        "unstable",
    ),
]
