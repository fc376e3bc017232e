"""SciPy as a target: distances, entropy, the sigmoid, normal densities, convolution and k-means."""

import warnings
from typing import Any

import numpy as np
import scipy
from scipy import signal, special, stats
from scipy.cluster import vq
from scipy.spatial import distance

from mlcanon.conformance.adapter import describe, implements

Array = np.ndarray[Any, Any]
Outputs = dict[str, Any]

describe("SciPy", scipy.__version__)
# The catalogue leaves the centre of an empty cluster free.
warnings.filterwarnings("ignore", "One of the clusters is empty")


@implements("kernel.squared_distance")
def squared_distance(X: Array, Z: Array) -> Any:
    return distance.cdist(X, Z, "sqeuclidean")


@implements("tree.entropy")
def entropy(p: Array) -> Any:
    return stats.entropy(p, base=2)


@implements("tree.split_information")
def split_information(counts: Array) -> Any:
    return stats.entropy(counts.sum(axis=1), base=2)


@implements("tsne.perplexity")
def perplexity(conditional: Array) -> Any:
    return 2 ** stats.entropy(conditional, base=2, axis=1)


@implements("logistic.sigmoid")
def sigmoid(z: Array) -> Any:
    return special.expit(z)


@implements("logistic.probability")
def probability(X: Array, beta: Array) -> Any:
    return special.expit(X @ beta)


@implements("gmm.gaussian_density")
def gaussian_density(X: Array, mean: Array, covariance: Array) -> Any:
    return np.atleast_1d(stats.multivariate_normal(mean, covariance).pdf(X))


@implements("gmm.gaussian_density", label="cholesky")
def gaussian_density_by_factor(X: Array, mean: Array, covariance: Array) -> Any:
    factor = stats.Covariance.from_cholesky(scipy.linalg.cholesky(covariance, lower=True))
    return np.atleast_1d(stats.multivariate_normal(mean, factor).pdf(X))


@implements("cnn.convolve")
def convolve(f: Array, g: Array) -> Any:
    return signal.convolve2d(f, g)


@implements("cnn.convolve", label="fft")
def convolve_by_fft(f: Array, g: Array) -> Any:
    return signal.fftconvolve(f, g)


@implements("cnn.layer")
def layer(X: Array, W: Array, b: Array, stride: int, padding: int) -> Any:
    padded = np.pad(X, [(padding, padding), (padding, padding), (0, 0)])
    maps = [signal.correlate(padded, one, "valid", "direct") for one in np.moveaxis(W, -1, 0)]
    return np.concatenate(maps, axis=-1)[::stride, ::stride] + b


@implements("kmeans.assign")
def assign(X: Array, centers: Array) -> Any:
    return vq.vq(X, centers)[0]


@implements("kmeans.fit")
def kmeans_fit(X: Array, centers: Array, query: Array) -> Outputs:
    """`kmeans2` has no stopping rule, so it takes far more steps than a few dozen rows need."""
    found, assignment = vq.kmeans2(X, centers, iter=50, minit="matrix")
    return {"centers": found, "assignment": assignment, "labels": vq.vq(query, found)[0]}
