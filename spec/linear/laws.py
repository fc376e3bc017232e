"""The gradient is the cost's, and both the normal equation and descent find where it vanishes."""

from sympy import Expr

from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.domains import positive
from mlcanon.spec.language.nodes import Each, Sum
from mlcanon.spec.language.symbols import d, i, j, n, r, u
from mlcanon.spec.language.variables import Scalar, Variable, Vector
from mlcanon.spec.linear import formulas as linear
from mlcanon.spec.linear.formulas import beta, rate, y
from mlcanon.spec.proving import Given, above, at_least, at_most, derivative, equal, invertible
from mlcanon.spec.proving.facts import inverse_undoes


@law(
    "linear.gradient_is_derivative",
    "The gradient is the derivative of the cost",
    proof="all sizes",
    method="The derivative by any one coefficient and the gradient have one normal form.",
    twin="it is the derivative of the mean squared error, without the half",
)
def gradient_is_derivative(twin: bool) -> Steps:
    cost = linear.cost.value * (2 if twin else 1)
    agree = equal(derivative(cost, beta[r]), linear.gradient[r], r < d)
    yield Given(X, y, beta).show("the two agree", agree)


@law(
    "linear.normal_equation_is_stationary",
    "The gradient vanishes at the normal equation's solution",
    proof="all sizes",
    method="There the gradient is (G·G⁻¹ − I)Xᵀy/n, with G = XᵀX.",
    twin="it vanishes where each feature is regressed on alone",
)
def normal_equation_is_stationary(twin: bool) -> Steps:
    given = Given(X, y).assuming(invertible(linear.gram))
    solution = linear.normal_equation.value
    if twin:
        given = given.assuming(above(linear.gram[j, j], 0, j < d))
        solution = Each(linear.moment[j] / linear.gram[j, j], j < d)
    undone = given.recall(inverse_undoes(linear.gram))
    yield given.show(
        "the gradient is 0",
        equal(linear.gradient.of(beta=solution)[r], 0, r < d),
        Sum(undone.gap[r, u] * linear.moment[u], u < d) / n,
    )


def square(vector: Expr | Variable) -> Expr:
    return Sum(vector[j] ** 2, j < d)


def curvature(vector: Expr | Variable) -> Expr:
    """vᵀHv, for the Hessian H = XᵀX/n."""
    return Sum(Sum(X[i, j] * vector[j], j < d) ** 2, i < n) / n


@law(
    "linear.descent_converges",
    "At full column rank, descent reaches the minimiser when 0 < rate < 2/λmax(XᵀX/n)",
    proof="all sizes",
    method="Let μ > 0 and L bound the eigenvalues of H = XᵀX/n. The error e has the gradient He, "
    "and ‖He‖² ≤ L·eᵀHe. So a step multiplies ‖e‖² by at most 1 − μ·rate·(2 − rate·L), a constant "
    "below 1. The bounds μ and L enter as hypotheses on the quadratic form.",
    twin="it does so when rate < 3/λmax",
)
def descent_converges(twin: bool) -> Steps:
    best = Vector("best", d)
    mu, L = Scalar("mu", domain=positive), Scalar("L", domain=positive)
    # H = diag(2, ½), and the error lies along the first axis.
    data = {"X": [[2, 0], [0, 1]], "y": [2, 1], "best": [1, 1], "beta": [3, 1], "mu": 0.5, "L": 2}
    examples = [data | {"rate": value} for value in (1.25, 0.75, 0.25)]
    at_best = linear.gradient.of(beta=best)
    stationary = equal(at_best[j], 0, j < d)
    error = Each(beta[j] - best[j], j < d)
    slope = Each(Sum(X[i, j] * Sum(X[i, u] * error[u], u < d), i < n) / n, j < d)
    room = above(3 if twin else 2, rate * L)
    least = at_least(curvature(error), mu * square(error))
    largest = at_most(curvature(slope), L * square(slope))
    given = Given(X, y, beta, rate, best, mu, L, examples=examples)
    given = given.assuming(stationary, room, least, largest)

    yield given.show(
        "a step takes rate·He off the error",
        equal(linear.descent_step[r] - best[r], error[r] - rate * slope[r], r < d),
        -rate * stationary.gap[r],
    )
    apart = Each(L * error[j] - slope[j], j < d)
    bounded = at_most(square(slope), L * curvature(error))
    yield given.show("‖He‖² ≤ L·eᵀHe", bounded, (curvature(apart) + largest.gap) / L)
    factor = 1 - mu * rate * (2 - rate * L)
    yield given.show("the factor is below 1", above(1, factor), mu * rate * room.gap)
    after = Each(error[j] - rate * slope[j], j < d)
    yield given.show(
        "the error shrinks by that factor",
        at_most(square(after), factor * square(error)),
        rate * room.gap * least.gap + rate**2 * bounded.gap,
    )
