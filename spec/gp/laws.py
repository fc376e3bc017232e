"""The formulas condition a joint Gaussian, and so never add to its variance or overdraw it."""

from sympy import Expr

from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.gp import formulas as gp
from mlcanon.spec.gp.formulas import cross, noise_variance, prior_variance, y
from mlcanon.spec.kernel.formulas import Z, linear
from mlcanon.spec.language.domains import symmetric
from mlcanon.spec.language.nodes import Each, Inverse, Named, Sum
from mlcanon.spec.language.symbols import d, i, j, k, m, n, q, r, u
from mlcanon.spec.proving.facts import inverse_undoes
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import at_least, at_most, equal, invertible

gram = gp.gram.within(symmetric)


def influence(covariance: Expr, columns: Expr) -> Expr:
    """h = A⁻¹k*, by row and query."""
    return Named("h", Each(Sum(Inverse(covariance)[i, r] * columns[r, q], r < n), i < n, q < m))


@law(
    "The mean and the variance are those of the joint Gaussian, given y",
    assumes="That jointly Gaussian variables which are uncorrelated are independent. So knowing y "
    "leaves the error f − h·y as it is.",
    method="Each identity follows from Ah = cross.",
    twin="the error is uncorrelated with the targets less their noise",
    about=["gp.fit"],
)
def is_conditioning(twin: bool) -> Steps:
    A = Named("A", gp.noisy_covariance())
    given = Given(gram, cross, prior_variance, y, noise_variance).assuming(invertible(A))
    h = influence(A, cross.whole)
    yield given.show("the mean is h·y", equal(gp.mean()[q], Sum(h[i, q] * y[i], i < n), q < m))

    undone = given.recall(inverse_undoes(A))
    residue = Sum(undone.gap[k, u] * cross[u, q], u < n)
    shared = Sum((gram if twin else A)[k, i] * h[i, q], i < n)
    uncorrelated = equal(shared, cross[k, q], k < n, q < m)
    yield given.show("the error is uncorrelated with each target", uncorrelated, residue)

    of_error = prior_variance[q] + Sum(h[k, q] * (shared - 2 * cross[k, q]), k < n)
    agree = equal(of_error, gp.variance()[q], q < m)
    yield given.show("the error's variance", agree, Sum(h[k, q] * residue, k < n))


@law(
    "The variance lies between 0 and the prior variance, and without noise the mean interpolates",
    assumes="That on finitely many points a kernel is the inner product of some features. Here X "
    "holds those of the rows, and Z those of the queries.",
    method="With h = A⁻¹k*, the variance is ‖z − Xᵀh‖² + σ²‖h‖², and it falls short of the prior's "
    "by ‖Xᵀh‖² + σ²‖h‖². Without noise, k* at a row is a column of A.",
    twin="the mean interpolates with noise too",
    about=["gp.fit"],
)
def variance_range(twin: bool) -> Steps:
    G, prior = Named("G", linear(Z=X)), Named("p", Each(Sum(Z[q, j] ** 2, j < d), q < m))
    A = gp.noisy_covariance(gram=G)
    variance = Named("v", gp.variance(gram=G, cross=linear(), prior_variance=prior))[q]
    given = Given(X, Z, noise_variance).assuming(invertible(A))
    undone, h = given.recall(inverse_undoes(A)), influence(A, linear())
    residue = Sum(h[k, q] * undone.gap[k, u] * linear[u, q], k < n, u < n)
    fitted = Sum(X[i, j] * h[i, q], i < n)
    noise = noise_variance * Sum(h[i, q] ** 2, i < n) - residue
    missed, caught = Sum((Z[q, j] - fitted) ** 2, j < d), Sum(fitted**2, j < d)
    yield given.show("the lower bound", at_least(variance, 0, q < m), missed + noise)
    yield given.show("the upper bound", at_most(variance, prior[q], q < m), caught + noise)

    level = noise_variance if twin else 0
    A = gp.noisy_covariance(noise_variance=level)
    given = Given(gram, y, noise_variance).assuming(invertible(A))
    undone = given.recall(inverse_undoes(A))
    at_rows = equal(gp.mean(cross=gram, noise_variance=level)[k], y[k], k < n)
    yield given.show("it interpolates", at_rows, Sum(undone.gap[k, u] * y[u], u < n))
