"""The responsibilities are a distribution, and EM climbs."""

from dataclasses import replace

from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.gmm import formulas as gmm
from mlcanon.spec.gmm.domains import definite_matrices
from mlcanon.spec.gmm.formulas import (
    G,
    covariances,
    gamma,
    means,
    mixture,
    own_covariance,
    own_mean,
    weights,
)
from mlcanon.spec.language.domains import open_simplex
from mlcanon.spec.language.nodes import Determinant, Named, Sum
from mlcanon.spec.language.symbols import d, i, j, k, n, u
from mlcanon.spec.pca import formulas as pca
from mlcanon.spec.proving import Given, above, at_least, equal, invertible

# Narrow components take so little of some rows that the new covariances are all but singular.
_broad = replace(
    definite_matrices, draw=lambda draw, shape: 8 * definite_matrices.draw(draw, shape)
)


@law(
    "gmm.responsibilities_normalized",
    "Each row's responsibilities sum to 1, as do the new weights",
    proof="all sizes",
    method="The responsibilities are the terms of the density, each over their sum. The new "
    "weights are the mean of such rows.",
    twin="each component's responsibilities sum to 1",
)
def responsibilities_normalized(twin: bool) -> Steps:
    # Both follow from the domains, which the prover does not read that far.
    given = Given(*mixture).assuming(above(Determinant(own_covariance), 0, k < G))
    given = given.assuming(above(gmm.p[i], 0, i < n))
    shares = gmm.responsibilities.value
    rows, columns = (
        equal(Sum(shares[i, k], k < G), 1, i < n),
        equal(Sum(shares[i, k], i < n), 1, k < G),
    )
    yield given.show("the rows", columns if twin else rows)
    term = weights[k] * gmm.gaussian_density.of(mean=own_mean, covariance=own_covariance)[i]
    yield given.show("Bayes' rule", equal(shares[i, k] * gmm.density[i], term, i < n, k < G))

    normalised = equal(Sum(gamma[i, k], k < G), 1, i < n)
    yield (
        Given(gamma)
        .assuming(normalised)
        .show(
            "the weights",
            equal(Sum(gmm.update_weights[k], k < G), 1),
            Sum(normalised.gap[i], i < n) / n,
        )
    )


@law(
    "gmm.likelihood_increases",
    "No EM step lowers the log-likelihood",
    proof="numerical",
    method="On drawn mixtures and data, it is compared before and after a step. That the "
    "step matches each component's second moments to its rows' is shown for all sizes.",
    twin="no step lowers the density of any row",
)
def likelihood_increases(twin: bool) -> Steps:
    shares = Named("gamma", gmm.responsibilities.value)
    new = {
        "weights": Named("pi", gmm.update_weights.of(responsibilities=shares)),
        "means": Named("m", gmm.update_means.of(responsibilities=shares)),
        "covariances": Named("S", gmm.update_covariances.of(responsibilities=shares)),
    }
    given = Given(X, weights.within(open_simplex), means, covariances.within(_broad))
    given = given.assuming(above(n, 1), invertible(pca.covariance.value))
    if twin:
        rises = at_least(gmm.density.of(**new)[i], gmm.density[i], i < n)
    else:
        rises = at_least(gmm.log_likelihood.of(**new), gmm.log_likelihood.value)
    yield given.sample("a step", rises)

    mu, spread = gmm.update_means.value, gmm.update_covariances.value
    given = Given(X, gamma).assuming(above(gmm.N[k], 0, k < G))
    moments = gmm.N[k] * (spread[k, j, u] + mu[k, j] * mu[k, u])
    theirs = Sum(gamma[i, k] * X[i, j] * X[i, u], i < n)
    yield given.show("the second moments", equal(moments, theirs, k < G, j < d, u < d))
