"""Q-learning in plain numpy, in the type of its inputs, with other choices than the reference's."""

import numpy as np


def td_error(Q, state, action, reward, next_state, done, gamma):
    reward, gamma = Q.dtype.type(reward), Q.dtype.type(gamma)
    return (reward if done else reward + gamma * Q[next_state].max()) - Q[state, action]


def update(Q, state, action, reward, next_state, done, gamma, rate):
    table, rate = Q.copy(), Q.dtype.type(rate)
    target = td_error(Q, state, action, reward, next_state, done, gamma) + Q[state, action]
    table[state, action] = (1 - rate) * Q[state, action] + rate * target
    return table


def bellman(Q, transition, rewards, gamma):
    return (transition * (rewards[..., None] + gamma * Q.max(axis=1))).sum(axis=2)


def epsilon_greedy(q, epsilon, share=lambda count: np.full(count, 1 / count)):
    best = q == q.max()
    chances = np.full_like(q, epsilon / len(q))
    chances[best] += (1 - epsilon) * share(best.sum())
    return chances


def fit(Q, states, actions, rewards, next_states, dones, gamma, rate):
    for move in zip(states, actions, rewards, next_states, dones, strict=True):
        Q = update(Q, *move, gamma, rate)
    return {"Q": Q}


def optimal_values(transition, rewards, gamma, *, stop=1e-9, worth=np.max):
    """Value iteration to a relative change of `stop`, and the last of the best actions."""
    Q = np.zeros_like(rewards)
    for _ in range(3000):
        before, Q = Q, rewards + gamma * transition @ worth(Q, axis=1)
        if np.abs(Q - before).max() <= stop * np.abs(Q).max():
            break
    return {"Q": Q, "policy": Q.shape[1] - 1 - Q[:, ::-1].argmax(axis=1)}
