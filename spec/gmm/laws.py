"""The responsibilities are a distribution, and EM climbs."""

from dataclasses import replace

from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.gmm import formulas as gmm
from mlcanon.spec.gmm.formulas import G, covariances, gamma, means, own_covariance, weights
from mlcanon.spec.language.domains import open_simplex
from mlcanon.spec.language.nodes import Determinant, Named, Sum
from mlcanon.spec.language.symbols import d, i, j, k, n, u
from mlcanon.spec.pca import formulas as pca
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import above, at_least, equal, invertible

# Narrow components take so little of some rows that the new covariances are all but singular.
_usual = covariances.domain
_broad = replace(_usual, draw=lambda draw, shape: 8 * _usual.draw(draw, shape))


@law(
    "Each row's responsibilities sum to 1, as do the new weights",
    method="The hypotheses follow from the domains, which the prover does not read that far.",
    twin="each component's responsibilities sum to 1",
)
def responsibilities_normalized(twin: bool) -> Steps:
    shares, density = gmm.responsibilities()[i, k], gmm.density()[i]
    given = Given(*gmm.mixture).assuming(above(Determinant(own_covariance), 0, k < G))
    given = given.assuming(above(density, 0, i < n))
    summed, each = (i < n, k < G) if twin else (k < G, i < n)
    yield given.show("the rows", equal(Sum(shares, summed), 1, each))
    own = Named("phi", gmm.gaussian_density(mean=gmm.own_mean, covariance=own_covariance))
    yield given.show("Bayes' rule", equal(shares * density, weights[k] * own[i], i < n, k < G))

    rows = equal(Sum(gamma[i, k], k < G), 1, i < n)
    given, whole = Given(gamma).assuming(rows), equal(Sum(gmm.update_weights()[k], k < G), 1)
    yield given.show("the weights", whole, Sum(rows.gap[i], i < n) / n)


@law(
    "No EM step lowers the log-likelihood",
    proof="numerical",
    method="A step is taken on drawn mixtures and data. The moments are proved for all sizes.",
    twin="no step lowers the density of any row",
    about=["gmm.fit"],
)
def likelihood_increases(twin: bool) -> Steps:
    shares = Named("gamma", gmm.responsibilities())
    new = {
        "weights": Named("pi", gmm.update_weights(responsibilities=shares)),
        "means": Named("m", gmm.update_means(responsibilities=shares)),
        "covariances": Named("S", gmm.update_covariances(responsibilities=shares)),
    }
    given = Given(X, weights.within(open_simplex), means, covariances.within(_broad))
    given = given.assuming(above(n, 1), invertible(pca.covariance()))
    if twin:
        rises = at_least(gmm.density(**new)[i], gmm.density()[i], i < n)
    else:
        rises = at_least(gmm.log_likelihood(**new), gmm.log_likelihood())
    yield given.sample("a step", rises)

    mu, spread = Named("mu", gmm.update_means()), Named("Sigma", gmm.update_covariances())
    given = Given(X, gamma).assuming(above(gmm.N[k], 0, k < G))
    moments = gmm.N[k] * (spread[k, j, u] + mu[k, j] * mu[k, u])
    theirs = Sum(gamma[i, k] * X[i, j] * X[i, u], i < n)
    yield given.show("it matches the second moments", equal(moments, theirs, k < G, j < d, u < d))
