"""The variance along a direction is a quadratic form, whose eigenvectors the SVD also gives."""

import numpy as np

from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.nodes import Each, Is, Named, Sum
from mlcanon.spec.language.symbols import d, i, j, k, n, r, u
from mlcanon.spec.language.variables import Matrix, Scalar, Vector
from mlcanon.spec.pca import formulas as pca
from mlcanon.spec.pca.formulas import centred, mean, mu, w
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import above, at_least, at_most, equal

# Data whose eigenvectors, eigenvalues and first singular triple are all binary fractions.
_AXES = np.array([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]]) / 2
_ARMS = np.array([[4], [3], [2], [1]]) * _AXES
_CROSS = {
    "X": 1 + np.vstack([_ARMS, -_ARMS, np.zeros(4)]),
    "V": _AXES,
    "lambda": [4, 2.25, 1, 0.25],
    "w": [0.5, 0.5, 0.5, -0.5],
}
_BOX = {
    "X": 1 + np.array([[2, 1], [2, -1], [-2, 1], [-2, -1]]) @ _AXES[:2],
    "w": _AXES[0],
    "left": [0.5, 0.5, -0.5, -0.5],
    "s": 4,
    "mean": [2, 0, 1, 1],
}


@law(
    "The variance of Xw is wᵀΣw, both with the divisor n − 1",
    twin="that holds with the divisor n in the variance alone",
)
def variance_is_quadratic_form(twin: bool) -> Steps:
    along = Named("z", Each(Sum(X[i, j] * w[j], j < d), i < n))
    squares = Sum((along[i] - Sum(along[r], r < n) / n) ** 2, i < n)
    variance = Named("variance", squares / (n if twin else n - 1))
    given = Given(X, w).assuming(above(n, 1))
    form = Sum(w[j] * pca.covariance()[j, u] * w[u], j < d, u < d)
    yield given.show("the quadratic form", equal(variance, form))
    yield given.show("the formula", equal(variance, pca.projected_variance()))


@law(
    "Among unit vectors, the leading eigenvector has the greatest projected variance",
    assumes="The spectral theorem: a symmetric matrix has an orthonormal basis of eigenvectors. So "
    "some V and λ meet the hypotheses.",
    method="A unit w has less variance than λ₀ by Σₖ(λ₀ − λₖ)(vₖ·w)².",
    twin="it has the least",
    about=["pca.fit"],
)
def first_component(twin: bool) -> Steps:
    V, values = Matrix("V", d, d), Vector("lambda", d)
    Sigma, first = Named("Sigma", pca.covariance()), Each(V[0, j], j < d)
    spectral = equal(Sigma[j, u], Sum(values[k] * V[k, j] * V[k, u], k < d), j < d, u < d)
    complete = equal(Sum(V[k, j] * V[k, u], k < d), Is(j, u), j < d, u < d)
    eigenvector = equal(Sum(Sigma[j, u] * first[u], u < d), values[0] * first[j], j < d)
    unit, own = equal(Sum(w[j] ** 2, j < d), 1), equal(Sum(first[j] ** 2, j < d), 1)
    largest = at_least(values[0], values[k], k < d)
    given = Given(X, V, values, w, examples=[_CROSS])
    given = given.assuming(above(n, 1), spectral, complete, eigenvector, own, largest)
    yield given.show(
        "the eigenvector's variance",
        equal(pca.projected_variance(w=first), values[0]),
        Sum(first[j] * eigenvector.gap[j], j < d) + values[0] * own.gap,
    )
    lost = Sum(largest.gap[k] * Sum(V[k, j] * w[j], j < d) ** 2, k < d)
    zeros = Sum(w[j] * (spectral.gap[j, u] + values[0] * complete.gap[j, u]) * w[u], j < d, u < d)
    bound = (at_least if twin else at_most)(pca.projected_variance(), values[0])
    yield given.assuming(unit).show("any other's", bound, lost - zeros - values[0] * unit.gap)


@law(
    "A right singular vector of the centred X is an eigenvector of Σ, with λ = s²/(n − 1)",
    method="The hypotheses say that s, left and w are a singular triple of C, so CᵀCw = s²w.",
    twin="λ = s²/n",
    about=["pca.fit"],
)
def svd_equivalence(twin: bool) -> Steps:
    left, s = Vector("left", n), Scalar("s")
    forth = equal(Sum(centred[i, j] * w[j], j < d), s * left[i], i < n)
    back = equal(Sum(centred[i, j] * left[i], i < n), s * w[j], j < d)
    given = Given(X, w, left, s, mean, examples=[_BOX]).assuming(above(n, 1), forth, back)
    value = s**2 / (n if twin else n - 1)
    yield given.show(
        "it is an eigenvector",
        equal(Sum(pca.covariance()[j, u] * w[u], u < d), value * w[j], j < d),
        (Sum(centred[i, j] * forth.gap[i], i < n) + s * back.gap[j]) / (n - 1),
    )
    scores = pca.project(components=Each(w[j], k < 1, j < d))
    shifted = s * left[i] + Sum((mu[j] - mean[j]) * w[j], j < d)
    yield given.show("the projections", equal(scores[i, 0], shifted, i < n), forth.gap[i])
