"""Fitting principal components."""

from functools import partial
from typing import Any

import numpy as np
from sympy import Expr

from mlcanon.spec.catalogue.conditions import Condition, equals
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import X, query
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.language.domains import positions, whole
from mlcanon.spec.language.draw import Draw, Numbers
from mlcanon.spec.language.nodes import Each, Min
from mlcanon.spec.language.symbols import d, j, m, n
from mlcanon.spec.language.variables import Matrix, Size, Vector
from mlcanon.spec.pca.formulas import components, dimensions, mu, project, two_rows
from mlcanon.spec.pca.spectrum import Spectrum, orthonormal, projections_follow

# Solvers change their method at an order of two or three dozen. Some cases with so many features
# grow beyond it, but only those in short fractions, whose exact eigenvalues stay cheap.
_MANY, _LARGE = 14, (33, 36)


def _conditions(ascending: bool = False, origin: Expr = mu) -> list[Condition]:
    spectrum = Spectrum(ascending)
    return [
        equals("mean", "the mean of each column", mu),
        Condition(
            "variances",
            "the largest eigenvalues of the covariance, in falling order",
            ("variances",),
            spectrum.variances,
            sharp=True,
        ),
        Condition(
            "singular_values",
            "the largest singular values of the centred X, in falling order",
            ("singular_values",),
            spectrum.singular_values,
            sharp=True,
        ),
        Condition("orthonormal", "the components are orthonormal", ("components",), orthonormal),
        Condition(
            "components",
            "Σw = λw for the largest eigenvalues, in falling order",
            ("components",),
            spectrum.eigenvectors,
            sharp=True,
        ),
        Condition(
            "projections",
            "each query less the mean, along the returned components",
            ("projections", "components"),
            partial(projections_follow, value=project.of(X=query, mean=origin)),
            sharp=True,
        ),
        Condition(
            "projections",
            "each query less the mean, along the leading eigenvectors",
            ("projections",),
            spectrum.projections_alone,
            unless=("components",),
            sharp=True,
        ),
    ]


def _with_equal_eigenvalues(draw: Draw, rows: int, columns: int) -> Numbers:
    """Pairs of opposite points along oblique axes, at least two of which are equally long."""
    normal = draw.fill((columns,), lambda: draw.pick([-2, -1, 1, 2]))
    axes = (normal @ normal * np.eye(columns) - 2 * np.outer(normal, normal)) / 8  # a reflection
    count = min(columns, rows // 2)
    lengths = np.array([2, 2, *(draw.integer(1, 3) for _ in range(count - 2))])
    arms = lengths[:, None] * axes[:count]
    points = [*arms, *-arms, *np.zeros((rows - 2 * count, columns))]
    return np.asarray(draw.shuffled(points) + draw.fill((columns,), lambda: draw.number(-2, 2)))


def _build(values: dict[str, Any], draw: Draw) -> None:
    if values["X"].shape[1] >= _MANY and "full_mantissa" not in draw.traits and draw.integer(0, 1):
        rows, columns = draw.integer(*_LARGE), draw.integer(*_LARGE)
        values["X"] = positions.draw(draw, (rows, columns))
        values["query"] = positions.draw(draw, (1, columns))
    rows, columns = values["X"].shape
    values["dimensions"] = np.array(draw.integer(1, min(rows, columns)))
    if "ties" in draw.traits and rows >= 4 and columns >= 2:
        values["X"] = _with_equal_eigenvalues(draw, rows, columns)


fit = Problem(
    "pca.fit",
    "The orthonormal directions of greatest variance",
    inputs=[X, Size(dimensions, domain=whole(1, drawn=(1, 3))), query],
    outputs=[
        Vector("mean", d),
        components,
        Vector("variances", dimensions),
        Vector("singular_values", dimensions),
        Matrix("projections", m, dimensions),
    ],
    conditions=_conditions,
    requires=[
        two_rows,
        Requirement("dimensions is at most d", lambda v: v["dimensions"] <= v["d"]),
    ],
    build=_build,
    suits=lambda v: v["dimensions"] <= v["n"],  # a thin SVD has no more components than rows
    conventions={
        "divisor n": Variant(outputs={"variances": lambda got, v: got * v["n"] / (v["n"] - 1)})
    },
    mistakes={
        "no divisor": Variant(outputs={"variances": lambda got, v: got / (v["n"] - 1)}),
        "standard deviations": Variant(outputs={"variances": lambda got, v: got**2}),
        "smallest first": Variant({"ascending": True}),
        "projections not centred": Variant({"origin": Each(0, j < d)}),
    },
    assumptions=[
        "What matters in the data is linear, and has large variance.",
        "The features are in comparable units.",
    ],
    cost=Cost(
        time=n * d * Min(n, d),
        space=n * d,
        prediction=dimensions * d,
        parameters=dimensions * d,
    ),
    note="Signs are free, and so are rotations among equal eigenvalues.",
)
