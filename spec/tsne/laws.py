"""P and Q are distributions over the pairs, and the gradient is that of their divergence."""

from dataclasses import replace

from sympy import Ne, exp, log

from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.domains import nonnegative, symmetric
from mlcanon.spec.language.nodes import Indicator, Is, MinOver, Sum, XLogY
from mlcanon.spec.language.symbols import d, i, j, n, r, u
from mlcanon.spec.proving import Given, above, at_least, derivative, equal
from mlcanon.spec.proving.facts import extremum_bounds, xlogx_above_tangent
from mlcanon.spec.tsne import domains
from mlcanon.spec.tsne import formulas as tsne
from mlcanon.spec.tsne.formulas import Y, apart, pairs, sigma, w

# The prover knows a domain by its test, so these keep one that it knows and state the rest.
P = tsne.P.within(replace(symmetric, draw=domains.joints.draw))
shares = tsne.given.within(replace(nonnegative, draw=domains.conditionals.draw))
two_rows, whole = above(n, 1), equal(Sum(P[i, j], *pairs), 1)
hollow, signed = equal(P[i, i], 0, i < n), at_least(P[i, j], 0, *pairs)
Z = tsne.total(w)


def _total_is_positive(given: Given) -> Steps:
    others = Indicator(Ne(i, 0)) + Is(i, 0) * Indicator(Ne(j, 1))
    yield given.show("Z is positive", above(Z, 0), w[0, 1] + Sum(others * w[i, j], *pairs))


@law(
    "tsne.normalized",
    "P and Q are symmetric and sum to 1, so the cost is at least 0",
    proof="all sizes",
    method="Each row of the conditional probabilities is divided by its sum, and Q by its total. "
    "Then p·ln(p/q) ≥ p − q for each pair, and those differences sum to 0.",
    twin="each row of Q sums to 1",
)
def normalized(twin: bool) -> Steps:
    given, q = Given(Y, P).assuming(two_rows), tsne.similarities
    yield from _total_is_positive(given)
    yield given.show("Q is symmetric", equal(q[i, j], q[j, i], *pairs))
    ones = equal(Sum(q[i, j], j < n), 1, i < n) if twin else equal(Sum(q[i, j], *pairs), 1)
    yield given.show("Q sums to 1", ones)

    given = given.assuming(whole, hollow, signed)
    unmasked = 1 / (1 + tsne.E[i, j]) / Z
    tangent = given.recall(xlogx_above_tangent(P[i, j], unmasked, *pairs))
    certificate = Sum(apart * tangent.gap[i, j], *pairs) + whole.gap - Sum(hollow.gap[i], i < n)
    yield given.show("the cost is at least 0", at_least(tsne.cost.value, 0), certificate)

    rows = equal(Sum(shares[i, j], j < n), 1, i < n)
    given, p = Given(shares).assuming(rows), tsne.joint
    yield given.show("P is symmetric", equal(p[i, j], p[j, i], *pairs))
    yield given.show("P sums to 1", equal(Sum(p[i, j], *pairs), 1), Sum(rows.gap[i], i < n) / n)

    given = Given(X, sigma).assuming(two_rows).fixing(i < n)
    weight = exp(-tsne.D[i, j] / (2 * sigma[i] ** 2))
    least = MinOver(weight, j < n)
    bound = given.recall(extremum_bounds(least))
    certificate = two_rows.gap * least + Sum(apart * bound.gap[j], j < n)
    yield given.show("a row has weight", above(Sum(tsne.g[i, j], j < n), 0), certificate)
    yield given.show("a row sums to 1", equal(Sum(tsne.conditional[i, j], j < n), 1))


@law(
    "tsne.gradient_is_derivative",
    "The gradient is the derivative of the cost",
    proof="all sizes",
    method="P sums to 1, so at every Y the cost is Σp·ln p + Σp·ln(1 + ‖yᵢ − yⱼ‖²) + ln Z. That is "
    "differentiated by a coordinate of one point. P is symmetric, so each pair counts twice.",
    twin="the same with Z held fixed",
)
def gradient_is_derivative(twin: bool) -> Steps:
    given = Given(Y, P).assuming(two_rows, whole, hollow, signed)
    yield from _total_is_positive(given)
    yield given.show("each kernel is positive", above(1 + tsne.E[i, j], 0, *pairs))
    term = XLogY(P[i, j], P[i, j]) + P[i, j] * log(1 + tsne.E[i, j])
    split = Sum(apart * term, *pairs) + log(Z)
    excess = whole.gap - Sum(hollow.gap[i], i < n)
    yield given.show("the cost in two parts", equal(tsne.cost.value, split), excess * log(Z))
    slope = derivative(split - log(Z) if twin else split, Y[r, u])
    yield given.show("their derivative", equal(slope, tsne.gradient[r, u], r < n, u < d))
