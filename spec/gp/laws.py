"""The formulas condition a joint Gaussian, and so never add to its variance or overdraw it."""

from sympy import Expr

from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.gp import formulas as gp
from mlcanon.spec.gp.formulas import cross, noise_variance, prior_variance, y
from mlcanon.spec.kernel.formulas import X, Z, linear
from mlcanon.spec.language.domains import symmetric
from mlcanon.spec.language.nodes import Each, Inverse, Named, Sum
from mlcanon.spec.language.symbols import d, i, j, k, m, n, q, r, u
from mlcanon.spec.proving import Given, at_least, at_most, equal, invertible
from mlcanon.spec.proving.facts import inverse_undoes

gram = gp.gram.within(symmetric)


def influence(covariance: Expr, columns: Expr) -> Expr:
    """h = A⁻¹k*, by row and query."""
    return Named("h", Each(Sum(Inverse(covariance)[i, r] * columns[r, q], r < n), i < n, q < m))


@law(
    "gp.is_conditioning",
    "The mean and the variance are those of the joint Gaussian, given y",
    proof="all sizes",
    method="The mean is h·y for h = A⁻¹k*. The error f − h·y is uncorrelated with each target, and "
    "its variance is gp.variance. Taken as known: jointly Gaussian variables that are uncorrelated "
    "are independent, so that knowing y leaves the error as it is.",
    twin="the error is uncorrelated with the targets less their noise",
)
def is_conditioning(twin: bool) -> Steps:
    A = gp.noisy_covariance.value
    given = Given(gram, cross, prior_variance, y, noise_variance).assuming(invertible(A))
    h = influence(A, cross.whole)
    yield given.show("the mean is h·y", equal(gp.mean[q], Sum(h[i, q] * y[i], i < n), q < m))

    undone = given.recall(inverse_undoes(A))
    residue = Each(Sum(undone.gap[k, u] * cross[u, q], u < n), k < n, q < m)
    shared = Sum((gram if twin else A)[k, i] * h[i, q], i < n)
    yield given.show("no correlation", equal(shared, cross[k, q], k < n, q < m), residue[k, q])

    of_error = prior_variance[q] + Sum(h[k, q] * (shared - 2 * cross[k, q]), k < n)
    yield given.show(
        "the error's variance",
        equal(of_error, gp.variance[q], q < m),
        Sum(h[k, q] * residue[k, q], k < n),
    )


@law(
    "gp.variance_range",
    "The variance lies between 0 and the prior variance, and without noise the mean interpolates",
    proof="all sizes",
    method="On finitely many points a kernel is the inner product of some features, X for the rows "
    "and z for a query. With h = A⁻¹k*, the variance is ‖z − Xᵀh‖² + σ²‖h‖², and it falls short of "
    "the prior's by ‖Xᵀh‖² + σ²‖h‖². Without noise, k* at a row is a column of A.",
    twin="the mean interpolates with noise too",
)
def variance_range(twin: bool) -> Steps:
    kernel = {"gram": linear.of(Z=X.whole), "cross": linear.value}
    prior = Each(Sum(Z[q, j] ** 2, j < d), q < m)
    A = gp.noisy_covariance.of(gram=kernel["gram"])
    variance = gp.variance.of(**kernel, prior_variance=prior)
    given = Given(X, Z, noise_variance).assuming(invertible(A))
    undone, h = given.recall(inverse_undoes(A)), influence(A, linear.value)
    residue = Sum(h[k, q] * undone.gap[k, u] * linear[u, q], k < n, u < n)
    fitted, noise = Sum(X[i, j] * h[i, q], i < n), noise_variance * Sum(h[i, q] ** 2, i < n)
    missed = Sum((Z[q, j] - fitted) ** 2, j < d)
    yield given.show("it is at least 0", at_least(variance[q], 0, q < m), missed + noise - residue)
    yield given.show(
        "it is at most the prior's",
        at_most(variance[q], prior[q], q < m),
        Sum(fitted**2, j < d) + noise - residue,
    )

    level = noise_variance if twin else 0
    A = gp.noisy_covariance.of(noise_variance=level)
    given = Given(gram, y, noise_variance).assuming(invertible(A))
    undone = given.recall(inverse_undoes(A))
    at_rows = gp.mean.of(cross=gram.whole, noise_variance=level)
    yield given.show(
        "it interpolates", equal(at_rows[k], y[k], k < n), Sum(undone.gap[k, u] * y[u], u < n)
    )
