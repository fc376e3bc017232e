"""P and Q are distributions over the pairs, and the gradient is that of their divergence."""

from dataclasses import replace

from sympy import Ne, exp, log

from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.domains import nonnegative, symmetric
from mlcanon.spec.language.nodes import Indicator, Is, MinOver, Named, Sum, XLogY
from mlcanon.spec.language.symbols import d, i, j, n, r, u
from mlcanon.spec.proving.calculus import derivative
from mlcanon.spec.proving.facts import extremum_bounds, xlogx_above_tangent
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import above, at_least, equal
from mlcanon.spec.tsne import formulas as tsne
from mlcanon.spec.tsne.formulas import Y, apart, pairs, sigma, w

# The prover knows a domain by its test, so these keep one that it knows and state the rest.
P = tsne.P.within(replace(symmetric, draw=tsne.P.domain.draw))
shares = tsne.given.within(replace(nonnegative, draw=tsne.given.domain.draw))
two_rows, whole = above(n, 1), equal(Sum(P[i, j], *pairs), 1)
hollow, signed = equal(P[i, i], 0, i < n), at_least(P[i, j], 0, *pairs)
Z = tsne.total(w)


def _embedded() -> Given:
    """Two rows or more, so that Z is positive."""
    given = Given(Y, P).assuming(two_rows)
    others = Indicator(Ne(i, 0)) + Is(i, 0) * Indicator(Ne(j, 1))
    given.step(above(Z, 0), w[0, 1] + Sum(others * w[i, j], *pairs))
    return given


@law(
    "P and Q are symmetric and sum to 1, so the cost is at least 0",
    method="p·ln(p/q) ≥ p − q for each pair, and those differences sum to 0.",
    twin="each row of Q sums to 1",
    about=["tsne.fit"],
)
def normalized(twin: bool) -> Steps:
    given, q = _embedded(), tsne.similarities()
    yield given.show("Q is symmetric", equal(q[i, j], q[j, i], *pairs))
    ones = equal(Sum(q[i, j], j < n), 1, i < n) if twin else equal(Sum(q[i, j], *pairs), 1)
    yield given.show("Q sums to 1", ones)

    given = given.assuming(whole, hollow, signed)
    unmasked = 1 / (1 + tsne.E[i, j]) / Z
    tangent = given.recall(xlogx_above_tangent(P[i, j], unmasked, *pairs))
    certificate = Sum(apart * tangent.gap[i, j], *pairs) + whole.gap - Sum(hollow.gap[i], i < n)
    yield given.show("the cost is at least 0", at_least(tsne.cost(), 0), certificate)

    rows = equal(Sum(shares[i, j], j < n), 1, i < n)
    given, p = Given(shares).assuming(rows), tsne.joint()
    yield given.show("P is symmetric", equal(p[i, j], p[j, i], *pairs))
    yield given.show("P sums to 1", equal(Sum(p[i, j], *pairs), 1), Sum(rows.gap[i], i < n) / n)

    given = Given(X, sigma).assuming(two_rows).fixing(i < n)
    least = MinOver(exp(-tsne.D[i, j] / (2 * sigma[i] ** 2)), j < n)
    bound = given.recall(extremum_bounds(least))
    weight = two_rows.gap * least + Sum(apart * bound.gap[j], j < n)
    given.step(above(Sum(tsne.g[i, j], j < n), 0), weight)
    yield given.show("a row sums to 1", equal(Sum(tsne.conditional()[i, j], j < n), 1))


@law(
    "The gradient is the derivative of the cost",
    method="The cost is C at every Y, so it has C's derivative. Each pair counts twice in that.",
    twin="the same with Z held fixed",
    about=["tsne.fit"],
)
def gradient_is_derivative(twin: bool) -> Steps:
    given = _embedded().assuming(whole, hollow, signed)
    given.step(above(1 + tsne.E[i, j], 0, *pairs))
    attraction = Sum(apart * (XLogY(P[i, j], P[i, j]) + P[i, j] * log(1 + tsne.E[i, j])), *pairs)
    split = Named("C", attraction + log(Z))
    excess = whole.gap - Sum(hollow.gap[i], i < n)
    yield given.show("the cost in two parts", equal(tsne.cost(), split), excess * log(Z))
    slope = derivative(attraction if twin else split, Y[r, u])
    yield given.show("their derivative", equal(slope, tsne.gradient()[r, u], r < n, u < d))
