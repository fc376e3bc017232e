"""Each kernel compares every row of X with every row of Z."""

from sympy import exp, sqrt

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.language.domains import nonnegative, positions, positive, whole
from mlcanon.spec.language.nodes import Each, Named, Sum
from mlcanon.spec.language.symbols import d, i, j, m, n, q
from mlcanon.spec.language.variables import Matrix, Scalar

Z = Matrix("Z", m, d, domain=positions)
gamma = Scalar("gamma", domain=positive.measured(-2))
coef0 = Scalar("coef0", domain=nonnegative)
degree = Scalar("degree", domain=whole(1, drawn=(1, 4)))
sigma = Scalar("sigma", domain=positive.measured(1))

pairs = (i < n, q < m)
dot = Sum(X[i, j] * Z[q, j], j < d)
square = Sum((X[i, j] - Z[q, j]) ** 2, j < d)

squared_distance = Formula(
    "kernel.squared_distance",
    "Squared Euclidean distance between rows",
    inputs=[X, Z],
    value=Each(square, *pairs),
    mistakes={"not squared": sqrt(square)},
)

linear = Formula("kernel.linear", "Linear kernel", inputs=[X, Z], value=Each(dot, *pairs))


polynomial = Formula(
    "kernel.polynomial",
    "Polynomial kernel",
    inputs=[X, Z, gamma, coef0, degree.with_traits("large_exponents")],
    value=Each((gamma * dot + coef0) ** degree, *pairs),
    mistakes={
        "gamma ignored": (dot + coef0) ** degree,
        "coef0 ignored": (gamma * dot) ** degree,
        "gamma also scales coef0": (gamma * (dot + coef0)) ** degree,
    },
)

D = Named("D", squared_distance.value)


rbf = Formula(
    "kernel.rbf",
    "Gaussian (RBF) kernel",
    inputs=[X, Z, gamma.with_traits("large_exponents")],
    value=Each(exp(-gamma * D[i, q]), *pairs),
    mistakes={
        "distance not squared": exp(-gamma * sqrt(D[i, q])),
        "gamma halved": exp(-gamma * D[i, q] / 2),
        "gamma taken for sigma": exp(-D[i, q] / (2 * gamma**2)),
    },
)

rbf_gamma = Formula(
    "kernel.rbf_gamma",
    "The gamma of an RBF kernel of width sigma",
    inputs=[sigma],
    value=1 / (2 * sigma**2),
    mistakes={"no factor 2": 1 / sigma**2, "sigma not squared": 1 / (2 * sigma)},
)
