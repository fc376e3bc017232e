"""The gradient is the cost's, and both the normal equation and descent find where it vanishes."""

from sympy import Expr

from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.domains import positive
from mlcanon.spec.language.nodes import Each, Named, Sum
from mlcanon.spec.language.symbols import d, i, j, n, r, u
from mlcanon.spec.language.variables import Scalar, Vector
from mlcanon.spec.linear import formulas as linear
from mlcanon.spec.linear.formulas import beta, rate, y
from mlcanon.spec.linear.penalty_laws import lasso_threshold as lasso_threshold
from mlcanon.spec.linear.penalty_laws import leave_one_out as leave_one_out
from mlcanon.spec.linear.penalty_laws import subgradient_is_optimal as subgradient_is_optimal
from mlcanon.spec.proving.calculus import derivative
from mlcanon.spec.proving.facts import inverse_undoes
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import above, at_least, at_most, below, equal, invertible


@law(
    "The gradient is the derivative of the cost",
    twin="it is the derivative of the mean squared error, without the half",
)
def gradient_is_derivative(twin: bool) -> Steps:
    slope = derivative(linear.cost() * (2 if twin else 1), beta[r])
    yield Given(X, y, beta).show("the two agree", equal(slope, linear.gradient()[r], r < d))


@law(
    "The gradient vanishes at the normal equation's solution",
    method="There the gradient is (G·G⁻¹ − I)Xᵀy/n.",
    twin="it vanishes where each feature is regressed on alone",
    about=["linear.fit"],
)
def normal_equation_is_stationary(twin: bool) -> Steps:
    given, solution = Given(X, y).assuming(invertible(linear.gram)), linear.normal_equation()
    if twin:
        given = given.assuming(above(linear.gram[j, j], 0, j < d))
        solution = Each(linear.moment[j] / linear.gram[j, j], j < d)
    undone = given.recall(inverse_undoes(linear.gram))
    zero = Sum(undone.gap[r, u] * linear.moment[u], u < d) / n
    yield given.show("the gradient is 0", equal(linear.gradient(beta=solution)[r], 0, r < d), zero)


def square(vector: Expr) -> Expr:
    return Sum(vector[j] ** 2, j < d)


def curvature(vector: Expr) -> Expr:
    """vᵀHv, for the Hessian H = XᵀX/n."""
    return Sum(Sum(X[i, j] * vector[j], j < d) ** 2, i < n) / n


@law(
    "At full column rank, descent reaches the minimiser when 0 < rate < 2/λmax(XᵀX/n)",
    assumes="That at full column rank the least and the greatest eigenvalue of H = XᵀX/n bound its "
    "quadratic form, as μ and L do here, and that the point without a gradient is the minimiser.",
    method="The error e has the gradient g = He, and ‖g‖² ≤ L·eᵀHe.",
    twin="it does so when rate < 3/λmax",
)
def descent_converges(twin: bool) -> Steps:
    best, mu, L = Vector("best", d), Scalar("mu", domain=positive), Scalar("L", domain=positive)
    # H = diag(2, ½), and the error lies along the first axis.
    data = {"X": [[2, 0], [0, 1]], "y": [2, 1], "best": [1, 1], "beta": [3, 1], "mu": 0.5, "L": 2}
    examples = [data | {"rate": value} for value in (1.25, 0.75, 0.25)]
    stationary = equal(linear.gradient(beta=best)[j], 0, j < d)
    error = Named("e", Each(beta[j] - best[j], j < d))
    slope = Named("g", Each(Sum(X[i, j] * Sum(X[i, u] * error[u], u < d), i < n) / n, j < d))
    room = below(rate * L, 3 if twin else 2)
    least = at_least(curvature(error), mu * square(error))
    largest = at_most(curvature(slope), L * square(slope))
    given = Given(X, y, beta, rate, best, mu, L, examples=examples)
    given = given.assuming(stationary, room, least, largest)

    after = Each(error[j] - rate * slope[j], j < d)
    stepped = equal(linear.descent_step()[r] - best[r], after[r], r < d)
    yield given.show("the error after a step", stepped, -rate * stationary.gap[r])
    factor = Named("t", 1 - mu * rate * (2 - rate * L))
    yield given.show("a constant below 1", below(factor, 1), mu * rate * room.gap)
    apart = curvature(Each(L * error[j] - slope[j], j < d))
    bounded = given.step(at_most(square(slope), L * curvature(error)), (apart + largest.gap) / L)
    yield given.show(
        "the error shrinks by that factor",
        at_most(square(after), factor * square(error)),
        rate * room.gap * least.gap + rate**2 * bounded.gap,
    )
