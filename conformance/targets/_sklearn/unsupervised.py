"""k-means, Gaussian mixtures, principal components and t-SNE."""

import warnings
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform
from sklearn.cluster import KMeans
from sklearn.covariance import empirical_covariance
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.manifold import TSNE, _t_sne
from sklearn.metrics import pairwise
from sklearn.mixture import GaussianMixture

from mlcanon.conformance.adapter import implements

from . import Array, Outputs, classified


@implements("kmeans.assign")
def kmeans_assign(X: Array, centers: Array) -> Any:
    return pairwise.pairwise_distances_argmin(X, centers)


@implements("kmeans.fit")
def kmeans_fit(
    X: Array, centers: Array, query: Array, sample_weight: Array | None = None
) -> Outputs:
    model = KMeans(len(centers), init=centers, n_init=1, tol=0)
    with warnings.catch_warnings():
        # The warning is of a cluster that ends empty, which is allowed.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(X, sample_weight=sample_weight)
    return {
        "centers": model.cluster_centers_,
        "assignment": model.labels_,
        "objective": model.inertia_,
        "labels": model.predict(query),
    }


@implements("gmm.fit")
@implements("gmm.fit", label="float32", dtype="float32")
def gmm_fit(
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
    model = GaussianMixture(
        len(weights),
        covariance_type="full" if full else "diag",
        tol=0,
        reg_covar=0,
        max_iter=steps,
        weights_init=weights,
        means_init=means,
        precisions_init=(precisions + precisions.mT) / 2 if full else precisions,
    )
    with warnings.catch_warnings():
        # The number of steps is given, so the run is not meant to converge.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(X)
    return {
        "weights": model.weights_,
        "means": model.means_,
        "covariances": model.covariances_ if full else [*map(np.diag, model.covariances_)],
        "log_likelihood": model.score_samples(X).sum(),
        **classified(model, query),
    }


@implements("pca.fit")
def pca_fit(X: Array, dimensions: int, query: Array) -> Outputs:
    model = PCA(dimensions).fit(X)
    return {
        "mean": model.mean_,
        "components": model.components_,
        "variances": model.explained_variance_,
        "singular_values": model.singular_values_,
        "projections": model.transform(query),
    }


@implements("pca.covariance", conventions=["divisor n"])
def pca_covariance(X: Array) -> Any:
    return empirical_covariance(X)


# TSNE keeps neither P nor a gradient, so these come from the functions it calls.
def _tsne_objective(P: Array, Y: Array) -> Any:
    return _t_sne._kl_divergence(Y.ravel(), squareform(P), 1, *Y.shape)


@implements("tsne.cost")
def tsne_cost(P: Array, Y: Array) -> Any:
    return _tsne_objective(P, Y)[0]


@implements("tsne.gradient")
def tsne_gradient(P: Array, Y: Array) -> Any:
    return _tsne_objective(P, Y)[1].reshape(Y.shape)


# The search stops within 1e-5 of the entropy, on distances in float32.
@implements("tsne.bandwidths", tolerance=1e-4)
def tsne_bandwidths(X: Array, perplexity: float) -> Outputs:
    distances = pairwise.euclidean_distances(X, squared=True)
    return {"P": squareform(_t_sne._joint_probabilities(distances, perplexity, 0))}


# The cost is that before the last step, so it is only as accurate as the early stop leaves it.
@implements("tsne.fit", conventions=["dimensions-1 degrees of freedom"], tolerance=1e-3)
def tsne_fit(X: Array, perplexity: float, dimensions: int, seed: int) -> Outputs:
    """A dozen rows need a small rate, no exaggeration and few steps."""
    model = TSNE(
        dimensions,
        perplexity=perplexity,
        early_exaggeration=1,
        learning_rate=len(X) / 4,
        min_grad_norm=0.1,
        init="random",
        method="exact",
        random_state=seed,
    )
    return {"embedding": model.fit_transform(X), "cost": model.kl_divergence_}
