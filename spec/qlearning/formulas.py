"""A decision process, one step of learning, the Bellman operator, and the ε-greedy policy."""

import numpy as np
from sympy import Expr

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.language import processes
from mlcanon.spec.language.nodes import Each, Indicator, Inverse, Is, MaxOver, Named, Sum
from mlcanon.spec.language.processes import A, S, T, a, any_action, any_state, payoffs, s
from mlcanon.spec.language.symbols import i, j, k
from mlcanon.spec.language.variables import Matrix, Scalar, Tensor, Variable, Vector

# The process

transition = Tensor("transition", S, A, S, domain=processes.transitions)
rewards = Matrix("rewards", S, A, domain=payoffs)
gamma = Scalar("gamma", domain=processes.discounts)
endless_gamma = gamma.within(processes.strict_discounts)
state, action = Scalar("state", domain=any_state), Scalar("action", domain=any_action)
states, actions = Vector("states", T, domain=any_state), Vector("actions", T, domain=any_action)
earned = Vector("rewards", T, domain=payoffs)

# A row may sum to a little over 1, as it does after rounding to float32.
converges = Requirement(
    "gamma times the sum of each row of transition is below 1",
    lambda values: bool(values["gamma"] * values["transition"].sum(axis=2).max() < 1),
)


def in_table(*variables: Variable) -> list[Requirement]:
    def below(name: str, count: str) -> Requirement:
        text = f"{name} is below {count}, the number of {'states' if count == 'S' else 'actions'}"
        return Requirement(text, lambda values: bool(np.max(values[name]) < values[count]))

    return [below(one.name, str(one.domain.numbers)) for one in variables]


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


# One move

Q = Matrix("Q", S, A, domain=payoffs)
reward, rate = Scalar("reward", domain=payoffs), Scalar("rate", domain=processes.rates)
next_state, done = Scalar("next_state", domain=any_state), Scalar("done", domain=processes.flags)

_move = [Q, state, action, reward, next_state, done, gamma]
_in_table = in_table(state, action, next_state)
_old, _best = Q[state.symbol, action.symbol], MaxOver(Q[next_state.symbol, k], k < A)
target = reward + gamma * (1 - done) * _best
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
    value=target - _old,
    mistakes={
        **{name: wrong - _old for name, wrong in _wrong_targets.items()},
        "negated": _old - target,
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
        **{name: _moved(wrong - _old) for name, wrong in _wrong_targets.items()},
        "old value not subtracted": _moved(target),
    },
    requires=_in_table,
)

# The Bellman operator

greatest = Named("V", Each(MaxOver(Q[i, k], k < A), i < S))

bellman = Formula(
    "qlearning.bellman",
    "The Bellman optimality operator",
    inputs=[Q, transition, rewards, gamma],
    value=backup(greatest),
    mistakes={
        "discount left out": backup(greatest).xreplace({gamma.symbol: 1}),
        "mean over actions": backup(Each(Sum(Q[i, k], k < A) / A, i < S)),
        "maximum outside the expectation": Each(
            rewards[s, a] + gamma * MaxOver(Sum(transition[s, a, j] * Q[j, k], j < S), k < A),
            s < S,
            a < A,
        ),
    },
    note="It looks one step ahead, so gamma may be 1. A terminal state leads to itself for 0.",
)

# Exploring

q = Vector("q", A, domain=payoffs)
epsilon = Scalar("epsilon", domain=processes.fraction(1 / 16, 3 / 4, edges=(0.0, 1.0)))
top = MaxOver(q[k], k < A)
_is_best = Named("b", Each(Indicator(q[i] >= top), i < A))
_share = _is_best[a] / Sum(_is_best[j], j < A)


epsilon_greedy = Formula(
    "qlearning.epsilon_greedy",
    "Probability of each action under the ε-greedy policy",
    inputs=[q, epsilon],
    value=Each(epsilon / A + (1 - epsilon) * _share, a < A),
    mistakes={
        "1 − ε for every best action": epsilon / A + (1 - epsilon) * _is_best[a],
        "explores only the other actions": epsilon * (1 - _share) / (A - 1)
        + (1 - epsilon) * _share,
        "no ε/A for the best action": epsilon * (1 - _share) / A + (1 - epsilon) * _share,
        "ε and 1 − ε swapped": (1 - epsilon) / A + epsilon * _share,
    },
    note="Where several actions are best, they may share 1 − ε in any way. The value that is "
    "shown shares it equally.",
)
