"""Why Q* exists, why learning rests there, and that ε-greedy is a distribution."""

from sympy import Expr

from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.nodes import Each, Indicator, Is, MaxOver, Sum
from mlcanon.spec.language.processes import A, S, a, s
from mlcanon.spec.language.symbols import i, j, k, r, u
from mlcanon.spec.language.variables import Matrix, Scalar, Variable
from mlcanon.spec.proving import Given, at_least, at_most, equal
from mlcanon.spec.proving.facts import extremum_bounds, extremum_is_reached, extremum_shifts
from mlcanon.spec.qlearning import formulas as qlearning
from mlcanon.spec.qlearning.formulas import Q, epsilon, gamma, q, rate, rewards, transition

stochastic = equal(Sum(transition[s, a, j], j < S), 1, s < S, a < A)
# Two states that lead to each other or to either, with Q* = [[2, 1], [0, 2]] at γ = ½.
EXAMPLE = {
    "Q": [[2, 1], [0, 2]],
    "transition": [[[0, 1], [0.5, 0.5]], [[1, 0], [0.25, 0.75]]],
    "rewards": [[1, 0], [-1, 1]],
    "gamma": 0.5,
    "rate": 0.25,
}


def _best(table: Variable, state: Expr) -> Expr:
    return MaxOver(table[state, k], k < A)


@law(
    "qlearning.contraction",
    "The Bellman operator is a γ-contraction in the maximum norm",
    proof="all sizes",
    method="If no element of one table exceeds the other's by more than D, neither does a row's "
    "greatest, nor a mean of those. The rewards cancel, which leaves at most γD. The tables may "
    "change places, which gives the other side.",
    twin="it contracts by γ²",
)
def contraction(twin: bool) -> Steps:
    other, D = Matrix("other", S, A), Scalar("D")
    example = EXAMPLE | {"other": [[1, 0], [-1, 1]], "D": 1}
    near = at_most(Q[s, a], other[s, a] + D, s < S, a < A)
    given = Given(Q, other, D, transition, rewards, gamma, examples=[example]).assuming(
        near, stochastic, at_least(transition[s, a, j], 0, s < S, a < A, j < S), at_least(gamma, 0)
    )
    ceiling = _best(other, i) + D
    bounded = given.recall(extremum_bounds(_best(other, i), i < S))
    each = at_most(Q[i, u], ceiling, i < S, u < A)
    yield given.show("each action", each, near.gap[i, u] + bounded.gap[i, u])
    shifted = given.recall(extremum_shifts(_best(Q, i), ceiling, i < S))
    best = at_most(_best(Q, i), ceiling, i < S)
    yield given.show("the best", best, -shifted.gap[i] - MaxOver(Q[i, k] - ceiling, k < A))

    change = qlearning.bellman[s, a] - qlearning.bellman.of(Q=other.whole)[s, a]
    spared = Sum(transition[s, a, j] * best.gap[j], j < S) - D * stochastic.gap[s, a]
    factor = gamma**2 if twin else gamma
    yield given.show("the operator", at_most(change, factor * D, s < S, a < A), gamma * spared)


@law(
    "qlearning.zero_expected_error",
    "At Q* the expected TD error is 0, and so the expected update leaves Q* as it is",
    proof="all sizes",
    method="The error's mean over next states is bellman(Q) − Q, for any table. It is linear in "
    "the reward, so that may stand for its mean. After a terminal step the next state plays no "
    "part.",
    twin="the expected error is 0 at any table",
)
def zero_expected_error(twin: bool) -> Steps:
    fixed = equal(qlearning.bellman[s, a], Q[s, a], s < S, a < A)
    examples = [EXAMPLE | {"Q": [[0, 1], [3, 1]]}, EXAMPLE]
    given = Given(Q, transition, rewards, gamma, rate, examples=examples).assuming(stochastic)
    move = {"state": s, "action": a, "reward": rewards[s, a], "next_state": j}
    last = qlearning.td_error.of(**move, done=1)
    yield given.show("a terminal step", equal(last, rewards[s, a] - Q[s, a], s < S, a < A, j < S))

    ended = qlearning.update.of(**move, done=1)[s, a]
    yield given.show("its update", equal(ended, Q[s, a] + rate * last, s < S, a < A, j < S))

    given = given if twin else given.assuming(fixed)
    error = Sum(transition[s, a, j] * qlearning.td_error.of(**move, done=0), j < S)
    mean = equal(error, 0, s < S, a < A)
    missing = (rewards[s, a] - Q[s, a]) * stochastic.gap[s, a]
    yield given.show("the error", mean, fixed.gap[s, a] + missing)
    step = qlearning.update.of(**move, done=0)[r, u] - Q[r, u]
    still = equal(Sum(transition[s, a, j] * step, j < S), 0, s < S, a < A, r < S, u < A)
    yield given.show("the update", still, Is(r, s) * Is(u, a) * rate * mean.gap[s, a])


@law(
    "qlearning.policy_normalized",
    "The ε-greedy probabilities are at least ε/A and sum to 1, with ties too",
    proof="all sizes",
    method="Some action is best, and the shares of the best ones sum to 1 however many they are.",
    twin="they sum to 1 if every best action gets 1 − ε + ε/A",
)
def policy_normalized(twin: bool) -> Steps:
    given = Given(q, epsilon, examples=[{"q": [1, 1, 0], "epsilon": 0.125}])
    given = given.assuming(at_most(epsilon, 1))
    given.recall(extremum_is_reached(qlearning.top))
    printed = Each(epsilon / A + (1 - epsilon) * Indicator(q[a] >= qlearning.top), a < A)
    policy = printed if twin else qlearning.epsilon_greedy.value
    yield given.show("the sum", equal(Sum(policy[a], a < A), 1))
    best = Indicator(q[a] >= qlearning.top)
    share = best / Sum(Indicator(q[j] >= qlearning.top), j < A)
    yield given.show("the least", at_least(policy[a], epsilon / A, a < A), (1 - epsilon) * share)
