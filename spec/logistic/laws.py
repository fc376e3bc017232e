"""The sigmoid's identities, and what makes the cost easy to minimise."""

from sympy import Expr, log

from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.nodes import Each, Sum
from mlcanon.spec.language.symbols import d, i, j, n, r, u
from mlcanon.spec.language.variables import Vector
from mlcanon.spec.linear.formulas import beta
from mlcanon.spec.logistic import formulas as logistic
from mlcanon.spec.logistic.formulas import y, z
from mlcanon.spec.proving import Given, above, at_least, at_most, below, derivative, equal


def chances() -> tuple[Expr, Expr]:
    """σ(z) and σ(−z) for row i."""
    return logistic.probability[i], logistic.probability.of(beta=Each(-beta[j], j < d))[i]


def has_the_gradient(given: Given, cost: Expr) -> Steps:
    whole = equal(sum(chances()), 1, i < n)
    yield given.show("σ(z) + σ(−z) = 1", whole)
    yield given.show(
        "the derivative is the gradient",
        equal(derivative(cost, beta[r]), logistic.gradient[r], r < d),
        -Sum(X[i, r] * y[i] * whole.gap[i], i < n) / n,
    )


@law(
    "logistic.sigmoid_identities",
    "σ(−z) = 1 − σ(z), σ′ = σ(1 − σ), and 0 < σ < 1",
    proof="all sizes",
    method="The sides of each identity have one normal form. σ is positive as the exponential is, "
    "and 1 − σ(z) is σ(−z).",
    twin="σ′ = 1 − σ², as for tanh",
)
def sigmoid_identities(twin: bool) -> Steps:
    value, mirrored = logistic.sigmoid[r], logistic.sigmoid.of(z=Each(-z[i], i < n))[r]
    given = Given(z)
    yield given.show("the symmetry", equal(mirrored, 1 - value, r < n))
    slope = 1 - value**2 if twin else value * (1 - value)
    yield given.show("the derivative", equal(derivative(value, z[r]), slope, r < n))
    yield given.show("it is positive", above(value, 0, r < n))
    yield given.show("it is below 1", below(value, 1, r < n), mirrored)


@law(
    "logistic.gradient_is_derivative",
    "The gradient is the derivative of the cost",
    proof="all sizes",
    method="The cost is the negative mean log-likelihood, in which 1 − σ(z) is σ(−z). Its "
    "derivative by any one coefficient differs from the gradient by multiples of "
    "σ(z) + σ(−z) − 1.",
    twin="it is the derivative of the mean log-likelihood",
)
def gradient_is_derivative(twin: bool) -> Steps:
    given, (p, other) = Given(X, y, beta), chances()
    likelihood = Sum(y[i] * log(p) + (1 - y[i]) * log(other), i < n) / n
    yield given.show("the cost", equal(logistic.cost.value, -likelihood))
    yield from has_the_gradient(given, likelihood if twin else logistic.cost.value)


@law(
    "logistic.convexity",
    "The cost is convex",
    proof="all sizes",
    method="Its second derivative along any v is the mean of σ(z)·σ(−z)·(x·v)², which is not "
    "negative.",
    twin="it is concave",
)
def convexity(twin: bool) -> Steps:
    v = Vector("direction", d)
    given, (p, other) = Given(X, y, beta, v), chances()
    yield from has_the_gradient(given, logistic.cost.value)
    along = Sum(v[r] * derivative(logistic.gradient[r], beta[u]) * v[u], r < d, u < d)
    squares = Sum(p * other * Sum(X[i, j] * v[j], j < d) ** 2, i < n) / n
    bends = (at_most if twin else at_least)(along, 0)
    yield given.show("it bends upward", bends, squares)
