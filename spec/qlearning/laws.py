"""Why Q* exists, why learning rests there, and that ε-greedy is a distribution."""

from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.nodes import Each, Indicator, Is, MaxOver, Named, Sum
from mlcanon.spec.language.processes import A, S, a, s
from mlcanon.spec.language.symbols import i, j, k, r, u
from mlcanon.spec.language.variables import Matrix, Scalar
from mlcanon.spec.proving.facts import extremum_bounds, extremum_is_reached, extremum_shifts
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import at_least, at_most, equal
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


@law(
    "The Bellman operator is a γ-contraction in the maximum norm",
    method="If no element of one table exceeds the other's by more than D, neither does a row's "
    "greatest, nor a mean of those. The tables may change places, which gives the other side.",
    twin="it contracts by γ²",
    about=["qlearning.optimal_values"],
)
def contraction(twin: bool) -> Steps:
    other, D = Matrix("other", S, A), Scalar("D")
    example = EXAMPLE | {"other": [[1, 0], [-1, 1]], "D": 1}
    near = at_most(Q[s, a], other[s, a] + D, s < S, a < A)
    given = Given(Q, other, D, transition, rewards, gamma, examples=[example]).assuming(
        near, stochastic, at_least(transition[s, a, j], 0, s < S, a < A, j < S), at_least(gamma, 0)
    )
    own, theirs = MaxOver(Q[i, k], k < A), MaxOver(other[i, k], k < A)
    bounded, ceiling = given.recall(extremum_bounds(theirs, i < S)), theirs + D
    given.step(at_most(Q[i, u], ceiling, i < S, u < A), near.gap[i, u] + bounded.gap[i, u])
    shifted = given.recall(extremum_shifts(own, ceiling, i < S))
    room = -shifted.gap[i] - MaxOver(Q[i, k] - ceiling, k < A)
    best = given.step(at_most(own, ceiling, i < S), room)

    change = qlearning.bellman()[s, a] - qlearning.bellman(Q=other)[s, a]
    spared = Sum(transition[s, a, j] * best.gap[j], j < S) - D * stochastic.gap[s, a]
    factor = gamma**2 if twin else gamma
    yield given.show("the operator", at_most(change, factor * D, s < S, a < A), gamma * spared)


@law(
    "At Q* the expected TD error is 0, and so the expected update leaves Q* as it is",
    assumes="That Q* is a fixed point of the Bellman operator, which is Bellman's theorem.",
    method="The error's mean over next states is bellman(Q) − Q, for any table. It is linear in "
    "the reward, so that may stand for its mean.",
    twin="the expected error is 0 at any table",
    about=["qlearning.optimal_values", "qlearning.fit"],
)
def zero_expected_error(twin: bool) -> Steps:
    fixed = equal(qlearning.bellman()[s, a], Q[s, a], s < S, a < A)
    examples = [EXAMPLE | {"Q": [[0, 1], [3, 1]]}, EXAMPLE]
    given = Given(Q, transition, rewards, gamma, rate, examples=examples).assuming(stochastic)
    move = {"state": s, "action": a, "reward": rewards[s, a], "next_state": j}
    last = qlearning.td_error(**move, done=1)
    yield given.show("a terminal step", equal(last, rewards[s, a] - Q[s, a], s < S, a < A, j < S))
    ended, moved = qlearning.update(**move, done=1)[s, a], rate * (rewards[s, a] - Q[s, a])
    yield given.show("its update", equal(ended, Q[s, a] + moved, s < S, a < A, j < S))

    given = given if twin else given.assuming(fixed)
    error = Sum(transition[s, a, j] * Named("delta", qlearning.td_error(**move, done=0)), j < S)
    mean = equal(error, 0, s < S, a < A)
    missing = (rewards[s, a] - Q[s, a]) * stochastic.gap[s, a]
    yield given.show("the expected error", mean, fixed.gap[s, a] + missing)
    step = Named("U", qlearning.update(**move, done=0))[r, u] - Q[r, u]
    still = equal(Sum(transition[s, a, j] * step, j < S), 0, s < S, a < A, r < S, u < A)
    yield given.show("the expected update", still, Is(r, s) * Is(u, a) * rate * mean.gap[s, a])


@law(
    "The ε-greedy probabilities are at least ε/A and sum to 1, with ties too",
    method="Some action is best, and the shares of the best ones sum to 1 however many they are.",
    twin="they sum to 1 if every best action gets 1 − ε + ε/A",
)
def policy_normalized(twin: bool) -> Steps:
    given = Given(q, epsilon, examples=[{"q": [1, 1, 0], "epsilon": 0.125}])
    given, best = given.assuming(at_most(epsilon, 1)), Indicator(q[a] >= qlearning.top)
    given.recall(extremum_is_reached(qlearning.top))
    policy = Each(epsilon / A + (1 - epsilon) * best, a < A) if twin else qlearning.epsilon_greedy()
    yield given.show("the sum", equal(Sum(policy[a], a < A), 1))
    share = best / Sum(Indicator(q[j] >= qlearning.top), j < A)
    yield given.show("the least", at_least(policy[a], epsilon / A, a < A), (1 - epsilon) * share)
