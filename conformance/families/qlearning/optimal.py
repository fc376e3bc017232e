"""Policy iteration in rationals, which finds an exactly optimal policy."""

from flint import fmpq, fmpq_mat

from mlcanon.spec.language.domains import rational
from mlcanon.spec.language.values import Values


def best_policy(values: Values) -> list[int]:
    """An optimal action for each state. Every change is a strict gain, so the search ends."""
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
