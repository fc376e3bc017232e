"""The sigmoid's identities, and what makes the cost easy to minimise."""

from sympy import Expr, S, log
from sympy.core.symbol import Str

from mlcanon.spec.catalogue.fitting import X, query, sample_weight
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.catalogue.penalised import coef, intercept
from mlcanon.spec.catalogue.penalties import class_weight, l1, l2
from mlcanon.spec.language.nodes import Each, Indicator, Max, Named, Sum
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.symbols import K, d, i, j, k, m, n, q, r, u
from mlcanon.spec.language.variables import Matrix, Vector
from mlcanon.spec.logistic import formulas as logistic
from mlcanon.spec.logistic import problems
from mlcanon.spec.logistic.formulas import beta, y, z
from mlcanon.spec.proving.calculus import derivative
from mlcanon.spec.proving.facts import positive_part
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
    about=["logistic.fit", "logistic.cost"],
)
def convexity(twin: bool) -> Steps:
    v = Vector("v", d)
    given, (p, q) = Given(X, y, beta, v), chances()
    along = Sum(v[r] * derivative(logistic.gradient()[r], beta[u]) * v[u], r < d, u < d)
    squares = Sum(p * q * Sum(X[i, j] * v[j], j < d) ** 2, i < n) / n
    yield given.show("it bends upward", (at_most if twin else at_least)(along, 0), squares)


@law(
    "Two-class softmax at l2 is logistic regression at l2/2",
    method="The losses and the probabilities see only the difference of the two planes, V₁ − V₀. "
    "For a given difference the penalty is least where V₀ = −V₁, and there it is that of "
    "logistic.fit at l2/2 and the same l1. So the two problems have the same minima.",
    twin="it is logistic regression at the same l2",
    about=["logistic.fit", "logistic.fit_multinomial"],
)
def two_class_softmax(twin: bool) -> Steps:
    V, c = Matrix("V", 2, d), Vector("c", 2)
    softmax, binary = problems.fit_multinomial.statement(), problems.fit.statement()
    shared = {class_weight.symbol: Str("none"), K: S(2)}
    apart = Named("beta", Each(V[1, j] - V[0, j], j < d))
    one_plane = {coef.symbol: apart, intercept.symbol: c[1] - c[0]}
    one_plane |= {l2.symbol: l2 / (1 if twin else 2), **shared}
    two_planes = {coef.symbol: V.symbol, problems.planes.intercept.symbol: c.symbol, **shared}
    given = Given(X, problems.y, sample_weight, l1, l2, query, V, c, stated=2)

    def sides(own: Expr, other: Expr, labels: str) -> tuple[Expr, Expr]:
        first, second = substitute(own, two_planes), substitute(other, one_plane)
        return Named(labels[0], first), Named(labels[1], second)

    left, right = sides(softmax["probabilities"].value, binary["probabilities"].value, "pp")
    yield given.show("the same probabilities", equal(left[q, k], right[q, k], q < m, k < 2))

    objectives, opposite = sides(softmax.minimise, binary.minimise, "SB"), V[0, j] + V[1, j]
    part, rises = given.recall(positive_part(apart[j], j < d)), Indicator(apart[j] > 0)
    ways = (Max(side * V[0, j], 0) + Max(-side * V[1, j], 0) for side in (1, -1))
    detour = 2 * (rises * next(ways) + Indicator(apart[j] <= 0) * next(ways) - part.gap[j])
    excess = Sum(l1 * detour + l2 * opposite**2 / 4, j < d)
    yield given.show("softmax's objective is no lower", at_least(*objectives), excess)
    mirrored = {V.symbol: Each((2 * k - 1) * apart[j] / 2, k < 2, j < d)}
    reached = substitute(objectives[0], mirrored), objectives[1]
    yield given.show("it is the same for opposite planes", equal(*reached))
