"""The densities of a mixture, and the two steps of expectation-maximisation."""

from collections.abc import Callable

from sympy import Expr, exp, log, pi, sqrt

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.language.domains import (
    definite,
    definite_matrices,
    nonnegative,
    one_of,
    partly_unused_rows,
    positions,
    simplex,
    simplex_rows,
)
from mlcanon.spec.language.nodes import Cases, Determinant, Each, Inverse, Is, Named, Sum, half
from mlcanon.spec.language.symbols import Extent, d, i, j, k, n, r, size, u
from mlcanon.spec.language.variables import Matrix, Scalar, Tensor, Variable, Vector

G = size("G", Extent("components", 1, 3))
mean = Vector("mean", d, domain=positions)
covariance = Matrix("covariance", d, d, domain=definite.measured(2))
weights = Vector("weights", G, domain=simplex)
means = Matrix("means", G, d, domain=positions)
covariances = Tensor("covariances", G, d, d, domain=definite_matrices.measured(2))
gamma = Matrix("responsibilities", n, G, domain=simplex_rows)
remote = X.with_traits("large_exponents")
mixture = [remote, weights, means, covariances]

# Densities


def _form(matrix: Expr, centre: Callable[[Expr], Expr] = mean.__getitem__) -> Expr:
    return Sum((X[i, j] - centre(j)) * matrix[j, u] * (X[i, u] - centre(u)), j < d, u < d)


def _normal(form: Expr, axes: Expr, volume: Expr) -> Expr:
    # The constant is in the exponent, so that the allowance covers code that works in logarithms.
    return exp(-half * (form + axes * log(2 * pi) + volume))


def _as_fraction(form: Expr, axes: Expr, volume: Expr, determinant: Expr) -> dict[Expr, Expr]:
    """The volume is the determinant's logarithm."""
    fraction = exp(-half * form) / sqrt((2 * pi) ** axes * determinant)
    return {_normal(form, axes, volume): fraction}


distance, determinant = _form(Inverse(covariance.whole)), Determinant(covariance.whole)
V = Named("V", log(determinant))


gaussian_density = Formula(
    "gmm.gaussian_density",
    "Density of a multivariate normal distribution at each row",
    inputs=[remote, mean, covariance],
    value=Each(_normal(distance, d, V), i < n),
    mistakes={
        "the constant of one dimension": _normal(distance, 1, V),
        "no root of the determinant": _normal(distance, d, 2 * V),
        "not inverted": _normal(_form(covariance.whole), d, V),
    },
    textbook=_as_fraction(distance, d, V, determinant)
    | _as_fraction(distance, 1, V, determinant)
    | _as_fraction(distance, d, 2 * V, determinant**2)
    | _as_fraction(_form(covariance.whole), d, V, determinant),
)

own_mean, own_covariance = Each(means[k, j], j < d), Each(covariances[k, j, u], j < d, u < d)
distances = _form(Inverse(own_covariance), lambda axis: means[k, axis])
volumes = Named("V", Each(log(Determinant(own_covariance)), k < G))
component = _normal(distances, d, volumes[k])
textbook = _as_fraction(distances, d, volumes[k], Determinant(own_covariance))
phi = Named("phi", Each(component, i < n, k < G))

density = Formula(
    "gmm.density",
    "Density of the mixture at each row",
    inputs=mixture,
    textbook=textbook,
    value=Each(Sum(weights[k] * phi[i, k], k < G), i < n),
    mistakes={"equal weights": Sum(phi[i, k], k < G) / G},
)

p = Named("p", density.value)

log_likelihood = Formula(
    "gmm.log_likelihood",
    "Log-likelihood of all the rows",
    inputs=mixture,
    textbook=textbook,
    value=Sum(log(p[i]), i < n),
    conventions={
        "divided by n": Sum(log(p[i]), i < n) / n,
        "negated": -Sum(log(p[i]), i < n),
    },
    mistakes={"logarithm inside the sum": Sum(weights[k] * log(phi[i, k]), i < n, k < G)},
)

# The E step

responsibilities = Formula(
    "gmm.responsibilities",
    "Probability that each row came from each component",
    inputs=mixture,
    textbook=textbook,
    value=Each(weights[k] * phi[i, k] / p[i], i < n, k < G),
    mistakes={
        "weights left out": phi[i, k] / Sum(phi[i, r], r < G),
        "normalised over the rows": phi[i, k] / Sum(phi[r, k], r < n),
    },
)

# The M step

N = Named("N", Each(Sum(gamma[i, k], i < n), k < G))
used = Requirement(
    "every component has some responsibility", lambda v: v["responsibilities"].any(axis=0).all()
)

update_weights = Formula(
    "gmm.update_weights",
    "The new weight of each component",
    inputs=[gamma.within(partly_unused_rows)],
    value=Each(N[k] / n, k < G),
    mistakes={"divided by the number of components": N[k] / G},
)

update_means = Formula(
    "gmm.update_means",
    "The new mean of each component",
    inputs=[X, gamma],
    value=Each(Sum(gamma[i, k] * X[i, j], i < n) / N[k], k < G, j < d),
    mistakes={"divided by n": Sum(gamma[i, k] * X[i, j], i < n) / n},
    requires=[used],
)

mu = Named("mu", update_means.value)


def scatter(centre: Expr | Variable) -> Expr:
    return Sum(gamma[i, k] * (X[i, j] - centre[k, j]) * (X[i, u] - centre[k, u]), i < n)


update_covariances = Formula(
    "gmm.update_covariances",
    "The new covariance of each component, about its new mean",
    inputs=[X.with_traits("close_fit"), gamma],
    value=Each(scatter(mu) / N[k], k < G, j < d, u < d),
    mistakes={"divided by n": scatter(mu) / n, "only the diagonal": Is(j, u) * scatter(mu) / N[k]},
    requires=[used],
)

structure = Scalar("covariance_type", domain=one_of("full", "diagonal", "tied", "spherical"))
added_variance = Scalar("added_variance", domain=nonnegative.measured(2))


def _restricted(share: Expr = weights[r], everywhere: bool = False) -> Expr:
    return (1 if everywhere else Is(j, u)) * added_variance + Cases(
        structure,
        full=covariances[k, j, u],
        diagonal=Is(j, u) * covariances[k, j, u],
        tied=Sum(share * covariances[r, j, u], r < G),
        spherical=Is(j, u) * Sum(covariances[k, r, r], r < d) / d,
    )


restrict_covariances = Formula(
    "gmm.restrict_covariances",
    "The new covariances in the form that the mixture allows, with a variance added to each axis",
    inputs=[weights, covariances, structure, added_variance],
    value=Each(_restricted(), k < G, j < d, u < d),
    mistakes={
        "equal weights": _restricted(share=1 / G),
        "added to every entry": _restricted(everywhere=True),
    },
    note="`weights` and `covariances` are those of the M step. With nothing added, the result is "
    "the likeliest of its form. scikit-learn calls the added variance `reg_covar`.",
)
