"""Judges action values and a policy against Q*, which policy iteration finds in rationals."""

from functools import partial

import numpy as np
from flint import fmpq, fmpq_mat

from mlcanon.spec.catalogue.conditions import (
    HELD,
    OPEN,
    Condition,
    Evidence,
    Outcome,
    broken,
    compare,
    whole_numbers,
)
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.language.domains import rational
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Matrix
from mlcanon.spec.qlearning.process import A, S, backup, state_values

_followed = Matrix("followed", S, A)
_action_values = backup(state_values(_followed.symbol))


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


def optimal_action_values(evidence: Evidence, uniform: bool) -> Expected:
    values, count = evidence.inputs, evidence.inputs["A"]
    if uniform:
        return evidence.expect(_action_values, followed=np.full((values["S"], count), 1 / count))
    return evidence.expect(_action_values, followed=np.eye(count)[best_policy(values)])


def _is_fixed_point(uniform: bool, evidence: Evidence) -> Outcome:
    """By distance: a residual can be smaller than the error by the factor 1 − γ."""
    expected = evidence.once(optimal_action_values, uniform)
    return compare(evidence.answer["Q"], expected, evidence.precision.tolerance)


def _is_greedy(uniform: bool, evidence: Evidence) -> Outcome:
    """An action is right if it is a best one in some table that would pass for Q*."""
    got, expected = evidence.answer["policy"], evidence.once(optimal_action_values, uniform)
    chosen = got[:, None] == np.arange(evidence.inputs["A"])
    tolerance = evidence.precision.tolerance
    for rounding in expected.allowances():
        allowance = rounding + (tolerance and tolerance * expected.size)
        right = expected.value + allowance >= (expected.value - allowance).max(1, keepdims=True)
        if (chosen & right).any(axis=1).all():
            return OPEN if right.all() else HELD
    return broken(whole_numbers(got), expected.value.argmax(axis=1), "Any best action is right.")


def conditions(uniform: bool = False) -> list[Condition]:
    """With `uniform`, those of the random policy's values in place of the best one's."""
    fixed, greedy = partial(_is_fixed_point, uniform), partial(_is_greedy, uniform)
    return [
        Condition("Q", "Q is the fixed point of qlearning.bellman", ("Q",), fixed, sharp=True),
        Condition(
            "policy",
            "each state's action is a best one at that fixed point",
            ("policy",),
            greedy,
            discrete=True,
        ),
    ]
