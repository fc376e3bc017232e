"""Learning from recorded moves, and the optimal values of a known process."""

from itertools import pairwise
from typing import Any

import numpy as np
from sympy import Symbol

from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.catalogue.statement import Statement, equals
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.nodes import MaxOver
from mlcanon.spec.language.statements import Becomes, For
from mlcanon.spec.language.symbols import k
from mlcanon.spec.language.variables import Matrix, Vector
from mlcanon.spec.qlearning import optimal, process
from mlcanon.spec.qlearning.formulas import Q, flags, rate
from mlcanon.spec.qlearning.process import A, S, T, actions, earned, gamma, states, t

next_states = Vector("next_states", T, domain=process.any_state)
dones = Vector("dones", T, domain=flags)
_MOVES = [states, actions, earned, next_states, dones]


def _fit(frozen: bool = False) -> Statement:
    first = Matrix("Q_0", S, A)
    ahead = MaxOver((first if frozen else Q)[next_states[t], k], k < A)
    target = earned[t] + gamma * (1 - dones[t]) * ahead
    # The one element that qlearning.update changes. With the old value read once, a ball's radius
    # does not grow from step to step, so a long record can be judged.
    cell = states[t], actions[t]
    learn = For(t < T, Becomes("Q", (1 - rate) * Q[cell] + rate * target, *cell))
    return Statement(
        [equals("Q", "the table after qlearning.update for each move, in order", Q.whole)],
        steps=[Becomes(first.name, Q.whole), learn] if frozen else [learn],
    )


_MARKOV = "The next state and the reward depend on the current state and action alone."

fit = Problem(
    "qlearning.fit",
    "Tabular Q-learning, on recorded moves from a given table",
    inputs=[Q, *_MOVES, gamma, rate],
    outputs=[Q],
    statement=_fit,
    requires=process.in_table(states, actions, next_states),
    mistakes={
        "looks past a terminal step": Variant(inputs=lambda v: {"dones": 0 * v["dones"]}),
        "discount left out": Variant(inputs=lambda v: {"gamma": 1.0}),
        "targets from the first table": Variant({"frozen": True}),
        "in reverse order": Variant(inputs=lambda v: {o.name: v[o.name][::-1] for o in _MOVES}),
        "starts from zeros": Variant(inputs=lambda v: {"Q": np.zeros_like(v["Q"])}),
    },
    assumptions=[
        _MARKOV,
        "The states and actions are few enough for a table.",
        "Q tends to Q* if every pair is tried without end, at rates whose sum diverges and whose "
        "squares' sum does not. At a constant rate it keeps moving, unless nothing is random.",
    ],
    cost=Cost(
        time=T * A,
        space=S * A,
        prediction=A,
        parameters=S * A,
        where="each update looks at all A actions of the next state",
    ),
    note="The moves need not follow on from each other, so they may come from many episodes.",
)


def _twin_actions(values: dict[str, Any], draw: Draw) -> None:
    """Give some states a second best action."""
    for state, best in enumerate(optimal.best_policy({**values, **draw.sizes})):
        other = draw.integer(0, draw.sizes["A"] - 1)
        for name in ("transition", "rewards"):
            values[name][state, other] = values[name][state, best]


def _corridor(values: dict[str, Any], draw: Draw) -> None:
    """Put a prize at the end of a row of states, in each of which the costliest action leads on.

    Among random moves the first guess is nearly always one improvement from the best policy. Here
    word of the prize travels one state at a time, and a high toll takes many sweeps to repay.
    """
    stay, order = np.eye(draw.sizes["S"]), draw.shuffled(range(draw.sizes["S"]))
    values["transition"][:] = stay[:, None]
    values["rewards"] = -np.abs(values["rewards"]) / 16
    values["rewards"][order[-1]] += 4
    toll = draw.pick([0.25, 4])
    for state, following in pairwise(order):
        onward = draw.integer(0, draw.sizes["A"] - 1)
        values["transition"][state, onward] = stay[following]
        values["rewards"][state, onward] -= toll


def _with_structure(values: dict[str, Any], draw: Draw) -> None:
    if draw.integer(0, 2) == 0:
        _corridor(values, draw)
    if "ties" in draw.traits:
        _twin_actions(values, draw)


sweeps = Symbol("t", positive=True)

optimal_values = Problem(
    "qlearning.optimal_values",
    "The optimal action values of a known process, and a greedy policy",
    inputs=[process.transition, process.rewards, process.endless_gamma],
    outputs=[Q, Vector("policy", S, domain=process.any_action)],
    conditions=optimal.conditions,
    iterative=True,
    requires=[process.converges],
    build=_with_structure,
    mistakes={
        "future ignored": Variant(inputs=lambda v: {"gamma": 0.0}),
        "first reward discounted": Variant(inputs=lambda v: {"rewards": v["gamma"] * v["rewards"]}),
        "mean over actions": Variant({"uniform": True}),
        "rewards taken for costs": Variant(
            inputs=lambda v: {"rewards": -v["rewards"]}, outputs={"Q": lambda table, v: -table}
        ),
        "actions counted from 1": Variant(outputs={"policy": lambda policy, v: policy - 1}),
    },
    assumptions=[_MARKOV, "The transition probabilities and the expected rewards are known."],
    cost=Cost(
        time=sweeps * S**2 * A,
        space=S**2 * A,
        prediction=A,
        parameters=S * A,
        where="t is the number of sweeps of value iteration, about ln(1/tolerance)/(1 − γ)",
    ),
    note="A terminal state leads to itself for a reward of 0.",
)
