"""One step of learning, the Bellman operator, and the ε-greedy policy."""

from typing import Any

import numpy as np
from sympy import Expr

from mlcanon.spec.catalogue.conditions import HELD, Condition, Evidence, Outcome, broken
from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.language.domains import Domain
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.nodes import Each, Indicator, Is, MaxOver, Named, Sum
from mlcanon.spec.language.symbols import i, j, k
from mlcanon.spec.language.variables import Matrix, Scalar, Vector
from mlcanon.spec.qlearning import process
from mlcanon.spec.qlearning.process import A, S, a, action, gamma, rewards, s, state, transition

flags = Domain(
    "1 where the next state is terminal, otherwise 0",
    lambda draw, shape: draw.fill(shape, lambda: int(draw.integer(0, 2) == 0)),
    lambda value: bool(np.isin(value, (0, 1)).all()),
    frozenset({"zeros"}),
    integer=True,
)

Q = Matrix("Q", S, A, domain=process.payoffs)
reward, rate = Scalar("reward", domain=process.payoffs), Scalar("rate", domain=process.rates)
next_state, done = Scalar("next_state", domain=process.any_state), Scalar("done", domain=flags)

_move = [Q, state, action, reward, next_state, done, gamma]
_in_table = process.in_table(state, action, next_state)
_old, _best = Q[state.symbol, action.symbol], MaxOver(Q[next_state.symbol, k], k < A)
_target = reward + gamma * (1 - done) * _best
_wrong_targets = {
    "looks past a terminal step": reward + gamma * _best,
    "done inverted": reward + gamma * done * _best,
    "discount left out": reward + (1 - done) * _best,
    "same action in the next state": (
        reward + gamma * (1 - done) * Q[next_state.symbol, action.symbol]
    ),
    "best of the current state": reward + gamma * (1 - done) * MaxOver(Q[state.symbol, k], k < A),
}

td_error = Formula(
    "qlearning.td_error",
    "Temporal-difference error of one move",
    inputs=_move,
    value=_target - _old,
    mistakes={
        **{name: target - _old for name, target in _wrong_targets.items()},
        "negated": _old - _target,
    },
    requires=_in_table,
    note="An episode that is only cut short is not done: its last state still has a future.",
)


def _moved(error: Expr) -> Expr:
    return Each(Q[s, a] + Is(s, state) * Is(a, action) * rate * error, s < S, a < A)


update = Formula(
    "qlearning.update",
    "The table after one move",
    inputs=[*_move, rate],
    value=_moved(td_error.value),
    mistakes={
        **{name: _moved(target - _old) for name, target in _wrong_targets.items()},
        "old value not subtracted": _moved(_target),
    },
    requires=_in_table,
)

greatest = Named("V", Each(MaxOver(Q[i, k], k < A), i < S))

bellman = Formula(
    "qlearning.bellman",
    "The Bellman optimality operator",
    inputs=[Q, transition, rewards, gamma],
    value=process.backup(greatest),
    mistakes={
        "discount left out": process.backup(greatest).xreplace({gamma.symbol: 1}),
        "mean over actions": process.backup(Each(Sum(Q[i, k], k < A) / A, i < S)),
        "maximum outside the expectation": Each(
            rewards[s, a] + gamma * MaxOver(Sum(transition[s, a, j] * Q[j, k], j < S), k < A),
            s < S,
            a < A,
        ),
    },
    note="It looks one step ahead, so gamma may be 1. A terminal state leads to itself for 0.",
)

q = Vector("q", A, domain=process.payoffs)
epsilon = Scalar("epsilon", domain=process.fraction(1 / 16, 3 / 4, edges=(0.0, 1.0)))
top = MaxOver(q[k], k < A)
_is_best = Named("b", Each(Indicator(q[i] >= top), i < A))
_share = _is_best[a] / Sum(_is_best[j], j < A)


def _shared_in_any_way(output: str, statement: str, expression: Expr) -> Condition:
    """The expression's value, but that the best actions may pass on what they have above ε/A.

    Finding them takes no arithmetic, so only equal values tie.
    """

    def test(evidence: Evidence) -> Outcome:
        got, expected = evidence.answer[output], evidence.expect(expression)
        values, right = evidence.inputs, expected.value
        best = values["q"] == values["q"].max()
        least = min(values["epsilon"] / len(best), right[best].min())
        # An action's probability may be given as 1 minus the others.
        slack = evidence.precision.tolerance + evidence.precision.reach
        for allowance in expected.allowances():
            if (
                (np.abs(got - right) <= allowance + slack)[~best].all()
                and (got >= least - allowance - slack)[best].all()
                and abs(got[best].sum() - right[best].sum()) <= allowance[best].sum() + slack
            ):
                return HELD
        note = "The best actions may share 1 − ε in any way; equal shares are shown."
        return broken(got, right, note if best.sum() > 1 else "")

    return Condition(output, statement, (output,), test, sharp=True)


def _tie_at_the_top(values: dict[str, Any], draw: Draw) -> None:
    if "ties" in draw.traits:
        for position in draw.shuffled(range(len(values["q"])))[:2]:
            values["q"][position] = values["q"].max()


epsilon_greedy = Formula(
    "qlearning.epsilon_greedy",
    "Probability of each action under the ε-greedy policy",
    inputs=[q, epsilon],
    value=Each(epsilon / A + (1 - epsilon) * _share, a < A),
    rule=_shared_in_any_way,
    mistakes={
        "1 − ε for every best action": Each(epsilon / A + (1 - epsilon) * _is_best[a], a < A),
        "explores only the other actions": Each(
            epsilon * (1 - _share) / (A - 1) + (1 - epsilon) * _share, a < A
        ),
        "no ε/A for the best action": Each(
            epsilon * (1 - _share) / A + (1 - epsilon) * _share, a < A
        ),
        "ε and 1 − ε swapped": Each((1 - epsilon) / A + epsilon * _share, a < A),
    },
    build=_tie_at_the_top,
    note="Where several actions are best, they may share 1 − ε in any way. The value that is "
    "shown shares it equally.",
)
