"""Policy iteration, which in rationals finds an exactly optimal policy."""

import numpy as np
from flint import fmpq, fmpq_mat

from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.enclosures import UNIT
from mlcanon.spec.language.domains import rational
from mlcanon.spec.language.values import Array, Values

_FEW_STATES = 16
# A search in floats gives up after about so many multiplications, or else after two policies.
_MOST_WORK = 2**34


def _in_floats(values: Values, guess: Array) -> list[int]:
    """No action gains more than a few roundings, which the allowance of a solve covers."""
    moves, pay = values["gamma"] * values["transition"], values["rewards"]
    states, policy = np.arange(len(pay)), guess.argmax(axis=1)
    for _ in range(2 + _MOST_WORK // max(len(pay), 256) ** 3):
        system = np.eye(len(pay)) - moves[states, policy]
        worth = np.linalg.solve(system, pay[states, policy])
        table, size = pay + moves @ worth, np.abs(pay) + moves @ np.abs(worth)
        gains = table.max(axis=1) - table[states, policy] > 64 * UNIT * size.max(axis=1)
        if not gains.any():
            return list(policy)
        policy = np.where(gains, table.argmax(axis=1), policy)
    raise Undecided("the best policy takes too long to find")


def best_policy(values: Values, guess: Array | None = None) -> list[int]:
    """An optimal action for each state. Every change is a strict gain, so the search ends.

    A large one starts from the greedy actions of `guess`, so a right answer is only confirmed.
    """
    if values["S"] > _FEW_STATES:
        return _in_floats(values, values["rewards"] if guess is None else guess)
    states, actions = range(values["S"]), range(values["A"])
    discount = fmpq(*float(values["gamma"]).as_integer_ratio())
    moves = [rational(values["transition"][:, action]) * discount for action in actions]
    pay = rational(values["rewards"])
    policy: list[int] = values["rewards"].argmax(axis=1).tolist()
    while True:
        system = fmpq_mat([[int(s == j) - moves[policy[s]][s, j] for j in states] for s in states])
        worth = system.solve(fmpq_mat([[pay[s, policy[s]]] for s in states]))
        ahead = [move * worth for move in moves]
        table = [[pay[s, action] + ahead[action][s, 0] for action in actions] for s in states]
        if all(row[action] == max(row) for row, action in zip(table, policy, strict=True)):
            return policy
        policy = [row.index(max(row)) for row in table]
