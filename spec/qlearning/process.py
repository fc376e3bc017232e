"""A finite Markov decision process: the sizes, inputs and values of `qlearning` and `reinforce`."""

from dataclasses import replace

import numpy as np
from sympy import Expr

from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.language.domains import Domain, nonnegative, reals, simplex
from mlcanon.spec.language.draw import Draw, Numbers, Shape
from mlcanon.spec.language.nodes import Each, Inverse, Is, Named, Sum
from mlcanon.spec.language.symbols import Extent, i, index, j, k, size
from mlcanon.spec.language.variables import Matrix, Scalar, Tensor, Variable, Vector

S = size("S", Extent("states", 2, 4))
A = size("A", Extent("actions", 2, 4, least=2))
T = size("T", Extent("moves", 1, 12))
s, a, t = map(index, "sat")

# Rewards have a unit but no origin: an offset would be another problem, not a harder one.
payoffs = reals.measured(1, "targets")


def _positions(count: Expr) -> Domain:
    """A domain cannot see the sizes, so an entry also requires `in_table`."""
    return Domain(
        f"whole, from 0 to {count} − 1",
        lambda draw, shape: draw.fill(shape, lambda: draw.integer(0, draw.sizes[count.name] - 1)),
        lambda value: bool((value >= 0).all()),
        frozenset({"zeros"}),
        integer=True,
        numbers=count,
    )


any_state, any_action = _positions(S), _positions(A)


def in_table(*variables: Variable) -> list[Requirement]:
    def below(name: str, count: str) -> Requirement:
        text = f"{name} is below {count}, the number of {'states' if count == 'S' else 'actions'}"
        return Requirement(text, lambda values: bool(np.max(values[name]) < values[count]))

    return [below(one.name, str(one.domain.numbers)) for one in variables]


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


def _transitions(draw: Draw, shape: Shape) -> Numbers:
    def row() -> Numbers:
        if "zeros" in draw.traits and draw.integer(0, 1):
            return np.asarray(np.eye(shape[2])[draw.integer(0, shape[2] - 1)])
        return simplex.draw(draw, shape[2:])

    return np.array([row() for _ in range(shape[0] * shape[1])]).reshape(shape)


transitions = Domain(
    "for each state and action, the next state's probabilities: not negative, summing to 1",
    _transitions,
    lambda value: all(simplex.contains(row) for rows in value for row in rows),
    simplex.traits - {"unbalanced"},
    repair=lambda value: np.array([[simplex.repair(row) for row in rows] for rows in value]),
)

transition = Tensor("transition", S, A, S, domain=transitions)
rewards = Matrix("rewards", S, A, domain=payoffs)
gamma = Scalar("gamma", domain=discounts)
endless_gamma = gamma.within(strict_discounts)
state, action = Scalar("state", domain=any_state), Scalar("action", domain=any_action)
states, actions = Vector("states", T, domain=any_state), Vector("actions", T, domain=any_action)
earned = Vector("rewards", T, domain=payoffs)

# A row may sum to a little over 1, as it does after rounding to float32.
converges = Requirement(
    "gamma times the sum of each row of transition is below 1",
    lambda values: bool(values["gamma"] * values["transition"].sum(axis=2).max() < 1),
)


def backup(values: Expr) -> Expr:
    """The action values, if the next state is worth `values`."""
    return Each(rewards[s, a] + gamma * Sum(transition[s, a, j] * values[j], j < S), s < S, a < A)


def system(policy: Expr) -> Expr:
    """I − γP, for the chain of states under a policy's S×A probabilities."""
    step = Sum(policy[i, k] * transition[i, k, j], k < A)
    return Named("M", Each(Is(i, j) - gamma * step, i < S, j < S))


def state_values(policy: Expr) -> Expr:
    reward = Sum(policy[j, k] * rewards[j, k], k < A)
    return Named("V", Each(Sum(Inverse(system(policy))[i, j] * reward, j < S), i < S))
