"""Returns, the softmax policy and its score, its exact values, and single updates."""

from sympy import Expr, exp

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.language.domains import exponents, simplex
from mlcanon.spec.language.nodes import Abs, Each, Inverse, Is, MaxOver, Named, Sum
from mlcanon.spec.language.processes import A, S, T, a, payoffs, rates, s, t
from mlcanon.spec.language.symbols import i, j, k, r, u
from mlcanon.spec.language.variables import Matrix, Scalar, Vector
from mlcanon.spec.qlearning import formulas as process
from mlcanon.spec.qlearning.formulas import action, earned, gamma, state

theta = Matrix("theta", S, A, domain=exponents)
start = Vector("start", S, domain=simplex)
G, baseline = Scalar("G", domain=payoffs), Scalar("baseline", domain=payoffs)
rate = Scalar("rate", domain=rates.measured(-1, "targets"))


returns = Formula(
    "reinforce.returns",
    "Discounted return from each step of an episode",
    inputs=[earned, gamma.with_traits("large_exponents")],
    value=Each(Sum(gamma**k * earned[t + k], k < T - t), t < T),
    mistakes={
        "discount left out": Sum(earned[t + k], k < T - t),
        "discounted from the episode's start": Sum(gamma ** (t + k) * earned[t + k], k < T - t),
        "first reward discounted": Sum(gamma ** (k + 1) * earned[t + k], k < T - t),
        "past rewards": Sum(gamma**k * earned[t - k], k < t + 1),
        "in reverse order": Sum(gamma**k * earned[T - 1 - t + k], k < t + 1),
    },
    note="rewards[t] follows the action of step t.",
)

# One table, so that a term rounds alike above and below the line.
_raised = Named("E", Each(exp(theta[i, j]), i < S, j < A))

policy = Formula(
    "reinforce.policy",
    "Probability of each action in each state",
    inputs=[theta],
    value=Each(_raised[s, a] / Sum(_raised[s, k], k < A), s < S, a < A),
    mistakes={
        "softmax of each column": _raised[s, a] / Sum(_raised[r, a], r < S),
        "softmax of the whole table": _raised[s, a] / Sum(_raised[r, k], r < S, k < A),
    },
)

pi = Named("pi", policy.value)
_choice = [theta, state, action]
_in_table = process.in_table(state, action)
_score = Is(r, state) * (Is(u, action) - pi[state.symbol, u])

score = Formula(
    "reinforce.score",
    "Gradient of the log-probability of an action, by theta",
    inputs=_choice,
    value=Each(_score, r < S, u < A),
    mistakes={
        "negated": -_score,
        "logarithm left out": pi[state.symbol, action.symbol] * _score,
        "other actions left out": Is(u, action) * _score,
        "policy subtracted in every state": Is(r, state) * Is(u, action) - pi[r, u],
    },
    requires=_in_table,
)

_known = [theta, process.transition, process.rewards, process.endless_gamma]
V = process.state_values(pi)
Q = Named("Q", process.backup(V))
# Q, or d(s)π(a), may be solved for over all pairs at once. A stable solver then errs in proportion
# to the largest term, in the small ones too.
_largest_value = MaxOver(Abs(Q[r, u]), r < S, u < A)

action_values = Formula(
    "reinforce.action_values",
    "Expected return of each action, when the policy is followed after it",
    inputs=_known,
    value=process.backup(V),
    floor=_largest_value,
    mistakes={"advantages": Each(process.backup(V)[r, u] - V[r], r < S, u < A)},
    requires=[process.converges],
)

_expected = Sum(start[s] * V[s], s < S)

objective = Formula(
    "reinforce.objective",
    "Expected return of the policy from the start",
    inputs=[*_known, start],
    value=_expected,
    floor=_largest_value,
    mistakes={
        "start taken as uniform": Sum(V[s], s < S) / S,
        "scaled by 1 − γ": (1 - gamma) * _expected,
        "negated": -_expected,
    },
    requires=[process.converges],
)

visits = Named("d", Each(Sum(start[i] * Inverse(process.system(pi))[i, j], i < S), j < S))


def _gradient(weight: Expr, worth: Expr) -> Expr:
    """A score is 0 outside its state's row, so the sum over states has one term."""
    return Each(weight * Sum(pi[r, a] * (Is(u, a) - pi[r, u]) * worth, a < A), r < S, u < A)


policy_gradient = Formula(
    "reinforce.policy_gradient",
    "Gradient of the expected return, by theta",
    inputs=[*_known, start],
    value=_gradient(visits[r], Q[r, a]),
    floor=MaxOver(visits[r], r < S) * _largest_value,
    mistakes={
        "visits normalised": _gradient((1 - gamma) * visits[r], Q[r, a]),
        "first state only": _gradient(start[r], Q[r, a]),
        "reward in place of the action value": _gradient(visits[r], process.rewards[r, a]),
    },
    requires=[process.converges],
    note="d(s) = Σγᵗ Pr(sₜ = s) counts discounted visits, and sums to 1/(1 − γ).",
)


def _ascent(weight: Expr, direction: Expr = _score) -> Expr:
    return Each(theta[r, u] + rate * direction * weight, r < S, u < A)


update = Formula(
    "reinforce.update",
    "Theta after one step along the score",
    inputs=[*_choice, G, rate],
    value=_ascent(G.symbol),
    mistakes={
        "descent": _ascent(-G),
        "other actions left out": _ascent(G.symbol, Is(u, action) * _score),
    },
    requires=_in_table,
    note="With G = γᵗGₜ, an episode's steps sum to reinforce.policy_gradient in expectation. With "
    "the usual G = Gₜ they do so only at γ = 1.",
)

baseline_update = Formula(
    "reinforce.baseline_update",
    "Theta after one step along the score, with a baseline",
    inputs=[*_choice, G, baseline, rate],
    value=_ascent(G - baseline),
    mistakes={
        "descent": _ascent(baseline - G),
        "baseline ignored": _ascent(G.symbol),
        "baseline added": _ascent(G + baseline),
    },
    requires=_in_table,
)
