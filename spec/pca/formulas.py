"""The covariance, the variance along a direction, and the projection."""

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.language.domains import positions, reals
from mlcanon.spec.language.nodes import Each, Named, Sum
from mlcanon.spec.language.symbols import Extent, d, i, j, k, n, r, size, u
from mlcanon.spec.language.variables import Matrix, Vector

dimensions = size("dimensions", Extent("dimensions", 1, 3))
w = Vector("w", d, domain=reals.measured(-1))
mean = Vector("mean", d, domain=positions)
components = Matrix("components", dimensions, d)

two_rows = Requirement("there are at least two rows", lambda v: v["n"] >= 2)

mu = Named("mu", Each(Sum(X[r, j], r < n) / n, j < d))
centred = Named("C", Each(X[i, j] - mu[j], i < n, j < d))
scatter = Sum(centred[i, j] * centred[i, u], i < n)

covariance = Formula(
    "pca.covariance",
    "Covariance of the columns",
    inputs=[X],
    value=Each(scatter / (n - 1), j < d, u < d),
    conventions={"divisor n": scatter / n},
    mistakes={"not centred": Sum(X[i, j] * X[i, u], i < n) / (n - 1), "no divisor": scatter},
    requires=[two_rows],
)

Sigma = Named("Sigma", covariance.value)
form = Sum(w[j] * Sigma[j, u] * w[u], j < d, u < d)

projected_variance = Formula(
    "pca.projected_variance",
    "Variance of the rows along w, which may have any length",
    inputs=[X, w],
    value=form,
    conventions={"divisor n": form * (n - 1) / n},
    mistakes={
        "w scaled to length 1": form / Sum(w[j] ** 2, j < d),
        "covariances left out": Sum(w[j] ** 2 * Sigma[j, j], j < d),
    },
    requires=[two_rows],
)

project = Formula(
    "pca.project",
    "Coordinates of each row along the components",
    inputs=[X, mean, components],
    value=Each(Sum((X[i, j] - mean[j]) * components[k, j], j < d), i < n, k < dimensions),
    mistakes={
        "not centred": Sum(X[i, j] * components[k, j], j < d),
        "centred on the rows' own mean": Sum(centred[i, j] * components[k, j], j < d),
    },
)
