"""Learning from one recorded episode."""

import numpy as np
from sympy import Expr, exp

from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.catalogue.statement import Statement, equals
from mlcanon.spec.language.nodes import Each, Is, Named, Sum
from mlcanon.spec.language.processes import A, S, T, a, payoffs, t
from mlcanon.spec.language.statements import Becomes, For
from mlcanon.spec.language.symbols import j, k
from mlcanon.spec.language.variables import Matrix, Vector
from mlcanon.spec.qlearning.formulas import actions, earned, gamma, in_table, states
from mlcanon.spec.reinforce.formulas import rate, theta

baselines = Vector("baseline", S, domain=payoffs).optional(lambda v: np.zeros(v["S"]))
G = Vector("G", T)
# reinforce.returns, each from the next.
_RETURNS = [
    Becomes("G", 0, T),
    For(t < T, Becomes("G", earned[t] + gamma * G[t + 1], t), backwards=True),
]


def _fit(
    summed: bool = False,
    discounted: bool = False,
    backwards: bool = False,
    worth: Expr | None = None,
) -> Statement:
    # reinforce.policy and reinforce.baseline_update, on the one row that a step reads and changes.
    first, state = Matrix("theta_0", S, A), states[t]
    raised = Named("E", Each(exp((first if summed else theta)[state, j]), j < A))
    pi = Named("pi", Each(raised[a] / Sum(raised[k], k < A), a < A))
    length = rate * (gamma**t if discounted else 1) * (G[t] - baselines[state])
    ascended = Each(theta[state, a] + length * (Is(a, actions[t]) - pi[a]), a < A)
    text = "theta after reinforce.baseline_update with Gₜ for each step, in order"
    return Statement(
        [equals("theta", text, theta.whole)],
        steps=[
            *([Becomes(first.name, theta.whole)] if summed else []),
            *_RETURNS,
            *([] if worth is None else [Becomes("G", worth)]),
            For(t < T, Becomes("theta", ascended, state), backwards=backwards),
        ],
    )


fit = Problem(
    "reinforce.fit",
    "REINFORCE, on one recorded episode from a given theta",
    inputs=[theta, states, actions, earned, gamma, rate, baselines],
    outputs=[theta],
    statement=_fit,
    requires=in_table(states, actions),
    conventions={
        "summed at the first theta": Variant({"summed": True}),
        "discounted updates": Variant({"discounted": True}),
    },
    mistakes={
        "descent": Variant(inputs=lambda v: {"rate": -v["rate"]}),
        "baseline ignored": Variant(inputs=lambda v: {"baseline": np.zeros(v["S"])}),
        "reward in place of the return": Variant({"worth": earned.whole}),
        "whole return at every step": Variant({"worth": Each(G[0], t < T)}),
        "in reverse order": Variant({"backwards": True}),
    },
    assumptions=[
        "The episode was played to its end by the policy that is being updated.",
        "The baseline does not depend on the action. It changes the variance, and not the mean.",
        "The expected return is not concave in theta, so the ascent may stall short of the best.",
    ],
    cost=Cost(
        time=T * S * A,
        space=S * A + T,
        prediction=A,
        parameters=S * A,
        where="a step costs as much as there are parameters, or A if it touches its own row alone",
    ),
    letters={
        "G": "the return from each step, as in reinforce.returns",
    },
    note="Each score is taken at the latest theta, and no step is weighted.",
)
