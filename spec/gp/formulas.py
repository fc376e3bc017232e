"""The evidence for the targets, and the process at the queries once they are given.

`gram` is the kernel among the n rows, `cross` that between them and the m queries, and
`prior_variance` that of each query with itself.
"""

from dataclasses import replace

from sympy import Expr, S, log, pi, sqrt

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.language.domains import nonnegative, positive_or_zero, reals
from mlcanon.spec.language.grams import definite_with_noise, from_one_kernel, grams
from mlcanon.spec.language.nodes import Determinant, Each, Inverse, Is, Named, Solution, Sum, half
from mlcanon.spec.language.symbols import i, m, n, q, r
from mlcanon.spec.language.variables import Matrix, Scalar, Vector

_covariances = replace(reals, traits=frozenset()).measured(2, "targets")
_variances = replace(nonnegative, traits=frozenset()).measured(2, "targets")

gram = Matrix("gram", n, n, domain=grams.measured(2, "targets"))
cross = Matrix("cross", n, m, domain=_covariances)
prior_variance = Vector("prior_variance", m, domain=_variances)
noise_variance = Scalar("noise_variance", domain=positive_or_zero.measured(2, "targets"))
# The prior mean is 0, so targets with an offset would be another problem, not a harder one.
y = Vector("y", n, domain=reals.measured(1, "targets"))

one_kernel = Requirement("gram, cross and prior_variance come from one kernel", from_one_kernel)
invertible = Requirement("gram + noise_variance·I is positive definite", definite_with_noise)


def with_noise(noise: Expr) -> Expr:
    return Each(gram[i, r] + Is(i, r) * noise, i < n, r < n)


noisy_covariance = Formula(
    "gp.noisy_covariance",
    "Covariance of the noisy targets",
    inputs=[gram, noise_variance],
    value=with_noise(noise_variance.symbol),
    mistakes={
        "noise squared": with_noise(noise_variance**2),
        "noise on every entry": Each(gram[i, r] + noise_variance, i < n, r < n),
    },
)

A = Named("A", noisy_covariance.value)
weights = Named("a", Each(Sum(Inverse(A)[i, r] * y[r], r < n), i < n))
misfit, volume, constant = Sum(y[i] * weights[i], i < n), log(Determinant(A)), n * log(2 * pi)
log_density = -half * misfit - half * volume - half * constant
squared_noise = {noise_variance.symbol: noise_variance**2}

log_marginal_likelihood = Formula(
    "gp.log_marginal_likelihood",
    "Log-density of the targets under the prior",
    inputs=[gram, y.with_traits("long_product"), noise_variance],
    value=log_density,
    conventions={"constant left out": -half * misfit - half * volume},
    mistakes={
        "negated": -log_density,
        "determinant of the Cholesky factor": -half * misfit - volume / 4 - half * constant,
        "noise squared": log_density.xreplace(squared_noise),
    },
    requires=[invertible],
)


def _by_entry(of_volume: Expr = S.One, factor: Expr = half) -> Expr:
    return Each(factor * (weights[i] * weights[r] - of_volume * Inverse(A)[i, r]), i < n, r < n)


likelihood_gradient = Formula(
    "gp.likelihood_gradient",
    "Derivative of the log marginal likelihood by each entry of the covariance",
    inputs=[gram, y, noise_variance],
    value=_by_entry(),
    mistakes={"half left out": _by_entry(factor=S.One), "determinant left out": _by_entry(S.Zero)},
    requires=[invertible],
    note="For a hyperparameter θ of the kernel, multiply by ∂A/∂θ entry by entry, and sum.",
)

expected = Each(Sum(cross[i, q] * weights[i], i < n), q < m)

mean = Formula(
    "gp.mean",
    "Posterior mean at each query",
    inputs=[gram, cross, y, noise_variance],
    value=expected,
    mistakes={
        "not inverted": Each(Sum(cross[i, q] * Sum(A[i, r] * y[r], r < n), i < n), q < m),
        "noise squared": expected.xreplace(squared_noise),
    },
    requires=[invertible],
    note="The prior mean is 0. For another one, subtract it from y and add it to the result.",
)

influence = Solution("h", Each(Sum(Inverse(A)[i, r] * cross[r, q], r < n), i < n, q < m))
explained = Sum(cross[i, q] * influence[i, q], i < n)
left = prior_variance[q] - explained


variance = Formula(
    "gp.variance",
    "Posterior variance of the latent function at each query",
    inputs=[gram.with_traits("wide_kernel"), cross, prior_variance, noise_variance],
    value=Each(left, q < m),
    # Data may explain all but 1e-10 of the prior's. An answer of 1e-7 is then not just imprecise.
    own_size=True,
    conventions={"noise included": left + noise_variance},
    mistakes={
        "standard deviation": sqrt(left),
        "added, not subtracted": prior_variance[q] + explained,
        "noise squared": left.xreplace(squared_noise),
    },
    requires=[one_kernel, invertible],
    note="Find h by solving Ah = k*. With little noise, an explicit inverse loses every digit.",
)
