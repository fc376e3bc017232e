"""k-means, Gaussian mixtures, principal components and t-SNE."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from mlcanon.conformance.adapter import Unsupported

from . import Array, Outputs, available, classified, is_sparse, offers


@offers("kmeans.assign")
def kmeans_assign(sklearn: Any, X: Array, centers: Array) -> Any:
    return sklearn.metrics.pairwise.pairwise_distances_argmin(X, centers)


@offers("kmeans.fit", "KMeans")
def kmeans_fit(
    sklearn: Any, X: Array, centers: Array, query: Array, sample_weight: Array | None = None
) -> Outputs:
    model = sklearn.cluster.KMeans(
        n_clusters=len(centers), init=centers, n_init=1, tol=0, max_iter=10_000
    )
    with warnings.catch_warnings():
        # The warning is of a cluster that ends empty, which is allowed.
        warnings.simplefilter("ignore")
        model.fit(X, sample_weight=sample_weight)
    return available(
        centers=lambda: model.cluster_centers_,
        assignment=lambda: model.labels_,
        objective=lambda: model.inertia_,
        labels=lambda: model.predict(query),
    )


@offers("gmm.fit", "GaussianMixture", exact=("tol", "max_iter"))
@offers("gmm.fit", "GaussianMixture", exact=("tol", "max_iter"), label="float32", dtype="float32")
def gmm_fit(
    sklearn: Any,
    X: Array,
    weights: Array,
    means: Array,
    covariances: Array,
    steps: int,
    query: Array,
    covariance_type: str = "full",
) -> Outputs:
    full = covariance_type == "full"
    precisions = np.linalg.inv(covariances) if full else 1 / covariances.diagonal(0, 1, 2)
    model = sklearn.mixture.GaussianMixture(
        n_components=len(weights),
        covariance_type="full" if full else "diag",
        tol=0,
        reg_covar=0,
        max_iter=steps,
        weights_init=weights,
        means_init=means,
        precisions_init=(precisions + precisions.swapaxes(1, 2)) / 2 if full else precisions,
    )
    with warnings.catch_warnings():
        # The number of steps is given, so the run is not meant to converge.
        warnings.simplefilter("ignore")
        model.fit(X)
    return available(
        weights=lambda: model.weights_,
        means=lambda: model.means_,
        covariances=lambda: model.covariances_ if full else [*map(np.diag, model.covariances_)],
        log_likelihood=lambda: model.score_samples(X).sum(),
        **classified(model, query),
    )


@offers("pca.fit", "PCA")
def pca_fit(sklearn: Any, X: Array, dimensions: int, query: Array) -> Outputs:
    if is_sparse(X) and dimensions == min(X.shape):
        raise Unsupported("ARPACK, its solver for sparse tables, cannot find every component")
    model = sklearn.decomposition.PCA(n_components=dimensions, random_state=0).fit(X)
    return available(
        mean=lambda: model.mean_,
        components=lambda: model.components_,
        variances=lambda: model.explained_variance_,
        singular_values=lambda: model.singular_values_,
        projections=lambda: model.transform(query),
    )


@offers("pca.covariance", conventions=["divisor n"])
def pca_covariance(sklearn: Any, X: Array) -> Any:
    return sklearn.covariance.empirical_covariance(X)


# TSNE keeps neither P nor a gradient, so these come from the functions it calls.
def _tsne_objective(sklearn: Any, P: Array, Y: Array) -> Any:
    return sklearn.manifold._t_sne._kl_divergence(
        Y.ravel(), P[np.triu_indices(len(P), 1)], 1, *Y.shape
    )


@offers("tsne.cost")
def tsne_cost(sklearn: Any, P: Array, Y: Array) -> Any:
    return _tsne_objective(sklearn, P, Y)[0]


@offers("tsne.gradient")
def tsne_gradient(sklearn: Any, P: Array, Y: Array) -> Any:
    return _tsne_objective(sklearn, P, Y)[1].reshape(Y.shape)


# The search stops within 1e-5 of the entropy, on distances in float32.
@offers("tsne.bandwidths", tolerance=1e-4)
def tsne_bandwidths(sklearn: Any, X: Array, perplexity: float) -> Outputs:
    distances = sklearn.metrics.pairwise.euclidean_distances(X, squared=True)
    P = np.zeros_like(distances)
    P[np.triu_indices(len(P), 1)] = sklearn.manifold._t_sne._joint_probabilities(
        distances, perplexity, 0
    )
    return {"P": P + P.T}


# The cost is that before the last step, so it is only as accurate as the early stop leaves it.
@offers("tsne.fit", "TSNE", conventions=["dimensions-1 degrees of freedom"], tolerance=1e-3)
def tsne_fit(sklearn: Any, X: Array, perplexity: float, dimensions: int, seed: int) -> Outputs:
    """A dozen rows need a small rate, no exaggeration and few steps."""
    if X.shape[0] > 200:
        raise Unsupported("its exact descent takes seconds on so many rows")
    model = sklearn.manifold.TSNE(
        n_components=dimensions,
        perplexity=perplexity,
        early_exaggeration=1,
        learning_rate=X.shape[0] / 4,
        min_grad_norm=0.1,
        init="random",
        method="exact",
        random_state=seed,
    )
    return available(embedding=lambda: model.fit_transform(X), cost=lambda: model.kl_divergence_)
