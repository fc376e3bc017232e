"""The linear model, its cost, and the two ways to its minimum. β has no intercept."""

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.catalogue.penalised import coef, intercept
from mlcanon.spec.language.domains import positive, reals, targets
from mlcanon.spec.language.nodes import Each, Inverse, Is, Named, Sum
from mlcanon.spec.language.rank import has_full_rank
from mlcanon.spec.language.symbols import d, i, j, n, u
from mlcanon.spec.language.variables import Scalar, Vector

y = Vector("y", n, domain=targets)
beta = Vector("beta", d, domain=reals.measured(-1))
rate = Scalar("rate", domain=positive.measured(-2))


predict = Formula(
    "linear.predict",
    "Prediction for each row",
    inputs=[X, coef, intercept],
    value=Each(intercept + Sum(X[i, j] * coef[j], j < d), i < n),
    mistakes={
        "no intercept": Sum(X[i, j] * coef[j], j < d),
        "X transposed": intercept
        + Sum((Is(n, d) * X[j, i] + (1 - Is(n, d)) * X[i, j]) * coef[j], j < d),
    },
)

residual = Named("e", Each(Sum(X[i, j] * beta[j], j < d) - y[i], i < n))
fitted = y.with_traits("close_fit")
squares = Sum(residual[i] ** 2, i < n)

cost = Formula(
    "linear.cost",
    "Half the mean squared error",
    inputs=[X, fitted, beta],
    value=squares / (2 * n),
    conventions={"no half": squares / n, "sum over rows": squares / 2},
    mistakes={"summed before squaring": Sum(residual[i], i < n) ** 2 / (2 * n)},
)

pull = Sum(X[i, j] * residual[i], i < n)

gradient = Formula(
    "linear.gradient",
    "Gradient of the cost",
    inputs=[X, fitted, beta],
    value=Each(pull / n, j < d),
    conventions={"no half": 2 * pull / n, "sum over rows": pull},
    mistakes={"sign reversed": -pull / n},
)

slope = Named("g", gradient.value)

descent_step = Formula(
    "linear.descent_step",
    "One step of gradient descent",
    inputs=[X, fitted, beta, rate],
    value=Each(beta[j] - rate * slope[j], j < d),
    conventions={
        "no half": beta[j] - 2 * rate * slope[j],
        "sum over rows": beta[j] - n * rate * slope[j],
    },
    mistakes={"uphill": beta[j] + rate * slope[j]},
)

gram = Named("G", Each(Sum(X[i, j] * X[i, u], i < n), j < d, u < d))
moment = Named("c", Each(Sum(X[i, j] * y[i], i < n), j < d))


normal_equation = Formula(
    "linear.normal_equation",
    "The coefficients with the least cost",
    inputs=[X, y],
    value=Each(Sum(Inverse(gram)[j, u] * moment[u], u < d), j < d),
    mistakes={
        "each feature alone": moment[j] / gram[j, j],
        "not inverted": Sum(gram[j, u] * moment[u], u < d),
    },
    requires=[Requirement("X has full column rank", lambda v: has_full_rank(v["X"]))],
)
