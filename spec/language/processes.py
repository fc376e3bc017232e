"""A finite Markov decision process: the sizes and domains of `qlearning` and `reinforce`."""

from dataclasses import replace

import numpy as np
from sympy import Expr

from mlcanon.spec.language.domains import (
    Domain,
    nonnegative,
    reals,
    shares_along_rows,
    simplex,
    stacked,
)
from mlcanon.spec.language.draw import Draw, Numbers, Shape
from mlcanon.spec.language.frequencies import presences
from mlcanon.spec.language.symbols import Extent, index, size

S = size("S", Extent("states", 2, 4))
A = size("A", Extent("actions", 2, 4, least=2))
T = size("T", Extent("moves", 1, 12))
s, a, t = map(index, "sat")

# Rewards have a unit but no origin: an offset would be another problem, not a harder one.
payoffs = reals.measured(1, "targets")


def _positions(count: Expr) -> Domain:
    """A domain cannot see the sizes, so an entry also requires each to be below its count."""
    return Domain(
        f"whole, from 0 to {count} − 1",
        lambda draw, shape: draw.fill(shape, lambda: draw.integer(0, draw.sizes[count.name] - 1)),
        lambda value: bool((value >= 0).all()),
        frozenset({"zeros"}),
        integer=True,
        numbers=count,
    )


any_state, any_action = _positions(S), _positions(A)
flags = replace(
    presences,
    text="1 where the next state is terminal, otherwise 0",
    draw=lambda draw, shape: draw.fill(shape, lambda: 1 * (draw.integer(0, 2) == 0)),
)


def fraction(low: float, high: float, edges: tuple[float, ...]) -> Domain:
    """A setting from 0 to 1. Only a hard case has the `edges`, and shrinking never leads to 0."""

    def drawn(draw: Draw, shape: Shape) -> Numbers:
        if "domain_edge" in draw.traits:
            return np.array(draw.pick(edges))
        if "unit_settings" in draw.traits and high == 1:
            return np.array(1.0)
        return np.array(min(draw.number(low, high, 1 / 16), 1.0))

    return Domain(
        "from 0 to 1",
        drawn,
        lambda value: bool(0 <= value <= 1),
        frozenset({"domain_edge"}),
        repair=lambda value: np.where(value == 0, 0.5, value),
    )


discounts = fraction(1 / 4, 1, edges=(0.0,))
# At the upper edge, value iteration still gains six digits within a thousand sweeps.
strict_discounts = replace(
    fraction(1 / 4, 7 / 8, edges=(0.0, 63 / 64)),
    text="at least 0, and below 1",
    contains=lambda value: bool(0 <= value < 1),
    repair=lambda value: np.where(np.isin(value, (0, 1)), 0.5, value),
)
# A rate of 0 hides everything else in its case, so it is the rarer edge.
rates = replace(
    fraction(1 / 8, 3 / 4, edges=(0.0, 1.0, 1.0, 1.0)),
    text=nonnegative.text,
    contains=nonnegative.contains,
)


def _next_state(draw: Draw, shape: Shape) -> Numbers:
    if "zeros" in draw.traits and draw.integer(0, 1):
        return np.asarray(np.eye(shape[0])[draw.integer(0, shape[0] - 1)])
    return simplex.draw(draw, shape)


_outcomes = replace(simplex, draw=_next_state, traits=simplex.traits - {"unbalanced"})
transitions = shares_along_rows(
    stacked(
        stacked(_outcomes, "for each action"),
        "for each state and action, the next state's probabilities: not negative, summing to 1",
    )
)
