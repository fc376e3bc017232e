"""The sigmoid's identities, and what makes the cost easy to minimise."""

from sympy import Expr, log

from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.nodes import Each, Named, Sum
from mlcanon.spec.language.symbols import d, i, j, n, r, u
from mlcanon.spec.language.variables import Vector
from mlcanon.spec.logistic import formulas as logistic
from mlcanon.spec.logistic.formulas import beta, y, z
from mlcanon.spec.proving.calculus import derivative
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import above, at_least, at_most, below, equal


def chances() -> tuple[Expr, Expr]:
    """σ(z) and σ(−z) for row i."""
    mirrored = logistic.probability(beta=Each(-beta[j], j < d))
    return Named("p", logistic.probability())[i], Named("q", mirrored)[i]


@law(
    "σ(−z) = 1 − σ(z), σ′ = σ(1 − σ), and 0 < σ < 1",
    method="σ is positive as the exponential is, and 1 − σ(z) is σ(−z).",
    twin="σ′ = 1 − σ², as for tanh",
)
def sigmoid_identities(twin: bool) -> Steps:
    given, value = Given(z), Named("sigma", logistic.sigmoid())[r]
    mirrored = logistic.sigmoid(z=Each(-z[i], i < n))[r]
    yield given.show("the symmetry", equal(mirrored, 1 - value, r < n))
    slope = 1 - value**2 if twin else value * (1 - value)
    yield given.show("the derivative", equal(derivative(value, z[r]), slope, r < n))
    yield given.show("it is positive", above(value, 0, r < n))
    yield given.show("it is below 1", below(value, 1, r < n), mirrored)


@law(
    "The gradient is the derivative of the cost",
    method="The two differ by multiples of p + q − 1.",
    twin="it is the derivative of the mean log-likelihood",
)
def gradient_is_derivative(twin: bool) -> Steps:
    given, (p, q) = Given(X, y, beta), chances()
    likelihood = Sum(y[i] * log(p) + (1 - y[i]) * log(q), i < n) / n
    yield given.show("the negative mean log-likelihood", equal(logistic.cost(), -likelihood))
    whole, cost = equal(p + q, 1, i < n), likelihood if twin else logistic.cost()
    yield given.show("the two classes' probabilities", whole)
    agree = equal(derivative(cost, beta[r]), logistic.gradient()[r], r < d)
    yield given.show("the derivative", agree, -Sum(X[i, r] * y[i] * whole.gap[i], i < n) / n)


@law(
    "The cost is convex",
    assumes="That a function is convex if its second derivative is negative along no direction.",
    method="By logistic.gradient_is_derivative this is the second derivative along v. It is the "
    "mean of σ(z)·σ(−z)·(x·v)².",
    twin="it is concave",
)
def convexity(twin: bool) -> Steps:
    v = Vector("v", d)
    given, (p, q) = Given(X, y, beta, v), chances()
    along = Sum(v[r] * derivative(logistic.gradient()[r], beta[u]) * v[u], r < d, u < d)
    squares = Sum(p * q * Sum(X[i, j] * v[j], j < d) ** 2, i < n) / n
    yield given.show("it bends upward", (at_most if twin else at_least)(along, 0), squares)
