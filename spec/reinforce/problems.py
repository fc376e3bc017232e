"""Learning from one recorded episode."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sympy import Expr

from mlcanon.spec.catalogue.conditions import Condition, equals
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.evaluation.oracle import Procedure
from mlcanon.spec.language.nodes import Each
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Scalar, Vector
from mlcanon.spec.qlearning import process
from mlcanon.spec.qlearning.process import A, S, T, a, actions, earned, gamma, states, t
from mlcanon.spec.reinforce.formulas import G, baseline, rate, returns, score, theta

baselines = Vector("baseline", S, domain=process.payoffs).optional(lambda v: np.zeros(v["S"]))

# reinforce.baseline_update on the one row that it changes. The score is that of a one-row `theta`,
# which is the row itself, or what the row was at first.
_row, _power = Vector("row", A), Scalar("power", domain=process.any_state)
_step = rate * gamma**_power.symbol * (G - baseline)
_ascended = Each(_row[a] + _step * score.of(state=0, S=1)[0, a], a < A)
_whole_return = Each(returns[0], t < T)


@dataclass(frozen=True)
class Episode:
    """The catalogue's updates, or with other settings a named variant of them."""

    summed: bool = False
    discounted: bool = False
    backwards: bool = False
    worth: Expr = returns.value

    def run(self, apply: Callable[[Expr, Values], Any], values: dict[str, Any]) -> Any:
        table, worth = list(values["theta"]), apply(self.worth, values)
        source = values["theta"] if self.summed else table
        for step in range(values["T"])[:: -1 if self.backwards else 1]:
            state = values["states"][step]
            here = {
                "row": table[state],
                "theta": [source[state]],
                "action": values["actions"][step],
                "G": worth[step],
                "baseline": values["baseline"][state],
                "power": step if self.discounted else 0,
            }
            table[state] = apply(_ascended, values | here)
        return table


def _conditions(**settings: Any) -> list[Condition]:
    names = ("theta", "states", "actions", "rewards", "gamma", "rate", "baseline", "A", "T")
    statement = "theta after reinforce.baseline_update with Gₜ for each step, in order"
    return [equals("theta", statement, Procedure(names, Episode(**settings).run))]


fit = Problem(
    "reinforce.fit",
    "REINFORCE, on one recorded episode from a given theta",
    inputs=[theta, states, actions, earned, gamma, rate, baselines],
    outputs=[theta],
    conditions=_conditions,
    requires=process.in_table(states, actions),
    conventions={
        "summed at the first theta": Variant({"summed": True}),
        "discounted updates": Variant({"discounted": True}),
    },
    mistakes={
        "descent": Variant(inputs=lambda v: {"rate": -v["rate"]}),
        "baseline ignored": Variant(inputs=lambda v: {"baseline": np.zeros(v["S"])}),
        "reward in place of the return": Variant({"worth": earned.whole}),
        "whole return at every step": Variant({"worth": _whole_return}),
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
    note="Each score is taken at the latest theta, and no step is weighted. The convention "
    '"discounted updates" weights step t by γᵗ, which the exact gradient needs unless γ = 1.',
)
