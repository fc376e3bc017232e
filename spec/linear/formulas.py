"""The linear model, its cost, and the two ways to its minimum. β has no intercept."""

from typing import Any

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.language.domains import positive, rational, reals, targets
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.nodes import Each, Inverse, Is, Named, Sum
from mlcanon.spec.language.symbols import d, i, j, n, u
from mlcanon.spec.language.variables import Scalar, Vector

y = Vector("y", n, domain=targets)
coef = Vector("coef", d, domain=reals.measured(-1))
intercept = Scalar("intercept", domain=targets)
beta = Vector("beta", d, domain=reals.measured(-1))
rate = Scalar("rate", domain=positive.measured(-2))


def _sometimes_square(values: dict[str, Any], draw: Draw) -> None:
    """Only on a square X does a product with the transpose raise no error."""
    rows, columns = values["X"].shape
    if columns < rows <= 3 * columns and draw.integer(0, 1):
        values["X"] = values["X"][:columns]


def _dozens_of_rows(values: dict[str, Any], draw: Draw) -> None:
    """Lengthen a tall table, for code that takes rows in blocks of 32 or 64 and then the rest."""
    if len(values["X"]) >= 20 and "full_mantissa" not in draw.traits:
        rows = [draw.integer(0, len(values["X"]) - 1) for _ in range(draw.integer(33, 72))]
        values.update({name: values[name][rows] for name in ("X", "y")})


def _fit_closely(values: dict[str, Any], draw: Draw) -> None:
    """Make the coefficients large, and the drawn targets the residuals."""
    if "close_fit" in draw.traits:
        values["beta"] = values["beta"] * 2.0 ** (draw.depth - 2)
        values["y"] = values["y"] + [sum(row * values["beta"]) for row in values["X"]]


def _cost_case(values: dict[str, Any], draw: Draw) -> None:
    _dozens_of_rows(values, draw)
    _fit_closely(values, draw)


predict = Formula(
    "linear.predict",
    "Prediction for each row",
    inputs=[X, coef, intercept],
    value=Each(intercept + Sum(X[i, j] * coef[j], j < d), i < n),
    mistakes={
        "no intercept": Each(Sum(X[i, j] * coef[j], j < d), i < n),
        "X transposed": Each(
            intercept + Sum((Is(n, d) * X[j, i] + (1 - Is(n, d)) * X[i, j]) * coef[j], j < d), i < n
        ),
    },
    build=_sometimes_square,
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
    build=_cost_case,
)

pull = Sum(X[i, j] * residual[i], i < n)

gradient = Formula(
    "linear.gradient",
    "Gradient of the cost",
    inputs=[X, fitted, beta],
    value=Each(pull / n, j < d),
    conventions={"no half": Each(2 * pull / n, j < d), "sum over rows": Each(pull, j < d)},
    mistakes={"sign reversed": Each(-pull / n, j < d)},
    build=_cost_case,
)

slope = Named("g", gradient.value)

descent_step = Formula(
    "linear.descent_step",
    "One step of gradient descent",
    inputs=[X, fitted, beta, rate],
    value=Each(beta[j] - rate * slope[j], j < d),
    conventions={
        "no half": Each(beta[j] - 2 * rate * slope[j], j < d),
        "sum over rows": Each(beta[j] - n * rate * slope[j], j < d),
    },
    mistakes={"uphill": Each(beta[j] + rate * slope[j], j < d)},
    build=_fit_closely,
)

gram = Named("G", Each(Sum(X[i, j] * X[i, u], i < n), j < d, u < d))
moment = Named("c", Each(Sum(X[i, j] * y[i], i < n), j < d))


def _overlap(values: dict[str, Any], draw: Draw) -> None:
    """If every term of Xᵀy is 0, nothing in the formula is rounded, but QR still leaves residue."""
    if not (values["X"] * values["y"][:, None]).any():
        values["y"] = values["y"] + 1


normal_equation = Formula(
    "linear.normal_equation",
    "The coefficients with the least cost",
    inputs=[X, y],
    value=Each(Sum(Inverse(gram)[j, u] * moment[u], u < d), j < d),
    mistakes={
        "each feature alone": Each(moment[j] / gram[j, j], j < d),
        "not inverted": Each(Sum(gram[j, u] * moment[u], u < d), j < d),
    },
    requires=[Requirement("X has full column rank", lambda v: rational(v["X"]).rank() == v["d"])],
    build=_overlap,
)
