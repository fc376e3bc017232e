"""Learning from recorded moves, and the optimal values of a known process."""

import numpy as np
from sympy import Symbol

from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.catalogue.statement import Statement, equals
from mlcanon.spec.language.nodes import ArgMax, Each, Named, Sum
from mlcanon.spec.language.processes import A, S, T, a, any_action, any_state, flags, s, t
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.statements import Becomes, For
from mlcanon.spec.language.symbols import i, k
from mlcanon.spec.language.variables import Matrix, Vector
from mlcanon.spec.qlearning import formulas as qlearning
from mlcanon.spec.qlearning.formulas import Q, actions, backup, earned, gamma, rate, states

next_states = Vector("next_states", T, domain=any_state)
dones = Vector("dones", T, domain=flags)
_MOVES = [states, actions, earned, next_states, dones]


def _fit(frozen: bool = False) -> Statement:
    first = Matrix("Q_0", S, A)
    move = {
        qlearning.reward.symbol: earned[t],
        qlearning.next_state.symbol: next_states[t],
        qlearning.done.symbol: dones[t],
        Q.symbol: (first if frozen else Q).symbol,
    }
    # The one element that qlearning.update changes. With the old value read once, a ball's radius
    # does not grow from step to step, so a long record can be judged.
    cell = states[t], actions[t]
    learned = (1 - rate) * Q[cell] + rate * substitute(qlearning.target, move)
    replay = For(t < T, Becomes("Q", learned, *cell))
    return Statement(
        [equals("Q", "the table after qlearning.update for each move, in order", Q.whole)],
        steps=[Becomes(first.name, Q.whole), replay] if frozen else [replay],
    )


_MARKOV = "The next state and the reward depend on the current state and action alone."

fit = Problem(
    "qlearning.fit",
    "Tabular Q-learning, on recorded moves from a given table",
    inputs=[Q, *_MOVES, gamma, rate],
    outputs=[Q],
    statement=_fit,
    requires=qlearning.in_table(states, actions, next_states),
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
        space=S * A + T,
        prediction=A,
        parameters=S * A,
        where="each update looks at all A actions of the next state",
    ),
    note="The moves need not follow on from each other, so they may come from many episodes.",
)


def _optimal_values(uniform: bool = False) -> Statement:
    mean = Named("V", Each(Sum(Q[i, k], k < A) / A, i < S))
    ahead = backup(mean if uniform else qlearning.greatest)
    greedy = Each(ArgMax(ahead.function, a < A), s < S)
    return Statement(
        [
            equals("Q", "Q is the fixed point of qlearning.bellman", ahead),
            equals("policy", "each state's action is a best one at that fixed point", greedy),
        ]
    )


sweeps = Symbol("t", positive=True)

optimal_values = Problem(
    "qlearning.optimal_values",
    "The optimal action values of a known process, and a greedy policy",
    inputs=[qlearning.transition, qlearning.rewards, qlearning.endless_gamma],
    outputs=[Q, Vector("policy", S, domain=any_action)],
    statement=_optimal_values,
    iterative=True,
    requires=[qlearning.converges],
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
